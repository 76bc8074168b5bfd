"""How a save names a file: by the way to it from folders that move with the game, and never by its path."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.ecs.files import replacing
from engine.ecs.folders import data_folder
from engine.ecs.reflect.kinds import relative_path
from engine.errors import EngineError
from engine.persistence.migrations import save_format_1, save_format_2

Landmarks = dict[str, str]
"""Folders that move with the game, by name: its code's, its scenes', the save's, and the current one."""
CODE = "code "
SCENE = "scene "
_REMEMBERED = "folder "
_PROJECT_FILES = ("main.py", "pyproject.toml", ".git")


def landmarks_of(
    save: Path | None, code_files: Iterable[Path] = (), scenes: Mapping[str, Path] = {}
) -> Landmarks:
    """Of two files of code with one name, the first counts."""
    folders: dict[str, Path] = {}
    for file in code_files:
        name = file.parent.name if file.stem == "__init__" else file.name
        folders.setdefault(CODE + name, file.parent)
    for name, folder in scenes.items():
        folders[SCENE + name] = folder
    folders["current"] = Path.cwd()
    if save:
        folders["save"] = save.absolute().parent
    return {name: folder.as_posix() for name, folder in folders.items()}


class Describer:
    """Turns an absolute path into a table of ways to it, each from one landmark. A relative path stays."""

    def __init__(self, landmarks: Landmarks) -> None:
        self._landmarks = landmarks
        self._described: dict[str, dict[str, str]] = {}

    def __call__(self, path: str) -> str | dict[str, str]:
        if not os.path.isabs(path):
            return path
        if path not in self._described:
            self._described[path] = self._ways_to(path)
        return self._described[path]

    def _ways_to(self, path: str) -> dict[str, str]:
        near = {}
        for name, folder in self._landmarks.items():
            way = relative_path(path, folder)
            if _is_near(folder, way):
                near[name] = way
        ways = {name: way for name, way in near.items() if name.startswith((CODE, SCENE))}
        # The current folder and the save's may lie far above the game, and would give away what is between.
        longest = max(map(_steps_down, ways.values()), default=2)
        ways |= {name: way for name, way in near.items() if _steps_down(way) <= longest}
        if not any(name.startswith(CODE) for name in ways):
            ways[_REMEMBERED + _remember(Path(path).parent)] = Path(path).name
        return ways


def _steps_up(way: str) -> int:
    return way.split("/").count("..")


def _steps_down(way: str) -> int:
    return len(way.split("/")) - _steps_up(way)


def _is_near(folder: str, way: str) -> bool:
    """Whether a way stays within one game. Any other would spell out the user's own folders."""
    if os.path.isabs(way):
        return False
    turning_point = Path(os.path.normpath(os.path.join(folder, *[".."] * _steps_up(way))))
    if Path(os.path.expanduser("~")).is_relative_to(turning_point):
        return _steps_up(way) <= 1 and _steps_down(way) == 1
    return _steps_up(way) <= 1 or any((turning_point / name).exists() for name in _PROJECT_FILES)


def _remember(folder: Path) -> str:
    """The key under which this machine, and not the save, keeps the path of a folder outside the game."""
    key = hashlib.sha256(bytes(folder)).hexdigest()[:12]
    note = _note_of(key)
    if not note.exists():
        with suppress(EngineError), replacing(note) as file:
            file.write(bytes(folder))
    return key


def _note_of(key: str) -> Path:
    return data_folder("ecliptic") / "folders" / key


class Finder:
    """Says where a stored path is now.

    Format 2 stored whole paths, and the landmarks as they were `then`. Format 1 counted from `home`.
    """

    def __init__(self, now: Landmarks, then: Mapping[str, str] = {}, home: Path | None = None) -> None:
        self._now = now
        self._then = then
        self._home = home
        self._found: dict[object, str] = {}

    def __call__(self, stored: Any) -> str:
        if isinstance(stored, list):
            counts_from_home, path = stored
            return save_format_1.find_path(counts_from_home, path, [str(self._home), *self._now.values()])
        key = tuple(stored.items()) if isinstance(stored, dict) else stored
        if key not in self._found:
            self._found[key] = self._find(stored) if isinstance(stored, dict) else self._find_text(stored)
        return self._found[key]

    def _find(self, ways: dict[str, str]) -> str:
        original = []
        for name, way in ways.items():
            key = name.removeprefix(_REMEMBERED)
            if key != name and key.isalnum():
                with suppress(OSError):
                    original.append(os.path.join(os.fsdecode(_note_of(key).read_bytes()), way))
        return self._first_that_exists(ways, original) or min(ways.values(), key=len)

    def _find_text(self, path: str) -> str:
        if not save_format_2.is_whole_path(path):
            return path
        return self._first_that_exists(save_format_2.ways_to(path, self._then), [path])

    def _first_that_exists(self, ways: dict[str, str], original: list[str]) -> str:
        """The running game's own copy comes first. Any other likeness counts only if the file has gone."""
        own = []
        others = []
        for name in [name for name in ways if name in self._now]:
            way = ways[name]
            place = os.path.normpath(os.path.join(self._now[name], way))
            if name.startswith(CODE) and not _steps_up(way):
                own.append(place)
            else:
                others.append((not name.startswith(CODE), _steps_up(way), len(way), place))
        places = [*own, *original, *(place for *_, place in sorted(others))]
        return next(filter(os.path.exists, places), places[0] if places else "")
