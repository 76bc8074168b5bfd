"""Outlines: the fields of a class with their types as text, which tell later whether the class was edited.

A save stores them. A class that is defined again is compared with its last definition in the same way.
"""

import dataclasses
import dis
import enum
from contextlib import suppress
from itertools import pairwise
from types import CodeType
from typing import TypeAlias

import numpy as np

from engine.ecs.reflect import kinds
from engine.ecs.reflect.aliases import AnyClass, FieldValue
from engine.ecs.reflect.array_kinds import ArrayKind, is_row
from engine.ecs.reflect.fields import fields_of, per_class, shapes_of
from engine.ecs.reflect.shapes import ANY, Shape, is_immutable
from engine.errors import EngineError

Outline: TypeAlias = dict[str, str]
"""The type of each attribute, as in `{"gold": "integer", "owner": "entity | None"}`."""


@per_class
def stored_attributes(cls: AnyClass) -> dict[str, Shape]:
    """The attributes that a class declares or that its constructor sets, private ones included."""
    if hasattr(cls, "__columns__"):
        return {name: column.field.shape for name, column in cls.__columns__.items()}
    shapes: dict[str, Shape] = {}
    with suppress(EngineError):  # annotations that can't be resolved say nothing
        fields = {name: field.shape for name, field in fields_of(cls).items()}
        # Only its field knows how long an array is.
        arrays = {name: shape for name, shape in fields.items() if isinstance(shape.kind, ArrayKind)}
        shapes = fields | shapes_of(cls) | arrays
    return {name: shapes.get(name, ANY) for name in _attribute_names(cls)}


@per_class
def outline_of(cls: type) -> Outline:
    """The outline of a class."""
    return {name: type_text(shape) for name, shape in stored_attributes(cls).items()}


def type_text(shape: Shape) -> str:
    """A shape as text, which is the same for two annotations that mean the same."""
    if shape.kind:
        text = shape.kind.name
    elif shape.form in ("union", "choice"):
        options = [*map(type_text, shape.parts), *map(repr, shape.choices)]
        text = " | ".join(sorted(options))
    else:
        text = getattr(shape.cls, "__name__", shape.form)
        if shape.parts:
            arguments = [*map(type_text, shape.parts)]
            if shape.cls is tuple and not shape.fixed:
                arguments.append("...")
            text += f"[{', '.join(arguments)}]"
    return f"{text} | None" if shape.optional else text


def convert_losslessly(shape: Shape, value: object) -> object:
    """A value as a field of this shape holds it, such as 3.0 for 3. Raises ValueError on any loss."""
    if value is None and shape.fits(None):
        return None
    exact_class_first = sorted(shape.options, key=lambda option: option.cls is not type(value))
    for option in exact_class_first:
        with suppress(EngineError, TypeError, ValueError, OverflowError):
            converted = _convert_to_option(option, value)
            if option.fits(converted):
                return converted
    raise ValueError(value)


def fit_length(cls: type, name: str, value: FieldValue) -> tuple[FieldValue, str]:
    """An earlier value of a field, cut or filled out if that is now an array of another length.

    It comes with a warning if any numbers were dropped, and otherwise with empty text.
    """
    kind = stored_attributes(cls)[name].kind
    if not isinstance(kind, ArrayKind) or not is_row(value):
        return value, ""
    resized = kind.resized(value)
    if len(resized) >= len(value):
        return resized, ""
    return resized, (
        f"{cls.__name__}.{name} holds {kind.width} numbers now, and not {len(value)}, so the rest are dropped"
    )


def _convert_to_option(shape: Shape, value: FieldValue) -> object:
    if isinstance(value, enum.Enum) and shape.form not in ("enum", "choice", "any"):
        raise ValueError(value)
    if shape.kind in (kinds.NUMBER, kinds.INTEGER, kinds.BOOLEAN):
        return _convert_number(shape.cls, value)
    if isinstance(shape.kind, ArrayKind) and is_row(value):
        number_class = int if shape.kind.element is kinds.INTEGER else float
        return shape.kind.check([_convert_number(number_class, number) for number in value])
    if shape.kind is kinds.QUAT and not np.allclose(shape.kind.check(value), value):
        raise ValueError(value)  # these four numbers would change when they are normalised
    if shape.form == "items" and isinstance(value, list | tuple | set | frozenset) and not shape.fits(value):
        collection = shape.cls(map(convert_losslessly, shape.items(len(value)), value))
        if len(collection) != len(value):  # a set has merged equal items
            raise ValueError(value)
        return collection
    return value


def _convert_number(cls: AnyClass, value: object) -> object:
    """`cls` is float, int or bool. Only a float may differ from the value, and by less than 1."""
    if not isinstance(value, int | float | np.number | np.bool_):
        raise ValueError(value)
    number = cls(value)
    if abs(number - value) >= 1 or (number != value and not isinstance(number, float)):
        raise ValueError(value)
    return number


def _attribute_names(cls: AnyClass) -> list[str]:
    if is_immutable(cls):
        return [*fields_of(cls)]
    if hasattr(cls, "_fields"):
        return [*cls._fields]
    names = []
    if dataclasses.is_dataclass(cls):
        names += [field.name for field in dataclasses.fields(cls)]
    for code in _constructors(cls):
        for name in _assigned_to_self(code):
            if not isinstance(getattr(cls, name, None), property):
                names.append(name)
    return names


def _constructors(cls: type) -> list[CodeType]:
    """The code of each `__init__` and `__post_init__` of a class and its bases, the bases' first."""
    constructors = []
    for base in reversed(cls.__mro__):
        for method in ("__init__", "__post_init__"):
            code = getattr(vars(base).get(method), "__code__", None)
            if code and code.co_argcount:
                constructors.append(code)
    return constructors


def _assigned_to_self(code: CodeType) -> list[str]:
    """The names in `self.name = ...`."""
    self_name = code.co_varnames[0]
    names = []
    for load, store in pairwise(dis.get_instructions(code)):
        loaded = load.argval
        if isinstance(loaded, tuple) and loaded:  # from Python 3.13, one instruction may load two variables
            loaded = loaded[-1]
        if store.opname == "STORE_ATTR" and loaded == self_name:
            names.append(store.argval)
    return names
