"""Which points are near which, for array code."""

from typing import Any

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.compiler.runtime.threads import in_parallel
from engine.errors import EngineError, require
from engine.maths.point_tree import FOUND, SCRATCH, PointTree, build, closest, search
from engine.maths.vec import V3, Array, Vector

MAX_PAIRS = 1 << 27
"""They take 2 GiB."""


def pairs_within(points: Vector, radius: float) -> Array:
    """The pairs of points at most `radius` apart, as (M, 2) indices with i < j, sorted."""
    given = _points(points, "points")
    require(np.ndim(radius) == 0, "pairs_within takes one radius for all")
    tree, reach, total = build(given), _radii(radius, 1)[0], [0]

    def pairs(first: int, end: int) -> Array:
        found, scratch = [np.zeros(0, np.int64)], np.empty(SCRATCH, np.int32)
        while first < end:
            out = np.empty(len(given) + min(16 * (end - first), 1 << 22), np.int64)
            first, count = _list_pairs(first, end, given, tree.nodes, tree.order, reach, scratch, out)
            found.append(out[:count])
            total[0] += count
            require(
                total[0] <= MAX_PAIRS, f"over {MAX_PAIRS:,} pairs are within {radius}; use a smaller radius"
            )
        return np.concatenate(found)

    keys = np.concatenate(in_parallel(pairs, 0, len(given), weight=20))
    keys.sort()
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def nearest(points: Vector, targets: Vector, radius: float | Array) -> Array:
    """For each point, the index of the nearest target at most `radius` away, or -1.

    `radius` is one number, which may be `math.inf`, or one for each point. A tie goes to the lowest index.
    """
    single = np.ndim(points) == 1 and len(points) > 0
    given = _points([points] if single else points, "points")
    nodes, radii = build(_points(targets, "targets")).nodes, _radii(radius, len(given))
    out = np.empty(len(given), np.int64)

    def some(first: int, end: int) -> None:
        _list_nearest(
            given[first:end], radii[first:end], nodes, -1, np.empty(SCRATCH, np.int32), out[first:end]
        )

    in_parallel(some, 0, len(given), weight=20)
    return out[0] if single else out


def places_within(tree: PointTree, point: V3, radius: float) -> list[int]:
    """What one compiled search would find, in the same order."""
    scratch, found = np.full(SCRATCH, -1, np.int32), []
    while count := _search_once(tree.nodes, point, float(radius), scratch):
        found += scratch[FOUND : FOUND + count].tolist()
    return found


def index_nearest(tree: PointTree, point: V3, radius: float, but: int) -> int:
    out = np.empty(1, np.int64)
    _list_nearest(
        np.array([point], float), _radii(radius, 1), tree.nodes, but, np.empty(SCRATCH, np.int32), out
    )
    return int(out[0])


def _points(given: Any, what: str) -> Array:
    """Points in a plane get a third number of 0."""
    try:
        points = np.array(given, np.float64, order="C")
    except (TypeError, ValueError):
        raise EngineError(f"{what} must be an array of numbers, not {given!r:.80}") from None
    if points.shape == (0,):
        return np.zeros((0, 3))
    fits = points.ndim == 2 and points.shape[1] in (2, 3)
    require(fits, f"{what} must have the shape (N, 3) or (N, 2), not {points.shape}")
    return points if points.shape[1] == 3 else np.pad(points, ((0, 0), (0, 1)))


def _radii(given: Any, count: int) -> Array:
    try:
        return np.full(count, np.asarray(given).astype(np.float64, casting="same_kind"))
    except (TypeError, ValueError):
        raise EngineError(f"a radius is one number, or one for each point, not {given!r:.80}") from None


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
    """Write i << 32 | j for as many places as there is room for. Returns the next place, and the count."""
    count = 0
    while first < end and count + len(points) <= len(out):
        i, scratch[0] = order[first], -1
        x, y, z = points[i, 0], points[i, 1], points[i, 2]
        found = 1
        while found:
            found = search(nodes, x, y, z, radius, scratch)
            for k in range(FOUND, FOUND + found):
                j = order[scratch[k]]
                out[count] = i << 32 | j
                count += j > i
        first += 1
    return first, count


@kernel
def _list_nearest(points: FloatRows, radii: Floats, nodes: Floats, but: int, stack: Ints, out: Longs) -> None:
    for i in range(len(points)):
        out[i] = closest(nodes, points[i, 0], points[i, 1], points[i, 2], radii[i], but, stack)


@kernel
def _search_once(nodes: Floats, point: V3, radius: float, scratch: Ints) -> int:
    return search(nodes, point[0], point[1], point[2], radius, scratch)
