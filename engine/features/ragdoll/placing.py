"""Where a plan's limbs are in the world, and how far each joint is turned, when a figure has some pose.

Only directions are carried from the model's space to the world's, so a mirrored figure needs nothing more.
"""

import math
from typing import NamedTuple

from engine.kernels import Q4, V3, Affine, Array, affine, kernel, quat, vec
from engine.maths import atan2

from .plan import BodyPlan


class PlacedLimb(NamedTuple):
    """A limb in the world. It stands at its joint's pivot, and has the axes of its shape."""

    from_rest: Affine
    """From the model's space in its default pose."""
    pivot: V3
    rotation: Q4
    center: V3
    offset: V3
    """The centre, in the limb's own space."""
    size: V3


class JointAngles(NamedTuple):
    """How a joint stands. The vectors are in its limb's space, and the angles are in radians."""

    axis: V3
    displacement: V3
    swing: float
    """From the middle of its cone, or of its hinge's range."""
    twist: float


def place_limbs(plan: BodyPlan, joints: Array) -> list[PlacedLimb]:
    """`joints` has a matrix in world space for each joint."""
    matrices = joints[[limb.joint for limb in plan.limbs], :, :3].tolist()
    placed = []
    for limb, (x, y, z, origin) in zip(plan.limbs, matrices, strict=True):
        joint = tuple(x), tuple(y), tuple(z), tuple(origin)
        placed.append(PlacedLimb(*_place(joint, limb.unbind, limb.box, limb.is_capsule)))
    return placed


@kernel
def _place(joint: Affine, unbind: Affine, box: Affine, is_capsule: bool) -> tuple[Affine, V3, Q4, V3, V3, V3]:
    from_rest = affine.combine(unbind, joint)
    x, y, z, center = affine.combine(box, from_rest)
    size = vec.length(x), vec.length(y), vec.length(z)
    if is_capsule:
        across = (size[0] + size[2]) / 2
        size = across, max(size[1], across), across
    rotation = _rotation_of(y, z)
    offset = quat.rotate(vec.sub(center, joint[3]), quat.inverse(rotation))
    return from_rest, joint[3], rotation, center, offset, size


@kernel
def velocities(limb: PlacedLimb, later: PlacedLimb, dt: float, fastest_spin: float) -> tuple[V3, V3]:
    """The velocity and the angular velocity that take a limb to a later place in `dt`."""
    turn = quat.turn_between(limb.rotation, later.rotation)
    spin = vec.scale(turn, 1 / max(dt, vec.length(turn) / fastest_spin))
    return vec.scale(vec.sub(later.center, limb.center), 1 / dt), spin


@kernel
def hinge_angles(
    limb: PlacedLimb, parent: PlacedLimb, direction: V3, straight: V3, toward: V3, middle: float
) -> JointAngles:
    """The three directions are in the model's space. The range's middle is bent by `middle` radians."""
    straight = _direction_on(parent, straight)
    axis = vec.normalize(vec.cross(straight, _direction_on(parent, toward)))
    direction = _direction_on(limb, direction)
    bend = atan2(vec.dot(direction, vec.cross(axis, straight)), vec.dot(direction, straight))
    swing = bend - middle if bend - middle > -math.pi else bend - middle + math.tau
    own_axis = quat.rotate(axis, quat.inverse(limb.rotation))
    return JointAngles(own_axis, vec.scale(own_axis, swing), swing, 0.0)


@kernel
def ball_angles(limb: PlacedLimb, parent: PlacedLimb, box: Affine, direction: V3, middle: V3) -> JointAngles:
    """The limb's box, its direction and the middle of its cone are in the model's space."""
    to_middle = _least_turn(direction, middle)
    y = _direction_on(parent, quat.rotate(box[1], to_middle))
    z = _direction_on(parent, quat.rotate(box[2], to_middle))
    in_middle = _rotation_of(y, z)
    axis = _direction_on(parent, middle)

    turn = quat.combine(quat.inverse(in_middle), limb.rotation)
    turned_axis = quat.rotate(axis, turn)
    swing = atan2(vec.length(vec.cross(axis, turned_axis)), vec.dot(axis, turned_axis))
    along_axis = vec.dot((turn[0], turn[1], turn[2]), axis)
    twist = 2 * atan2(along_axis if turn[3] >= 0 else -along_axis, abs(turn[3]))
    to_own = quat.inverse(limb.rotation)
    displacement = quat.rotate(quat.turn_between(in_middle, limb.rotation), to_own)
    return JointAngles(quat.rotate(axis, to_own), displacement, swing, twist)


def _rotation_of(y: V3, z: V3) -> Q4:
    """The rotation with this Y, and a Z as near to this as can be."""
    return quat.facing(vec.cross(y, vec.cross(y, z)), y, quat.IDENTITY)


def _direction_on(limb: PlacedLimb, direction: V3) -> V3:
    """Where a direction of the default pose points, as this limb carries it."""
    return vec.normalize(affine.transform_vector(limb.from_rest, direction))


def _least_turn(start: V3, end: V3) -> Q4:
    x, y, z = vec.cross(start, end)
    return quat.normalize((x, y, z, max(1 + vec.dot(start, end), 1e-9)))
