"""Keeping Rapier's bodies and colliders the same as the world's components."""

from functools import cache

import numpy as np
import rapier3d as rp

from engine import EngineError, Mesh, World
from engine.kernels import V3, Array, members, quat, row_of, rows_of, table_of, vec
from engine.plugin import LAYERS, all_heightfields, describe, require

from ..components import Character, Collider, Contacts, RigidBody
from ..records import COLLIDER_STATE, DYNAMIC, FIXED, KINEMATIC, as_numbers, as_records
from .edits import EditFinder
from .masses import distribute_mass, measure_body
from .scene import LARGEST_NUMBER, RapierScene, is_mesh, isometry
from .shapes import ShapeSource, build_shape, fit_shape
from .states import (
    CARRIED,
    MOVED,
    NEW_KIND,
    NEW_SETTINGS,
    NEW_SHAPE,
    NEW_VELOCITY,
    TELEPORTED,
    TURNED,
    ChangedStates,
    changed_bodies,
    changed_colliders,
    mark_bodies_synced,
)

_BODY_TYPES = {
    DYNAMIC: rp.RigidBodyType.DYNAMIC,
    KINEMATIC: rp.RigidBodyType.KINEMATIC_POSITION_BASED,
    FIXED: rp.RigidBodyType.FIXED,
}
_ALL_PAIRS = rp.ActiveCollisionTypes.all()
_ALL_PAIRS_BUT_SCENERY = _ALL_PAIRS - rp.ActiveCollisionTypes.FIXED_FIXED
_OUT_OF_RANGE = "its pose or one of its numbers is not finite, or is too large"


class RapierSync:
    """Adds, updates and removes Rapier's bodies and colliders."""

    def __init__(self, scene: RapierScene, edits: EditFinder) -> None:
        self._scene = scene
        self._edits = edits
        self.moved_bodies: set[int] = set()
        """The bodies that the last `sync_rows` found in a new place. It is kept only if there is terrain."""
        self.carried_bodies: dict[int, V3] = {}
        """The dynamic bodies that the last `sync_rows` found CARRIED, each with its old centre of mass."""
        self._restructured: set[int] = set()
        """The entities that have gained or lost a component of physics since the last `sync_edits`."""
        self._stale_masses: set[int] = set()
        """The bodies whose mass must be spread over their colliders again."""

    def adopt(self, world: World) -> bool:
        """Take the components as they stand to be what Rapier has. Returns False if their entities differ."""
        scene = self._scene
        bodies = members(world, RigidBody)
        colliders = members(world, Collider)
        if sorted(scene.body_handles) != bodies.entities.tolist():
            return False
        if sorted(scene.collider_handles) != colliders.entities.tolist():
            return False
        if len(bodies.rows):
            mark_bodies_synced(world, bodies.rows.astype(np.int32))
        if changed := changed_colliders(world, colliders.rows):
            _mark_synced(world, Collider, changed, len(changed.rows))
        scene.heightfields = all_heightfields(world)
        scene.newly_placed = list(scene.collider_handles)
        for entity in scene.body_handles:
            measure_body(world, scene, entity)
            if scene.body(entity).is_kinematic and not world.has(entity, Character):
                scene.platforms.add(entity)
        return True

    def note_components_changed(self, entities: Array) -> None:
        self._restructured.update(entities.tolist())

    def sync_edits(self, world: World) -> None:
        """Find every edit to a body or a collider, and tell Rapier of it."""
        if self._restructured:
            entities = self._restructured
            self._restructured = set()
            # The colliders below an entity may now belong to another body.
            self._edits.mark_families(world, rows_of(world, np.fromiter(entities, np.int64)))
            self._remove_lost(world, entities)
        self._find_new_heights(world)
        self.sync_rows(world, self._edits.changed_rows(world))

    def sync_rows(self, world: World, rows: Array) -> None:
        """Tell Rapier of whatever has changed among these rows, which must be in order."""
        self.moved_bodies = set()
        self.carried_bodies = {}
        try:
            if bodies := changed_bodies(world, rows):
                self._update_bodies(world, bodies)
            if colliders := changed_colliders(world, rows):
                self._update_colliders(world, colliders)
        except BaseException:
            self._edits.mark(rows)  # Those that were not reached get their turn next time.
            raise
        for entity in sorted(self._stale_masses & self._scene.body_handles.keys()):
            distribute_mass(self._scene, self._scene.body(entity), world.get(entity, RigidBody))
            measure_body(world, self._scene, entity)
        self._stale_masses.clear()

    def _find_new_heights(self, world: World) -> None:
        """Have the collider of each Terrain whose heights have changed built again."""
        old = self._scene.heightfields
        new = all_heightfields(world)
        for entity in {*old, *new}:
            if new.get(entity) is not old.get(entity) and world.has(entity, Collider):
                table = table_of(world, Collider)
                row = row_of(world, entity)
                synced_shapes = as_records(table["last_synced"], COLLIDER_STATE)["shape"]
                synced_shapes[table.slot_of[row]] = 0  # No shape has this number, so it is found changed.
                self._edits.mark(np.array([row]))
        self._scene.heightfields = new

    # Removing

    def _remove_lost(self, world: World, entities: set[int]) -> None:
        """Remove the bodies and colliders of those that no longer have the component."""
        scene = self._scene
        had_bodies = sorted(entities & scene.body_handles.keys())
        had_colliders = entities & scene.collider_handles.keys()
        lost_bodies = [entity for entity in had_bodies if not world.has(entity, RigidBody)]
        lost_colliders = {entity for entity in had_colliders if not world.has(entity, Collider)}
        for entity in lost_bodies:
            lost_colliders.update(collider.user_data for collider in scene.colliders_of(scene.body(entity)))
        if lost_colliders:
            self._remove_colliders(world, lost_colliders)
        for entity in lost_bodies:
            handle = scene.body_handles.pop(entity)
            del scene.bodies_by_index[handle.index]
            scene.platforms.discard(entity)
            scene.body_revision += 1
            scene.space.remove_body(handle)

    def _remove_colliders(self, world: World, entities: set[int]) -> None:
        scene = self._scene
        for entity in sorted(entities):
            self._stale_masses.add(scene.owner(scene.collider(entity)))
            scene.character_shapes.pop(entity, None)
            scene.meshes.discard(entity)
            scene.space.remove_collider(scene.collider_handles.pop(entity))
        contacts = world.resource(Contacts)
        parted = sorted(pair for pair in contacts.touching if not entities.isdisjoint(pair))
        contacts.touching.difference_update(parted)
        contacts.parted += parted

    # Bodies

    def _update_bodies(self, world: World, changed: ChangedStates) -> None:
        scene = self._scene
        entities, rows, states, all_changes = changed
        is_kinematic = states["kind"] == KINEMATIC
        is_character = table_of(world, Character).slot_of.take(rows) != 0
        scene.platforms.update(entities[is_kinematic & ~is_character].tolist())
        if scene.heightfields:
            self.moved_bodies = set(entities[all_changes & MOVED != 0].tolist())

        is_in_range = _are_in_range(states)
        # A kinematic body glides to its new pose during the step, pushing what is in the way. Each character
        # and platform does so in every tick, so this case is handled here, without `_update_body`.
        only_glides = is_kinematic & (all_changes & (TELEPORTED | NEW_SETTINGS) == 0)
        columns = [
            each.tolist() for each in (entities, all_changes, states["position"], only_glides, is_in_range)
        ]
        synced_count = 0
        try:
            for entity, changes, position, glides, in_range in zip(*columns, strict=True):
                if not in_range:
                    raise EngineError(_OUT_OF_RANGE)
                if glides:
                    body = scene.body(entity)
                    body.set_next_kinematic_translation(tuple(position))
                    if changes & TURNED:
                        rotation = states["rotation"][synced_count].tolist()
                        body.set_next_kinematic_position(rp.Isometry3(tuple(position), tuple(rotation)))
                    body.wake_up()
                else:
                    self._update_body(world, entity, states[synced_count], changes)
                synced_count += 1
        except EngineError as error:
            raise EngineError(f"the RigidBody of {describe(world, entity)}: {error}") from None
        finally:
            _mark_synced(world, RigidBody, changed, synced_count)

    def _update_body(self, world: World, entity: int, state: np.void, changes: int) -> None:
        scene = self._scene
        settings = world.get(entity, RigidBody)
        require(settings.mass > 0, f"mass must be above 0, not {settings.mass}")
        kind = int(state["kind"])
        pose = isometry(state["position"], state["rotation"])
        if entity not in scene.body_handles:
            self._add_body(entity, kind, pose)
        body = scene.body(entity)

        if changes & NEW_KIND:
            scene.body_revision += 1
            _set_kind(body, kind)
        if changes & NEW_SETTINGS:
            _set_settings(body, settings)
            self._stale_masses.add(entity)
        if changes & (NEW_KIND | TELEPORTED):
            self._put_body(body, kind, pose)
        elif kind == KINEMATIC:
            body.set_next_kinematic_position(pose)
        elif changes & (MOVED | TURNED):
            if kind == DYNAMIC and changes & CARRIED:
                self.carried_bodies[entity] = body.center_of_mass.to_tuple()
            self._put_body(body, kind, pose)
        if kind == DYNAMIC:
            if changes & (NEW_KIND | NEW_VELOCITY):
                body.linvel = rp.Vec3(*settings.velocity.tolist())
                body.angvel = rp.Vec3(*settings.angular_velocity.tolist())
            _stop_along_locked_axes(body, settings)
        if kind != FIXED:
            body.wake_up()

    def _add_body(self, entity: int, kind: int, pose: rp.Isometry3) -> None:
        scene = self._scene
        builder = rp.RigidBodyBuilder(_BODY_TYPES[kind]).position(pose).user_data(entity)
        handle = scene.space.add_body(builder)
        scene.body_handles[entity] = handle
        scene.bodies_by_index[handle.index] = scene.space.rigid_bodies[handle]

    def _put_body(self, body: rp.RigidBody, kind: int, pose: rp.Isometry3) -> None:
        """Move a body at once, so that it pushes nothing on the way."""
        scene = self._scene
        body.position = pose
        scene.are_queries_stale = True
        if kind == FIXED:
            scene.newly_placed += [collider.user_data for collider in scene.colliders_of(body)]

    # Colliders

    def _update_colliders(self, world: World, changed: ChangedStates) -> None:
        columns = changed.entities.tolist(), changed.changes.tolist(), _are_in_range(changed.states).tolist()
        synced_count = 0
        try:
            for entity, changes, in_range in zip(*columns, strict=True):
                require(in_range, _OUT_OF_RANGE)
                self._update_collider(world, entity, changed.states[synced_count], changes)
                synced_count += 1
        except EngineError as error:
            raise EngineError(f"the Collider of {describe(world, entity)}: {error}") from None
        finally:
            _mark_synced(world, Collider, changed, synced_count)

    def _update_collider(self, world: World, entity: int, state: np.void, changes: int) -> None:
        scene = self._scene
        settings = world.get(entity, Collider)
        owner = int(state["body"])
        if entity in scene.collider_handles:
            self._wake_neighbours(scene.collider_handles[entity])
            if changes & NEW_SHAPE:  # Given a new shape in place, Rapier would keep the old one's contacts.
                self._remove_colliders(world, {entity})

        is_dynamic = bool(owner) and scene.body(owner).is_dynamic
        source = self._shape_source(world, entity, settings)
        fitted = fit_shape(settings, source, state["scale"], state["shear"], is_dynamic=is_dynamic)
        rotation = quat.of(state["rotation"])
        center = vec.add(vec.of(state["position"]), quat.rotate(vec.of(fitted.center), rotation))
        pose = rp.Isometry3(center, rotation)
        if entity not in scene.collider_handles:
            self._add_collider(entity, owner, build_shape(fitted), pose)

        collider = scene.collider(entity)
        if owner:
            collider.position_wrt_parent = pose
        else:
            collider.position = pose
        collider.is_sensor = settings.sensor
        collider.active_collision_types = _ALL_PAIRS if settings.sensor else _ALL_PAIRS_BUT_SCENERY
        collider.collision_groups = _collision_groups(settings.layer, tuple(settings.ignores))

        self._stale_masses.add(owner)
        scene.newly_placed.append(entity)
        scene.character_shapes.pop(entity, None)
        scene.are_queries_stale = True

    def _shape_source(self, world: World, entity: int, settings: Collider) -> ShapeSource:
        if settings.shape == "fit" and entity in self._scene.heightfields:
            return self._scene.heightfields[entity]
        if settings.model:
            return settings.model
        return world.get(entity, Mesh).model if world.has(entity, Mesh) else None

    def _add_collider(self, entity: int, owner: int, shape: rp.SharedShape, pose: rp.Isometry3) -> None:
        scene = self._scene
        builder = rp.Collider.new(shape).position(pose).user_data(entity)
        builder = builder.active_events(rp.ActiveEvents.COLLISION_EVENTS)
        builder = builder.restitution_combine_rule(rp.CoefficientCombineRule.MAX)
        scene.collider_handles[entity] = scene.space.add_collider(builder, scene.body_handles.get(owner))
        if is_mesh(scene.collider(entity)):
            scene.meshes.add(entity)

    def _wake_neighbours(self, handle: rp.ColliderHandle) -> None:
        """What rests on a collider that moves may have to fall."""
        space = self._scene.space
        for pair in space.narrow_phase.contact_pairs_with(handle):
            for collider in map(space.colliders.get, (pair.collider1, pair.collider2)):
                if collider and collider.parent:
                    space.wake_up(collider.parent)


def _are_in_range(states: Array) -> Array:
    """Whether all the numbers of each record are finite, and small enough for Rapier."""
    is_in_range: Array = np.abs(as_numbers(states)).max(axis=1) < LARGEST_NUMBER
    return is_in_range


def _mark_synced(world: World, component: type, changed: ChangedStates, count: int) -> None:
    """Note that Rapier has been told of the first `count` states."""
    table = table_of(world, component)
    table["last_synced"][table.slots(changed.rows[:count])] = as_numbers(changed.states)[:count]


def _set_kind(body: rp.RigidBody, kind: int) -> None:
    body.body_type = _BODY_TYPES[kind]
    body.ccd_enabled = kind == DYNAMIC
    body.allow_fast_rotation = True


def _set_settings(body: rp.RigidBody, settings: RigidBody) -> None:
    body.gravity_scale = settings.gravity_scale
    body.linear_damping = settings.drag
    body.angular_damping = settings.angular_drag
    body.enabled_rotations = _free_axes(settings.no_turn)
    body.enabled_translations = _free_axes(settings.no_move)


def _stop_along_locked_axes(body: rp.RigidBody, settings: RigidBody) -> None:
    """Rapier's locks resist new forces, but leave the velocity that a body already has."""
    if settings.no_turn:
        body.angvel = rp.Vec3(*np.where(_free_axes(settings.no_turn), body.angvel.to_tuple(), 0.0))
    if settings.no_move:
        body.linvel = rp.Vec3(*np.where(_free_axes(settings.no_move), body.linvel.to_tuple(), 0.0))


def _free_axes(locked: str) -> tuple[bool, bool, bool]:
    return "x" not in locked, "y" not in locked, "z" not in locked


@cache
def _collision_groups(layer: int, ignores: tuple[int, ...]) -> rp.InteractionGroups:
    met_layers = sum(1 << other for other in range(LAYERS) if other not in ignores)
    return rp.InteractionGroups(rp.Group(1 << layer), rp.Group(met_layers))
