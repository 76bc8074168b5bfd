"""Carrying live objects over to a class that was defined again, as when a notebook's cell is run twice.

Loading a save meets edited classes too, and tells what changed by the same outlines. The rules differ. A
player's save is refused before it loses a value, whereas here a value that no longer fits gives way to the
field's default, so that the programmer can go on.
"""

import enum
import warnings
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from engine.ecs.component import stored_value
from engine.ecs.reflect.aliases import AnyClass, FieldValue, Instance
from engine.ecs.reflect.array_kinds import ArrayKind
from engine.ecs.reflect.fields import attributes, fields_of, from_fields, has_fields, missing_arguments
from engine.ecs.reflect.outlines import (
    convert_losslessly,
    fit_length,
    outline_of,
    stored_attributes,
    type_text,
)
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError, EngineWarning


def converted(
    old: Instance, current: Callable[[type], AnyClass], enclosing: tuple[int, ...] = ()
) -> Instance:
    """An object of the latest definition of its class, with the values of the fields that still fit.

    `current` registers a class, and gives its latest definition. `enclosing` has the ids of the objects
    that hold this one, which ends a cycle. What needs no change is not copied.
    """
    cls = current(type(old))
    if isinstance(old, enum.Enum):
        return cls.__members__.get(old.name, old)
    if id(old) in enclosing:
        return old

    def convert_part(value: object) -> object:
        return converted(value, current, (*enclosing, id(old)))

    if cls in (list, tuple, set, frozenset, dict):
        items = list(old.items() if cls is dict else old)
        new_items = [convert_part(item) for item in items]
        is_unchanged = all(new is item for item, new in zip(items, new_items, strict=True))
        return old if is_unchanged else cls(new_items)
    if cls is type(old):
        return old
    for field in fields_of(cls).values():
        for mentioned in field.shape.classes():
            current(mentioned)  # it may have been defined again too
    values = {name: convert_part(value) for name, value in _values_of(old, cls).items()}
    return _rebuilt(type(old), cls, values | _refitted_arrays(type(old), cls, values))


def _values_of(old: Instance, new_class: type) -> dict[str, FieldValue]:
    """All that an object holds. Views of a column are copied, since its table is about to go."""
    if not hasattr(old, "__columns__"):
        values = {name: getattr(old, name) for name in fields_of(new_class) if hasattr(old, name)}
        return values | attributes(old)
    values = {}
    for name in old.__columns__:
        value = stored_value(old, name)
        values[name] = value.copy() if isinstance(value, np.ndarray) else value
    return values


def _refitted_arrays(
    old_class: type, new_class: type, values: dict[str, FieldValue]
) -> dict[str, FieldValue]:
    """The values of the arrays whose length or type has changed, as far as they fit. It warns of the rest."""
    refitted = {}
    for name, shape in stored_attributes(new_class).items():
        if not isinstance(shape.kind, ArrayKind) or name not in values:
            continue
        if outline_of(old_class).get(name) == type_text(shape):
            continue
        resized, warning = fit_length(new_class, name, values[name])
        try:
            refitted[name] = convert_losslessly(shape, resized)
        except ValueError:
            warning = f"{new_class.__name__}.{name} is {type_text(shape)} now, so what doesn't fit is reset"
        if warning:
            warnings.warn(warning, EngineWarning, stacklevel=1)
    return refitted


def _rebuilt(old_class: type, new_class: type, values: dict[str, FieldValue]) -> object:
    """An object of the new class, with those values that belong in it."""
    old_fields = fields_of(old_class)
    new_fields = fields_of(new_class)
    unchanged = set()
    for name in old_fields.keys() & new_fields.keys():
        if _is_same_type(old_fields[name].shape, new_fields[name].shape):
            unchanged.add(name)

    carried = {}
    for name, value in values.items():
        if name in new_fields:
            if name in unchanged or new_fields[name].shape.fits(value):
                carried[name] = value
        elif name not in old_fields:  # an attribute that was never a field, such as a private one
            carried[name] = value

    missing = missing_arguments(new_class, carried)
    if not missing:
        new = from_fields(new_class, {name: carried[name] for name in new_fields if name in carried})
    elif unchanged == old_fields.keys() == new_fields.keys() and has_fields(new_class):
        new = object.__new__(
            new_class
        )  # its constructor doesn't keep its arguments, so it can't be run again
    else:
        raise EngineError(
            f"{new_class.__name__} was defined again, and those in the world have no fitting value for its "
            f"field {missing[0]!r}; give that a default, or make a new App"
        )
    _overwrite(new, carried)
    return new


def _overwrite(new: object, values: dict[str, FieldValue]) -> None:
    """The constructor supplies what is new. It must not have the last word on what was there before."""
    settable = getattr(type(new), "__columns__", values)
    for name in values.keys() & settable.keys():
        with suppress(AttributeError, EngineError):
            object.__setattr__(new, name, values[name])


def _is_same_type(old: Shape, new: Shape) -> bool:
    """Whether two annotations mean the same. An enum whose members have changed is another type."""
    return type_text(old) == type_text(new) and _enum_members(old) == _enum_members(new)


def _enum_members(shape: Shape) -> list[list[str]]:
    return [list(cls.__members__) for cls in shape.classes() if issubclass(cls, enum.Enum)]
