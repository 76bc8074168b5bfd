"""An FBX file as a tree of records. It is read from the binary or the text form, and written as text."""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.assets.library import MAX_ASSET_BYTES
from engine.errors import require
from engine.maths.vec import Array

FbxValue: TypeAlias = Any
"""A number, a string, a BareWord or bytes. Which it should be follows from its place in the record."""

_BINARY_MAGIC = b"Kaydara FBX Binary"
_VERSION_OFFSET = 23
_FIRST_RECORD_OFFSET = 27
_FIRST_64_BIT_VERSION = 7500
_ASSUMED_VERSION = 7400
# In the binary form, a letter before each value gives its type.
_NUMBER_FORMATS = {"Y": "<h", "C": "<B", "I": "<i", "F": "<f", "D": "<d", "L": "<q"}
_ARRAY_DTYPES = {"f": "<f4", "d": "<f8", "l": "<i8", "i": "<i4", "b": "u1", "c": "u1"}
_ARRAY_HEADER = struct.Struct("<3I")
_LENGTH = struct.Struct("<I")
_TEXT_TOKEN = re.compile(
    r"""
    ;[^\n]*                                    # a comment
    | "(?P<string>[^"]*)"
    | \*\d+\s*\{\s*(?:a:)?(?P<array>[^}]*)\}   # *3 { a: 1,2,3 }
    | (?P<name>[\w|]+):                        # the start of a record
    | (?P<open>\{)
    | (?P<close>\})
    | (?P<word>[^\s,{}]+)
    """,
    re.VERBOSE,
)


class BareWord(str):
    """A number or another unquoted value of a text file, as it was written."""


class _BinaryArray(NamedTuple):
    """An array as a binary file stores it."""

    dtype: str
    length: int
    is_deflated: bool
    data: bytes

    def decoded(self) -> Array:
        size = self.length * np.dtype(self.dtype).itemsize
        require(size <= MAX_ASSET_BYTES, "an array in it is over the limit of 1 GiB")
        data = self.data
        if self.is_deflated:
            data = zlib.decompressobj().decompress(data, max(size, 1))  # To zlib, 0 means no limit.
        return np.frombuffer(data, self.dtype, self.length)


@dataclass(eq=False)
class FbxRecord:
    """A name with some values, and then either child records or an array."""

    name: str
    values: list[FbxValue] = field(default_factory=list)
    children: list["FbxRecord"] | None = None
    """None if it has no braces, which Assimp tells apart from empty ones."""
    array_data: str | _BinaryArray | Array | None = None
    """Its array, if it has one. That stays in the file's own form until `array` is called."""

    def find_all(self, *path: str) -> list["FbxRecord"]:
        """The descendants that are reached by this path of names. "*" matches any name."""
        records = [self]
        for name in path:
            children = [child for record in records for child in record.children or ()]
            records = [child for child in children if name in ("*", child.name)]
        return records

    def value(self, name: str) -> FbxValue:
        """The first value of the child with this name, or None."""
        for child in self.find_all(name):
            if child.values:
                return child.values[0]
        return None

    def array(self) -> Array:
        """Its array, which is empty if it has none."""
        if self.array_data is None:
            return np.zeros(0, np.int64)
        if isinstance(self.array_data, str):
            has_floats = re.search(r"[.a-zA-Z]", self.array_data)
            words = self.array_data.replace(",", " ").split()
            self.array_data = np.array(words, float if has_floats else np.int64)
        elif isinstance(self.array_data, _BinaryArray):
            self.array_data = self.array_data.decoded()
        return self.array_data


def fbx_version(data: bytes) -> int:
    """The version that a file states, such as 7400 for FBX 2014."""
    if data.startswith(_BINARY_MAGIC) and len(data) >= _FIRST_RECORD_OFFSET:
        return int.from_bytes(data[_VERSION_OFFSET:_FIRST_RECORD_OFFSET], "little")
    stated = re.search(rb"FBXVersion:\s*(\d{4})\b", data[:4096])
    return int(stated[1]) if stated else _ASSUMED_VERSION


def read_records(data: bytes) -> FbxRecord:
    """A nameless record whose children are the file's sections."""
    if not data.startswith(_BINARY_MAGIC):
        return _read_text(data.decode("utf-8-sig", "replace"))
    header = struct.Struct("<3QB" if fbx_version(data) >= _FIRST_64_BIT_VERSION else "<3IB")
    return FbxRecord("", children=_read_binary(data, _FIRST_RECORD_OFFSET, len(data), header))


def _read_binary(data: bytes, offset: int, stop: int, header: struct.Struct) -> list[FbxRecord]:
    """The sibling records between two offsets."""
    records = []
    while offset < stop:
        end, value_count, _, name_length = header.unpack_from(data, offset)
        if end == 0:  # A header of zeros ends the list.
            break
        require(offset < end <= stop, "the file is cut short")
        offset += header.size
        record = FbxRecord(data[offset : offset + name_length].decode("ascii", "replace"))
        offset += name_length
        for _ in range(value_count):
            offset = _read_binary_value(data, offset, record)
        if offset < end:
            record.children = _read_binary(data, offset, end, header)
        records.append(record)
        offset = end
    return records


def _read_binary_value(data: bytes, offset: int, record: FbxRecord) -> int:
    """Add the value at `offset` to the record, and return the offset of the next."""
    code = chr(data[offset])
    offset += 1
    size: int
    if code in _NUMBER_FORMATS:
        record.values += struct.unpack_from(_NUMBER_FORMATS[code], data, offset)
        size = struct.calcsize(_NUMBER_FORMATS[code])
    elif code in _ARRAY_DTYPES:
        length, encoding, size = _ARRAY_HEADER.unpack_from(data, offset)
        offset += _ARRAY_HEADER.size
        stored = data[offset : offset + size]
        record.array_data = _BinaryArray(_ARRAY_DTYPES[code], length, encoding != 0, stored)
    elif code in ("R", "S"):  # These are raw bytes and a string.
        (size,) = _LENGTH.unpack_from(data, offset)
        offset += _LENGTH.size
        stored = data[offset : offset + size]
        record.values.append(stored if code == "R" else _decode_string(stored))
    else:
        raise KeyError(code)
    return offset + size


def _decode_string(stored: bytes) -> str:
    r"""A string as a text file would have it: the binary form writes "Class::name" as "name\0\1Class"."""
    parts = stored.decode("utf-8", "replace").split("\0\1")
    return "::".join(reversed(parts))


def _read_text(text: str) -> FbxRecord:
    sections: list[FbxRecord] = []
    root = FbxRecord("", children=sections)
    record = root
    open_lists = [sections]  # This has the children of each record whose brace is still open.
    for token in _TEXT_TOKEN.finditer(text):
        match token.lastgroup:
            case "name":
                record = FbxRecord(token["name"])
                open_lists[-1].append(record)
            case "open":
                record.children = []
                open_lists.append(record.children)
            case "close":
                open_lists.pop()
            case "array":
                record.array_data = token["array"]
            case "string":
                record.values.append(token["string"])
            case "word":
                record.values.append(BareWord(token["word"]))
    require(len(open_lists) == 1, "the file is cut short")
    return root


def as_text(record: FbxRecord) -> Iterator[str]:
    """The lines of a text file that holds the record's children."""
    for child in record.children or ():
        if child.array_data is not None:
            numbers = child.array().tolist()
            yield f"{child.name}: *{len(numbers)} {{\na: {','.join(map(repr, numbers))}\n}}\n"
            continue
        values = ", ".join(map(_value_as_text, child.values))
        if child.children is None and values:
            yield f"{child.name}: {values}\n"
        else:
            yield f"{child.name}: {values} {{\n"
            yield from as_text(child)
            yield "}\n"


def _value_as_text(value: FbxValue) -> str:
    if isinstance(value, bytes):
        return '""'
    if isinstance(value, str) and not isinstance(value, BareWord):
        return '"' + value.replace('"', "'") + '"'  # The text form has no way to escape a quote.
    return str(value)
