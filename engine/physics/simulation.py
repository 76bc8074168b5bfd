"""One world's Rapier world, and a tick of it."""

import numpy as np
import rapier3d as rp

from engine.core.world import column_table, members, rows_of
from engine.errors import require
from engine.maths import quat, vec
from engine.maths.vec import Array
from engine.physics.changes import describe_bodies
from engine.physics.characters import move_characters
from engine.physics.components import ContactBegan, ContactEnded, Contacts, Physics, RigidBody
from engine.physics.mirror import Mirror
from engine.plugin import describe
from engine.transform.chain import poses_of
from engine.transform.transform import Transform
from engine.transform.world import World

TOP_SPEED = 10_000.0
_VERSION = ".".join(rp.__version__.split(".")[:2])
_PUSHES = ("_force", "_torque", "_impulse", "_off_centre", "_moment")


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
        self._events = rp.ChannelEventCollector()
        self.space.event_handler = self._events  # type: ignore[assignment]
        self.mirror = Mirror(self.space)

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
        if self.mirror.sync(world):
            self.space.update_query_pipeline()

    def step(self, world: World, state: Physics, dt: float) -> None:
        space = self.space
        if not np.array_equal(np.float32(state.gravity), space.gravity.to_tuple()):
            space.gravity = rp.Vec3(*state.gravity)
            space.wake_up_all()
        space.integration_parameters.dt = dt
        _coast(world, dt)
        self.sync(world)
        if move_characters(world, self.mirror, state.gravity[1], dt):
            self.mirror.sync(world)
        pushed = self._push(world)
        was_awake = space.active_bodies()
        space.step()
        for body in pushed:
            body.reset_forces(False)
            body.reset_torques(False)
        self._read_back(world, {*was_awake, *space.active_bodies()})
        self._report(world, world.resource(Contacts))

    def _push(self, world: World) -> list[rp.RigidBody]:
        table, entities, _, slots = members(world, RigidBody)
        pushes = np.stack([table[name][slots] for name in _PUSHES], axis=1)
        pushed = []
        for i in np.flatnonzero(pushes.any(axis=(1, 2))).tolist():
            force, torque, impulse, off_centre, moment = map(tuple, pushes[i].tolist())
            for name in _PUSHES:
                table[name][slots[i]] = 0
            entity = entities.item(i)
            require(
                np.isfinite(pushes[i]).all(),
                f"a force or impulse on {describe(world, entity)} is not finite",
            )
            body = self.space.rigid_bodies[self.mirror.bodies[entity]]
            body.add_force(force)
            body.add_torque(torque)
            body.apply_impulse(impulse)
            body.apply_torque_impulse(vec.sub(moment, vec.cross(vec.of(body.center_of_mass), off_centre)))
            pushed.append(body)
        return pushed

    def _read_back(self, world: World, awake: set[rp.RigidBodyHandle]) -> None:
        """Rapier gives poses one body at a time, so only those that are awake are read."""
        (table, everyone, rows, _), bodies = members(world, RigidBody), self.space.rigid_bodies
        poses = poses_of(column_table(world, Transform))
        # A body under a parent is read even asleep, since it stays put when that parent is a body that moves.
        awake |= {self.mirror.bodies[e] for e in everyone[poses.parent[rows] != 0].tolist()}
        moving = [body for body in map(bodies.get, awake) if body and body.is_dynamic]
        if not moving:
            return
        values = np.array(
            [
                (
                    *b.translation.to_tuple(),
                    *b.rotation.quaternion,
                    *b.linvel.to_tuple(),
                    *b.angvel.to_tuple(),
                )
                for b in moving
            ]
        )
        entities = np.array([body.user_data for body in moving])
        moved = rows_of(world, entities)
        slots = table.slots(moved)
        table["velocity"][slots], table["angular_velocity"][slots] = values[:, 7:10], values[:, 10:]
        plain = (poses.parent[moved] == 0) & (poses.scale[moved, 1:] > 0).all(axis=1)
        poses.position[moved[plain]], poses.rotation[moved[plain]] = values[plain, :3], values[plain, 3:7]
        for i in sorted(np.flatnonzero(~plain).tolist(), key=lambda i: _depth(world, entities.item(i))):
            transform = world.get(entities.item(i), Transform)
            transform.world_position, transform.world_rotation = values[i, :3], values[i, 3:7]
            flips = np.sign(transform.scale[1:])  # a negative Y or Z scale is a half turn to Rapier
            transform.rotation = quat.then(
                quat.looking((0, 0, -flips[1]), (0, flips[0], 0), quat.IDENTITY), quat.of(transform.rotation)
            )
        table["known"][slots] = describe_bodies(world, moved)

    def _report(self, world: World, state: Contacts) -> None:
        changes = []
        for event in self._events.drain_collision_events():
            first, second = (
                self.space.colliders.get(event.collider1),
                self.space.colliders.get(event.collider2),
            )
            if first and second:
                changes.append(
                    (
                        min(first.user_data, second.user_data),
                        max(first.user_data, second.user_data),
                        event.started,
                    )
                )
        began = {(a, b) for a, b, started in changes if started}
        for pair in state.parted:
            if pair in began:  # its collider was only made anew, as when it changes size
                state.touching.add(pair)
            else:
                world.emit(ContactEnded(*pair))
        state.parted = []
        for a, b, started in sorted(changes, key=lambda change: change[:2]):
            if started != ((a, b) in state.touching):
                state.touching ^= {(a, b)}
                world.emit(ContactBegan(a, b) if started else ContactEnded(a, b))


def _coast(world: World, dt: float) -> None:
    """Move the kinematic bodies that have a velocity."""
    table, entities, _, slots = members(world, RigidBody)
    kinematic = table.pools["kind"].where(table["kind"][slots], "kinematic")
    entities, slots = entities[kinematic], slots[kinematic]
    coasting = table["velocity"][slots].any(axis=1) | table["angular_velocity"][slots].any(axis=1)
    for entity, slot in zip(entities[coasting].tolist(), slots[coasting].tolist(), strict=True):
        transform, spin = world.get(entity, Transform), vec.of(table["angular_velocity"][slot])
        transform.move(table["velocity"][slot] * dt, "world")
        if any(spin):
            transform.turn(spin, vec.length(spin) * dt, "world")


def _depth(world: World, entity: int) -> int:
    depth = 0
    while entity := world.parent_of(entity) or 0:
        depth += 1
    return depth
