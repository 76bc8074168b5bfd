"""Steering each JointTurn toward its target."""

from typing import NamedTuple

import numpy as np

from engine import Transform, World, maths
from engine.kernels import (
    Q4,
    V3,
    FloatRows,
    Floats,
    Ints,
    Poses,
    affine,
    kernel,
    linear,
    members,
    poses_by_row,
    quat,
    rows_of,
    table_of,
    vec,
    world_affine,
)

from .batches import rig_batches
from .posing import named_joints, pose_nodes
from .turning import JointTurn

_UNTURNED = 1 - 1e-9
"""A rotation whose w is greater in size than this is as good as none."""


class _SteeredJoints(NamedTuple):
    """The JointTurns to steer, with their joints as the clips leave them, in the model's space."""

    rows: Ints
    slots: Ints
    target_rows: Ints
    """0 for one that is turning back."""
    origins: FloatRows
    facings: FloatRows


def turn_joints(world: World, dt: float) -> None:
    """Steer each JointTurn toward its target, or back from one that has gone."""
    turns, _, rows, slots = members(world, JointTurn)
    # Transform's slots are its rows, so this makes a target with no Transform count as none.
    target_rows = table_of(world, Transform).slot_of.take(rows_of(world, turns["target"][slots]))
    is_unturned = np.abs(turns["rotation"][slots, 3]) > _UNTURNED
    is_steered = (target_rows != 0) | (turns["_steered"][slots] & ~is_unturned)
    turns["_steered"][slots] = is_steered

    for batch in rig_batches(world, rows[is_steered]):
        batch_slots = slots[is_steered][batch.indices]
        joints = named_joints(world, batch, turns, batch_slots)
        joints = np.maximum(joints, 0)  # One with an empty name is steered as the first node would be.
        nodes, node_of_each = np.unique(joints, return_inverse=True)
        matrices = pose_nodes(world, batch, nodes, alpha=1.0, with_turns=False)
        matrices = matrices[np.arange(len(batch_slots)), node_of_each]
        from_model_at_rest = linear.inverse(batch.rig.skeleton.rest[nodes, :3, :3])[node_of_each]
        turned_by_clips = linear.matmul(from_model_at_rest, matrices[:, :3])
        steered = _SteeredJoints(
            rows=batch.rows,
            slots=batch_slots,
            target_rows=target_rows[is_steered][batch.indices],
            origins=matrices[:, 3].copy(),
            facings=linear.matmul(turns["forward"][batch_slots][:, None], turned_by_clips).reshape(-1, 3),
        )
        _steer(steered, turns["limit"], turns["half_life"], poses_by_row(world), dt, turns["rotation"])

    turns["_before"][slots] = turns["_last"][slots]
    turns["_last"][slots] = turns["rotation"][slots]


@kernel
def _steer(
    joints: _SteeredJoints, limit: Floats, half_life: Floats, poses: Poses, dt: float, rotation: FloatRows
) -> None:
    for i, slot in enumerate(joints.slots):
        goal = quat.IDENTITY
        if joints.target_rows[i]:
            target_in_world = world_affine(poses, joints.target_rows[i])[3]
            target = affine.inverse_transform_point(world_affine(poses, joints.rows[i]), target_in_world)
            to_target = vec.sub(target, vec.load(joints.origins, i))
            goal = _turn_toward(vec.load(joints.facings, i), to_target, max(limit[slot], 0.0))
        share = 1.0 - maths.pow(0.5, dt / half_life[slot]) if half_life[slot] > 0.0 else 1.0
        quat.store(rotation, slot, quat.normalize(quat.slerp(quat.load(rotation, slot), goal, share)))


def _turn_toward(facing: V3, direction: V3, limit: float) -> Q4:
    """The yaw and pitch from one direction to another, cut down to at most `limit` radians."""
    ahead = quat.facing(facing, vec.Y, quat.IDENTITY)
    turn = quat.combine(quat.inverse(ahead), quat.facing(direction, vec.Y, ahead))
    angle = 2.0 * maths.acos(min(abs(turn[3]), 1.0))
    if angle > limit:
        return quat.normalize(quat.slerp(quat.IDENTITY, turn, limit / angle))
    return turn
