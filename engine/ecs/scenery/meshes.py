"""Shapes that are made of triangles. Each has a tree in its own space, so moving one builds nothing."""

import math
from typing import NamedTuple

import numpy as np

from engine.ecs.scenery.box_tree import box_ray, build_tree, push_children
from engine.ecs.scenery.rays import SKIN, RayContact, SceneryRay, counts_as_hit, no_hit
from engine.ecs.scenery.records import HOLLOW_MESH, SOLID_MESH, TRIANGLE, Record, SceneryArrays
from engine.ecs.spatial.solids import Triangles
from engine.maths import vec
from engine.maths.vec import V3, Array

_OVERLAP = 1e-11
"""Each triangle is taken to be larger by this share, so that no ray slips between two."""
_PARALLEL_SQUARED = 1e-26
"""A ray runs along a triangle, and misses it, if the square of the sine between them is less."""


class PackedMesh(NamedTuple):
    """A mesh that is ready for rays."""

    kind: int
    nodes: Array
    triangles: Array
    center: V3
    half_size: V3
    """These two give the box around it."""


def pack_mesh(mesh: Triangles) -> PackedMesh:
    """The mesh must have a triangle."""
    corners = np.asarray(mesh.points, float)[np.asarray(mesh.indices).T]
    triangles = np.empty(len(mesh.indices), TRIANGLE)
    triangles["corner"] = corners[0]
    triangles["first_edge"] = corners[1] - corners[0]
    triangles["second_edge"] = corners[2] - corners[0]
    lows = corners.min(axis=0)
    highs = corners.max(axis=0)
    nodes = build_tree(np.hstack([lows, highs]), np.arange(len(triangles)))
    kind = SOLID_MESH if np.all(mesh.behind == Triangles.INSIDE) else HOLLOW_MESH
    low = lows.min(axis=0)
    high = highs.max(axis=0)
    return PackedMesh(kind, nodes, triangles, vec.of((low + high) / 2), vec.of((high - low) / 2))


# The rest is for kernels.


def cast_at_mesh(
    arrays: SceneryArrays, solid: Record, ray: SceneryRay, end: float, stack: Array
) -> RayContact:
    """The ray is in the solid's space. What lies beyond the distance `end` need not be found."""
    is_solid = solid.kind == SOLID_MESH and ray.start == 0.0
    if is_solid:
        end = math.inf  # Only the next face, however far, says whether the ray starts inside.
    through_boxes = box_ray(ray)
    nearest = no_hit()
    starts_inside = False
    stack[0] = 0
    depth = 1
    while depth:
        depth -= 1
        child = stack[depth]
        if child >= 0:
            node = arrays.mesh_nodes[solid.first_node + child]
            depth = push_children(node, through_boxes, min(end, nearest.distance + SKIN), stack, depth)
            continue
        hit = _cast_at_triangle(arrays.triangles[solid.first_triangle + ~child], ray)
        is_leaving_solid = is_solid and vec.dot(hit.normal, ray.direction) > 0.0
        # A ray that grazes an edge enters and leaves at once. It must be seen to enter first.
        distance = hit.distance + SKIN if is_leaving_solid else hit.distance
        if distance < nearest.distance:
            nearest = RayContact(distance, hit.normal)
            starts_inside = is_leaving_solid
    return RayContact(ray.start, nearest.normal) if starts_inside else nearest


def _cast_at_triangle(triangle: Record, ray: SceneryRay) -> RayContact:
    """Cramer's rule gives the distance, and the hit's place along each of the two edges."""
    first_edge = vec.of(triangle.first_edge)
    second_edge = vec.of(triangle.second_edge)
    normal = vec.cross(first_edge, second_edge)
    approach = -vec.dot(normal, ray.direction)
    lengths_squared = vec.dot(normal, normal) * vec.dot(ray.direction, ray.direction)
    if approach * approach <= _PARALLEL_SQUARED * lengths_squared:
        return no_hit()
    offset = vec.sub(ray.origin, vec.of(triangle.corner))
    across = vec.cross(offset, ray.direction)
    u = vec.dot(second_edge, across) / approach
    v = -vec.dot(first_edge, across) / approach
    if u >= -_OVERLAP and v >= -_OVERLAP and u + v <= 1.0 + _OVERLAP:
        distance = vec.dot(offset, normal) / approach
        if counts_as_hit(ray, distance, approach > 0.0):
            return RayContact(max(distance, ray.start), normal)
    return no_hit()
