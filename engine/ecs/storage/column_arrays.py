"""The arrays of one type of column component: making them, growing them, and lending out copies."""

import math
import sys
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from engine.ecs.storage.arrays import (
    MEDIUM,
    Index,
    Layout,
    capacity_for,
    enlarged,
    zeros,
)
from engine.ecs.storage.column import Column, ColumnValue
from engine.ecs.storage.gathered import (
    GatheredColumn,
    GatheredEntityColumn,
    GatheredEnumColumn,
    gather_column,
)
from engine.ecs.storage.pool import Pool
from engine.ecs.storage.rows import EntityRows
from engine.ecs.storage.table import ComponentTable
from engine.maths.vec import Array

T = TypeVar("T")
R = TypeVar("R", bound=tuple[Any, ...])

ROW_ARRAY = "(row)"
"""The array of each slot's row, under a name that no field can have."""
_DEFAULTS_AT_ONCE = 256
"""New slots are filled with the defaults in runs of this length."""
_FEW_SLOTS = 2000
"""Copying so few slots twice costs less than finding out whether anything else can write to the column."""


class TableOwner(Protocol):
    """What a table needs of its store."""

    rows: EntityRows
    cached_columns: dict[object, Any]

    def describe(self, entity: int) -> str:
        """An entity as error messages name it."""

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


class ColumnArrays(ComponentTable):
    """An array for each field of a component, and for each `__scratch__` value that systems derive.

    It doesn't know which slots are taken: `ColumnTable` adds that. It is that class's base, and not a part
    of it, so that a handle reaches its value with no further lookup.
    """

    end: int
    """One past the highest slot in use, or a little more."""
    row_of: Array
    """Each slot's row, or 0 for a free slot."""

    def __init__(self, cls: type, capacity: int, owner: TableOwner) -> None:
        super().__init__(cls, capacity)
        self.owner = owner
        self.columns: dict[str, Column] = self.cls.__columns__
        self.pools: dict[str, Pool] = {}
        self._layout: Layout = {}
        for name, column in self.columns.items():
            self._layout[name] = (column.dtype, column.shape)
            if column.pooled:
                members = column.field.shape.choices if column.is_enum else ()
                self.pools[name] = Pool(self.cls.__defaults__.get(name), members)
        self._layout[ROW_ARRAY] = (np.int32, ())
        self._layout |= self.cls.__scratch__
        self._defaults = _nonzero_defaults(self.columns, self.cls.__defaults__)

    def __getitem__(self, name: str) -> Array:
        """A whole column, by slot, with any edits to its gathered copies written back."""
        for copy in self.gathered:
            if copy.name == name:
                copy.push(self.arrays[name])
        return self.arrays[name]

    def columns_as(self, record: type[R]) -> R:
        """See `Table.columns_as`."""
        if self.gathered:
            self.write_back()
        if record not in self.records:
            arrays = self.arrays
            names = vars(record)["_fields"]
            self.records[record] = record(*(arrays[name if name in arrays else f"_{name}"] for name in names))
        columns: R = self.records[record]
        return columns

    def cached(self, make: Callable[[Self], T]) -> T:
        """See `Table.cached`."""
        if self.gathered:
            self.write_back()
        if make not in self.records:
            self.records[make] = make(self)
        views: T = self.records[make]
        return views

    def checked(self, name: str, value: ColumnValue) -> ColumnValue:
        """A value for a field, checked and converted as a handle would."""
        return self.cls._check(name, value)

    # Making and growing the arrays

    def _allocate(self, capacity: int) -> None:
        """Make empty arrays, and forget all that referred to the old ones."""
        self.arrays = {name: zeros(capacity, dtype, shape) for name, (dtype, shape) in self._layout.items()}
        self.access: dict[str, Any] = {}
        """What handles read and write, by slot: each column, or the gathered copy that stands in for it."""
        self._direct: dict[str, Any] = {}
        """Each column, in the form that is quickest to index with one slot."""
        self._buffers: dict[str, memoryview] = {}
        self._counts_without_views: dict[str, int] = {}
        """Each column's reference count when it was new. Versions of Python count differently."""
        self.records: dict[object, Any] = {}
        """NamedTuples of arrays, by what made them. They go when the table or the rows replace an array."""
        self.owner.cached_columns.clear()
        self.end = 1
        self._capacity = capacity
        self.gathered: list[GatheredColumn] = []
        """The copies that stand in for its columns, oldest first."""
        self.outgrown: list[GatheredColumn] = []
        """Those of the copies that are whole, outgrown arrays, of which running code may hold views."""
        self._spares: dict[str, list[Array]] = {}
        for name in self.arrays:
            self._make_views(name)

    def grow_rows(self, capacity: int, used: int) -> None:
        super().grow_rows(capacity, used)
        self._forget_records()

    def _forget_records(self) -> None:
        self.records = {}
        self.owner.cached_columns.clear()

    def _make_views(self, name: str) -> None:
        """Make the table's own views of a new array. The caller must hold no reference to it."""
        self._forget_records()
        array = self.arrays[name]
        if name == ROW_ARRAY:
            self.row_of = array
            self._row_at = array.data
        elif name in self.columns:
            self._buffers[name] = array.data
            self._direct[name] = _SlotViews(array) if array.ndim > 1 else array.data
            self._redirect(name)
            del array  # it would be counted
            self._counts_without_views[name] = self._reference_count(name)

    def _extend_to(self, end: int) -> None:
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

    @property
    def is_nearly_full(self) -> bool:
        """Whether it is time for `grow_a_column`."""
        return self._capacity >= MEDIUM and self.end > self._capacity * 3 // 4

    def grow_a_column(self) -> None:
        """A table that is nearly full moves one column a tick, so that no tick moves them all."""
        name = next(name for name, array in self.arrays.items() if len(array) == self._capacity)
        self._enlarge(name, capacity_for(self._capacity + 1))

    # Gathered copies

    def gather(self, name: str, slots: Array) -> GatheredColumn:
        """Copy some slots of a column into one array, which handles then use until `release`."""
        is_few = len(slots) <= _FEW_SLOTS
        is_only_writer = not is_few and self._has_no_views(name)
        column = self[name]
        copy: GatheredColumn
        if self.columns[name].is_enum:
            copy = GatheredEnumColumn(name, column, slots, self.pools[name], partial(self.checked, name))
        elif self.columns[name].is_entity:
            copy = GatheredEntityColumn(name, column, slots, self._rows_of)
        elif is_few:
            edited = column.take(slots, 0)
            copy = GatheredColumn(name, slots, edited, edited.copy())
        else:
            spares = self._spares.setdefault(name, [])
            copy = gather_column(name, column, slots, spares, is_only_writer=is_only_writer)
        self.gathered.append(copy)
        self.owner.cached_columns.clear()
        self._redirect(name)
        return copy

    def refers_to_the_gone(self, name: str, slots: Index) -> bool:
        """Whether this is an Entity field, and in one of these slots it has an entity that has gone."""
        if not self.columns[name].is_entity:
            return False
        entities = self[name][slots]
        return bool(np.count_nonzero(self._rows_of(entities)) < np.count_nonzero(entities))

    def _rows_of(self, entities: Array) -> Array:
        return self.owner.rows.directory.rows_of(entities)

    def _has_no_views(self, name: str) -> bool:
        """Whether nothing outside the table holds a column. Each view of it holds a reference to it."""
        self._forget_records()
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
