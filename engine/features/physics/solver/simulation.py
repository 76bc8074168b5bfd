"""One world's Rapier world, and the order of a tick."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine import EngineError, World
from engine.kernels import Array, vec
from engine.plugin import describe

from ..components import Physics
from ..records import Clearances
from .adapter import ContactEdit, RapierSnapshot, RapierWorld
from .carried_bodies import stop_carried_bodies
from .characters import CharacterWalker
from .columns import PhysicsColumns, physics_columns
from .contacts import send_contact_events
from .edits import EditFinder
from .fast_bodies import measure_platforms, stop_fast_bodies
from .forces import apply_forces, walk_dynamic_bodies
from .game_queries import GameQueries
from .internal_edges import InternalEdges
from .joints import JointSync
from .poses import PoseReader, advance_kinematic_bodies
from .rapier_sync import RapierSync
from .rolling_balls import find_rolling_balls, lift_rolling_balls
from .scene import RapierScene
from .terrains import SolidTerrains
from .thin_bodies import catch_at_meshes, dynamic_body_positions

if TYPE_CHECKING:
    from .vehicles import VehicleDriver


class Simulation:
    """All that physics keeps for one world, outside its components."""

    def __init__(self, world: World, snapshot: RapierSnapshot | None, earlier: "Simulation | None") -> None:
        """It raises ValueError for a snapshot that can't be read."""
        rapier = RapierWorld(snapshot, earlier.scene.rapier if earlier else None)
        self.scene: RapierScene = RapierScene(rapier)
        self.game_queries = GameQueries(self.scene)
        self.needs_sync = True
        """Whether a query in this tick must call `sync` first."""
        self._edits = EditFinder()
        self._rapier_sync = RapierSync(self.scene, self._edits)
        self._joints = JointSync(self.scene)
        self._terrains = SolidTerrains(self.scene)
        self._internal_edges = InternalEdges(self.scene, self._terrains)
        self._characters = CharacterWalker(self.scene)
        self._pose_reader = PoseReader(self.scene, self._edits)

    @cached_property
    def _vehicles(self) -> "VehicleDriver":
        from .vehicles import VehicleDriver

        return VehicleDriver(self.scene)

    # Snapshots

    def snapshot(self) -> RapierSnapshot:
        return self.scene.rapier.snapshot()

    def adopt(self, world: World, earlier: "Simulation | None") -> bool:
        """Take the components as they stand to be what Rapier has. Returns False if their entities differ.

        `earlier` is the Simulation that the world had before it was restored.
        """
        if not self._rapier_sync.adopt(world, earlier._rapier_sync if earlier else None):
            return False
        self._joints.adopt(world)
        self._internal_edges.adopt(world, earlier._internal_edges if earlier else None)
        self._terrains.refresh()
        return True

    def renew_shapes(self, world: World) -> None:
        """Have the next sync fit every collider again, and lift what stands on ground that has risen."""
        self._rapier_sync.renew_shapes(world)
        self._terrains.refresh()
        self.needs_sync = True

    def clearances(self, world: World) -> Clearances:
        """How far the bodies are above the Terrains."""
        return self._terrains.clearances(world)

    def lift_to(self, saved: Clearances) -> None:
        """Have the next sync lift the bodies that had these clearances, and are now buried."""
        self._terrains.saved_clearances = saved

    def hidden_motion(self) -> list[Array] | None:
        """What Rapier carries into the next step and no component shows: sleep, and contacts' impulses."""
        bodies = self.scene.bodies
        sleep = [(body, bodies.is_sleeping(body)) for body in bodies.entities if bodies.is_dynamic(body)]
        if not sleep:
            return None
        return [
            np.array(sorted(sleep), float),
            np.array(sorted(self.scene.rapier.contacts.impulses()), float),
        ]

    # Telling Rapier of edits

    def note_components_changed(self, entities: Array) -> None:
        """These entities are gaining or losing a component of physics."""
        self._rapier_sync.note_components_changed(entities)
        self.needs_sync = True

    def sync(self, world: World) -> None:
        """Tell Rapier of every edit, for queries to see. It changes nothing if it is called again."""
        self._sync_edits(world, physics_columns(world))
        self.scene.queries.refresh()

    def _sync_edits(self, world: World, columns: PhysicsColumns) -> None:
        rapier_sync = self._rapier_sync
        rapier_sync.sync_edits(world, columns)
        moved_bodies = rapier_sync.moved_bodies  # Stopping carried bodies would replace this set.
        if rapier_sync.carried_bodies:
            self._stop_carried_bodies(world, columns)
        if lifted_rows := self._terrains.lift_buried_bodies(world, moved_bodies):
            rapier_sync.sync_own_moves(world, columns, np.array(lifted_rows))
        if self.scene.newly_placed:
            self._internal_edges.find_tiles(world)
        self._joints.sync(world, columns)
        self.needs_sync = False

    def _stop_carried_bodies(self, world: World, columns: PhysicsColumns) -> None:
        if stopped_rows := stop_carried_bodies(world, self.scene, self._rapier_sync.carried_bodies):
            self._rapier_sync.sync_own_moves(world, columns, np.array(stopped_rows))

    # A tick

    def step(self, world: World, physics: Physics, dt: float) -> None:
        """Run one tick. The package's docstring walks through it."""
        scene = self.scene
        scene.rapier.set_gravity(vec.of(physics.gravity))
        columns = physics_columns(world)
        if columns.body_table.count:
            advance_kinematic_bodies(world, columns, self._edits, dt)
            walk_dynamic_bodies(columns, dt)
        self._sync_edits(world, columns)
        if scene.rapier.is_idle and not (columns.character_count or columns.vehicle_count):
            send_contact_events(world, scene, columns.motions)
            return
        measure_platforms(world, columns, scene, dt)
        if columns.character_count:
            self._move_characters(world, columns, physics.gravity[1], dt)

        apply_forces(world, columns, scene)
        if columns.vehicle_count:
            self._vehicles.drive(world, physics.gravity, dt)
        stop_fast_bodies(world, columns, scene, dt)
        self._joints.recenter_wide_hinges(world)

        balls = find_rolling_balls(columns, dt)
        self._step_rapier(world, dt, may_roll_on_a_mesh=balls.does_any_turn and bool(scene.meshes))
        send_contact_events(world, scene, columns.motions)
        if balls.quick:
            lift_rolling_balls(world, scene, balls, physics.gravity, dt)
        self._read_back(world, columns)
        self._joints.break_strained(world, dt)
        self._raise_if_overflowed(world)

    def _move_characters(self, world: World, columns: PhysicsColumns, gravity: float, dt: float) -> None:
        rows = self._characters.move_all(world, columns, gravity, dt)
        self._rapier_sync.sync_own_moves(world, columns, rows)
        if self._rapier_sync.carried_bodies:
            self._stop_carried_bodies(world, columns)

    def _step_rapier(self, world: World, dt: float, *, may_roll_on_a_mesh: bool) -> None:
        """Rapier must not cluster a ball's contacts with a mesh under one normal, or each edge would turn it.

        Clustering is kept otherwise, since it spares a Terrain most of its calls to Python.
        """
        scene = self.scene
        hooks = _StepHooks(world, self._internal_edges, self._joints)
        try:
            scene.rapier.step(dt, hooks, clusters_contacts=not may_roll_on_a_mesh)
        finally:
            scene.platforms.clear()

    def _read_back(self, world: World, columns: PhysicsColumns) -> None:
        """Copy the results into the components, and put back what has gone through thin scenery."""
        scene = self.scene
        if not (scene.heightfields or scene.meshes):
            self._pose_reader.read_back(world, columns)
            return
        slots, starts = dynamic_body_positions(columns)
        self._pose_reader.read_back(world, columns)
        if scene.heightfields:
            self._terrains.catch_fallen_bodies(world, columns, slots, starts)
        if scene.meshes:
            catch_at_meshes(world, columns, scene, slots, starts)

    def _raise_if_overflowed(self, world: World) -> None:
        if body := self.scene.rapier.overflowed_body():
            name = describe(world, body)
            raise EngineError(
                f"the motion of {name} has overflowed; look for a force that grows with its speed"
            )


class _StepHooks:
    """What Rapier calls during a step, for the colliders that are flagged for it."""

    def __init__(self, world: World, internal_edges: InternalEdges, joints: JointSync) -> None:
        self._world = world
        self._internal_edges = internal_edges
        self._joints = joints

    def edit_contact(self, contact: ContactEdit) -> None:
        self._internal_edges.smooth_contact(self._world, contact)

    def passes_through(self, collider: int, body: int) -> bool:
        """A body passes through the scenery that it is joined to."""
        return (collider, body) in self._joints.joined_scenery
