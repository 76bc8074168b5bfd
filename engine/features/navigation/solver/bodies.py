"""Agents as others see them, sorted into cells so that neighbours are quick to find."""

import math
from typing import Annotated, Any, TypeAlias

from numpy.typing import NDArray

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Ints
from engine.compiler.runtime.signatures import ArrayType
from engine.features.navigation.solver.ground import record

SIGHT = 1.2
"""An agent steers around those within so many metres of touching."""
PATIENCE, LONG_PATIENCE = 0.4, 3.0
"""Seconds without getting nearer after which it settles against those who have arrived: where a round
huddle of so many would reach, and farther out, where settling early would make a tail."""
BODY = record(
    **dict.fromkeys(("x", "z", "y", "radius", "height", "vx", "vz", "speed", "way_x", "way_z"), "f4"),
    **dict.fromkeys(("stalled", "patience", "presses", "left", "goal_x", "goal_z"), "f4"),
    stage="i4",
    walker="i4",
)
"""What others see of an agent: its velocity `v`, the `speed` and `way` that it wants, and the distance `left`
to its next corner. A Character's `walker` is -1."""
Bodies: TypeAlias = Annotated[NDArray[Any], ArrayType(BODY, 1)]


def bucket(x: float, z: float, per: float, mask: int) -> int:
    """Cells that follow along X have buckets that follow."""
    return (math.floor(x * per) + math.floor(z * per) * stride_of(mask)) & mask


def stride_of(mask: int) -> int:
    return int(math.sqrt(mask)) | 3


@kernel
def sort_bodies(bodies: Bodies, starts: Ints, keys: Ints, out: Bodies) -> float:
    """Sort them into 2^n buckets of cells, whose width it returns. `starts` is 2 longer than that."""
    widest, mask = 0.0, len(starts) - 3
    for i in range(len(bodies)):
        widest = max(widest, bodies[i].radius)
    width = 2 * widest + SIGHT
    starts[:] = 0
    for i in range(len(bodies)):
        keys[i] = bucket(bodies[i].x, bodies[i].z, 1 / width, mask)
        starts[keys[i] + 2] += 1
    for k in range(2, len(starts)):
        starts[k] += starts[k - 1]
    for i in range(len(bodies)):
        out[starts[keys[i] + 1]] = bodies[i]
        starts[keys[i] + 1] += 1
    return width
