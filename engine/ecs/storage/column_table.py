"""The arrays behind one type of column component."""

import math
import struct
import sys
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import numpy as np

from engine.compiler.runtime.arrays import distinct
from engine.ecs.storage.arrays import (
    MEDIUM,
    SMALL,
    FreeList,
    IdBuffer,
    Index,
    Layout,
    capacity_for,
    compact,
    enlarged,
    zeros,
)
from engine.ecs.storage.column import Column, ColumnValue, FieldBatch, Many
from engine.ecs.storage.gathered import GatheredColumn, GatheredEnumColumn, gather_column
from engine.ecs.storage.pool import Pool
from engine.ecs.storage.rows import EntityRows
from engine.ecs.storage.table import Component, ComponentTable, Duplicator
from engine.maths.vec import Array

_ROW = "(row)"
"""The array of each slot's row, under a name that no field can have."""
_DEFAULTS_AT_ONCE = 256
"""New slots are filled with the defaults in runs of this length."""


class TableOwner(Protocol):
    """What a table needs of its store."""

    rows: EntityRows

    def note_growth(self) -> bool:
        """Hear that a table has grown. Returns whether running code may hold views of its old arrays."""


class _SlotViews(dict[int, Array]):
    """The view of each slot of a vector column, kept because making one costs as much as using it."""

    __slots__ = ("_column",)

    def __init__(self, column: Array) -> None:
        self._column = column

    def __missing__(self, slot: int) -> Array:
        view: Array = self._column[slot]
        self[slot] = view
        return view


def _nonzero_defaults(columns: dict[str, Column], defaults: dict[str, ColumnValue]) -> dict[str, Array]:
    """The defaults that must be written to a new array, since their bytes are not all zero."""
    nonzero: dict[str, Array] = {}
    for name, value in defaults.items():
        if not columns[name].pooled and value is not None and any(np.array(value, float).tobytes()):
            nonzero[name] = np.array(value, columns[name].dtype)
    return nonzero


def _has_room_for_attributes(cls: type) -> bool:
    """Whether a component's class has a `__dict__`, or `__slots__` besides those of ColumnComponent."""
    other_bases = [base for base in cls.__mro__[:-1] if "_slot" not in vars(base)]
    return bool(cls.__dictoffset__) or any(vars(base).get("__slots__") for base in other_bases)


class ColumnTable(ComponentTable):
    """The columns of one component type: its fields, then `__scratch__` space that systems derive.

    While the component is rare, its slots are packed together, and cost memory only for those who
    have it. Once it is common, the table is *aligned*: each entity's slot is its row, so that sweeps
    over several tables move through all of them in step. A free slot holds the defaults.
    """

    end: int
    """One past the highest slot in use, or a little more."""
    row_of: Array
    """Each slot's row, or 0 for a free slot."""
    _vacated: dict[int, int]
    """Slots by entity. One that gets the component back gets its slot back, as in an aligned table."""

    def __init__(self, cls: type, capacity: int, owner: TableOwner) -> None:
        super().__init__(cls, capacity)
        self.owner = owner
        self.columns: dict[str, Column] = self.cls.__columns__
        self.aligned: bool = self.cls.__aligned__
        self.packings = 0
        """It rises whenever the slots are renumbered."""
        self.pools: dict[str, Pool] = {}
        self._layout: Layout = {}
        self._packers: dict[str, tuple[Callable[..., None], int]] = {}
        """For each vector field, a function that writes one value into a buffer, and its size in bytes."""
        for name, column in self.columns.items():
            self._layout[name] = (column.dtype, column.shape)
            if column.pooled:
                members = column.field.shape.choices if column.is_enum else ()
                self.pools[name] = Pool(self.cls.__defaults__.get(name), members)
            if column.shape:
                packer = struct.Struct(f"{column.shape[0]}{np.dtype(column.dtype).char}")
                self._packers[name] = (packer.pack_into, packer.size)
        self._layout[_ROW] = (np.int32, ())
        self._layout |= self.cls.__scratch__
        self._defaults = _nonzero_defaults(self.columns, self.cls.__defaults__)
        # A handle that can hold attributes of its own must outlive the last reference to it.
        self._may_drop_handles = not _has_room_for_attributes(cls)
        self._newest_entity = 0
        self._turnover = 0
        """How many slots have been recycled since the pools were last pruned."""
        self._start_afresh(SMALL)

    def __getitem__(self, name: str) -> Array:
        """A whole column, by slot, with any edits to its gathered copies written back."""
        for copy in self.gathered:
            if copy.name == name:
                copy.push(self.arrays[name])
        return self.arrays[name]

    def checked(self, name: str, value: ColumnValue) -> ColumnValue:
        """A value for a field, checked and converted as a handle would."""
        return self.cls._check(name, value)

    def slots(self, rows: Array) -> Array:
        """The slots of rows that all have one."""
        return rows if self.aligned else self.slot_of.take(rows)

    def slots_of(self, rows: Array) -> Array:
        """The slots of any rows; 0 for those that have none."""
        slots: Array = self.slot_of.take(rows)
        return slots

    def rows(self, all_rows: EntityRows) -> Array:
        rows = self.row_of[: self.end]
        occupied: Array = rows[rows != 0]
        return occupied

    # Handles

    def component(self, entity: int, row: int) -> Component:
        handle = self.objects.get(entity)
        if handle is None:
            handle = object.__new__(self.cls)
            handle._table = self
            handle._slot = self.slot_at[row]
            handle._values = None
            self.objects[entity] = handle
        return handle

    def components(self, entities: list[int], rows: Array) -> list[Component]:
        return list(map(self.component, entities, rows.tolist()))

    def is_taken(self, component: Component) -> bool:
        return component._values is None

    def _release_handle(self, entity: int, *, despawning: bool) -> None:
        """A removed component keeps its values. That of a despawned entity keeps just the id, for errors."""
        handle = self.objects.get(entity)
        if handle is not None:
            values = None if despawning else handle._public_values()
            handle._table = None
            handle._slot = entity
            handle._values = values
            del self.objects[entity]

    # Adding and removing components

    def place(self, entity: int, row: int, component: Component) -> None:
        if self.aligned:
            slot = row
        elif entity in self._vacated:
            slot = self._vacated.pop(entity)
        else:
            slot = self._free_slots.take()
        if slot >= self.end:
            self._prepare(slot + 1)
        self._bind(entity, slot, component)
        self._row_at[slot] = row
        self.slot_at[row] = slot
        self.count += 1
        self.gained.singles.append(entity)

    def attach(self, entity: int, row: int, component: Component) -> None:
        if slot := self.slot_at[row]:
            self._release_handle(entity, despawning=False)
            self._reset(slot)
            self._bind(entity, slot, component)
            self.replaced.singles.append(entity)
            return
        # A slot that was vacated, and not yet recycled, still holds its old values.
        if self.aligned and self.released and row < self.end:
            self._reset(row)
        elif entity in self._vacated:
            self._reset(self._vacated[entity])
        self.place(entity, row, component)

    def _bind(self, entity: int, slot: int, handle: Component) -> None:
        """Write a component's values over the defaults, and make it the handle of that slot."""
        pools = self.pools
        packers = self._packers
        objects = self.objects
        for name, value in handle._values.items():
            if name in packers:
                pack, size = packers[name]
                pack(self._buffers[name], slot * size, *value)
            elif name in pools:
                self._direct[name][slot] = pools[name].index(value)
            else:
                self._direct[name][slot] = 0 if value is None else value
        for copy in self.gathered:
            copy.pull(self.arrays[copy.name], slot)
        # Most spawned handles are never used again, and keeping them would set off full garbage collections.
        # So the previous one is dropped, and is put back only if something else kept it alive.
        if self._newest_entity in objects:
            survivor = weakref.ref(objects.pop(self._newest_entity))()
            if survivor is not None:
                objects[self._newest_entity] = survivor
        objects[entity] = handle
        handle._table = self
        handle._slot = slot
        handle._values = None
        if self._may_drop_handles:
            self._newest_entity = entity

    def prepare_many(self, component: Component, count: int, duplicate: Duplicator) -> FieldBatch:
        if isinstance(component, Many):
            return component.checked(count)
        return FieldBatch(shared=duplicate(component)._values, per_entity={})

    def attach_many(self, entities: Array, rows: Array, prepared: FieldBatch, *, spawning: bool) -> None:
        slots = self.slot_of[rows]
        had = slots != 0
        is_unused = self._free_slots.end == 1
        if not self.aligned and is_unused and self.suits_alignment(len(rows), rows.max()):
            self.aligned = True
        if self._vacated:
            slots[~had] = [self._vacated.pop(entity, 0) for entity in entities[~had].tolist()]
        new = slots == 0
        slots[new] = rows[new] if self.aligned else self._free_slots.take_many(int(new.sum()))
        self._prepare(slots.max() + 1)
        index = compact(slots)
        if not spawning:
            for entity in self._with_objects(entities[had]):
                self._release_handle(entity, despawning=False)
            if had.any() or self.released:
                self._reset(index)
        self.write(index, prepared)
        self.row_of[index] = rows
        self.slot_of[rows] = slots
        self._note_attached(entities, had)

    def write(self, slots: Index, batch: FieldBatch) -> None:
        """Store checked values in these slots."""
        for name, value in batch.shared.items():
            if name in self.pools:
                value = self.pools[name].index(value)
            self.arrays[name][slots] = 0 if value is None else value
        for name, values in batch.per_entity.items():
            self.arrays[name][slots] = self.pools[name].indices(values) if name in self.pools else values
        for copy in self.gathered:
            copy.pull(self.arrays[copy.name], np.r_[slots] if isinstance(slots, slice) else slots)

    def detach(self, entity: int, row: int, *, despawning: bool) -> None:
        if entity in self.objects:
            self._release_handle(entity, despawning=despawning)
        slot = self.slot_at[row]
        self.slot_at[row] = 0
        self._row_at[slot] = 0
        self.count -= 1
        self.released.singles.append(slot)
        if not (despawning or self.aligned):
            self._vacated[entity] = slot
        self.lost.singles.append(entity)

    def detach_many(self, entities: Array, rows: Array, *, despawning: bool) -> None:
        for entity in self._with_objects(entities):
            self._release_handle(entity, despawning=despawning)
        slots = self.slots(rows)
        self.slot_of[rows] = 0
        self.row_of[slots] = 0
        self.count -= len(rows)
        self.released.batches.append(slots)
        if not (despawning or self.aligned):
            self._vacated.update(zip(entities.tolist(), slots.tolist(), strict=True))
        self.lost.batches.append(entities)

    def _reset(self, slots: Index | int) -> None:
        """Put the defaults back. Wide scratch columns are left, since flags say when those hold."""
        for name, array in self.arrays.items():
            if name in self.columns or (array.ndim == 1 and name != _ROW):
                array[slots] = self._defaults.get(name, 0)

    # Gathered copies

    def gather(self, name: str, slots: Array) -> GatheredColumn:
        """Copy some slots of a column into one array, which handles then use until `release`."""
        is_only_writer = self._has_no_views(name)
        column = self[name]
        copy: GatheredColumn
        if self.columns[name].is_enum:
            copy = GatheredEnumColumn(name, column, slots, self.pools[name], partial(self.checked, name))
        else:
            spares = self._spares.setdefault(name, [])
            copy = gather_column(name, column, slots, spares, is_only_writer=is_only_writer)
        self.gathered.append(copy)
        self._redirect(name)
        return copy

    def _has_no_views(self, name: str) -> bool:
        """Whether nothing outside the table holds a column. Each view of it holds a reference to it."""
        views = self._direct[name]
        if isinstance(views, _SlotViews):
            views.clear()
        return not self.is_gathered(name) and self._reference_count(name) == self._counts_without_views[name]

    def _reference_count(self, name: str) -> int:
        return sys.getrefcount(self.arrays[name])

    def is_gathered(self, name: str) -> bool:
        """Whether a gathered copy stands in for this column."""
        return self.access[name] is not self._direct[name]

    def write_back(self) -> None:
        """Bring the arrays up to date with the edits to their gathered copies."""
        for copy in self.gathered:
            copy.push(self.arrays[copy.name])

    def release(self, copy: GatheredColumn) -> None:
        """Write a gathered copy's edits back, and stop using it. Raises if one of them was invalid."""
        if copy not in self.gathered:  # the table was repacked after an interruption
            return
        column = self.arrays[copy.name]
        copies = [other for other in self.gathered if other.name == copy.name]
        for other in copies:
            other.push(column, last=len(copies) == 1)
        self.gathered.remove(copy)
        self._redirect(copy.name)
        for other in copies:
            if other is not copy:
                other.pull(column)
        if copy.error:
            raise copy.error

    def _redirect(self, name: str) -> None:
        """Point handles at the newest copy of a column. Each copy falls back on the one before it."""
        self.access[name] = self._direct[name]
        for copy in self.gathered:
            if copy.name == name:
                copy.fallback = self.access[name]
                self.access[name] = copy

    # Growing and packing

    def suits_alignment(self, count: int, rows: int) -> bool:
        """Whether the table should be aligned, if `count` of so many rows have the component.

        It takes a quarter of the rows to become aligned, but only a sixteenth to stay so. That gap
        keeps a table from changing back and forth.
        """
        if self.cls.__aligned__:
            return True
        if self.aligned:
            return count >= rows / 16
        return count >= max(SMALL, rows / 4)

    def is_badly_packed(self, rows: int) -> bool:
        """Whether its alignment should change, or most of its slots are holes."""
        if self.aligned != self.suits_alignment(self.count, rows):
            return True
        return not self.aligned and self.end > 2 * self.count + SMALL

    def recycle(self) -> None:
        """Make the vacated slots free. Nothing may hold a view of them."""
        if self.released:
            slots = self.released.take()
            free = slots[self.row_of[slots] == 0]
            self._reset(free)
            self._turnover += len(slots)
            if not self.aligned:
                self._free_slots.give_back(distinct(free))
                self._vacated = {}
        if self.pools:
            self.prune_pools(always=2 * self._turnover > self.count)

    def prune_pools(self, *, always: bool) -> None:
        """Let go of shared values that no entity has: always, or when their number has doubled."""
        for name, pool in self.pools.items():
            if pool.has_doubled or (always and pool.can_shrink):
                pool.prune(self[name][: self.end][self.row_of[: self.end] != 0])
        if always:
            self._turnover = 0

    @property
    def is_nearly_full(self) -> bool:
        """Whether it is time for `grow_a_column`."""
        return self._capacity >= MEDIUM and self.end > self._capacity * 3 // 4

    def grow_a_column(self) -> None:
        """A table that is nearly full moves one column a tick, so that no tick moves them all."""
        name = next(name for name, array in self.arrays.items() if len(array) == self._capacity)
        self._enlarge(name, capacity_for(self._capacity + 1))

    def repack(self, entities: Array, rows: Array, new_rows: Array, all_rows: EntityRows) -> None:
        self.write_back()
        old_arrays = self.arrays
        old_slots = self.slot_of[rows]
        self.count = len(entities)
        self.aligned = self.suits_alignment(self.count, all_rows.places.end)
        new_slots = new_rows if self.aligned else np.arange(1, self.count + 1, dtype=np.int32)
        end = new_slots.max(initial=0) + 1
        self._start_afresh(capacity_for(end))
        self._prepare(end)
        self._free_slots.end = 1 if self.aligned else end

        index = compact(new_slots)
        for name, array in old_arrays.items():
            values = array.take(old_slots, 0)
            if name in self._defaults or values.view(np.uint8).any():  # unwritten zeros take no memory
                self.arrays[name][index] = values
        self.row_of[index] = new_rows
        self.slot_of = zeros(len(all_rows.ids), np.int32)
        self.slot_of[new_rows] = new_slots
        self.slot_at = self.slot_of.data
        self._rebind_handles(entities, new_slots)
        self.prune_pools(always=True)

    def _rebind_handles(self, entities: Array, slots: Array) -> None:
        """Point the handles of these entities at these slots, and release all others."""
        holders = np.fromiter(self.objects, np.int64, len(self.objects))
        stays = np.isin(holders, entities)
        for entity in holders[~stays].tolist():
            self._release_handle(entity, despawning=True)
        self.objects = dict(self.objects)  # a dict never shrinks by itself
        handle_slots = slots[entities.searchsorted(holders[stays])]
        for handle, slot in zip(self.objects.values(), handle_slots.tolist(), strict=True):
            handle._table = self
            handle._slot = slot
            handle._values = None

    def _start_afresh(self, capacity: int) -> None:
        """Make empty arrays, and forget all that referred to the old ones."""
        self.arrays = {name: zeros(capacity, dtype, shape) for name, (dtype, shape) in self._layout.items()}
        self.access: dict[str, Any] = {}
        """What handles read and write, by slot: each column, or the gathered copy that stands in for it."""
        self._direct: dict[str, Any] = {}
        """Each column, in the form that is quickest to index with one slot."""
        self._buffers: dict[str, memoryview] = {}
        self._counts_without_views: dict[str, int] = {}
        """Each column's reference count when it was new. Versions of Python count differently."""
        self.end = 1
        self._capacity = capacity
        self._free_slots = FreeList()
        self.gathered: list[GatheredColumn] = []
        """The copies that stand in for its columns, oldest first."""
        self.outgrown: list[GatheredColumn] = []
        """Those of the copies that are whole, outgrown arrays, of which running code may hold views."""
        self.released = IdBuffer()
        """Slots that were vacated, and wait until nothing can hold a view of them."""
        self._spares: dict[str, list[Array]] = {}
        self._vacated = {}
        self.packings += 1
        for name in self.arrays:
            self._make_views(name)

    def _make_views(self, name: str) -> None:
        """Make the table's own views of a new array. The caller must hold no reference to it."""
        array = self.arrays[name]
        if name == _ROW:
            self.row_of = array
            self._row_at = array.data
        elif name in self.columns:
            self._buffers[name] = array.data
            self._direct[name] = _SlotViews(array) if array.ndim > 1 else array.data
            self._redirect(name)
            del array  # it would be counted
            self._counts_without_views[name] = self._reference_count(name)

    def _prepare(self, end: int) -> None:
        """Make the slots before `end` ready for use."""
        if end <= self.end:
            return
        end = math.ceil(end / _DEFAULTS_AT_ONCE) * _DEFAULTS_AT_ONCE
        if end > self._capacity:
            self.write_back()
            for name in [name for name, array in self.arrays.items() if len(array) < end]:
                self._enlarge(name, capacity_for(end))
        for name, value in self._defaults.items():
            self.arrays[name][self.end : end] = value
        self.end = end

    def _enlarge(self, name: str, capacity: int) -> None:
        """Move a column to a larger array.

        Running code may hold views of the old one, which then stands in for the column until it returns.
        """
        old = self.arrays[name][: self.end]
        self.arrays[name] = enlarged(old, capacity, self.end)
        self._capacity = min(map(len, self.arrays.values()))
        if self.count and name in self.columns and name not in self.pools and self.owner.note_growth():
            copy = GatheredColumn(name, np.arange(self.end, dtype=np.int32), old, old.copy())
            self.gathered.insert(0, copy)  # beneath any earlier copy, whose slots handles must go on using
            self.outgrown.append(copy)
        self._make_views(name)
