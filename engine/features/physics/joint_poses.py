"""Where a joint's ends have got to, so that a scene can hold it as it stands."""

import copy
import math
from typing import NamedTuple

import numpy as np

from engine.ecs.hierarchy.transform import Transform, parent_affine
from engine.ecs.world import World
from engine.features.physics.joint import Joint
from engine.maths import affine, functions, quat, vec

_UNMOVED = 1e-3
"""Metres or radians. A joint that has moved by less is written as it was."""


class _End(NamedTuple):
    """In world space. Its X axis is the joint's axis."""

    position: vec.V3
    rotation: quat.Q4


def at_its_pivot(world: World, entity: int, transform: Transform) -> Transform:
    """A joint's entity stays behind when its bodies move, but a load joins them where it is."""
    ends = _ends_of(world, entity)
    if ends is None:
        return transform
    rotation = _rotation_at(world, entity, ends[0])
    has_turned = vec.length(quat.turn_between(quat.of(transform.world_rotation), rotation)) > _UNMOVED
    if not has_turned and vec.distance(transform.world_position, ends[0].position) < _UNMOVED:
        return transform
    above = parent_affine(transform)
    local_rotation = quat.combine(rotation, quat.inverse(affine.rotation(above)))
    return Transform(affine.inverse_transform_point(above, ends[0].position), local_rotation, transform.scale)


def as_it_stands(world: World, entity: int, joint: Joint) -> Joint:
    """With the displacement or the length that keeps its limits and its target where they are."""
    ends = _ends_of(world, entity)
    if ends is None or joint.kind == "fixed":
        return joint
    near, far = ends
    saved = copy.copy(joint)
    if joint.kind in ("spring", "rope"):
        first_length = joint._seat[23]
        if joint.length is None and abs(vec.distance(near.position, far.position) - first_length) > _UNMOVED:
            saved.length = first_length
        return saved
    if joint.kind == "slider":
        moved = vec.sub(far.position, near.position)
    else:
        moved = quat.turn_between(near.rotation, far.rotation)
    moved = quat.rotate(moved, quat.inverse(_rotation_at(world, entity, near)))
    if joint.kind != "ball":
        axis = vec.direction(joint.axis)
        along = vec.dot(moved, axis)
        if joint.kind == "hinge":  # the poses can't tell whole turns
            along = joint._centre + math.remainder(along - joint._centre, math.tau)
        moved = vec.scale(axis, along)
    if vec.distance(moved, joint.displacement) > _UNMOVED:
        saved.displacement = np.round(moved, 5) + 0.0
    return saved


def _ends_of(world: World, entity: int) -> tuple[_End, _End] | None:
    """None unless the entity has a Joint that holds."""
    if not world.has(entity, Joint):
        return None
    joint = world.get(entity, Joint)
    seat = joint._seat.tolist()
    bodies = int(seat[1]), int(seat[2])
    if joint.broken or not any(bodies) or not all(world.exists(body) for body in bodies if body):
        return None
    return _end_on(world, bodies[0], seat[9:16]), _end_on(world, bodies[1], seat[16:23])


def _end_on(world: World, body: int, local: list[float]) -> _End:
    position = vec.of(local[:3])
    rotation = quat.of(local[3:])
    if not body:
        return _End(position, rotation)
    pose = world.get(body, Transform)
    turn = quat.of(pose.world_rotation)
    return _End(
        vec.add(vec.of(pose.world_position), quat.rotate(position, turn)), quat.combine(rotation, turn)
    )


def _rotation_at(world: World, entity: int, end: _End) -> quat.Q4:
    """The entity's world rotation, after the least turn that lays its `axis` along the end's."""
    rotation = quat.of(world.get(entity, Transform).world_rotation)
    axis = quat.rotate(vec.direction(world.get(entity, Joint).axis), rotation)
    wanted = quat.rotate(vec.X, end.rotation)
    normal = vec.cross(axis, wanted)
    angle = functions.atan2(vec.length(normal), vec.dot(axis, wanted))
    if vec.length(normal) < 1e-9:  # they are in line, so any axis across them will do
        normal = quat.rotate(vec.Y, end.rotation)
    return quat.combine(rotation, quat.axis_angle(vec.normalize(normal), angle))
