"""The scenery, the obstacles and the areas, in the form that the kernels of a bake read."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import V3, Array, ArrayType, linear, vec

from ..bake_input import Bake
from .records import Record, read_point, record

# The kinds of triangle.
SHEET = 0
"""It has nothing behind it, so either side can be a floor."""
SOLID = 1
"""It is a face of a closed shape, inside which nobody can stand."""
EARTH = 2
"""It is part of a heightfield, which buries what is under it."""
BARRIER = 3
"""It is a face of an obstacle. That is a closed shape on top of which nobody can stand either."""

TRIANGLE = record(a=("f8", 3), b=("f8", 3), c=("f8", 3), kind="i8")
AREA = record(
    axes=("f8", (3, 3)),  # the edges of its box
    center=("f8", 3),
    low=("f8", 3),  # its bounds in the world
    high=("f8", 3),
    cost="f8",
)
TriangleRecords: TypeAlias = Annotated[Array, ArrayType(TRIANGLE, 1)]
Areas: TypeAlias = Annotated[Array, ArrayType(AREA, 1)]

_CUBE_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)])
_CUBE_FACES = np.array([(1, 5, 7, 3), (4, 0, 2, 6), (5, 4, 6, 7), (0, 1, 3, 2), (3, 7, 6, 2), (0, 4, 5, 1)])
"""Each face's corners, anticlockwise as seen from outside."""
_CUBE_TRIANGLES = _CUBE_CORNERS[_CUBE_FACES[:, [0, 1, 2, 0, 2, 3]]]
TRIANGLES_PER_BOX = 12


class WorldBounds(NamedTuple):
    """Boxes along the world's axes, as two arrays of the shape (N, 3)."""

    low: Array
    high: Array


def normal_of(triangle: Record) -> V3:
    """Its length is twice the triangle's area."""
    a = read_point(triangle.a)
    return vec.cross(vec.sub(read_point(triangle.b), a), vec.sub(read_point(triangle.c), a))


def scenery_of(bake: Bake) -> Array:
    """The TRIANGLEs of the scenery."""
    kinds = np.choose(bake.solid, (SHEET, SOLID, EARTH))
    return _triangles(bake.points[bake.triangles], kinds)


def barriers_of(obstacles: Array) -> Array:
    """The TRIANGLEs of some obstacles, box by box."""
    # A mirrored box would be inside out, so it is mirrored back.
    signs = np.where(linear.determinant(obstacles["axes"]) < 0, -1, 1)
    axes = obstacles["axes"] * signs[:, None, None]
    offsets = (_CUBE_TRIANGLES.reshape(1, -1, 3, 1) * axes[:, None]).sum(axis=2)
    corners = offsets + obstacles["center"][:, None]
    return _triangles(corners.reshape(-1, 3, 3), BARRIER)


def areas_of(boxes: Array) -> Array:
    """The AREAs for some AREA_BOXes."""
    areas = np.empty(len(boxes), AREA)
    for name in ("axes", "center", "cost"):
        areas[name] = boxes[name]
    areas["low"], areas["high"] = box_bounds(boxes)
    return areas


def triangle_bounds(triangles: Array) -> WorldBounds:
    corners = [triangles["a"], triangles["b"], triangles["c"]]
    return WorldBounds(np.min(corners, axis=0), np.max(corners, axis=0))


def box_bounds(boxes: Array) -> WorldBounds:
    """The bounds of obstacles or of areas."""
    half_sizes = abs(boxes["axes"]).sum(axis=1) / 2
    return WorldBounds(boxes["center"] - half_sizes, boxes["center"] + half_sizes)


def _triangles(corners: Array, kinds: Array | int) -> Array:
    triangles = np.empty(len(corners), TRIANGLE)
    triangles["a"], triangles["b"], triangles["c"] = corners.transpose(1, 0, 2)
    triangles["kind"] = kinds
    return triangles
