"""Converting points, rotations and matrices between coordinate systems, such as those of other tools."""

from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import require_choice
from engine.maths import quat
from engine.maths.vec import Array, Vector

Axes: TypeAlias = Literal["right-y-up", "left-y-up", "right-z-up", "left-z-up"]
"""A handedness and an up axis. X points right in all four; Ecliptic is "right-y-up"."""

# The rows are each system's X, Y and Z axes, in Ecliptic's coordinates.
_BASES = {
    "right-y-up": np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, 1]]),
    "left-y-up": np.array([[1.0, 0, 0], [0, 1, 0], [0, 0, -1]]),
    "right-z-up": np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "left-z-up": np.array([[1.0, 0, 0], [0, 0, 1], [0, 1, 0]]),
}


def conversion_matrix(source: Axes, target: Axes = "right-y-up") -> Array:
    """The 4x4 matrix that takes points from `source` axes to `target` axes."""
    require_choice("axes", source, _BASES)
    require_choice("axes", target, _BASES)
    matrix = np.eye(4)
    matrix[:3, :3] = _BASES[source] @ _BASES[target].T
    return matrix


def convert_points(points: ArrayLike, source: Axes, target: Axes = "right-y-up") -> Array:
    """One point or direction, or an array of them, in `target` axes."""
    converted: Array = np.asarray(points, float) @ conversion_matrix(source, target)[:3, :3]
    return converted


def convert_rotation(rotation: Vector, source: Axes, target: Axes = "right-y-up") -> Array:
    """The quaternion that makes the same physical turn in `target` axes."""
    *axis, w = quat.of(rotation)
    basis = conversion_matrix(source, target)[:3, :3]
    handedness = np.linalg.det(basis)  # -1 in a mirror, where the same turn is about the opposite axis
    return np.append(np.array(axis) @ basis * handedness, w)


def convert_matrix(matrix: ArrayLike, source: Axes, target: Axes = "right-y-up") -> Array:
    """The world or view matrix that does the same to converted points."""
    change = conversion_matrix(source, target)
    converted: Array = change.T @ np.asarray(matrix, float) @ change
    return converted
