import math

import numpy as np
import pytest

from engine import Camera, EngineError, Mesh, Transform, camera_view, pick, switch_camera
from support import UNLIT, at, close, pixel_of, stage


@pytest.mark.parametrize("lens", [{}, {"height": 6}, {"viewport": (0.5, 0.25, 0.5, 0.5)}])
def test_a_ray_through_a_points_pixel_passes_through_it(world, lens):
    world.spawn(Transform((1, 2, 9), {"yaw": 0.2, "pitch": -0.1}, scale=3), Camera(**lens))
    view, point = camera_view(world), np.array((0.5, 1, -2))
    origin, direction = view.screen_to_ray(view.world_to_screen(point))
    close(np.cross(point - origin, direction), 0)
    assert view.world_to_screen((0, 0, 50)) is None


def test_world_to_screen_in_both_projections(world):
    perspective, parallel = (world.spawn(Transform((0, 0, 5)), Camera(height=h)) for h in (None, 4))
    view = camera_view(world, perspective, (400, 200))
    close(view.world_to_screen((1, 1, 0)), pixel_of((1, 1, 0), view.matrix, (400, 200)))
    close(camera_view(world, parallel, (400, 200)).world_to_screen((1, 1, -30)), (250, 50))


def test_a_blend_glides_survives_interruption_and_ends(app, world):
    a, b = world.spawn(Transform(), Camera()), world.spawn(Transform((10, 0, 0)), Camera(height=5))
    assert camera_view(world).camera == a
    switch_camera(world, b, 1)
    app.step(30)
    close(camera_view(world).position, (5, 0, 0))
    switch_camera(world, a, 0.5)
    close(camera_view(world).position, (5, 0, 0))
    app.step(35)
    close(camera_view(world).projection[1, 1], 1 / math.tan(math.pi / 8))
    switch_camera(world, b)
    close(camera_view(world).position, (10, 0, 0))


def test_a_field_of_view_in_degrees_is_refused():
    with pytest.raises(EngineError, match="radians"):
        Camera(fov=60)


def test_split_screen_and_picture_in_picture():
    app = stage(viewport=(0, 0, 0.5, 1))
    for x, color, viewport, order in (
        (0, "red", None, 0),
        (100, "lime", (0.5, 0, 0.5, 1), 0),
        (200, "blue", (0.8, 0, 0.2, 0.2), 1),
    ):
        app.world.spawn(Transform((x, 0, 0), scale=1.5), Mesh("cube", color, UNLIT))
        if viewport:
            app.world.spawn(Transform((x, 0, 5)), Camera(viewport=viewport, order=order))
    picture = app.screenshot((400, 200))
    close(
        [at(picture, p) for p in ((100, 100), (300, 100), (360, 20), (360, 180))],
        [*255 * np.eye(3), (0, 0, 0)],
    )


def test_picking_meshes_goes_through_the_hole_of_a_torus():
    app = stage()
    ring = app.world.spawn(Transform(rotation={"pitch": math.pi / 2}, scale=2), Mesh("torus"))
    wall = app.world.spawn(Transform((0, 0, -3), scale=2), Mesh("cube"))
    hit = pick(app.world, (100, 100), meshes=True)
    assert hit.entity == wall
    close([*hit.point, *hit.normal, hit.distance], (0, 0, -2, 0, 0, 1, 7))
    assert pick(app.world, camera_view(app.world).world_to_screen((0.75, 0, 0)), meshes=True).entity == ring
    assert pick(app.world, (1, 1), meshes=True) is None
