"""The fields of a class."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar, get_origin

from engine.ecs.reflect.shapes import ANY, Shape, shape_of
from engine.errors import EngineError

T = TypeVar("T")
REQUIRED: Any = inspect.Parameter.empty


@dataclasses.dataclass(frozen=True)
class Field:
    """One public attribute of a component. Scenes, saves and the inspector hold it."""

    name: str
    shape: Shape
    default: Any = REQUIRED
    keyword_only: bool = False
    is_output: bool = False
    """Whether systems report through it, in which case the constructor doesn't take it."""


def per_class(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """functools.cache, typed so that it takes classes."""
    return functools.cache(function)


def read_shapes(owner: Any) -> dict[str, Shape]:
    """The shape of each annotated name of a class or a function, without class variables."""
    try:
        hints = typing.get_type_hints(owner, include_extras=True)
    except NameError as error:
        raise EngineError(f"can't read the annotations of {owner.__qualname__}: {error}") from None
    return {
        name: shape_of(hint)
        for name, hint in hints.items()
        if get_origin(hint) is not ClassVar and hint is not dataclasses.KW_ONLY
    }


shapes_of = per_class(read_shapes)


def keyword_only_names(cls: type) -> set[str]:
    """The names that a class's own body annotates after `_: KW_ONLY`."""
    annotations = inspect.get_annotations(cls)
    for index, annotation in enumerate(annotations.values()):
        is_quoted_marker = isinstance(annotation, str) and annotation.rpartition(".")[2] == "KW_ONLY"
        if annotation is dataclasses.KW_ONLY or is_quoted_marker:
            return set(list(annotations)[index + 1 :])
    return set()


def declared_field(name: str, shape: Shape, declared: object, *, keyword_only: bool = False) -> Field:
    """The field for what a class's body assigns to a name: a default, or a call of `dataclasses.field`."""
    if not isinstance(declared, dataclasses.Field):
        return Field(name, shape, declared, keyword_only)
    if isinstance(declared.kw_only, bool):
        keyword_only = declared.kw_only
    return Field(name, shape, _default(declared), keyword_only, is_output=not declared.init)


@per_class
def fields_of(cls: Any) -> dict[str, Field]:
    """The constructor's arguments and the outputs, for a column component, a dataclass or any other class."""
    if hasattr(cls, "__columns__"):
        return {name: column.field for name, column in cls.__columns__.items() if name[0] != "_"}
    shapes = shapes_of(cls)
    if dataclasses.is_dataclass(cls):
        return {
            field.name: declared_field(field.name, shapes[field.name], field)
            for field in dataclasses.fields(cls)
            if field.init or field.metadata.get("output")
        }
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
    """The constructor's arguments in its own order, and whether each is required.

    It runs no default's factory.
    """
    if not dataclasses.is_dataclass(cls):
        fields = sorted(fields_of(cls).values(), key=lambda field: field.keyword_only)
        return {field.name: field.default is REQUIRED for field in fields if not field.is_output}
    declared = sorted(dataclasses.fields(cls), key=lambda field: field.kw_only is True)
    return {
        field.name: field.default is field.default_factory is dataclasses.MISSING
        for field in declared
        if field.init
    }


def from_fields(cls: Any, values: Mapping[str, object]) -> Any:
    """An object with these values. The constructor takes the arguments, and the outputs are set after."""
    outputs = _outputs_of(cls)
    if outputs.isdisjoint(values):
        return cls(**values)
    made = cls(**{name: value for name, value in values.items() if name not in outputs})
    for name in outputs.intersection(values):
        setattr(made, name, values[name])
    return made


@per_class
def _outputs_of(cls: type) -> frozenset[str]:
    if dataclasses.is_dataclass(cls):  # without `fields_of`, which would run the defaults' factories
        return frozenset(field.name for field in dataclasses.fields(cls) if field.metadata.get("output"))
    return frozenset(getattr(cls, "__outputs__", ()))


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
