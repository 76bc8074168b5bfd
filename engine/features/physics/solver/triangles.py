"""The scenery as triangles."""

from collections.abc import Iterable

import numpy as np
import rapier3d as rp

from engine.assets import primitives
from engine.ecs.spatial.solids import Triangles
from engine.features.physics.solver.rapier_sync import NOWHERE, RapierSync
from engine.maths import functions, linear
from engine.maths.rotations import rotate
from engine.maths.vec import Array

_CUBE = primitives.cube()
_AROUND = 24
_ROUND = rp.ShapeType.BALL, rp.ShapeType.CAPSULE, rp.ShapeType.CYLINDER, rp.ShapeType.CONE


def triangles_of(mirror: RapierSync, entities: Iterable[int], layers: set[int]) -> tuple[Array, Array, Array]:
    """Of those that are solid scenery: points in the world, triangles, and what lies behind each."""
    poses, pieces = [], [(np.zeros((0, 3)), np.zeros((0, 3), int), Triangles.OPEN)]
    for entity in entities:
        collider = mirror.space.colliders[mirror.colliders[entity]]
        body = mirror.views[collider.parent.index] if collider.parent else None
        counts = collider.collision_groups.memberships.bits.bit_length() - 1 in layers
        if counts and not collider.is_sensor and (not body or body.is_fixed):
            pose = mirror.pose_of(collider)
            poses.append((*pose.translation.to_tuple(), *pose.rotation.quaternion))
            pieces.append(_piece(collider.shape))
    points, triangles, closed = zip(*pieces, strict=True)
    sizes, counts_ = np.array([*map(len, points)]), np.array([*map(len, triangles)])
    placed = np.reshape(poses, (-1, 7)).repeat(sizes[1:], axis=0)
    world = rotate(np.concatenate(points), placed[:, 3:]) + placed[:, :3] if poses else points[0]
    indices = np.concatenate(triangles) + (sizes.cumsum() - sizes).repeat(counts_)[:, None]
    return (
        world.round(4).astype(np.float32),
        indices.astype(np.int32),
        np.repeat(np.array(closed, np.uint8), counts_),
    )


def upright_bounds(mirror: RapierSync, entity: int) -> tuple[float, ...]:
    """The foot, radius and height of an upright cylinder around a collider, where its body is going."""
    collider = mirror.space.colliders[mirror.colliders[entity]]
    pose = collider.position
    if owner := mirror.owner(collider):
        pose = mirror.body(owner).next_position * (collider.position_wrt_parent or NOWHERE)
    box = collider.shape.compute_aabb(pose)
    x, _, z = box.center.to_tuple()
    wide, tall, deep = box.half_extents.to_tuple()
    if collider.shape.shape_type in _ROUND:
        return x, box.mins.y, z, max(wide, deep), 2 * tall
    own = collider.shape.compute_aabb(NOWHERE).half_extents
    return x, box.mins.y, z, max(functions.hypot(own.x, own.z), wide, deep), 2 * tall


def _piece(shape: rp.SharedShape) -> tuple[Array, Array, int]:
    if box := shape.as_cuboid():
        return _CUBE.positions * (box.half_extents * 2).to_tuple(), _CUBE.indices, Triangles.INSIDE
    if mesh := shape.as_trimesh():
        points, triangles = np.asarray(mesh.vertices), np.asarray(mesh.indices, int)
        return points, triangles, Triangles.INSIDE if _is_closed(points, triangles) else Triangles.OPEN
    if rounded := shape.as_ball() or shape.as_capsule():
        made = rounded.to_trimesh(_AROUND, _AROUND // 2)
    elif upright := shape.as_cylinder() or shape.as_cone():
        made = upright.to_trimesh(_AROUND)
    else:
        made = (shape.as_heightfield() or shape.as_convex_polyhedron()).to_trimesh()  # type: ignore[union-attr]
    points, triangles = np.asarray(made[0]), np.asarray(made[1], int)
    if shape.shape_type == rp.ShapeType.HEIGHTFIELD:
        return points, triangles, Triangles.EARTH
    is_inward = linear.determinant(points[triangles] - points.mean(axis=0)) < 0
    return points, np.where(is_inward[:, None], triangles[:, ::-1], triangles), Triangles.INSIDE


def _is_closed(points: Array, triangles: Array) -> bool:
    """Whether each edge has a twin, and the faces look outward. A room's look inward."""
    corners = np.unique(points.round(5) + 0.0, axis=0, return_inverse=True)[1].ravel()[triangles]
    edges = [
        np.sort(a * len(points) + b, axis=None)
        for a, b in ((corners, np.roll(corners, 1, 1)), (np.roll(corners, 1, 1), corners))
    ]
    return np.array_equal(edges[0], edges[1]) and linear.determinant(points[triangles]).sum() > 1e-9
