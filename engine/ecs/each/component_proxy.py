"""How an uncompiled `each` function sees another entity's column component, which it may only add to."""

import inspect
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from engine.ecs.each.shared_array import SharedArray
from engine.ecs.each.summands import Summand, Sums, Unassignable, is_loading_to_update
from engine.ecs.each.sums import Destination, add_to_column
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError

NO_HIERARCHY = "another entity's Transform has only its local pose here; use others.position(entity)"
_STATE = "state of the proxy"
"""Where a proxy keeps its own state. No attribute of what it stands for can have a name with spaces."""


class ColumnComponentProxy(Unassignable):
    """Stands for another entity's column component. `read_field` gives its fields, and its class the rest."""

    def __init__(
        self, table: ColumnTable, slot: int, read_field: Callable[[str], object], sums: Sums
    ) -> None:
        vars(self)[_STATE] = (table, slot, read_field, sums)

    def __getattr__(self, name: str) -> object:
        table, slot, read_field, sums = vars(self)[_STATE]
        cls = table.cls
        if name in cls.__columns__:
            return _field(table, slot, name, read_field(name), sums, is_loading_to_update())
        if name == "_home":  # a Transform reads this on its way to its parent
            raise EngineError(NO_HIERARCHY)
        member = inspect.getattr_static(cls, name, None)
        if isinstance(member, property):
            return member.__get__(self)
        if inspect.isfunction(member):
            return MethodType(member, self)
        return getattr(cls, name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        cls: type = vars(self)[_STATE][0].cls
        return cls

    def __repr__(self) -> str:
        table, _, read_field, _ = vars(self)[_STATE]
        fields = ", ".join(f"{name}={read_field(name)!r}" for name in table.cls.__order__)
        return f"{table.cls.__name__}({fields})"


def _field(table: ColumnTable, slot: int, name: str, value: Any, sums: Sums, is_updated: bool) -> object:
    """What reading a field of another entity gives."""
    column = table.columns[name]
    if column.pooled or column.is_entity or not (is_updated or column.shape):
        return value
    label = f"{table.cls.__name__}.{name}"
    destination = Destination(add_to_column, table, name)
    if not column.shape:
        return Summand(sums, destination, slot, label, np.dtype(column.dtype))
    width = len(value)
    vector = SharedArray.of(value, sums, destination, lambda: slot * width + np.arange(width), label)
    return vector.summand(...) if is_updated else vector
