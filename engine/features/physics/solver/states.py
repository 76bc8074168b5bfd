"""Finding what has changed about bodies and colliders since Rapier was last told.

Each is described by a record, which is compared with the one in its "last_synced" column.
"""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine import Mesh, World
from engine.kernels import (
    Q4,
    V3,
    Affine,
    Array,
    Flags,
    FloatRows,
    Floats,
    Ints,
    Longs,
    Poses,
    Table,
    affine,
    entities_by_row,
    kernel,
    local_affine,
    poses_by_row,
    quat,
    table_of,
    teleport_count,
    teleports_by_row,
    vec,
    world_affine,
)

from ..components import Character, Collider, RigidBody
from ..records import (
    BODY_KINDS,
    BODY_STATE,
    COLLIDER_STATE,
    KINEMATIC,
    BodyStates,
    ColliderStates,
    as_records,
)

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
"""The body's parent has moved in the world. This bit only ever comes with others."""

_LEAST_SHEAR = 1e-4
_SHEAR_STEPS = 1024


class ChangedStates(NamedTuple):
    """The bodies, or the colliders, that are not as Rapier has them, in the order of their entities."""

    entities: Array
    rows: Array
    states: Array
    """What each is now, as a BODY_STATE or a COLLIDER_STATE."""
    changes: Array
    """The bits that say what has changed about each."""


class _BodyFields(NamedTuple):
    """The columns of RigidBody that Rapier is told of."""

    velocity: FloatRows
    angular_velocity: FloatRows
    kind: Ints
    mass: Floats
    friction: Floats
    bounce: Floats
    gravity_scale: Floats
    drag: Floats
    angular_drag: Floats
    no_move: Ints
    no_turn: Ints


class _ColliderFields(NamedTuple):
    """The columns of Collider that Rapier is told of."""

    size: FloatRows
    center: FloatRows
    shape: Ints
    model: Ints
    sensor: Flags
    layer: Longs
    ignores: Ints


BODY_FIELDS = _BodyFields._fields
COLLIDER_FIELDS = _ColliderFields._fields


class _BodyInputs(NamedTuple):
    """All that the bodies' states are made from."""

    fields: _BodyFields
    slot_of: Ints
    character_slot_of: Ints
    poses: Poses
    teleports: Longs
    kinds: Longs
    """The value in BODY_KINDS for each index in the pool of `kind`."""
    entities: Longs
    last_parents: Longs
    last_parent_matrices: FloatRows


class _ColliderInputs(NamedTuple):
    """All that the colliders' states are made from."""

    fields: _ColliderFields
    slot_of: Ints
    body_slot_of: Ints
    mesh_slot_of: Ints
    mesh_models: Ints
    poses: Poses
    entities: Longs


def synced_bodies(table: Table) -> Array:
    """Each RigidBody's BODY_STATE as Rapier has it, by slot."""
    return as_records(table["last_synced"], BODY_STATE)


def changed_bodies(world: World, rows: Array) -> ChangedStates | None:
    """Those of the rows whose RigidBody has changed, or None if none has. A parent's move is told once."""
    table = table_of(world, RigidBody)
    rows = rows[table.slot_of.take(rows) != 0]
    if not len(rows):
        return None
    states = np.empty(len(rows), BODY_STATE)
    changes = np.empty(len(rows), np.int64)
    count = _find_changed_bodies(rows, _body_inputs(world), synced_bodies(table), states, changes)
    return _in_entity_order(world, rows[:count], states, changes)


def mark_bodies_synced(world: World, rows: Array) -> None:
    """Take these bodies, as their components now stand, to be what Rapier has."""
    _store_body_states(rows, _body_inputs(world), synced_bodies(table_of(world, RigidBody)))


def changed_colliders(world: World, rows: Array) -> ChangedStates | None:
    """Those of the rows whose Collider has changed, or None if none has."""
    table = table_of(world, Collider)
    rows = rows[table.slot_of.take(rows) != 0]
    if not len(rows):
        return None
    states = np.empty(len(rows), COLLIDER_STATE)
    changes = np.empty(len(rows), np.int64)
    synced = as_records(table["last_synced"], COLLIDER_STATE)
    count = _find_changed_colliders(rows, _collider_inputs(world), synced, states, changes)
    return _in_entity_order(world, rows[:count], states, changes)


def _in_entity_order(world: World, rows: Array, states: Array, changes: Array) -> ChangedStates | None:
    """Rapier's results depend on the order of its edits, so that order must not depend on rows."""
    if not len(rows):
        return None
    entities = entities_by_row(world).take(rows)
    order = entities.argsort()
    return ChangedStates(entities.take(order), rows.take(order), states.take(order), changes.take(order))


# Bodies


def _body_inputs(world: World) -> _BodyInputs:
    table = table_of(world, RigidBody)
    return _BodyInputs(
        _BodyFields(*[table[name] for name in BODY_FIELDS]),
        table.slot_of,
        table_of(world, Character).slot_of,
        poses_by_row(world),
        teleports_by_row(world).counts,
        np.array([BODY_KINDS[kind] for kind in table.pools["kind"].values]),
        entities_by_row(world),
        table["last_parent"],
        table["last_parent_matrix"],
    )


@kernel
def _find_changed_bodies(
    rows: Ints, inputs: _BodyInputs, synced: BodyStates, states: BodyStates, changes: Longs
) -> int:
    """Gather the changed rows at the start of `rows`, `states` and `changes`. Returns how many there are."""
    count = 0
    for row in rows:
        _describe_body(inputs, row, states[count])
        changes[count] = _body_changes(states[count], synced[inputs.slot_of[row]])
        has_parent_moved = _track_parent(inputs, row)
        if changes[count]:
            if has_parent_moved:
                changes[count] |= CARRIED
            rows[count] = row
            count += 1
    return count


@kernel
def _store_body_states(rows: Ints, inputs: _BodyInputs, synced: BodyStates) -> None:
    for row in rows:
        _describe_body(inputs, row, synced[inputs.slot_of[row]])
        _track_parent(inputs, row)


def _track_parent(inputs: _BodyInputs, row: int) -> bool:
    """Note where a body's parent is. Returns whether it is the same parent as last time, and has moved.

    This is kept apart from the body's state, since a parent may move and leave its child where it was.
    """
    slot = inputs.slot_of[row]
    parent_row = inputs.poses.parent[row]
    if not parent_row:
        inputs.last_parents[slot] = 0
        return False
    parent = inputs.entities[parent_row]
    matrix = world_affine(inputs.poses, parent_row)
    last_matrix = affine.load(inputs.last_parent_matrices, slot)
    has_moved: bool = parent == inputs.last_parents[slot] and matrix != last_matrix
    inputs.last_parents[slot] = parent
    affine.store(inputs.last_parent_matrices, slot, matrix)
    return has_moved


def _describe_body(inputs: _BodyInputs, row: int, state: KernelRecord) -> None:
    poses = inputs.poses
    fields = inputs.fields
    slot = inputs.slot_of[row]
    matrix = world_affine(poses, row) if poses.parent[row] else local_affine(poses, row)
    state.position = matrix[3]
    state.rotation = affine.rotation(matrix)
    state.velocity = vec.load(fields.velocity, slot)
    state.angular_velocity = vec.load(fields.angular_velocity, slot)
    state.teleport_count = teleport_count(poses.parent, inputs.teleports, row)
    state.kind = KINEMATIC if inputs.character_slot_of[row] else inputs.kinds[fields.kind[slot]]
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


def _collider_inputs(world: World) -> _ColliderInputs:
    table = table_of(world, Collider)
    meshes = table_of(world, Mesh)
    return _ColliderInputs(
        _ColliderFields(*[table[name] for name in COLLIDER_FIELDS]),
        table.slot_of,
        table_of(world, RigidBody).slot_of,
        meshes.slot_of,
        meshes["model"],
        poses_by_row(world),
        entities_by_row(world),
    )


@kernel
def _find_changed_colliders(
    rows: Ints, inputs: _ColliderInputs, synced: ColliderStates, states: ColliderStates, changes: Longs
) -> int:
    """Gather the changed rows at the start of `rows`, `states` and `changes`. Returns how many there are."""
    count = 0
    for row in rows:
        _describe_collider_pose(inputs, row, states[count])
        _describe_collider_settings(inputs, row, states[count])
        changes[count] = _collider_changes(states[count], synced[inputs.slot_of[row]])
        if changes[count]:
            rows[count] = row
            count += 1
    return count


def _describe_collider_pose(inputs: _ColliderInputs, row: int, state: KernelRecord) -> None:
    """Rapier's bodies have no scale or shear, so a body's own go into its colliders."""
    poses = inputs.poses
    matrix = affine.IDENTITY
    body_row = row
    while body_row and not inputs.body_slot_of[body_row]:
        matrix = affine.combine(matrix, local_affine(poses, body_row))
        body_row = poses.parent[body_row]
    scale = vec.load(poses.scale, row)
    if body_row == row and not poses.parent[row] and min(scale) > 0:  # The usual case needs no matrix.
        rotation = quat.IDENTITY
        scale = _rounded_to_float32(scale)
        shear = vec.ZERO
    else:
        _, body_scale, body_shear = _decompose(world_affine(poses, body_row))
        matrix = affine.combine(matrix, scale_and_shear(body_scale, body_shear))
        rotation, scale, shear = _decompose(matrix)
    state.position = matrix[3]
    state.rotation = rotation
    state.scale = scale
    state.shear = shear
    state.body = inputs.entities[body_row]


def _describe_collider_settings(inputs: _ColliderInputs, row: int, state: KernelRecord) -> None:
    fields = inputs.fields
    slot = inputs.slot_of[row]
    mesh_slot = inputs.mesh_slot_of[row]
    state.size = vec.load(fields.size, slot)
    state.center = vec.load(fields.center, slot)
    state.shape = 1 + fields.shape[slot]
    state.model = fields.model[slot]
    state.mesh_model = inputs.mesh_models[mesh_slot]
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
    rotation = affine.rotation(matrix)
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
    return rotation, _rounded_to_float32((x, y, z)), shear


def _rounded_sine(sine: float) -> float:
    return float(np.rint(sine * _SHEAR_STEPS) / _SHEAR_STEPS)


def _rounded_to_float32(vector: V3) -> V3:
    return float(np.float32(vector[0])), float(np.float32(vector[1])), float(np.float32(vector[2]))
