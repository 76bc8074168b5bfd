"""A system of your own, compiled into a sweep over 20,000 entities."""

import math

import numpy as np

from engine import App, Camera, ColumnComponent, LookAt, Mesh, Quality, Transform

SIDE = 142
COUNT = SIDE * SIDE


class Ripple(ColumnComponent):
    height: float = 3.0


app = App(background="#10141c", quality=Quality(samples=1, shadow_cascades=0))
x, z = np.indices((SIDE, SIDE)).reshape(2, COUNT) - SIDE / 2
positions = np.column_stack([x, np.zeros(COUNT), z])
colors = np.column_stack([0.5 + x / SIDE, np.full(COUNT, 0.55), 0.5 - z / SIDE])
app.world.spawn_many(COUNT, Transform.many(position=positions), Mesh.many(color=colors), Ripple())
app.world.spawn(Transform((0, 70, 125)), Camera(), LookAt(point=(0, -15, 0)))


@app.each
def ripple(transform: Transform, wave: Ripple, tick: int, dt: float) -> None:
    x, _, z = transform.position
    distance = math.hypot(x, z)
    transform.position[1] = wave.height * math.sin(0.25 * distance - 2 * tick * dt)


app.run()
