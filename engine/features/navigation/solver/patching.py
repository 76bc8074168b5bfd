"""Gathering the open floors of tiles into patches, and joining those by portals."""

import math
from typing import Annotated, Any, TypeAlias

from numpy.typing import NDArray

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Ints, Longs
from engine.compiler.runtime.signatures import ArrayType
from engine.features.navigation.solver.floors import (
    EARTH,
    SHEET,
    Columns,
    Triangles,
    Window,
    close_by_ledges,
    close_by_walls,
    cross_columns,
    find_floors,
)
from engine.features.navigation.solver.ground import SIDE, Ground, Links, height_at, patch_at, record
from engine.maths import affine, vec
from engine.maths.vec import Array

AREA = record(axes=("f8", (4, 3)), low=("f8", 3), high=("f8", 3), cost="f8")
"""`axes` lead from a unit cube to the world, where `low` and `high` bound it."""
Areas: TypeAlias = Annotated[NDArray[Any], ArrayType(AREA, 1)]
PATCHES, HEIGHTS, PORTALS = range(3)
"""In `used`: how many of each a Ground holds."""
_FLAT = 1e-3


def margin(radius: float, cell: float) -> int:
    """The cells around a tile that bear on it."""
    return math.ceil(radius / cell) + 2


def _touches(area: Any, x: float, z: float, width: float) -> bool:
    return area.low[0] < x + width and area.high[0] > x and area.low[2] < z + width and area.high[2] > z  # type: ignore[no-any-return]


@kernel
def bake_tiles(
    tiles: Longs,
    ends: Longs,
    triangles: Triangles,
    areas: Areas,
    pad: int,
    room: Columns,
    ground: Ground,
    used: Longs,
) -> int:
    """Add each tile's patches. Its triangles run between two `ends`. Returns how many there was room for.

    Where there are only the level faces of solids, every column is the same, so one stands for all.
    """
    grid, width = ground.grid, SIDE * ground.grid.cell
    for done, tile in enumerate(tiles):
        own = triangles[ends[done] : ends[done + 1]]
        i, j = tile % grid.count_x + grid.first_x, tile // grid.count_x + grid.first_z
        is_plain = True
        for t in range(len(own)):
            is_plain &= own[t].kind != SHEET and own[t].kind != EARTH
            is_plain &= own[t].a[1] == own[t].b[1] == own[t].c[1]
        for a in range(len(areas)):
            is_plain &= not _touches(areas[a], i * width, j * width, width)
        rim, cell, side = (0, width, 1) if is_plain else (pad, grid.cell, SIDE + 2 * pad)
        window = Window(i * width - rim * cell, j * width - rim * cell, cell, side)
        if not cross_columns(own, window, grid, room):
            return done
        find_floors(window, grid, room)
        most = room.first[side * side]
        if used[PATCHES] + most > len(ground.patches) or used[HEIGHTS] + most > len(ground.heights):
            return done
        close_by_walls(own, window, grid, room)
        close_by_ledges(window, grid, room)
        _price(areas, window, room)
        ground.tiles[tile, 0] = used[PATCHES]
        _gather(i * SIDE, j * SIDE, side, rim, room, ground, used)
        ground.tiles[tile, 1] = used[PATCHES]
    return len(tiles)


@kernel
def _price(areas: Areas, window: Window, room: Columns) -> None:
    """Where areas overlap, the dearest counts."""
    for a in range(len(areas)):
        area, axes, cell = areas[a], areas[a].axes, window.cell
        box = vec.load(axes, 0), vec.load(axes, 1), vec.load(axes, 2), vec.load(axes, 3)
        for column in range(window.side**2 if _touches(area, window.x, window.z, window.side * cell) else 0):
            x, z = (
                window.x + (column % window.side + 0.5) * cell,
                window.z + (column // window.side + 0.5) * cell,
            )
            for own in range(room.first[column], room.first[column + 1]):
                u, v, w = affine.inverse_transform_point(box, (x, room.floors[own].y, z))
                if max(abs(u), abs(v), abs(w)) <= 0.5 + _FLAT:
                    room.floors[own].cost = max(room.floors[own].cost, area.cost)


def _run(floors: Array, own: int, above: int, cost: float, most: int) -> int:
    """How many floors in a row are free, of one cost, and joined to the row before if there is one."""
    count = 0
    while count < most and own >= 0 and floors[own].is_open and floors[own].cost == cost:
        if above >= 0 and floors[above].beside[2] != own:
            break
        own, above, count = floors[own].beside[0], floors[above].beside[0] if above >= 0 else -1, count + 1
    return count


@kernel
def _gather(
    first_x: int, first_z: int, side: int, rim: int, room: Columns, ground: Ground, used: Longs
) -> None:
    """From each floor that is left, a patch grows along X and then along Z."""
    floors, cell, scale = room.floors, ground.grid.cell, SIDE // (side - 2 * rim)
    for j in range(rim, side - rim):
        for i in range(rim, side - rim):
            for corner in range(room.first[j * side + i], room.first[j * side + i + 1]):
                if not floors[corner].is_open:
                    continue
                y, cost, count, is_flat = floors[corner].y, floors[corner].cost, used[HEIGHTS], True
                wide, deep, row = _run(floors, corner, -1, cost, side - rim - i), 0, corner
                while True:
                    own = row
                    for _ in range(wide):
                        ground.heights[count], floors[own].is_open = floors[own].y, False
                        is_flat &= abs(floors[own].y - y) < _FLAT
                        own, count = floors[own].beside[0], count + 1
                    above, row, deep = row, floors[row].beside[2], deep + 1
                    if j + deep == side - rim or _run(floors, row, above, cost, wide) < wide:
                        break
                patch, x, z = ground.patches[used[PATCHES]], first_x + i - rim, first_z + j - rim
                patch.x0, patch.x1 = x * cell, (x + wide * scale) * cell
                patch.z0, patch.z1 = z * cell, (z + deep * scale) * cell
                patch.y, patch.cost, patch.heights = y, cost, -1 if is_flat else used[HEIGHTS]
                used[PATCHES], used[HEIGHTS] = used[PATCHES] + 1, used[HEIGHTS] if is_flat else count


@kernel
def join_tiles(tiles: Longs, ground: Ground, used: Longs) -> int:
    """Give the patches of these tiles new portals. Returns how many tiles there was room for."""
    cell, count = ground.grid.cell, used[PORTALS]
    for done, tile in enumerate(tiles):
        for number in range(ground.tiles[tile, 0], ground.tiles[tile, 1]):
            if count + 4 * SIDE > len(ground.portals):
                return done
            patch = ground.patches[number]
            for side, at in enumerate((patch.x1, patch.x0, patch.z1, patch.z0)):
                patch.sides[side], out, last = count, cell * (0.5 - side % 2), -1
                low, high = (patch.z0, patch.z1) if side < 2 else (patch.x0, patch.x1)
                k, end = round(low / cell), round(high / cell)
                while k < end:
                    along, after = (k + 0.5) * cell, k + 1
                    x, z, dx, dz = (at, along, out, 0.0) if side < 2 else (along, at, 0.0, out)
                    point = x + dx, height_at(ground, number, x - dx, z - dz), z + dz
                    other = patch_at(ground, point, ground.grid.climb + _FLAT)
                    if other >= 0:
                        beyond = ground.patches[other]
                        if patch.heights < 0 and beyond.heights < 0:
                            after = min(end, round((beyond.z1 if side < 2 else beyond.x1) / cell))
                        if other != last:
                            portal, count = ground.portals[count], count + 1
                            portal.low, portal.at, portal.to, portal.along_x = k * cell, at, other, side // 2
                        ground.portals[count - 1].high = after * cell
                    k, last = after, other
            patch.sides[4] = count
        used[PORTALS] = count
    return len(tiles)


@kernel
def find_islands(ground: Ground, links: Links, paired: int, stack: Ints) -> None:
    """Number the patches by what they lead to. The first `paired` links have a way back, and so count."""
    patches, tiles, islands = ground.patches, ground.tiles, 0
    for tile in range(len(tiles)):
        for number in range(tiles[tile, 0], tiles[tile, 1]):
            patches[number].island = patches[number].link = -1
    for k in range(len(links)):
        links[k].next, patches[links[k].sink].link = patches[links[k].sink].link, k
    for tile in range(len(tiles)):
        for start in range(tiles[tile, 0], tiles[tile, 1]):
            if patches[start].island >= 0:
                continue
            stack[0], depth, patches[start].island = start, 1, islands
            while depth:
                patch, depth = patches[stack[depth - 1]], depth - 1
                k, link = patch.sides[0], patch.link
                while k < patch.sides[4] or link >= 0:
                    if k < patch.sides[4]:
                        other, k = ground.portals[k].to, k + 1
                    else:
                        other, link = links[link].source if link < paired else start, links[link].next
                    if patches[other].island < 0:
                        stack[depth], depth, patches[other].island = other, depth + 1, islands
            islands += 1
