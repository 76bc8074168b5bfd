"""The pass that draws thin lines, such as those of Gizmos."""

import moderngl
import numpy as np

from engine.ecs.devices.frame import hud_scale
from engine.graphics.render.camera_pass import CameraPass
from engine.graphics.render.gpu import refill

_WIDTH = 2
"""In pixels of a 1280x720 picture, as the HUD's sizes are."""


def draw_lines(camera_pass: CameraPass) -> None:
    """Draw them all in one call, with an instance for each segment."""
    gpu = camera_pass.gpu
    groups = camera_pass.batch.draw_list.lines
    counts = [len(segments) for segments, _ in groups]
    if not sum(counts):
        return
    ends = np.concatenate([segments for segments, _ in groups]) - camera_pass.view.position
    colors = np.repeat([color for _, color in groups], counts, axis=0)
    refill(gpu.scratch_buffer, np.hstack([ends.reshape(-1, 6), colors], dtype=np.float32))

    program = gpu.programs.named("lines", camera_pass.block.defines_among("LOG_DEPTH"))
    program.set({"width": max(1.0, _WIDTH * hud_scale(camera_pass.job.size))})
    inputs = gpu.scratch_buffer, "3f 3f 4f/i", "start", "end", "color"
    array = gpu.context.vertex_array(program.gl, [inputs])
    array.render(moderngl.TRIANGLE_STRIP, vertices=4, instances=len(ends))
    gpu.draw_calls += 1
