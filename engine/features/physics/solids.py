"""Answering queries from Rapier's colliders. Rapier is imported only once the world has one."""

from typing import TYPE_CHECKING

import numpy as np

from engine import Hit, World
from engine.kernels import V3, Array, members, table_of
from engine.plugin import (
    LAYERS,
    QueryFilter,
    QueryShape,
    Ray,
    Solids,
    StillShapes,
    Triangles,
    components_in_role,
    family_of,
    service,
    timing,
)

from .components import Collider, RigidBody
from .systems import simulation_of

if TYPE_CHECKING:
    from .solver.simulation import Simulation


class Colliders(Solids):
    """The entities that have a Collider. Sensors count only in overlaps."""

    def cast_ray(self, world: World, ray: Ray, only: QueryFilter) -> Hit | None:
        simulation = ready_for_queries(world)
        return simulation.game_queries.cast_ray(ray, only) if simulation else None

    def cast_rays(
        self, world: World, origins: Array, directions: Array, distances: Array, only: QueryFilter
    ) -> tuple[Array, Array, Array]:
        simulation = ready_for_queries(world)
        if simulation is None:
            return (
                np.zeros(len(origins), np.int64),
                np.full(len(origins), np.inf),
                np.zeros((len(origins), 3)),
            )
        return simulation.game_queries.cast_rays(origins, directions, distances, only)

    def cast_shape(self, world: World, shape: QueryShape, ray: Ray, only: QueryFilter) -> Hit | None:
        simulation = ready_for_queries(world)
        return simulation.game_queries.sweep(shape, ray, only, stop_if_stuck=True) if simulation else None

    def cast_camera(self, world: World, ball: QueryShape, ray: Ray, target: int) -> Hit | None:
        """A camera passes ragdolls and the whole body that its target is part of. It may leave a wall."""
        simulation = ready_for_queries(world)
        if simulation is None:
            return None
        body: int | None = target
        while body and not world.has(body, RigidBody):
            body = world.parent_of(body)
        ignored = set(family_of(world, body or target))
        for limb in components_in_role(world, "limb"):
            ignored.update(members(world, limb).entities.tolist())
        return simulation.game_queries.sweep(ball, ray, QueryFilter(ignored=ignored), stop_if_stuck=False)

    def overlap(self, world: World, shape: QueryShape, center: V3, only: QueryFilter) -> list[int]:
        simulation = ready_for_queries(world)
        return simulation.game_queries.overlap(shape, center, only) if simulation else []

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

    def still_shapes(self, world: World) -> StillShapes | None:
        if not table_of(world, Collider).count:
            return None
        from .still import StillColliders

        return service(world, StillColliders).current(world)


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
    return simulation
