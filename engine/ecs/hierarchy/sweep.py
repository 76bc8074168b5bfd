"""Visiting every Transform once, parents first, with the rows in no particular order.

First come the rows that have children, which each sweep lists afresh, so a spawn or a change of parent
never causes a re-sort. Then threads share the leaves, which nothing depends on, in blocks.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from engine.compiler.runtime import with_width
from engine.compiler.runtime.arrays import Bytes, Flags, FloatRows, Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.hierarchy.ancestors import (
    AFFINE_WIDTH,
    POSE_WIDTH,
    Poses,
    has_moved,
    poses_of,
    with_fixed_widths,
)
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError
from engine.maths.vec import Array

# What a sweep has found for a row that has children.
UNLISTED = 0
SAME = 1
CHANGED = 2

BLOCK = 64
"""The flags of so many rows are tested at once, with vector instructions. It divides any table's `end`."""
FEW_ROWS = 20_000
"""With fewer rows than this, threads gain nothing, so one call of a kernel does a whole sweep."""

SweepResult: TypeAlias = tuple[int, bool]
"""A row whose matrix is not finite, or else 0, and whether any matrix was stored."""


class PoseFlags(NamedTuple):
    """The columns of Transform that say which of its cached values hold, by row."""

    interpolates: Bytes
    """Whether frames blend from `previous`, or PINNED. A spawn, a teleport or a new parent clears it."""
    world_is_current: Flags
    """Whether `world` was composed from the pose in `previous`."""
    moved_last_tick: Flags
    """Whether it moved in the last tick, so that it is likely to again."""
    is_unreported: Flags
    """Whether it may have moved since `report_moves` last told the change detectors."""
    drawn_is_world: Flags
    """Whether `drawn` is a copy of `world`."""


class SweepColumns(NamedTuple):
    """All that the sweeps read and write, by row."""

    poses: Poses
    previous: FloatRows
    world: FloatRows
    drawn: FloatRows
    flags: PoseFlags
    occupied: Ints
    """Nonzero for each row that has a Transform."""
    first_child: Ints
    outcome: Bytes
    """UNLISTED, SAME or CHANGED, for each row that has children. Row 0, the parent of roots, is SAME."""
    listed: Ints
    """Room for lists of rows."""


def sweep_columns(transforms: ColumnTable) -> SweepColumns:
    """The arrays of the table of Transforms. It is for that table's `cached`."""
    return SweepColumns(
        poses=poses_of(transforms),
        previous=transforms["previous"],
        world=transforms["world"],
        drawn=transforms["drawn"],
        flags=transforms.columns_as(PoseFlags),
        occupied=transforms.row_of,
        first_child=transforms.owner.rows.tree.first_child,
        outcome=transforms["outcome"],
        listed=transforms["listed"],
    )


def sweep(transforms: ColumnTable, kernel: Callable[..., SweepResult], *arguments: object) -> bool:
    """Run `kernel(first, end, parents_end, columns, *arguments)`. Returns whether it stored any matrix.

    The kernel takes the rows before `parents_end` that have children, and then the leaves in `blocks`.
    """
    end = transforms.end
    columns = transforms.cached(sweep_columns)
    if end < FEW_ROWS:
        bad_row, has_stored = kernel(0, end, end, columns, *arguments)
    else:
        bad_row, has_stored = kernel(0, 0, end, columns, *arguments)
        for bad_leaf, has_stored_leaves in in_parallel(kernel, 0, end, 0, columns, *arguments):
            bad_row = bad_row or bad_leaf
            has_stored |= has_stored_leaves
    if bad_row:
        store = transforms.owner
        entity = store.rows.id_at[bad_row]
        raise EngineError(
            f"the pose of {store.describe(entity)} is not finite: "
            f"{transforms.component(entity, bad_row)!r}; look for a division by zero where it is set"
        )
    return has_stored


# The rest is for kernels.


def with_known_widths(columns: SweepColumns) -> SweepColumns:
    """The same arrays, with widths that the compiler builds into each address."""
    return SweepColumns(
        with_fixed_widths(columns.poses),
        with_width(columns.previous, POSE_WIDTH),
        with_width(columns.world, AFFINE_WIDTH),
        with_width(columns.drawn, AFFINE_WIDTH),
        columns.flags,
        columns.occupied,
        columns.first_child,
        columns.outcome,
        columns.listed,
    )


def first_block(first: int) -> int:
    """The first row from `first` on at which a block starts."""
    return (first + BLOCK - 1) // BLOCK * BLOCK


def blocks(first: int, end: int) -> range:
    """The first rows of the blocks that start from `first` and before `end`."""
    return range(first_block(first), end, BLOCK)


def any_in_block(numbers: Array, start: int) -> bool:
    has_any = False
    for offset in range(BLOCK):
        has_any |= numbers[start + offset] != 0
    return has_any


def all_in_block(columns: SweepColumns, flags: Array, start: int) -> bool:
    """Whether a flag is set for every row of a block that has a Transform."""
    lacks_any = False
    for offset in range(BLOCK):
        lacks_any |= (columns.occupied[start + offset] != 0) & (not flags[start + offset])
    return not lacks_any


def is_leaf(columns: SweepColumns, row: int) -> bool:
    leaf: bool = (columns.occupied[row] != 0) & (columns.first_child[row] == 0)  # `&` needs no branch
    return leaf


def is_still(columns: SweepColumns, start: int) -> bool:
    """Whether all the world matrices of a block hold. The rows with children must have been visited."""
    if not all_in_block(columns, columns.flags.world_is_current, start):
        return False
    if not any_in_block(columns.occupied, start):
        return True
    poses = columns.poses
    for row in range(start, start + BLOCK):
        is_carried = columns.outcome[poses.parent[row]] != SAME
        if (has_moved(poses, columns.previous, row) or is_carried) and columns.occupied[row]:
            return False
    return True


def list_parents(columns: SweepColumns, end: int) -> Array:
    """The rows before `end` that have children, each after its own parent."""
    outcome = columns.outcome
    parent = columns.poses.parent
    outcome[:end] = UNLISTED
    if end:
        outcome[0] = SAME
    count = 0
    for start in blocks(0, end):
        if not any_in_block(columns.first_child, start):
            continue
        for row in range(start, start + BLOCK):
            if not columns.first_child[row]:
                continue
            # The row comes after those of its ancestors that are not listed yet.
            ancestor = row
            while outcome[ancestor] == UNLISTED:
                count += 1
                ancestor = parent[ancestor]
            index = count
            ancestor = row
            while outcome[ancestor] == UNLISTED:
                index -= 1
                columns.listed[index] = ancestor
                outcome[ancestor] = SAME
                ancestor = parent[ancestor]
    return columns.listed[:count]
