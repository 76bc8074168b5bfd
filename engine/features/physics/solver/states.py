"""For kernels: what has changed about a body or a collider since Rapier was last told.

Each is described by a record, which is compared with the one in its "last_synced" column.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from engine.kernels import (
    Q4,
    V3,
    Affine,
    Array,
    Poses,
    affine,
    local_affine,
    quat,
    teleport_count,
    vec,
    world_affine,
)

from ..fitting import unflattened
from ..records import KINEMATIC
from . import float32
from .columns import BodyColumns, ColliderColumns, declared_kind
from .scene import LARGEST_NUMBER

KernelRecord: TypeAlias = Any
"""An item of a structured array, whose fields a kernel reads as attributes. numpy's types can't say that."""

# The bits that say what has changed.
MOVED = 1
TURNED = 2
TELEPORTED = 4
NEW_VELOCITY = 8
NEW_KIND = 16
NEW_SETTINGS = 32
NEW_SHAPE = 64
CARRIED = 128
"""The body's parent has moved in the world. This bit, and those below, only ever come with others."""
OUT_OF_RANGE = 256
"""One of its numbers is not finite, or is too large for Rapier."""
GLIDES = 512
"""It is a kinematic body that has only been moved or turned, and so is to get there during the step."""
IS_PLATFORM = 1024
"""It is a kinematic body, and no character."""

_LEAST_SHEAR = 1e-4
_SHEAR_STEPS = 1024


def is_in_range(vector: V3) -> bool:
    x, y, z = vector
    return abs(x) < LARGEST_NUMBER and abs(y) < LARGEST_NUMBER and abs(z) < LARGEST_NUMBER


def body_row_of(bodies: BodyColumns, row: int) -> int:
    """The row of the nearest RigidBody on or above a row, or 0."""
    while row and not bodies.slot_of[row]:
        row = bodies.poses.parent[row]
    return row


# Bodies


def check_body(bodies: BodyColumns, row: int, state: KernelRecord) -> int:
    """Describe a body in `state`, and return the bits of what has changed. A parent's move is told once."""
    _describe_body(bodies, row, state)
    changes = _body_changes(state, bodies.arrays.synced[bodies.slot_of[row]])
    has_parent_moved = _track_parent(bodies, row)
    if not changes:
        return 0
    if has_parent_moved:
        changes |= CARRIED
    if not _is_body_in_range(state):
        changes |= OUT_OF_RANGE
    elif state.kind == KINEMATIC and not changes & (TELEPORTED | NEW_SETTINGS):
        changes |= GLIDES
    if state.kind == KINEMATIC and not bodies.character_slot_of[row]:
        changes |= IS_PLATFORM
    return changes


def mark_body_synced(bodies: BodyColumns, row: int) -> None:
    """Take a body, as its components now stand, to be what Rapier has."""
    _describe_body(bodies, row, bodies.arrays.synced[bodies.slot_of[row]])
    _track_parent(bodies, row)


def _is_body_in_range(state: KernelRecord) -> bool:
    return (
        _is_pose_in_range(state)
        and is_in_range(vec.of(state.velocity))
        and is_in_range(vec.of(state.angular_velocity))
        and is_in_range((state.mass, state.friction, state.bounce))
        and is_in_range((state.gravity_scale, state.drag, state.angular_drag))
    )


def _is_pose_in_range(state: KernelRecord) -> bool:
    x, y, z, w = state.rotation
    return is_in_range(vec.of(state.position)) and is_in_range((x, y, z)) and abs(w) < LARGEST_NUMBER


def _track_parent(bodies: BodyColumns, row: int) -> bool:
    """Note where a body's parent is. Returns whether it is the same parent as last time, and has moved.

    This is kept apart from the body's state, since a parent may move and leave its child where it was.
    """
    slot = bodies.slot_of[row]
    parent_row = bodies.poses.parent[row]
    if not parent_row:
        bodies.arrays.last_parent[slot] = 0
        return False
    parent = bodies.entities[parent_row]
    matrix = world_affine(bodies.poses, parent_row)
    last_matrix = affine.load(bodies.arrays.last_parent_matrix, slot)
    has_moved: bool = parent == bodies.arrays.last_parent[slot] and matrix != last_matrix
    bodies.arrays.last_parent[slot] = parent
    affine.store(bodies.arrays.last_parent_matrix, slot, matrix)
    return has_moved


def _describe_body(bodies: BodyColumns, row: int, state: KernelRecord) -> None:
    poses = bodies.poses
    fields = bodies.arrays.fields
    slot = bodies.slot_of[row]
    matrix = world_affine(poses, row) if poses.parent[row] else local_affine(poses, row)
    state.position = matrix[3]
    state.rotation = affine.rotation(unflattened(matrix))
    state.velocity = vec.load(fields.velocity, slot)
    state.angular_velocity = vec.load(fields.angular_velocity, slot)
    state.teleport_count = teleport_count(poses.parent, bodies.teleports, row)
    state.kind = KINEMATIC if bodies.character_slot_of[row] else declared_kind(bodies, slot)
    state.mass = fields.mass[slot]
    state.friction = fields.friction[slot]
    state.bounce = fields.bounce[slot]
    state.gravity_scale = fields.gravity_scale[slot]
    state.drag = fields.drag[slot]
    state.angular_drag = fields.angular_drag[slot]
    state.no_move = fields.no_move[slot]
    state.no_turn = fields.no_turn[slot]


def _body_changes(new: KernelRecord, old: KernelRecord) -> int:
    changes = _pose_changes(new, old)
    if new.teleport_count != old.teleport_count:
        changes |= TELEPORTED
    if _differ(new.velocity, old.velocity) or _differ(new.angular_velocity, old.angular_velocity):
        changes |= NEW_VELOCITY
    if new.kind != old.kind:
        changes |= NEW_KIND | NEW_SETTINGS
    if (
        new.mass != old.mass
        or new.friction != old.friction
        or new.bounce != old.bounce
        or new.gravity_scale != old.gravity_scale
        or new.drag != old.drag
        or new.angular_drag != old.angular_drag
        or new.no_move != old.no_move
        or new.no_turn != old.no_turn
    ):
        changes |= NEW_SETTINGS
    return changes


def _pose_changes(new: KernelRecord, old: KernelRecord) -> int:
    changes = 0
    if _differ(new.position, old.position):
        changes |= MOVED
    if _differ(new.rotation, old.rotation):
        changes |= TURNED
    return changes


def _differ(first: Array, second: Array) -> bool:
    differs = False
    for k in range(len(first)):
        differs |= first[k] != second[k]
    return differs


# Colliders


def check_collider(bodies: BodyColumns, colliders: ColliderColumns, row: int, state: KernelRecord) -> int:
    """Describe a collider in `state`, and return the bits of what has changed."""
    slot = colliders.slot_of[row]
    _describe_collider_pose(bodies, row, state)
    _describe_collider_settings(colliders, row, state)
    changes = _collider_changes(state, colliders.arrays.synced[slot])
    if not changes:
        return 0
    colliders.arrays.is_placement_known[slot] = False
    is_sound = (
        _is_pose_in_range(state)
        and is_in_range(vec.of(state.scale))
        and is_in_range(vec.of(state.shear))
        and is_in_range(vec.of(state.size))
        and is_in_range(vec.of(state.center))
    )
    return changes if is_sound else changes | OUT_OF_RANGE


def remember_placement(colliders: ColliderColumns, poses: Poses, row: int, parent_matrix: Affine) -> None:
    """Call it for a collider with no body that has been found unchanged."""
    arrays = colliders.arrays
    slot = colliders.slot_of[row]
    for k, number in enumerate(_local_pose(poses, row)):
        arrays.known_pose[slot, k] = number
    affine.store(arrays.known_parent_matrix, slot, parent_matrix)
    arrays.is_placement_known[slot] = True


def is_still_scenery(colliders: ColliderColumns, poses: Poses, row: int, parent_matrix: Affine) -> bool:
    """Whether a collider with no body is sure to be unchanged. It is far quicker than `check_collider`."""
    arrays = colliders.arrays
    fields = arrays.fields
    slot = colliders.slot_of[row]
    mesh_slot = colliders.mesh_slot_of[row]
    synced = arrays.synced[slot]
    is_same: bool = arrays.is_placement_known[slot]
    for k, number in enumerate(_local_pose(poses, row)):
        is_same &= arrays.known_pose[slot, k] == number
    return (
        is_same
        and affine.load(arrays.known_parent_matrix, slot) == parent_matrix
        and vec.of(synced.size) == vec.load(fields.size, slot)
        and vec.of(synced.center) == vec.load(fields.center, slot)
        and synced.shape == 1 + fields.shape[slot]
        and synced.model == fields.model[slot]
        and synced.mesh_model == colliders.mesh_models[mesh_slot]
        and synced.has_mesh == (mesh_slot != 0)
        and synced.sensor == fields.sensor[slot]
        and synced.layer == fields.layer[slot]
        and synced.ignores == fields.ignores[slot]
    )


def _local_pose(poses: Poses, row: int) -> tuple[float, ...]:
    return vec.load(poses.position, row) + quat.load(poses.rotation, row) + vec.load(poses.scale, row)


def _describe_collider_pose(bodies: BodyColumns, row: int, state: KernelRecord) -> None:
    """Rapier's bodies have no scale or shear, so a body's own go into its colliders."""
    poses = bodies.poses
    matrix = affine.IDENTITY
    body_row = row
    while body_row and not bodies.slot_of[body_row]:
        matrix = affine.combine(matrix, local_affine(poses, body_row))
        body_row = poses.parent[body_row]
    scale = vec.load(poses.scale, row)
    if body_row == row and not poses.parent[row] and min(scale) > 0:  # The usual case needs no matrix.
        rotation = quat.IDENTITY
        scale = float32.rounded(scale)
        shear = vec.ZERO
    else:
        _, body_scale, body_shear = _decompose(world_affine(poses, body_row))
        matrix = affine.combine(matrix, scale_and_shear(body_scale, body_shear))
        rotation, scale, shear = _decompose(matrix)
    state.position = matrix[3]
    state.rotation = rotation
    state.scale = scale
    state.shear = shear
    state.body = bodies.entities[body_row]


def _describe_collider_settings(colliders: ColliderColumns, row: int, state: KernelRecord) -> None:
    fields = colliders.arrays.fields
    slot = colliders.slot_of[row]
    mesh_slot = colliders.mesh_slot_of[row]
    state.size = vec.load(fields.size, slot)
    state.center = vec.load(fields.center, slot)
    state.shape = 1 + fields.shape[slot]
    state.model = fields.model[slot]
    state.mesh_model = colliders.mesh_models[mesh_slot]
    state.has_mesh = mesh_slot != 0
    state.sensor = fields.sensor[slot]
    state.layer = fields.layer[slot]
    state.ignores = fields.ignores[slot]


def _collider_changes(new: KernelRecord, old: KernelRecord) -> int:
    changes = _pose_changes(new, old)
    if (
        _differ(new.scale, old.scale)
        or _differ(new.shear, old.shear)
        or _differ(new.size, old.size)
        or _differ(new.center, old.center)
        or new.body != old.body
        or new.shape != old.shape
        or new.model != old.model
        or new.mesh_model != old.mesh_model
        or new.has_mesh != old.has_mesh
    ):
        changes |= NEW_SHAPE
    if new.sensor != old.sensor or new.layer != old.layer or new.ignores != old.ignores:
        changes |= NEW_SETTINGS
    return changes


def scale_and_shear(scale: V3, shear: V3) -> Affine:
    """The matrix that scales, and then leans X toward Y and Z, and Y toward Z, by the sines in `shear`."""
    xy, xz, yz = shear
    x_axis = math.sqrt(max(1.0 - xy * xy - xz * xz, 0.0)), xy, xz
    y_axis = 0.0, math.sqrt(max(1.0 - yz * yz, 0.0)), yz
    return vec.scale(x_axis, scale[0]), vec.scale(y_axis, scale[1]), (0.0, 0.0, scale[2]), vec.ZERO


def _decompose(matrix: Affine) -> tuple[Q4, V3, V3]:
    """A matrix's rotation, scale and shear. A mirror goes into the scale of X.

    The last two are rounded, so that turning changes neither, and the shape need not be built again.
    """
    x_axis, y_axis, z_axis, _ = matrix
    rotation = affine.rotation(unflattened(matrix))
    x = vec.length(x_axis)
    y = vec.length(y_axis)
    z = vec.length(z_axis)
    if affine.determinant(matrix) < 0:
        x = -x
    skew = (
        abs(vec.dot(x_axis, y_axis) * z) + abs(vec.dot(x_axis, z_axis) * y) + abs(vec.dot(y_axis, z_axis) * x)
    )
    shear = vec.ZERO
    if skew > abs(_LEAST_SHEAR * x * y * z) > 0:
        up = quat.rotate(vec.Y, rotation)
        back = quat.rotate(vec.Z, rotation)
        shear = (
            _rounded_sine(vec.dot(x_axis, up) / x),
            _rounded_sine(vec.dot(x_axis, back) / x),
            _rounded_sine(vec.dot(y_axis, back) / y),
        )
    return rotation, float32.rounded((x, y, z)), shear


def _rounded_sine(sine: float) -> float:
    return float(np.rint(sine * _SHEAR_STEPS) / _SHEAR_STEPS)
