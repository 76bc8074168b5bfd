"""Cutting a terrain into chunks that are coarser the farther they are.

A chunk of level L has CELLS cells a side, each 2^L samples wide, and gives way to four of level L - 1
when its error or its cells would be large on the screen. A skirt below each edge hides the cracks.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.compiler.runtime.arrays import distinct
from engine.maths.vec import Array

CELLS = 32
ERROR_RANGE, CELL_RANGE = 400.0, 48.0
"""A chunk is used from so many times its greatest error in height, and so many times its cells' width."""


class _Level(NamedTuple):
    """By chunk."""

    low: Array
    high: Array
    """The corners of its box."""
    error: Array


class Chunks:
    def __init__(self, heights: Array, size: tuple[float, float]) -> None:
        self._heights, self._size = heights, size
        self._cell = size[0] / (heights.shape[1] - 1), size[1] / (heights.shape[0] - 1)
        self._levels = [self._level(0)]
        while self._levels[-1].error.size > 1:
            self._levels.append(self._level(len(self._levels)))
        self.geometry = lru_cache(1024)(self._geometry)

    def chosen(self, matrix: Array, planes: Array) -> Iterator[Geometry]:
        """`matrix` leads to a space with the eye at its origin, in which `planes` bound what is seen."""
        scale, at = np.linalg.norm(matrix[:3, :3], axis=1), np.zeros((1, 2), int)
        for number, level in reversed([*enumerate(self._levels)]):
            at = at[(at < level.error.shape).all(axis=1)]
            low, high, error = (each[at[:, 0], at[:, 1]] for each in level)
            middle, half = (
                (low + high) / 2 @ matrix[:3, :3] + matrix[3, :3],
                (high - low) / 2 @ abs(matrix[:3, :3]),
            )
            seen = (middle @ planes[:, :3].T + half @ abs(planes[:, :3].T) + planes[:, 3] >= 0).all(axis=1)
            distance = np.linalg.norm((abs(middle) - half).clip(0), axis=1)
            cell = max(self._cell[0] * scale[0], self._cell[1] * scale[2]) * 2**number
            is_fine = (distance >= np.maximum(error * scale[1] * ERROR_RANGE, cell * CELL_RANGE)) | (
                number == 0
            )
            yield from (self.geometry(number, i, j) for i, j in at[seen & is_fine].tolist())
            at = (2 * at[seen & ~is_fine, None] + ((0, 0), (0, 1), (1, 0), (1, 1))).reshape(-1, 2)

    def _level(self, number: int) -> _Level:
        heights, stride = self._heights, 2**number
        coarse = heights
        for axis, count in enumerate(heights.shape if number else ()):
            before = np.arange(count) // stride * stride
            after = np.minimum(before + stride, count - 1)
            share = np.expand_dims(
                (np.arange(count) - before) / np.maximum(after - before, 1), 1 - axis
            ).astype("f")
            coarse = coarse.take(before, axis) * (1 - share) + coarse.take(after, axis) * share
        rows, columns = (np.arange(0, count - 1, CELLS * stride) for count in heights.shape)

        def most(values: Array) -> Array:
            values = np.maximum.reduceat(np.maximum(values[:-1], values[1:]), rows, 0)
            return np.maximum.reduceat(np.maximum(values[:, :-1], values[:, 1:]), columns, 1)

        def corner(i: Array, y: Array, j: Array) -> Array:
            x, z = (
                j.clip(max=heights.shape[1] - 1) * self._cell[0],
                i.clip(max=len(heights) - 1) * self._cell[1],
            )
            return np.stack(np.broadcast_arrays(x - self._size[0] / 2, y, z[:, None] - self._size[1] / 2), -1)

        span = CELLS * stride
        low, high = corner(rows, -most(-heights), columns), corner(rows + span, most(heights), columns + span)
        return _Level(low, high, most(abs(coarse - heights)))

    def _geometry(self, number: int, i: int, j: int) -> Geometry:
        heights, stride, last = self._heights, 2**number, np.array(self._heights.shape) - 1
        rows, columns = (
            distinct(np.minimum((first * CELLS + np.arange(CELLS + 1)) * stride, end))
            for first, end in zip((i, j), last, strict=True)
        )
        # Each side that is not the terrain's edge is doubled, and the outer copy lowered: that is its skirt.
        hems = [
            (int(each[0] > 0), int(each[-1] < end)) for each, end in zip((rows, columns), last, strict=True)
        ]
        above = min(number + 1, len(self._levels) - 1)
        errors = (
            self._levels[number].error[i, j]
            + self._levels[above].error[i >> above - number, j >> above - number]
        )
        drop = np.pad(
            np.zeros((len(rows), len(columns))), hems, constant_values=errors + stride * max(self._cell)
        )
        z, x = np.meshgrid(np.pad(rows, hems[0], "edge"), np.pad(columns, hems[1], "edge"), indexing="ij")
        left, right, back, front = (
            (x - 1).clip(0),
            (x + 1).clip(max=last[1]),
            (z - 1).clip(0),
            (z + 1).clip(max=last[0]),
        )
        across = (heights[z, left] - heights[z, right]) / ((right - left) * self._cell[0])
        along = (heights[back, x] - heights[front, x]) / ((front - back) * self._cell[1])
        normals = np.dstack([across, np.ones(x.shape), along]).reshape(-1, 3)
        u, v = x / last[1], z / last[0]
        positions = np.dstack([(u - 0.5) * self._size[0], heights[z, x] - drop, (v - 0.5) * self._size[1]])
        grid = np.arange(x.size).reshape(x.shape)
        a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[:-1, 1:], grid[1:, 1:]
        return Geometry(
            positions.reshape(-1, 3),
            np.dstack([a, b, c, b, d, c]).reshape(-1, 3),
            normals / np.linalg.norm(normals, axis=1, keepdims=True),
            np.dstack([u, v]).reshape(-1, 2),
        )
