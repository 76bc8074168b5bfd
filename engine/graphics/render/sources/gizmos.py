"""The source of draws for the lines of Gizmos."""

from engine.ecs.extensions import service
from engine.ecs.reflect.kinds import rgba
from engine.graphics.components.camera import Camera
from engine.graphics.components.gizmos import BOX_EDGES, ImmediateDrawings
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.view import camera_view, frustum_corners


def draw_gizmos(draw_list: DrawList) -> None:
    world = draw_list.world
    volumes = draw_list.volumes
    if not volumes.camera_sees(0):
        return
    sketches = service(world, ImmediateDrawings)
    draw_list.lines += sketches.tick.lines + sketches.frame.lines
    for camera, far, color in sketches.tick.frusta + sketches.frame.frusta:
        if camera != volumes.camera and world.has(camera, Camera):  # A camera can't see its own frustum.
            view = camera_view(world, camera)
            corners = frustum_corners(view, view.near, far or view.far) + view.position
            draw_list.lines.append((corners[BOX_EDGES], rgba(color)))
