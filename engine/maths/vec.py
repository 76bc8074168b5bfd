"""Vectors as tuples of three floats. They work inside kernels, and singly are quicker than numpy."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from engine.errors import EngineError

Array: TypeAlias = NDArray[Any]
"""A numpy array of any dtype and shape."""
Vector: TypeAlias = Sequence[float] | Array
"""A vector as a user may give it: a tuple, a list or an array."""
V3: TypeAlias = tuple[float, float, float]
"""A vector as this module takes and gives it."""
FloatOrArray: TypeAlias = Any
"""One float where a function was given single values, or an array where it was given arrays of them."""
UserValue: TypeAlias = Any
"""Whatever a user gave, before it has been checked."""

ZERO = (0.0, 0.0, 0.0)
X = (1.0, 0.0, 0.0)
Y = (0.0, 1.0, 0.0)
Z = (0.0, 0.0, 1.0)
FORWARD = (0.0, 0.0, -1.0)


def of(value: UserValue, what: str = "a vector") -> V3:
    """Any three numbers as a tuple of floats, or else an EngineError that calls the value `what`."""
    try:
        x, y, z = value.tolist() if type(value) is np.ndarray else value
        return (float(x * 1.0), float(y * 1.0), float(z * 1.0))  # multiplying refuses a text
    except (TypeError, ValueError):
        raise EngineError(f"{what} must be three numbers, not {value!r}") from None


def direction(value: UserValue, what: str = "an axis") -> V3:
    """Any three numbers as a unit vector, or an EngineError if their length is zero or not finite."""
    vector = of(value, what)
    if not 0 < length(vector) < math.inf:
        raise EngineError(f"{what} needs a direction, but it is {vector}")
    return normalize(vector)


def read_only(values: ArrayLike) -> Array:
    """A copy of some numbers, as an array that can't be written to."""
    array = np.array(values)
    array.flags.writeable = False
    return array


def load(column: Array, row: int) -> V3:
    """The first three numbers in a row of a two-dimensional array."""
    return (column[row, 0], column[row, 1], column[row, 2])


def store(column: Array, row: int, vector: V3) -> None:
    """Write a vector to the first three numbers in a row of a two-dimensional array."""
    column[row, 0], column[row, 1], column[row, 2] = vector


def add(a: V3, b: V3) -> V3:
    """The sum `a + b`."""
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def sub(a: V3, b: V3) -> V3:
    """The difference `a - b`."""
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scale(vector: V3, factor: float) -> V3:
    """A vector multiplied by a number."""
    return (vector[0] * factor, vector[1] * factor, vector[2] * factor)


def dot(a: V3, b: V3) -> float:
    """The dot product, which for unit vectors is the cosine of the angle between them."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: V3, b: V3) -> V3:
    """The cross product, which is at right angles to both vectors by the right-hand rule."""
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def length(vector: V3) -> float:
    """How long a vector is."""
    return math.sqrt(dot(vector, vector))


def distance(a: Vector, b: Vector) -> float:
    """How far apart two points are."""
    return length((a[0] - b[0], a[1] - b[1], a[2] - b[2]))


def normalize(vector: V3) -> V3:
    """The same direction at length one, or zero if the vector is zero."""
    size = length(vector)
    return scale(vector, 1.0 / size) if size > 0.0 else ZERO


def lerp(a: V3, b: V3, t: float) -> V3:
    """The point `t` of the way from `a` to `b`."""
    return add(a, scale(sub(b, a), t))
