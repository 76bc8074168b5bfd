"""Blended panes are sorted from far to near. A mask cuts holes, and "add" only brightens."""

import numpy as np

from engine import App, Camera, Material, Mesh, Texture, Transform

app = App(background="#303848")
world = app.world

# In the middle: a colour's alpha makes a pane blend, whatever the order of spawning.
pane = Material(unlit=True)
world.spawn(Transform((-0.4, -0.4, 0.4), scale=1.6), Mesh("quad", "#ff000080", pane))
world.spawn(Transform((0.4, 0.4, -0.4), scale=1.6), Mesh("quad", "#0000ff80", pane))
world.spawn(Transform((0, 0, 0), scale=1.6), Mesh("quad", "#00ff0080", pane))

# On the left: a mask cuts holes where its texture's alpha is 0.
y, x = np.mgrid[-1:1:64j, -1:1:64j]
pixels = np.full((64, 64, 4), 255)
pixels[np.hypot(x, y) < 0.7, 3] = 0
grille = Material(texture=Texture(pixels), alpha="mask", tiling=(3, 3))
world.spawn(Transform((-2.5, 0, 0), scale=1.8), Mesh("quad", "gold", grille))

# On the right: red and green add up to yellow.
glow = Material(unlit=True, alpha="add")
world.spawn(Transform((2.2, 0, 0), scale=1.4), Mesh("sphere", "#c00000", glow))
world.spawn(Transform((2.9, 0, 0), scale=1.4), Mesh("sphere", "#00c000", glow))

world.spawn(Transform((0, 0, 6)), Camera())
app.run()
