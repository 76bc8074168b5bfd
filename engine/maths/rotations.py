"""Rotations for users: quaternions as arrays of (x, y, z, w)."""

import numpy as np

from engine.maths import quat, vec
from engine.maths.vec import Array, Vector


def axis_angle(axis: Vector, angle: float) -> Array:
    """A turn of `angle` radians, counter-clockwise as seen from the tip of `axis`."""
    return np.array(quat.about(vec.direction(axis), angle))


def yaw_pitch_roll(yaw: float = 0.0, pitch: float = 0.0, roll: float = 0.0) -> Array:
    """Roll about Z, then pitch about X, then yaw about Y."""
    return np.array(quat.from_angles(yaw, pitch, roll))


def combine(*rotations: Vector) -> Array:
    """One rotation that applies the given ones in order, about fixed axes."""
    total = quat.IDENTITY
    for rotation in rotations:
        total = quat.then(total, quat.of(rotation))
    return np.array(total)


def facing(forward: Vector, up: Vector = vec.Y) -> Array:
    """The rotation that points an entity's forward (-Z) along `forward`."""
    return np.array(quat.looking(vec.direction(forward, "forward"), vec.of(up, "up"), quat.IDENTITY))


def rotate(vector: Vector, rotation: Vector) -> Array:
    """`vector` turned by `rotation`."""
    return np.array(quat.rotate(quat.of(rotation), vec.of(vector)))


def slerp(start: Vector, end: Vector, fraction: float) -> Array:
    """The rotation `fraction` of the way from `start` to `end`, by the shortest arc."""
    return np.array(quat.unit(quat.slerp(quat.of(start), quat.of(end), fraction)))


def damping(half_life: float, dt: float) -> float:
    """The share of a gap to close in `dt` seconds so that it halves every `half_life` seconds."""
    return 1.0 if half_life <= 0 else 1.0 - float(0.5 ** (dt / half_life))
