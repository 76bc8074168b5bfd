"""Tidying a PLY file into a form that Assimp reads correctly.

Assimp reads past the end of a file that is cut short, so every row is measured here first. The header
lists elements, such as "vertex" and "face". The body then has each element's rows, as text or in binary.
The plyfile library could parse it, but is under the GPL.
"""

import re
import struct
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.assets.formats.polygons import triangulate
from engine.errors import EngineError, require
from engine.maths.vec import Array

_CLASSIC_TYPES = ("char", "uchar", "short", "ushort", "int", "uint", "float", "double")
_SIZED_TYPES = ("int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64")
_STRUCT_CODES = dict(zip(_CLASSIC_TYPES + _SIZED_TYPES, "bBhHiIfd" * 2, strict=True))
_END_OF_HEADER = re.compile(rb"end_header[ \t]*\r?\n")
_FACE_COUNT = re.compile(rb"(element\s+face\s+)\d+", re.IGNORECASE)


class _PlyProperty(NamedTuple):
    """A column of an element: one number, or a list of them that starts with its length."""

    name: str
    code: str
    """The `struct` code of the number, or of the list's items."""
    length_code: str = ""
    """The `struct` code of the list's length. It is empty for a single number."""


class _PlyElement(NamedTuple):
    """A table in the file, as the header describes it."""

    name: str
    row_count: int
    properties: list[_PlyProperty]

    @property
    def has_lists(self) -> bool:
        return any(column.length_code for column in self.properties)


class _CornerList(NamedTuple):
    """The list of vertex indices of a polygon with more than four corners."""

    offset: int
    length: int
    column: _PlyProperty


class _PlyRow(NamedTuple):
    """Where a row that has lists lies in the body."""

    start: int
    end: int
    large_polygon: _CornerList | None


class _PlyTable(NamedTuple):
    """Where an element's rows lie in the body."""

    element: _PlyElement
    start: int
    end: int
    rows: list[_PlyRow]
    """Empty if the element has no lists, since its rows are then all of one size."""


class _TextBody:
    """The body of a text file. Offsets in it count words."""

    def __init__(self, data: bytes) -> None:
        self._words = data.split()
        self.length = len(self._words)

    def size_of(self, code: str) -> int:
        return 1

    def read_integer(self, code: str, offset: int) -> int:
        return int(self._words[offset])

    def read_positions(self, table: _PlyTable) -> Array:
        names = [column.name for column in table.element.properties]
        row_count = table.element.row_count
        words = self._words[table.start : table.start + row_count * len(names)]
        return np.array(words, float).reshape(row_count, -1)[:, [names.index(axis) for axis in "xyz"]]

    def copy(self, start: int, end: int) -> bytes:
        return b" ".join(self._words[start:end])

    def copy_table(self, table: _PlyTable) -> bytes:
        """An element with no lists. Assimp needs each row on a line of its own."""
        width = len(table.element.properties)
        return b"".join(self.copy(at, at + width) + b"\n" for at in range(table.start, table.end, width))

    def encode_integer(self, code: str, value: int) -> bytes:
        return b"%d" % value

    def join_row(self, parts: list[bytes]) -> bytes:
        return b" ".join(part for part in parts if part) + b"\n"


class _BinaryBody:
    """The body of a binary file, with the same methods as a _TextBody. Offsets in it count bytes."""

    def __init__(self, data: bytes, byte_order: str) -> None:
        self._data = data
        self._byte_order = byte_order
        self.length = len(data)

    def size_of(self, code: str) -> int:
        return struct.calcsize(code)

    def read_integer(self, code: str, offset: int) -> int:
        return int(struct.unpack_from(self._byte_order + code, self._data, offset)[0])

    def read_positions(self, table: _PlyTable) -> Array:
        dtype = [(column.name, self._byte_order + column.code) for column in table.element.properties]
        if table.element.has_lists:
            raise ValueError("a vertex has a list")
        rows = np.frombuffer(self._data, dtype, table.element.row_count, table.start)
        return np.column_stack([rows[axis] for axis in "xyz"]).astype(float)

    def copy(self, start: int, end: int) -> bytes:
        return self._data[start:end]

    def copy_table(self, table: _PlyTable) -> bytes:
        return self._data[table.start : table.end]

    def encode_integer(self, code: str, value: int) -> bytes:
        return struct.pack(self._byte_order + code, value)

    def join_row(self, parts: list[bytes]) -> bytes:
        return b"".join(parts)


_PlyBody: TypeAlias = _TextBody | _BinaryBody


def tidy_ply(data: bytes) -> bytes:
    """The file with no polygon of more than four corners. It raises if the file is cut short."""
    end_of_header = _END_OF_HEADER.search(data)
    if end_of_header is None:
        raise EngineError("the file is cut short, or is not PLY: its header has no end")
    header = data[: end_of_header.end()]
    lines = [line.split() for line in header.decode("latin-1").lower().splitlines() if line.strip()]
    try:
        body = _open_body(lines, data[len(header) :])
        tables = _measure_tables(body, _parse_elements(lines))
        by_name = {table.element.name: table for table in tables}
        if "vertex" not in by_name or "face" not in by_name:
            return data
        if not any(row.large_polygon for row in by_name["face"].rows):
            return data
        return _rewrite(header, body, tables, body.read_positions(by_name["vertex"]))
    except (LookupError, ValueError, TypeError, StopIteration, struct.error):
        raise EngineError("the file is damaged or cut short") from None


def _open_body(header_lines: list[list[str]], data: bytes) -> _PlyBody:
    encoding = next(words[1] for words in header_lines if words[0] == "format")
    if encoding == "ascii":
        return _TextBody(data)
    return _BinaryBody(data, "<" if "little" in encoding else ">")


def _parse_elements(header_lines: list[list[str]]) -> list[_PlyElement]:
    elements = []
    for keyword, *words in header_lines:
        if keyword == "element":
            row_count = int(words[1])
            if row_count < 0:
                raise ValueError("an element has a negative count")
            elements.append(_PlyElement(words[0], row_count, []))
        elif keyword == "property":
            elements[-1].properties.append(_parse_property(words))
    return elements


def _parse_property(words: list[str]) -> _PlyProperty:
    """From words such as "float x", or "list uchar int vertex_indices"."""
    if words[0] == "list":
        _, length_type, item_type, name = words
        return _PlyProperty(name, _STRUCT_CODES[item_type], _STRUCT_CODES[length_type])
    number_type, name = words
    return _PlyProperty(name, _STRUCT_CODES[number_type])


def _measure_tables(body: _PlyBody, elements: list[_PlyElement]) -> list[_PlyTable]:
    """Find each element's rows, and check that the body holds them all."""
    tables = []
    start = 0
    for element in elements:
        rows = []
        if element.has_lists:
            rows = _measure_rows(body, element, start)
            end = rows[-1].end if rows else start
        else:
            row_size = sum(body.size_of(column.code) for column in element.properties)
            end = start + element.row_count * row_size
        tables.append(_PlyTable(element, start, end, rows))
        start = end
    require(start <= body.length, "the file is cut short")
    return tables


def _measure_rows(body: _PlyBody, element: _PlyElement, offset: int) -> list[_PlyRow]:
    """Walk the rows of an element that has lists."""
    # A scan has millions of faces, so the sizes are looked up once.
    columns = [(each, body.size_of(each.length_code), body.size_of(each.code)) for each in element.properties]
    rows = []
    for _ in range(element.row_count):
        start = offset
        large_polygon = None
        for column, length_size, item_size in columns:
            if not column.length_code:
                offset += item_size
                continue
            length = abs(body.read_integer(column.length_code, offset))
            if length > 4 and column.name.startswith("vertex_ind"):  # It is "_indices" or "_index".
                large_polygon = _CornerList(offset, length, column)
            offset += length_size + length * item_size
        rows.append(_PlyRow(start, offset, large_polygon))
    return rows


def _rewrite(header: bytes, body: _PlyBody, tables: list[_PlyTable], positions: Array) -> bytes:
    """The whole file, with a row for each triangle in place of each large polygon's."""
    chunks = []
    face_count = 0
    for table in tables:
        if not table.element.has_lists:
            chunks.append(body.copy_table(table))
            continue
        rows = []
        for row in table.rows:
            rows += _split_row(body, row, positions)
        if table.element.name == "face":
            face_count += len(rows)
        chunks += rows
    return _FACE_COUNT.sub(rb"\g<1>%d" % face_count, header) + b"".join(chunks)


def _split_row(body: _PlyBody, row: _PlyRow, positions: Array) -> list[bytes]:
    """The row itself, or if it has a large polygon, a copy of it for each of that polygon's triangles."""
    if row.large_polygon is None:
        return [body.join_row([body.copy(row.start, row.end)])]
    offset, length, column = row.large_polygon
    item_size = body.size_of(column.code)
    items_start = offset + body.size_of(column.length_code)
    items_end = items_start + length * item_size
    corners = np.array(
        [body.read_integer(column.code, at) for at in range(items_start, items_end, item_size)]
    )

    before = body.copy(row.start, offset)
    new_length = body.encode_integer(column.length_code, 3)
    after = body.copy(items_end, row.end)
    rows = []
    for triangle in corners[triangulate(positions[corners])].tolist():
        indices = [body.encode_integer(column.code, index) for index in triangle]
        rows.append(body.join_row([before, new_length, *indices, after]))
    return rows
