"""The convex hull of some points, by Quickhull.

The points are first rounded to whole numbers, which makes every test exact, however many lie in one plane.
"""

from dataclasses import dataclass

import numpy as np

from engine import EngineError
from engine.kernels import Array

from .fitting import FLAT_HULL

_STEPS = 1 << 20
"""The steps along each side of the box around the points. With more, a volume could overflow 64 bits."""


@dataclass(eq=False)
class _HullFace:
    corners: tuple[int, int, int]
    normal: tuple[int, int, int]
    offset: int
    outside: Array
    """The points that lie beyond it, and that no other face has taken."""

    @property
    def edges(self) -> list[tuple[int, int]]:
        a, b, c = self.corners
        return [(a, b), (b, c), (c, a)]

    def heights(self, points: Array) -> Array:
        """How far the points lie beyond it, in some unit."""
        heights: Array = (points * self.normal).sum(axis=-1) - self.offset
        return heights

    def sees(self, point: list[int]) -> bool:
        x, y, z = self.normal
        return x * point[0] + y * point[1] + z * point[2] > self.offset


def hull_triangles(positions: Array) -> Array:
    """The indices of each triangle's corners, anticlockwise as seen from outside."""
    offsets = np.asarray(positions, float) - positions.min(axis=0)
    sides = offsets.max(axis=0)
    points = np.rint(offsets / np.where(sides > 0, sides, 1) * _STEPS).astype(np.int64)

    a, b, c, d = _first_corners(points)
    waiting = _new_faces(points, [(a, b, c), (b, a, d), (c, b, d), (a, c, d)], np.arange(len(points)))
    face_of = {edge: face for face in waiting for edge in face.edges}
    while waiting:
        face = waiting.pop()
        if not len(face.outside) or face_of.get(face.edges[0]) is not face:
            continue
        apex = int(face.outside[face.heights(points[face.outside]).argmax()])
        seen, horizon = _faces_that_see(points[apex].tolist(), face, face_of)
        for old_face in seen:
            for edge in old_face.edges:
                del face_of[edge]
        orphans = np.concatenate([old_face.outside for old_face in seen])
        faces = _new_faces(points, [(start, end, apex) for start, end in horizon], orphans)
        face_of.update((edge, new_face) for new_face in faces for edge in new_face.edges)
        waiting += faces
    return np.array([face.corners for face in dict.fromkeys(face_of.values())], np.int32)


def _first_corners(points: Array) -> tuple[int, int, int, int]:
    """A large tetrahedron. Its last corner lies behind the triangle of the other three."""
    a = int(points[:, 0].argmin())
    offsets = points - points[a]
    b = int(abs(offsets).sum(axis=1).argmax())
    normals = np.cross(offsets[b], offsets)
    c = int(abs(normals).sum(axis=1).argmax())
    heights = (offsets * normals[c]).sum(axis=1)
    d = int(abs(heights).argmax())
    if not heights[d]:
        raise EngineError(FLAT_HULL)
    return (a, b, c, d) if heights[d] < 0 else (b, a, c, d)


def _new_faces(points: Array, triangles: list[tuple[int, int, int]], orphans: Array) -> list[_HullFace]:
    """Each orphan goes to the first face that it lies beyond, and is dropped if there is none."""
    faces = []
    for corners in triangles:
        (ax, ay, az), (bx, by, bz), (cx, cy, cz) = (points[corner].tolist() for corner in corners)
        x = (by - ay) * (cz - az) - (bz - az) * (cy - ay)
        y = (bz - az) * (cx - ax) - (bx - ax) * (cz - az)
        z = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        face = _HullFace(corners, (x, y, z), x * ax + y * ay + z * az, orphans)
        if len(orphans):
            is_beyond = face.heights(points[orphans]) > 0
            face.outside = orphans[is_beyond]
            orphans = orphans[~is_beyond]
        faces.append(face)
    return faces


def _faces_that_see(
    point: list[int], first: _HullFace, face_of: dict[tuple[int, int], _HullFace]
) -> tuple[list[_HullFace], list[tuple[int, int]]]:
    """The faces that a point lies beyond, and the edges around them."""
    seen = [first]
    horizon = []
    for face in seen:
        for start, end in face.edges:
            neighbour = face_of[end, start]
            if not neighbour.sees(point):
                horizon.append((start, end))
            elif neighbour not in seen:
                seen.append(neighbour)
    return seen, horizon
