"""The meshes of a terrain's chunks. A skirt below each edge hides the cracks between levels."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine import Geometry
from engine.kernels import Array, FloatRows, SingleRows, kernel, vec
from engine.plugin import Heightfield

from .quadtree import (
    CELLS,
    Grid,
    Quadtree,
    build_quadtree,
    choose_chunks,
    mark_edits,
    measure_chunks,
    samples_of,
    single,
)

_MAX_MESHES = 1024
"""With more than this, the meshes that have gone unseen for longest are dropped."""
_MAX_VERTICES = (CELLS + 3) ** 2
"""A chunk's own, and those of a skirt on each side."""


class _Vertices(NamedTuple):
    """Room for one chunk's vertices."""

    positions: FloatRows
    normals: FloatRows
    uvs: FloatRows


class ChunkMeshes:
    """The chunks of one Terrain. A mesh is made when it is first seen, and kept until it is edited."""

    def __init__(self, heightfield: Heightfield) -> None:
        self.heightfield = heightfield
        self._tree = build_quadtree(heightfield.heights, heightfield.size)
        self._meshes: dict[int, Geometry] = {}
        self._chosen = np.empty(len(self._tree.chunks), np.int32)
        self._view_count = 0

    def suits(self, heightfield: Heightfield) -> bool:
        """Whether it differs from the present one only in its heights."""
        present = self.heightfield
        return heightfield.size == present.size and heightfield.heights.shape == present.heights.shape

    def reshape(self, heightfield: Heightfield) -> None:
        """Go over to a heightfield that it `suits`. Only the chunks that differ are made again."""
        mark_edits(self._tree, self.heightfield.heights, heightfield.heights)
        measure_chunks(self._tree, heightfield.heights)
        self.heightfield = heightfield

    def visible(self, matrix: Array, eye: Array, planes: Array) -> list[Geometry]:
        """The meshes for a view of the Terrain at a world matrix. `eye` and `planes` are those of a Draws."""
        self._view_count += 1
        count, have_meshes = choose_chunks(self._tree, matrix, eye, planes, self._view_count, self._chosen)
        numbers = self._chosen[:count].tolist()
        if not have_meshes:
            self._make_meshes(numbers)
        return list(map(self._meshes.__getitem__, numbers))

    def _make_meshes(self, numbers: list[int]) -> None:
        has_mesh = self._tree.chunks["has_mesh"]
        for number in numbers:
            if not has_mesh[number]:
                self._meshes[number] = _make_mesh(self._tree, self.heightfield.heights, number)
                has_mesh[number] = True

        surplus = len(self._meshes) - max(_MAX_MESHES, len(numbers))
        if surplus > 0:
            oldest_first = sorted(self._meshes, key=self._tree.chunks["last_seen"].item)
            for number in oldest_first[:surplus]:
                has_mesh[number] = False
                del self._meshes[number]


def _make_mesh(tree: Quadtree, heights: Array, number: int) -> Geometry:
    vertices = _Vertices(
        np.empty((_MAX_VERTICES, 3)), np.empty((_MAX_VERTICES, 3)), np.empty((_MAX_VERTICES, 2))
    )
    rows, columns = _write_vertices(tree, heights, number, vertices)
    positions, normals, uvs = (values[: rows * columns] for values in vertices)
    return Geometry(positions, _grid_triangles(rows, columns), normals, uvs)


@kernel
def _write_vertices(tree: Quadtree, heights: SingleRows, number: int, vertices: _Vertices) -> tuple[int, int]:
    """Write a chunk's grid of vertices, and return its counts of rows and of columns.

    Each side that is not the terrain's edge is doubled, and the outer copy lowered: that is its skirt.
    """
    grid = tree.grid
    chunk = tree.chunks[number]
    samples = samples_of(grid, chunk)
    stride = 1 << chunk.level
    row_cells = (samples.last_row - samples.first_row + stride - 1) // stride
    column_cells = (samples.last_column - samples.first_column + stride - 1) // stride
    row_start, row_stop = _with_skirts(row_cells, samples.first_row, samples.last_row, grid.last_row)
    column_start, column_stop = _with_skirts(
        column_cells, samples.first_column, samples.last_column, grid.last_column
    )

    vertex = 0
    for i in range(row_start, row_stop):
        row = min(samples.first_row + max(i, 0) * stride, samples.last_row)
        for j in range(column_start, column_stop):
            column = min(samples.first_column + max(j, 0) * stride, samples.last_column)
            is_on_surface = 0 <= i <= row_cells and 0 <= j <= column_cells
            _write_vertex(grid, heights, row, column, vertices, vertex)
            if not is_on_surface:
                vertices.positions[vertex, 1] -= chunk.skirt
            vertex += 1
    return row_stop - row_start, column_stop - column_start


def _with_skirts(cells: int, first_sample: int, last_sample: int, edge: int) -> tuple[int, int]:
    """The range of a chunk's vertices along one axis. Those from 0 to `cells` are on its surface."""
    start = -1 if first_sample > 0 else 0
    stop = cells + 2 if last_sample < edge else cells + 1
    return start, stop


def _write_vertex(
    grid: Grid, heights: SingleRows, row: int, column: int, vertices: _Vertices, vertex: int
) -> None:
    """Its normal comes from the nearest samples, so that all levels are lit alike."""
    u = column / grid.last_column
    v = row / grid.last_row
    vertices.uvs[vertex, 0] = u
    vertices.uvs[vertex, 1] = v
    position = (u - 0.5) * grid.width, heights[row, column], (v - 0.5) * grid.depth
    vec.store(vertices.positions, vertex, position)

    left = max(column - 1, 0)
    right = min(column + 1, grid.last_column)
    back = max(row - 1, 0)
    front = min(row + 1, grid.last_row)
    x_distance = (right - left) * (grid.width / grid.last_column)
    z_distance = (front - back) * (grid.depth / grid.last_row)
    x = single(heights[row, left] - heights[row, right]) / x_distance
    z = single(heights[back, column] - heights[front, column]) / z_distance
    length = vec.length((x, 1.0, z))
    vec.store(vertices.normals, vertex, (x / length, 1 / length, z / length))


@lru_cache(maxsize=32)
def _grid_triangles(rows: int, columns: int) -> Array:
    """Two triangles for each cell of a grid of vertices, with the diagonal that a Heightfield has."""
    grid = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
    back_left = grid[:-1, :-1]
    back_right = grid[:-1, 1:]
    front_left = grid[1:, :-1]
    front_right = grid[1:, 1:]
    return np.dstack([back_left, front_left, back_right, front_left, front_right, back_right]).reshape(-1, 3)
