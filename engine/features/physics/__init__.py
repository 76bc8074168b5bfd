"""Collision and rigid bodies on Rapier, which is imported when a world first has a body or a collider.

`still.py` gives Scenery its colliders without Rapier, with `still_edits.py`, `fitting.py` and `hull.py`.
"""

from .components import (
    Character,
    Collider,
    ContactBegan,
    ContactEnded,
    Physics,
    RigidBody,
)
from .debug import draw_colliders
from .joint import Joint, JointBroke
from .plugin import install
from .systems import step_physics
from .vehicle import Vehicle, Wheel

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
