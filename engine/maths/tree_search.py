"""Searching a `point_tree`. Compiled systems call these kernels, so they take only numbers and pointers.

A search for the nearest point goes a *block* at a time. That is 64 places in a row, so a *mask* of some of
them fits in one integer, with the first place in the lowest bit.
"""

import math
from typing import NamedTuple, TypeAlias

from engine.compiler.runtime import float_bits, float_from_bits, kernel
from engine.compiler.runtime.arrays import FloatPointer, IntPointer
from engine.maths import hilbert
from engine.maths.point_tree import (
    INDEX_ROW,
    LANES,
    NO_POINT,
    TOP_LEVEL,
    group_size,
    high_corner_offset,
    lane_offset,
    level_start,
    point_offset,
)
from engine.maths.simd import (
    better_lanes,
    gap_to,
    least_squared_distance,
    lowest_set_bit,
    push_near,
    push_near_points,
    push_nearest_last,
)
from engine.maths.vec import V3, Array

_Sphere: TypeAlias = tuple[float, float, float, float]
"""A center, and the square of a radius."""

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

# The stack of a search for the nearest, in 32-bit words: its depth, which begins as NOT_STARTED, and then
# the boxes that are still to be opened. Each is its level, above the bits of its number.
_DEPTH = 0
_STACK_BOTTOM = 1
STACK_SIZE = _STACK_BOTTOM + (_MOST_LEVELS + 1) * LANES

# The best point so far, in floats.
_BEST_SQUARED_DISTANCE = 0
_BEST_INDEX = 1
BEST_PLACE = 2
BEST_SIZE = 3

BLOCK_SIZE = LANES * LANES
NO_BLOCK = -1
_BLOCK_LEVEL = 2
"""A box of this level holds one block."""
_WHOLE_BLOCK = -1
"""The mask with every bit set."""
_GROUP_MASK = (1 << LANES) - 1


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
    top = int(nodes[TOP_LEVEL])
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


def _queue_lanes_in_reach(nodes: Array, level: int, sphere: _Sphere, scratch: Array) -> int:
    """Take groups off a level's queue, and fill the queue below with their lanes that the sphere reaches.

    It stops when the one is empty or the other is nearly full, and returns the number of lanes.
    """
    head = int(scratch[_HEADS + level])
    tail = int(scratch[_TAILS + level])
    start = level_start(nodes, level)
    size = group_size(level)
    high_offset = high_corner_offset(level)
    count = 0
    while head < tail and count <= _QUEUE_SIZE - LANES:
        group = int(scratch[_queue_start(level) + head])
        low = start + group * size
        first_lane = group * LANES
        queue_end = _queue_start(level - 1) + count
        if level:
            count += push_near(nodes, (low, low + high_offset), sphere, scratch, (first_lane, queue_end))
        else:
            count += push_near_points(nodes, low, sphere, scratch, (first_lane, queue_end))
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
    low = lane_offset(nodes, level, number)
    high = low + high_corner_offset(level)
    x = gap_to(nodes[low], nodes[high], point[0])
    y = gap_to(nodes[low + LANES], nodes[high + LANES], point[1])
    z = gap_to(nodes[low + 2 * LANES], nodes[high + 2 * LANES], point[2])
    return _Candidate(x * x + y * y + z * z, nodes[low + INDEX_ROW * LANES])


@kernel
def closest(
    nodes: FloatPointer, x: float, y: float, z: float, radius: float, excluded: int, stack: IntPointer
) -> int:
    """The index of the nearest point within `radius`, other than `excluded`, or NO_POINT.

    A tie goes to the lowest index.
    """
    point = (x, y, z)
    best = _Candidate(_squared_reach(radius), math.inf)
    _start_stack(nodes, stack)
    while True:
        block = _open_next_block(nodes, point, best, stack)
        if block == NO_BLOCK:
            return int(best.lowest_index) if best.lowest_index < math.inf else NO_POINT
        place = _best_in_block(nodes, point, best, block, _WHOLE_BLOCK, excluded)
        if place != NO_POINT:
            best = _candidate_at(nodes, 0, place, point)


# A search with a filter is driven by its caller, through the next three kernels.


@kernel
def next_block(
    nodes: FloatPointer, x: float, y: float, z: float, radius: float, best: FloatPointer, stack: IntPointer
) -> int:
    """The next block that may hold a point within `radius` which beats the best so far, or NO_BLOCK.

    After the last, `best[BEST_PLACE]` is the answer's place, or NO_POINT.
    """
    if stack[_DEPTH] == NOT_STARTED:
        _start_stack(nodes, stack)
        best[_BEST_SQUARED_DISTANCE] = _squared_reach(radius)
        best[_BEST_INDEX] = math.inf
        best[BEST_PLACE] = NO_POINT
    return _open_next_block(nodes, (x, y, z), _read_best(best), stack)


@kernel
def contenders(nodes: FloatPointer, x: float, y: float, z: float, best: FloatPointer, block: int) -> int:
    """The mask of a block's points that would beat the best so far."""
    return _mask_of_better(nodes, (x, y, z), _read_best(best), block)


@kernel
def accept(
    nodes: FloatPointer,
    x: float,
    y: float,
    z: float,
    best: FloatPointer,
    block: int,
    mask: int,
    excluded: int,
) -> int:
    """Update `best` with the points in a mask, but for the index `excluded`. Returns whether it changed."""
    point = (x, y, z)
    place = _best_in_block(nodes, point, _read_best(best), block, mask, excluded)
    if place == NO_POINT:
        return 0
    winner = _candidate_at(nodes, 0, place, point)
    best[_BEST_SQUARED_DISTANCE] = winner.squared_distance
    best[_BEST_INDEX] = winner.lowest_index
    best[BEST_PLACE] = place
    return 1


def _read_best(best: Array) -> _Candidate:
    return _Candidate(best[_BEST_SQUARED_DISTANCE], best[_BEST_INDEX])


def _start_stack(nodes: Array, stack: Array) -> None:
    """It starts with a box around the whole tree, which is not stored and is never tested."""
    stack[_STACK_BOTTOM] = (int(nodes[TOP_LEVEL]) + 1) << hilbert.INDEX_BITS
    stack[_DEPTH] = 1


def _open_next_block(nodes: Array, point: V3, best: _Candidate, stack: Array) -> int:
    """Go depth first, and nearest first, to the next block whose box could hold a better point."""
    sphere = (point[0], point[1], point[2], best.squared_distance)
    has_found_one = best.lowest_index < math.inf
    top = _STACK_BOTTOM + stack[_DEPTH]
    while top > _STACK_BOTTOM:
        top -= 1
        box_level = stack[top] >> hilbert.INDEX_BITS
        group = int(stack[top] & hilbert.INDEX_MASK)  # A box's number is that of its group below.
        if has_found_one and not _is_better(_candidate_at(nodes, box_level, group, point), best):
            continue
        if box_level <= _BLOCK_LEVEL:
            stack[_DEPTH] = top - _STACK_BOTTOM
            return group
        level = box_level - 1
        low = level_start(nodes, level) + group * group_size(_BLOCK_LEVEL)
        corners = (low, low + high_corner_offset(_BLOCK_LEVEL))
        first_entry = (level << hilbert.INDEX_BITS) | (group * LANES)
        top += push_nearest_last(nodes, corners, sphere, stack, (first_entry, top))
    stack[_DEPTH] = 0
    return NO_BLOCK


def _groups_in_block(nodes: Array, block: int) -> int:
    """Only the last block may have fewer than eight."""
    total = (level_start(nodes, 1) - level_start(nodes, 0)) // group_size(0)
    return min(LANES, total - block * LANES)


def _mask_of_better(nodes: Array, point: V3, best: _Candidate, block: int) -> int:
    mask = 0
    for group in range(_groups_in_block(nodes, block)):
        start = point_offset(block * BLOCK_SIZE + group * LANES)
        mask |= better_lanes(nodes, start, point, best) << (group * LANES)
    return mask


def _best_in_block(nodes: Array, point: V3, best: _Candidate, block: int, mask: int, excluded: int) -> int:
    """The place of the best point in a mask, if it beats `best`, and otherwise NO_POINT."""
    least = math.inf
    for group in range(_groups_in_block(nodes, block)):
        start = point_offset(block * BLOCK_SIZE + group * LANES)
        lanes = (mask >> (group * LANES)) & _GROUP_MASK
        least = min(least, least_squared_distance(nodes, start, point, lanes, excluded))
    if least > best.squared_distance:
        return NO_POINT

    # Of those at just that distance, the lowest index wins.
    lowest_index = best.lowest_index if least == best.squared_distance else math.inf
    tied = mask & _mask_of_better(nodes, point, _Candidate(least, lowest_index), block)
    winner = NO_POINT
    while tied:
        bit = lowest_set_bit(tied)
        tied ^= 1 << bit
        place = block * BLOCK_SIZE + bit
        index = nodes[point_offset(place) + INDEX_ROW * LANES]
        if index < lowest_index and index != excluded:
            lowest_index = index
            winner = place
    return winner
