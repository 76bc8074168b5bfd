"""An FBX file as a tree of records: read from either of its forms, and written as text."""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.assets.library import MAX_ASSET_BYTES
from engine.errors import require
from engine.maths.vec import Array

_BINARY = b"Kaydara FBX Binary"
_NUMBERS = {"Y": "<h", "C": "<B", "I": "<i", "F": "<f", "D": "<d", "L": "<q"}
_ARRAYS = {"f": "<f4", "d": "<f8", "l": "<i8", "i": "<i4", "b": "u1", "c": "u1"}
_TOKEN = re.compile(
    r';[^\n]*|"(?P<text>[^"]*)"|\*\d+\s*\{\s*(?:a:)?(?P<array>[^}]*)\}|(?P<key>[\w|]+):|(?P<brace>[{}])|(?P<word>[^\s,{}]+)'
)


class Word(str):
    """A number or a bare word of a text file, as it was written."""


@dataclass(eq=False)
class Record:
    """Its values are numbers, text or bytes. An array stays packed until it is asked for."""

    name: str
    values: list[Any] = field(default_factory=list)
    children: list["Record"] | None = None
    packed: str | tuple[str, int, bool, bytes] | Array | None = None

    def all(self, *path: str) -> list["Record"]:
        found = [self]
        for name in path:
            found = [child for each in found for child in each.children or () if name in ("*", child.name)]
        return found

    def value(self, name: str) -> Any:
        """The first value of a child, if it has one."""
        return next((value for child in self.all(name) for value in child.values), None)

    def array(self) -> Array:
        if isinstance(self.packed, str):
            words = self.packed.replace(",", " ").split()
            self.packed = np.array(words, float if re.search(r"[.a-zA-Z]", self.packed) else np.int64)
        elif isinstance(self.packed, tuple):
            dtype, count, deflated, data = self.packed
            size = count * np.dtype(dtype).itemsize
            require(size <= MAX_ASSET_BYTES, "an array in it is over the limit of 1 GiB")
            self.packed = np.frombuffer(
                zlib.decompressobj().decompress(data, size or 1) if deflated else data, dtype, count
            )
        return np.zeros(0, np.int64) if self.packed is None else self.packed


def fbx_version(data: bytes) -> int:
    if data.startswith(_BINARY) and len(data) >= 27:
        return int.from_bytes(data[23:27], "little")
    written = re.search(rb"FBXVersion:\s*(\d{4})\b", data[:4096])
    return int(written[1]) if written else 7400


def read_records(data: bytes) -> Record:
    if not data.startswith(_BINARY):
        return _from_text(data.decode("utf-8-sig", "replace"))
    header = struct.Struct("<3QB" if fbx_version(data) >= 7500 else "<3IB")
    return Record("", children=[*_from_binary(data, 27, len(data), header)])


def _from_binary(data: bytes, at: int, stop: int, header: struct.Struct) -> Iterator[Record]:
    while at < stop:
        end, count, _, length = header.unpack_from(data, at)
        if not end:
            return
        require(at < end <= stop, "the file is cut short")
        at += header.size + length
        record = Record(data[at - length : at].decode("ascii", "replace"))
        for _ in range(count):
            at = _read_value(data, at, record)
        record.children = [*_from_binary(data, at, end, header)] if at < end else None
        at = end
        yield record


def _read_value(data: bytes, at: int, record: Record) -> int:
    code, at = chr(data[at]), at + 1
    if code in _NUMBERS:
        record.values += struct.unpack_from(_NUMBERS[code], data, at)
        return at + struct.calcsize(_NUMBERS[code])
    if code in _ARRAYS:
        count, deflated, size = struct.unpack_from("<3I", data, at)
        record.packed = _ARRAYS[code], count, bool(deflated), data[at + 12 : at + 12 + size]
        return int(at + 12 + size)
    (size,) = struct.unpack_from("<I", data, at)
    raw = data[at + 4 : at + 4 + size]
    record.values.append(
        {
            "R": raw,
            "S": "::".join(raw[: size * (code == "S")].decode("utf-8", "replace").split("\0\1")[::-1]),
        }[code]
    )
    return int(at + 4 + size)


def _from_text(text: str) -> Record:
    inside = [last := Record("", children=[])]
    for token in _TOKEN.finditer(text):
        match token.lastgroup, token[token.lastgroup or 0]:
            case "key", name:
                inside[-1].children += [last := Record(name)]  # type: ignore[operator]
            case "brace", "{":
                last.children = []
                inside.append(last)
            case "brace", _:
                inside.pop()
            case "array", numbers:
                last.packed = numbers
            case "text" | "word" as kind, value:
                last.values.append(Word(value) if kind == "word" else value)
    require(len(inside) == 1, "the file is cut short")
    return inside[0]


def as_text(record: Record) -> Iterator[str]:
    """The lines of its children."""
    for child in record.children or ():
        if child.packed is not None:
            numbers = child.array().tolist()
            yield f"{child.name}: *{len(numbers)} {{\na: {','.join(map(repr, numbers))}\n}}\n"
            continue
        words = ", ".join(map(_word, child.values))
        if child.children is None and words:
            yield f"{child.name}: {words}\n"
        else:
            yield from (f"{child.name}: {words} {{\n", *as_text(child), "}\n")


def _word(value: Any) -> str:
    if type(value) is bytes:
        return '""'
    return '"' + value.replace('"', "'") + '"' if type(value) is str else str(value)
