"""Carrying values over to a class that was defined again, as when a notebook's cell is run twice."""

import copy
import enum
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from engine.errors import EngineError
from engine.reflect.fields import REQUIRED, attributes, fields_of


def converted(old: Any, current: Callable[[type], type]) -> Any:
    """An object of the latest definition of its class, with the values of the fields that still fit.

    `current` registers a class, and gives its latest definition.
    """
    cls: Any = current(type(old))
    if isinstance(old, enum.Enum):
        return cls.__members__.get(old.name, old)
    if cls is type(old):
        return old
    old, values = copy.copy(old), {}
    for name, field in fields_of(cls).items():
        if hasattr(old, name) and field.shape.form in ("enum", "record"):
            for each in (type(getattr(old, name)), field.shape.cls):  # that may have been defined again too
                current(each)
        if hasattr(old, name) and field.shape.fits(value := converted(getattr(old, name), current)):
            values[name] = value
        elif field.default is REQUIRED:
            raise EngineError(
                f"{cls.__name__} was defined again, and those in the world have no fitting value for its "
                f"field {name!r}; give that a default, or make a new App"
            )
    new = cls(**values)
    if not hasattr(cls, "__columns__"):
        for name in attributes(new).keys() & attributes(old).keys() - fields_of(cls).keys():
            with suppress(AttributeError):
                setattr(new, name, getattr(old, name))
    return new
