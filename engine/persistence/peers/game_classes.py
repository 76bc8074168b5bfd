"""The classes that a peer may name: those that the world knows, and those of the game's own modules.

A machine that has just joined has not met many of them yet. Nothing is imported to find one.
"""

import os
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType

from engine.ecs.reflect.fields import is_built_in
from engine.ecs.registry import is_data, stored_name
from engine.ecs.world import World
from engine.persistence.peers.game_folders import GameFolders
from engine.persistence.saves.stored_classes import StoredClasses

_LIBRARY_FOLDERS = ("site-packages", "dist-packages")
_NOT_THE_GAMES = {"engine", *sys.stdlib_module_names}


def game_modules(folders: GameFolders) -> Iterator[ModuleType]:
    """Those that have been imported from the game's folders, but not from an environment inside one."""
    prefixes = {os.path.join(folder, "") for folder in folders.code.values()}
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if not isinstance(file, str) or name.partition(".")[0] in _NOT_THE_GAMES:
            continue
        file = os.path.abspath(file)
        routes = [file.removeprefix(prefix) for prefix in prefixes if file.startswith(prefix)]
        if any(not any(library in route for library in _LIBRARY_FOLDERS) for route in routes):
            yield module


def classes_in_modules(folders: GameFolders) -> dict[str, type]:
    """By stored name, the data classes that the game's modules define, or import from the engine."""
    modules = list(game_modules(folders))
    names = {module.__name__ for module in modules}
    classes: dict[str, type] = {}
    for module in modules:
        for value in list(vars(module).values()):
            if (
                isinstance(value, type)
                and (value.__module__ in names or is_built_in(value))
                and is_data(value)
            ):
                classes.setdefault(stored_name(value), value)
    return classes


class PeerClasses(StoredClasses):
    """The names in one state. Unlike a save's, a name that is unknown doesn't wake every plugin."""

    def __init__(self, world: World, owners: Mapping[str, str], folders: GameFolders) -> None:
        super().__init__(world, owners)
        self._folders = folders
        self._in_modules: dict[str, type] | None = None

    def find(self, name: str) -> type | None:
        if name not in self._classes and name in self._owners:
            self._wake_likely_owner(name)
        if name not in self._classes:
            self._register_from_modules(name)
        cls = self._classes.get(name)
        return None if getattr(cls, "__transient__", False) else cls

    def name_of(self, cls: type) -> str:
        if stored_name(cls) not in self._classes:
            self._register_from_modules(stored_name(cls))
        return super().name_of(cls)

    def require_state(self, name: str) -> None:
        if name not in self._internals.states and name not in self._owners:
            raise ValueError(f"no plugin has the state {name!r:.60}")
        super().require_state(name)

    def _register_from_modules(self, name: str) -> None:
        if self._in_modules is None:
            self._in_modules = classes_in_modules(self._folders)
        cls = self._in_modules.get(name)
        if cls and not is_built_in(cls):
            self._registry.add(cls, component=False)
            self._list_classes()
