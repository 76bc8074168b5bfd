"""What a class's annotations say about its fields."""

import dataclasses
import functools
import inspect
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin

from engine.core import kinds
from engine.core.kinds import Kind
from engine.errors import EngineError, suggest

T = TypeVar("T")
REQUIRED: Any = inspect.Parameter.empty
_SCALARS = {float: kinds.NUMBER, int: kinds.INTEGER, bool: kinds.BOOLEAN}


@dataclasses.dataclass(frozen=True)
class Field:
    """One argument of a component's constructor, which is also an attribute."""

    name: str
    annotation: Any
    default: Any = REQUIRED


def _per_class(function: Callable[[Any], T]) -> Callable[[Any], T]:
    """functools.cache, typed so that it takes classes."""
    return functools.cache(function)


@_per_class
def annotations(owner: Any) -> dict[str, Any]:
    """The resolved annotations of a class or a function, without class variables."""
    try:
        hints = typing.get_type_hints(owner, include_extras=True)
    except NameError as error:
        raise EngineError(f"can't read the annotations of {owner.__qualname__}: {error}") from None
    return {name: _expanded(hint, {}) for name, hint in hints.items() if get_origin(hint) is not ClassVar}


def _expanded(hint: Any, bound: dict[Any, Any]) -> Any:
    """With each `type X = ...` alias written out. Where an alias refers to itself, that part is Any."""
    origin = get_origin(hint) or hint
    parts = tuple(_expanded(part, bound) for part in get_args(hint))
    if isinstance(hint, TypeVar):
        return bound.get(hint, hint)
    if type(origin).__name__ == "TypeAliasType":  # Python 3.11 has the class only in typing_extensions
        inner = bound | {origin: Any} | dict(zip(origin.__type_params__, parts, strict=False))
        return Any if origin in bound else _expanded(origin.__value__, inner)
    if parts == get_args(hint):
        return hint
    return (typing.Union if origin is types.UnionType else origin)[parts]


@_per_class
def fields_of(cls: Any) -> dict[str, Field]:
    """The constructor's arguments, for a column component, a dataclass or any other class."""
    if hasattr(cls, "__columns__"):
        return {name: column.field for name, column in cls.__columns__.items() if name[0] != "_"}
    hints = annotations(cls)
    if dataclasses.is_dataclass(cls):
        return {f.name: Field(f.name, hints[f.name], _default(f)) for f in dataclasses.fields(cls) if f.init}
    if not inspect.isfunction(cls.__init__):
        return {}
    hints = hints | annotations(cls.__init__)  # a new dict: both of these are cached
    return {
        name: Field(name, hints.get(name, Any), parameter.default)
        for name, parameter in inspect.signature(cls).parameters.items()
        if parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
    }


def _default(field: dataclasses.Field[Any]) -> Any:
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return REQUIRED if field.default is dataclasses.MISSING else field.default


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The members of a union, or the annotation alone."""
    is_union = get_origin(annotation) in (typing.Union, types.UnionType)
    return get_args(annotation) if is_union else (annotation,)


def kind_of(annotation: Any) -> Kind | None:
    """The kind that an annotation names, if it names one."""
    if get_origin(annotation) is Annotated:
        named = [note for note in annotation.__metadata__ if isinstance(note, Kind)]
        return named[0] if named else kind_of(annotation.__origin__)
    return _SCALARS.get(annotation)


def conforms(value: Any, annotation: Any) -> bool:
    """Whether a value has the shape that an annotation of plain containers and numbers describes."""
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if len(options := alternatives(annotation)) > 1:
        return any(conforms(value, option) for option in options)
    if origin is Annotated:
        return conforms(value, parts[0])
    if origin is Literal:
        return value in parts
    accepted: Any = int | float if origin is float else origin
    if not isinstance(value, accepted):
        return False
    if origin is tuple and parts and ... not in parts:
        return len(value) == len(parts) and all(map(conforms, value, parts))
    return origin not in (tuple, list, set) or not parts or all(conforms(item, parts[0]) for item in value)


def checker(annotation: Any) -> Callable[[Any], Any]:
    """A function that refuses a value unfit for `annotation`, and returns a fit one tidied."""
    options = [option for option in alternatives(annotation) if option is not types.NoneType]
    optional = len(options) < len(alternatives(annotation))
    kind = next(filter(None, map(kind_of, options)), None)
    classes = tuple(option for option in options if isinstance(option, type) and option is not Any)
    choices = get_args(options[0]) if get_origin(options[0]) is Literal else ()
    if kind and len(options) == 1 and not optional:
        return kind.check

    def check(value: Any) -> Any:
        if (value is None and optional) or isinstance(value, classes):
            return value
        if kind:
            return kind.check(value)
        if choices and value not in choices:
            raise EngineError(f"{value!r} is not a choice{suggest(value, map(str, choices))}")
        if len(classes) == len(options):
            raise EngineError(f"expected {' or '.join(c.__name__ for c in classes)}, not {value!r}")
        return value

    return check


@_per_class
def _checkers(cls: type) -> dict[str, Callable[[Any], Any]]:
    return {name: checker(field.annotation) for name, field in fields_of(cls).items()}


class Checked:
    """A base for dataclasses whose fields are checked by their annotations whenever they are set."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name[0] != "_":
            value = _checked(type(self), name, value)
        object.__setattr__(self, name, value)


def check_fields(frozen: Any) -> None:
    """Check and tidy the fields of a frozen dataclass, from its `__post_init__`."""
    for name in _checkers(type(frozen)):
        object.__setattr__(frozen, name, _checked(type(frozen), name, getattr(frozen, name)))


def _checked(cls: type, name: str, value: Any) -> Any:
    checks = _checkers(cls)
    if name not in checks:
        if cls.__module__.startswith("engine.") and not hasattr(cls, name):
            raise EngineError(f"{cls.__name__} has no field {name!r}{suggest(name, checks)}")
        return value
    try:
        return checks[name](value)
    except EngineError as error:
        raise EngineError(f"{cls.__name__}.{name}: {error}") from None
