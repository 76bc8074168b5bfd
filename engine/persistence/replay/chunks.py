"""Large arrays and byte strings, cut into chunks so that snapshots can share those that haven't changed."""

from dataclasses import dataclass
from weakref import ref

import numpy as np

from engine.ecs.reflect.aliases import Memo
from engine.maths.vec import Array

CHUNK_BYTES = 1 << 15
"""Chunks of one size, too small to get pages of their own, let the allocator reuse what a history drops."""


@dataclass(frozen=True, eq=False)
class ChunkedBytes:
    """Stands for a byte string in a snapshot. Its deep copy is that string."""

    chunks: list[bytes]

    def __deepcopy__(self, memo: Memo) -> bytes:
        return b"".join(self.chunks)


@dataclass(eq=False)
class ChunkedArray:
    """Stands for an array in a snapshot. Its deep copy is that array."""

    chunks: list[bytes]
    dtype: np.dtype[np.generic]
    shape: tuple[int, ...]
    read_only: ref[Array] | None = None
    """For a read-only array, the array itself. A restore gives that back, since caches may know it."""

    def joined(self) -> Array:
        array = np.empty(self.shape, self.dtype)
        memory = _bytes_of(array)
        for index, chunk in enumerate(self.chunks):
            memory[index * CHUNK_BYTES : (index + 1) * CHUNK_BYTES] = chunk
        return array

    def __deepcopy__(self, memo: Memo) -> Array:
        if self.read_only is None:
            return self.joined()
        array = self.read_only()
        if array is None or array.flags.writeable or not self._equals(array):
            array = self.joined()
            array.flags.writeable = False
            self.read_only = ref(array)
        return array

    def _equals(self, array: Array) -> bool:
        if array.dtype != self.dtype or array.shape != self.shape:
            return False
        return _cut(_bytes_of(array), self.chunks) == self.chunks


def chunk_array(array: Array, earlier: object) -> ChunkedArray:
    """If `earlier` is a ChunkedArray, this reuses each chunk that has the same bytes in the same place."""
    chunks = _cut(_bytes_of(array), earlier.chunks if type(earlier) is ChunkedArray else [])
    return ChunkedArray(chunks, array.dtype, array.shape, ref(array) if is_read_only(array) else None)


def is_read_only(array: Array) -> bool:
    """Whether it can't be written, and is no view of an array that can."""
    return array.base is None and not array.flags.writeable


def _cut(memory: memoryview, earlier: list[bytes]) -> list[bytes]:
    chunks = []
    for index, start in enumerate(range(0, len(memory), CHUNK_BYTES)):
        view = memory[start : start + CHUNK_BYTES]
        old = earlier[index] if index < len(earlier) else b""
        is_same = len(old) == len(view) and old.startswith(view)  # `==` on a memoryview is far slower
        chunks.append(old if is_same else bytes(view))
    return chunks


def chunk_bytes(data: bytes, earlier: list[bytes]) -> ChunkedBytes:
    """It finds `earlier` chunks even if they have moved, as they do when a solver's contacts grow."""
    chunks: list[bytes] = []

    def add_new_chunks(start: int, end: int) -> None:
        for at in range(start, end, CHUNK_BYTES):
            chunks.append(data[at : min(at + CHUNK_BYTES, end)])

    growth = len(data) - sum(map(len, earlier))
    covered = 0  # how much of `data` is in `chunks`
    old_start = 0
    shift = 0  # how far the last chunk that was found had moved
    for chunk in earlier:
        if len(chunk) == CHUNK_BYTES:
            for start in {old_start + shift, old_start + growth, old_start}:
                if start >= covered and data.startswith(chunk, start):
                    add_new_chunks(covered, start)
                    chunks.append(chunk)
                    covered = start + CHUNK_BYTES
                    shift = start - old_start
                    break
        old_start += len(chunk)
    add_new_chunks(covered, len(data))
    return ChunkedBytes(chunks)


def _bytes_of(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
