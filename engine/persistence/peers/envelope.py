"""The bytes of a state: a signature, and then one zlib stream with its document and its arrays.

The stream has the length of the JSON, the JSON, and the bytes of each array that the JSON's "arrays" lists.
Every size is checked before any memory is taken for it.
"""

import json
import math
import re
import zlib
from collections.abc import Container, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.errors import require
from engine.maths.vec import Array
from engine.persistence.peers import limits
from engine.persistence.peers.pieces import pieces_of_bytes
from engine.persistence.save_document import SaveDocument

_ArrayEntry: TypeAlias = tuple[str, tuple[int, ...], list[int | str]]
"""An array's dtype, shape and pieces: each is its length if the stream has it, or else its digest."""

SIGNATURE = b"ecliptic state\n"
_LENGTH_BYTES = 4
_DTYPE = re.compile(r"\|[biu]1|<[iu][248]|<f[248]|<c(8|16)|<U[1-9]\d{0,5}")
_COMPRESSION_LEVEL = 1
_LAST_CODE_POINT = 0x10FFFF


class Envelope(NamedTuple):
    """A state's document, and the arrays that it refers to by number."""

    document: SaveDocument
    arrays: list[Array]


def seal(envelope: Envelope, held: Container[bytes] = ()) -> bytes:
    """`held` has the digests of the pieces that the receiver has. It raises for what is over a limit."""
    entries: list[_ArrayEntry] = []
    pieces = []
    for array in map(_little_endian, envelope.arrays):
        listed: list[int | str] = []
        for digest, piece in pieces_of_bytes(array.tobytes()) if held else [(None, array.tobytes())]:
            if digest and digest in held:
                listed.append(digest.hex())
            else:
                listed.append(len(piece))
                pieces.append(piece)
        entries.append((array.dtype.str, array.shape, listed))
    text = json.dumps({**envelope.document, "arrays": entries}, separators=(",", ":")).encode()
    _check_document_length(len(text))
    _check_value_count(text)
    _check_entries(entries, len(text))
    stream = b"".join([len(text).to_bytes(_LENGTH_BYTES, "little"), text, *pieces])
    sealed = SIGNATURE + zlib.compress(stream, _COMPRESSION_LEVEL)
    _check_packed_length(len(sealed))
    return sealed


def unseal(data: bytes, held: Mapping[bytes, bytes]) -> Envelope:
    """`held` has pieces by their digests. Damage raises zlib.error or one of `DAMAGE_ERRORS`."""
    _check_packed_length(len(data))
    require(data.startswith(SIGNATURE), "it is not a game's state")
    stream = _Inflater(data[len(SIGNATURE) :])
    length = int.from_bytes(stream.read(_LENGTH_BYTES), "little")
    _check_document_length(length)
    text = stream.read(length)
    _check_value_count(text)
    document = json.loads(text.decode("ascii"))
    entries = document.pop("arrays")
    _check_entries(entries, length)

    arrays = []
    for dtype, shape, listed in entries:
        sizes = [_size_of_piece(piece, held) for piece in listed]
        if sum(sizes) != math.prod(shape) * np.dtype(dtype).itemsize:
            raise ValueError("an array has another size than its shape")
        pieces = [
            held[bytes.fromhex(piece)] if type(piece) is str else stream.read(piece) for piece in listed
        ]
        arrays.append(_array_from(b"".join(pieces), dtype, shape))
    stream.require_end()
    return Envelope(document, arrays)


class _Inflater:
    """Unpacks no more than it is asked for."""

    _PIECE_BYTES = 1 << 14

    def __init__(self, packed: bytes) -> None:
        self._zlib = zlib.decompressobj()
        self._unread = memoryview(packed)

    def read(self, size: int) -> bytes:
        data = self._at_most(size)
        if len(data) < size:
            raise EOFError("it is cut short")
        return data

    def require_end(self) -> None:
        """zlib checks its checksum at the end."""
        if self._at_most(1) or not self._zlib.eof or self._zlib.unused_data or self._unread:
            raise ValueError("it doesn't end where it should")

    def _at_most(self, size: int) -> bytes:
        """zlib is given a piece at a time, since each call copies the input that it has not used."""
        pieces = []
        while size and not self._zlib.eof:
            packed = self._zlib.unconsumed_tail
            if not packed:
                packed = bytes(self._unread[: self._PIECE_BYTES])
                self._unread = self._unread[self._PIECE_BYTES :]
            piece = self._zlib.decompress(packed, size)
            if not (packed or piece):
                break
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)


def _little_endian(array: Array) -> Array:
    return np.asarray(array, array.dtype.newbyteorder("<"))


def _size_of_piece(piece: object, held: Mapping[bytes, bytes]) -> int:
    if type(piece) is int and piece >= 0:
        return piece
    digest = bytes.fromhex(str(piece))
    require(type(piece) is str and digest in held, "it leaves out a part that this machine doesn't have")
    return len(held[digest])


def _array_from(contents: bytes, dtype: str, shape: list[int]) -> Array:
    """Compiled code takes a bool to be 0 or 1, and Python a character to be one of Unicode's."""
    array: Array = np.frombuffer(contents, dtype).reshape(shape).copy()
    if array.dtype.kind == "b" and np.frombuffer(contents, np.uint8).max(initial=0) > 1:
        raise ValueError("a bool is neither true nor false")
    if array.dtype.kind == "U" and np.frombuffer(contents, "<u4").max(initial=0) > _LAST_CODE_POINT:
        raise ValueError("an array of text holds what is no character")
    return array


def _check_packed_length(length: int) -> None:
    limit = limits.MAX_PACKED_BYTES
    require(length <= limit, f"it is over the limit of {limit >> 20} MiB, packed")


def _check_document_length(length: int) -> None:
    limit = limits.MAX_DOCUMENT_BYTES
    require(length <= limit, f"what it has outside columns and arrays is over the limit of {limit >> 20} MiB")


def _check_value_count(text: bytes) -> None:
    """Each value but the first follows a comma or a bracket, so they are counted without being parsed."""
    count = text.count(b",") + text.count(b"[") + text.count(b"{")
    limit = limits.MAX_VALUES
    require(count <= limit, f"it has more than {limit:,} values outside columns and arrays")


def _check_entries(entries: list[_ArrayEntry], document_length: int) -> None:
    require(len(entries) <= limits.MAX_ARRAYS, f"it has more than {limits.MAX_ARRAYS:,} arrays")
    size = document_length
    for dtype, shape, _ in entries:
        require(_DTYPE.fullmatch(dtype), f"it has an array of {dtype!r:.20}, which is not plain data")
        require(len(shape) <= limits.MAX_DIMENSIONS, f"an array has over {limits.MAX_DIMENSIONS} dimensions")
        if not all(type(side) is int and side >= 0 for side in shape):
            raise ValueError("an array has no such shape")
        # An empty array counts as if it were not, since a loop may go over its other sides.
        size += math.prod(max(side, 1) for side in shape) * np.dtype(dtype).itemsize
    limit = limits.MAX_UNPACKED_BYTES
    require(size <= limit, f"it is over the limit of {limit >> 20} MiB, unpacked")
