"""Stopping a dynamic body at the scenery when its parent carries it along, as a walker does."""

import numpy as np
import rapier3d as rp

from engine.ecs.base_world import column_table, internals
from engine.ecs.world import World
from engine.features.physics.components import RigidBody
from engine.features.physics.solver.poses import shift
from engine.features.physics.solver.rapier_sync import RapierSync
from engine.maths import vec

_LONGEST_STEP = 1.0
"""A parent that goes more metres than this in a tick has been put somewhere else, with its children."""


def stop_carried_bodies(world: World, mirror: RapierSync) -> bool:
    """Put each back to where it meets scenery that has not moved with it. Returns whether any was."""
    table = column_table(world, RigidBody)
    has_stopped = False
    for entity, start in mirror.carried.items():
        body = mirror.body(entity)
        step = vec.sub((body.position * body.local_center_of_mass).to_tuple(), start)
        length = vec.length(step)
        row = internals(world).store.rows.directory.row_of(entity)
        core = table["core"].item(table.slot_at[row])
        if not (core and 0 < length < _LONGEST_STEP):
            continue
        room = _room(mirror, body, start, vec.normalize(step), length + core)
        if room is not None:
            excess = length - max(room - core, 0.0)
            shift(world, np.array([row]), np.array([vec.scale(step, -excess / length)]))
            has_stopped = True
    return has_stopped


def _room(mirror: RapierSync, body: rp.RigidBody, start: vec.V3, way: vec.V3, most: float) -> float | None:
    moved = set(mirror.placed)

    def is_still(_: rp.ColliderHandle, collider: rp.Collider) -> bool:
        is_scenery = not collider.parent or mirror.views[collider.parent.index].is_fixed
        return is_scenery and collider.user_data not in moved

    groups = mirror.space.colliders[body.colliders[0]].collision_groups
    rules = rp.QueryFilter(groups=groups, predicate=is_still).exclude_sensors()
    hit = mirror.queries().cast_ray(rp.Ray(start, way), most, True, rules)
    return hit[1] if hit else None
