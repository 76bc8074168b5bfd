"""Each file is loaded once, and again when it changes."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from engine.assets.model import asset_bytes
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.watching import Sources
from engine.errors import EngineError

T = TypeVar("T")
MAX_ASSET_BYTES = 1 << 30
SPARE_BYTES = 128 << 20


@dataclass(eq=False)
class _Entry:
    make: Callable[[Sources], Any]
    sources: Sources
    value: Any
    error: str | None = None


class Library:
    """Things made from files. A failed reload keeps the last good one.

    Given `weigh`, it lets go of a thing once no path that was asked for it is alive, and
    `SPARE_BYTES` of others have been loaded since.
    """

    def __init__(self, weigh: Callable[[Any], int] = lambda value: 0) -> None:
        self._entries: WeakValueDictionary[Hashable, _Entry] = WeakValueDictionary()
        self._recent: deque[tuple[_Entry, int]] = deque()
        self._weigh, self._recent_bytes = weigh, 0
        self.version = 0
        """Rises with each reload."""

    def get(self, key: Any, make: Callable[[Sources], T], *, check: bool = False, owner: object = None) -> T:
        """With `check`, look at the files first, and raise if they have become unreadable.

        `owner` is the path, as a component holds it. Neither `key` nor `make` may refer to it.
        """
        entry = self._entries.get(key)
        if entry is None:
            sources = Sources()
            entry = self._entries[key] = _Entry(make, sources, make(sources))
            self._keep_for_a_while(entry)
        elif check:
            self._renew(entry)
            if entry.error:
                raise EngineError(entry.error)
        if isinstance(owner, FilePath) and owner.assets.get(key) is not entry:
            owner.assets = {**owner.assets, key: entry}
        return entry.value  # type: ignore[no-any-return]

    def clear(self) -> None:
        for entry in self._entries.values():
            entry.value = None
        self._entries.clear()
        self._recent, self._recent_bytes = deque(), 0

    def _keep_for_a_while(self, entry: _Entry) -> None:
        size = self._weigh(entry.value)
        self._recent.append((entry, size))
        self._recent_bytes += size
        while self._recent_bytes > SPARE_BYTES and len(self._recent) > 1:
            self._recent_bytes -= self._recent.popleft()[1]

    def refresh(self) -> list[str]:
        """Reload whatever has changed, and return the errors that still stand."""
        for entry in list(self._entries.values()):
            self._renew(entry)
        return [entry.error for entry in list(self._entries.values()) if entry.error]

    def _renew(self, entry: _Entry) -> None:
        if entry.sources.changed():
            try:
                entry.value, entry.error = entry.make(entry.sources), None
                self.version += 1
            except EngineError as error:
                entry.error = str(error)


LIBRARY = Library(asset_bytes)
"""Models and textures, shared by every App in the process. They never change in place."""
