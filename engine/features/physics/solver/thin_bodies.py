"""Putting back a thin body that has gone through scenery made of triangles, as a tumbling tile may."""

import numpy as np

from engine import World
from engine.kernels import V3, Array, entities_by_row, linear, table_of, vec

from ..components import RigidBody
from ..records import DYNAMIC
from .adapter import RayHit
from .poses import shift
from .scene import RapierScene
from .states import synced_bodies

_THIN = 3.0
"""A body is thin if its reach is more than this many times its half thickness."""
_LEAST_STEP = 0.25
"""One that moves by less than this share of its half thickness is held by its contacts."""


def dynamic_body_positions(world: World) -> tuple[Array, Array]:
    """The slots of the dynamic bodies, and a copy of their last synced positions."""
    table = table_of(world, RigidBody)
    states = synced_bodies(table)[: table.end]
    is_dynamic = (states["kind"] == DYNAMIC) & (table.row_of[: table.end] != 0)
    slots = is_dynamic.nonzero()[0]
    return slots, states["position"][slots]


def put_back(world: World, slot: int, offset: Array, normal: Array) -> None:
    """Move a body back through a surface by `offset`, and take away its speed into that surface."""
    table = table_of(world, RigidBody)
    shift(world, table.row_of[[slot]], offset[None])
    velocity = table["velocity"][slot]
    velocity -= normal * min(linear.matmul(velocity, normal), 0)


def catch_at_meshes(world: World, scene: RapierScene, slots: Array, starts: Array) -> None:
    """Put back those of these dynamic bodies that crossed a mesh. `starts` are from before the step."""
    table = table_of(world, RigidBody)
    half_thicknesses = table["half_thickness"][slots]
    steps = synced_bodies(table)["position"][slots] - starts
    is_thin = (half_thicknesses > 0) & (table["reach"][slots] > _THIN * half_thicknesses)
    is_fast = np.abs(steps).max(axis=1) > _LEAST_STEP * half_thicknesses
    for i in np.flatnonzero(is_thin & is_fast).tolist():
        slot = slots[i]
        step = steps[i]
        body = entities_by_row(world).item(table.row_of[slot])
        hit = _mesh_crossing(scene, body, vec.of(step))
        if hit is None:
            continue
        normal = np.array(hit.normal)
        normal *= -np.sign(linear.matmul(normal, step))  # It now faces the side that the body came from.
        overshoot = step * (1 - hit.distance)
        put_back(world, slot, normal * half_thicknesses[i] - overshoot, normal)


def _mesh_crossing(scene: RapierScene, body: int, step: V3) -> RayHit | None:
    """Where its centre went through a mesh that stands still."""

    def is_still_mesh(collider: int) -> bool:
        return collider in scene.meshes and scene.colliders.is_scenery(collider)

    only = scene.queries.filter(met_by=scene.first_collider(body), accepts=is_still_mesh)
    return scene.queries.cast_ray(vec.sub(scene.bodies.center_of_mass(body), step), step, 1.0, only)
