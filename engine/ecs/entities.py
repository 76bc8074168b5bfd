"""The rules of spawning, adding, removing and despawning, the same through every door."""

import copy
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from engine.compiler.runtime.arrays import distinct
from engine.ecs.hooks import Change, Hooks
from engine.ecs.redefinition import converted
from engine.ecs.reflect.copying import Copier
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.registry import Registry, is_data
from engine.ecs.storage.arrays import IdBuffer
from engine.ecs.storage.column import Many
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.store import Store
from engine.ecs.storage.table import ComponentTable
from engine.ecs.views import without_live_views
from engine.errors import EngineError, require
from engine.maths.vec import Array

_HANDFUL = 24
"""Up to so many entities are despawned one by one, which is quicker than by the array."""


class Entities:
    """Checks a change, completes it with required components, makes it, and calls the hooks."""

    def __init__(self, world: Any, store: Store, registry: Registry) -> None:
        self._world, self._store, self._registry = world, store, registry
        self.in_system = False
        """While a system or a hook runs, despawns wait."""
        self.despawning = IdBuffer()
        self.deleted: set[int] = set()
        """Those that `esper.delete_entity` has put off. Unlike the others, they no longer `exist`."""
        self.hooks = Hooks(world, store, registry.plugins)
        self.place_holder: type | None = None
        """The component that an entity needs in order to have a parent or children."""

    # Classes

    def register(self, cls: Any) -> type:
        """Note a component's class, and return its latest definition."""
        if not isinstance(cls, type):
            raise EngineError(f"expected a component's class, not {cls!r}")
        for base in cls.__mro__[1:]:
            self._registry.plugins.wake_owner_of(base)
            if is_built_in(base) and self._registry.is_component(base):
                raise EngineError(
                    f"components match by exact type, so no system would see {cls.__name__} as a "
                    f"{base.__name__}; make it a separate component beside one"
                )
        return self._registry.add(cls)

    def table(self, cls: Any) -> ComponentTable:
        """A component's table, made on first sight."""
        try:
            return self._store.tables[cls]
        except (KeyError, TypeError):
            cls = self.register(cls)
            return self._store.tables.get(cls) or self._store.add_table(cls)

    def converted(self, value: Any) -> Any:
        def current(cls: type) -> type:
            return self._registry.add(cls, component=False) if is_data(cls) else self.latest(cls)

        return converted(value, current)

    def replace_class(self, old: type, new: type) -> None:
        """Give the entities that have a component one of its new definition instead."""
        store, former = self._store, self._store.tables.get(old)
        if former is None:
            return
        entities, rows = store.members(former)
        made = [self.converted(each) for each in former.components(entities.tolist(), rows)]
        store.record_changes()
        table = store.add_table(new)
        with store.changing():
            former.detach_many(entities, rows, despawning=False)
            store.drop_table(former)
            for entity, row, component in zip(entities.tolist(), rows.tolist(), made, strict=True):
                table.attach(entity, row, component)
        store.forget_changes()
        self.hooks.replace(former, table)
        for needed in map(self.table, table.requires):
            self.add_many(entities[needed.slot_of[rows] == 0], [needed.cls()])

    def latest(self, cls: type) -> type:
        """The latest definition of a class, which may be this one, seen for the first time."""
        return self._registry.add(cls, component=False) if self._registry.has_namesake(cls) else cls

    # Checks

    def row_of(self, entity: Any, wanted: Any = None) -> int:
        """The row of an entity that exists. `wanted` is the component that an error says it lacks."""
        directory = self._store.rows.directory
        if type(entity) is not int:
            if not isinstance(entity, int | np.integer):
                hint = f"; use world.find({entity!r})" if isinstance(entity, str) else ""
                raise EngineError(f"{entity!r} is not an entity{hint}")
            entity = int(entity)
        if row := directory.row_of(entity):
            return row
        fate = "was despawned" if 0 < entity <= directory.last_id else "does not exist"
        lack = f", so it has no {wanted.__name__}" if isinstance(wanted, type) else ""
        raise EngineError(f"entity {entity} {fate}{lack}")

    def ids(self, given: Any) -> Array:
        """The entities of a bulk call, as an array of the engine's own."""
        if not isinstance(given, list | tuple | range | np.ndarray):
            require(
                isinstance(given, Iterable) and not isinstance(given, str),
                f"expected a list of entities, not {given!r}",
            )
            given = list(given)
        try:
            ids = np.array(given)
        except ValueError:
            ids = np.array(None)
        if ids.ndim != 1 or (len(ids) and ids.dtype.kind not in "iu"):
            hint = "; for a mask, pass columns.entities[mask]" if ids.dtype == bool else ""
            raise EngineError(f"expected a list of entities, not {given!r:.80}{hint}")
        return ids.astype(np.int64, copy=False)

    def rows_of(self, ids: Array) -> Array:
        """The rows of entities that all exist."""
        rows = self._store.rows.directory.rows_of(ids)
        if not rows.all():
            self.row_of(ids.item(rows.argmin()))
        return rows

    def complete(
        self, components: Iterable[Any], row: int = 0, *, bulk: bool = False
    ) -> dict[ComponentTable, Any]:
        """The components by table, then a default for each that they need and the row lacks.

        With `bulk`, `Component.many(...)` is allowed, and the tables do the copying.
        """
        found: dict[ComponentTable, Any] = {}
        tables = self._store.tables
        needed: tuple[type, ...] = ()
        for component in components:
            table = tables.get(type(component))
            if table is None:
                table, component = self._first_sight(component, bulk)
            if table in found:
                raise EngineError(f"an entity has one {table.cls.__name__} at most, but two were given")
            if not isinstance(table, ColumnTable):
                component = without_live_views(component, self._store)
            found[table] = self.duplicate(component) if not bulk and table.is_taken(component) else component
            needed += table.requires
        while needed:
            table, needed = tables.get(needed[0]) or self.table(needed[0]), needed[1:]
            if table not in found and not (row and table.slot_at[row]):
                found[table] = table.cls()
                needed += table.requires
        return found

    def duplicate(self, component: Any) -> Any:
        """A copy for another entity. Handles and the world's own objects in it still mean the same ones."""
        if hasattr(component, "__columns__"):
            return copy.copy(component)
        memo: dict[Any, Any] = {"handle": lambda handle: handle, id(self._world.random): self._world.random}
        with suppress(
            TypeError
        ):  # it holds something that has no copy, such as a lock, which they then share
            return Copier(memo).copy(component)
        return copy.copy(component)

    def _first_sight(self, component: Any, bulk: bool) -> tuple[ComponentTable, Any]:
        if isinstance(component, type):
            raise EngineError(f"give a component, not its class: write {component.__name__}()")
        if component is None or type(component) in (list, tuple):
            raise EngineError(f"{component!r} is not a component; pass each component by itself")
        if isinstance(component, Many):
            require(bulk, "Component.many(...) is for spawn_many and add_many")
            table = self.table(component.cls)
            return table, component if table.cls is component.cls else table.cls.many(**component.values)
        return self.table(type(component)), self.converted(component)

    def claim_name(self, name: str) -> None:
        """Refuse a name that is taken, unless its holder is about to go."""
        store = self._store
        require(isinstance(name, str) and name, f"a name is some text, not {name!r}")
        if name in store.named:
            holder = store.named[name]
            require(self.is_leaving(holder), f"entity {holder} is named {name!r} already; names must differ")
            store.rename(holder, None)

    def is_leaving(self, entity: int) -> bool:
        """Whether the entity goes when the present system returns."""
        rows, doomed = self._store.rows, self.despawning
        row = rows.directory.row_of(entity) if doomed else 0
        while row and rows.id_at[row] not in doomed:
            row = rows.links.parent[row]
        return bool(row)

    def check_removal(self, table: ComponentTable, rows: Array, along: Iterable[ComponentTable] = ()) -> None:
        """Refuse to take a component from rows that need it, unless what needs it goes `along`."""
        store, name = self._store, table.cls.__name__
        if table.cls is self.place_holder:
            linked = rows[(store.rows.tree.parent[rows] | store.rows.tree.first_child[rows]) != 0]
            if len(linked):
                what = store.describe(store.rows.ids.item(linked[0]))
                raise EngineError(f"{what} needs its {name} while it has a parent or children")
        for other in self.dependants(table):
            if other not in along and (having := other.slot_of[rows] != 0).any():
                what, own = store.describe(store.rows.ids.item(rows[having.argmax()])), other.cls.__name__
                raise EngineError(f"the {own} of {what} needs its {name}; remove the {own} first")

    def dependants(self, table: ComponentTable) -> list[ComponentTable]:
        needy = (other for other in self._store.tables.values() if other.count and other.requires)
        return [other for other in needy if table.cls in map(self._registry.current, other.requires)]

    # Changes

    def spawn(self, components: dict[ComponentTable, Any], name: str | None = None, above: int = 0) -> int:
        entity = self._store.create(components, name, above)
        for table in self.hooks.watched:
            if table in components:
                self._announce(self._watched(components, np.array([entity])))
                break
        return entity

    def spawn_many(self, count: int, components: dict[ComponentTable, Any], parents: Array | None) -> Array:
        prepared = {
            table: table.prepare_many(each, count, self.duplicate) for table, each in components.items()
        }
        if not count:
            return np.zeros(0, np.int64)
        if parents is not None:
            self.give_places(distinct(parents))
        entities = self._store.create_many(count, prepared, parents)
        self._announce(self._watched(components, entities))
        return entities

    def give_places(self, entities: Array) -> None:
        """Give those that lack it the component that the hierarchy needs."""
        table = self.table(self.place_holder)
        lacking = entities[table.slot_of[self.rows_of(entities)] == 0]
        if len(lacking):
            self.add_many(lacking, [table.cls()])

    def add(self, entity: int, row: int, components: dict[ComponentTable, Any]) -> None:
        if not any(table in components for table in self.hooks.watched):
            return self._store.attach(entity, row, components)
        changes = self._watched(components, np.array([entity]))
        with self._despawns_waiting():
            with self.hooks.parting():
                for change in changes:
                    self.hooks.farewell(*change)
                self._store.attach(entity, row, components)
            self.hooks.announce(changes)

    def add_many(self, entities: Array, components: Iterable[Any]) -> None:
        rows = self.rows_of(entities)
        given = [each.copied() if isinstance(each, Many) else each for each in components]
        ordered = np.sort(entities)
        for twice in ordered[1:][ordered[1:] == ordered[:-1]][:1].tolist():
            raise EngineError(f"{self._store.describe(twice)} is in the list twice")
        work = []
        for number, (table, component) in enumerate(self.complete(given, bulk=True).items()):
            chosen = slice(None) if number < len(given) else table.slot_of[rows] == 0
            prepared = table.prepare_many(component, len(rows[chosen]), self.duplicate)
            work += [(table, entities[chosen], rows[chosen], prepared)] * bool(len(rows[chosen]))
        changes = [(table, np.sort(own)) for table, own, _, _ in work if table in self.hooks.watched]
        with self._despawns_waiting():
            with self.hooks.parting():
                for change in changes:
                    self.hooks.farewell(*change)
                with self._store.changing():
                    for table, *arguments in reversed(work):  # what the others need comes first
                        table.attach_many(*arguments, spawning=False)
            self.hooks.announce(changes)

    def remove(self, entity: int, row: int, table: ComponentTable) -> None:
        if not table.on_remove:
            return self._store.detach(entity, row, table)
        with self._despawns_waiting(), self.hooks.parting():
            self.hooks.farewell(table, np.array([entity]))
            if table.slot_at[row]:
                self._store.detach(entity, row, table)

    def remove_many(self, entities: Array, tables: list[ComponentTable]) -> None:
        """Entities that are gone, or that lack a component, are passed over."""
        entities = distinct(entities)
        rows = self._store.rows.directory.rows_of(entities)
        for table in tables:
            self.check_removal(table, rows[table.slot_of[rows] != 0], tables)
        with self._despawns_waiting(), self.hooks.parting():
            while any([self.hooks.farewell(table, entities) for table in tables]):  # noqa: C419
                pass  # a hook may have added one
            with self._store.changing():
                for table in sorted(tables, key=lambda table: -len(table.requires)):
                    if (having := table.slot_of[rows] != 0).any():
                        table.detach_many(entities[having], rows[having], despawning=False)

    def destroy(self, entity: int) -> None:
        """Despawn an entity and its descendants now, if it is still there."""
        store = self._store
        row = store.rows.directory.row_of(entity)
        family = store.rows.family(row, _HANDFUL + 1) if store.rows.links.first_child[row] else (row,)
        if len(family) > _HANDFUL or self._is_watched(family):
            self.destroy_many(np.array([entity]))
        elif row:
            for member in reversed(family):
                store.erase(member)

    def destroy_many(self, entities: Array) -> None:
        with self._despawns_waiting(), self.hooks.parting():
            doomed = self._families(entities)
            try:
                while self._bid_farewell(doomed):  # the hooks may have changed the families, or added to them
                    doomed = self._families(entities)
            except BaseException:
                doomed = self._families(entities)
                raise
            finally:
                if len(doomed) == 1:
                    self._store.erase(doomed.item())
                elif len(doomed):
                    self._store.erase_many(doomed)

    def _families(self, entities: Array) -> Array:
        """The rows of those that exist, and of their descendants."""
        rows = self._store.rows
        if len(entities) == 1 and not rows.links.first_child[row := rows.directory.row_of(entities.item())]:
            return np.array([row] if row else [], np.int32)
        roots = np.sort(rows.directory.rows_of(entities))
        roots = roots[np.diff(roots, prepend=0) != 0]
        return rows.families(roots) if len(roots) else roots

    def _bid_farewell(self, rows: Array) -> bool:
        tables = [table for table in self.hooks.watched if table.count and table.on_remove]
        entities = np.sort(self._store.rows.ids[rows]) if tables else rows
        return any([self.hooks.farewell(table, entities) for table in tables])  # noqa: C419

    def flush(self) -> None:
        """Carry out what was put off while a system ran."""
        store = self._store
        if store.has_outgrown and not store.borrowers:
            store.repay()
        if self.deleted:
            self.despawning.singles += sorted(self.deleted)
            self.deleted.clear()
        self._despawn_waiting()

    def _despawn_waiting(self) -> None:
        while self.despawning.singles or self.despawning.batches:
            waiting, self.despawning = self.despawning, IdBuffer()
            if len(waiting) <= _HANDFUL and not any(table.count for table in self.hooks.watched):
                for entity in waiting.take().tolist():
                    self.destroy(entity)
            else:
                self.destroy_many(waiting.take())

    @contextmanager
    def announcing_at_end(self) -> Iterator[None]:
        """Hold the add hooks back, so that they see the whole of a scene, with its references and parents."""
        outer = self.hooks.hold()
        try:
            yield
        finally:
            with self._despawns_waiting():
                self.hooks.release_held(outer)

    def _watched(self, tables: Container[ComponentTable], entities: Array) -> list[Change]:
        return [(table, entities) for table in self.hooks.watched if table in tables]

    def _announce(self, gains: list[Change]) -> None:
        with self._despawns_waiting():
            self.hooks.announce(gains)

    def _is_watched(self, rows: Iterable[int]) -> bool:
        for table in self.hooks.watched:
            if table.count and table.on_remove and any(map(table.slot_at.__getitem__, rows)):
                return True
        return False

    @contextmanager
    def _despawns_waiting(self) -> Iterator[None]:
        was = self.in_system
        try:
            self.in_system = True
            yield
        finally:
            self.in_system = was
        if not was:
            self._despawn_waiting()
