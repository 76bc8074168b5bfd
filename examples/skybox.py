"""A skybox from six images, which a mirror ball reflects. Drag to look around."""

import numpy as np

from engine import App, Camera, Material, Mesh, Skybox, Texture, Transform, Turntable

light = np.where((np.indices((256, 256)) // 32).sum(axis=0) % 2, 1, 0.75)[..., None]
colors = {
    "front": (80, 120, 200),
    "back": (200, 160, 60),
    "left": (200, 80, 80),
    "right": (80, 180, 100),
    "up": (230, 235, 245),
    "down": (70, 70, 80),
}

app = App(background=Skybox(**{side: Texture((light * color).astype(int)) for side, color in colors.items()}))
app.world.spawn(Transform(scale=2), Mesh("sphere", material=Material(metallic=1, roughness=0)))
app.world.spawn(Camera(fov=1.2), Turntable(distance=3, yaw=0, pitch=0, spin=0.2))
app.run()
