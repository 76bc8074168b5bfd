"""Carrying out a system's sums: `+=` and `-=` on other entities' fields, and on resources.

Compiled and uncompiled systems both end here, so their results can't differ. The sums into one destination
come as *records* of two words, in the order of the entities that asked. The first word is twice the flat
index of the number to add to, plus 1 if the amount is a float. The second is the amount, or a float's bits.
"""

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime import float_from_bits, kernel
from engine.compiler.runtime.arrays import AnyArray, FloatsOrSingles, Longs
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError

_Holder: TypeAlias = Any
"""Whatever holds the numbers: an array, a table, a list, a dict or one of the game's objects."""
_Number: TypeAlias = int | float | np.number[Any]
Undo: TypeAlias = Callable[[], None]
"""It takes back the sums into one destination."""

_LOWEST = -(1 << 63)
_HIGHEST = (1 << 63) - 1


class Destination(NamedTuple):
    """What some sums go into."""

    add: Callable[[_Holder, Any, Longs], Undo]
    """One of the `add_to` functions below. It takes the holder, the key and the records."""
    holder: _Holder
    key: object
    """Which of the holder's parts is meant. For an array, it is just its name, for messages."""

    @property
    def identity(self) -> tuple[int, object]:
        """It is the same for one array under two names."""
        return id(self.holder), None if self.add is add_to_array else self.key


def no_floats_message(name: str) -> str:
    return f"{name} holds whole numbers, so a float can't be added; put int() around it, or use floats"


def no_numbers_message(name: str) -> str:
    return f"{name} doesn't hold numbers, so nothing can be added to it; count in an int or a float"


def carry_out(sums: list[tuple[Destination, Longs]]) -> None:
    """Add each destination's records to it. If one is refused, nothing has changed."""
    if len(sums) > 1:
        sums = sorted(sums, key=_turn_of)
    for (add, holder, name), _ in sums:
        if add is add_to_array and not holder.flags.writeable:
            raise EngineError(f"{name} is a read-only array, so nothing can be added to it; keep a .copy()")
    undos = []
    try:
        for (add, holder, key), records in sums:
            undos.append(add(holder, key, records))
    except Exception:
        for undo in reversed(undos):
            undo()
        raise


def _turn_of(sum_: tuple[Destination, Longs]) -> tuple[object, ...]:
    """Arrays of floats come last, since sums into them can't fail, and can't be taken back exactly.

    Those that share memory go by their places in it. So their order, and with it the last bit of a total, is
    the same whichever of them a system mentions first, or adds to first.
    """
    (add, holder, key), records = sum_
    if add is add_to_column:
        return (holder[key].dtype.kind == "f",)
    if add is not add_to_array or holder.dtype.kind != "f":
        return (False,)
    return True, holder.__array_interface__["data"], holder.shape, holder.strides, records.tobytes()


def add_to_column(table: ColumnTable, field: str, records: Longs) -> Undo:
    """The flat indices count through the column, slot by slot."""
    column = table[field]
    undo_in_column = add_to_array(column, f"{table.cls.__name__}.{field}", records)

    def refresh_copies() -> None:
        for copy in table.gathered:  # an open `world.columns` block must see the change
            if copy.name == field:
                copy.pull(column)

    def undo() -> None:
        undo_in_column()
        refresh_copies()

    refresh_copies()
    return undo


def add_to_array(array: AnyArray, name: str, records: Longs) -> Undo:
    if array.dtype.kind != "f" and array.dtype != np.int64:
        _add_to_narrow(array, name, records)
    elif array.flags.c_contiguous:
        _add(array.reshape(-1), name, records)
    else:
        totals = array.flatten()
        _add(totals, name, records)
        array[...] = totals.reshape(array.shape)
    return partial(_subtract_wholes, array, records)


def _subtract_wholes(array: AnyArray, records: Longs) -> None:
    """Whole numbers wrap around, so this is exact even where an amount doesn't fit in the array."""
    assert array.dtype.kind != "f", "arrays of floats come after all that can fail"
    array = np.atleast_1d(array)
    np.subtract.at(array, np.unravel_index(records[::2] >> 1, array.shape), records[1::2].astype(array.dtype))


def add_to_attribute(owner: object, name: str, records: Longs) -> Undo:
    old = getattr(owner, name)
    setattr(owner, name, _total(old, name, records))
    return partial(setattr, owner, name, old)


def add_to_item(container: _Holder, key: object, records: Longs) -> Undo:
    old = container[key]
    container[key] = _total(old, f"the item {key!r}", records)
    return partial(container.__setitem__, key, old)


def rows_of(items: list[Any]) -> list[list[Any]]:
    """The innermost lists of a list of numbers, or of rows of them."""
    rows = [items]
    while rows and rows[0] and isinstance(rows[0][0], list | tuple):
        rows = [*chain.from_iterable(rows)]
    return rows


def add_to_list(items: list[Any], name: str, records: Longs) -> Undo:
    """It holds numbers, or rows of them that are all as long."""
    totals = np.array(items)
    rows = rows_of(items)
    width = totals.shape[-1]
    if len(set(map(id, rows))) < len(rows):
        records = _with_one_place_for_each_row(records, rows, width)

    counts = np.bincount(records[::2], minlength=2 * totals.size).reshape(-1, 2)
    got_floats = counts[:, 1] != 0
    totals = totals.astype(float if totals.dtype.kind == "f" or got_floats.any() else np.int64)
    _add(totals.reshape(-1), name, records)
    olds = []
    news = []
    for cell in np.flatnonzero(counts.any(axis=1)).tolist():
        row_number, column = divmod(cell, width)
        row = rows[row_number]
        olds.append((row, column, row[column]))
        news.append((row, column, _in_class_of(row[column], totals.item(cell), got_floats[cell])))
    _set_items(news)
    return partial(_set_items, olds)


def _set_items(items: list[tuple[list[Any], int, _Number]]) -> None:
    for row, column, number in items:
        row[column] = number


def _with_one_place_for_each_row(records: Longs, rows: list[Any], width: int) -> Longs:
    """Where a list holds the same row several times, the records are moved to the last of its places."""
    last_places = {id(row): place for place, row in enumerate(rows)}
    shifts = np.array([last_places[id(row)] - place for place, row in enumerate(rows)])
    words_per_row = 2 * width
    moved = records.copy()
    moved[::2] += shifts[records[::2] // words_per_row] * words_per_row
    return moved


def _total(old: _Number, name: str, records: Longs) -> _Number:
    got_floats = _has_floats(records)
    is_float = got_floats or isinstance(old, float | np.floating)
    totals = np.array([old], float if is_float else np.int64)
    _add(totals, name, records)
    return _in_class_of(old, totals.item(), got_floats)


def _in_class_of(old: _Number, total: float, got_floats: bool) -> _Number:
    """The total keeps the class that its number had, but a whole number that got a float becomes a float."""
    if isinstance(old, np.floating) or (isinstance(old, np.integer) and not got_floats):
        return type(old)(total)
    return float(total) if got_floats or isinstance(old, float) else int(total)


def _add_to_narrow(array: AnyArray, name: str, records: Longs) -> None:
    """The totals are worked out in 64 bits, and must fit in the array's own whole numbers."""
    cells, positions = np.unique(records[::2] >> 1, return_inverse=True)
    totals = array.flat[cells].astype(np.int64)
    renumbered = records.copy()
    renumbered[::2] = 2 * positions
    _add(totals, name, renumbered)
    limits = np.iinfo(array.dtype)
    for total in (totals.min(), totals.max()):
        if not limits.min <= total <= limits.max:
            raise OverflowError(f"a sum of {total} doesn't fit in {name}, which holds {array.dtype}")
    array.flat[cells] = totals


def _add(totals: AnyArray, name: str, records: Longs) -> None:
    if totals.dtype.kind == "f":
        _add_floats(totals, records)
    elif not _add_wholes(totals, records):
        raise OverflowError(f"a sum in {name} grew past 64 bits")


@kernel
def _has_floats(records: Longs) -> bool:
    flags = 0
    for record in range(len(records) >> 1):
        flags |= records[2 * record]
    return flags & 1 != 0


@kernel
def _add_floats(totals: FloatsOrSingles, records: Longs) -> None:
    for record in range(len(records) >> 1):
        target = records[2 * record]
        amount = records[2 * record + 1]
        totals[target >> 1] += float_from_bits(amount) if target & 1 else float(amount)


@kernel
def _add_wholes(totals: Longs, records: Longs) -> bool:
    """If a total would overflow, it takes back what it has added, and returns False."""
    for record in range(len(records) >> 1):
        index = records[2 * record] >> 1
        amount = records[2 * record + 1]
        if totals[index] > _HIGHEST - max(amount, 0) or totals[index] < _LOWEST - min(amount, 0):
            for earlier in range(record - 1, -1, -1):
                totals[records[2 * earlier] >> 1] -= records[2 * earlier + 1]
            return False
        totals[index] += amount
    return True
