"""Keeping what a command is given as it is at that moment, as compiled code does.

Otherwise an event or a new component could hold a live view of a column, a vector that the function goes on
to change, or a stand-in for a resource.
"""

import copy
from typing import Any, TypeAlias

import numpy as np

from engine.ecs.each.read_only import unguarded
from engine.ecs.reflect.fields import attributes

_Anything: TypeAlias = Any

_LONGEST_VECTOR = 64
"""Compiled code can't make or change a longer array."""
_DEEPEST = 6
"""A record may link to others in a ring. What a function builds itself is never this deep."""
_UNCHANGING = frozenset([int, float, bool, str, type(None)])


def detached(value: _Anything, depth: int = _DEEPEST) -> _Anything:
    """The value itself, or a copy if it holds a vector or a stand-in."""
    cls = type(value)
    if cls in _UNCHANGING or not depth:
        return value
    if (unwrapped := unguarded(value)) is not value:
        return unwrapped
    if isinstance(value, np.ndarray):
        return value.copy() if value.base is not None or value.size <= _LONGEST_VECTOR else value
    if cls in (tuple, list):
        changed = _changed(dict(enumerate(value)), depth)
        return cls(changed.get(index, item) for index, item in enumerate(value)) if changed else value
    if cls is dict:
        changed = _changed(value, depth)
        return value | changed if changed else value
    if hasattr(cls, "_asdict"):
        return with_fields(value, _changed(value._asdict(), depth))
    if depth == _DEEPEST or hasattr(cls, "__dataclass_fields__"):
        return with_fields(value, _changed(attributes(value), depth))
    return value


def _changed(parts: dict[Any, object], depth: int) -> dict[Any, object]:
    """A detached copy of each part that needs one."""
    copies = {}
    for key, part in parts.items():
        kept = detached(part, depth - 1)
        if kept is not part:
            copies[key] = kept
    return copies


def with_fields(record: _Anything, replacements: dict[str, object]) -> _Anything:
    """A copy of a record with other values in some fields, or the record itself if there are none."""
    if not replacements:
        return record
    if hasattr(record, "_replace"):
        return record._replace(**replacements)
    record = copy.copy(record)
    for name, value in replacements.items():
        object.__setattr__(record, name, value)  # its class may be frozen
    return record
