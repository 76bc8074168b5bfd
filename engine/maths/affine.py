"""Affine maps as four rows of three (the three axes, then the origin), usable inside kernels."""

import math
from typing import TypeAlias

import numpy as np

from engine.maths import quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array

Affine: TypeAlias = tuple[V3, V3, V3, V3]
IDENTITY = (vec.X, vec.Y, vec.Z, vec.ZERO)


def of(matrix: Array) -> Affine:
    x, y, z, origin = matrix[:, :3].tolist()
    return tuple(x), tuple(y), tuple(z), tuple(origin)


def to_matrix(m: Affine) -> Array:
    return np.array([(*m[0], 0.0), (*m[1], 0.0), (*m[2], 0.0), (*m[3], 1.0)])


def rotation(m: Affine) -> Q4:
    """Where the map faces, whatever its scale: -Z exactly, +Y as nearly as shear allows."""
    return quat.facing(vec.scale(m[2], -1.0), m[1], quat.IDENTITY)


def decompose(m: Affine, signs: V3 = (1.0, 1.0, 1.0)) -> tuple[V3, Q4, V3] | None:
    """Position, rotation and scale, or None where shear or a zero scale leaves no answer.

    The scale takes the signs of `signs`, except that X changes if a mirror demands it.
    """
    scale = [vec.length(m[i]) * (-1 if signs[i] < 0 else 1) for i in range(3)]
    if 0 in scale:
        return None
    if determinant(m) * scale[0] * scale[1] * scale[2] < 0:
        scale[0] = -scale[0]
    x, y, z = (vec.scale(m[i], 1 / scale[i]) for i in range(3))
    if max(abs(vec.dot(x, y)), abs(vec.dot(y, z)), abs(vec.dot(z, x))) > 1e-6:
        return None
    return m[3], quat.from_basis(x, y, z), (scale[0], scale[1], scale[2])


def load(column: Array, row: int) -> Affine:
    return (
        (column[row, 0], column[row, 1], column[row, 2]),
        (column[row, 3], column[row, 4], column[row, 5]),
        (column[row, 6], column[row, 7], column[row, 8]),
        (column[row, 9], column[row, 10], column[row, 11]),
    )


def store(column: Array, row: int, m: Affine) -> None:
    column[row, 0], column[row, 1], column[row, 2] = m[0]
    column[row, 3], column[row, 4], column[row, 5] = m[1]
    column[row, 6], column[row, 7], column[row, 8] = m[2]
    column[row, 9], column[row, 10], column[row, 11] = m[3]


def compose(position: V3, q: Q4, scale: V3) -> Affine:
    """Scale, then rotate, then translate. `q` need not be of unit length."""
    x, y, z, w = q
    k = 2.0 / quat.dot(q, q)
    a, b, c = x * k, y * k, z * k
    return (
        vec.scale((1.0 - y * b - z * c, x * b + w * c, x * c - w * b), scale[0]),
        vec.scale((x * b - w * c, 1.0 - x * a - z * c, y * c + w * a), scale[1]),
        vec.scale((x * c + w * b, y * c - w * a, 1.0 - x * a - y * b), scale[2]),
        position,
    )


def transform_vector(m: Affine, v: V3) -> V3:
    """Map a direction."""
    return vec.add(vec.add(vec.scale(m[0], v[0]), vec.scale(m[1], v[1])), vec.scale(m[2], v[2]))


def transform_point(m: Affine, point: V3) -> V3:
    """Map a point."""
    return vec.add(transform_vector(m, point), m[3])


def combine(first: Affine, second: Affine) -> Affine:
    return (
        transform_vector(second, first[0]),
        transform_vector(second, first[1]),
        transform_vector(second, first[2]),
        transform_point(second, first[3]),
    )


def determinant(m: Affine) -> float:
    return vec.dot(m[0], vec.cross(m[1], m[2]))


def nearest_pose(m: Affine) -> tuple[V3, Q4, V3]:
    """As `decompose`, but any shear is dropped. A mirror goes into the scale of X."""
    scale = math.copysign(vec.length(m[0]), determinant(m) + 0.0), vec.length(m[1]), vec.length(m[2])
    return m[3], quat.facing(vec.scale(m[2], -1.0), m[1], quat.IDENTITY), scale


def inverse_transform_vector(m: Affine, v: V3) -> V3:
    """The direction that `m` maps to `v`; zero if `m` is flat."""
    volume = determinant(m)
    if volume == 0.0:
        return vec.ZERO
    x, y, z = vec.cross(m[1], m[2]), vec.cross(m[2], m[0]), vec.cross(m[0], m[1])
    return (vec.dot(v, x) / volume, vec.dot(v, y) / volume, vec.dot(v, z) / volume)


def inverse_transform_point(m: Affine, point: V3) -> V3:
    """The point that `m` maps to `point`."""
    return inverse_transform_vector(m, vec.sub(point, m[3]))


def is_finite(m: Affine) -> bool:
    """A fault in any part of a pose reaches one of these terms."""
    return math.isfinite(m[0][0] + m[1][1] + m[2][2] + m[3][0] + m[3][1] + m[3][2])
