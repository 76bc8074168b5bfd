"""The matrices that a frame shows: local poses blended between two ticks, then composed."""

from contextlib import AbstractContextManager

from engine.compiler.runtime import kernel
from engine.ecs.base_world import BaseWorld
from engine.ecs.hierarchy.ancestors import blended_affine, has_moved, local_affine
from engine.ecs.hierarchy.sweep import (
    BLOCK,
    CHANGED,
    SAME,
    SweepColumns,
    SweepResult,
    all_in_block,
    blocks,
    is_leaf,
    is_still,
    list_parents,
    sweep,
    with_known_widths,
)
from engine.ecs.hierarchy.transform import Transform
from engine.maths import affine


def interpolate_poses(world: BaseWorld) -> bool:
    """Fill the `drawn` column, which nothing in a tick reads. Returns whether any of it changed."""
    core = world._internals
    has_changed = sweep(core.store.column_table_of[Transform], _interpolate, core.alpha)
    if core.glides and core.glides.are_under_way(world):
        core.glides.draw(world)
        return True
    return has_changed


def smoothing_correction(world: BaseWorld) -> AbstractContextManager[None]:
    """The block is a whole rollback: the restore, and the ticks that lead back to the same `world.tick`.

    Whatever it moves glides to its new place, in the picture alone. A teleport or a very large error snaps.
    """
    core = world._internals
    if core.glides is None:
        from engine.ecs.hierarchy.corrections import Glides

        core.glides = Glides()
    return core.glides.correcting(world)


@kernel
def _interpolate(first: int, end: int, parents_end: int, columns: SweepColumns, alpha: float) -> SweepResult:
    """drawn[row] = blend(previous[row], local(row), alpha) @ drawn[parent]. See `sweep`."""
    columns = with_known_widths(columns)
    bad_row = 0
    has_stored = False
    for row in list_parents(columns, parents_end):
        is_finite, is_new = _interpolate_row(columns, row, alpha)
        has_stored |= is_new
        if not (is_finite or bad_row):
            bad_row = row
    for start in blocks(first, end):
        if all_in_block(columns, columns.flags.drawn_is_world, start) and is_still(columns, start):
            continue
        for row in range(start, start + BLOCK):
            if is_leaf(columns, row):
                is_finite, is_new = _interpolate_row(columns, row, alpha)
                has_stored |= is_new
                if not (is_finite or bad_row):
                    bad_row = row
    return bad_row, has_stored


def _interpolate_row(columns: SweepColumns, row: int, alpha: float) -> tuple[bool, bool]:
    """Make a row's drawn matrix current. Returns whether it is finite, and whether it had to be stored."""
    poses = columns.poses
    flags = columns.flags
    parent = poses.parent[row]
    moved = has_moved(poses, columns.previous, row)
    if flags.world_is_current[row] and not moved and columns.outcome[parent] == SAME:
        if flags.drawn_is_world[row]:
            return True, False
        affine.store(columns.drawn, row, affine.load(columns.world, row))
        flags.drawn_is_world[row] = True
        return True, True
    if moved and flags.interpolates[row] and alpha < 1.0:
        matrix = blended_affine(poses, columns.previous, flags.interpolates, row, alpha)
    else:
        matrix = local_affine(poses, row)
    if parent:
        matrix = affine.combine(matrix, affine.load(columns.drawn, parent))
    affine.store(columns.drawn, row, matrix)
    columns.outcome[row] = CHANGED
    flags.drawn_is_world[row] = False
    return affine.is_finite(matrix), True
