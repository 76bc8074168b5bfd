"""Telling one build of the engine from another. Any release may change the last bits of a simulation."""

import zlib
from functools import cache
from pathlib import Path

FILE_NAME = "build-id.txt"
"""A built game has no sources to sum, so it carries their sum in this file."""
_ENGINE = Path(__file__).parent.parent


@cache
def build_id() -> str:
    if (_ENGINE / FILE_NAME).exists():
        return (_ENGINE / FILE_NAME).read_text()
    total = 0
    for path in sorted(_ENGINE.rglob("*.py"), key=Path.as_posix):
        total = zlib.crc32(path.read_bytes(), total)
    return f"{total:08x}"
