"""Text, a bar and a picture on the screen, and a label that follows an entity."""

import numpy as np

from engine import App, Bar, Camera, LookAt, Mesh, Orbit, Picture, Text, Texture, Transform, World


def heart_texture() -> Texture:
    y, x = np.mgrid[1.4:-1.2:64j, -1.3:1.3:64j]
    is_inside = (x * x + y * y - 1) ** 3 < x * x * y**3
    pixels = np.full((64, 64, 4), (255, 60, 90, 0))
    pixels[is_inside, 3] = 255
    return Texture(pixels)


app = App()
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#6a9c58"))
walker = world.spawn(Transform((2, 1, 0)), Mesh("capsule", "orange"), Orbit(speed=0.5), name="walker")
world.spawn(Text("Walker", background="#000000a0", follow=walker, lift=(0, 1.2, 0)))
world.spawn(Picture(heart_texture(), size=(40, 40)))
health = Bar(size=(300, 24), color="#ff3c5a", offset=(52, 8))
clock = Text(size=32, anchor="top right")
world.spawn(health, clock)
world.spawn(Transform((0, 3, 8)), Camera(), LookAt(point=(0, 1, 0)))


@app.system
def update_hud(world: World, dt: float) -> None:
    seconds = world.tick * dt
    health.value = 1 - (seconds / 4) % 1  # it drains in four seconds, and starts again
    clock.text = f"{seconds:.1f} s"


app.run()
