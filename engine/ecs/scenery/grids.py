"""Heightfields. A ray walks over blocks of cells, and over the cells of those blocks that it comes near."""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import SingleRows, Singles
from engine.ecs.scenery.rays import SKIN, RayContact, SceneryRay, counts_as_hit, no_hit, point_at
from engine.ecs.scenery.records import GridPointer, Record, SceneryArrays, SinglePointer
from engine.ecs.spatial.heightfield import Heightfield
from engine.maths.vec import V3, Array

_BLOCK_BITS = 2
_BLOCK = 1 << _BLOCK_BITS
"""How many cells a block has along each side."""
_MARGIN = 1e-6
"""A ray that passes this near to a box around some cells goes on to the exact test."""
OVERLAP = 1e-10
"""Each triangle is taken to be larger by this share of a cell, so that no ray slips between two."""
_PARALLEL = 1e-12
"""A ray that crosses fewer cells than this in a metre along some axis doesn't move along it."""


class PackedHeights(NamedTuple):
    """A Heightfield that is ready for rays."""

    heights: Array
    ranges: Array
    lowest: float
    highest: float


def pack_heights(heightfield: Heightfield) -> PackedHeights:
    rows, columns = heightfield.heights.shape
    ranges = np.empty(2 * _blocks_for(rows - 1) * _blocks_for(columns - 1), np.float32)
    _find_ranges(heightfield.heights, ranges)
    return PackedHeights(heightfield.heights.ravel(), ranges, float(ranges.min()), float(ranges.max()))


def _blocks_for(cells: int) -> int:
    return (cells + _BLOCK - 1) >> _BLOCK_BITS


@kernel
def _find_ranges(heights: SingleRows, ranges: Singles) -> None:
    rows, columns = heights.shape
    index = 0
    for first_row in range(0, rows - 1, _BLOCK):
        for first_column in range(0, columns - 1, _BLOCK):
            lowest = math.inf
            highest = -math.inf
            for row in range(first_row, min(first_row + _BLOCK + 1, rows)):
                for column in range(first_column, min(first_column + _BLOCK + 1, columns)):
                    lowest = min(lowest, heights[row, column])
                    highest = max(highest, heights[row, column])
            ranges[index] = lowest
            ranges[index + 1] = highest
            index += 2


# Looking straight down at a level grid


def level_height(grid: Record, heights: Array, x: float, z: float) -> float:
    """The height in the world, or NaN beyond the edges."""
    across, down = _place_on(grid, x, z)
    if not (across <= grid.edges[0] and down <= grid.edges[1] and min(across, down) >= -OVERLAP):
        return math.nan
    column = _cell_under(across)
    row = _cell_under(down)
    across -= column
    down -= row

    # This is the near triangle's plane, bent along the diagonal. A choice of triangle couldn't be predicted.
    cell = _cell_at(grid, heights, int(column), int(row))
    to_right = cell.right - cell.near
    to_below = cell.below - cell.near
    bend = cell.far - cell.below - to_right
    height = (cell.near + to_right * across) + (to_below * down + bend * max(0.0, across + down - 1.0))
    return float(height * grid.height_scale + grid.origin[1])


def first_level_height(grids: GridPointer, heights: SinglePointer, x: float, z: float) -> float:
    """A compiled system has this written into its own code."""
    return level_height(grids[0], heights, x, z)


def level_normal(grid: Record, heights: Array, x: float, z: float) -> V3:
    """The normal in the grid's space, at a place that has a `level_height`."""
    across, down = _place_on(grid, x, z)
    column = _cell_under(across)
    row = _cell_under(down)
    is_far = (across - column) + (down - row) > 1.0
    return _triangle_normal(_cell_at(grid, heights, int(column), int(row)), is_far)


def _cell_under(place: float) -> float:
    """A place on the line between two cells counts as in the first, so that the far edge has a cell too."""
    return float(np.trunc(place - 2 * OVERLAP))


def _place_on(grid: Record, x: float, z: float) -> tuple[float, float]:
    x -= grid.origin[0]
    z -= grid.origin[2]
    return x * grid.to_local[0, 0] + z * grid.to_local[2, 0], x * grid.to_local[0, 2] + z * grid.to_local[
        2, 2
    ]


# Cells


class _GridCell(NamedTuple):
    """The heights at a cell's corners. Its diagonal runs from `right` to `below`."""

    near: float
    right: float
    below: float
    far: float


def _first_corner(grid: Record, column: int, row: int) -> int:
    index: int = grid.first_height + row * (grid.columns + 1) + column
    return index


def _cell_at(grid: Record, heights: Array, column: int, row: int) -> _GridCell:
    first = _first_corner(grid, column, row)
    below = first + grid.columns + 1
    return _GridCell(heights[first], heights[first + 1], heights[below], heights[below + 1])


def _triangle_normal(cell: _GridCell, is_far: bool) -> V3:
    if is_far:
        return cell.below - cell.far, 1.0, cell.right - cell.far
    return cell.near - cell.right, 1.0, cell.near - cell.below


def _cast_at_triangle(cell: _GridCell, is_far: bool, ray: SceneryRay) -> RayContact:
    """The ray's x and z count from the cell's near corner."""
    normal = _triangle_normal(cell, is_far)
    x, y, z = ray.origin
    clearance = (x - 1.0) * normal[0] + (y - cell.right) + z * normal[2]
    approach = -(ray.direction[0] * normal[0] + ray.direction[1] + ray.direction[2] * normal[2])
    distance = clearance / approach
    across, _, down = point_at(ray, distance)
    if is_far:
        across = 1.0 - across
        down = 1.0 - down
    is_within = across >= -OVERLAP and down >= -OVERLAP and across + down <= 1.0 + OVERLAP
    if is_within and counts_as_hit(ray, distance, approach > 0.0):
        return RayContact(max(distance, ray.start), normal)
    return no_hit()


# Walking along a ray


class _AxisWalk(NamedTuple):
    """How a ray goes along X or Z."""

    origin: float
    speed: float
    slowness: float
    step: int
    """1 or -1."""
    delay: float
    """It is added to the distance at which the ray leaves a cell, and is infinite if it never does."""


def _axis_walk(origin: float, speed: float) -> _AxisWalk:
    if abs(speed) < _PARALLEL:
        return _AxisWalk(origin, 0.0, 0.0, 1, math.inf)
    return _AxisWalk(origin, speed, 1.0 / speed, 1 - 2 * (speed < 0.0), 0.0)


def _cell_along(axis: _AxisWalk, distance: float, first: int, last: int) -> int:
    return min(max(int(axis.origin + axis.speed * distance), first), last)


def _leaves_at(axis: _AxisWalk, index: int, size: int) -> float:
    """The distance at which the ray leaves a cell or a block."""
    edge = (index + (axis.step > 0)) * size
    return (edge - axis.origin) * axis.slowness + axis.delay


def _clipped(axis: _AxisWalk, low: float, high: float, enter: float, leave: float) -> tuple[float, float]:
    """The part of a stretch of the ray that lies between two planes."""
    low -= _MARGIN
    high += _MARGIN
    if axis.speed == 0.0:
        return (enter, leave) if low <= axis.origin <= high else (math.inf, -math.inf)
    at_low = (low - axis.origin) * axis.slowness
    at_high = (high - axis.origin) * axis.slowness
    return max(enter, min(at_low, at_high)), min(leave, max(at_low, at_high))


def _comes_near(ray: SceneryRay, enter: float, leave: float, lowest: float, highest: float) -> bool:
    """Whether a stretch of the ray reaches a range of heights."""
    first = ray.origin[1] + ray.direction[1] * enter
    last = ray.origin[1] + ray.direction[1] * leave
    return min(first, last) <= highest + _MARGIN and max(first, last) >= lowest - _MARGIN


class _GridWalk(NamedTuple):
    ray: SceneryRay
    across: _AxisWalk
    down: _AxisWalk


def cast_at_grid(arrays: SceneryArrays, grid: Record, ray: SceneryRay, end: float) -> RayContact:
    """The ray is in the grid's space. What lies beyond the distance `end` need not be found."""
    across = _axis_walk(ray.origin[0], ray.direction[0])
    down = _axis_walk(ray.origin[2], ray.direction[2])
    upward = _axis_walk(ray.origin[1], ray.direction[1])
    enter, end = _clipped(upward, grid.lowest, grid.highest, ray.start - SKIN, end)
    enter, end = _clipped(across, 0.0, grid.columns, enter, end)
    enter, end = _clipped(down, 0.0, grid.rows, enter, end)
    if not -math.inf < enter <= end:
        return no_hit()

    walk = _GridWalk(ray, across, down)
    block_columns = _blocks_for(grid.columns)
    block_rows = _blocks_for(grid.rows)
    column = _cell_along(across, enter, 0, grid.columns - 1) >> _BLOCK_BITS
    row = _cell_along(down, enter, 0, grid.rows - 1) >> _BLOCK_BITS
    while 0 <= column < block_columns and 0 <= row < block_rows:
        leaves_column = _leaves_at(across, column, _BLOCK)
        leaves_row = _leaves_at(down, row, _BLOCK)
        leave = min(leaves_column, leaves_row, end)
        index = grid.first_range + 2 * (row * block_columns + column)
        if _comes_near(ray, enter, leave, arrays.ranges[index], arrays.ranges[index + 1]):
            hit = _cast_at_block(grid, arrays.heights, walk, (column, row), (enter, leave))
            if hit.distance < math.inf:
                return hit
        if leave >= end:
            break
        column += across.step * (leaves_column <= leaves_row)
        row += down.step * (leaves_column > leaves_row)
        enter = leave
    return no_hit()


def _cast_at_block(
    grid: Record, heights: Array, walk: _GridWalk, block: tuple[int, int], stretch: tuple[float, float]
) -> RayContact:
    ray, across, down = walk
    enter, end = stretch
    first_column = block[0] * _BLOCK
    first_row = block[1] * _BLOCK
    last_column = min(first_column + _BLOCK, grid.columns) - 1
    last_row = min(first_row + _BLOCK, grid.rows) - 1
    column = _cell_along(across, enter, first_column, last_column)
    row = _cell_along(down, enter, first_row, last_row)
    while first_column <= column <= last_column and first_row <= row <= last_row:
        leaves_column = _leaves_at(across, column, 1)
        leaves_row = _leaves_at(down, row, 1)
        leave = min(leaves_column, leaves_row, end)
        cell = _cell_at(grid, heights, column, row)
        lowest = min(cell.near, cell.right, cell.below, cell.far)
        highest = max(cell.near, cell.right, cell.below, cell.far)
        if _comes_near(ray, enter, leave, lowest, highest):
            origin = (ray.origin[0] - column, ray.origin[1], ray.origin[2] - row)
            in_cell = SceneryRay(origin, ray.direction, ray.start)
            near_hit = _cast_at_triangle(cell, False, in_cell)
            far_hit = _cast_at_triangle(cell, True, in_cell)
            if min(near_hit.distance, far_hit.distance) < math.inf:
                return far_hit if far_hit.distance < near_hit.distance else near_hit
        if leave >= end:
            break
        column += across.step * (leaves_column <= leaves_row)
        row += down.step * (leaves_column > leaves_row)
        enter = leave
    return no_hit()
