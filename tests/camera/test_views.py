"""What a camera sees: projecting, blending between cameras, viewports and picking."""

import math

import numpy as np
import pytest

from engine import Camera, EngineError, Mesh, Transform, camera_view, pick, switch_camera
from support import UNLIT, at, cases, close, pixel_of, stage

lenses = cases("lens", perspective={}, parallel={"height": 6}, viewport={"viewport": (0.5, 0.25, 0.5, 0.5)})


def tilted_view(world, lens):
    world.spawn(Transform((1, 2, 9), {"yaw": 0.2, "pitch": -0.1}, scale=3), Camera(**lens))
    return camera_view(world)


@lenses
def test_a_ray_through_a_points_pixel_passes_through_it(world, lens):
    view = tilted_view(world, lens)
    point = np.array((0.5, 1, -2))
    origin, direction = view.screen_to_ray(view.world_to_screen(point))
    close(np.cross(point - origin, direction), 0)


@lenses
def test_a_point_behind_the_camera_has_no_pixel(world, lens):
    assert tilted_view(world, lens).world_to_screen((0, 0, 50)) is None


def test_world_to_screen_in_perspective(world):
    camera = world.spawn(Transform((0, 0, 5)), Camera())
    view = camera_view(world, camera, (400, 200))
    close(view.world_to_screen((1, 1, 0)), pixel_of((1, 1, 0), view.matrix, (400, 200)))


def test_world_to_screen_in_a_parallel_projection(world):
    camera = world.spawn(Transform((0, 0, 5)), Camera(height=4))
    close(camera_view(world, camera, (400, 200)).world_to_screen((1, 1, -30)), (250, 50))


@pytest.fixture
def first(world):
    return world.spawn(Transform(), Camera())


@pytest.fixture
def second(world, first):
    return world.spawn(Transform((10, 0, 0)), Camera(height=5))


@pytest.fixture
def halfway_to_the_second(app, world, second):
    switch_camera(world, second, 1)
    app.step(30)


def test_the_first_camera_is_the_one_shown(world, first, second):
    assert camera_view(world).camera == first


def test_a_blend_glides(world, halfway_to_the_second):
    close(camera_view(world).position, (5, 0, 0))


def test_an_interrupted_blend_goes_on_from_where_it_was(world, first, halfway_to_the_second):
    switch_camera(world, first, 0.5)
    close(camera_view(world).position, (5, 0, 0))


def test_a_blend_ends_with_the_new_cameras_projection(app, world, first, halfway_to_the_second):
    switch_camera(world, first, 0.5)
    app.step(35)
    close(camera_view(world).projection[1, 1], 1 / math.tan(math.pi / 8))


def test_a_switch_of_no_seconds_cuts_at_once(app, world, first, second, halfway_to_the_second):
    switch_camera(world, first, 0.5)
    app.step(35)
    switch_camera(world, second)
    close(camera_view(world).position, (10, 0, 0))


def test_a_field_of_view_in_degrees_is_refused():
    with pytest.raises(EngineError, match="radians"):
        Camera(fov=60)


def test_each_viewport_shows_its_own_camera():
    """The screen is split in two, with a small picture on top of the right half."""
    app = stage(viewport=(0, 0, 0.5, 1))
    for x, color in ((0, "red"), (100, "lime"), (200, "blue")):
        app.world.spawn(Transform((x, 0, 0), scale=1.5), Mesh("cube", color, UNLIT))
    app.world.spawn(Transform((100, 0, 5)), Camera(viewport=(0.5, 0, 0.5, 1)))
    app.world.spawn(Transform((200, 0, 5)), Camera(viewport=(0.8, 0, 0.2, 0.2), order=1))
    picture = app.screenshot((400, 200))
    close(at(picture, (100, 100)), (255, 0, 0))
    close(at(picture, (300, 100)), (0, 255, 0))
    close(at(picture, (360, 20)), (0, 0, 255))
    close(at(picture, (360, 180)), (0, 0, 0))


@pytest.fixture
def torus_before_a_wall():
    world = stage().world
    world.spawn(Transform(rotation={"pitch": math.pi / 2}, scale=2), Mesh("torus"), name="torus")
    world.spawn(Transform((0, 0, -3), scale=2), Mesh("cube"), name="wall")
    return world


def test_picking_meshes_goes_through_the_hole_of_a_torus(torus_before_a_wall):
    hit = pick(torus_before_a_wall, (100, 100), meshes=True)
    assert hit.entity == torus_before_a_wall.find("wall")
    close(hit.point, (0, 0, -2))
    close(hit.normal, (0, 0, 1))
    close(hit.distance, 7)


def test_picking_meshes_finds_the_nearest(torus_before_a_wall):
    pixel = camera_view(torus_before_a_wall).world_to_screen((0.75, 0, 0))
    assert pick(torus_before_a_wall, pixel, meshes=True).entity == torus_before_a_wall.find("torus")


def test_picking_the_background_finds_nothing(torus_before_a_wall):
    assert pick(torus_before_a_wall, (1, 1), meshes=True) is None
