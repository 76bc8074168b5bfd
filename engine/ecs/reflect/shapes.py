"""What an annotation says about a value. Nothing else in the engine takes an annotation apart."""

import dataclasses
import enum
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, TypeVar, get_args, get_origin
from weakref import WeakSet

import numpy as np

from engine.ecs.reflect import kinds
from engine.ecs.reflect.aliases import Annotation, AnyClass, FieldValue, Memo
from engine.ecs.reflect.kinds import Kind
from engine.errors import EngineError, require

T = TypeVar("T")
Form: TypeAlias = Literal[
    "kind",  # a number, a vector, a colour, an entity: see `kind`
    "text",
    "path",
    "choice",  # one of `choices`
    "enum",
    "array",
    "numbers",  # numpy's ArrayLike
    "record",  # a class that can be built from its fields
    "items",  # a list, tuple or set
    "mapping",
    "union",
    "object",  # any other class
    "any",
]
_SCALARS = {float: kinds.NUMBER, int: kinds.INTEGER, bool: kinds.BOOLEAN}
_FORMS: dict[object, Form] = {
    str: "text",
    Path: "path",
    np.ndarray: "array",
    **dict.fromkeys((list, tuple, set, frozenset, Sequence), "items"),
    **dict.fromkeys((dict, Mapping), "mapping"),
    **dict.fromkeys((Any, object), "any"),
}
_immutable: WeakSet[type] = WeakSet()


def immutable(cls: type[T]) -> type[T]:
    """Mark a class whose objects never change, and keep each of its constructor's arguments by name.

    Snapshots share such objects and don't copy them. Saves and scenes hold just the arguments.
    """
    _immutable.add(cls)
    marked: AnyClass = cls
    marked.__deepcopy__ = _share
    return cls


def _share(self: T, memo: Memo) -> T:
    return self


def is_immutable(cls: type) -> bool:
    """Whether a class was marked with `immutable`."""
    return cls in _immutable


def is_record(cls: object) -> bool:
    """Whether it is a dataclass, a named tuple or an immutable class, which a table in a scene may build."""
    if not isinstance(cls, type):
        return False
    return dataclasses.is_dataclass(cls) or hasattr(cls, "_fields") or cls in _immutable


@dataclass(frozen=True, eq=False)
class Shape:
    """The values that a field may hold, however its annotation was spelt."""

    form: Form
    cls: Annotation = None
    """The class of its values, where one is named, and otherwise None."""
    kind: Kind | None = None
    choices: tuple[FieldValue, ...] = ()
    """The values of a Literal, or the members of an enum."""
    parts: tuple["Shape", ...] = ()
    """A union's options, a container's arguments, or the type that a kind annotates."""
    optional: bool = False
    """Whether None is allowed too. It is never one of a union's `parts`."""
    fixed: bool = False
    """Whether it is a tuple with one of `parts` for each place."""
    is_angle: bool = False
    """Whether it is a number of radians, which editors show in degrees."""

    @property
    def options(self) -> tuple["Shape", ...]:
        """A union's options. Any other shape is its own one option."""
        return self.parts if self.form == "union" else (self,)

    @property
    def false_is_none(self) -> bool:
        """TOML has no null, so `false` stands for None wherever it means nothing else."""
        return self.optional and not self.allows(kinds.BOOLEAN)

    @property
    def value(self) -> "Shape":
        """The shape of a mapping's values."""
        return self.parts[1] if self.form == "mapping" and self.parts else ANY

    def allows(self, wanted: Kind | type) -> bool:
        """Whether some option has this kind or this class."""
        return any(wanted in (option.kind, option.cls) for option in self.options)

    def items(self, count: int) -> Sequence["Shape"]:
        """The shape of each item in a collection of `count`."""
        if self.fixed:
            require(len(self.parts) == count, f"expected {len(self.parts)} items, not {count}")
            return self.parts
        item = self.parts[0] if self.form == "items" and self.parts else ANY
        return [item] * count

    def option_for(self, value: object) -> "Shape":
        """The option that describes a value: the one of its very class, or else the first that fits."""
        if self.form != "union":
            return self
        for option in self.parts:
            if option.cls is type(value) and option.form != "text":
                return option
        for option in self.parts:
            if option.fits(value):
                return option
        return self.parts[0]

    def fits(self, value: FieldValue) -> bool:
        """Whether a field of this shape may hold a value, with all that is in it."""
        if value is None:
            return self.optional or self.form == "any"
        if self.form == "union":
            return any(option.fits(value) for option in self.parts)
        if self.form == "choice":
            return value in self.choices
        if self.kind:
            try:
                self.kind.check(value)
            except EngineError:
                return False
            return True
        if self.cls is not None and not isinstance(value, self.cls):
            return False
        if self.form == "mapping" and self.parts:
            key_shape = self.parts[0]
            return all(map(key_shape.fits, value)) and all(map(self.value.fits, value.values()))
        if self.fixed and len(value) != len(self.parts):
            return False
        if self.form == "items":
            return all(map(Shape.fits, self.items(len(value)), value))
        return True

    def classes(self) -> Iterator[type]:
        """Every class that it names, at any depth."""
        if self.cls is not None:
            yield self.cls
        for part in self.parts:
            yield from part.classes()


ANY = Shape("any")


def shape_of(annotation: Annotation, bound: Mapping[object, Shape] = types.MappingProxyType({})) -> Shape:
    """`bound` has the shapes of the type variables, and of the `type X = ...` aliases being read."""
    if isinstance(annotation, TypeVar):
        return bound.get(annotation, ANY)
    if annotation is None or annotation is types.NoneType:
        return Shape("union", optional=True)
    origin: Annotation = get_origin(annotation) or annotation
    arguments = get_args(annotation)
    if origin is Literal:
        return Shape("choice", choices=arguments, optional=None in arguments)
    if origin is Annotated:
        return _annotated(shape_of(arguments[0], bound), arguments[1:])
    parts = tuple(shape_of(argument, bound) for argument in arguments if argument is not ...)
    if type(origin).__name__ == "TypeAliasType":  # Python 3.11 has the class only in typing_extensions
        return _aliased(origin, parts, bound)
    if origin in (typing.Union, types.UnionType):
        return _union(parts)
    if not isinstance(origin, type):
        return ANY
    if origin in _SCALARS:
        return Shape("kind", origin, _SCALARS[origin])
    if issubclass(origin, enum.Enum):
        return Shape("enum", origin, choices=tuple(origin))
    form = _FORMS.get(origin, "record" if is_record(origin) else "object")
    if form == "any":
        return ANY
    is_fixed = origin is tuple and bool(parts) and ... not in arguments
    return Shape(form, origin, parts=parts, fixed=is_fixed)


def _annotated(inner: Shape, notes: Sequence[object]) -> Shape:
    """The shape of `Annotated[inner, *notes]`."""
    if any(note is kinds.RADIANS for note in notes):
        return replace(inner, is_angle=True)
    for note in notes:
        if isinstance(note, Kind):
            return Shape("kind", kind=note, parts=(inner,))
    return inner


def _aliased(alias: Annotation, arguments: tuple[Shape, ...], bound: Mapping[object, Shape]) -> Shape:
    """The shape of a `type X = ...` alias. Where it mentions itself, any value is allowed."""
    if alias in bound:
        return ANY
    variables = dict(zip(alias.__type_params__, arguments, strict=False))
    return shape_of(alias.__value__, {**bound, alias: ANY, **variables})


def _union(members: tuple[Shape, ...]) -> Shape:
    """Nested unions are flattened, and None becomes the `optional` flag."""
    is_optional = any(member.optional for member in members)
    options = []
    for member in members:
        options += [replace(option, optional=False) for option in member.options]
    if {bytes, complex} <= {option.cls for option in options}:  # only numpy's ArrayLike has both
        return Shape("numbers", optional=is_optional)
    if len(options) == 1:
        return replace(options[0], optional=is_optional)
    return Shape("union", parts=tuple(options), optional=is_optional)
