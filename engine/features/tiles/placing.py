"""Where cells put their pieces."""

import math
from functools import cache

import numpy as np

from engine.kernels import V3, Array
from engine.maths import cos, sin

from .cells import PLACE, TURN

_MOST_SQUARES = 1 << 16


@cache
def turn_matrices() -> Array:
    """For each whole degree, a matrix of the shape (4, 3) that turns about Y. Quarter turns are exact."""
    angles = [math.radians(degrees) for degrees in range(360)]
    sines = np.array([sin(angle) for angle in angles])
    cosines = np.array([cos(angle) for angle in angles])
    sines[::90] = 0, 1, 0, -1
    cosines[::90] = 1, 0, -1, 0
    matrices = np.zeros((360, 4, 3))
    matrices[:, 0, 0] = cosines
    matrices[:, 0, 2] = -sines
    matrices[:, 1, 1] = 1
    matrices[:, 2, 0] = sines
    matrices[:, 2, 2] = cosines
    return matrices


def with_neighbours_together(cells: Array) -> Array:
    """In squares of 4 by 4, within squares of 16 by 16, as suits culling."""
    x = cells[:, 0].astype(np.int64)
    z = cells[:, 2].astype(np.int64)
    large_squares = (x >> 4) * _MOST_SQUARES + (z >> 4)
    small_squares = (x >> 2 & 3) * 4 + (z >> 2 & 3)
    ordered: Array = cells.take((large_squares * 16 + small_squares).argsort(kind="stable"), axis=0)
    return ordered


def matrices_of(cells: Array, size: V3) -> Array:
    """From each piece's space to the entity's: its X, Y and Z axes, and its origin."""
    matrices = turn_matrices().take(cells[:, TURN], axis=0)
    matrices[:, 3] = cells[:, PLACE] * size
    return matrices
