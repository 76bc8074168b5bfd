"""Rapier's rigid bodies."""

from collections.abc import KeysView, Sequence
from operator import attrgetter
from typing import TypeAlias

import rapier3d as rp

from engine.kernels import Q4, V3

from ...records import DYNAMIC, FIXED, KINEMATIC
from .motions import Motions, read_motions
from .objects import IDENTITY, RapierObjects, as_pose
from .values import Pose

FreeAxes: TypeAlias = tuple[bool, bool, bool]

_BODY_TYPES = {
    DYNAMIC: rp.RigidBodyType.DYNAMIC,
    KINEMATIC: rp.RigidBodyType.KINEMATIC_POSITION_BASED,
    FIXED: rp.RigidBodyType.FIXED,
}
_INDEX = attrgetter("index")
_USUALLY_STILL = rp.RigidBodyActivation.active()
_ALWAYS_STILL = rp.RigidBodyActivation.active()
_ALWAYS_STILL.linear_threshold = 1e9
_ALWAYS_STILL.angular_threshold = 1e9
_ALWAYS_STILL.time_until_sleep = 1e-6


class RapierBodies:
    """Each method takes a body's entity. Vectors are in world space, and a spin is an angular velocity."""

    def __init__(self, objects: RapierObjects) -> None:
        self._objects = objects
        self._bodies = objects.bodies
        self.entities: KeysView[int] = objects.bodies.keys()
        """A live view. It has 0 once a joint has needed a body that stands for the world."""
        self._without_ccd: list[rp.RigidBody] = []
        self._drowsy: list[int] = []
        self.were_drowsy: list[int] = []
        """Those that were allowed to sleep in the last step."""

    # Adding, setting up and removing

    def add(self, entity: int, kind: int, pose: Pose) -> None:
        space = self._objects.space
        builder = rp.RigidBodyBuilder(_BODY_TYPES[kind]).position(rp.Isometry3(*pose)).user_data(entity)
        handle = space.add_body(builder)
        self._objects.note_body(entity, handle, space.rigid_bodies[handle])

    def remove(self, entity: int) -> None:
        """Remove its colliders first. Its joints go with it."""
        objects = self._objects
        handle = objects.body_handles.pop(entity)
        del objects.bodies[entity]
        del objects.body_entities[handle.index]
        objects.revision += 1
        objects.space.remove_body(handle)

    def set_kind(self, entity: int, kind: int) -> None:
        body = self._bodies[entity]
        body.body_type = _BODY_TYPES[kind]
        body.ccd_enabled = kind == DYNAMIC
        body.allow_fast_rotation = True

    def set_forces(self, entity: int, *, gravity_scale: float, drag: float, angular_drag: float) -> None:
        """Set the forces that act on it in every step."""
        body = self._bodies[entity]
        body.gravity_scale = gravity_scale
        body.linear_damping = drag
        body.angular_damping = angular_drag

    def set_free_axes(self, entity: int, *, turning: FreeAxes, moving: FreeAxes) -> None:
        body = self._bodies[entity]
        body.enabled_rotations = turning
        body.enabled_translations = moving

    def set_own_mass(self, entity: int, mass: float) -> None:
        """Give it this mass besides that of its colliders, and work out its inertia again."""
        body = self._bodies[entity]
        body.set_additional_mass(mass, not body.is_fixed)
        body.recompute_mass_properties_from_colliders(self._objects.collider_set)

    # Reading

    def is_dynamic(self, entity: int) -> bool:
        return self._bodies[entity].is_dynamic

    def is_kinematic(self, entity: int) -> bool:
        return self._bodies[entity].is_kinematic

    def is_sleeping(self, entity: int) -> bool:
        return self._bodies[entity].is_sleeping

    def is_about_to_glide(self, entity: int) -> bool:
        """Whether it is kinematic, and has been given another pose for the end of the next step."""
        body = self._bodies[entity]
        return body.is_kinematic and not body.next_position.bitwise_equal(body.position)

    def colliders(self, entity: int) -> list[int]:
        colliders = self._objects.collider_set
        return [colliders[handle].user_data for handle in self._bodies[entity].colliders]

    def mass(self, entity: int) -> float:
        return self._bodies[entity].mass

    def position(self, entity: int) -> V3:
        return self._bodies[entity].translation.to_tuple()

    def pose(self, entity: int) -> Pose:
        return as_pose(self._bodies[entity].position)

    def next_pose(self, entity: int) -> Pose:
        """Where a kinematic body will be after the next step."""
        return as_pose(self._bodies[entity].next_position)

    def center_of_mass(self, entity: int) -> V3:
        """It lags behind a body that has just been put somewhere."""
        return self._bodies[entity].center_of_mass.to_tuple()

    def present_center_of_mass(self, entity: int) -> V3:
        body = self._bodies[entity]
        center: V3 = (body.position * body.local_center_of_mass).to_tuple()
        return center

    def velocity(self, entity: int) -> V3:
        return self._bodies[entity].linvel.to_tuple()

    def spin(self, entity: int) -> V3:
        return self._bodies[entity].angvel.to_tuple()

    def frame_on(self, entity: int, pose: Pose) -> Pose:
        """A pose in the world, in the space that the body is about to have."""
        body_pose = self._bodies[entity].next_position if entity else IDENTITY
        return as_pose(body_pose.inverse() * rp.Isometry3(*pose))

    def awake(self) -> list[int]:
        """The dynamic and kinematic bodies that are not asleep."""
        space = self._objects.space
        if len(space.islands) == len(self._bodies):  # Then they need not be asked for one by one.
            return list(self._bodies)
        return list(map(self._objects.body_entities.__getitem__, map(_INDEX, space.active_bodies())))

    def motions(self, entities: Sequence[int]) -> Motions:
        return read_motions(list(map(self._bodies.__getitem__, entities)))

    # Moving

    def put(self, entity: int, pose: Pose) -> None:
        """Move it at once, so that it pushes nothing on the way."""
        self._bodies[entity].position = rp.Isometry3(*pose)
        self._objects.are_queries_stale = True

    def nudge_to(self, entity: int, position: V3) -> None:
        """Move it at once, by so little or so near a step that queries need not follow."""
        self._bodies[entity].translation = rp.Vec3(*position)

    def glide(self, entity: int, position: V3, rotation: Q4 | None) -> None:
        """Have a kinematic body go there during the next step, pushing what is in the way. It wakes."""
        body = self._bodies[entity]
        if rotation is None:
            body.set_next_kinematic_translation(position)
        else:
            body.set_next_kinematic_position(rp.Isometry3(position, rotation))
        body.wake_up()

    def set_velocity(self, entity: int, velocity: V3) -> None:
        self._bodies[entity].linvel = rp.Vec3(*velocity)

    def set_spin(self, entity: int, spin: V3) -> None:
        self._bodies[entity].angvel = rp.Vec3(*spin)

    def wake(self, entity: int) -> None:
        self._bodies[entity].wake_up()

    def apply_impulse(self, entity: int, impulse: V3, at: V3 | None = None) -> None:
        if at is None:
            self._bodies[entity].apply_impulse(impulse)
        else:
            self._bodies[entity].apply_impulse_at_point(impulse, at)

    # For one step

    def add_loads(self, entity: int, force: V3, torque: V3, impulse: V3, angular_impulse: V3) -> None:
        """Push and twist it during the next step, and strike it now. It wakes."""
        body = self._bodies[entity]
        body.add_force(force)
        body.add_torque(torque)
        body.apply_impulse(impulse)
        body.apply_torque_impulse(angular_impulse)
        self._objects.pushed.append(body)

    def suspend_ccd(self, entity: int) -> None:
        """Turn its continuous collision detection off for the next step."""
        body = self._bodies[entity]
        body.ccd_enabled = False
        self._without_ccd.append(body)

    def allow_sleep(self, entity: int) -> None:
        """Have it count as still. Rapier's own `sleep` makes the bodies that it touches explode."""
        _set_sleep_rules(self._bodies[entity], _ALWAYS_STILL)
        self._drowsy.append(entity)

    def end_step(self) -> None:
        """Take back what was asked for one step."""
        for body in self._without_ccd:
            body.ccd_enabled = True
        for body in self._objects.pushed:
            body.reset_forces(False)
            body.reset_torques(False)
        for entity in self._drowsy:
            _set_sleep_rules(self._bodies[entity], _USUALLY_STILL)
        self.were_drowsy = self._drowsy
        self._drowsy = []
        self._without_ccd = []
        self._objects.pushed = []


def _set_sleep_rules(body: rp.RigidBody, rules: rp.RigidBodyActivation) -> None:
    activation = body.activation
    activation.linear_threshold = rules.linear_threshold
    activation.angular_threshold = rules.angular_threshold
    activation.time_until_sleep = rules.time_until_sleep
    body.activation = activation
