"""Asking the processor for the components of the entities that a loop will come to next.

A system that searches for neighbours goes through its entities in the tree's order, and so jumps about in
their tables. In a large world nearly every jump would wait for main memory.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.compiler.code import Reg
from engine.compiler.translation import Translation
from engine.ecs.each.codegen.storage import ComponentStorage, slots_by_row
from engine.ecs.storage.table import ComponentTable

_PREFETCH = "llvm.prefetch.p0"
_FOR_READING_INTO_EVERY_CACHE = "i32 0, i32 3, i32 1"


class RowLoop(NamedTuple):
    """The registers of a system's loop."""

    rows: Reg
    """A pointer to the rows that it goes through."""
    turn: Reg
    """The index of the present one."""
    end: Reg
    entity_of_row: Reg


def prefetch_next_rows(
    builder: Translation,
    loop: RowLoop,
    tables: Iterable[ComponentTable],
    storages: Iterable[ComponentStorage],
) -> None:
    """Fetch the slots of the row after next, and the fields of the next, whose slots have come by now."""
    row_after_next = _row_ahead(builder, loop, 2)
    _prefetch(builder, builder.offset("i64", loop.entity_of_row, row_after_next))
    for table in tables:
        _prefetch(builder, builder.offset("i32", slots_by_row(builder, table), row_after_next))

    next_row = _row_ahead(builder, loop, 1)
    for storage in storages:
        slot = builder.load_index(slots_by_row(builder, storage.table), next_row)
        for name, pointer in storage.used_columns.items():
            column = storage.column_table.columns[name]
            size = np.dtype((column.dtype, column.shape)).itemsize
            field = builder.offset(f"[{size} x i8]", pointer, slot)
            _prefetch(builder, field)
            if column.shape:  # a vector may cross into another cache line
                _prefetch(builder, builder.offset("i8", field, size - 1))


def _row_ahead(builder: Translation, loop: RowLoop, distance: int) -> Reg:
    """Near the end, it is the present row."""
    ahead = builder.op("add", loop.turn, distance)
    index = builder.select(builder.op("icmp slt", ahead, loop.end), ahead, loop.turn)
    return builder.load_index(loop.rows, index)


def _prefetch(builder: Translation, address: Reg) -> None:
    builder.declarations[_PREFETCH] = f"declare void @{_PREFETCH}(ptr, i32, i32, i32)"
    builder.do(f"call void @{_PREFETCH}({address}, {_FOR_READING_INTO_EVERY_CACHE})")
