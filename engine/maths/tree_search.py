"""Searching a `point_tree`. Compiled systems call these kernels, so they take only numbers and pointers."""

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
from engine.maths.simd import gap_to, push_near, push_near_points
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

STACK_SIZE = 80
"""The 32-bit words that `closest` needs, which is enough for eight boxes of every level."""


# The scratch array of `propose`, in 32-bit words: its state, its stack of boxes that are still to be opened,
# the groups of points for the next batch, and the batch. It begins with NOT_STARTED too.
_DEPTH = 0
CHOSEN = 1
_BATCH_SIZE = 2
_STACK = 3
_LEAVES = _STACK + STACK_SIZE
_LEAVES_PER_BATCH = 32
PROPOSALS = _LEAVES + _LEAVES_PER_BATCH + LANES
PROPOSING_SIZE = PROPOSALS + (_LEAVES_PER_BATCH + LANES) * LANES
NONE_ACCEPTED = -1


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

    A tie goes to the lowest index. The search is depth first, and `stack` holds the boxes that are still to
    be opened: each is its level, above the bits of its number.
    """
    point = (x, y, z)
    best = _Candidate(_squared_reach(radius), math.inf)
    level = int(nodes[TOP_LEVEL])
    group = 0
    depth = 0
    while True:
        # Look at a group's lanes. Its most promising box is kept on top of the stack, to be opened first.
        depth_before = depth
        best_box = _Candidate(math.inf, math.inf)
        for lane in range(LANES):
            number = group * LANES + lane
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


@kernel
def propose(
    nodes: FloatPointer, x: float, y: float, z: float, radius: float, accepted: int, scratch: IntPointer
) -> int:
    """One step in finding the nearest point within `radius` that the caller accepts.

    It writes a batch of places to `scratch` from PROPOSALS on, and returns their count. The caller goes
    through them until it accepts one, and calls again with that one's position in the batch, or else with
    NONE_ACCEPTED. Once the count is 0, `scratch[CHOSEN]` has the answer's place, or NO_POINT.

    No place is proposed again once the caller has looked at it.
    """
    point = (x, y, z)
    leaves_wanted = _LEAVES_PER_BATCH
    if scratch[_DEPTH] == NOT_STARTED:
        scratch[CHOSEN] = NO_POINT
        scratch[_STACK] = (int(nodes[TOP_LEVEL]) + 1) << hilbert.INDEX_BITS  # a box around the whole tree
        scratch[_DEPTH] = 1
        leaves_wanted = 1  # If one of the closest few is accepted, most of the rest need no looking at.

    count = 0
    if accepted != NONE_ACCEPTED:
        scratch[CHOSEN] = scratch[PROPOSALS + accepted]
        count = _keep_better(nodes, point, scratch, accepted + 1, scratch[_BATCH_SIZE])
    has_chosen = scratch[CHOSEN] != NO_POINT
    if has_chosen:
        best = _point_candidate(nodes, scratch[CHOSEN], point)
    else:
        best = _Candidate(_squared_reach(radius), math.inf)

    sphere = (x, y, z, best.squared_distance)
    while not count and scratch[_DEPTH]:
        for leaf in range(_LEAVES, _LEAVES + _list_leaves(nodes, point, best, leaves_wanted, scratch)):
            first_place = scratch[leaf] * LANES
            ends = (first_place, PROPOSALS + count)
            count += push_near_points(nodes, point_offset(first_place), sphere, scratch, ends)
        if has_chosen:  # The sphere still holds the chosen one's equals.
            count = _keep_better(nodes, point, scratch, 0, count)
    scratch[_BATCH_SIZE] = count
    return count


def _keep_better(nodes: Array, point: V3, scratch: Array, first: int, end: int) -> int:
    """Make a new batch, of those in a stretch of the present one that would beat the chosen point.

    The best of them is put first, since accepting that one settles the whole batch. Returns their count.
    """
    chosen = _point_candidate(nodes, scratch[CHOSEN], point)
    least = math.inf
    least_at = PROPOSALS
    tail = PROPOSALS
    for position in range(PROPOSALS + first, PROPOSALS + end):
        place = scratch[position]
        candidate = _point_candidate(nodes, place, point)
        if candidate.squared_distance < least:
            least = candidate.squared_distance
            least_at = tail
        scratch[tail] = place  # with no branch: the next place overwrites one that isn't wanted
        is_tied = candidate.squared_distance == chosen.squared_distance
        wins_tie = is_tied & (candidate.lowest_index < chosen.lowest_index)
        tail += (candidate.squared_distance < chosen.squared_distance) | wins_tie
    if least_at < tail:
        scratch[PROPOSALS], scratch[least_at] = scratch[least_at], scratch[PROPOSALS]
    return tail - PROPOSALS


def _point_candidate(nodes: Array, place: int, point: V3) -> _Candidate:
    """`_candidate_at` for level 0, which needs less work."""
    offset = point_offset(place)
    x = nodes[offset] - point[0]
    y = nodes[offset + LANES] - point[1]
    z = nodes[offset + 2 * LANES] - point[2]
    return _Candidate(x * x + y * y + z * z, nodes[offset + INDEX_ROW * LANES])


def _list_leaves(nodes: Array, point: V3, best: _Candidate, wanted: int, scratch: Array) -> int:
    """Open boxes until enough groups of points are listed that may beat `best`. Returns their count.

    The stack's entries are those of `closest`.
    """
    sphere = (point[0], point[1], point[2], best.squared_distance)
    has_chosen = best.lowest_index < math.inf
    top = _STACK + scratch[_DEPTH]
    count = 0
    while top > _STACK and count < wanted:
        top -= 1
        box_level = scratch[top] >> hilbert.INDEX_BITS
        group = scratch[top] & hilbert.INDEX_MASK
        if has_chosen and not _is_better(_candidate_at(nodes, box_level, group, point), best):
            continue
        level = box_level - 1
        low = level_start(nodes, level) + group * group_size(1)
        corners = (low, low + high_corner_offset(1))
        if level == 0:  # The whole tree is one group of points.
            scratch[_LEAVES] = group
            count = 1
        elif level == 1:
            count += push_near(nodes, corners, sphere, scratch, (group * LANES, _LEAVES + count))
        else:
            first_entry = (level << hilbert.INDEX_BITS) | (group * LANES)
            pushed = push_near(nodes, corners, sphere, scratch, (first_entry, top))
            if pushed > 1:
                _put_best_on_top(nodes, level, point, scratch, (top, top + pushed))
            top += pushed
    scratch[_DEPTH] = top - _STACK
    return count


def _put_best_on_top(nodes: Array, level: int, point: V3, scratch: Array, span: tuple[int, int]) -> None:
    """Of some entries at the top of the stack, have the nearest box opened first."""
    first, end = span
    least = math.inf
    least_at = first
    for position in range(first, end):
        box = _candidate_at(nodes, level, scratch[position] & hilbert.INDEX_MASK, point)
        if box.squared_distance < least:
            least = box.squared_distance
            least_at = position
    scratch[end - 1], scratch[least_at] = scratch[least_at], scratch[end - 1]
