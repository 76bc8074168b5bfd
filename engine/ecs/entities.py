"""The rules of spawning, adding, removing and despawning, whether World or esper is called."""

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.runtime.arrays import distinct
from engine.ecs.entity_checks import ComponentsByTable, EntityChecks
from engine.ecs.hooks import Change, Hooks
from engine.ecs.registry import Registry
from engine.ecs.storage.arrays import IdBuffer
from engine.ecs.storage.column import Many
from engine.ecs.storage.store import EntityStore, SpawnPart
from engine.ecs.storage.table import Component, ComponentTable, Prepared
from engine.errors import EngineError, require
from engine.maths.vec import Array

_FEW_DESPAWNS = 24
"""This many entities or fewer are despawned one by one, which is quicker than as an array."""


class _BulkAdd(NamedTuple):
    """The part of an `add_many` that falls to one table."""

    table: ComponentTable
    entities: Array
    rows: Array
    prepared: Prepared


class Entities(EntityChecks):
    """Makes the changes that EntityChecks has checked and completed, and calls the hooks."""

    def __init__(self, world: Any, store: EntityStore, registry: Registry) -> None:
        super().__init__(world, store, registry)
        self.in_system = False
        """While a system or a hook runs, despawns wait."""
        self.despawning = IdBuffer()
        """The entities that wait to be despawned."""
        self.deleted: set[int] = set()
        """Those that `esper.delete_entity` has put off. Unlike the others, they no longer `exist`."""
        self.hooks = Hooks(world, store, registry.plugins)

    # Spawning

    def claim_name(self, name: str) -> None:
        """Refuse a name that is taken, unless its holder is about to go."""
        store = self._store
        require(isinstance(name, str) and name, f"a name is some text, not {name!r}")
        if name in store.named:
            holder = store.named[name]
            require(self.is_leaving(holder), f"entity {holder} is named {name!r} already; names must differ")
            store.rename(holder, None)

    def spawn(self, components: ComponentsByTable, name: str | None = None, parent_row: int = 0) -> int:
        """Make an entity from what `complete` returned."""
        entity = self._store.create(components, name, parent_row)
        for table in self.hooks.watched:
            if table in components:
                self._announce(self._watched_changes(components, np.array([entity])))
                break
        return entity

    def spawn_many(self, count: int, components: ComponentsByTable, parents: Array | None) -> Array:
        parts = [
            SpawnPart(table, slice(None), table.prepare_many(component, count, self.duplicate))
            for table, component in components.items()
        ]
        return self.spawn_parts(count, parts, parents)

    def spawn_parts(self, count: int, parts: list[SpawnPart], parents: Array | None) -> Array:
        """As `spawn_many`, for entities that need not all have the same types, or a parent."""
        if not count:
            return np.zeros(0, np.int64)
        if parents is not None:
            self.ensure_hierarchy_component(distinct(parents[parents != 0]))
        entities = self._store.create_many(count, parts, parents)
        gains = []
        for table in self.hooks.watched:
            gainers = [entities[part.positions] for part in parts if part.table is table]
            if gainers:
                gains.append((table, np.sort(np.concatenate(gainers))))
        self._announce(gains)
        return entities

    def ensure_hierarchy_component(self, entities: Array) -> None:
        """Give those that lack it the component that the hierarchy needs."""
        table = self.table(self.hierarchy_component)
        lacking = entities[table.slot_of[self.rows_of(entities)] == 0]
        if len(lacking):
            self.add_many(lacking, [table.cls()])

    # Adding and removing components

    def add(self, entity: int, row: int, components: ComponentsByTable) -> None:
        """Give an entity what `complete` returned. To hooks, a replacement is a removal and an addition."""
        if not any(table in components for table in self.hooks.watched):
            self._store.attach(entity, row, components)
            return
        changes = self._watched_changes(components, np.array([entity]))
        with self._deferring_despawns():
            with self.hooks.removing():
                for change in changes:
                    self.hooks.call_on_remove(*change)
                self._store.attach(entity, row, components)
            self.hooks.announce(changes)

    def add_many(self, entities: Array, components: Iterable[Component]) -> None:
        """Check and complete these components, and give them to each of the entities."""
        additions = self._plan_additions(entities, components)
        watched = [addition for addition in additions if addition.table in self.hooks.watched]
        changes = [(addition.table, np.sort(addition.entities)) for addition in watched]
        with self._deferring_despawns():
            with self.hooks.removing():
                for change in changes:
                    self.hooks.call_on_remove(*change)
                with self._store.changing():
                    for table, ids, rows, prepared in reversed(additions):  # what others need comes first
                        table.attach_many(ids, rows, prepared, spawning=False)
            self.hooks.announce(changes)

    def _plan_additions(self, entities: Array, components: Iterable[Component]) -> list[_BulkAdd]:
        """Everything that can be refused is refused here, before the world is touched."""
        rows = self.rows_of(entities)
        requested = [each.copied() if isinstance(each, Many) else each for each in components]
        ordered = np.sort(entities)
        repeated = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(repeated):
            raise EngineError(f"{self._store.describe(repeated.item(0))} is in the list twice")
        additions = []
        for index, (table, component) in enumerate(self.complete(requested, bulk=True).items()):
            # The defaults of required components come last, and go only to those that lack one.
            chosen = slice(None) if index < len(requested) else table.slot_of[rows] == 0
            chosen_rows = rows[chosen]
            prepared = table.prepare_many(component, len(chosen_rows), self.duplicate)
            if len(chosen_rows):
                additions.append(_BulkAdd(table, entities[chosen], chosen_rows, prepared))
        return additions

    def remove(self, entity: int, row: int, table: ComponentTable) -> None:
        if not table.on_remove:
            self._store.detach(entity, row, table)
            return
        with self._deferring_despawns(), self.hooks.removing():
            self.hooks.call_on_remove(table, np.array([entity]))
            if table.slot_at[row]:
                self._store.detach(entity, row, table)

    def remove_many(self, entities: Array, tables: list[ComponentTable]) -> None:
        """Take these components off the entities. Those that are gone, or lack one, are passed over."""
        entities = distinct(entities)
        rows = self._store.rows.directory.rows_of(entities)
        for table in tables:
            self.check_removal(table, rows[table.slot_of[rows] != 0], tables)
        with self._deferring_despawns(), self.hooks.removing():
            while self._call_on_remove(tables, entities):
                pass  # a hook may have added one
            with self._store.changing():
                for table in sorted(tables, key=lambda table: -len(table.requires)):
                    having = table.slot_of[rows] != 0
                    if having.any():
                        table.detach_many(entities[having], rows[having], despawning=False)

    def replace_class(self, old: type, new: type) -> None:
        """Give the entities that have a component one of its new definition instead."""
        store = self._store
        old_table = store.tables.get(old)
        if old_table is None:
            return
        entities, rows = store.members(old_table)
        components = list(map(self.converted, old_table.components(entities.tolist(), rows)))
        store.record_changes()
        table = store.add_table(new)
        with store.changing():
            old_table.detach_many(entities, rows, despawning=False)
            store.drop_table(old_table)
            for entity, row, component in zip(entities.tolist(), rows.tolist(), components, strict=True):
                table.attach(entity, row, component)
        store.forget_changes()
        self.hooks.replace(old_table, table)
        for needed in map(self.table, table.requires):
            self.add_many(entities[needed.slot_of[rows] == 0], [needed.cls()])

    # Despawning

    def is_leaving(self, entity: int) -> bool:
        """Whether the entity goes when the present system returns, by itself or with an ancestor."""
        if not self.despawning:
            return False
        rows = self._store.rows
        row = rows.directory.row_of(entity)
        while row and rows.id_at[row] not in self.despawning:
            row = rows.links.parent[row]
        return bool(row)

    def destroy(self, entity: int) -> None:
        """Despawn an entity and its descendants now, if it is still there."""
        store = self._store
        row = store.rows.directory.row_of(entity)
        family = store.rows.family(row, _FEW_DESPAWNS + 1) if store.rows.links.first_child[row] else (row,)
        if len(family) > _FEW_DESPAWNS or self._has_remove_hooks(family):
            self.destroy_many(np.array([entity]))
        elif row:
            for member in reversed(family):
                store.erase(member)

    def destroy_many(self, entities: Array) -> None:
        """As `destroy`, for many. They go even if a hook raises."""
        with self._deferring_despawns(), self.hooks.removing():
            doomed = self._families(entities)
            try:
                while self._call_despawn_hooks(doomed):
                    doomed = self._families(entities)  # the hooks may have changed them
            except BaseException:
                doomed = self._families(entities)
                raise
            finally:
                self._erase(doomed)

    def _erase(self, rows: Array) -> None:
        """Remove the entities of these distinct rows, which include all their children."""
        store = self._store
        if len(rows) > _FEW_DESPAWNS or np.count_nonzero(store.rows.tree.first_child.take(rows)):
            store.erase_many(rows)
        else:
            for row in rows.tolist():
                store.erase(row)

    def _families(self, entities: Array) -> Array:
        """The rows of those that exist, and of their descendants."""
        rows = self._store.rows
        if len(entities) == 1:
            row = rows.directory.row_of(entities.item())
            if not rows.links.first_child[row]:
                return np.array([row] if row else [], np.int32)
        roots = distinct(rows.directory.rows_of(entities))
        roots = roots[roots != 0]
        return rows.families(roots) if len(roots) else roots

    def _call_despawn_hooks(self, rows: Array) -> bool:
        """Call `on_remove` for every component of these rows. Returns whether any hook was called."""
        tables = [table for table in self.hooks.watched if table.count and table.on_remove]
        if not tables:
            return False
        return self._call_on_remove(tables, np.sort(self._store.rows.ids[rows]))

    def _call_on_remove(self, tables: list[ComponentTable], entities: Array) -> bool:
        """Returns whether any hook was called."""
        was_called = False
        for table in tables:
            was_called |= self.hooks.call_on_remove(table, entities)
        return was_called

    def flush(self) -> None:
        """Carry out what was put off while a system ran."""
        store = self._store
        if store.has_outgrown and not store.view_holders:
            store.release_outgrown()
        if self.deleted:
            self.despawning.singles += sorted(self.deleted)
            self.deleted.clear()
        if self.despawning.singles or self.despawning.batches:
            self._despawn_deferred()

    def _despawn_deferred(self) -> None:
        while self.despawning.singles or self.despawning.batches:
            waiting = self.despawning
            self.despawning = IdBuffer()
            if len(waiting) <= _FEW_DESPAWNS and not any(table.count for table in self.hooks.watched):
                for entity in waiting.take().tolist():
                    self.destroy(entity)
            else:
                self.destroy_many(waiting.take())

    # Hooks

    @contextmanager
    def announcing_at_end(self) -> Iterator[None]:
        """Hold the add hooks back, so that they see the whole of a scene, with its references and parents."""
        outer = self.hooks.hold()
        try:
            yield
        finally:
            with self._deferring_despawns():
                self.hooks.release_held(outer)

    def _watched_changes(self, tables: Container[ComponentTable], entities: Array) -> list[Change]:
        return [(table, entities) for table in self.hooks.watched if table in tables]

    def _announce(self, gains: list[Change]) -> None:
        with self._deferring_despawns():
            self.hooks.announce(gains)

    def _has_remove_hooks(self, rows: Iterable[int]) -> bool:
        for table in self.hooks.watched:
            if table.count and table.on_remove and any(map(table.slot_at.__getitem__, rows)):
                return True
        return False

    @contextmanager
    def _deferring_despawns(self) -> Iterator[None]:
        """Make the block's despawns wait until it ends, or until the system that it is in returns."""
        was_in_system = self.in_system
        try:
            self.in_system = True
            yield
        finally:
            self.in_system = was_in_system
        if not was_in_system:
            self._despawn_deferred()
