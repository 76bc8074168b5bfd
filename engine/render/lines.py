"""The lines pass: what Gizmos drew."""

import moderngl
import numpy as np

from engine.camera.camera import Camera
from engine.camera.view import camera_view, frustum_corners
from engine.plugin import service
from engine.render.gpu import Gpu, refill
from engine.render.view_block import ViewBlock
from engine.transform.world import World
from engine.visuals.gizmos import BOX_EDGES, Sketches


def draw_lines(gpu: Gpu, world: World, block: ViewBlock, width: float) -> None:
    sketches = service(world, Sketches)
    groups = sketches.tick.lines + sketches.frame.lines
    for camera, far, color in sketches.tick.frusta + sketches.frame.frusta:
        if camera != block.view.camera and world.has(camera, Camera):
            seen = camera_view(world, camera)
            groups.append(
                ((frustum_corners(seen, seen.near, far or seen.far) + seen.position)[BOX_EDGES], color)
            )
    if not sum(len(segments) for segments, _ in groups):
        return
    ends = (np.concatenate([segments for segments, _ in groups]) - block.view.position).reshape(-1, 6)
    colors = np.repeat([color for _, color in groups], [len(segments) for segments, _ in groups], axis=0)
    refill(gpu.instances, np.hstack([ends, colors], dtype=np.float32))
    program = gpu.programs.named("lines", block.only("LOG_DEPTH"))
    program.set({"width": width})
    array = gpu.context.vertex_array(program.gl, [(gpu.instances, "3f 3f 4f/i", "start", "end", "color")])
    array.render(moderngl.TRIANGLE_STRIP, 4, instances=len(ends))
    gpu.draw_calls += 1
