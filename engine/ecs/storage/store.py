"""Entities and their components coming and going.

The facts are `rows.ids`, each row's parent, each table's `slot_of` and the values. All else is an
index of those, so after a change is cut short, `repack` can build it again.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from engine.ecs.guards import uninterrupted
from engine.ecs.journal import Happening, Journal
from engine.ecs.storage.arrays import SMALL, IdBuffer
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.directory import Directory
from engine.ecs.storage.rows import Rows
from engine.ecs.storage.table import ComponentTable, ObjectTable
from engine.maths.vec import Array


class Store:
    """Callers check their arguments, and call the hooks."""

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
        self.rows = Rows()
        self.tables: dict[type, ComponentTable] = {}
        self.column_tables: list[ColumnTable] = []
        self.names: dict[int, str] = {}
        self.named: dict[str, int] = {}
        self.borrowers = 0
        """Systems and columns blocks now running, which may hold views of the arrays."""
        self.has_outgrown = False
        self.unrecorded = False
        """Whether some table has changes that the journal has yet to hear of."""
        self.version = 0
        """It rises when the journal hears of any."""
        self.epoch = 0
        """It rises when rows or slots change with no word to the journal, so that no cache of them holds."""
        self.reparentings = 0
        self._unrecycled = False

    def add_table(self, cls: type) -> ComponentTable:
        table: ComponentTable
        if hasattr(cls, "__columns__"):
            table = ColumnTable(cls, len(self.rows.ids), self)
            self.column_tables.append(table)
        else:
            table = ObjectTable(cls, len(self.rows.ids))
        self.tables[cls] = table
        return table

    def drop_table(self, table: ComponentTable) -> None:
        del self.tables[table.cls]
        self.column_tables = [each for each in self.column_tables if each is not table]
        self.epoch += 1

    def tables_of(self, row: int) -> list[ComponentTable]:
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
        name = self.names.get(entity)
        return f"entity {entity}" if name is None else f"entity {entity} ({name!r})"

    def rename(self, entity: int, name: str | None) -> None:
        if entity in self.names:
            del self.named[self.names.pop(entity)]
        if name is not None:
            self.names[entity], self.named[name] = name, entity

    # One entity

    def create(self, components: dict[ComponentTable, Any], name: str | None, above: int) -> int:
        rows = self.rows
        if rows.places.end == len(rows.ids) and not rows.places.spare:
            self._make_room(1)
        entity, self.unrecorded = rows.directory.last_id + 1, True
        try:
            row = rows.places.take()
            for table, component in components.items():
                table.place(entity, row, component)
            if above:
                rows.set_parent(row, above)
            if name is not None:
                self.rename(entity, name)
            rows.directory.enter(row)
            rows.id_at[row] = entity
            rows.count += 1
        except BaseException:
            self.repack()
            raise
        return entity

    def attach(self, entity: int, row: int, components: dict[ComponentTable, Any]) -> None:
        """Add components, or replace those of their types."""
        self.unrecorded = True
        try:
            for table in reversed(components):  # what the others need comes first
                table.attach(entity, row, components[table])
        except BaseException:
            self.repack()
            raise

    def detach(self, entity: int, row: int, table: ComponentTable) -> None:
        self.unrecorded = self._unrecycled = True
        try:
            table.detach(entity, row, despawning=False)
        except BaseException:
            self.repack()
            raise

    def set_parent(self, row: int, above: int) -> None:
        try:
            self.rows.set_parent(row, above)
        except BaseException:
            self.repack()
            raise
        self.reparentings += 1

    def erase(self, row: int) -> None:
        """Remove an entity that has no children."""
        rows, self.unrecorded, self._unrecycled = self.rows, True, True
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
            rows.directory.strike(entity)
            rows.released.singles.append(row)
            rows.count -= 1
        except BaseException:
            self.repack()
            raise

    # Many entities

    @contextmanager
    def changing(self) -> Iterator[None]:
        """For a change of several steps. If it is cut short, the indices are built again."""
        self.unrecorded = self._unrecycled = True
        try:
            yield
        except BaseException:
            self.repack()
            raise

    def create_many(self, count: int, prepared: dict[ComponentTable, Any], parents: Array | None) -> Array:
        rows, first = self.rows, self.rows.directory.last_id + 1
        entities = np.arange(first, first + count)
        with self.changing():
            new = self.take_rows(count)
            for table, each in prepared.items():
                table.attach_many(entities, new, each, spawning=True)
            if parents is not None:
                rows.relink(new, rows.directory.rows_of(parents))
            rows.directory.enter_many(new)
            rows.ids[new] = entities
            rows.count += count
        return entities

    def take_rows(self, count: int) -> Array:
        places = self.rows.places
        if places.end + count - places.spare > len(self.rows.ids):
            self._make_room(count)
        return places.take_many(count)

    def erase_many(self, doomed: Array) -> None:
        """Remove the entities of these distinct rows, which include all their children."""
        rows = self.rows
        entities, parents = rows.ids.take(doomed), rows.tree.parent.take(doomed)
        with self.changing():
            rows.ids[doomed] = 0
            for table in self.tables.values():
                if table.count and (having := table.slot_of.take(doomed) != 0).any():
                    own = (entities, doomed) if having.all() else (entities[having], doomed[having])
                    table.detach_many(*own, despawning=True)
            if parents.any():
                tops = doomed[rows.ids.take(parents) != 0]
                rows.relink(tops, np.zeros_like(tops))
                rows.tree.parent[doomed] = rows.tree.first_child[doomed] = 0
            if self.names:
                few = len(entities) <= len(self.names)
                for entity in (
                    entities.tolist() if few else np.intersect1d(list(self.names), entities).tolist()
                ):
                    self.rename(entity, None)
            rows.directory.strike_many(entities)
            rows.released.batches.append(doomed)
            rows.count -= len(doomed)

    def become(self, entities: Array, parents: Array, last_id: int, names: dict[int, str]) -> None:
        """Have just these entities, under these parents. Those that stay keep their rows and components."""
        rows = self.rows
        living = rows.directory.living()
        if len(living) == len(entities) and (rows.ids.take(living) == entities).all():
            own = living
        else:
            own = rows.directory.rows_of(entities)
            stays = np.zeros(rows.places.end, np.bool_)
            stays[own] = stays[0] = True
            orphans = own[~stays[rows.tree.parent[own]]]
            rows.relink(orphans, np.zeros_like(orphans))
            self.erase_many(living[~stays[living]])
            missing = own == 0
            own[missing] = self.take_rows(int(missing.sum()))
            rows.ids[own], rows.count = entities, len(entities)
        if own is not living or last_id != rows.directory.last_id:
            rows.directory = Directory(entities, own, last_id)
        moved = np.flatnonzero(rows.ids.take(rows.tree.parent.take(own)) != parents)
        if len(moved):
            rows.relink(own[moved], rows.directory.rows_of(parents[moved]))
        self.names, self.named = dict(names), {name: entity for entity, name in names.items()}

    # Upkeep

    def structure(self) -> tuple[int, ...]:
        """Something that changes whenever an entity or a component comes or goes, or a parent changes."""
        if self.unrecorded:
            self.record_changes()
        versions = sum(table.version for table in self.tables.values())
        return self.rows.directory.last_id, self.rows.count, versions, self.reparentings, self.epoch

    def record_changes(self) -> None:
        """Tell the journal what the tables have gained and lost."""
        journal = self.journal
        for cls, table in self.tables.items():
            piles: tuple[tuple[Happening, IdBuffer], ...]
            piles = ("gained", table.gained), ("lost", table.lost), ("replaced", table.replaced)
            for happening, pile in piles:
                if pile.singles or pile.batches:
                    table.version += 1
                    journal.write((happening, cls), pile.take())
        journal.now += 1
        self.version, self.unrecorded = self.version + 1, False

    def forget_changes(self) -> None:
        """After a change that is no news to systems, such as a restore."""
        for table in self.tables.values():
            table.gained, table.lost, table.replaced = IdBuffer(), IdBuffer(), IdBuffer()
        self.epoch += 1

    def repay(self) -> None:
        """Carry over the edits made through views of arrays that have since been outgrown."""
        for table in self.column_tables:
            while table.outgrown:
                table.take_back(table.outgrown.pop(0))
        self.has_outgrown = False

    def tidy(self) -> None:
        """Between ticks: close the holes once they are half of the rows, and reuse or give back the room."""
        rows = self.rows
        if rows.places.end > 2 * rows.count + SMALL:
            return self.repack()
        if rows.directory.size > 4 * rows.count + SMALL:
            living = rows.directory.living()
            rows.directory = Directory(rows.ids.take(living), living, rows.directory.last_id)
        for table in self.column_tables:
            if table.end > SMALL:
                self._find_room_for(table)
            if table.pools and table.count and not self._unrecycled:
                table.prune_pools(always=False)
        if self._unrecycled:
            self._recycle()

    def repack(self) -> None:
        """Renumber the rows in id order with no holes, and build every index again from the facts."""
        with uninterrupted():
            old = self.rows
            living = np.flatnonzero(old.ids[: old.places.end])
            living = living[old.ids[living].argsort(kind="stable")]
            entities = old.ids[living]
            self.rows = Rows(entities, old.ids[old.tree.parent[living]], old.directory.last_id)
            for table in self.tables.values():
                having = np.flatnonzero(table.slot_of[living]).astype(np.int32)
                table.repack(entities[having], living[having], having + 1, self.rows)
            self.names = {e: name for e, name in self.names.items() if self.rows.directory.row_of(e)}
            self.named = {name: entity for entity, name in self.names.items()}
            self.epoch, self._unrecycled = self.epoch + 1, False

    def _find_room_for(self, table: ColumnTable) -> None:
        if table.is_badly_packed(self.rows.places.end):
            with uninterrupted():
                entities, rows = self.members(table)
                table.repack(entities, rows, rows, self.rows)
                self.epoch += 1
        elif table.is_nearly_full:
            with uninterrupted():
                table.grow_a_column()

    def _recycle(self) -> None:
        with self.changing():
            for table in self.column_tables:
                table.recycle()
            self.rows.places.give_back(self.rows.released.take())
        self._unrecycled = False

    def _make_room(self, count: int) -> None:
        rows = self.rows
        if self._unrecycled and not self.borrowers:
            self._recycle()
        if rows.places.end + count - rows.places.spare > len(rows.ids):
            with uninterrupted():
                rows.grow(count)
                for table in self.tables.values():
                    table.grow_rows(len(rows.ids), rows.places.end)

    def note_growth(self) -> bool:
        """A table asks, as it grows, whether running code may hold views of its arrays."""
        self.has_outgrown |= self.borrowers > 0
        return self.borrowers > 0
