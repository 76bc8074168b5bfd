"""Values that user code holds outside their column: a gathered copy, or an array since outgrown."""

from functools import cached_property
from typing import Any

import numpy as np

from engine.core.storage.pool import Pool
from engine.maths.jit import kernel, unsigned
from engine.maths.threads import in_parallel
from engine.maths.vec import Array


class Loan:
    """While it lasts, handles use it in place of the column.

    So a program behaves the same whether or not its slots happened to be adjacent, or its arrays
    had room, neither of which a snapshot keeps.
    """

    def __init__(self, name: str, slots: Array, edited: Array, original: Array) -> None:
        self.name, self.slots, self.edited = name, slots, edited
        self.original = original
        """What `edited` held when it last agreed with the column."""
        self.fallback: Any = None
        """Where handles find the other slots."""

    def __getitem__(self, slot: int) -> Any:
        at = self._place(slot)
        if at < 0:
            return self.fallback[slot]
        return self.edited[at] if self.edited.ndim > 1 else self.edited.item(at)

    def __setitem__(self, slot: int, value: Any) -> None:
        at = self._place(slot)
        array, at = (self.fallback, slot) if at < 0 else (self.edited, at)
        array[at] = value

    def push(self, column: Array) -> None:
        """Write to the column only what was edited here."""
        if len(self.slots):
            in_parallel(
                _push, 0, len(self.slots), self.slots, *map(_bits, (column, self.edited, self.original))
            )

    def pull(self, column: Array, slots: Any = None) -> None:
        """Take on what the column holds in some slots, or in all."""
        slots = self.slots if slots is None else np.atleast_1d(slots)
        places = self._places[slots[slots < len(self._places)]]
        places = places[places >= 0]
        self.edited[places] = self.original[places] = self._lent(column[self.slots[places]])

    def _lent(self, stored: Array) -> Array:
        return stored

    @cached_property
    def _places(self) -> Array:
        places = np.full(self.slots.max(initial=0) + 1, -1)
        places[self.slots] = np.arange(len(self.slots))
        return places

    def _place(self, slot: int) -> int:
        return self._places.item(slot) if slot < len(self._places) else -1


def borrow(name: str, column: Array, slots: Array, spare: Array | None) -> Loan:
    """Gather some slots of a column. `spare` is the `original` of an earlier loan, for reuse."""
    edited = np.empty((len(slots), *column.shape[1:]), column.dtype)
    if spare is None or len(spare) < len(slots):
        spare = np.empty((len(slots) * 9 // 8, *column.shape[1:]), column.dtype)
    original = spare[: len(slots)]
    if len(slots):
        in_parallel(_gather, 0, len(slots), slots, *map(_bits, (column, edited, original)))
    return Loan(name, slots, edited, original)


class MemberLoan(Loan):
    """An enum column, lent as an array of the members themselves."""

    def __init__(self, name: str, column: Array, slots: Array, pool: Pool, check: Any) -> None:
        members = pool.objects(column[slots])
        super().__init__(name, slots, members, members.copy())
        self._pool, self._check = pool, check

    def __getitem__(self, slot: int) -> Any:
        at = self._place(slot)
        return self.fallback[slot] if at < 0 else self._pool.index(self._check(self.edited[at]))

    def __setitem__(self, slot: int, value: Any) -> None:
        super().__setitem__(slot, value if self._place(slot) < 0 else self._pool.values[value])

    def push(self, column: Array) -> None:
        """A value that is no member is put back, and reported."""
        now, was = (np.frombuffer(array.tobytes(), np.intp) for array in (self.edited, self.original))
        places = np.flatnonzero(now != was)  # the bytes of an array of objects are their addresses
        _, first, which = np.unique(now[places], return_index=True, return_inverse=True)
        try:
            column[self.slots[places]] = self._pool.indices(map(self._check, self.edited[places[first]]))[
                which
            ]
        finally:
            self.edited[places] = self.original[places] = self._lent(column[self.slots[places]])

    def _lent(self, stored: Array) -> Array:
        return self._pool.objects(stored)


def _bits(array: Array) -> Array:
    """As whole numbers, for which -0.0 is not 0.0, and a NaN is itself."""
    return array.view(f"u{array.itemsize}").reshape(len(array), -1)


@kernel
def _gather(first: int, end: int, slots: Array, column: Array, edited: Array, original: Array) -> None:
    for i in range(unsigned(first), unsigned(end)):
        slot = unsigned(slots[i])
        for j in range(unsigned(edited.shape[1])):
            edited[i, j] = original[i, j] = column[slot, j]


@kernel
def _push(first: int, end: int, slots: Array, column: Array, edited: Array, original: Array) -> None:
    for i in range(unsigned(first), unsigned(end)):
        for j in range(unsigned(edited.shape[1])):
            if edited[i, j] != original[i, j]:
                column[unsigned(slots[i]), j] = original[i, j] = edited[i, j]
