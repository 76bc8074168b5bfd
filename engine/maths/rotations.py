"""Rotations for users: quaternions as arrays of (x, y, z, w).

Most of these also take arrays, with a row for each, and then give a row for each.
"""

from typing import Any

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows
from engine.errors import EngineError, require
from engine.maths import functions, quat, vec
from engine.maths.vec import Array, Vector
from engine.maths.vectors import parts, whole


def axis_angle(axis: Vector, angle: float | Array) -> Array:
    """A turn of `angle` radians, counter-clockwise as seen from the tip of `axis`."""
    if are_many(axis, number=angle):
        return _by_row(_axis_angles, *_directions(axis, "an axis"), np.asarray(angle, float))
    return np.array(quat.axis_angle(vec.direction(axis), angle))  # type: ignore[arg-type]


def yaw_pitch_roll(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """Roll about Z, then pitch about X, then yaw about Y."""
    return np.array(quat.yaw_pitch_roll(yaw, pitch, roll))


def combine(*rotations: Vector) -> Array:
    """One rotation that applies the given ones in order, about fixed axes."""
    if are_many(*rotations):
        return _combined(rotations)
    total = quat.IDENTITY
    for rotation in rotations:
        total = quat.combine(total, quat.of(rotation))
    return np.array(total)


def facing(forward: Vector, up: Vector = vec.Y) -> Array:
    """The rotation that points an entity's forward (-Z) along `forward`."""
    if are_many(forward, up):
        return _by_row(_facings, *_directions(forward, "forward"), *parts(up, 3))
    return np.array(quat.facing(vec.direction(forward, "forward"), vec.of(up, "up"), quat.IDENTITY))


def rotate(vector: Vector, rotation: Vector) -> Array:
    """`vector` turned by `rotation`."""
    if are_many(vector, rotation):
        columns = _together(*_units(rotation), *parts(vector, 3))
        return whole(quat.rotate(columns[4:], columns[:4]))
    return np.array(quat.rotate(vec.of(vector), quat.of(rotation)))


def slerp(start: Vector, end: Vector, fraction: float | Array) -> Array:
    """The rotation `fraction` of the way from `start` to `end`, by the shortest arc."""
    if are_many(start, end, number=fraction):
        return _by_row(_slerps, *_units(start), *_units(end), np.asarray(fraction, float))
    return np.array(quat.normalize(quat.slerp(quat.of(start), quat.of(end), fraction)))  # type: ignore[arg-type]


def damping(half_life: float, dt: float) -> float:
    """The share of a gap to close in `dt` seconds so that it halves every `half_life` seconds."""
    return 1.0 if half_life <= 0 else 1.0 - functions.pow(0.5, dt / half_life)


def are_many(*vectors: Any, number: Any = 0.0) -> bool:
    return _depth(number) > 0 or any(_depth(each) > 1 for each in vectors)


def _depth(value: Any) -> int:
    if isinstance(value, list | tuple):
        return 1 + _depth(value[0]) if value else 1
    return value.ndim if isinstance(value, np.ndarray) else 0


def _directions(vectors: Any, what: str) -> Any:
    v = parts(vectors, 3)
    size = np.sqrt(vec.dot(v, v))
    require(np.all((size > 0) & (size < np.inf)), f"{what} needs a direction, but one is zero or not finite")
    return vec.scale(v, 1.0 / size)


def _units(rotations: Any) -> Any:
    """As `quat.of`."""
    if _depth(rotations) < 2:
        return quat.of(rotations)
    q = parts(rotations, 4)
    size: Any = quat.dot(q, q)
    require(size.all(), "a rotation can't be all zeros; no rotation is (0, 0, 0, 1)")
    k = np.where(abs(size - 1) < 1e-12, 1.0, 1.0 / np.sqrt(size))
    return [each * k for each in q]


def _together(*columns: Any) -> Any:
    try:
        return np.broadcast_arrays(*columns)
    except ValueError:
        counts = sorted({np.shape(each) for each in columns} - {()})
        raise EngineError(f"these arrays differ in their numbers of rows: {counts}") from None


def _combined(rotations: tuple[Any, ...]) -> Array:
    total = quat.IDENTITY
    for rotation in rotations:
        columns = _together(*total, *_units(rotation))
        total = quat.combine(columns[:4], columns[4:])
    return whole(total)


def _by_row(loop: Any, *columns: Any) -> Array:
    given = np.stack(_together(*columns), -1)
    out = np.empty((*given.shape[:-1], 4))
    loop(np.ascontiguousarray(given.reshape(-1, len(columns)), float), out.reshape(-1, 4))
    return out


@kernel
def _axis_angles(given: FloatRows, out: FloatRows) -> None:
    for i in range(len(out)):
        quat.store(out, i, quat.axis_angle(vec.load(given, i), given[i, 3]))


@kernel
def _facings(given: FloatRows, out: FloatRows) -> None:
    for i in range(len(out)):
        quat.store(
            out, i, quat.facing(vec.load(given, i), (given[i, 3], given[i, 4], given[i, 5]), quat.IDENTITY)
        )


@kernel
def _slerps(given: FloatRows, out: FloatRows) -> None:
    for i in range(len(out)):
        end = given[i, 4], given[i, 5], given[i, 6], given[i, 7]
        quat.store(out, i, quat.normalize(quat.slerp(quat.load(given, i), end, given[i, 8])))
