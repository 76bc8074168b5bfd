"""Reading a world's Obstacles, NavigationAreas and NavigationLinks, which modify its baked surface."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from engine import EngineError, World
from engine.kernels import (
    V3,
    Affine,
    Array,
    Flags,
    FloatRows,
    Floats,
    Ints,
    Poses,
    affine,
    kernel,
    members,
    poses_by_row,
    table_of,
    vec,
    world_affine,
)
from engine.plugin import describe

from .bake_input import AREA_BOX, LINK_ENDS, OBSTACLE_BOX, SurfaceModifiers
from .components import NavigationArea, NavigationLink, Obstacle

_STEPS_PER_METRE = 1024
"""Their numbers are rounded to this fineness, so that one that trembles doesn't cause a bake in each tick."""
_LARGEST_NUMBER = 1e9
_NO_MODIFIERS = SurfaceModifiers(np.zeros(0, OBSTACLE_BOX), np.zeros(0, AREA_BOX), np.zeros(0, LINK_ENDS))
_NUMBER_BYTES = 8


class _ObstacleColumns(NamedTuple):
    size: FloatRows
    center: FloatRows
    active: Flags


class _AreaColumns(NamedTuple):
    size: FloatRows
    center: FloatRows
    cost: Floats


class _LinkColumns(NamedTuple):
    end: FloatRows
    arc: Floats
    cost: Floats
    both_ways: Flags
    active: Flags


_Columns = TypeVar("_Columns", _ObstacleColumns, _AreaColumns, _LinkColumns)
_Reader: TypeAlias = Callable[[Array, Array, _Columns, Poses, Array], tuple[int, int]]
"""A kernel that writes a record's numbers for each active one of some rows and slots.

It returns how many it wrote, and the index of one whose numbers make no sense, or -1.
"""


def modifiers_of(world: World) -> SurfaceModifiers:
    obstacles, areas, links = _NO_MODIFIERS
    if table_of(world, Obstacle).count:
        obstacles = _records(world, Obstacle, _ObstacleColumns, _read_obstacles, OBSTACLE_BOX)
    if table_of(world, NavigationArea).count:
        areas = _records(world, NavigationArea, _AreaColumns, _read_areas, AREA_BOX)
    if table_of(world, NavigationLink).count:
        links = _records(world, NavigationLink, _LinkColumns, _read_links, LINK_ENDS)
    return SurfaceModifiers(obstacles, areas, links)


def _records(
    world: World, component: type, columns: type[_Columns], read: _Reader[_Columns], dtype: np.dtype[np.void]
) -> Array:
    table, entities, rows, slots = members(world, component)
    numbers = np.empty((rows.size, dtype.itemsize // _NUMBER_BYTES))
    count, invalid_index = read(rows, slots, table.columns_as(columns), poses_by_row(world), numbers)
    if invalid_index >= 0:
        name = describe(world, entities.item(invalid_index))
        raise EngineError(
            f"the {component.__name__} of {name} needs finite numbers, and any cost is 1 or more"
        )
    return np.frombuffer(numbers, dtype, count)


@kernel
def _read_obstacles(
    rows: Ints, slots: Ints, obstacles: _ObstacleColumns, poses: Poses, out: FloatRows
) -> tuple[int, int]:
    count = 0
    for i, slot in enumerate(slots):
        if not obstacles.active[slot]:
            continue
        box = _box(
            world_affine(poses, rows[i]), vec.load(obstacles.size, slot), vec.load(obstacles.center, slot)
        )
        affine.store(out, count, box)
        if not _round(out[count]):
            return 0, i
        count += 1
    return count, -1


@kernel
def _read_areas(
    rows: Ints, slots: Ints, areas: _AreaColumns, poses: Poses, out: FloatRows
) -> tuple[int, int]:
    for i, slot in enumerate(slots):
        box = _box(world_affine(poses, rows[i]), vec.load(areas.size, slot), vec.load(areas.center, slot))
        affine.store(out, i, box)
        out[i, -1] = areas.cost[slot]
        if not (areas.cost[slot] >= 1 and _round(out[i])):
            return 0, i
    return len(slots), -1


@kernel
def _read_links(
    rows: Ints, slots: Ints, links: _LinkColumns, poses: Poses, out: FloatRows
) -> tuple[int, int]:
    count = 0
    for i, slot in enumerate(slots):
        if not links.active[slot]:
            continue
        to_world = world_affine(poses, rows[i])
        end = affine.transform_point(to_world, vec.load(links.end, slot))
        settings = (links.arc[slot], links.cost[slot], float(links.both_ways[slot]))
        for k, number in enumerate(to_world[3] + end + settings):
            out[count, k] = number
        if not (links.cost[slot] >= 1 and _round(out[count])):
            return 0, i
        count += 1
    return count, -1


def _box(to_world: Affine, size: V3, center: V3) -> Affine:
    """Its three edges and its centre, in the world."""
    x, y, z, _ = to_world
    middle = affine.transform_point(to_world, center)
    return vec.scale(x, size[0]), vec.scale(y, size[1]), vec.scale(z, size[2]), middle


def _round(numbers: Array) -> bool:
    """Round a record's numbers. Returns False if one is too large, or NaN.

    No -0.0 comes through an integer, so equal records have equal bytes.
    """
    for k in range(len(numbers)):
        if not abs(numbers[k]) < _LARGEST_NUMBER:
            return False
        numbers[k] = round(numbers[k] * _STEPS_PER_METRE) / _STEPS_PER_METRE
    return True
