"""Rotations as quaternions in tuples of (x, y, z, w). They work inside kernels.

A quaternion must be of unit length unless a function says otherwise. Angles are in radians.
"""

import math
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from engine.errors import EngineError
from engine.maths import functions, vec
from engine.maths.vec import V3, Array, UserValue

Q4: TypeAlias = tuple[float, float, float, float]
"""A quaternion as this module takes and gives it."""
IDENTITY = (0.0, 0.0, 0.0, 1.0)
SMALL_ANGLE = 0.1
"""`small_axis_angle` is exact for angles smaller than this."""
UNIT_TOLERANCE = 1e-12
"""A quaternion whose squared length is this near to 1 counts as normalised already, and keeps its bits."""

_VERTICAL_TOLERANCE = 1e-8
"""A unit vector whose level part is shorter than this points straight up or down."""
_PARALLEL_TOLERANCE = 1e-18
"""Two unit vectors are parallel if their cross product's squared length is less than this."""
_CHORD_COSINE = 0.9995
"""Between quaternions whose dot product is above this, the chord is within a microradian of the arc."""


def of(value: UserValue) -> Q4:
    """A unit quaternion from four numbers, a dict of yaw, pitch and roll, or a dict of axis and angle."""
    q = four_numbers(value)
    squared_length = dot(q, q)
    if squared_length == 0:
        raise EngineError("a rotation can't be all zeros; no rotation is (0, 0, 0, 1)")
    return q if abs(squared_length - 1) < UNIT_TOLERANCE else normalize(q)


def four_numbers(value: UserValue) -> Q4:
    """A quaternion from anything that `of` takes, which is not normalised and may be all zeros."""
    try:
        if type(value) is np.ndarray:
            value = value.tolist()
        elif type(value) is not tuple and isinstance(value, Mapping):  # the first test is only for speed
            if value.keys() == {"axis", "angle"}:
                return axis_angle(vec.direction(value["axis"]), value["angle"])
            return yaw_pitch_roll(**value)
        x, y, z, w = value
        return (float(x * 1.0), float(y * 1.0), float(z * 1.0), float(w * 1.0))
    except (TypeError, ValueError):
        raise EngineError(
            "a rotation is a quaternion (x, y, z, w), a table of yaw, pitch and roll, "
            f"or a table of axis and angle, not {value!r}"
        ) from None


def yaw_pitch_roll(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Q4:
    """The rotation that rolls about Z, then pitches about X, and then yaws about Y."""
    roll_then_pitch = combine(axis_angle(vec.Z, roll), axis_angle(vec.X, pitch))
    return combine(roll_then_pitch, axis_angle(vec.Y, yaw))


def to_yaw_pitch_roll(q: Q4) -> V3:
    """A rotation's yaw, pitch and roll, with a roll of 0 if it faces straight up or down."""
    right = rotate(vec.X, q)
    up = rotate(vec.Y, q)
    back = rotate(vec.Z, q)
    level_length = functions.hypot(back[0], back[2])
    pitch = functions.atan2(-back[1], level_length)
    if level_length < _VERTICAL_TOLERANCE:
        return functions.atan2(-right[2], right[0]), pitch, 0.0
    yaw = functions.atan2(back[0], back[2])
    roll = functions.atan2(right[1], up[1])
    return yaw, pitch, roll


def load(column: Array, row: int) -> Q4:
    """The first four numbers in a row of a two-dimensional array."""
    return (column[row, 0], column[row, 1], column[row, 2], column[row, 3])


def store(column: Array, row: int, q: Q4) -> None:
    """Write a quaternion to the first four numbers in a row of a two-dimensional array."""
    column[row, 0], column[row, 1], column[row, 2], column[row, 3] = q


def dot(a: Q4, b: Q4) -> float:
    """The dot product, which for unit quaternions is the cosine of half the angle between them."""
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


def normalize(q: Q4) -> Q4:
    """A quaternion of any length but zero, scaled to length one."""
    factor = 1.0 / math.sqrt(dot(q, q))
    return (q[0] * factor, q[1] * factor, q[2] * factor, q[3] * factor)


def inverse(q: Q4) -> Q4:
    """The rotation that undoes `q`."""
    return (-q[0], -q[1], -q[2], q[3])


def small_axis_angle(axis: V3, angle: float) -> Q4:
    """The same as `axis_angle` for angles below SMALL_ANGLE, by a Taylor series that needs no branch."""
    half = 0.5 * angle
    square = half * half
    sine = half * (1 + square * (-1 / 6 + square * (1 / 120 + square * (-1 / 5040))))
    cosine = 1 + square * (-1 / 2 + square * (1 / 24 + square * (-1 / 720 + square * (1 / 40320))))
    return (axis[0] * sine, axis[1] * sine, axis[2] * sine, cosine)


def axis_angle(axis: V3, angle: float) -> Q4:
    """A turn about a unit axis, counter-clockwise as seen from its tip."""
    if abs(angle) < SMALL_ANGLE:
        return small_axis_angle(axis, angle)
    sine = functions.sin(0.5 * angle)
    return (axis[0] * sine, axis[1] * sine, axis[2] * sine, functions.cos(0.5 * angle))


def combine(first: Q4, second: Q4) -> Q4:
    """The rotation that applies `first`, then `second`."""
    x1, y1, z1, w1 = first
    x2, y2, z2, w2 = second
    return (
        w2 * x1 + x2 * w1 + y2 * z1 - z2 * y1,
        w2 * y1 - x2 * z1 + y2 * w1 + z2 * x1,
        w2 * z1 + x2 * y1 - y2 * x1 + z2 * w1,
        w2 * w1 - x2 * x1 - y2 * y1 - z2 * z1,
    )


def rotate(vector: V3, q: Q4) -> V3:
    """A vector turned by a rotation."""
    axis = (q[0], q[1], q[2])
    twice_cross = vec.scale(vec.cross(axis, vector), 2.0)
    return vec.add(vec.add(vector, vec.scale(twice_cross, q[3])), vec.cross(axis, twice_cross))


def slerp(a: Q4, b: Q4, t: float) -> Q4:
    """The rotation `t` of the way from `a` to `b` by the shortest arc, within 1e-3 of unit length."""
    cosine = dot(a, b)
    weight_a = 1.0 - t
    weight_b = t
    if abs(cosine) < _CHORD_COSINE:
        angle = functions.acos(abs(cosine))
        sine = functions.sin(angle)
        weight_a = functions.sin(weight_a * angle) / sine
        weight_b = functions.sin(weight_b * angle) / sine
    if cosine < 0.0:  # -b is the same rotation, and is nearer
        weight_b = -weight_b
    return (
        a[0] * weight_a + b[0] * weight_b,
        a[1] * weight_a + b[1] * weight_b,
        a[2] * weight_a + b[2] * weight_b,
        a[3] * weight_a + b[3] * weight_b,
    )


def from_basis(x: V3, y: V3, z: V3) -> Q4:
    """The rotation that takes the unit axes to these three, which must be orthonormal."""
    # Each case is the same quaternion times one of its own components. It picks one that is far from zero.
    trace = x[0] + y[1] + z[2]
    if trace > 0.0:
        return normalize((y[2] - z[1], z[0] - x[2], x[1] - y[0], 1.0 + trace))
    if x[0] >= y[1] and x[0] >= z[2]:
        return normalize((1.0 + 2.0 * x[0] - trace, x[1] + y[0], x[2] + z[0], y[2] - z[1]))
    if y[1] >= z[2]:
        return normalize((x[1] + y[0], 1.0 + 2.0 * y[1] - trace, y[2] + z[1], z[0] - x[2]))
    return normalize((x[2] + z[0], y[2] + z[1], 1.0 + 2.0 * z[2] - trace, x[1] - y[0]))


def facing(forward: V3, up: V3, previous: Q4) -> Q4:
    """The rotation whose -Z is along `forward`, with its +Y as near to `up` as can be.

    If `forward` is zero, it is `previous`. If `forward` is along `up`, it keeps the right side of `previous`.
    """
    back = vec.normalize(vec.scale(forward, -1.0))
    if vec.dot(back, back) == 0.0:
        return previous
    right = vec.cross(vec.normalize(up), back)
    if vec.dot(right, right) < _PARALLEL_TOLERANCE:
        right = vec.cross(vec.cross(back, rotate(vec.X, previous)), back)
    if vec.dot(right, right) < _PARALLEL_TOLERANCE:  # the previous right side is along `forward` too
        right = vec.cross(rotate(vec.Y, previous), back)
    top = vec.normalize(vec.cross(back, right))
    return from_basis(vec.cross(top, back), top, back)


def turn_between(start: Q4, end: Q4) -> V3:
    """The shortest turn from one rotation to another, as its axis in world space times its angle."""
    x, y, z, w = combine(inverse(start), end)
    sine = math.sqrt(x * x + y * y + z * z)
    if not sine:
        return vec.ZERO
    angle = 2 * functions.atan2(sine, abs(w))
    return vec.scale((x, y, z), math.copysign(angle / sine, w))
