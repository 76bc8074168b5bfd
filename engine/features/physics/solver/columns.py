"""The columns that the kernels of a tick share. They are gathered again when entities come or go."""

from typing import NamedTuple

from engine import Mesh, World
from engine.kernels import (
    Flags,
    FloatRows,
    Floats,
    Ints,
    Longs,
    Poses,
    Table,
    cached_columns,
    entities_by_row,
    poses_by_row,
    table_of,
    teleports_by_row,
)

from ..components import Character, Collider, RigidBody
from ..joint import Joint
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
from ..vehicle import Vehicle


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
    end: int
    slot_of: Ints
    mesh_slot_of: Ints
    mesh_models: Ints


class BodyMotions(NamedTuple):
    """The RigidBody columns that say how big each body is, and how it moves as the step begins."""

    states: BodyStates
    kinematic_velocity: FloatRows
    kinematic_spin: FloatRows
    reach: Floats
    half_thickness: Floats


class PhysicsColumns:
    """Get it from `physics_columns` in each step or sync, and don't keep it past that."""

    def __init__(self, world: World) -> None:
        self.body_table = table_of(world, RigidBody)
        self.collider_table = table_of(world, Collider)
        self.character_count = table_of(world, Character).count
        self.vehicle_count = table_of(world, Vehicle).count
        self.joint_count = table_of(world, Joint).count
        self.bodies = _body_columns(world, self.body_table)
        self.colliders = _collider_columns(world, self.collider_table)
        self.motions = self.body_table.cached(_motion_columns)
        self.listed = self.body_table["listed"]
        """Room for a kernel to list some bodies."""
        self.kinds = self.body_table.pools["kind"]
        self.kinds_version = self.kinds.version
        """That for which `bodies.kinematic_index` holds."""


def physics_columns(world: World) -> PhysicsColumns:
    columns = cached_columns(world, PhysicsColumns)
    if columns.kinds_version != columns.kinds.version:
        columns.bodies = _body_columns(world, columns.body_table)
        columns.kinds_version = columns.kinds.version
    return columns


def _body_columns(world: World, table: Table) -> BodyColumns:
    return BodyColumns(
        table.cached(_body_arrays),
        table.end,
        table.pools["kind"].find("kinematic"),
        table.slot_of,
        table_of(world, Character).slot_of,
        poses_by_row(world),
        teleports_by_row(world).counts,
        entities_by_row(world),
    )


def _collider_columns(world: World, table: Table) -> ColliderColumns:
    meshes = table_of(world, Mesh)
    arrays = table.cached(_collider_arrays)
    return ColliderColumns(arrays, table.end, table.slot_of, meshes.slot_of, meshes["model"])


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


def _motion_columns(table: Table) -> BodyMotions:
    return BodyMotions(
        as_records(table["last_synced"], BODY_STATE),
        table["kinematic_velocity"],
        table["kinematic_spin"],
        table["reach"],
        table["half_thickness"],
    )
