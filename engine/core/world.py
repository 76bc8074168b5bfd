"""The part of World that knows nothing of space: components, queries, resources and events."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, overload

import numpy as np

from engine.core.columns import Columns
from engine.core.component import ColumnComponent
from engine.core.events import Events
from engine.core.fields import REQUIRED, fields_of
from engine.core.many import Many
from engine.core.store import Store
from engine.core.table import Table
from engine.errors import EngineError, require, suggest
from engine.maths.vec import Array

A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")


class BaseWorld:
    """See `World`, which adds the hierarchy."""

    def __init__(self, seed: int = 0) -> None:
        require(
            isinstance(seed, int | np.integer) and seed >= 0, f"a seed is a whole number from 0, not {seed!r}"
        )
        self._store = Store()
        self._rows = self._store.rows
        self._events = Events()
        self._resources: dict[type, Any] = {}
        self._services: dict[type, Any] = {}
        self._queries: dict[tuple[type, ...], tuple[int, list[Any]]] = {}
        self._selections: dict[tuple[type, ...], tuple[int, Array | slice, Array]] = {}
        self._seed = int(seed)
        self._repeating = False  # whether a rewind is running ticks for a second time
        self.random = np.random.default_rng(seed)
        """The seeded numpy generator: the only source of chance that replays."""
        self.tick = 0
        """Ticks completed so far."""

    def __len__(self) -> int:
        self._store.sync()
        return len(self._rows.of)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<World with {len(self._rows.of)} entities at tick {self.tick}>"

    def make_current(self) -> None:
        """Make esper's functions act on this world. Any other use of a world does so too."""
        self._store.sync()

    def register(self, *classes: type) -> None:
        """Let scene files and saves name these classes before any entity has had one."""
        for cls in classes:
            self._store.meet(cls)

    def exists(self, entity: int) -> bool:
        """Whether the entity is alive."""
        self._store.sync()
        return entity in self._rows.of and entity not in self._store.context.doomed

    def entities(self) -> list[int]:
        """Every entity, in id order."""
        self._store.sync()
        return sorted(self._rows.of)

    def despawn(self, entity: int) -> None:
        """Remove an entity and its descendants, if it is still there.

        Inside a system, this takes effect when the system returns.
        """
        store = self._store
        if type(entity) is not int and not isinstance(entity, np.integer):
            self._record(entity)
        if store.in_system:
            if entity in self._store.records:
                store.despawning.add(entity)
        else:
            store.sync()
            store.destroy(entity)

    def clear(self) -> None:
        """Despawn every entity. Resources stay."""
        for entity in self.entities():
            self.despawn(entity)
        self._store.collector.thaw()

    def find(self, name: str) -> int:
        """The entity with this name. Raises if there is none."""
        self._store.sync()
        if name not in self._store.named:
            raise EngineError(f"no entity is named {name!r}{suggest(name, self._store.named)}")
        return self._store.named[name]

    def name_of(self, entity: int) -> str | None:
        """The entity's name, if it was given one."""
        self._record(entity)
        return self._store.names.get(entity)

    def get(self, entity: int, component: type[A]) -> A:
        """The entity's component of this type. Raises if it has none."""
        record = self._record(entity, component)
        if component not in record:
            self._store.meet(component)
            has = ", ".join(cls.__name__ for cls in record) or "no components"
            raise EngineError(f"{self._store.describe(entity)} has no {component.__name__}; it has {has}")
        return record[component]  # type: ignore[no-any-return]

    def has(self, entity: int, component: type) -> bool:
        """Whether the entity is alive and has a component of this type."""
        self._store.sync()
        return component in self._store.records.get(entity, ())

    def components(self, entity: int) -> list[Any]:
        """All of the entity's components, by the names of their types."""
        return sorted(self._record(entity).values(), key=lambda component: type(component).__name__)

    def add(self, entity: int, *components: object) -> None:
        """Give the entity these components, in place of any of the same types."""
        record = self._record(entity)
        require(Many not in map(type, components), "Component.many(...) is for spawn_many")
        new = [component for component in components if record.get(type(component)) is not component]
        for component in self._store.complete(new, record).values():
            self._store.attach(int(entity), component)

    def remove(self, entity: int, component: type[A]) -> A:
        """Take a component off the entity, and return it."""
        self.get(entity, component)
        for other in self._store.records[entity]:
            if component in getattr(other, "__requires__", ()):
                raise EngineError(
                    f"the {other.__name__} of {self._store.describe(entity)} needs its "
                    f"{component.__name__}; remove the {other.__name__} first"
                )
        return self._store.detach(entity, component)  # type: ignore[no-any-return]

    @overload
    def query(self, a: type[A], /) -> list[tuple[int, tuple[A]]]: ...
    @overload
    def query(self, a: type[A], b: type[B], /) -> list[tuple[int, tuple[A, B]]]: ...
    @overload
    def query(self, a: type[A], b: type[B], c: type[C], /) -> list[tuple[int, tuple[A, B, C]]]: ...
    @overload
    def query(
        self, a: type[A], b: type[B], c: type[C], d: type[D], /
    ) -> list[tuple[int, tuple[A, B, C, D]]]: ...
    @overload
    def query(self, *components: type) -> list[tuple[int, tuple[Any, ...]]]: ...
    def query(self, *components: type) -> list[Any]:
        """`(entity, components)` for each entity that has all these types, in id order."""
        return self._query(*components).copy()

    def _query(self, *components: type) -> list[Any]:
        """The cached list itself, which keeps its identity until its types come or go."""
        version = self._version(components)
        cached = self._queries.get(components)
        if cached is None or cached[0] != version:
            members, records = self._store.context.members, self._store.records
            sets = sorted((members.get(cls, set()) for cls in components), key=len)
            entities = sorted(set.intersection(*sets))
            found = [[records[entity][cls] for entity in entities] for cls in components]
            cached = version, list(zip(entities, zip(*found, strict=True), strict=True))
            self._queries[components] = cached
        return cached[1]

    @contextmanager
    def columns(self, *components: type[ColumnComponent]) -> Iterator[tuple[Columns, ...]]:
        """The fields of these column components as aligned arrays, for the entities with all."""
        rows, entities = self._select(*components)
        lent = tuple(Columns(self._rows.tables[cls], rows, entities) for cls in components)
        self._rows.borrowers += 1
        try:
            yield lent
        finally:
            self._rows.borrowers -= 1
            for columns in lent:
                columns._close()
            if not self._rows.borrowers:
                self._rows.repay()

    def _select(self, *components: type) -> tuple[Array | slice, Array]:
        """The rows and ids of the entities with all these types. Adjacent rows come as a slice."""
        version = self._version(components)
        cached = self._selections.get(components)
        if cached is None or cached[0] != version:
            for cls in components:
                if cls not in self._rows.tables:
                    raise EngineError(f"{cls.__name__} is not a ColumnComponent; use world.query for it")
            masks = [self._rows.tables[cls]["present"][: self._rows.end] for cls in components]
            rows = np.flatnonzero(np.logical_and.reduce(masks))
            entities = self._rows.ids[rows]
            in_order = bool((entities[1:] > entities[:-1]).all())
            if not in_order:
                order = np.argsort(entities, kind="stable")
                rows, entities = rows[order], entities[order]
            entities.flags.writeable = False
            adjacent = in_order and len(rows) and rows[-1] - rows[0] == len(rows) - 1
            cached = version, slice(rows[0], rows[-1] + 1) if adjacent else rows, entities
            self._selections[components] = cached
        return cached[1:]

    def _rows_with(self, *components: type) -> Array:
        """The rows of the entities with all these column components, in id order."""
        rows, _ = self._select(*components)
        return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows

    def _table(self, component: type) -> Table:
        self._store.meet(component)
        return self._rows.tables[component]

    def resource(self, cls: type[A]) -> A:
        """The world's one object of this type. If it has none and `cls()` works, that makes it."""
        if cls not in self._resources:
            if any(field.default is REQUIRED for field in fields_of(cls).values()):
                raise EngineError(f"the world has no {cls.__name__}; give it one with add_resource")
            self.add_resource(cls())
        return self._resources[cls]  # type: ignore[no-any-return]

    def add_resource(self, resource: A) -> A:
        """Share one object between systems, in place of any of the same type."""
        require(not isinstance(resource, type), "give add_resource an object, not its class")
        self._store.registry.add(type(resource), component=False)
        self._resources[type(resource)] = resource
        return resource

    def _service(self, cls: type[A]) -> A:
        """Like a resource, but no part of the simulation's state."""
        if cls not in self._services:
            self._services[cls] = cls()
        return self._services[cls]  # type: ignore[no-any-return]

    def emit(self, event: object) -> None:
        """Send an event. Each tick system sees it once: later ones now, the rest next tick."""
        require(not isinstance(event, type), "give emit an event, not its class")
        self._store.registry.add(type(event), component=False)
        self._events.send(event)

    def events(self, cls: type[A]) -> list[A]:
        """The events of this type sent since this system last ran.

        A frame system gets those of its frame's ticks. Outside systems, those since the last tick began.
        """
        self._store.registry.add(cls, component=False)
        return self._events.read(cls)

    def _version(self, components: tuple[type, ...]) -> int:
        store = self._store
        store.sync()
        require(components, "name at least one component type")
        total = 0
        for cls in components:
            if not isinstance(cls, type) or cls not in store.versions:
                store.meet(cls)
            total += store.versions[cls]
        return total

    def _record(self, entity: int, wanted: Any = None) -> dict[type, Any]:
        self._store.sync()
        try:
            return self._store.records[entity]
        except (KeyError, TypeError):
            if not isinstance(entity, int | np.integer):
                hint = f"; use world.find({entity!r})" if isinstance(entity, str) else ""
                raise EngineError(f"{entity!r} is not an entity{hint}") from None
            fate = "was despawned" if 0 < entity <= self._store.last_id else "does not exist"
            lack = f", so it has no {wanted.__name__}" if isinstance(wanted, type) else ""
            raise EngineError(f"entity {entity} {fate}{lack}") from None
