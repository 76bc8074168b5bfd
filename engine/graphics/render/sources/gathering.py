"""Asking every source what there is to draw, and keeping the answer for as long as nothing changes."""

from typing import TYPE_CHECKING

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.tables import table_of
from engine.ecs.world import World
from engine.graphics.components.batches import EntityBatches, shown_batches
from engine.graphics.components.trails import Trail
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.draws import Draws, draws_for_each_volume
from engine.graphics.render.sources.gizmos import draw_gizmos
from engine.graphics.render.sources.meshes import draw_meshes
from engine.graphics.render.sources.queued import QueuedInstances, place_queued
from engine.graphics.render.sources.scene_changes import SceneChanges
from engine.graphics.render.sources.sorting import sort_draws
from engine.graphics.render.sources.sprites import draw_decals, draw_particles, draw_sprites
from engine.graphics.render.sources.volumes import CAMERA, CullingVolumes
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.graphics.render.sources.batches import BatchDrawer


def begin_picture(world: World, moved: bool) -> None:
    """Find out what has changed, before any list is gathered. `moved` is whether any drawn pose has."""
    service(world, SceneChanges).update(world, moved)


class DrawGatherer:
    """Keeps the DrawList of one camera in one world up to date."""

    def __init__(self) -> None:
        self.list = DrawList()
        self._made_for: object = None
        """The state of the scene and of the volumes that the list shows. None if it must be made afresh."""
        self._steady_lines: list[tuple[Array, tuple[float, ...]]] = []
        self._batch_drawer: BatchDrawer | None = None

    def gather(self, world: World, volumes: CullingVolumes) -> bool:
        """Returns false if nothing has changed but lines, so that the draws stand as they were."""
        draw_list = self.list
        draw_list.world = world
        draw_list.volumes = volumes
        draw_list.lines = []
        queue: list[QueuedInstances] = []
        sources = internals(world).draw_sources.items
        all_draws: list[Draws] = draws_for_each_volume(draw_list, queue) if sources else []
        draw_gizmos(draw_list)
        if table_of(world, Trail).count:
            from engine.graphics.render.sources.trails import draw_trails

            draw_trails(draw_list, queue)
        for source, is_steady in sources:
            if not is_steady:
                for draws in all_draws:
                    source(draws)

        changes = service(world, SceneChanges)
        batches = shown_batches(world)
        state = changes.state, len(sources), volumes.state(), batches
        has_unsteady_draws = bool(queue)
        if state == self._made_for and not has_unsteady_draws:
            draw_list.lines += self._steady_lines
            return False

        self._made_for = None  # It stays so if a source raises.
        first_steady_line = len(draw_list.lines)
        for source, is_steady in sources:
            if is_steady:
                for draws in all_draws:
                    source(draws)
        self._steady_lines = draw_list.lines[first_steady_line:]
        self._fill(changes, batches, queue)
        if not has_unsteady_draws:
            self._made_for = state
        return True

    def _fill(
        self, changes: SceneChanges, batches: list[EntityBatches], queue: list[QueuedInstances]
    ) -> None:
        """Whatever changes in number most often gets its instances last, so that the others' don't move."""
        draw_list = self.list
        # While the last draws are held, their keys live on to be found again, with all that was prepared.
        last_draws = draw_list.draws, draw_list.see_through
        draw_list.clear(assets=changes.mesh_keys)
        draw_meshes(draw_list, changes.mesh_keys)
        if batches or self._batch_drawer:
            self._draw_batches(batches, changes)
        queued_draws = place_queued(draw_list, queue) if queue else []
        draw_sprites(draw_list)
        draw_decals(draw_list)
        draw_particles(draw_list)
        draw_list.draws[CAMERA].extend(queued_draws)
        draw_list.chunk_parts.end_list()
        sort_draws(draw_list)
        del last_draws

    def _draw_batches(self, batches: list[EntityBatches], changes: SceneChanges) -> None:
        if self._batch_drawer is None:
            from engine.graphics.render.sources.batches import BatchDrawer

            self._batch_drawer = BatchDrawer()
        self._batch_drawer.draw(self.list, batches, changes.mesh_keys)
