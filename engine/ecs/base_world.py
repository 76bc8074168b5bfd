"""The part of World that knows nothing of space: components, queries, resources and events."""

import math
from bisect import insort
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from typing import Any, Self, TypeAlias, TypeVar, overload

import numpy as np

from engine.compiler.runtime import not_compiled
from engine.compiler.runtime.arrays import distinct
from engine.ecs.columns import BlockArrays, Columns, end_blocks
from engine.ecs.component import ColumnComponent
from engine.ecs.game_state import GameState, Timers
from engine.ecs.internals import Internals, Reseeding, as_classes
from engine.ecs.journal import Topic, TopicKind
from engine.ecs.reflect.fields import needs_arguments
from engine.ecs.storage.arrays import NO_IDS
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.views import without_live_views
from engine.errors import EngineError, require, suggest
from engine.maths.vec import Array

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")
Filter: TypeAlias = Sequence[type]
Ids: TypeAlias = Iterable[int] | Array

_LONGEST_DELAY = 1e12
"""In seconds. It keeps infinity out, and the tick of a delayed event within 64 bits."""
_TICK_TOLERANCE = 1e-6
"""A delay that is a whole number of ticks but for rounding error doesn't take one more."""


class BaseWorld:
    """See `World`, which adds spawning and the hierarchy."""

    def __init__(self, seed: int = 0) -> None:
        self._internals = Internals(self, _checked_seed(seed))
        # These three are used by nearly every method, so they are kept one lookup away.
        self._store = self._internals.store
        self._entities = self._internals.entities
        self._activate = self._internals.context.make_current
        self.tick = 0
        """Ticks completed so far."""

    @cached_property
    def random(self) -> "np.random.Generator":
        """The seeded numpy generator: the only source of chance that replays."""
        return np.random.default_rng(self._internals.seed)

    def seed(self, number: int) -> None:
        """Start chance afresh: `random` and every Random go on as in a new world with this seed."""
        number = _checked_seed(number)
        self.random.bit_generator.state = np.random.PCG64(number).state
        self._internals.reseeded = Reseeding(number, self.tick)
        if not self._internals.in_tick:
            self._internals.on_edit()

    def __len__(self) -> int:
        self._activate()
        return self._store.rows.count

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<World with {self._store.rows.count} entities at tick {self.tick}>"

    def __deepcopy__(self, memo: object) -> Self:
        """A component may refer to its world, and a copy of it means the same one."""
        return self

    def make_current(self) -> None:
        """Make esper's functions act on this world. Any other use of a world does so too."""
        self._activate()

    def register(self, *classes: type) -> None:
        """Let scene files and saves name these classes before any entity has had one."""
        for cls in classes:
            self._entities.register(cls)

    # Entities

    @not_compiled("take a parameter `others: Others[TheComponent]`, and test `entity in others`")
    def exists(self, entity: int) -> bool:
        """Whether the entity is alive."""
        return bool(self._row_if_any(entity)) and entity not in self._entities.deleted

    def entities(self) -> list[int]:
        """Every entity, in id order."""
        self._activate()
        rows = self._store.rows
        entities: list[int] = rows.ids.take(rows.directory.living()).tolist()
        return entities

    @not_compiled("take a parameter `commands: Commands`, and use commands.despawn(entity)")
    def despawn(self, entity: int) -> None:
        """Remove an entity and its descendants, if it is still there.

        Inside a system, this takes effect when the system returns.
        """
        entities = self._entities
        if type(entity) is not int:
            if not isinstance(entity, np.integer):
                entities.row_of(entity)  # this raises if it is no entity
            entity = int(entity)
        if not entities.in_system:
            self._activate()
            entities.destroy(entity)
        elif 0 < entity <= self._store.rows.directory.last_id:
            entities.despawning.singles.append(entity)

    def despawn_many(self, entities: Ids) -> None:
        """As `despawn`, for a list or an array of entities."""
        self._activate()
        ids = self._entities.ids(entities)
        if self._entities.in_system:
            self._entities.despawning.batches.append(ids[ids <= self._store.rows.directory.last_id])
        else:
            self._entities.destroy_many(ids)

    def clear(self) -> None:
        """Despawn every entity. Resources stay."""
        rows = self._store.rows
        self.despawn_many(rows.ids.take(rows.directory.living()))
        for hook in self._internals.on_clear:
            hook(self)

    def find(self, name: str) -> int:
        """The entity with this name. Raises if there is none."""
        self._activate()
        if name not in self._store.named:
            raise EngineError(f"no entity is named {name!r}{suggest(name, self._store.named)}")
        return self._store.named[name]

    def name_of(self, entity: int) -> str | None:
        """The entity's name, if it was given one."""
        self._row(entity)
        return self._store.names.get(entity)

    # Components

    @not_compiled("take a parameter `others: Others[TheComponent]`, and use others[entity]")
    def get(self, entity: int, component: type[A]) -> A:
        """The entity's component of this type. Raises if it has none."""
        self._activate()
        instance: A
        try:
            instance = self._store.tables[component].objects[entity]
        except (KeyError, TypeError):
            pass  # it has no handle yet, or something is wrong
        else:
            return instance
        row = self._entities.row_of(entity, component)
        table = self._entities.table(component)
        if not table.slot_at[row]:
            has = ", ".join(each.cls.__name__ for each in self._store.tables_of(row)) or "no components"
            raise EngineError(f"{self._store.describe(entity)} has no {component.__name__}; it has {has}")
        instance = table.component(int(entity), row)
        return instance

    @not_compiled("take a parameter `others: Others[TheComponent]`, and test `entity in others`")
    def has(self, entity: int, component: type) -> bool:
        """Whether the entity is alive and has a component of this type."""
        table = self._store.tables.get(component)
        if table is None and isinstance(component, type):
            table = self._store.tables.get(self._entities.latest(component))
        row = self._row_if_any(entity)
        return table is not None and table.slot_at[row] != 0

    def components(self, entity: int) -> list[Any]:
        """All of the entity's components, by the names of their types."""
        row = self._row(entity)
        components = [table.component(int(entity), row) for table in self._store.tables_of(row)]
        return sorted(components, key=lambda component: type(component).__name__)

    @not_compiled("take a parameter `commands: Commands`, and use commands.add(entity, component)")
    def add(self, entity: int, *components: object) -> None:
        """Give the entity these components, in place of any of the same types."""
        row = self._row(entity)
        new = []
        for component in components:
            table = self._store.tables.get(type(component))
            if table is None or table.objects.get(entity) is not component:  # else it is there already
                new.append(component)
        self._entities.add(int(entity), row, self._entities.complete(new, row))

    def add_many(self, entities: Ids, *components: object) -> None:
        """As `add`, for a list or an array of entities.

        `Component.many(...)` gives each its own values. Any other component is copied to all.
        """
        self._activate()
        self._entities.add_many(self._entities.ids(entities), components)

    @not_compiled("take a parameter `commands: Commands`, and use commands.remove(entity, Tag)")
    def remove(self, entity: int, component: type[A]) -> A:
        """Take a component off the entity, and return it."""
        removed = self.get(entity, component)
        entities = self._entities
        row = entities.row_of(entity)
        table = entities.table(component)
        if table.cls is entities.hierarchy_component or entities.dependants(table):
            entities.check_removal(table, np.array([row]))
        entities.remove(int(entity), row, table)
        return removed

    def remove_many(self, entities: Ids, *components: type) -> None:
        """Take components of these types off those of the entities that have them."""
        self._activate()
        require(components, "name at least one component type")
        self._entities.remove_many(self._entities.ids(entities), [*map(self._entities.table, components)])

    # Queries

    @overload
    def query(
        self, a: type[A], /, *, having: Filter = (), without: Filter = ()
    ) -> list[tuple[int, tuple[A]]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], /, *, having: Filter = (), without: Filter = ()
    ) -> list[tuple[int, tuple[A, B]]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], /, *, having: Filter = (), without: Filter = ()
    ) -> list[tuple[int, tuple[A, B, C]]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /, *, having: Filter = (), without: Filter = ()
    ) -> list[tuple[int, tuple[A, B, C, D]]]: ...
    @overload
    def query(
        self, *components: type, having: Filter = (), without: Filter = ()
    ) -> list[tuple[int, tuple[Any, ...]]]: ...
    @not_compiled("take a parameter `others: Others[TheComponent]`, and loop over it")
    def query(self, *components: type, having: Filter = (), without: Filter = ()) -> list[Any]:
        """`(entity, components)` for each entity that has all these types, in id order.

        It must also have every type in `having`, and none in `without`.
        """
        self._activate()
        if not components:
            raise EngineError("name at least one component type")
        if having == () == without:
            return self._internals.query(components).items.copy()
        query = self._internals.query(components, as_classes(having), as_classes(without))
        return query.items.copy()

    @contextmanager
    def columns(
        self, *components: type[ColumnComponent], having: Filter = (), without: Filter = ()
    ) -> Iterator[tuple[Columns, ...]]:
        """The fields of these column components as aligned arrays, for the entities with all.

        `having` and `without` filter as in `query`, and may name plain components too.
        """
        self._activate()
        require(components, "name at least one component type")
        store = self._store
        tables = [column_table(self, cls) for cls in components]
        selection = self._internals.select(components + as_classes(having), as_classes(without))
        blocks = [BlockArrays(table, selection.index_in(table), len(selection.entities)) for table in tables]
        store.view_holders += 1
        try:
            yield tuple([Columns(block, selection.entities) for block in blocks])
        finally:
            store.view_holders -= 1
            try:
                end_blocks(blocks)
            finally:
                if store.has_outgrown and not store.view_holders:
                    store.release_outgrown()

    @not_compiled("take a parameter `others: Others[TheComponent]`, and use len(others)")
    def count(self, *components: type, having: Filter = (), without: Filter = ()) -> int:
        """How many entities `query` would give. With no type, it counts among all entities."""
        self._activate()
        if len(components) == 1 and having == () == without:
            return self._entities.table(components[0]).count
        having = as_classes(components) + as_classes(having)
        without = as_classes(without)
        if len(having) == 1 and not without:
            return self._entities.table(having[0]).count
        return len(self._internals.select(having, without).entities)

    def added(self, component: type) -> list[int]:
        """The entities that gained one since this system last ran, and still have it, in id order.

        On a system's first run, that is all that have one. Outside systems, it counts from the last
        tick's start. Replacing a component is neither a gain nor a loss.
        """
        table = self._entities.table(component)
        journal = self._internals.journal
        topic: Topic = "gained", table.cls
        is_complete = journal.knows_all_of(topic)
        gained = self._unread_entities("gained", component)
        if not is_complete:
            # It gets all that have one, but for those from this very run, which it will get next time.
            members, _ = self._store.members(table)
            from_this_run = np.concatenate([NO_IDS, *journal.between(topic, journal.until)])
            gained = np.setdiff1d(members, from_this_run)
        still_has_one = table.slot_of[self._store.rows.directory.rows_of(gained)] != 0
        entities: list[int] = gained[still_has_one].tolist()
        return entities

    def removed(self, component: type) -> list[int]:
        """The entities that lost one since this system last ran, despawned ones too, in id order."""
        entities: list[int] = self._unread_entities("lost", component).tolist()
        return entities

    # Resources and events

    @not_compiled("take a parameter that is annotated with the resource's class")
    def resource(self, cls: type[A]) -> A:
        """The world's one object of this type. If it has none and `cls()` works, that makes it."""
        resources = self._internals.resources
        if cls not in resources:
            cls = self._entities.latest(cls)
        if cls not in resources:
            if needs_arguments(cls):
                raise EngineError(f"the world has no {cls.__name__}; give it one with add_resource")
            self.add_resource(cls())
        resource: A = resources[cls]
        return resource

    def add_resource(self, resource: A) -> A:
        """Share one object between systems, in place of any of the same type."""
        require(not isinstance(resource, type), "give add_resource an object, not its class")
        resource = self._ready_to_keep(resource)
        if self._internals.resources.get(type(resource), resource) is not resource:
            self._internals.on_reset(type(resource))
        self._internals.resources[type(resource)] = resource
        return resource

    @property
    def state(self) -> str:
        """The game's state, such as "title" or "playing"; "" at first. It changes when the tick ends."""
        game_state = self._internals.resources.get(GameState)
        return game_state.name if game_state else ""

    @state.setter
    def state(self, name: str) -> None:
        require(isinstance(name, str), f"a state is a name, not {name!r}")
        game_state = self.resource(GameState)
        game_state.wanted = None if name == game_state.name else name
        if game_state.wanted is not None and not self._internals.in_tick and self.tick:
            self._internals.on_edit()

    def cancel(self, cls: type) -> None:
        """Drop the events of this type that `emit` is holding for later."""
        timers = self.resource(Timers)
        latest = self._entities.latest
        cls = latest(cls)
        timers.waiting = [(due, event) for due, event in timers.waiting if latest(type(event)) is not cls]

    @not_compiled("take a parameter `commands: Commands`, and use commands.emit(event)")
    def emit(self, event: object, after: float = 0.0) -> None:
        """Send an event. Each tick system sees it once: later ones now, the rest next tick.

        With `after`, it is sent at the start of the tick that is so many seconds of game time away.
        """
        if isinstance(event, type):
            raise EngineError("give emit an event, not its class")
        journal = self._internals.journal
        event = self._ready_to_keep(event)
        if after:
            require(0 < after < _LONGEST_DELAY, f"after is a number of seconds from 0, not {after!r}")
            due = self.tick + max(1, math.ceil(after * self._internals.rate - _TICK_TOLERANCE))
            insort(self.resource(Timers).waiting, (due, event), key=lambda timer: timer[0])
            return
        journal.write(("sent", type(event)), event)
        if journal.for_frame is not None:
            journal.for_frame.append(event)

    def _emit_all(self, events: list[object]) -> None:
        """As `emit`, for events that hold no live views."""
        journal = self._internals.journal
        for cls, alike in groupby(events, type):
            if self._internals.registry.add(cls, component=False) is cls:
                journal.send_all(cls, list(alike))
            else:
                for event in alike:  # its class has been defined again
                    self.emit(event)

    def events(self, cls: type[A]) -> list[A]:
        """The events of this type sent since this system last ran.

        A frame system gets those of its frame's ticks. Outside systems, those since the last tick began.
        """
        cls = self._internals.registry.add(cls, component=False)
        journal = self._internals.journal
        reader = journal.reader
        was_skipped = reader is not None and reader.skipped
        if journal.for_frame is None or self._internals.in_tick or was_skipped:
            return journal.unread(("sent", cls))
        if reader:
            reader.note_question(("sent", cls))
        return [event for event in journal.for_frame if type(event) is cls]

    def _ready_to_keep(self, value: A) -> A:
        """An object to keep: with no live views, and in the latest definition of its class."""
        cls = self._internals.registry.add(type(value), component=False)
        value = without_live_views(value, self._store)
        return value if cls is type(value) else self._entities.converted(value)

    def _unread_entities(self, happening: TopicKind, component: type) -> Array:
        """The entities that gained or lost a component since the running system last ran, in id order."""
        self._activate()
        cls = self._entities.table(component).cls
        if self._store.unrecorded:
            self._store.record_changes()
        batches = self._internals.journal.unread((happening, cls))
        return distinct(np.concatenate(batches)) if batches else NO_IDS

    def _row(self, entity: int) -> int:
        self._activate()
        return self._entities.row_of(entity)

    def _row_if_any(self, entity: object) -> int:
        """The entity's row, or 0 if it is gone or is no entity at all."""
        self._activate()
        if type(entity) is not int:
            entity = int(entity) if isinstance(entity, int | np.integer) else 0
        return self._store.rows.directory.row_of(entity)


def _checked_seed(seed: int) -> int:
    require(
        isinstance(seed, int | np.integer) and seed >= 0, f"a seed is a whole number from 0, not {seed!r}"
    )
    return int(seed)


def internals(world: BaseWorld) -> Internals:
    """The parts behind a world."""
    return world._internals


def column_table(world: BaseWorld, cls: type) -> ColumnTable:
    """The arrays of a column component."""
    try:
        return world._store.column_table_of[cls]
    except (KeyError, TypeError):
        pass  # it has no table yet, or something is wrong
    table = world._entities.table(cls)
    if not isinstance(table, ColumnTable):
        raise EngineError(f"{cls.__name__} is not a ColumnComponent; use world.query for it")
    return table
