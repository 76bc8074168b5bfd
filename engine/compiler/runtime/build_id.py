"""Telling one build of the engine from another. Any release may change the last bits of a simulation."""

import os
import zlib
from functools import cache
from pathlib import Path

_ENGINE = Path(__file__).parents[2]
BUILD_ID_FILE = _ENGINE / "build-id.txt"
"""A built game has only part of the sources, so it carries their sum in this file."""
_NOT_SOURCES = ("__pycache__", "code", "shaders")


@cache
def build_id() -> str:
    if BUILD_ID_FILE.exists():
        return BUILD_ID_FILE.read_text()
    return f"{sum_of_sources(_ENGINE):08x}"


def sum_of_sources(folder: Path) -> int:
    """Of the Python files in a folder and below it, however their lines end."""
    total = 0
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(each for each in folders if each not in _NOT_SOURCES)
        for name in sorted(each for each in files if each.endswith((".py", ".pyc"))):
            with open(os.path.join(parent, name), "rb", buffering=0) as file:
                total = zlib.crc32(file.read().replace(b"\r", b""), total)
    return total
