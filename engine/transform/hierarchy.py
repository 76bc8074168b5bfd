"""World matrices for every entity, in one sweep that skips whatever has not moved.

Users edit poses through raw views, so a change is found by comparing with the pose that the
tick began with.
"""

from typing import TYPE_CHECKING

from engine.maths import affine, quat, vec
from engine.maths.jit import kernel, unsigned, with_width
from engine.maths.threads import in_parallel
from engine.maths.vec import Array
from engine.transform.chain import Poses, has_moved, local_map, poses_of, sized
from engine.transform.sweep import CHANGED, SAME, Order, is_finite, next_row, sweep

if TYPE_CHECKING:
    from engine.transform.world import World


def remember_poses(world: "World", dt: float) -> None:
    """Keep the poses that the tick begins with, for frames to blend from."""
    t = world._transforms
    in_parallel(
        _remember, 0, world._rows.end, poses_of(t), t["previous"], t["smooth"], t["resting"], t["present"]
    )


def update_hierarchy(world: "World", dt: float) -> None:
    """Make every stored world matrix current."""
    t = world._transforms
    sweep(world, _propagate, t["previous"], t["resting"], t["drawn_is_world"], t["world"])


@kernel
def _remember(
    first: int, end: int, poses: Poses, previous: Array, smooth: Array, resting: Array, present: Array
) -> None:
    poses, previous = sized(poses), with_width(previous, 10)
    for index in range(first, end):
        row = unsigned(index)
        if present[row]:
            smooth[row] = True
            if not resting[row] or has_moved(poses, previous, row):
                resting[row] = False
                pose = vec.load(poses[0], row) + quat.load(poses[1], row) + vec.load(poses[2], row)
                for k in range(10):
                    previous[row, k] = pose[k]


@kernel
def _propagate(
    first: int,
    end: int,
    order: Order,
    poses: Poses,
    previous: Array,
    resting: Array,
    drawn_is_world: Array,
    world: Array,
) -> int:
    """world[row] = local(row) @ world[parent]. Returns the first row that is not finite, or 0."""
    poses, previous, world = sized(poses), with_width(previous, 10), with_width(world, 12)
    state, fault, at, depth = order[1], 0, first, 0
    while True:
        found, at, depth = next_row(order, poses[3], first, end, at, depth)
        if not found:
            return fault
        row = unsigned(found)
        above = unsigned(poses[3][row])
        moved = has_moved(poses, previous, row)
        if resting[row] and not moved and state[above] == SAME:
            state[row] = SAME
            continue
        matrix = local_map(poses, row)
        if above:
            matrix = affine.then(matrix, affine.load(world, above))
        affine.store(world, row, matrix)
        state[row], resting[row], drawn_is_world[row] = CHANGED, not moved, False
        if not is_finite(matrix):
            resting[row] = False
            fault = fault or found
