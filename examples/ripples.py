"""A system of your own, compiled into a sweep over 20,000 entities."""

import math

import numpy as np

from engine import App, Camera, ColumnComponent, LookAt, Mesh, Quality, Transform

SIDE = 142


class Ripple(ColumnComponent):
    height: float = 3.0


app = App(background="#10141c", quality=Quality(samples=1, shadow_cascades=0))
x, z = np.indices((SIDE, SIDE)).reshape(2, -1) - SIDE / 2
colors = np.column_stack([0.5 + x / SIDE, np.full(SIDE**2, 0.55), 0.5 - z / SIDE])
app.world.spawn_many(
    SIDE**2, Transform.many(position=np.column_stack([x, 0 * x, z])), Mesh.many(color=colors), Ripple()
)
app.world.spawn(Transform((0, 70, 125)), Camera(), LookAt(point=(0, -15, 0)))


@app.each
def ripple(transform: Transform, own: Ripple, tick: int, dt: float) -> None:
    x, _, z = transform.position
    transform.position[1] = own.height * math.sin(0.25 * math.hypot(x, z) - 2 * tick * dt)


app.run()
