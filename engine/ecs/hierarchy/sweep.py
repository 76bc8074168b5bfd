"""Visiting every Transform once, parents first, with the rows in no particular order.

First come the rows that have children. One whose parent is still to come waits on a stack, so a spawn
or a change of parent never causes a re-sort. Then threads share the rest, which nothing depends on.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.runtime.arrays import Bytes, Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.base_world import BaseWorld, column_table
from engine.ecs.extensions import describe
from engine.ecs.hierarchy.ancestors import poses_of
from engine.ecs.hierarchy.transform import Transform
from engine.errors import EngineError
from engine.maths.vec import Array

WAITING, SAME, CHANGED = 0, 1, 2


class Order(NamedTuple):
    present: Ints
    first_child: Ints
    state: Bytes
    stack: Ints
    leaves: bool
    """Whether this pass takes the rows with no children, or the others."""


def sweep(world: BaseWorld, kernel: Callable[..., int], *arguments: Any) -> bool:
    """Run `kernel(first, end, order, poses, *arguments)`, which returns a row that is not finite, or 0.

    Returns whether it marked any row as changed.
    """
    table = column_table(world, Transform)
    end, rows, poses = table.end, table.owner.rows, poses_of(table)
    state = np.zeros(end, np.uint8)
    state[0] = SAME
    order = table.row_of, rows.tree.first_child, state, np.empty(end, np.int32)
    faults = [kernel(0, end, Order(*order, False), poses, *arguments)]
    faults += in_parallel(kernel, 0, end, Order(*order, True), poses, *arguments)
    if row := next(filter(None, faults), 0):
        entity = rows.id_at[row]
        raise EngineError(
            f"the pose of {describe(world, entity)} is not finite: "
            f"{table.component(entity, row)!r}; look for a division by zero where it is set"
        )
    return bool(state.max() == CHANGED)


def is_leaf(order: Order, row: int) -> bool:
    return (order.present[row] != 0) & (order.first_child[row] == 0)  # type: ignore[no-any-return]


def _any_of_16(numbers: Array, first: int) -> bool:
    bits = 0
    for k in range(16):
        bits |= numbers[first + k]
    return bits != 0


def next_row(order: Order, parent: Array, end: int, at: int, depth: int) -> tuple[int, int, int]:
    """The next row of this pass whose parent is done, or 0 at the end; then the new `at` and `depth`."""
    if order.leaves:
        while at < end and not is_leaf(order, at):
            at += 1
        return at if at < end else 0, at + 1, 0
    if depth:
        return order.stack[depth - 1], at, depth - 1
    while at < end:
        if at % 16 == 0 and not _any_of_16(order.first_child, at):  # arrays hold a multiple of 16
            at += 16
            continue
        row, at = at, at + 1
        if order.first_child[row] and order.state[row] == WAITING:
            above = parent[row]
            while order.state[above] == WAITING:
                order.stack[depth] = row
                row, above, depth = above, parent[above], depth + 1
            return row, at, depth
    return 0, at, 0
