"""The entities that have some components and lack others, kept up to date from the journal."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.ecs.guards import collection_paused
from engine.ecs.storage.arrays import NO_IDS, NO_ROWS, Index, compact
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.splicing import EntityList, filter_rows, sort_out_changes, splice
from engine.ecs.storage.store import EntityStore
from engine.ecs.storage.table import Component, ComponentTable
from engine.maths.vec import Array

_FEW_CHANGES = 200
"""This many changes or fewer are made to a query's items one by one."""


class EntitySelection:
    """Some `entities` in id order, and their `rows`. A change replaces both arrays, and never edits them.

    It reads the journal only for the types that it names, and looks only at the entities that changed.
    """

    def __init__(
        self, store: EntityStore, having: Sequence[ComponentTable], without: Sequence[ComponentTable]
    ) -> None:
        self.entities: Array = NO_IDS
        self.rows: Array = NO_ROWS
        self.members: Any = None
        """What `tables.members` has made of these, until they change."""
        self.others: Any = None
        """What `each`'s Others has made of them, likewise."""
        self._store = store
        self._having = having
        self._without = without
        self._tables = (*having, *without)
        # How things stood at the last refresh.
        self._epoch = -1
        self._version = -1
        self._tables_version = -1
        self._since = -1
        self._slots: dict[ComponentTable, Index] = {}

    def refresh(self) -> None:
        """Bring `entities` and `rows` up to date. It costs little if nothing has changed."""
        store = self._store
        if store.unrecorded:
            store.record_changes()
        if self._version == store.version and self._epoch == store.epoch:
            return
        tables_version = sum([table.version for table in self._tables])
        if not self._having:  # any spawn or despawn may matter, and no table's version counts them all
            tables_version += 2 * store.rows.directory.last_id - store.rows.count
        epoch = self._epoch
        self._epoch = -1  # if this is cut short, the next call starts afresh
        if epoch != store.epoch:
            self._rebuild()
        elif tables_version != self._tables_version:
            self._apply_journal()
        self._version = store.version
        self._tables_version = tables_version
        self._since = store.journal.now
        self._epoch = store.epoch

    def index_in(self, table: ColumnTable) -> Index:
        """The entities' slots in one of its tables, as a slice if they are a run."""
        if table not in self._slots:
            self._slots[table] = compact(table.slots(self.rows))
        return self._slots[table]

    def _matching(self, rows: Array) -> Array:
        """Which of these rows belong in the selection."""
        matching: Array = rows != 0
        for table in self._having:
            matching &= table.slot_of.take(rows) != 0
        for table in self._without:
            matching &= table.slot_of.take(rows) == 0
        return matching

    def _rebuild(self) -> None:
        store = self._store
        if self._having:
            entities, rows = store.members(min(self._having, key=lambda table: table.count))
        else:
            rows = store.rows.directory.living()
            entities = store.rows.ids.take(rows)
        if len(self._tables) > 1 or self._without:
            matching = self._matching(rows)
            entities = entities[matching]
            rows = rows[matching]
        self._set(entities, rows)

    def _apply_journal(self) -> None:
        """Look again at the entities that have changed, or at all if that is quicker or the only way."""
        journal = self._store.journal
        smallest_count = min((table.count for table in self._having), default=1)
        if not (smallest_count or len(self.entities)):
            return
        if not self._having or self._since < journal.complete_from:
            self._rebuild()
            return
        changes: list[Array] = []
        for table in self._tables:
            for happening in ("gained", "lost", "replaced"):
                changes += journal.between((happening, table.cls), self._since)
        if sum(map(len, changes)) > 2 * smallest_count:
            self._rebuild()
        elif changes:
            self._recheck(np.concatenate(changes, dtype=np.int64))

    def _recheck(self, touched: Array) -> None:
        """Take these entities out, and put back those that match now. Some may be listed twice."""
        touched.sort()
        rows = self._store.rows.directory.rows_of(touched)
        for table in self._having:
            filter_rows(rows, table.slot_of, True)
        for table in self._without:
            filter_rows(rows, table.slot_of, False)
        gone = np.empty_like(touched)
        gone_count, joining_count = sort_out_changes(self.entities, EntityList(touched, rows), gone)
        if gone_count or joining_count:
            self._splice(gone[:gone_count], touched[:joining_count], rows[:joining_count])

    def _splice(self, gone: Array, entities: Array, rows: Array) -> None:
        """Take out the entities at the indices `gone`, and put in these."""
        count = len(self.entities) - len(gone) + len(entities)
        new = EntityList(np.empty(count, np.int64), np.empty(count, np.int32))
        splice(EntityList(self.entities, self.rows), gone, EntityList(entities, rows), new)
        self._set(*new)

    def _set(self, entities: Array, rows: Array) -> None:
        entities.flags.writeable = False
        self.entities = entities
        self.rows = rows
        self._slots = {}
        self.members = None
        self.others = None


class Query(EntitySelection):
    """A selection with `items`: `(entity, components)` for each entity.

    The components are those of the first `wanted` tables in `having`.
    """

    def __init__(
        self,
        store: EntityStore,
        wanted: int,
        having: Sequence[ComponentTable],
        without: Sequence[ComponentTable],
    ) -> None:
        super().__init__(store, having, without)
        self.items: list[tuple[int, tuple[Component, ...]]] = []
        self._wanted = having[:wanted]

    def _rebuild(self) -> None:
        super()._rebuild()
        self.items = self._items(self.entities, self.rows)

    def _splice(self, gone: Array, entities: Array, rows: Array) -> None:
        count = len(self.entities)
        new = self._items(entities, rows)
        super()._splice(gone, entities, rows)
        items = self.items
        indices = self.entities.searchsorted(entities)
        if len(gone) + len(new) <= _FEW_CHANGES:
            for index in reversed(gone.tolist()):
                del items[index]
            for index, item in zip(indices.tolist(), new, strict=True):
                items.insert(index, item)
        else:
            # For each item of the result, its index in `items + new`.
            order = np.insert(np.delete(np.arange(count), gone), indices - np.arange(len(new)), -1)
            order[indices] = np.arange(count, count + len(new))
            self.items = list(map((items + new).__getitem__, order.tolist()))

    def _items(self, entities: Array, rows: Array) -> list[tuple[int, tuple[Component, ...]]]:
        ids = entities.tolist()
        with collection_paused():
            components = [table.components(ids, rows) for table in self._wanted]
            return list(zip(ids, zip(*components, strict=True), strict=True))
