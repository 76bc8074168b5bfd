"""Driving an entity with input axes."""

from typing import Literal

import numpy as np

from engine.core.component import ColumnComponent
from engine.core.world import column_table, members
from engine.input.input import Input
from engine.maths import affine, quat, vec
from engine.maths.jit import kernel
from engine.maths.vec import Array
from engine.transform.chain import Poses, poses_of, world_map
from engine.transform.transform import Spatial, Transform
from engine.transform.world import World

_AXES = ("forward_axis", "right_axis", "up_axis", "yaw_axis", "pitch_axis", "roll_axis")


class Controllable(Spatial, ColumnComponent):
    """Moves along its own directions and turns through its own centre, as input axes say.

    Each `_axis` field names an input axis, or "" for none. By default W and S move it and A and D
    turn it. `space` says whether it turns about its own axes or the world's.
    In a tick it moves, then yaws, pitches and rolls.
    """

    speed: float = 6.0
    turn_speed: float = 3.0
    space: Literal["local", "world"] = "local"
    forward_axis: str = "move"
    right_axis: str = ""
    up_axis: str = ""
    yaw_axis: str = "turn"
    pitch_axis: str = ""
    roll_axis: str = ""


def control(world: World, dt: float) -> None:
    """Apply this tick's input to every Controllable."""
    if not column_table(world, Controllable).count:
        return
    (table, _, rows, slots), axis = members(world, Controllable), world.resource(Input).axis
    amounts, driven = np.zeros((len(rows), len(_AXES))), False
    for k, field in enumerate(_AXES):
        names = table[field][slots]
        for index in set(names.tolist()):
            if value := axis(table.pools[field].values[index]):
                amounts[names == index, k], driven = value, True
    if driven:
        in_world = table.pools["space"].where(table["space"][slots], "world")
        speeds = table["speed"][slots], table["turn_speed"][slots]
        _drive(rows, amounts * dt, in_world, *speeds, poses_of(column_table(world, Transform)))


@kernel
def _drive(
    rows: Array, amounts: Array, in_world: Array, speed: Array, turn_speed: Array, poses: Poses
) -> None:
    """position += rotation * (right, up, -forward) * speed; then three turns, about Y, X and Z."""
    position, rotation, _, parent = poses
    axes = (vec.Y, vec.X, vec.Z)
    for i, row in enumerate(rows):
        q = quat.load(rotation, row)
        step = vec.mul((amounts[i, 1], amounts[i, 2], -amounts[i, 0]), speed[i])
        vec.store(position, row, vec.add(vec.load(position, row), quat.rotate(q, step)))
        for k in range(3):
            angle = amounts[i, 3 + k] * turn_speed[i]
            if angle and in_world[i]:
                above = world_map(poses, parent[row])
                handed = -1.0 if affine.determinant(above) < 0 else 1.0
                q = quat.unit(
                    quat.then(q, quat.about(vec.unit(affine.turn_back(above, axes[k])), angle * handed))
                )
            elif angle:
                q = quat.unit(quat.then(quat.about(axes[k], angle), q))
        quat.store(rotation, row, q)
