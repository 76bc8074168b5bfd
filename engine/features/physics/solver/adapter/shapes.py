"""Building shapes. Each is centred on its origin, and the round ones stand along Y."""

from typing import TypeAlias

import rapier3d as rp

from engine.kernels import V3, Array

Shape: TypeAlias = rp.SharedShape


def box(half_width: float, half_height: float, half_depth: float) -> Shape:
    return rp.SharedShape.cuboid(half_width, half_height, half_depth)


def ball(radius: float) -> Shape:
    return rp.SharedShape.ball(radius)


def capsule(half_height: float, radius: float) -> Shape:
    """`half_height` is that of its straight part."""
    return rp.SharedShape.capsule_y(half_height, radius)


def cylinder(half_height: float, radius: float) -> Shape:
    return rp.SharedShape.cylinder(half_height, radius)


def cone(half_height: float, radius: float) -> Shape:
    return rp.SharedShape.cone(half_height, radius)


def hull(points: Array) -> Shape:
    """`points` are rows of float32."""
    return rp.SharedShape.convex_hull(points)


def mesh(points: Array, indices: Array) -> Shape:
    """Triangles that are solid from both sides. `points` are rows of float32, and `indices` of uint32."""
    return rp.SharedShape.trimesh(points, indices, rp.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED)


def one_sided_mesh(points: Array, indices: Array) -> Shape:
    """The same, solid only from the front. A box slides over these, and would catch on the edges of those."""
    return rp.SharedShape.trimesh(points, indices, rp.TriMeshFlags.FIX_INTERNAL_EDGES)


def heightfield(heights: Array, size: V3) -> Shape:
    """`size` is its width, what its heights are multiplied by, and its depth."""
    return rp.SharedShape.heightfield(heights, size)
