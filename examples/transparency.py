"""Blended panes are sorted from far to near. A mask cuts holes, and "add" only brightens."""

import numpy as np

from engine import App, Camera, Material, Mesh, Texture, Transform

holes = np.full((64, 64, 4), 255)
holes[np.hypot(*np.mgrid[-1:1:64j, -1:1:64j]) < 0.7, 3] = 0

app = App(background="#303848")
world = app.world
for z, x, color in ((0.4, -0.4, "#ff000080"), (-0.4, 0.4, "#0000ff80"), (0, 0, "#00ff0080")):
    world.spawn(Transform((x, x, z), scale=1.6), Mesh("quad", color, Material(unlit=True)))
world.spawn(
    Transform((-2.5, 0, 0), scale=1.8),
    Mesh("quad", "gold", Material(texture=Texture(holes), alpha="mask", tiling=(3, 3))),
)
for x, color in ((2.2, "#c00000"), (2.9, "#00c000")):
    world.spawn(Transform((x, 0, 0), scale=1.4), Mesh("sphere", color, Material(unlit=True, alpha="add")))
world.spawn(Transform((0, 0, 6)), Camera())
app.run()
