"""An index of points: a packed R-tree, with eight branches to a node, along a Hilbert curve.

Its boxes fit the points wherever they are, so clumps, strays and any radius suit it alike.
The tree is one array. It starts with its top level's number, and where each level begins. Level 0 has
the points in groups of eight: eight x, eight y, eight z and eight indices. Each level above has a box
for each group below, in groups of eight too: three rows of low corners, the lowest indices, and three
rows of high corners. A place that is not used holds NaN, which is near nothing.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.compiler.runtime import float_bits, float_from_bits, kernel, with_width
from engine.compiler.runtime.arrays import FloatPointer, FloatRows, Floats, IntPointer, Ints, Longs
from engine.errors import require
from engine.maths.simd import gap_to, push_near
from engine.maths.vec import Array

MAX_POINTS = 1 << 24
_HEADER, _POINTS, _BOXES = 16, 32, 56
_ROOM = 128
FOUND = 32
"""Where a search's scratch has the places that it found."""
SCRATCH = FOUND + 9 * _ROOM
"""32-bit words for one search: its level, each level's head and tail, and each level's queue."""


class PointTree(NamedTuple):
    nodes: Array
    order: Array
    """The index of the point at each place in the tree. Any that is not finite comes after them all."""


def build(points: Array) -> PointTree:
    """The same points in the same order give the same tree."""
    require(len(points) <= MAX_POINTS, f"a search can cover {MAX_POINTS:,} points, not {len(points):,}")
    keys = np.empty(len(points), np.int64)
    count = _start(points, keys)
    waiting, spare = np.empty(len(points) // 8 + 2, np.int64), np.empty(count, np.int64)
    _curve_keys(points, keys[:count])
    keys[:count].sort()
    _split_clumps(points, keys[:count], spare, waiting, np.empty(1024, np.int64))
    groups = [max(1, -(-count // 8))]
    while groups[-1] > 1:
        groups.append(-(-groups[-1] // 8))
    starts = np.cumsum([_HEADER, groups[0] * _POINTS, *(each * _BOXES for each in groups[1:])])
    nodes, order = np.empty(starts[-1]), np.empty(len(points), np.int32)
    nodes[0], nodes[1 : len(starts) + 1] = len(groups) - 1, starts
    _fill(points, keys, count, nodes, order)
    return PointTree(nodes, order)


# Building. A key has a place on the curve above 24 bits of a point's index.

_INDEX = MAX_POINTS - 1


@kernel
def _start(points: FloatRows, keys: Longs) -> int:
    points, count, last = with_width(points, 3), 0, len(keys)
    for i in range(len(keys)):
        if math.isfinite(points[i, 0] * 0.0 + points[i, 1] * 0.0 + points[i, 2] * 0.0):
            keys[count] = i
            count += 1
        else:
            last -= 1
            keys[last] = i
    return count


def _spread(bits: Any) -> Any:
    """Ten bits, with two zeros after each."""
    bits = (bits | bits << 16) & 0x030000FF
    bits = (bits | bits << 8) & 0x0300F00F
    bits = (bits | bits << 4) & 0x030C30C3
    return (bits | bits << 2) & 0x09249249


def _hilbert(x: Any, y: Any, z: Any) -> Any:
    """Skilling's transform, with no branches so that several points go through it at once."""
    for bit in range(9, 0, -1):
        below = (1 << bit) - 1
        x ^= below & -(x >> bit & 1)
        high = -(y >> bit & 1)
        swap = (x ^ y) & below & ~high
        x, y = x ^ (below & high | swap), y ^ swap
        high = -(z >> bit & 1)
        swap = (x ^ z) & below & ~high
        x, z = x ^ (below & high | swap), z ^ swap
    y ^= x
    z ^= y
    flip = z >> 1
    for shift in (1, 2, 4, 8):
        flip ^= flip >> shift
    return _spread(x ^ flip) << 2 | _spread(y ^ flip) << 1 | _spread(z ^ flip)


@kernel
def _curve_keys(points: FloatRows, keys: Longs) -> None:
    """Place some points on a curve through the cube that just holds them."""
    points = with_width(points, 3)
    x0 = y0 = z0 = math.inf
    x1 = y1 = z1 = -math.inf
    for key in keys:
        i = key & _INDEX
        x0, y0, z0 = min(x0, points[i, 0]), min(y0, points[i, 1]), min(z0, points[i, 2])
        x1, y1, z1 = max(x1, points[i, 0]), max(y1, points[i, 1]), max(z1, points[i, 2])
    scale = 1023.99 / max(x1 * 0.5 - x0 * 0.5, y1 * 0.5 - y0 * 0.5, z1 * 0.5 - z0 * 0.5, 1e-300)
    for k in range(len(keys)):
        i = keys[k] & _INDEX
        x = int((points[i, 0] * 0.5 - x0 * 0.5) * scale)
        y = int((points[i, 1] * 0.5 - y0 * 0.5) * scale)
        z = int((points[i, 2] * 0.5 - z0 * 0.5) * scale)
        keys[k] = (x << 20 | y << 10 | z) << 24 | i
    for k in range(len(keys)):
        cell = keys[k] >> 24
        keys[k] = _hilbert(cell >> 20, cell >> 10 & 1023, cell & 1023) << 24 | keys[k] & _INDEX


@kernel
def _split_clumps(points: FloatRows, keys: Longs, spare: Longs, waiting: Longs, counts: Longs) -> None:
    """Give each run of many points in one cell a finer curve of its own, and so on."""
    waiting[0], depth = len(keys), 1
    while depth:
        depth -= 1
        first, end = waiting[depth] >> 32, waiting[depth] & 0xFFFFFFFF
        start = first
        for k in range(first + 1, end + 1):
            if k < end and keys[k] >> 24 == keys[start] >> 24:
                continue
            if 24 < k - start < end - first:
                _curve_keys(points, keys[start:k])
                _sort(keys[start:k], spare, counts)
                waiting[depth] = start << 32 | k
                depth += 1
            start = k


def _sort(keys: Array, spare: Array, counts: Array) -> None:
    """A radix sort by place on the curve, which keeps ties in order."""
    bits = 6 if len(keys) < 1024 else 10
    for shift in range(24, 54, bits):
        mask, total = (1 << bits) - 1, 0
        for digit in range(mask + 1):
            counts[digit] = 0
        for key in keys:
            counts[key >> shift & mask] += 1
        for digit in range(mask + 1):
            counts[digit], total = total, total + counts[digit]
        for key in keys:
            spare[counts[key >> shift & mask]] = key
            counts[key >> shift & mask] += 1
        for k in range(len(keys)):
            keys[k] = spare[k]


@kernel
def _fill(points: FloatRows, keys: Longs, count: int, nodes: Floats, order: Ints) -> None:
    points = with_width(points, 3)
    for place in range(len(keys)):
        order[place] = keys[place] & _INDEX
    for place in range((int(nodes[2]) - _HEADER) // 4):
        at = _HEADER + (place >> 3) * _POINTS + (place & 7)
        for k in range(4):
            value = math.nan
            if place < count:
                value = points[order[place], k] if k < 3 else order[place]
            nodes[at + 8 * k] = value
    for level in range(1, int(nodes[0]) + 1):
        below, start, end = int(nodes[level]), int(nodes[level + 1]), int(nodes[level + 2])
        size, high = (_POINTS, 0) if level == 1 else (_BOXES, 32)
        for group in range((end - start) // 7):
            at, source = start + (group >> 3) * _BOXES + (group & 7), below + group * size
            for k in range(7):
                value = math.nan
                if source < start:
                    row = source + 8 * k if k < 4 else source + high + 8 * (k - 4)
                    value = nodes[row]
                    for lane in range(1, 8):
                        new = nodes[row + lane]
                        value = new if (new < value if k < 4 else new > value) else value
                nodes[at + 8 * k] = value


# Searching


def _reach(radius: float) -> float:
    """The largest square whose root is at most `radius`, so that a search agrees with `distance` exactly."""
    if not radius >= 0.0:
        return -1.0
    square = radius * radius
    if math.sqrt(square) > radius:
        return _next_float(square, -1)
    for _ in range(2):
        above = _next_float(square, 1)
        square = above if math.sqrt(above) <= radius else square
    return square


def _next_float(value: float, step: int) -> float:
    return float_from_bits(float_bits(value) + step)


@kernel
def search(nodes: FloatPointer, x: float, y: float, z: float, radius: float, scratch: IntPointer) -> int:
    """Put the next places within `radius` in `scratch`, from FOUND on, and count them. 0 is the end.

    Set `scratch[0]` to -1 to begin. Places come in order. Each level has a queue of the groups to look at.
    """
    top, level, point = int(nodes[0]), int(scratch[0]), (x, y, z, _reach(radius))
    if level < 0:
        level = top
        scratch[1 + top], scratch[16 + top], scratch[FOUND + (top + 1) * _ROOM] = 0, 1, 0
    while level <= top:
        head, tail = int(scratch[1 + level]), int(scratch[16 + level])
        start, count = int(nodes[1 + level]), 0
        size, high = (_BOXES, 32) if level else (_POINTS, 0)
        while head < tail and count <= _ROOM - 8:
            group = int(scratch[FOUND + (level + 1) * _ROOM + head])
            at, ends = start + group * size, (8 * group, FOUND + level * _ROOM + count)
            count += push_near(nodes, (at, at + high), point, scratch, ends)
            head += 1
        scratch[1 + level] = head
        if not count:
            level += 1
        elif level:
            level -= 1
            scratch[1 + level], scratch[16 + level] = 0, count
        else:
            scratch[0] = 0
            return count
    scratch[0] = level
    return 0


@kernel
def closest(
    nodes: FloatPointer, x: float, y: float, z: float, radius: float, but: int, stack: IntPointer
) -> int:
    """The index of the nearest point within `radius`, other than `but`, or -1. A tie goes to the lowest."""
    best, index, depth = _reach(radius), math.inf, 0
    level, group = int(nodes[0]), 0
    while True:
        first, least, lowest = depth, math.inf, math.inf
        for lane in range(8):
            square, own = _box(nodes, level, 8 * group + lane, x, y, z)
            if not (square < best or (square == best and own < index)):
                continue
            if not level:
                best, index = (best, index) if own == but else (square, own)
                continue
            entry = level << 24 | (8 * group + lane)
            if depth > first and not (square < least or (square == least and own < lowest)):
                stack[depth], stack[depth - 1] = stack[depth - 1], entry  # the likeliest stays on top
            else:
                stack[depth], least, lowest = entry, square, own
            depth += 1
        while True:
            if not depth:
                return int(index) if index < math.inf else -1
            depth -= 1
            level, group = (stack[depth] >> 24) - 1, stack[depth] & _INDEX
            square, own = _box(nodes, level + 1, group, x, y, z)
            if square < best or (square == best and own < index):
                break


def _box(nodes: Any, level: int, number: int, x: float, y: float, z: float) -> tuple[float, float]:
    """The squared distance to a box or a point, and the lowest index in it."""
    low = int(nodes[1 + level]) + (number >> 3) * (_BOXES if level else _POINTS) + (number & 7)
    high = low + (32 if level else 0)
    a = gap_to(nodes[low], nodes[high], x)
    b = gap_to(nodes[low + 8], nodes[high + 8], y)
    c = gap_to(nodes[low + 16], nodes[high + 16], z)
    return a * a + b * b + c * c, nodes[low + 24]
