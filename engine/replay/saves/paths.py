"""Finding the files that a save names, after the game has been moved or copied."""

import os
import posixpath
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

Landmarks = dict[str, str]
"""Folders that move with the game, by name: its code's, its scenes', the save's, and the current one."""
CODE = "code "


class Finder:
    """Tries each path at the same place from each landmark as it was saved at."""

    def __init__(self, then: Landmarks, now: Landmarks, home: Path) -> None:
        self._moves = [(name, str(then[name]), now[name]) for name in then if name in now]
        self._now, self._home = now, home
        self._found: dict[str, str] = {}

    def __call__(self, stored: Any) -> str:
        if isinstance(stored, list):  # format 1: whether it counts from `home`, and its text
            inside, text = stored
            places: list[Any] = (
                [Path(folder, text) for folder in (str(self._home), *self._now.values())]
                if inside
                else [text]
            )
            return str(next(filter(os.path.exists, places), places[0]))
        if stored not in self._found:
            is_absolute = PurePosixPath(stored).is_absolute() or PureWindowsPath(stored).is_absolute()
            self._found[stored] = self._search(stored) if is_absolute else stored
        return self._found[stored]

    def _search(self, path: str) -> str:
        """The running game's own copy comes first. Any other likeness counts only if the file has gone."""
        own, others = [], []
        for name, was, folder in self._moves:
            way = posixpath.relpath(f"/{path}", f"/{was}")
            place = os.path.normpath(os.path.join(folder, way))
            if name.startswith(CODE) and not way.startswith(".."):
                own.append(place)
            else:
                others.append((way.count("../"), len(way), place))
        places = [*own, path, *(place for *_, place in sorted(others))]
        return next(filter(os.path.exists, places), places[0])
