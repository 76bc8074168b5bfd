"""Each file is loaded once, and again when it changes."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from engine.core.files import PathLike
from engine.errors import EngineError

T = TypeVar("T")
Stamp = tuple[int, int] | None
MAX_ASSET_BYTES = 1 << 30


def stamp(path: PathLike) -> Stamp:
    """Something that changes when the file does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


class Sources:
    """The files that something was made from."""

    def __init__(self) -> None:
        self._stamps: dict[str, Stamp] = {}

    def add(self, path: PathLike) -> None:
        self._stamps[os.path.abspath(path)] = stamp(path)

    def changed(self) -> bool:
        """Whether any has changed since it was added, or since this was last asked."""
        before, self._stamps = self._stamps, {path: stamp(path) for path in self._stamps}
        return before != self._stamps


@dataclass
class _Entry:
    make: Callable[[Sources], Any]
    sources: Sources
    value: Any
    error: str | None = None


class Library:
    """Things made from files. A failed reload keeps the last good one."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, _Entry] = {}
        self.version = 0
        """Rises with each reload."""

    def get(self, key: Any, make: Callable[[Sources], T], *, check: bool = False) -> T:
        """With `check`, look at the files first, and raise if they have become unreadable."""
        entry = self._entries.get(key)
        if entry is None:
            sources = Sources()
            entry = self._entries[key] = _Entry(make, sources, make(sources))
        elif check:
            self._renew(entry)
            if entry.error:
                raise EngineError(entry.error)
        return entry.value  # type: ignore[no-any-return]

    def refresh(self) -> list[str]:
        """Reload whatever has changed, and return the errors that still stand."""
        for entry in list(self._entries.values()):
            self._renew(entry)
        return [entry.error for entry in self._entries.values() if entry.error]

    def _renew(self, entry: _Entry) -> None:
        if entry.sources.changed():
            try:
                entry.value, entry.error = entry.make(entry.sources), None
                self.version += 1
            except EngineError as error:
                entry.error = str(error)


LIBRARY = Library()
"""Models and textures, shared by every App in the process. They never change in place."""
