"""Fitting stored columns to a class whose fields may have changed since."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.ecs.reflect.fields import REQUIRED, is_built_in
from engine.ecs.storage.column import Column
from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.persistence.replay.snapshot import StoredTable


def fitted(
    cls: Any, stored: StoredTable, convert: Callable[[Any], Any], *, strict: bool = False
) -> StoredTable:
    """A new field gets its default. So does one whose values no longer fit, unless that is `strict`.

    A built-in's private columns are never strict: they only let a game go on bit for bit.
    """
    made, count = StoredTable(stored.entities, {}, {}), len(stored.entities)
    column: Column
    for name, column in cls.__columns__.items():
        found = None
        if name in stored.columns:
            found = _refitted(column, stored.columns[name], stored.pools.get(name), convert)
            fits = found and found[0].shape == (count, *column.shape)
            optional = not strict or (name[0] == "_" and is_built_in(cls))
            require(fits or optional, f"{cls.__name__}.{name} has another type than when it was saved")
        if not found or found[0].shape != (count, *column.shape):
            lacking = column.field.default is REQUIRED
            require(not lacking, f"{cls.__name__} has gained the field {name}; give it a default")
            found = _from_pool(column, [cls.__defaults__[name]], np.zeros(count, np.int32))
        made.columns[name] = found[0]
        if column.pooled:
            made.pools[name] = found[1]
    return made


def _refitted(
    column: Column, values: Array, pool: list[Any] | None, convert: Callable[[Any], Any]
) -> tuple[Array, list[Any]] | None:
    if pool is None and not column.pooled:
        castable = np.can_cast(values.dtype, column.dtype, "same_kind")
        return (values.astype(column.dtype), []) if castable else None
    if pool is None:
        return None
    used, which = np.unique(values, return_inverse=True)
    try:
        return _from_pool(column, [convert(pool[index]) for index in used.tolist()], which)
    except EngineError:
        return None


def _from_pool(column: Column, pool: list[Any], which: Array) -> tuple[Array, list[Any]]:
    return (which, [*map(column.check, pool)]) if column.pooled else (column.numbers(pool)[which], [])
