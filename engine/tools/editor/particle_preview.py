"""The particles of the scene's emitters, although the preview is never ticked."""

import math

import numpy as np

from engine import Emitter, Transform, World
from engine.ecs.extensions import remove_resource
from engine.ecs.reflect.fields import fields_of
from engine.ecs.tables import members
from engine.graphics.components.particles import Particles, simulate_particles
from engine.maths import affine
from engine.tools.editor.session import EditSession

_STEP_SECONDS = 1 / 30
_MAX_WARM_UP_SECONDS = 6.0
_MAX_FRAME_SECONDS = 0.1
_PLAY_SECONDS = 10.0
"""They move for so long after an emitter is selected or edited, and then stand still, so the editor rests."""
_STILL_BURST_AGE = 0.35
"""A burst is first shown at this share of its lifetime."""
_BURST_REST_SECONDS = 0.3


class ParticlePreview:
    """Copies of the emitters run in a world of their own, since running uses up a burst and can despawn.

    The preview is given only the Particles resource.
    """

    def __init__(self, session: EditSession) -> None:
        self._session = session
        self._world: World | None = None
        self._copies: dict[int, int] = {}
        """For each of the preview's emitters, its copy."""
        self._fields: dict[int, dict[str, object]] = {}
        self._until_burst: dict[int, float] = {}
        """For each emitter that has a burst, the seconds until it is sent out again."""
        self._read_for: object = None
        self._contents: object = None
        self._selection: list[str] = []
        self._play_seconds_left = 0.0

    def update(self, seconds: float, *, is_shown: bool) -> None:
        session = self._session
        state = (session.preview, session.preview.version, session.hidden_entities, is_shown)
        if state != self._read_for or session.selection is not self._selection:
            self._selection = session.selection
            if state != self._read_for:
                self._read_for = state
                self._read_emitters(is_shown)
            self._play_seconds_left = _PLAY_SECONDS if self._has_selected_emitter() else 0.0
        if self._world is not None and self._play_seconds_left > 0 and seconds > 0:
            self._play_seconds_left -= seconds
            self._follow_poses(self._world)
            self._step(self._world, min(seconds, _MAX_FRAME_SECONDS))

    def _has_selected_emitter(self) -> bool:
        if not self._copies:
            return False
        preview = self._session.preview
        selected = preview.entities_of(preview.with_descendants(self._selection))
        return not self._copies.keys().isdisjoint(selected)

    def _read_emitters(self, is_shown: bool) -> None:
        """Start afresh, unless the emitters are just as they were."""
        source = self._session.world
        entities = members(source, Emitter).entities.tolist() if is_shown else []
        names = [name for name in fields_of(Emitter) if not name.startswith("_")]
        self._fields = {}
        for entity in sorted(set(entities) - self._session.hidden_entities):
            emitter = source.get(entity, Emitter)
            self._fields[entity] = {name: _copy_of(getattr(emitter, name)) for name in names}
        matrices = [source.world_matrix(entity).tobytes() for entity in self._fields]
        contents = (source, self._fields, matrices)
        if contents != self._contents:
            self._contents = contents
            self._restart()

    def _restart(self) -> None:
        source = self._session.world
        self._copies = {}
        self._until_burst = {}
        self._world = None
        remove_resource(source, Particles)
        if not self._fields:
            return
        world = self._world = World()
        source.make_current()
        lifetimes = {entity: source.get(entity, Emitter).lifetime for entity in self._fields}
        warm_up_seconds = min(max(lifetimes.values()), _MAX_WARM_UP_SECONDS)
        for entity, fields in self._fields.items():
            copy = Emitter(**fields | {"burst": 0, "once": False})  # type: ignore[arg-type]
            self._copies[entity] = world.spawn(Transform(), copy)
            if fields["burst"]:
                self._until_burst[entity] = warm_up_seconds - lifetimes[entity] * _STILL_BURST_AGE
        self._follow_poses(world)
        for _ in range(math.ceil(warm_up_seconds / _STEP_SECONDS)):
            self._step(world, _STEP_SECONDS)
        source.add_resource(world.resource(Particles))

    def _follow_poses(self, world: World) -> None:
        matrices = self._session.world.world_matrices(list(self._copies))
        for copy, matrix in zip(self._copies.values(), matrices, strict=True):
            transform = world.get(copy, Transform)
            transform.position = matrix[3, :3]
            transform.rotation = affine.rotation(affine.of(matrix))

    def _step(self, world: World, seconds: float) -> None:
        for entity in self._until_burst:
            self._until_burst[entity] -= seconds
            if self._until_burst[entity] <= 0:
                original = self._session.world.get(entity, Emitter)
                world.get(self._copies[entity], Emitter).burst = original.burst
                self._until_burst[entity] = original.lifetime + _BURST_REST_SECONDS
        simulate_particles(world, seconds)


def _copy_of(value: object) -> object:
    """A vector of a column component is a view, which can neither be kept nor compared."""
    return tuple(value.tolist()) if isinstance(value, np.ndarray) else value
