"""Every entity and component comes and goes through the store.

The sources of truth are `rows.ids`, each row's parent, each table's `slot_of` and the values. All else is
an index of those. So if a change is cut short, as by Ctrl-C, `repack` can build the rest again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from engine.ecs.guards import uninterrupted
from engine.ecs.journal import Journal
from engine.ecs.storage.arrays import SMALL
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.directory import Directory
from engine.ecs.storage.rows import EntityRows
from engine.ecs.storage.table import Component, ComponentTable, ObjectTable, Prepared
from engine.maths.vec import Array


class SpawnPart(NamedTuple):
    """One type of component, for some or all of the entities that are spawned together."""

    table: ComponentTable
    positions: Array | slice
    """Which of them get it."""
    prepared: Prepared


class EntityStore:
    """The rows and the tables of one world. Its callers check the arguments, and call the hooks."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.rows = EntityRows()
        self.tables: dict[type, ComponentTable] = {}
        self.column_tables: list[ColumnTable] = []
        self.column_table_of: dict[type, ColumnTable] = {}
        self.names: dict[int, str] = {}
        self.named: dict[str, int] = {}
        self.view_holders = 0
        """Systems and columns blocks now running, which may hold views of the arrays."""
        self.has_outgrown = False
        """Whether a table has grown while there were view holders, so that `release_outgrown` is due."""
        self.unrecorded = False
        """Whether some table has changes that have yet to be written to the journal."""
        self.version = 0
        """It rises whenever changes are written to the journal."""
        self.epoch = 0
        """It rises when rows or slots change with no entry in the journal. Every cache is then stale."""
        self.reparentings = 0
        """It rises with each `set_parent`, which the journal doesn't record."""
        self.cached_columns: dict[object, Any] = {}
        """What the function of this name keeps. A table clears it when it replaces or gathers an array."""
        self.columns_cached_at = (0, 0)
        """The version and the epoch for which that holds."""
        self._needs_recycling = False
        self._identity = object()

    def add_table(self, cls: type) -> ComponentTable:
        table: ComponentTable
        if hasattr(cls, "__columns__"):
            table = ColumnTable(cls, len(self.rows.ids), self)
            self.column_tables.append(table)
            self.column_table_of[cls] = table
        else:
            table = ObjectTable(cls, len(self.rows.ids))
        self.tables[cls] = table
        return table

    def drop_table(self, table: ComponentTable) -> None:
        del self.tables[table.cls]
        self.column_tables = [other for other in self.column_tables if other is not table]
        self.column_table_of.pop(table.cls, None)
        self.epoch += 1

    def tables_of(self, row: int) -> list[ComponentTable]:
        """The tables of the components that a row has."""
        return [table for table in self.tables.values() if table.slot_at[row]]

    def members(self, table: ComponentTable) -> tuple[Array, Array]:
        """The entities that have a component, in id order, and their rows."""
        rows = table.rows(self.rows)
        entities = self.rows.ids.take(rows)
        if (entities[1:] > entities[:-1]).all():
            return entities, rows
        order = entities.argsort(kind="stable")
        return entities[order], rows[order]

    def describe(self, entity: int) -> str:
        """An entity as error messages name it."""
        name = self.names.get(entity)
        return f"entity {entity}" if name is None else f"entity {entity} ({name!r})"

    def rename(self, entity: int, name: str | None) -> None:
        if entity in self.names:
            del self.named[self.names.pop(entity)]
        if name is not None:
            self.names[entity] = name
            self.named[name] = entity

    # One entity. These spell out what `changing` does, because a context manager would be slower.

    def create(self, components: dict[ComponentTable, Component], name: str | None, parent_row: int) -> int:
        """Make an entity, and return its id."""
        rows = self.rows
        if rows.places.end == len(rows.ids) and not rows.places.spare:
            self._make_room(1)
        entity = rows.directory.last_id + 1
        self.unrecorded = True
        try:
            row = rows.places.take()
            for table, component in components.items():
                table.place(entity, row, component)
            if parent_row:
                rows.set_parent(row, parent_row)
            if name is not None:
                self.rename(entity, name)
            rows.directory.append(row)
            rows.id_at[row] = entity
            rows.count += 1
        except BaseException:
            self.repack()
            raise
        return entity

    def attach(self, entity: int, row: int, components: dict[ComponentTable, Component]) -> None:
        """Add components, or replace those of their types."""
        self.unrecorded = True
        try:
            for table in reversed(components):  # what the others need comes first
                table.attach(entity, row, components[table])
        except BaseException:
            self.repack()
            raise

    def detach(self, entity: int, row: int, table: ComponentTable) -> None:
        self.unrecorded = True
        self._needs_recycling = True
        try:
            table.detach(entity, row, despawning=False)
        except BaseException:
            self.repack()
            raise

    def set_parent(self, row: int, parent_row: int) -> None:
        try:
            self.rows.set_parent(row, parent_row)
        except BaseException:
            self.repack()
            raise
        self.reparentings += 1

    def erase(self, row: int) -> None:
        """Remove an entity that has no children."""
        rows = self.rows
        self.unrecorded = True
        self._needs_recycling = True
        entity = rows.id_at[row]
        try:
            rows.id_at[row] = 0
            for table in self.tables.values():
                if table.slot_at[row]:
                    table.detach(entity, row, despawning=True)
            if rows.links.parent[row]:
                rows.set_parent(row, 0)
            if entity in self.names:
                self.rename(entity, None)
            rows.directory.remove(entity)
            rows.released.singles.append(row)
            rows.count -= 1
        except BaseException:
            self.repack()
            raise

    # Many entities

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For a change of several steps. If it is cut short, the indices are built again."""
        self.unrecorded = True
        self._needs_recycling = True
        try:
            yield
        except BaseException:
            self.repack()
            raise

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """For a change that systems must not be told of. The epoch stays if it changes only values."""
        if self.unrecorded:
            self.record_changes()
        try:
            yield
        except BaseException:
            self.repack()
            raise
        buffers = [buffer for table in self.tables.values() for _, buffer in table.changes]
        if any(buffer.singles or buffer.batches for buffer in buffers):
            self._needs_recycling = True
            self.forget_changes()

    def create_many(self, count: int, parts: list[SpawnPart], parents: Array | None) -> Array:
        """Make `count` entities, and return their ids. `parents` holds ids too, with 0 for none."""
        rows = self.rows
        first = rows.directory.last_id + 1
        entities = np.arange(first, first + count)
        with self.changing():
            new_rows = self.take_rows(count)
            for table, positions, prepared in parts:
                table.attach_many(entities[positions], new_rows[positions], prepared, spawning=True)
            if parents is not None:
                rows.relink(new_rows, rows.directory.rows_of(parents))
            rows.directory.append_many(new_rows)
            rows.ids[new_rows] = entities
            rows.count += count
        return entities

    def take_rows(self, count: int) -> Array:
        """Reserve rows for new entities."""
        places = self.rows.places
        if places.end + count - places.spare > len(self.rows.ids):
            self._make_room(count)
        return places.take_many(count)

    def erase_many(self, doomed: Array) -> None:
        """Remove the entities of these distinct rows, which include all their children."""
        rows = self.rows
        entities = rows.ids.take(doomed)
        parents = rows.tree.parent.take(doomed)
        with self.changing():
            rows.ids[doomed] = 0
            self._detach_all(entities, doomed)
            if parents.any():
                under_survivors = doomed[rows.ids.take(parents) != 0]
                rows.relink(under_survivors, np.zeros_like(under_survivors))
                rows.tree.parent[doomed] = 0
                rows.tree.first_child[doomed] = 0
            if self.names:
                self._forget_names(entities)
            rows.directory.remove_many(entities)
            rows.released.batches.append(doomed)
            rows.count -= len(doomed)

    def _detach_all(self, entities: Array, rows: Array) -> None:
        for table in self.tables.values():
            if not table.count:
                continue
            has_one = table.slot_of.take(rows) != 0
            if not has_one.any():
                continue
            if has_one.all():
                table.detach_many(entities, rows, despawning=True)
            else:
                table.detach_many(entities[has_one], rows[has_one], despawning=True)

    def _forget_names(self, entities: Array) -> None:
        if len(entities) > len(self.names):
            entities = np.intersect1d(list(self.names), entities)
        for entity in entities.tolist():
            self.rename(entity, None)

    def reset_entities(self, entities: Array, parents: Array, last_id: int) -> bool:
        """Have just these entities, under these parents. Returns whether they or their parents were others.

        Those that stay keep their rows and components. It is for a block of `restoring`.
        """
        rows = self.rows
        living = rows.directory.living()
        is_same = len(living) == len(entities) and (rows.ids.take(living) == entities).all()
        entity_rows = living if is_same else self._replace_entities(living, entities)
        if not is_same or last_id != rows.directory.last_id:
            rows.directory = Directory(entities, entity_rows, last_id)
            self.epoch += 1
        moved = np.flatnonzero(rows.ids.take(rows.tree.parent.take(entity_rows)) != parents)
        if len(moved):
            rows.relink(entity_rows[moved], rows.directory.rows_of(parents[moved]))
            self.epoch += 1
        return not is_same or len(moved) > 0

    def reset_names(self, names: dict[int, str]) -> None:
        """Have just these names. It is for a block of `restoring`."""
        if self.names != names:
            self.names = dict(names)
            self.named = {name: entity for entity, name in names.items()}
            self.epoch += 1

    def _replace_entities(self, living: Array, entities: Array) -> Array:
        """Erase the `living` rows that aren't of these entities, and add the missing. Returns their rows."""
        rows = self.rows
        entity_rows = rows.directory.rows_of(entities)
        stays = np.zeros(rows.places.end, np.bool_)
        stays[entity_rows] = True
        stays[0] = True
        orphans = entity_rows[~stays[rows.tree.parent[entity_rows]]]
        rows.relink(orphans, np.zeros_like(orphans))
        self.erase_many(living[~stays[living]])
        missing = entity_rows == 0
        entity_rows[missing] = self.take_rows(int(missing.sum()))
        rows.ids[entity_rows] = entities
        rows.count = len(entities)
        return entity_rows

    # Upkeep

    def structure(self) -> tuple[int, ...]:
        """Something that changes whenever an entity or a component comes or goes, or a parent changes."""
        if self.unrecorded:
            self.record_changes()
        versions = sum(table.version for table in self.tables.values())
        return self.rows.directory.last_id, self.rows.count, versions, self.reparentings, self.epoch

    def hierarchy_version(self) -> object:
        """It changes whenever an entity comes or goes, or a parent changes. No other store has it."""
        return self._identity, self.rows.directory.last_id, self.rows.count, self.reparentings, self.epoch

    def record_changes(self) -> None:
        """Tell the journal what the tables have gained and lost."""
        journal = self.journal
        for cls, table in self.tables.items():
            for happening, buffer in table.changes:
                if buffer.singles or buffer.batches:
                    table.version += 1
                    journal.write((happening, cls), buffer.take())
        journal.now += 1
        self.version += 1
        self.unrecorded = False

    def forget_changes(self) -> None:
        """Drop the unrecorded changes, after one that systems must not be told of, such as a restore."""
        for table in self.tables.values():
            for _, buffer in table.changes:
                if buffer:
                    table.version += 1
                    buffer.clear()
        self.epoch += 1

    def release_outgrown(self) -> None:
        """Carry over the edits made through views of arrays that have since been outgrown."""
        for table in self.column_tables:
            while table.outgrown:
                table.release(table.outgrown.pop(0))
        self.has_outgrown = False

    def maintain(self) -> None:
        """Between ticks: close the holes once they are half of the rows, and reuse or give back the room."""
        rows = self.rows
        if rows.places.end > 2 * rows.count + SMALL:
            self.repack()
            return
        if rows.directory.size > 4 * rows.count + SMALL:
            living = rows.directory.living()
            rows.directory = Directory(rows.ids.take(living), living, rows.directory.last_id)
        for table in self.column_tables:
            if table.end > SMALL:
                self._maintain_table(table)
            if table.count and not self._needs_recycling:
                for name in table.pools:
                    if table.pools[name].has_doubled:
                        table.prune_pools(always=False)
        if self._needs_recycling:
            self._recycle()

    def repack(self) -> None:
        """Renumber the rows in id order with no holes, and build every index again."""
        with uninterrupted():
            old = self.rows
            living = np.flatnonzero(old.ids[: old.places.end])
            living = living[old.ids[living].argsort(kind="stable")]
            entities = old.ids[living]
            self.rows = EntityRows(entities, old.ids[old.tree.parent[living]], old.directory.last_id)
            for table in self.tables.values():
                having = np.flatnonzero(table.slot_of[living]).astype(np.int32)
                table.repack(entities[having], living[having], having + 1, self.rows)
            row_of = self.rows.directory.row_of
            self.names = {entity: name for entity, name in self.names.items() if row_of(entity)}
            self.named = {name: entity for entity, name in self.names.items()}
            self.epoch += 1
            self._needs_recycling = False

    def _maintain_table(self, table: ColumnTable) -> None:
        if table.is_badly_packed(self.rows.places.end):
            with uninterrupted():
                entities, rows = self.members(table)
                table.repack(entities, rows, rows, self.rows)
                self.epoch += 1
        elif table.is_nearly_full:
            with uninterrupted():
                table.grow_a_column()

    def _recycle(self) -> None:
        """Free the rows and slots that were vacated. Nothing may hold a view of them."""
        with self.changing():
            for table in self.column_tables:
                table.recycle()
            self.rows.places.give_back(self.rows.released.take())
        self._needs_recycling = False

    def _make_room(self, count: int) -> None:
        rows = self.rows
        if self._needs_recycling and not self.view_holders:
            self._recycle()
        if rows.places.end + count - rows.places.spare > len(rows.ids):
            with uninterrupted():
                rows.grow(count)
                for table in self.tables.values():
                    table.grow_rows(len(rows.ids), rows.places.end)

    def note_growth(self) -> bool:
        """A table asks, as it grows, whether running code may hold views of its arrays."""
        self.has_outgrown |= self.view_holders > 0
        return self.view_holders > 0
