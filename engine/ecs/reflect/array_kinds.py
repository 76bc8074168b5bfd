"""`IntArray` and `FloatArray`: fields that hold as many numbers as their defaults do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

import numpy as np

from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.kinds import INTEGER, NUMBER, Kind
from engine.ecs.reflect.shapes import Shape
from engine.errors import EngineError

_Container: TypeAlias = Callable[[FieldValue], FieldValue]
"""It makes a tuple, a list or an array from a list of numbers."""

_CONTAINERS: dict[type, _Container] = {list: list, np.ndarray: np.array}
"""By the class of a field's default. Any other field holds a tuple."""


@dataclass(frozen=True, eq=False)
class ArrayKind(Kind):
    """The kind of an IntArray or a FloatArray. With a `width` of 0, it may have any length."""

    element: Kind = NUMBER
    default: tuple[float, ...] = ()
    """The field's default, which has `width` numbers."""

    def resized(self, numbers: Sequence[FieldValue]) -> list[FieldValue]:
        """As many of these as fit. If they are too few, the rest of the default follows them."""
        if not self.width:
            return list(numbers)
        return [*numbers[: self.width], *self.default[len(numbers) :]]


def is_row(value: object) -> bool:
    """Whether it is a tuple, a list, or an array of one dimension."""
    return isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _array_kind(element: Kind, default: tuple[float, ...] = (), container: _Container = tuple) -> ArrayKind:
    width = len(default)
    name = "IntArray" if element is INTEGER else "FloatArray"
    items = "whole numbers" if element is INTEGER else "numbers"
    expected = f"{width} {items}" if width else f"a sequence of {items}"
    schema: dict[str, FieldValue] = {"type": "array", "items": {"$ref": f"#/definitions/{element.name}"}}

    def check(value: FieldValue) -> FieldValue:
        if not is_row(value) or (width and len(value) != width):
            raise EngineError(f"expected {expected}, not {value!r}")
        numbers = value.tolist() if isinstance(value, np.ndarray) else value
        return container([element.check(number) for number in numbers])

    if width:
        name = f"{name}[{width}]"
        schema |= {"minItems": width, "maxItems": width}
    return ArrayKind(name, check, element.dtype, width, schema, element=element, default=default)


def with_length_of(shape: Shape, default: FieldValue, *, as_tuple: bool = False) -> Shape:
    """The shape of a field that has this default. An array takes its length, and any other stays as it is.

    Its values are checked into the same container as the default, or with `as_tuple`, into tuples.
    """
    kind = shape.kind
    if not isinstance(kind, ArrayKind) or not is_row(default):
        return shape
    container = tuple if as_tuple else _CONTAINERS.get(type(default), tuple)
    return replace(shape, kind=_array_kind(kind.element, tuple(default), container))


IntArray: TypeAlias = Annotated[FieldValue, _array_kind(INTEGER)]
"""A field of as many whole numbers as its default has, as in `bag: IntArray = (0,) * 8`."""
FloatArray: TypeAlias = Annotated[FieldValue, _array_kind(NUMBER)]
"""A field of as many floats as its default has, as in `cooldowns: FloatArray = (0.0,) * 4`."""
