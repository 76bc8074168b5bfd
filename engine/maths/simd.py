"""Two inner loops that the compiler writes with vector instructions, in `lowering.simd`.

These plain forms give the same bits, and are the ones compiled when bounds are checked.
"""

from typing import TypeAlias

from engine.maths import affine, quat, vec
from engine.maths.vec import Array

FourRows: TypeAlias = tuple[int, int, int, int]


def compose_four(columns: tuple[Array, Array, Array, Array], rows: FourRows, parents: FourRows) -> bool:
    """For four rows at once: world[row] = compose(position, rotation, scale) @ world[parent].

    `columns` are those four arrays. A parent of 0 is none. Returns whether all four results are finite.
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
    """Test a group's eight boxes at once, and put those in reach on a queue. Returns their count.

    `corners` has where its low and high corners are, `sphere` ends with the squared reach, and `ends` has
    the number of its first box and the queue's tail. The queue needs room for eight.
    """
    low, high = corners
    first, tail = ends
    count = 0
    for lane in range(8):
        square = 0.0
        for axis in range(3):
            gap = gap_to(nodes[low + 8 * axis + lane], nodes[high + 8 * axis + lane], sphere[axis])
            square += gap * gap
        queue[tail + count] = first + lane
        count += square <= sphere[3]
    return count


def gap_to(low: float, high: float, place: float) -> float:
    """How far a place is outside a span. It is NaN if the span is."""
    larger = low - place if low - place > place - high else place - high
    return 0.0 if larger < 0.0 else larger
