"""From a Joint that has been attached to Rapier's description of it."""

import math

import rapier3d as rp

from engine.kernels import quat, vec
from engine.plugin import require

from ..joint import TETHER_KINDS, Joint
from .scene import isometry

FARTHEST_TARGET = 2.0
"""The most radians from a hinge's centre that Rapier is given as a target."""
_FARTHEST_LIMIT = 3.0
"""The same for a limit."""
_SPRING_STIFFNESS = 100.0
_MOTOR_GAIN = 1e6
"""It is so high that only `motor_force` keeps a motor from its speed."""
_LOCKED_AXES = {
    "fixed": rp.JointAxesMask.LOCKED_FIXED_AXES,
    "hinge": rp.JointAxesMask.LOCKED_REVOLUTE_AXES,
    "ball": rp.JointAxesMask.LOCKED_SPHERICAL_AXES,
    "slider": rp.JointAxesMask.LOCKED_PRISMATIC_AXES,
    "spring": rp.JointAxesMask.empty(),
    "rope": rp.JointAxesMask.empty(),
}
_ALONG_AXIS = rp.JointAxis.LIN_X
_ABOUT_AXIS = rp.JointAxis.ANG_X


def build_joint_data(entity: int, joint: Joint) -> rp.GenericJoint:
    """Rapier's frames, limits and motors for a joint."""
    attachment = joint._attachment()
    length = attachment["distance"].item() if joint.length is None else joint.length
    least_number = min(length, joint.stiffness or 0, joint.damping, joint.motor_force)
    require(least_number >= 0, "a length or a strength is negative")
    are_limits_in_order = not joint.limits or joint.limits[0] <= joint.limits[1]
    require(are_limits_in_order, f"limits {joint.limits} must run from low to high")

    data = rp.GenericJoint(_LOCKED_AXES[joint.kind])
    first_frame = attachment["first_frame"]
    second_frame = attachment["second_frame"]
    data.local_frame1 = isometry(first_frame["position"], first_frame["rotation"])
    data.local_frame2 = isometry(second_frame["position"], second_frame["rotation"])
    data.contacts_enabled = joint.kind in TETHER_KINDS
    data.user_data = entity
    match joint.kind:
        case "hinge":
            _set_up_hinge(data, joint)
        case "ball":
            _set_up_ball(data, joint)
        case "slider":
            _set_up_slider(data, joint)
        case "spring":
            data.coupled_axes = rp.JointAxesMask.LIN_AXES
            stiffness = _SPRING_STIFFNESS if joint.stiffness is None else joint.stiffness
            _set_spring(data, _ALONG_AXIS, length, stiffness, joint.damping)
        case "rope":
            data.coupled_axes = rp.JointAxesMask.LIN_AXES
            data.set_limits(_ALONG_AXIS, 0.0, length)
    return data


def _set_up_hinge(data: rp.GenericJoint, joint: Joint) -> None:
    """Rapier sees only half a turn each way, so its angles count from the hinge's centre."""
    center = joint._center
    data.local_frame1 = data.local_frame1 * rp.Isometry3(vec.ZERO, quat.axis_angle(vec.X, center))
    if joint.limits:
        low, high = (min(max(limit - center, -_FARTHEST_LIMIT), _FARTHEST_LIMIT) for limit in joint.limits)
        data.set_limits(_ABOUT_AXIS, low, high)
    if joint.motor_speed is not None:
        _set_motor(data, _ABOUT_AXIS, joint.motor_speed, joint.motor_force)
        return
    # A target that is too far for Rapier is brought nearer, and pulls as hard as it would have.
    target = joint.target - center
    excess = max(abs(target) / FARTHEST_TARGET, 1.0)
    _set_spring(data, _ABOUT_AXIS, target / excess, (joint.stiffness or 0.0) * excess, joint.damping)


def _set_up_ball(data: rp.GenericJoint, joint: Joint) -> None:
    if joint.limits and joint.limits[1] < math.pi:  # A wider cone has no edge.
        data.coupled_axes = rp.JointAxesMask.ANG_Y | rp.JointAxesMask.ANG_Z
        data.set_limits(rp.JointAxis.ANG_Y, 0.0, joint.limits[1])
    if joint.motor_speed is not None:
        _set_motor(data, _ABOUT_AXIS, joint.motor_speed, joint.motor_force)
        return
    stiffness = joint.stiffness or 0.0
    _set_spring(data, _ABOUT_AXIS, math.remainder(joint.target, math.tau), stiffness, joint.damping)
    _set_spring(data, rp.JointAxis.ANG_Y, 0.0, stiffness, joint.damping)
    _set_spring(data, rp.JointAxis.ANG_Z, 0.0, stiffness, joint.damping)


def _set_up_slider(data: rp.GenericJoint, joint: Joint) -> None:
    if joint.limits:
        data.set_limits(_ALONG_AXIS, *joint.limits)
    if joint.motor_speed is not None:
        _set_motor(data, _ALONG_AXIS, joint.motor_speed, joint.motor_force)
    else:
        _set_spring(data, _ALONG_AXIS, joint.target, joint.stiffness or 0.0, joint.damping)


def _set_motor(data: rp.GenericJoint, axis: rp.JointAxis, speed: float, force: float) -> None:
    data.set_motor_velocity(axis, speed, _MOTOR_GAIN)
    data.set_motor_max_force(axis, force)


def _set_spring(
    data: rp.GenericJoint, axis: rp.JointAxis, target: float, stiffness: float, damping: float
) -> None:
    """To Rapier, a spring is a motor that has a target position."""
    if stiffness or damping:
        data.set_motor_position(axis, target, stiffness, damping)
        data.set_motor_model(axis, rp.MotorModel.FORCE_BASED)
