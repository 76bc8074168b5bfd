"""Describing every Joint as a record, to compare with what Rapier was last told."""

from typing import NamedTuple

import numpy as np

from engine import Transform, World
from engine.kernels import (
    Array,
    Flags,
    FloatRows,
    Floats,
    Ints,
    Longs,
    Members,
    affine,
    cached_columns,
    kernel,
    rows_of,
    table_of,
    vec,
    world_affine,
)

from ..records import DYNAMIC, JOINT_CARRIER, JOINT_STATE, JointCarriers, JointStates, as_numbers
from .columns import BodyColumns, declared_kind
from .states import KernelRecord, body_row_of

_KIND_NUMBERS = {"fixed": 1, "hinge": 2, "ball": 3, "slider": 4, "spring": 5, "rope": 6, "free": 7}
"""Saves hold these, in each joint's attachment."""


class _JointColumns(NamedTuple):
    """The columns of Joint that Rapier is told of, and what it was last told."""

    kind: Ints
    a: Longs
    b: Longs
    axis: FloatRows
    end: FloatRows
    broken: Flags
    limits: Ints
    twist_limits: Ints
    stiffness: Ints
    damping: Floats
    target: Floats
    motor_speed: Ints
    motor_force: Floats
    length: Ints
    last_synced: FloatRows
    carrier: FloatRows


class _JointLinks(NamedTuple):
    """How the joints stand to the world's rows."""

    rows: Ints
    slots: Ints
    a_rows: Ints
    """By slot. It is 0 for an entity that is gone."""
    b_rows: Ints
    transform_slot_of: Ints
    kind_numbers: Longs
    """By the index in the pool of `kind`."""


class JointDescriptions(NamedTuple):
    """Each Joint as it is now, in the order of their entities."""

    states: JointStates
    carriers: JointCarriers
    state_numbers: FloatRows
    """A view of `states`."""
    carrier_numbers: FloatRows
    is_edited: Flags
    is_carried: Flags
    """Whether its carrier is another, or has moved."""


class JointDescriber:
    """Describes the joints again and again, in the same arrays."""

    def __init__(self) -> None:
        self.descriptions = _room_for(0)

    def describe(self, world: World, joints: Members, bodies: BodyColumns) -> bool:
        """Bring `descriptions` up to date. Returns whether any is edited or carried."""
        if len(joints.rows) != len(self.descriptions.states):
            self.descriptions = _room_for(len(joints.rows))
        columns = joints.table.columns_as(_JointColumns)
        links = cached_columns(world, _KeptLinks).current(world, joints, columns)
        return _describe_joints(columns, links, bodies, self.descriptions)


class _KeptLinks:
    """The links are found again when an entity comes or goes, or a joint names another."""

    def __init__(self, world: World) -> None:
        self._links: _JointLinks | None = None
        self._named = b""
        self._kinds: list[str | None] = []

    def current(self, world: World, joints: Members, columns: _JointColumns) -> _JointLinks:
        table, _, rows, slots = joints
        a = columns.a[: table.end]
        b = columns.b[: table.end]
        named = a.tobytes() + b.tobytes()
        kinds = table.pools["kind"].values
        if self._links is None or named != self._named or kinds != self._kinds:
            kind_numbers = np.array([_KIND_NUMBERS.get(kind, 0) for kind in kinds], np.int64)
            transform_slot_of = table_of(world, Transform).slot_of
            self._links = _JointLinks(
                rows, slots, rows_of(world, a), rows_of(world, b), transform_slot_of, kind_numbers
            )
            self._named = named
            self._kinds = kinds.copy()
        return self._links


def _room_for(count: int) -> JointDescriptions:
    states = np.zeros(count, JOINT_STATE)
    carriers = np.zeros(count, JOINT_CARRIER)
    is_edited = np.zeros(count, bool)
    is_carried = np.zeros(count, bool)
    return JointDescriptions(
        states, carriers, as_numbers(states), as_numbers(carriers), is_edited, is_carried
    )


@kernel
def _describe_joints(
    joints: _JointColumns, links: _JointLinks, bodies: BodyColumns, out: JointDescriptions
) -> bool:
    has_any_changed = False
    for i, slot in enumerate(links.slots):
        _describe_joint(joints, links, bodies, slot, out.states[i])
        for k in range(out.carrier_numbers.shape[1]):
            out.carrier_numbers[i, k] = 0
        if carrier_row := _carrier_row(links, bodies, i, out.states[i]):
            matrix = world_affine(bodies.poses, carrier_row)
            out.carriers[i].entity = bodies.entities[carrier_row]
            out.carriers[i].position = matrix[3]
            out.carriers[i].rotation = affine.rotation(matrix)
        out.is_edited[i] = _rows_differ(out.state_numbers, i, joints.last_synced, slot)
        out.is_carried[i] = _rows_differ(out.carrier_numbers, i, joints.carrier, slot)
        has_any_changed |= out.is_edited[i] or out.is_carried[i]
    return has_any_changed


def _describe_joint(
    joints: _JointColumns, links: _JointLinks, bodies: BodyColumns, slot: int, state: KernelRecord
) -> None:
    """With no `b`, the first body is the world and the second is that of `a`."""
    a_body = bodies.entities[body_row_of(bodies, links.a_rows[slot])]
    b_body = bodies.entities[body_row_of(bodies, links.b_rows[slot])]
    has_b = joints.b[slot] != 0
    state.ends.kind = links.kind_numbers[joints.kind[slot]]
    state.ends.first_body = a_body if has_b else 0
    state.ends.second_body = b_body if has_b else a_body
    state.ends.axis = vec.load(joints.axis, slot)
    state.ends.end = vec.load(joints.end, slot)
    has_lost_an_entity = links.a_rows[slot] == 0 or (has_b and links.b_rows[slot] == 0)
    state.holds = not (has_lost_an_entity or joints.broken[slot])
    state.a = joints.a[slot]
    state.b = joints.b[slot]
    state.limits = joints.limits[slot]
    state.twist_limits = joints.twist_limits[slot]
    state.stiffness = joints.stiffness[slot]
    state.damping = joints.damping[slot]
    state.target = joints.target[slot]
    state.motor_speed = joints.motor_speed[slot]
    state.motor_force = joints.motor_force[slot]
    state.length = joints.length[slot]


def _carrier_row(links: _JointLinks, bodies: BodyColumns, i: int, state: KernelRecord) -> int:
    """The row of what carries a joint's one end that is on no body. It is 0 if nothing with a Transform does.

    The carrier is the scenery that the joint names. With no `b`, it is the joint's own entity, unless
    physics moves that.
    """
    is_first_loose = state.ends.first_body == 0
    if not state.holds or is_first_loose == (state.ends.second_body == 0):
        return 0
    slot = links.slots[i]
    if state.b:
        scenery_row = links.a_rows[slot] if is_first_loose else links.b_rows[slot]
        return int(links.transform_slot_of[scenery_row])
    body_row = body_row_of(bodies, links.rows[i])
    if body_row:
        is_dynamic = declared_kind(bodies, bodies.slot_of[body_row]) == DYNAMIC
        is_joined_body = bodies.entities[body_row] == state.ends.second_body
        if is_dynamic or is_joined_body or bodies.character_slot_of[body_row]:
            return 0
    return int(links.rows[i])


def _rows_differ(first: Array, first_row: int, second: Array, second_row: int) -> bool:
    differs = False
    for k in range(first.shape[1]):
        differs |= first[first_row, k] != second[second_row, k]
    return differs
