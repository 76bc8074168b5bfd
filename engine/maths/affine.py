"""Affine matrices as tuples of four vectors: the X, Y and Z axes, and then the origin.

These are the rows of a 4x4 matrix for row vectors, without its last column. They work inside kernels.
"""

import math
from typing import TypeAlias

import numpy as np

from engine.maths import quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array

Affine: TypeAlias = tuple[V3, V3, V3, V3]
"""A matrix as this module takes and gives it."""
IDENTITY = (vec.X, vec.Y, vec.Z, vec.ZERO)

_POSITIVE = (1.0, 1.0, 1.0)
_SHEAR_TOLERANCE = 1e-6
"""Two unit axes are at right angles if their dot product is no further than this from zero."""


def of(array: Array) -> Affine:
    """The affine matrix in a 4x4 array."""
    x, y, z, origin = array[:, :3].tolist()
    return tuple(x), tuple(y), tuple(z), tuple(origin)


def to_matrix(matrix: Affine) -> Array:
    """An affine matrix as a 4x4 array."""
    x, y, z, origin = matrix
    return np.array([(*x, 0.0), (*y, 0.0), (*z, 0.0), (*origin, 1.0)])


def load(column: Array, row: int) -> Affine:
    """The matrix in a row of twelve numbers in a two-dimensional array."""
    return (
        (column[row, 0], column[row, 1], column[row, 2]),
        (column[row, 3], column[row, 4], column[row, 5]),
        (column[row, 6], column[row, 7], column[row, 8]),
        (column[row, 9], column[row, 10], column[row, 11]),
    )


def store(column: Array, row: int, matrix: Affine) -> None:
    """Write a matrix to a row of twelve numbers in a two-dimensional array."""
    column[row, 0], column[row, 1], column[row, 2] = matrix[0]
    column[row, 3], column[row, 4], column[row, 5] = matrix[1]
    column[row, 6], column[row, 7], column[row, 8] = matrix[2]
    column[row, 9], column[row, 10], column[row, 11] = matrix[3]


def compose(position: V3, q: Q4, scale: V3) -> Affine:
    """The matrix that scales, then rotates by `q`, which need not be of unit length, and then translates."""
    x, y, z, w = q
    factor = 2.0 / quat.dot(q, q)
    x2 = x * factor
    y2 = y * factor
    z2 = z * factor
    return (
        vec.scale((1.0 - y * y2 - z * z2, x * y2 + w * z2, x * z2 - w * y2), scale[0]),
        vec.scale((x * y2 - w * z2, 1.0 - x * x2 - z * z2, y * z2 + w * x2), scale[1]),
        vec.scale((x * z2 + w * y2, y * z2 - w * x2, 1.0 - x * x2 - y * y2), scale[2]),
        position,
    )


def combine(first: Affine, second: Affine) -> Affine:
    """The matrix that applies `first`, then `second`."""
    return (
        transform_vector(second, first[0]),
        transform_vector(second, first[1]),
        transform_vector(second, first[2]),
        transform_point(second, first[3]),
    )


def transform_vector(matrix: Affine, vector: V3) -> V3:
    """A direction or an offset, rotated and scaled by a matrix, but not translated."""
    x_and_y = vec.add(vec.scale(matrix[0], vector[0]), vec.scale(matrix[1], vector[1]))
    return vec.add(x_and_y, vec.scale(matrix[2], vector[2]))


def transform_point(matrix: Affine, point: V3) -> V3:
    """A point, moved by a matrix."""
    return vec.add(transform_vector(matrix, point), matrix[3])


def inverse_transform_vector(matrix: Affine, vector: V3) -> V3:
    """The vector that `transform_vector` takes to this one, or zero if the matrix has no inverse."""
    volume = determinant(matrix)
    if volume == 0.0:
        return vec.ZERO
    x, y, z, _ = matrix
    return (
        vec.dot(vector, vec.cross(y, z)) / volume,
        vec.dot(vector, vec.cross(z, x)) / volume,
        vec.dot(vector, vec.cross(x, y)) / volume,
    )


def inverse_transform_point(matrix: Affine, point: V3) -> V3:
    """The point that `transform_point` takes to this one, or zero if the matrix has no inverse."""
    return inverse_transform_vector(matrix, vec.sub(point, matrix[3]))


def determinant(matrix: Affine) -> float:
    """The factor by which a matrix scales volumes, which is negative if it mirrors."""
    return vec.dot(matrix[0], vec.cross(matrix[1], matrix[2]))


def is_finite(matrix: Affine) -> bool:
    """Whether the position, rotation and scale that a matrix was composed from were all finite."""
    # A NaN or an infinity in any of them reaches the diagonal or the origin.
    x, y, z, origin = matrix
    return math.isfinite(x[0] + y[1] + z[2] + origin[0] + origin[1] + origin[2])


# Taking a matrix apart


def rotation(matrix: Affine) -> Q4:
    """The way that a matrix faces, whatever its scale: -Z exactly, and +Y as nearly as shear allows."""
    return quat.facing(vec.scale(matrix[2], -1.0), matrix[1], quat.IDENTITY)


def nearest_pose(matrix: Affine) -> tuple[V3, Q4, V3]:
    """The position, rotation and scale of any matrix, with no shear, and a mirror in the scale of X."""
    return matrix[3], rotation(matrix), _signed_scale(matrix, _POSITIVE)


def decompose(matrix: Affine, signs: V3 = _POSITIVE) -> tuple[V3, Q4, V3] | None:
    """The position, rotation and scale that compose to a matrix, or None if it has shear or a scale of zero.

    The scale has the signs of `signs`, except that the sign of X changes if a mirror demands it.
    """
    scale = _signed_scale(matrix, signs)
    if 0 in scale:
        return None
    x = vec.scale(matrix[0], 1 / scale[0])
    y = vec.scale(matrix[1], 1 / scale[1])
    z = vec.scale(matrix[2], 1 / scale[2])
    shear = max(abs(vec.dot(x, y)), abs(vec.dot(y, z)), abs(vec.dot(z, x)))
    if shear > _SHEAR_TOLERANCE:
        return None
    return matrix[3], quat.from_basis(x, y, z), scale  # these axes need none of `rotation`'s straightening


def _signed_scale(matrix: Affine, signs: V3) -> V3:
    """The lengths of the axes, with the signs of `signs`. X's is flipped if the determinant demands it."""
    sign_x = -1.0 if signs[0] < 0 else 1.0
    sign_y = -1.0 if signs[1] < 0 else 1.0
    sign_z = -1.0 if signs[2] < 0 else 1.0
    if determinant(matrix) * sign_x * sign_y * sign_z < 0:
        sign_x = -sign_x
    return vec.length(matrix[0]) * sign_x, vec.length(matrix[1]) * sign_y, vec.length(matrix[2]) * sign_z
