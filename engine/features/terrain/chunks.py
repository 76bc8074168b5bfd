"""Cutting a terrain into chunks that are coarser the farther they are.

The chunks form a quadtree. One of level L has CELLS cells a side, each 2^L samples wide, and gives way to
four of level L - 1 when its error or its cells would be large on the screen. A skirt below each edge hides
the cracks between levels. As in the heights, rows run along Z and columns along X.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine import Geometry
from engine.kernels import Array

CELLS = 32
ERROR_RANGE = 400.0
"""A chunk is used only from a distance of so many times its greatest error in height."""
CELL_RANGE = 48.0
"""Nor is it used nearer than so many times the width of its cells."""
_CHILDREN = ((0, 0), (0, 1), (1, 0), (1, 1))
_MAX_CACHED_GEOMETRIES = 1024


class _ChunkLevel(NamedTuple):
    """All the chunks of one level. Each array is indexed by a chunk's row and column."""

    low: Array
    """The lowest corner of its bounding box."""
    high: Array
    """The highest corner."""
    error: Array
    """The most by which its surface is above or below the true heights."""


class ChunkTree:
    """The chunks of one grid of heights. Each one's geometry is made when it is first seen."""

    def __init__(self, heights: Array, size: tuple[float, float]) -> None:
        self._heights = heights
        self._width, self._depth = size
        self._last_row = heights.shape[0] - 1
        self._last_column = heights.shape[1] - 1
        self._cell_width = self._width / self._last_column
        self._cell_depth = self._depth / self._last_row
        self._levels = [self._measure_level(0)]
        while self._levels[-1].error.size > 1:
            self._levels.append(self._measure_level(len(self._levels)))
        self._geometry = lru_cache(_MAX_CACHED_GEOMETRIES)(self._make_geometry)

    def visible_chunks(self, matrix: Array, planes: Array) -> list[Geometry]:
        """`matrix` leads to a space with the eye at its origin, in which `planes` bound what is seen."""
        axes = matrix[:3, :3]
        scale_x, scale_y, scale_z = np.linalg.norm(axes, axis=1)
        normals = planes[:, :3].T
        finest_cell = max(self._cell_width * scale_x, self._cell_depth * scale_z)
        geometries = []
        chunks = np.zeros((1, 2), int)  # the row and column of each that is still to be judged
        for level in reversed(range(len(self._levels))):
            lows, highs, errors = self._levels[level]
            chunks = chunks[(chunks < errors.shape).all(axis=1)]
            index = chunks[:, 0], chunks[:, 1]
            low = lows[index]
            high = highs[index]
            centers = (low + high) / 2 @ axes + matrix[3, :3]
            half_sizes = (high - low) / 2 @ abs(axes)
            is_seen = (centers @ normals + half_sizes @ abs(normals) + planes[:, 3] >= 0).all(axis=1)

            distances = np.linalg.norm((abs(centers) - half_sizes).clip(0), axis=1)
            cell = finest_cell * 2**level
            least_distances = np.maximum(errors[index] * scale_y * ERROR_RANGE, cell * CELL_RANGE)
            is_fine_enough = (distances >= least_distances) | (level == 0)
            for row, column in chunks[is_seen & is_fine_enough].tolist():
                geometries.append(self._geometry(level, row, column))
            too_coarse = chunks[is_seen & ~is_fine_enough]
            chunks = (2 * too_coarse[:, None] + _CHILDREN).reshape(-1, 2)
        return geometries

    def _measure_level(self, level: int) -> _ChunkLevel:
        heights = self._heights
        stride = 2**level
        span = CELLS * stride
        first_rows = np.arange(0, self._last_row, span)
        first_columns = np.arange(0, self._last_column, span)

        def greatest_in_each_chunk(values: Array) -> Array:
            # Taking the greater of each pair first lets a chunk count the edge that it shares with the next.
            values = np.maximum.reduceat(np.maximum(values[:-1], values[1:]), first_rows, 0)
            return np.maximum.reduceat(np.maximum(values[:, :-1], values[:, 1:]), first_columns, 1)

        coarse = heights
        if level:
            coarse = _resampled(_resampled(heights, stride, axis=0), stride, axis=1)
        return _ChunkLevel(
            low=self._corners(first_rows, first_columns, -greatest_in_each_chunk(-heights)),
            high=self._corners(first_rows + span, first_columns + span, greatest_in_each_chunk(heights)),
            error=greatest_in_each_chunk(abs(coarse - heights)),
        )

    def _corners(self, rows: Array, columns: Array, y: Array) -> Array:
        """A grid of points in the terrain's space, at these rows and columns of samples."""
        x = columns.clip(max=self._last_column) * self._cell_width - self._width / 2
        z = rows.clip(max=self._last_row)[:, None] * self._cell_depth - self._depth / 2
        return np.stack(np.broadcast_arrays(x, y, z), -1)

    def _make_geometry(self, level: int, row: int, column: int) -> Geometry:
        rows = _samples_of_chunk(row, 2**level, self._last_row)
        columns = _samples_of_chunk(column, 2**level, self._last_column)
        # Each side that is not the terrain's edge is doubled, and the outer copy lowered: that is its skirt.
        row_skirts = int(rows[0] > 0), int(rows[-1] < self._last_row)
        column_skirts = int(columns[0] > 0), int(columns[-1] < self._last_column)
        drop = np.pad(
            np.zeros((len(rows), len(columns))),
            (row_skirts, column_skirts),
            constant_values=self._skirt_height(level, row, column),
        )
        z, x = np.meshgrid(
            np.pad(rows, row_skirts, "edge"), np.pad(columns, column_skirts, "edge"), indexing="ij"
        )
        u = x / self._last_column
        v = z / self._last_row
        positions = np.dstack([(u - 0.5) * self._width, self._heights[z, x] - drop, (v - 0.5) * self._depth])
        uvs = np.dstack([u, v]).reshape(-1, 2)
        return Geometry(positions.reshape(-1, 3), _grid_triangles(*x.shape), self._normals(z, x), uvs)

    def _skirt_height(self, level: int, row: int, column: int) -> float:
        """Enough to cover this chunk's error, and that of a neighbour which is one level coarser."""
        error = self._levels[level].error[row, column]
        is_top = level == len(self._levels) - 1
        parent_error = error if is_top else self._levels[level + 1].error[row // 2, column // 2]
        return float(error + parent_error + 2**level * max(self._cell_width, self._cell_depth))

    def _normals(self, z: Array, x: Array) -> Array:
        """Unit normals at some samples, from their nearest neighbours, so that all levels are lit alike."""
        heights = self._heights
        left = (x - 1).clip(0)
        right = (x + 1).clip(max=self._last_column)
        back = (z - 1).clip(0)
        front = (z + 1).clip(max=self._last_row)
        fall_along_x = (heights[z, left] - heights[z, right]) / ((right - left) * self._cell_width)
        fall_along_z = (heights[back, x] - heights[front, x]) / ((front - back) * self._cell_depth)
        normals: Array = np.dstack([fall_along_x, np.ones(x.shape), fall_along_z]).reshape(-1, 3)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        return normals


def _resampled(heights: Array, stride: int, axis: int) -> Array:
    """The heights as interpolated along one axis from every `stride`th sample, and from the last."""
    samples = np.arange(heights.shape[axis])
    before = samples // stride * stride
    after = np.minimum(before + stride, samples[-1])
    share = (samples - before) / np.maximum(after - before, 1)
    share = np.expand_dims(share, 1 - axis).astype(np.float32)
    resampled: Array = heights.take(before, axis) * (1 - share) + heights.take(after, axis) * share
    return resampled


def _samples_of_chunk(chunk: int, stride: int, last_sample: int) -> Array:
    """The samples that a chunk has vertices at, along one axis. The last chunk may be cut short."""
    first = chunk * CELLS * stride
    last = min(first + CELLS * stride, last_sample)
    return np.append(np.arange(first, last, stride), last)


def _grid_triangles(rows: int, columns: int) -> Array:
    """Two triangles for each cell of a grid of vertices, with the diagonal that a Heightfield has."""
    grid = np.arange(rows * columns).reshape(rows, columns)
    back_left = grid[:-1, :-1]
    back_right = grid[:-1, 1:]
    front_left = grid[1:, :-1]
    front_right = grid[1:, 1:]
    return np.dstack([back_left, front_left, back_right, front_left, front_right, back_right]).reshape(-1, 3)
