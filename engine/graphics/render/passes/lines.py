"""The pass that draws thin lines, such as those of Gizmos."""

from weakref import WeakKeyDictionary

import moderngl
import numpy as np

from engine.ecs.devices.frame import hud_scale
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.gpu import Gpu
from engine.graphics.render.passes.custom_passes import IN_SCENE
from engine.graphics.render.programs import ShaderProgram

_WIDTH = 2
"""In pixels of a 1280x720 picture, as the HUD's sizes are."""


class _Segments:
    """A buffer of segments, and a vertex array over it for each variant of the shader."""

    def __init__(self, gpu: Gpu) -> None:
        self.buffer = gpu.dynamic_buffer()
        self._vertex_arrays: WeakKeyDictionary[ShaderProgram, moderngl.VertexArray] = WeakKeyDictionary()

    def vertex_array(self, program: ShaderProgram) -> moderngl.VertexArray:
        if program not in self._vertex_arrays:
            inputs = self.buffer, "3f 3f 4f/i", "start", "end", "color"
            self._vertex_arrays[program] = self.buffer.ctx.vertex_array(program.gl, [inputs])
        return self._vertex_arrays[program]


def draw_lines(camera_pass: CameraPass) -> None:
    """Draw them all in one call, with an instance for each segment."""
    groups = camera_pass.batch.draw_list.lines
    if not groups:
        return
    counts = [len(segments) for segments, _ in groups]
    if not sum(counts):
        return
    ends = np.concatenate([segments for segments, _ in groups]) - camera_pass.view.position
    colors = np.repeat([color for _, color in groups], counts, axis=0)
    rows = np.ascontiguousarray(np.hstack([ends.reshape(-1, 6), colors], dtype=np.float32))

    gpu = camera_pass.gpu
    segments = camera_pass.cache.get("segments", lambda: _Segments(gpu))
    program = gpu.programs.named("lines", camera_pass.block.defines_among("LOG_DEPTH"))
    commands = camera_pass.commands
    commands.draw_into(camera_pass.target.scene_without_glow, camera_pass.rect, IN_SCENE)
    camera_pass.bind_block()
    commands.fill_buffer(segments.buffer, rows)
    commands.set_uniforms(program, {"width": max(1.0, _WIDTH * hud_scale(camera_pass.job.size))})
    commands.draw(segments.vertex_array(program), 4, len(rows), moderngl.TRIANGLE_STRIP)
