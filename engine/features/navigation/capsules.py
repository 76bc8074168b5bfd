"""Letting queries meet the agents that have no collider, as upright capsules.

Rays and balls are worked out here. Rapier is asked about other shapes, and imported only then.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine import Hit, Transform, World
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.ecs.base_world import column_table
from engine.ecs.hierarchy.ancestors import Poses, poses_of, world_affine
from engine.ecs.spatial.bodies import have_colliders
from engine.ecs.spatial.solids import FAR, QueryFilter, QueryShape, Ray, Solids
from engine.ecs.tables import members, table_of
from engine.maths import linear, vec
from engine.maths.vec import V3, Array

from .components import Agent

if TYPE_CHECKING:
    import rapier3d as rp

_MISS = (0.0, math.inf, 0.0, 0.0, 0.0)
"""The entity, distance and normal of a ray that has hit nothing."""


class _Capsules(NamedTuple):
    """Upright capsules that stand on their entities' origins."""

    entities: Array
    shapes: Array
    """For each: the centre of its lower end, its radius, and how far above that its upper end is."""

    def only(self, chosen: Array) -> "_Capsules":
        return _Capsules(self.entities[chosen], self.shapes[chosen])


class AgentCapsules(Solids):
    """The Agents that have no collider."""

    def cast_ray(self, world: World, ray: Ray, only: QueryFilter) -> Hit | None:
        capsules = _capsules_of(world, only)
        return _cast_ball(capsules, ray, 0.0) if capsules else None

    def cast_rays(
        self, world: World, origins: Array, directions: Array, distances: Array, only: QueryFilter
    ) -> tuple[Array, Array, Array]:
        results = np.tile(_MISS, (len(origins), 1))
        capsules = _capsules_of(world, only)
        if capsules:
            _strike(*capsules, origins, directions, 0.0, distances, results)
        return results[:, 0].astype(np.int64), results[:, 1], results[:, 2:]

    def cast_shape(self, world: World, shape: QueryShape, ray: Ray, only: QueryFilter) -> Hit | None:
        capsules = _capsules_of(world, only)
        if capsules is None:
            return None
        if shape.kind == "ball":
            return _cast_ball(capsules, ray, shape.dimensions[0])
        ray = ray._replace(distance=min(ray.distance, FAR))
        is_near = _near_ray(capsules.shapes, ray, _bounding_radius(shape))
        return _cast_with_rapier(capsules.only(is_near), shape, ray) if is_near.any() else None

    def cast_camera(self, world: World, ball: QueryShape, ray: Ray, target: int) -> Hit | None:
        """A camera passes through agents."""
        return None

    def overlap(self, world: World, shape: QueryShape, center: V3, only: QueryFilter) -> list[int]:
        capsules = _capsules_of(world, only)
        if capsules is None:
            return []
        near = capsules.only(_touch_ball(capsules.shapes, center, _bounding_radius(shape)))
        if shape.kind == "ball" or not len(near.entities):
            return [*near.entities.tolist()]
        return _overlap_with_rapier(near, shape, center)


def _capsules_of(world: World, only: QueryFilter) -> _Capsules | None:
    """Those that count in a query, or None if there are none."""
    if not table_of(world, Agent).count:
        return None
    table, entities, rows, slots = members(world, Agent)
    counts = ~have_colliders(world, rows)
    if only.ignored:
        counts &= ~np.isin(entities, [*only.ignored])
    if only.layers is not None:
        counts &= np.isin(table["layer"][slots], only.layers)
    slots = slots[counts]
    if not len(slots):
        return None
    shapes = np.empty((len(slots), 5))
    poses = poses_of(column_table(world, Transform))
    _place_capsules(rows[counts], table["radius"][slots], table["height"][slots], poses, shapes)
    return _Capsules(entities[counts], shapes)


def _cast_ball(capsules: _Capsules, ray: Ray, radius: float) -> Hit | None:
    """A ball of radius 0 is a ray."""
    results = np.array([_MISS])
    origins = np.array([ray.origin], float)
    directions = np.array([ray.direction], float)
    _strike(*capsules, origins, directions, float(radius), np.array([ray.distance], float), results)
    entity, distance, *normal = results[0].tolist()
    if not entity:
        return None
    point = np.add(ray.origin, np.multiply(ray.direction, distance)) - np.multiply(normal, radius)
    return Hit(int(entity), point, np.array(normal), distance)


def _bounding_radius(shape: QueryShape) -> float:
    if shape.kind == "box":
        return vec.length(vec.of(shape.dimensions))
    return math.fsum(shape.dimensions)


def _touch_ball(shapes: Array, center: V3, radius: float) -> Array:
    """Which capsules touch a ball."""
    offsets = np.subtract(center, shapes[:, :3])
    offsets[:, 1] -= offsets[:, 1].clip(0, shapes[:, 4])
    touches: Array = np.linalg.norm(offsets, axis=1) <= shapes[:, 3] + radius
    return touches


def _near_ray(shapes: Array, ray: Ray, radius: float) -> Array:
    """Which capsules a ball may touch on its way along a ray. It errs toward yes."""
    half_heights = shapes[:, 4] / 2
    offsets = shapes[:, :3] + np.outer(half_heights, vec.Y) - ray.origin
    offsets -= np.outer(linear.matmul(offsets, ray.direction).clip(0, ray.distance), ray.direction)
    may_touch: Array = np.linalg.norm(offsets, axis=1) <= shapes[:, 3] + half_heights + radius
    return may_touch


def _rapier_world_of(capsules: _Capsules) -> "rp.PhysicsWorld":
    """A Rapier world that holds these capsules alone."""
    import rapier3d as rp

    space = rp.PhysicsWorld((0.0, 0.0, 0.0))
    for entity, shape in zip(capsules.entities.tolist(), capsules.shapes.tolist(), strict=True):
        x, y, z, radius, rise = shape
        capsule = rp.SharedShape.capsule((x, y, z), (x, y + rise, z), radius)
        space.add_collider(rp.Collider.new(capsule).user_data(entity))
    space.update_query_pipeline()
    return space


def _rapier_shape_of(shape: QueryShape) -> "rp.SharedShape":
    """A box or a capsule."""
    import rapier3d as rp

    if shape.kind == "box":
        return rp.SharedShape.cuboid(*shape.dimensions)
    return rp.SharedShape.capsule_y(*shape.dimensions)


def _cast_with_rapier(capsules: _Capsules, shape: QueryShape, ray: Ray) -> Hit | None:
    import rapier3d as rp

    space = _rapier_world_of(capsules)
    pose = rp.Isometry3(ray.origin, shape.rotation)
    options = rp.ShapeCastOptions(ray.distance, stop_at_penetration=True)
    rapier_shape = _rapier_shape_of(shape)
    result = space.query_pipeline.cast_shape(pose, ray.direction, rapier_shape, options, rp.QueryFilter())
    if result is None:
        return None
    handle, hit = result
    point = hit.witness1.to_tuple()
    normal = hit.normal1.to_tuple()
    if not 0.99 < vec.length(normal) < 1.01:  # from deep inside, there is no surface
        point = pose.translation.to_tuple()
        normal = vec.scale(ray.direction, -1.0)
    return Hit(space.colliders[handle].user_data, np.array(point), np.array(normal), hit.time_of_impact)


def _overlap_with_rapier(capsules: _Capsules, shape: QueryShape, center: V3) -> list[int]:
    import rapier3d as rp

    space = _rapier_world_of(capsules)
    handles: list[rp.ColliderHandle] = []
    pose = rp.Isometry3(center, shape.rotation)
    space.query_pipeline.intersect_shape(pose, _rapier_shape_of(shape), handles.append, rp.QueryFilter())
    return [space.colliders[handle].user_data for handle in handles]


@kernel
def _place_capsules(rows: Ints, radii: Floats, heights: Floats, poses: Poses, shapes: FloatRows) -> None:
    """Fill in `shapes`, as `_Capsules` has them."""
    for i, row in enumerate(rows):
        feet = world_affine(poses, row)[3] if poses.parent[row] else vec.load(poses.position, row)
        vec.store(shapes, i, vec.add(feet, (0.0, radii[i], 0.0)))
        shapes[i, 3] = radii[i]
        shapes[i, 4] = max(heights[i] - 2 * radii[i], 0.0)


def _enters(start: V3, way: V3, radius: float) -> float:
    """How many `way`s take a point to a ball around the origin. Infinity if none do."""
    a, b, c = vec.dot(way, way), vec.dot(start, way), vec.dot(start, start) - radius * radius
    return 0.0 if c <= 0 else (-b - math.sqrt(b * b - a * c)) / a if b < 0 and b * b >= a * c else math.inf


@kernel
def _strike(
    entities: Longs,
    shapes: FloatRows,
    starts: FloatRows,
    ways: FloatRows,
    ball: float,
    limits: Floats,
    found: FloatRows,
) -> None:
    """Each row of `found` is an entity, a distance and a normal. Put in any capsule that is nearer."""
    for r in range(len(starts)):
        way = vec.load(ways, r)
        for i in range(len(entities)):
            start, radius, tall = (
                vec.sub(vec.load(starts, r), vec.load(shapes, i)),
                shapes[i, 3] + ball,
                shapes[i, 4],
            )
            reach = _enters((start[0], 0.0, start[2]), (way[0], 0.0, way[2]), radius)
            if reach < found[r, 1] and not 0 <= start[1] + way[1] * reach <= tall:
                reach = min(
                    _enters(start, way, radius), _enters(vec.sub(start, (0.0, tall, 0.0)), way, radius)
                )
            if reach < found[r, 1] and reach <= limits[r]:
                x, y, z = vec.add(start, vec.scale(way, reach))
                found[r, 0], found[r, 1] = entities[i], reach
                found[r, 2], found[r, 3], found[r, 4] = (
                    vec.normalize((x, y - min(max(y, 0.0), tall), z)) if reach else vec.scale(way, -1.0)
                )
