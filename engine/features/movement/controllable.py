"""Driving an entity with input axes."""

from dataclasses import KW_ONLY
from typing import Literal

import numpy as np

from engine import ColumnComponent, Input, Transform, World
from engine.kernels import Q4, V3, Affine, affine, poses_by_row, quat, row_of, table_of, vec, world_affine
from engine.plugin import Spatial, are_simulated, ask_to_walk, body_components, parent_affine

_AXIS_FIELDS = ("forward_axis", "right_axis", "up_axis", "yaw_axis", "pitch_axis", "roll_axis")


class Controllable(Spatial, ColumnComponent):
    """Moves along its own directions and turns through its own centre, as input axes say.

    By default W and S move it, and A and D turn it. In a tick it moves, then yaws, pitches and rolls.
    """

    speed: float = 6.0
    """Metres a second along each direction."""
    _: KW_ONLY
    turn_speed: float = 3.0
    """Radians a second about each axis."""
    space: Literal["local", "world"] = "local"
    """Whether it turns about its own axes or the world's."""
    forward_axis: str = "move"
    """The input axis that moves it forward, or "" for none."""
    right_axis: str = ""
    """The input axis that moves it to its right."""
    up_axis: str = ""
    """The input axis that moves it up."""
    yaw_axis: str = "turn"
    """The input axis that turns it to the left."""
    pitch_axis: str = ""
    """The input axis that turns its nose up."""
    roll_axis: str = ""
    """The input axis that turns its left side down."""
    player: int = 0
    """The player whose input it reads, counted from 0."""


def axes_read(world: World) -> list[str]:
    """The input axes that the world's Controllables read."""
    axes: list[str] = []
    if world.count(Controllable):
        with world.columns(Controllable) as (controllables,):
            for field in _AXIS_FIELDS:
                axes.extend(dict.fromkeys(getattr(controllables, field)))
    return axes


def control(transform: Transform, controllable: Controllable, devices: Input, dt: float) -> None:
    """Apply this tick's input to a Controllable."""
    controls = devices.player(controllable.player)
    right = controls.axis(controllable.right_axis) * dt
    up = controls.axis(controllable.up_axis) * dt
    forward = controls.axis(controllable.forward_axis) * dt
    yaw = controls.axis(controllable.yaw_axis)
    pitch = controls.axis(controllable.pitch_axis)
    roll = controls.axis(controllable.roll_axis)
    if not (right or up or forward or yaw or pitch or roll):
        return
    rotation = quat.four_numbers(transform.rotation)
    transform.position += quat.rotate(vec.scale((right, up, -forward), controllable.speed), rotation)
    for axis, amount in ((vec.Y, yaw), (vec.X, pitch), (vec.Z, roll)):
        angle = amount * dt * controllable.turn_speed
        if not angle:
            continue
        if controllable.space == "world":
            rotation = quat.combine(rotation, _world_turn(parent_affine(transform), axis, angle))
        else:
            rotation = quat.combine(quat.axis_angle(axis, angle), rotation)
        rotation = quat.normalize(rotation)
    transform.rotation[:] = rotation  # Assigning it would normalize it again.


def _world_turn(parent_to_world: Affine, axis: V3, angle: float) -> Q4:
    """A turn about one of the world's axes, in the parent's space. A mirrored parent reverses it."""
    axis_in_parent = vec.normalize(affine.inverse_transform_vector(parent_to_world, axis))
    is_mirrored = affine.determinant(parent_to_world) < 0
    return quat.axis_angle(axis_in_parent, -angle if is_mirrored else angle)


def control_bodies(world: World, dt: float) -> None:
    """As `control`, for those with a body. One that physics moves is asked to walk, so walls stop it."""
    if not table_of(world, Controllable).count:
        return
    body_classes = body_components(world)
    for index, body_class in enumerate(body_classes):
        if not world.count(body_class):
            continue
        already_done = body_classes[:index]
        bodies = world.query(Transform, Controllable, having=[body_class], without=already_done)
        for entity, (transform, controllable) in bodies:
            _control_body(world, entity, transform, controllable, dt)


def _control_body(
    world: World, entity: int, transform: Transform, controllable: Controllable, dt: float
) -> None:
    """Move it as any other. Then, if physics moves it, take that step back and ask physics for it."""
    row = row_of(world, entity)
    local_start = transform.position.tolist()
    world_start = world_affine(poses_by_row(world), row)[3]
    control(transform, controllable, world.resource(Input), dt)
    if transform.position.tolist() == local_start:
        return
    rows = np.array([row], np.int32)
    if are_simulated(world, rows)[0]:
        step = vec.sub(world_affine(poses_by_row(world), row)[3], world_start)
        ask_to_walk(world, rows, np.array([step]))
        transform.position = local_start
