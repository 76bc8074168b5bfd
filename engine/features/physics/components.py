"""The components, resources and events of physics."""

from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, Literal, TypeAlias

import numpy as np

from engine import Angle, ColumnComponent, Entity, Transform, Vec3
from engine.kernels import Vector, quat, vec
from engine.plugin import Checked, Layer, Layers, Layout, ModelSource, Scale, Spatial

from .records import BODY_STATE, COLLIDER_STATE, SCENERY_BOX, width_of

Axes: TypeAlias = Literal["", "x", "y", "z", "xy", "xz", "yz", "xyz"]

# How far a body may move as it comes to rest, in metres and radians, and still count as where it was placed.
_SETTLING_DROP = 0.5
_SETTLING_SLIP = 0.05
_SETTLING_TURN = 0.05
_SETTLED_SPEED = 0.1


class Collider(Spatial, ColumnComponent):
    """A solid shape, or with `sensor` one that only reports what enters it. It scales with its entity.

    It belongs to the nearest RigidBody on the entity or above it; with none, it is part of the scenery.
    Two colliders meet unless either `ignores` the other's `layer`.
    """

    shape: Literal["fit", "box", "sphere", "capsule", "hull", "mesh", "cylinder", "cone"] = "fit"
    """A "box", "sphere", "capsule", "cylinder" or "cone" fills a box of `size`. A "hull" or a "mesh" wraps
    the model. "fit" picks whichever suits the model, or the entity's Terrain or Tiles."""
    size: Scale = 1.0
    """The shape's width, height and depth, or a factor on the model's. It takes one number or three."""
    center: Vec3 = (0.0, 0.0, 0.0)
    """Where the middle of the shape is, in the entity's space."""
    _: KW_ONLY
    model: ModelSource | None = None
    """The model to wrap or to fit. With None, it is that of the entity's Mesh."""
    sensor: bool = False
    """Whether things pass through it. It still sends ContactBegan and ContactEnded."""
    layer: Layer = 0
    """The collision layer that it is in, which queries can also choose by."""
    ignores: Layers = ()
    """The layers whose colliders it passes through."""

    __scratch__: ClassVar[Layout] = {
        "last_synced": (np.float64, (width_of(COLLIDER_STATE),)),  # What Rapier was last told.
        # For scenery, a local pose and a parent's world matrix that are known to give that very state.
        "is_placement_known": (np.bool_, ()),
        "known_pose": (np.float64, (10,)),
        "known_parent_matrix": (np.float64, (12,)),
        "scenery_box": (np.float64, (width_of(SCENERY_BOX),)),  # It is NaN unless this could be a tile.
        "is_tile": (np.bool_, ()),  # It is scenery that lies flush with other scenery.
    }


class RigidBody(Spatial, ColumnComponent):
    """Makes the entity's colliders, and its descendants', move as one."""

    kind: Literal["dynamic", "kinematic", "fixed"] = "dynamic"
    """A "dynamic" body falls and is pushed. A "kinematic" one goes where its Transform and `velocity`
    say, and pushes or carries others. A "fixed" one only lends its friction and bounce to scenery."""
    _: KW_ONLY
    mass: float = 1.0
    """Its mass in kilograms, which is spread over its solid colliders by volume."""
    friction: float = 0.5
    """Its coefficient of friction. A contact has the mean of the two bodies' values."""
    bounce: float = 0.0
    """The share of its speed that it keeps in a bounce. A contact has the greater of the two values."""
    gravity_scale: float = 1.0
    """A factor on the gravity that it feels."""
    drag: float = 0.0
    """The rate at which it loses velocity, per second."""
    angular_drag: float = 0.05
    """The rate at which it loses angular velocity, per second."""
    no_move: Axes = ""
    """The world's axes that it can't move along, such as "xz"."""
    no_turn: Axes = ""
    """The world's axes that it can't turn about. With "xyz" it stays upright."""
    velocity: Vec3 = (0.0, 0.0, 0.0)
    """Its velocity in world space, in m/s."""
    angular_velocity: Vec3 = (0.0, 0.0, 0.0)
    """The axis that it turns about, in world space, times its radians a second."""
    # These add up what was applied since the last step.
    _force: Vec3 = (0.0, 0.0, 0.0)
    _torque: Vec3 = (0.0, 0.0, 0.0)
    _impulse: Vec3 = (0.0, 0.0, 0.0)
    # The part of the impulse that was applied at points, and its moment about the world's origin.
    _impulse_at_points: Vec3 = (0.0, 0.0, 0.0)
    _moment: Vec3 = (0.0, 0.0, 0.0)
    # The same for the force.
    _force_at_points: Vec3 = (0.0, 0.0, 0.0)
    _force_moment: Vec3 = (0.0, 0.0, 0.0)
    # The part of its velocity that other features asked for in the last tick.
    _walk: Vec3 = (0.0, 0.0, 0.0)
    _wants_sleep: bool = False

    __scratch__: ClassVar[Layout] = {
        "last_synced": (np.float64, (width_of(BODY_STATE),)),  # What Rapier was last told, or last gave.
        "last_parent": (np.int64, ()),  # Its parent's entity when physics last looked, or 0.
        "last_parent_matrix": (np.float64, (12,)),  # That parent's world matrix at the time.
        "kinematic_velocity": (np.float64, (3,)),  # How a kinematic one moves in this step.
        "kinematic_spin": (np.float64, (3,)),  # How it turns in this step.
        "requested_walk": (np.float64, (3,)),  # How far other features want it to walk in this tick.
        "ball_radius": (np.float64, ()),  # It is 0 unless the body is one solid sphere around its origin.
        "reach": (np.float64, ()),  # The distance from its origin to the farthest of its solid colliders.
        "half_thickness": (np.float64, ()),  # Half of the least thickness among those colliders.
        "listed": (np.int64, (2,)),  # Room for a kernel to list some bodies, each as its entity and its slot.
    }

    def __settled_fields__(self, placed: Transform, pose: Transform) -> list[tuple[type, str]]:
        """If it has only come to rest where a scene placed it, the fields which that alone has changed."""
        x, y, z = pose.position - placed.position
        turn = vec.length(quat.turn_between(quat.of(placed.rotation), quat.of(pose.rotation)))
        is_in_place = vec.length((x, 0.0, z)) < _SETTLING_SLIP and -_SETTLING_DROP < y < _SETTLING_SLIP
        is_still = max(vec.length(self.velocity), vec.length(self.angular_velocity)) < _SETTLED_SPEED
        if not (self.kind == "dynamic" and is_in_place and is_still and turn < _SETTLING_TURN):
            return []
        motion: list[tuple[type, str]] = [(RigidBody, "velocity"), (RigidBody, "angular_velocity")]
        return [(Transform, "position"), (Transform, "rotation"), *motion]

    def apply_force(self, force: Vector, at: Vector | None = None) -> None:
        """Push during this tick, in newtons: through the centre of mass, or `at` a point in world space."""
        push = vec.of(force, "force")
        if at is not None:
            self._force_moment += vec.cross(vec.of(at, "at"), push)
            self._force_at_points += push
        self._force += push

    def apply_torque(self, torque: Vector) -> None:
        """Twist during this tick, in newton metres about the world's axes."""
        self._torque += vec.of(torque, "torque")

    def apply_impulse(self, impulse: Vector, at: Vector | None = None) -> None:
        """Strike once, in newton seconds: through the centre of mass, or `at` a point in world space."""
        blow = vec.of(impulse, "impulse")
        if at is not None:
            self._moment += vec.cross(vec.of(at, "at"), blow)
            self._impulse_at_points += blow
        self._impulse += blow

    def allow_sleep(self) -> None:
        """Count it as still during this tick. It sleeps if all that it touches or joins is still too."""
        self._wants_sleep = True


class Character(ColumnComponent):
    """Walks at `velocity`, sliding along walls, up slopes and over steps, and riding platforms.

    Its shape is the entity's Collider, and its RigidBody is kinematic whatever its `kind` says.
    It strikes the bodies in its way with that RigidBody's mass.
    """

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Collider, RigidBody)

    velocity: Vec3 = (0.0, 0.0, 0.0)
    """The velocity that it tries to move at, in m/s. Gravity changes its Y: set that to jump."""
    _: KW_ONLY
    max_slope: Angle = 0.8
    """The steepest slope that it can stand on, in radians."""
    step_height: float = 0.35
    """The highest step that it walks up, in metres."""
    strength: float | None = None
    """The most force that it pushes a body with, in newtons. None is no limit."""
    grounded: bool = field(default=False, init=False)
    """Whether it stands on something."""
    # In the air, this is the level velocity of the platform that it left.
    _carried: Vec3 = (0.0, 0.0, 0.0)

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
    """Two colliders' entities."""

    a: Entity
    """The older of the two entities."""
    b: Entity
    """The younger of the two entities."""

    def other(self, entity: int) -> int | None:
        """The one that isn't `entity`, or None if `entity` is neither."""
        if entity == self.a:
            return self.b
        if entity == self.b:
            return self.a
        return None


@dataclass(frozen=True)
class ContactBegan(Contact):
    """The event sent when two colliders start to touch, or one enters a sensor.

    A sensor gives only `point`, which is then the place of what entered.
    """

    point: Vec3 = vec.ZERO
    """Where they met, in world space."""
    normal: Vec3 = vec.ZERO
    """The normal of the contact, which points from `a` to `b`."""
    speed: float = 0.0
    """How fast they were closing along the normal, in m/s."""
    impulse: float = 0.0
    """The size of the blow in that tick, in newton seconds."""


@dataclass(frozen=True)
class ContactEnded(Contact):
    """The event sent when two colliders part, or when either is despawned."""


@dataclass
class Physics(Checked):
    """The resource that holds gravity."""

    gravity: Vec3 = (0.0, -9.81, 0.0)
    """The acceleration of free fall, in m/s². Characters feel only its Y."""


@dataclass
class Contacts:
    """The resource that remembers which colliders touch, as pairs of entities with the older first."""

    touching: set[tuple[int, int]] = field(default_factory=set)
    parted: list[tuple[int, int]] = field(default_factory=list)
    """The pairs that have lost a collider since the last step, and have yet to send ContactEnded."""
