"""The fields of a class."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, get_origin

from engine.ecs.reflect.shapes import ANY, Shape, shape_of
from engine.errors import EngineError

T = TypeVar("T")
REQUIRED: Any = inspect.Parameter.empty


@dataclasses.dataclass(frozen=True)
class Field:
    """One argument of a component's constructor, which is also an attribute."""

    name: str
    shape: Shape
    default: Any = REQUIRED


def per_class(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """functools.cache, typed so that it takes classes."""
    return functools.cache(function)


def read_shapes(owner: Any) -> dict[str, Shape]:
    """The shape of each annotated name of a class or a function, without class variables."""
    try:
        hints = typing.get_type_hints(owner, include_extras=True)
    except NameError as error:
        raise EngineError(f"can't read the annotations of {owner.__qualname__}: {error}") from None
    return {name: shape_of(hint) for name, hint in hints.items() if get_origin(hint) is not ClassVar}


shapes_of = per_class(read_shapes)


@per_class
def fields_of(cls: Any) -> dict[str, Field]:
    """The constructor's arguments, for a column component, a dataclass or any other class."""
    if hasattr(cls, "__columns__"):
        return {name: column.field for name, column in cls.__columns__.items() if name[0] != "_"}
    shapes = shapes_of(cls)
    if dataclasses.is_dataclass(cls):
        return {f.name: Field(f.name, shapes[f.name], _default(f)) for f in dataclasses.fields(cls) if f.init}
    if inspect.isfunction(cls.__init__):
        shapes = shapes | shapes_of(cls.__init__)  # a new dict: both of these are cached
    elif not hasattr(cls, "_fields"):
        return {}
    return {
        name: Field(name, shapes.get(name, ANY), parameter.default)
        for name, parameter in inspect.signature(cls).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def parameters_of(cls: Any) -> dict[str, bool]:
    """The names of `fields_of`, and whether each is required. It runs no default's factory."""
    if not dataclasses.is_dataclass(cls):
        return {name: field.default is REQUIRED for name, field in fields_of(cls).items()}
    missing = dataclasses.MISSING
    return {f.name: f.default is f.default_factory is missing for f in dataclasses.fields(cls) if f.init}


def _default(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return REQUIRED if field.default is dataclasses.MISSING else field.default


def needs_arguments(cls: type) -> bool:
    return any(field.default is REQUIRED for field in fields_of(cls).values())


def has_fields(cls: Any) -> bool:
    """Whether all that an instance holds is in its attributes, as for most classes written in Python."""
    return cls.__new__ is object.__new__ and cls.__reduce_ex__ is object.__reduce_ex__


def attributes(value: Any) -> dict[str, Any]:
    """An object's own state, from its dict and its slots."""
    state = object.__getstate__(value) if has_fields(type(value)) else None
    if isinstance(state, tuple):
        return {**(state[0] or {}), **state[1]}
    return state or {}  # type: ignore[return-value]


def is_built_in(defined: Any) -> bool:
    """Whether a class or a function is the engine's own."""
    return str(defined.__module__).startswith("engine.")
