"""The walkable surface as kernels see it, and moving about on it.

It is where an agent's centre may be. It is cut into square tiles, and each tile into patches, which are
rectangles seen from above. Floors above floors are patches that overlap. Portals join their sides.
"""

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import IntRows, Singles
from engine.compiler.runtime.signatures import ArrayType
from engine.maths import vec
from engine.maths.vec import V3


def record(**fields: Any) -> np.dtype[Any]:
    return np.dtype([*fields.items()], align=True)


SIDE = 64
"""Cells along a tile."""
HAIR = 1e-6
PATCH = record(
    x0="f8",
    z0="f8",
    x1="f8",
    z1="f8",
    y="f8",
    cost="f4",
    heights="i4",
    island="i4",
    link="i4",
    sides=("i4", 5),
)
"""`heights` is where its cells' start, or -1 if all are `y`. Its portals toward +X, -X, +Z and -Z run from
each of `sides` to the next. All patches of an `island` lead to each other; that is -1 for one that was
replaced."""
PORTAL = record(low="f8", high="f8", at="f8", to="i4", along_x="i4")
LINK = record(start=("f8", 3), end=("f8", 3), arc="f8", cost="f8", source="i4", sink="i4", next="i4")
"""One way. A patch's `link` is the first that ends in it, and `next` is the one after, or -1."""
Patches: TypeAlias = Annotated[NDArray[Any], ArrayType(PATCH, 1)]
Portals: TypeAlias = Annotated[NDArray[Any], ArrayType(PORTAL, 1)]
Links: TypeAlias = Annotated[NDArray[Any], ArrayType(LINK, 1)]


class Grid(NamedTuple):
    cell: float
    radius: float
    height: float
    step: float
    slope: float
    """The steepest rise over run."""
    climb: float
    """The most that neighbouring cells differ in height."""
    first_x: int
    first_z: int
    count_x: int
    count_z: int
    """Of tiles."""


class Ground(NamedTuple):
    patches: Patches
    portals: Portals
    heights: Singles
    tiles: IntRows
    """Each one's first patch, and the end."""
    grid: Grid


def flat_distance(a: V3, b: V3) -> float:
    return math.sqrt((a[0] - b[0]) ** 2 + (a[2] - b[2]) ** 2)


def triple(values: Any) -> V3:
    return values[0], values[1], values[2]


def put(values: Any, point: V3) -> None:
    values[0], values[1], values[2] = point


def holds(patch: Any, x: float, z: float) -> bool:
    return (patch.x0 <= x) & (x < patch.x1) & (patch.z0 <= z) & (z < patch.z1)  # type: ignore[no-any-return]


def inside(patch: Any, x: float, z: float) -> tuple[float, float]:
    return min(max(x, patch.x0 + HAIR), patch.x1 - HAIR), min(max(z, patch.z0 + HAIR), patch.z1 - HAIR)


@kernel
def _blend(heights: Singles, start: int, across: int, deep: int, u: float, v: float) -> float:
    u, v = min(max(u - 0.5, 0.0), across - 1.0), min(max(v - 0.5, 0.0), deep - 1.0)
    i, j = int(u), int(v)
    at, right, down = start + j * across + i, int(i + 1 < across), across * (j + 1 < deep)
    near = heights[at] + (heights[at + right] - heights[at]) * (u - i)
    far = heights[at + down] + (heights[at + down + right] - heights[at + down]) * (u - i)
    return near + (far - near) * (v - j)  # type: ignore[no-any-return]


def height_at(ground: Ground, number: int, x: float, z: float) -> float:
    patch, cell = ground.patches[number], ground.grid.cell
    if patch.heights < 0:
        return patch.y  # type: ignore[no-any-return]
    across, deep = int((patch.x1 - patch.x0) / cell + 0.5), int((patch.z1 - patch.z0) / cell + 0.5)
    return _blend(ground.heights, patch.heights, across, deep, (x - patch.x0) / cell, (z - patch.z0) / cell)


def tile_of(grid: Grid, x: float, z: float) -> tuple[int, int]:
    """It may be one past any edge."""
    i = min(max(x / (SIDE * grid.cell) - grid.first_x, -1.0), grid.count_x)
    j = min(max(z / (SIDE * grid.cell) - grid.first_z, -1.0), grid.count_z)
    return math.floor(i), math.floor(j)


def patch_at(ground: Ground, point: V3, slack: float) -> int:
    """The one that is within `slack` above or below a point, or -1."""
    grid, (x, y, z) = ground.grid, point
    i, j = tile_of(grid, x, z)
    if 0 <= i < grid.count_x and 0 <= j < grid.count_z:
        for number in range(ground.tiles[j * grid.count_x + i, 0], ground.tiles[j * grid.count_x + i, 1]):
            if holds(ground.patches[number], x, z) and abs(height_at(ground, number, x, z) - y) <= slack:
                return number
    return -1


def _nearer(ground: Ground, number: int, point: V3, best: tuple[float, int, V3]) -> tuple[float, int, V3]:
    """A floor below a point counts as half as far as it is, and one above as twice."""
    x, z = inside(ground.patches[number], point[0], point[2])
    gap = (x - point[0]) ** 2 + (z - point[2]) ** 2
    if gap < best[0]:
        y = height_at(ground, number, x, z)
        gap += ((y - point[1]) * (2.0 if y > point[1] else 0.5)) ** 2
        if gap < best[0]:
            return gap, number, (x, y, z)
    return best


@kernel
def nearest(ground: Ground, point: V3, within: float, island: int) -> tuple[int, V3]:
    """The patch and the place, or -1. An `island` of -1 is any. It looks in ever wider rings of tiles."""
    grid, best = ground.grid, (within * within, -1, point)
    i, j = tile_of(grid, point[0], point[2])
    for ring in range(max(grid.count_x, grid.count_z) + 1):
        if ring and ((ring - 1) * SIDE * grid.cell) ** 2 + 1e-4 >= best[0]:
            break
        for row in range(max(j - ring, 0), min(j + ring + 1, grid.count_z)):
            for column in range(i - ring, i + ring + 1, 1 if abs(row - j) == ring else 2 * ring):
                if 0 <= column < grid.count_x:
                    tile = row * grid.count_x + column
                    for number in range(ground.tiles[tile, 0], ground.tiles[tile, 1]):
                        if island < 0 or ground.patches[number].island == island:
                            best = _nearer(ground, number, point, best)
    return best[1], best[2]


def _beyond(ground: Ground, patch: Any, side: int, place: float, slack: float) -> int:
    for k in range(patch.sides[side], patch.sides[side + 1]):
        portal = ground.portals[k]
        if portal.low - slack <= place < portal.high + slack:
            return portal.to  # type: ignore[no-any-return]
    return -1


def walk(ground: Ground, number: int, start: V3, end: V3, same_cost: bool) -> int:
    """The patch at which a straight line from one in patch `number` ends, or -1 if it leaves the surface."""
    dx, dz, cost = end[0] - start[0], end[2] - start[2], ground.patches[number].cost
    per_x, per_z, length = 1 / dx, 1 / dz, abs(dx) + abs(dz)
    while number >= 0:
        patch = ground.patches[number]
        if same_cost and patch.cost != cost:
            return -1
        to_x = ((patch.x1 if dx > 0 else patch.x0) - start[0]) * per_x if abs(dx) > 1e-9 else 2.0
        to_z = ((patch.z1 if dz > 0 else patch.z0) - start[2]) * per_z if abs(dz) > 1e-9 else 2.0
        share = min(to_x, to_z)
        if (1 - share) * length < HAIR / 2:
            return number
        number = -1
        if (to_x - share) * length < HAIR:
            number = _beyond(ground, patch, int(dx < 0), start[2] + dz * share, HAIR / 4)
        if number < 0 and (to_z - share) * length < HAIR:
            number = _beyond(ground, patch, 2 + int(dz < 0), start[0] + dx * share, HAIR / 4)
    return -1


@kernel
def sees(ground: Ground, number: int, start: V3, end: V3, same_cost: bool) -> bool:
    """Whether a straight walk ends there, and not on a floor above or below."""
    last = walk(ground, number, start, end, same_cost)
    return last >= 0 and abs(height_at(ground, last, end[0], end[2]) - end[1]) < ground.grid.climb + 0.1


@kernel
def nearest_in_reach(ground: Ground, bare: Ground, number: int, point: V3, within: float) -> tuple[int, V3]:
    """As `nearest`, among the places to which `bare` has a straight walk from its patch `number`."""
    grid = ground.grid
    best = (within * within, -1, point)
    i, j = tile_of(grid, point[0], point[2])
    for ring in range(max(grid.count_x, grid.count_z) + 1):
        if ring and ((ring - 1) * SIDE * grid.cell) ** 2 + 1e-4 >= best[0]:
            break
        for row in range(max(j - ring, 0), min(j + ring + 1, grid.count_z)):
            for column in range(max(i - ring, 0), min(i + ring + 1, grid.count_x)):
                if max(abs(row - j), abs(column - i)) < ring:
                    continue
                tile = row * grid.count_x + column
                for patch in range(ground.tiles[tile, 0], ground.tiles[tile, 1]):
                    found = _nearer(ground, patch, point, best)
                    if found[1] == patch and sees(bare, number, point, found[2], False):
                        best = found
    return best[1], best[2]


def slide(ground: Ground, number: int, start: V3, dx: float, dz: float) -> tuple[int, float, float]:
    """Move along X and then along Z, each as far as the surface goes."""
    x, z = start[0] + dx, start[2]
    for axis in range(2):
        z += dz * axis
        while not holds(ground.patches[number], x, z):
            patch = ground.patches[number]
            side = 2 + int(z < patch.z0) if axis else int(x < patch.x0)
            beyond = _beyond(ground, patch, side, x if axis else z, 0.0)
            if beyond < 0:
                x, z = inside(patch, x, z)
                break
            number = beyond
    return number, x, z


def on_ground(ground: Ground, number: int, x: float, z: float) -> V3:
    return x, height_at(ground, number, x, z), z


@kernel
def follow(ground: Ground, number: int, start: V3, end: V3, share: float) -> tuple[int, V3]:
    """The patch and the place, `share` of the way along a walk that is clear."""
    point = vec.lerp(start, end, share)
    last = walk(ground, number, start, point, False)
    return last, on_ground(ground, last, point[0], point[2]) if last >= 0 else point
