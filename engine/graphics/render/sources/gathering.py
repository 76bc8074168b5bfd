"""Asking every source what there is to draw, and keeping the answer for as long as nothing changes."""

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.world import World
from engine.graphics.render.sources.draw_list import DrawList, DrawRequest
from engine.graphics.render.sources.draws import Draws
from engine.graphics.render.sources.gizmos import draw_gizmos
from engine.graphics.render.sources.meshes import draw_meshes
from engine.graphics.render.sources.scene_changes import SceneChanges
from engine.graphics.render.sources.sorting import sort_draws
from engine.graphics.render.sources.sprites import draw_decals, draw_particles, draw_sprites
from engine.maths.vec import Array

_BUILT_IN_SOURCES = (draw_meshes, draw_sprites, draw_particles, draw_decals)
"""These write whole columns straight into the list. They are steady, in the sense of `add_draws`."""


def begin_picture(world: World, moved: bool) -> None:
    """Find out what has changed, before any list is gathered. `moved` is whether any drawn pose has."""
    service(world, SceneChanges).update(world, moved)


class DrawGatherer:
    """Keeps the DrawList of one camera, shadow cascade or lamp up to date."""

    def __init__(self) -> None:
        self.list = DrawList()
        self._draws = Draws(self.list)
        self._made_for: object = None
        """The state of the scene and the request that the list shows. None if it must be made afresh."""
        self._steady_lines: list[tuple[Array, tuple[float, ...]]] = []

    def gather(self, world: World, request: DrawRequest) -> bool:
        """Returns false if nothing has changed but lines, so that the draws stand as they were."""
        draw_list = self.list
        draw_list.world = world
        draw_list.request = request
        draw_list.lines = []
        draw_list.queued = []
        sources = internals(world).draw_sources.items
        draw_gizmos(draw_list)
        for source, is_steady in sources:
            if not is_steady:
                source(self._draws)

        eye, planes, pixel_size = request.volume
        state = (
            service(world, SceneChanges).state,
            len(sources),
            eye,
            planes.tobytes(),
            pixel_size,
            request[1:],
        )
        has_unsteady_draws = bool(draw_list.queued)
        if state == self._made_for and not has_unsteady_draws:
            draw_list.lines += self._steady_lines
            return False

        self._made_for = None  # It stays so if a source raises.
        draw_list.clear()
        for built_in_source in _BUILT_IN_SOURCES:
            built_in_source(draw_list)
        first_steady_line = len(draw_list.lines)
        for source, is_steady in sources:
            if is_steady:
                source(self._draws)
        self._steady_lines = draw_list.lines[first_steady_line:]
        draw_list.add_queued()
        sort_draws(draw_list)
        if not has_unsteady_draws:
            self._made_for = state
        return True
