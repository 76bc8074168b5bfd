"""Keeping Rapier's bodies and colliders the same as the world's components."""

from typing import Any

import numpy as np
import rapier3d as rp

from engine.core.world import members
from engine.errors import EngineError, require
from engine.maths import quat, vec
from engine.maths.vec import Array
from engine.physics.changes import (
    FORM,
    JUMPS,
    KINDS,
    OWNER,
    POSE,
    SCALE,
    SETTINGS,
    VELOCITIES,
    describe_bodies,
    describe_colliders,
)
from engine.physics.components import LAYERS, Collider, Contacts, RigidBody
from engine.physics.shapes import build_shape, fit
from engine.plugin import describe
from engine.transform.world import World
from engine.visuals.mesh import Mesh

FLOAT32_REACH = 1e15
_TYPES = dict(
    zip(
        KINDS,
        (rp.RigidBodyType.DYNAMIC, rp.RigidBodyType.KINEMATIC_POSITION_BASED, rp.RigidBodyType.FIXED),
        strict=True,
    )
)
_ALL_BUT_SCENERY = rp.ActiveCollisionTypes.all() - rp.ActiveCollisionTypes.FIXED_FIXED


def groups(layer: int, meets: set[int]) -> rp.InteractionGroups:
    return rp.InteractionGroups(rp.Group(1 << layer), rp.Group(sum(1 << other for other in meets)))


def isometry(pose: Any) -> rp.Isometry3:
    return rp.Isometry3(tuple(pose[:3]), tuple(pose[3:7]))


class Mirror:
    """Rapier's objects carry their entities' ids, so a restored world needs no other record of them."""

    def __init__(self, space: rp.PhysicsWorld) -> None:
        self.space = space
        self.bodies = {body.user_data: handle for handle, body in space.rigid_bodies}
        self.colliders = {collider.user_data: handle for handle, collider in space.colliders}
        self.comings_and_goings = False
        """Whether a body or a collider has come or gone since the last `sync`."""
        self._maybe_lost: set[int] = set()
        self._reweigh: set[int] = set()

    def adopt(self, world: World) -> bool:
        """Take the components as they stand to be what Rapier has, unless it has other entities."""
        for cls, numbers_of, own in (
            (RigidBody, describe_bodies, self.bodies),
            (Collider, describe_colliders, self.colliders),
        ):
            table, entities, rows, slots = members(world, cls)
            if sorted(own) != entities.tolist():
                return False
            table["known"][slots] = numbers_of(world, rows)
        return True

    def note_leaving(self, entities: Array) -> None:
        self._maybe_lost.update(entities.tolist())
        self.comings_and_goings = True

    def sync(self, world: World) -> bool:
        """Pass on every edit. Returns whether there was one."""
        edited = bool(self._maybe_lost) and self._remove_lost(world)
        self.comings_and_goings = False
        for cls, numbers_of, update in (
            (RigidBody, describe_bodies, self._update_body),
            (Collider, describe_colliders, self._update_collider),
        ):
            table, entities, rows, slots = members(world, cls)
            now, known = numbers_of(world, rows), table["known"]
            for i in np.flatnonzero((now != known[slots]).any(axis=1)).tolist():
                entity, edited = entities.item(i), True
                try:
                    require(
                        np.abs(now[i]).max() < FLOAT32_REACH,
                        "its pose or one of its numbers is not finite, or is too large",
                    )
                    update(world, entity, now[i], now[i] != known[slots[i]])
                except EngineError as error:
                    raise EngineError(f"the {cls.__name__} of {describe(world, entity)}: {error}") from None
                known[slots[i]] = now[i]
        for entity in sorted(self._reweigh & self.bodies.keys()):
            self._share_out(world.get(entity, RigidBody), self.space.rigid_bodies[self.bodies[entity]])
        self._reweigh.clear()
        return edited

    def _remove_lost(self, world: World) -> bool:
        left, self._maybe_lost = self._maybe_lost, set()
        bodies = sorted(
            entity for entity in left if entity in self.bodies and not world.has(entity, RigidBody)
        )
        lost = {entity for entity in left if entity in self.colliders and not world.has(entity, Collider)}
        for entity in bodies:
            lost |= {
                self.space.colliders[h].user_data
                for h in self.space.rigid_bodies[self.bodies[entity]].colliders
            }
        self._remove_colliders(world, lost)
        for entity in bodies:
            self.space.remove_body(self.bodies.pop(entity))
        return bool(bodies or lost)

    def _remove_colliders(self, world: World, entities: set[int]) -> None:
        for entity in sorted(entities):
            self._reweigh.add(self._owner(self.space.colliders[self.colliders[entity]]))
            self.space.remove_collider(self.colliders.pop(entity))
        if entities:
            state = world.resource(Contacts)
            parted = sorted(pair for pair in state.touching if not entities.isdisjoint(pair))
            state.touching.difference_update(parted)
            state.parted += parted

    def _owner(self, collider: rp.Collider) -> int:
        return self.space.rigid_bodies[collider.parent].user_data if collider.parent else 0

    def _update_body(self, world: World, entity: int, now: Array, changed: Array) -> None:
        settings, kind, pose = (
            world.get(entity, RigidBody),
            KINDS[int(now[SETTINGS][0]) - 1],
            isometry(now.tolist()),
        )
        require(settings.mass > 0, f"mass must be above 0, not {settings.mass}")
        fresh = bool(changed[SETTINGS][0])
        if entity not in self.bodies:
            self.bodies[entity] = self.space.add_body(
                rp.RigidBodyBuilder(_TYPES[kind]).position(pose).user_data(entity)
            )
        body = self.space.rigid_bodies[self.bodies[entity]]
        if fresh:
            body.body_type, body.ccd_enabled, body.allow_fast_rotation = _TYPES[kind], kind == "dynamic", True
        if changed[SETTINGS].any():
            body.gravity_scale, body.linear_damping = settings.gravity_scale, settings.drag
            body.angular_damping, body.enabled_rotations = (
                settings.angular_drag,
                (not settings.lock_rotation,) * 3,
            )
            self._reweigh.add(entity)
        if kind == "kinematic" and not (fresh or changed[JUMPS]):
            body.set_next_kinematic_position(pose)  # it sweeps there, pushing what is in the way
        elif fresh or changed[POSE].any() or changed[JUMPS]:
            body.position = pose
        if kind == "dynamic" and (fresh or changed[VELOCITIES].any()):
            body.linvel, body.angvel = (
                rp.Vec3(*settings.velocity.tolist()),
                rp.Vec3(*settings.angular_velocity.tolist()),
            )
        if kind == "dynamic" and settings.lock_rotation:
            body.angvel = rp.Vec3.zeros()
        if kind != "fixed":
            body.wake_up()

    def _update_collider(self, world: World, entity: int, now: Array, changed: Array) -> None:
        settings, owner = world.get(entity, Collider), int(now[OWNER])
        if entity in self.colliders:
            self._wake_neighbours(self.colliders[entity])
            # Given a new shape in place, Rapier would keep the contacts of the old one.
            if changed[FORM].any():
                self._remove_colliders(world, {entity})
        model = settings.model or (world.get(entity, Mesh).model if world.has(entity, Mesh) else None)
        moves = bool(owner) and self.space.rigid_bodies[self.bodies[owner]].is_dynamic
        kind, size, centre = fit(settings, model, now[SCALE], moves)
        turn = quat.of(now[3:7])
        pose = isometry((*vec.add(vec.of(now[:3]), quat.rotate(turn, vec.of(centre))), *turn))
        if entity not in self.colliders:
            shape = build_shape(kind, size, model)
            builder = (
                rp.Collider.new(shape)
                .position(pose)
                .user_data(entity)
                .active_events(rp.ActiveEvents.COLLISION_EVENTS)
            )
            builder = builder.restitution_combine_rule(rp.CoefficientCombineRule.MAX)
            self.colliders[entity] = self.space.add_collider(builder, self.bodies.get(owner))
        collider = self.space.colliders[self.colliders[entity]]
        if owner:
            collider.position_wrt_parent = pose
        else:
            collider.position = pose
        collider.is_sensor = settings.sensor
        collider.active_collision_types = (
            rp.ActiveCollisionTypes.all() if settings.sensor else _ALL_BUT_SCENERY
        )
        collider.collision_groups = groups(settings.layer, set(range(LAYERS)) - set(settings.ignores))
        self._reweigh.add(owner)

    def _wake_neighbours(self, handle: rp.ColliderHandle) -> None:
        """What rests on a collider that moves may have to fall."""
        for pair in self.space.narrow_phase.contact_pairs_with(handle):
            for each in map(self.space.colliders.get, (pair.collider1, pair.collider2)):
                if each and each.parent:
                    self.space.wake_up(each.parent)

    def _share_out(self, settings: RigidBody, body: rp.RigidBody) -> None:
        """Spread the body's mass over its solid colliders by volume, and give them its surface."""
        colliders = [self.space.colliders[handle] for handle in body.colliders]
        solid = not all(collider.is_sensor for collider in colliders)
        volumes = [0.0 if solid and c.is_sensor else max(c.volume, 1e-12) for c in colliders]
        for collider, volume in zip(colliders, volumes, strict=True):
            collider.mass = settings.mass * volume / sum(volumes)
            collider.friction, collider.restitution = settings.friction, settings.bounce
        body.set_additional_mass(0.0 if colliders else settings.mass, not body.is_fixed)
        body.recompute_mass_properties_from_colliders(self.space.colliders)
