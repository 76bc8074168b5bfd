"""Tidying a PLY file into a form that Assimp takes. It reads past the end of one that is cut short."""

import re
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.assets.formats.polygons import triangles_of
from engine.errors import EngineError, require
from engine.maths.vec import Array

_NAMES = "char uchar short ushort int uint float double int8 uint8 int16 uint16 int32 uint32 float32 float64"
_CODES = dict(zip(_NAMES.split(), "bBhHiIfd" * 2, strict=True))
Properties = list[tuple[str, str]]
"""Each one's name and `struct` code. A list has two codes: its count's, and its items'."""


class _Body(NamedTuple):
    """Places in it count words of text, or bytes."""

    data: Any
    order: str

    def size(self, code: str) -> int:
        return struct.calcsize(code) if self.order else 1

    def whole(self, code: str, at: int) -> int:
        return int(struct.unpack_from(self.order + code, self.data, at)[0] if self.order else self.data[at])

    def written(self, code: str, value: int) -> Any:
        return struct.pack(self.order + code, value) if self.order else [b"%d" % value]

    def points(self, at: int, count: int, properties: Properties) -> Array:
        if self.order:
            rows = np.frombuffer(
                self.data, [(name, self.order + code) for name, code in properties], count, at
            )
            return np.column_stack([rows[axis] for axis in "xyz"]).astype(float)
        names = [name for name, _ in properties]
        rows = np.array(self.data[at : at + count * len(names)], float).reshape(count, -1)
        return rows[:, [*map(names.index, "xyz")]]


def tidy_ply(data: bytes) -> bytes:
    """Whole, and with no large polygons."""
    end = re.search(rb"end_header[ \t]*\r?\n", data)
    if end is None:
        raise EngineError("the file is cut short, or is not PLY: its header has no end")
    header, rest = data[: end.end()], data[end.end() :]
    lines = [line.split() for line in header.decode("latin-1").lower().splitlines()]
    elements: list[tuple[str, int, Properties]] = []
    try:
        for word, *words in filter(None, lines):
            if word == "element":
                elements.append((words[0], int(words[1]), []))
            elif word == "property":
                elements[-1][2].append((words[-1], "".join(_CODES[n] for n in words[:-1] if n != "list")))
        form = next(line[1] for line in lines if line[:1] == ["format"])
        body = _Body(rest.split(), "") if form == "ascii" else _Body(rest, "<" if "little" in form else ">")
        at, vertices, spans = 0, None, {}
        for name, count, properties in elements:
            vertices = (at, count, properties) if name == "vertex" else vertices
            spans[name] = [*_records(body, at, count, properties)]
            at = spans[name][-1][1] if count else at
        require(at <= len(body.data), "the file is cut short")
        if not vertices or not any(corners for _, _, corners in spans.get("face", ())):
            return data
        return _recut(header, body, body.points(*vertices), elements, spans)
    except (LookupError, ValueError, TypeError, StopIteration, struct.error):
        raise EngineError("the file is damaged or cut short") from None


def _records(body: _Body, at: int, count: int, properties: Properties) -> Iterator[tuple[int, int, Any]]:
    """The start and end of each record, and the place of its corners if it has over four.

    Records with no lists come as one.
    """
    sizes = [(name, codes, body.size(codes[0]), body.size(codes[-1])) for name, codes in properties]
    if all(len(codes) == 1 for _, codes in properties):
        yield at, at + count * sum(size for _, _, size, _ in sizes), None
        return
    for _ in range(count):
        start, corners = at, None
        for name, codes, size, each in sizes:
            items = abs(body.whole(codes[0], at)) if len(codes) == 2 else 0
            corners = (at, items, codes) if items > 4 and name.startswith("vertex_ind") else corners
            at += size + items * each
        yield start, at, corners


def _recut(
    header: bytes, body: _Body, points: Array, elements: list[Any], spans: dict[str, list[Any]]
) -> bytes:
    records, faces = [], 0
    for name, count, _ in elements:
        for start, end, corners in spans[name]:
            own = [body.data[start:end]]
            if corners:
                at, items, (counted, listed) = corners
                first, size = at + body.size(counted), body.size(listed)
                indices = np.array([body.whole(listed, first + k * size) for k in range(items)])
                before, after = (
                    body.data[start:at] + body.written(counted, 3),
                    body.data[first + items * size : end],
                )
                own = [
                    before
                    + body.written(listed, a)
                    + body.written(listed, b)
                    + body.written(listed, c)
                    + after
                    for a, b, c in indices[triangles_of(points[indices])].tolist()
                ]
            elif not body.order and len(spans[name]) < count:  # Assimp wants a line for each
                width = (end - start) // count
                own = [own[0][k : k + width] for k in range(0, end - start, width)]
            records += own
            faces += len(own) * (name == "face")
    header = re.sub(rb"(?i)(element\s+face\s+)\d+", rb"\g<1>%d" % faces, header)
    return header + b"".join(records if body.order else (b" ".join(each) + b"\n" for each in records))
