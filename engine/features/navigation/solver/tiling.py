"""Choosing the grid of a bake, and finding which of its tiles each shape bears on."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine import maths
from engine.kernels import Array, distinct
from engine.plugin import require

from ..bake_input import Bake
from .navmesh import TILE_CELLS, TileGrid
from .shapes import SOLID, WorldBounds, triangle_bounds

# A *detailed* tile is one in which every cell has to be looked at. The others have only the level faces of
# solids, and cost almost nothing.
_MAX_TILES = 500_000
_MAX_DETAILED_TILES = 20_000
_SMALL_LEVEL_TILES = 1000
_SMALL_LEVEL_DETAILED_TILES = 250
"""A level that is within this and the limit above gets the finest cells."""
_QUICK_DETAILED_TILES = 3000
"""In any other, the cells double in width until there are no more detailed tiles than this."""

_FINEST_CELLS_PER_RADIUS = 8
_MOST_CELLS_PER_RADIUS = 16
_ROUND_NUMBERS = (1, 1.25, 2, 2.5, 5)
_CLIMB_TOLERANCE = 1e-3
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_HASH_SHIFT = np.uint64(32)


class TileOverlaps(NamedTuple):
    """Pairs of a tile and the index of a shape that bears on it, in order of tiles."""

    tiles: Array
    shapes: Array


def border_cells(grid: TileGrid) -> int:
    """The width of the border around a tile in which a wall or a ledge can still affect it."""
    return math.ceil(grid.agent_radius / grid.cell_width) + 2


def choose_grid_beside(usual: TileGrid, bake: Bake, scenery: Array) -> TileGrid:
    """The grid for another size than the Navigation's own, whose grid is `usual`.

    Larger agents keep its cells if they can, since coarser ones would take several stairs for one ledge.
    """
    if bake.radius < usual.agent_radius and not bake.cell:
        return choose_grid(bake, scenery, fallback_cell=usual.cell_width)
    cell_width = usual.cell_width
    while cell_width * _MOST_CELLS_PER_RADIUS < bake.radius:
        cell_width *= 2
    return choose_grid(replace(bake, cell=cell_width), scenery)


def choose_grid(bake: Bake, scenery: Array, fallback_cell: float = 0.0) -> TileGrid:
    """The finest grid that is quick to bake, unless the bake names a cell's width.

    If none is quick, its cells are no finer than `fallback_cell`.
    """
    finest = bake.radius / _FINEST_CELLS_PER_RADIUS
    cell_width = bake.cell or _round_down(finest)
    bounds = triangle_bounds(scenery)
    low = bounds.low.min(axis=0)
    high = bounds.high.max(axis=0)
    is_detailed = (scenery["kind"] != SOLID) | (bounds.low[:, 1] != bounds.high[:, 1])
    details = WorldBounds(bounds.low[is_detailed], bounds.high[is_detailed])

    while True:
        grid = _grid_over(low, high, cell_width, bake)
        tile_count = grid.count_x * grid.count_z
        detailed_count = tile_count
        if tile_count <= _MAX_TILES:
            detailed_count = len(distinct(tile_overlaps(grid, details).tiles))
        if cell_width > finest + 1e-12:
            is_quick = detailed_count <= _QUICK_DETAILED_TILES
        else:
            is_quick = detailed_count <= _SMALL_LEVEL_DETAILED_TILES and tile_count <= _SMALL_LEVEL_TILES
        is_coarsest = 2 * cell_width > bake.radius + 1e-9
        if is_quick or bake.cell:
            break
        if not is_coarsest:
            cell_width *= 2
        elif cell_width < fallback_cell:
            cell_width = fallback_cell
        else:
            break

    width, _, depth = high - low
    require(
        detailed_count <= _MAX_DETAILED_TILES,
        f"scenery of {width:,.0f} by {depth:,.0f} m is too large to bake in cells of {cell_width:g} m; "
        "make the ground smaller, or leave far scenery out with `layers`",
    )
    return grid


def _round_down(width: float) -> float:
    """Cells are of a round width, so that no floor is lost beside a wall that stands at a round number."""
    power: float = maths.pow(10.0, math.floor(maths.log10(width) + 1e-9))
    return max(factor * power for factor in _ROUND_NUMBERS if factor * power <= width + 1e-12)


def _grid_over(low: Array, high: Array, cell_width: float, bake: Bake) -> TileGrid:
    """The grid that covers the box between two corners."""
    first_x, _, first_z = np.floor(low / (TILE_CELLS * cell_width))
    last_x, _, last_z = np.floor(high / (TILE_CELLS * cell_width))
    max_gradient = maths.tan(bake.max_slope)
    return TileGrid(
        cell_width=float(cell_width),
        agent_radius=float(bake.radius),
        agent_height=float(bake.height),
        step_height=float(bake.step_height),
        max_gradient=float(max_gradient),
        max_climb=float(max(bake.step_height, cell_width * max_gradient) + _CLIMB_TOLERANCE),
        first_x=int(first_x),
        first_z=int(first_z),
        count_x=int(last_x - first_x + 1),
        count_z=int(last_z - first_z + 1),
    )


def tile_overlaps(grid: TileGrid, bounds: WorldBounds) -> TileOverlaps:
    """Each shape bears on the tiles that its bounds overlap, and on those whose borders they overlap."""
    border = border_cells(grid) * grid.cell_width
    limits = (grid.count_x, grid.count_z)
    starts = _tiles_under(grid, bounds.low - border).clip(0, limits).astype(int)
    ends = (_tiles_under(grid, bounds.high + border) + 1).clip(0, limits).astype(int)
    sizes = ends - starts
    counts = sizes.prod(axis=1)

    shapes = np.arange(len(counts)).repeat(counts)
    rows, columns = np.divmod(concatenated_ranges(np.zeros_like(counts), counts), sizes[shapes, 0])
    tiles = (starts[shapes, 1] + rows) * grid.count_x + starts[shapes, 0] + columns
    order = tiles.argsort(kind="stable")
    return TileOverlaps(tiles[order], shapes[order])


def tile_hashes(grid: TileGrid, triangles: Array, overlaps: TileOverlaps) -> Array:
    """For each tile, a hash of the TRIANGLEs that bear on it, and of their order."""
    triangle_hashes = np.ones(len(triangles), np.uint64)
    for words in triangles.view(np.uint64).reshape(len(triangles), -1).T:
        triangle_hashes = _mixed(triangle_hashes ^ words)
    places_in_tiles = np.arange(len(overlaps.tiles)) - overlaps.tiles.searchsorted(overlaps.tiles)
    terms = _mixed(triangle_hashes[overlaps.shapes] + places_in_tiles.astype(np.uint64))
    hashes = np.zeros(grid.count_x * grid.count_z, np.uint64)
    np.add.at(hashes, overlaps.tiles, terms)
    return hashes


def _mixed(words: Array) -> Array:
    words = (words ^ words >> _HASH_SHIFT) * _HASH_FACTOR
    mixed: Array = (words ^ words >> _HASH_SHIFT) * _HASH_FACTOR
    return mixed


def _tiles_under(grid: TileGrid, points: Array) -> Array:
    """The column and the row of each point's tile, which may be off the grid."""
    from_origin: Array = np.floor(points[:, ::2] / (TILE_CELLS * grid.cell_width))
    return from_origin - (grid.first_x, grid.first_z)


def concatenated_ranges(starts: Array, ends: Array) -> Array:
    """The numbers of `range(start, end)` for each start and end, in one array."""
    counts = ends - starts
    places_in_result = counts.cumsum() - counts
    numbers: Array = np.arange(counts.sum()) + (starts - places_in_result).repeat(counts)
    return numbers
