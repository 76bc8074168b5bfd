"""Installing each plugin when it is first needed, so that one which a game doesn't use costs nothing.

What a plugin registers is ordered by its rank, which is its place in the App's list. So the order of
systems and hooks doesn't depend on when each plugin woke.
"""

import importlib
import itertools
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from engine.ecs.guards import uninterrupted
from engine.ecs.reflect.fields import is_built_in
from engine.errors import EngineError

T = TypeVar("T")


@dataclass(eq=False)
class PluginSlot:
    """One plugin's place in a world."""

    name: str
    rank: int
    install: Callable[[], object] | None
    """None if the App has left the plugin out."""
    package: str = ""
    """Any class from this package wakes it."""
    names: frozenset[str] = frozenset()
    """The names of the classes and systems that wake it, case-folded."""
    needs: list["PluginSlot"] = field(default_factory=list)
    is_awake: bool = False
    error: BaseException | None = None
    """What its `install` raised. That may have done half of its work, so it is not called again."""

    @property
    def has_failed(self) -> bool:
        """Whether its `install` has raised, or that of a plugin which it needs."""
        return self.error is not None or any(needed.has_failed for needed in self.needs)

    def owns(self, thing: object) -> bool:
        """Whether a class or a function is this plugin's."""
        module = str(getattr(thing, "__module__", ""))
        if self.package and module.startswith(self.package):
            return module == self.package or module[len(self.package)] == "."
        # A few of the core's classes, such as the game's state, do nothing without a plugin's systems.
        return isinstance(thing, type) and is_built_in(thing) and thing.__name__.casefold() in self.names


class PluginLoader:
    """The plugins of one world, awake or not."""

    def __init__(self) -> None:
        self.slots: list[PluginSlot] = []
        self.installing: PluginSlot | None = None
        self._ranks = itertools.count()

    def rank(self) -> int:
        """The rank for something new: that of the plugin being installed, or else a fresh, highest one."""
        return self.installing.rank if self.installing else next(self._ranks)

    def wake(self, slot: PluginSlot) -> None:
        """Install a plugin and those that it needs, unless that has been done."""
        if slot.is_awake or slot.install is None:
            return
        if slot.error is not None:
            raise EngineError(f'the plugin "{slot.name}" failed to install: {slot.error!r}') from slot.error
        with uninterrupted():
            slot.is_awake = True  # already, or using its own classes would wake it again
            outer = self.installing
            try:
                for needed in slot.needs:
                    self.wake(needed)
                self.installing = slot
                slot.install()
            except BaseException as error:
                slot.is_awake = False
                if self.installing is slot:
                    slot.error = error
                raise
            finally:
                self.installing = outer

    def wake_owner_of(self, thing: object) -> None:
        """Wake the plugin that a class or a system belongs to. Raises if that plugin was left out."""
        for slot in self.slots:
            if not slot.is_awake and slot.owns(thing):
                if slot.install is None:
                    raise EngineError(_left_out(getattr(thing, "__name__", "this"), slot))
                self.wake(slot)

    def wake_for_names(self, names: Iterable[str]) -> None:
        """Wake the plugins that have a class or a system with one of these names, in any letter case."""
        folded = {name.casefold() for name in names}
        for slot in self.slots:
            if not slot.names.isdisjoint(folded):
                self.wake(slot)

    def wake_all(self) -> None:
        """Wake every plugin, but for those that are known to fail."""
        for slot in self.slots:
            if not slot.has_failed:
                self.wake(slot)

    def offered(self, name: str) -> Callable[..., object]:
        """A plugin's function, for the core to call without importing it. Raises if that was left out."""
        for slot in self.slots:
            if slot.install is not None and name in slot.names:
                self.wake(slot)
                function: Callable[..., object] = getattr(importlib.import_module(slot.package), name)
                return function
        raise EngineError(self.why_missing(name) or f"{name} needs the world of an App")

    def why_missing(self, name: str) -> str | None:
        """The message for a name that belongs to a plugin which was left out, or else None."""
        for slot in self.slots:
            if slot.install is None and name.casefold() in slot.names:
                return _left_out(name, slot)
        return None


def _left_out(name: str, slot: PluginSlot) -> str:
    return f'{name} needs the plugin "{slot.name}", which this App leaves out; add it to App(plugins=...)'


class RankedList(Generic[T]):
    """What plugins have registered, in the order of their ranks, and then as they added it."""

    def __init__(self, plugins: PluginLoader) -> None:
        self._plugins = plugins
        self._ranks: list[int] = []
        self.items: list[T] = []
        """It is replaced, not edited, so a loop over it may go on while a plugin wakes."""

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def append(self, item: T) -> None:
        rank = self._plugins.rank()
        place = bisect_right(self._ranks, rank)
        self._ranks.insert(place, rank)
        self.items = [*self.items[:place], item, *self.items[place:]]

    def remove(self, item: T) -> None:
        place = self.items.index(item)
        del self._ranks[place]
        self.items = [*self.items[:place], *self.items[place + 1 :]]
