"""The bookkeeping that keeps esper, the tables and the names in step."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np

from engine.core.collector import Collector
from engine.core.component import ColumnComponent
from engine.core.context import Context
from engine.core.many import Many
from engine.core.registry import Registry, is_built_in
from engine.core.rows import Rows
from engine.errors import EngineError


class Store:
    """Entities and their components. Callers `sync` first, and check their arguments."""

    def __init__(self) -> None:
        self.context = Context()
        self.records = self.context.entities
        self.rows = Rows()
        self.registry = Registry()
        self.collector = Collector()
        self.names: dict[int, str] = {}
        self.named: dict[str, int] = {}
        self.parents: dict[int, int] = {}
        self.children: dict[int, dict[int, None]] = {}
        self.last_id = 0
        self.versions: dict[type, int] = {}
        """For each type, a count that rises whenever an entity gains or loses one."""
        self.in_system = False
        self.despawning: set[int] = set()
        self.after_reconcile: Any = None
        self._reconciling = False

    def sync(self) -> None:
        if self.context.changed():
            self._reconciling = True
            try:
                self._reconcile()
            finally:
                self._reconciling = False

    def describe(self, entity: int) -> str:
        name = self.names.get(entity)
        return f"entity {entity}" if name is None else f"entity {entity} ({name!r})"

    def meet(self, cls: type) -> None:
        """Note a component type on first sight."""
        if cls not in self.versions:
            if not isinstance(cls, type):
                raise EngineError(f"expected a component's class, not {cls!r}")
            for base in cls.__mro__[1:]:
                if base in self.versions and is_built_in(base):
                    raise EngineError(
                        f"components match by exact type, so no system would see {cls.__name__} as a "
                        f"{base.__name__}; make it a separate component beside one"
                    )
            self.versions[cls] = 0
            self.registry.add(cls)
            if issubclass(cls, ColumnComponent):
                self.rows.table(cls)

    def complete(self, components: Iterable[Any], has: Iterable[type] = ()) -> dict[type, Any]:
        """The components by type, with a default for each that they need and `has` lacks."""
        by_type: dict[type, Any] = {}
        needed: list[type] = []
        for component in components:
            cls = type(component)
            if cls not in self.versions:
                cls = self._first_sight(component)
            if cls in by_type:
                raise EngineError(f"an entity has one {cls.__name__} at most, but two were given")
            if cls in self.rows.tables and getattr(component, "_values", ()) is None:
                component = copy.copy(component)  # it is on an entity already
            by_type[cls] = component
            needed += getattr(cls, "__requires__", ())
        for cls in needed:
            if cls not in by_type and cls not in has:
                self.meet(cls)
                by_type[cls] = cls()
                needed += getattr(cls, "__requires__", ())
        return by_type

    def _first_sight(self, component: Any) -> type:
        if isinstance(component, type):
            raise EngineError(f"give a component, not its class: write {component.__name__}()")
        if component is None or type(component) in (list, tuple):
            raise EngineError(f"{component!r} is not a component; pass each component by itself")
        cls: type = component.cls if isinstance(component, Many) else type(component)
        self.meet(cls)
        return cls

    def create(self, components: dict[type, Any]) -> int:
        entity = self.last_id = self.context.create(*components.values())
        row = self.rows.take(entity)
        tables, versions = self.rows.tables, self.versions
        for cls, component in components.items():
            versions[cls] += 1
            if cls in tables:
                tables[cls].write(row, component._values)
                tables[cls].bind(component, row)
        self.collector.spawns += 1
        self.context.accept()
        return entity

    def create_many(self, count: int, components: dict[type, Any]) -> list[int]:
        tables = self.rows.tables
        values = {
            cls: given.checked(count) if isinstance(given, Many) else (given._values, {})
            for cls, given in components.items()
            if cls in tables
        }
        made = [[copy.deepcopy(c) for _ in range(count)] for t, c in components.items() if t not in tables]
        rows = self.rows.reserve(count)
        index = np.array(rows, np.int64)
        for cls, (shared, each) in values.items():
            table = tables[cls]
            table.write(index, shared)
            for name, column in each.items():
                pool = table.pools.get(name)
                table.arrays[name][index] = [pool.index(value) for value in column] if pool else column
            for loan in table.loans:
                loan.pull(table.arrays[loan.name], index)
            made.append(table.bind_new(rows))
        create = self.context.create
        entities = list(map(create, *made)) if made else [create() for _ in rows]
        self.rows.assign(entities, rows)
        self.last_id = entities[-1] if entities else self.last_id
        for cls in components:
            self.versions[cls] += 1
        self.collector.spawns += count
        self.context.accept()
        return entities

    def attach(self, entity: int, component: Any) -> None:
        """Add a component, or replace the one of its type. A replaced Transform keeps its links."""
        cls, row = type(component), self.rows.of[entity]
        if table := self.rows.tables.get(cls):
            if table.handle(row) is not None:
                self.loosen(cls, row)
            table.blank(row)
            table.write(row, component._values)
            table.bind(component, row)
        self.context.add(entity, component)
        self.versions[cls] += 1
        self.context.accept()

    def detach(self, entity: int, cls: type) -> Any:
        if cls in self.rows.tables:
            self.loosen(cls, self.rows.of[entity])
        component: Any = self.context.remove(entity, cls)
        self.versions[cls] += 1
        self.context.accept()
        return component

    def loosen(self, cls: type, row: int) -> None:
        """Take a handle off its row, leaving it its values."""
        table = self.rows.tables[cls]
        values = table.handles[row]._public_values()
        table.unbind(row)._values = values
        table.blank(row)

    def rename(self, entity: int, name: str | None) -> None:
        if entity in self.names:
            del self.named[self.names.pop(entity)]
        if name is not None:
            self.names[entity], self.named[name] = name, entity

    def link(self, child: int, parent: int | None) -> None:
        if child in self.parents:
            former = self.parents.pop(child)
            del self.children[former][child]
            if not self.children[former]:
                del self.children[former]
        if parent is not None:
            self.parents[child] = parent
            self.children.setdefault(parent, {})[child] = None

    def family(self, entity: int) -> list[int]:
        """The entity and its descendants, parents first."""
        found = [entity]
        for member in found:
            if member in self.children:
                found += sorted(self.children[member])
        return found

    def destroy(self, *entities: int) -> None:
        """Despawn entities and their descendants now."""
        for entity in entities:
            if entity in self.children:
                for member in self.family(entity):
                    self.forget(member)
            elif entity in self.rows.of:
                self.forget(entity)
        self.context.accept()

    def forget(self, entity: int) -> None:
        """Despawn one entity, leaving its children for the caller to despawn or move."""
        row, tables, record = self.rows.of[entity], self.rows.tables, self.records.get(entity)
        # While reconciling, esper's record may have lost what the tables still hold.
        for cls in record if record is not None and not self._reconciling else self.versions:
            self.versions[cls] += 1
            if cls in tables and tables[cls].handle(row) is not None:
                tables[cls].unbind(row)._row = entity
        if record is not None:
            self.context.delete(entity)
        if entity in self.parents:
            self.link(entity, None)
        if entity in self.names:
            self.rename(entity, None)
        self.rows.release(entity)

    def flush(self) -> None:
        """Carry out what was put off while a system ran."""
        self.sync()
        if self.rows.loans and not self.rows.borrowers:
            self.rows.repay()
        if self.despawning or self.context.doomed:
            doomed, self.despawning = sorted(self.despawning | self.context.doomed), set()
            self.destroy(*doomed)
            self.context.doomed.clear()

    def _reconcile(self) -> None:
        """Catch up with changes made through esper's own functions, in time linear in the world."""
        context, rows = self.context, self.rows
        for cls in list(context.members):
            self.meet(cls)
        if context.was_cleared():
            self._outlive_clearing()
        for entity in sorted(self.records.keys() - rows.of.keys()):
            rows.take(entity)
        self.last_id = context.next_id() - 1
        for entity in sorted(rows.of.keys() - self.records.keys()):
            self.destroy(entity)
        for cls, table in list(rows.tables.items()):
            members = context.members.get(cls, set())
            for row in np.flatnonzero(table["present"][: rows.end]).tolist():
                if rows.ids.item(row) not in members:
                    self.loosen(cls, row)
            for entity in [e for e in members if table.handle(rows.of[e]) is not self.records[e][cls]]:
                component = self.records[entity][cls]
                self.attach(entity, copy.copy(component) if component._values is None else component)
        for cls, members in list(context.members.items()):
            for needed in getattr(cls, "__requires__", ()):
                for entity in sorted(members - context.members.get(needed, set())):
                    for component in self.complete([needed()], self.records[entity]).values():
                        self.attach(entity, component)
        for cls in self.versions:
            self.versions[cls] += 1
        if self.after_reconcile:
            self.after_reconcile(self)
        context.accept()

    def _outlive_clearing(self) -> None:
        """`esper.clear_database()` restarts the ids; a World goes on from its last one."""
        newcomers = dict(self.records)
        for entity in newcomers:
            self.context.delete(entity)
        for entity in list(self.rows.of):
            self.forget(entity)
        for entity, record in newcomers.items():
            self.context.revive(entity)
            for cls, component in record.items():
                self.context.add(entity, component, cls)
        self.context.count_from(max([self.last_id, *newcomers]) + 1)
