"""The files that hold what has been compiled."""

import marshal
import os
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.compiler.runtime.build_id import BUILD_ID_FILE
from engine.compiler.runtime.targets import Target

INSTALLED = Path(__file__).parent / "code"
"""The engine's kernels, which installing it compiles."""
IS_BUILT = BUILD_ID_FILE.exists()
"""Whether this copy of the engine is inside a built game."""
_SUM_BYTES = 4


def cache_folder() -> Path:
    """For the game's own systems, and for kernels if the engine's folder is read-only."""
    if IS_BUILT:
        return Path(__file__).parents[4] / "cache"
    if chosen := os.environ.get("ECLIPTIC_CACHE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_cache_path("ecliptic")


def folder_name(target: Target) -> str:
    """Code depends on the layout of Python's objects too."""
    return f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}-{target}"


def read(path: Path) -> Any:
    """None if the file is missing, or damaged as by a power cut."""
    with suppress(OSError):
        data = path.read_bytes()
        if data[:_SUM_BYTES] == _sum_of(data[_SUM_BYTES:]) and len(data) > _SUM_BYTES:
            return marshal.loads(data[_SUM_BYTES:])
    return None


def write(path: Path, contents: Any) -> bool:
    """Whole or not at all, since another process may be reading it. Returns whether it could."""
    data = marshal.dumps(contents)
    partial = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(_sum_of(data) + data)
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
        return False
    return True


def _sum_of(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_SUM_BYTES)
