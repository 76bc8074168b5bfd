"""Visiting every Transform once, parents first, with the rows in no particular order.

First come the rows that have children. One whose parent is still to come waits on a stack, so a spawn
or a change of parent never causes a re-sort. Then threads share the leaves, which nothing depends on.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime.arrays import Bytes, Flags, Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.hierarchy.ancestors import poses_of
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError
from engine.maths.vec import Array

# What a sweep has found for a row.
WAITING = 0
SAME = 1
CHANGED = 2

_SKIP = 16
"""So many rows are passed over at once if none has a child. Every capacity is a multiple of it."""


class SweepState(NamedTuple):
    """What a kernel needs to take the rows in order."""

    occupied: Ints
    """Nonzero for each row that has a Transform."""
    first_child: Ints
    outcome: Bytes
    """WAITING, SAME or CHANGED, for each row. The kernel sets it for each row that it visits."""
    stack: Ints
    """The rows that wait for their parents. The pass over the leaves may use it as scratch space."""
    leaves: bool
    """Whether this pass takes the rows with no children, or the others."""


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


def sweep(table: ColumnTable, kernel: Callable[..., int], *arguments: object) -> Array:
    """Run `kernel(first, end, progress, poses, *arguments)`, which returns a row that is not finite, or 0.

    `table` is that of Transform. Returns each row's outcome.
    """
    end = table.end
    rows = table.owner.rows
    poses = poses_of(table)
    outcome = np.zeros(end, np.uint8)
    outcome[0] = SAME  # row 0 is the parent of every root
    arrays = table.row_of, rows.tree.first_child, outcome, np.empty(end, np.int32)
    bad_rows = [kernel(0, end, SweepState(*arrays, leaves=False), poses, *arguments)]
    bad_rows += in_parallel(kernel, 0, end, SweepState(*arrays, leaves=True), poses, *arguments)
    for row in bad_rows:
        if row:
            entity = rows.id_at[row]
            raise EngineError(
                f"the pose of {table.owner.describe(entity)} is not finite: "
                f"{table.component(entity, row)!r}; look for a division by zero where it is set"
            )
    return outcome


def is_leaf(progress: SweepState, row: int) -> bool:
    leaf: bool = (progress.occupied[row] != 0) & (progress.first_child[row] == 0)  # `&` needs no branch
    return leaf


def _any_in_block(numbers: Array, first: int) -> bool:
    bits = 0
    for k in range(_SKIP):
        bits |= numbers[first + k]
    return bits != 0


def next_row(progress: SweepState, parent: Array, end: int, cursor: int, depth: int) -> tuple[int, int, int]:
    """The next row of this pass whose parent is done, or 0 at the end; then the new `cursor` and `depth`.

    `cursor` is the first row that has not been looked at, and `depth` is how many wait on the stack.
    """
    if progress.leaves:
        while cursor < end and not is_leaf(progress, cursor):
            cursor += 1
        return (cursor if cursor < end else 0), cursor + 1, 0
    if depth:
        return progress.stack[depth - 1], cursor, depth - 1
    while cursor < end:
        if cursor % _SKIP == 0 and not _any_in_block(progress.first_child, cursor):
            cursor += _SKIP
            continue
        row = cursor
        cursor += 1
        if progress.first_child[row] and progress.outcome[row] == WAITING:
            ancestor = parent[row]
            while progress.outcome[ancestor] == WAITING:
                progress.stack[depth] = row
                depth += 1
                row = ancestor
                ancestor = parent[row]
            return row, cursor, depth
    return 0, cursor, 0
