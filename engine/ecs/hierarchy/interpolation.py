"""The matrices that a frame shows: local poses blended between two ticks, then composed."""

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Bytes, Flags, FloatRows
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.hierarchy.ancestors import PINNED, Poses, blended_map, has_moved, local_affine, sized
from engine.ecs.hierarchy.sweep import CHANGED, SAME, Order, next_row, sweep
from engine.ecs.hierarchy.transform import Transform
from engine.maths import affine


def interpolate_poses(world: BaseWorld) -> bool:
    """Fill the `drawn` column, which nothing in a tick reads. Returns whether any of it changed."""
    t = column_table(world, Transform)
    columns = t["previous"], t["smooth"], t["resting"], t["world"], t["drawn_is_world"], t["drawn"]
    behind = ((t.row_of[: t.end] != 0) & ~t["drawn_is_world"][: t.end]).any()
    return sweep(world, _interpolate, *columns, internals(world).alpha) or bool(behind)


@kernel
def _interpolate(
    first: int,
    end: int,
    order: Order,
    poses: Poses,
    previous: FloatRows,
    smooth: Bytes,
    resting: Flags,
    world: FloatRows,
    drawn_is_world: Flags,
    drawn: FloatRows,
    alpha: float,
) -> int:
    """drawn[row] = blend(previous[row], local(row), alpha) @ drawn[parent]."""
    poses, previous = sized(poses), with_width(previous, 10)
    world, drawn = with_width(world, 12), with_width(drawn, 12)
    state, fault, at, depth = order.state, 0, first, 0
    while True:
        row, at, depth = next_row(order, poses.parent, end, at, depth)
        if not row:
            return fault
        above = poses.parent[row]
        moved = has_moved(poses, previous, row)
        if resting[row] and not moved and state[above] == SAME:
            state[row] = SAME
            if not drawn_is_world[row]:
                affine.store(drawn, row, affine.load(world, row))
                drawn_is_world[row] = True
            continue
        blend = moved and smooth[row] and alpha < 1.0
        matrix = (
            blended_map(poses, previous, row, alpha * (smooth[row] != PINNED))
            if blend
            else local_affine(poses, row)
        )
        if above:
            matrix = affine.combine(matrix, affine.load(drawn, above))
        affine.store(drawn, row, matrix)
        state[row], drawn_is_world[row] = CHANGED, False
        if not affine.is_finite(matrix):
            fault = fault or row
