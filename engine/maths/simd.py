"""The inner loops that the compiler writes with SIMD instructions, in `lowering.simd`.

These plain forms give the same bits, and are the ones compiled when bounds are checked.
"""

from typing import TypeAlias

from engine.maths import affine, quat, vec
from engine.maths.vec import Array

FourRows: TypeAlias = tuple[int, int, int, int]

BOXES_PER_GROUP = 8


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
        squared_distance = 0.0
        for axis in range(3):
            index = BOXES_PER_GROUP * axis + lane
            gap = gap_to(nodes[low_corners + index], nodes[high_corners + index], sphere[axis])
            squared_distance += gap * gap
        # Every box is written, and one that is out of reach is overwritten. That needs no branch.
        queue[tail + count] = first_box + lane
        count += squared_distance <= squared_radius
    return count


def push_near_points(
    nodes: Array, start: int, sphere: tuple[float, float, float, float], queue: Array, ends: tuple[int, int]
) -> int:
    """`push_near`, for a group of eight points, whose coordinates are in `nodes` from `start` on."""
    return push_near(nodes, (start, start), sphere, queue, ends)


def gap_to(low: float, high: float, coordinate: float) -> float:
    """How far a coordinate is outside an interval. It is NaN if the interval is."""
    below = low - coordinate
    above = coordinate - high
    larger = below if below > above else above
    return 0.0 if larger < 0.0 else larger
