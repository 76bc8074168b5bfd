"""What a body takes from its colliders: the spread of its mass, and its size."""

import math

import rapier3d as rp

from engine import World
from engine.kernels import row_of, table_of

from ..components import RigidBody
from .scene import IDENTITY, RapierScene, offset_of

_LEAST_VOLUME = 1e-12
"""A flat collider counts as this big, so that it has a mass."""
_CENTERED = 1e-6
"""A sphere that is within this many metres of its body's origin is around it."""


def distribute_mass(scene: RapierScene, body: rp.RigidBody, settings: RigidBody) -> None:
    """Spread the body's mass over its solid colliders by volume, and give them its friction and bounce.

    If it has only sensors, they take the mass.
    """
    colliders = scene.colliders_of(body)
    has_solid = not all(collider.is_sensor for collider in colliders)
    volumes = []
    for collider in colliders:
        is_weightless = has_solid and collider.is_sensor
        volumes.append(0.0 if is_weightless else max(collider.volume, _LEAST_VOLUME))
    total_volume = math.fsum(volumes)
    for collider, volume in zip(colliders, volumes, strict=True):
        collider.mass = settings.mass * volume / total_volume
        collider.friction = settings.friction
        collider.restitution = settings.bounce
    body.set_additional_mass(0.0 if colliders else settings.mass, not body.is_fixed)
    body.recompute_mass_properties_from_colliders(scene.space.colliders)


def measure_body(world: World, scene: RapierScene, entity: int) -> None:
    """Store the body's "reach", "half_thickness" and "ball_radius"."""
    reach = 0.0
    ball_radius = 0.0
    half_thicknesses = []
    for collider in scene.colliders_of(scene.body(entity)):
        if collider.is_sensor:
            continue
        box = collider.shape.compute_aabb(IDENTITY)
        half_size = box.half_extents
        distance = offset_of(collider).translation.norm()
        reach = max(reach, distance + box.center.coords.norm() + half_size.norm())
        half_thicknesses.append(min(half_size.to_tuple()))
        if collider.shape.shape_type == rp.ShapeType.BALL and distance < _CENTERED:
            ball_radius = half_size.x
    table = table_of(world, RigidBody)
    slot = table.slot_of.item(row_of(world, entity))
    table["reach"][slot] = reach
    table["half_thickness"][slot] = min(half_thicknesses, default=0.0)
    table["ball_radius"][slot] = ball_radius if len(half_thicknesses) == 1 else 0.0
