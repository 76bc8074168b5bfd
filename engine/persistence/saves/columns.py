"""Fitting stored columns to a class whose fields may have changed since they were stored."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.ecs.reflect.aliases import AnyClass
from engine.ecs.reflect.array_kinds import ArrayKind
from engine.ecs.reflect.fields import REQUIRED, is_built_in
from engine.ecs.storage.column import Column
from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.persistence.world_state import StoredTable


class _StoredColumn(NamedTuple):
    """One field of a StoredTable. `pool` is None if its values are numbers."""

    values: Array
    pool: list[object] | None


def fit_columns(
    cls: AnyClass, stored: StoredTable, convert: Callable[[object], object], *, strict: bool = False
) -> StoredTable:
    """The table with the columns that `cls` has now. `convert` is applied to each pooled value.

    A new field gets its default. So does one whose values no longer fit, or with `strict`, that is an error.
    The private columns of the engine's classes are never strict: they only let a game go on bit for bit.
    """
    table = StoredTable(stored.entities, {}, {})
    count = len(stored.entities)
    for name, column in cls.__columns__.items():
        fitted = None
        if name in stored.columns:
            fitted = _converted(column, _StoredColumn(stored.columns[name], stored.pools.get(name)), convert)
            if fitted is not None and not strict:
                fitted = _with_present_length(column, fitted)
            if fitted is None or fitted.values.shape != (count, *column.shape):
                may_reset = not strict or (name[0] == "_" and is_built_in(cls))
                require(may_reset, f"{cls.__name__}.{name} has another type than when it was saved")
                fitted = None
        if fitted is None:
            has_default = column.field.default is not REQUIRED
            require(has_default, f"{cls.__name__} has gained the field {name}; give it a default")
            fitted = _from_pool(column, [cls.__defaults__[name]], np.zeros(count, np.int32))
        table.columns[name] = fitted.values
        if fitted.pool is not None:
            table.pools[name] = fitted.pool
    return table


def _converted(
    column: Column, stored: _StoredColumn, convert: Callable[[object], object]
) -> _StoredColumn | None:
    """The stored values as `column` holds them, or None if they don't fit it."""
    if stored.pool is None:
        if column.pooled or not np.can_cast(stored.values.dtype, column.dtype, "same_kind"):
            return None
        return _StoredColumn(stored.values.astype(column.dtype), None)
    used, indices = np.unique(stored.values, return_inverse=True)
    try:
        return _from_pool(column, [convert(stored.pool[index]) for index in used.tolist()], indices)
    except EngineError:
        return None


def _with_present_length(column: Column, stored: _StoredColumn) -> _StoredColumn:
    """An array whose length has changed keeps the numbers that fit, and takes the rest from its default."""
    if not isinstance(column.kind, ArrayKind) or stored.values.ndim != 2:
        return stored
    kept = stored.values[:, : column.kind.width]
    values: Array = np.tile(np.array(column.kind.default, column.dtype), (len(kept), 1))
    values[:, : kept.shape[1]] = kept
    return _StoredColumn(values, None)


def _from_pool(column: Column, pool: list[object], indices: Array) -> _StoredColumn:
    """The values `pool[indices]` as `column` holds them. Raises EngineError if one doesn't fit."""
    if column.pooled:
        return _StoredColumn(indices, [column.check(value) for value in pool])
    return _StoredColumn(column.numbers(pool)[indices], None)
