"""Carrying values over to a class that was defined again, as when a notebook's cell is run twice."""

import enum
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from engine.ecs.reflect.fields import REQUIRED, attributes, fields_of, from_fields, has_fields
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError


def converted(old: Any, current: Callable[[type], type], within: tuple[int, ...] = ()) -> Any:
    """An object of the latest definition of its class, with the values of the fields that still fit.

    `current` registers a class, and gives its latest definition. What needs no change is not copied.
    """
    cls: Any = current(type(old))
    if isinstance(old, enum.Enum):
        return cls.__members__.get(old.name, old)
    if id(old) in within:
        return old

    def inner(value: Any) -> Any:
        return converted(value, current, (*within, id(old)))

    if cls in (list, tuple, set, frozenset, dict):
        items = list(old.items() if cls is dict else old)
        new_items = [inner(item) for item in items]
        return old if all(a is b for a, b in zip(items, new_items, strict=True)) else cls(new_items)
    if cls is type(old):
        return old
    before, fields = fields_of(type(old)), fields_of(cls)
    for field in fields.values():  # these may have been defined again too
        for each in field.shape.classes():
            current(each)
    same = {
        name
        for name in before.keys() & fields
        if _outline(before[name].shape) == _outline(fields[name].shape)
    }
    state = {name: getattr(old, name) for name in getattr(old, "__columns__", fields) if hasattr(old, name)}
    if hasattr(old, "__columns__"):
        state = {
            name: value.copy() if isinstance(value, np.ndarray) else value for name, value in state.items()
        }
    else:
        state |= attributes(old)
    state = {name: inner(value) for name, value in state.items()}
    kept = {
        name: value
        for name, value in state.items()
        if (name in same or fields[name].shape.fits(value) if name in fields else name not in before)
    }
    return _built(cls, kept, unchanged=same == before.keys() == fields.keys())


def _built(cls: Any, kept: dict[str, Any], *, unchanged: bool) -> Any:
    """The constructor supplies what is new. It must not have the last word on what was there."""
    fields = fields_of(cls)
    missing = [name for name, field in fields.items() if name not in kept and field.default is REQUIRED]
    if missing and not (unchanged and has_fields(cls)):
        raise EngineError(
            f"{cls.__name__} was defined again, and those in the world have no fitting value for its "
            f"field {missing[0]!r}; give that a default, or make a new App"
        )
    new = (
        object.__new__(cls)
        if missing
        else from_fields(cls, {name: kept[name] for name in fields if name in kept})
    )
    for name in kept.keys() & getattr(cls, "__columns__", kept).keys():
        with suppress(AttributeError, EngineError):
            object.__setattr__(new, name, kept[name])
    return new


def _outline(shape: Shape) -> Any:
    """Equal for two annotations that read the same."""
    names = getattr(shape.cls, "__qualname__", ""), [getattr(each, "name", each) for each in shape.choices]
    return shape.form, shape.kind, shape.optional, names, list(map(_outline, shape.parts))
