"""Rapier's joints."""

import math
from collections.abc import KeysView

import rapier3d as rp

from engine.kernels import Q4, V3, vec

from .objects import RapierObjects
from .values import JointDescription

_EXTRA_SOLVER_PASSES = 8
"""Jointed bodies get these. Without them, a chain stretches like rubber."""
_LOCKED_AXES = {
    "fixed": rp.JointAxesMask.LOCKED_FIXED_AXES,
    "hinge": rp.JointAxesMask.LOCKED_REVOLUTE_AXES,
    "ball": rp.JointAxesMask.LOCKED_SPHERICAL_AXES,
    "slider": rp.JointAxesMask.LOCKED_PRISMATIC_AXES,
    "spring": rp.JointAxesMask.empty(),
    "rope": rp.JointAxesMask.empty(),
    "free": rp.JointAxesMask.empty(),
}
_HELPER_BIT = 1 << 63
"""It is set in the `user_data` of a helper, whose other bits are the entity."""
_AXES = {
    "along x": rp.JointAxis.LIN_X,
    "about x": rp.JointAxis.ANG_X,
    "about y": rp.JointAxis.ANG_Y,
    "about z": rp.JointAxis.ANG_Z,
}


class RapierJoints:
    """Each method takes a joint's entity. Rapier drops a joint by itself when one of its bodies goes.

    Rapier passes over the springs on the two axes of a cone, so a second joint, the helper, has those.
    """

    def __init__(self, objects: RapierObjects) -> None:
        self._objects = objects
        self._joints = objects.space.impulse_joints
        found = {joint.data.user_data: handle for handle, joint in self._joints}
        self._handles = {key: handle for key, handle in found.items() if not key & _HELPER_BIT}
        self._helpers = {key ^ _HELPER_BIT: handle for key, handle in found.items() if key & _HELPER_BIT}
        self.entities: KeysView[int] = self._handles.keys()
        """A live view of those that were added and not removed, whether or not Rapier has dropped them."""

    def holds(self, entity: int) -> bool:
        """Whether Rapier has it."""
        return entity in self._handles and self._handles[entity] in self._joints

    def set(self, entity: int, first: int, second: int, description: JointDescription) -> None:
        """Join two bodies, and wake them. If the joint holds already, it must be between the same two."""
        bodies = [self._objects.bodies[body] for body in (first, second) if body]
        if self.holds(entity):
            self.redescribe(entity, description)
            for body in bodies:
                body.wake_up()
            return
        data = _joint_data(entity, description)
        self._handles[entity] = self._joints.insert(self._handle(first), self._handle(second), data, True)
        self._set_helper(entity, description)
        if description.kind == "free":
            return
        for body in bodies:
            body.additional_pgs_iterations = _EXTRA_SOLVER_PASSES

    def redescribe(self, entity: int, description: JointDescription) -> None:
        self._joints[self._handles[entity]].data = _joint_data(entity, description)
        self._set_helper(entity, description)

    def _set_helper(self, entity: int, description: JointDescription) -> None:
        data = _helper_data(entity, description)
        if data is None:
            self._remove_helper(entity)
        elif entity in self._helpers and self._helpers[entity] in self._joints:
            self._joints[self._helpers[entity]].data = data
        else:
            joint = self._joints[self._handles[entity]]
            self._helpers[entity] = self._joints.insert(joint.body1, joint.body2, data, True)

    def _remove_helper(self, entity: int) -> None:
        handle = self._helpers.pop(entity, None)
        if handle is not None and handle in self._joints:
            self._joints.remove(handle, True)

    def remove(self, entity: int) -> None:
        self._remove_helper(entity)
        if self.holds(entity):
            self._joints.remove(self._handles[entity], True)
        self._handles.pop(entity, None)

    def turn(self, entity: int) -> Q4 | None:
        """How its second frame is turned from its first. It is None while neither body is awake."""
        objects = self._objects
        joint = self._joints[self._handles[entity]]
        first = objects.bodies[objects.body_entities[joint.body1.index]]
        second = objects.bodies[objects.body_entities[joint.body2.index]]
        if (first.is_sleeping or first.is_fixed) and (second.is_sleeping or second.is_fixed):
            return None
        data = joint.data
        first_frame = first.position * data.local_frame1
        second_frame = second.position * data.local_frame2
        turn: Q4 = (first_frame.inverse() * second_frame).rotation.quaternion
        return turn

    def linear_impulse(self, entity: int) -> V3:
        """What it took to hold it together in the last substep, with its limit and motor along the axis."""
        joint = self._joints[self._handles[entity]]
        x, y, z = joint.impulses[:3]
        data = joint.data
        along_axis = data.limits(rp.JointAxis.LIN_X), data.motor(rp.JointAxis.LIN_X)
        x += math.fsum([constraint.impulse for constraint in along_axis if constraint])
        return x, y, z

    def _handle(self, body: int) -> rp.RigidBodyHandle:
        """A fixed body stands for the world. It is made when first needed."""
        objects = self._objects
        if not body and body not in objects.bodies:
            handle = objects.space.add_body(rp.RigidBody.fixed())
            objects.note_body(body, handle, objects.space.rigid_bodies[handle])
        return objects.body_handles[body]


def _has_cone(description: JointDescription) -> bool:
    return description.kind == "ball" and description.limit is not None


def _helper_data(entity: int, description: JointDescription) -> rp.GenericJoint | None:
    """None unless the joint has a cone, and springs across its axis."""
    springs = tuple(spring for spring in description.springs if spring.axis != "about x")
    if not (_has_cone(description) and any(spring.stiffness or spring.damping for spring in springs)):
        return None
    helper = JointDescription("free", description.first_frame, description.second_frame, has_contacts=False)
    return _joint_data(entity | _HELPER_BIT, helper._replace(springs=springs))


def _joint_data(entity: int, description: JointDescription) -> rp.GenericJoint:
    data = rp.GenericJoint(_LOCKED_AXES[description.kind])
    data.local_frame1 = rp.Isometry3(*description.first_frame)
    data.local_frame2 = rp.Isometry3(*description.second_frame)
    data.contacts_enabled = description.has_contacts
    data.user_data = entity
    if description.center_turn:
        data.local_frame1 = data.local_frame1 * rp.Isometry3(vec.ZERO, description.center_turn)
    if description.kind in ("spring", "rope"):
        data.coupled_axes = rp.JointAxesMask.LIN_AXES
    elif _has_cone(description):
        data.coupled_axes = rp.JointAxesMask.ANG_Y | rp.JointAxesMask.ANG_Z

    for limit in (description.limit, description.twist_limit):
        if limit:
            data.set_limits(_AXES[limit.axis], limit.low, limit.high)
    if motor := description.motor:
        data.set_motor_velocity(_AXES[motor.axis], motor.speed, motor.gain)
        data.set_motor_max_force(_AXES[motor.axis], motor.most_force)
    for spring in description.springs:  # To Rapier, a spring is a motor that has a target position.
        if spring.stiffness or spring.damping:
            data.set_motor_position(_AXES[spring.axis], spring.target, spring.stiffness, spring.damping)
            data.set_motor_model(_AXES[spring.axis], rp.MotorModel.FORCE_BASED)
    return data
