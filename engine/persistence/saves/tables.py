"""Column components in a save."""

from typing import Any

import numpy as np

from engine.ecs.component import ColumnComponent
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.storage.pool import Pool
from engine.maths.vec import Array
from engine.persistence.migrations.saved_fields import upgraded_table
from engine.persistence.replay.snapshot import StoredTable
from engine.persistence.saves.layouts import fitted
from engine.persistence.saves.packing import Packer
from engine.persistence.saves.unpacking import Unpacker
from engine.persistence.saves.upgrade import blank_of


def pack_table(table: StoredTable, packer: Packer) -> list[Any]:
    """A pool keeps only the values that some entity has."""
    columns, pools = dict(table.columns), {}
    for name, values in table.pools.items():
        used = np.bincount(columns[name], minlength=len(values)) > 0
        columns[name] = (used.cumsum(dtype=np.int32) - 1)[columns[name]]
        pools[name] = [packer.pack(value) for value, in_use in zip(values, used, strict=True) if in_use]
    return [packer.array(table.entities), {name: packer.array(each) for name, each in columns.items()}, pools]


def unpack_table(unpacker: Unpacker, name: str, packed: list[Any], outline: dict[str, str]) -> Any:
    """A StoredTable, or if its class has changed too much for that, each entity's component."""
    (entities, columns, pools), fitter = packed, unpacker.fitter
    stored = StoredTable(
        unpacker.ids(entities),
        {field: unpacker.array(number) for field, number in columns.items()},
        {field: [unpacker.unpack(value) for value in values] for field, values in pools.items()},
    )
    cls = fitter.cls(name)
    if cls is None:
        return {}
    if is_built_in(cls):
        stored = upgraded_table(cls.__name__, stored)
    if issubclass(cls, ColumnComponent) and fitter.is_unchanged(name, columns):
        return fitted(cls, stored, lambda value: value, strict=True)
    values = [
        _values(each, stored.pools.get(field), outline.get(field, ""))
        for field, each in stored.columns.items()
    ]
    return {
        entity: fitter.build(name, dict(zip(stored.columns, row, strict=True)), blank_of(cls))
        for entity, *row in zip(stored.entities.tolist(), *values, strict=True)
    }


def table_of(cls: Any, components: dict[int, Any]) -> StoredTable:
    table = StoredTable(np.array([*components], np.int64), {}, {})
    for name, column in cls.__columns__.items():
        values = [getattr(each, name) for each in components.values()]
        if column.pooled:
            pool = Pool(values[0])
            table.columns[name], table.pools[name] = pool.indices(values), pool.values
        else:
            table.columns[name] = column.numbers(values)
    return table


def _values(column: Array, pool: list[Any] | None, outline: str) -> list[Any]:
    values: list[Any] = column.tolist()
    if pool is not None:
        return [pool[index] for index in values]
    if outline.startswith("entity"):
        return [entity or None for entity in values]
    return [*map(tuple, values)] if column.ndim > 1 else values
