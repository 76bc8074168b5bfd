"""A World as an esper context.

esper keeps no copy of the world. Its functions work on a few module globals, and each World puts
views of its own tables there, so they read and change the same facts as World's methods do. That
needs esper's private names, which are used here alone. So esper is pinned.
"""

import itertools
import os
import threading
import weakref
from collections.abc import Callable, Hashable, Iterator, MutableMapping
from functools import cache
from typing import Any

import esper
import numpy as np

from engine.ecs.entities import Entities
from engine.ecs.entity_checks import ComponentsByTable
from engine.ecs.storage.selection import Query
from engine.ecs.storage.store import EntityStore
from engine.ecs.storage.table import Component, ComponentTable
from engine.errors import require
from engine.maths.vec import Array

Processor = esper.Processor
_context_names = (f"ecliptic-{number}" for number in itertools.count())
_switching = threading.Lock()
_dropped_contexts: list[str] = []


def _forget(name: str) -> None:
    """Delete the context of a dropped World, now or at the next switch.

    The garbage collector calls this at any moment, perhaps in the middle of a switch.
    """
    _dropped_contexts.append(name)
    if _switching.acquire(blocking=False):
        try:
            _delete_dropped()
        finally:
            _switching.release()


def _delete_dropped() -> None:
    while _dropped_contexts:
        name = _dropped_contexts.pop()
        if esper.current_world == name:
            esper.switch_world("default")
        esper._context_map.pop(name, None)


def current_context_name() -> str:
    """The name of the context of the World that was last used."""
    return esper.current_world


def _unlock_in_child() -> None:
    """After a fork, the lock may be held by a thread that the child lacks."""
    global _switching
    _switching = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_in_child)


@cache
def _alias_class(alias: object) -> type:
    """A class that stands for a key which is no class. "<locals>" keeps namesakes apart in the registry."""
    return type(getattr(alias, "__name__", str(alias)), (), {"__qualname__": "<locals>.alias"})


def _as_class(key: Hashable) -> type:
    """esper takes anything hashable as a component's type, such as a NewType."""
    return key if isinstance(key, type) else _alias_class(key)


class _WeakableList(list[Any]):
    """Unlike a list, it can be referred to weakly."""


class _WeakableDict(dict[Any, Any]):
    """Unlike a dict, it can be referred to weakly."""


class EsperContext:
    """One World's entry in esper's table of contexts.

    esper gets only weak references to its parts, so that a dropped World is freed.
    """

    def __init__(self, store: EntityStore, entities: Entities, query: Callable[..., Query]) -> None:
        with _switching:
            self.name = next(_context_names)
        self._processors = _WeakableList()
        counter = _IdCounter(store)
        self._parts: tuple[Any, ...] = (
            counter,
            _Memberships(store),
            _Database(store, entities, counter),
            _QueryCache(lambda cls: query((_as_class(cls),)), single=True),
            _QueryCache(lambda classes: query(tuple(map(_as_class, classes))), single=False),
            self._processors,
            _WeakableDict(),
        )
        ids, memberships, database, single_cache, multiple_cache, processors, processors_by_type = map(
            weakref.proxy, self._parts
        )
        esper._context_map[self.name] = (
            ids,
            memberships,
            database,
            entities.deleted,
            single_cache,
            multiple_cache,
            processors,
            processors_by_type,
            False,  # whether the caches are stale
            {},  # the processors' times
            {},  # the event handlers
        )
        weakref.finalize(self, _forget, self.name)
        self.make_current()

    def make_current(self) -> None:
        if esper.current_world != self.name:
            with _switching:
                esper.switch_world(self.name)
                _delete_dropped()

    def processors(self) -> list[Processor]:
        """What was given to `esper.add_processor`."""
        return list(self._processors)

    def processor_names(self) -> list[str]:
        """The classes of what was given to `esper.add_processor`."""
        return [type(processor).__name__ for processor in self._processors]

    def process(self, dt: float) -> None:
        """Run what was given to `esper.add_processor`."""
        if self._processors:
            self.make_current()
            esper.process(dt)


class _IdCounter:
    """Stands for esper's counter of ids. The next id is used up only when its entity is made."""

    def __init__(self, store: EntityStore) -> None:
        self._store = store

    def __iter__(self) -> "_IdCounter":
        return self

    def __next__(self) -> int:
        return self._store.rows.directory.last_id + 1


class _Memberships:
    """Stands for esper's set of entities for each type. Its edits to those repeat the ones to `_Database`."""

    def __init__(self, store: EntityStore) -> None:
        self._store = store

    def __contains__(self, cls: type) -> bool:
        return True

    def __getitem__(self, cls: type) -> "_Memberships":
        return self

    def get(self, cls: type) -> "_Memberships | None":
        table = self._store.tables.get(_as_class(cls))
        return self if table and table.count else None

    def add(self, entity: int) -> None: ...
    def discard(self, entity: int) -> None: ...
    def clear(self) -> None: ...


class _QueryCache:
    """Stands for esper's cache of queries, and always has the answer."""

    def __init__(self, query: Callable[..., Query], *, single: bool) -> None:
        self._query = query
        self._single = single
        """Whether it serves `get_component`, whose items hold one component and not a tuple."""
        self._results: dict[Hashable, tuple[Array, list[object]]] = {}
        """For each key, the query's `entities` when it was last asked, and the answer that was given."""

    def get(self, key: Hashable) -> list[object]:
        if key == ():
            return []
        query = self._query(key)
        if key not in self._results or self._results[key][0] is not query.entities:
            items: list[object]
            if self._single:
                items = [(entity, component) for entity, (component,) in query.items]
            else:
                items = list(query.items)
            self._results[key] = query.entities, items
        return self._results[key][1]

    def clear(self) -> None: ...


class _Database:
    """Stands for esper's dict of all entities."""

    def __init__(self, store: EntityStore, entities: Entities, counter: _IdCounter) -> None:
        self._store = store
        self._entities = entities
        self._counter = counter

    def __contains__(self, entity: object) -> bool:
        return isinstance(entity, int | np.integer) and bool(self._store.rows.directory.row_of(int(entity)))

    def __iter__(self) -> Iterator[int]:
        rows = self._store.rows
        yield from rows.ids[rows.directory.living()].tolist()

    def __getitem__(self, entity: int) -> MutableMapping[type, Component]:
        if components := self.get(entity):
            return components
        if entity in self._entities.deleted:  # it went with its parent, or was deleted twice
            return {}
        raise KeyError(entity)

    def get(self, entity: int) -> MutableMapping[type, Component] | None:
        if type(entity) is not int:
            entity = int(entity) if isinstance(entity, int | np.integer) else 0
        row = self._store.rows.directory.row_of(entity)
        return _EntityComponents(self._store, self._entities, entity, row) if row else None

    def __setitem__(self, entity: int, components: dict[type, Component]) -> None:
        self._entities.spawn(_completed(self._entities, components, 0))

    def __delitem__(self, entity: int) -> None:
        if entity in self:
            self._entities.destroy(int(entity))

    def clear(self) -> None:
        """`esper.clear_database()` restarts the ids, but a World goes on from its last one."""
        esper._entity_count = weakref.proxy(self._counter)
        rows = self._store.rows
        self._entities.destroy_many(rows.ids[rows.directory.living()])


class _EntityComponents(MutableMapping[type, Component]):
    """Stands for esper's dict of one entity's components."""

    __slots__ = ("_entities", "_entity", "_row", "_store")

    def __init__(self, store: EntityStore, entities: Entities, entity: int, row: int) -> None:
        self._store = store
        self._entities = entities
        self._entity = entity
        self._row = row

    def __iter__(self) -> Iterator[type]:
        return (table.cls for table in self._store.tables_of(self._row))

    def __len__(self) -> int:
        return len(self._store.tables_of(self._row))

    def __bool__(self) -> bool:
        return True

    def _table(self, key: Any) -> ComponentTable | None:
        tables = self._store.tables
        return tables.get(key) or tables.get(self._entities.latest(_as_class(key)))

    def __contains__(self, cls: object) -> bool:
        table = self._table(cls)
        return table is not None and table.slot_at[self._row] != 0

    def __getitem__(self, cls: type) -> Component:
        table = self._table(cls)
        if table is None or not table.slot_at[self._row]:
            raise KeyError(cls)
        return table.component(self._entity, self._row)

    def __setitem__(self, cls: type, component: Component) -> None:
        if self.get(cls, self) is not component:
            self._entities.add(
                self._entity, self._row, _completed(self._entities, {cls: component}, self._row)
            )

    def __delitem__(self, cls: type) -> None:
        """esper refuses nothing, so a component that others need gives way to a default one."""
        entities = self._entities
        row = self._row
        links = self._store.rows.links
        table = entities.table(_as_class(cls))
        linked = cls is entities.hierarchy_component and (links.parent[row] or links.first_child[row])
        if linked or any(other.slot_at[row] for other in entities.dependants(table)):
            entities.add(self._entity, row, {table: cls()})
        else:
            entities.remove(self._entity, row, table)


def _completed(entities: Entities, components: dict[type, Component], row: int) -> ComponentsByTable:
    """As `Entities.complete`, with esper's freedoms.

    A plain object may be on several entities, and under another type than its own.
    """
    plain: ComponentsByTable = {}
    in_columns: dict[type, Component] = {}
    for cls, component in components.items():
        if hasattr(cls, "__columns__"):
            in_columns[cls] = component
        else:
            plain[entities.table(_as_class(cls))] = component
    for cls, component in in_columns.items():
        require(type(component) is cls, f"a {type(component).__name__} can't stand in for a {cls.__name__}")
    supplied = {*plain, *map(entities.table, in_columns)}
    needed = dict.fromkeys(entities.table(cls) for table in plain for cls in table.requires)
    defaults = [table.cls() for table in needed if table not in supplied and not table.slot_at[row]]
    completed = entities.complete([*in_columns.values(), *defaults], row)
    return plain | {table: component for table, component in completed.items() if table not in plain}
