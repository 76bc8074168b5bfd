"""How a column component's fields are stored, and values for many entities at once."""

import math
import struct
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.ecs.reflect import kinds
from engine.ecs.reflect.array_kinds import ArrayKind
from engine.ecs.reflect.checks import checker
from engine.ecs.reflect.fields import Field
from engine.errors import EngineError
from engine.maths.vec import Array

ColumnValue: TypeAlias = Any
"""What a user gives for a field, or gets from it: a number, a vector or any hashable object."""

_MOST_CACHED_STRINGS = 64
_PLAIN_TYPES: dict[kinds.Kind | None, type] = {kinds.NUMBER: float, kinds.BOOLEAN: bool}


class Column:
    """How one field is stored: as numbers, or as indices into a pool of shared, hashable values."""

    def __init__(self, field: Field) -> None:
        kind = field.shape.kind
        self.field = field
        self.kind = kind
        self.is_entity = kind is kinds.ENTITY
        self.is_enum = field.shape.form == "enum"
        self.pooled = not self.is_entity and (not kind or kind.dtype is object or field.shape.optional)
        self.dtype = np.int32 if self.pooled or not kind else kind.dtype
        self.shape = (kind.width,) if kind and kind.width and not self.pooled else ()
        """The shape of one entity's value."""
        self.is_int_array = isinstance(kind, ArrayKind) and self.dtype is np.int64
        self.packer = struct.Struct(np.dtype(self.dtype).char * math.prod(self.shape))
        """It writes one entity's value into a buffer, which for a vector is quicker than numpy."""
        self.plain_type = None if self.pooled else _PLAIN_TYPES.get(kind)
        """A type of which every value is stored as it is, with no check."""
        self._checked_strings: dict[str, str] = {}  # such as "cube", which are given again and again
        self._check_type = checker(field.shape)
        self.check = self._check_pooled if self.pooled else self._check_type
        """Returns a value in the form that the field stores, or raises EngineError."""

    def _check_pooled(self, value: ColumnValue) -> ColumnValue:
        if type(value) is str and value in self._checked_strings:
            return self._checked_strings[value]
        # numpy unwraps an IntEnum or a StrEnum, so the plain value must be taken for its member.
        if self.is_enum and isinstance(value, np.generic | int | str):
            with suppress(ValueError):
                member = self.field.shape.cls(value)
                if member == value:
                    value = member
        checked = self._check_type(value)
        if type(value) is type(checked) is str and len(self._checked_strings) < _MOST_CACHED_STRINGS:
            self._checked_strings[value] = checked
        try:
            hash(checked)
        except TypeError:
            raise EngineError(
                f"a column can't hold {checked!r}, which is not hashable; use a dataclass"
            ) from None
        return checked

    def numbers(self, values: Iterable[ColumnValue]) -> Array:
        """Values of any kind, checked one by one, as an array for a column that is not pooled."""
        checked = [0 if value is None else value for value in map(self.check, values)]
        return np.array(checked, self.dtype).reshape(len(checked), *self.shape)


class FieldBatch(NamedTuple):
    """Checked values by field: those that all the entities share, and those given for each."""

    shared: dict[str, ColumnValue]
    per_entity: dict[str, ColumnValue]


@dataclass(frozen=True)
class Many:
    """What `Component.many(...)` returns, for `World.spawn_many` and `World.add_many`."""

    cls: Any
    values: dict[str, ColumnValue]

    def checked(self, count: int) -> FieldBatch:
        """The values for `count` entities. Raises if one doesn't suit its field."""
        shared = {}
        per_entity = {}
        for name, value in self.values.items():
            column = self.cls.__columns__[name]
            try:
                if _is_one_for_all(column, value, count):
                    shared[name] = column.check(value)
                else:
                    per_entity[name] = _checked_per_entity(column, value, count)
            except EngineError as error:
                raise EngineError(f"{self.cls.__name__}.many({name}=...): {error}") from None
        return FieldBatch(shared, per_entity)

    def copied(self) -> "Many":
        """The same with a copy of each view, since it may be of a column that is about to be written."""
        values = dict(self.values)
        for name, value in self.values.items():
            if isinstance(value, np.ndarray) and value.base is not None:
                values[name] = value.copy()
        return Many(self.cls, values)


def _is_one_for_all(column: Column, value: ColumnValue, count: int) -> bool:
    """Whether a value is meant for every entity, and is not a sequence with one for each."""
    if column.pooled:
        return not isinstance(value, list | np.ndarray)
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
        return True
    if not column.shape or not len(value) or not isinstance(value[0], int | float | np.number):
        return False
    if column.kind is not kinds.SCALE:
        return True
    # Three numbers could be one scale or three. A tuple is one scale, whatever the count, so that
    # spawning three entities works as spawning any other number does.
    if len(value) == 3 and type(value) is not tuple and count != 3:
        raise EngineError(f"expected {count} scales, not 3; for one scale for all, give a tuple (x, y, z)")
    return len(value) == 3 and type(value) is tuple


def _checked_per_entity(column: Column, values: ColumnValue, count: int) -> list[ColumnValue] | Array:
    """One value for each of `count` entities. An array of numbers is checked all at once."""
    if len(values) != count:
        raise EngineError(f"expected one value, or {count}, not {len(values)}")
    if column.pooled:
        return [column.check(value) for value in values]
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        return column.numbers(values)
    if column.kind is kinds.SCALE and values.shape[1:] in ((), (1,)):
        values = values.reshape(count, 1).repeat(3, 1)
    if column.kind is kinds.COLOR and values.shape[1:] == (3,):
        values = np.column_stack([values, np.ones(count)])
    if values.shape[1:] != column.shape or not np.can_cast(values.dtype, column.dtype, "same_kind"):
        wanted = f"{np.dtype(column.dtype)} of shape {(count, *column.shape)}"
        raise EngineError(f"expected {wanted}, not {values.dtype} of shape {values.shape}")
    if column.kind is kinds.COLOR and count and not 0 <= values.min() <= values.max() <= 1:
        raise EngineError("colours run from 0 to 1")
    if column.kind is kinds.QUAT:
        lengths = np.linalg.norm(values, axis=1, keepdims=True)
        if not lengths.all():
            raise EngineError("a rotation can't be all zeros; no rotation is (0, 0, 0, 1)")
        values = values / lengths
    checked: Array = values
    return checked
