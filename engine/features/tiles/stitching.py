"""Turning rectangles into triangles that share whole edges.

A solver tells a real edge from a join by the triangles on both sides of it. So wherever a corner of one
rectangle lies on the side of another, that other gets a corner there too.
"""

import numpy as np

from engine.kernels import Array, distinct

_HALVES = [[0, 1, 2], [0, 2, 3]]


def stitched(rectangles: Array) -> tuple[Array, Array]:
    """The points and the triangles, from the four corners of each of some rectangles along the axes."""
    corners = rectangles.reshape(-1, 3)
    ranks = [distinct(corners[:, k]).searchsorted(corners[:, k]) for k in range(3)]
    _, firsts, starts = np.unique(_keys_along(ranks, 0), return_index=True, return_inverse=True)
    points = corners[firsts]
    ranks = [each[firsts] for each in ranks]
    ends = np.roll(starts.reshape(-1, 4), -1, axis=1).ravel()

    # In the order of an axis, the points of any line along it follow one another.
    orders = np.array([_keys_along(ranks, axis).argsort() for axis in range(3)])
    places = np.empty_like(orders)
    np.put_along_axis(places, orders, np.arange(len(points)), axis=1)
    axes = (points[starts] != points[ends]).argmax(axis=1)
    first_places = places[axes, starts]
    steps = places[axes, ends] - first_places
    is_plain = (abs(steps) == 1).reshape(-1, 4).all(axis=1)
    halves = starts.reshape(-1, 4)[is_plain][:, _HALVES].reshape(-1, 3)

    # Each of the others becomes a fan around its middle.
    middles = rectangles[~is_plain].sum(axis=1) / 4
    counts = abs(steps) * ~is_plain.repeat(4)
    sides = np.arange(len(starts)).repeat(counts)
    directions = np.sign(steps[sides])
    along = first_places[sides] + directions * (np.arange(len(sides)) - (counts.cumsum() - counts)[sides])
    middle_indices = len(points) + (~is_plain).cumsum() - 1
    fans = np.column_stack(
        [orders[axes[sides], along], orders[axes[sides], along + directions], middle_indices[sides // 4]]
    )
    return np.vstack([points, middles]), np.vstack([halves, fans])


def _keys_along(ranks: list[Array], axis: int) -> Array:
    """Numbers that sort points by the other two axes, and then by this one."""
    keys = np.zeros(len(ranks[0]), np.int64)
    for k in (axis + 1) % 3, (axis + 2) % 3, axis:
        keys = keys * (ranks[k].max(initial=0) + 1) + ranks[k]
    return keys
