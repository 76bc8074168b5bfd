"""What a body takes from its colliders: the spread of its mass, and its size."""

import math

from engine import World
from engine.kernels import row_of, table_of

from ..components import RigidBody
from . import float32
from .scene import RapierScene

_LEAST_VOLUME = 1e-12
"""A flat collider counts as this big, so that it has a mass."""
_CENTERED = 1e-6
"""A sphere that is within this many metres of its body's origin is around it."""


def distribute_mass(scene: RapierScene, body: int, settings: RigidBody) -> None:
    """Spread the body's mass over its solid colliders by volume, and give them its friction and bounce.

    If it has only sensors, they take the mass.
    """
    colliders = scene.colliders
    parts = scene.bodies.colliders(body)
    has_solid = not all(map(colliders.is_sensor, parts))
    volumes = []
    for part in parts:
        is_weightless = has_solid and colliders.is_sensor(part)
        volumes.append(0.0 if is_weightless else max(colliders.volume(part), _LEAST_VOLUME))
    total_volume = math.fsum(volumes)
    for part, volume in zip(parts, volumes, strict=True):
        mass = settings.mass * volume / total_volume
        colliders.set_material(part, mass=mass, friction=settings.friction, bounce=settings.bounce)
    scene.bodies.set_own_mass(body, 0.0 if parts else settings.mass)


def measure_body(world: World, scene: RapierScene, entity: int) -> None:
    """Store the body's "reach", "half_thickness" and "ball_radius"."""
    colliders = scene.colliders
    reach = 0.0
    ball_radius = 0.0
    half_thicknesses = []
    for part in scene.bodies.colliders(entity):
        if colliders.is_sensor(part):
            continue
        center, half_size = colliders.own_box(part)
        distance = float32.length(colliders.offset(part))
        reach = max(reach, distance + float32.length(center) + float32.length(half_size))
        half_thicknesses.append(min(half_size))
        if colliders.kind(part) == "ball" and distance < _CENTERED:
            ball_radius = half_size[0]
    table = table_of(world, RigidBody)
    slot = table.slot_of.item(row_of(world, entity))
    table["reach"][slot] = reach
    table["half_thickness"][slot] = min(half_thicknesses, default=0.0)
    table["ball_radius"][slot] = ball_radius if len(half_thicknesses) == 1 else 0.0
