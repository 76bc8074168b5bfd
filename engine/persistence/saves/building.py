"""Making an object from saved values whose names and types are those of its class today."""

import dataclasses

from engine.ecs.component import ColumnComponent
from engine.ecs.reflect.aliases import AnyClass, Instance
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.fields import (
    REQUIRED,
    default_of,
    fields_of,
    from_fields,
    missing_arguments,
    shapes_of,
)
from engine.ecs.reflect.outlines import stored_attributes
from engine.ecs.reflect.shapes import is_immutable
from engine.errors import EngineError
from engine.persistence.saves.migration import Values

ADD_A_MIGRATION = "raise the App's version, and add a migration"


def empty_instance(cls: AnyClass) -> object:
    """An object with no fields yet, which those fields may refer back to. None if it can't be made so."""
    if is_immutable(cls) or issubclass(cls, ColumnComponent | tuple):
        return None
    try:
        return object.__new__(cls)
    except TypeError:
        raise EngineError(f"{cls.__name__} is another kind of class than when it was saved") from None


def build_object(cls: AnyClass, values: Values, empty: object) -> object:
    """Fill in what `empty_instance` gave, without the constructor. If that was None, construct one."""
    if empty is not None:
        for name, value in values.items():
            if not name.startswith("__") and (cls.__dictoffset__ or hasattr(cls, name)):
                object.__setattr__(empty, name, value)
        return empty
    if issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return tuple.__new__(cls, [values[name] for name in cls._fields])
    try:
        return from_fields(cls, values)
    except EngineError:
        raise
    except Exception as error:
        raise EngineError(f"{cls.__name__} refuses its saved values: {error!r}") from error


def values_of_new_fields(cls: AnyClass, values: Values, new_fields: list[str]) -> Values:
    """A new field gets its default, or else what the constructor gives it when it is called with `values`."""
    defaults = {}
    if dataclasses.is_dataclass(cls):
        for field in dataclasses.fields(cls):
            if field.name in new_fields and (default := default_of(field)) is not REQUIRED:
                defaults[field.name] = default
    without_default = [name for name in new_fields if name not in defaults]
    if not without_default:
        return defaults

    arguments = {name: value for name, value in (values | defaults).items() if name in fields_of(cls)}
    if missing := missing_arguments(cls, arguments):
        blamed = next((name for name in missing if name in without_default), without_default[0])
        raise EngineError(
            f"{cls.__name__} has gained the field {blamed}; give it a default, or {ADD_A_MIGRATION}"
        )
    try:
        sample = from_fields(cls, arguments)
    except Exception as error:
        raise EngineError(
            f"{cls.__name__} has gained the field {without_default[0]}, and making one fails: {error!r}"
        ) from error
    return defaults | {name: getattr(sample, name) for name in without_default if hasattr(sample, name)}


def build_engine_object(cls: AnyClass, saved: Values, empty: object) -> object:
    """As `build_object`, for one of the engine's classes.

    Their private fields only let a game go on bit for bit. If those no longer suit, they start afresh.
    """
    values = {name: value for name, value in saved.items() if name in stored_attributes(cls)}
    try:
        return _build_checked(cls, values, empty)
    except (EngineError, ValueError, TypeError, AttributeError):
        if hasattr(empty, "__dict__"):
            vars(empty).clear()
        public = {name: value for name, value in values.items() if name[0] != "_"}
        return _build_checked(cls, public, empty)


def _build_checked(cls: AnyClass, values: Values, empty: object) -> object:
    """The engine's systems trust their own components, so a file's must be as a constructor makes them."""
    if empty is None:
        return build_object(cls, values, None)  # the constructor checks them
    names = []
    for field in dataclasses.fields(cls):
        # The constructor leaves such a field to the class's default, and the checksum can tell.
        is_left_unset = not field.init and field.default is not dataclasses.MISSING
        if field.name in values or not is_left_unset:
            names.append(field.name)
    new_fields = [name for name in names if name not in values]
    instance: Instance = build_object(cls, values | values_of_new_fields(cls, values, new_fields), empty)

    shapes = shapes_of(cls)
    for name in names:
        value = getattr(instance, name)
        if name[0] != "_" and isinstance(instance, Checked):
            setattr(instance, name, value)  # this checks it
        elif not shapes[name].fits(value):
            raise ValueError(f"{cls.__name__}.{name} has the wrong type")
    if hasattr(instance, "__post_init__"):
        instance.__post_init__()
    return instance
