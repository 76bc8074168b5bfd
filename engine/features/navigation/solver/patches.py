"""Baking tiles: finding their spans, and merging those that stay open into rectangular patches."""

from engine.kernels import Array, Longs, affine, kernel, vec

from .erosion import erode_by_ledges, erode_by_walls
from .navmesh import END_PATCH, FIRST_PATCH, FLAT, PLUS_X, PLUS_Z, TILE_CELLS, NavMesh, TileGrid, Usage
from .records import Record, read_point
from .shapes import EARTH, SHEET, Areas, TriangleRecords
from .spans import NO_SPAN, TOLERANCE, CellWindow, TileWorkspace, find_crossings, find_spans
from .tiling import border_cells


@kernel
def bake_tiles(
    tiles: Longs,
    first_triangles: Longs,
    triangles: TriangleRecords,
    areas: Areas,
    workspace: TileWorkspace,
    navmesh: NavMesh,
    usage: Usage,
) -> int:
    """Give these tiles new patches, after those in use. Returns how many tiles there was room for.

    Each tile's triangles run from its item of `first_triangles` to the next item.
    """
    grid = navmesh.grid
    used = usage[0]
    for done, tile in enumerate(tiles):
        tile_triangles = triangles[first_triangles[done] : first_triangles[done + 1]]
        tile_x = tile % grid.count_x + grid.first_x
        tile_z = tile // grid.count_x + grid.first_z
        window = _window_for(grid, tile_x, tile_z, tile_triangles, areas)
        if not find_crossings(tile_triangles, window, grid, workspace):
            return done
        find_spans(window, grid, workspace)
        span_count = workspace.first_span[window.size * window.size]
        if used.patches + span_count > len(navmesh.patches) or used.heights + span_count > len(
            navmesh.heights
        ):
            return done

        erode_by_walls(tile_triangles, window, grid, workspace)
        erode_by_ledges(window, grid, workspace)
        _mark_costs(areas, window, workspace)
        navmesh.tiles[tile, FIRST_PATCH] = used.patches
        _merge_spans(tile_x, tile_z, window, workspace, navmesh, usage)
        navmesh.tiles[tile, END_PATCH] = used.patches
    return len(tiles)


def _window_for(grid: TileGrid, tile_x: int, tile_z: int, triangles: Array, areas: Array) -> CellWindow:
    """If every column of a tile is the same, its window is one cell as wide as the tile."""
    tile_width = TILE_CELLS * grid.cell_width
    x = tile_x * tile_width
    z = tile_z * tile_width
    if _is_uniform(triangles, areas, x, z, tile_width):
        return CellWindow(x, z, tile_width, 1, 0)
    border = border_cells(grid)
    margin = border * grid.cell_width
    return CellWindow(x - margin, z - margin, grid.cell_width, TILE_CELLS + 2 * border, border)


def _is_uniform(triangles: Array, areas: Array, x: float, z: float, width: float) -> bool:
    """Whether a tile has only the level faces of closed shapes, and no area."""
    for index in range(len(triangles)):
        triangle = triangles[index]
        is_level = triangle.a[1] == triangle.b[1] == triangle.c[1]
        if triangle.kind == SHEET or triangle.kind == EARTH or not is_level:
            return False
    for index in range(len(areas)):  # noqa: SIM110, since a kernel can't run a generator over records
        if _overlaps_square(areas[index], x, z, width):
            return False
    return True


def _overlaps_square(area: Record, x: float, z: float, width: float) -> bool:
    overlaps_x: bool = area.low[0] < x + width and area.high[0] > x
    overlaps_z: bool = area.low[2] < z + width and area.high[2] > z
    return overlaps_x and overlaps_z


@kernel
def _mark_costs(areas: Areas, window: CellWindow, workspace: TileWorkspace) -> None:
    """Give the spans in each area its cost. Where areas overlap, the highest cost counts."""
    for area_index in range(len(areas)):
        area = areas[area_index]
        if not _overlaps_square(area, window.x, window.z, window.size * window.cell_width):
            continue
        box = vec.load(area.axes, 0), vec.load(area.axes, 1), vec.load(area.axes, 2), read_point(area.center)
        for column in range(window.size**2):
            x = window.x + (column % window.size + 0.5) * window.cell_width
            z = window.z + (column // window.size + 0.5) * window.cell_width
            for index in range(workspace.first_span[column], workspace.first_span[column + 1]):
                span = workspace.spans[index]
                u, v, w = affine.inverse_transform_point(box, (x, span.y, z))
                if max(abs(u), abs(v), abs(w)) <= 0.5 + TOLERANCE:
                    span.cost = max(span.cost, area.cost)


@kernel
def _merge_spans(
    tile_x: int, tile_z: int, window: CellWindow, workspace: TileWorkspace, navmesh: NavMesh, usage: Usage
) -> None:
    """From each span that is still open, grow a patch as far as it can go along X, and then along Z."""
    used = usage[0]
    cell_width = navmesh.grid.cell_width
    end = window.size - window.border
    scale = TILE_CELLS // (end - window.border)  # the grid's cells in one of the window's
    for j in range(window.border, end):
        for i in range(window.border, end):
            column = j * window.size + i
            for corner in range(workspace.first_span[column], workspace.first_span[column + 1]):
                if not workspace.spans[corner].is_open:
                    continue
                columns, rows, is_flat = _take_rectangle(
                    workspace.spans, corner, end - i, end - j, navmesh.heights[used.heights :]
                )
                x = tile_x * TILE_CELLS + i - window.border
                z = tile_z * TILE_CELLS + j - window.border
                patch = navmesh.patches[used.patches]
                patch.x0 = x * cell_width
                patch.z0 = z * cell_width
                patch.x1 = (x + columns * scale) * cell_width
                patch.z1 = (z + rows * scale) * cell_width
                patch.y = workspace.spans[corner].y
                patch.cost = workspace.spans[corner].cost
                used.patches += 1
                if is_flat:
                    patch.first_height = FLAT
                else:
                    patch.first_height = used.heights
                    used.heights += columns * rows


def _take_rectangle(
    spans: Array, corner: int, most_columns: int, most_rows: int, heights: Array
) -> tuple[int, int, bool]:
    """Close a rectangle of open spans of one cost, and write their heights, row by row.

    Returns its columns, its rows, and whether it is flat.
    """
    y = spans[corner].y
    cost = spans[corner].cost
    columns = _row_length(spans, corner, NO_SPAN, cost, most_columns)
    rows = 0
    is_flat = True
    row_start = corner
    while True:
        index = row_start
        for column in range(columns):
            span = spans[index]
            span.is_open = False
            heights[rows * columns + column] = span.y
            is_flat &= abs(span.y - y) < TOLERANCE
            index = span.neighbours[PLUS_X]
        rows += 1
        next_start = spans[row_start].neighbours[PLUS_Z]
        if rows == most_rows or _row_length(spans, next_start, row_start, cost, columns) < columns:
            return columns, rows, is_flat
        row_start = next_start


def _row_length(spans: Array, index: int, previous: int, cost: float, most: int) -> int:
    """How many spans along X, from `index` on, are open, of this cost, and joined to the previous row.

    `previous` is the first span of that row, or NO_SPAN if there is no such row.
    """
    count = 0
    while count < most and index >= 0 and spans[index].is_open and spans[index].cost == cost:
        if previous >= 0:
            if spans[previous].neighbours[PLUS_Z] != index:
                break
            previous = spans[previous].neighbours[PLUS_X]
        index = spans[index].neighbours[PLUS_X]
        count += 1
    return count
