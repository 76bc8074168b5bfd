"""Rows that user code holds outside their column: a gathered copy, or an array since outgrown."""

from functools import cached_property
from typing import Any

import numpy as np

from engine.maths.jit import kernel
from engine.maths.vec import Array


class Loan:
    """While it lasts, handles use it in place of the column.

    So a program behaves the same whether or not its rows happened to be adjacent, or its arrays
    had room, neither of which a snapshot keeps.
    """

    def __init__(self, name: str, rows: Array, edited: Array) -> None:
        self.name, self.rows, self.edited = name, rows, edited
        self.fallback: Any = None
        """Where the other rows are."""
        self._original = edited.copy()

    def __getitem__(self, row: int) -> Any:
        array, at = self._locate(row)
        return array[at]

    def __setitem__(self, row: int, value: Any) -> None:
        array, at = self._locate(row)
        array[at] = value

    def item(self, row: int) -> Any:
        return self[row].item()

    def push(self, column: Array) -> None:
        """Write to the column only what was edited here."""
        if count := len(self.rows):
            flat = column.reshape(len(column), -1)
            _push(flat, self.rows, self.edited.reshape(count, -1), self._original.reshape(count, -1))

    def pull(self, column: Array, rows: Any = None) -> None:
        """Take on what the column holds in some rows, or in all."""
        rows = self.rows if rows is None else np.atleast_1d(rows)
        places = self._places[rows[rows < len(self._places)]]
        places = places[places >= 0]
        self.edited[places] = self._original[places] = column[self.rows[places]]

    @cached_property
    def _places(self) -> Array:
        places = np.full(self.rows.max(initial=0) + 1, -1)
        places[self.rows] = np.arange(len(self.rows))
        return places

    def _locate(self, row: int) -> tuple[Any, int]:
        at = self._places.item(row) if row < len(self._places) else -1
        return (self.edited, at) if at >= 0 else (self.fallback, row)


@kernel
def _push(column: Array, rows: Array, edited: Array, original: Array) -> None:
    for i in range(len(rows)):
        for j in range(edited.shape[1]):
            if edited[i, j] != original[i, j]:
                column[rows[i], j] = original[i, j] = edited[i, j]
