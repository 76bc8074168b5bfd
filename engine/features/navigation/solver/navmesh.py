"""The navmesh as kernels see it: tiles of rectangular patches, joined by portals and off-mesh links.

Patches are rectangles as seen from above. Those of different storeys overlap.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

from engine.kernels import V3, Array, ArrayType, IntRows, Singles, kernel

from .records import Record, clamp, record

TILE_CELLS = 64
"""The cells along each side of a tile."""
EPSILON = 1e-6
"""A point that is pushed into a patch ends this many metres inside it."""

NO_PATCH = -1
NO_PORTAL = -1
NO_LINK = -1
NO_ISLAND = -1
FLAT = -1
"""The `first_height` of a patch whose cells are all at one height."""

# The sides of a patch, or of a cell.
PLUS_X = 0
MINUS_X = 1
PLUS_Z = 2
MINUS_Z = 3
SIDES = 4

# The columns of `NavMesh.tiles`.
FIRST_PATCH = 0
END_PATCH = 1

PATCH = record(
    x0="f8",  # It covers x0 <= x < x1 and z0 <= z < z1.
    z0="f8",
    x1="f8",
    z1="f8",
    y="f8",  # the height of its first cell
    cost="f4",  # how many metres each metre in it counts as
    first_height="i4",  # where its cells start in `NavMesh.heights`, row by row, or FLAT
    island="i4",  # NO_ISLAND once its tile has been baked again, and it is no longer in use
    first_link="i4",  # the first link that ends in it, or NO_LINK
    first_portal=("i4", SIDES + 1),  # The portals of each side end where those of the next side start.
)
PORTAL = record(
    low="f8",  # where it starts and ends, along the side
    high="f8",
    position="f8",  # the side's other coordinate
    neighbour="i4",  # the patch that it leads to
    runs_along_x="i4",
)
LINK = record(  # It goes one way. A NavigationLink that goes both ways makes two.
    start=("f8", 3),
    end=("f8", 3),
    arc="f8",
    cost="f8",
    start_patch="i4",
    end_patch="i4",
    next="i4",  # another link that ends in the same patch, or NO_LINK
)
USAGE = record(patches="i8", heights="i8", portals="i8")
"""How much of each of a NavMesh's arrays has been filled."""

Patches: TypeAlias = Annotated[Array, ArrayType(PATCH, 1)]
Portals: TypeAlias = Annotated[Array, ArrayType(PORTAL, 1)]
Links: TypeAlias = Annotated[Array, ArrayType(LINK, 1)]
Usage: TypeAlias = Annotated[Array, ArrayType(USAGE, 1)]
"""An array of one USAGE, so that kernels can change it."""


class TileGrid(NamedTuple):
    """The layout of a navmesh's tiles, and the size of the agents that it is for. Lengths are in metres."""

    cell_width: float
    agent_radius: float
    agent_height: float
    step_height: float
    max_gradient: float
    """The steepest rise over run that can be walked."""
    max_climb: float
    """The most by which two neighbouring spans can differ in height and still be joined."""
    first_x: int
    """The place of the first tile, counted in tiles from the world's origin."""
    first_z: int
    count_x: int
    """The tiles in a row."""
    count_z: int


class NavMesh(NamedTuple):
    """Where an agent's centre may be. Its arrays have spare room at their ends."""

    patches: Patches
    portals: Portals
    heights: Singles
    """The height of each cell of the patches that aren't flat."""
    tiles: IntRows
    """For each tile, row by row, its FIRST_PATCH and its END_PATCH."""
    grid: TileGrid


def contains(patch: Record, x: float, z: float) -> bool:
    """Whether a patch is over or under a point. It uses `&` so as to have no branches."""
    is_inside: bool = (patch.x0 <= x) & (x < patch.x1) & (patch.z0 <= z) & (z < patch.z1)
    return is_inside


def clamp_to_patch(patch: Record, x: float, z: float) -> tuple[float, float]:
    """The nearest (x, z) that the patch contains."""
    inside_x = clamp(x, patch.x0 + EPSILON, patch.x1 - EPSILON)
    inside_z = clamp(z, patch.z0 + EPSILON, patch.z1 - EPSILON)
    return inside_x, inside_z


def runs_along_x(side: int) -> bool:
    return side >= PLUS_Z


def faces_negative(side: int) -> bool:
    return side in (MINUS_X, MINUS_Z)


def side_position(patch: Record, side: int) -> float:
    """The coordinate that all points of a side share."""
    position: float = (patch.x1, patch.x0, patch.z1, patch.z0)[side]
    return position


def side_extent(patch: Record, side: int) -> tuple[float, float]:
    """Where a side starts and ends, along its own axis."""
    if runs_along_x(side):
        return patch.x0, patch.x1
    return patch.z0, patch.z1


def point_on_side(side: int, position: float, along: float) -> tuple[float, float]:
    """The (x, z) of a point, given its coordinates across and along a side."""
    if runs_along_x(side):
        return along, position
    return position, along


@kernel
def _interpolate_height(heights: Singles, first: int, columns: int, rows: int, u: float, v: float) -> float:
    """Blend the four cells around (u, v), which is counted in cells from a patch's corner."""
    u = clamp(u - 0.5, 0.0, columns - 1.0)
    v = clamp(v - 0.5, 0.0, rows - 1.0)
    i = int(u)
    j = int(v)
    near = first + j * columns + i
    far = near + columns if j + 1 < rows else near
    right = 1 if i + 1 < columns else 0
    near_height: float = heights[near] + (heights[near + right] - heights[near]) * (u - i)
    far_height: float = heights[far] + (heights[far + right] - heights[far]) * (u - i)
    return near_height + (far_height - near_height) * (v - j)


def height_at(navmesh: NavMesh, patch_index: int, x: float, z: float) -> float:
    patch = navmesh.patches[patch_index]
    if patch.first_height == FLAT:
        height: float = patch.y
        return height
    cell_width = navmesh.grid.cell_width
    columns = int((patch.x1 - patch.x0) / cell_width + 0.5)
    rows = int((patch.z1 - patch.z0) / cell_width + 0.5)
    u = (x - patch.x0) / cell_width
    v = (z - patch.z0) / cell_width
    return _interpolate_height(navmesh.heights, patch.first_height, columns, rows, u, v)


def point_on_patch(navmesh: NavMesh, patch_index: int, x: float, z: float) -> V3:
    return x, height_at(navmesh, patch_index, x, z), z


def tile_at(grid: TileGrid, x: float, z: float) -> tuple[int, int]:
    """The column and the row of the tile under a point. For a point off the grid, they are just off it."""
    tile_width = TILE_CELLS * grid.cell_width
    column = clamp(x / tile_width - grid.first_x, -1.0, grid.count_x)
    row = clamp(z / tile_width - grid.first_z, -1.0, grid.count_z)
    return math.floor(column), math.floor(row)


def patch_at(navmesh: NavMesh, point: V3, tolerance: float) -> int:
    """The patch that is within `tolerance` above or below a point, or NO_PATCH."""
    grid = navmesh.grid
    x, y, z = point
    column, row = tile_at(grid, x, z)
    if not (0 <= column < grid.count_x and 0 <= row < grid.count_z):
        return NO_PATCH
    tile = row * grid.count_x + column
    for index in range(navmesh.tiles[tile, FIRST_PATCH], navmesh.tiles[tile, END_PATCH]):
        if contains(navmesh.patches[index], x, z) and abs(height_at(navmesh, index, x, z) - y) <= tolerance:
            return index
    return NO_PATCH
