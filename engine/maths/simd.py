"""The inner loops that the compiler writes with SIMD instructions, in `lowering.simd`.

These plain forms give the same bits, and are the ones compiled when bounds are checked.
"""

import math
from typing import TypeAlias

from engine.maths import affine, quat, vec
from engine.maths.vec import V3, Array

FourRows: TypeAlias = tuple[int, int, int, int]

BOXES_PER_GROUP = 8
INDEX_OFFSET = 3 * BOXES_PER_GROUP
"""In a group of points, the indices come after the coordinates."""


def compose_four(columns: tuple[Array, Array, Array, Array], rows: FourRows, parents: FourRows) -> bool:
    """For four rows at once: world[row] = compose(position, rotation, scale) @ world[parent].

    `columns` are those four arrays. A parent of 0 means no parent. Returns whether every result is finite.
    """
    position, rotation, scale, world = columns
    are_finite = True
    for row, parent in zip(rows, parents, strict=False):
        matrix = affine.compose(vec.load(position, row), quat.load(rotation, row), vec.load(scale, row))
        if parent:
            matrix = affine.combine(matrix, affine.load(world, parent))
        affine.store(world, row, matrix)
        are_finite &= affine.is_finite(matrix)
    return are_finite


def push_near(
    nodes: Array,
    corners: tuple[int, int],
    sphere: tuple[float, float, float, float],
    queue: Array,
    ends: tuple[int, int],
) -> int:
    """Test a group's eight boxes at once, and queue those that a sphere reaches. Returns their count.

    `corners` says where the boxes' low and high corners start in `nodes`, as eight numbers for each axis.
    `sphere` is a center and a squared radius. `ends` has the number of the group's first box, and the
    index of the queue's tail. The queue needs room for eight.
    """
    low_corners, high_corners = corners
    first_box, tail = ends
    squared_radius = sphere[3]
    count = 0
    for lane in range(BOXES_PER_GROUP):
        squared_distance = _squared_distance(nodes, low_corners + lane, high_corners + lane, sphere[:3])
        # Every box is written, and one that is out of reach is overwritten. That needs no branch.
        queue[tail + count] = first_box + lane
        count += squared_distance <= squared_radius
    return count


def push_near_points(
    nodes: Array, start: int, sphere: tuple[float, float, float, float], queue: Array, ends: tuple[int, int]
) -> int:
    """`push_near`, for a group of eight points, whose coordinates are in `nodes` from `start` on."""
    return push_near(nodes, (start, start), sphere, queue, ends)


def push_nearest_last(
    nodes: Array,
    corners: tuple[int, int],
    sphere: tuple[float, float, float, float],
    stack: Array,
    ends: tuple[int, int],
) -> int:
    """`push_near`, but the nearest box comes last, to be popped first. Of equals, that is the first lane."""
    low_corners, high_corners = corners
    first_box, top = ends
    nearest = -1
    least = sphere[3]
    for lane in range(BOXES_PER_GROUP - 1, -1, -1):
        squared_distance = _squared_distance(nodes, low_corners + lane, high_corners + lane, sphere[:3])
        if squared_distance <= least:
            least = squared_distance
            nearest = lane
    count = 0
    for lane in range(BOXES_PER_GROUP):
        squared_distance = _squared_distance(nodes, low_corners + lane, high_corners + lane, sphere[:3])
        if squared_distance <= sphere[3] and lane != nearest:
            stack[top + count] = first_box + lane
            count += 1
    stack[top + count] = first_box + nearest
    return count + (nearest >= 0)


def better_lanes(nodes: Array, start: int, point: V3, best: tuple[float, float]) -> int:
    """A bit for each point of a group that beats `best`, which is a squared distance and an index.

    To beat it is to be nearer to `point`, or as near and with a lower index.
    """
    least, lowest_index = best
    mask = 0
    for lane in range(BOXES_PER_GROUP):
        squared_distance = _squared_distance(nodes, start + lane, start + lane, point)
        wins_tie = squared_distance == least and nodes[start + INDEX_OFFSET + lane] < lowest_index
        if squared_distance < least or wins_tie:
            mask |= 1 << lane
    return mask


def least_squared_distance(nodes: Array, start: int, point: V3, lanes: int, excluded: int) -> float:
    """From `point` to those of a group that have a bit in `lanes`, but for the index `excluded`."""
    least = math.inf
    for lane in range(BOXES_PER_GROUP):
        squared_distance = _squared_distance(nodes, start + lane, start + lane, point)
        counts = (lanes >> lane) & 1 and nodes[start + INDEX_OFFSET + lane] != excluded
        if counts and squared_distance < least:
            least = squared_distance
    return least


def lowest_set_bit(mask: int) -> int:
    """The mask must not be 0."""
    bit = 0
    while not (mask >> bit) & 1:
        bit += 1
    return bit


def _squared_distance(nodes: Array, low: int, high: int, point: V3) -> float:
    """From a point to one lane's box."""
    total = 0.0
    for axis in range(3):
        row = BOXES_PER_GROUP * axis
        gap = gap_to(nodes[low + row], nodes[high + row], point[axis])
        total += gap * gap
    return total


def gap_to(low: float, high: float, coordinate: float) -> float:
    """How far a coordinate is outside an interval. It is NaN if the interval is."""
    below = low - coordinate
    above = coordinate - high
    larger = below if below > above else above
    return 0.0 if larger < 0.0 else larger
