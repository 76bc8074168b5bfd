"""All that physics asks of Rapier. No other part of physics imports it, so another binding needs only this.

What crosses is plain: numbers, tuples, arrays, and the records of `values.py`. A body, a collider or a joint
is known by its entity, and entity 0 is the world. A `Shape` and a `Filter` are handles, with nothing to read.
Rapier works in float32, so each number is rounded on the way in.

Start with `world.py`, whose RapierWorld steps and takes snapshots. Its parts are `bodies.py`, `colliders.py`,
`joints.py`, `contacts.py` and `queries.py`, which find Rapier's objects through `objects.py`. `shapes.py`
builds shapes, `motions.py` reads many bodies at once, `probes.py` has the casts of characters, and `cars.py`
has the rays of wheels.
"""

from . import shapes
from .cars import CarBodies, WheelHits
from .contacts import ContactEdit, ContactHooks
from .motions import BodyDynamics, Motions
from .probes import LOOK, CharacterProbe, Looks, Sights, look_around
from .queries import Filter
from .shapes import Shape
from .values import (
    Box,
    ContactPoint,
    JointAxis,
    JointDescription,
    JointLimit,
    JointMotor,
    JointSpring,
    Pose,
    RayHit,
    ShapeHit,
    ShapeKind,
    Touch,
)
from .world import RapierSnapshot, RapierWorld

__all__ = [
    "LOOK",
    "BodyDynamics",
    "Box",
    "CarBodies",
    "CharacterProbe",
    "ContactEdit",
    "ContactHooks",
    "ContactPoint",
    "Filter",
    "JointAxis",
    "JointDescription",
    "JointLimit",
    "JointMotor",
    "JointSpring",
    "Looks",
    "Motions",
    "Pose",
    "RapierSnapshot",
    "RapierWorld",
    "RayHit",
    "Shape",
    "ShapeHit",
    "ShapeKind",
    "Sights",
    "Touch",
    "WheelHits",
    "look_around",
    "shapes",
]
