"""Keeping Rapier's joints the same as the Joint components, and breaking them."""

import math

import numpy as np
import rapier3d as rp

from engine.core.world import internals, members, rows_of
from engine.errors import EngineError, require
from engine.maths import quat, vec
from engine.maths.vec import Array
from engine.physics.joint import Joint, JointBroke
from engine.physics.solver.changes import owners_of
from engine.physics.solver.mirror import FLOAT32_REACH, NOWHERE, Mirror, isometry
from engine.plugin import describe
from engine.transform.placement import family_of
from engine.transform.transform import Transform
from engine.transform.world import World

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
_FILTER = rp.ActiveHooks.FILTER_CONTACT_PAIRS


class Joints:
    def __init__(self, mirror: Mirror) -> None:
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
        for i in np.flatnonzero((now != table["known"][slots]).any(axis=1)).tolist():
            entity = entities.item(i)
            try:
                require(
                    np.abs(now[i]).max() < FLOAT32_REACH, "one of its numbers is not finite, or is too large"
                )
                self._update(world, entity, now[i])
            except EngineError as error:
                raise EngineError(f"the Joint of {describe(world, entity)}: {error}") from None
            table["known"][slots[i]] = now[i]
        self._flag_apart()

    def break_strained(self, world: World, dt: float) -> None:
        table, entities, _, slots = members(world, Joint)
        part = dt / self._mirror.space.integration_parameters.num_solver_iterations
        for entity in entities[table["break_force"][slots] != 0].tolist() if self.handles else ():
            if entity in self.handles and (made := self._set.get(self.handles[entity])):
                joint, along = world.get(entity, Joint), rp.JointAxis.LIN_X
                x, y, z = made.impulses[:3]
                x += sum(each.impulse for each in (made.data.limits(along), made.data.motor(along)) if each)
                if (force := math.hypot(x, y, z) / part) > (joint.break_force or 0):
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
        axis = quat.rotate(quat.of(own.world_rotation), vec.direction(joint.axis))
        turn = quat.then(quat.about(vec.Y, math.pi / 2), quat.looking(axis, vec.Y, quat.IDENTITY))
        start = end = own.world_position
        if joint.kind in ("spring", "rope"):
            require(world.has(joint.b or joint.a, Transform), "its far end has no Transform")
            end = world.get(joint.b or joint.a, Transform).to_world(joint.end)
        far_turn = turn
        displacement = quat.rotate(quat.of(own.world_rotation), vec.of(joint.displacement))
        if joint.kind == "slider":
            end = start + displacement
        elif joint.kind in ("hinge", "ball") and any(displacement):
            far_turn = quat.then(turn, quat.about(vec.unit(displacement), vec.length(displacement)))
        numbers: list[float] = []
        for body, place, rotation in ((first, start, turn), (second, end, far_turn)):
            base = self._mirror.body(body).next_position if body else NOWHERE
            frame = base.inverse() * isometry((*place.tolist(), *rotation))
            numbers += *frame.translation.to_tuple(), *frame.rotation.quaternion
        return [*numbers, math.dist(start, end)]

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
    if is_line:
        data.coupled_axes = rp.JointAxesMask.LIN_AXES
    if joint.kind == "rope":
        data.set_limits(free, 0.0, length)
    elif joint.kind == "spring":
        stiffness, target = SPRING_STIFFNESS if stiffness is None else stiffness, length
    elif joint.kind == "ball" and joint.limits:
        data.coupled_axes = rp.JointAxesMask.ANG_Y | rp.JointAxesMask.ANG_Z
        data.set_limits(rp.JointAxis.ANG_Y, 0.0, joint.limits[1])
    elif joint.limits and joint.kind != "fixed":
        data.set_limits(free, *joint.limits)
    if joint.motor_speed is not None and joint.kind in ("hinge", "ball", "slider"):
        data.set_motor_velocity(free, joint.motor_speed, 1e6)
        data.set_motor_max_force(free, joint.motor_force)
    elif (stiffness or joint.damping) and joint.kind not in ("fixed", "rope"):
        for axis in (free, rp.JointAxis.ANG_Y, rp.JointAxis.ANG_Z) if joint.kind == "ball" else (free,):
            data.set_motor_position(axis, target * (axis == free), stiffness or 0.0, joint.damping)
            data.set_motor_model(axis, rp.MotorModel.FORCE_BASED)
    return data
