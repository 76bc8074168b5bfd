"""Noticing that a patch has edited the models and the height pictures of a saved game.

A save holds what was worked out from them, such as Rapier's shapes and the navmesh's triangles.
"""

import copy
import os
import zlib
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

import numpy as np

from engine.assets.library import LIBRARY, MAX_ASSET_BYTES
from engine.assets.model import Model
from engine.ecs.files import read_bytes
from engine.ecs.watching import FileStatus, status_of
from engine.errors import EngineError

_UNKNOWN = 0
"""No file has this checksum."""
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".pgm", ".tga", ".tif", ".tiff", ".webp")


def shape_file_checksums(named: Collection[str]) -> dict[str, int]:
    """For each loaded model or height picture whose absolute path is among `named`."""
    checksums = {}
    for asset, sources in LIBRARY.loaded():
        paths = sources.paths
        if not (isinstance(asset, Model | np.ndarray) and paths and paths[0] in named):
            continue
        is_outdated = copy.deepcopy(sources).changed()  # asking the original would hide it from a hot reload
        for path in paths:
            # A model's pictures are only its textures, and an array that is no picture is a sound.
            gives_shape = path.lower().endswith(_PICTURE_SUFFIXES) != isinstance(asset, Model)
            if gives_shape and (checksum := _cached_checksum(path, status_of(path))):
                checksums[path] = _UNKNOWN if is_outdated else checksum
    return dict(sorted(checksums.items()))


def is_any_edited(checksums: Iterable[tuple[str, int]], is_games_file: Callable[[str], bool]) -> bool:
    """A missing file is not edited. Nor is one that is not the game's, which is never read."""
    for path, saved in checksums:
        if os.path.isfile(path) and is_games_file(path) and _read_checksum(path) not in (saved, _UNKNOWN):
            return True
    return False


@lru_cache(maxsize=4096)
def _cached_checksum(path: str, status: FileStatus | None) -> int:
    """So that a file is not read again for every save."""
    return _read_checksum(path)


def _read_checksum(path: str) -> int:
    try:
        return 1 + zlib.crc32(read_bytes(path, MAX_ASSET_BYTES))
    except EngineError:
        return _UNKNOWN
