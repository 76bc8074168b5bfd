"""Arrays that grow without a pause, a buffer of ids, and a free list of indices."""

import math
import mmap
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from engine.maths.vec import Array

Layout: TypeAlias = dict[str, tuple[Any, tuple[int, ...]]]
"""The dtype of each array, and the shape of one of its elements."""
Index: TypeAlias = Array | slice
"""Some elements of an array: their indices, or a slice if they are consecutive."""

# The first three capacities of an array. Each later one is four times the one before.
SMALL = 1 << 10
MEDIUM = 1 << 14
LARGE = 1 << 20
NO_ROWS: Array = np.zeros(0, np.int32)
NO_IDS: Array = np.zeros(0, np.int64)


def capacity_for(count: int) -> int:
    """The length to allocate for `count` elements.

    Room that is never written takes no memory, so the steps are few and long.
    """
    if count <= SMALL:
        return SMALL
    if count <= MEDIUM:
        return MEDIUM
    capacity = LARGE
    while capacity < count:
        capacity *= 4
    return capacity


def zeros(capacity: int, dtype: DTypeLike, shape: tuple[int, ...] = ()) -> Array:
    """Zeros that take no memory until they are written. np.zeros may reuse freed memory, and clear it all."""
    if capacity <= SMALL:
        return np.zeros((capacity, *shape), dtype)
    size = capacity * math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray((capacity, *shape), dtype, mmap.mmap(-1, size, access=mmap.ACCESS_COPY))


def enlarged(array: Array, capacity: int, used: int) -> Array:
    """A longer copy of the first `used` elements, followed by zeros."""
    larger = zeros(capacity, array.dtype, array.shape[1:])
    if array[:used].any() or (array.dtype.kind == "f" and np.signbit(array[:used]).any()):
        larger[:used] = array[:used]  # a column that nobody wrote stays out of memory
    return larger


def compact(index: Array) -> Index:
    """The same indices as a slice, if they are consecutive and ascending."""
    if len(index) and index[-1] - index[0] == len(index) - 1 and (index[1:] > index[:-1]).all():
        return slice(int(index[0]), int(index[-1]) + 1)
    return index


def gather(array: Array, index: Index) -> Array:
    """A copy of some elements."""
    return array[index].copy() if isinstance(index, slice) else array.take(index, 0)


def lower_bound(ordered: Array, number: int) -> int:
    """As `bisect_left`, for kernels: the index of the first element that is not less than `number`."""
    low = 0
    high = len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < number:
            low = middle + 1
        else:
            high = middle
    return low


class IdBuffer:
    """Numbers collected one at a time or by the array, and taken all together."""

    def __init__(self) -> None:
        self.singles: list[int] = []
        self.batches: list[Array] = []

    def __bool__(self) -> bool:
        return bool(self.singles or self.batches)

    def __len__(self) -> int:
        return len(self.singles) + sum(map(len, self.batches))

    def __contains__(self, number: int) -> bool:
        return number in self.singles or any(number in batch for batch in self.batches)

    def take(self) -> Array:
        """Empty the buffer, and return all that it held."""
        parts = self.batches
        if self.singles:
            parts = [*parts, np.array(self.singles, np.int64)]
        numbers = parts[0] if len(parts) == 1 else np.concatenate(parts or [NO_IDS])
        self.clear()
        return numbers

    def clear(self) -> None:
        self.singles = []
        self.batches = []


class FreeList:
    """Hands out indices from 1 up, reusing those that were given back. Index 0 stands for "none"."""

    def __init__(self, end: int = 1) -> None:
        self.end = end
        """One past the highest that was ever handed out."""
        self.spare = 0
        """How many have been given back and wait to be reused."""
        self._free = NO_ROWS  # the first `spare` of these, with the next to use last
        self._view = self._free.data

    def take(self) -> int:
        if self.spare:
            self.spare -= 1
            return self._view[self.spare]
        self.end += 1
        return self.end - 1

    def take_many(self, count: int) -> Array:
        reused = min(count, self.spare)
        start = self.end
        self.end += count - reused
        self.spare -= reused
        fresh = np.arange(start, self.end, dtype=np.int32)
        return np.concatenate([self._free[self.spare : self.spare + reused][::-1], fresh])

    def give_back(self, indices: Array) -> None:
        total = self.spare + len(indices)
        if total > len(self._free):
            self._free = np.resize(self._free, 2 * total)
            self._view = self._free.data
        self._free[self.spare : total] = np.sort(indices)[::-1]
        self.spare = total
