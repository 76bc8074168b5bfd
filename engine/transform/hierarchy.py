"""World matrices for every entity, in one sweep that skips whatever has not moved.

Users edit poses through raw views, so a change is found by comparing with the pose that the
tick began with.
"""

from engine.core.world import BaseWorld, column_table
from engine.maths import affine, quat, vec
from engine.maths.arrays import Bytes, Flags, FloatRows, Ints
from engine.maths.jit import inline, kernel, unsigned, with_width
from engine.maths.simd import compose_four
from engine.maths.threads import in_parallel
from engine.maths.vec import Array
from engine.transform.chain import Poses, has_moved, local_map, poses_of, sized
from engine.transform.sweep import CHANGED, SAME, Order, is_finite, is_leaf, next_row, sweep
from engine.transform.transform import Transform

_BLOCK = 256
"""Rows are looked at so many at a time, and those that need it composed while they are in the cache."""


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
    previous: FloatRows,
    smooth: Bytes,
    resting: Flags,
    lively: Flags,
    present: Ints,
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
    previous: FloatRows,
    resting: Flags,
    lively: Flags,
    drawn_is_world: Flags,
    world: FloatRows,
) -> int:
    """world[row] = local(row) @ world[parent]. Returns the first row that is not finite, or 0."""
    poses, previous, world = sized(poses), with_width(previous, 10), with_width(world, 12)
    flags, fault = (order.state, resting, lively, drawn_is_world), 0
    if not order.leaves:
        row, at, depth = next_row(order, poses.parent, end, first, 0)
        while row:
            if _is_stale(unsigned(row), poses, previous, flags) and not _compose(unsigned(row), poses, world):
                fault, resting[row] = fault or row, False
            row, at, depth = next_row(order, poses.parent, end, at, depth)
        return fault
    stale, parent = order.stack[first:end], poses.parent
    for start in range(first, end, _BLOCK):
        count = 0
        for row in range(unsigned(start), unsigned(min(start + _BLOCK, end))):
            if is_leaf(order, row) and _is_stale(row, poses, previous, flags):
                stale[unsigned(count)] = row
                count += 1
        for i in range(0, count, 4):
            a, b = stale[unsigned(i)], stale[unsigned(min(i + 1, count - 1))]
            c, d = stale[unsigned(min(i + 2, count - 1))], stale[unsigned(min(i + 3, count - 1))]
            above = parent[unsigned(a)], parent[unsigned(b)], parent[unsigned(c)], parent[unsigned(d)]
            if not compose_four((poses.position, poses.rotation, poses.scale, world), (a, b, c, d), above):
                for each in (a, b, c, d):
                    if not is_finite(affine.load(world, each)):
                        fault, resting[each] = fault or each, False
    return fault


@inline
def _is_stale(row: int, poses: Poses, previous: Array, flags: tuple[Array, Array, Array, Array]) -> bool:
    """Whether the row's world matrix must be composed again. If so, its flags now say that it was."""
    state, resting, lively, drawn_is_world = flags
    moved = lively[row] or has_moved(poses, previous, row)  # the first spares reading `previous`
    if not moved and resting[row] and state[unsigned(poses.parent[row])] == SAME:
        state[row] = SAME
        return False
    state[row], resting[row], drawn_is_world[row] = CHANGED, not moved, False
    return True


@inline
def _compose(row: int, poses: Poses, world: Array) -> bool:
    matrix, above = local_map(poses, row), unsigned(poses.parent[row])
    if above:
        matrix = affine.then(matrix, affine.load(world, above))
    affine.store(world, row, matrix)
    return is_finite(matrix)
