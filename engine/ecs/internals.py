"""The parts behind a World, for the engine's other packages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from engine.ecs.devices.source import InputSource
from engine.ecs.effect_gate import EffectGate
from engine.ecs.entities import Entities
from engine.ecs.esper_context import EsperContext
from engine.ecs.journal import Journal
from engine.ecs.ordering import ScheduledSystem
from engine.ecs.plugin_loader import PluginLoader, RankedList
from engine.ecs.registry import Registry
from engine.ecs.storage.selection import EntitySelection, Query
from engine.ecs.storage.store import EntityStore
from engine.ecs.storage.table import Component, ComponentTable
from engine.errors import EngineError
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.ecs.hierarchy.corrections import Glides

Classes: TypeAlias = tuple[type, ...]
AnyWorld: TypeAlias = Any
"""A World. That class is built on this module, so it can't be named here."""
StateData: TypeAlias = Any
"""Whatever a plugin's `save` returns."""

NEVER = -2
"""A time that no time of the journal comes right after."""


@dataclass(frozen=True)
class CustomState:
    """State that a feature keeps outside components and resources. `engine.plugin.add_state` explains it."""

    save: Callable[[AnyWorld], StateData]
    restore: Callable[[AnyWorld, StateData], object]
    check: Callable[[StateData], object] | None
    fingerprint: Callable[[AnyWorld], StateData]
    """It gives what the checksum covers."""
    without: Callable[[AnyWorld, StateData, Array], StateData]
    rank: int
    """That of its plugin. States are saved and restored in this order."""


class Reseeding(NamedTuple):
    """The latest call of `world.seed`."""

    seed: int
    tick: int


class Internals:
    """Everything that a World holds and doesn't show. `internals(world)` gives it."""

    def __init__(self, world: AnyWorld, seed: int) -> None:
        self._world = world
        self.seed = seed
        self.reseeded: Reseeding | None = None
        self.journal = Journal()
        self.store = EntityStore(self.journal)
        self.plugins = PluginLoader()
        self.registry = Registry(self._replace_class, self.plugins)
        self.entities = Entities(world, self.store, self.registry)
        self.context = EsperContext(self.store, self.entities, self.query)
        self.resources: dict[type, Any] = {}
        self.services: dict[type, Any] = {}
        self.states: dict[str, CustomState] = {}
        """What was given to `add_state`, by name. These have nothing to do with `world.state`."""
        self.scene_rewrites: dict[type, RankedList[Callable[[AnyWorld, int, Component], Component]]] = {}
        self.derived_finders: list[Callable[[AnyWorld], Iterable[Any]]] = []
        """The functions that were given to `mark_derived`."""
        self.draw_sources: RankedList[tuple[Callable[[Any], object], bool]] = RankedList(self.plugins)
        """What was given to `add_draws`: each source, and whether it is steady."""
        self.rate = 60
        """Ticks a second."""
        self.on_resource_reset: RankedList[Callable[[AnyWorld, type], object]] = RankedList(self.plugins)
        """Each is called with the world and the class of a resource that was replaced, or set by a scene."""
        self.on_assets_patched: RankedList[Callable[[AnyWorld], object]] = RankedList(self.plugins)
        self.mover_finders: RankedList[Callable[[AnyWorld], Iterable[int]]] = RankedList(self.plugins)
        self.on_clear: RankedList[Callable[[AnyWorld], object]] = RankedList(self.plugins)
        """Each is called with the world by its `clear`."""
        self.on_reload: RankedList[Callable[[AnyWorld], object]] = RankedList(self.plugins)
        """Each is called with the world after a hot reload of a scene."""
        self.on_class_replaced: list[Callable[[type, type], object]] = []
        """Each is called with a class and its new definition."""
        self.on_edit: Callable[[], object] = lambda: None
        """Called when the state is changed between ticks in a way that a replay would not repeat."""
        self.running: ScheduledSystem | None = None
        """The system that is running."""
        self.last_sweep = NEVER
        """When a tick system last looked at every pose, by the journal's time."""
        self.in_tick = False
        self.in_frame = False
        """Whether the frame systems are running."""
        self.effects = EffectGate()
        self.input = InputSource(self.effects, self)
        self.glides: Glides | None = None
        """What hides the corrections of rollbacks. None until there has been one."""
        self.alpha = 1.0
        """How far the present frame lies between the last two ticks."""
        self._selections: dict[tuple[Classes, Classes], EntitySelection] = {}
        self._queries: dict[tuple[Classes, Classes, Classes], Query] = {}
        self._epoch = 0

    def select(self, having: Classes, without: Classes = ()) -> EntitySelection:
        """The entities that have all of some components and none of others."""
        if self._epoch != self.store.epoch:
            self._forget_selections()
        try:
            selection = self._selections[having, without]
        except KeyError:
            selection = None
        if selection is None:
            selection = EntitySelection(self.store, self._tables(having), self._tables(without))
            self._selections[having, without] = selection
        selection.refresh()
        return selection

    def query(self, wanted: Classes, having: Classes = (), without: Classes = ()) -> Query:
        """As `select`, with the `wanted` components of each."""
        if self._epoch != self.store.epoch:
            self._forget_selections()
        try:
            query = self._queries[wanted, having, without]
        except (KeyError, TypeError):  # making one raises if what can't be hashed is no class
            query = None
        if query is None:
            query = Query(self.store, len(wanted), self._tables(wanted + having), self._tables(without))
            self._queries[wanted, having, without] = query
        query.refresh()
        return query

    def on_reset(self, cls: type) -> None:
        """Tell the plugins that the resource of a class has been replaced."""
        for hook in self.on_resource_reset:
            hook(self._world, cls)

    def _tables(self, classes: Classes) -> list[ComponentTable]:
        return [self.entities.table(cls) for cls in as_classes(classes)]

    def _forget_selections(self) -> None:
        self._selections = {}
        self._queries = {}
        self._epoch = self.store.epoch

    def _replace_class(self, old: type, new: type) -> None:
        """Move everything of a class to its new definition, as when a notebook's cell is run again."""
        resource = self.entities.converted(self.resources[old]) if old in self.resources else None
        self.entities.replace_class(old, new)
        if self.resources.pop(old, None) is not None:
            self.resources[new] = resource
        if old in self.scene_rewrites:
            self.scene_rewrites[new] = self.scene_rewrites.pop(old)
        self.journal.rename(old, new, self.entities.converted)
        for hook in self.on_class_replaced:
            hook(old, new)


def as_classes(argument: Any) -> Classes:
    """A filter as a tuple. One class alone is taken as a list of one."""
    if type(argument) is tuple:
        classes = argument
    elif isinstance(argument, list | set):
        classes = tuple(argument)
    else:
        classes = (argument,)
    for cls in classes:
        if not isinstance(cls, type):
            raise EngineError(f"expected a component's class, not {cls!r}")
    return classes
