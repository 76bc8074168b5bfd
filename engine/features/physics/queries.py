"""Asking what is along a ray or within a shape. Sensors count only in the overlaps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.reflect.kinds import SCALE, Quat, Scale
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.features.physics.capsules import along, as_colliders, capsules_in, strike, touching
from engine.features.physics.components import LAYERS, Collider, RigidBody, layer_set
from engine.features.physics.systems import simulation_of
from engine.maths import quat, vec
from engine.maths.vec import V3, Array, Vector

FAR = 1e9
Solid = tuple[str, *tuple[float, ...]]
"""The name of one of Rapier's shapes, and its arguments."""


@dataclass(frozen=True, eq=False)
class Hit:
    """The entity that was struck, where, the surface's normal there, and after how many metres."""

    entity: int
    point: Array
    normal: Array
    distance: float


@dataclass(frozen=True, eq=False)
class Hits:
    """A Hit for each ray, as arrays. A miss has the entity 0, an infinite distance, and zeros."""

    entity: Array
    point: Array
    normal: Array
    distance: Array


def _space(world: World) -> Any:
    """In a tick, queries see spawns at once, and edits to poses after the next physics step."""
    world.make_current()
    simulation = simulation_of(world)
    if simulation is None:
        return None
    if not internals(world).in_tick or simulation.behind:
        simulation.sync(world)
    simulation.mirror.queries()
    return simulation.space


def _filter(world: World, layers: Sequence[int] | None, ignore: int | None, also: Sequence[int] = ()) -> Any:
    import rapier3d as rp

    skipped = {*(family_of(world, ignore) if ignore else ()), *also}
    wanted = set(range(LAYERS) if layers is None else layer_set(layers))
    if layers is None and not skipped:
        return rp.QueryFilter()
    return rp.QueryFilter(
        predicate=lambda _, c: (
            c.user_data not in skipped and c.collision_groups.memberships.bits.bit_length() - 1 in wanted
        )
    )


def raycast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float = FAR,
    *,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hit | None:
    """The first solid collider along a ray, on one of `layers`, other than `ignore` and its descendants."""
    start, way = vec.of(origin, "origin"), vec.direction(direction, "direction")
    space = _space(world)
    hit = _ray(space, start, way, distance, _filter(world, layers, ignore)) if space else None
    return _or_capsule(hit, _capsules(world, layers, ignore), start, way, distance, 0.0)


def _capsules(world: World, layers: Sequence[int] | None, ignore: int | None) -> tuple[Array, Array]:
    return capsules_in(world, layers, lambda: family_of(world, ignore) if ignore else ())


def _or_capsule(
    hit: Hit | None, capsules: tuple[Array, Array], start: V3, way: V3, distance: float, ball: float
) -> Hit | None:
    if not len(capsules[0]):
        return hit
    found = np.array([(0.0, hit.distance if hit else np.inf, 0.0, 0.0, 0.0)])
    strike(
        *capsules,
        np.array([start], float),
        np.array([way], float),
        float(ball),
        np.array([distance], float),
        found,
    )
    entity, reach, *normal = found[0].tolist()
    point = np.add(start, np.multiply(way, reach if entity else 0)) - np.multiply(normal, ball)
    return Hit(int(entity), point, np.array(normal), reach) if entity else hit


def first_seen(world: World, origin: V3, way: V3) -> Hit | None:
    """As `raycast`, past the colliders that the origin is inside, which an eye there doesn't see."""
    space, around, (entities, shapes) = _space(world), list[int](), _capsules(world, None, None)
    while (
        hit := space and _ray(space, origin, way, FAR, _filter(world, None, None, around))
    ) and not hit.distance:
        around.append(hit.entity)
    outside = ~touching(shapes, origin, 0.0)
    return _or_capsule(hit, (entities[outside], shapes[outside]), origin, way, FAR, 0.0)


def raycast_many(
    world: World,
    origins: ArrayLike,
    directions: ArrayLike,
    distance: ArrayLike = FAR,
    *,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hits:
    """As `raycast`, for many rays. Each of the first three is one for all, or one for each ray."""
    try:
        starts, ways, limits = np.broadcast_arrays(
            np.atleast_2d(np.asarray(origins, float)),
            np.asarray(directions, float),
            np.asarray(distance, float)[..., None],
        )
        require(starts.shape[1:] == (3,) and np.shape(origins)[-1:] == np.shape(directions)[-1:], "")
    except (ValueError, TypeError, EngineError):
        raise EngineError(
            "origins and directions need the shape (N, 3) or (3,), and distance (N,) or none"
        ) from None
    lengths = np.linalg.norm(ways, axis=1, keepdims=True)
    require(
        np.isfinite(starts + lengths).all() and lengths.all(), "rays must be finite, and have a direction"
    )
    ways, found = ways / lengths, np.tile((0.0, np.inf, 0.0, 0.0, 0.0), (len(starts), 1))
    if space := _space(world):
        import rapier3d as rp

        cast, colliders = space.query_pipeline.cast_ray_and_get_normal, space.colliders
        rays = map(rp.Ray, map(tuple, starts.tolist()), map(tuple, ways.tolist()))
        solid = repeat(_filter(world, layers, ignore).exclude_sensors())
        for i, hit in enumerate(map(cast, rays, limits[:, 0].clip(max=FAR).tolist(), repeat(True), solid)):
            if hit:
                found[i] = colliders[hit[0]].user_data, hit[1].toi, *hit[1].normal.to_tuple()
    if len((capsules := _capsules(world, layers, ignore))[0]):
        strike(*capsules, starts.copy(), np.ascontiguousarray(ways), 0.0, limits[:, 0].copy(), found)
    struck, reach = found[:, :1] != 0, found[:, 1:2]
    points = (starts + ways * np.where(struck, reach, 0)) * struck
    return Hits(found[:, 0].astype(np.int64), points, np.where(reach == 0, -ways, found[:, 2:]), found[:, 1])


def _ray(space: Any, start: V3, way: V3, distance: float, rules: Any) -> Hit | None:
    import rapier3d as rp

    solid = rules.exclude_sensors()
    found = space.query_pipeline.cast_ray_and_get_normal(rp.Ray(start, way), min(distance, FAR), True, solid)
    if found is None:
        return None
    handle, hit = found
    normal = hit.normal.to_tuple() if hit.toi else vec.scale(way, -1.0)  # from inside, there is no surface
    point = np.array(vec.add(start, vec.scale(way, hit.toi)))
    return Hit(space.colliders[handle].user_data, point, np.array(normal), hit.toi)


def sphere_cast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float = FAR,
    *,
    radius: float,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hit | None:
    """As `raycast`, for a moving ball. The hit's distance is how far the ball's centre got."""
    require(radius > 0, f"radius must be above 0, not {radius}")
    hit = _cast(world, origin, direction, distance, ("ball", radius), quat.IDENTITY, layers, ignore)
    ray = vec.of(origin), vec.direction(direction)
    return _or_capsule(hit, _capsules(world, layers, ignore), *ray, distance, radius)


def box_cast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float = FAR,
    *,
    size: Scale,
    rotation: Quat = quat.IDENTITY,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hit | None:
    """As `sphere_cast`, for a box."""
    return _cast_with_agents(world, origin, direction, distance, _box(size), rotation, layers, ignore)


def capsule_cast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float = FAR,
    *,
    radius: float,
    height: float,
    rotation: Quat = quat.IDENTITY,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> Hit | None:
    """As `sphere_cast`, for a capsule that stands `height` tall."""
    require(0 < 2 * radius <= height, f"a capsule of radius {radius} can't be {height} tall")
    capsule = "capsule_y", height / 2 - radius, radius
    return _cast_with_agents(world, origin, direction, distance, capsule, rotation, layers, ignore)


def overlap_sphere(
    world: World,
    center: Vector,
    radius: float,
    *,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> list[int]:
    """The entities whose colliders or sensors touch a ball, in id order."""
    require(radius > 0, f"radius must be above 0, not {radius}")
    found = _overlap(world, center, ("ball", radius), quat.IDENTITY, layers, ignore)
    entities, shapes = _capsules(world, layers, ignore)
    return sorted(found + entities[touching(shapes, vec.of(center), radius)].tolist())


def overlap_box(
    world: World,
    center: Vector,
    size: Scale,
    rotation: Quat = quat.IDENTITY,
    *,
    layers: Sequence[int] | None = None,
    ignore: int | None = None,
) -> list[int]:
    """As `overlap_sphere`, for a box."""
    box = _box(size)
    found = _overlap(world, center, box, rotation, layers, ignore)
    entities, shapes = _capsules(world, layers, ignore)
    near = touching(shapes, vec.of(center), _reach_of(box))
    if near.any():
        space = as_colliders(entities[near], shapes[near])
        found += _overlapping(space, _posed(vec.of(center), box, rotation), _filter(world, None, None))
    return sorted(found)


def clear_distance(world: World, origin: V3, arm: V3, radius: float, target: int) -> float:
    """How far a camera can go along `arm`, past anything that is part of its target's body."""
    length = vec.length(arm)
    if not (space := _space(world)):
        return length
    owner: int | None = target
    while owner and not world.has(owner, RigidBody):
        owner = world.parent_of(owner)
    rules = _filter(world, None, owner or target)
    hit = _sweep(
        space, _posed(origin, ("ball", radius), quat.IDENTITY), vec.normalize(arm), length, rules, False
    )
    return hit.distance if hit else length


def collider_bounds(world: World, entities: Array) -> Array:
    """For each entity's collider: the lowest point under its middle, its level radius, and its height."""
    simulation = simulation_of(world)
    found = np.zeros((len(entities), 5))
    if simulation and _space(world):
        from engine.features.physics.solver.triangles import upright_bounds

        for row, entity in zip(found, entities.tolist(), strict=True):
            row[:] = upright_bounds(simulation.mirror, entity)
    return found


def scenery_triangles(
    world: World, layers: Sequence[int] | None, unless: Sequence[type]
) -> tuple[Array, Array, Array]:
    """Points, triangles, and what lies behind each. What is on or under one of `unless` is left out."""
    if not (simulation := simulation_of(world)):
        return np.zeros((0, 3)), np.zeros((0, 3), int), np.zeros(0, np.uint8)
    from engine.features.physics.solver.triangles import triangles_of

    simulation.sync(world)
    _, entities, rows, _ = members(world, Collider)
    counts, parent = np.ones(len(rows), bool), internals(world).store.rows.tree.parent
    while rows.any():
        for cls in unless:
            counts &= column_table(world, cls).slots_of(rows) == 0
        rows = parent[rows]
    wanted = set(range(LAYERS) if layers is None else layer_set(layers))
    return triangles_of(simulation.mirror, entities[counts].tolist(), wanted)


def _box(size: Scale) -> Solid:
    sides = SCALE.check(size)
    require(min(sides) > 0, f"size must be above 0, not {size}")
    return "cuboid", *vec.scale(sides, 0.5)


def _posed(place: V3, solid: Solid, rotation: Quat) -> tuple[Any, Any]:
    import rapier3d as rp

    return rp.Isometry3(place, quat.of(rotation)), getattr(rp.SharedShape, solid[0])(*solid[1:])


def _overlap(
    world: World,
    center: Vector,
    solid: Solid,
    rotation: Quat,
    layers: Sequence[int] | None,
    ignore: int | None,
) -> list[int]:
    place = vec.of(center, "center")
    space = _space(world)
    return (
        _overlapping(space, _posed(place, solid, rotation), _filter(world, layers, ignore)) if space else []
    )


def _overlapping(space: Any, posed: tuple[Any, Any], rules: Any) -> list[int]:
    found: list[Any] = []
    space.query_pipeline.intersect_shape(*posed, found.append, rules)
    return sorted(space.colliders[handle].user_data for handle in found)


def _reach_of(solid: Solid) -> float:
    """The radius of a ball around a box or a capsule."""
    return vec.length(vec.of(solid[1:])) if solid[0] == "cuboid" else math.fsum(solid[1:])


def _cast_with_agents(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float,
    solid: Solid,
    rotation: Quat,
    layers: Sequence[int] | None,
    ignore: int | None,
) -> Hit | None:
    """As `_cast`, and it meets the capsules of agents too."""
    hit = _cast(world, origin, direction, distance, solid, rotation, layers, ignore)
    start = vec.of(origin)
    way = vec.direction(direction)
    distance = min(distance, hit.distance if hit else FAR)
    entities, shapes = _capsules(world, layers, ignore)
    near = along(shapes, start, way, distance, _reach_of(solid))
    if not near.any():
        return hit
    space = as_colliders(entities[near], shapes[near])
    return (
        _sweep(space, _posed(start, solid, rotation), way, distance, _filter(world, None, None), True) or hit
    )


def _cast(
    world: World,
    origin: Vector,
    direction: Vector,
    distance: float,
    solid: Solid,
    rotation: Quat,
    layers: Sequence[int] | None,
    ignore: int | None,
) -> Hit | None:
    start, way = vec.of(origin, "origin"), vec.direction(direction, "direction")
    if not (space := _space(world)):
        return None
    return _sweep(space, _posed(start, solid, rotation), way, distance, _filter(world, layers, ignore), True)


def _sweep(
    space: Any, posed: tuple[Any, Any], way: V3, distance: float, rules: Any, stuck_counts: bool
) -> Hit | None:
    import rapier3d as rp

    options = rp.ShapeCastOptions(min(distance, FAR), stop_at_penetration=stuck_counts)
    found = space.query_pipeline.cast_shape(posed[0], way, posed[1], options, rules.exclude_sensors())
    if found is None:
        return None
    handle, hit = found
    point, normal = hit.witness1.to_tuple(), hit.normal1.to_tuple()
    if not 0.99 < vec.length(normal) < 1.01:  # from deep inside, there is no surface
        point, normal = posed[0].translation.to_tuple(), vec.scale(way, -1.0)
    return Hit(space.colliders[handle].user_data, np.array(point), np.array(normal), hit.time_of_impact)
