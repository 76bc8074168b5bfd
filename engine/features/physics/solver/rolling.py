"""Keeping rolling balls on top of the ground.

Rapier's solver turns a contact's point with its body through a step. On a ball that turns far in one step,
the point so rises off the ground, and the ball falls into a gap that isn't there.
"""

import rapier3d as rp

from engine.ecs.base_world import column_table, internals
from engine.ecs.world import World
from engine.features.physics.components import RigidBody
from engine.features.physics.solver.rapier_sync import RapierSync

_LEAST_TURN = 0.2
"""Radians in a step. A ball that turns by less sinks by no more than a millimetre."""
_SCENERY = rp.QueryFilterFlags.EXCLUDE_SENSORS | rp.QueryFilterFlags.EXCLUDE_DYNAMIC


def may_roll_on_a_mesh(world: World, mirror: RapierSync) -> bool:
    """If so, Rapier must not gather contacts under one normal, or each edge would turn the ball aside.

    Gathering is kept otherwise, since it spares a Terrain most of its calls to Python.
    """
    table = column_table(world, RigidBody)
    if not mirror.meshes:
        return False
    slots = table["ball"][: table.end].nonzero()[0]
    return bool(table["angular_velocity"][slots][table.row_of[slots] != 0].any())


def lift_rolling_balls(world: World, mirror: RapierSync, gravity: float, dt: float) -> None:
    """Call it after the step, before the poses are read back."""
    table = column_table(world, RigidBody)
    slots = table["ball"][: table.end].nonzero()[0]
    if not len(slots):
        return
    spins = table["angular_velocity"][slots]
    slots = slots[(spins * spins).sum(axis=1) > (_LEAST_TURN / dt) ** 2]
    entities = internals(world).store.rows.ids[table.row_of[slots]]
    for entity, radius in zip(entities.tolist(), table["ball"][slots].tolist(), strict=True):
        if entity and (body := mirror.body(entity)).is_dynamic:
            _lift(mirror, body, radius, 1.5 * gravity * dt)


def _lift(mirror: RapierSync, body: rp.RigidBody, radius: float, fastest_sinking: float) -> None:
    """A ball that comes in faster than `fastest_sinking` is about to bounce, and keeps its velocity."""
    groups = mirror.space.colliders[body.colliders[0]].collision_groups
    centre = body.translation
    found = mirror.queries().project_point(centre, True, rp.QueryFilter(_SCENERY, groups), radius)
    if found is None:
        return
    away = centre - found[1].point.coords
    distance = away.norm()
    if not 0 < distance < radius:
        return
    normal = away / distance
    body.translation = centre + normal * (radius - distance)
    sinking = -body.linvel.dot(normal)
    if (
        0 < sinking < fastest_sinking
        and mirror.owner(mirror.space.colliders[found[0]]) not in mirror.platforms
    ):
        body.linvel = body.linvel + normal * sinking
