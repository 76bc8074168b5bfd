"""Posing a figure's joints from its limbs, and finding the figures that need it."""

from typing import NamedTuple

import numpy as np

from engine import PoseOverride, RigidBody, World
from engine.kernels import (
    V3,
    Array,
    FloatRows,
    Ints,
    Longs,
    Poses,
    affine,
    kernel,
    linear,
    members,
    poses_by_row,
    row_of,
    rows_of,
    table_of,
    vec,
    world_affine,
)

from .components import RagdollFall, RagdollLimb

_AFFINE_WIDTH = 12


class _LimbColumns(NamedTuple):
    figure: Longs
    posed_at: FloatRows


def stirred_figures(world: World) -> tuple[set[int], set[int]]:
    """The figures that have a limb in motion, and the others that have moved away from their limbs."""
    table, _, rows, slots = members(world, RagdollLimb)
    bodies = table_of(world, RigidBody)
    figures = table["figure"][slots]
    moving = np.zeros(len(rows), np.int64)
    displaced = np.zeros(len(rows), np.int64)
    moving_count, displaced_count = _list_stirred(
        _LimbRows(rows, slots, rows_of(world, figures), bodies.slot_of),
        table.columns_as(_LimbColumns),
        bodies["velocity"],
        poses_by_row(world),
        moving,
        displaced,
    )
    return set(moving[:moving_count].tolist()), set(displaced[:displaced_count].tolist())


def pose_from_limbs(world: World, figure: int, fall: RagdollFall) -> None:
    table = table_of(world, RagdollLimb)
    rows = rows_of(world, fall.limbs)
    poses = poses_by_row(world)
    figure_row = row_of(world, figure)
    matrices = np.zeros((len(fall.limb_of_joint), 4, 4))
    flat = matrices.reshape(-1, 16)
    limb_matrices = np.empty((len(rows), _AFFINE_WIDTH))
    _join_limbs(rows, fall.limb_parents, fall.pivots, poses, limb_matrices)
    _pose_joints(figure_row, limb_matrices, fall.limb_of_joint, fall.joint_offsets, poses, flat)
    _note_posed(figure_row, rows, table.slot_of, poses, table["_posed_at"])
    world.get(figure, PoseOverride).set(matrices)


def joint_offsets(joints: Array, to_limbs: Array, limb_of_joint: Array) -> Array:
    """For a RagdollFall. `joints` are matrices into the world's space, and `to_limbs` from it."""
    offsets = linear.matmul(joints, to_limbs[limb_of_joint])
    return np.ascontiguousarray(offsets[..., :3]).reshape(len(joints), _AFFINE_WIDTH)


class _LimbRows(NamedTuple):
    rows: Ints
    slots: Ints
    figure_rows: Ints
    body_slot_of: Ints


@kernel
def _list_stirred(
    limbs: _LimbRows,
    columns: _LimbColumns,
    velocity: FloatRows,
    poses: Poses,
    moving: Longs,
    displaced: Longs,
) -> tuple[int, int]:
    moving_count = 0
    displaced_count = 0
    for i, row in enumerate(limbs.rows):
        slot = limbs.slots[i]
        if vec.load(velocity, limbs.body_slot_of[row]) != vec.ZERO:
            moving[moving_count] = columns.figure[slot]
            moving_count += 1
        elif _place_in_figure(poses, limbs.figure_rows[i], row) != vec.load(columns.posed_at, slot):
            displaced[displaced_count] = columns.figure[slot]
            displaced_count += 1
    return moving_count, displaced_count


@kernel
def _note_posed(figure_row: int, rows: Ints, slot_of: Ints, poses: Poses, posed_at: FloatRows) -> None:
    for row in rows:
        vec.store(posed_at, slot_of[row], _place_in_figure(poses, figure_row, row))


def _place_in_figure(poses: Poses, figure_row: int, row: int) -> V3:
    return affine.inverse_transform_point(world_affine(poses, figure_row), world_affine(poses, row)[3])


@kernel
def _join_limbs(rows: Ints, parents: Longs, pivots: FloatRows, poses: Poses, matrices: FloatRows) -> None:
    """Give each limb's matrix, moved onto its pivot. A hard blow stretches a joint, which must not show."""
    for limb, row in enumerate(rows):
        x, y, z, origin = world_affine(poses, row)
        if parents[limb] >= 0:
            origin = affine.transform_point(affine.load(matrices, parents[limb]), vec.load(pivots, limb))
        affine.store(matrices, limb, (x, y, z, origin))


@kernel
def _pose_joints(
    figure_row: int,
    limbs: FloatRows,
    limb_of_joint: Longs,
    offsets: FloatRows,
    poses: Poses,
    matrices: FloatRows,
) -> None:
    """Fill in each joint's 4x4 matrix in the figure's space, but for its last column."""
    figure = world_affine(poses, figure_row)
    for joint, limb in enumerate(limb_of_joint):
        x, y, z, origin = affine.combine(affine.load(offsets, joint), affine.load(limbs, limb))
        _store_row(matrices, joint, 0, affine.inverse_transform_vector(figure, x))
        _store_row(matrices, joint, 1, affine.inverse_transform_vector(figure, y))
        _store_row(matrices, joint, 2, affine.inverse_transform_vector(figure, z))
        _store_row(matrices, joint, 3, affine.inverse_transform_point(figure, origin))


def _store_row(matrices: Array, joint: int, row: int, vector: V3) -> None:
    for k, number in enumerate(vector):
        matrices[joint, 4 * row + k] = number
