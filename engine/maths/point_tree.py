"""A spatial index of points: a packed R-tree along a Hilbert curve, with eight branches to a node.

Its boxes fit the points wherever they are, so it suits clumps, strays and any radius alike.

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

from engine.compiler.runtime import float_bits, float_from_bits, kernel, with_width
from engine.compiler.runtime.arrays import FloatPointer, FloatRows, Floats, IntPointer, Ints, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.errors import require
from engine.maths import hilbert
from engine.maths.simd import gap_to, push_near
from engine.maths.vec import V3, Array

MAX_POINTS = 1 << hilbert.INDEX_BITS
NO_POINT = -1
"""An index that no point has."""
_FEW_POINTS = 1000
"""For this many or fewer, a tree is built by one kernel, since calling each step would cost too much."""

# The header
_TOP_LEVEL = 0
_LEVEL_STARTS = 1
_HEADER_SIZE = 16

# The groups
_LANE_BITS = 3
_LANES = 1 << _LANE_BITS
_INDEX_ROW = 3
_POINT_ROWS = 4
_HIGH_CORNER_ROW = 4
_BOX_ROWS = 7

# The scratch array of a `search`, in 32-bit words: its present level, the head and the tail of each level's
# queue of groups to look at, and then the queues. The results are the queue under that of level 0.
_PRESENT_LEVEL = 0
_HEADS = 1
_TAILS = 16
RESULTS = 32
_QUEUE_SIZE = 128
_MOST_LEVELS = 8
SCRATCH_SIZE = RESULTS + (1 + _MOST_LEVELS) * _QUEUE_SIZE
NOT_STARTED = -1
"""Put this in the first word of a scratch array to begin a search."""

STACK_SIZE = 80
"""The 32-bit words that `closest` needs, which is enough for eight boxes of every level."""


class PointTree(NamedTuple):
    """The result of `build`."""

    nodes: Array
    order: Array
    """The index of the point at each place. Any point that is not finite comes after all that are."""


def _level_start(nodes: Array, level: int) -> int:
    return int(nodes[_LEVEL_STARTS + level])


def _group_size(level: int) -> int:
    return _BOX_ROWS * _LANES if level else _POINT_ROWS * _LANES


def _high_corner_offset(level: int) -> int:
    """How far a lane's high corner is stored after its low one. A point is both of its own corners."""
    return _HIGH_CORNER_ROW * _LANES if level else 0


def _lane_offset(nodes: Array, level: int, number: int) -> int:
    """Where the first row has a point or a box, given its number in its level."""
    group = number >> _LANE_BITS
    lane = number & (_LANES - 1)
    return _level_start(nodes, level) + group * _group_size(level) + lane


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
        start += group_count * _group_size(level)
        if group_count == 1:
            break
        group_count = _groups_for(group_count)
        level += 1
    nodes[_TOP_LEVEL] = level
    nodes[_LEVEL_STARTS + level + 1] = start
    return start


def _groups_for(lane_count: int) -> int:
    return (lane_count + _LANES - 1) >> _LANE_BITS


def _point_offset(place: int) -> int:
    """`_lane_offset` for level 0, which needs no header."""
    return _HEADER_SIZE + (place >> _LANE_BITS) * _group_size(0) + (place & (_LANES - 1))


@kernel
def _fill_points(
    first: int, end: int, points: FloatRows, keys: Longs, finite_count: int, nodes: Floats, order: Ints
) -> None:
    points = with_width(points, 3)
    for place in range(first, end):
        index = keys[place] & hilbert.INDEX_MASK
        order[place] = index
        if place < finite_count:
            offset = _point_offset(place)
            for axis in range(3):
                nodes[offset + axis * _LANES] = points[index, axis]
            nodes[offset + _INDEX_ROW * _LANES] = index


@kernel
def _finish_levels(nodes: Floats, finite_count: int) -> None:
    """Fill in all but the points: the header, the lanes that no point uses, and the boxes."""
    _write_header(nodes, finite_count)
    lane_count = (_level_start(nodes, 1) - _level_start(nodes, 0)) // _POINT_ROWS
    for place in range(finite_count, lane_count):
        for row in range(_POINT_ROWS):
            nodes[_point_offset(place) + row * _LANES] = math.nan
    for level in range(1, int(nodes[_TOP_LEVEL]) + 1):
        _fill_boxes(nodes, level)


def _fill_boxes(nodes: Array, level: int) -> None:
    """Make a box for each group of the level below."""
    start = _level_start(nodes, level)
    lane_count = (_level_start(nodes, level + 1) - start) // _BOX_ROWS
    for box in range(lane_count):
        offset = _lane_offset(nodes, level, box)
        group_below = _level_start(nodes, level - 1) + box * _group_size(level - 1)
        if group_below < start:
            for row in range(_HIGH_CORNER_ROW):  # the low corner and the index
                nodes[offset + row * _LANES] = _least_in_row(nodes, group_below + row * _LANES)
            high_corners = group_below + _high_corner_offset(level - 1)
            for axis in range(3):
                greatest = _greatest_in_row(nodes, high_corners + axis * _LANES)
                nodes[offset + (_HIGH_CORNER_ROW + axis) * _LANES] = greatest
        else:
            for row in range(_BOX_ROWS):
                nodes[offset + row * _LANES] = math.nan


def _least_in_row(nodes: Array, offset: int) -> float:
    """Unused lanes are ignored, since no comparison with NaN is true."""
    least: float = nodes[offset]
    for lane in range(1, _LANES):
        if nodes[offset + lane] < least:
            least = nodes[offset + lane]
    return least


def _greatest_in_row(nodes: Array, offset: int) -> float:
    greatest: float = nodes[offset]
    for lane in range(1, _LANES):
        if nodes[offset + lane] > greatest:
            greatest = nodes[offset + lane]
    return greatest


# Searching. Compiled systems call `search` and `closest` too, so they take only numbers and pointers.


def _squared_reach(radius: float) -> float:
    """The largest square whose root is at most `radius`, so that a search agrees with `distance` exactly."""
    if not radius >= 0.0:
        return -1.0
    square = radius * radius
    if math.sqrt(square) > radius:
        return _adjacent_float(square, -1)
    for _ in range(2):  # up to three floats can have the same root
        above = _adjacent_float(square, 1)
        if math.sqrt(above) <= radius:
            square = above
    return square


def _adjacent_float(value: float, step: int) -> float:
    return float_from_bits(float_bits(value) + step)


def _queue_start(level: int) -> int:
    return RESULTS + (level + 1) * _QUEUE_SIZE


@kernel
def search(nodes: FloatPointer, x: float, y: float, z: float, radius: float, scratch: IntPointer) -> int:
    """Find the next batch of places within `radius` of a point, and return its size, which is 0 at the end.

    The places are written to `scratch` from RESULTS on, and come in order. The rest of `scratch` carries the
    search from one call to the next. See NOT_STARTED.
    """
    top = int(nodes[_TOP_LEVEL])
    level = int(scratch[_PRESENT_LEVEL])
    if level > top:
        return 0
    if level < 0:  # not started, so queue the top level's only group
        level = top
        scratch[_HEADS + top] = 0
        scratch[_TAILS + top] = 1
        scratch[_queue_start(top)] = 0

    sphere = (x, y, z, _squared_reach(radius))
    count = 0
    while level <= top and not count:
        while level:
            queued = _queue_lanes_in_reach(nodes, level, sphere, scratch)
            level -= 1
            scratch[_HEADS + level] = 0
            scratch[_TAILS + level] = queued
        count = _queue_lanes_in_reach(nodes, 0, sphere, scratch)
        while level <= top and scratch[_HEADS + level] == scratch[_TAILS + level]:
            level += 1  # this level's queue is used up, so go back to the one above
    scratch[_PRESENT_LEVEL] = level
    return count


def _queue_lanes_in_reach(
    nodes: Array, level: int, sphere: tuple[float, float, float, float], scratch: Array
) -> int:
    """Take groups off a level's queue, and fill the queue below with their lanes that the sphere reaches.

    It stops when the one is empty or the other is nearly full, and returns the number of lanes.
    """
    head = int(scratch[_HEADS + level])
    tail = int(scratch[_TAILS + level])
    start = _level_start(nodes, level)
    group_size = _group_size(level)
    high_offset = _high_corner_offset(level)
    count = 0
    while head < tail and count <= _QUEUE_SIZE - _LANES:
        group = int(scratch[_queue_start(level) + head])
        low = start + group * group_size
        first_lane = group * _LANES
        queue_end = _queue_start(level - 1) + count
        count += push_near(nodes, (low, low + high_offset), sphere, scratch, (first_lane, queue_end))
        head += 1
    scratch[_HEADS + level] = head
    return count


class _Candidate(NamedTuple):
    """A point, or the best that any point in a box could be."""

    squared_distance: float
    lowest_index: float


def _is_better(candidate: _Candidate, other: _Candidate) -> bool:
    """Whether it is nearer, or as near and with a lower index. One from an unused lane never is."""
    if candidate.squared_distance < other.squared_distance:
        return True
    return (
        candidate.squared_distance == other.squared_distance and candidate.lowest_index < other.lowest_index
    )


def _candidate_at(nodes: Array, level: int, number: int, point: V3) -> _Candidate:
    low = _lane_offset(nodes, level, number)
    high = low + _high_corner_offset(level)
    x = gap_to(nodes[low], nodes[high], point[0])
    y = gap_to(nodes[low + _LANES], nodes[high + _LANES], point[1])
    z = gap_to(nodes[low + 2 * _LANES], nodes[high + 2 * _LANES], point[2])
    return _Candidate(x * x + y * y + z * z, nodes[low + _INDEX_ROW * _LANES])


@kernel
def closest(
    nodes: FloatPointer, x: float, y: float, z: float, radius: float, excluded: int, stack: IntPointer
) -> int:
    """The index of the nearest point within `radius`, other than `excluded`, or NO_POINT.

    A tie goes to the lowest index. The search is depth first, and `stack` holds the boxes that are still to
    be opened: each is its level, above the bits of its number.
    """
    point = (x, y, z)
    best = _Candidate(_squared_reach(radius), math.inf)
    level = int(nodes[_TOP_LEVEL])
    group = 0
    depth = 0
    while True:
        # Look at a group's lanes. Its most promising box is kept on top of the stack, to be opened first.
        depth_before = depth
        best_box = _Candidate(math.inf, math.inf)
        for lane in range(_LANES):
            number = group * _LANES + lane
            candidate = _candidate_at(nodes, level, number, point)
            if not _is_better(candidate, best):
                continue
            if level == 0:
                if candidate.lowest_index != excluded:
                    best = candidate
                continue
            entry = (level << hilbert.INDEX_BITS) | number
            if depth > depth_before and not _is_better(candidate, best_box):
                stack[depth] = stack[depth - 1]
                stack[depth - 1] = entry
            else:
                stack[depth] = entry
                best_box = candidate
            depth += 1

        # Open the next box that could still hold a better point. Its number is that of its group below.
        while True:
            if not depth:
                return int(best.lowest_index) if best.lowest_index < math.inf else NO_POINT
            depth -= 1
            box_level = stack[depth] >> hilbert.INDEX_BITS
            group = stack[depth] & hilbert.INDEX_MASK
            level = box_level - 1
            if _is_better(_candidate_at(nodes, box_level, group, point), best):
                break
