"""World matrices for every entity, in one sweep that skips whatever has not moved.

Users edit poses through raw views, so a move is found by comparing each pose with the one that the
tick began with. The sweeps also flag what they find, for the change detectors.
"""

from collections.abc import Iterable

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.hierarchy.ancestors import POSE_WIDTH, has_moved, local_affine
from engine.ecs.hierarchy.sweep import (
    BLOCK,
    CHANGED,
    SAME,
    SweepColumns,
    SweepResult,
    any_in_block,
    blocks,
    first_block,
    is_leaf,
    is_still,
    list_parents,
    sweep,
    sweep_columns,
    with_known_widths,
)
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.internals import NEVER
from engine.ecs.storage.tree import TreeLinks
from engine.maths import affine, quat, vec
from engine.maths.simd import FourRows, compose_four
from engine.maths.vec import Array

_MOST_OF_A_BLOCK = BLOCK * 3 // 4
"""If so many rows of a block are moving, composing all of its rows is quicker than picking those out."""
_MOST_WAITING = 64
"""So many listed rows are taken together. Many more would have left the cache before they were composed."""


def remember_poses(world: BaseWorld, dt: float) -> None:
    """Keep the poses that the tick begins with, for frames to blend from."""
    core = world._internals
    transforms = core.store.column_table_of[Transform]
    in_parallel(_remember, 0, transforms.end, transforms.cached(sweep_columns))
    core.last_sweep = core.journal.now


def update_hierarchy(world: BaseWorld, dt: float) -> None:
    """Make every stored world matrix current."""
    core = world._internals
    sweep(core.store.column_table_of[Transform], _propagate)
    core.last_sweep = core.journal.now if dt else NEVER


def report_moves(world: BaseWorld, readers: Iterable[Array]) -> None:
    """In each reader's flags, set the rows that may have moved in the world since the last call.

    A plugin's system that runs right after a sweep needs no sweep of its own.
    """
    core = world._internals
    transforms = core.store.column_table_of[Transform]
    follows_sweep = core.in_tick and core.journal.now == core.last_sweep + 1
    if not (follows_sweep and core.running and core.running.plugin):
        sweep(transforms, _propagate)
    core.last_sweep = NEVER
    all_flags = list(readers)
    moved = transforms.arrays["is_unreported"]
    for flags in all_flags:
        _report(transforms.end, moved, core.store.rows.tree, flags, flags is all_flags[-1])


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
def _report(end: int, moved: Flags, tree: TreeLinks, flags: Flags, is_last_reader: bool) -> None:
    """Flag the rows that have moved, and their descendants. After the last reader, `moved` is clear."""
    for start in blocks(0, end):
        if any_in_block(moved, start) and any_in_block(tree.first_child, start):
            for row in range(start, start + BLOCK):
                if moved[row]:
                    _flag_below(row, tree, moved)
    for start in blocks(0, end):
        if any_in_block(moved, start):
            for row in range(start, start + BLOCK):
                flags[row] |= moved[row]
            if is_last_reader:
                moved[start : start + BLOCK] = False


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
def _remember(first: int, end: int, columns: SweepColumns) -> None:
    """Copy each pose that has changed into `previous`, and flag it."""
    columns = with_known_widths(columns)
    poses = columns.poses
    position, rotation, scale, _ = poses
    flags = columns.flags
    for start in blocks(first, end):
        if not any_in_block(columns.occupied, start):
            continue
        for row in range(start, start + BLOCK):
            if not columns.occupied[row]:
                continue
            moved = has_moved(poses, columns.previous, row)
            flags.moved_last_tick[row] = moved
            if moved or not flags.world_is_current[row]:
                pose = vec.load(position, row) + quat.load(rotation, row) + vec.load(scale, row)
                for k in range(POSE_WIDTH):
                    columns.previous[row, k] = pose[k]
        # With no branch, this loop sets the flags of many rows at a time.
        for offset in range(BLOCK):
            row = start + offset
            is_occupied = columns.occupied[row] != 0
            is_current = flags.world_is_current[row] & (not flags.moved_last_tick[row])
            flags.interpolates[row] = is_occupied
            flags.world_is_current[row] = is_current
            flags.is_unreported[row] |= is_occupied & (not is_current)


@kernel
def _propagate(first: int, end: int, parents_end: int, columns: SweepColumns) -> SweepResult:
    """world[row] = local(row) @ world[parent]. See `sweep`."""
    columns = with_known_widths(columns)
    bad_row, has_stored = _propagate_rows(columns, list_parents(columns, parents_end), are_related=True)
    # Leaves that may be stale wait in a list, since one tight loop overlaps the waits for their memory.
    waiting = columns.listed[first_block(first) :]
    count = 0
    for start in blocks(first, end):
        if not is_still(columns, start):
            moving_count = _count_moving_leaves(columns, start)
            is_mostly_moving = moving_count >= _MOST_OF_A_BLOCK
            if is_mostly_moving:
                bad_leaf = _compose_block(columns, start)
                bad_row = bad_row or bad_leaf
                has_stored = True
            if moving_count < BLOCK:
                count = _list_leaves(columns, start, waiting, count, skips_moving=is_mostly_moving)
        if count >= _MOST_WAITING or start + BLOCK >= end:
            bad_leaf, has_stored_leaves = _propagate_rows(columns, waiting[:count], are_related=False)
            bad_row = bad_row or bad_leaf
            has_stored |= has_stored_leaves
            count = 0
    return bad_row, has_stored


def _list_leaves(columns: SweepColumns, start: int, rows: Array, count: int, skips_moving: bool) -> int:
    """Add a block's leaves to a list of `count` rows, and return its new count."""
    for row in range(start, start + BLOCK):
        if not (skips_moving and columns.flags.moved_last_tick[row]) and is_leaf(columns, row):
            rows[count] = row
            count += 1
    return count


def _propagate_rows(columns: SweepColumns, rows: Array, are_related: bool) -> SweepResult:
    """Compose those of these rows that are stale. It overwrites the list."""
    count = 0
    for row in rows:
        if _claim_if_stale(columns, row):
            rows[count] = row
            count += 1
    bad_row = 0
    last = count - 1  # The last row is repeated to fill the last four.
    for i in range(0, count, 4):
        four = rows[i], rows[min(i + 1, last)], rows[min(i + 2, last)], rows[min(i + 3, last)]
        bad_one = _compose_four(columns, four, are_related)
        bad_row = bad_row or bad_one
    return bad_row, count > 0


def _compose_block(columns: SweepColumns, start: int) -> int:
    """Compose every row, since those that are current come out the same, and flag the moving leaves.

    Returns a row that is not finite, or 0.
    """
    flags = columns.flags
    for offset in range(BLOCK):
        is_moving = _is_moving_leaf(columns, start + offset)
        flags.drawn_is_world[start + offset] &= not is_moving
        flags.is_unreported[start + offset] |= is_moving
    bad_row = 0
    for row in range(start, start + BLOCK, 4):
        bad_one = _compose_four(columns, (row, row + 1, row + 2, row + 3), are_related=False)
        bad_row = bad_row or bad_one
    return bad_row


def _count_moving_leaves(columns: SweepColumns, start: int) -> int:
    count = 0
    for offset in range(BLOCK):
        count += _is_moving_leaf(columns, start + offset)
    return count


def _is_moving_leaf(columns: SweepColumns, row: int) -> bool:
    is_moving: bool = columns.flags.moved_last_tick[row] & is_leaf(columns, row)
    return is_moving


def _claim_if_stale(columns: SweepColumns, row: int) -> bool:
    """Whether the row's world matrix must be composed again. If so, its flags now say that it was."""
    poses = columns.poses
    flags = columns.flags
    # What moved in the last tick has probably moved again, and assuming so spares reading `previous`.
    moved = flags.moved_last_tick[row] or has_moved(poses, columns.previous, row)
    if not moved and flags.world_is_current[row] and columns.outcome[poses.parent[row]] == SAME:
        return False
    columns.outcome[row] = CHANGED
    flags.world_is_current[row] = not moved
    flags.drawn_is_world[row] = False
    flags.is_unreported[row] = True
    return True


def _compose_four(columns: SweepColumns, rows: FourRows, are_related: bool) -> int:
    """Store four world matrices, at once with vector instructions. Returns a row that is not finite, or 0.

    `are_related` says that one of the rows may be the parent of a later one.
    """
    position, rotation, scale, parent = columns.poses
    parents = parent[rows[0]], parent[rows[1]], parent[rows[2]], parent[rows[3]]
    must_take_turns = are_related and _has_own_parent(rows, parents)
    if not must_take_turns and compose_four((position, rotation, scale, columns.world), rows, parents):
        return 0
    bad_row = 0
    for row in rows:
        if columns.occupied[row] and not _compose(columns, row):
            columns.flags.world_is_current[row] = False
            bad_row = bad_row or row
    return bad_row


def _has_own_parent(rows: FourRows, parents: FourRows) -> bool:
    """Whether one of four rows is the parent of a later one."""
    has_one = False
    for later in range(1, 4):
        for earlier in range(later):
            has_one |= parents[later] == rows[earlier]
    return has_one


def _compose(columns: SweepColumns, row: int) -> bool:
    """Store the row's world matrix, and return whether it is finite."""
    matrix = local_affine(columns.poses, row)
    parent = columns.poses.parent[row]
    if parent:
        matrix = affine.combine(matrix, affine.load(columns.world, parent))
    affine.store(columns.world, row, matrix)
    return affine.is_finite(matrix)
