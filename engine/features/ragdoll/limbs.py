"""Spawning a plan's limbs and joints.

A limb is one entity, which stands at its joint's pivot and has the Joint to its parent.
"""

import math
from itertools import combinations

import numpy as np

from engine import Collider, Joint, RigidBody, Transform, World
from engine.kernels import quat, vec

from .components import Ragdoll
from .limits import LimbLimits
from .placing import PlacedLimb, ball_angles, hinge_angles, velocities
from .plan import BodyPlan, LimbPlan
from .settling import ANGULAR_DRAG
from .shapes import RoundedBox, gap_between

_FRICTION = 0.8
_DRAG = 0.05
_MUSCLE_TONE = 0.6
"""In m/s²: the pull toward a relaxed pose. Gravity is far stronger."""
_JOINT_DRAG = 3.5
"""The rate at which a joint loses its speed, per second."""
_RELAXED_BEND = 0.8
"""In radians: the angle that a knee or an elbow is pulled toward."""
_BUCKLING = 14.0
"""In radians a second: the spin that the two bones of a knee are given, so that it gives way.
On locked knees, a body would balance for a second before it fell."""
_FASTEST_SPIN = 20.0
"""In radians a second. A clip that jumps doesn't throw a limb faster than this."""
_LIMIT_STEP = 0.1
_LEAST_GAP = 0.05
"""Two limbs pass through each other if they start nearer than this share of the thinner one's width."""


def spawn_limbs(
    world: World,
    body: int,
    ragdoll: Ragdoll,
    plan: BodyPlan,
    placed: list[PlacedLimb],
    later: list[PlacedLimb],
    dt: float,
) -> list[int]:
    """They start as `placed`, at the velocities that would take them to `later` in one tick."""
    motions = np.array([velocities(*ends, dt, _FASTEST_SPIN) for ends in zip(placed, later, strict=True)])
    transforms = Transform.many(
        position=[limb.pivot for limb in placed], rotation=[limb.rotation for limb in placed]
    )
    colliders = Collider.many(
        shape=["capsule" if limb.is_capsule else "box" for limb in plan.limbs],
        size=[limb.size for limb in placed],
        center=[limb.offset for limb in placed],
        layer=ragdoll.layer,
        ignores=[tuple(ragdoll.ignores)] * len(placed),
    )
    bodies = RigidBody.many(
        mass=[ragdoll.mass * limb.mass_share for limb in plan.limbs],
        friction=_FRICTION,
        drag=_DRAG,
        angular_drag=ANGULAR_DRAG,
        velocity=motions[:, 0],
        angular_velocity=motions[:, 1],
    )
    limbs = world.spawn_many(len(placed), transforms, colliders, bodies, parent=body)
    for index, limb in enumerate(plan.limbs):
        if limb.limits is None:
            continue
        make_joint = _hinge if limb.limits.is_hinge else _ball
        joint = make_joint(
            limb, limb.limits, placed[index], placed[limb.parent], (limbs[limb.parent], limbs[index])
        )
        moment, inertia = _load_on(plan, placed, index)
        joint.stiffness = float(f"{_MUSCLE_TONE * ragdoll.mass * moment:.1g}")  # Rounded, as the limits are.
        joint.damping = _JOINT_DRAG * ragdoll.mass * inertia
        if limb.limits.weakness:
            axis = quat.rotate(vec.of(joint.axis), placed[index].rotation)
            spin = vec.scale(axis, _BUCKLING * limb.limits.weakness)
            world.get(limbs[limb.parent], RigidBody).angular_velocity -= spin
            world.get(limbs[index], RigidBody).angular_velocity += spin
        world.add(limbs[index], joint)
    if pairs := [(limbs[first], limbs[second]) for first, second in _overlapping_pairs(plan, placed)]:
        firsts, seconds = zip(*pairs, strict=True)
        world.spawn_many(len(pairs), Joint.many(kind="free", a=list(firsts), b=list(seconds)), parent=body)
    return limbs


def _hinge(
    plan: LimbPlan, limits: LimbLimits, limb: PlacedLimb, parent: PlacedLimb, ends: tuple[int, int]
) -> Joint:
    middle = limits.range.swing / 2  # Counted from here, its limits are narrow, which physics is quicker at.
    axis, displacement, swing, _ = hinge_angles(
        limb, parent, plan.direction, limits.middle, limits.bends_toward, middle
    )
    return Joint(
        "hinge",
        *ends,
        axis=axis,
        displacement=displacement,
        limits=(-_widened(middle, -swing), _widened(middle, swing)),
        target=_RELAXED_BEND - middle,
    )


def _ball(
    plan: LimbPlan, limits: LimbLimits, limb: PlacedLimb, parent: PlacedLimb, ends: tuple[int, int]
) -> Joint:
    axis, displacement, swing, twist = ball_angles(limb, parent, plan.box, plan.direction, limits.middle)
    return Joint(
        "ball",
        *ends,
        axis=axis,
        displacement=displacement,
        limits=(0.0, _widened(limits.range.swing, swing)),
        twist_limits=(-_widened(limits.range.twist, -twist), _widened(limits.range.twist, twist)),
    )


def _widened(limit: float, angle: float) -> float:
    """A limit that holds the present angle, so that nothing snaps. It is rounded, as a table keeps each."""
    return limit if angle <= limit else min(math.ceil(angle / _LIMIT_STEP) * _LIMIT_STEP, math.pi)


def _load_on(plan: BodyPlan, placed: list[PlacedLimb], index: int) -> tuple[float, float]:
    """The first and second moments about a limb's pivot, of it and all that hangs on it, for a mass of 1."""
    carried = {index}
    moment = 0.0
    inertia = 0.0
    for other, limb in enumerate(plan.limbs):
        if other == index or limb.parent in carried:
            carried.add(other)
            arm = max(vec.distance(placed[other].center, placed[index].pivot), max(placed[other].size) / 2)
            moment += limb.mass_share * arm
            inertia += limb.mass_share * arm * arm
    return moment, inertia


def _overlapping_pairs(plan: BodyPlan, placed: list[PlacedLimb]) -> list[tuple[int, int]]:
    """The limbs that would throw each other apart, and have no joint to stop that."""
    boxes = [_rounded_box(limb, each.is_capsule) for limb, each in zip(placed, plan.limbs, strict=True)]
    widths = [min(limb.size) for limb in placed]
    return [
        (first, second)
        for first, second in combinations(range(len(placed)), 2)
        if plan.limbs[second].parent != first
        and gap_between(boxes[first], boxes[second]) < _LEAST_GAP * min(widths[first], widths[second])
    ]


def _rounded_box(limb: PlacedLimb, is_capsule: bool) -> RoundedBox:
    half_size = vec.scale(limb.size, 0.5)
    if not is_capsule:
        return RoundedBox(limb.center, limb.rotation, half_size, 0.0)
    radius = half_size[0]
    return RoundedBox(limb.center, limb.rotation, (0.0, half_size[1] - radius, 0.0), radius)
