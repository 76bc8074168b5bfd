"""One world's Rapier world, and the order of a tick."""

from typing import TypeAlias

import numpy as np
import rapier3d as rp

from engine import EngineError, World
from engine.kernels import V3, Array, row_of, table_of, vec
from engine.plugin import describe

from ..components import Character, Physics, RigidBody
from ..vehicle import Vehicle
from .carried_bodies import stop_carried_bodies
from .characters import move_characters
from .contacts import send_contact_events
from .edits import EditFinder
from .fast_bodies import stop_fast_bodies
from .forces import apply_forces, walk_dynamic_bodies
from .internal_edges import InternalEdges
from .joints import JointSync
from .poses import PoseReader, advance_kinematic_bodies
from .rapier_sync import RapierSync
from .rolling_balls import lift_rolling_balls, may_roll_on_a_mesh
from .scene import RapierScene
from .terrains import SolidTerrains
from .thin_bodies import catch_at_meshes, dynamic_body_positions
from .vehicles import drive_vehicles

RapierSnapshot: TypeAlias = tuple[str, bytes]
"""Rapier's version, and its own snapshot, which only that version can read."""

_TOP_SPEED = 10_000.0
_RAPIER_VERSION = ".".join(rp.__version__.split(".")[:2])
_SCENERY_SOFTNESS = (600.0, 10.0)
"""A frequency and a damping ratio. At Rapier's own, a bullet over 400 m/s sinks through a thin wall."""


class Simulation:
    """All that physics keeps for one world, outside its components."""

    def __init__(self, world: World, snapshot: RapierSnapshot | None) -> None:
        """It raises ValueError for a snapshot that can't be read."""
        space = _restore_space(snapshot) if snapshot else rp.PhysicsWorld((0.0, -9.81, 0.0))
        space.set_num_threads(1)
        space.integration_parameters.normalized_max_linear_velocity = _TOP_SPEED
        space.integration_parameters.static_contact_softness = rp.SpringCoefficients(*_SCENERY_SOFTNESS)
        space.integration_parameters.warmstart_joints = True
        self._events = rp.ChannelEventCollector()
        space.event_handler = self._events  # type: ignore[assignment]  # The stubs leave this class out.

        self.scene = RapierScene(space)
        self.needs_sync = True
        """Whether a query in this tick must call `sync` first."""
        self._edits = EditFinder(world)
        self._rapier_sync = RapierSync(self.scene, self._edits)
        self._joints = JointSync(self.scene)
        self._terrains = SolidTerrains(self.scene)
        self._internal_edges = InternalEdges(self.scene, self._terrains)
        self._pose_reader = PoseReader(self.scene, self._edits)

    # Snapshots

    def snapshot(self) -> RapierSnapshot:
        return _RAPIER_VERSION, self.scene.space.snapshot()

    def adopt(self, world: World) -> bool:
        """Take the components as they stand to be what Rapier has. Returns False if their entities differ."""
        if not self._rapier_sync.adopt(world):
            return False
        self._joints.adopt(world)
        self._internal_edges.measure_new_scenery(world)
        self._terrains.refresh()
        return True

    def hidden_motion(self) -> list[Array] | None:
        """What Rapier carries into the next step and no component shows: sleep, and contacts' impulses."""
        space = self.scene.space
        sleep = [(body.user_data, body.is_sleeping) for _, body in space.rigid_bodies if body.is_dynamic]
        if not sleep:
            return None
        impulses = []
        for pair in space.narrow_phase.contact_pairs():
            impulse = pair.total_impulse_magnitude()
            if not impulse:
                continue
            first = space.colliders.get(pair.collider1)
            second = space.colliders.get(pair.collider2)
            if first and second:
                impulses.append((*sorted((first.user_data, second.user_data)), impulse))
        return [np.array(sorted(sleep), float), np.array(sorted(impulses), float)]

    # Telling Rapier of edits

    def note_components_changed(self, entities: Array) -> None:
        """These entities are gaining or losing a component of physics."""
        self._rapier_sync.note_components_changed(entities)
        self.needs_sync = True

    def sync(self, world: World) -> None:
        """Tell Rapier of every edit, for queries to see. It changes nothing if it is called again."""
        self._sync_edits(world)
        self.scene.refresh_queries()

    def _sync_edits(self, world: World) -> None:
        self._rapier_sync.sync_edits(world)
        moved_bodies = self._rapier_sync.moved_bodies  # Stopping carried bodies would replace this set.
        self._stop_carried_bodies(world)
        if lifted_rows := self._terrains.lift_buried_bodies(world, moved_bodies):
            self._sync_own_moves(world, np.array(lifted_rows))
        if self.scene.newly_placed:
            self._internal_edges.find_tiles(world)
        self._joints.sync(world)
        self.needs_sync = False

    def _sync_own_moves(self, world: World, rows: Array) -> None:
        """Tell Rapier of rows that physics itself has just moved. That needs no search for edits."""
        self._rapier_sync.sync_rows(world, self._edits.mark_families(world, rows))

    def _stop_carried_bodies(self, world: World) -> None:
        carried = self._rapier_sync.carried_bodies
        if not carried:
            return
        if stopped_rows := stop_carried_bodies(world, self.scene, carried):
            self._sync_own_moves(world, np.array(stopped_rows))

    # A tick

    def step(self, world: World, physics: Physics, dt: float) -> None:
        """Run one tick. The package's docstring walks through it."""
        scene = self.scene
        self._set_gravity(physics.gravity)
        scene.space.integration_parameters.dt = dt
        advance_kinematic_bodies(world, self._edits, dt)
        walk_dynamic_bodies(world, dt)
        self._sync_edits(world)
        self._measure_platforms(world, dt)
        if table_of(world, Character).count:
            self._sync_own_moves(world, move_characters(world, scene, physics.gravity[1], dt))
            self._stop_carried_bodies(world)

        pushed = apply_forces(world, scene)
        if table_of(world, Vehicle).count:
            pushed += drive_vehicles(world, scene, physics.gravity, dt)
        without_ccd = stop_fast_bodies(world, scene, dt)
        self._joints.recenter_wide_hinges(world)

        self._step_rapier(world)
        for body in without_ccd:
            body.ccd_enabled = True
        for body in pushed:
            body.reset_forces(False)
            body.reset_torques(False)

        send_contact_events(world, scene, self._events.drain_collision_events())
        lift_rolling_balls(world, scene, vec.length(physics.gravity), dt)
        self._read_back(world)
        self._joints.break_strained(world, dt)
        self._raise_if_overflowed(world)

    def _set_gravity(self, gravity: V3) -> None:
        space = self.scene.space
        if not np.array_equal(np.array(gravity, np.float32), space.gravity.to_tuple()):
            space.gravity = rp.Vec3(*gravity)
            space.wake_up_all()

    def _measure_platforms(self, world: World, dt: float) -> None:
        """Note how fast each platform is about to go, and forget those that stand still."""
        scene = self.scene
        table = table_of(world, RigidBody)
        velocities = table["kinematic_velocity"]
        spins = table["kinematic_spin"]
        velocities[: table.end] = 0
        spins[: table.end] = 0
        for entity in list(scene.platforms):
            body = scene.body(entity)
            if body.is_kinematic and not body.next_position.bitwise_equal(body.position):
                slot = table.slot_of.item(row_of(world, entity))
                velocities[slot], spins[slot] = scene.platform_motion(entity, dt)
            else:
                scene.platforms.remove(entity)

    def _step_rapier(self, world: World) -> None:
        scene = self.scene
        space = scene.space
        space.integration_parameters.contact_clustering = not may_roll_on_a_mesh(world, scene)
        space.physics_hooks = _ContactHooks(world, self._internal_edges, self._joints)
        try:
            space.step()
        finally:
            space.physics_hooks = None
            scene.are_queries_stale = False
            scene.platforms.clear()

    def _read_back(self, world: World) -> None:
        """Copy the results into the components, and put back what has gone through thin scenery."""
        scene = self.scene
        if not (scene.heightfields or scene.meshes):
            self._pose_reader.read_back(world)
            return
        slots, starts = dynamic_body_positions(world)
        self._pose_reader.read_back(world)
        if scene.heightfields:
            self._terrains.catch_fallen_bodies(world, slots, starts)
        if scene.meshes:
            catch_at_meshes(world, scene, slots, starts)

    def _raise_if_overflowed(self, world: World) -> None:
        """Rapier puts a body in quarantine when its numbers are no longer finite."""
        if handles := self.scene.space.quarantine.bodies:
            name = describe(world, self.scene.bodies_by_index[handles[0].index].user_data)
            raise EngineError(
                f"the motion of {name} has overflowed; look for a force that grows with its speed"
            )


class _ContactHooks:
    """What Rapier calls during a step, for the colliders that are flagged for it."""

    def __init__(self, world: World, internal_edges: InternalEdges, joints: JointSync) -> None:
        self._world = world
        self._internal_edges = internal_edges
        self._joints = joints

    def modify_solver_contacts(self, contact: rp.ContactModificationContext) -> None:
        self._internal_edges.smooth_contact(self._world, contact)

    def filter_contact_pair(self, pair: rp.PairFilterContext) -> rp.SolverFlags | None:
        """A body passes through the scenery that it is joined to."""
        for collider, body in ((pair.collider1, pair.rigid_body2), (pair.collider2, pair.rigid_body1)):
            if not body:
                continue
            entities = pair.colliders[collider].user_data, pair.bodies[body].user_data
            if entities in self._joints.joined_scenery:
                return None
        return rp.SolverFlags.COMPUTE_IMPULSES

    def filter_intersection_pair(self, pair: rp.PairFilterContext) -> bool:
        """Sensors report everything."""
        return True


def _restore_space(snapshot: RapierSnapshot) -> rp.PhysicsWorld:
    version, data = snapshot
    if version != _RAPIER_VERSION:
        raise ValueError(f"its physics is from Rapier {version}")
    try:
        return rp.PhysicsWorld.restore(data)
    except Exception as error:  # Rapier has its own error classes.
        raise ValueError(f"its physics can't be read: {error}") from None
