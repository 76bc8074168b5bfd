"""The arrays behind one type of column component."""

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
from engine.ecs.storage.column import Batch, Column, Many
from engine.ecs.storage.loans import Loan, MemberLoan, borrow
from engine.ecs.storage.pool import Pool
from engine.ecs.storage.rows import Rows
from engine.ecs.storage.table import ComponentTable
from engine.maths.vec import Array

_ROW = "(row)"
"""The array of each slot's row, under a name that no field can have."""
_RUN = 256
"""Slots get their defaults so many at a time."""


class Owner(Protocol):
    """What a table needs of its store."""

    rows: Rows

    def note_growth(self) -> bool: ...


class _Views(dict[int, Array]):
    """The view of each slot of a vector column, kept because making one costs as much as using it."""

    __slots__ = ("_column",)

    def __init__(self, column: Array) -> None:
        self._column = column

    def __missing__(self, slot: int) -> Array:
        view: Array = self._column[slot]
        self[slot] = view
        return view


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

    def __init__(self, cls: Any, capacity: int, owner: Owner) -> None:
        super().__init__(cls, capacity)
        self.columns: dict[str, Column] = cls.__columns__
        self.pools = {
            name: Pool(cls.__defaults__.get(name), column.field.shape.choices if column.is_enum else ())
            for name, column in self.columns.items()
            if column.pooled
        }
        self.aligned: bool = cls.__aligned__
        self.loans: list[Loan] = []
        self.outgrown: list[Loan] = []
        """Those of the loans that are whole arrays, of which running code may hold views."""
        self.released = IdBuffer()
        """Slots that were vacated, and wait until nothing can hold a view of them."""
        self.owner = owner
        self._layout: Layout = {name: (c.dtype, c.shape) for name, c in self.columns.items()}
        self._layout |= {_ROW: (np.int32, ())} | cls.__scratch__
        self._defaults: dict[str, Any] = {
            name: np.array(value, self.columns[name].dtype)
            for name, value in cls.__defaults__.items()
            if name not in self.pools and value is not None and np.array(value, float).tobytes().strip(b"\0")
        }
        # A handle that can hold attributes of its own must outlive the last reference to it.
        self._disposable = not cls.__dictoffset__ and not any(
            vars(base).get("__slots__") for base in cls.__mro__[:-1] if "_slot" not in vars(base)
        )
        formats = {
            n: struct.Struct(f"{c.shape[0]}{np.dtype(c.dtype).char}")
            for n, c in self.columns.items()
            if c.shape
        }
        self._packers = {name: (each.pack_into, each.size) for name, each in formats.items()}
        self._newest = self._turnover = 0
        self.packings = 0
        """It rises whenever the slots are dealt out afresh."""
        self._spares: dict[str, list[Array]] = {}
        self._start(SMALL)

    def __getitem__(self, name: str) -> Array:
        """A whole column, by slot."""
        for loan in self.loans:
            if loan.name == name:
                loan.push(self.arrays[name])
        return self.arrays[name]

    def checked(self, name: str, value: Any) -> Any:
        """A value for a field, tidied as a handle would."""
        return self.cls._check(name, value)

    def slots(self, rows: Array) -> Array:
        """The slots of rows that all have one."""
        return rows if self.aligned else self.slot_of.take(rows)

    def slots_of(self, rows: Array) -> Array:
        """The slots of any rows; 0 for those that have none."""
        slots: Array = self.slot_of.take(rows)
        return slots

    def rows(self, among: Rows) -> Array:
        rows: Array = self.row_of[: self.end]
        return rows[rows != 0]  # type: ignore[no-any-return]

    # Handles

    def component(self, entity: int, row: int) -> Any:
        handle = self.objects.get(entity)
        if handle is None:
            handle = object.__new__(self.cls)
            handle._table, handle._slot, handle._values = self, self.slot_at[row], None
            self.objects[entity] = handle
        return handle

    def components(self, entities: list[int], rows: Array) -> list[Any]:
        return list(map(self.component, entities, rows.tolist()))

    def is_taken(self, component: Any) -> bool:
        return component._values is None

    def _release_handle(self, entity: int, *, despawning: bool) -> None:
        """A removed component keeps its values. That of a despawned entity keeps just the id, for errors."""
        handle = self.objects.get(entity)
        if handle is not None:
            values = None if despawning else handle._public_values()
            handle._table, handle._slot, handle._values = None, entity, values
            del self.objects[entity]

    # Coming and going

    def place(self, entity: int, row: int, component: Any) -> None:
        slot = row if self.aligned else self._vacated.pop(entity, 0) or self._places.take()
        if slot >= self.end:
            self._prepare(slot + 1)
        self._bind(entity, slot, component)
        self._row_at[slot] = row
        self.slot_at[row] = slot
        self.count += 1
        self.gained.singles.append(entity)

    def attach(self, entity: int, row: int, component: Any) -> None:
        if slot := self.slot_at[row]:
            self._release_handle(entity, despawning=False)
            self._reset(slot)
            self._bind(entity, slot, component)
            self.replaced.singles.append(entity)
            return
        if self.aligned and self.released and row < self.end:
            self._reset(row)
        elif entity in self._vacated:
            self._reset(self._vacated[entity])
        self.place(entity, row, component)

    def _bind(self, entity: int, slot: int, handle: Any) -> None:
        """Write a component's values over the defaults, and make it the handle of that slot."""
        arrays, pools, packers, objects = self.arrays, self.pools, self._packers, self.objects
        for name, value in handle._values.items():
            if name in packers:
                pack, size = packers[name]
                pack(self._buffers[name], slot * size, *value)
            else:
                self._direct[name][slot] = (
                    pools[name].index(value) if name in pools else 0 if value is None else value
                )
        for loan in self.loans:
            loan.pull(arrays[loan.name], slot)
        # Most spawned handles are never used again. Kept, they would set off full garbage collections.
        if self._newest in objects and (held := weakref.ref(objects.pop(self._newest))()) is not None:
            objects[self._newest] = held
        objects[entity] = handle
        handle._table, handle._slot, handle._values = self, slot, None
        if self._disposable:
            self._newest = entity

    def prepare_many(self, given: Any, count: int, duplicate: Callable[[Any], Any]) -> Batch:
        return given.checked(count) if isinstance(given, Many) else Batch(duplicate(given)._values, {})

    def attach_many(self, entities: Array, rows: Array, prepared: Batch, *, spawning: bool) -> None:
        slots = self.slot_of[rows]
        had = slots != 0
        if not self.aligned and self._places.end == 1 and self.suits_alignment(len(rows), rows.max()):
            self.aligned = True
        if self._vacated:
            slots[~had] = [self._vacated.pop(entity, 0) for entity in entities[~had].tolist()]
        new = slots == 0
        slots[new] = rows[new] if self.aligned else self._places.take_many(int(new.sum()))
        self._prepare(slots.max() + 1)
        index = compact(slots)
        if not spawning:
            for entity in self._held_among(entities[had]):
                self._release_handle(entity, despawning=False)
            if had.any() or self.released:
                self._reset(index)
        self.write(index, prepared)
        self.row_of[index] = rows
        self.slot_of[rows] = slots
        self._note_many(entities, had)

    def write(self, slots: Index, batch: Batch) -> None:
        arrays, pools = self.arrays, self.pools
        for name, value in batch.shared.items():
            arrays[name][slots] = pools[name].index(value) if name in pools else 0 if value is None else value
        for name, values in batch.each.items():
            arrays[name][slots] = pools[name].indices(values) if name in pools else values
        for loan in self.loans:
            loan.pull(arrays[loan.name], np.r_[slots] if isinstance(slots, slice) else slots)

    def detach(self, entity: int, row: int, *, despawning: bool) -> None:
        if entity in self.objects:
            self._release_handle(entity, despawning=despawning)
        slot = self.slot_at[row]
        self.slot_at[row] = self._row_at[slot] = 0
        self.count -= 1
        self.released.singles.append(slot)
        if not (despawning or self.aligned):
            self._vacated[entity] = slot
        self.lost.singles.append(entity)

    def detach_many(self, entities: Array, rows: Array, *, despawning: bool) -> None:
        for entity in self._held_among(entities):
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

    # Lending

    def lend(self, name: str, slots: Array) -> Loan:
        alone, column = self._is_unseen(name), self[name]
        if self.columns[name].is_enum:
            loan: Loan = MemberLoan(name, column, slots, self.pools[name], partial(self.checked, name))
        else:
            loan = borrow(name, column, slots, self._spares.setdefault(name, []), alone=alone)
        self.loans.append(loan)
        self._redirect(name)
        return loan

    def _is_unseen(self, name: str) -> bool:
        """Whether no one holds a view of a column. Each view holds a reference to it."""
        if isinstance(views := self._direct[name], _Views):
            views.clear()
        return (
            not self.is_lent(name) and sys.getrefcount(self.arrays[name]) == 4
        )  # three of ours, and the call's

    def is_lent(self, name: str) -> bool:
        return self.access[name] is not self._direct[name]

    def catch_up(self) -> None:
        """Bring the arrays up to date with what has been edited on loan."""
        for loan in self.loans:
            loan.push(self.arrays[loan.name])

    def take_back(self, loan: Loan) -> None:
        if loan not in self.loans:  # the table was repacked after an interruption
            return
        others = [other for other in self.loans if other.name == loan.name and other is not loan]
        for each in self.loans:
            if each.name == loan.name:
                each.push(self.arrays[loan.name], last=not others)
        self.loans.remove(loan)
        self._redirect(loan.name)
        for other in others:
            other.pull(self.arrays[loan.name])
        if loan.fault:
            raise loan.fault

    def _redirect(self, name: str) -> None:
        self.access[name] = self._direct[name]
        for loan in self.loans:
            if loan.name == name:
                loan.fallback, self.access[name] = self.access[name], loan

    # Room

    def suits_alignment(self, count: int, rows: int) -> bool:
        """The gap between the two shares keeps a table from changing back and forth."""
        return self.cls.__aligned__ or count >= (rows / 16 if self.aligned else max(SMALL, rows / 4))

    def is_badly_packed(self, rows: int) -> bool:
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
                self._places.give_back(distinct(free))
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
        return self._capacity >= MEDIUM and self.end > self._capacity * 3 // 4

    def grow_a_column(self) -> None:
        """A table that is nearly full moves one column a tick, so that no tick moves them all."""
        name = next(name for name, array in self.arrays.items() if len(array) == self._capacity)
        self._move(name, capacity_for(self._capacity + 1))

    def repack(self, entities: Array, rows: Array, new_rows: Array, among: Rows) -> None:
        self.catch_up()
        old, slots = self.arrays, self.slot_of[rows]
        self.count = len(entities)
        self.aligned = self.suits_alignment(self.count, among.places.end)
        new_slots = new_rows if self.aligned else np.arange(1, self.count + 1, dtype=np.int32)
        end = new_slots.max(initial=0) + 1
        self._start(capacity_for(end))
        self._prepare(end)
        self._places.end, index = 1 if self.aligned else end, compact(new_slots)
        for name, array in old.items():
            values = array.take(slots, 0)
            if name in self._defaults or values.view(np.uint8).any():
                self.arrays[name][index] = values
        self.row_of[index] = new_rows
        self.slot_of = zeros(len(among.ids), np.int32)
        self.slot_of[new_rows] = new_slots
        self.slot_at = self.slot_of.data
        held = np.fromiter(self.objects, np.int64, len(self.objects))
        for entity in held[~np.isin(held, entities)].tolist():
            self._release_handle(entity, despawning=True)
        self.objects = dict(self.objects)  # a dict never shrinks by itself
        kept = new_slots[entities.searchsorted(np.fromiter(self.objects, np.int64, len(self.objects)))]
        for handle, slot in zip(self.objects.values(), kept.tolist(), strict=True):
            handle._table, handle._slot, handle._values = self, slot, None
        self.prune_pools(always=True)

    def _start(self, capacity: int) -> None:
        self.arrays = {name: zeros(capacity, *form) for name, form in self._layout.items()}
        self.access: dict[str, Any] = {}
        """What handles read and write, by slot: each column, or the Loan that stands in for it."""
        self._direct: dict[str, Any] = {}
        self._buffers: dict[str, Any] = {}
        self.end, self._capacity, self._places = 1, capacity, FreeList()
        self.loans, self.outgrown, self.released, self._spares = [], [], IdBuffer(), {}
        self._vacated = {}
        self.packings += 1
        for name in self.arrays:
            self._look(name)

    def _look(self, name: str) -> None:
        array = self.arrays[name]
        if name == _ROW:
            self.row_of, self._row_at = array, array.data
        elif name in self.columns:
            self._buffers[name] = array.data
            self._direct[name] = _Views(array) if array.ndim > 1 else array.data
            self._redirect(name)

    def _prepare(self, end: int) -> None:
        """Make the slots before `end` ready for use."""
        if end <= self.end:
            return
        end = -(-int(end) // _RUN) * _RUN
        if end > self._capacity:
            self.catch_up()
            for name in [name for name, array in self.arrays.items() if len(array) < end]:
                self._move(name, capacity_for(end))
        for name, value in self._defaults.items():
            self.arrays[name][self.end : end] = value
        self.end = end

    def _move(self, name: str, capacity: int) -> None:
        """Running code may hold views of the old array, so until it returns that stays on loan."""
        old = self.arrays[name][: self.end]
        self.arrays[name] = enlarged(old, capacity, self.end)
        self._capacity = min(map(len, self.arrays.values()))
        if self.count and name in self.columns and name not in self.pools and self.owner.note_growth():
            loan = Loan(name, np.arange(self.end, dtype=np.int32), old, old.copy())
            self.loans.insert(0, loan)  # under any earlier loan, whose slots handles must go on using
            self.outgrown.append(loan)
        self._look(name)
