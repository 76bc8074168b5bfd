"""The values of a column that holds no numbers."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.maths.vec import Array


class Pool:
    """The distinct values of one column, which holds their indices. Index 0 is the field's default."""

    def __init__(self, default: Any, permanent: Iterable[Any] = ()) -> None:
        self.values = list(dict.fromkeys([default, *permanent]))
        self._indices = {value: index for index, value in enumerate(self.values)}
        self._permanent = len(self.values)
        self._vacant: list[int] = []
        self._prune_at = self._permanent + 16

    def index(self, value: Any) -> int:
        index = self._indices.get(value)
        if index is None:
            index = self._vacant.pop() if self._vacant else len(self.values)
            self.values[index : index + 1] = [value]
            self._indices[value] = index
        return index

    def find(self, value: Any) -> int:
        """A value's index, or -1 if it is not here."""
        return self._indices.get(value, -1)

    def indices(self, values: Iterable[Any]) -> Array:
        return np.fromiter(map(self.index, values), np.int32)

    def objects(self, indices: Array) -> Array:
        """The values at these indices, as an array of objects."""
        found: Array = np.fromiter(self.values, object, len(self.values))[indices]
        return found

    def where(self, indices: Array, value: Any) -> Array:
        """Which of these indices stand for `value`."""
        found: Array = indices == self.find(value)
        return found

    @property
    def can_shrink(self) -> bool:
        return len(self._indices) > self._permanent

    @property
    def has_doubled(self) -> bool:
        return len(self._indices) >= self._prune_at

    def prune(self, in_use: Array) -> None:
        """Let go of the values whose indices are not in use."""
        unused = np.bincount(in_use, minlength=len(self.values)) == 0
        unused[: self._permanent] = unused[self._vacant] = False
        for index in np.flatnonzero(unused).tolist():
            del self._indices[self.values[index]]
            self.values[index] = self.values[0]
            self._vacant.append(index)
        self._prune_at = max(self._permanent + 16, 2 * len(self._indices))
