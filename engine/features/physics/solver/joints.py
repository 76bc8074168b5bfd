"""Keeping Rapier's joints the same as the Joint components, and breaking them."""

import math

import numpy as np
import rapier3d as rp

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Ints
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.ancestors import Poses, poses_of, world_affine
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import members, rows_of
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.features.physics.bodies import is_dynamic_or_character
from engine.features.physics.joint import Joint, JointBroke
from engine.features.physics.solver.changes import owners_of
from engine.features.physics.solver.rapier_sync import FLOAT32_REACH, NOWHERE, RapierSync, isometry
from engine.maths import functions, quat, vec
from engine.maths.vec import Array
from engine.plugin import describe

SPRING_STIFFNESS = 100.0
_MORE_PASSES = 8
"""Of the solver, for jointed bodies. Without them, a chain stretches like rubber."""
_LOCKS = {
    "fixed": rp.JointAxesMask.LOCKED_FIXED_AXES,
    "hinge": rp.JointAxesMask.LOCKED_REVOLUTE_AXES,
    "ball": rp.JointAxesMask.LOCKED_SPHERICAL_AXES,
    "slider": rp.JointAxesMask.LOCKED_PRISMATIC_AXES,
    "spring": rp.JointAxesMask.empty(),
    "rope": rp.JointAxesMask.empty(),
}
_SETTINGS = "limits", "stiffness", "damping", "target", "motor_speed", "motor_force", "length", "a", "b"
_JOINED, _LIVE = slice(0, 9), 9
"""In a description: its kind, two bodies, axis and end; then whether it holds; then its settings."""
_NUMBERS = np.r_[3:17]
"""The places in a description that hold no entity."""
_NEAR_CENTRE = 1.5
_FARTHEST_TARGET = 2.0
_FARTHEST_LIMIT = 3.0
"""All three are radians from the angle at which Rapier counts 0."""
_FILTER = rp.ActiveHooks.FILTER_CONTACT_PAIRS


class Joints:
    def __init__(self, mirror: RapierSync) -> None:
        self._mirror, self._set = mirror, mirror.space.impulse_joints
        self.handles = {joint.data.user_data: handle for handle, joint in self._set}
        self._ground = next((h for h, body in mirror.space.rigid_bodies if not body.user_data), None)
        self._apart: dict[int, list[tuple[int, int]]] = {}
        self.apart: set[tuple[int, int]] = set()
        """Scenery's colliders, each with a body that is joined to it and so passes through it."""

    def adopt(self, world: World) -> None:
        table, entities, _, slots = members(world, Joint)
        now, held = _describe(world), np.isin(entities, [*self.handles])
        table["known"][slots] = now * held[:, None]
        table["carrier"][slots] = _carriers(world, now)
        for entity, numbers in zip(entities[held].tolist(), now[held], strict=True):
            self._keep_apart(world, entity, numbers)
        self._flag_apart()

    def sync(self, world: World) -> None:
        table, entities, _, slots = members(world, Joint)
        if not (table.count or self.handles):
            return
        for entity in sorted(self.handles.keys() - entities.tolist()):
            self._remove(entity)
        now = _describe(world)
        carriers = _carriers(world, now)
        is_carried = (carriers != table["carrier"][slots]).any(axis=1)
        for i in np.flatnonzero((now != table["known"][slots]).any(axis=1) | is_carried).tolist():
            entity = entities.item(i)
            try:
                is_sound = np.abs(now[i, _NUMBERS]).max() < FLOAT32_REACH
                require(is_sound, "one of its numbers is not finite, or is too large")
                if is_carried[i] and table["known"][slots[i], _LIVE]:
                    _carry(world.get(entity, Joint), table["carrier"][slots[i]], carriers[i])
                self._update(world, entity, now[i])
            except EngineError as error:
                raise EngineError(f"the Joint of {describe(world, entity)}: {error}") from None
            table["known"][slots[i]] = now[i]
            table["carrier"][slots[i]] = carriers[i]
        self._flag_apart()

    def follow_wide_hinges(self, world: World) -> None:
        """Have Rapier count the angle of a hinge that turns far from near where it is now."""
        if not self.handles:
            return
        table, entities, _, slots = members(world, Joint)
        is_hinge = table.pools["kind"].where(table["kind"][slots], "hinge")
        is_wide = np.array([_are_wide(limits) for limits in table.pools["limits"].values])[
            table["limits"][slots]
        ]
        is_wound = (abs(table["target"][slots]) > _NEAR_CENTRE) | (table["_centre"][slots] != 0)
        for entity in entities[is_hinge & (is_wide | is_wound)].tolist():
            if entity in self.handles and (made := self._set.get(self.handles[entity])):
                self._recentre(world.get(entity, Joint), entity, made)

    def _recentre(self, joint: Joint, entity: int, made: rp.ImpulseJoint) -> None:
        first, second = (self._mirror.views[each.index] for each in (made.body1, made.body2))
        if all(body.is_sleeping or body.is_fixed for body in (first, second)):
            return
        near = first.position * made.data.local_frame1
        far = second.position * made.data.local_frame2
        x, _, _, w = (near.inverse() * far).rotation.quaternion
        angle = math.remainder(2 * functions.atan2(x, w), math.tau)
        is_pulled_far = joint.stiffness and abs(joint.target - joint._centre) > _FARTHEST_TARGET
        if abs(angle) > _NEAR_CENTRE / 2 or is_pulled_far:
            joint._centre += angle
            data = _build(joint)
            data.user_data = entity
            made.data = data

    def break_strained(self, world: World, dt: float) -> None:
        table, entities, _, slots = members(world, Joint)
        part = dt / self._mirror.space.integration_parameters.num_solver_iterations
        for entity in entities[table["break_force"][slots] != 0].tolist() if self.handles else ():
            if entity in self.handles and (made := self._set.get(self.handles[entity])):
                joint, along = world.get(entity, Joint), rp.JointAxis.LIN_X
                x, y, z = made.impulses[:3]
                x += math.fsum(
                    each.impulse for each in (made.data.limits(along), made.data.motor(along)) if each
                )
                if (force := vec.length((x, y, z)) / part) > (joint.break_force or 0):
                    joint.broken = True
                    world.emit(JointBroke(entity, force))

    def _remove(self, entity: int) -> None:
        self._apart.pop(entity, None)
        if (handle := self.handles.pop(entity, None)) and self._set.get(handle):
            self._set.remove(handle, True)

    def _update(self, world: World, entity: int, now: Array) -> None:
        joint, first, second = world.get(entity, Joint), int(now[1]), int(now[2])
        if not now[_LIVE]:
            joint._seat = (0.0,) * 24
            return self._remove(entity)
        require(first or second, "neither end has a RigidBody")
        require(first != second, "both ends are parts of one body")
        if not np.array_equal(joint._seat[_JOINED], now[_JOINED]):
            joint._seat = (*now[_JOINED], *self._seat(world, entity, joint, first, second))
            turned = vec.dot(vec.of(joint.displacement), vec.direction(joint.axis))
            joint._centre = turned if joint.kind == "hinge" else 0.0
            self._remove(entity)
        data = _build(joint)
        data.user_data = entity
        if entity in self.handles and (made := self._set.get(self.handles[entity])):
            made.data = data
            for body in filter(None, (first, second)):
                self._mirror.body(body).wake_up()
        else:
            self.handles[entity] = self._set.insert(self._handle(first), self._handle(second), data, True)
            for body in filter(None, (first, second)):
                self._mirror.body(body).additional_pgs_iterations = _MORE_PASSES
        return self._keep_apart(world, entity, now)

    def _handle(self, body: int) -> rp.RigidBodyHandle:
        if body:
            return self._mirror.bodies[body]
        if self._ground is None:
            self._ground = self._mirror.space.add_body(rp.RigidBody.fixed())
            self._mirror.views[self._ground.index] = self._mirror.space.rigid_bodies[self._ground]
        return self._ground

    def _seat(self, world: World, entity: int, joint: Joint, first: int, second: int) -> list[float]:
        """Its pose on each body, with X along its axis, and the distance between the two."""
        own = world.get(entity, Transform)
        axis = quat.rotate(vec.direction(joint.axis), quat.of(own.world_rotation))
        turn = quat.combine(quat.axis_angle(vec.Y, math.pi / 2), quat.facing(axis, vec.Y, quat.IDENTITY))
        start = end = own.world_position
        if joint.kind in ("spring", "rope"):
            require(world.has(joint.b or joint.a, Transform), "its far end has no Transform")
            end = world.get(joint.b or joint.a, Transform).to_world(joint.end)
        far_turn = turn
        displacement = quat.rotate(vec.of(joint.displacement), quat.of(own.world_rotation))
        if joint.kind == "slider":
            end = start + displacement
        elif joint.kind in ("hinge", "ball") and any(displacement):
            far_turn = quat.combine(
                turn, quat.axis_angle(vec.normalize(displacement), vec.length(displacement))
            )
        numbers: list[float] = []
        for body, place, rotation in ((first, start, turn), (second, end, far_turn)):
            base = self._mirror.body(body).next_position if body else NOWHERE
            frame = base.inverse() * isometry((*place.tolist(), *rotation))
            numbers += *frame.translation.to_tuple(), *frame.rotation.quaternion
        return [*numbers, vec.distance(start, end)]

    def _keep_apart(self, world: World, entity: int, now: Array) -> None:
        """Rapier does that only for two bodies."""
        joint = world.get(entity, Joint)
        if joint.b and not (now[1] and now[2]) and joint.kind not in ("spring", "rope"):
            scenery = family_of(world, joint.b if now[1] else joint.a)
            self._apart[entity] = [(part, int(now[1] + now[2])) for part in scenery]

    def _flag_apart(self) -> None:
        self.apart = {pair for pairs in self._apart.values() for pair in pairs}
        for part in {part for part, _ in self.apart} & self._mirror.colliders.keys():
            collider = self._mirror.space.colliders[self._mirror.colliders[part]]
            if not collider.active_hooks.contains(_FILTER):
                collider.active_hooks |= _FILTER


def _describe(world: World) -> Array:
    table, _, _, slots = members(world, Joint)
    a, b, ids = table["a"][slots], table["b"][slots], internals(world).store.rows.ids
    rows = rows_of(world, np.concatenate([a, b]))
    own, other = ids[owners_of(world, rows)].reshape(2, -1)
    live = (rows[: len(a)] != 0) & ((rows[len(a) :] != 0) | (b == 0)) & ~table["broken"][slots]
    kinds = np.array(
        [1 + [*_LOCKS].index(kind) if kind in _LOCKS else 0 for kind in table.pools["kind"].values]
    )
    bodies = np.where(b, own, 0), np.where(b, other, own)
    joined = kinds[table["kind"][slots]], *bodies, table["axis"][slots], table["end"][slots]
    return np.column_stack([*joined, live, *(table[name][slots] for name in _SETTINGS)])


def _carriers(world: World, descriptions: Array) -> Array:
    """For each joint with one end on no body: the entity that carries that end, and its world pose.

    That is the scenery which it names. With no `b`, it is the joint's own entity, unless physics moves that.
    """
    table, entities, rows, slots = members(world, Joint)
    first = descriptions[:, 1]
    second = descriptions[:, 2]
    found = np.zeros((len(entities), 8))
    has_loose_end = ((first == 0) != (second == 0)) & (descriptions[:, _LIVE] != 0)
    if not has_loose_end.any():
        return found
    named = np.where(first == 0, table["a"][slots], table["b"][slots])
    owners = owners_of(world, rows)
    is_free = ~is_dynamic_or_character(world, owners) & (internals(world).store.rows.ids[owners] != second)
    carriers = np.where(table["b"][slots] != 0, named, entities * is_free) * has_loose_end
    carrier_rows = column_table(world, Transform).slots_of(rows_of(world, carriers))
    found[:, 0] = carriers * (carrier_rows != 0)
    _world_poses(carrier_rows, poses_of(column_table(world, Transform)), found)
    return found


@kernel
def _world_poses(rows: Ints, poses: Poses, out: FloatRows) -> None:
    for i, row in enumerate(rows):
        if row:
            m = world_affine(poses, row)
            out[i, 1], out[i, 2], out[i, 3] = m[3]
            out[i, 4], out[i, 5], out[i, 6], out[i, 7] = quat.facing(
                vec.scale(m[2], -1.0), m[1], quat.IDENTITY
            )


def _carry(joint: Joint, before: Array, now: Array) -> None:
    """Move the end that is on no body as its carrier has moved."""
    if not now[0] or now[0] != before[0]:
        return
    seat = joint._seat
    end = seat[16:23] if seat[1] else seat[9:16]
    turn = quat.combine(quat.inverse(quat.of(before[4:])), quat.of(now[4:]))
    end[:3] = now[1:4] + quat.rotate(vec.of(end[:3] - before[1:4]), turn)
    end[3:] = quat.normalize(quat.combine(quat.of(end[3:]), turn))


def _are_wide(limits: tuple[float, float] | None) -> bool:
    return limits is not None and max(map(abs, limits)) > _NEAR_CENTRE


def _build(joint: Joint) -> rp.GenericJoint:
    data, seat = rp.GenericJoint(_LOCKS[joint.kind]), joint._seat.tolist()
    data.local_frame1, data.local_frame2 = isometry(seat[9:16]), isometry(seat[16:23])
    data.contacts_enabled = is_line = joint.kind in ("spring", "rope")
    free = rp.JointAxis.ANG_X if joint.kind in ("hinge", "ball") else rp.JointAxis.LIN_X
    length, stiffness, target = (
        seat[23] if joint.length is None else joint.length,
        joint.stiffness,
        joint.target,
    )
    require(
        min(length, stiffness or 0, joint.damping, joint.motor_force) >= 0,
        "a length or a strength is negative",
    )
    require(
        not joint.limits or joint.limits[0] <= joint.limits[1],
        f"limits {joint.limits} must run from low to high",
    )
    limits = joint.limits
    if joint.kind == "hinge":
        data.local_frame1 = data.local_frame1 * isometry((*vec.ZERO, *quat.axis_angle(vec.X, joint._centre)))
        limits = limits and tuple(
            min(max(limit - joint._centre, -_FARTHEST_LIMIT), _FARTHEST_LIMIT) for limit in limits
        )
        target -= joint._centre
        # A target that is too far for Rapier is brought nearer, and pulls as hard as it would have.
        excess = max(abs(target) / _FARTHEST_TARGET, 1.0)
        stiffness = stiffness and stiffness * excess
        target /= excess
    if is_line:
        data.coupled_axes = rp.JointAxesMask.LIN_AXES
    if joint.kind == "rope":
        data.set_limits(free, 0.0, length)
    elif joint.kind == "spring":
        stiffness, target = SPRING_STIFFNESS if stiffness is None else stiffness, length
    elif joint.kind == "ball":
        target = math.remainder(target, math.tau)
        if limits and limits[1] < math.pi:  # a wider cone has no edge
            data.coupled_axes = rp.JointAxesMask.ANG_Y | rp.JointAxesMask.ANG_Z
            data.set_limits(rp.JointAxis.ANG_Y, 0.0, limits[1])
    elif limits and joint.kind != "fixed":
        data.set_limits(free, *limits)
    if joint.motor_speed is not None and joint.kind in ("hinge", "ball", "slider"):
        data.set_motor_velocity(free, joint.motor_speed, 1e6)
        data.set_motor_max_force(free, joint.motor_force)
    elif (stiffness or joint.damping) and joint.kind not in ("fixed", "rope"):
        for axis in (free, rp.JointAxis.ANG_Y, rp.JointAxis.ANG_Z) if joint.kind == "ball" else (free,):
            data.set_motor_position(axis, target * (axis == free), stiffness or 0.0, joint.damping)
            data.set_motor_model(axis, rp.MotorModel.FORCE_BASED)
    return data
