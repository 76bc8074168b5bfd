"""Stand-ins for resources and for other entities' components, which an `each` function may only add to.

Only uncompiled functions meet these. The compiler refuses any other change when it translates the function.
"""

import copy
import inspect
from collections.abc import Callable, Iterator
from functools import cache
from types import MethodType
from typing import Any, NoReturn, TypeAlias

import numpy as np

from engine.ecs.each.summands import SUMMED, Summand, Sums, is_loading_to_update
from engine.ecs.each.sums import Destination, add_to_array, add_to_attribute, add_to_column, add_to_item
from engine.ecs.reflect.fields import is_built_in
from engine.ecs.storage.column_table import ColumnTable
from engine.errors import EngineError
from engine.maths.vec import Array

_Shared: TypeAlias = Any
"""Anything that can be reached from a resource."""

NO_HIERARCHY = "another entity's Transform has only its local pose here; use others.position(entity)"
_READ_ONLY = (
    "resources and other entities are read-only here, but for += and -= on their numbers; "
    "for any other change, emit an event with Commands, and act on it in a plain system"
)
_STATE = "state of the proxy"
"""Where a proxy keeps its own state. No attribute of what it stands for can have a name with spaces."""


class _Unassignable:
    """A base for objects that refuse to have any attribute set."""

    def __setattr__(self, name: str, value: object) -> None:
        if value is not SUMMED:
            raise EngineError(f"can't set {name!r}: {_READ_ONLY}")


def _refuse_change(self: object, *arguments: object, **keywords: object) -> NoReturn:
    raise EngineError(_READ_ONLY)


def _set_item(self: object, key: object, value: object) -> None:
    if value is not SUMMED:
        raise EngineError(_READ_ONLY)


def _is_number(value: object) -> bool:
    return type(value) in (int, float) or isinstance(value, np.integer | np.floating)


def may_hold_sums(value: object) -> bool:
    """Whether sums reach into a part of a resource. One that can be hashed may be a field's value instead."""
    try:
        hash(value)
    except TypeError:
        return not is_built_in(type(value))
    return False


def unguarded(value: _Shared) -> _Shared:
    """What a stand-in stands for, in a form that may be kept. Anything else is returned as it is."""
    if isinstance(value, SharedArray):
        return value.copy()
    if type(value) in (ObjectProxy, _SharedList, _SharedDict):
        return vars(value)[_STATE][0]
    return value


class Guard:
    """Makes the stand-ins of one run, once for each object. Without `sums`, nothing can be added to them."""

    def __init__(self, sums: Sums | None) -> None:
        self.sums = sums
        self._stand_ins: dict[int, tuple[_Shared, _Shared]] = {}
        """Each object, so that its id stays its own, and its stand-in."""

    def stand_in(self, value: _Shared, name: str) -> _Shared:
        if id(value) not in self._stand_ins:
            if not may_hold_sums(value):
                return value
            self._stand_ins[id(value)] = (value, self._new_stand_in(value, name))
        return self._stand_ins[id(value)][1]

    def _new_stand_in(self, value: _Shared, name: str) -> _Shared:
        if isinstance(value, np.ndarray):
            destination = Destination(add_to_array, value, name)
            cells = cache(lambda: np.arange(value.size).reshape(value.shape))
            return SharedArray.of(value, self.sums, destination, cells, name)
        if isinstance(value, tuple):
            items = [self.stand_in(item, f"{name}[...]") for item in value]
            return tuple.__new__(type(value), items)
        if isinstance(value, list):
            return _SharedList(value, self, name)
        if isinstance(value, dict):
            return _SharedDict(value, self, name)
        return ObjectProxy(value, self, name) if hasattr(value, "__dataclass_fields__") else value

    def to_update(self, value: _Shared, destination: Destination, name: str) -> _Shared:
        """What a load gives for the target of an augmented assignment, given what it would give otherwise."""
        if isinstance(value, SharedArray):
            return value.summand(...)
        if self.sums and _is_number(value):
            return Summand(self.sums, destination, 0, name, None)
        return value


class ObjectProxy(_Unassignable):
    """Stands for a resource, a dataclass within one, or another entity's plain component."""

    def __init__(self, target: object, guard: Guard, name: str) -> None:
        vars(self)[_STATE] = (target, guard, name)

    def __getattr__(self, name: str) -> object:
        target, guard, path = vars(self)[_STATE]
        value = getattr(target, name)
        if inspect.ismethod(value) and value.__self__ is target and not is_built_in(value):
            return MethodType(value.__func__, self)
        value = guard.stand_in(value, f"{path}.{name}")
        if is_loading_to_update():
            return guard.to_update(value, Destination(add_to_attribute, target, name), f"{path}.{name}")
        return value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` and `super` work."""
        return type(vars(self)[_STATE][0])

    def __bool__(self) -> bool:
        return bool(vars(self)[_STATE][0])

    def __eq__(self, other: object) -> bool:
        return bool(vars(self)[_STATE][0] == unguarded(other))

    def __hash__(self) -> int:
        return hash(vars(self)[_STATE][0])

    def __repr__(self) -> str:
        return repr(vars(self)[_STATE][0])


class _SharedList(list[_Shared]):
    """A copy of a resource's list, with stand-ins for its items."""

    def __init__(self, target: list[_Shared], guard: Guard, name: str) -> None:
        super().__init__(guard.stand_in(item, f"{name}[...]") for item in target)
        vars(self)[_STATE] = (target, guard, name)

    def __getitem__(self, index: Any) -> _Shared:
        value = super().__getitem__(index)
        if isinstance(index, slice) or not is_loading_to_update():
            return value
        target, guard, name = vars(self)[_STATE]
        return guard.to_update(value, Destination(add_to_item, target, int(index) % len(self)), name)

    __setitem__ = _set_item
    __delitem__ = __iadd__ = __imul__ = _refuse_change
    append = extend = insert = pop = remove = clear = sort = reverse = _refuse_change


class _SharedDict(dict[object, _Shared]):
    """A copy of a resource's dict, with stand-ins for its values."""

    def __init__(self, target: dict[object, _Shared], guard: Guard, name: str) -> None:
        super().__init__({key: guard.stand_in(item, f"{name}[...]") for key, item in target.items()})
        vars(self)[_STATE] = (target, guard, name)

    def __getitem__(self, key: object) -> _Shared:
        value = super().__getitem__(key)
        if not is_loading_to_update():
            return value
        target, guard, name = vars(self)[_STATE]
        return guard.to_update(value, Destination(add_to_item, target, key), name)

    def __missing__(self, key: object) -> _Shared:
        """A defaultdict would gain the key, so a copy is asked."""
        return copy.copy(vars(self)[_STATE][0])[key]

    __setitem__ = _set_item
    __delitem__ = __ior__ = _refuse_change
    pop = popitem = clear = update = setdefault = _refuse_change


class SharedArray(np.ndarray[Any, Any]):
    """A read-only view that knows which numbers it shows. Whatever is computed from it is a plain array."""

    _origin: tuple[Sums | None, Destination, Callable[[], Array], str] | None = None
    """Among other things, a function that gives the flat index in the destination of each of its numbers."""

    @staticmethod
    def of(
        array: Array, sums: Sums | None, destination: Destination, cells: Callable[[], Array], name: str
    ) -> "SharedArray":
        view = array.view(SharedArray)
        view.flags.writeable = False
        view._origin = (sums, destination, cells, name)
        return view

    def summand(self, key: Any) -> Summand:
        sums, destination, cells, name = self._origin or _refuse_change(self)
        return Summand(sums or _refuse_change(self), destination, cells()[key], name, self.dtype)

    def __getitem__(self, key: Any) -> Any:
        value = np.asarray(self)[key]
        if self._origin is None:
            return value
        if is_loading_to_update():
            return self.summand(key)
        if not isinstance(value, np.ndarray) or value.flags.writeable:  # it is a number, or a copy
            return value
        sums, destination, cells, name = self._origin
        return SharedArray.of(value, sums, destination, lambda: cells()[key], name)

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.flags.writeable:  # one of numpy's functions has made this copy
            super().__setitem__(key, value)
        else:
            _set_item(self, key, value)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __array_wrap__(self, array: Any, context: object = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)

    def copy(self, order: Any = "C") -> Any:
        return np.asarray(self).copy(order)

    def astype(self, *arguments: Any, **keywords: Any) -> Any:
        return np.asarray(self).astype(*arguments, **keywords)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class ColumnComponentProxy(_Unassignable):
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
