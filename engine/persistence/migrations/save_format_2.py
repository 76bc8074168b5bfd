"""Saves of format 2, which held whole paths, and the game's folders as they were when it was saved."""

import posixpath
from collections.abc import Mapping
from pathlib import PurePosixPath, PureWindowsPath


def is_whole_path(path: str) -> bool:
    """Whether a path is absolute on any system. Later formats hold only relative ones as text."""
    return PurePosixPath(path).is_absolute() or PureWindowsPath(path).is_absolute()


def routes_to(path: str, saved_folders: Mapping[str, str]) -> dict[str, str]:
    """The relative path from each base folder, which is what later formats hold."""
    return {name: posixpath.relpath(f"/{path}", f"/{folder}") for name, folder in saved_folders.items()}
