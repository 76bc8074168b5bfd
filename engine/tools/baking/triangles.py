"""A level's surfaces as triangles in one tree, and the rays that are cast at them."""

import math
from typing import Annotated, NamedTuple

import numpy as np

from engine.compiler.runtime.signatures import ArrayType
from engine.ecs.scenery.box_tree import box_ray, build_tree, push_children
from engine.ecs.scenery.rays import SceneryRay
from engine.ecs.scenery.records import NODE, Record
from engine.maths import vec
from engine.maths.vec import V3, Array
from engine.tools.baking.surfaces import StillSurfaces

LIT_TRIANGLE = np.dtype(
    [
        ("corner", "f8", 3),
        ("first_edge", "f8", 3),
        ("second_edge", "f8", 3),
        ("normal", "f8", 3),  # Of unit length, on its front.
        ("albedo", "f4", 3),
        ("emissive", "f4", 3),
        ("is_double_sided", "?"),
        ("casts_shadows", "?"),
    ],
    align=True,
)
MISSED = -1
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_MAX_ALBEDO = 0.9
"""No real paint is whiter, and a closed room that was pure white would grow brighter without end."""
_OVERLAP = 1e-6
"""Each triangle is taken to be larger by this share, so that no ray slips between two."""


class TriangleTree(NamedTuple):
    nodes: Annotated[Array, ArrayType(NODE, 1)]
    triangles: Annotated[Array, ArrayType(LIT_TRIANGLE, 1)]


def triangle_tree(all_surfaces: list[StillSurfaces]) -> TriangleTree:
    nothing = np.zeros(1, LIT_TRIANGLE)  # No ray meets it, and with it the tree is never empty.
    triangles = np.concatenate([*map(_triangles_of, all_surfaces), nothing], dtype=LIT_TRIANGLE)
    first = triangles["corner"]
    corners = np.stack([first, first + triangles["first_edge"], first + triangles["second_edge"]])
    boxes = np.hstack([corners.min(axis=0), corners.max(axis=0)])
    return TriangleTree(build_tree(boxes, np.arange(len(triangles))), triangles)


def _triangles_of(surfaces: StillSurfaces) -> Array:
    material = surfaces.material
    axes = surfaces.matrices[:, :, :3]
    points = surfaces.geometry.positions @ axes.swapaxes(1, 2) + surfaces.matrices[:, None, :, 3]
    corners = points[:, surfaces.geometry.indices[surfaces.triangles]]
    triangles = np.zeros(corners.shape[:2], LIT_TRIANGLE)
    triangles["corner"] = corners[:, :, 0]
    triangles["first_edge"] = corners[:, :, 1] - corners[:, :, 0]
    triangles["second_edge"] = corners[:, :, 2] - corners[:, :, 0]
    normals = np.cross(triangles["first_edge"], triangles["second_edge"])
    normals[np.linalg.det(axes) < 0] *= -1
    lengths = np.linalg.norm(normals, axis=2)
    triangles["normal"] = normals / np.maximum(lengths, 1e-300)[..., None]

    base, emissive = surfaces.triangle_colors()
    colors = surfaces.colors[:, None] * base[:, :3]
    triangles["emissive"] = surfaces.emissives[:, None] * emissive
    if material.unlit:
        triangles["emissive"] += colors
    else:
        triangles["albedo"] = colors.clip(0, _MAX_ALBEDO)
    triangles["is_double_sided"] = material.double_sided
    triangles["casts_shadows"] = surfaces.casts_shadows[:, None]
    is_solid = base[:, 3] >= material.alpha_cutoff if material.alpha != "opaque" else True
    kept: Array = triangles[is_solid & (lengths > 0)]
    return kept


# The rest is for kernels.


def ray_direction(probe: int, ray: int, count: int) -> V3:
    """The rays lie on a spiral over the sphere. Each probe's is turned, so that neighbours' errors differ."""
    y = 1.0 - (2 * ray + 1) / count
    radius = math.sqrt(1.0 - y * y)
    angle = ray * _GOLDEN_ANGLE + probe * probe * 0.618 + 0.1
    return radius * math.cos(angle), y, radius * math.sin(angle)


def nearest_hit(tree: TriangleTree, origin: V3, direction: V3, stack: Array) -> tuple[int, float]:
    """The first triangle along a ray, or MISSED, and its distance."""
    ray = box_ray(SceneryRay(origin, direction, 0.0))
    nearest = MISSED
    end = math.inf
    stack[0] = 0
    depth = 1
    while depth:
        depth -= 1
        child = stack[depth]
        if child >= 0:
            depth = push_children(tree.nodes[child], ray, min(end, 1e30), stack, depth)
            continue
        distance = _distance_to(tree.triangles[~child], origin, direction)
        if distance < end:
            nearest = ~child
            end = distance
    return nearest, end


def is_blocked(tree: TriangleTree, origin: V3, direction: V3, end: float, stack: Array, by_all: bool) -> bool:
    """Whether a ray meets anything before the distance `end`. Unless `by_all`, that must cast shadows."""
    ray = box_ray(SceneryRay(origin, direction, 0.0))
    stack[0] = 0
    depth = 1
    while depth:
        depth -= 1
        child = stack[depth]
        if child >= 0:
            depth = push_children(tree.nodes[child], ray, end, stack, depth)
            continue
        triangle = tree.triangles[~child]
        if (by_all or triangle.casts_shadows) and _distance_to(triangle, origin, direction) < end:
            return True
    return False


def is_back(tree: TriangleTree, index: int, direction: V3) -> bool:
    """Whether a ray meets a triangle on a side that isn't drawn."""
    triangle = tree.triangles[index]
    return not triangle.is_double_sided and vec.dot(vec.of(triangle.normal), direction) > 0.0


def normal_facing(tree: TriangleTree, index: int, direction: V3) -> V3:
    """A triangle's normal, on the side that a ray meets."""
    normal = vec.of(tree.triangles[index].normal)
    return vec.scale(normal, -1.0 if vec.dot(normal, direction) > 0.0 else 1.0)


def _distance_to(triangle: Record, origin: V3, direction: V3) -> float:
    """By Möller and Trumbore's method. It is infinite if the ray misses."""
    first_edge = vec.of(triangle.first_edge)
    second_edge = vec.of(triangle.second_edge)
    across = vec.cross(direction, second_edge)
    scale = 1.0 / vec.dot(first_edge, across)
    offset = vec.sub(origin, vec.of(triangle.corner))
    along = vec.cross(offset, first_edge)
    u = vec.dot(offset, across) * scale
    v = vec.dot(direction, along) * scale
    distance = vec.dot(second_edge, along) * scale
    is_hit = (u >= -_OVERLAP) & (v >= -_OVERLAP) & (u + v <= 1.0 + _OVERLAP) & (distance > 0.0)
    return distance if is_hit else math.inf
