"""The Vehicle and Wheel components."""

from dataclasses import KW_ONLY, field
from typing import ClassVar

from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.reflect.kinds import Angle, Quat, Vec3
from engine.ecs.world import World
from engine.features.physics.components import Collider, RigidBody


class Vehicle(ColumnComponent):
    """A body that rides on its children's Wheels, and drives along its forward.

    Set `throttle` and `steering` (left is positive) from -1 to 1, and `brake` and `handbrake` from 0 to 1.
    Throttle against the motion brakes. `acceleration` and `braking` are in m/s², whatever the mass,
    and the tyres give at most `grip` times gravity. The springs bounce `suspension` times a second,
    are damped by a ratio of `damping`, and have `travel` metres to close. `speed` is forward, in m/s.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Collider, RigidBody)

    _: KW_ONLY
    acceleration: float = 8.0
    top_speed: float = 40.0
    braking: float = 9.0
    grip: float = 1.2
    max_steer: Angle = 0.6
    suspension: float = 1.5
    damping: float = 0.45
    travel: float = 0.25
    throttle: float = 0.0
    steering: float = 0.0
    brake: float = 0.0
    handbrake: float = 0.0
    speed: float = field(default=0.0, init=False)
    _angle: float = 0.0


class Wheel(Spatial, ColumnComponent):
    """A wheel of its parent's Vehicle. Place it where it is when the car stands still; it needs no Collider.

    Its Transform then steers, spins and bounces. `slip` is how fast it slides over the ground, in m/s.
    """

    radius: float = 0.35
    _: KW_ONLY
    steers: bool = False
    drives: bool = True
    grounded: bool = field(default=False, init=False)
    slip: float = field(default=0.0, init=False)
    _mounted: bool = False
    _mount: Vec3 = (0.0, 0.0, 0.0)
    _rest: Quat = (0.0, 0.0, 0.0, 1.0)
    _spin: float = 0.0


def as_mounted(world: World, entity: int, transform: Transform) -> Transform:
    """The pose that a scene should hold."""
    if not (world.has(entity, Wheel) and (wheel := world.get(entity, Wheel))._mounted):
        return transform
    return Transform(wheel._mount, wheel._rest, transform.scale)
