"""One of Rapier's worlds: its parts, its step and its snapshots."""

import struct
from functools import cache
from typing import TypeAlias

import rapier3d as rp

from engine.kernels import V3, Array

from .bodies import RapierBodies
from .cars import CarBodies
from .colliders import RapierColliders
from .contacts import ContactHooks, RapierContacts, RapierHooks
from .joints import RapierJoints
from .large_shapes import LargeShapes, StoredShapes
from .objects import RapierObjects
from .probes import CharacterProbe
from .queries import RapierQueries

RapierSnapshot: TypeAlias = tuple[str, bytes, StoredShapes, bool] | tuple[str, bytes]
"""Rapier's version, and its own snapshot, which only that version can read.

Then come the large shapes, and whether a collider was edited after the last step. Older saves lack those.
"""

_VERSION = ".".join(rp.__version__.split(".")[:2])
_TOP_SPEED = 10_000.0
_SCENERY_SOFTNESS = (600.0, 10.0)
"""A frequency and a damping ratio. At Rapier's own, a bullet over 400 m/s sinks through a thin wall."""
_FEW_AWAKE = 32
_MANY_AWAKE = 48
"""Rapier gets a thread of its own above this many awake bodies, and loses it again at the count before."""


class RapierWorld:
    """Its results are the same on any count of threads."""

    def __init__(self, snapshot: RapierSnapshot | None, earlier: "RapierWorld | None") -> None:
        """It raises ValueError for a snapshot that can't be read. `earlier` lends it large shapes."""
        space = _restore(snapshot) if snapshot else rp.PhysicsWorld((0.0, -9.81, 0.0))
        parameters = space.integration_parameters
        parameters.normalized_max_linear_velocity = _TOP_SPEED
        parameters.static_contact_softness = rp.SpringCoefficients(*_SCENERY_SOFTNESS)
        parameters.warmstart_joints = True
        self._space = space
        self._has_own_thread = False
        self._gravity: V3 | None = None
        """As it was last given, before rounding."""
        self._objects = RapierObjects(space)
        self._large_shapes = LargeShapes(self._objects)
        if snapshot:
            self._restore_shapes(snapshot, earlier)
        self.substeps: int = parameters.num_solver_iterations
        self.bodies = RapierBodies(self._objects)
        self.colliders = RapierColliders(self._objects, self._large_shapes)
        self.joints = RapierJoints(self._objects)
        self.contacts = RapierContacts(self._objects)
        self.queries = RapierQueries(self._objects)

    def _restore_shapes(self, snapshot: RapierSnapshot, earlier: "RapierWorld | None") -> None:
        shapes: StoredShapes = ()
        has_collider_edits = True
        if len(snapshot) != 2:
            _, _, shapes, has_collider_edits = snapshot
        self._objects.has_collider_edits = has_collider_edits
        try:
            self._large_shapes.restore(shapes, earlier._large_shapes if earlier else None)
        except Exception as error:  # Rapier has its own error classes.
            raise ValueError(f"its shapes can't be read: {error}") from None

    def snapshot(self) -> RapierSnapshot:
        with self._large_shapes.left_out() as shapes:
            return _VERSION, self._space.snapshot(), shapes, self._objects.has_collider_edits

    @property
    def is_idle(self) -> bool:
        """Whether a step would change nothing, as there is no body and no collider has been edited."""
        return not (self._objects.bodies or self._objects.has_collider_edits)

    def set_gravity(self, gravity: V3) -> None:
        """If that changes it, every body wakes."""
        if gravity == self._gravity:
            return
        self._gravity = gravity
        rounded = rp.Vec3(*gravity)
        if rounded.to_tuple() != self._space.gravity.to_tuple():
            self._space.gravity = rounded
            self._space.wake_up_all()

    def step(self, dt: float, hooks: ContactHooks, *, clusters_contacts: bool) -> None:
        """With `clusters_contacts`, the contacts with neighbouring triangles share one normal."""
        space = self._space
        parameters = space.integration_parameters
        parameters.dt = dt
        parameters.contact_clustering = clusters_contacts
        self._choose_thread()
        space.physics_hooks = RapierHooks(hooks)
        try:
            space.step()
        finally:
            space.physics_hooks = None
            self._objects.are_queries_stale = False
        self._objects.has_collider_edits = False
        self.bodies.end_step()

    def _choose_thread(self) -> None:
        """A small step runs on the calling thread, and a large one on one thread of its own.

        Handing a step over and back costs more than a small one does, and milliseconds on a busy machine.
        With no thread of its own, Rapier hands on few stages of a small step, but all those of a large one.
        """
        limit = _FEW_AWAKE if self._has_own_thread else _MANY_AWAKE
        needs_own_thread = len(self._space.islands) > limit
        if needs_own_thread != self._has_own_thread:
            self._space.set_num_threads(1 if needs_own_thread else None)
            self._has_own_thread = needs_own_thread

    def overflowed_body(self) -> int:
        """A body whose numbers the last step left no longer finite, or 0."""
        handles = self._space.quarantine.bodies
        return self._objects.body_entities[handles[0].index] if handles else 0

    def character_probe(self, entity: int, skin: float) -> CharacterProbe:
        """For an entity that has both a body and a collider."""
        return CharacterProbe(self._objects, entity, skin)

    def car_bodies(self, entities: list[int]) -> CarBodies:
        return CarBodies(self._objects, entities)

    def outlines(self) -> Array:
        """Lines around every collider and joint, with the shape (N, 2, 3)."""
        space = self._space
        pipeline = rp.DebugRenderPipeline(rp.DebugRenderMode.COLLIDER_SHAPES | rp.DebugRenderMode.JOINTS)
        joints = space.impulse_joints, space.multibody_joints
        lines, _, _ = pipeline.render_to_arrays(
            space.rigid_bodies, space.colliders, *joints, space.narrow_phase
        )
        outlines: Array = lines.reshape(-1, 2, 3)
        return outlines


def _restore(snapshot: RapierSnapshot) -> rp.PhysicsWorld:
    version, data = snapshot[:2]
    if version != _VERSION:
        raise ValueError(f"its physics is from Rapier {version}")
    try:
        space = rp.PhysicsWorld.restore(data)
    except Exception as error:  # Rapier has its own error classes.
        raise ValueError(f"its physics can't be read: {error}") from None
    if not data.endswith(_no_soft_bodies()) or len(space.soft_bodies):
        raise ValueError("its physics has soft bodies, which no game can make")
    # No game chooses these, and a damaged count of iterations would make a step hang or abort.
    parameters = rp.IntegrationParameters()
    parameters.dt = space.integration_parameters.dt
    space.integration_parameters = parameters
    return space


@cache
def _no_soft_bodies() -> bytes:
    """How a snapshot ends. After the gravity come only the soft bodies, whose count a step would trust."""
    gravity = (1.0, 2.0, 3.0)
    empty: bytes = rp.PhysicsWorld(gravity).snapshot()
    return empty.rpartition(struct.pack("<3f", *gravity))[2]
