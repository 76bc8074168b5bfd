"""From a Joint that has been attached to Rapier's description of it."""

import math

import numpy as np

from engine.kernels import quat, vec
from engine.plugin import require

from ..joint import TETHER_KINDS, Joint
from .adapter import JointAxis, JointDescription, JointLimit, JointMotor, JointSpring, Pose

FARTHEST_TARGET = 2.0
"""The most radians from a hinge's centre that Rapier is given as a target."""
_FARTHEST_LIMIT = 3.0
"""The same for a limit."""
_SPRING_STIFFNESS = 100.0
_MOTOR_GAIN = 1e6
"""It is so high that only `motor_force` keeps a motor from its speed."""


def describe_for_rapier(joint: Joint) -> JointDescription:
    """A joint's frames, limits and motors."""
    attachment = joint._attachment()
    length = attachment["distance"].item() if joint.length is None else joint.length
    least_number = min(length, joint.stiffness or 0, joint.damping, joint.motor_force)
    require(least_number >= 0, "a length or a strength is negative")
    are_limits_in_order = not joint.limits or joint.limits[0] <= joint.limits[1]
    require(are_limits_in_order, f"limits {joint.limits} must run from low to high")

    first_frame = _as_pose(attachment["first_frame"])
    second_frame = _as_pose(attachment["second_frame"])
    bare = JointDescription(joint.kind, first_frame, second_frame, has_contacts=joint.kind in TETHER_KINDS)
    match joint.kind:
        case "hinge":
            return _describe_hinge(bare, joint)
        case "ball":
            return _describe_ball(bare, joint)
        case "slider":
            return _describe_slider(bare, joint)
        case "spring":
            stiffness = _SPRING_STIFFNESS if joint.stiffness is None else joint.stiffness
            return bare._replace(springs=(JointSpring("along x", length, stiffness, joint.damping),))
        case "rope":
            return bare._replace(limit=JointLimit("along x", 0.0, length))
    return bare


def _as_pose(frame: np.void) -> Pose:
    return Pose(tuple(frame["position"].tolist()), tuple(frame["rotation"].tolist()))


def _describe_hinge(bare: JointDescription, joint: Joint) -> JointDescription:
    """Rapier sees only half a turn each way, so its angles count from the hinge's centre."""
    center = joint._center
    hinge = bare._replace(center_turn=quat.axis_angle(vec.X, center))
    if joint.limits:
        low, high = (min(max(limit - center, -_FARTHEST_LIMIT), _FARTHEST_LIMIT) for limit in joint.limits)
        hinge = hinge._replace(limit=JointLimit("about x", low, high))
    # A target that is too far for Rapier is brought nearer, and pulls as hard as it would have.
    target = joint.target - center
    excess = max(abs(target) / FARTHEST_TARGET, 1.0)
    spring = JointSpring("about x", target / excess, (joint.stiffness or 0.0) * excess, joint.damping)
    return _driven(hinge, joint, "about x", (spring,))


def _describe_ball(ball: JointDescription, joint: Joint) -> JointDescription:
    if joint.limits and joint.limits[1] < math.pi:  # A wider cone has no edge.
        # With a lowest angle of 0, Rapier would hold a joint that stands exactly straight.
        ball = ball._replace(limit=JointLimit("about y", -joint.limits[1], joint.limits[1]))
    if joint.twist_limits:
        low, high = joint.twist_limits
        are_sound = -math.pi <= low <= high <= math.pi
        require(are_sound, f"twist_limits {joint.twist_limits} must run from low to high, between -π and π")
        ball = ball._replace(twist_limit=JointLimit("about x", low, high))
    stiffness = joint.stiffness or 0.0
    springs = (
        JointSpring("about x", math.remainder(joint.target, math.tau), stiffness, joint.damping),
        JointSpring("about y", 0.0, stiffness, joint.damping),
        JointSpring("about z", 0.0, stiffness, joint.damping),
    )
    return _driven(ball, joint, "about x", springs)


def _describe_slider(slider: JointDescription, joint: Joint) -> JointDescription:
    if joint.limits:
        slider = slider._replace(limit=JointLimit("along x", *joint.limits))
    spring = JointSpring("along x", joint.target, joint.stiffness or 0.0, joint.damping)
    return _driven(slider, joint, "along x", (spring,))


def _driven(
    description: JointDescription, joint: Joint, axis: JointAxis, springs: tuple[JointSpring, ...]
) -> JointDescription:
    """Add the joint's motor on this axis if it has one, and otherwise the springs."""
    if joint.motor_speed is None:
        return description._replace(springs=springs)
    return description._replace(motor=JointMotor(axis, joint.motor_speed, _MOTOR_GAIN, joint.motor_force))
