"""How a save names a file: by routes from folders that move with the game, and never by its whole path.

So a game may be moved, and a save that is shared tells nothing of its owner's folders.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

from engine.ecs.files import replacing
from engine.ecs.folders import data_folder
from engine.ecs.reflect.kinds import relative_path
from engine.errors import EngineError
from engine.persistence.migrations import save_format_1, save_format_2
from engine.persistence.save_document import Json

BaseFolders: TypeAlias = dict[str, str]
"""Folders that move with the game, by name: those of its code and its scenes, the save's, and the current."""
Routes: TypeAlias = dict[str, str]
"""The relative paths to one file, each under the name of the base folder that it starts from."""

# The prefixes of those names.
_CODE = "code "
_SCENE = "scene "
_REMEMBERED = "folder "

_PROJECT_FILES = ("main.py", "pyproject.toml", ".git")
"""A folder that has one of these is the top of a game."""
_USUAL_DEPTH = 2
"""How far down a route may go if there is none from the game's code or scenes: a folder and a file."""
_KEY_LENGTH = 12


def base_folders(
    save: Path | None, code_files: Iterable[Path] = (), scenes: Mapping[str, Path] = {}
) -> BaseFolders:
    """Of two files of code with one name, the first counts."""
    folders: dict[str, Path] = {}
    for file in code_files:
        name = file.parent.name if file.stem == "__init__" else file.name
        folders.setdefault(_CODE + name, file.parent)
    for name, folder in scenes.items():
        folders[_SCENE + name] = folder
    folders["current"] = Path.cwd()
    if save:
        folders["save"] = save.absolute().parent
    return {name: folder.as_posix() for name, folder in folders.items()}


class PathEncoder:
    """Turns paths into what a save holds."""

    def __init__(self, folders: BaseFolders) -> None:
        self._folders = folders
        self._routes: dict[str, Routes] = {}

    def encode(self, path: str) -> str | Routes:
        """The routes to an absolute path. A relative path stays as it is."""
        if not os.path.isabs(path):
            return path
        if path not in self._routes:
            self._routes[path] = self._routes_to(path)
        return self._routes[path]

    def _routes_to(self, path: str) -> Routes:
        candidates = {}
        for name, folder in self._folders.items():
            route = relative_path(path, folder)
            if _stays_in_the_game(folder, route):
                candidates[name] = route
        routes = {name: route for name, route in candidates.items() if name.startswith((_CODE, _SCENE))}
        # The current folder and the save's may lie far above the game, and would give away what is between.
        deepest = max(map(_steps_down, routes.values()), default=_USUAL_DEPTH)
        routes |= {name: route for name, route in candidates.items() if _steps_down(route) <= deepest}
        if not any(name.startswith(_CODE) for name in routes):
            routes[_REMEMBERED + _remember(Path(path).parent)] = Path(path).name
        return routes


class PathResolver:
    """Finds where a stored path is now."""

    def __init__(
        self, folders: BaseFolders, saved_folders: Mapping[str, str] = {}, home: Path | None = None
    ) -> None:
        """Format 2 stored whole paths, with their `saved_folders`. Format 1 counted from `home`."""
        self._folders = folders
        self._saved_folders = saved_folders
        self._home = home
        self._resolved: dict[object, str] = {}

    def resolve(self, stored: Json) -> str:
        match stored:
            case dict():
                key = tuple(stored.items())
                if key not in self._resolved:
                    self._resolved[key] = self._follow_routes(stored)
                return self._resolved[key]
            case str():
                if stored not in self._resolved:
                    self._resolved[stored] = self._resolve_text(stored)
                return self._resolved[stored]
            case [counts_from_home, str(path)]:
                folders = [str(self._home), *self._folders.values()]
                return save_format_1.find_path(bool(counts_from_home), path, folders)
        raise ValueError(f"unknown path {stored!r:.60}")

    def _follow_routes(self, routes: Routes) -> str:
        """If this game has none of their base folders, the shortest route stands for the path."""
        originals = []
        for name, route in routes.items():
            if folder := _remembered_folder(name):
                originals.append(os.path.join(folder, route))
        return self._best_place(routes, originals) or min(routes.values(), key=len)

    def _resolve_text(self, path: str) -> str:
        if not save_format_2.is_whole_path(path):
            return path
        return self._best_place(save_format_2.routes_to(path, self._saved_folders), [path])

    def _best_place(self, routes: Routes, originals: list[str]) -> str:
        """The first place that has the file, or else the likeliest one. It is empty if there is no place.

        A copy under the running game's code comes first, then where the file was when it was saved. Any other
        route may lead to a mere namesake, so it counts only if the file has gone from those.
        """
        under_code = []
        others = []
        for name, route in routes.items():
            if name not in self._folders:
                continue
            place = os.path.normpath(os.path.join(self._folders[name], route))
            if name.startswith(_CODE) and not _steps_up(route):
                under_code.append(place)
            else:
                remoteness = not name.startswith(_CODE), _steps_up(route), len(route)
                others.append((remoteness, place))
        places = [*under_code, *originals, *(place for _, place in sorted(others))]
        for place in places:
            if os.path.exists(place):
                return place
        return places[0] if places else ""


def belongs_to_game(path: str, folders: BaseFolders) -> bool:
    """Whether a path lies where this game keeps files, or in a folder that a save on this machine named."""
    for name, folder in folders.items():
        route = relative_path(path, folder)
        if _stays_in_the_game(folder, route) and not (name == "save" and _steps_up(route)):
            return True
    return _note_file(_key_of(Path(path).parent)).exists()


def _steps_up(route: str) -> int:
    return route.split("/").count("..")


def _steps_down(route: str) -> int:
    """The last of them is the file itself."""
    return len(route.split("/")) - _steps_up(route)


def _stays_in_the_game(folder: str, route: str) -> bool:
    """Whether a route stays within one game. Any other would spell out the user's own folders."""
    if os.path.isabs(route):
        return False
    steps_up = _steps_up(route)
    highest = Path(os.path.normpath(os.path.join(folder, *[".."] * steps_up)))
    if Path(os.path.expanduser("~")).is_relative_to(highest):
        return steps_up <= 1 and _steps_down(route) == 1
    return steps_up <= 1 or any((highest / name).exists() for name in _PROJECT_FILES)


def _remember(folder: Path) -> str:
    """Keep the path of a folder outside the game on this machine, and return the key that a save holds."""
    key = _key_of(folder)
    note = _note_file(key)
    if not note.exists():
        with suppress(EngineError), replacing(note) as file:
            file.write(bytes(folder))
    return key


def _key_of(folder: Path) -> str:
    return hashlib.sha256(bytes(folder)).hexdigest()[:_KEY_LENGTH]


def _remembered_folder(name: str) -> str | None:
    """The folder that a route starts from, if it is one that this machine has kept a note of."""
    key = name.removeprefix(_REMEMBERED)
    if key == name or not key.isalnum():  # a file's key must not lead out of the folder of notes
        return None
    try:
        return os.fsdecode(_note_file(key).read_bytes())
    except OSError:
        return None


def _note_file(key: str) -> Path:
    return data_folder("ecliptic") / "folders" / key
