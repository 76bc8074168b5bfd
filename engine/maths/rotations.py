"""Rotations for users: quaternions as arrays of (x, y, z, w).

Most of these also take arrays with a row for each vector or rotation, and then give a row for each. The path
for single values is compiled into `each` systems as it is written, so it must keep to what can be compiled.
"""

from collections.abc import Callable, Sequence

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows
from engine.errors import EngineError, require
from engine.maths import functions, quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array, FloatOrArray, Vector
from engine.maths.vectors import join, split


def axis_angle(axis: Vector, angle: float | Array) -> Array:
    """A turn of `angle` radians, counter-clockwise as seen from the tip of `axis`."""
    if are_many(axis, number=angle):
        return _run_by_row(_axis_angle_rows, _split_directions(axis, "an axis"), [np.asarray(angle, float)])
    return np.array(quat.axis_angle(vec.direction(axis), angle))  # type: ignore[arg-type]


def yaw_pitch_roll(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """Roll about Z, then pitch about X, then yaw about Y."""
    return np.array(quat.yaw_pitch_roll(yaw, pitch, roll))


def combine(*rotations: Vector) -> Array:
    """One rotation that applies the given ones in order, about fixed axes."""
    if are_many(*rotations):
        return _combine_many(rotations)
    total = quat.IDENTITY
    for rotation in rotations:
        total = quat.combine(total, quat.of(rotation))
    return np.array(total)


def facing(forward: Vector, up: Vector = vec.Y) -> Array:
    """The rotation that points an entity's forward (-Z) along `forward`."""
    if are_many(forward, up):
        return _run_by_row(_facing_rows, _split_directions(forward, "forward"), split(up, 3))
    return np.array(quat.facing(vec.direction(forward, "forward"), vec.of(up, "up"), quat.IDENTITY))


def rotate(vector: Vector, rotation: Vector) -> Array:
    """`vector` turned by `rotation`."""
    if are_many(vector, rotation):
        return _rotate_many(vector, rotation)
    return np.array(quat.rotate(vec.of(vector), quat.of(rotation)))


def slerp(start: Vector, end: Vector, fraction: float | Array) -> Array:
    """The rotation `fraction` of the way from `start` to `end`, by the shortest arc."""
    if are_many(start, end, number=fraction):
        starts = _split_rotations(start)
        ends = _split_rotations(end)
        return _run_by_row(_slerp_rows, starts, ends, [np.asarray(fraction, float)])
    between = quat.slerp(quat.of(start), quat.of(end), fraction)  # type: ignore[arg-type]
    return np.array(quat.normalize(between))


def damping(half_life: float, dt: float) -> float:
    """The share of a gap to close in `dt` seconds so that it halves every `half_life` seconds."""
    return 1.0 if half_life <= 0 else 1.0 - functions.pow(0.5, dt / half_life)


def are_many(*vectors: object, number: object = 0.0) -> bool:
    """Whether any argument is an array of what it should be: of vectors, or for `number`, of numbers."""
    return _dimensions(number) > 0 or any(_dimensions(vector) > 1 for vector in vectors)


def _dimensions(value: object) -> int:
    """As `np.ndim`, without the cost of making an array."""
    if isinstance(value, list | tuple):
        return 1 + _dimensions(value[0]) if value else 1
    return value.ndim if isinstance(value, np.ndarray) else 0


# The paths for arrays. Here each component of a V3 or a Q4 may be an array, with a number for each row.


def _split_directions(vectors: Vector, what: str) -> V3:
    """As `vec.direction`, for one vector or many."""
    x, y, z = split(vectors, 3)
    lengths = np.sqrt(vec.dot((x, y, z), (x, y, z)))
    have_directions = np.all((lengths > 0) & (lengths < np.inf))
    require(have_directions, f"{what} needs a direction, but one is zero or not finite")
    return vec.scale((x, y, z), 1.0 / lengths)


def _split_rotations(rotations: Vector) -> Q4:
    """As `quat.of`, for one rotation or many."""
    if _dimensions(rotations) < 2:
        return quat.of(rotations)
    x, y, z, w = split(rotations, 4)
    squared_lengths: FloatOrArray = quat.dot((x, y, z, w), (x, y, z, w))
    require(squared_lengths.all(), "a rotation can't be all zeros; no rotation is (0, 0, 0, 1)")
    are_unit = abs(squared_lengths - 1) < quat.UNIT_TOLERANCE
    factors = np.where(are_unit, 1.0, 1.0 / np.sqrt(squared_lengths))
    return x * factors, y * factors, z * factors, w * factors


def _broadcast(*components: FloatOrArray) -> Sequence[FloatOrArray]:
    try:
        return np.broadcast_arrays(*components)
    except ValueError:
        shapes = sorted({np.shape(component) for component in components} - {()})
        raise EngineError(f"these arrays differ in their numbers of rows: {shapes}") from None


def _rotate_many(vectors: Vector, rotations: Vector) -> Array:
    qx, qy, qz, qw, x, y, z = _broadcast(*_split_rotations(rotations), *split(vectors, 3))
    return join(quat.rotate((x, y, z), (qx, qy, qz, qw)))


def _combine_many(rotations: Sequence[Vector]) -> Array:
    total = quat.IDENTITY
    for rotation in rotations:
        x1, y1, z1, w1, x2, y2, z2, w2 = _broadcast(*total, *_split_rotations(rotation))
        total = quat.combine((x1, y1, z1, w1), (x2, y2, z2, w2))
    return join(total)


def _run_by_row(loop: Callable[..., None], *arguments: Sequence[FloatOrArray]) -> Array:
    """Call a kernel that writes a quaternion for each row. Each argument's components become its columns."""
    all_components = [component for argument in arguments for component in argument]
    shape = _broadcast(*all_components)[0].shape
    tables = []
    for argument in arguments:
        table = np.empty((*shape, len(argument)))
        for column, component in enumerate(argument):
            table[..., column] = component
        tables.append(table.reshape(-1, len(argument)))
    out = np.empty((*shape, 4))
    loop(*tables, out.reshape(-1, 4))
    return out


@kernel
def _axis_angle_rows(axes: FloatRows, angles: FloatRows, out: FloatRows) -> None:
    for i in range(len(out)):
        quat.store(out, i, quat.axis_angle(vec.load(axes, i), angles[i, 0]))


@kernel
def _facing_rows(forwards: FloatRows, ups: FloatRows, out: FloatRows) -> None:
    for i in range(len(out)):
        quat.store(out, i, quat.facing(vec.load(forwards, i), vec.load(ups, i), quat.IDENTITY))


@kernel
def _slerp_rows(starts: FloatRows, ends: FloatRows, fractions: FloatRows, out: FloatRows) -> None:
    for i in range(len(out)):
        between = quat.slerp(quat.load(starts, i), quat.load(ends, i), fractions[i, 0])
        quat.store(out, i, quat.normalize(between))
