"""Steering each JointTurn toward its target."""

from typing import NamedTuple

import numpy as np

from engine import Transform, World, maths
from engine.kernels import (
    Q4,
    V3,
    FloatRows,
    Ints,
    Poses,
    affine,
    kernel,
    members,
    poses_by_row,
    quat,
    rows_of,
    table_of,
    vec,
    world_affine,
)

from .batches import rig_batches
from .layout import AFFINE_WIDTH
from .posing import WantedJoints, pose_joints
from .turning import JointTurn, TurnColumns

_UNTURNED = 1 - 1e-9
"""A rotation whose w is greater in size than this is as good as none."""


class _SteeredJoints(NamedTuple):
    """The JointTurns to steer."""

    rows: Ints
    slots: Ints
    target_rows: Ints
    """0 for one that is turning back."""
    matrices: FloatRows
    """From each one's joint to the model's space, as the clips leave it."""


def turn_joints(world: World, dt: float) -> None:
    """Steer each JointTurn toward its target, or back from one that has gone."""
    table, _, _, all_slots = members(world, JointTurn)
    turns = table.columns_as(TurnColumns)
    slots = np.empty(all_slots.size, np.int32)
    slots = slots[: _begin_tick(all_slots, turns, slots)]
    if not slots.size:
        return
    # Transform's slots are its rows, so this makes a target with no Transform count as none.
    target_rows = table_of(world, Transform).slot_of.take(rows_of(world, turns.target.take(slots)))
    count = _keep_steered(slots, target_rows, turns)
    slots = slots[:count]

    rows = table.row_of.take(slots)
    wanted = WantedJoints(rows, turns.joint.take(slots), tuple(table.pools["joint"].values), rows)
    steered = _SteeredJoints(rows, slots, target_rows, np.empty((count, AFFINE_WIDTH)))
    for batch in rig_batches(world, rows):
        joints = pose_joints(world, wanted, batch, 1.0, steered.matrices, with_turns=False)
        _steer(steered, batch.indices, joints.from_model_at_rest, turns, poses_by_row(world), dt)


@kernel
def _begin_tick(slots: Ints, turns: TurnColumns, candidates: Ints) -> int:
    """Note each rotation for frames to blend, and list those that may need steering. Returns how many may."""
    count = 0
    for slot in slots:
        quat.store(turns.before, slot, quat.load(turns.last, slot))
        quat.store(turns.last, slot, quat.load(turns.rotation, slot))
        if turns.target[slot] or turns.steered[slot]:
            candidates[count] = slot
            count += 1
    return count


@kernel
def _keep_steered(slots: Ints, target_rows: Ints, turns: TurnColumns) -> int:
    """Pack those that have a target, or are still turning back, to the front. Returns how many they are."""
    count = 0
    for i in range(len(slots)):
        slot = slots[i]
        is_unturned = abs(turns.rotation[slot, 3]) > _UNTURNED
        turns.steered[slot] = target_rows[i] != 0 or (turns.steered[slot] and not is_unturned)
        if turns.steered[slot]:
            slots[count] = slot
            target_rows[count] = target_rows[i]
            count += 1
    return count


@kernel
def _steer(
    joints: _SteeredJoints,
    indices: Ints,
    from_model_at_rest: FloatRows,
    turns: TurnColumns,
    poses: Poses,
    dt: float,
) -> None:
    for i in indices:
        slot = joints.slots[i]
        goal = quat.IDENTITY
        if joints.target_rows[i]:
            joint = affine.load(joints.matrices, i)
            turned_by_clips = affine.combine(affine.load(from_model_at_rest, turns.joint[slot]), joint)
            facing = affine.transform_vector(turned_by_clips, vec.load(turns.forward, slot))
            target_in_world = world_affine(poses, joints.target_rows[i])[3]
            target = affine.inverse_transform_point(world_affine(poses, joints.rows[i]), target_in_world)
            goal = _turn_toward(facing, vec.sub(target, joint[3]), max(turns.limit[slot], 0.0))
        half_life = turns.half_life[slot]
        share = 1.0 - maths.pow(0.5, dt / half_life) if half_life > 0.0 else 1.0
        rotation = quat.normalize(quat.slerp(quat.load(turns.rotation, slot), goal, share))
        quat.store(turns.rotation, slot, rotation)
        quat.store(turns.last, slot, rotation)


def _turn_toward(facing: V3, direction: V3, limit: float) -> Q4:
    """The yaw and pitch from one direction to another, cut down to at most `limit` radians."""
    ahead = quat.facing(facing, vec.Y, quat.IDENTITY)
    turn = quat.combine(quat.inverse(ahead), quat.facing(direction, vec.Y, ahead))
    angle = 2.0 * maths.acos(min(abs(turn[3]), 1.0))
    if angle > limit:
        return quat.normalize(quat.slerp(quat.IDENTITY, turn, limit / angle))
    return turn
