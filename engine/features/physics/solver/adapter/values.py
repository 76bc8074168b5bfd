"""The records that cross the adapter. They hold only plain values."""

from typing import Literal, NamedTuple, TypeAlias

from engine.kernels import Q4, V3

ShapeKind: TypeAlias = Literal["box", "ball", "capsule", "cylinder", "cone", "hull", "mesh", "heightfield"]
JointAxis: TypeAlias = Literal["along x", "about x", "about y", "about z"]


class Pose(NamedTuple):
    position: V3
    rotation: Q4


class Box(NamedTuple):
    """A box whose sides are along the axes."""

    center: V3
    half_size: V3


class RayHit(NamedTuple):
    collider: int
    distance: float
    """In lengths of the ray's direction."""
    normal: V3


class ShapeHit(NamedTuple):
    collider: int
    distance: float
    """In lengths of the cast's direction."""
    point: V3
    normal: V3


class ContactPoint(NamedTuple):
    """One point of a contact, as each of the two colliders has it."""

    on_first: V3
    on_second: V3
    gap: float
    """It is negative where they overlap."""


class Touch(NamedTuple):
    """The deepest part of the contact between two colliders."""

    first: int
    second: int
    points: list[ContactPoint]
    """Each is in its collider's own space."""
    normal: V3
    """It points from the first to the second, in the world."""
    impulse: float
    """The size of the whole blow in the last step."""


class JointLimit(NamedTuple):
    axis: JointAxis
    low: float
    high: float


class JointMotor(NamedTuple):
    axis: JointAxis
    speed: float
    gain: float
    most_force: float


class JointSpring(NamedTuple):
    axis: JointAxis
    target: float
    stiffness: float
    damping: float


class JointDescription(NamedTuple):
    """All that Rapier is told of a joint. Each frame is in its body's space, with X along the axis."""

    kind: Literal["fixed", "hinge", "ball", "slider", "spring", "rope", "free"]
    first_frame: Pose
    second_frame: Pose
    has_contacts: bool
    """Whether the two bodies still collide."""
    center_turn: Q4 | None = None
    """A further turn of the first frame, in its own space."""
    limit: JointLimit | None = None
    """A ball's is a cone, and a rope's is a distance in any direction."""
    twist_limit: JointLimit | None = None
    """A ball's, about its axis."""
    motor: JointMotor | None = None
    springs: tuple[JointSpring, ...] = ()
