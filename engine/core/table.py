"""The arrays behind one type of column component.

Every table of a world is indexed by the same rows, one for each entity, so kernels need no
look-ups between components. Row 0 belongs to no entity and stands for "none". A free row is all
zeros, so zero is the start value of every private and scratch column.
"""

import math
import mmap
from typing import Any

import numpy as np

from engine.core import kinds
from engine.core.fields import Field, alternatives, checker, kind_of
from engine.core.loans import Loan
from engine.errors import EngineError
from engine.maths.vec import Array


class Column:
    """How one field is stored: as numbers, or as indices into a pool of shared, hashable values."""

    def __init__(self, field: Field) -> None:
        self.field = field
        options = alternatives(field.annotation)
        kind = kind_of(options[0])
        self.is_entity = kind is kinds.ENTITY
        self.pooled = not self.is_entity and (not kind or kind.dtype is object or len(options) > 1)
        self.dtype = np.int32 if self.pooled or not kind else kind.dtype
        self.shape = (kind.width,) if kind and kind.width and not self.pooled else ()
        self.kind = kind
        self.check = self._hashable if self.pooled else checker(field.annotation)
        self._fitting = checker(field.annotation)

    def _hashable(self, value: Any) -> Any:
        value = self._fitting(value)
        try:
            hash(value)
        except TypeError:
            raise EngineError(
                f"a column can't hold {value!r}, which is not hashable; use a dataclass"
            ) from None
        return value


class Pool:
    """The distinct values of one pooled column. Index 0 is the field's default."""

    def __init__(self, default: Any) -> None:
        self.values = [default]
        self._indices = {default: 0}
        self._vacant: list[int] = []
        self._tidy_at = 16

    def index(self, value: Any) -> int:
        index = self._indices.get(value)
        if index is None:
            index = self._vacant.pop() if self._vacant else len(self.values)
            self.values[index : index + 1] = [value]
            self._indices[value] = index
        return index

    @property
    def has_doubled(self) -> bool:
        return len(self._indices) >= self._tidy_at

    def tidy(self, in_use: Array) -> None:
        """Let go of the values whose indices are not in use."""
        unused = np.bincount(in_use, minlength=len(self.values)) == 0
        unused[[0, *self._vacant]] = False
        for index in np.flatnonzero(unused).tolist():
            del self._indices[self.values[index]]
            self.values[index] = self.values[0]
            self._vacant.append(index)
        self._tidy_at = max(16, 2 * len(self._indices))


class Table:
    """The columns of one component type: its fields, then scratch space that systems derive."""

    def __init__(self, cls: Any, capacity: int) -> None:
        self.cls = cls
        self.columns: dict[str, Column] = cls.__columns__
        layout = {name: (column.dtype, column.shape) for name, column in self.columns.items()}
        layout |= {"present": (np.bool_, ())} | cls.__scratch__
        self.arrays: dict[str, Array] = {
            name: np.zeros((capacity, *shape), dtype) for name, (dtype, shape) in layout.items()
        }
        self.access: dict[str, Any] = dict(self.arrays)
        """What handles read and write: each array, or the Loan that stands in for it."""
        self.loans: list[Loan] = []
        self.pools = {n: Pool(cls.__defaults__.get(n)) for n, c in self.columns.items() if c.pooled}
        self.handles: list[Any] = []
        """By row, as far as the highest that this table has used."""
        self.count = 0
        self._nonzero_defaults = {
            name: np.array(value, self.columns[name].dtype) if self.columns[name].shape else value
            for name, value in cls.__defaults__.items()
            if name not in self.pools and np.any(value)
        }

    def __getitem__(self, name: str) -> Array:
        if self.loans:
            self.catch_up()
        return self.arrays[name]

    def lend(self, name: str, rows: Array) -> Loan:
        return self._open(Loan(name, rows, self[name].take(rows, axis=0)))

    def catch_up(self) -> None:
        """Bring the arrays up to date with what has been edited on loan."""
        for loan in self.loans:
            loan.push(self.arrays[loan.name])

    def take_back(self, loan: Loan) -> None:
        self.catch_up()
        self.loans.remove(loan)
        self._redirect(loan.name)
        for other in self.loans:
            if other.name == loan.name:
                other.pull(self.arrays[loan.name])

    def _open(self, loan: Loan) -> Loan:
        self.loans.append(loan)
        self._redirect(loan.name)
        return loan

    def _redirect(self, name: str) -> None:
        self.access[name] = self.arrays[name]
        for loan in self.loans:
            if loan.name == name:
                loan.fallback, self.access[name] = self.access[name], loan

    def write(self, rows: Any, values: dict[str, Any]) -> None:
        """Fill one blank row, or give many the same values."""
        arrays, pools = self.arrays, self.pools
        for name, value in (self._nonzero_defaults | values).items():
            if name in pools:
                arrays[name][rows] = pools[name].index(value)
            elif value is not None:
                arrays[name][rows] = value
        arrays["present"][rows] = True
        for loan in self.loans:
            loan.pull(arrays[loan.name], rows)

    def bind(self, handle: Any, row: int) -> None:
        handle._table, handle._row, handle._values = self, row, None
        if row >= len(self.handles):
            self.handles += [None] * (row + 256 - len(self.handles))
        self.handles[row] = handle
        self.count += 1

    def bind_new(self, rows: list[int]) -> list[Any]:
        handles = [object.__new__(self.cls) for _ in rows]
        for handle, row in zip(handles, rows, strict=True):
            self.bind(handle, row)
        return handles

    def handle(self, row: int) -> Any:
        return self.handles[row] if row < len(self.handles) else None

    def unbind(self, row: int) -> Any:
        handle = self.handles[row]
        handle._table = self.handles[row] = None
        self.arrays["present"][row] = False
        self.count -= 1
        return handle

    def blank(self, rows: Any) -> None:
        for array in self.arrays.values():
            array[rows] = 0

    def tidy(self, end: int, *, always: bool = False) -> None:
        """Let go of shared values that no entity has: always, or when their number has doubled."""
        for name, pool in self.pools.items():
            if pool.has_doubled or (always and len(pool.values) > 1):
                pool.tidy(self.arrays[name][:end][self.arrays["present"][:end]])

    def grow(self, capacity: int, used: int, in_use: bool) -> list[Loan]:
        """Move to larger arrays. While `in_use`, user code may hold views of the old, so they go on loan."""
        self.catch_up()
        loans = []
        for name, old in self.arrays.items():
            self.arrays[name] = _untouched_zeros((capacity, *old.shape[1:]), old.dtype)
            if self.handles and old[:used].any():
                self.arrays[name][:used] = old[:used]
            if in_use and self.count and name in self.cls.__order__ and name not in self.pools:
                loans.append(Loan(name, np.arange(used), old[:used]))
        self.loans[:0] = loans  # under any earlier loan, whose rows handles must go on using
        for name in self.arrays:
            self._redirect(name)
        return loans


def _untouched_zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Zeros that take no memory until they are written. np.zeros may reuse freed memory, and clear it all."""
    return np.ndarray(shape, dtype, mmap.mmap(-1, math.prod(shape) * dtype.itemsize, access=mmap.ACCESS_COPY))
