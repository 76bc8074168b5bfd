"""Cutting polygons into triangles. Assimp drops some of those of a concave or a tiny one."""

import mapbox_earcut
import numpy as np

from engine.maths.vec import Array


def triangles_of(points: Array) -> Array:
    """For a polygon of N corners, N - 2 triangles of their indices, facing the way that it does."""
    points = np.nan_to_num(points - points[0])
    points = points / (np.abs(points).max() or 1)
    normal = np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0)
    axis = int(np.abs(normal).argmax())
    flat = np.ascontiguousarray(points[:, [(axis + 1) % 3, (axis + 2) % 3]])
    found = (
        mapbox_earcut.triangulate_float64(flat, np.array([len(flat)], np.uint32)).astype(int).reshape(-1, 3)
    )
    found = np.sort(found, axis=1)  # corners in the polygon's own order keep its winding
    return np.vstack([found, *_skipped(found, len(points))]) if len(found) else np.array([[0, 1, 2]])


def _skipped(triangles: Array, count: int) -> list[tuple[int, int, int]]:
    """Earcut passes over corners on a straight edge. Slivers join them in, or cracks would show."""
    used = np.unique(triangles).tolist()
    return [
        (start, corner % count, (corner + 1) % count)
        for start, end in zip(used, [*used[1:], used[0] + count], strict=True)
        for corner in range(start + 1, end)
    ]


def recut(sizes: Array, corners: Array) -> tuple[Array, Array, Array]:
    """Polygons of these sizes, without lines or points, and with those of over four corners as triangles.

    `corners` has each corner's position. Gives the new sizes, and the old corner and polygon of each new one.
    """
    starts, kept = sizes.cumsum() - sizes, (sizes == 3) | (sizes == 4)
    large = np.flatnonzero(sizes > 4)
    cut = [triangles_of(corners[starts[i] : starts[i] + sizes[i]]).ravel() + starts[i] for i in large]
    polygons = np.concatenate([np.flatnonzero(kept), large.repeat([len(each) // 3 for each in cut] or 0)])
    new_sizes = np.where(sizes[polygons] > 4, 3, sizes[polygons])
    return new_sizes, np.concatenate([np.flatnonzero(kept.repeat(sizes)), *cut]), polygons
