"""Large arrays and runs of bytes, kept in pieces so that snapshots can share those that haven't changed."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.maths.vec import Array

PIECE = 1 << 15
"""Pieces of one size, too small for a mapping of their own, let the allocator reuse what a history drops."""


@dataclass(frozen=True, eq=False)
class Pieces:
    """Stands for an array, or with no `dtype`, for bytes. A deep copy of it is what it stands for."""

    parts: list[bytes]
    dtype: Any = None
    shape: tuple[int, ...] = ()

    def whole(self) -> Any:
        if self.dtype is None:
            return b"".join(self.parts)
        array = np.empty(self.shape, self.dtype)
        room = _bytes_of(array)
        for number, part in enumerate(self.parts):
            room[number * PIECE : (number + 1) * PIECE] = part
        return array

    def __deepcopy__(self, memo: dict[Any, Any]) -> Any:
        return self.whole()


def whole(array: Any) -> Array:
    return array.whole() if type(array) is Pieces else array  # type: ignore[no-any-return]


def cut_array(array: Array, earlier: list[bytes]) -> Pieces:
    data, parts = _bytes_of(array), []
    for number, start in enumerate(range(0, len(data), PIECE)):
        part = data[start : start + PIECE]
        same = (
            number < len(earlier) and len(earlier[number]) == len(part) and earlier[number].startswith(part)
        )
        parts.append(earlier[number] if same else bytes(part))
    return Pieces(parts, array.dtype, array.shape)


def cut_bytes(data: bytes, earlier: list[bytes]) -> Pieces:
    """Earlier pieces are found even if they have moved, as they do when a solver's contacts grow."""
    parts: list[bytes] = []

    def cut(start: int, end: int) -> None:
        parts.extend(data[at : min(at + PIECE, end)] for at in range(start, end, PIECE))

    growth = len(data) - sum(map(len, earlier))
    done = was_at = shift = 0
    for part in earlier:
        places = (was_at + shift, was_at + growth, was_at) if len(part) == PIECE else ()
        at = next((at for at in places if at >= done and data.startswith(part, at)), None)
        if at is not None:
            cut(done, at)
            parts.append(part)
            done, shift = at + PIECE, at - was_at
        was_at += len(part)
    cut(done, len(data))
    return Pieces(parts)


def _bytes_of(array: Array) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
