"""Declaring plugins, and choosing those that an App has."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeAlias

from engine.ecs.base_world import internals
from engine.ecs.plugin_loader import PluginSlot
from engine.errors import EngineError, require, suggest

if TYPE_CHECKING:
    from engine.app.app import App


@dataclass(frozen=True)
class Plugin:
    """A plugin that says what it needs, and when. One with no such needs is just a function of the app."""

    name: str
    """One with the name of a standard plugin takes its place."""
    install: "Callable[[App], object] | str"
    """A function that takes the app, or "package:function". A package alone stands for its `install`."""
    _: KW_ONLY
    needs: "Sequence[PluginChoice]" = ()
    """The plugins to install first."""
    libraries: Sequence[str] = ()
    """Those of the engine's libraries that a built game must carry for it."""
    wakes_on: Sequence[str] = ()
    """The names of its classes, functions and systems. Until a game uses one, it isn't even imported."""

    def __post_init__(self) -> None:
        require(isinstance(self.name, str) and self.name, f"a plugin needs a name, not {self.name!r}")
        require(
            callable(self.install) or isinstance(self.install, str),
            f"install is a function that takes the app, or a package's name, not {self.install!r}",
        )
        for field in ("needs", "libraries", "wakes_on"):
            given = getattr(self, field)
            require(isinstance(given, list | tuple), f"{field} is a list, not {given!r}")

    @property
    def package(self) -> str:
        """The package that holds its classes, if `install` names one."""
        return self.install.partition(":")[0] if isinstance(self.install, str) else ""


PluginChoice: TypeAlias = "Plugin | str | Callable[[App], object]"
"""A declaration, the name of a standard plugin, or a function that takes the app."""


class AppPlugins:
    """The plugins that one App knows of, and those that it has been given."""

    def __init__(self, app: "App") -> None:
        self._app = app
        self._loader = internals(app.world).plugins
        self._known: dict[str, tuple[Plugin, PluginSlot]] = {}

    def reserve(self, plugin: Plugin) -> PluginSlot:
        """Give a plugin its place in the order. It counts as left out until it is added."""
        if plugin.name in self._known:
            former, slot = self._known[plugin.name]
            if former == plugin:
                return slot
            require(not slot.is_awake, f"there is a plugin named {plugin.name!r} already")
            slot.install = None
        else:
            slot = PluginSlot(plugin.name, self._loader.rank(), install=None)
            self._loader.slots.append(slot)
        slot.package = plugin.package
        slot.names = frozenset(name.casefold() for name in plugin.wakes_on)
        self._known[plugin.name] = plugin, slot
        return slot

    def add_all(self, choices: Sequence[PluginChoice]) -> None:
        """A declaration that replaces a standard plugin does so for all, wherever it is in the list."""
        for choice in choices:
            if isinstance(choice, Plugin) and choice.name in self._known:
                self.reserve(choice)
        # A function may use any plugin in the list, and its systems run after theirs anyway.
        for choice in sorted(choices, key=callable):
            self.add(choice)

    def add(self, choice: PluginChoice) -> PluginSlot | None:
        """Add a plugin and those that it needs. A function is called now, and has no slot."""
        if isinstance(choice, str):
            if choice not in self._known:
                raise EngineError(f"there is no plugin named {choice!r}{suggest(choice, self._known)}")
            choice = self._known[choice][0]
        if not isinstance(choice, Plugin):
            require(callable(choice), f"a plugin is a function that takes the app, or a name, not {choice!r}")
            self._call(choice)
            return None
        slot = self.reserve(choice)
        if slot.install is None:
            slot.install = partial(self._install, choice)
            slot.needs = [needed for each in choice.needs if (needed := self.add(each))]
            if not (choice.wakes_on and choice.package):
                self._loader.wake(slot)
        return slot

    def _install(self, plugin: Plugin) -> None:
        if isinstance(plugin.install, str):
            function = plugin.install.partition(":")[2] or "install"
            getattr(importlib.import_module(plugin.package), function)(self._app)
        else:
            self._call(plugin.install)

    def _call(self, install: "Callable[[App], object]") -> None:
        internals(self._app.world).registry.add_module(getattr(install, "__globals__", {}))
        install(self._app)
