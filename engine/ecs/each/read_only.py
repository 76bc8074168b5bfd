"""Stand-ins for resources and for other entities' components, which an `each` function may not change.

Only uncompiled functions meet these. The compiler refuses such a change when it translates the function.
"""

import inspect
from collections.abc import Callable
from types import MethodType
from typing import NoReturn

import numpy as np

from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError

NO_HIERARCHY = "another entity's Transform has only its local pose here; use others.position(entity)"

_STATE = "state of the proxy"
"""Where a proxy keeps its own state. No attribute of what it stands for can have a name with spaces."""


class _Unassignable:
    """A base for objects that refuse to have any attribute set."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise EngineError(
            f"can't set {name!r}: resources and other entities are read-only here; "
            "emit an event with Commands, and make the change in a plain system"
        )


class ReadOnlyProxy(_Unassignable):
    """Stands for an object whose attributes must not be set, and whose arrays must not be written."""

    def __init__(self, target: object) -> None:
        vars(self)[_STATE] = target

    def __getattr__(self, name: str) -> object:
        value = getattr(vars(self)[_STATE], name)
        if isinstance(value, np.ndarray):
            value = value.view()
            value.flags.writeable = False
        return value

    def __repr__(self) -> str:
        return repr(vars(self)[_STATE])


class ColumnComponentProxy(_Unassignable):
    """Stands for a column component. `read_field` gives its fields, and its class gives everything else."""

    def __init__(self, table: ColumnTable, read_field: Callable[[str], object]) -> None:
        vars(self)[_STATE] = (table.cls, read_field)

    def __getattr__(self, name: str) -> object:
        cls, read_field = vars(self)[_STATE]
        if name in cls.__columns__:
            return read_field(name)
        if name == "_home":  # a Transform reads this on its way to its parent
            raise EngineError(NO_HIERARCHY)
        member = inspect.getattr_static(cls, name, None)
        if isinstance(member, property):
            return member.__get__(self)
        if inspect.isfunction(member):
            return MethodType(member, self)
        return getattr(cls, name)

    def __repr__(self) -> str:
        cls, read_field = vars(self)[_STATE]
        fields = ", ".join(f"{name}={read_field(name)!r}" for name in cls.__order__)
        return f"{cls.__name__}({fields})"
