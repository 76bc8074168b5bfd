"""The Vehicle and Wheel components."""

from dataclasses import KW_ONLY, field
from typing import ClassVar

from engine import Angle, ColumnComponent, Quat, Transform, Vec3, World
from engine.plugin import Spatial

from .components import Collider, RigidBody


class Vehicle(ColumnComponent):
    """A body that rides on its children's Wheels, and drives along its forward.

    Drive it by setting `throttle`, `steering`, `brake` and `handbrake`.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Collider, RigidBody)

    _: KW_ONLY
    acceleration: float = 8.0
    """Its acceleration from rest at full throttle, in m/s², whatever its mass."""
    top_speed: float = 40.0
    """The speed at which the throttle stops pulling, in m/s."""
    braking: float = 9.0
    """How quickly full brakes slow it, in m/s², whatever its mass."""
    grip: float = 1.2
    """The most acceleration that the tyres give, as a multiple of gravity."""
    max_steer: Angle = 0.6
    """The angle of the steered wheels at full lock, in radians. At speed they turn less."""
    suspension: float = 1.5
    """How many times a second the springs bounce."""
    damping: float = 0.45
    """The springs' damping ratio. At 1 they settle with no bounce."""
    travel: float = 0.25
    """How far the springs can close, in metres."""
    throttle: float = 0.0
    """From -1 for reverse to 1 for forward. Throttle against the motion brakes."""
    steering: float = 0.0
    """From -1 for right to 1 for left."""
    brake: float = 0.0
    """From 0 to 1. It acts on every wheel."""
    handbrake: float = 0.0
    """From 0 to 1. It acts on the wheels that don't steer, and makes them slide."""
    speed: float = field(default=0.0, init=False)
    """How fast it is going forward, in m/s."""
    # The present angle of the steered wheels.
    _angle: float = 0.0


class Wheel(Spatial, ColumnComponent):
    """A wheel of its parent's Vehicle. Place it where it is when the car stands still; it needs no Collider.

    Its Transform then steers, spins and bounces.
    """

    radius: float = 0.35
    """Its radius, in metres."""
    _: KW_ONLY
    steers: bool = False
    """Whether the steering turns it."""
    drives: bool = True
    """Whether the throttle drives it."""
    grounded: bool = field(default=False, init=False)
    """Whether it touches the ground."""
    slip: float = field(default=0.0, init=False)
    """How fast it slides over the ground, in m/s."""
    # The first tick sets `_mounted`, and keeps the wheel's position and rotation in `_mount` and `_rest`.
    _mounted: bool = False
    _mount: Vec3 = (0.0, 0.0, 0.0)
    _rest: Quat = (0.0, 0.0, 0.0, 1.0)
    # The angle by which it has rolled.
    _spin: float = 0.0

    def __follow_pose__(self, pose: Transform, fields: set[str]) -> None:
        """A load has given its Transform these fields from an edited scene, so it is mounted there."""
        if "position" in fields:
            self._mount = pose.position
        if "rotation" in fields:
            self._rest = pose.rotation


def wheel_pose_to_save(world: World, entity: int, transform: Transform) -> Transform:
    """A scene holds a wheel as it was mounted, however it has since steered, spun and bounced."""
    if not world.has(entity, Wheel):
        return transform
    wheel = world.get(entity, Wheel)
    if not wheel._mounted:
        return transform
    return Transform(wheel._mount, wheel._rest, transform.scale)
