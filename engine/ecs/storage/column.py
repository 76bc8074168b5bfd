"""How a column component's fields are stored, and values for many entities at once."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from engine.ecs.reflect import kinds
from engine.ecs.reflect.checks import checker
from engine.ecs.reflect.fields import Field
from engine.errors import EngineError


class Column:
    """How one field is stored: as numbers, or as indices into a pool of shared, hashable values."""

    def __init__(self, field: Field) -> None:
        self.field, kind = field, field.shape.kind
        self.is_entity = kind is kinds.ENTITY
        self.is_enum = field.shape.form == "enum"
        self.pooled = not self.is_entity and (not kind or kind.dtype is object or field.shape.optional)
        self.dtype = np.int32 if self.pooled or not kind else kind.dtype
        self.shape = (kind.width,) if kind and kind.width and not self.pooled else ()
        self.kind = kind
        self._words: dict[str, str] = {}  # such as "cube", which are given again and again
        self._fitting = checker(field.shape)
        self.check = self._hashable if self.pooled else self._fitting

    def _hashable(self, value: Any) -> Any:
        if type(value) is str and value in self._words:
            return self._words[value]
        if self.is_enum and isinstance(
            value, np.generic | int | str
        ):  # numpy unwraps an IntEnum or a StrEnum
            with suppress(ValueError):
                value = member if (member := self.field.shape.cls(value)) == value else value
        given, value = value, self._fitting(value)
        if type(given) is type(value) is str and len(self._words) < 64:
            self._words[given] = value
        try:
            hash(value)
        except TypeError:
            raise EngineError(
                f"a column can't hold {value!r}, which is not hashable; use a dataclass"
            ) from None
        return value

    def numbers(self, values: Any) -> Any:
        """Values of any kind, checked one by one, as an array for a column that is not pooled."""
        checked = [0 if value is None else value for value in map(self.check, values)]
        return np.array(checked, self.dtype).reshape(len(checked), *self.shape)


class Batch(NamedTuple):
    """Checked values by field: those that all the entities share, and those given for each."""

    shared: dict[str, Any]
    each: dict[str, Any]


@dataclass(frozen=True)
class Many:
    """What `Component.many(...)` returns, for `World.spawn_many` and `World.add_many`."""

    cls: Any
    values: dict[str, Any]

    def checked(self, count: int) -> Batch:
        shared, each = {}, {}
        for name, value in self.values.items():
            column = self.cls.__columns__[name]
            try:
                if _is_one(column, value, count):
                    shared[name] = column.check(value)
                else:
                    each[name] = _rows(column, value, count)
            except EngineError as error:
                raise EngineError(f"{self.cls.__name__}.many({name}=...): {error}") from None
        return Batch(shared, each)

    def copied(self) -> "Many":
        """With no views, which may be of the very columns that are about to be written."""
        views = {
            k: v.copy() for k, v in self.values.items() if isinstance(v, np.ndarray) and v.base is not None
        }
        return Many(self.cls, self.values | views)


def _is_one(column: Column, value: Any, count: int) -> bool:
    if column.pooled:
        return not isinstance(value, list | np.ndarray)
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
        return True
    if not column.shape or not len(value) or not isinstance(value[0], int | float | np.number):
        return False
    if column.kind is not kinds.SCALE:
        return True
    # The count plays no part in this choice, or a crowd of three would get another answer than the rest.
    if len(value) == 3 and type(value) is not tuple and count != 3:
        raise EngineError(f"expected {count} scales, not 3; for one scale for all, give a tuple (x, y, z)")
    return len(value) == 3 and type(value) is tuple


def _rows(column: Column, values: Any, count: int) -> Any:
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
        sizes = np.linalg.norm(values, axis=1, keepdims=True)
        if not sizes.all():
            raise EngineError("a rotation can't be all zeros; no rotation is (0, 0, 0, 1)")
        values = values / sizes
    return values
