"""Where a joint's ends have got to, so that a scene can hold it as it stands."""

import copy
import math
from typing import NamedTuple

import numpy as np

from engine import Transform, World
from engine.kernels import affine, parents_by_row, poses_by_row, quat, row_of, vec, world_affine
from engine.maths import atan2

from .joint import TETHER_KINDS, Joint

_LEAST_MOVE = 1e-3
"""In metres or radians. A joint that has moved by less is written as it was."""
_DECIMALS = 5


class _JointEnd(NamedTuple):
    """One end's pose in world space. Its X axis is the joint's axis."""

    position: vec.V3
    rotation: quat.Q4


def joint_pose_to_save(world: World, entity: int, transform: Transform) -> Transform:
    """The pivot's pose. A joint's entity stays behind as its bodies move, but a load joins them at it."""
    ends = _ends_of(world, entity)
    if ends is None:
        return transform
    pivot = ends[0]
    rotation = _rotation_along(world, entity, pivot)
    has_turned = vec.length(quat.turn_between(quat.of(transform.world_rotation), rotation)) > _LEAST_MOVE
    if not has_turned and vec.distance(transform.world_position, pivot.position) < _LEAST_MOVE:
        return transform
    parent = world_affine(poses_by_row(world), parents_by_row(world).item(row_of(world, entity)))
    local_position = affine.inverse_transform_point(parent, pivot.position)
    local_rotation = quat.combine(rotation, quat.inverse(affine.rotation(parent)))
    return Transform(local_position, local_rotation, transform.scale)


def joint_to_save(world: World, entity: int, joint: Joint) -> Joint:
    """A copy with the displacement or the length that keeps its limits and its target where they are."""
    ends = _ends_of(world, entity)
    if ends is None or joint.kind in ("fixed", "free"):
        return joint
    first, second = ends
    saved = copy.copy(joint)
    if joint.kind in TETHER_KINDS:
        attached_length = joint._attachment()["distance"].item()
        stretch = vec.distance(first.position, second.position) - attached_length
        if joint.length is None and abs(stretch) > _LEAST_MOVE:
            saved.length = attached_length
        return saved
    displacement = _displacement(joint, first, second, _rotation_along(world, entity, first))
    if vec.distance(displacement, joint.displacement) > _LEAST_MOVE:
        saved.displacement = np.round(displacement, _DECIMALS) + 0.0  # Adding 0 turns -0 into 0.
    return saved


def _displacement(joint: Joint, first: _JointEnd, second: _JointEnd, rotation: quat.Q4) -> vec.V3:
    """How far apart the ends stand, in the space of a joint's entity that has this world rotation."""
    if joint.kind == "slider":
        in_world = vec.sub(second.position, first.position)
    else:
        in_world = quat.turn_between(first.rotation, second.rotation)
    displacement = quat.rotate(in_world, quat.inverse(rotation))
    if joint.kind == "ball":
        return displacement
    axis = vec.direction(joint.axis)
    along = vec.dot(displacement, axis)
    if joint.kind == "hinge":  # The poses can't tell how many whole turns it has made.
        along = joint._center + math.remainder(along - joint._center, math.tau)
    return vec.scale(axis, along)


def _ends_of(world: World, entity: int) -> tuple[_JointEnd, _JointEnd] | None:
    """None unless the entity has a Joint that holds."""
    if not world.has(entity, Joint):
        return None
    joint = world.get(entity, Joint)
    attachment = joint._attachment()
    first_body = int(attachment["ends"]["first_body"])
    second_body = int(attachment["ends"]["second_body"])
    bodies = [body for body in (first_body, second_body) if body]
    if joint.broken or not bodies or not all(map(world.exists, bodies)):
        return None
    first = _end_on(world, first_body, attachment["first_frame"])
    second = _end_on(world, second_body, attachment["second_frame"])
    return first, second


def _end_on(world: World, body: int, frame: np.void) -> _JointEnd:
    """Where a JOINT_FRAME on a body is in the world."""
    position = vec.of(frame["position"])
    rotation = quat.of(frame["rotation"])
    if not body:
        return _JointEnd(position, rotation)
    transform = world.get(body, Transform)
    body_rotation = quat.of(transform.world_rotation)
    world_position = vec.add(vec.of(transform.world_position), quat.rotate(position, body_rotation))
    return _JointEnd(world_position, quat.combine(rotation, body_rotation))


def _rotation_along(world: World, entity: int, end: _JointEnd) -> quat.Q4:
    """The entity's world rotation, after the least turn that lays its `axis` along the end's."""
    rotation = quat.of(world.get(entity, Transform).world_rotation)
    axis = quat.rotate(vec.direction(world.get(entity, Joint).axis), rotation)
    wanted_axis = quat.rotate(vec.X, end.rotation)
    normal = vec.cross(axis, wanted_axis)
    angle = atan2(vec.length(normal), vec.dot(axis, wanted_axis))
    if vec.length(normal) < 1e-9:  # They are in line, so any axis across them will do.
        normal = quat.rotate(vec.Y, end.rotation)
    return quat.combine(rotation, quat.axis_angle(vec.normalize(normal), angle))
