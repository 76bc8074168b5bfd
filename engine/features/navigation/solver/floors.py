"""Finding the cells of one tile on which an agent can stand.

A column under each cell's centre meets triangles, and each gentle one with room above it is a floor.
A floor is then closed if any part of its cell is within the radius of a wall or a ledge.
"""

import math
from typing import Annotated, Any, NamedTuple, TypeAlias

from numpy.typing import NDArray

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Ints
from engine.compiler.runtime.signatures import ArrayType
from engine.features.navigation.solver.ground import Grid, record, triple
from engine.maths import vec
from engine.maths.vec import V3, Array

SHEET, SOLID, EARTH, BARRIER = range(4)
"""Of a triangle: it has two sides; it has an inside; it is a Terrain's; it has an inside and no floor."""
TRIANGLE = record(a=("f8", 3), b=("f8", 3), c=("f8", 3), kind="i8")
CROSSING = record(y="f8", next="i4", enters="i1", gentle="?", bears="?", buries="?")
FLOOR = record(y="f8", beside=("i4", 4), cost="f4", is_open="?")
"""`beside` has the floors that it leads to, toward +X, -X, +Z and -Z, or -1."""
Triangles: TypeAlias = Annotated[NDArray[Any], ArrayType(TRIANGLE, 1)]
Crossings: TypeAlias = Annotated[NDArray[Any], ArrayType(CROSSING, 1)]
Floors: TypeAlias = Annotated[NDArray[Any], ArrayType(FLOOR, 1)]
_OFF_X, _OFF_Z = 0.5 + 1.1e-4 * math.pi, 0.5 + 0.7e-4 * math.e
"""A column stands a little off centre, so that it never meets an edge exactly."""
_SLACK = 1e-3


class Window(NamedTuple):
    """A square of cells: a tile, and enough around it to see its neighbours' walls."""

    x: float
    z: float
    cell: float
    side: int


class Columns(NamedTuple):
    """Room to work in."""

    top: Ints
    """Each column's highest crossing."""
    crossings: Crossings
    first: Ints
    """Each column's first floor. They end at the next column's."""
    floors: Floors
    outline: FloatRows


def _cells(window: Window, triangle: Any, axis: int, reach: float) -> tuple[int, int]:
    a, b, c, start = triangle.a[axis], triangle.b[axis], triangle.c[axis], window.z if axis else window.x
    low, high = (min(a, b, c) - reach - start) / window.cell, (max(a, b, c) + reach - start) / window.cell
    return int(max(low, 0.0)), int(min(high + 1, window.side))


def normal_of(triangle: Any) -> V3:
    a = triple(triangle.a)
    return vec.cross(vec.sub(triple(triangle.b), a), vec.sub(triple(triangle.c), a))


def _is_gentle(normal: V3, grid: Grid) -> bool:
    return normal[0] ** 2 + normal[2] ** 2 <= ((grid.slope + 1e-4) * normal[1]) ** 2


@kernel
def cross_columns(triangles: Triangles, window: Window, grid: Grid, room: Columns) -> bool:
    """List where each column meets triangles, from the top down. False if there is no room."""
    top, crossings, count = room.top, room.crossings, 0
    top[: window.side**2] = -1
    for t in range(len(triangles)):
        triangle = triangles[t]
        a, b, c, normal = triple(triangle.a), triple(triangle.b), triple(triangle.c), normal_of(triangle)
        if abs(normal[1]) < 1e-12:
            continue
        (i0, i1), (j0, j1) = _cells(window, triangle, 0, 0.0), _cells(window, triangle, 2, 0.0)
        if count + max(i1 - i0, 0) * max(j1 - j0, 0) > len(crossings):
            return False
        per = 1 / normal[1]
        enters = 0
        if triangle.kind == SOLID or triangle.kind == BARRIER:
            enters = 1 if normal[1] > 0 else -1
        gentle, bears = _is_gentle(normal, grid) and enters >= 0, triangle.kind != BARRIER and enters >= 0
        for j in range(j0, j1):
            z = window.z + (j + _OFF_Z) * window.cell - a[2]
            for i in range(i0, i1):
                x = window.x + (i + _OFF_X) * window.cell - a[0]
                u = (z * (c[0] - a[0]) - x * (c[2] - a[2])) * per
                v = (x * (b[2] - a[2]) - z * (b[0] - a[0])) * per
                if u >= 0 and v >= 0 and u + v <= 1:
                    y, above, below = (
                        a[1] + u * (b[1] - a[1]) + v * (c[1] - a[1]),
                        -1,
                        top[j * window.side + i],
                    )
                    while below >= 0 and crossings[below].y > y:
                        above, below = below, crossings[below].next
                    new = crossings[count]
                    new.y, new.next, new.enters, new.gentle, new.bears = y, below, enters, gentle, bears
                    new.buries = triangle.kind == EARTH
                    if above < 0:
                        top[j * window.side + i] = count
                    else:
                        crossings[above].next = count
                    count += 1
    return True


@kernel
def find_floors(window: Window, grid: Grid, room: Columns) -> None:
    """A steep top counts too if a gentle one is within a step below it, as with a pipe on the ground."""
    crossings, first, floors, side, count = room.crossings, room.first, room.floors, window.side, 0
    for column in range(side * side):
        first[column], at, depth, ceiling = count, room.top[column], 0, math.inf
        is_buried = False  # under a Terrain, until a ceiling shows that there is a room
        while at >= 0:
            own, support = crossings[at], at
            if depth <= 0 and not is_buried and own.bears and ceiling - own.y >= grid.height - _SLACK:
                while support >= 0 and not crossings[support].gentle:
                    support = crossings[support].next
                if support >= 0 and own.y - crossings[support].y <= grid.step:
                    floor = floors[count]
                    floor.y, floor.cost, floor.is_open = own.y, 1.0, True
                    floor.beside[0] = floor.beside[1] = floor.beside[2] = floor.beside[3] = -1
                    count += 1
            is_buried = own.buries
            at, depth, ceiling = own.next, depth + own.enters, own.y
    first[side * side] = count
    for j in range(side):
        for i in range(side):
            column = j * side + i
            for own in range(first[column], first[column + 1]):
                for way, other, exists in ((0, column + 1, i + 1 < side), (2, column + side, j + 1 < side)):
                    for each in (
                        range(first[other], first[other + 1]) if exists else range(first[0], first[0])
                    ):
                        if abs(floors[each].y - floors[own].y) <= grid.climb:
                            floors[own].beside[way], floors[each].beside[way + 1] = each, own


def _clip(triangle: Any, low: float, high: float, outline: Array) -> int:
    """The (x, z) corners of the part of a triangle between two heights. Returns how many."""
    count, corners = 0, (triple(triangle.a), triple(triangle.b), triple(triangle.c))
    for k in range(3):
        a, b = corners[k], corners[(k + 1) % 3]
        if max(a[1], b[1]) >= low and min(a[1], b[1]) <= high:
            for y, level in ((a[1], 0.0), (b[1], 1.0)):
                share = (min(max(y, low), high) - a[1]) / (b[1] - a[1]) if a[1] != b[1] else level
                outline[count, 0], outline[count, 1] = (
                    a[0] + (b[0] - a[0]) * share,
                    a[2] + (b[2] - a[2]) * share,
                )
                count += 1
    return count


@kernel
def _way_to(outline: FloatRows, count: int, x: float, z: float) -> tuple[float, float]:
    """From a point to the nearest point of an outline."""
    least, to_x, to_z = math.inf, 1e9, 0.0
    for k in range(count):
        ax, az, after = outline[k, 0] - x, outline[k, 1] - z, k + 1 if k + 1 < count else 0
        dx, dz = outline[after, 0] - outline[k, 0], outline[after, 1] - outline[k, 1]
        share = min(max(-(ax * dx + az * dz) / (dx * dx + dz * dz + 1e-30), 0.0), 1.0)
        ax, az = ax + dx * share, az + dz * share
        if ax * ax + az * az < least:
            least, to_x, to_z = ax * ax + az * az, ax, az
    return to_x, to_z


@kernel
def _touch(
    outline: FloatRows, count: int, x: float, z: float, half: float, radius: float
) -> tuple[bool, float, float]:
    """Whether the square around a point is within the radius of an outline, and the way there."""
    (to_x, to_z), limit = _way_to(outline, count, x, z), (radius - _SLACK / 10) ** 2
    near = max(abs(to_x) - half, 0.0) ** 2 + max(abs(to_z) - half, 0.0) ** 2 < limit
    if not near and to_x * to_x + to_z * to_z < (radius + 1.42 * half) ** 2:
        for k in range(4):
            across, along = _way_to(outline, count, x + half * (k % 2 * 2 - 1), z + half * (k // 2 * 2 - 1))
            near |= across * across + along * along < limit
    return near, to_x, to_z


def _risen(floors: Array, own: int, across: float, along: float) -> float:
    """The height reached by walking so many cells from a floor, or until something is in the way."""
    left_x, left_z = int(abs(across)), int(abs(along))
    while left_x or left_z:
        takes_x = left_x >= left_z
        beside = floors[own].beside[int(across < 0) if takes_x else 2 + int(along < 0)]
        if beside < 0:
            break
        own, left_x, left_z = beside, left_x - takes_x, left_z - (not takes_x)
    return floors[own].y  # type: ignore[no-any-return]


@kernel
def close_by_walls(triangles: Triangles, window: Window, grid: Grid, room: Columns) -> None:
    """A wall is the part of a steep triangle from a step above the floor at its foot to head height."""
    first, floors, outline, cell = room.first, room.floors, room.outline, window.cell
    for t in range(len(triangles)):
        triangle = triangles[t]
        normal, a = normal_of(triangle), triple(triangle.a)
        if _is_gentle(normal, grid):
            continue
        reach, normal, top = (
            grid.radius + cell,
            vec.normalize(normal),
            max(a[1], triangle.b[1], triangle.c[1]),
        )
        (i0, i1), (j0, j1) = _cells(window, triangle, 0, reach), _cells(window, triangle, 2, reach)
        clipped_for, count = math.inf, 0
        for j in range(j0, j1):
            for i in range(i0, i1):
                x, z = window.x + (i + 0.5) * cell, window.z + (j + 0.5) * cell
                for own in range(first[j * window.side + i], first[j * window.side + i + 1]):
                    y = floors[own].y
                    off_plane = abs(vec.dot(vec.sub((x, y, z), a), normal)) - abs(normal[1]) * grid.height
                    if not floors[own].is_open or top <= y + grid.step + _SLACK or off_plane > reach:
                        continue
                    if y != clipped_for:
                        count = _clip(triangle, y + grid.step + _SLACK, y + grid.height - _SLACK, outline)
                        clipped_for = y
                    near, to_x, to_z = _touch(outline, count, x, z, cell / 2, grid.radius)
                    foot = _risen(floors, own, to_x / cell, to_z / cell) if near else y
                    if foot > y + _SLACK:
                        count = _clip(triangle, foot + grid.step + _SLACK, foot + grid.height, outline)
                        near, _, _ = _touch(outline, count, x, z, cell / 2, grid.radius)
                        clipped_for = math.inf
                    floors[own].is_open = not near


@kernel
def close_by_ledges(window: Window, grid: Grid, room: Columns) -> None:
    """Close what is within the radius of the centre of any cell that a floor doesn't lead to."""
    first, floors, side, reach = room.first, room.floors, window.side, grid.radius / window.cell + _SLACK
    for j in range(1, side - 1):
        for i in range(1, side - 1):
            for own in range(first[j * side + i], first[j * side + i + 1]):
                for way, x, z in ((0, i + 1, j), (1, i - 1, j), (2, i, j + 1), (3, i, j - 1)):
                    if floors[own].beside[way] >= 0:
                        continue
                    for row in range(max(z - int(reach), 0), min(z + int(reach) + 1, side)):
                        half = int(math.sqrt(reach * reach - (row - z) ** 2))
                        start, end = row * side + max(x - half, 0), row * side + min(x + half + 1, side)
                        for each in range(first[start], first[end]):
                            if abs(floors[each].y - floors[own].y) <= grid.climb + grid.radius * grid.slope:
                                floors[each].is_open = False
