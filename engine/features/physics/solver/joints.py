"""Keeping Rapier's joints the same as the Joint components, and breaking them."""

import math
from typing import NamedTuple

import numpy as np

from engine import EngineError, Transform, World
from engine.kernels import (
    Q4,
    V3,
    Array,
    Flags,
    Floats,
    Ints,
    Members,
    kernel,
    members,
    parents_by_row,
    quat,
    table_of,
    vec,
)
from engine.maths import atan2
from engine.plugin import describe, family_of, require

from ..joint import TETHER_KINDS, UNATTACHED, Joint, JointBroke
from ..records import JOINT_CARRIER, JOINT_SETTINGS, JOINT_STATE, as_records
from .adapter import Pose
from .columns import PhysicsColumns, physics_columns
from .joint_data import FARTHEST_TARGET, describe_for_rapier
from .joint_states import JointDescriber
from .scene import LARGEST_NUMBER, RapierScene

_WIDE_ANGLE = 1.5
"""A hinge whose limits or target are more radians than this from 0 needs its centre to follow it."""


class _HingeColumns(NamedTuple):
    kind: Ints
    limits: Ints
    target: Floats
    center: Floats


class JointSync:
    """Adds, updates, breaks and removes Rapier's joints."""

    def __init__(self, scene: RapierScene) -> None:
        self._scene = scene
        self._joints = scene.rapier.joints
        self.joined_scenery: set[tuple[int, int]] = set()
        """Scenery's colliders, each with a body that is joined to it and so passes through it."""
        self._scenery_by_joint: dict[int, tuple[int, int]] = {}
        """The scenery and the body of each joint that joins two such."""
        self._parents = b""
        """The rows' parents, when `joined_scenery` was worked out."""
        self._describer = JointDescriber()
        self._members: Members | None = None
        """The joints that there were at the last sync."""
        self._collider_revision = -1
        self._pooled_limits: list[tuple[float, float] | None] = []
        self._are_limits_wide: Array = np.zeros(0, bool)
        """By the index in `_pooled_limits`."""

    def adopt(self, world: World) -> None:
        """Take the components of the joints that Rapier has to be what it was last told."""
        if not table_of(world, Joint).count:
            return
        joints = members(world, Joint)
        table, entities, _, slots = joints
        self._describer.describe(world, joints, physics_columns(world).bodies)
        states, _, state_numbers, carrier_numbers, _, _ = self._describer.descriptions
        is_in_rapier = np.array([entity in self._joints.entities for entity in entities.tolist()])
        table["last_synced"][slots] = np.where(is_in_rapier[:, None], state_numbers, 0.0)
        table["carrier"][slots] = carrier_numbers
        has_loose_end = (states["ends"]["first_body"] == 0) | (states["ends"]["second_body"] == 0)
        may_join_scenery = is_in_rapier & has_loose_end
        for entity, state in zip(entities[may_join_scenery].tolist(), states[may_join_scenery], strict=True):
            self._note_joined_scenery(world, entity, *_bodies_of(state))
        self._filter_joined_scenery(world)

    def sync(self, world: World, columns: PhysicsColumns) -> None:
        """Tell Rapier of every joint that has come, gone or changed, or whose carrier has moved."""
        if not (columns.joint_count or self._joints.entities):
            return
        joints = members(world, Joint)
        has_changed = self._collider_revision != self._scene.collider_revision
        if joints is not self._members:
            for entity in sorted(self._joints.entities - set(joints.entities.tolist())):
                self._remove(entity)
            self._members = joints
            has_changed = True
        if self._describer.describe(world, joints, columns.bodies):
            self._update_changed(world, joints)
            has_changed = True
        if has_changed or (self._scenery_by_joint and self._parents != _parents_of_all(world)):
            self._filter_joined_scenery(world)

    def _update_changed(self, world: World, joints: Members) -> None:
        self._members = None  # If one of them raises, the next sync does all of its work.
        table, entities, _, slots = joints
        states, carriers, _, _, is_edited, is_carried = self._describer.descriptions
        synced_states = as_records(table["last_synced"], JOINT_STATE)
        synced_carriers = as_records(table["carrier"], JOINT_CARRIER)
        for i in np.flatnonzero(is_edited | is_carried).tolist():
            entity = entities.item(i)
            slot = slots[i]
            try:
                require(_is_in_range(states[i]), "one of its numbers is not finite, or is too large")
                if is_carried[i] and synced_states[slot]["holds"]:
                    _follow_carrier(world.get(entity, Joint), synced_carriers[slot], carriers[i])
                self._update(world, entity, states[i])
            except EngineError as error:
                raise EngineError(f"the Joint of {describe(world, entity)}: {error}") from None
            synced_states[slot] = states[i]
            synced_carriers[slot] = carriers[i]
        self._members = joints

    def recenter_wide_hinges(self, world: World) -> None:
        """Have Rapier count the angle of each hinge that turns far from near where it is now."""
        if not self._joints.entities:
            return
        table, entities, _, slots = members(world, Joint)
        pooled_limits = table.pools["limits"].values
        if pooled_limits != self._pooled_limits:
            self._pooled_limits = pooled_limits.copy()
            self._are_limits_wide = np.array([_are_wide(limits) for limits in pooled_limits])
        columns = table.columns_as(_HingeColumns)
        is_wide = np.empty(len(slots), bool)
        _flag_wide_hinges(slots, columns, table.pools["kind"].find("hinge"), self._are_limits_wide, is_wide)
        for entity in entities[is_wide].tolist():
            if self._joints.holds(entity):
                self._recenter(entity, world.get(entity, Joint))

    def break_strained(self, world: World, dt: float) -> None:
        """Break the joints that the step pulled harder than their `break_force`."""
        if not self._joints.entities:
            return
        table, entities, _, slots = members(world, Joint)
        substep_seconds = dt / self._scene.rapier.substeps
        limits = table.pools["break_force"].values
        indices = table["break_force"].take(slots)
        (breakable,) = indices.nonzero()  # Index 0 in the pool is the default, None.
        for entity, index in zip(entities[breakable].tolist(), indices[breakable].tolist(), strict=True):
            if limits[index] is None or not self._joints.holds(entity):
                continue
            force = vec.length(self._joints.linear_impulse(entity)) / substep_seconds
            if force > limits[index]:
                world.get(entity, Joint).broken = True
                world.emit(JointBroke(entity, force))

    def _remove(self, entity: int) -> None:
        self._joints.remove(entity)
        self._scenery_by_joint.pop(entity, None)

    def _update(self, world: World, entity: int, state: np.void) -> None:
        joint = world.get(entity, Joint)
        if not state["holds"]:
            joint._attachment_numbers = UNATTACHED
            self._remove(entity)
            return
        first, second = _bodies_of(state)
        require(first or second, "neither end has a RigidBody")
        require(first != second, "both ends are parts of one body")
        if joint._attachment()["ends"] != state["ends"]:
            self._attach(world, entity, joint, state)
            self._remove(entity)

        self._joints.set(entity, first, second, describe_for_rapier(joint))
        self._note_joined_scenery(world, entity, first, second)

    def _attach(self, world: World, entity: int, joint: Joint, state: np.void) -> None:
        """Fix the joint's frame on each of its bodies, as they stand."""
        transform = world.get(entity, Transform)
        first_position = vec.of(transform.world_position)
        axis = vec.direction(joint.axis)
        displacement = vec.of(joint.displacement)
        first_rotation, turned, shift = _frames(quat.of(transform.world_rotation), axis, displacement)

        kind = joint.kind
        second_rotation = turned if kind in ("hinge", "ball") else first_rotation
        second_position = first_position
        if kind in TETHER_KINDS:
            far_entity = joint.b or joint.a
            require(world.has(far_entity, Transform), "its far end has no Transform")
            second_position = vec.of(world.get(far_entity, Transform).to_world(joint.end))
        elif kind == "slider":
            second_position = vec.add(first_position, shift)

        first, second = _bodies_of(state)
        bodies = self._scene.bodies
        attachment = joint._attachment()
        attachment["ends"] = state["ends"]
        attachment["first_frame"] = bodies.frame_on(first, Pose(first_position, first_rotation))
        attachment["second_frame"] = bodies.frame_on(second, Pose(second_position, second_rotation))
        attachment["distance"] = vec.distance(first_position, second_position)
        joint._center = vec.dot(displacement, axis) if kind == "hinge" else 0.0

    def _recenter(self, entity: int, joint: Joint) -> None:
        turn = self._joints.turn(entity)
        if turn is None:
            return
        x, _, _, w = turn
        angle = math.remainder(2 * atan2(x, w), math.tau)
        is_pulled_far = joint.stiffness and abs(joint.target - joint._center) > FARTHEST_TARGET
        if abs(angle) > _WIDE_ANGLE / 2 or is_pulled_far:
            joint._center += angle
            self._joints.redescribe(entity, describe_for_rapier(joint))

    def _note_joined_scenery(self, world: World, entity: int, first: int, second: int) -> None:
        """Rapier turns off the contacts between two joined bodies, but not those with joined scenery."""
        joint = world.get(entity, Joint)
        if not joint.b or (first and second) or joint.kind in TETHER_KINDS:
            return
        body = first if first else second
        scenery = joint.b if first else joint.a
        self._scenery_by_joint[entity] = scenery, body

    def _filter_joined_scenery(self, world: World) -> None:
        """Have Rapier ask before it makes a contact with any joined scenery, or with its descendants."""
        self._collider_revision = self._scene.collider_revision
        self._parents = _parents_of_all(world) if self._scenery_by_joint else b""
        self.joined_scenery = set()
        for scenery, body in self._scenery_by_joint.values():
            self.joined_scenery.update((part, body) for part in family_of(world, scenery))
        parts = {part for part, _ in self.joined_scenery}
        for part in parts & self._scene.colliders.entities:
            self._scene.colliders.filter_pairs(part)


@kernel
def _frames(rotation: Q4, axis: V3, displacement: V3) -> tuple[Q4, Q4, V3]:
    """In the world: a joint's frame, that frame as the displacement turns it, and the displacement."""
    shift = quat.rotate(displacement, rotation)
    x_to_forward = quat.axis_angle(vec.Y, math.pi / 2)
    frame = quat.combine(x_to_forward, quat.facing(quat.rotate(axis, rotation), vec.Y, quat.IDENTITY))
    if shift == vec.ZERO:
        return frame, frame, shift
    return frame, quat.combine(frame, quat.axis_angle(vec.normalize(shift), vec.length(shift))), shift


@kernel
def _flag_wide_hinges(
    slots: Ints, joints: _HingeColumns, hinge_index: int, are_limits_wide: Flags, is_wide: Flags
) -> None:
    for i, slot in enumerate(slots):
        has_wide_target = abs(joints.target[slot]) > _WIDE_ANGLE
        center = joints.center[slot]
        has_limits = joints.limits[slot] != 0  # Index 0 in the pool is the default, None.
        is_center_far = abs(center) > _WIDE_ANGLE or abs(joints.target[slot] - center) > FARTHEST_TARGET
        may_leave_center = is_center_far or (center != 0 and not has_limits)
        turns_far = are_limits_wide[joints.limits[slot]] or has_wide_target or may_leave_center
        is_wide[i] = joints.kind[slot] == hinge_index and turns_far


def _parents_of_all(world: World) -> bytes:
    return parents_by_row(world)[: table_of(world, Transform).end].tobytes()


def _bodies_of(state: np.void) -> tuple[int, int]:
    ends = state["ends"]
    return int(ends["first_body"]), int(ends["second_body"])


def _is_in_range(state: np.void) -> bool:
    ends = state["ends"]
    numbers = [*ends["axis"], *ends["end"], *(state[name] for name in JOINT_SETTINGS)]
    return all(abs(number) < LARGEST_NUMBER for number in numbers)


def _are_wide(limits: tuple[float, float] | None) -> bool:
    return limits is not None and max(map(abs, limits)) > _WIDE_ANGLE


def _follow_carrier(joint: Joint, old: np.void, new: np.void) -> None:
    """Move the end that is on no body as its carrier has moved, from one JOINT_CARRIER to the other."""
    if not new["entity"] or new["entity"] != old["entity"]:
        return
    attachment = joint._attachment()
    frame = attachment["second_frame"] if attachment["ends"]["first_body"] else attachment["first_frame"]
    turn = quat.combine(quat.inverse(quat.of(old["rotation"])), quat.of(new["rotation"]))
    frame["position"] = new["position"] + quat.rotate(vec.of(frame["position"] - old["position"]), turn)
    frame["rotation"] = quat.normalize(quat.combine(quat.of(frame["rotation"]), turn))
