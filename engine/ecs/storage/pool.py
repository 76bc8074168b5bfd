"""The values of a column that holds objects, such as strings, and not numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.maths.vec import Array

_LEAST_GROWTH = 16
"""A pool isn't worth pruning until it has so many values besides its permanent ones."""


class Pool:
    """The distinct values of one column, which holds their indices. Index 0 is the field's default."""

    def __init__(self, default: object, permanent: Iterable[object] = ()) -> None:
        self.values: list[Any] = list(dict.fromkeys([default, *permanent]))
        self._indices = {value: index for index, value in enumerate(self.values)}
        self._permanent_count = len(self.values)
        self._vacant: list[int] = []
        self._least_prune_at = self._permanent_count + _LEAST_GROWTH
        self._prune_at = self._least_prune_at
        self.has_doubled = False
        """Whether it has twice the values that it had after the last `prune`."""
        self.version = 0
        """It rises whenever `values` changes."""

    def index(self, value: object) -> int:
        """A value's index. The value is added if it is new."""
        index = self._indices.get(value)
        if index is None:
            index = self._vacant.pop() if self._vacant else len(self.values)
            self.values[index : index + 1] = [value]
            self._indices[value] = index
            self.has_doubled = len(self._indices) >= self._prune_at
            self.version += 1
        return index

    def make_room(self, count: int) -> None:
        """Allow for so many unused values, which a system would only add again if they were pruned."""
        self._least_prune_at = max(self._least_prune_at, self._permanent_count + _LEAST_GROWTH + 2 * count)
        self._prune_at = max(self._prune_at, self._least_prune_at)

    def find(self, value: object) -> int:
        """A value's index, or -1 if it is not here."""
        return self._indices.get(value, -1)

    def indices(self, values: Iterable[object]) -> Array:
        """As `index`, for many values."""
        return np.fromiter(map(self.index, values), np.int32)

    def objects(self, indices: Array) -> Array:
        """The values at these indices, as an array of objects."""
        values: Array = np.fromiter(self.values, object, len(self.values))[indices]
        return values

    def where(self, indices: Array, value: object) -> Array:
        """Which of these indices stand for `value`."""
        matches: Array = indices == self.find(value)
        return matches

    @property
    def can_shrink(self) -> bool:
        """Whether it holds any value that `prune` could drop."""
        return len(self._indices) > self._permanent_count

    def prune(self, in_use: Array) -> None:
        """Let go of the values whose indices are not in use."""
        unused = np.bincount(in_use, minlength=len(self.values)) == 0
        unused[: self._permanent_count] = False
        unused[self._vacant] = False
        for index in np.flatnonzero(unused).tolist():
            del self._indices[self.values[index]]
            self.values[index] = self.values[0]
            self._vacant.append(index)
        self._prune_at = max(self._least_prune_at, 2 * len(self._indices))
        self.has_doubled = False
        self.version += 1
