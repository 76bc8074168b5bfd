"""One world's Rapier world, and a tick of it."""

from types import SimpleNamespace

import numpy as np
import rapier3d as rp

from engine.compiler.runtime.arrays import distinct
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.propagation import find_stirred
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.features.physics.bodies import walk_dynamic_bodies
from engine.features.physics.components import Character, Physics, RigidBody
from engine.features.physics.solver import poses
from engine.features.physics.solver.bullets import stop_bullets
from engine.features.physics.solver.carrying import stop_carried_bodies
from engine.features.physics.solver.characters import move_characters
from engine.features.physics.solver.contacts import report
from engine.features.physics.solver.grounds import Grounds
from engine.features.physics.solver.internal_edges import InternalEdges
from engine.features.physics.solver.joints import Joints
from engine.features.physics.solver.rapier_sync import FLOAT32_REACH, RapierSync
from engine.features.physics.solver.rolling import lift_rolling_balls, may_roll_on_a_mesh
from engine.features.physics.solver.tunnelling import catch_at_meshes
from engine.features.physics.solver.vehicles import drive
from engine.features.physics.vehicle import Vehicle
from engine.maths import vec
from engine.maths.vec import Array
from engine.plugin import describe

TOP_SPEED = 10_000.0
_VERSION = ".".join(rp.__version__.split(".")[:2])
_PUSHES = ("_force", "_torque", "_impulse", "_off_centre", "_moment", "_force_off_centre", "_force_moment")


class Simulation:
    def __init__(self, state: tuple[str, bytes] | None) -> None:
        version, snapshot = state or (_VERSION, b"")
        if version != _VERSION:
            raise ValueError(f"its physics is from Rapier {version}")
        try:
            self.space = rp.PhysicsWorld.restore(snapshot) if state else rp.PhysicsWorld((0.0, -9.81, 0.0))
        except Exception as error:  # Rapier has its own error classes
            raise ValueError(f"its physics can't be read: {error}") from None
        self.space.set_num_threads(1)
        self.space.integration_parameters.normalized_max_linear_velocity = TOP_SPEED
        # At Rapier's own stiffness, a bullet faster than 400 m/s sinks through a thin wall that it has hit.
        self.space.integration_parameters.static_contact_softness = rp.SpringCoefficients(600.0, 10.0)
        self.space.integration_parameters.warmstart_joints = True
        self._events = rp.ChannelEventCollector()
        self.space.event_handler = self._events  # type: ignore[assignment]
        self.mirror = RapierSync(self.space)
        self._joints = Joints(self.mirror)
        self._grounds = Grounds(self.mirror)
        self._seams = InternalEdges(self.mirror, self._grounds)
        self._awake = poses.Awake(self.mirror)
        self.behind = True
        """Whether a query in this tick must `sync` first."""

    def adopt(self, world: World) -> bool:
        """Take the components as they stand to be what Rapier has, unless it has other entities."""
        if not self.mirror.adopt(world):
            return False
        self._joints.adopt(world)
        self._seams.measure(world)
        self._grounds.note()
        return True

    def snapshot(self) -> tuple[str, bytes]:
        return _VERSION, self.space.snapshot()

    def hidden_motion(self) -> list[Array] | None:
        """What Rapier carries into the next step and no component shows: sleep, and contacts' impulses."""
        space = self.space
        bodies = [(body.user_data, body.is_sleeping) for _, body in space.rigid_bodies if body.is_dynamic]
        contacts = [
            (*sorted((first.user_data, second.user_data)), impulse)
            for pair in space.narrow_phase.contact_pairs()
            if (impulse := pair.total_impulse_magnitude())
            and (first := space.colliders.get(pair.collider1))
            and (second := space.colliders.get(pair.collider2))
        ]
        return [np.array(sorted(each), float) for each in (bodies, contacts)] if bodies else None

    def sync(self, world: World) -> None:
        """Pass on every edit, for queries to see. It changes nothing if it is called again."""
        self._pass_on(world)
        self.mirror.queries()

    def step(self, world: World, state: Physics, dt: float) -> None:
        space, mirror = self.space, self.mirror
        if not np.array_equal(np.float32(state.gravity), space.gravity.to_tuple()):
            space.gravity = rp.Vec3(*state.gravity)
            space.wake_up_all()
        space.integration_parameters.dt = dt
        poses.coast(world, dt)
        walk_dynamic_bodies(world, dt)
        self._pass_on(world)
        self._time_platforms(world, dt)
        if column_table(world, Character).count:
            move_characters(world, mirror, state.gravity[1], dt)
            self._pass_on_poses(world)
        pushed = self._push(world)
        if column_table(world, Vehicle).count:
            pushed += drive(world, mirror, state.gravity, dt)
        unswept = stop_bullets(world, mirror, dt)
        self._joints.follow_wide_hinges(world)
        space.integration_parameters.contact_clustering = not may_roll_on_a_mesh(world, mirror)
        self._solve(world)
        for body in unswept:
            body.ccd_enabled = True
        for body in pushed:
            body.reset_forces(False)
            body.reset_torques(False)
        report(world, mirror, self._events.drain_collision_events())
        lift_rolling_balls(world, mirror, vec.length(state.gravity), dt)
        before = self._grounds.places(world) if mirror.terrains or mirror.meshes else None
        poses.read_back(world, mirror, self._awake)
        if before is not None and mirror.terrains:
            self._grounds.catch_fallers(world, before)
        if before is not None and mirror.meshes:
            catch_at_meshes(world, mirror, *before)
        self._joints.break_strained(world, dt)
        for handle in space.quarantine.bodies:
            name = describe(world, mirror.views[handle.index].user_data)
            raise EngineError(
                f"the motion of {name} has overflowed; look for a force that grows with its speed"
            )

    def _pass_on(self, world: World) -> None:
        find_stirred(world)
        self.mirror.find_edits(world)
        self._pass_on_poses(world)
        if self._grounds.lift_bodies(world):
            find_stirred(world)
            self.mirror.pass_on(world)
        if self.mirror.placed:
            self._seams.find(world)
        self._joints.sync(world)
        self.behind = False

    def _pass_on_poses(self, world: World) -> None:
        self.mirror.pass_on(world)
        if self.mirror.carried and stop_carried_bodies(world, self.mirror):
            edited = self.mirror.edited
            find_stirred(world)
            self.mirror.pass_on(world)
            self.mirror.edited = edited

    def _solve(self, world: World) -> None:
        space, apart = self.space, self._joints.apart

        def meets(pair: rp.PairFilterContext) -> rp.SolverFlags | None:
            ends = (pair.collider1, pair.rigid_body2), (pair.collider2, pair.rigid_body1)
            joined = any(
                b and (pair.colliders[c].user_data, pair.bodies[b].user_data) in apart for c, b in ends
            )
            return None if joined else rp.SolverFlags.COMPUTE_IMPULSES

        space.physics_hooks = SimpleNamespace(
            modify_solver_contacts=lambda contact: self._seams.mend(world, contact), filter_contact_pair=meets
        )
        try:
            space.step()
        finally:
            space.physics_hooks, self.mirror.stale = None, False
            self.mirror.platforms.clear()

    def _time_platforms(self, world: World, dt: float) -> None:
        """Note how fast each kinematic body is about to go, and forget those that are not."""
        table, mirror = column_table(world, RigidBody), self.mirror
        table["sweep"][: table.end] = 0
        table["spin"][: table.end] = 0
        for entity in [*mirror.platforms]:
            body = mirror.body(entity)
            if body.is_kinematic and not body.next_position.bitwise_equal(body.position):
                slot = table.slot_at[internals(world).store.rows.directory.row_of(entity)]
                table["sweep"][slot], table["spin"][slot] = mirror.platform_motion(entity, dt)
            else:
                mirror.platforms.remove(entity)

    def _push(self, world: World) -> list[rp.RigidBody]:
        table, pushed = column_table(world, RigidBody), []
        columns = [table[name][: table.end] for name in _PUSHES]
        used = [np.flatnonzero(column != 0) // 3 for column in columns if column.view(np.int64).any()]
        if not used:
            return []
        slots = distinct(np.concatenate(used))
        entities = internals(world).store.rows.ids[table.row_of[slots]]
        for entity, slot in sorted(zip(entities.tolist(), slots.tolist(), strict=True)):
            pushes = [vec.of(column[slot]) for column in columns]
            for column in columns:
                column[slot] = 0
            if not entity:
                continue
            if not all(abs(number) < FLOAT32_REACH for push in pushes for number in push):
                require(
                    False, f"a force or impulse on {describe(world, entity)} is not finite, or is too large"
                )
            force, torque, impulse, off_centre, moment, force_off_centre, force_moment = pushes
            body = self.mirror.body(entity)
            centre = body.center_of_mass.to_tuple()
            body.add_force(force)
            body.add_torque(vec.add(torque, vec.sub(force_moment, vec.cross(centre, force_off_centre))))
            body.apply_impulse(impulse)
            body.apply_torque_impulse(vec.sub(moment, vec.cross(centre, off_centre)))
            pushed.append(body)
        return pushed
