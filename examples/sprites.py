"""Sprites face the camera from every side. Drag to look around."""

import numpy as np

from engine import App, Camera, Mesh, Sprite, Texture, Transform, Turntable


def tree_texture() -> Texture:
    down, right = np.mgrid[0:1:128j, -1:1:128j]
    is_trunk = np.abs(right) < 0.1
    reach_of_branches = down * 0.7 + (down % 0.27) * 1.4
    is_crown = (np.abs(right) < reach_of_branches) & (down < 0.8)
    pixels = np.zeros((128, 128, 4), int)
    pixels[is_trunk] = (110, 70, 40, 255)
    pixels[is_crown] = (30, 110, 60, 255)
    return Texture(pixels)


app = App()
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#8ab860"))
forest = world.random.uniform((-25, 1, -40), (25, 1, -2), (150, 3))
positions = np.vstack([(0, 1, 0), forest])  # the camera circles the first tree
world.spawn_many(
    len(positions),
    Transform.many(position=positions, scale=(1.4, 2, 1)),
    Sprite(tree_texture(), alpha="mask"),
)
world.spawn(Camera(), Turntable(center=(0, 1, 0), distance=7, yaw=0.3, pitch=-0.2, spin=0.1))
app.run()
