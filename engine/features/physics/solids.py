"""Answering queries from Rapier's colliders. Rapier is imported only once the world has one."""

from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from engine import Hit, World
from engine.kernels import V3, Array, members, vec
from engine.plugin import FAR, LAYERS, QueryFilter, QueryShape, Ray, Solids, Triangles, family_of, timing

from .components import Collider, RigidBody
from .systems import simulation_of

if TYPE_CHECKING:
    import rapier3d as rp

    from .solver.simulation import Simulation

_RAPIER_SHAPES = {"ball": "ball", "box": "cuboid", "capsule": "capsule_y"}


class Colliders(Solids):
    """The entities that have a Collider. Sensors count only in overlaps."""

    def cast_ray(self, world: World, ray: Ray, only: QueryFilter) -> Hit | None:
        simulation = ready_for_queries(world)
        if simulation is None:
            return None
        import rapier3d as rp

        space = simulation.scene.space
        origin, direction, distance = ray
        result = space.query_pipeline.cast_ray_and_get_normal(
            rp.Ray(origin, direction), min(distance, FAR), True, _rapier_filter(only).exclude_sensors()
        )
        if result is None:
            return None
        handle, hit = result
        # From inside a collider, there is no surface to take a normal from.
        normal = hit.normal.to_tuple() if hit.toi else vec.scale(direction, -1.0)
        point = vec.add(origin, vec.scale(direction, hit.toi))
        return Hit(space.colliders[handle].user_data, np.array(point), np.array(normal), hit.toi)

    def cast_rays(
        self, world: World, origins: Array, directions: Array, distances: Array, only: QueryFilter
    ) -> tuple[Array, Array, Array]:
        # A row is an entity, a distance and a normal. One write for each hit is quicker than three.
        results = np.tile((0.0, np.inf, 0.0, 0.0, 0.0), (len(origins), 1))
        simulation = ready_for_queries(world)
        if simulation:
            import rapier3d as rp

            cast = simulation.scene.space.query_pipeline.cast_ray_and_get_normal
            colliders = simulation.scene.space.colliders
            rays = map(rp.Ray, map(tuple, origins.tolist()), map(tuple, directions.tolist()))
            limits = distances.clip(max=FAR).tolist()
            filters = repeat(_rapier_filter(only).exclude_sensors())
            for i, result in enumerate(map(cast, rays, limits, repeat(True), filters)):
                if result:
                    handle, hit = result
                    results[i] = colliders[handle].user_data, hit.toi, *hit.normal.to_tuple()
        return results[:, 0].astype(np.int64), results[:, 1], results[:, 2:]

    def cast_shape(self, world: World, shape: QueryShape, ray: Ray, only: QueryFilter) -> Hit | None:
        return _sweep(world, shape, ray, only, stop_if_stuck=True)

    def cast_camera(self, world: World, ball: QueryShape, ray: Ray, target: int) -> Hit | None:
        """A camera passes the whole body that its target is part of, and may back out of a wall."""
        body: int | None = target
        while body and not world.has(body, RigidBody):
            body = world.parent_of(body)
        only = QueryFilter(ignored=set(family_of(world, body or target)))
        return _sweep(world, ball, ray, only, stop_if_stuck=False)

    def overlap(self, world: World, shape: QueryShape, center: V3, only: QueryFilter) -> list[int]:
        simulation = ready_for_queries(world)
        if simulation is None:
            return []
        space = simulation.scene.space
        handles: list[rp.ColliderHandle] = []
        space.query_pipeline.intersect_shape(
            *_posed_shape(shape, center), handles.append, _rapier_filter(only)
        )
        return [space.colliders[handle].user_data for handle in handles]

    def scenery(self, world: World, only: QueryFilter) -> Triangles | None:
        simulation = simulation_of(world)
        if simulation is None:
            return None
        from .solver.triangles import triangles_of_scenery

        simulation.sync(world)
        entities = members(world, Collider).entities.tolist()
        wanted = [entity for entity in entities if entity not in only.ignored]
        layers = set(range(LAYERS) if only.layers is None else only.layers)
        return triangles_of_scenery(simulation.scene, wanted, layers)


def ready_for_queries(world: World) -> "Simulation | None":
    """The Simulation, if there is one, with the edits that a query should see.

    In a tick, queries see spawns at once, and edits to poses after the next physics step.
    """
    world.make_current()
    simulation = simulation_of(world)
    if simulation is None:
        return None
    if not timing(world).in_tick or simulation.needs_sync:
        simulation.sync(world)
    simulation.scene.refresh_queries()
    return simulation


def _rapier_filter(only: QueryFilter) -> "rp.QueryFilter":
    """Rapier's form of a filter. It calls back into Python only if something is to be left out."""
    import rapier3d as rp

    layers, ignored = only
    if layers is None and not ignored:
        return rp.QueryFilter()
    wanted_bits = -1 if layers is None else sum(1 << layer for layer in layers)

    def is_wanted(_handle: rp.ColliderHandle, collider: rp.Collider) -> bool:
        if collider.user_data in ignored:
            return False
        return collider.collision_groups.memberships.bits & wanted_bits != 0

    return rp.QueryFilter(predicate=is_wanted)


def _posed_shape(shape: QueryShape, center: V3) -> "tuple[rp.Isometry3, rp.SharedShape]":
    import rapier3d as rp

    build = getattr(rp.SharedShape, _RAPIER_SHAPES[shape.kind])
    return rp.Isometry3(center, shape.rotation), build(*shape.dimensions)


def _sweep(
    world: World, shape: QueryShape, ray: Ray, only: QueryFilter, *, stop_if_stuck: bool
) -> Hit | None:
    """Without `stop_if_stuck`, a shape that starts in a collider and moves out of it doesn't hit it."""
    simulation = ready_for_queries(world)
    if simulation is None:
        return None
    import rapier3d as rp

    space = simulation.scene.space
    pose, rapier_shape = _posed_shape(shape, ray.origin)
    options = rp.ShapeCastOptions(min(ray.distance, FAR), stop_at_penetration=stop_if_stuck)
    solid_only = _rapier_filter(only).exclude_sensors()
    result = space.query_pipeline.cast_shape(pose, ray.direction, rapier_shape, options, solid_only)
    if result is None:
        return None
    handle, hit = result
    point = hit.witness1.to_tuple()
    normal = hit.normal1.to_tuple()
    if not 0.99 < vec.length(normal) < 1.01:  # from deep inside, there is no surface
        point = pose.translation.to_tuple()
        normal = vec.scale(ray.direction, -1.0)
    return Hit(space.colliders[handle].user_data, np.array(point), np.array(normal), hit.time_of_impact)
