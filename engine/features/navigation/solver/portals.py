"""Connecting the patches: making their portals, attaching the links, and numbering the islands."""

from engine.kernels import Array, Ints, Longs, kernel

from .navmesh import (
    END_PATCH,
    FIRST_PATCH,
    FLAT,
    NO_ISLAND,
    NO_LINK,
    NO_PATCH,
    SIDES,
    TILE_CELLS,
    Links,
    NavMesh,
    Usage,
    faces_negative,
    height_at,
    patch_at,
    point_on_side,
    runs_along_x,
    side_extent,
    side_position,
)
from .spans import TOLERANCE


@kernel
def make_portals(tiles: Longs, navmesh: NavMesh, usage: Usage) -> int:
    """Give the patches of these tiles new portals. Returns how many tiles there was room for."""
    count = usage[0].portals
    for done, tile in enumerate(tiles):
        for index in range(navmesh.tiles[tile, FIRST_PATCH], navmesh.tiles[tile, END_PATCH]):
            if count + SIDES * TILE_CELLS > len(navmesh.portals):
                return done
            for side in range(SIDES):
                navmesh.patches[index].first_portal[side] = count
                count = _add_portals_of_side(navmesh, index, side, count)
            navmesh.patches[index].first_portal[SIDES] = count
        usage[0].portals = count
    return len(tiles)


def _add_portals_of_side(navmesh: NavMesh, patch_index: int, side: int, count: int) -> int:
    """Go along a side cell by cell, and make a portal for each run of cells that lead to one patch.

    Returns the new count of portals.
    """
    patch = navmesh.patches[patch_index]
    cell_width = navmesh.grid.cell_width
    position = side_position(patch, side)
    low, high = side_extent(patch, side)
    cell = round(low / cell_width)
    end_cell = round(high / cell_width)
    previous_neighbour = NO_PATCH
    while cell < end_cell:
        next_cell = cell + 1
        neighbour = _patch_beyond(navmesh, patch_index, side, position, (cell + 0.5) * cell_width)
        if neighbour >= 0:
            if patch.first_height == FLAT and navmesh.patches[neighbour].first_height == FLAT:
                # Two flat patches that meet at one cell meet all along their common stretch.
                _, neighbour_end = side_extent(navmesh.patches[neighbour], side)
                next_cell = min(end_cell, round(neighbour_end / cell_width))
            if neighbour != previous_neighbour:
                portal = navmesh.portals[count]
                portal.low = cell * cell_width
                portal.position = position
                portal.neighbour = neighbour
                portal.runs_along_x = runs_along_x(side)
                count += 1
            navmesh.portals[count - 1].high = next_cell * cell_width
        cell = next_cell
        previous_neighbour = neighbour
    return count


def _patch_beyond(navmesh: NavMesh, patch_index: int, side: int, position: float, along: float) -> int:
    """The patch that can be stepped on to from the cell at a point of a side, or NO_PATCH."""
    outward = navmesh.grid.cell_width * (-0.5 if faces_negative(side) else 0.5)
    inner_x, inner_z = point_on_side(side, position - outward, along)
    outer_x, outer_z = point_on_side(side, position + outward, along)
    y = height_at(navmesh, patch_index, inner_x, inner_z)
    return patch_at(navmesh, (outer_x, y, outer_z), navmesh.grid.max_climb + TOLERANCE)


@kernel
def find_islands(navmesh: NavMesh, links: Links, two_way_count: int, stack: Ints) -> None:
    """Attach each link to the patch where it ends, and give each patch the number of its island.

    The first `two_way_count` links have a way back, so only they join islands.
    """
    patches = navmesh.patches
    tiles = navmesh.tiles
    for tile in range(len(tiles)):
        for index in range(tiles[tile, FIRST_PATCH], tiles[tile, END_PATCH]):
            patches[index].island = NO_ISLAND
            patches[index].first_link = NO_LINK
    for index in range(len(links)):
        end_patch = patches[links[index].end_patch]
        links[index].next = end_patch.first_link
        end_patch.first_link = index

    island = 0
    for tile in range(len(tiles)):
        for index in range(tiles[tile, FIRST_PATCH], tiles[tile, END_PATCH]):
            if patches[index].island == NO_ISLAND:
                _flood(navmesh, links, two_way_count, stack, index, island)
                island += 1


def _flood(navmesh: NavMesh, links: Array, two_way_count: int, stack: Array, start: int, island: int) -> None:
    depth = _visit(navmesh, start, island, stack, 0)
    while depth:
        depth -= 1
        patch = navmesh.patches[stack[depth]]
        for portal in range(patch.first_portal[0], patch.first_portal[SIDES]):
            depth = _visit(navmesh, navmesh.portals[portal].neighbour, island, stack, depth)
        link = patch.first_link
        while link >= 0:
            if link < two_way_count:
                depth = _visit(navmesh, links[link].start_patch, island, stack, depth)
            link = links[link].next


def _visit(navmesh: NavMesh, patch_index: int, island: int, stack: Array, depth: int) -> int:
    """Put a patch on the island and on the stack, unless it has an island. Returns the stack's new depth."""
    if navmesh.patches[patch_index].island != NO_ISLAND:
        return depth
    navmesh.patches[patch_index].island = island
    stack[depth] = patch_index
    return depth + 1
