"""Telling one build of the engine from another. Any release may change the last bits of a simulation."""

import os
import zlib
from functools import cache
from pathlib import Path

_ENGINE = Path(__file__).parents[2]
BUILD_ID_FILE = _ENGINE / "build-id.txt"
"""A built game has only part of the sources, so it carries their checksum in this file."""
_SKIPPED_FOLDERS = ("__pycache__", "code", "shaders")


@cache
def build_id() -> str:
    """A checksum of all the engine's Python files."""
    if BUILD_ID_FILE.exists():
        return BUILD_ID_FILE.read_text()
    return f"{sum_of_sources(_ENGINE):08x}"


def sum_of_sources(folder: Path) -> int:
    """A checksum of the Python files in a folder and below it. It is the same however their lines end."""
    checksum = 0
    for parent, subfolders, files in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if name not in _SKIPPED_FOLDERS)
        for name in sorted(files):
            if name.endswith((".py", ".pyc")):
                with open(os.path.join(parent, name), "rb", buffering=0) as file:
                    checksum = zlib.crc32(file.read().replace(b"\r", b""), checksum)
    return checksum
