"""Three-vectors as tuples: quicker than numpy one at a time, and usable inside kernels."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.errors import EngineError

Array: TypeAlias = NDArray[Any]
Vector: TypeAlias = Sequence[float] | Array
V3: TypeAlias = tuple[float, float, float]

ZERO = (0.0, 0.0, 0.0)
X = (1.0, 0.0, 0.0)
Y = (0.0, 1.0, 0.0)
Z = (0.0, 0.0, 1.0)
FORWARD = (0.0, 0.0, -1.0)


def of(value: Any, what: str = "a vector") -> V3:
    """Three floats from whatever the user gave."""
    try:
        x, y, z = value.tolist() if type(value) is np.ndarray else value
        return (x * 1.0, y * 1.0, z * 1.0)
    except (TypeError, ValueError):
        raise EngineError(f"{what} must be three numbers, not {value!r}") from None


def direction(value: Any, what: str = "an axis") -> V3:
    """A unit vector from whatever the user gave."""
    v = of(value, what)
    if not 0 < length(v) < math.inf:
        raise EngineError(f"{what} needs a direction, but it is {v}")
    return normalize(v)


def read_only(values: Any) -> Array:
    array = np.array(values)
    array.flags.writeable = False
    return array


def load(column: Array, row: int) -> V3:
    return (column[row, 0], column[row, 1], column[row, 2])


def store(column: Array, row: int, v: V3) -> None:
    column[row, 0], column[row, 1], column[row, 2] = v


def add(a: V3, b: V3) -> V3:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def sub(a: V3, b: V3) -> V3:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scale(a: V3, k: float) -> V3:
    return (a[0] * k, a[1] * k, a[2] * k)


def dot(a: V3, b: V3) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: V3, b: V3) -> V3:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def length(a: V3) -> float:
    return math.sqrt(dot(a, a))


def distance(a: Vector, b: Vector) -> float:
    return length((a[0] - b[0], a[1] - b[1], a[2] - b[2]))


def normalize(a: V3) -> V3:
    """`a` at length one; zero stays zero."""
    size = length(a)
    return scale(a, 1.0 / size) if size > 0.0 else ZERO


def lerp(a: V3, b: V3, t: float) -> V3:
    return add(a, scale(sub(b, a), t))
