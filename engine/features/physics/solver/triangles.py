"""The colliders as other features see them: as triangles, or as upright cylinders."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from engine.kernels import V3, Array, linear, vec
from engine.maths import hypot, rotate
from engine.plugin import Triangles, primitives

from .scene import RapierScene

_CUBE = primitives.cube()
_SEGMENTS = 24
"""How many sides a round shape is given."""
_ROUND_SHAPES = "ball", "capsule", "cylinder", "cone"
_DECIMALS = 4


class _ShapeTriangles(NamedTuple):
    """The surface of one shape, in its own space."""

    points: Array
    indices: Array
    behind: int | Array
    """What lies behind its faces: Triangles.OPEN, INSIDE or EARTH."""


def triangles_of_scenery(scene: RapierScene, entities: Iterable[int], layers: set[int]) -> Triangles:
    """The surfaces of those of the entities that are solid scenery in these layers, in world space."""
    positions = []
    rotations = []
    shapes = []
    colliders = scene.colliders
    for entity in entities:
        is_solid_scenery = colliders.is_scenery(entity) and not colliders.is_sensor(entity)
        if is_solid_scenery and colliders.layer(entity) in layers and colliders.is_enabled(entity):
            pose = colliders.pose(entity)
            positions.append(pose.position)
            rotations.append(pose.rotation)
            shapes.append(_triangles_of(scene, entity))
    if not shapes:
        return Triangles(np.zeros((0, 3), np.float32), np.zeros((0, 3), np.int32), np.zeros(0, np.uint8))

    point_counts = np.array([len(shape.points) for shape in shapes])
    points = np.concatenate([shape.points for shape in shapes], dtype=float)
    points = rotate(points, np.repeat(rotations, point_counts, axis=0))
    points = points + np.repeat(positions, point_counts, axis=0)

    triangle_counts = [len(shape.indices) for shape in shapes]
    first_points = point_counts.cumsum() - point_counts
    indices = np.concatenate([shape.indices for shape in shapes])
    indices = indices + first_points.repeat(triangle_counts)[:, None]
    behind = np.concatenate([np.full(len(shape.indices), shape.behind, np.uint8) for shape in shapes])
    return Triangles(points.round(_DECIMALS).astype(np.float32), indices.astype(np.int32), behind)


def upright_bounds(scene: RapierScene, entity: int) -> tuple[V3, float, float]:
    """The foot, radius and height of an upright cylinder around a collider, where its body is going."""
    box, bottom = scene.colliders.next_box(entity)
    x, _, z = box.center
    half_width, half_height, half_depth = box.half_size
    radius = max(half_width, half_depth)
    if scene.colliders.kind(entity) not in _ROUND_SHAPES:
        unturned = scene.colliders.own_box(entity).half_size
        radius = max(hypot(unturned[0], unturned[2]), radius)
    return (x, bottom, z), radius, 2 * half_height


def _triangles_of(scene: RapierScene, entity: int) -> _ShapeTriangles:
    kind = scene.colliders.kind(entity)
    if kind == "box":
        size = vec.scale(scene.colliders.own_box(entity).half_size, 2.0)
        return _ShapeTriangles(_CUBE.positions * size, _CUBE.indices, Triangles.INSIDE)
    points, indices = scene.colliders.triangles(entity, _SEGMENTS)
    shell = scene.shells.get(entity)
    if kind == "mesh" and shell:
        backing = shell.triangles.behind
        # The counts differ if its Collider names a model of its own.
        if len(indices) == len(backing) + np.count_nonzero(backing == Triangles.OPEN):
            return _ShapeTriangles(points, indices[: len(backing)], backing)
    if kind == "mesh":
        behind = Triangles.INSIDE if _is_closed(points, indices) else Triangles.OPEN
        return _ShapeTriangles(points, indices, behind)
    if kind == "heightfield":
        return _ShapeTriangles(points, indices, Triangles.EARTH)
    # The shape is convex. Rapier winds some of its triangles inward, and those are turned over.
    is_inward = linear.determinant(points[indices] - points.mean(axis=0)) < 0
    outward = np.where(is_inward[:, None], indices[:, ::-1], indices)
    return _ShapeTriangles(points, outward, Triangles.INSIDE)


def _is_closed(points: Array, indices: Array) -> bool:
    """Whether each edge has a twin, and the faces look outward. A room's look inward."""
    rounded = points.round(5) + 0.0  # Adding 0 turns -0 into 0.
    _, welded_indices = np.unique(rounded, axis=0, return_inverse=True)
    starts = welded_indices.ravel()[indices]
    ends = np.roll(starts, 1, axis=1)
    edges = np.sort(starts * len(points) + ends, axis=None)
    reversed_edges = np.sort(ends * len(points) + starts, axis=None)
    return np.array_equal(edges, reversed_edges) and linear.determinant(points[indices]).sum() > 1e-9
