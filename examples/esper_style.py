"""Bouncing balls, written with esper's own `Processor` and functions."""

import colorsys
import math
from dataclasses import dataclass

import esper

from engine import App, Camera, LookAt, Material, Mesh, Transform

BALLS = 36
GRAVITY = 9.81


@dataclass
class Bounce:
    launch_speed: float
    speed: float = 0.0


class BounceProcessor(esper.Processor):
    def process(self, dt: float) -> None:
        for _, (transform, bounce) in esper.get_components(Transform, Bounce):
            bounce.speed -= GRAVITY * dt
            transform.position[1] += bounce.speed * dt
            if transform.position[1] < 0.5:  # it has touched the floor
                transform.position[1] = 0.5
                bounce.speed = bounce.launch_speed


app = App()  # esper's functions act on this app's world from here on
esper.add_processor(BounceProcessor())
esper.create_entity(Transform(scale=400), Mesh("plane", "#c4c8d0"))
esper.create_entity(Transform((0, 7, 16)), Camera(), LookAt(point=(0, 1.4, 0)))

glossy = Material(roughness=0.25)
for ball in range(BALLS):
    angle = math.tau * ball / BALLS
    color = colorsys.hsv_to_rgb(ball / BALLS, 0.8, 0.95)
    esper.create_entity(
        Transform((7 * math.cos(angle), 0.5, 7 * math.sin(angle))),
        Mesh("sphere", color, glossy),
        Bounce(launch_speed=7.7 + 1.2 * math.sin(3 * angle)),
    )
app.run()
