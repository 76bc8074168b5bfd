"""Finding the spans of one tile, which are the floors in its cells that have room to stand on.

A vertical line through each cell, its *column*, crosses some triangles. A crossing that isn't too steep,
isn't inside a solid, and has headroom is a span.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import V3, Array, ArrayType, FloatRows, Ints, kernel

from .navmesh import MINUS_X, MINUS_Z, PLUS_X, PLUS_Z, SIDES, TILE_CELLS, TileGrid
from .records import Record, read_point, record
from .shapes import BARRIER, EARTH, SOLID, TriangleRecords, normal_of
from .tiling import border_cells

NO_SPAN = -1
TOLERANCE = 1e-3
"""In metres. It lets a step or a ceiling that is exactly at its limit pass."""
_NO_CROSSING = -1
_GRADIENT_TOLERANCE = 1e-4
_MOST_OUTLINE_CORNERS = 6

# A column stands a little off its cell's centre, so that it never meets the edge of a triangle exactly.
_COLUMN_X = 0.5 + 1.1e-4 * math.pi
_COLUMN_Z = 0.5 + 0.7e-4 * math.e

CROSSING = record(
    y="f8",
    below="i4",  # the next crossing down the column, or _NO_CROSSING
    solids_entered="i1",  # Going down, 1 if it enters a closed shape, and -1 if it leaves one.
    is_gentle="?",  # It is level enough to walk on, and is not the underside of a closed shape.
    can_bear="?",  # It is neither an underside nor the top of an obstacle.
    is_earth="?",
)
SPAN = record(
    y="f8",
    neighbours=("i4", SIDES),  # on each side, the span that it leads to, or NO_SPAN
    cost="f4",
    is_open="?",  # It has been neither eroded nor taken into a patch.
)
Crossings: TypeAlias = Annotated[Array, ArrayType(CROSSING, 1)]
Spans: TypeAlias = Annotated[Array, ArrayType(SPAN, 1)]


class CellWindow(NamedTuple):
    """The square of cells that is looked at to bake a tile. Its columns are numbered row by row."""

    x: float
    """Its lowest corner, in the world."""
    z: float
    cell_width: float
    size: int
    """The cells along each side, with the border."""
    border: int
    """The cells that lie outside the tile on each side. They show the walls of the tiles around it."""


class TileWorkspace(NamedTuple):
    """Scratch arrays, which each tile overwrites."""

    top_crossing: Ints
    """Each column's highest crossing."""
    crossings: Crossings
    first_span: Ints
    """Each column's first span. Its spans end where those of the next column start."""
    spans: Spans
    outline: FloatRows
    """The (x, z) corners of the wall that erosion is working on."""


def new_workspace(grid: TileGrid, capacity: int) -> TileWorkspace:
    """It has room for `capacity` crossings, and as many spans."""
    column_count = (TILE_CELLS + 2 * border_cells(grid)) ** 2
    return TileWorkspace(
        top_crossing=np.zeros(column_count, np.int32),
        crossings=np.zeros(capacity, CROSSING),
        first_span=np.zeros(column_count + 1, np.int32),
        spans=np.zeros(capacity, SPAN),
        outline=np.zeros((_MOST_OUTLINE_CORNERS, 2)),
    )


def is_gentle(normal: V3, grid: TileGrid) -> bool:
    """Whether a face is level enough to walk on."""
    return normal[0] ** 2 + normal[2] ** 2 <= ((grid.max_gradient + _GRADIENT_TOLERANCE) * normal[1]) ** 2


def cells_near(window: CellWindow, triangle: Record, axis: int, margin: float) -> tuple[int, int]:
    """The range of a window's cells, along X (0) or Z (2), that is within `margin` of a triangle's bounds."""
    origin = window.x if axis == 0 else window.z
    low = min(triangle.a[axis], triangle.b[axis], triangle.c[axis])
    high = max(triangle.a[axis], triangle.b[axis], triangle.c[axis])
    first = (low - margin - origin) / window.cell_width
    last = (high + margin - origin) / window.cell_width
    return int(max(first, 0.0)), int(min(last + 1, window.size))


@kernel
def find_crossings(
    triangles: TriangleRecords, window: CellWindow, grid: TileGrid, workspace: TileWorkspace
) -> bool:
    """List where each column crosses triangles, from the top down. False if the workspace is too small."""
    workspace.top_crossing[: window.size**2] = _NO_CROSSING
    count = 0
    for index in range(len(triangles)):
        triangle = triangles[index]
        normal = normal_of(triangle)
        if abs(normal[1]) < 1e-12:  # It is upright, so no column crosses it.
            continue
        first_i, end_i = cells_near(window, triangle, 0, 0.0)
        first_j, end_j = cells_near(window, triangle, 2, 0.0)
        if count + max(end_i - first_i, 0) * max(end_j - first_j, 0) > len(workspace.crossings):
            return False

        solids_entered = 0
        if triangle.kind == SOLID or triangle.kind == BARRIER:
            solids_entered = 1 if normal[1] > 0 else -1
        is_gentle_top = is_gentle(normal, grid) and solids_entered >= 0
        can_bear = triangle.kind != BARRIER and solids_entered >= 0
        corners = (read_point(triangle.a), read_point(triangle.b), read_point(triangle.c))
        inverse_area = 1 / normal[1]
        for j in range(first_j, end_j):
            z = window.z + (j + _COLUMN_Z) * window.cell_width
            for i in range(first_i, end_i):
                x = window.x + (i + _COLUMN_X) * window.cell_width
                is_crossed, y = _cross_triangle(corners, inverse_area, x, z)
                if is_crossed:
                    crossing = workspace.crossings[count]
                    crossing.y = y
                    crossing.solids_entered = solids_entered
                    crossing.is_gentle = is_gentle_top
                    crossing.can_bear = can_bear
                    crossing.is_earth = triangle.kind == EARTH
                    _insert_by_height(workspace, j * window.size + i, count)
                    count += 1
    return True


def _cross_triangle(
    corners: tuple[V3, V3, V3], inverse_area: float, x: float, z: float
) -> tuple[bool, float]:
    """Whether the vertical line at (x, z) crosses a triangle, and at what height."""
    a, b, c = corners
    dx = x - a[0]
    dz = z - a[2]
    u = (dz * (c[0] - a[0]) - dx * (c[2] - a[2])) * inverse_area
    v = (dx * (b[2] - a[2]) - dz * (b[0] - a[0])) * inverse_area
    if u >= 0 and v >= 0 and u + v <= 1:
        return True, a[1] + u * (b[1] - a[1]) + v * (c[1] - a[1])
    return False, 0.0


def _insert_by_height(workspace: TileWorkspace, column: int, new: int) -> None:
    """Put a crossing into its column's linked list."""
    crossings = workspace.crossings
    y = crossings[new].y
    above = _NO_CROSSING
    below = workspace.top_crossing[column]
    while below >= 0 and crossings[below].y > y:
        above = below
        below = crossings[below].below
    crossings[new].below = below
    if above < 0:
        workspace.top_crossing[column] = new
    else:
        crossings[above].below = new


@kernel
def find_spans(window: CellWindow, grid: TileGrid, workspace: TileWorkspace) -> None:
    """Make the spans from the crossings, and join each to those beside it."""
    count = 0
    for column in range(window.size * window.size):
        workspace.first_span[column] = count
        count = _add_spans_of_column(workspace, grid, column, count)
    workspace.first_span[window.size * window.size] = count

    for j in range(window.size):
        for i in range(window.size):
            column = j * window.size + i
            for span in range(workspace.first_span[column], workspace.first_span[column + 1]):
                if i + 1 < window.size:
                    _join_to_column(workspace, grid, span, column + 1, PLUS_X, MINUS_X)
                if j + 1 < window.size:
                    _join_to_column(workspace, grid, span, column + window.size, PLUS_Z, MINUS_Z)


def _add_spans_of_column(workspace: TileWorkspace, grid: TileGrid, column: int, count: int) -> int:
    """Go down one column. Returns the new count of spans."""
    solids_around = 0
    ceiling = math.inf
    is_buried = False  # It is true under a heightfield, until a ceiling shows that there is a room.
    index = workspace.top_crossing[column]
    while index >= 0:
        crossing = workspace.crossings[index]
        is_exposed = solids_around <= 0 and not is_buried and crossing.can_bear
        has_headroom = ceiling - crossing.y >= grid.agent_height - TOLERANCE
        if is_exposed and has_headroom and _has_footing(workspace.crossings, index, grid):
            span = workspace.spans[count]
            span.y = crossing.y
            span.cost = 1.0
            span.is_open = True
            span.neighbours = (NO_SPAN, NO_SPAN, NO_SPAN, NO_SPAN)
            count += 1
        is_buried = crossing.is_earth
        solids_around += crossing.solids_entered
        ceiling = crossing.y
        index = crossing.below
    return count


def _has_footing(crossings: Array, index: int, grid: TileGrid) -> bool:
    """Whether a crossing is gentle, or is within a step above one that is, as a pipe on the ground is."""
    support = index
    while support >= 0 and not crossings[support].is_gentle:
        support = crossings[support].below
    return support >= 0 and crossings[index].y - crossings[support].y <= grid.step_height


def _join_to_column(
    workspace: TileWorkspace, grid: TileGrid, span: int, column: int, side: int, opposite_side: int
) -> None:
    """Join a span, both ways, to any span of the next column that is close enough in height."""
    spans = workspace.spans
    for other in range(workspace.first_span[column], workspace.first_span[column + 1]):
        if abs(spans[other].y - spans[span].y) <= grid.max_climb:
            spans[span].neighbours[side] = other
            spans[other].neighbours[opposite_side] = span
