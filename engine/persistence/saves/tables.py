"""Column components in a save."""

import numpy as np

from engine.ecs.component import ColumnComponent, stored_value
from engine.ecs.reflect.aliases import AnyClass
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.reflect.outlines import Outline
from engine.ecs.storage.pool import Pool
from engine.maths.vec import Array
from engine.persistence.migrations.saved_fields import upgraded_table
from engine.persistence.save_document import PackedTable
from engine.persistence.saves.building import empty_instance
from engine.persistence.saves.columns import fit_columns
from engine.persistence.saves.packing import Packer
from engine.persistence.saves.unpacking import Unpacker
from engine.persistence.saves.upgrade import Upgrader
from engine.persistence.world_state import StoredTable


def pack_table(table: StoredTable, packer: Packer) -> PackedTable:
    """Each pool keeps only the values that some entity has."""
    columns = dict(table.columns)
    pools = {}
    for name, pool in table.pools.items():
        is_used = np.bincount(columns[name], minlength=len(pool)) > 0
        new_indices = is_used.cumsum(dtype=np.int32) - 1
        columns[name] = new_indices[columns[name]]
        pools[name] = [packer.pack(value) for value, used in zip(pool, is_used, strict=True) if used]
    entities = packer.pack_array(table.entities)
    return entities, {name: packer.pack_array(column) for name, column in columns.items()}, pools


def unpack_table(packed: PackedTable, unpacker: Unpacker) -> StoredTable:
    """The table with the columns that it was saved with."""
    entities, columns, pools = packed
    table = StoredTable(unpacker.ids(entities), {}, {})
    for name, number in columns.items():
        table.columns[name] = unpacker.array(number)
    for name, pool in pools.items():
        table.pools[name] = [unpacker.pooled(value) for value in pool]
    return table


def upgrade_table(
    saved_name: str, cls: AnyClass, table: StoredTable, saved_outline: Outline, upgrader: Upgrader
) -> StoredTable | dict[int, object]:
    """The table for today's class, or if that has changed too much, each entity's component."""
    if is_built_in(cls):
        table = upgraded_table(cls.__name__, table)
    if issubclass(cls, ColumnComponent) and upgrader.is_unchanged(saved_name, cls, table.columns):
        return fit_columns(cls, table, lambda value: value, strict=True)
    columns = []
    for name, column in table.columns.items():
        columns.append(_python_values(column, table.pools.get(name), saved_outline.get(name, "")))
    components = {}
    for entity, *row in zip(table.entities.tolist(), *columns, strict=True):
        values = dict(zip(table.columns, row, strict=True))
        components[entity] = upgrader.build(saved_name, cls, values, empty_instance(cls))
    return components


def table_from_components(cls: AnyClass, components: dict[int, object]) -> StoredTable:
    """The table for column components that were built one by one."""
    entities = sorted(components)
    table = StoredTable(np.array(entities, np.int64), {}, {})
    for name, column in cls.__columns__.items():
        values = [stored_value(components[entity], name) for entity in entities]
        if column.pooled:
            pool = Pool(values[0])
            table.columns[name] = pool.indices(values)
            table.pools[name] = pool.values
        else:
            table.columns[name] = column.numbers(values)
    return table


def _python_values(column: Array, pool: list[object] | None, saved_type: str) -> list[object]:
    """Each entity's value, as the field of a dataclass would hold it."""
    if pool is not None:
        return [pool[index] for index in column.tolist()]
    if saved_type.startswith("entity"):
        return [entity or None for entity in column.tolist()]
    if column.ndim > 1:
        return [tuple(vector) for vector in column.tolist()]
    return list(column.tolist())
