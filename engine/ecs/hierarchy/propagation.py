"""World matrices for every entity, in one sweep that skips whatever has not moved.

Users edit poses through raw views, so a move is found by comparing each pose with the one that the
tick began with. The sweeps also flag what they find, for the change detectors.
"""

from collections.abc import Iterable

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Flags, FloatRows, Ints, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.hierarchy.ancestors import (
    AFFINE_WIDTH,
    POSE_WIDTH,
    Poses,
    has_moved,
    local_affine,
    poses_of,
    with_fixed_widths,
)
from engine.ecs.hierarchy.sweep import (
    CHANGED,
    SAME,
    PoseFlags,
    SweepState,
    is_leaf,
    next_row,
    sweep,
)
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.internals import NEVER
from engine.ecs.storage.tree import TreeLinks
from engine.maths import affine, quat, vec
from engine.maths.simd import compose_four
from engine.maths.vec import Array

_BLOCK = 256
"""The leaves are checked in blocks of this many rows, and composed while they are still in the cache."""
_FLAG_BLOCK = 64
"""Flags are searched in blocks of this many, with vector instructions. It divides any column's length."""


def remember_poses(world: BaseWorld, dt: float) -> None:
    """Keep the poses that the tick begins with, for frames to blend from."""
    table = column_table(world, Transform)
    arguments = poses_of(table), table.arrays["previous"], table.columns_as(PoseFlags), table.row_of
    in_parallel(_remember, 0, table.end, *arguments)
    core = world._internals
    core.last_sweep = core.journal.now


def update_hierarchy(world: BaseWorld, dt: float) -> None:
    """Make every stored world matrix current."""
    table = column_table(world, Transform)
    sweep(table, _propagate, table.arrays["previous"], table.columns_as(PoseFlags), table.arrays["world"])
    core = world._internals
    core.last_sweep = core.journal.now if dt else NEVER


def report_moves(world: BaseWorld, readers: Iterable[Array]) -> None:
    """In each reader's flags, set the rows that may have moved in the world since the last call.

    A plugin's system that runs right after a sweep needs no sweep of its own.
    """
    core = world._internals
    follows_sweep = core.in_tick and core.journal.now == core.last_sweep + 1
    if not (follows_sweep and core.running and core.running.plugin):
        update_hierarchy(world, 0.0)
    core.last_sweep = NEVER
    table = column_table(world, Transform)
    moved = table.arrays["is_unreported"][: table.end]
    rows = table.owner.rows
    if not _flag_all_descendants(moved, rows.tree):
        return
    for flags in readers:
        _add_flags(min(table.end, rows.places.end), moved, flags)
    moved[:] = False


def with_descendants(world: BaseWorld, rows: Array) -> Array:
    """These rows and the rows of all their descendants, in order and each once. Row 0 is left out."""
    all_rows = internals(world).store.rows
    flags = np.zeros(all_rows.places.end, np.bool_)
    flags[rows] = True
    flags[0] = False
    family = flags.nonzero()[0]
    if _flag_descendants(family, all_rows.tree, flags):
        family = flags.nonzero()[0]
    return family.astype(np.int32)


@kernel
def _flag_descendants(rows: Longs, tree: TreeLinks, flags: Flags) -> bool:
    """Flag the descendants of these rows, which are flagged. Returns whether any was not flagged yet."""
    has_grown = False
    for top in rows:
        has_grown |= _flag_below(top, tree, flags)
    return has_grown


@kernel
def _flag_all_descendants(flags: Flags, tree: TreeLinks) -> bool:
    """Flag the descendants of every row that is flagged. Returns whether there is any such row."""
    has_any = False
    for start in range(0, len(flags) - _FLAG_BLOCK + 1, _FLAG_BLOCK):
        block_has_any = False
        for offset in range(_FLAG_BLOCK):
            block_has_any |= flags[start + offset]
        if not block_has_any:
            continue
        has_any = True
        for row in range(start, start + _FLAG_BLOCK):
            if flags[row]:
                _flag_below(row, tree, flags)
    return has_any


def _flag_below(top: int, tree: TreeLinks, flags: Array) -> bool:
    """Flag one row's descendants, but for those below a flagged one. Returns whether it flagged any."""
    has_grown = False
    row = tree.first_child[top]
    while row:
        is_new = not flags[row]
        flags[row] = True
        has_grown |= is_new
        if is_new and tree.first_child[row]:
            row = tree.first_child[row]
            continue
        while row != top and not tree.next_sibling[row]:
            row = tree.parent[row]
        row = 0 if row == top else tree.next_sibling[row]
    return has_grown


@kernel
def _add_flags(end: int, more: Flags, flags: Flags) -> None:
    for row in range(end):
        flags[row] |= more[row]


@kernel
def _remember(
    first: int, end: int, poses: Poses, previous: FloatRows, flags: PoseFlags, occupied: Ints
) -> None:
    """Copy each pose that has changed into `previous`, and flag it."""
    poses = with_fixed_widths(poses)
    previous = with_width(previous, POSE_WIDTH)
    for row in range(first, end):
        if not occupied[row]:
            continue
        flags.interpolates[row] = True
        moved = has_moved(poses, previous, row)
        flags.moved_last_tick[row] = moved
        if moved or not flags.world_is_current[row]:
            flags.world_is_current[row] = False
            flags.is_unreported[row] = True
            pose = vec.load(poses.position, row) + quat.load(poses.rotation, row) + vec.load(poses.scale, row)
            for k in range(POSE_WIDTH):
                previous[row, k] = pose[k]


@kernel
def _propagate(
    first: int,
    end: int,
    progress: SweepState,
    poses: Poses,
    previous: FloatRows,
    flags: PoseFlags,
    world: FloatRows,
) -> int:
    """world[row] = local(row) @ world[parent]. Returns the first row that is not finite, or 0."""
    poses = with_fixed_widths(poses)
    previous = with_width(previous, POSE_WIDTH)
    world = with_width(world, AFFINE_WIDTH)
    if progress.leaves:
        return _propagate_leaves(first, end, progress, poses, previous, flags, world)
    return _propagate_parents(first, end, progress, poses, previous, flags, world)


def _propagate_parents(
    first: int, end: int, progress: SweepState, poses: Poses, previous: Array, flags: PoseFlags, world: Array
) -> int:
    """Compose the rows that have children, each after its own parent."""
    bad_row = 0
    row, cursor, depth = next_row(progress, poses.parent, end, first, 0)
    while row:
        if _claim_if_stale(row, progress, poses, previous, flags) and not _compose(row, poses, world):
            flags.world_is_current[row] = False
            if not bad_row:
                bad_row = row
        row, cursor, depth = next_row(progress, poses.parent, end, cursor, depth)
    return bad_row


def _propagate_leaves(
    first: int, end: int, progress: SweepState, poses: Poses, previous: Array, flags: PoseFlags, world: Array
) -> int:
    """Compose the rows that have no children, four at a time with vector instructions."""
    bad_row = 0
    stale = progress.stack[first:end]
    columns = poses.position, poses.rotation, poses.scale, world
    for start in range(first, end, _BLOCK):
        count = 0
        for row in range(start, min(start + _BLOCK, end)):
            if is_leaf(progress, row) and _claim_if_stale(row, progress, poses, previous, flags):
                stale[count] = row
                count += 1
        last = count - 1  # The last row is repeated to fill the last four.
        for i in range(0, count, 4):
            rows = stale[i], stale[min(i + 1, last)], stale[min(i + 2, last)], stale[min(i + 3, last)]
            parent = poses.parent
            parents = parent[rows[0]], parent[rows[1]], parent[rows[2]], parent[rows[3]]
            if compose_four(columns, rows, parents):
                continue
            for row in rows:
                if not affine.is_finite(affine.load(world, row)):
                    flags.world_is_current[row] = False
                    if not bad_row:
                        bad_row = row
    return bad_row


def _claim_if_stale(row: int, progress: SweepState, poses: Poses, previous: Array, flags: PoseFlags) -> bool:
    """Whether the row's world matrix must be composed again. If so, its flags now say that it was."""
    # What moved in the last tick has probably moved again, and assuming so spares reading `previous`.
    moved = flags.moved_last_tick[row] or has_moved(poses, previous, row)
    if not moved and flags.world_is_current[row] and progress.outcome[poses.parent[row]] == SAME:
        progress.outcome[row] = SAME
        return False
    progress.outcome[row] = CHANGED
    flags.world_is_current[row] = not moved
    flags.drawn_is_world[row] = False
    flags.is_unreported[row] = True
    return True


def _compose(row: int, poses: Poses, world: Array) -> bool:
    """Store the row's world matrix, and return whether it is finite."""
    matrix = local_affine(poses, row)
    parent = poses.parent[row]
    if parent:
        matrix = affine.combine(matrix, affine.load(world, parent))
    affine.store(world, row, matrix)
    return affine.is_finite(matrix)
