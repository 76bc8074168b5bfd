"""Copies that stand in for a column while user code holds them.

`World.columns` gives one array for a field. If the entities' slots are scattered, that array is gathered
from the column, and its edits are written back later. An array that a table has outgrown, while running
code may still hold views of it, is treated in the same way.
"""

import enum
import sys
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import BitRows, Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.storage.column import ColumnValue
from engine.ecs.storage.pool import Pool
from engine.errors import EngineError
from engine.maths.vec import Array

_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
"""By their sizes in bytes."""


class GatheredColumn:
    """Some slots of a column, in an array that user code may edit.

    While it lasts, handles use it in place of the column. So a program behaves the same whether or not
    its slots happened to be adjacent, or its arrays had room, neither of which a snapshot keeps.
    """

    def __init__(self, name: str, slots: Array, edited: Array, original: Array | None) -> None:
        self.name = name
        self.slots = slots
        self.edited = edited
        """The array that user code holds, with one element for each of `slots`."""
        self.original = original
        """What `edited` held when it last agreed with the column. None while nothing else writes there."""
        self.fallback: Any = None
        """Where handles find the other slots: the column, or an earlier gathered copy of it."""
        self.error: EngineError | None = None
        """What was wrong with an edit. It is raised when this copy is released."""

    def __getitem__(self, slot: int) -> ColumnValue:
        index = self._index_of(slot)
        if index < 0:
            return self.fallback[slot]
        return self.edited[index] if self.edited.ndim > 1 else self.edited.item(index)

    def __setitem__(self, slot: int, value: ColumnValue) -> None:
        index = self._index_of(slot)
        if index < 0:
            self.fallback[slot] = value
        else:
            self.edited[index] = value

    def push(self, column: Array, *, last: bool = False) -> None:
        """Write to the column only what was edited here.

        Unless this is the `last` push, something else may write to the column before the next.
        """
        if not len(self.slots):
            return
        if self.original is None:
            in_parallel(_scatter, 0, len(self.slots), self.slots, _bits(column), _bits(self.edited))
            self.original = None if last else self.edited.copy()
        else:
            _push(self.slots, _bits(column), _bits(self.edited), _bits(self.original))

    def pull(self, column: Array, slots: Array | int | None = None) -> None:
        """Copy from the column what it holds in some slots, or in all."""
        wanted = self.slots if slots is None else np.atleast_1d(slots)
        indices = self._index_by_slot[wanted[wanted < len(self._index_by_slot)]]
        self._read(column, indices[indices >= 0])

    def _read(self, column: Array, indices: Array) -> None:
        """Fill these elements of `edited` from the column."""
        self.edited[indices] = self._decoded(column[self.slots[indices]])
        if self.original is not None:
            self.original[indices] = self.edited[indices]

    def _decoded(self, stored: Array) -> Array:
        """Values from the column, as `edited` holds them."""
        return stored

    @cached_property
    def _index_by_slot(self) -> Array:
        indices = np.full(self.slots.max(initial=0) + 1, -1)
        indices[self.slots] = np.arange(len(self.slots))
        return indices

    def _index_of(self, slot: int) -> int:
        """A slot's index in `edited`, or -1 if it wasn't gathered."""
        return self._index_by_slot.item(slot) if slot < len(self._index_by_slot) else -1


def gather_column(
    name: str, column: Array, slots: Array, spares: list[Array], *, is_only_writer: bool
) -> GatheredColumn:
    """Gather some slots of a column. `spares` are the buffers of its earlier gathered copies.

    `is_only_writer` says that nothing can write to the column without the table's knowledge.
    """
    edited = _buffer(column, len(slots), spares)
    if len(slots):
        in_parallel(_gather, 0, len(slots), slots, _bits(column), _bits(edited))
    return GatheredColumn(name, slots, edited, None if is_only_writer else edited.copy())


def _reference_count(buffers: list[Array], index: int) -> int:
    return sys.getrefcount(buffers[index])


_COUNT_WITHOUT_VIEWS = _reference_count([np.empty(0)], 0)
"""Each view adds one to this. It is measured, since versions of Python count differently."""


def _buffer(column: Array, count: int, spares: list[Array]) -> Array:
    """Room for `count` elements of a column.

    Fresh memory costs more than filling it, so a spare that no view refers to is used again.
    """
    for index in range(len(spares)):  # a variable for the buffer would add to its count
        if _reference_count(spares, index) == _COUNT_WITHOUT_VIEWS:
            is_right_size = count <= len(spares[index]) <= 8 * count + 1024
            if not is_right_size:
                spares[index] = _new_buffer(column, count)
            return spares[index][:count]
    del spares[:-1]  # two spares are enough
    spares.append(_new_buffer(column, count))
    return spares[-1][:count]


def _new_buffer(column: Array, count: int) -> Array:
    """It has an eighth more room than is needed, so that a growing selection can reuse it."""
    return np.empty((count * 9 // 8, *column.shape[1:]), column.dtype)


class _EnumArray(np.ndarray[Any, Any]):
    """An array of enum members that can be compared with one member.

    A plain array would first turn a member of a `(str, Enum)` into some other text.
    """

    def __eq__(self, other: object) -> Any:
        if isinstance(other, enum.Enum):
            other = np.array([other], object)
        return np.asarray(self) == other

    def __ne__(self, other: object) -> Any:
        return ~(self == other)


class GatheredEnumColumn(GatheredColumn):
    """An enum column as an array of the members themselves. Handles still read and write pool indices."""

    original: Array

    def __init__(
        self, name: str, column: Array, slots: Array, pool: Pool, check: Callable[[object], object]
    ) -> None:
        members = pool.objects(column[slots])
        super().__init__(name, slots, members.view(_EnumArray), members.copy())
        self._pool = pool
        self._check = check

    def __getitem__(self, slot: int) -> ColumnValue:
        index = self._index_of(slot)
        if index < 0:
            return self.fallback[slot]
        return self._pool.index(self._check(self.edited[index]))

    def __setitem__(self, slot: int, value: ColumnValue) -> None:
        if self._index_of(slot) >= 0:
            value = self._pool.values[value]
        super().__setitem__(slot, value)

    def push(self, column: Array, *, last: bool = False) -> None:
        """If a value is no member, the edits are undone, and `error` says why."""
        # The bytes of an array of objects are their addresses, so each distinct object is checked once.
        addresses = np.frombuffer(self.edited.tobytes(), np.intp)
        changed = np.flatnonzero(addresses != np.frombuffer(self.original.tobytes(), np.intp))
        _, first_uses, inverse = np.unique(addresses[changed], return_index=True, return_inverse=True)
        try:
            pool_indices = self._pool.indices(map(self._check, self.edited[changed[first_uses]]))
            column[self.slots[changed]] = pool_indices[inverse]
        except EngineError as error:
            self.error = self.error or error
        members = self._decoded(column[self.slots[changed]])
        self.edited[changed] = members
        self.original[changed] = members

    def _decoded(self, stored: Array) -> Array:
        return self._pool.objects(stored)


class GatheredEntityColumn(GatheredColumn):
    """An Entity column with 0 for each entity that has gone. The column keeps that id until it is set."""

    original: Array

    def __init__(self, name: str, column: Array, slots: Array, rows_of: Callable[[Array], Array]) -> None:
        self._rows_of = rows_of
        self._stored = column[slots]
        """The ids as the column has them."""
        living = self._decoded(self._stored)
        super().__init__(name, slots, living, living.copy())

    def __getitem__(self, slot: int) -> ColumnValue:
        index = self._index_of(slot)
        if index >= 0 and self.edited[index] == self.original[index]:
            return self._stored.item(index)
        return super().__getitem__(slot)

    def __setitem__(self, slot: int, value: ColumnValue) -> None:
        index = self._index_of(slot)
        if index >= 0:
            self.original[index] = self._stored[index]  # so that None in place of a gone entity is an edit
        super().__setitem__(slot, value)

    def push(self, column: Array, *, last: bool = False) -> None:
        np.copyto(self._stored, self.edited, where=self.edited != self.original)
        super().push(column, last=last)

    def _read(self, column: Array, indices: Array) -> None:
        self._stored[indices] = column[self.slots[indices]]
        super()._read(column, indices)

    def _decoded(self, stored: Array) -> Array:
        return np.where(self._rows_of(stored) != 0, stored, 0)


def _bits(array: Array) -> Array:
    """The array as rows of whole numbers, so that -0.0 differs from 0.0, and a NaN equals itself."""
    return array.view(_UNSIGNED[array.itemsize]).reshape(len(array), -1)


@kernel
def _gather(first: int, end: int, slots: Ints, column: BitRows, edited: BitRows) -> None:
    _by_width(_copy_rows, first, end, slots, column, edited)


@kernel
def _scatter(first: int, end: int, slots: Ints, column: BitRows, edited: BitRows) -> None:
    _by_width(_write_edits, first, end, slots, column, edited)


def _by_width(
    loop: Callable[..., None], first: int, end: int, slots: Array, column: Array, edited: Array
) -> None:
    """Run `loop`. The compiler makes a copy of it for each usual width, and unrolls that."""
    if column.shape[1] == 3:
        loop(first, end, slots, with_width(column, 3), with_width(edited, 3))
    elif column.shape[1] == 1:
        loop(first, end, slots, with_width(column, 1), with_width(edited, 1))
    else:
        loop(first, end, slots, column, edited)


def _copy_rows(first: int, end: int, slots: Array, column: Array, edited: Array) -> None:
    for i in range(first, end):
        slot = slots[i]
        for j in range(edited.shape[1]):
            edited[i, j] = column[slot, j]


def _write_edits(first: int, end: int, slots: Array, column: Array, edited: Array) -> None:
    for i in range(first, end):
        slot = slots[i]
        for j in range(edited.shape[1]):
            if edited[i, j] != column[slot, j]:  # a column that was only read stays clean
                column[slot, j] = edited[i, j]


@kernel
def _push(slots: Ints, column: BitRows, edited: BitRows, original: BitRows) -> None:
    """Write to the column each number that differs from the original, and update the original."""
    for i in range(len(slots)):
        for j in range(edited.shape[1]):
            if edited[i, j] != original[i, j]:
                column[slots[i], j] = edited[i, j]
                original[i, j] = edited[i, j]
