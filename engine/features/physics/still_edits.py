"""Finding the colliders that have changed as Scenery sees them, by comparing each with a copy.

It reads only the colliders and their ancestors, so a crowd that walks among them costs it nothing.
"""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from engine import Mesh, World
from engine.kernels import (
    Affine,
    Array,
    ArrayType,
    Flags,
    FloatRows,
    Ints,
    Poses,
    affine,
    kernel,
    poses_by_row,
    table_of,
    with_width,
    world_affine,
)

from .components import Character, Collider, RigidBody
from .vehicle import Vehicle

FIT = 0
"""The index of "fit" in the pool of `shape`, where it is the default."""
NO_MESH = -1

COLLIDER_COPY = np.dtype(
    [
        ("position", np.float64, 3),
        ("rotation", np.float64, 4),
        ("scale", np.float64, 3),
        ("size", np.float64, 3),
        ("center", np.float64, 3),
        ("shape", np.int32),
        ("model", np.int32),
        ("mesh_model", np.int32),
        ("has_parent", np.bool_),
    ],
    align=True,
)
"""All that a still collider is made from, but its parent's matrix. A pooled field is held as its index."""
_Copies: TypeAlias = Annotated[Array, ArrayType(COLLIDER_COPY, 1)]
_Copy: TypeAlias = Any
"""An item of a structured array, whose fields a kernel reads as attributes. numpy's types can't say that."""


class StillColumns(NamedTuple):
    """The world's own arrays. Those of Collider go by its slots."""

    row_of: Ints
    size: FloatRows
    center: FloatRows
    shape: Ints
    model: Ints
    sensor: Flags
    poses: Poses
    mesh_slot_of: Ints
    mesh_models: Ints
    body_slot_of: Ints
    body_kinds: Ints
    character_slot_of: Ints
    vehicle_slot_of: Ints


def still_columns(world: World) -> StillColumns:
    colliders = table_of(world, Collider)
    meshes = table_of(world, Mesh)
    bodies = table_of(world, RigidBody)
    return StillColumns(
        colliders.row_of,
        colliders["size"],
        colliders["center"],
        colliders["shape"],
        colliders["model"],
        colliders["sensor"],
        poses_by_row(world),
        meshes.slot_of,
        meshes["model"],
        bodies.slot_of,
        bodies["kind"],
        table_of(world, Character).slot_of,
        table_of(world, Vehicle).slot_of,
    )


class ColliderCopies(NamedTuple):
    """What was last seen in each slot of Collider. It doesn't matter whose collider that was."""

    records: _Copies
    parent_matrices: FloatRows
    is_still: Flags
    is_terrain: Flags
    """Whether the entity has a Heightfield, which its own plugin gives to Scenery."""
    is_changed: Flags
    """It stays set until the change has been dealt with."""


def empty_copies(count: int) -> ColliderCopies:
    flags = (np.zeros(count, np.bool_) for _ in range(3))
    return ColliderCopies(np.zeros(count, COLLIDER_COPY), np.zeros((count, 12)), *flags)


@kernel
def flag_changes(
    first: int, end: int, columns: StillColumns, fixed_kind: int, copies: ColliderCopies
) -> bool:
    """Bring the copies of some slots up to date. Returns whether any of those is flagged as changed."""
    parent = 0
    parent_matrix = affine.IDENTITY
    is_carried = False
    has_any = False
    for slot in range(first, end):
        row = columns.row_of[slot]
        is_terrain = copies.is_terrain[slot] and columns.shape[slot] == FIT
        is_still = row != 0 and not (columns.sensor[slot] or is_terrain or _moves(columns, fixed_kind, row))
        if is_still and columns.poses.parent[row] != parent:  # Neighbours often share their parent.
            parent = columns.poses.parent[row]
            parent_matrix = world_affine(columns.poses, parent)
            is_carried = _moves_with_any(columns, fixed_kind, parent)
        is_still = is_still and not is_carried

        if is_still != copies.is_still[slot] or (is_still and _differs(columns, copies, slot, parent_matrix)):
            copies.is_changed[slot] = True
            copies.is_still[slot] = is_still
            if is_still:
                _copy(columns, slot, copies.records[slot])
                affine.store(copies.parent_matrices, slot, parent_matrix)
        has_any |= copies.is_changed[slot]
    return has_any


def _moves(columns: StillColumns, fixed_kind: int, row: int) -> bool:
    """Whether the row has a body that isn't fixed. A Character and a Vehicle each need a body."""
    slot = columns.body_slot_of[row]
    if not slot:
        return False
    is_driven = columns.character_slot_of[row] != 0 or columns.vehicle_slot_of[row] != 0
    return bool(is_driven or columns.body_kinds[slot] != fixed_kind)


def _moves_with_any(columns: StillColumns, fixed_kind: int, row: int) -> bool:
    while row and not _moves(columns, fixed_kind, row):
        row = columns.poses.parent[row]
    return row != 0


def _mesh_model(columns: StillColumns, row: int) -> int:
    slot = columns.mesh_slot_of[row]
    return int(columns.mesh_models[slot]) if slot else NO_MESH


def _differs(columns: StillColumns, copies: ColliderCopies, slot: int, parent_matrix: Affine) -> bool:
    copy = copies.records[slot]
    row = columns.row_of[slot]
    poses = columns.poses
    differs = _vectors_differ(copy.position, with_width(poses.position, 3)[row])
    differs |= _vectors_differ(copy.rotation, with_width(poses.rotation, 4)[row])
    differs |= _vectors_differ(copy.scale, with_width(poses.scale, 3)[row])
    differs |= _vectors_differ(copy.size, with_width(columns.size, 3)[slot])
    differs |= _vectors_differ(copy.center, with_width(columns.center, 3)[slot])
    differs |= copy.shape != columns.shape[slot]
    differs |= copy.model != columns.model[slot]
    differs |= copy.mesh_model != _mesh_model(columns, row)
    differs |= copy.has_parent != (poses.parent[row] != 0)
    return bool(differs or (copy.has_parent and affine.load(copies.parent_matrices, slot) != parent_matrix))


def _vectors_differ(first: Array, second: Array) -> bool:
    differs = False
    for index in range(len(first)):
        differs |= first[index] != second[index]
    return differs


def _copy(columns: StillColumns, slot: int, copy: _Copy) -> None:
    row = columns.row_of[slot]
    poses = columns.poses
    copy.position = with_width(poses.position, 3)[row]
    copy.rotation = with_width(poses.rotation, 4)[row]
    copy.scale = with_width(poses.scale, 3)[row]
    copy.size = with_width(columns.size, 3)[slot]
    copy.center = with_width(columns.center, 3)[slot]
    copy.shape = columns.shape[slot]
    copy.model = columns.model[slot]
    copy.mesh_model = _mesh_model(columns, row)
    copy.has_parent = poses.parent[row] != 0
