"""Field values for many entities at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core import kinds
from engine.core.table import Column
from engine.errors import EngineError


@dataclass(frozen=True)
class Many:
    """What `Component.many(...)` returns, for `World.spawn_many`."""

    cls: Any
    values: dict[str, Any]

    def checked(self, count: int) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values that all `count` entities share, and those given for each."""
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
        return shared, each


def _is_one(column: Column, value: Any, count: int) -> bool:
    if column.pooled:
        return not isinstance(value, list | np.ndarray)
    if not isinstance(value, list | tuple | np.ndarray) or getattr(value, "ndim", 1) == 0:
        return True
    if not column.shape or not len(value) or not isinstance(value[0], int | float | np.number):
        return False
    # Three scales for three entities are one each, unless they come as a tuple.
    return column.kind is not kinds.SCALE or (len(value) == 3 and (count != 3 or type(value) is tuple))


def _rows(column: Column, values: Any, count: int) -> Any:
    if len(values) != count:
        raise EngineError(f"expected one value, or {count}, not {len(values)}")
    if column.pooled:
        return [column.check(value) for value in values]
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
        return np.array([column.check(v) or 0 for v in values], column.dtype).reshape(count, *column.shape)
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
