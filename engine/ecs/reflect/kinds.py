"""The kinds of value that a field can hold, and the annotations that name them."""

import operator
import os
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import Annotated, TypeAlias

import numpy as np

from engine.ecs.reflect.aliases import FieldValue, Memo
from engine.ecs.reflect.clock_times import HOURS_A_DAY, hour_of
from engine.ecs.reflect.color_names import parse_color
from engine.errors import EngineError
from engine.maths import quat, vec

Check: TypeAlias = Callable[[FieldValue], FieldValue]
"""It returns a value in the form that its field keeps, or raises EngineError."""

GONE_ID = 1 << 52
"""It stands for an entity that has gone, where that entity's own id means nothing. No entity ever has it."""

_INTEGER_LIMIT = 1 << 63


@dataclass(frozen=True, eq=False)
class Kind:
    """How values of one kind are checked, stored in a column, and written in a scene file.

    A field gets a kind from its annotation, as in `Annotated[float, kind]`.
    """

    name: str
    """Saves hold it as the type of each such field, so it must not change."""
    check: Check
    """It returns a value in the form that the field keeps, or raises EngineError."""
    dtype: type = np.float64
    """The type of a column's numbers, or `object` for values that are not numbers."""
    width: int = 0
    """How many numbers one value has, or 0 for a scalar."""
    schema: dict[str, FieldValue] | None = None
    """Its JSON Schema, unless the scene format has one under its name."""
    structured: bool = False
    """Whether a scene file gives it as the type that it annotates, and not as bare numbers."""
    written: Callable[[FieldValue], FieldValue] | None = None
    """It turns a checked value back into what a scene file holds, where the two differ."""
    check_item: Check | None = None
    """For a list, it checks one item as a scene file has it, so that a mistake names that item's line."""


def _number(value: FieldValue) -> float:
    try:
        return float(value * 1.0)  # float() alone would take text, and adding 0.0 loses the sign of -0.0
    except (TypeError, OverflowError):
        raise EngineError(f"expected a number, not {value!r}") from None


def _integer(value: FieldValue) -> int:
    if type(value) is int and -_INTEGER_LIMIT <= value < _INTEGER_LIMIT:
        return value
    try:
        return int(np.int64(operator.index(value)))
    except (TypeError, OverflowError):
        raise EngineError(f"expected a whole number of at most 64 bits, not {value!r}") from None


def _boolean(value: object) -> bool:
    if not isinstance(value, int | np.bool_):
        raise EngineError(f"expected true or false, not {value!r}")
    return bool(value)


def _numbers(count: int) -> Callable[[object], tuple[float, ...]]:
    """The check for a vector of `count` numbers."""

    def check(value: object) -> tuple[float, ...]:
        if not isinstance(value, tuple | list | np.ndarray) or len(value) != count:
            raise EngineError(f"expected {count} numbers, not {value!r}")
        return tuple(map(_number, value))

    return check


def _scale(value: FieldValue) -> vec.V3:
    if isinstance(value, int | float | np.number):
        return (float(value),) * 3
    return vec.of(value, "a scale that isn't one number")


def _entity(value: object) -> int | None:
    if value is None:
        return None
    if isinstance(value, int | np.integer) and 0 <= value < _INTEGER_LIMIT:
        return int(value) or None  # `nearest` and `columns` give 0 for no entity
    raise EngineError(f"expected an entity, as returned by spawn or find, not {value!r}")


def rgba(value: object) -> tuple[float, ...]:
    """Four sRGB floats from a CSS name, "#rrggbb", "#rrggbbaa", or three or four floats."""
    if isinstance(value, str):
        return parse_color(value)
    if isinstance(value, tuple | list | np.ndarray) and len(value) in (3, 4):
        channels = (*map(_number, value), 1.0)[:4]  # opaque, unless there is a fourth number
        if min(channels) >= 0 and max(channels) <= 1:
            return channels
    raise EngineError(
        f'a colour is a CSS name, "#rrggbb", or three or four numbers from 0 to 1, not {value!r}'
    )


class FilePath(str):
    """Text that names a file. Scenes and saves store it relative to their own folders."""

    assets: Mapping[Hashable, object] = MappingProxyType({})
    """What was loaded from the file. Holding it here keeps it in memory while anything names the file."""

    def __deepcopy__(self, memo: Memo) -> "FilePath":
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        """A pickle holds the path, and none of the assets."""
        return FilePath, (str(self),)


def file_path(value: object) -> FilePath:
    """Any path as a FilePath, with forward slashes."""
    if type(value) is FilePath:
        return value
    if not isinstance(value, str | os.PathLike):
        raise EngineError(f"expected a file's path, not {value!r}")
    return FilePath(os.fspath(value).replace("\\", "/"))


def relative_path(path: str | os.PathLike[str], folder: str | os.PathLike[str]) -> str:
    """`path` from `folder`, with forward slashes. On Windows, one on another drive stays whole."""
    try:
        return os.path.relpath(path, folder).replace(os.sep, "/")
    except ValueError:
        return os.path.abspath(path).replace(os.sep, "/")


def numbers_kind(width: int) -> Kind:
    """The kind of a private field that holds `width` floats."""
    return Kind(f"{width} numbers", _numbers(width), width=width, schema={"type": "array"})


NUMBER = Kind("number", _number)
"""The Kind of a float field. `NUMBER.check(value)` gives a float, or raises."""
INTEGER = Kind("integer", _integer, np.int64)
BOOLEAN = Kind("boolean", _boolean, np.bool_)
VEC2 = Kind("vec2", _numbers(2), width=2)
"""The Kind of a Vec2 field. `VEC2.check(value)` gives two floats, or raises."""
VEC3 = Kind("vec3", vec.of, width=3)
VEC4 = Kind("vec4", _numbers(4), width=4)
SCALE = Kind("scale", _scale, width=3)
QUAT = Kind("rotation", quat.of, width=4)
COLOR = Kind("color", rgba, np.float32, 4)
ENTITY = Kind("entity", _entity, np.int64)
FILE = Kind("file", file_path, object)
HOUR = Kind(
    "hour",
    hour_of,
    schema={"type": ["number", "string"], "minimum": 0, "maximum": HOURS_A_DAY},
    written=lambda hour: hour % HOURS_A_DAY,
)

# A vector field takes any sequence of numbers, and a column component gives back a numpy array.
# No static type says both, so type checkers let any value through.
Vec2: TypeAlias = Annotated[FieldValue, VEC2]
"""A field of two numbers."""
Vec3: TypeAlias = Annotated[FieldValue, VEC3]
"""A field of three numbers."""
Vec4: TypeAlias = Annotated[FieldValue, VEC4]
"""A field of four numbers."""
Scale: TypeAlias = Annotated[FieldValue, SCALE]
"""A field of three numbers, which may be given one number for all three."""
Quat: TypeAlias = Annotated[FieldValue, QUAT]
"""A field that holds a rotation, as (x, y, z, w)."""
Color: TypeAlias = Annotated[FieldValue, COLOR]
"""A field that holds a colour: a CSS name, "#rrggbb", or numbers from 0 to 1."""
RADIANS = "radians"
Angle: TypeAlias = Annotated[float, RADIANS]
"""A field that holds radians. It is a float, which the editor shows in degrees."""
Entity: TypeAlias = Annotated[int, ENTITY]
"""A field that holds an entity. It is an int, and a name in scene files."""
File: TypeAlias = Annotated[str | os.PathLike[str], FILE]
"""A field that holds a path. In a scene file, the path starts from that file's folder."""
Hour: TypeAlias = Annotated[FieldValue, HOUR]
"""A field that holds the hours since midnight. It is a float, which may be given as "18:30" or "6:30 pm"."""
