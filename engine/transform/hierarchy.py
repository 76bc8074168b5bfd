"""World matrices for every entity, in one sweep that skips whatever has not moved.

Users edit poses through raw views, so a change is found by comparing with the pose that the
tick began with.
"""

from engine.core.world import BaseWorld, column_table
from engine.maths import affine, quat, vec
from engine.maths.jit import kernel, unsigned, with_width
from engine.maths.threads import in_parallel
from engine.maths.vec import Array
from engine.transform.chain import Poses, has_moved, local_map, poses_of, sized
from engine.transform.sweep import CHANGED, SAME, Order, is_finite, next_row, sweep
from engine.transform.transform import Transform


def remember_poses(world: BaseWorld, dt: float) -> None:
    """Keep the poses that the tick begins with, for frames to blend from."""
    t = column_table(world, Transform)
    in_parallel(
        _remember, 0, t.end, poses_of(t), t["previous"], t["smooth"], t["resting"], t["lively"], t.row_of
    )


def update_hierarchy(world: BaseWorld, dt: float) -> None:
    """Make every stored world matrix current."""
    t = column_table(world, Transform)
    sweep(world, _propagate, t["previous"], t["resting"], t["lively"], t["drawn_is_world"], t["world"])


@kernel
def _remember(
    first: int,
    end: int,
    poses: Poses,
    previous: Array,
    smooth: Array,
    resting: Array,
    lively: Array,
    present: Array,
) -> None:
    poses, previous = sized(poses), with_width(previous, 10)
    for index in range(first, end):
        row = unsigned(index)
        if present[row]:
            smooth[row] = True
            lively[row] = moved = has_moved(poses, previous, row)
            if moved or not resting[row]:
                resting[row] = False
                pose = (
                    vec.load(poses.position, row)
                    + quat.load(poses.rotation, row)
                    + vec.load(poses.scale, row)
                )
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
    lively: Array,
    drawn_is_world: Array,
    world: Array,
) -> int:
    """world[row] = local(row) @ world[parent]. Returns the first row that is not finite, or 0."""
    poses, previous, world = sized(poses), with_width(previous, 10), with_width(world, 12)
    state, fault, at, depth = order.state, 0, first, 0
    while True:
        found, at, depth = next_row(order, poses.parent, first, end, at, depth)
        if not found:
            return fault
        row = unsigned(found)
        above = unsigned(poses.parent[row])
        moved = lively[row] or has_moved(poses, previous, row)  # which spares reading `previous`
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
