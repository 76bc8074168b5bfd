"""Keeping Rapier's joints the same as the Joint components, and breaking them."""

import math

import numpy as np

from engine import EngineError, Transform, World
from engine.kernels import members, quat, table_of, vec
from engine.maths import atan2
from engine.plugin import describe, family_of, require

from ..joint import TETHER_KINDS, UNATTACHED, Joint, JointBroke
from ..records import JOINT_CARRIER, JOINT_SETTINGS, JOINT_STATE, as_numbers, as_records
from .adapter import Pose
from .joint_data import FARTHEST_TARGET, describe_for_rapier
from .joint_states import describe_carriers, describe_joints
from .scene import LARGEST_NUMBER, RapierScene

_WIDE_ANGLE = 1.5
"""A hinge whose limits or target are more radians than this from 0 needs its centre to follow it."""


class JointSync:
    """Adds, updates, breaks and removes Rapier's joints."""

    def __init__(self, scene: RapierScene) -> None:
        self._scene = scene
        self._joints = scene.rapier.joints
        self.joined_scenery: set[tuple[int, int]] = set()
        """Scenery's colliders, each with a body that is joined to it and so passes through it."""
        self._scenery_by_joint: dict[int, list[tuple[int, int]]] = {}

    def adopt(self, world: World) -> None:
        """Take the components of the joints that Rapier has to be what it was last told."""
        joints = members(world, Joint)
        table, entities, _, slots = joints
        states = describe_joints(world, joints)
        is_in_rapier = np.isin(entities, list(self._joints.entities))
        table["last_synced"][slots] = np.where(is_in_rapier[:, None], as_numbers(states), 0.0)
        table["carrier"][slots] = as_numbers(describe_carriers(world, joints, states))
        for entity, state in zip(entities[is_in_rapier].tolist(), states[is_in_rapier], strict=True):
            self._note_joined_scenery(world, entity, *_bodies_of(state))
        self._filter_joined_scenery()

    def sync(self, world: World) -> None:
        """Tell Rapier of every joint that has come, gone or changed, or whose carrier has moved."""
        if not (table_of(world, Joint).count or self._joints.entities):
            return
        joints = members(world, Joint)
        table, entities, _, slots = joints
        for entity in sorted(self._joints.entities - entities.tolist()):
            self._remove(entity)

        states = describe_joints(world, joints)
        carriers = describe_carriers(world, joints, states)
        is_edited = (as_numbers(states) != table["last_synced"][slots]).any(axis=1)
        is_carried = (as_numbers(carriers) != table["carrier"][slots]).any(axis=1)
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
        self._filter_joined_scenery()

    def recenter_wide_hinges(self, world: World) -> None:
        """Have Rapier count the angle of each hinge that turns far from near where it is now."""
        if not self._joints.entities:
            return
        table, entities, _, slots = members(world, Joint)
        is_hinge = table.pools["kind"].where(table["kind"][slots], "hinge")
        are_limits_wide = np.array([_are_wide(limits) for limits in table.pools["limits"].values])
        has_wide_limits = are_limits_wide[table["limits"][slots]]
        has_wide_target = abs(table["target"][slots]) > _WIDE_ANGLE
        is_off_center = table["_center"][slots] != 0
        for entity in entities[is_hinge & (has_wide_limits | has_wide_target | is_off_center)].tolist():
            if self._joints.holds(entity):
                self._recenter(entity, world.get(entity, Joint))

    def break_strained(self, world: World, dt: float) -> None:
        """Break the joints that the step pulled harder than their `break_force`."""
        if not self._joints.entities:
            return
        table, entities, _, slots = members(world, Joint)
        substep_seconds = dt / self._scene.rapier.substeps
        can_break = table["break_force"][slots] != 0  # Index 0 in its pool is the default, None.
        for entity in entities[can_break].tolist():
            if not self._joints.holds(entity):
                continue
            joint = world.get(entity, Joint)
            force = vec.length(self._joints.linear_impulse(entity)) / substep_seconds
            if force > (joint.break_force or 0):
                joint.broken = True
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
        entity_rotation = quat.of(transform.world_rotation)
        axis = quat.rotate(vec.direction(joint.axis), entity_rotation)
        displacement = quat.rotate(vec.of(joint.displacement), entity_rotation)
        x_to_forward = quat.axis_angle(vec.Y, math.pi / 2)
        first_rotation = quat.combine(x_to_forward, quat.facing(axis, vec.Y, quat.IDENTITY))
        first_position = transform.world_position

        second_rotation = first_rotation
        second_position = first_position
        if joint.kind in TETHER_KINDS:
            far_entity = joint.b or joint.a
            require(world.has(far_entity, Transform), "its far end has no Transform")
            second_position = world.get(far_entity, Transform).to_world(joint.end)
        elif joint.kind == "slider":
            second_position = first_position + displacement
        elif joint.kind in ("hinge", "ball") and any(displacement):
            turn = quat.axis_angle(vec.normalize(displacement), vec.length(displacement))
            second_rotation = quat.combine(first_rotation, turn)

        first, second = _bodies_of(state)
        bodies = self._scene.bodies
        attachment = joint._attachment()
        attachment["ends"] = state["ends"]
        attachment["first_frame"] = bodies.frame_on(first, Pose(vec.of(first_position), first_rotation))
        attachment["second_frame"] = bodies.frame_on(second, Pose(vec.of(second_position), second_rotation))
        attachment["distance"] = vec.distance(vec.of(first_position), vec.of(second_position))
        joint._center = 0.0
        if joint.kind == "hinge":
            joint._center = vec.dot(vec.of(joint.displacement), vec.direction(joint.axis))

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
        self._scenery_by_joint[entity] = [(part, body) for part in family_of(world, scenery)]

    def _filter_joined_scenery(self) -> None:
        """Have Rapier ask before it makes a contact with any joined scenery."""
        self.joined_scenery = set().union(*self._scenery_by_joint.values())
        parts = {part for part, _ in self.joined_scenery}
        for part in parts & self._scene.colliders.entities:
            self._scene.colliders.filter_pairs(part)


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
