"""Finding which probes should light a gap that is in no probe's region, such as that behind a chest.

The nearest region may be beyond a wall. So in each cell that has a gap, the regions are flooded outward
through a lattice of points, wherever a ray finds the way clear. A plane that the flood goes round is clutter.
"""

from typing import NamedTuple

import numpy as np

from engine.assets.probe_grid import PLANES
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, FloatStacks, Ints
from engine.ecs.scenery.box_tree import STACK_SIZE
from engine.maths import vec
from engine.maths.vec import V3, Array
from engine.tools.baking.level import GridShape
from engine.tools.baking.regions import REACH, margin_in_plane, margin_in_region
from engine.tools.baking.triangles import TriangleTree, is_blocked

_STEPS = 6
"""The lattice has so many points along a cell."""
_BORDER = 3
"""It goes on for so many beyond the cell, since the way round may lie outside."""
_SIDE = _STEPS + 2 * _BORDER
_POINTS = _SIDE**3
_LEAST_DEPTH = 0.12
"""A point that is less far past a plane, in cells, only lies against its wall, or in a groove of that."""


class _Flood(NamedTuple):
    corners: Ints
    """For each point of the lattice, a bit for each of the cell's eight probes that reaches it."""
    queue: Ints
    stack: Ints


def with_clutter_last(shape: GridShape, tree: TriangleTree, planes: Array) -> Array:
    """Each probe's planes in a new order: walls first, then any that are spare, and then clutter."""
    ranks = np.where(planes[..., :3].any(axis=2), 0.0, 0.5)
    flood = _Flood(np.empty(_POINTS, np.int32), np.empty(_POINTS, np.int32), np.empty(STACK_SIZE, np.int32))
    _count_gaps(shape, tree, planes, flood, ranks)
    return np.take_along_axis(planes, ranks.argsort(axis=1, kind="stable")[..., None], axis=1)


@kernel
def _count_gaps(
    shape: GridShape, tree: TriangleTree, planes: FloatStacks, flood: _Flood, counts: FloatRows
) -> None:
    """For each plane of each probe, add up the points of gaps that lie round it."""
    for z in range(shape.counts[2] - 1):
        for y in range(shape.counts[1] - 1):
            for x in range(shape.counts[0] - 1):
                first = (z * shape.counts[1] + y) * shape.counts[0] + x
                if not _has_gap(shape, planes, first):
                    continue
                origin = vec.add(shape.origin, vec.scale((float(x), float(y), float(z)), shape.spacing))
                covered_count = _mark_covered(shape, planes, first, flood)
                end = _spread(tree, origin, shape.spacing, flood, covered_count)
                for position in range(covered_count, end):
                    point = flood.queue[position]
                    if _is_in_cell(_place_of(point)):
                        _count_planes_passed(shape, planes, first, point, flood.corners[point], counts)


def _place_of(point: int) -> V3:
    """Where a point of the lattice is, in cells from its cell's lowest corner."""
    steps = float(point % _SIDE), float(point // _SIDE % _SIDE), float(point // (_SIDE * _SIDE))
    return vec.scale(vec.sub(steps, (_BORDER - 0.5, _BORDER - 0.5, _BORDER - 0.5)), 1 / _STEPS)


def _is_in_cell(place: V3) -> bool:
    return min(place[0], min(place[1], place[2])) > 0.0 and max(place[0], max(place[1], place[2])) < 1.0


def _probe_at(shape: GridShape, first: int, corner: int) -> int:
    return first + ((corner >> 2) * shape.counts[1] + (corner >> 1 & 1)) * shape.counts[0] + (corner & 1)


def _from_corner(place: V3, corner: int) -> V3:
    return place[0] - (corner & 1), place[1] - (corner >> 1 & 1), place[2] - (corner >> 2)


def _covers(shape: GridShape, planes: Array, first: int, corner: int, place: V3) -> bool:
    offset = _from_corner(place, corner)
    is_in_reach = max(abs(offset[0]), max(abs(offset[1]), abs(offset[2]))) < REACH
    return is_in_reach and margin_in_region(planes, _probe_at(shape, first, corner), offset) > 0.0


def _has_gap(shape: GridShape, planes: Array, first: int) -> bool:
    """Whether any point of a cell is in none of its probes' regions. It may be inside something."""
    for point in range(_POINTS):
        place = _place_of(point)
        if not _is_in_cell(place):
            continue
        corner = 0
        while corner < 8 and not _covers(shape, planes, first, corner, place):
            corner += 1
        if corner == 8:
            return True
    return False


def _mark_covered(shape: GridShape, planes: Array, first: int, flood: _Flood) -> int:
    """Queue the points that are in a region, and return how many there are."""
    count = 0
    for point in range(_POINTS):
        place = _place_of(point)
        corners = 0
        for corner in range(8):
            corners |= int(_covers(shape, planes, first, corner, place)) << corner
        flood.corners[point] = corners
        if corners:
            flood.queue[count] = point
            count += 1
    return count


def _spread(tree: TriangleTree, origin: V3, spacing: float, flood: _Flood, end: int) -> int:
    """Flood from the queued points, breadth first. Returns the queue's new end."""
    strides = 1, _SIDE, _SIDE * _SIDE
    position = 0
    while position < end:
        point = flood.queue[position]
        position += 1
        start = vec.add(origin, vec.scale(_place_of(point), spacing))
        for way in range(6):
            axis = way % 3
            step = 1 if way < 3 else -1
            neighbour = point + step * strides[axis]
            if not 0 <= point // strides[axis] % _SIDE + step < _SIDE or flood.corners[neighbour]:
                continue
            direction = float(step * (axis == 0)), float(step * (axis == 1)), float(step * (axis == 2))
            # It goes a little past the point, which may lie exactly on a wall.
            if not is_blocked(tree, start, direction, 1.01 * spacing / _STEPS, flood.stack, by_all=True):
                flood.corners[neighbour] = flood.corners[point]
                flood.queue[end] = neighbour
                end += 1
    return end


def _count_planes_passed(
    shape: GridShape, planes: Array, first: int, point: int, corners: int, counts: Array
) -> None:
    for corner in range(8):
        if corners >> corner & 1:
            probe = _probe_at(shape, first, corner)
            for index in range(PLANES):
                if (
                    margin_in_plane(planes, probe, index, _from_corner(_place_of(point), corner))
                    < -_LEAST_DEPTH
                ):
                    counts[probe, index] += 1.0
