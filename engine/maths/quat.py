"""Quaternions as (x, y, z, w) tuples, usable inside kernels."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from engine.errors import EngineError
from engine.maths import functions, vec
from engine.maths.vec import V3, Array

Q4: TypeAlias = tuple[float, float, float, float]
IDENTITY = (0.0, 0.0, 0.0, 1.0)
SMALL_ANGLE = 0.1


def of(value: Any) -> Q4:
    """A unit quaternion from four numbers, from yaw, pitch and roll, or from axis and angle."""
    q = four_numbers(value)
    size = dot(q, q)
    if size == 0:
        raise EngineError("a rotation can't be all zeros; no rotation is (0, 0, 0, 1)")
    return q if abs(size - 1) < 1e-12 else normalize(q)  # one that is already unit keeps its bits


def four_numbers(value: Any) -> Q4:
    try:
        if type(value) is np.ndarray:
            value = value.tolist()
        elif type(value) is not tuple and isinstance(value, Mapping):
            if value.keys() == {"axis", "angle"}:
                return axis_angle(vec.direction(value["axis"]), value["angle"])
            return yaw_pitch_roll(**value)
        x, y, z, w = value
        return (x * 1.0, y * 1.0, z * 1.0, w * 1.0)
    except (TypeError, ValueError):
        raise EngineError(
            "a rotation is a quaternion (x, y, z, w), a table of yaw, pitch and roll, "
            f"or a table of axis and angle, not {value!r}"
        ) from None


def yaw_pitch_roll(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Q4:
    """Roll about Z, then pitch about X, then yaw about Y."""
    return combine(combine(axis_angle(vec.Z, roll), axis_angle(vec.X, pitch)), axis_angle(vec.Y, yaw))


def to_yaw_pitch_roll(q: Q4) -> V3:
    """(yaw, pitch, roll). Straight up or down, the whole turn counts as yaw."""
    right, up, back = rotate(vec.X, q), rotate(vec.Y, q), rotate(vec.Z, q)
    level = functions.hypot(back[0], back[2])
    pitch = functions.atan2(-back[1], level)
    if level < 1e-8:
        return functions.atan2(-right[2], right[0]), pitch, 0.0
    return functions.atan2(back[0], back[2]), pitch, functions.atan2(right[1], up[1])


def load(column: Array, row: int) -> Q4:
    return (column[row, 0], column[row, 1], column[row, 2], column[row, 3])


def store(column: Array, row: int, q: Q4) -> None:
    column[row, 0], column[row, 1], column[row, 2], column[row, 3] = q


def dot(a: Q4, b: Q4) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


def normalize(q: Q4) -> Q4:
    k = 1.0 / math.sqrt(dot(q, q))
    return (q[0] * k, q[1] * k, q[2] * k, q[3] * k)


def inverse(q: Q4) -> Q4:
    return (-q[0], -q[1], -q[2], q[3])


def small_axis_angle(axis: V3, angle: float) -> Q4:
    """As `axis_angle`, up to SMALL_ANGLE. There a Taylor series is exact, with no branch."""
    h = 0.5 * angle
    hh = h * h
    sin = h * (1 + hh * (-1 / 6 + hh * (1 / 120 + hh * (-1 / 5040))))
    cos = 1 + hh * (-1 / 2 + hh * (1 / 24 + hh * (-1 / 720 + hh * (1 / 40320))))
    return (axis[0] * sin, axis[1] * sin, axis[2] * sin, cos)


def axis_angle(axis: V3, angle: float) -> Q4:
    """A turn about a unit axis."""
    if abs(angle) < SMALL_ANGLE:
        return small_axis_angle(axis, angle)
    sin = functions.sin(0.5 * angle)
    return (axis[0] * sin, axis[1] * sin, axis[2] * sin, functions.cos(0.5 * angle))


def combine(first: Q4, second: Q4) -> Q4:
    """The rotation that applies `first`, then `second`."""
    x, y, z, w = first
    a, b, c, d = second
    return (
        d * x + a * w + b * z - c * y,
        d * y - a * z + b * w + c * x,
        d * z + a * y - b * x + c * w,
        d * w - a * x - b * y - c * z,
    )


def rotate(v: V3, q: Q4) -> V3:
    axis = (q[0], q[1], q[2])
    twice = vec.scale(vec.cross(axis, v), 2.0)
    return vec.add(vec.add(v, vec.scale(twice, q[3])), vec.cross(axis, twice))


def slerp(a: Q4, b: Q4, t: float) -> Q4:
    """From `a` to `b` by the shortest arc. The result is within 1e-3 of unit length."""
    cos = dot(a, b)
    wa, wb = 1.0 - t, t
    if abs(cos) < 0.9995:  # closer than that, the chord is within a microradian of the arc
        angle = functions.acos(abs(cos))
        sin = functions.sin(angle)
        wa = functions.sin(wa * angle) / sin
        wb = functions.sin(wb * angle) / sin
    if cos < 0.0:
        wb = -wb
    return (a[0] * wa + b[0] * wb, a[1] * wa + b[1] * wb, a[2] * wa + b[2] * wb, a[3] * wa + b[3] * wb)


def from_basis(x: V3, y: V3, z: V3) -> Q4:
    """The rotation that takes the unit axes to these three, which must be orthonormal."""
    trace = x[0] + y[1] + z[2]
    if trace > 0.0:
        return normalize((y[2] - z[1], z[0] - x[2], x[1] - y[0], 1.0 + trace))
    if x[0] >= y[1] and x[0] >= z[2]:
        return normalize((1.0 + 2.0 * x[0] - trace, x[1] + y[0], x[2] + z[0], y[2] - z[1]))
    if y[1] >= z[2]:
        return normalize((x[1] + y[0], 1.0 + 2.0 * y[1] - trace, y[2] + z[1], z[0] - x[2]))
    return normalize((x[2] + z[0], y[2] + z[1], 1.0 + 2.0 * z[2] - trace, x[1] - y[0]))


def facing(forward: V3, up: V3, previous: Q4) -> Q4:
    """The rotation whose -Z is `forward`, with its +Y as near to `up` as can be.

    With no direction, it is `previous`. Along `up`, it keeps the right side of `previous`.
    """
    back = vec.normalize(vec.scale(forward, -1.0))
    if vec.dot(back, back) == 0.0:
        return previous
    right = vec.cross(vec.normalize(up), back)
    if vec.dot(right, right) < 1e-18:
        right = vec.cross(vec.cross(back, rotate(vec.X, previous)), back)
    if vec.dot(right, right) < 1e-18:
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
