"""Letting queries meet the agents that have no collider, as upright capsules.

Rays and balls are worked out here. Rapier is asked about other shapes, and imported only then.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine import Hit, World
from engine.kernels import (
    V3,
    Array,
    Flags,
    FloatRows,
    Floats,
    Ints,
    Longs,
    Poses,
    kernel,
    linear,
    members,
    poses_by_row,
    table_of,
    vec,
)
from engine.plugin import FAR, QueryFilter, QueryShape, Ray, Solids, have_colliders, have_role

from .components import Agent
from .poses import world_position

if TYPE_CHECKING:
    import rapier3d as rp


class _Capsules(NamedTuple):
    """Upright capsules that stand on their entities' origins."""

    entities: Longs
    bases: FloatRows
    """The centre of each one's lower end."""
    radii: Floats
    lengths: Floats
    """How far above that the centre of its upper end is."""

    def only(self, chosen: Array | slice) -> "_Capsules":
        return _Capsules(self.entities[chosen], self.bases[chosen], self.radii[chosen], self.lengths[chosen])


class _QueriedAgents(NamedTuple):
    """Every Agent, and what decides whether a query meets its capsule."""

    entities: Longs
    rows: Ints
    slots: Ints
    has_collider: Flags
    is_limp: Flags
    ignored: Longs
    limits_layers: bool
    layers: Longs


class _AgentShapeColumns(NamedTuple):
    """Those of Agent."""

    radius: Floats
    height: Floats
    layer: Longs


class _CapsuleHits(NamedTuple):
    """What each of some rays has hit. One that has hit nothing has the entity 0, at an infinite distance."""

    entities: Longs
    distances: Floats
    normals: FloatRows


def _misses(ray_count: int) -> _CapsuleHits:
    return _CapsuleHits(np.zeros(ray_count, np.int64), np.full(ray_count, math.inf), np.zeros((ray_count, 3)))


class AgentCapsules(Solids):
    """The Agents that have no collider."""

    def cast_ray(self, world: World, ray: Ray, only: QueryFilter) -> Hit | None:
        capsules = _capsules_of(world, only)
        return _cast_ball(capsules, ray, 0.0) if capsules else None

    def cast_rays(
        self, world: World, origins: Array, directions: Array, distances: Array, only: QueryFilter
    ) -> tuple[Array, Array, Array]:
        hits = _misses(len(origins))
        capsules = _capsules_of(world, only)
        if capsules:
            _sweep_balls(capsules, origins, directions, 0.0, distances, hits)
        return hits

    def cast_shape(self, world: World, shape: QueryShape, ray: Ray, only: QueryFilter) -> Hit | None:
        capsules = _capsules_of(world, only)
        if capsules is None:
            return None
        if shape.kind == "ball":
            return _cast_ball(capsules, ray, shape.dimensions[0])
        ray = ray._replace(distance=min(ray.distance, FAR))
        is_near = _near_ray(capsules, ray, _bounding_radius(shape))
        return _cast_with_rapier(capsules.only(is_near), shape, ray) if is_near.any() else None

    def cast_camera(self, world: World, ball: QueryShape, ray: Ray, target: int) -> Hit | None:
        """A camera passes through agents."""
        return None

    def overlap(self, world: World, shape: QueryShape, center: V3, only: QueryFilter) -> list[int]:
        capsules = _capsules_of(world, only)
        if capsules is None:
            return []
        near = capsules.only(_touch_ball(capsules, center, _bounding_radius(shape)))
        if shape.kind == "ball" or not len(near.entities):
            return [*near.entities.tolist()]
        return _overlap_with_rapier(near, shape, center)


def _capsules_of(world: World, only: QueryFilter) -> _Capsules | None:
    """Those that count in a query, or None if there are none."""
    if not table_of(world, Agent).count:
        return None
    table, entities, rows, slots = members(world, Agent)
    agents = _QueriedAgents(
        entities,
        rows,
        slots,
        have_colliders(world, rows),
        have_role(world, rows, "limp"),
        ignored=np.array([*only.ignored], np.int64),
        limits_layers=only.layers is not None,
        layers=np.array(only.layers or (), np.int64),
    )
    room = _Capsules(
        np.empty_like(entities), np.empty((rows.size, 3)), np.empty(rows.size), np.empty(rows.size)
    )
    count = _place_capsules(agents, table.columns_as(_AgentShapeColumns), poses_by_row(world), room)
    return room.only(slice(count)) if count else None


def _cast_ball(capsules: _Capsules, ray: Ray, radius: float) -> Hit | None:
    """A ball of radius 0 is a ray."""
    hits = _misses(1)
    origins = np.array([ray.origin], float)
    directions = np.array([ray.direction], float)
    _sweep_balls(capsules, origins, directions, float(radius), np.array([ray.distance], float), hits)
    entity = hits.entities.item()
    if not entity:
        return None
    distance = hits.distances.item()
    normal = hits.normals[0]
    point = np.add(ray.origin, np.multiply(ray.direction, distance)) - normal * radius
    return Hit(entity, point, normal, distance)


def _bounding_radius(shape: QueryShape) -> float:
    if shape.kind == "box":
        return vec.length(vec.of(shape.dimensions))
    return math.fsum(shape.dimensions)


def _touch_ball(capsules: _Capsules, center: V3, radius: float) -> Array:
    """Which capsules touch a ball."""
    offsets = np.subtract(center, capsules.bases)
    offsets[:, 1] -= offsets[:, 1].clip(0, capsules.lengths)
    touches: Array = np.linalg.norm(offsets, axis=1) <= capsules.radii + radius
    return touches


def _near_ray(capsules: _Capsules, ray: Ray, radius: float) -> Array:
    """Which capsules a ball may touch on its way along a ray. It errs toward yes."""
    half_lengths = capsules.lengths / 2
    offsets = capsules.bases + np.outer(half_lengths, vec.Y) - ray.origin
    offsets -= np.outer(linear.matmul(offsets, ray.direction).clip(0, ray.distance), ray.direction)
    may_touch: Array = np.linalg.norm(offsets, axis=1) <= capsules.radii + half_lengths + radius
    return may_touch


def _rapier_world_of(capsules: _Capsules) -> "rp.PhysicsWorld":
    """A Rapier world that holds these capsules alone."""
    import rapier3d as rp

    space = rp.PhysicsWorld((0.0, 0.0, 0.0))
    columns = [column.tolist() for column in capsules]
    for entity, (x, y, z), radius, length in zip(*columns, strict=True):
        capsule = rp.SharedShape.capsule((x, y, z), (x, y + length, z), radius)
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
def _place_capsules(
    agents: _QueriedAgents, columns: _AgentShapeColumns, poses: Poses, capsules: _Capsules
) -> int:
    """Fill in a capsule for each agent that the query meets, and return how many there are."""
    count = 0
    for i, slot in enumerate(agents.slots):
        if agents.has_collider[i] or agents.is_limp[i] or _is_among(agents.entities[i], agents.ignored):
            continue
        if agents.limits_layers and not _is_among(columns.layer[slot], agents.layers):
            continue
        radius = columns.radius[slot]
        capsules.entities[count] = agents.entities[i]
        capsules.radii[count] = radius
        vec.store(capsules.bases, count, vec.add(world_position(poses, agents.rows[i]), (0.0, radius, 0.0)))
        capsules.lengths[count] = max(columns.height[slot] - 2 * radius, 0.0)
        count += 1
    return count


def _is_among(number: int, numbers: Array) -> bool:
    is_found = False
    for each in numbers:
        is_found |= each == number
    return is_found


@kernel
def _sweep_balls(
    capsules: _Capsules,
    origins: FloatRows,
    directions: FloatRows,
    ball_radius: float,
    limits: Floats,
    hits: _CapsuleHits,
) -> None:
    """Sweep a ball along each ray, and put the nearest capsule that it meets within its limit in `hits`."""
    for ray in range(len(origins)):
        direction = vec.load(directions, ray)
        for index in range(len(capsules.entities)):
            # Relative to the capsule's base, the ball is a point, and the capsule is wider by its radius.
            start = vec.sub(vec.load(origins, ray), vec.load(capsules.bases, index))
            radius = capsules.radii[index] + ball_radius
            length = capsules.lengths[index]

            # Try an endless upright cylinder first. If that is met above or below the capsule, try its ends.
            distance = _distance_to_ball((start[0], 0.0, start[2]), (direction[0], 0.0, direction[2]), radius)
            if distance < hits.distances[ray] and not 0 <= start[1] + direction[1] * distance <= length:
                to_lower_end = _distance_to_ball(start, direction, radius)
                to_upper_end = _distance_to_ball(vec.sub(start, (0.0, length, 0.0)), direction, radius)
                distance = min(to_lower_end, to_upper_end)
            if distance < hits.distances[ray] and distance <= limits[ray]:
                hits.entities[ray] = capsules.entities[index]
                hits.distances[ray] = distance
                vec.store(hits.normals, ray, _normal_at(start, direction, distance, length))


def _distance_to_ball(start: V3, direction: V3, radius: float) -> float:
    """How many times `direction` takes a point to a ball around the origin, or infinity if it misses."""
    a = vec.dot(direction, direction)
    b = vec.dot(start, direction)
    c = vec.dot(start, start) - radius * radius
    if c <= 0:
        return 0.0
    if b < 0 and b * b >= a * c:
        return (-b - math.sqrt(b * b - a * c)) / a
    return math.inf


def _normal_at(start: V3, direction: V3, distance: float, length: float) -> V3:
    """A capsule's normal where a ray meets it. For a ray that starts inside, it points back along the ray."""
    if not distance:
        return vec.scale(direction, -1.0)
    x, y, z = vec.add(start, vec.scale(direction, distance))
    return vec.normalize((x, y - min(max(y, 0.0), length), z))
