"""The quadtree of a terrain's chunks: measuring them, and choosing those that a view needs.

A chunk of level L has CELLS cells a side, each 2^L samples wide, and gives way to four of level L - 1 when
its error or its cells would be large on the screen. As in the heights, rows run along Z and columns along X.
The chunks of level 0 are the leaves. The error of every level is kept for each leaf, so that an edit is
measured only where it is.
"""

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import (
    V3,
    Affine,
    Array,
    ArrayType,
    FloatRows,
    Floats,
    Ints,
    SingleRows,
    affine,
    kernel,
    vec,
)

CELLS = 32
ERROR_RANGE = 400.0
"""A chunk is used only from a distance of so many times its greatest error in height."""
CELL_RANGE = 48.0
"""Nor is it used nearer than so many times the width of its cells."""
_NO_CHUNK = -1
_CHILDREN = ((0, 0), (0, 1), (1, 0), (1, 1))

_CHUNK = np.dtype(
    [
        ("level", np.int32),
        ("row", np.int32),
        ("column", np.int32),
        ("parent", np.int32),  # The root is its own parent.
        ("children", np.int32, 4),
        ("lowest", np.float64),
        ("highest", np.float64),
        ("error", np.float64),  # The most by which its surface is above or below the true heights.
        ("skirt", np.float64),  # How far its skirt hangs below its edges.
        ("has_mesh", np.bool_),  # Whether its mesh has been made since it last changed.
        ("last_seen", np.int64),  # The number of the last view that chose it.
    ],
    align=True,
)
_Chunks: TypeAlias = Annotated[Array, ArrayType(_CHUNK, 1)]
_Chunk: TypeAlias = Any
"""An item of those, whose fields a kernel reads as attributes. numpy's types can't say that."""
_FlagRows: TypeAlias = Annotated[Array, ArrayType(np.bool_, 2)]


class Grid(NamedTuple):
    """The size of a terrain, in samples and in metres."""

    last_row: int
    last_column: int
    width: float
    depth: float


class Region(NamedTuple):
    """A rectangle of samples or of leaves, which includes its last row and column."""

    first_row: int
    last_row: int
    first_column: int
    last_column: int


class Quadtree(NamedTuple):
    """All the chunks of a grid, by level and then by row. The leaves are first and the root last."""

    grid: Grid
    chunks: _Chunks
    leaf_errors: FloatRows
    """For each level and each leaf, the error of that level's surface over that leaf."""
    is_unmeasured: _FlagRows
    """Which of those are out of date."""


def build_quadtree(heights: Array, size: tuple[float, float]) -> Quadtree:
    grid = Grid(heights.shape[0] - 1, heights.shape[1] - 1, float(size[0]), float(size[1]))
    rows = math.ceil(grid.last_row / CELLS)
    columns = math.ceil(grid.last_column / CELLS)
    levels = [np.arange(rows * columns).reshape(rows, columns)]
    while levels[-1].size > 1:
        rows = math.ceil(rows / 2)
        columns = math.ceil(columns / 2)
        levels.append(levels[-1][-1, -1] + 1 + np.arange(rows * columns).reshape(rows, columns))

    shape = len(levels), levels[0].size
    tree = Quadtree(grid, _linked_chunks(levels), np.zeros(shape), np.ones(shape, bool))
    measure_chunks(tree, heights)
    return tree


def _linked_chunks(levels: list[Array]) -> Array:
    """Chunks that know their places and their families. Each level is a grid of their numbers."""
    root = levels[-1].item()
    chunks = np.zeros(root + 1, _CHUNK)
    chunks["children"] = _NO_CHUNK
    chunks["parent"] = root
    for level, numbers in enumerate(levels):
        chunks["level"][numbers] = level
        chunks["row"][numbers], chunks["column"][numbers] = np.indices(numbers.shape)
        if level == 0:
            continue
        for index, (row, column) in enumerate(_CHILDREN):
            children = levels[level - 1][row::2, column::2]
            parents = numbers[: children.shape[0], : children.shape[1]]
            chunks["children"][parents, index] = children
            chunks["parent"][children] = parents
    return chunks


def samples_of(grid: Grid, chunk: _Chunk) -> Region:
    """The samples that a chunk covers. It shares its edges with its neighbours, and may be cut short."""
    span = CELLS << chunk.level
    first_row = chunk.row * span
    first_column = chunk.column * span
    last_row = min(first_row + span, grid.last_row)
    last_column = min(first_column + span, grid.last_column)
    return Region(first_row, last_row, first_column, last_column)


def single(number: float) -> float:
    """Heights are float32, and so is their arithmetic."""
    return float(np.float32(number))


# Edits


@kernel
def mark_edits(tree: Quadtree, old: SingleRows, new: SingleRows) -> None:
    """Note what must be measured again, and which meshes made again, wherever the heights differ."""
    grid = tree.grid
    for first_row in range(0, grid.last_row, CELLS):
        band = Region(first_row, min(first_row + CELLS, grid.last_row), 0, grid.last_column)
        edits = _differences(old, new, band)  # Whole rows are compared much sooner than leaves.
        if edits.first_row > edits.last_row:
            continue
        for first_column in range(edits.first_column, edits.last_column + 1, CELLS):
            last_column = min(first_column + CELLS - 1, edits.last_column)
            edit = _differences(old, new, Region(edits.first_row, edits.last_row, first_column, last_column))
            if edit.first_row <= edit.last_row:
                _mark_edit(tree, edit)


def _mark_edit(tree: Quadtree, samples: Region) -> None:
    for level in range(len(tree.leaf_errors)):
        _mark_unmeasured(tree, level, _leaves_near(tree.grid, samples, 1 << level))
    _drop_meshes(tree, _leaves_near(tree.grid, samples, 1))  # A normal comes from the samples beside it.


def _differences(old: SingleRows, new: SingleRows, within: Region) -> Region:
    """The bounds of the samples that differ. If none does, its first row is after its last."""
    first_row = within.last_row + 1
    last_row = within.first_row
    first_column = within.last_column
    last_column = within.first_column
    for row in range(within.first_row, within.last_row + 1):
        differs = False
        for column in range(within.first_column, within.last_column + 1):
            differs |= old[row, column] != new[row, column]
        if not differs:
            continue
        first_row = min(first_row, row)
        last_row = row
        for column in range(within.first_column, within.last_column + 1):
            if old[row, column] != new[row, column]:
                first_column = min(first_column, column)
                last_column = max(last_column, column)
    return Region(first_row, last_row, first_column, last_column)


def _leaves_near(grid: Grid, samples: Region, margin: int) -> Region:
    """The leaves that have a sample within `margin` of these."""
    return Region(
        max(samples.first_row - margin - 1, 0) // CELLS,
        min(samples.last_row + margin, grid.last_row - 1) // CELLS,
        max(samples.first_column - margin - 1, 0) // CELLS,
        min(samples.last_column + margin, grid.last_column - 1) // CELLS,
    )


def _leaf_at(grid: Grid, row: int, column: int) -> int:
    leaves_in_a_row = (grid.last_column + CELLS - 1) // CELLS
    return row * leaves_in_a_row + column


def _mark_unmeasured(tree: Quadtree, level: int, leaves: Region) -> None:
    for row in range(leaves.first_row, leaves.last_row + 1):
        for column in range(leaves.first_column, leaves.last_column + 1):
            tree.is_unmeasured[level, _leaf_at(tree.grid, row, column)] = True


def _drop_meshes(tree: Quadtree, leaves: Region) -> None:
    """Those of the leaves, and of all their ancestors."""
    for row in range(leaves.first_row, leaves.last_row + 1):
        for column in range(leaves.first_column, leaves.last_column + 1):
            number = _leaf_at(tree.grid, row, column)
            for _ in range(len(tree.leaf_errors)):
                tree.chunks[number].has_mesh = False
                number = tree.chunks[number].parent


# Measuring


@kernel
def measure_chunks(tree: Quadtree, heights: SingleRows) -> None:
    """Measure what is unmeasured, and then work out each chunk's bounds, error and skirt from its leaves."""
    chunks = tree.chunks
    levels = len(tree.leaf_errors)
    leaves = tree.leaf_errors.shape[1]
    for number in range(leaves, len(chunks)):
        chunks[number].lowest = math.inf
        chunks[number].highest = -math.inf
        chunks[number].error = 0.0

    for number in range(leaves):
        leaf = chunks[number]
        samples = samples_of(tree.grid, leaf)
        if tree.is_unmeasured[0, number]:
            _measure_bounds(heights, samples, leaf)
            tree.is_unmeasured[0, number] = False
        parent = leaf.parent
        for level in range(1, levels):
            if tree.is_unmeasured[level, number]:
                tree.leaf_errors[level, number] = _greatest_error(tree.grid, heights, samples, level)
                tree.is_unmeasured[level, number] = False
            ancestor = chunks[parent]
            ancestor.lowest = min(ancestor.lowest, leaf.lowest)
            ancestor.highest = max(ancestor.highest, leaf.highest)
            ancestor.error = max(ancestor.error, tree.leaf_errors[level, number])
            parent = ancestor.parent

    for number in range(len(chunks)):
        _fit_skirt(tree, chunks[number])


def _measure_bounds(heights: SingleRows, samples: Region, leaf: _Chunk) -> None:
    lowest = math.inf
    highest = -math.inf
    for row in range(samples.first_row, samples.last_row + 1):
        for column in range(samples.first_column, samples.last_column + 1):
            lowest = min(lowest, heights[row, column])
            highest = max(highest, heights[row, column])
    leaf.lowest = lowest
    leaf.highest = highest


def _greatest_error(grid: Grid, heights: SingleRows, samples: Region, level: int) -> float:
    """The most by which these samples differ from what is interpolated between a level's vertices."""
    greatest = 0.0
    for row in range(samples.first_row, samples.last_row + 1):
        back, front, to_front = _vertices_around(row, level, grid.last_row)
        for column in range(samples.first_column, samples.last_column + 1):
            left, right, to_right = _vertices_around(column, level, grid.last_column)
            on_left = _blend(heights[back, left], heights[front, left], to_front)
            on_right = _blend(heights[back, right], heights[front, right], to_front)
            greatest = max(greatest, abs(_blend(on_left, on_right, to_right) - heights[row, column]))
    return single(greatest)


def _vertices_around(sample: int, level: int, last_sample: int) -> tuple[int, int, float]:
    """Along one axis, a level's vertices on each side of a sample, and its share of the way between them."""
    before = sample >> level << level
    after = min(before + (1 << level), last_sample)
    return before, after, single((sample - before) / max(after - before, 1))


def _blend(first: float, second: float, share: float) -> float:
    return single(single(first * single(1 - share)) + single(second * share))


def _fit_skirt(tree: Quadtree, chunk: _Chunk) -> None:
    """It must cover this chunk's error, and that of a neighbour which is one level coarser."""
    grid = tree.grid
    cell = (1 << chunk.level) * max(grid.width / grid.last_column, grid.depth / grid.last_row)
    skirt = single(single(chunk.error + tree.chunks[chunk.parent].error) + single(cell))
    if skirt != chunk.skirt:
        chunk.skirt = skirt
        chunk.has_mesh = False


# Choosing


@kernel
def choose_chunks(
    tree: Quadtree, matrix: FloatRows, eye: Floats, planes: FloatRows, view: int, chosen: Ints
) -> tuple[int, bool]:
    """List the chunks that a view needs at the start of `chosen`, the coarsest first.

    Returns how many there are, and whether they all have meshes. `chosen` has room for every chunk.
    """
    grid = tree.grid
    origin = vec.sub(vec.load(matrix, 3), (eye[0], eye[1], eye[2]))
    from_eye = vec.load(matrix, 0), vec.load(matrix, 1), vec.load(matrix, 2), origin
    cell_width = grid.width / grid.last_column * vec.length(from_eye[0])
    cell_depth = grid.depth / grid.last_row * vec.length(from_eye[2])
    y_scale = vec.length(from_eye[1])

    # The rest of `chosen` is the queue of those that are still to be judged.
    chosen[0] = len(tree.chunks) - 1
    queued = 1
    judged = 0
    count = 0
    have_meshes = True
    while judged < queued:
        number = chosen[judged]
        judged += 1
        chunk = tree.chunks[number]
        center, half_size = _bounding_box(grid, chunk, from_eye)
        if not _is_inside(planes, center, half_size):
            continue
        cell = max(cell_width, cell_depth) * (1 << chunk.level)
        least_distance = max(chunk.error * y_scale * ERROR_RANGE, cell * CELL_RANGE)
        if chunk.level == 0 or _distance_to_box(center, half_size) >= least_distance:
            chosen[count] = number
            count += 1
            chunk.last_seen = view
            have_meshes &= chunk.has_mesh
            continue
        for index in range(len(_CHILDREN)):
            if chunk.children[index] != _NO_CHUNK:
                chosen[queued] = chunk.children[index]
                queued += 1
    return count, have_meshes


def _bounding_box(grid: Grid, chunk: _Chunk, matrix: Affine) -> tuple[V3, V3]:
    """The centre and the half size of a box around a chunk, along the axes that `matrix` leads to."""
    samples = samples_of(grid, chunk)
    low = _point_at(grid, samples.first_row, samples.first_column, chunk.lowest)
    high = _point_at(grid, samples.last_row, samples.last_column, chunk.highest)
    unsigned = _absolute(matrix[0]), _absolute(matrix[1]), _absolute(matrix[2]), vec.ZERO
    center = affine.transform_point(matrix, vec.scale(vec.add(low, high), 0.5))
    return center, affine.transform_vector(unsigned, vec.scale(vec.sub(high, low), 0.5))


def _point_at(grid: Grid, row: int, column: int, height: float) -> V3:
    x = column * (grid.width / grid.last_column) - grid.width / 2
    z = row * (grid.depth / grid.last_row) - grid.depth / 2
    return x, height, z


def _is_inside(planes: FloatRows, center: V3, half_size: V3) -> bool:
    for index in range(len(planes)):
        normal = vec.load(planes, index)
        if not vec.dot(center, normal) + vec.dot(half_size, _absolute(normal)) + planes[index, 3] >= 0:
            return False
    return True


def _distance_to_box(center: V3, half_size: V3) -> float:
    x, y, z = vec.sub(_absolute(center), half_size)
    return vec.length((max(x, 0.0), max(y, 0.0), max(z, 0.0)))


def _absolute(vector: V3) -> V3:
    return abs(vector[0]), abs(vector[1]), abs(vector[2])
