"""Keeping rolling balls on top of the ground.

Rapier's solver turns a contact's point with its body through a step. On a ball that turns far in one step,
the point so rises off the ground, and the ball falls into a gap that isn't there.
"""

import rapier3d as rp

from engine import World
from engine.kernels import entities_by_row, table_of

from ..components import RigidBody
from .scene import RapierScene

_LEAST_TURN = 0.2
"""In radians a step. A ball that turns by less sinks by no more than a millimetre."""
_SINKING_TICKS = 1.5
"""A ball that comes in faster than gravity makes it in this many ticks is about to bounce."""
_GROUND = rp.QueryFilterFlags.EXCLUDE_SENSORS | rp.QueryFilterFlags.EXCLUDE_DYNAMIC


def may_roll_on_a_mesh(world: World, scene: RapierScene) -> bool:
    """If so, Rapier must not cluster contacts under one normal, or each edge would turn the ball aside.

    Clustering is kept otherwise, since it spares a Terrain most of its calls to Python.
    """
    if not scene.meshes:
        return False
    table = table_of(world, RigidBody)
    slots = table["ball_radius"][: table.end].nonzero()[0]
    is_in_use = table.row_of[slots] != 0
    return bool(table["angular_velocity"][slots][is_in_use].any())


def lift_rolling_balls(world: World, scene: RapierScene, gravity: float, dt: float) -> None:
    """Lift each quickly turning ball out of the ground. Call it between the step and the read back."""
    table = table_of(world, RigidBody)
    slots = table["ball_radius"][: table.end].nonzero()[0]
    if not len(slots):
        return
    spins = table["angular_velocity"][slots]
    slots = slots[(spins * spins).sum(axis=1) > (_LEAST_TURN / dt) ** 2]
    entities = entities_by_row(world)[table.row_of[slots]]
    for entity, radius in zip(entities.tolist(), table["ball_radius"][slots].tolist(), strict=True):
        if not entity:
            continue
        body = scene.body(entity)
        if body.is_dynamic:
            _lift_ball(scene, body, radius, _SINKING_TICKS * gravity * dt)


def _lift_ball(scene: RapierScene, body: rp.RigidBody, radius: float, fastest_sinking: float) -> None:
    """It also loses its speed into the ground, unless that is over `fastest_sinking` or the ground moves."""
    center = body.translation
    only = rp.QueryFilter(_GROUND, scene.collision_groups(body))
    result = scene.queries().project_point(center, True, only, radius)
    if result is None:
        return
    ground, nearest = result
    away = center - nearest.point.coords
    distance = away.norm()
    if not 0 < distance < radius:
        return
    normal = away / distance
    body.translation = center + normal * (radius - distance)
    sinking = -body.linvel.dot(normal)
    if 0 < sinking < fastest_sinking and scene.owner(scene.space.colliders[ground]) not in scene.platforms:
        body.linvel = body.linvel + normal * sinking
