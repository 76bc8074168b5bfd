"""Checking the arguments of a change, and finding its rows and tables, before the world is touched."""

import copy
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np

from engine.ecs.redefinition import converted
from engine.ecs.reflect.copying import Copier
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.registry import Registry, is_data
from engine.ecs.storage.column import Many
from engine.ecs.storage.store import EntityStore
from engine.ecs.storage.table import Component, ComponentTable, ObjectTable
from engine.ecs.views import without_live_views
from engine.errors import EngineError, require
from engine.maths.vec import Array

ComponentsByTable: TypeAlias = dict[ComponentTable, Component]


class EntityChecks:
    """Turns what a game passes into rows, tables and components, or raises an error that says what is wrong.

    It is the base of `Entities`, and not a part of it, so that using it costs a spawn no further call.
    """

    def __init__(self, world: Any, store: EntityStore, registry: Registry) -> None:
        self._world = world
        self._store = store
        self._registry = registry
        self.hierarchy_component: type | None = None
        """The component that an entity needs in order to have a parent or children."""

    # Classes

    def register(self, cls: object) -> type:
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
        """A value, with the latest definition of each class in it."""

        def current(cls: type) -> type:
            return self._registry.add(cls, component=False) if is_data(cls) else self.latest(cls)

        return converted(value, current)

    def latest(self, cls: type) -> type:
        """The latest definition of a class. If `cls` redefines a known class, this call registers it."""
        return self._registry.add(cls, component=False) if self._registry.has_namesake(cls) else cls

    # Checks

    def row_of(self, entity: object, wanted: object = None) -> int:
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

    def ids(self, entities: object) -> Array:
        """The entities of a bulk call, checked and copied into an array."""
        if not isinstance(entities, list | tuple | range | np.ndarray):
            if not isinstance(entities, Iterable) or isinstance(entities, str):
                raise EngineError(f"expected a list of entities, not {entities!r}")
            entities = list(entities)
        try:
            ids = np.array(entities)
        except ValueError:  # it is ragged
            ids = np.array(None)
        if ids.ndim != 1 or (len(ids) and ids.dtype.kind not in "iu"):
            hint = "; for a mask, pass columns.entities[mask]" if ids.dtype == bool else ""
            raise EngineError(f"expected a list of entities, not {entities!r:.80}{hint}")
        return ids.astype(np.int64, copy=False)

    def rows_of(self, ids: Array) -> Array:
        """The rows of entities that all exist."""
        rows = self._store.rows.directory.rows_of(ids)
        if not rows.all():
            self.row_of(ids.item(rows.argmin()))  # this raises
        return rows

    def complete(
        self, components: Iterable[Component], row: int = 0, *, bulk: bool = False, has_parent: bool = False
    ) -> ComponentsByTable:
        """The components by table, then a default for each that they need and the row lacks.

        With `bulk`, `Component.many(...)` is allowed, and the tables do the copying.
        """
        by_table: ComponentsByTable = {}
        tables = self._store.tables
        has_needs = has_parent
        for component in components:
            table = tables.get(type(component))
            if table is None:
                table, component = self._first_sight(component, bulk)
            if table in by_table:
                raise EngineError(f"an entity has one {table.cls.__name__} at most, but two were given")
            if type(table) is ObjectTable:
                component = without_live_views(component, self._store)
            if not bulk and table.is_taken(component):
                component = self.duplicate(component)
            by_table[table] = component
            if table.requires:
                has_needs = True
        if has_needs:
            for table in self.lacking_tables(by_table, row, has_parent=has_parent):
                by_table[table] = table.cls()
        return by_table

    def lacking_tables(
        self, given: Collection[ComponentTable], row: int = 0, *, has_parent: bool = False
    ) -> list[ComponentTable]:
        """The tables that these require, at any depth, and that the row lacks. A child needs one more."""
        tables = self._store.tables
        needed: list[type] = []
        for table in given:
            needed += table.requires
        if has_parent and self.hierarchy_component:
            needed.append(self.hierarchy_component)
        lacking: list[ComponentTable] = []
        for cls in needed:  # the list grows as the loop goes
            table = tables.get(cls) or self.table(cls)
            if table not in given and table not in lacking and not (row and table.slot_at[row]):
                lacking.append(table)
                needed += table.requires
        return lacking

    def duplicate(self, component: Component) -> Component:
        """A copy for another entity. Handles and the world's own objects in it still mean the same ones."""
        if hasattr(component, "__columns__"):
            return copy.copy(component)
        memo: dict[Any, Any] = {"handle": lambda handle: handle, id(self._world.random): self._world.random}
        with suppress(TypeError):
            return Copier(memo).copy(component)
        # It holds something that can't be copied, such as a lock, which the two then share.
        return copy.copy(component)

    def _first_sight(self, component: Component, bulk: bool) -> tuple[ComponentTable, Component]:
        """The table of a component whose class has none yet, and the component in its latest definition."""
        if isinstance(component, type):
            raise EngineError(f"give a component, not its class: write {component.__name__}()")
        if component is None or type(component) in (list, tuple):
            raise EngineError(f"{component!r} is not a component; pass each component by itself")
        if isinstance(component, Many):
            require(bulk, "Component.many(...) is for spawn_many and add_many")
            table = self.table(component.cls)
            if table.cls is not component.cls:
                component = table.cls.many(**component.values)
            return table, component
        return self.table(type(component)), self.converted(component)

    def check_removal(self, table: ComponentTable, rows: Array, along: Iterable[ComponentTable] = ()) -> None:
        """Refuse to take a component from rows that need it, unless what needs it goes `along`."""
        store = self._store
        name = table.cls.__name__
        if table.cls is self.hierarchy_component:
            linked = rows[(store.rows.tree.parent[rows] | store.rows.tree.first_child[rows]) != 0]
            if len(linked):
                entity = store.describe(store.rows.ids.item(linked[0]))
                raise EngineError(f"{entity} needs its {name} while it has a parent or children")
        for other in self.dependants(table):
            has_other = other.slot_of[rows] != 0
            if other not in along and has_other.any():
                entity = store.describe(store.rows.ids.item(rows[has_other.argmax()]))
                dependent = other.cls.__name__
                raise EngineError(
                    f"the {dependent} of {entity} needs its {name}; remove the {dependent} first"
                )

    def dependants(self, table: ComponentTable) -> list[ComponentTable]:
        """The tables in use whose components require this one."""
        candidates = (other for other in self._store.tables.values() if other.count and other.requires)
        return [other for other in candidates if table.cls in map(self._registry.current, other.requires)]
