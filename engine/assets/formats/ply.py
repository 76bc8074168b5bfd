"""Checking that a PLY file is whole. Assimp reads past the end of one that isn't, and crashes."""

import re
import struct

from engine.errors import EngineError, require

_NAMES = "char uchar short ushort int uint float double int8 uint8 int16 uint16 int32 uint32 float32 float64"
_CODES = dict(zip(_NAMES.split(), "bBhHiIfd" * 2, strict=True))


def check_ply(data: bytes) -> None:
    end = re.search(rb"end_header[ \t]*\r?\n", data)
    if end is None:
        raise EngineError("the file is cut short, or is not PLY: its header has no end")
    lines = [line.split() for line in data[: end.start()].decode("latin-1").lower().splitlines()]
    elements: list[tuple[int, list[list[str]]]] = []
    try:
        for word, *rest in filter(None, lines):
            if word == "element":
                elements.append((int(rest[1]), []))
            elif word == "property":
                elements[-1][1].append([_CODES[name] for name in rest[:-1] if name != "list"])
        form = next(line[1] for line in lines if line[:1] == ["format"])
        words = data[end.end() :].split() if form == "ascii" else None
        at = 0 if words is not None else end.end()
        for count, properties in elements:
            at = _skip(words, data, "<" if "little" in form else ">", at, count, properties)
        require(at <= len(data if words is None else words), "the file is cut short")
    except (LookupError, ValueError, StopIteration, struct.error):
        raise EngineError("the file is damaged or cut short") from None


def _skip(
    words: list[bytes] | None, data: bytes, order: str, at: int, count: int, properties: list[list[str]]
) -> int:
    """Where an element ends, in words of text or in bytes. A list property is its count's type and
    its items'.
    """
    sizes = [[1 if words is not None else struct.calcsize(code) for code in codes] for codes in properties]
    if all(len(codes) == 1 for codes in properties):
        return at + count * sum(size for (size,) in sizes)
    for _ in range(count):
        for codes, size in zip(properties, sizes, strict=True):
            if len(codes) == 2:
                items = words[at] if words is not None else struct.unpack_from(order + codes[0], data, at)[0]
                at += abs(int(items)) * size[1]
            at += size[0]
    return at
