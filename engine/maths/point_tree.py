"""A spatial index of points: a packed R-tree along a Hilbert curve, with eight branches to a node.

Its boxes fit the points wherever they are, so it suits clumps, strays and any radius alike. `tree_search`
has the searches.

A point's *index* is its row in the array that was indexed. Its *place* is its rank along the curve.

The tree is one array of floats. A header has the number of the top level, and then where each level starts.
A level is a series of *groups*. A group has eight *lanes*, and is stored in rows of eight numbers, so that
vector instructions can test all of its lanes at once:

- In level 0, a lane is a point. The rows are x, y, z and the index.
- In each level above, a lane is the box around one group of the level below. The rows are the low corner's
  x, y and z, the lowest index in the box, and the high corner's x, y and z.

A lane that is not used holds NaN, which is near nothing.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.errors import require
from engine.maths import hilbert
from engine.maths.vec import Array

MAX_POINTS = 1 << hilbert.INDEX_BITS
NO_POINT = -1
"""An index that no point has."""
_FEW_POINTS = 1000
"""For this many or fewer, a tree is built by one kernel, since calling each step would cost too much."""

# The header
TOP_LEVEL = 0
_LEVEL_STARTS = 1
_HEADER_SIZE = 16

# The groups
_LANE_BITS = 3
LANES = 1 << _LANE_BITS
INDEX_ROW = 3
_POINT_ROWS = 4
_HIGH_CORNER_ROW = 4
_BOX_ROWS = 7


class PointTree(NamedTuple):
    """The result of `build`."""

    nodes: Array
    order: Array
    """The index of the point at each place. Any point that is not finite comes after all that are."""


def level_start(nodes: Array, level: int) -> int:
    return int(nodes[_LEVEL_STARTS + level])


def group_size(level: int) -> int:
    return _BOX_ROWS * LANES if level else _POINT_ROWS * LANES


def high_corner_offset(level: int) -> int:
    """How far a lane's high corner is stored after its low one. A point is both of its own corners."""
    return _HIGH_CORNER_ROW * LANES if level else 0


def lane_offset(nodes: Array, level: int, number: int) -> int:
    """Where the first row has a point or a box, given its number in its level."""
    group = number >> _LANE_BITS
    lane = number & (LANES - 1)
    return level_start(nodes, level) + group * group_size(level) + lane


# Building


def build(points: Array) -> PointTree:
    """Index an array of the shape (N, 3). The same points in the same order always give the same tree."""
    return TreeBuilder(len(points)).build(points)


class TreeBuilder:
    """Builds trees for a fixed number of points. Each overwrites the one before, which saves allocating."""

    def __init__(self, count: int) -> None:
        require(count <= MAX_POINTS, f"a search can cover {MAX_POINTS:,} points, not {count:,}")
        self._workspace = hilbert.workspace_for(count)
        size = _write_header(np.empty(_HEADER_SIZE), count)
        self._tree = PointTree(np.empty(size), np.empty(count, np.int32))

    def build(self, points: Array) -> PointTree:
        """See `point_tree.build`."""
        nodes, order = self._tree
        if len(points) <= _FEW_POINTS:
            _build_in_one_call(points, self._workspace, nodes, order)
            return self._tree
        finite_count = hilbert.sort_keys(points, self._workspace)
        keys = self._workspace.keys
        in_parallel(_fill_points, 0, len(keys), points, keys, finite_count, nodes, order)
        _finish_levels(nodes, finite_count)
        return self._tree


@kernel
def _build_in_one_call(points: FloatRows, workspace: hilbert.Workspace, nodes: Floats, order: Ints) -> None:
    finite_count = hilbert.sort_keys_in_kernel(points, workspace)
    _fill_points(0, len(points), points, workspace.keys, finite_count, nodes, order)
    _finish_levels(nodes, finite_count)


@kernel
def _write_header(nodes: Floats, point_count: int) -> int:
    """Returns the length of the whole tree. After the top level's start, the header has its end."""
    level = 0
    start = _HEADER_SIZE
    group_count = max(1, _groups_for(point_count))
    while True:
        nodes[_LEVEL_STARTS + level] = start
        start += group_count * group_size(level)
        if group_count == 1:
            break
        group_count = _groups_for(group_count)
        level += 1
    nodes[TOP_LEVEL] = level
    nodes[_LEVEL_STARTS + level + 1] = start
    return start


def _groups_for(lane_count: int) -> int:
    return (lane_count + LANES - 1) >> _LANE_BITS


def point_offset(place: int) -> int:
    """`lane_offset` for level 0, which needs no header."""
    return _HEADER_SIZE + (place >> _LANE_BITS) * group_size(0) + (place & (LANES - 1))


@kernel
def _fill_points(
    first: int, end: int, points: FloatRows, keys: Longs, finite_count: int, nodes: Floats, order: Ints
) -> None:
    points = with_width(points, 3)
    for place in range(first, end):
        index = keys[place] & hilbert.INDEX_MASK
        order[place] = index
        if place < finite_count:
            offset = point_offset(place)
            for axis in range(3):
                nodes[offset + axis * LANES] = points[index, axis]
            nodes[offset + INDEX_ROW * LANES] = index


@kernel
def _finish_levels(nodes: Floats, finite_count: int) -> None:
    """Fill in all but the points: the header, the lanes that no point uses, and the boxes."""
    _write_header(nodes, finite_count)
    lane_count = (level_start(nodes, 1) - level_start(nodes, 0)) // _POINT_ROWS
    for place in range(finite_count, lane_count):
        for row in range(_POINT_ROWS):
            nodes[point_offset(place) + row * LANES] = math.nan
    for level in range(1, int(nodes[TOP_LEVEL]) + 1):
        _fill_boxes(nodes, level)


def _fill_boxes(nodes: Array, level: int) -> None:
    """Make a box for each group of the level below."""
    start = level_start(nodes, level)
    lane_count = (level_start(nodes, level + 1) - start) // _BOX_ROWS
    for box in range(lane_count):
        offset = lane_offset(nodes, level, box)
        group_below = level_start(nodes, level - 1) + box * group_size(level - 1)
        if group_below < start:
            for row in range(_HIGH_CORNER_ROW):  # the low corner and the index
                nodes[offset + row * LANES] = _least_in_row(nodes, group_below + row * LANES)
            high_corners = group_below + high_corner_offset(level - 1)
            for axis in range(3):
                greatest = _greatest_in_row(nodes, high_corners + axis * LANES)
                nodes[offset + (_HIGH_CORNER_ROW + axis) * LANES] = greatest
        else:
            for row in range(_BOX_ROWS):
                nodes[offset + row * LANES] = math.nan


def _least_in_row(nodes: Array, offset: int) -> float:
    """Unused lanes are ignored, since no comparison with NaN is true."""
    least: float = nodes[offset]
    for lane in range(1, LANES):
        if nodes[offset + lane] < least:
            least = nodes[offset + lane]
    return least


def _greatest_in_row(nodes: Array, offset: int) -> float:
    greatest: float = nodes[offset]
    for lane in range(1, LANES):
        if nodes[offset + lane] > greatest:
            greatest = nodes[offset + lane]
    return greatest
