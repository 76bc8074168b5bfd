"""Visiting every Transform once, parents first, with the rows in no particular order.

A row whose parent is still to come waits on a stack, so a spawn or a change of parent never
causes a re-sort. In a large world, threads first take the rows whose parents are already done.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.core.world import BaseWorld, column_table
from engine.errors import EngineError
from engine.maths.affine import Affine
from engine.maths.jit import inline, unsigned
from engine.maths.threads import in_parallel, shares
from engine.maths.vec import Array
from engine.plugin import describe
from engine.transform.chain import poses_of
from engine.transform.transform import Transform

WAITING, SAME, CHANGED = 0, 1, 2


class Order(NamedTuple):
    present: Array
    state: Array
    stack: Array
    settled: int
    """No thread is writing the rows before this one. It is -1 when there are no threads."""


def sweep(world: BaseWorld, kernel: Callable[..., int], *arguments: Any) -> bool:
    """Run `kernel(first, end, order, poses, *arguments)`, which returns a row that is not finite, or 0.

    Returns whether it marked any row as changed.
    """
    table = column_table(world, Transform)
    end = table.end
    state = np.zeros(end, np.uint8)
    state[0] = SAME
    order, poses = (table.row_of, state, np.empty(end, np.int32)), poses_of(table)
    faults = []
    if shares(0, end) > 1:
        head = end // 8  # parents tend to be spawned early
        faults.append(kernel(0, head, Order(*order, 0), poses, *arguments))
        faults += in_parallel(kernel, head, end, Order(*order, head), poses, *arguments)
    faults.append(kernel(0, end, Order(*order, -1), poses, *arguments))
    if row := next(filter(None, faults), 0):
        entity = table.owner.rows.id_at[row]
        raise EngineError(
            f"the pose of {describe(world, entity)} is not finite: "
            f"{table.component(entity, row)!r}; look for a division by zero where it is set"
        )
    return bool(state.max() == CHANGED)


@inline
def next_row(order: Order, parent: Array, first: int, end: int, at: int, depth: int) -> tuple[int, int, int]:
    """The next row whose parent is done, or 0 at the end; then the new `at`, and `depth` of the stack."""
    present, state, stack, settled = order
    if depth:
        return stack[unsigned(depth - 1)], at, depth - 1
    while at < end:
        row, at = at, at + 1
        if state[unsigned(row)] != WAITING or not present[unsigned(row)]:
            continue
        above = parent[unsigned(row)]
        if settled < 0:
            while state[unsigned(above)] == WAITING:
                stack[unsigned(depth)] = row
                row, above, depth = above, parent[unsigned(above)], depth + 1
            return row, at, depth
        if (above < settled or first <= above < row) and state[unsigned(above)] != WAITING:
            return row, at, 0
    return 0, at, 0


@inline
def is_finite(m: Affine) -> bool:
    """A fault in any part of a pose reaches one of these terms."""
    return math.isfinite(m[0][0] + m[1][1] + m[2][2] + m[3][0] + m[3][1] + m[3][2])
