"""The columns that the kernels of a tick share. They are gathered once for each step or search for edits."""

from typing import NamedTuple

from engine import Mesh, World
from engine.kernels import (
    Array,
    Flags,
    FloatRows,
    Floats,
    Ints,
    Longs,
    Poses,
    Table,
    entities_by_row,
    poses_by_row,
    table_of,
    teleports_by_row,
)

from ..components import Character, Collider, RigidBody
from ..records import (
    BODY_STATE,
    COLLIDER_STATE,
    DYNAMIC,
    FIXED,
    KINEMATIC,
    BodyStates,
    ColliderStates,
    as_records,
)


class BodyFields(NamedTuple):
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


class ColliderFields(NamedTuple):
    """The columns of Collider that Rapier is told of."""

    size: FloatRows
    center: FloatRows
    shape: Ints
    model: Ints
    sensor: Flags
    layer: Longs
    ignores: Ints


class BodyArrays(NamedTuple):
    """By the slots of RigidBody, which says what each of its scratch columns holds."""

    fields: BodyFields
    synced: BodyStates
    last_parent: Longs
    last_parent_matrix: FloatRows
    row_of: Ints


class ColliderArrays(NamedTuple):
    """By the slots of Collider, which says what each of its scratch columns holds."""

    fields: ColliderFields
    synced: ColliderStates
    is_placement_known: Flags
    known_pose: FloatRows
    known_parent_matrix: FloatRows
    row_of: Ints


class BodyColumns(NamedTuple):
    """All that the bodies' states are made from."""

    arrays: BodyArrays
    member_count: int
    end: int
    kinematic_index: int
    """That of "kinematic" in the pool of `kind`."""
    slot_of: Ints
    character_slot_of: Ints
    poses: Poses
    teleports: Longs
    entities: Longs


class ColliderColumns(NamedTuple):
    """What the colliders' states are made from, besides BodyColumns."""

    arrays: ColliderArrays
    member_count: int
    end: int
    slot_of: Ints
    mesh_slot_of: Ints
    mesh_models: Ints


def body_columns(world: World) -> BodyColumns:
    table = table_of(world, RigidBody)
    return BodyColumns(
        table.cached(_body_arrays),
        table.count,
        table.end,
        table.pools["kind"].find("kinematic"),
        table.slot_of,
        table_of(world, Character).slot_of,
        poses_by_row(world),
        teleports_by_row(world).counts,
        entities_by_row(world),
    )


def collider_columns(world: World) -> ColliderColumns:
    table = table_of(world, Collider)
    meshes = table_of(world, Mesh)
    return ColliderColumns(
        table.cached(_collider_arrays), table.count, table.end, table.slot_of, meshes.slot_of, meshes["model"]
    )


def synced_bodies(table: Table) -> Array:
    """Each RigidBody's BODY_STATE as Rapier has it, by slot."""
    return table.cached(_body_arrays).synced


def declared_kind(bodies: BodyColumns, slot: int) -> int:
    """For kernels: what a RigidBody's `kind` says. Index 0 in its pool is the default, "dynamic"."""
    index = bodies.arrays.fields.kind[slot]
    if index == 0:
        return DYNAMIC
    return KINEMATIC if index == bodies.kinematic_index else FIXED


def _body_arrays(table: Table) -> BodyArrays:
    return BodyArrays(
        table.columns_as(BodyFields),
        as_records(table["last_synced"], BODY_STATE),
        table["last_parent"],
        table["last_parent_matrix"],
        table.row_of,
    )


def _collider_arrays(table: Table) -> ColliderArrays:
    return ColliderArrays(
        table.columns_as(ColliderFields),
        as_records(table["last_synced"], COLLIDER_STATE),
        table["is_placement_known"],
        table["known_pose"],
        table["known_parent_matrix"],
        table.row_of,
    )
