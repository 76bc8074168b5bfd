"""Large arrays and byte strings, cut into chunks so that snapshots can share those that haven't changed."""

from dataclasses import dataclass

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


@dataclass(frozen=True, eq=False)
class ChunkedArray:
    """Stands for an array in a snapshot. Its deep copy is that array."""

    chunks: list[bytes]
    dtype: np.dtype[np.generic]
    shape: tuple[int, ...]

    def joined(self) -> Array:
        array = np.empty(self.shape, self.dtype)
        memory = _bytes_of(array)
        for index, chunk in enumerate(self.chunks):
            memory[index * CHUNK_BYTES : (index + 1) * CHUNK_BYTES] = chunk
        return array

    def __deepcopy__(self, memo: Memo) -> Array:
        return self.joined()


def chunk_array(array: Array, earlier: list[bytes]) -> ChunkedArray:
    """It reuses each of the `earlier` chunks that has the same bytes in the same place."""
    memory = _bytes_of(array)
    chunks = []
    for index, start in enumerate(range(0, len(memory), CHUNK_BYTES)):
        view = memory[start : start + CHUNK_BYTES]
        old = earlier[index] if index < len(earlier) else b""
        is_same = len(old) == len(view) and old.startswith(view)  # `==` on a memoryview is far slower
        chunks.append(old if is_same else bytes(view))
    return ChunkedArray(chunks, array.dtype, array.shape)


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
            for start in (old_start + shift, old_start + growth, old_start):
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
