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
        self._listed: dict[str, Plugin] = {}
        """The declarations in the App's list, so that `needs` may name one that comes later."""
        self._adding: list[str] = []
        """The names of the plugins whose needs are being added, outermost first."""

    def reserve(self, plugin: Plugin) -> PluginSlot:
        """Give a plugin its place in the order. It counts as left out until it is added."""
        if plugin.name in self._known:
            former, slot = self._known[plugin.name]
            if former == plugin:
                return slot
            require(not slot.is_awake, f"there is a plugin named {plugin.name!r} already")
            slot.install = None
            slot.needs = []
            slot.error = None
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
            if isinstance(choice, Plugin):
                self._listed[choice.name] = choice
                if choice.name in self._known:
                    self.reserve(choice)
        # Functions go last. One may use any plugin in the list, and its systems run after theirs anyway.
        for choice in sorted(choices, key=callable):
            self.add(choice)

    def add(self, choice: PluginChoice) -> PluginSlot | None:
        """Add a plugin and those that it needs. A function is called now, and has no slot."""
        if isinstance(choice, str):
            choice = self._named(choice)
        if not isinstance(choice, Plugin):
            require(callable(choice), f"a plugin is a function that takes the app, or a name, not {choice!r}")
            self._call(choice)
            return None
        slot = self.reserve(choice)
        self._refuse_circle(slot, self._adding)
        if slot.install is None:
            slot.needs = self._add_needs(choice)
            slot.install = partial(self._install, choice)
        can_sleep = choice.wakes_on and choice.package
        if not can_sleep:
            self._loader.wake(slot)
        return slot

    def _named(self, name: str) -> Plugin:
        if name in self._known:
            return self._known[name][0]
        if name not in self._listed:
            hint = suggest(name, self._known | self._listed)
            raise EngineError(f"there is no plugin named {name!r}{hint}")
        return self._listed[name]

    def _add_needs(self, plugin: Plugin) -> list[PluginSlot]:
        """Add the plugins that one needs, and return their slots."""
        self._adding.append(plugin.name)
        try:
            slots = [self.add(choice) for choice in plugin.needs]
        finally:
            self._adding.pop()
        return [slot for slot in slots if slot is not None]

    def _refuse_circle(self, slot: PluginSlot, dependants: list[str]) -> None:
        """Raise if a plugin is, or needs, one of this chain of plugins that need it."""
        chain = [*dependants, slot.name]
        if slot.name in dependants:
            circle = " needs ".join(chain[chain.index(slot.name) :])
            raise EngineError(f"plugins can't need each other, but {circle}")
        for needed in slot.needs:
            self._refuse_circle(needed, chain)

    def _install(self, plugin: Plugin) -> None:
        if isinstance(plugin.install, str):
            _named_installer(plugin, plugin.install)(self._app)
        else:
            self._call(plugin.install)

    def _call(self, install: "Callable[[App], object]") -> None:
        internals(self._app.world).registry.add_module(getattr(install, "__globals__", {}))
        install(self._app)


def _named_installer(plugin: Plugin, name: str) -> "Callable[[App], object]":
    """Import the function that a declaration names."""
    function_name = name.partition(":")[2] or "install"
    try:
        module = importlib.import_module(plugin.package)
    except ModuleNotFoundError as error:
        raise EngineError(f"the plugin {plugin.name!r} can't be imported: {error}") from error
    installer: Callable[[App], object] | None = getattr(module, function_name, None)
    if installer is None:
        raise EngineError(f"the plugin {plugin.name!r} has no function {function_name!r} in {plugin.package}")
    return installer
