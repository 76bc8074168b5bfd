"""Stand-ins for resources and for other entities' plain components, which may only be added to.

Only uncompiled functions meet these. The compiler refuses any other change when it translates the function.
"""

import copy
import inspect
from functools import cache
from types import MethodType
from typing import Any, TypeAlias

import numpy as np

from engine.ecs.each.shared_array import SharedArray
from engine.ecs.each.summands import (
    Summand,
    Sums,
    Unassignable,
    is_loading_to_update,
    refuse_change,
    refuse_unless_summed,
)
from engine.ecs.each.sums import Destination, add_to_array, add_to_attribute, add_to_item
from engine.ecs.reflect.fields import is_built_in

_Shared: TypeAlias = Any
"""Anything that can be reached from a resource."""

_STATE = "state of the proxy"
"""Where a proxy keeps its own state. No attribute of what it stands for can have a name with spaces."""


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


class ObjectProxy(Unassignable):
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

    __setitem__ = refuse_unless_summed
    __delitem__ = __iadd__ = __imul__ = refuse_change
    append = extend = insert = pop = remove = clear = sort = reverse = refuse_change


class _SharedDict(dict[object, _Shared]):
    """A copy of a resource's dict, with stand-ins for its values."""

    def __init__(self, target: dict[object, _Shared], guard: Guard, name: str) -> None:
        super().__init__({key: guard.stand_in(item, f"{name}[...]") for key, item in target.items()})
        vars(self)[_STATE] = (target, guard, name)

    def __getitem__(self, key: object) -> _Shared:
        value = super().__getitem__(key)
        if not is_loading_to_update():
            return value
        if key not in self:  # a sum adds no key, even to a Counter
            raise KeyError(key)
        target, guard, name = vars(self)[_STATE]
        return guard.to_update(value, Destination(add_to_item, target, key), name)

    def __missing__(self, key: object) -> _Shared:
        """A defaultdict would gain the key, so a copy is asked."""
        return copy.copy(vars(self)[_STATE][0])[key]

    __setitem__ = refuse_unless_summed
    __delitem__ = __ior__ = refuse_change
    pop = popitem = clear = update = setdefault = refuse_change
