"""Keeping Rapier's bodies and colliders the same as the world's components."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import rapier3d as rp

from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.propagation import stirred_rows
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.spatial.heightfield import Heightfield
from engine.ecs.spatial.layers import LAYERS
from engine.ecs.spatial.queries import all_heightfields
from engine.ecs.tables import members, rows_of
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.features.physics.components import Character, Collider, Contacts, RigidBody
from engine.features.physics.solver import changes
from engine.features.physics.solver.changes import (
    FORM,
    JUMPS,
    KIND,
    KINDS,
    OWNER,
    POSE,
    SCALE,
    SETTINGS,
    SHEAR,
)
from engine.features.physics.solver.shapes import build_shape, fit
from engine.graphics.components.mesh import Mesh
from engine.maths import quat, vec
from engine.maths.vec import Array
from engine.plugin import describe

FLOAT32_REACH = 1e15
NOWHERE = rp.Isometry3()
_TYPES = dict(
    zip(
        KINDS,
        (rp.RigidBodyType.DYNAMIC, rp.RigidBodyType.KINEMATIC_POSITION_BASED, rp.RigidBodyType.FIXED),
        strict=True,
    )
)
_ALL_BUT_SCENERY = rp.ActiveCollisionTypes.all() - rp.ActiveCollisionTypes.FIXED_FIXED


@cache
def _groups(layer: int, ignores: tuple[int, ...]) -> rp.InteractionGroups:
    meets = sum(1 << other for other in range(LAYERS) if other not in ignores)
    return rp.InteractionGroups(rp.Group(1 << layer), rp.Group(meets))


def isometry(pose: Any) -> rp.Isometry3:
    return rp.Isometry3(tuple(pose[:3]), tuple(pose[3:7]))


class RapierSync:
    """Rapier's objects carry their entities' ids, so a restored world needs no other record of them."""

    def __init__(self, space: rp.PhysicsWorld) -> None:
        self.space = space
        self.bodies = {body.user_data: handle for handle, body in space.rigid_bodies if body.user_data}
        self.colliders = {collider.user_data: handle for handle, collider in space.colliders}
        self.views = {handle.index: body for handle, body in space.rigid_bodies}
        """Each body by its handle's index, since making a view costs as much as reading it."""
        self.meshes = {each.user_data for _, each in space.colliders if _is_mesh(each)}
        """The colliders that are made of triangles."""
        self.terrains: dict[int, Heightfield] = {}
        self.platforms: set[int] = set()
        """The kinematic bodies, other than characters, that are to move in the next step."""
        self.placed: list[int] = []
        """Scenery that has come or moved, for whoever looks for seams."""
        self.edited: set[int] = set()
        """The bodies that the last `pass_on` found in another place."""
        self.carried: dict[int, vec.V3] = {}
        """The dynamic bodies that the last `pass_on` found moved with their parents, and where they were."""
        self.revision = 0
        """It rises when a body comes, goes or changes its kind."""
        self.stale = False
        """Whether queries have yet to hear of a change."""
        self.forms: dict[int, Any] = {}
        """For others to keep what they have read of a collider. An entry goes when that changes."""
        self._watch = changes.Watch()
        self._maybe_lost: set[int] = set()
        self._reweigh: set[int] = set()

    def body(self, entity: int) -> rp.RigidBody:
        return self.views[self.bodies[entity].index]

    def owner(self, collider: rp.Collider) -> int:
        parent = collider.parent
        return self.views[parent.index].user_data if parent else 0

    def pose_of(self, collider: rp.Collider) -> rp.Isometry3:
        """In the world. A collider's own `position` lags behind a body that has just been put somewhere."""
        if not collider.parent:
            return collider.position
        body = self.views[collider.parent.index]
        return body.position * (collider.position_wrt_parent or NOWHERE)  # type: ignore[no-any-return]

    def platform_motion(self, entity: int, dt: float) -> tuple[vec.V3, vec.V3]:
        """The velocity and the angular velocity with which a kinematic body is about to move."""
        body = self.body(entity)
        now = body.position
        then = body.next_position
        turn = quat.turn_between(now.rotation.quaternion, then.rotation.quaternion)
        return vec.scale((then.translation - now.translation).to_tuple(), 1 / dt), vec.scale(turn, 1 / dt)

    def queries(self) -> rp.QueryPipeline:
        """Rapier refreshes every collider at once, so that is put off until there is a question."""
        if self.stale:
            self.space.update_query_pipeline()
            self.stale = False
        return self.space.query_pipeline

    def adopt(self, world: World) -> bool:
        """Take the components as they stand to be what Rapier has, unless it has other entities."""
        for cls, changed, own in (
            (RigidBody, changes.changed_bodies, self.bodies),
            (Collider, changes.changed_colliders, self.colliders),
        ):
            if sorted(own) != members(world, cls).entities.tolist():
                return False
            changed(world, members(world, cls).rows, accept=True)
        self.terrains, self.placed = all_heightfields(world), [*self.colliders]
        for entity in self.bodies:
            self._measure(world, entity)
            if self.body(entity).is_kinematic and not world.has(entity, Character):
                self.platforms.add(entity)
        return True

    def note_leaving(self, entities: Array) -> None:
        self._maybe_lost.update(entities.tolist())

    def find_edits(self, world: World) -> None:
        """Flag as stirred whatever has new settings, or new heights."""
        self._watch.stir_edited(world)
        now, table = all_heightfields(world), column_table(world, Collider)
        for entity in {*now, *self.terrains}:
            if now.get(entity) is not self.terrains.get(entity) and world.has(entity, Collider):
                (row,) = rows_of(world, np.array([entity]))
                table["known"][table.slot_at[row], FORM], column_table(world, Transform)["stirred"][row] = (
                    0,
                    True,
                )
        self.terrains = now

    def pass_on(self, world: World) -> None:
        """Tell Rapier of every stirred body and collider that has changed."""
        self.edited = set()
        self.carried = {}
        if self._maybe_lost:
            self._remove_lost(world)
        rows, ids = stirred_rows(world), internals(world).store.rows.ids
        if len(rows):
            self._update(world, RigidBody, *changes.changed_bodies(world, rows), ids, self._update_body)
            self._update(world, Collider, *changes.changed_colliders(world, rows), ids, self._update_collider)
            column_table(world, Transform)["stirred"][rows] = False
        for entity in sorted(self._reweigh & self.bodies.keys()):
            self._share_out(world.get(entity, RigidBody), self.body(entity))
            self._measure(world, entity)
        self._reweigh.clear()

    def _update(
        self, world: World, cls: type, rows: Array, now: Array, ids: Array, update: Callable[..., None]
    ) -> None:
        if not len(rows):
            return
        table, order = column_table(world, cls), ids[rows].argsort()
        rows, now = rows[order], now[order]
        slots, known = table.slot_of[rows], table["known"]
        changed, sound = now != known[slots], np.abs(now).max(axis=1) < FLOAT32_REACH
        swept = np.zeros(len(rows), bool)
        if cls is RigidBody:
            swept = sound & (now[:, KIND] == changes.KINEMATIC) & ~changed[:, JUMPS:].any(axis=1)
            self.edited = set(ids[rows[changed[:, :3].any(axis=1)]].tolist()) if self.terrains else set()
            walks = column_table(world, Character).slot_of[rows] != 0
            self.platforms.update(ids[rows[(now[:, KIND] == changes.KINEMATIC) & ~walks]].tolist())
        done, poses = 0, zip(now[swept, :3].tolist(), changed[swept, 3:7].any(axis=1).tolist(), strict=True)
        try:
            for entity, sweeps in zip(ids[rows].tolist(), swept.tolist(), strict=True):
                if sweeps:  # it goes there in the step, pushing what is in the way
                    body, (position, has_turned) = self.body(entity), next(poses)
                    body.set_next_kinematic_translation(tuple(position))
                    if has_turned:
                        body.set_next_kinematic_position(isometry(now[done].tolist()))
                    body.wake_up()
                else:
                    require(sound[done], "its pose or one of its numbers is not finite, or is too large")
                    update(world, entity, now[done], changed[done])
                done += 1
        except EngineError as error:
            raise EngineError(f"the {cls.__name__} of {describe(world, entity)}: {error}") from None
        finally:
            known[slots[:done]] = now[:done]

    def _remove_lost(self, world: World) -> None:
        left, self._maybe_lost = self._maybe_lost, set()
        bodies = sorted(
            entity for entity in left if entity in self.bodies and not world.has(entity, RigidBody)
        )
        lost = {entity for entity in left if entity in self.colliders and not world.has(entity, Collider)}
        for entity in bodies:
            lost |= {self.space.colliders[handle].user_data for handle in self.body(entity).colliders}
        self._remove_colliders(world, lost)
        for entity in bodies:
            self.platforms.discard(entity)
            self.revision += 1
            del self.views[self.bodies[entity].index]
            self.space.remove_body(self.bodies.pop(entity))

    def _remove_colliders(self, world: World, entities: set[int]) -> None:
        for entity in sorted(entities):
            self._reweigh.add(self.owner(self.space.colliders[self.colliders[entity]]))
            self.forms.pop(entity, None)
            self.meshes.discard(entity)
            self.space.remove_collider(self.colliders.pop(entity))
        if entities:
            state = world.resource(Contacts)
            parted = sorted(pair for pair in state.touching if not entities.isdisjoint(pair))
            state.touching.difference_update(parted)
            state.parted += parted

    def _update_body(self, world: World, entity: int, now: Array, changed: Array) -> None:
        settings, kind, pose = world.get(entity, RigidBody), KINDS[int(now[KIND]) - 1], isometry(now.tolist())
        require(settings.mass > 0, f"mass must be above 0, not {settings.mass}")
        fresh = bool(changed[KIND])
        if entity not in self.bodies:
            handle = self.space.add_body(rp.RigidBodyBuilder(_TYPES[kind]).position(pose).user_data(entity))
            self.bodies[entity], self.views[handle.index] = handle, self.space.rigid_bodies[handle]
        body = self.body(entity)
        if fresh:
            self.revision += 1
            body.body_type, body.ccd_enabled, body.allow_fast_rotation = _TYPES[kind], kind == "dynamic", True
        no_turn = settings.no_turn
        if changed[SETTINGS].any():
            body.gravity_scale, body.linear_damping = settings.gravity_scale, settings.drag
            body.angular_damping = settings.angular_drag
            body.enabled_rotations, body.enabled_translations = _free(no_turn), _free(settings.no_move)
            self._reweigh.add(entity)
        if kind == "kinematic" and not (fresh or changed[JUMPS]):
            body.set_next_kinematic_position(pose)
        elif fresh or changed[POSE].any() or changed[JUMPS]:
            if kind == "dynamic" and not (fresh or changed[JUMPS]) and _has_parent_stirred(world, entity):
                self.carried[entity] = body.center_of_mass.to_tuple()
            body.position, self.stale = pose, True
            if kind == "fixed":
                self.placed += [self.space.colliders[handle].user_data for handle in body.colliders]
        if kind == "dynamic" and (fresh or changed[changes.VELOCITIES].any()):
            body.linvel = rp.Vec3(*settings.velocity.tolist())
            body.angvel = rp.Vec3(*settings.angular_velocity.tolist())
        if kind == "dynamic" and no_turn:
            body.angvel = rp.Vec3(*np.where(_free(no_turn), body.angvel.to_tuple(), 0.0))
        if kind == "dynamic" and settings.no_move:
            body.linvel = rp.Vec3(*np.where(_free(settings.no_move), body.linvel.to_tuple(), 0.0))
        if kind != "fixed":
            body.wake_up()

    def _update_collider(self, world: World, entity: int, now: Array, changed: Array) -> None:
        settings, owner = world.get(entity, Collider), int(now[OWNER])
        if entity in self.colliders:
            self._wake_neighbours(self.colliders[entity])
            # Given a new shape in place, Rapier would keep the contacts of the old one.
            if changed[FORM].any():
                self._remove_colliders(world, {entity})
        model: Any = settings.model or (world.get(entity, Mesh).model if world.has(entity, Mesh) else None)
        if entity in self.terrains and settings.shape == "fit":
            model = self.terrains[entity]
        form = fit(settings, model, now[SCALE], now[SHEAR], bool(owner) and self.body(owner).is_dynamic)
        turn = quat.of(now[3:7])
        pose = isometry((*vec.add(vec.of(now[:3]), quat.rotate(vec.of(form.centre), turn)), *turn))
        if entity not in self.colliders:
            builder = rp.Collider.new(build_shape(form)).position(pose).user_data(entity)
            builder = builder.active_events(rp.ActiveEvents.COLLISION_EVENTS)
            builder = builder.restitution_combine_rule(rp.CoefficientCombineRule.MAX)
            self.colliders[entity] = self.space.add_collider(builder, self.bodies.get(owner))
            if _is_mesh(self.space.colliders[self.colliders[entity]]):
                self.meshes.add(entity)
        collider = self.space.colliders[self.colliders[entity]]
        if owner:
            collider.position_wrt_parent = pose
        else:
            collider.position = pose
        collider.is_sensor = settings.sensor
        collider.active_collision_types = (
            rp.ActiveCollisionTypes.all() if settings.sensor else _ALL_BUT_SCENERY
        )
        collider.collision_groups = _groups(settings.layer, tuple(settings.ignores))
        self._reweigh.add(owner)
        self.placed.append(entity)
        self.forms.pop(entity, None)
        self.stale = True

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
            collider.mass = settings.mass * volume / math.fsum(volumes)
            collider.friction, collider.restitution = settings.friction, settings.bounce
        body.set_additional_mass(0.0 if colliders else settings.mass, not body.is_fixed)
        body.recompute_mass_properties_from_colliders(self.space.colliders)

    def _measure(self, world: World, entity: int) -> None:
        table = column_table(world, RigidBody)
        reach = 0.0
        radius = 0.0
        cores = []
        for collider in map(self.space.colliders.__getitem__, self.body(entity).colliders):
            if not collider.is_sensor:
                box, pose = collider.shape.compute_aabb(NOWHERE), collider.position_wrt_parent or NOWHERE
                half = box.half_extents
                reach = max(reach, pose.translation.norm() + box.center.coords.norm() + half.norm())
                cores.append(min(half.to_tuple()))
                if collider.shape.shape_type == rp.ShapeType.BALL and pose.translation.norm() < 1e-6:
                    radius = half.x
        slot = table.slot_at[internals(world).store.rows.directory.row_of(entity)]
        table["reach"][slot] = reach
        table["core"][slot] = min(cores, default=0.0)
        table["ball"][slot] = radius if len(cores) == 1 else 0.0


def _has_parent_stirred(world: World, entity: int) -> bool:
    rows = internals(world).store.rows
    parent = rows.tree.parent[rows.directory.row_of(entity)]
    return bool(parent and column_table(world, Transform)["stirred"][parent])


def _is_mesh(collider: rp.Collider) -> bool:
    return collider.shape.shape_type == rp.ShapeType.TRIMESH


def _free(locked: str) -> tuple[bool, bool, bool]:
    return "x" not in locked, "y" not in locked, "z" not in locked
