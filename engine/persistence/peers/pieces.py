"""Cutting bytes into pieces at places that their own contents choose, as rsync and restic do.

So a level's triangles give the same pieces whether they stand alone or in the midst of a solver's snapshot.
"""

import hashlib
from collections.abc import Iterator

import numpy as np

from engine.maths.vec import Array

DIGEST_BYTES = 12
_LARGE_BYTES = 2048
"""A smaller piece is always sent."""
_WINDOW_BYTES = 8
_BLOCK_BYTES = 1 << 20
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_CUT_SHIFT = np.uint64(64 - 15)
"""One window in 32,768 is a place to cut."""


def pieces_of_bytes(data: bytes) -> Iterator[tuple[bytes | None, bytes]]:
    """Each piece in turn, after its digest, which is None for a small one."""
    start = 0
    for end in _places_to_cut(data):
        if end - start >= _LARGE_BYTES:
            yield _digest(data[start:end]), data[start:end]
            start = end
    rest = data[start:]
    yield (_digest(rest) if len(rest) >= _LARGE_BYTES else None), rest


def large_pieces(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Those that have digests."""
    return ((digest, piece) for digest, piece in pieces_of_bytes(data) if digest)


def _places_to_cut(data: bytes) -> Iterator[int]:
    for start in range(0, len(data) - _LARGE_BYTES, _BLOCK_BYTES):
        count = min(_BLOCK_BYTES, len(data) - _WINDOW_BYTES - start)
        windows: Array = np.ndarray((count,), "<u8", data, start, (1,))
        yield from (start + np.flatnonzero((windows * _MULTIPLIER) >> _CUT_SHIFT == 1)).tolist()


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:DIGEST_BYTES]
