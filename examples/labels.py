"""Names and health bars that shrink with distance and fade behind a wall, and a styled hint."""

import numpy as np

from engine import App, Bar, Camera, LookAt, Mesh, Orbit, Span, Text, Texture, Transform, World

GUARD_COUNT = 7
SECONDS_TO_REVEAL = 0.4


def button_texture() -> Texture:
    y, x = np.mgrid[-1:1:64j, -1:1:64j]
    pixels = np.full((64, 64, 4), (70, 200, 90, 0))
    pixels[np.hypot(x, y) < 0.9, 3] = 255
    pixels[np.abs(x) + np.abs(y) < 0.45, :3] = 255
    return Texture(pixels)


app = App()
world = app.world
world.spawn(Transform(scale=400), Mesh("plane", "#6a9c58"))
world.spawn(Transform((-2.5, 2, 1), scale=(4, 4, 0.5)), Mesh("cube", "#9a9488"))
world.spawn(Transform((0, 4, 15)), Camera(), LookAt(point=(0, 1, 0)))

for number in range(GUARD_COUNT):
    angle = 2 * np.pi * number / GUARD_COUNT
    position = 8 * np.sin(angle), 1, 8 * np.cos(angle)
    guard = world.spawn(Transform(position), Mesh("capsule", "orange"), Orbit(speed=0.2))
    health = Bar((number + 1) / GUARD_COUNT, size=(130, 14), color="#ff3c5a", radius=0)
    name = Text("Guard " + Span(f"Lv {number + 1}", "gold"), size=28, offset=(0, -16))
    for item in health, name:
        item.follow = guard
        item.lift = (0, 1.2, 0)
        item.shrink_beyond = 10
        item.occluded_opacity = 0.15
    world.add(guard, health, name)

words = "Press " + Span(picture=button_texture()) + " to challenge " + Span("the captain", "gold", bold=True)
hint = Text(words, size=28, background="#10141cd0", anchor="bottom", order=1, reveal=0)
world.spawn(hint)


@app.system
def reveal_hint(world: World, dt: float) -> None:
    hint.reveal = min(hint.reveal + dt / SECONDS_TO_REVEAL, 1)


app.run()
