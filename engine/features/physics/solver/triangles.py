"""The colliders as other features see them: as triangles, or as upright cylinders."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import rapier3d as rp

from engine.kernels import V3, Array, linear
from engine.maths import hypot, rotate
from engine.plugin import Triangles, primitives

from .scene import IDENTITY, RapierScene, offset_of

_CUBE = primitives.cube()
_SEGMENTS = 24
"""How many sides a round shape is given."""
_ROUND_SHAPES = rp.ShapeType.BALL, rp.ShapeType.CAPSULE, rp.ShapeType.CYLINDER, rp.ShapeType.CONE
_DECIMALS = 4


class _ShapeTriangles(NamedTuple):
    """The surface of one shape, in its own space."""

    points: Array
    indices: Array
    behind: int
    """What lies behind its faces: Triangles.OPEN, INSIDE or EARTH."""


def triangles_of_scenery(scene: RapierScene, entities: Iterable[int], layers: set[int]) -> Triangles:
    """The surfaces of those of the entities that are solid scenery in these layers, in world space."""
    positions = []
    rotations = []
    shapes = []
    for entity in entities:
        collider = scene.collider(entity)
        layer = collider.collision_groups.memberships.bits.bit_length() - 1
        if layer in layers and not collider.is_sensor and scene.is_scenery(collider):
            pose = scene.pose_of(collider)
            positions.append(pose.translation.to_tuple())
            rotations.append(pose.rotation.quaternion)
            shapes.append(_triangles_of(collider.shape))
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
    behind = np.array([shape.behind for shape in shapes], np.uint8).repeat(triangle_counts)
    return Triangles(points.round(_DECIMALS).astype(np.float32), indices.astype(np.int32), behind)


def upright_bounds(scene: RapierScene, entity: int) -> tuple[V3, float, float]:
    """The foot, radius and height of an upright cylinder around a collider, where its body is going."""
    collider = scene.collider(entity)
    body = scene.body_of(collider)
    pose = body.next_position * offset_of(collider) if body else collider.position
    box = collider.shape.compute_aabb(pose)
    x, _, z = box.center.to_tuple()
    half_width, half_height, half_depth = box.half_extents.to_tuple()
    radius = max(half_width, half_depth)
    if collider.shape.shape_type not in _ROUND_SHAPES:
        unturned = collider.shape.compute_aabb(IDENTITY).half_extents
        radius = max(hypot(unturned.x, unturned.z), radius)
    return (x, box.mins.y, z), radius, 2 * half_height


def _triangles_of(shape: rp.SharedShape) -> _ShapeTriangles:
    if box := shape.as_cuboid():
        size = (box.half_extents * 2).to_tuple()
        return _ShapeTriangles(_CUBE.positions * size, _CUBE.indices, Triangles.INSIDE)
    if mesh := shape.as_trimesh():
        points = np.asarray(mesh.vertices)
        indices = np.asarray(mesh.indices, int)
        behind = Triangles.INSIDE if _is_closed(points, indices) else Triangles.OPEN
        return _ShapeTriangles(points, indices, behind)
    if heightfield := shape.as_heightfield():
        points, indices = heightfield.to_trimesh()
        return _ShapeTriangles(np.asarray(points), np.asarray(indices, int), Triangles.EARTH)
    return _convex_triangles(shape)


def _convex_triangles(shape: rp.SharedShape) -> _ShapeTriangles:
    """Rapier winds some of them inward, and those are turned over."""
    if rounded := shape.as_ball() or shape.as_capsule():
        points, indices = rounded.to_trimesh(_SEGMENTS, _SEGMENTS // 2)
    elif upright := shape.as_cylinder() or shape.as_cone():
        points, indices = upright.to_trimesh(_SEGMENTS)
    else:
        hull = shape.as_convex_polyhedron()
        assert hull is not None
        points, indices = hull.to_trimesh()
    points = np.asarray(points)
    triangles = np.asarray(indices, int)
    is_inward = linear.determinant(points[triangles] - points.mean(axis=0)) < 0
    outward = np.where(is_inward[:, None], triangles[:, ::-1], triangles)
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
