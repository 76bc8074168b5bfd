"""Finding which points are near which, from Python. `point_tree` is the index behind it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from engine.compiler.runtime import kernel, not_compiled
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.errors import EngineError, require
from engine.maths import point_tree, tree_search, vec
from engine.maths.point_tree import NO_POINT, PointTree
from engine.maths.tree_search import BLOCK_SIZE, NOT_STARTED, RESULTS, SCRATCH_SIZE, STACK_SIZE
from engine.maths.vec import V3, Array, Vector

MAX_PAIRS = 1 << 27
"""This many pairs take 2 GiB."""
_SEARCH_WEIGHT = 20
"""For `in_parallel`: a search costs about as much as this many ordinary rows."""
_EXPECTED_PAIRS_PER_POINT = 16
_MOST_PAIRS_PER_BATCH = 1 << 22

# A pair (i, j) is packed into one number, with i in the high half, so that pairs sort in one pass.
_HALF_BITS = 32
_LOW_HALF = (1 << _HALF_BITS) - 1


@not_compiled("take a parameter `others: Others[TheComponent]`, and loop over others.within(point, radius)")
def pairs_within(points: Vector, radius: float) -> Array:
    """The pairs of points at most `radius` apart, as (M, 2) indices with i < j, sorted."""
    positions = _as_points(points, "points")
    require(np.ndim(radius) == 0, "pairs_within takes one radius for all")
    tree = point_tree.build(positions)
    reach = _as_radii(radius, 1)[0]
    total = 0

    def packed_pairs(first: int, end: int) -> Array:
        nonlocal total
        batches = [np.zeros(0, np.int64)]
        scratch = np.empty(SCRATCH_SIZE, np.int32)
        while first < end:
            expected = min(_EXPECTED_PAIRS_PER_POINT * (end - first), _MOST_PAIRS_PER_BATCH)
            out = np.empty(len(positions) + expected, np.int64)
            first, count = _list_pairs(first, end, positions, tree.nodes, tree.order, reach, scratch, out)
            batches.append(out[:count])
            total += count
            require(total <= MAX_PAIRS, f"over {MAX_PAIRS:,} pairs are within {radius}; use a smaller radius")
        return np.concatenate(batches)

    packed = np.concatenate(in_parallel(packed_pairs, 0, len(positions), weight=_SEARCH_WEIGHT))
    packed.sort()
    return np.column_stack([packed >> _HALF_BITS, packed & _LOW_HALF])


@not_compiled("take a parameter `others: Others[TheComponent]`, and use others.nearest(point, radius)")
def nearest(points: Vector, targets: Vector, radius: float | Array) -> Array:
    """For each point, the index of the nearest target at most `radius` away, or -1.

    `radius` is one number, which may be `math.inf`, or one for each point. A tie goes to the lowest index.
    """
    is_single = np.ndim(points) == 1 and len(points) > 0
    positions = _as_points([points] if is_single else points, "points")
    tree = point_tree.build(_as_points(targets, "targets"))
    radii = _as_radii(radius, len(positions))
    out = np.empty(len(positions), np.int64)

    def search_rows(first: int, end: int) -> None:
        stack = np.empty(STACK_SIZE, np.int32)
        _list_nearest(positions[first:end], radii[first:end], tree.nodes, NO_POINT, stack, out[first:end])

    in_parallel(search_rows, 0, len(positions), weight=_SEARCH_WEIGHT)
    return out[0] if is_single else out


def places_within(tree: PointTree, point: V3, radius: float) -> list[int]:
    """The places in a tree that are at most `radius` from a point, in the order that compiled code gets."""
    scratch = np.full(SCRATCH_SIZE, NOT_STARTED, np.int32)
    places = []
    while count := _search_batch(tree.nodes, point, float(radius), scratch):
        places += scratch[RESULTS : RESULTS + count].tolist()
    return places


def nearest_index(tree: PointTree, point: V3, radius: float, excluded: int) -> int:
    """The index of the nearest point in a tree that is within `radius`, other than `excluded`, or -1."""
    stack = np.empty(STACK_SIZE, np.int32)
    out = np.empty(1, np.int64)
    _list_nearest(np.array([point], float), _as_radii(radius, 1), tree.nodes, excluded, stack, out)
    return int(out[0])


def nearest_accepted(tree: PointTree, point: V3, radius: float, accepts: Callable[[int], object]) -> int:
    """The place of the nearest point within `radius` whose place is accepted, or -1.

    It asks about the same places as compiled code does, in the same order.
    """
    reach = float(_as_radii(radius, 1)[0])
    best = np.empty(tree_search.BEST_SIZE)
    stack = np.full(STACK_SIZE, NOT_STARTED, np.int32)
    while (block := _next_block(tree.nodes, point, reach, best, stack)) != tree_search.NO_BLOCK:
        mask = _contenders(tree.nodes, point, best, block)
        for bit in range(BLOCK_SIZE):
            if (mask >> bit) & 1 and accepts(block * BLOCK_SIZE + bit):
                _accept(tree.nodes, point, best, block, bit)
                mask = _contenders(tree.nodes, point, best, block)
    return int(best[tree_search.BEST_PLACE])


def _as_points(value: object, what: str) -> Array:
    """A new array of the shape (N, 3). Points in a plane get a third coordinate of 0."""
    try:
        points = np.array(value, np.float64, order="C")
    except (TypeError, ValueError):
        raise EngineError(f"{what} must be an array of numbers, not {value!r:.80}") from None
    if points.shape == (0,):
        return np.zeros((0, 3))
    has_right_shape = points.ndim == 2 and points.shape[1] in (2, 3)
    require(has_right_shape, f"{what} must have the shape (N, 3) or (N, 2), not {points.shape}")
    return points if points.shape[1] == 3 else np.pad(points, ((0, 0), (0, 1)))


def _as_radii(value: ArrayLike, count: int) -> Array:
    try:
        return np.full(count, np.asarray(value).astype(np.float64, casting="same_kind"))
    except (TypeError, ValueError):
        raise EngineError(f"a radius is one number, or one for each point, not {value!r:.80}") from None


@kernel
def _list_pairs(
    first: int,
    end: int,
    points: FloatRows,
    nodes: Floats,
    order: Ints,
    radius: float,
    scratch: Ints,
    out: Longs,
) -> tuple[int, int]:
    """Write packed pairs for the points at some places, until `out` might have no room for the next one's.

    Returns the place to go on from, and the number of pairs.
    """
    place = first
    count = 0
    while place < end and count + len(points) <= len(out):
        i = order[place]
        x, y, z = vec.load(points, i)
        scratch[0] = NOT_STARTED
        batch_size = 1
        while batch_size:
            batch_size = tree_search.search(nodes, x, y, z, radius, scratch)
            for k in range(RESULTS, RESULTS + batch_size):
                j = order[scratch[k]]
                out[count] = (i << _HALF_BITS) | j
                count += j > i  # with no branch, for speed: the next pair overwrites one that isn't wanted
        place += 1
    return place, count


@kernel
def _list_nearest(
    points: FloatRows, radii: Floats, nodes: Floats, excluded: int, stack: Ints, out: Longs
) -> None:
    for i in range(len(points)):
        x, y, z = vec.load(points, i)
        out[i] = tree_search.closest(nodes, x, y, z, radii[i], excluded, stack)


# The kernels of `tree_search` take pointers, so Python calls them through these.


@kernel
def _search_batch(nodes: Floats, point: V3, radius: float, scratch: Ints) -> int:
    x, y, z = point
    return tree_search.search(nodes, x, y, z, radius, scratch)


@kernel
def _next_block(nodes: Floats, point: V3, radius: float, best: Floats, stack: Ints) -> int:
    x, y, z = point
    return tree_search.next_block(nodes, x, y, z, radius, best, stack)


@kernel
def _contenders(nodes: Floats, point: V3, best: Floats, block: int) -> int:
    x, y, z = point
    return tree_search.contenders(nodes, x, y, z, best, block)


@kernel
def _accept(nodes: Floats, point: V3, best: Floats, block: int, bit: int) -> None:
    x, y, z = point
    tree_search.accept(nodes, x, y, z, best, block, 1 << bit, NO_POINT)
