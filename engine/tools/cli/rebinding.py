"""Making reloaded code refer to the running app, and not to the scratch app that it was installed in."""

from collections import deque
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import TypeVar, cast

import numpy as np

from engine.app.app import App
from engine.ecs.component import ColumnComponent
from engine.ecs.devices.players import PLAYERS
from engine.ecs.each.system import Each
from engine.ecs.input.raw import RawInput
from engine.ecs.internals import CustomState
from engine.ecs.ordering import ScheduledSystem
from engine.ecs.reflect.fields import attributes, is_built_in
from engine.graphics.components.hud import HudPlacement
from engine.tools.cli.fingerprints import RealIds, with_real_ids

T = TypeVar("T")
_MENUS_PACKAGE = "engine.features.ui."
"""Its ready-made screens hold the app, as a game's own do."""


class Rebinder:
    """Replaces each part of the scratch app with the real app's, wherever the user's code has kept one."""

    def __init__(self, scratch: App, real: App, modules: list[ModuleType], ids: RealIds) -> None:
        self._real = real
        self._ids = ids
        self._packages = {module.__name__.partition(".")[0] for module in modules}
        self._seen: dict[int, tuple[object, object]] = {}
        """By its address, each object that has been met, which keeps it alive, and what stands for it."""
        self.pair(scratch, real)
        for name in ("world", "clock", "stats", "window", "input", "schedule", "saves", "runtime"):
            self.pair(getattr(scratch, name), getattr(real, name))
        self.pair(scratch.world.random, real.world.random)
        for number in range(PLAYERS):
            self.pair(scratch.input.player(number), real.input.player(number))

    def pair(self, in_scratch: object, in_real: object) -> None:
        """Say what stands for an object of the scratch app."""
        self._seen[id(in_scratch)] = in_scratch, in_real
        self._seen[id(in_real)] = in_real, in_real

    def rebind_module(self, module: ModuleType) -> None:
        """Go through its globals."""
        namespace = vars(module)
        for name, value in list(namespace.items()):
            if not name.startswith("__"):
                namespace[name] = self.rebind(value)

    def rebind_system(self, entry: ScheduledSystem) -> None:
        """Go through a system and its condition."""
        self.rebind(entry.system.function if isinstance(entry.system, Each) else entry.system)
        entry.run = self.rebind(entry.run)
        entry.when = self.rebind(entry.when)

    def rebind(self, value: T) -> T:
        """What stands for a value in the real app. Whatever can be changed in place is."""
        if isinstance(value, int | np.integer):
            return cast(T, self._ids.get(int(value), value))
        if value is None or isinstance(value, str | float | ModuleType):
            return value
        if id(value) not in self._seen:
            self._seen[id(value)] = value, value  # already, since it may hold itself
            self._seen[id(value)] = value, self._rebound(value)
        return cast(T, self._seen[id(value)][1])

    def rebind_fields(self, owner: object) -> None:
        """Go through an object's attributes, whatever its class."""
        if isinstance(owner, ColumnComponent):
            for name in type(owner).__order__:
                value = getattr(owner, name)
                if isinstance(value, int) and value in self._ids:
                    setattr(owner, name, self._ids[value])
            return
        for name, value in list(attributes(owner).items()):
            object.__setattr__(owner, name, self.rebind(value))

    def _rebound(self, value: object) -> object:
        if isinstance(value, MethodType):
            return MethodType(self.rebind(value.__func__), self.rebind(value.__self__))
        if isinstance(value, partial):
            return partial(self.rebind(value.func), *self.rebind(value.args), **self.rebind(value.keywords))
        if isinstance(value, RawInput):
            return RawInput(self._real.world)
        if isinstance(value, tuple | frozenset):
            items = list(map(self.rebind, value))
            if all(new is old for new, old in zip(items, value, strict=True)):
                return value
            return getattr(type(value), "_make", type(value))(items)
        if isinstance(value, FunctionType):
            self._rebind_function(value)
        elif isinstance(value, type):
            self._rebind_class(value)
        elif isinstance(value, list | set | deque | dict | np.ndarray):
            self._rebind_items(value)
        elif self._may_hold_parts(value):
            self.rebind(type(value))
            self.rebind_fields(value)
        return value

    def _rebind_function(self, function: FunctionType) -> None:
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The cell is empty.
                cell.cell_contents = self.rebind(cell.cell_contents)
        function.__defaults__ = self.rebind(function.__defaults__)
        self.rebind(function.__kwdefaults__)
        self.rebind(vars(function))

    def _rebind_class(self, cls: type) -> None:
        """The methods of one that `plugin(app)` defines may hold the app in their closures."""
        if not self._is_users(cls):
            return
        for name, member in list(vars(cls).items()):
            if isinstance(member, FunctionType | staticmethod | classmethod):
                self.rebind(getattr(member, "__func__", member))
            elif isinstance(member, property):
                self.rebind((member.fget, member.fset))
            elif not name.startswith("_") and self.rebind(member) is not member:
                setattr(cls, name, self.rebind(member))
        self.rebind(cls.__bases__)

    def _rebind_items(self, container: object) -> None:
        if isinstance(container, np.ndarray):
            renumbered = with_real_ids(container, self._ids)
            if renumbered is not container and container.flags.writeable:
                container[...] = renumbered
        elif isinstance(container, dict):
            pairs = {self.rebind(key): self.rebind(item) for key, item in container.items()}
            if list(pairs) != list(container):
                container.clear()
            for key, item in pairs.items():
                container[key] = item
        elif isinstance(container, list | deque):
            for index, item in enumerate(list(container)):
                container[index] = self.rebind(item)
        elif isinstance(container, set):
            members = set(map(self.rebind, container))
            if members != container:
                container.clear()
                container.update(members)

    def _may_hold_parts(self, value: object) -> bool:
        module = str(type(value).__module__)
        if isinstance(value, CustomState | HudPlacement | SimpleNamespace) or module.startswith(
            _MENUS_PACKAGE
        ):
            return True
        return self._is_users(type(value))

    def _is_users(self, cls: type) -> bool:
        return not is_built_in(cls) and str(cls.__module__).partition(".")[0] in self._packages
