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
from engine.features.physics.systems import step_physics
from engine.features.physics.vehicle import Vehicle, Wheel

__all__ = [
    "Character",
    "Collider",
    "ContactBegan",
    "ContactEnded",
    "Joint",
    "JointBroke",
    "Physics",
    "RigidBody",
    "Vehicle",
    "Wheel",
    "draw_colliders",
    "install",
    "step_physics",
]
