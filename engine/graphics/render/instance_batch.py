"""Writing the commands that draw meshes, sprites and decals."""

import os
from collections.abc import Sequence

from engine.assets.library import LIBRARY
from engine.ecs.world import World
from engine.graphics.render.draw_calls import DrawCalls, DrawStyle, InstanceBuffers
from engine.graphics.render.gpu import Gpu
from engine.graphics.render.skins import ListTexture
from engine.graphics.render.sources.draw_key import Draw
from engine.graphics.render.sources.gathering import DrawGatherer
from engine.graphics.render.sources.volumes import CullingVolumes
from engine.maths.vec import Array

MAX_RELAYED_VERTICES = 12_000
"""On a software renderer, shaders/relay.glsl speeds up a draw that has at most this many vertices."""
_MIN_WELDED_INSTANCES = 9
"""A depth pass makes a copy of a mesh that has only its distinct positions, if it draws this many."""


class InstanceBatch:
    """What one camera sees of one world, with the shadows: a list of draws, and their instances on the GPU.

    It is kept between pictures. So the instances of a still scene are neither gathered nor sent again, and a
    draw that was made before is not prepared again.
    """

    def __init__(self, gpu: Gpu) -> None:
        self._gpu = gpu
        self._gatherer = DrawGatherer()
        self.draw_list = self._gatherer.list
        self.version = 0
        """It rises whenever the list is made afresh."""
        self._buffers = InstanceBuffers(gpu.dynamic_buffer(), gpu.dynamic_buffer())
        self._poses = ListTexture(gpu)
        self._has_sent_instances = False
        self._has_sent_poses = False
        self._calls: dict[DrawStyle, DrawCalls] = {}
        self._files: tuple[int, int, str] | None = None
        """The state of the files that the calls were prepared from."""

    def gather(self, world: World, volumes: CullingVolumes) -> None:
        """Bring the list up to date."""
        files = LIBRARY.version, self._gpu.programs.library.version, _working_folder()
        if files != self._files:
            self._files = files
            self._calls = {}
        if self._gatherer.gather(world, volumes):
            self.version += 1
            self._has_sent_instances = False
            self._has_sent_poses = False

    def note_edit(self) -> None:
        """Call this after changing the list's instances in place."""
        self._has_sent_instances = False

    def mark_entities(self, owners: Array | None = None) -> None:
        """Get ready for a style that has ENTITIES."""
        self.draw_list.mark_entities(owners)
        self._send_instances(all_extra_rows=True)

    def mark_layers(self) -> None:
        """Get ready for a style that has ENTITIES, and have it write layers in their place."""
        self.draw_list.mark_layers()
        self._send_instances(all_extra_rows=True)

    def draw(self, draws: Sequence[Draw], style: DrawStyle) -> None:
        """Draw some of the list, into whatever `CommandList.draw_into` has chosen."""
        if not draws:
            return
        self._send()
        calls = self._calls.get(style)
        if calls is None:
            calls = DrawCalls(self._gpu, style, self._buffers)
            self._calls[style] = calls
        commands = self._gpu.commands
        is_shaded = style.shader == "surface"
        bound_setup = None
        for draw in draws:
            if is_shaded:
                vertices = draw.instance_count * draw.key.vertex_count
                is_many = self._gpu.software and vertices > MAX_RELAYED_VERTICES
            else:
                is_many = draw.instance_count >= _MIN_WELDED_INSTANCES
            prepared = calls.for_many if is_many else calls.for_few
            call = prepared.get(draw.key.serial) or calls.prepare(draw.key, is_many)
            if call.setup is not bound_setup:
                bound_setup = call.setup
                bound_setup.bind(commands)
            call.draw(commands, draw)

    def _send(self) -> None:
        if not self._has_sent_instances:
            self._send_instances(all_extra_rows=False)
        if self.draw_list.poses:
            if not self._has_sent_poses:
                self._poses.fill(self.draw_list.poses)
                self._has_sent_poses = True
            self._poses.bind("pose_list")

    def _send_instances(self, all_extra_rows: bool) -> None:
        """Unless all are wanted, only the span of extra rows that some draw reads is sent."""
        draw_list = self.draw_list
        commands = self._gpu.commands
        commands.fill_buffer(self._buffers.placed, draw_list.placed[: draw_list.used])
        all_draws = *draw_list.draws, draw_list.see_through
        readers = [draw for draws in all_draws for draw in draws if all_extra_rows or draw.key.defines]
        if readers:
            first = min([draw.start for draw in readers])
            end = max([draw.start + draw.instance_count for draw in readers])
            commands.fill_buffer(
                self._buffers.extra, draw_list.extra[first:end], draw_list.extra[:first].nbytes
            )
        self._has_sent_instances = True


def _working_folder() -> str:
    """A material's relative paths count from it."""
    try:
        return os.getcwd()
    except OSError:  # it has been deleted, which matters only if such a path is used
        return ""
