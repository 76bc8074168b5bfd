"""Keeping rolling balls on top of the ground.

Rapier's solver turns a contact's point with its body through a step. On a ball that turns far in one step,
the point so rises off the ground, and the ball falls into a gap that isn't there.
"""

from engine import World
from engine.kernels import entities_by_row, table_of

from ..components import RigidBody
from . import float32
from .scene import RapierScene

_LEAST_TURN = 0.2
"""In radians a step. A ball that turns by less sinks by no more than a millimetre."""
_SINKING_TICKS = 1.5
"""A ball that comes in faster than gravity makes it in this many ticks is about to bounce."""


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
        if entity and scene.bodies.is_dynamic(entity):
            _lift_ball(scene, entity, radius, _SINKING_TICKS * gravity * dt)


def _lift_ball(scene: RapierScene, body: int, radius: float, fastest_sinking: float) -> None:
    """It also loses its speed into the ground, unless that is over `fastest_sinking` or the ground moves."""
    bodies = scene.bodies
    center = bodies.position(body)
    only = scene.queries.filter(met_by=scene.first_collider(body), dynamic=False)
    result = scene.queries.nearest_point(center, radius, only)
    if result is None:
        return
    ground, nearest = result
    away = float32.sub(center, nearest)
    distance = float32.length(away)
    if not 0 < distance < radius:
        return
    normal = float32.rounded((away[0] / distance, away[1] / distance, away[2] / distance))
    bodies.nudge_to(body, float32.add(center, float32.scale(normal, radius - distance)))
    velocity = bodies.velocity(body)
    sinking = -float32.dot(velocity, normal)
    if 0 < sinking < fastest_sinking and scene.colliders.owner(ground) not in scene.platforms:
        bodies.set_velocity(body, float32.add(velocity, float32.scale(normal, sinking)))
