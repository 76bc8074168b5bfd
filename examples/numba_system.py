"""A compiled system of your own, over 20,000 entities."""

import math

import numba
import numpy as np
from numpy.typing import NDArray

from engine import App, Camera, ColumnComponent, LookAt, Mesh, Quality, Transform, World

SIDE = 142


class Ripple(ColumnComponent):
    height: float = 3.0


@numba.njit  # type: ignore[untyped-decorator, unused-ignore]
def ripple_kernel(position: NDArray[np.float64], height: NDArray[np.float64], time: float) -> None:
    for i in range(len(position)):
        position[i, 1] = height[i] * math.sin(0.25 * math.hypot(position[i, 0], position[i, 2]) - 2 * time)


app = App(background="#10141c", quality=Quality(samples=1, shadow_cascades=0))
x, z = np.indices((SIDE, SIDE)).reshape(2, -1) - SIDE / 2
colors = np.column_stack([0.5 + x / SIDE, np.full(SIDE**2, 0.55), 0.5 - z / SIDE])
app.world.spawn_many(
    SIDE**2, Transform.many(position=np.column_stack([x, 0 * x, z])), Mesh.many(color=colors), Ripple()
)
app.world.spawn(Transform((0, 70, 125)), Camera(), LookAt(point=(0, -15, 0)))


@app.system
def ripple(world: World, dt: float) -> None:
    with world.columns(Transform, Ripple) as (transforms, ripples):
        ripple_kernel(transforms.position, ripples.height, world.tick * dt)


app.run()
