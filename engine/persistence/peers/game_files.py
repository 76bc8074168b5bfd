"""A checksum for each file that a game's ticks may depend on. It is the same however the file's lines end."""

import codecs
import os
import zlib
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from engine.assets.library import LIBRARY
from engine.assets.loading import SUFFIXES as MODEL_SUFFIXES
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.watching import FileStatus, status_of
from engine.ecs.world import World
from engine.persistence.peers.game_classes import game_modules
from engine.persistence.peers.game_folders import Folders, GameFolders, module_label, routes_from
from engine.persistence.scenes.origins import OriginTracker

MAX_FILES = 3000
_MAX_ENTRIES = 20_000
"""No more of a folder's entries are looked at, in case a script lies among all of its user's files."""
_ENGINES_SUFFIXES = (".py", ".toml", *MODEL_SUFFIXES)
_DATA_FOLDERS = frozenset({"assets", "levels", "maps"})
"""In these, every file counts. Elsewhere, one of another kind may be a table of scores or a screenshot."""
_NOT_FOR_TICKS = (".po", ".mo", ".pot", ".md", ".log", ".db", ".ini", ".schema.json", "pyproject.toml")
_SKIPPED_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages", "dist", "build", "tests"})
_SIGNS_OF_OTHERS = ("pyvenv.cfg", "conda-meta", "runtime/game.json")
"""A folder that has one of these is an environment or a built game."""
_WHOLE_BYTES = 1 << 20
_WHOLE_TEXT_BYTES = 16 << 20
_SAMPLES = 16
_SAMPLE_BYTES = 1 << 14


class GameFile(NamedTuple):
    """One file of a game."""

    key: str
    """The same in every copy of the game."""
    route: str
    """Its path within the game."""
    checksum: int
    is_in_use: bool
    """Whether it has been imported or loaded. Any other may be a private file that happens to lie there."""


def system_modules(world: World) -> list[str]:
    """The modules that have the game's systems and plugins."""
    return sorted({module_label(*item) for item in internals(world).registry.modules.items()})


def game_files(world: World, folders: GameFolders) -> list[GameFile]:
    """Those in use come first. A build lacks some of them, and another copy may have more."""
    in_use = [str(module.__file__) for module in game_modules(folders)]
    in_use += [
        str(module["__file__"])
        for module in internals(world).registry.modules.values()
        if module.get("__file__")
    ]
    for origin in service(world, OriginTracker).origins:
        in_use += map(str, origin.sources)
    for _, sources in LIBRARY.loaded():
        in_use += sources.paths
    used = dict.fromkeys(map(os.path.abspath, in_use))

    files: dict[str, GameFile] = {}
    for path in used | dict.fromkeys(files_in(folders.own)):
        routes = routes_from(folders.own, path)
        status = status_of(path)
        if not routes or not status:
            continue
        folder, route = min(routes.items(), key=lambda item: (item[0] == "program", len(item[1]), item[0]))
        key = f"{folder}/{route}".casefold()
        files[key] = GameFile(key, route, _checksum(path, status), path in used)
        if len(files) == MAX_FILES:
            break
    return list(files.values())


def files_in(folders: Folders) -> Iterator[str]:
    """The files that count in these folders and below them, from the top."""
    tops = set(folders.values())
    for top in sorted(tops):
        for entry in islice(_entries_below(top, tops), _MAX_ENTRIES):
            name = entry.name.lower()
            if entry.is_file() and not name.endswith(_NOT_FOR_TICKS):
                parents = Path(entry.path).relative_to(top.parent).parts[:-1]
                if name.endswith(_ENGINES_SUFFIXES) or not _DATA_FOLDERS.isdisjoint(map(str.lower, parents)):
                    yield entry.path


def _entries_below(top: Path, tops: set[Path]) -> Iterator[os.DirEntry[str]]:
    """It leaves the other `tops` to their own turns."""
    waiting = deque([top])
    while waiting:
        try:
            with os.scandir(waiting.popleft()) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            continue
        for entry in entries:
            if entry.name.startswith("."):
                continue
            yield entry
            if entry.is_dir(follow_symlinks=False) and entry.name not in _SKIPPED_FOLDERS:
                folder = Path(entry.path)
                if folder not in tops and not any(os.path.exists(folder / sign) for sign in _SIGNS_OF_OTHERS):
                    waiting.append(folder)


@lru_cache(maxsize=2 * MAX_FILES)
def _checksum(path: str, status: FileStatus) -> int:
    """Of a large file that is not text, it reads only some pieces, so that large assets take no time."""
    try:
        with open(path, "rb") as file:
            start = file.read(_SAMPLE_BYTES)
            if b"\0" not in start:  # git tells text in the same way, when it changes the ends of lines
                text = (start + file.read(_WHOLE_TEXT_BYTES)).removeprefix(codecs.BOM_UTF8)
                return zlib.crc32(text.replace(b"\r", b"")[: _WHOLE_TEXT_BYTES // 2])
            if status.size <= _WHOLE_BYTES:
                return zlib.crc32(start + file.read())
            checksum = zlib.crc32(str(status.size).encode())
            for sample in range(_SAMPLES):
                file.seek((status.size - _SAMPLE_BYTES) * sample // (_SAMPLES - 1))
                checksum = zlib.crc32(file.read(_SAMPLE_BYTES), checksum)
            return checksum
    except OSError:
        return 0
