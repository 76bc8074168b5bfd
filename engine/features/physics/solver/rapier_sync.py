"""Keeping Rapier's bodies and colliders the same as the world's components."""

import numpy as np

from engine import EngineError, Mesh, World
from engine.kernels import V3, Array, Ints, Table, kernel, members, quat, row_of, rows_of, table_of, vec
from engine.plugin import Heightfield, Shell, describe, require, solid_shapes

from ..components import Character, Collider, Contacts, RigidBody
from ..fitting import takes_shell
from ..records import COLLIDER_STATE, DYNAMIC, FIXED, KINEMATIC, as_records
from .adapter import Pose
from .columns import BodyColumns, PhysicsColumns, physics_columns
from .edits import Change, ChangedStates, EditFinder, Edits
from .masses import distribute_mass, measure_body
from .scene import RapierScene
from .shapes import ShapeSource, build_shape, fit_shape
from .states import (
    CARRIED,
    GLIDES,
    IS_PLATFORM,
    MOVED,
    NEW_KIND,
    NEW_SETTINGS,
    NEW_SHAPE,
    NEW_VELOCITY,
    OUT_OF_RANGE,
    TELEPORTED,
    TURNED,
    mark_body_synced,
)
from .terrains import replace_heights

_OUT_OF_RANGE = "its pose or one of its numbers is not finite, or is too large"
_SHELL_SKIN = 0.0005
"""A fast body that slid any nearer would be held up at each triangle, as if it were about to go through."""


class RapierSync:
    """Adds, updates and removes Rapier's bodies and colliders."""

    def __init__(self, scene: RapierScene, edits: EditFinder) -> None:
        self._scene = scene
        self._edits = edits
        self.moved_bodies: set[int] = set()
        """The bodies that the last sync found in a new place."""
        self.carried_bodies: dict[int, V3] = {}
        """The dynamic bodies that the last sync found CARRIED, each with its old centre of mass."""
        self._restructured: set[int] = set()
        """The entities that have gained or lost a component of physics since the last `sync_edits`."""
        self._stale_masses: set[int] = set()
        """The bodies whose mass must be spread over their colliders again."""

    def adopt(self, world: World, earlier: "RapierSync | None") -> bool:
        """Take the components as they stand to be what Rapier has. Returns False if their entities differ.

        `earlier` served the world until it was restored. What it found out about shapes is kept if it can be.
        """
        scene = self._scene
        _, body_entities, body_rows, body_slots = members(world, RigidBody)
        bodies = set(body_entities.tolist())
        if bodies != scene.bodies.entities - {0}:
            return False
        if set(members(world, Collider).entities.tolist()) != scene.colliders.entities:
            return False
        columns = physics_columns(world)
        states = columns.bodies.arrays.synced
        old_states = states[body_slots]
        _mark_bodies_synced(body_rows, columns.bodies)
        is_placed_anew = _are_placed_anew(old_states, states[body_slots])
        _, changed = self._edits.find_after_restore(columns)
        changed_colliders = set()
        if changed:
            _mark_synced(columns.collider_table, changed.numbers, changed.changes)
            changed_colliders = {entity for entity, _, _, _ in changed.changes}
        scene.heightfields, scene.shells = solid_shapes(world)
        scene.platforms = {
            body for body in filter(scene.bodies.is_kinematic, bodies) if not world.has(body, Character)
        }

        new_bodies = bodies
        new_colliders = set(scene.colliders.entities)
        if earlier:
            new_bodies, new_colliders = self._differences_from(earlier, changed_colliders)
            scene.meshes = earlier._scene.meshes - new_colliders
        scene.meshes.update(
            entity
            for entity in new_colliders & scene.colliders.entities
            if scene.colliders.kind(entity) == "mesh"
        )
        for entity in new_bodies & bodies:
            measure_body(world, scene, entity)
        scene.newly_placed = list(new_colliders)
        for entity in body_entities[is_placed_anew].tolist():
            scene.newly_placed += scene.bodies.colliders(entity)
        return True

    def _differences_from(
        self, earlier: "RapierSync", changed_colliders: set[int]
    ) -> tuple[set[int], set[int]]:
        """The bodies and the colliders whose shapes may not be as they were before the restore."""
        old = earlier._scene
        new = self._scene
        colliders = changed_colliders | earlier._restructured | new.colliders.not_shared_with(old.colliders)
        bodies = (new.bodies.entities - old.bodies.entities) | earlier._restructured | earlier._stale_masses
        for entity in new.heightfields.keys() & new.colliders.entities:
            if new.heightfields[entity] is not old.heightfields.get(entity):  # It keeps its collider.
                bodies.add(new.colliders.owner(entity))
        for scene in (old, new):
            bodies.update(map(scene.colliders.owner, colliders & scene.colliders.entities))
        return bodies, colliders

    def note_components_changed(self, entities: Array) -> None:
        self._restructured.update(entities.tolist())

    def sync_edits(self, world: World, columns: PhysicsColumns) -> None:
        """Find every edit to a body or a collider, and tell Rapier of it."""
        if self._restructured:
            entities = self._restructured
            self._restructured = set()
            # The colliders below an entity may now belong to another body.
            self._edits.mark_families(world, rows_of(world, np.fromiter(entities, np.int64)))
            self._remove_lost(world, entities)
        heightfields, shells = solid_shapes(world)
        if heightfields != self._scene.heightfields:
            self._take_new_heights(world, heightfields)
        if shells != self._scene.shells:
            self._take_new_shells(world, shells)
        self._apply(world, columns, self._edits.find_all(world, columns))

    def sync_own_moves(self, world: World, columns: PhysicsColumns, rows: Array) -> None:
        """Tell Rapier of rows that physics itself has just moved, and of their descendants."""
        self._apply(world, columns, self._edits.find_own_moves(world, columns, rows))

    def _apply(self, world: World, columns: PhysicsColumns, edits: Edits) -> None:
        self.moved_bodies = set()
        self.carried_bodies = {}
        bodies, colliders = edits
        try:
            if bodies:
                self._update_bodies(world, bodies, columns.body_table)
            if colliders:
                self._update_colliders(world, colliders, columns.collider_table)
        except BaseException:
            # Those that were not reached get their turn next time.
            entities = [entity for changed in edits if changed for entity, _, _, _ in changed.changes]
            self._edits.mark(rows_of(world, np.array(entities, np.int64)))
            raise
        if self._stale_masses:
            self._distribute_masses(world)

    def _distribute_masses(self, world: World) -> None:
        scene = self._scene
        for entity in sorted((self._stale_masses - {0}) & scene.bodies.entities):
            distribute_mass(scene, entity, world.get(entity, RigidBody))
            measure_body(world, scene, entity)
        self._stale_masses.clear()

    def _take_new_heights(self, world: World, new: dict[int, Heightfield]) -> None:
        """Give the collider of each Terrain that has changed its new heights, or have it built again."""
        old = self._scene.heightfields
        for entity in sorted({*old, *new}):
            if new.get(entity) is old.get(entity) or not world.has(entity, Collider):
                continue
            if replace_heights(self._scene, entity, old.get(entity), new.get(entity)):
                self._stale_masses.add(self._scene.colliders.owner(entity))
            else:
                self._have_rebuilt(world, entity)
        self._scene.heightfields = new

    def _take_new_shells(self, world: World, new: dict[int, Shell]) -> None:
        old = self._scene.shells
        for entity in sorted({*old, *new}):
            if new.get(entity) is not old.get(entity) and world.has(entity, Collider):
                self._have_rebuilt(world, entity)
        self._scene.shells = new

    def _have_rebuilt(self, world: World, entity: int) -> None:
        table = table_of(world, Collider)
        row = row_of(world, entity)
        synced_shapes = as_records(table["last_synced"], COLLIDER_STATE)["shape"]
        synced_shapes[table.slot_of[row]] = 0  # No shape has this number, so it is found changed.
        self._edits.mark(np.array([row]))

    def renew_shapes(self, world: World) -> None:
        """Stop taking Rapier's shapes to be those of the components, as `adopt` did."""
        scene = self._scene
        scene.heightfields = scene.heightfields.copy()
        others = set(scene.colliders.entities)
        for entity in sorted(scene.heightfields.keys() & others):
            heights = scene.colliders.heights(entity)
            if heights is not None:
                others.remove(entity)
                if not np.array_equal(heights, scene.heightfields[entity].heights):
                    scene.heightfields[entity] = Heightfield(heights, scene.heightfields[entity].size)
        for entity in sorted(others):
            self._have_rebuilt(world, entity)

    # Removing

    def _remove_lost(self, world: World, entities: set[int]) -> None:
        """Remove the bodies and colliders of those that no longer have the component."""
        scene = self._scene
        had_bodies = sorted(entities & scene.bodies.entities)
        had_colliders = entities & scene.colliders.entities
        lost_bodies = [entity for entity in had_bodies if not world.has(entity, RigidBody)]
        lost_colliders = {entity for entity in had_colliders if not world.has(entity, Collider)}
        for entity in lost_bodies:
            lost_colliders.update(scene.bodies.colliders(entity))
        if lost_colliders:
            self._remove_colliders(world, lost_colliders)
        for entity in lost_bodies:
            scene.platforms.discard(entity)
            scene.body_revision += 1
            scene.bodies.remove(entity)

    def _remove_colliders(self, world: World, entities: set[int]) -> None:
        scene = self._scene
        for entity in sorted(entities):
            self._stale_masses.add(scene.colliders.owner(entity))
            scene.character_probes.pop(entity, None)
            scene.meshes.discard(entity)
            scene.colliders.remove(entity)
        contacts = world.resource(Contacts)
        parted = sorted(pair for pair in contacts.touching if not entities.isdisjoint(pair))
        contacts.touching.difference_update(parted)
        contacts.parted += parted

    # Bodies

    def _update_bodies(self, world: World, changed: ChangedStates, table: Table) -> None:
        scene = self._scene
        changes, states, numbers = changed
        positions = states["position"][: len(changes)].tolist()
        synced_count = 0
        try:
            for entity, _, bits, index in changes:
                if bits & IS_PLATFORM:
                    scene.platforms.add(entity)
                if bits & MOVED:
                    self.moved_bodies.add(entity)
                if bits & GLIDES:  # Each character and platform does so in every tick.
                    rotation = tuple(states["rotation"][index].tolist()) if bits & TURNED else None
                    scene.bodies.glide(entity, tuple(positions[index]), rotation)
                else:
                    require(not bits & OUT_OF_RANGE, _OUT_OF_RANGE)
                    self._update_body(world, entity, states[index], bits)
                synced_count += 1
        except EngineError as error:
            scene.platforms.intersection_update(scene.bodies.entities)
            raise EngineError(f"the RigidBody of {describe(world, entity)}: {error}") from None
        finally:
            _mark_synced(table, numbers, changes[:synced_count])

    def _update_body(self, world: World, entity: int, state: np.void, changes: int) -> None:
        scene = self._scene
        settings = world.get(entity, RigidBody)
        require(settings.mass > 0, f"mass must be above 0, not {settings.mass}")
        kind = int(state["kind"])
        pose = Pose(tuple(state["position"].tolist()), tuple(state["rotation"].tolist()))
        bodies = scene.bodies
        if entity not in bodies.entities:
            bodies.add(entity, kind, pose)

        if changes & NEW_KIND:
            scene.body_revision += 1
            bodies.set_kind(entity, kind)
            scene.newly_placed += bodies.colliders(entity)  # They may have stopped being scenery.
        if changes & NEW_SETTINGS:
            _set_settings(scene, entity, settings)
            self._stale_masses.add(entity)
        if changes & (NEW_KIND | TELEPORTED):
            self._put_body(entity, kind, pose)
        elif kind == KINEMATIC:
            bodies.glide(entity, *pose)
        elif changes & (MOVED | TURNED):
            if kind == DYNAMIC and changes & CARRIED:
                self.carried_bodies[entity] = bodies.center_of_mass(entity)
            self._put_body(entity, kind, pose)
        if kind == DYNAMIC:
            if changes & (NEW_KIND | NEW_VELOCITY):
                bodies.set_velocity(entity, tuple(state["velocity"].tolist()))
                bodies.set_spin(entity, tuple(state["angular_velocity"].tolist()))
            _stop_along_locked_axes(scene, entity, settings)
        if kind != FIXED:
            bodies.wake(entity)

    def _put_body(self, entity: int, kind: int, pose: Pose) -> None:
        scene = self._scene
        scene.bodies.put(entity, pose)
        if kind == FIXED:
            scene.newly_placed += scene.bodies.colliders(entity)

    # Colliders

    def _update_colliders(self, world: World, changed: ChangedStates, table: Table) -> None:
        changes, states, numbers = changed
        synced_count = 0
        try:
            for entity, _, bits, index in changes:
                require(not bits & OUT_OF_RANGE, _OUT_OF_RANGE)
                self._update_collider(world, entity, states[index], bits)
                synced_count += 1
        except EngineError as error:
            raise EngineError(f"the Collider of {describe(world, entity)}: {error}") from None
        finally:
            _mark_synced(table, numbers, changes[:synced_count])

    def _update_collider(self, world: World, entity: int, state: np.void, changes: int) -> None:
        scene = self._scene
        settings = world.get(entity, Collider)
        owner = int(state["body"])
        if entity in scene.colliders.entities:
            scene.rapier.contacts.wake_neighbours(entity)  # What rests on it may have to fall.
            if changes & NEW_SHAPE:  # Given a new shape in place, Rapier would keep the old one's contacts.
                self._remove_colliders(world, {entity})

        is_dynamic = bool(owner) and scene.bodies.is_dynamic(owner)
        source = self._shape_source(world, entity, settings)
        fitted = fit_shape(settings, source, state["scale"], state["shear"], is_dynamic=is_dynamic)
        rotation = quat.of(state["rotation"])
        center = vec.add(vec.of(state["position"]), quat.rotate(vec.of(fitted.center), rotation))
        pose = Pose(center, rotation)
        colliders = scene.colliders
        if entity not in colliders.entities:
            scene.collider_revision += 1
            colliders.add(entity, owner, build_shape(fitted), pose)
            if fitted.kind == "mesh":
                scene.meshes.add(entity)
            if isinstance(source, Shell):
                colliders.set_skin(entity, _SHELL_SKIN)
                if not len(source.triangles.indices):
                    colliders.disable(entity)
        colliders.put(entity, pose)
        ignores = tuple(settings.ignores)
        colliders.set_meetings(entity, is_sensor=settings.sensor, layer=settings.layer, ignores=ignores)

        self._stale_masses.add(owner)
        scene.newly_placed.append(entity)
        scene.character_probes.pop(entity, None)

    def _shape_source(self, world: World, entity: int, settings: Collider) -> ShapeSource:
        if settings.shape == "fit" and entity in self._scene.heightfields:
            return self._scene.heightfields[entity]
        if entity in self._scene.shells and takes_shell(settings.shape, settings.model):
            return self._scene.shells[entity]
        if settings.model:
            return settings.model
        return world.get(entity, Mesh).model if world.has(entity, Mesh) else None


def _are_placed_anew(old: Array, new: Array) -> Array:
    """For each pair of a body's states, whether it has changed its kind, or is fixed and has been moved."""
    has_moved = (old["position"] != new["position"]).any(axis=1)
    has_turned = (old["rotation"] != new["rotation"]).any(axis=1)
    is_moved_scenery = (has_moved | has_turned) & (new["kind"] == FIXED)
    are_placed_anew: Array = is_moved_scenery | (old["kind"] != new["kind"])
    return are_placed_anew


def _mark_synced(table: Table, numbers: Array, changes: list[Change]) -> None:
    """Note that Rapier has been told of these changes."""
    synced = table["last_synced"]
    for _, slot, _, index in changes:
        synced[slot] = numbers[index]


@kernel
def _mark_bodies_synced(rows: Ints, bodies: BodyColumns) -> None:
    for row in rows:
        mark_body_synced(bodies, row)


def _set_settings(scene: RapierScene, body: int, settings: RigidBody) -> None:
    scene.bodies.set_forces(
        body, gravity_scale=settings.gravity_scale, drag=settings.drag, angular_drag=settings.angular_drag
    )
    scene.bodies.set_free_axes(
        body, turning=_free_axes(settings.no_turn), moving=_free_axes(settings.no_move)
    )


def _stop_along_locked_axes(scene: RapierScene, body: int, settings: RigidBody) -> None:
    """Rapier's locks resist new forces, but leave the velocity that a body already has."""
    bodies = scene.bodies
    if settings.no_turn:
        bodies.set_spin(body, _without_axes(bodies.spin(body), settings.no_turn))
    if settings.no_move:
        bodies.set_velocity(body, _without_axes(bodies.velocity(body), settings.no_move))


def _free_axes(locked: str) -> tuple[bool, bool, bool]:
    return "x" not in locked, "y" not in locked, "z" not in locked


def _without_axes(vector: V3, locked: str) -> V3:
    x, y, z = (0.0 if axis in locked else number for axis, number in zip("xyz", vector, strict=True))
    return x, y, z
