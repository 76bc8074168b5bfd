"""The entities that have some components and lack others, kept up to date from the journal."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.ecs.guards import collection_paused
from engine.ecs.storage.arrays import NO_IDS, NONE, Index, compact
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.store import Store
from engine.ecs.storage.table import ComponentTable
from engine.maths.vec import Array

_FEW = 200
"""Up to so many changes are made one by one, and the stretches between them copied whole."""


class Selection:
    """`entities` in id order, and their `rows`. Both are replaced, never edited, when they change.

    It hears only of the types that it names, and looks only at the entities that changed in those.
    """

    def __init__(
        self, store: Store, having: Sequence[ComponentTable], without: Sequence[ComponentTable]
    ) -> None:
        self.entities: Array = NO_IDS
        self.rows: Array = NONE
        self._store, self._having, self._without = store, having, without
        self._tables = (*having, *without)
        self._epoch = self._version = self._own_version = self._since = -1
        self._slots: dict[ComponentTable, Index] = {}

    def refresh(self) -> None:
        store = self._store
        if store.unrecorded:
            store.record_changes()
        if self._version == store.version and self._epoch == store.epoch:
            return
        own_version = sum([table.version for table in self._tables])
        if not self._having:  # no table hears of every spawn
            own_version += 2 * store.rows.directory.last_id - store.rows.count
        epoch, self._epoch = self._epoch, -1  # if this is cut short, the next call starts afresh
        if epoch != store.epoch:
            self._rebuild()
        elif own_version != self._own_version:
            self._catch_up()
        self._version, self._own_version, self._since = store.version, own_version, store.journal.now
        self._epoch = store.epoch

    def index_in(self, table: ColumnTable) -> Index:
        """The entities' slots in one of its tables, as a slice if they are a run."""
        if table not in self._slots:
            self._slots[table] = compact(table.slots(self.rows))
        return self._slots[table]

    def _matching(self, rows: Array) -> Array:
        matching = rows != 0
        for table in self._having:
            matching &= table.slot_of.take(rows) != 0
        for table in self._without:
            matching &= table.slot_of.take(rows) == 0
        return matching  # type: ignore[no-any-return]

    def _rebuild(self) -> None:
        store = self._store
        if self._having:
            entities, rows = store.members(min(self._having, key=lambda table: table.count))
        else:
            entities = store.rows.ids.take(rows := store.rows.directory.living())
        if len(self._tables) > 1 or self._without:
            matching = self._matching(rows)
            entities, rows = entities[matching], rows[matching]
        self._set(entities, rows)

    def _catch_up(self) -> None:
        fewest = min((table.count for table in self._having), default=1)
        if not (fewest or len(self.entities)):
            return
        if not self._having or self._since < self._store.journal.complete_from:
            return self._rebuild()
        between = self._store.journal.between
        news = [
            entities
            for table in self._tables
            for happening in ("gained", "lost", "replaced")
            for entities in between((happening, table.cls), self._since)
        ]
        if not news:
            return
        if sum(map(len, news)) > 2 * fewest:
            return self._rebuild()
        touched = np.concatenate(news)
        touched.sort()
        touched = touched[np.append(True, touched[1:] != touched[:-1])]
        rows, places = self._store.rows.directory.rows_of(touched), self.entities.searchsorted(touched)
        stays = self._matching(rows)
        was_here = self.entities.take(places, mode="clip") == touched if len(self.entities) else stays & False
        if stays.any() or was_here.any():
            self._splice(places[was_here], touched[stays], rows[stays])

    def _splice(self, gone: Array, entities: Array, rows: Array) -> None:
        """Take out the places `gone`, and put in these entities."""
        last = not (len(entities) and len(self.entities)) or entities[0] > self.entities[-1]
        if last and len(gone) <= _FEW:
            stretches = list(map(slice, [0, *(gone + 1).tolist()], [*gone.tolist(), None]))
            pairs = (self.entities, entities), (self.rows, rows)
            self._set(*(np.concatenate([*(old[each] for each in stretches), new]) for old, new in pairs))
        else:
            kept = np.delete(self.entities, gone)
            places = kept.searchsorted(entities)
            self._set(np.insert(kept, places, entities), np.insert(np.delete(self.rows, gone), places, rows))

    def _set(self, entities: Array, rows: Array) -> None:
        entities.flags.writeable = False
        self.entities, self.rows, self._slots = entities, rows, {}


class Query(Selection):
    """A selection with `items`: `(entity, components)` for each entity. Its handles are made here."""

    def __init__(
        self, store: Store, wanted: int, having: Sequence[ComponentTable], without: Sequence[ComponentTable]
    ) -> None:
        super().__init__(store, having, without)
        self.items: list[tuple[int, tuple[Any, ...]]] = []
        self._wanted = having[:wanted]

    def _rebuild(self) -> None:
        super()._rebuild()
        self.items = self._items(self.entities, self.rows)

    def _splice(self, gone: Array, entities: Array, rows: Array) -> None:
        count, new = len(self.entities), self._items(entities, rows)
        super()._splice(gone, entities, rows)
        items, places = self.items, self.entities.searchsorted(entities)
        if len(gone) + len(new) <= _FEW:
            for place in reversed(gone.tolist()):
                del items[place]
            for place, item in zip(places.tolist(), new, strict=True):
                items.insert(place, item)
        else:
            order = np.insert(np.delete(np.arange(count), gone), places - np.arange(len(new)), -1)
            order[places] = np.arange(count, count + len(new))
            self.items = list(map((items + new).__getitem__, order.tolist()))

    def _items(self, entities: Array, rows: Array) -> list[tuple[int, tuple[Any, ...]]]:
        ids = entities.tolist()
        with collection_paused():
            found = [table.components(ids, rows) for table in self._wanted]
            return list(zip(ids, zip(*found, strict=True), strict=True))
