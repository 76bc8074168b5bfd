"""Sprites face the camera from every side. Drag to look around."""

import numpy as np

from engine import App, Camera, Mesh, Sprite, Texture, Transform, Turntable

down, right = np.mgrid[0:1:128j, -1:1:128j]
tree = np.zeros((128, 128, 4), int)
tree[np.abs(right) < 0.1] = (110, 70, 40, 255)
tree[(np.abs(right) < down * 0.7 + down % 0.27 * 1.4) & (down < 0.8)] = (30, 110, 60, 255)

app = App()
app.world.spawn(Transform(scale=400), Mesh("plane", "#8ab860"))
places = np.vstack([(0, 1, 0), app.world.random.uniform((-25, 1, -40), (25, 1, -2), (150, 3))])
app.world.spawn_many(
    151, Transform.many(position=places, scale=(1.4, 2, 1)), Sprite(Texture(tree), alpha="mask")
)
app.world.spawn(Camera(), Turntable(center=(0, 1, 0), distance=7, yaw=0.3, pitch=-0.2, spin=0.1))
app.run()
