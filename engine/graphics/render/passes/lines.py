"""The lines pass."""

import moderngl
import numpy as np

from engine.ecs.input.frame import hud_scale
from engine.graphics.render.gpu import refill
from engine.graphics.render.shot import CameraPass


def draw_lines(shot: CameraPass) -> None:
    gpu, groups = shot.gpu, shot.batch.list.lines
    if not sum(len(segments) for segments, _ in groups):
        return
    ends = (np.concatenate([segments for segments, _ in groups]) - shot.view.position).reshape(-1, 6)
    colors = np.repeat([color for _, color in groups], [len(segments) for segments, _ in groups], axis=0)
    refill(gpu.instances, np.hstack([ends, colors], dtype=np.float32))
    program = gpu.programs.named("lines", shot.block.only("LOG_DEPTH"))
    program.set({"width": max(1.0, 2 * hud_scale(shot.job.size))})
    array = gpu.context.vertex_array(program.gl, [(gpu.instances, "3f 3f 4f/i", "start", "end", "color")])
    array.render(moderngl.TRIANGLE_STRIP, 4, instances=len(ends))
    gpu.draw_calls += 1
