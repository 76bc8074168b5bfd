"""The components, resources and events of physics."""

from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from engine.assets.loading import ModelSource
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.reflect.kinds import Angle, Entity, Scale, Vec3
from engine.ecs.spatial.layers import Layer, Layers
from engine.ecs.storage.arrays import Layout
from engine.maths import vec
from engine.maths.vec import Vector
from engine.plugin import Checked

Axes: TypeAlias = Literal["", "x", "y", "z", "xy", "xz", "yz", "xyz"]


class Collider(Spatial, ColumnComponent):
    """A solid shape, or with `sensor` one that only reports what enters it.

    "box", "sphere", "capsule", "cylinder" and "cone" fill a box of `size`. "hull" and "mesh" wrap `model`,
    or else the entity's Mesh. "fit" picks whichever suits that model, or a Terrain. All scale with it.
    It belongs to the nearest RigidBody on the entity or above it; with none, it is part of the scenery.
    Two colliders meet unless either `ignores` the other's `layer`.
    """

    shape: Literal["fit", "box", "sphere", "capsule", "hull", "mesh", "cylinder", "cone"] = "fit"
    size: Scale = 1.0
    center: Vec3 = (0.0, 0.0, 0.0)
    _: KW_ONLY
    model: ModelSource | None = None
    sensor: bool = False
    layer: Layer = 0
    ignores: Layers = ()

    __scratch__: ClassVar[Layout] = {
        "known": (np.float64, (27,)),  # what Rapier last heard
        "box": (np.float64, (10,)),  # for scenery, the centre, rotation and half size of a box around it
        "tile": (np.bool_, ()),  # it lies flush with other scenery
    }


class RigidBody(Spatial, ColumnComponent):
    """Makes the entity's colliders, and its descendants', move as one.

    A "dynamic" body falls and is pushed. A "kinematic" one goes where its Transform and `velocity`
    say, and pushes or carries others. A "fixed" one only lends its friction and bounce to scenery.
    Velocities are in world space. A contact has the mean of two frictions and the greater bounce.
    `no_move` and `no_turn` name the world's axes that it can't move along or turn about.
    """

    kind: Literal["dynamic", "kinematic", "fixed"] = "dynamic"
    _: KW_ONLY
    mass: float = 1.0
    friction: float = 0.5
    bounce: float = 0.0
    gravity_scale: float = 1.0
    drag: float = 0.0
    angular_drag: float = 0.05
    no_move: Axes = ""
    no_turn: Axes = ""
    velocity: Vec3 = (0.0, 0.0, 0.0)
    angular_velocity: Vec3 = (0.0, 0.0, 0.0)
    _force: Vec3 = (0.0, 0.0, 0.0)
    _torque: Vec3 = (0.0, 0.0, 0.0)
    _impulse: Vec3 = (0.0, 0.0, 0.0)
    # The part of the impulse given at points, and its moment about the world's origin.
    _off_centre: Vec3 = (0.0, 0.0, 0.0)
    _moment: Vec3 = (0.0, 0.0, 0.0)
    # The same for the force.
    _force_off_centre: Vec3 = (0.0, 0.0, 0.0)
    _force_moment: Vec3 = (0.0, 0.0, 0.0)
    _walk: Vec3 = (0.0, 0.0, 0.0)  # the part of its velocity that it was asked for in the last tick

    __scratch__: ClassVar[Layout] = {
        "known": (np.float64, (23,)),  # what Rapier last heard
        "sweep": (np.float64, (3,)),  # a kinematic one's velocity in this step
        "spin": (np.float64, (3,)),  # and its angular velocity
        "asked": (np.float64, (3,)),  # how far other features want it to walk in this tick
        "ball": (np.float64, ()),  # its radius, if it is one solid sphere around its origin
        "reach": (np.float64, ()),  # from its origin to the farthest of its solid colliders
        "core": (np.float64, ()),  # half of the least thickness among those
    }

    def apply_force(self, force: Vector, at: Vector | None = None) -> None:
        """Push during this tick, in newtons: through the centre of mass, or `at` a point in world space."""
        push = vec.of(force, "force")
        if at is not None:
            self._force_moment += vec.cross(vec.of(at, "at"), push)
            self._force_off_centre += push
        self._force += push

    def apply_torque(self, torque: Vector) -> None:
        """Twist during this tick, in newton metres about the world's axes."""
        self._torque += vec.of(torque, "torque")

    def apply_impulse(self, impulse: Vector, at: Vector | None = None) -> None:
        """Strike once, in newton seconds: through the centre of mass, or `at` a point in world space."""
        blow = vec.of(impulse, "impulse")
        if at is not None:
            self._moment += vec.cross(vec.of(at, "at"), blow)
            self._off_centre += blow
        self._impulse += blow


class Character(ColumnComponent):
    """Walks at `velocity`, sliding along walls, up slopes and over steps, and riding platforms.

    Gravity changes the velocity's Y: set it to jump. `grounded` says whether it stands on something.
    Its shape is the entity's Collider, and its RigidBody is kinematic whatever its `kind` says.
    It strikes the bodies in its way with that RigidBody's mass, and at most `strength` newtons.
    A `strength` of None is no limit.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Collider, RigidBody)

    velocity: Vec3 = (0.0, 0.0, 0.0)
    _: KW_ONLY
    max_slope: Angle = 0.8
    step_height: float = 0.35
    strength: float | None = None
    grounded: bool = field(default=False, init=False)
    _carried: Vec3 = (0.0, 0.0, 0.0)  # in the air, the level velocity of the platform that it left

    def walk(self, velocity: Vector) -> None:
        """Set the level part of the velocity, and leave the fall alone."""
        x, _, z = vec.of(velocity, "velocity")
        self.velocity = x, self.velocity[1], z

    def jump(self, speed: float) -> None:
        """Leave the ground at `speed`, if standing on it."""
        if self.grounded:
            self.velocity = self.velocity[0], speed, self.velocity[2]


@dataclass(frozen=True)
class Contact:
    """Two colliders' entities, the older first."""

    a: Entity
    b: Entity

    def other(self, entity: int) -> int | None:
        """The one that isn't `entity`, or None if `entity` is neither."""
        return self.b if entity == self.a else self.a if entity == self.b else None


@dataclass(frozen=True)
class ContactBegan(Contact):
    """The event sent when two colliders start to touch, or one enters a sensor.

    They met at `point`, closing at `speed` along `normal`, which points from `a` to `b`. `impulse` is the
    blow in that tick, in newton seconds. A sensor gives only the place of what entered.
    """

    point: Vec3 = vec.ZERO
    normal: Vec3 = vec.ZERO
    speed: float = 0.0
    impulse: float = 0.0


@dataclass(frozen=True)
class ContactEnded(Contact):
    """The event sent when they part, or when either is despawned."""


@dataclass
class Physics(Checked):
    """The resource that holds gravity."""

    gravity: Vec3 = (0.0, -9.81, 0.0)


@dataclass
class Contacts:
    """The pairs that touch, and those that have lost a collider since the last step."""

    touching: set[tuple[int, int]] = field(default_factory=set)
    parted: list[tuple[int, int]] = field(default_factory=list)
