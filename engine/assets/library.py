"""The cache of assets. Each file is loaded once, and again when it changes."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar
from weakref import WeakValueDictionary

from engine.assets.model import asset_bytes
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.watching import FileStatuses, Sources
from engine.errors import EngineError

T = TypeVar("T")
Asset: TypeAlias = Any
"""Whatever a loader returns. One Library holds assets of several types."""

MAX_ASSET_BYTES = 1 << 30
"""The largest file that is read."""
SPARE_BYTES = 128 << 20
"""How much of the most recently loaded assets is kept, even if nothing names their files any more."""


@dataclass(eq=False)
class _LoadedAsset:
    """An asset, with what it takes to load it again."""

    load: Callable[[Sources], Asset]
    sources: Sources
    value: Asset
    error: str | None = None
    """Why the last reload failed. `value` is then from the last one that worked."""


class Library:
    """A cache of assets that are made from files. If a reload fails, the last good version stays.

    `size_of` gives an asset's size in bytes. An asset is dropped once no FilePath that asked for it is
    alive and `SPARE_BYTES` of others have been loaded since. Without `size_of`, nothing is dropped.
    """

    def __init__(self, size_of: Callable[[Asset], int] = lambda asset: 0) -> None:
        # Only `_recent` and the `assets` of FilePaths keep an entry alive.
        self._entries: WeakValueDictionary[Hashable, _LoadedAsset] = WeakValueDictionary()
        self._recent: deque[tuple[_LoadedAsset, int]] = deque()
        self._recent_bytes = 0
        self._size_of = size_of
        self.version = 0
        """Rises with each reload."""

    def get(
        self, key: Hashable, load: Callable[[Sources], T], *, check: bool = False, owner: object = None
    ) -> T:
        """The asset under `key`. If there is none, `load` makes it, noting each file that it reads.

        With `check`, it is reloaded first if its files have changed, and raises if they are now unreadable.
        `owner` is the path as a component holds it, which from now on keeps the asset alive. Neither `key`
        nor `load` may refer to that object, or the asset would keep itself alive.
        """
        entry = self._entries.get(key)
        if entry is None:
            sources = Sources()
            entry = _LoadedAsset(load, sources, load(sources))
            self._entries[key] = entry
            self._add_to_recent(entry)
        elif check:
            if entry.sources.changed():
                self._reload(entry)
            if entry.error:
                raise EngineError(entry.error)
        if isinstance(owner, FilePath) and owner.assets.get(key) is not entry:
            owner.assets = {**owner.assets, key: entry}
        asset: T = entry.value
        return asset

    def get_owned(self, owner: FilePath, settings: Hashable) -> Asset:
        """The asset that `own` noted for a path, or None. It is much quicker than working out a key."""
        entry = owner.assets.get(settings)
        return entry.value if isinstance(entry, _LoadedAsset) else None

    def own(self, owner: FilePath, settings: Hashable, key: Hashable) -> None:
        """Note that a path, read with these settings, stands for the asset that `get` has just given it."""
        owner.assets = {**owner.assets, settings: owner.assets[key]}

    def loaded(self) -> list[tuple[Asset, Sources]]:
        """Each asset, with the files that it was made from."""
        return [(entry.value, entry.sources) for entry in self._entries.values()]

    def refresh(self) -> list[str]:
        """Reload whatever has changed, and return the errors that still stand."""
        entries = list(self._entries.values())
        statuses = FileStatuses()
        for entry in entries:
            if entry.sources.changed(statuses):
                self._reload(entry)
        return [entry.error for entry in entries if entry.error]

    def has_edits(self) -> bool:
        """Whether `refresh` would reload anything."""
        return any(entry.sources.would_change() for entry in list(self._entries.values()))

    def clear(self) -> None:
        """Drop every asset, even those whose paths are still alive."""
        for entry in self._entries.values():
            entry.value = None
        self._entries.clear()
        self._recent.clear()
        self._recent_bytes = 0
        self.version += 1

    def _add_to_recent(self, entry: _LoadedAsset) -> None:
        size = self._size_of(entry.value)
        self._recent.append((entry, size))
        self._recent_bytes += size
        while self._recent_bytes > SPARE_BYTES and len(self._recent) > 1:
            _, oldest_size = self._recent.popleft()
            self._recent_bytes -= oldest_size

    def _reload(self, entry: _LoadedAsset) -> None:
        try:
            entry.value = entry.load(entry.sources)
        except EngineError as error:
            entry.error = str(error)
        else:
            entry.error = None
            self.version += 1


LIBRARY = Library(asset_bytes)
"""Models and textures, shared by every App in the process. They never change in place."""
