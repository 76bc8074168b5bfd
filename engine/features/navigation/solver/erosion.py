"""Closing the spans that are too near a wall or a ledge, so that an agent's centre keeps its radius away."""

import math

from engine.kernels import Array, FloatRows, kernel, vec

from .navmesh import MINUS_X, MINUS_Z, PLUS_X, PLUS_Z, TileGrid
from .records import Record, clamp, read_point
from .shapes import TriangleRecords, normal_of
from .spans import TOLERANCE, CellWindow, TileWorkspace, cells_near, is_gentle

_DIAGONAL = 1.42
"""A little more than the diagonal of a unit square."""
_FAR_AWAY = 1e9


@kernel
def erode_by_walls(
    triangles: TriangleRecords, window: CellWindow, grid: TileGrid, workspace: TileWorkspace
) -> None:
    """Close each span of which any part is within the radius of a wall.

    A wall is the part of a steep triangle from a step above the floor at its foot up to head height. For
    an agent that is lower than a step, it is the part at head height, of a triangle that rises above a step.
    """
    for index in range(len(triangles)):
        if not is_gentle(normal_of(triangles[index]), grid):
            _erode_by_wall(triangles[index], window, grid, workspace)


def _erode_by_wall(triangle: Record, window: CellWindow, grid: TileGrid, workspace: TileWorkspace) -> None:
    outline = workspace.outline
    cell_width = window.cell_width
    normal = vec.normalize(normal_of(triangle))
    corner = read_point(triangle.a)
    top = max(corner[1], triangle.b[1], triangle.c[1])
    margin = grid.agent_radius + cell_width
    first_i, end_i = cells_near(window, triangle, 0, margin)
    first_j, end_j = cells_near(window, triangle, 2, margin)

    # Most spans near a wall are at one height, so the outline is kept from one to the next.
    outline_floor = math.inf
    corner_count = 0
    for j in range(first_j, end_j):
        for i in range(first_i, end_i):
            x = window.x + (i + 0.5) * cell_width
            z = window.z + (j + 0.5) * cell_width
            column = j * window.size + i
            for index in range(workspace.first_span[column], workspace.first_span[column + 1]):
                span = workspace.spans[index]
                y = span.y
                above_step = y + grid.step_height + TOLERANCE
                from_plane = abs(vec.dot(vec.sub((x, y, z), corner), normal))
                least_distance = from_plane - abs(normal[1]) * grid.agent_height  # from any part of an agent
                if not span.is_open or top <= above_step or least_distance > margin:
                    continue
                if y != outline_floor:
                    head = y + grid.agent_height - TOLERANCE
                    corner_count = _clip(triangle, min(above_step, head - TOLERANCE), head, outline)
                    outline_floor = y
                is_near, to_x, to_z = _is_near(outline, corner_count, x, z, cell_width / 2, grid.agent_radius)
                if not is_near:
                    continue

                # On stairs or a ramp the floor rises toward the wall, and less of the triangle is in the way.
                foot = _height_after_walk(workspace.spans, index, to_x / cell_width, to_z / cell_width)
                if foot > y + TOLERANCE:
                    above_step = foot + grid.step_height + TOLERANCE
                    if top < above_step:
                        continue
                    head = foot + grid.agent_height
                    corner_count = _clip(triangle, min(above_step, head - TOLERANCE), head, outline)
                    outline_floor = math.inf
                    is_near, _, _ = _is_near(outline, corner_count, x, z, cell_width / 2, grid.agent_radius)
                span.is_open = not is_near


def _clip(triangle: Record, low: float, high: float, outline: Array) -> int:
    """Write the (x, z) corners of the part of a triangle between two heights. Returns how many it has."""
    corners = (read_point(triangle.a), read_point(triangle.b), read_point(triangle.c))
    count = 0
    for edge in range(3):
        a = corners[edge]
        b = corners[(edge + 1) % 3]
        if max(a[1], b[1]) < low or min(a[1], b[1]) > high:
            continue
        for y, share_if_level in ((a[1], 0.0), (b[1], 1.0)):
            share = share_if_level if a[1] == b[1] else (clamp(y, low, high) - a[1]) / (b[1] - a[1])
            outline[count, 0] = a[0] + (b[0] - a[0]) * share
            outline[count, 1] = a[2] + (b[2] - a[2]) * share
            count += 1
    return count


@kernel
def _offset_to_outline(outline: FloatRows, corner_count: int, x: float, z: float) -> tuple[float, float]:
    """The offset from a point to the nearest point of an outline."""
    least_square = math.inf
    nearest_x = _FAR_AWAY
    nearest_z = 0.0
    for corner in range(corner_count):
        following = corner + 1 if corner + 1 < corner_count else 0
        start_x = outline[corner, 0] - x
        start_z = outline[corner, 1] - z
        dx = outline[following, 0] - outline[corner, 0]
        dz = outline[following, 1] - outline[corner, 1]
        share = clamp(-(start_x * dx + start_z * dz) / (dx * dx + dz * dz + 1e-30), 0.0, 1.0)
        to_x = start_x + dx * share
        to_z = start_z + dz * share
        square = to_x * to_x + to_z * to_z
        if square < least_square:
            least_square = square
            nearest_x = to_x
            nearest_z = to_z
    return nearest_x, nearest_z


@kernel
def _is_near(
    outline: FloatRows, corner_count: int, x: float, z: float, half_width: float, radius: float
) -> tuple[bool, float, float]:
    """Whether the cell around (x, z) is within the radius of an outline, and the offset to the outline."""
    to_x, to_z = _offset_to_outline(outline, corner_count, x, z)
    limit = (radius - TOLERANCE / 10) ** 2
    is_near = max(abs(to_x) - half_width, 0.0) ** 2 + max(abs(to_z) - half_width, 0.0) ** 2 < limit
    if not is_near and to_x * to_x + to_z * to_z < (radius + _DIAGONAL * half_width) ** 2:
        # A corner of the cell may still be near some other point of the outline.
        for corner in range(4):
            corner_x = x + half_width * (corner % 2 * 2 - 1)
            corner_z = z + half_width * (corner // 2 * 2 - 1)
            dx, dz = _offset_to_outline(outline, corner_count, corner_x, corner_z)
            is_near |= dx * dx + dz * dz < limit
    return is_near, to_x, to_z


def _height_after_walk(spans: Array, index: int, cells_x: float, cells_z: float) -> float:
    """The height reached by walking so many cells from a span, or until something is in the way."""
    steps_x = int(abs(cells_x))
    steps_z = int(abs(cells_z))
    while steps_x or steps_z:
        if steps_x >= steps_z:
            side = MINUS_X if cells_x < 0 else PLUS_X
            steps_x -= 1
        else:
            side = MINUS_Z if cells_z < 0 else PLUS_Z
            steps_z -= 1
        if spans[index].neighbours[side] < 0:
            break
        index = spans[index].neighbours[side]
    height: float = spans[index].y
    return height


@kernel
def erode_by_ledges(window: CellWindow, grid: TileGrid, workspace: TileWorkspace) -> None:
    """Wherever a span doesn't lead into the next cell, close what is within the radius of that cell."""
    for j in range(1, window.size - 1):
        for i in range(1, window.size - 1):
            column = j * window.size + i
            for index in range(workspace.first_span[column], workspace.first_span[column + 1]):
                span = workspace.spans[index]
                cells_beside = (
                    (PLUS_X, i + 1, j),
                    (MINUS_X, i - 1, j),
                    (PLUS_Z, i, j + 1),
                    (MINUS_Z, i, j - 1),
                )
                for side, next_i, next_j in cells_beside:
                    if span.neighbours[side] < 0:
                        _close_disc(window, grid, workspace, next_i, next_j, span.y)


def _close_disc(
    window: CellWindow, grid: TileGrid, workspace: TileWorkspace, i: int, j: int, y: float
) -> None:
    """Close the spans within the radius of a cell's centre that are on the storey at height `y`."""
    radius = grid.agent_radius / window.cell_width + TOLERANCE  # in cells
    most_rise = grid.max_climb + grid.agent_radius * grid.max_gradient
    for row in range(max(j - int(radius), 0), min(j + int(radius) + 1, window.size)):
        half_chord = int(math.sqrt(radius * radius - (row - j) ** 2))
        first_column = row * window.size + max(i - half_chord, 0)
        end_column = row * window.size + min(i + half_chord + 1, window.size)
        for index in range(workspace.first_span[first_column], workspace.first_span[end_column]):
            if abs(workspace.spans[index].y - y) <= most_rise:
                workspace.spans[index].is_open = False
