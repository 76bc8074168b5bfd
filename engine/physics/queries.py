"""Asking what is along a ray or within a ball. Sensors count only in `overlap_sphere`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.core.world import internals
from engine.errors import require
from engine.maths import vec
from engine.maths.vec import V3, Array, Vector
from engine.physics.components import LAYERS, RigidBody, layer_set
from engine.physics.systems import simulation_of
from engine.transform.placement import family_of
from engine.transform.world import World

FAR = 1e9


@dataclass(frozen=True, eq=False)
class Hit:
    """The entity that was struck, where, the surface's normal there, and after how many metres."""

    entity: int
    point: Array
    normal: Array
    distance: float


def _space(world: World) -> Any:
    """In a tick, queries see spawns at once, and edits to poses after the next physics step."""
    world.make_current()
    simulation = simulation_of(world)
    if simulation is None:
        return None
    if not internals(world).in_tick or simulation.mirror.comings_and_goings:
        simulation.sync(world)
    return simulation.space


def _filter(world: World, layers: Sequence[int] | None, ignore: int | None) -> Any:
    import rapier3d as rp

    skipped = set(family_of(world, ignore)) if ignore else set()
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
    if not (space := _space(world)):
        return None
    import rapier3d as rp

    solid = _filter(world, layers, ignore).exclude_sensors()
    found = space.query_pipeline.cast_ray_and_get_normal(rp.Ray(start, way), min(distance, FAR), True, solid)
    if found is None:
        return None
    handle, hit = found
    normal = hit.normal.to_tuple() if hit.toi else vec.mul(way, -1.0)  # from inside, there is no surface
    point = np.array(vec.add(start, vec.mul(way, hit.toi)))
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
    start, way = vec.of(origin, "origin"), vec.direction(direction, "direction")
    space = _space(world)
    return (
        _sweep(space, start, way, radius, distance, _filter(world, layers, ignore), True) if space else None
    )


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
    place = vec.of(center, "center")
    found: list[Any] = []
    if space := _space(world):
        import rapier3d as rp

        ball = rp.Isometry3(place), rp.SharedShape.ball(radius)
        space.query_pipeline.intersect_shape(*ball, found.append, _filter(world, layers, ignore))
    return sorted(space.colliders[handle].user_data for handle in found)


def clear_distance(world: World, origin: V3, arm: V3, radius: float, target: int) -> float:
    """How far a camera can go along `arm`, past anything that is part of its target's body."""
    length = vec.length(arm)
    if not (space := _space(world)):
        return length
    owner: int | None = target
    while owner and not world.has(owner, RigidBody):
        owner = world.parent_of(owner)
    hit = _sweep(space, origin, vec.unit(arm), radius, length, _filter(world, None, owner or target), False)
    return hit.distance if hit else length


def _sweep(
    space: Any, start: V3, way: V3, radius: float, distance: float, rules: Any, stuck_counts: bool
) -> Hit | None:
    import rapier3d as rp

    options = rp.ShapeCastOptions(min(distance, FAR), stop_at_penetration=stuck_counts)
    found = space.query_pipeline.cast_shape(
        rp.Isometry3(start), way, rp.SharedShape.ball(radius), options, rules.exclude_sensors()
    )
    if found is None:
        return None
    handle, hit = found
    return Hit(
        space.colliders[handle].user_data,
        np.array(vec.of(hit.witness1)),
        np.array(hit.normal1.to_tuple()),
        hit.time_of_impact,
    )
