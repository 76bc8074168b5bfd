"""Finding the edits to a table by comparing its columns with copies.

Games write to columns through raw numpy views, so no flag can be set as they do.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, Ints, Longs
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.store import EntityStore
from engine.maths.vec import Array

_BLOCK = 32
"""The count of words that are compared at once, with vector instructions. It divides any column's length."""

CopiedValues: TypeAlias = Array | list[object]
"""One field's values for some entities: an array, or a list if the field has a pool."""


class Baseline(NamedTuple):
    """How the copies differ from the table: all that a snapshot needs to keep of them."""

    unseen: Array
    """The entities that have no copy yet."""
    edited: Array
    values: dict[str, CopiedValues]
    """The copied values of the `edited` entities, by field."""


class _Comparison(NamedTuple):
    """A column and its copy, both seen as 64-bit words."""

    name: str
    column: Array
    words: Array
    copied_words: Array
    slot_bytes: int


class ColumnCopies:
    """Some fields of one table, as they were when last compared."""

    def __init__(self, store: EntityStore, table: ColumnTable, fields: tuple[str, ...]) -> None:
        self.table = table
        self.fields = fields
        """The fields that were asked for. With none, all are copied."""
        fields = fields or tuple(table.columns)
        self._store = store
        self._entities: Array = np.zeros(0, np.int64)
        """Whose values each slot of the copies holds."""
        self._copies = {name: table.arrays[name][:0] for name in fields}
        self._pooled = {name: pool.values.copy() for name, pool in table.pools.items() if name in fields}
        """What the indices in the copy of each pooled column stand for."""
        self._pool_versions = dict.fromkeys(self._pooled, -1)
        self._comparisons: list[_Comparison] = []
        self._packings = table.packings
        self._end = 0
        self._membership = (-1, -1)
        """The table's version and the store's epoch when the slots' owners were last compared."""

    def flag_changes(self, flags: Array) -> None:
        """Flag the rows that gained or lost the component, or whose values differ. Then copy them."""
        table = self.table
        self._follow_table(flags)
        if self._pooled:
            self._follow_pools()
        membership = table.version, self._store.epoch
        if membership != self._membership:
            self._flag_new_owners(flags)
            self._membership = membership
        if table.count:
            for _, _, words, copied_words, slot_bytes in self._comparisons:
                _flag_different(words, copied_words, slot_bytes, table.row_of, flags)

    def baseline(self) -> Baseline:
        """What has yet to be reported, for a snapshot."""
        self._follow_table(None)
        owners = self._owners()
        is_seen = (owners != 0) & (owners == self._entities)
        differs = np.zeros(len(owners), bool)
        for name in self._copies:
            column = self.table.arrays[name][: len(owners)]
            differs |= (_as_bytes(column) != _as_bytes(self._in_present_indices(name))).any(axis=1)
        slots = np.flatnonzero(is_seen & differs)
        values: dict[str, CopiedValues] = {name: copy[slots] for name, copy in self._copies.items()}
        for name, pooled in self._pooled.items():
            indices = self._copies[name][slots].tolist()
            values[name] = [pooled[index] for index in indices]
        return Baseline(owners[(owners != 0) & ~is_seen], owners[slots], values)

    def resume(self, baseline: Baseline) -> None:
        """Go on from a snapshot, whose world has just been restored."""
        table = self.table
        self.flag_changes(np.zeros(len(self._store.rows.ids), bool))
        slots = self._slots_of(baseline.edited)
        for name, copy in self._copies.items():
            values = baseline.values[name]
            copy[slots] = table.pools[name].indices(values) if name in self._pooled else values
        self._pooled = {name: table.pools[name].values.copy() for name in self._pooled}
        self._entities[self._slots_of(baseline.unseen)] = 0
        self._membership = (-1, -1)

    def _follow_table(self, flags: Array | None) -> None:
        """Give the copies the table's present slots and arrays."""
        table = self.table
        if table.gathered:
            table.write_back()
        if self._packings != table.packings:
            self._move_to_new_slots(flags)
        if self._end != table.end:
            self._resize()
        else:
            for comparison in self._comparisons:
                if comparison.column is not table.arrays[comparison.name]:
                    self._resize()
                    break

    def _follow_pools(self) -> None:
        """Give the copies the pools' present indices. That loses dropped values, so compare at once."""
        for name in self._pooled:
            pool = self.table.pools[name]
            if self._pool_versions[name] != pool.version:
                self._copies[name][:] = self._in_present_indices(name)
                self._pooled[name] = pool.values.copy()
                self._pool_versions[name] = pool.version

    def _in_present_indices(self, name: str) -> Array:
        """A field's copy, fit to compare with its column. A value that its pool has dropped becomes -1.

        A pool gives the index of a dropped value to a new one, so equal indices need not mean equal values.
        """
        copy = self._copies[name]
        if name not in self._pooled:
            return copy
        pooled = self._pooled[name]
        pool = self.table.pools[name]
        if pooled == pool.values[: len(pooled)]:
            return copy
        new_indices = np.array([*map(pool.find, pooled), -1], copy.dtype)
        translated: Array = new_indices[copy]
        return translated

    def _slot_count(self) -> int:
        """A table that has never been used ends at 1. Any other's end is a multiple of 256."""
        return self.table.end if self.table.end > 1 else 0

    def _resize(self) -> None:
        """Make the copies as long as the table, and compare them with its present arrays."""
        count = self._slot_count()
        self._entities = _resized(self._entities, count)
        self._comparisons = []
        for name in self._copies:
            column = self.table.arrays[name]
            copy = _resized(self._copies[name], count)
            self._copies[name] = copy
            words = column[:count].reshape(-1).view(np.int64)
            copied_words = copy.reshape(-1).view(np.int64)
            self._comparisons.append(_Comparison(name, column, words, copied_words, column.strides[0]))
        self._end = self.table.end

    def _move_to_new_slots(self, flags: Array | None) -> None:
        """Follow a repacking of the table, and flag the rows that it has dropped."""
        rows = self._store.rows.directory.rows_of(self._entities)
        new_slots = self.table.slot_of[rows]
        if flags is not None:
            flags[rows[new_slots == 0]] = True
        staying = np.flatnonzero(new_slots)
        count = self._slot_count()

        def moved(old: Array) -> Array:
            new = np.zeros((count, *old.shape[1:]), old.dtype)
            new[new_slots[staying]] = old[staying]
            return new

        self._entities = moved(self._entities)
        self._copies = {name: moved(copy) for name, copy in self._copies.items()}
        self._packings = self.table.packings
        self._end = 0
        self._membership = (-1, -1)

    def _flag_new_owners(self, flags: Array) -> None:
        """For each slot that has changed hands, flag the rows of its old entity and its new one."""
        rows = self._store.rows
        former = np.empty(len(self._entities), np.int64)
        count = _flag_other_entities(self.table.row_of, rows.ids, self._entities, flags, former)
        if count:
            former_rows = rows.directory.rows_of(former[:count])
            flags[former_rows] = True

    def _owners(self) -> Array:
        owners: Array = self._store.rows.ids[self.table.row_of[: len(self._entities)]]
        return owners

    def _slots_of(self, entities: Array) -> Array:
        return self.table.slots_of(self._store.rows.directory.rows_of(entities))


def _resized(array: Array, count: int) -> Array:
    resized = np.zeros((count, *array.shape[1:]), array.dtype)
    resized[: len(array)] = array[:count]
    return resized


def _as_bytes(column: Array) -> Array:
    """A row of bytes for each slot, so that a NaN equals itself."""
    slot_bytes = column.itemsize * int(np.prod(column.shape[1:]))
    return column.reshape(-1).view(np.uint8).reshape(len(column), slot_bytes)


@kernel
def _flag_other_entities(row_of: Ints, ids: Longs, entities: Longs, flags: Flags, former: Longs) -> int:
    """Flag the rows whose slots held another entity, and list those others. Returns how many there are."""
    count = 0
    for slot in range(len(entities)):
        row = row_of[slot]
        if ids[row] != entities[slot]:
            flags[row] = True
            if entities[slot]:
                former[count] = entities[slot]
                count += 1
            entities[slot] = ids[row]
    return count


@kernel
def _flag_different(words: Longs, copied: Longs, slot_bytes: int, row_of: Ints, flags: Flags) -> None:
    """Flag the rows of the slots that differ from the copy, and bring the copy up to date."""
    for start in range(0, len(words) - _BLOCK + 1, _BLOCK):
        difference = 0
        for offset in range(_BLOCK):
            difference |= words[start + offset] ^ copied[start + offset]
        if not difference:
            continue
        for word in range(start, start + _BLOCK):
            difference = words[word] ^ copied[word]
            if not difference:
                continue
            copied[word] = words[word]
            if slot_bytes % 8 == 0:
                flags[row_of[word * 8 // slot_bytes]] = True
                continue
            for byte in range(8):  # several slots share the word, and the lowest byte comes first
                if (difference >> 8 * byte) & 255:
                    flags[row_of[(word * 8 + byte) // slot_bytes]] = True
