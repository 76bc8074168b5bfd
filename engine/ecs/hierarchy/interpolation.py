"""The matrices that a frame shows: local poses blended between two ticks, then composed."""

from typing import NamedTuple

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Ints
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.hierarchy.ancestors import (
    AFFINE_WIDTH,
    POSE_WIDTH,
    Poses,
    blended_affine,
    has_moved,
    local_affine,
    with_fixed_widths,
)
from engine.ecs.hierarchy.sweep import CHANGED, SAME, PoseFlags, SweepState, next_row, sweep
from engine.ecs.hierarchy.transform import Transform
from engine.maths import affine


class _DrawnColumns(NamedTuple):
    """The scratch columns of Transform that interpolation reads and fills."""

    previous: FloatRows
    world: FloatRows
    drawn: FloatRows


def interpolate_poses(world: BaseWorld) -> bool:
    """Fill the `drawn` column, which nothing in a tick reads. Returns whether any of it changed."""
    transforms = column_table(world, Transform)
    flags = transforms.columns_as(PoseFlags)
    any_was_stale = _any_is_stale(transforms.end, transforms.row_of, flags.drawn_is_world)
    columns = transforms.columns_as(_DrawnColumns)
    outcome = sweep(transforms, _interpolate, flags, columns, internals(world).alpha)
    return any_was_stale or bool(outcome.max() == CHANGED)


@kernel
def _any_is_stale(end: int, occupied: Ints, drawn_is_world: Flags) -> bool:
    is_stale = False
    for row in range(end):
        is_stale |= (occupied[row] != 0) & (not drawn_is_world[row])
    return is_stale


@kernel
def _interpolate(
    first: int,
    end: int,
    progress: SweepState,
    poses: Poses,
    flags: PoseFlags,
    columns: _DrawnColumns,
    alpha: float,
) -> int:
    """drawn[row] = blend(previous[row], local(row), alpha) @ drawn[parent]. See `sweep`."""
    poses = with_fixed_widths(poses)
    previous = with_width(columns.previous, POSE_WIDTH)
    world = with_width(columns.world, AFFINE_WIDTH)
    drawn = with_width(columns.drawn, AFFINE_WIDTH)
    bad_row = 0
    cursor = first
    depth = 0
    while True:
        row, cursor, depth = next_row(progress, poses.parent, end, cursor, depth)
        if not row:
            return bad_row
        parent = poses.parent[row]
        moved = has_moved(poses, previous, row)
        if flags.world_is_current[row] and not moved and progress.outcome[parent] == SAME:
            progress.outcome[row] = SAME
            if not flags.drawn_is_world[row]:
                affine.store(drawn, row, affine.load(world, row))
                flags.drawn_is_world[row] = True
            continue
        if moved and flags.interpolates[row] and alpha < 1.0:
            matrix = blended_affine(poses, previous, flags.interpolates, row, alpha)
        else:
            matrix = local_affine(poses, row)
        if parent:
            matrix = affine.combine(matrix, affine.load(drawn, parent))
        affine.store(drawn, row, matrix)
        progress.outcome[row] = CHANGED
        flags.drawn_is_world[row] = False
        if not affine.is_finite(matrix):
            bad_row = bad_row or row
