"""Putting back a thin body that has gone through scenery made of triangles, as a tumbling tile may."""

import numpy as np
import rapier3d as rp

from engine.ecs.base_world import column_table, internals
from engine.ecs.world import World
from engine.features.physics.components import RigidBody
from engine.features.physics.solver.poses import shift
from engine.features.physics.solver.rapier_sync import RapierSync
from engine.maths import linear, vec
from engine.maths.vec import Array

_THIN = 3.0
"""A body is thin if its reach is more than so many times its half thickness."""
_LEAST_STEP = 0.25
"""One that moves by less than this share of its half thickness is held by its contacts."""


def catch_at_meshes(world: World, mirror: RapierSync, slots: Array, starts: Array) -> None:
    """`starts` are where these dynamic bodies were before the step. One that is caught stops going inward."""
    table = column_table(world, RigidBody)
    cores = table["core"][slots]
    steps = table["known"][slots, :3] - starts
    is_thin = (cores > 0) & (table["reach"][slots] > _THIN * cores)
    at_risk = is_thin & (np.abs(steps).max(axis=1) > _LEAST_STEP * cores)
    for slot, core, step in zip(slots[at_risk], cores[at_risk], steps[at_risk].tolist(), strict=True):
        row = table.row_of[slot]
        body = mirror.body(int(internals(world).store.rows.ids[row]))
        if hit := _crossing(mirror, body, vec.of(step)):
            normal = np.array(hit.normal.to_tuple())
            normal *= -np.sign(linear.matmul(normal, step))
            shift(world, np.array([row]), (normal * core - np.multiply(step, 1 - hit.time_of_impact))[None])
            velocity = table["velocity"][slot]
            velocity -= normal * min(linear.matmul(velocity, normal), 0)


def _crossing(mirror: RapierSync, body: rp.RigidBody, step: vec.V3) -> rp.RayIntersection | None:
    """Where its centre went through a mesh that stands still."""

    def counts(_: rp.ColliderHandle, collider: rp.Collider) -> bool:
        is_still = not collider.parent or mirror.views[collider.parent.index].is_fixed
        return is_still and collider.user_data in mirror.meshes

    groups = mirror.space.colliders[body.colliders[0]].collision_groups
    rules = rp.QueryFilter(groups=groups, predicate=counts).exclude_sensors()
    ray = rp.Ray(vec.sub(body.center_of_mass.to_tuple(), step), step)
    found = mirror.queries().cast_ray_and_get_normal(ray, 1.0, True, rules)
    return found[1] if found else None
