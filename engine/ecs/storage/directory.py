"""From an entity's id to its row, with no Python object for each entity."""

from bisect import bisect_left
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Ints, Longs
from engine.ecs.storage.arrays import NO_IDS, NO_ROWS, capacity_for, enlarged, lower_bound, zeros
from engine.maths.vec import Array

_GOLDEN_RATIO = 0x9E3779B9
"""Its fractional part, in 32 bits. Multiplying by it spreads any run of ids evenly over a hash table."""


class _Index(NamedTuple):
    """A directory, as its kernels take it."""

    older: Longs
    first_recent: int
    rows: Ints


class Directory:
    """Ids only rise, so one array has the rows in id order.

    It starts with those of the older, long-lived ids, which are found by bisection. From the first recent
    id on, each id has the next index, which is found by subtraction. A dead id has row 0.
    """

    def __init__(self, entities: Array = NO_IDS, rows: Array = NO_ROWS, last_id: int = 0) -> None:
        self.last_id = last_id
        """The highest id that was ever given out."""
        # An id counts as recent if more than half of the ids from it on are alive.
        mostly_alive = last_id - entities < 2 * np.arange(len(entities), 0, -1)
        older_count = int(mostly_alive.argmax()) if mostly_alive.any() else len(entities)
        self._older = entities[:older_count].astype(np.int64)
        self._older_view = self._older.data
        self._first_recent = int(entities[older_count]) if older_count < len(entities) else last_id + 1
        self._shift = self._first_recent - older_count
        """A recent id, less this, is its index."""
        self.size = last_id + 1 - self._shift
        """How many ids it lists, dead ones included."""
        self._rows = zeros(capacity_for(2 * self.size), np.int32)
        self._rows[:older_count] = rows[:older_count]
        self._rows[entities[older_count:] - self._shift] = rows[older_count:]
        self._make_views()

    def row_of(self, entity: int) -> int:
        """The entity's row, or 0 if there is no such entity."""
        if entity >= self._first_recent:
            return self._view[entity - self._shift] if entity <= self.last_id else 0
        index = bisect_left(self._older_view, entity)
        if index < len(self._older) and self._older_view[index] == entity:
            return self._view[index]
        return 0

    def rows_of(self, entities: Array) -> Array:
        """The entities' rows; 0 for any that does not exist."""
        rows = np.empty(entities.shape, np.int32)
        if rows.size:
            _look_up(self.index, self.last_id, entities.astype(np.int64, copy=False).ravel(), rows.ravel())
        return rows

    @cached_property
    def older_places(self) -> Array:
        """A hash table with one more than the index of each older id, and 0 where it is empty.

        It saves compiled systems the bisection. The older ids never change, so it can't go stale.
        """
        places = np.zeros(2 * len(self._older) + 1, np.int32)
        if len(self._older):
            _hash_older(self._older, places)
        return places

    def living(self) -> Array:
        """Every entity's row, in id order."""
        rows = self._rows[: self.size]
        living: Array = rows[rows != 0]
        return living

    def append(self, row: int) -> None:
        """Give the next id this row."""
        if self.size == len(self._rows):
            self._make_room(1)
        self._view[self.size] = row
        self.size += 1
        self.last_id += 1

    def append_many(self, rows: Array) -> None:
        self._make_room(len(rows))
        self._rows[self.size : self.size + len(rows)] = rows
        self.size += len(rows)
        self.last_id += len(rows)

    def remove(self, entity: int) -> None:
        """Note that a living entity has gone."""
        if entity >= self._first_recent:
            self._view[entity - self._shift] = 0
        else:
            self._view[bisect_left(self._older_view, entity)] = 0

    def remove_many(self, entities: Array) -> None:
        """Note that these living entities have gone."""
        _remove(self.index, entities)

    def _make_room(self, count: int) -> None:
        if self.size + count > len(self._rows):
            self._rows = enlarged(self._rows, capacity_for(self.size + count), self.size)
            self._make_views()

    def _make_views(self) -> None:
        self._view = self._rows.data
        self.index = _Index(self._older, self._first_recent, self._rows)


@kernel
def _look_up(index: _Index, last_id: int, entities: Longs, rows: Ints) -> None:
    for i, entity in enumerate(entities):
        place = _place_of(index, entity) if entity <= last_id else -1
        rows[i] = index.rows[place] if place >= 0 else 0


@kernel
def _remove(index: _Index, entities: Longs) -> None:
    for entity in entities:
        index.rows[_place_of(index, entity)] = 0


def _place_of(index: _Index, entity: int) -> int:
    """Where an id that has been given out is listed, or -1 if it is not."""
    if entity >= index.first_recent:
        return entity - index.first_recent + len(index.older)
    place = lower_bound(index.older, entity)
    return place if place < len(index.older) and index.older[place] == entity else -1


@kernel
def _hash_older(older: Longs, places: Ints) -> None:
    for index, entity in enumerate(older):
        bucket = _first_bucket(entity, len(places))
        while places[bucket]:
            bucket = _next_bucket(bucket, len(places))
        places[bucket] = index + 1


def find_row(entity: int, first_recent: int, older: Array, rows: Array, older_places: Array) -> int:
    """An entity's row, or 0. This is compiled into systems, with `rows` cut to the directory's size."""
    if entity >= first_recent:
        index = entity - first_recent + len(older)
        return int(rows[index]) if index < len(rows) else 0
    if entity <= 0:
        return 0
    bucket = _first_bucket(entity, len(older_places))
    while older_places[bucket]:
        index = int(older_places[bucket]) - 1
        if older[index] == entity:
            return int(rows[index])
        bucket = _next_bucket(bucket, len(older_places))
    return 0


def _first_bucket(entity: int, bucket_count: int) -> int:
    """The masks keep each product within 63 bits."""
    fraction = ((entity & 0x7FFF_FFFF) * _GOLDEN_RATIO) & 0xFFFF_FFFF
    return (fraction * bucket_count) >> 32


def _next_bucket(bucket: int, bucket_count: int) -> int:
    return bucket + 1 if bucket + 1 < bucket_count else 0
