"""The scenery as triangles."""

from collections.abc import Iterable

import numpy as np
import rapier3d as rp

from engine.assets import primitives
from engine.maths.rotations import rotate
from engine.maths.vec import Array
from engine.physics.solver.mirror import NOWHERE, Mirror

_CUBE = primitives.cube()
_AROUND = 24


def triangles_of(mirror: Mirror, entities: Iterable[int], layers: set[int]) -> tuple[Array, Array, Array]:
    """Of those that are solid scenery: points in the world, triangles, and whether each has an inside."""
    poses, pieces = [], [(np.zeros((0, 3)), np.zeros((0, 3), int), False)]
    for entity in entities:
        collider = mirror.space.colliders[mirror.colliders[entity]]
        body = mirror.views[collider.parent.index] if collider.parent else None
        counts = collider.collision_groups.memberships.bits.bit_length() - 1 in layers
        if counts and not collider.is_sensor and (not body or body.is_fixed):
            pose = body.position * (collider.position_wrt_parent or NOWHERE) if body else collider.position
            poses.append((*pose.translation.to_tuple(), *pose.rotation.quaternion))
            pieces.append(_piece(collider.shape))
    points, triangles, closed = zip(*pieces, strict=True)
    sizes, counts_ = np.array([*map(len, points)]), np.array([*map(len, triangles)])
    placed = np.reshape(poses, (-1, 7)).repeat(sizes[1:], axis=0)
    world = rotate(np.concatenate(points), placed[:, 3:]) + placed[:, :3] if poses else points[0]
    indices = np.concatenate(triangles) + (sizes.cumsum() - sizes).repeat(counts_)[:, None]
    return world.round(4).astype(np.float32), indices.astype(np.int32), np.repeat(closed, counts_)


def _piece(shape: rp.SharedShape) -> tuple[Array, Array, bool]:
    if box := shape.as_cuboid():
        return _CUBE.positions * (box.half_extents * 2).to_tuple(), _CUBE.indices, True
    if mesh := shape.as_trimesh():
        points, triangles = np.asarray(mesh.vertices), np.asarray(mesh.indices, int)
        return points, triangles, _is_closed(points, triangles)
    if rounded := shape.as_ball() or shape.as_capsule():
        made = rounded.to_trimesh(_AROUND, _AROUND // 2)
    elif upright := shape.as_cylinder() or shape.as_cone():
        made = upright.to_trimesh(_AROUND)
    else:
        made = (shape.as_heightfield() or shape.as_convex_polyhedron()).to_trimesh()  # type: ignore[union-attr]
    points, triangles = np.asarray(made[0]), np.asarray(made[1], int)
    if shape.shape_type == rp.ShapeType.HEIGHTFIELD:
        return points, triangles, False
    is_inward = np.linalg.det(points[triangles] - points.mean(axis=0)) < 0
    return points, np.where(is_inward[:, None], triangles[:, ::-1], triangles), True


def _is_closed(points: Array, triangles: Array) -> bool:
    """Whether each edge has a twin, and the faces look outward. A room's look inward."""
    corners = np.unique(points.round(5) + 0.0, axis=0, return_inverse=True)[1].ravel()[triangles]
    edges = [
        np.sort(a * len(points) + b, axis=None)
        for a, b in ((corners, np.roll(corners, 1, 1)), (np.roll(corners, 1, 1), corners))
    ]
    return np.array_equal(edges[0], edges[1]) and np.linalg.det(points[triangles]).sum() > 1e-9
