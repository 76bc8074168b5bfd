"""Copying live views of columns out of objects that are kept, such as events and components."""

from typing import Any, TypeVar

import numpy as np

from engine.ecs.reflect.fields import attributes
from engine.ecs.storage.int_view import IntArrayView, memory_owner
from engine.ecs.storage.store import EntityStore
from engine.maths.vec import Array

T = TypeVar("T")
_CONTAINER_TYPES = frozenset({np.ndarray, IntArrayView, list, tuple, dict})
_MAX_DEPTH = 2
"""How many lists, tuples and dicts deep a view is looked for."""


def without_live_views(value: T, store: EntityStore) -> T:
    """The object, with a copy in place of each vector of a handle that it holds.

    `Burst(transform.position)` means the place as it is now, and not whatever that row holds later.
    """
    if isinstance(value, tuple):
        items = _copied(tuple(value), store, _MAX_DEPTH + 1)
        is_same = all(new is old for new, old in zip(items, value, strict=True))
        return value if is_same else tuple.__new__(type(value), items)
    fields = getattr(value, "__dict__", None) or attributes(value)
    if not _CONTAINER_TYPES.isdisjoint(map(type, fields.values())):
        for name, item in list(fields.items()):
            copy = _copied(item, store, _MAX_DEPTH)
            if copy is not item:
                object.__setattr__(value, name, copy)
    return value


def _copied(item: Any, store: EntityStore, depth: int) -> Any:
    """A copy of the item with no live view in it, or the item itself if it holds none."""
    if type(item) in (np.ndarray, IntArrayView):
        return item.copy() if _is_live(item, store) else item
    if type(item) not in _CONTAINER_TYPES or not depth:
        return item
    parts = item.values() if type(item) is dict else item
    if _CONTAINER_TYPES.isdisjoint(map(type, parts)):
        return item
    copies = [_copied(part, store, depth - 1) for part in parts]
    if all(copy is part for copy, part in zip(copies, parts, strict=True)):
        return item
    return dict(zip(item, copies, strict=True)) if type(item) is dict else type(item)(copies)


def _is_live(array: Array, store: EntityStore) -> bool:
    """Whether the array is a view of a column."""
    base = memory_owner(array)
    if base is None:
        return False
    return any(base is column for table in store.column_tables for column in table.arrays.values())
