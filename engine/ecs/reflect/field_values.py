"""A value that names a class, with some of its fields: an event to wait for, say, or a tween's goals."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.ecs.reflect.aliases import Annotation, FieldValue, Instance
from engine.ecs.reflect.fields import fields_of, from_fields, missing_arguments
from engine.ecs.reflect.kinds import NUMBER, QUAT, Kind
from engine.ecs.reflect.shapes import ANY, Shape
from engine.errors import EngineError, require, suggest


@dataclass(frozen=True)
class FieldValues:
    """A class, and values for some of its fields. Scenes and saves can hold it, in a field of FIELD_VALUES.

    A scene writes `{ Class = { field = value } }`, or just `"Class"`, and can name only a known class.
    """

    cls: Annotation
    """A component, a resource or an event. It is None, and the whole is false, if a migration dropped it."""
    values: Mapping[str, FieldValue]
    """By the name of a field, or of a property that can be set."""

    def __bool__(self) -> bool:
        return self.cls is not None

    @staticmethod
    def of(given: object) -> "FieldValues":
        """From a class, from `{Class: {"field": value}}`, or from an object, with all of its fields."""
        if isinstance(given, FieldValues):
            return given
        if isinstance(given, type):
            return FieldValues(given, {})
        if isinstance(given, Mapping) and len(given) == 1:
            ((cls, values),) = given.items()
            if isinstance(cls, type) and isinstance(values, Mapping):
                return FieldValues(cls, {name: _checked(cls, name, value) for name, value in values.items()})
        cls = type(given)
        require(
            cls.__module__ not in ("builtins", "numpy"),
            f'expected a class, an object of one, or {{Class: {{"field": value}}}}, not {given!r}',
        )
        for name in fields_of(cls):
            require(hasattr(given, name), f"{cls.__name__} keeps no attribute {name!r}; make it a dataclass")
        return FieldValues(cls, {name: copy.deepcopy(getattr(given, name)) for name in fields_of(cls)})

    def build(self) -> Instance:
        """A new object with these values, and defaults for its other fields."""
        name = self.cls.__name__
        if missing := missing_arguments(self.cls, self.values):
            raise EngineError(f"{name} needs {' and '.join(missing)}")
        try:
            return from_fields(self.cls, copy.deepcopy(self.values))
        except (TypeError, ValueError) as error:
            raise EngineError(f"{name} refused its values: {error}") from None

    def matches(self, record: object) -> bool:
        """Whether an object is of a class with this name, and has these values."""
        if type(record).__name__ != self.cls.__name__:  # A hot reload may have defined the class again.
            return False
        return all(_are_equal(getattr(record, name, None), value) for name, value in self.values.items())


def settable_shapes(cls: type) -> dict[str, Shape]:
    """The shapes of a class's fields, and of its properties that can be set, such as a Transform's `yaw`."""
    shapes = {name: field.shape for name, field in fields_of(cls).items()}
    for name in dir(cls):
        member = getattr(cls, name, None)
        if name not in shapes and name[0] != "_" and isinstance(member, property) and member.fset:
            shapes[name] = _PROPERTY_SHAPES.get(name, ANY)
    return shapes


_ANGLE = Shape("kind", float, NUMBER, is_angle=True)
_PROPERTY_SHAPES = {
    "yaw": _ANGLE,
    "pitch": _ANGLE,
    "roll": _ANGLE,
    "world_rotation": Shape("kind", kind=QUAT),
}
"""Those that a scene may spell as angles."""


def _checked(cls: type, name: str, value: object) -> object:
    shapes = settable_shapes(cls)
    require(name in shapes, f"{cls.__name__} has no field {name!r}{suggest(name, shapes)}")
    kind = shapes[name].kind
    if kind is None or value is None:
        return copy.deepcopy(value)
    try:
        return kind.check(value)
    except EngineError as error:
        raise EngineError(f"{cls.__name__}.{name}: {error}") from None


def _are_equal(one: FieldValue, other: FieldValue) -> bool:
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return np.array_equal(one, other)
    return bool(one == other)


_SCHEMA = {
    "anyOf": [
        {"type": "string"},
        {
            "type": "object",
            "additionalProperties": {"type": "object"},
            "minProperties": 1,
            "maxProperties": 1,
        },
    ]
}
FIELD_VALUES = Kind("field_values", FieldValues.of, object, schema=_SCHEMA)
"""The Kind of a field that holds a FieldValues, as in `Annotated[Any, FIELD_VALUES]`."""
