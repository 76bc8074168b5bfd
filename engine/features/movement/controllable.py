"""Driving an entity with input axes."""

from dataclasses import KW_ONLY
from typing import Literal

import numpy as np

from engine.ecs.base_world import column_table
from engine.ecs.component import ColumnComponent
from engine.ecs.hierarchy.transform import Spatial, Transform, parent_affine
from engine.ecs.input.input import Input
from engine.ecs.spatial.bodies import are_simulated, ask_to_walk, body_components
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.maths import affine, quat, vec


class Controllable(Spatial, ColumnComponent):
    """Moves along its own directions and turns through its own centre, as input axes say.

    Each `_axis` field names an input axis, or "" for none. By default W and S move it and A and D
    turn it. `space` says whether it turns about its own axes or the world's.
    In a tick it moves, then yaws, pitches and rolls.
    """

    speed: float = 6.0
    _: KW_ONLY
    turn_speed: float = 3.0
    space: Literal["local", "world"] = "local"
    forward_axis: str = "move"
    right_axis: str = ""
    up_axis: str = ""
    yaw_axis: str = "turn"
    pitch_axis: str = ""
    roll_axis: str = ""
    player: int = 0


def axes_read(world: World) -> list[str]:
    """The axes that the world's Controllables read."""
    if not world.count(Controllable):
        return []
    fields = "forward_axis", "right_axis", "up_axis", "yaw_axis", "pitch_axis", "roll_axis"
    with world.columns(Controllable) as (columns,):
        return [name for field in fields for name in dict.fromkeys(getattr(columns, field))]


def control(transform: Transform, own: Controllable, devices: Input, dt: float) -> None:
    """Apply this tick's input to a Controllable."""
    keys = devices.player(own.player)
    step = keys.axis(own.right_axis) * dt, keys.axis(own.up_axis) * dt, -(keys.axis(own.forward_axis) * dt)
    turns = keys.axis(own.yaw_axis), keys.axis(own.pitch_axis), keys.axis(own.roll_axis)
    if not any(step + turns):
        return
    q = quat.four_numbers(transform.rotation)
    transform.position += quat.rotate(vec.scale(step, own.speed), q)
    for axis, amount in zip((vec.Y, vec.X, vec.Z), turns, strict=True):
        angle = amount * dt * own.turn_speed
        if angle and own.space == "world":
            above = parent_affine(transform)
            handed = -1.0 if affine.determinant(above) < 0 else 1.0
            q = quat.normalize(
                quat.combine(
                    q,
                    quat.axis_angle(
                        vec.normalize(affine.inverse_transform_vector(above, axis)), angle * handed
                    ),
                )
            )
        elif angle:
            q = quat.normalize(quat.combine(quat.axis_angle(axis, angle), q))
    transform.rotation[:] = q


def control_bodies(world: World, dt: float) -> None:
    """As `control`, for those with a body. One that physics moves is asked to walk, so walls stop it."""
    if not column_table(world, Controllable).count:
        return
    components = body_components(world)
    for index, component in enumerate(components):
        if world.count(component):
            _control_bodies_with(world, component, components[:index], dt)


def _control_bodies_with(world: World, component: type, already_done: list[type], dt: float) -> None:
    bodies = world.query(Transform, Controllable, having=[component], without=already_done)
    for entity, (transform, own) in bodies:
        row = rows_of(world, np.array([entity]))
        local = transform.position.copy()
        start = np.array(transform.world_position)
        control(transform, own, world.resource(Input), dt)
        if are_simulated(world, row)[0] and (transform.position != local).any():
            ask_to_walk(world, row, (transform.world_position - start)[None])
            transform.position = local
