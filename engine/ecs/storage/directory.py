"""From an entity's id to its row, with no Python object for each entity."""

from bisect import bisect_left

import numpy as np

from engine.ecs.storage.arrays import NO_IDS, NONE, capacity_for, enlarged, zeros
from engine.maths.vec import Array


class Directory:
    """Ids only rise, so one array has the rows in id order.

    It starts with those of the long-lived ids, which are found by bisection. From the first recent
    id on, each has the next place, found by subtraction. A dead id has row 0.
    """

    def __init__(self, entities: Array = NO_IDS, rows: Array = NONE, last_id: int = 0) -> None:
        self.last_id = last_id
        """The highest id that was ever given out."""
        mostly_alive = last_id - entities < 2 * np.arange(len(entities), 0, -1)
        older = int(mostly_alive.argmax()) if mostly_alive.any() else len(entities)
        self._older = entities[:older].astype(np.int64)
        self._older_view = self._older.data
        self._first_recent = int(entities[older]) if older < len(entities) else last_id + 1
        self._shift = self._first_recent - older
        self.size = last_id + 1 - self._shift
        self._rows = zeros(capacity_for(2 * self.size), np.int32)
        self._rows[:older], self._rows[entities[older:] - self._shift] = rows[:older], rows[older:]
        self._view = self._rows.data

    def row_of(self, entity: int) -> int:
        """The entity's row, or 0 if there is no such entity."""
        if entity >= self._first_recent:
            return self._view[entity - self._shift] if entity <= self.last_id else 0
        at = bisect_left(self._older_view, entity)
        return self._view[at] if at < len(self._older) and self._older_view[at] == entity else 0

    def rows_of(self, entities: Array) -> Array:
        """The entities' rows; 0 for any that does not exist."""
        places, known = self._places(entities)
        rows: Array = self._rows.take(places, mode="clip") * known
        return rows

    def living(self) -> Array:
        """Every entity's row, in id order."""
        rows = self._rows[: self.size]
        living: Array = rows[rows != 0]
        return living

    def enter(self, row: int) -> None:
        """Give the next id this row."""
        if self.size == len(self._rows):
            self._make_room(1)
        self._view[self.size] = row
        self.size += 1
        self.last_id += 1

    def enter_many(self, rows: Array) -> None:
        self._make_room(len(rows))
        self._rows[self.size : self.size + len(rows)] = rows
        self.size += len(rows)
        self.last_id += len(rows)

    def strike(self, entity: int) -> None:
        """Note that a living entity has gone."""
        recent = entity >= self._first_recent
        self._view[entity - self._shift if recent else bisect_left(self._older_view, entity)] = 0

    def strike_many(self, entities: Array) -> None:
        self._rows[self._places(entities)[0]] = 0

    def _places(self, entities: Array) -> tuple[Array, Array]:
        places, known = entities - self._shift, entities <= self.last_id
        older = np.flatnonzero(entities < self._first_recent)
        if len(older):
            places[older] = found = self._older.searchsorted(entities[older])
            known[older] = len(self._older) and self._older.take(found, mode="clip") == entities[older]
        return places, known

    def _make_room(self, count: int) -> None:
        if self.size + count > len(self._rows):
            self._rows = enlarged(self._rows, capacity_for(self.size + count), self.size)
            self._view = self._rows.data
