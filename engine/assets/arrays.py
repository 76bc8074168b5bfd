"""Loading a plugin's own kind of file."""

import os
from collections.abc import Callable
from pathlib import Path

from engine.assets.library import LIBRARY, MAX_ASSET_BYTES
from engine.assets.paths import locate
from engine.ecs.files import read_bytes
from engine.ecs.reflect.kinds import File
from engine.ecs.watching import Sources
from engine.maths.vec import Array


def load_array(file: File, decode: Callable[[bytes, Path], Array]) -> Array:
    """The array that `decode(contents, path)` makes of a file. Don't write to it.

    It is cached for each file and function, and made again by a hot reload, so ask for it whenever you need
    it. Pass the component's `File` field itself, which keeps the array in memory for as long as it lives.
    """
    absolute_path = os.path.abspath(str(file))

    def read(sources: Sources) -> Array:
        path = locate(absolute_path)
        sources.add(path)
        return decode(read_bytes(path, MAX_ASSET_BYTES), path)

    return LIBRARY.get((decode, absolute_path), read, owner=file)


def read_asset(file: File) -> bytes:
    """A file's bytes, not cached. One that is missing or over 1 GiB is an EngineError that names it."""
    return read_bytes(locate(file), MAX_ASSET_BYTES)
