"""Finding the nearest place on the navmesh, by looking in ever wider rings of tiles."""

from typing import NamedTuple

from engine.kernels import V3, kernel, vec

from .navmesh import END_PATCH, FIRST_PATCH, NO_PATCH, TILE_CELLS, NavMesh, clamp_to_patch, height_at, tile_at
from .records import flat_distance
from .sizes import is_larger
from .walks import can_walk_straight

ANY_ISLAND = -1

# A point over a floor most likely belongs to that floor, so heights count for less below it than above it.
_WEIGHT_BELOW = 0.5
_WEIGHT_ABOVE = 2.0

_CORNER_SETBACK = 1.5
"""In a room's corner, a navmesh stops about so many times farther back than it does along a wall."""
_SLACK_CELLS = 3


class _NearestPlace(NamedTuple):
    """The best place that has been found so far."""

    squared_distance: float
    patch: int
    point: V3


class _PlaceFilter(NamedTuple):
    """Which places count."""

    island: int
    """Only those on this island, unless it is ANY_ISLAND."""
    walk_navmesh: NavMesh
    walk_from: int
    """Only those with a straight walk to them from this patch of `walk_navmesh`, unless it is NO_PATCH."""


@kernel
def nearest_place(navmesh: NavMesh, point: V3, within: float, island: int) -> tuple[int, V3]:
    """The patch and the point of the nearest place on an island, or NO_PATCH if none is `within` so far."""
    best = _search_rings(navmesh, point, within, _PlaceFilter(island, navmesh, NO_PATCH))
    return best.patch, best.point


@kernel
def snap_place(navmesh: NavMesh, usual: NavMesh, point: V3, within: float) -> tuple[int, V3]:
    """The place that a goal, a start or a link's end stands for, or NO_PATCH.

    `usual` is the navmesh of the Navigation's own size. A point in a closet is a place of its own on that,
    so a giant's nearest place, which is outside the closet, doesn't stand for it.
    """
    patch_index, place = nearest_place(navmesh, point, within, ANY_ISLAND)
    grid = navmesh.grid
    if patch_index < 0 or not is_larger(grid, usual.grid) or vec.distance(place, point) < grid.agent_radius:
        return patch_index, place
    usual_patch, usual_place = nearest_place(usual, point, within, ANY_ISLAND)
    if usual_patch < 0:
        return patch_index, place
    extra_radius = max(grid.agent_radius - usual.grid.agent_radius, 0.0)
    setback = _CORNER_SETBACK * extra_radius + _SLACK_CELLS * grid.cell_width
    if (
        flat_distance(place, usual_place) > setback
        or abs(place[1] - usual_place[1]) > usual.grid.agent_height
    ):
        return NO_PATCH, point
    return patch_index, place


@kernel
def nearest_place_in_sight(
    navmesh: NavMesh, without_obstacles: NavMesh, patch_index: int, point: V3, within: float
) -> tuple[int, V3]:
    """As `nearest_place`, among those that nothing but obstacles cuts off from a straight walk.

    `patch_index` is the point's patch in `without_obstacles`.
    """
    best = _search_rings(navmesh, point, within, _PlaceFilter(ANY_ISLAND, without_obstacles, patch_index))
    return best.patch, best.point


def _search_rings(navmesh: NavMesh, point: V3, within: float, only: _PlaceFilter) -> _NearestPlace:
    grid = navmesh.grid
    best = _NearestPlace(within * within, NO_PATCH, point)
    i, j = tile_at(grid, point[0], point[2])
    for ring in range(max(grid.count_x, grid.count_z) + 1):
        least_distance = (ring - 1) * TILE_CELLS * grid.cell_width
        if ring and least_distance**2 + 1e-4 >= best.squared_distance:
            break
        for row in range(max(j - ring, 0), min(j + ring + 1, grid.count_z)):
            # The ring has the whole of its first and last rows, and only the two ends of the others.
            stride = 1 if abs(row - j) == ring else 2 * ring
            for column in range(i - ring, i + ring + 1, stride):
                if 0 <= column < grid.count_x:
                    best = _search_tile(navmesh, row * grid.count_x + column, point, only, best)
    return best


def _search_tile(
    navmesh: NavMesh, tile: int, point: V3, only: _PlaceFilter, best: _NearestPlace
) -> _NearestPlace:
    for index in range(navmesh.tiles[tile, FIRST_PATCH], navmesh.tiles[tile, END_PATCH]):
        patch = navmesh.patches[index]
        if only.island >= 0 and patch.island != only.island:
            continue
        x, z = clamp_to_patch(patch, point[0], point[2])
        squared_distance = (x - point[0]) ** 2 + (z - point[2]) ** 2
        if squared_distance >= best.squared_distance:
            continue
        y = height_at(navmesh, index, x, z)
        weight = _WEIGHT_ABOVE if y > point[1] else _WEIGHT_BELOW
        squared_distance += ((y - point[1]) * weight) ** 2
        if not squared_distance < best.squared_distance:
            continue
        if only.walk_from < 0 or can_walk_straight(only.walk_navmesh, only.walk_from, point, (x, y, z)):
            best = _NearestPlace(squared_distance, index, (x, y, z))
    return best
