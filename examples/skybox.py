"""A skybox from six images, which a mirror ball reflects. Drag to look around."""

import numpy as np

from engine import App, Camera, Material, Mesh, Skybox, Texture, Transform, Turntable

square_y, square_x = np.indices((256, 256, 1))[:2] // 32
checkers = np.where((square_x + square_y) % 2, 1, 0.75)
colors = {
    "front": (80, 120, 200),
    "back": (200, 160, 60),
    "left": (200, 80, 80),
    "right": (80, 180, 100),
    "up": (230, 235, 245),
    "down": (70, 70, 80),
}
faces = {side: Texture((checkers * color).astype(int)) for side, color in colors.items()}

app = App(background=Skybox(**faces))
app.world.spawn(Transform(scale=2), Mesh("sphere", material=Material(metallic=1, roughness=0)))
app.world.spawn(Camera(fov=1.2), Turntable(distance=3, yaw=0, pitch=0, spin=0.2))
app.run()
