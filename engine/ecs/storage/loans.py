"""Values that user code holds outside their column: a gathered copy, or an array since outgrown."""

import enum
import sys
from functools import cached_property
from typing import Any

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import BitRows, Ints
from engine.compiler.runtime.threads import in_parallel
from engine.ecs.storage.pool import Pool
from engine.errors import EngineError
from engine.maths.vec import Array


class Loan:
    """While it lasts, handles use it in place of the column.

    So a program behaves the same whether or not its slots happened to be adjacent, or its arrays
    had room, neither of which a snapshot keeps.
    """

    def __init__(self, name: str, slots: Array, edited: Array, original: Array | None) -> None:
        self.name, self.slots, self.edited = name, slots, edited
        self.original = original
        """What `edited` held when it last agreed with the column. None while only this writes to that."""
        self.fallback: Any = None
        """Where handles find the other slots."""
        self.fault: EngineError | None = None
        """What was wrong with an edit, to be raised when the loan ends."""

    def __getitem__(self, slot: int) -> Any:
        at = self._place(slot)
        if at < 0:
            return self.fallback[slot]
        return self.edited[at] if self.edited.ndim > 1 else self.edited.item(at)

    def __setitem__(self, slot: int, value: Any) -> None:
        at = self._place(slot)
        array, at = (self.fallback, slot) if at < 0 else (self.edited, at)
        array[at] = value

    def push(self, column: Array, *, last: bool = False) -> None:
        """Write to the column only what was edited here. Unless this is the `last`, others may then write."""
        if len(self.slots) and self.original is None:
            in_parallel(_scatter, 0, len(self.slots), self.slots, _bits(column), _bits(self.edited))
            self.original = None if last else self.edited.copy()
        elif len(self.slots) and self.original is not None:
            _push(self.slots, *map(_bits, (column, self.edited, self.original)))

    def pull(self, column: Array, slots: Any = None) -> None:
        """Take on what the column holds in some slots, or in all."""
        slots = self.slots if slots is None else np.atleast_1d(slots)
        places = self._places[slots[slots < len(self._places)]]
        places = places[places >= 0]
        self.edited[places] = self._lent(column[self.slots[places]])
        if self.original is not None:
            self.original[places] = self.edited[places]

    def _lent(self, stored: Array) -> Array:
        return stored

    @cached_property
    def _places(self) -> Array:
        places = np.full(self.slots.max(initial=0) + 1, -1)
        places[self.slots] = np.arange(len(self.slots))
        return places

    def _place(self, slot: int) -> int:
        return self._places.item(slot) if slot < len(self._places) else -1


def borrow(name: str, column: Array, slots: Array, spares: list[Array], *, alone: bool) -> Loan:
    """Gather some slots of a column. `spares` are the buffers of its earlier loans.

    `alone` says that nothing can write to the column without the table's knowledge.
    """
    edited = _buffer(column, len(slots), spares)
    if len(slots):
        in_parallel(_gather, 0, len(slots), slots, _bits(column), _bits(edited))
    return Loan(name, slots, edited, None if alone else edited.copy())


def _buffer(column: Array, count: int, spares: list[Array]) -> Array:
    """Fresh memory costs more than filling it, so one that no view refers to is used again."""
    for at in range(len(spares)):
        if sys.getrefcount(spares[at]) == 2:  # the list's, and this call's
            if not count <= len(spares[at]) <= 8 * count + 1024:
                spares[at] = np.empty((count * 9 // 8, *column.shape[1:]), column.dtype)
            return spares[at][:count]
    spares[:] = [*spares[-1:], np.empty((count * 9 // 8, *column.shape[1:]), column.dtype)]
    return spares[-1][:count]


class _Members(np.ndarray[Any, Any]):
    """Before a comparison, numpy would turn a member of a `(str, Enum)` into some other text."""

    def __eq__(self, other: object) -> Any:
        return np.asarray(self) == (np.array([other], object) if isinstance(other, enum.Enum) else other)

    def __ne__(self, other: object) -> Any:
        return ~(self == other)


class MemberLoan(Loan):
    """An enum column, lent as an array of the members themselves."""

    original: Array

    def __init__(self, name: str, column: Array, slots: Array, pool: Pool, check: Any) -> None:
        members = pool.objects(column[slots])
        super().__init__(name, slots, members.view(_Members), members.copy())
        self._pool, self._check = pool, check

    def __getitem__(self, slot: int) -> Any:
        at = self._place(slot)
        return self.fallback[slot] if at < 0 else self._pool.index(self._check(self.edited[at]))

    def __setitem__(self, slot: int, value: Any) -> None:
        super().__setitem__(slot, value if self._place(slot) < 0 else self._pool.values[value])

    def push(self, column: Array, *, last: bool = False) -> None:
        """A value that is no member is put back, and reported."""
        now, was = (np.frombuffer(array.tobytes(), np.intp) for array in (self.edited, self.original))
        places = np.flatnonzero(now != was)  # the bytes of an array of objects are their addresses
        _, first, which = np.unique(now[places], return_index=True, return_inverse=True)
        try:
            members = self._pool.indices(map(self._check, self.edited[places[first]]))
            column[self.slots[places]] = members[which]
        except EngineError as error:
            self.fault = self.fault or error
        self.edited[places] = self.original[places] = self._lent(column[self.slots[places]])

    def _lent(self, stored: Array) -> Array:
        return self._pool.objects(stored)


def _bits(array: Array) -> Array:
    """As whole numbers, for which -0.0 is not 0.0, and a NaN is itself."""
    return array.view(f"u{array.itemsize}").reshape(len(array), -1)


@kernel
def _gather(first: int, end: int, slots: Ints, column: BitRows, edited: BitRows) -> None:
    _by_width(_copy_rows, first, end, slots, column, edited)


@kernel
def _scatter(first: int, end: int, slots: Ints, column: BitRows, edited: BitRows) -> None:
    _by_width(_write_edits, first, end, slots, column, edited)


def _by_width(loop: Any, first: int, end: int, slots: Array, column: Array, edited: Array) -> None:
    """A copy of the loop for each usual width, which the compiler then unrolls."""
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
    for i in range(len(slots)):
        for j in range(edited.shape[1]):
            if edited[i, j] != original[i, j]:
                column[slots[i], j] = original[i, j] = edited[i, j]
