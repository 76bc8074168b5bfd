"""The fields of a class, whether it is a column component, a dataclass, a named tuple or any other."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Container, Mapping
from typing import ClassVar, TypeVar, get_origin

from engine.ecs.reflect.aliases import AnyClass, FieldValue, Instance
from engine.ecs.reflect.array_kinds import with_length_of
from engine.ecs.reflect.shapes import ANY, Shape, shape_of
from engine.errors import EngineError

T = TypeVar("T")
REQUIRED: FieldValue = inspect.Parameter.empty
"""The `default` of a field that has none."""


@dataclasses.dataclass(frozen=True)
class Field:
    """One public attribute of a component. Scenes, saves and the inspector hold it."""

    name: str
    shape: Shape
    default: FieldValue = REQUIRED
    keyword_only: bool = False
    is_output: bool = False
    """Whether systems report through it, in which case the constructor doesn't take it."""


def per_class(function: Callable[[Instance], T]) -> Callable[[Instance], T]:
    """`functools.cache`, with a signature that lets type checkers see a class as hashable."""
    return functools.cache(function)


def read_shapes(owner: Callable[..., object]) -> dict[str, Shape]:
    """The shape of each annotated name of a class or a function, without class variables."""
    try:
        hints = typing.get_type_hints(owner, include_extras=True)
    except NameError as error:
        raise EngineError(f"can't read the annotations of {owner.__qualname__}: {error}") from None
    shapes = {}
    for name, hint in hints.items():
        if get_origin(hint) is not ClassVar and hint is not dataclasses.KW_ONLY:
            shapes[name] = shape_of(hint)
    return shapes


shapes_of: Callable[[Callable[..., object]], dict[str, Shape]] = functools.cache(read_shapes)
"""`read_shapes` with a cache. Don't edit the dict that it returns."""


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
        return Field(name, with_length_of(shape, declared), declared, keyword_only)
    if isinstance(declared.kw_only, bool):
        keyword_only = declared.kw_only
    default = default_of(declared)
    return Field(name, with_length_of(shape, default), default, keyword_only, is_output=not declared.init)


@per_class
def fields_of(cls: AnyClass) -> dict[str, Field]:
    """The public fields of a class: the arguments of its constructor, and its outputs."""
    if hasattr(cls, "__columns__"):
        return {name: column.field for name, column in cls.__columns__.items() if name[0] != "_"}
    shapes = shapes_of(cls)
    if dataclasses.is_dataclass(cls):
        public = [field for field in dataclasses.fields(cls) if field.init or field.metadata.get("output")]
        return {field.name: declared_field(field.name, shapes[field.name], field) for field in public}
    if inspect.isfunction(cls.__init__):
        shapes = shapes | shapes_of(cls.__init__)  # a new dict: both of these are cached
    elif not hasattr(cls, "_fields"):
        return {}
    fields = {}
    for name, parameter in inspect.signature(cls).parameters.items():
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            fields[name] = declared_field(name, shapes.get(name, ANY), parameter.default)
    return fields


def parameters_of(cls: AnyClass) -> dict[str, bool]:
    """The constructor's arguments in its own order, and whether each is required.

    Unlike `fields_of`, it calls no `default_factory`.
    """
    if not dataclasses.is_dataclass(cls):
        fields = sorted(fields_of(cls).values(), key=lambda field: field.keyword_only)
        return {field.name: field.default is REQUIRED for field in fields if not field.is_output}
    declared = sorted(dataclasses.fields(cls), key=lambda field: field.kw_only is True)
    return {field.name: not _has_default(field) for field in declared if field.init}


def from_fields(cls: AnyClass, values: Mapping[str, object]) -> Instance:
    """An object with these values. The constructor takes the arguments, and the outputs are set after."""
    outputs = _outputs_of(cls)
    if outputs.isdisjoint(values):
        return cls(**values)
    instance = cls(**{name: value for name, value in values.items() if name not in outputs})
    for name in outputs.intersection(values):
        setattr(instance, name, values[name])
    return instance


@per_class
def _outputs_of(cls: type) -> frozenset[str]:
    if dataclasses.is_dataclass(cls):  # without `fields_of`, which would run the defaults' factories
        return frozenset(field.name for field in dataclasses.fields(cls) if field.metadata.get("output"))
    return frozenset(getattr(cls, "__outputs__", ()))


def _has_default(field: dataclasses.Field[object]) -> bool:
    return field.default is not dataclasses.MISSING or field.default_factory is not dataclasses.MISSING


def default_of(field: dataclasses.Field[object]) -> object:
    """The default of a dataclass's field, newly made if it has a factory, or else REQUIRED."""
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return REQUIRED if field.default is dataclasses.MISSING else field.default


def missing_arguments(cls: type, names: Container[str]) -> list[str]:
    """The fields that have no default and are not among `names`."""
    return [name for name, field in fields_of(cls).items() if field.default is REQUIRED and name not in names]


def needs_arguments(cls: type) -> bool:
    """Whether some field has no default, so that `cls()` would fail."""
    return bool(missing_arguments(cls, ()))


def has_fields(cls: Instance) -> bool:
    """Whether all that an instance holds is in its attributes, as for most classes written in Python."""
    return cls.__new__ is object.__new__ and cls.__reduce_ex__ is object.__reduce_ex__


def attributes(value: object) -> dict[str, FieldValue]:
    """An object's own state, from its dict and its slots. It is empty unless the class `has_fields`."""
    if not has_fields(type(value)):
        return {}
    state: Instance = object.__getstate__(value)
    if isinstance(state, tuple):
        in_dict, in_slots = state
        return {**(in_dict or {}), **in_slots}
    return state or {}


def is_built_in(definition: object) -> bool:
    """Whether a class or a function is the engine's own."""
    return str(definition.__module__).startswith("engine.")
