"""Cutting polygons into triangles before Assimp sees them, since it loses triangles of tiny concave ones."""

from typing import NamedTuple

import mapbox_earcut
import numpy as np

from engine.maths.vec import Array


class SplitPolygons(NamedTuple):
    """A mesh's new polygons, and where in the old ones each came from."""

    sizes: Array
    """The number of corners of each new polygon: three or four."""
    source_corners: Array
    """For each new corner, the index of the old one."""
    source_polygons: Array
    """For each new polygon, the index of the old one."""


def are_triangles_or_quads(sizes: Array) -> bool:
    """Whether polygons with these numbers of corners can all be left to Assimp."""
    return bool(((sizes == 3) | (sizes == 4)).all())


def split_large_polygons(sizes: Array, corner_positions: Array) -> SplitPolygons:
    """Drop points and lines, keep triangles and quads, and cut larger polygons into triangles.

    `sizes` has each polygon's number of corners. `corner_positions` has all those corners, in order.
    """
    is_kept = (sizes == 3) | (sizes == 4)
    corners = [np.flatnonzero(is_kept.repeat(sizes))]
    polygons = [np.flatnonzero(is_kept)]
    starts = sizes.cumsum() - sizes
    for polygon in np.flatnonzero(sizes > 4):
        start = starts[polygon]
        triangles = triangulate(corner_positions[start : start + sizes[polygon]])
        corners.append(triangles.ravel() + start)
        polygons.append(np.full(len(triangles), polygon))
    source_polygons = np.concatenate(polygons)
    new_sizes = np.where(is_kept, sizes, 3)[source_polygons]
    return SplitPolygons(new_sizes, np.concatenate(corners), source_polygons)


def triangulate(points: Array) -> Array:
    """For a polygon of N corners, N - 2 triangles of their indices, facing the way that it does."""
    ring_ends = np.array([len(points)], np.uint32)
    triangles = mapbox_earcut.triangulate_float64(_flattened(points), ring_ends).astype(int).reshape(-1, 3)
    if not len(triangles):  # The polygon has no area.
        return np.array([[0, 1, 2]])
    triangles = np.sort(
        triangles, axis=1
    )  # With its corners in the polygon's order, each winds as that does.
    return np.vstack([triangles, *_slivers(triangles, len(points))])


def _flattened(points: Array) -> Array:
    """The polygon in 2D, scaled to a size of about 1, as it is seen along the axis nearest its normal."""
    points = np.nan_to_num(points - points[0])
    size = np.abs(points).max()
    if size > 0:
        points = points / size
    normal = np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0)
    axis = int(np.abs(normal).argmax())
    return np.ascontiguousarray(points[:, [(axis + 1) % 3, (axis + 2) % 3]], float)


def _slivers(triangles: Array, corner_count: int) -> list[tuple[int, int, int]]:
    """Flat triangles for the corners on straight edges, which earcut skips. Without them, cracks show."""
    used = np.unique(triangles).tolist()
    next_used = [*used[1:], used[0] + corner_count]
    slivers = []
    for start, end in zip(used, next_used, strict=True):
        for skipped in range(start + 1, end):
            slivers.append((start, skipped % corner_count, (skipped + 1) % corner_count))
    return slivers
