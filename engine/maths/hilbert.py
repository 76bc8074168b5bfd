"""Sorting points along a Hilbert curve, so that those near each other in the order are near in space too.

Each point has a 64-bit *key*, which holds its position along the curve above the bits of its index. Sorting
the keys sorts the points, and ties stay in the order of their indices.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import FloatRows, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.maths import vec
from engine.maths.vec import V3, Array

INDEX_BITS = 24
INDEX_MASK = (1 << INDEX_BITS) - 1

_AXIS_BITS = 10
"""The curve goes through a cube with 1024 cells along each axis."""
_AXIS_MASK = (1 << _AXIS_BITS) - 1
_CUBE_SIZE = 1023.99
"""Just short of the number of cells, so that the furthest point is in the last one."""
_KEY_BITS = INDEX_BITS + 3 * _AXIS_BITS

_MOST_POINTS_PER_CELL = 24
"""A cell with more points than this is a *clump*, and gets a finer curve of its own."""
_SMALL_DIGIT_BITS = 6
_LARGE_DIGIT_BITS = 10
"""The radix sort uses digits of this size once it has at least as many keys as such a digit has values."""
_PLACING_WEIGHT = 2
"""For `in_parallel`: finding a point's position along the curve costs about as much as this many rows."""
_EMPTY_BOX = ((math.inf, math.inf, math.inf), (-math.inf, -math.inf, -math.inf))
"""A box is its low corner and its high one."""


class Cube(NamedTuple):
    """The cube that a curve goes through. Coordinates are halved, so that no difference can overflow."""

    half_low: V3
    scale: float
    """The cells in each unit of a halved coordinate."""


class Workspace(NamedTuple):
    """The arrays in which a fixed number of points is sorted, as often as is wanted."""

    keys: Longs
    """After a sort, the points' keys in the curve's order. Those of finite points come first."""
    spare: Longs
    stack: Longs
    digit_counts: Longs


def workspace_for(count: int) -> Workspace:
    return Workspace(
        keys=np.empty(count, np.int64),
        spare=np.empty(count, np.int64),
        stack=np.empty(count // 8 + 2, np.int64),  # more than there can be clumps
        digit_counts=np.empty(1 << _LARGE_DIGIT_BITS, np.int64),
    )


def sort_keys(points: Array, workspace: Workspace) -> int:
    """Fill the workspace's keys, on several threads. Returns how many of the points are finite."""
    finite_count, cube = _put_finite_first(points, workspace.keys)
    keys = workspace.keys[:finite_count]
    in_parallel(_place_on_curve, 0, finite_count, points, cube, keys, weight=_PLACING_WEIGHT)
    keys.sort()
    _refine_clumps(points, keys, workspace)
    return finite_count


def sort_keys_in_kernel(points: Array, workspace: Workspace) -> int:
    """`sort_keys`, for a kernel to call."""
    finite_count, cube = _put_finite_first(points, workspace.keys)
    keys = workspace.keys[:finite_count]
    _place_on_curve(0, finite_count, points, cube, keys)
    _radix_sort(keys, workspace.spare, workspace.digit_counts)
    _refine_clumps(points, keys, workspace)
    return finite_count


@kernel
def _put_finite_first(points: FloatRows, keys: Longs) -> tuple[int, Cube]:
    """Fill `keys` with indices: of the finite points from the front, and of the rest from the back.

    Returns the count of the finite ones, and the cube that holds them.
    """
    points = with_width(points, 3)
    front = 0
    back = len(keys)
    box = _EMPTY_BOX
    for i in range(len(keys)):
        x, y, z = vec.load(points, i)
        if math.isfinite(x * 0.0 + y * 0.0 + z * 0.0):  # one test for all three, which can't overflow
            keys[front] = i
            front += 1
            box = _including(box, (x, y, z))
        else:
            back -= 1
            keys[back] = i
    return front, _cube_of(box)


def _cube_around(points: Array, keys: Array) -> Cube:
    """The cube that just holds the points of some keys."""
    points = with_width(points, 3)
    box = _EMPTY_BOX
    for key in keys:
        box = _including(box, vec.load(points, key & INDEX_MASK))
    return _cube_of(box)


def _including(box: tuple[V3, V3], point: V3) -> tuple[V3, V3]:
    low, high = box
    x, y, z = point
    return (min(low[0], x), min(low[1], y), min(low[2], z)), (
        max(high[0], x),
        max(high[1], y),
        max(high[2], z),
    )


def _cube_of(box: tuple[V3, V3]) -> Cube:
    low, high = box
    half_low = vec.scale(low, 0.5)
    half_size = vec.sub(vec.scale(high, 0.5), half_low)
    return Cube(half_low, _CUBE_SIZE / max(half_size[0], half_size[1], half_size[2], 1e-300))


@kernel
def _place_on_curve(first: int, end: int, points: FloatRows, cube: Cube, keys: Longs) -> None:
    """Give some keys their positions along a curve through a cube."""
    points = with_width(points, 3)
    # These are two loops so that the second, which reads no points, can do several keys at once.
    for k in range(first, end):
        index = keys[k] & INDEX_MASK
        half_offset = vec.sub(vec.scale(vec.load(points, index), 0.5), cube.half_low)
        x, y, z = vec.scale(half_offset, cube.scale)
        cell = (int(x) << 2 * _AXIS_BITS) | (int(y) << _AXIS_BITS) | int(z)
        keys[k] = (cell << INDEX_BITS) | index
    for k in range(first, end):
        cell = keys[k] >> INDEX_BITS
        along = _hilbert_index(cell >> 2 * _AXIS_BITS, (cell >> _AXIS_BITS) & _AXIS_MASK, cell & _AXIS_MASK)
        keys[k] = (along << INDEX_BITS) | (keys[k] & INDEX_MASK)


def _hilbert_index(x: int, y: int, z: int) -> int:
    """How far along the curve a cell is, by Skilling's transform.

    It has masks in place of branches, so that several cells can go through it at once.
    """
    for bit in range(_AXIS_BITS - 1, 0, -1):
        lower_bits = (1 << bit) - 1
        x ^= lower_bits & _ones_if_set(x, bit)
        x, y = _invert_or_exchange(x, y, lower_bits, _ones_if_set(y, bit))
        x, z = _invert_or_exchange(x, z, lower_bits, _ones_if_set(z, bit))

    # Gray coding
    y ^= x
    z ^= y
    flip = z >> 1
    for shift in (1, 2, 4, 8):
        flip ^= flip >> shift
    return (_spread(x ^ flip) << 2) | (_spread(y ^ flip) << 1) | _spread(z ^ flip)


def _ones_if_set(number: int, bit: int) -> int:
    return -((number >> bit) & 1)


def _invert_or_exchange(x: int, other: int, bits: int, invert: int) -> tuple[int, int]:
    """If `invert` is all ones, invert some bits of `x`. If it is zero, exchange them with `other`'s."""
    exchanged = (x ^ other) & bits & ~invert
    return x ^ ((bits & invert) | exchanged), other ^ exchanged


def _spread(bits: int) -> int:
    """Ten bits, with two zeros after each."""
    bits = (bits | bits << 16) & 0x030000FF
    bits = (bits | bits << 8) & 0x0300F00F
    bits = (bits | bits << 4) & 0x030C30C3
    return (bits | bits << 2) & 0x09249249


@kernel
def _refine_clumps(points: FloatRows, keys: Longs, workspace: Workspace) -> None:
    """Sort each clump among some sorted keys along a finer curve, and then each clump in that, and so on.

    An entry on the stack is a range of keys, with its start in the high 32 bits and its end in the low.
    """
    _, spare, stack, digit_counts = workspace
    stack[0] = len(keys)
    depth = 1
    while depth:
        depth -= 1
        first = stack[depth] >> 32
        end = stack[depth] & 0xFFFFFFFF
        cell_start = first
        while cell_start + _MOST_POINTS_PER_CELL < end:
            cell = keys[cell_start] >> INDEX_BITS
            k = cell_start + _MOST_POINTS_PER_CELL
            if keys[k] >> INDEX_BITS != cell:  # as nearly always, so go on to the start of that key's cell
                while keys[k - 1] >> INDEX_BITS == keys[k] >> INDEX_BITS:
                    k -= 1
                cell_start = k
                continue
            while k < end and keys[k] >> INDEX_BITS == cell:
                k += 1
            # If the whole range is in one cell, its points coincide, and no finer curve would part them.
            if k - cell_start < end - first:
                _place_on_curve(cell_start, k, points, _cube_around(points, keys[cell_start:k]), keys)
                _radix_sort(keys[cell_start:k], spare, digit_counts)
                stack[depth] = (cell_start << 32) | k
                depth += 1
            cell_start = k


def _radix_sort(keys: Array, spare: Array, digit_counts: Array) -> None:
    """Sort keys by their positions along the curve, keeping ties in order."""
    digit_bits = _SMALL_DIGIT_BITS if len(keys) < 1 << _LARGE_DIGIT_BITS else _LARGE_DIGIT_BITS
    digit_mask = (1 << digit_bits) - 1
    for shift in range(INDEX_BITS, _KEY_BITS, digit_bits):
        for digit in range(digit_mask + 1):
            digit_counts[digit] = 0
        for key in keys:
            digit_counts[(key >> shift) & digit_mask] += 1

        # Each count becomes the place for the next key with that digit.
        total = 0
        for digit in range(digit_mask + 1):
            count = digit_counts[digit]
            digit_counts[digit] = total
            total += count

        for key in keys:
            digit = (key >> shift) & digit_mask
            spare[digit_counts[digit]] = key
            digit_counts[digit] += 1
        for k in range(len(keys)):
            keys[k] = spare[k]
