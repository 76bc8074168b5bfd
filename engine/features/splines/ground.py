"""The heightfields that a road or a fence lies on, as seen from its Spline's frame."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.kernels import (
    V3,
    Affine,
    Array,
    FloatRows,
    Floats,
    SingleRows,
    affine,
    height_on_grid,
    kernel,
    vec,
)
from engine.plugin import Heightfield

from .placed import inverted

OFF_GROUND = 0.1
"""A road that is more metres than this above the ground has left it."""


class Ground(NamedTuple):
    """A heightfield and where it is."""

    heightfield: Heightfield
    matrix: Affine
    """From its space to the frame."""

    @property
    def cell(self) -> V3:
        """The metres from one sample to the next along X and Z, and those in one unit of height."""
        rows, columns = self.heightfield.heights.shape
        width, depth = self.heightfield.size
        x, y, z = map(vec.length, self.matrix[:3])
        return x * width / (columns - 1), y, z * depth / (rows - 1)


def up_of(grounds: Sequence[Ground]) -> Array:
    """The direction in which `depths_under` measures."""
    return np.array(vec.normalize(grounds[0].matrix[1]) if grounds else vec.Y)


def depths_under(grounds: Sequence[Ground], points: Array) -> Array:
    """How many metres each point is under the highest ground. Beyond every edge, it is minus infinity."""
    depths = np.full(points.shape[:-1], -np.inf)
    rows = np.ascontiguousarray(points).reshape(-1, 3)
    for ground in grounds:
        width, depth = ground.heightfield.size
        size = float(width), ground.cell[1], float(depth)
        _deepen(ground.heightfield.heights, size, inverted(ground.matrix), rows, depths.ravel())
    return depths


@kernel
def _deepen(heights: SingleRows, size: V3, to_ground: Affine, points: FloatRows, depths: Floats) -> None:
    for index in range(len(points)):
        x, y, z = affine.transform_point(to_ground, vec.load(points, index))
        if abs(x) <= size[0] / 2 and abs(z) <= size[2] / 2:
            height = height_on_grid(heights, x / size[0] + 0.5, z / size[2] + 0.5)
            depths[index] = max(depths[index], (height - y) * size[1])
