"""What a class holds, as text that can be stored, and compared after the class has been edited."""

import dataclasses
import dis
import enum
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from engine.ecs.reflect import kinds
from engine.ecs.reflect.fields import fields_of, per_class, shapes_of
from engine.ecs.reflect.shapes import ANY, Shape, is_immutable
from engine.errors import EngineError


@per_class
def held_by(cls: Any) -> dict[str, Shape]:
    """The attributes that a class declares, or that its constructor sets."""
    if hasattr(cls, "__columns__"):
        return {name: column.field.shape for name, column in cls.__columns__.items()}
    shapes: dict[str, Shape] = {}
    with suppress(EngineError):  # annotations that can't be resolved say nothing
        shapes = {name: field.shape for name, field in fields_of(cls).items()} | shapes_of(cls)
    if is_immutable(cls):
        names = [*fields_of(cls)]
    elif hasattr(cls, "_fields"):
        names = cls._fields
    else:
        declared = [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []
        names = declared + [
            name for name in _assigned(cls) if not isinstance(getattr(cls, name, 0), property)
        ]
    return {name: shapes.get(name, ANY) for name in names}


@per_class
def outline_of(cls: Any) -> dict[str, str]:
    return {name: outline(shape) for name, shape in held_by(cls).items()}


def outline(shape: Shape) -> str:
    """The same for two annotations that mean the same."""
    if shape.kind:
        text = shape.kind.name
    elif shape.form in ("union", "choice"):
        text = " | ".join(sorted([*map(outline, shape.parts), *map(repr, shape.choices)]))
    else:
        inside = ", ".join(map(outline, shape.parts)) + ", ..." * (shape.cls is tuple and not shape.fixed)
        text = getattr(shape.cls, "__name__", shape.form) + (f"[{inside}]" if shape.parts else "")
    return f"{text} | None" if shape.optional else text


def conformed(shape: Shape, value: Any) -> Any:
    """A value as a field of this shape holds it. Raises ValueError unless that means the same."""
    if value is None and shape.fits(None):
        return None
    for option in sorted(shape.options, key=lambda option: option.cls is not type(value)):
        with suppress(EngineError, TypeError, ValueError, OverflowError):
            made = _as(option, value)
            if option.fits(made):
                return made
    raise ValueError(value)


def _as(shape: Shape, value: Any) -> Any:
    if isinstance(value, enum.Enum) and shape.form not in ("enum", "choice", "any"):
        raise ValueError(value)
    if shape.kind in (kinds.NUMBER, kinds.INTEGER, kinds.BOOLEAN):
        number = shape.cls(value) if isinstance(value, int | float | np.number | np.bool_) else None
        if number is None or (number != value and not isinstance(number, float)) or abs(number - value) >= 1:
            raise ValueError(value)
        return number
    if shape.kind is kinds.QUAT and not np.allclose(shape.kind.check(value), value):
        raise ValueError(value)
    if shape.form == "items" and isinstance(value, list | tuple | set | frozenset) and not shape.fits(value):
        made = shape.cls(map(conformed, shape.items(len(value)), value))
        if len(made) != len(value):
            raise ValueError(value)
        return made
    return value


def _assigned(cls: type) -> list[str]:
    """The names in `self.name = ...`, in the constructors of a class and its bases."""
    names = []
    for base in reversed(cls.__mro__):
        for method in ("__init__", "__post_init__"):
            code = getattr(vars(base).get(method), "__code__", None)
            for owner, store in pairwise(dis.get_instructions(code) if code and code.co_argcount else ()):
                loaded = (
                    owner.argval[-1] if isinstance(owner.argval, tuple) and owner.argval else owner.argval
                )
                if code and store.opname == "STORE_ATTR" and loaded == code.co_varnames[0]:
                    names.append(store.argval)
    return names
