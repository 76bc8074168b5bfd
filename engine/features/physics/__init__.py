"""Collision and rigid bodies on Rapier, which is imported when a world first has a body or a collider."""

from engine.features.physics.components import (
    Character,
    Collider,
    ContactBegan,
    ContactEnded,
    Physics,
    RigidBody,
)
from engine.features.physics.debug import draw_colliders
from engine.features.physics.joint import Joint, JointBroke
from engine.features.physics.plugin import install
from engine.features.physics.queries import (
    Hit,
    Hits,
    box_cast,
    capsule_cast,
    overlap_box,
    overlap_sphere,
    raycast,
    raycast_many,
    sphere_cast,
)
from engine.features.physics.systems import step_physics
from engine.features.physics.vehicle import Vehicle, Wheel

__all__ = [
    "Character",
    "Collider",
    "ContactBegan",
    "ContactEnded",
    "Hit",
    "Hits",
    "Joint",
    "JointBroke",
    "Physics",
    "RigidBody",
    "Vehicle",
    "Wheel",
    "box_cast",
    "capsule_cast",
    "draw_colliders",
    "install",
    "overlap_box",
    "overlap_sphere",
    "raycast",
    "raycast_many",
    "sphere_cast",
    "step_physics",
]
