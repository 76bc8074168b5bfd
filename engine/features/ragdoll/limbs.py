"""Spawning a plan's limbs and joints, in the pose that a figure has.

A limb is one entity, which stands at its joint's pivot and has the Joint to its parent.
"""

import math
from itertools import combinations
from typing import NamedTuple

from engine import Collider, Joint, RigidBody, Transform, World
from engine.kernels import Q4, V3, Affine, Array, affine, linear, quat, vec
from engine.maths import atan2

from .components import Ragdoll
from .plan import BodyPlan, LimbPlan
from .shapes import RoundedBox, gap_between

_FRICTION = 0.8
_DRAG = 0.05
_ANGULAR_DRAG = 0.8
_MUSCLE_TONE = 0.6
"""In m/s²: the pull toward a relaxed pose. Gravity is far stronger."""
_JOINT_DRAG = 3.5
"""The rate at which a joint loses its speed, per second."""
_RELAXED_BEND = 0.8
"""In radians: the angle that a knee or an elbow is pulled toward."""
_BUCKLING = 12.0
"""In radians a second: the spin that the two bones of a straight knee are given, so that it gives way."""
_FASTEST_SPIN = 20.0
"""In radians a second. A clip that jumps doesn't throw a limb faster than this."""
_LEAST_GAP = 0.05
"""Two limbs pass through each other if they start nearer than this share of the thinner one's width."""


class PlacedLimb(NamedTuple):
    """A limb in the world."""

    plan: LimbPlan
    from_rest: Affine
    """From the model's space in its default pose."""
    pivot: V3
    rotation: Q4
    center: V3
    size: V3


def place_limbs(plan: BodyPlan, joints: Array) -> list[PlacedLimb]:
    """`joints` has a matrix in world space for each joint."""
    placed = []
    for limb in plan.limbs:
        matrix = joints[limb.joint]
        from_rest = affine.of(linear.matmul(limb.unbind, matrix))
        x, y, z = (affine.transform_vector(from_rest, axis) for axis in limb.shape.axes.tolist())
        width, height, depth = limb.shape.size.tolist()
        size = width * vec.length(x), height * vec.length(y), depth * vec.length(z)
        if limb.shape.is_capsule:
            across = (size[0] + size[2]) / 2
            size = across, max(size[1], across), across
        center = affine.transform_point(from_rest, vec.of(limb.shape.center))
        placed.append(PlacedLimb(limb, from_rest, vec.of(matrix[3, :3]), _rotation_of(y, z), center, size))
    return placed


def spawn_limbs(
    world: World, body: int, ragdoll: Ragdoll, placed: list[PlacedLimb], moved: list[PlacedLimb], dt: float
) -> list[int]:
    """They start as `placed`, at the velocities that would take them to `moved` in one tick."""
    limbs: list[int] = []
    for limb, later in zip(placed, moved, strict=True):
        collider = Collider(
            "capsule" if limb.plan.shape.is_capsule else "box",
            limb.size,
            quat.rotate(vec.sub(limb.center, limb.pivot), quat.inverse(limb.rotation)),
            layer=ragdoll.layer,
            ignores=ragdoll.ignores,
        )
        turn = quat.turn_between(limb.rotation, later.rotation)
        rigid_body = RigidBody(
            mass=ragdoll.mass * limb.plan.mass_share,
            friction=_FRICTION,
            drag=_DRAG,
            angular_drag=_ANGULAR_DRAG,
            velocity=vec.scale(vec.sub(later.center, limb.center), 1 / dt),
            angular_velocity=vec.scale(turn, 1 / max(dt, vec.length(turn) / _FASTEST_SPIN)),
        )
        limbs.append(world.spawn(Transform(limb.pivot, limb.rotation), collider, rigid_body, parent=body))
    for index in range(1, len(limbs)):
        joint = _joint(placed, index, limbs, ragdoll.mass)
        limits = placed[index].plan.limits
        if limits and limits.is_knee:
            _buckle(world, joint)
        world.add(limbs[index], joint)
    for first, second in _overlapping_pairs(placed):
        world.spawn(Joint("free", limbs[first], limbs[second]), parent=body)
    return limbs


def _buckle(world: World, knee: Joint) -> None:
    """On locked knees, a body would balance for a second before it fell."""
    assert knee.b
    straightness = min(max(-vec.dot(vec.of(knee.displacement), vec.of(knee.axis)) / _RELAXED_BEND, 0.0), 1.0)
    axis = quat.rotate(vec.of(knee.axis), quat.of(world.get(knee.b, Transform).rotation))
    spin = vec.scale(axis, _BUCKLING * straightness)
    world.get(knee.a, RigidBody).angular_velocity -= spin
    world.get(knee.b, RigidBody).angular_velocity += spin


def _rotation_of(y: V3, z: V3) -> Q4:
    """The rotation with this Y and about this Z. It suits a mirrored figure too."""
    return quat.facing(vec.cross(y, vec.cross(y, z)), y, quat.IDENTITY)


def _joint(placed: list[PlacedLimb], index: int, limbs: list[int], mass: float) -> Joint:
    """Its limits are widened to hold the present pose, so that nothing snaps."""
    limb = placed[index]
    limits = limb.plan.limits
    assert limits
    parent = placed[limb.plan.parent]
    ends = limbs[limb.plan.parent], limbs[index]
    joint = _hinge(limb, parent, ends) if limits.is_hinge else _ball(limb, parent, ends)
    moment, inertia = _load_on(placed, index)
    joint.stiffness = _MUSCLE_TONE * mass * moment
    joint.damping = _JOINT_DRAG * mass * inertia
    return joint


def _hinge(limb: PlacedLimb, parent: PlacedLimb, ends: tuple[int, int]) -> Joint:
    limits = limb.plan.limits
    assert limits
    straight = _direction_on(parent, limits.middle)
    axis = vec.normalize(vec.cross(straight, _direction_on(parent, limits.bends_toward)))
    direction = _direction_on(limb, limb.plan.direction)
    bend = atan2(vec.dot(direction, vec.cross(axis, straight)), vec.dot(direction, straight))
    own_axis = quat.rotate(axis, quat.inverse(limb.rotation))
    return Joint(
        "hinge",
        *ends,
        axis=own_axis,
        displacement=vec.scale(own_axis, bend - _RELAXED_BEND),
        limits=(min(0.0, bend) - _RELAXED_BEND, max(limits.range.swing, bend) - _RELAXED_BEND),
    )


def _ball(limb: PlacedLimb, parent: PlacedLimb, ends: tuple[int, int]) -> Joint:
    limits = limb.plan.limits
    assert limits
    to_middle = _least_turn(limb.plan.direction, limits.middle)
    _, y, z = (quat.rotate(axis, to_middle) for axis in limb.plan.shape.axes.tolist())
    in_middle = _rotation_of(_direction_on(parent, y), _direction_on(parent, z))
    axis = _direction_on(parent, limits.middle)

    turn = quat.combine(quat.inverse(in_middle), limb.rotation)
    swing = _angle_between(axis, quat.rotate(axis, turn))
    twist = math.remainder(2 * atan2(vec.dot(turn[:3], axis), turn[3]), math.tau)
    to_own = quat.inverse(limb.rotation)
    return Joint(
        "ball",
        *ends,
        axis=quat.rotate(axis, to_own),
        displacement=quat.rotate(quat.turn_between(in_middle, limb.rotation), to_own),
        limits=(0.0, max(limits.range.swing, swing)),
        twist_limits=(min(-limits.range.twist, twist), max(limits.range.twist, twist)),
    )


def _direction_on(limb: PlacedLimb, direction: V3) -> V3:
    """Where a direction of the default pose points, as this limb carries it."""
    return vec.normalize(affine.transform_vector(limb.from_rest, direction))


def _angle_between(first: V3, second: V3) -> float:
    return float(atan2(vec.length(vec.cross(first, second)), vec.dot(first, second)))


def _least_turn(start: V3, end: V3) -> Q4:
    return quat.normalize((*vec.cross(start, end), max(1 + vec.dot(start, end), 1e-9)))


def _load_on(placed: list[PlacedLimb], index: int) -> tuple[float, float]:
    """The first and second moments about a limb's pivot, of it and all that hangs on it, for a mass of 1."""
    carried = {index}
    moment = 0.0
    inertia = 0.0
    for other, limb in enumerate(placed):
        if other == index or limb.plan.parent in carried:
            carried.add(other)
            arm = max(vec.distance(limb.center, placed[index].pivot), max(limb.size) / 2)
            moment += limb.plan.mass_share * arm
            inertia += limb.plan.mass_share * arm * arm
    return moment, inertia


def _overlapping_pairs(placed: list[PlacedLimb]) -> list[tuple[int, int]]:
    """The limbs that would throw each other apart, and have no joint to stop that."""
    boxes = [_rounded_box(limb) for limb in placed]
    pairs = []
    for first, second in combinations(range(len(placed)), 2):
        least_gap = _LEAST_GAP * min(*placed[first].size, *placed[second].size)
        if placed[second].plan.parent != first and gap_between(boxes[first], boxes[second]) < least_gap:
            pairs.append((first, second))
    return pairs


def _rounded_box(limb: PlacedLimb) -> RoundedBox:
    half_size = vec.scale(limb.size, 0.5)
    if not limb.plan.shape.is_capsule:
        return RoundedBox(limb.center, limb.rotation, half_size, 0.0)
    radius = half_size[0]
    return RoundedBox(limb.center, limb.rotation, (0.0, half_size[1] - radius, 0.0), radius)
