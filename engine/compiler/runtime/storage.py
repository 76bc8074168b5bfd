"""The files that hold what has been compiled. Each starts with a checksum of the rest."""

import marshal
import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from engine.compiler.runtime.build_id import BUILD_ID_FILE
from engine.compiler.runtime.targets import CompileTarget

Marshalled: TypeAlias = Any
"""Anything that `marshal` can store. Only the code that wrote a file knows what it holds."""

INSTALLED = Path(__file__).parent / "code"
"""The folder of the engine's own kernels, which are compiled when it is installed."""
IS_BUILT = BUILD_ID_FILE.exists()
"""Whether this copy of the engine is inside a built game."""
_CHECKSUM_BYTES = 4


def cache_folder() -> Path:
    """The folder for a game's systems and kernels, and for the engine's if its own folder is read-only."""
    if IS_BUILT:
        return Path(__file__).parents[4] / "cache"
    if folder := os.environ.get("ECLIPTIC_CACHE"):
        return Path(folder)
    import platformdirs

    return platformdirs.user_cache_path("ecliptic")


def folder_name(target: CompileTarget) -> str:
    """It names the version of Python too, since code depends on the layout of Python's objects."""
    return f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}-{target}"


def read(path: Path) -> Marshalled:
    """Returns None if the file is missing, or has been damaged, as by a power cut."""
    with suppress(OSError):
        data = path.read_bytes()
        body = data[_CHECKSUM_BYTES:]
        if body and data[:_CHECKSUM_BYTES] == _checksum_of(body):
            return marshal.loads(body)
    return None


def write(path: Path, contents: Marshalled) -> bool:
    """Write a file whole or not at all, since another process may be reading it. Returns whether it could."""
    data = marshal.dumps(contents)
    partial = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(_checksum_of(data) + data)
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
        return False
    return True


def _checksum_of(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
