"""Layers, overlays, render textures, captures, and a HUD for each camera."""

import io
import math
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from engine import (
    App,
    Bar,
    Camera,
    Collider,
    EngineError,
    Material,
    Mesh,
    Picture,
    RenderTexture,
    Sprite,
    Text,
    Transform,
    pick,
)
from support import UNLIT, at, cases, close, stage

MIDDLE = (100, 100)
RED = [255, 0, 0]
BLUE = [0, 0, 255]
TAN_HALF_FOV = math.tan(math.pi / 8)


def spawn_box(app, position, color="white", scale=1, layer=0):
    return app.world.spawn(Transform(position, scale=scale), Mesh("cube", color, UNLIT, layer=layer))


def test_a_camera_takes_only_its_fov_by_position():
    assert Camera(1.0).fov == 1.0
    with pytest.raises(TypeError):
        Camera(1.0, 0.5)


@pytest.fixture
def blue_wall():
    """The camera sees only layer 0, where a wall fills its view."""
    app = stage(layers=[0])
    spawn_box(app, (0, 0, 3), "blue", (9, 9, 1))
    return app


def test_a_camera_does_not_draw_another_layer(blue_wall):
    spawn_box(blue_wall, (0, 0, 4), "red", layer=1)
    assert at(blue_wall.screenshot(), MIDDLE).tolist() == BLUE


def test_a_camera_does_not_pick_from_another_layer(blue_wall):
    gun = spawn_box(blue_wall, (0, 0, 4), "red", layer=1)
    assert pick(blue_wall.world, MIDDLE, meshes=True).entity != gun


def test_an_overlay_draws_its_layer_over_a_wall(blue_wall):
    spawn_box(blue_wall, (0, 0, 0), "red", layer=1)
    blue_wall.world.spawn(Camera(layers=[1], overlay=True), parent=blue_wall.world.find("camera"))
    assert blue_wall.screenshot()[100, [100, 5]].tolist() == [RED, BLUE]


def monitor(name=""):
    """A second camera's picture, with a box in its top left quarter, on a quad and on the HUD."""
    app = stage(height=2)
    screen = RenderTexture((64, 64), name)
    app.world.spawn(Transform((100, 0, 5)), Camera(height=2, target=screen))
    spawn_box(app, (99.5, 0.5, 0), "#c04020")
    app.world.spawn(Transform(scale=2), Mesh("quad", material=Material(texture=screen, unlit=True)))
    app.world.spawn(Picture(screen, (256, 256), anchor="bottom right"))
    return app


@pytest.fixture(scope="module")
def monitor_picture():
    return monitor("cctv").screenshot()


def test_a_render_texture_shows_on_a_mesh(monitor_picture):
    close(at(monitor_picture, (50, 50)), (192, 64, 32), 1)
    close(at(monitor_picture, (150, 50)), (0, 0, 0), 1)
    close(at(monitor_picture, (50, 150)), (0, 0, 0), 1)


def test_a_render_texture_shows_on_the_hud(monitor_picture):
    close(at(monitor_picture, (165, 165)), (192, 64, 32), 1)


def test_a_named_render_texture_goes_through_a_scene(monitor_picture):
    monitor("cctv").save_scene("s.toml")
    app = App(size=(200, 200), quality="medium")
    app.load_scene("s.toml")
    close(app.screenshot(), monitor_picture)


def test_a_render_texture_needs_no_name_to_go_through_a_save(monitor_picture):
    monitor().save_game("a.save")
    app = App(size=(200, 200), quality="medium")
    app.load_game("a.save")
    close(app.screenshot(), monitor_picture)


def test_a_scene_refuses_a_render_texture_with_no_name():
    with pytest.raises(EngineError, match="give it a name"):
        monitor().save_scene("t.toml")


def boxes_with_twins(twin_color=None):
    """Two boxes, each with a twin where its reflection in the plane z = 0 would be."""
    app = stage(position=(1.5, 0.5, 6), rotation={"yaw": 0.2})
    for (x, y, z), color in (((-1, 0.4, 2), "red"), ((0.3, -0.7, 1), "lime")):
        spawn_box(app, (x, y, z), color, 0.4)
        spawn_box(app, (x, y, -z), twin_color or color, 0.4)
    return app


def test_a_mirror_shows_what_a_twin_behind_it_would():
    app = boxes_with_twins(twin_color="blue")  # which the mirror must hide
    glass = RenderTexture((512, 512))
    quad = Mesh("quad", material=Material(texture=glass, unlit=True))
    app.world.spawn(Transform(scale=(4, 3, 1)), quad, Camera(target=glass, mirror=True))
    mirrored = app.screenshot().astype(int)
    expected = boxes_with_twins().screenshot().astype(int)
    assert expected.any(axis=2).sum() > 1000
    assert (np.abs(mirrored - expected).max(axis=2) > 128).sum() < 12


LENSES = {"perspective": {}, "orthographic": {"height": 4}, "log_depth": {"far": 1e7}}
CAPTURE_SIZE = (300, 200)
CUBE_PIXEL = (50, 150)  # each of these is a row and a column
SPRITE_PIXEL = (155, 150)
EMPTY_PIXEL = (5, 5)


@pytest.fixture(scope="module", params=LENSES)
def capture(request):
    """What an inactive camera with a narrow viewport sees of a row of cubes and a sprite, under a big HUD."""
    app = stage()
    world = app.world
    lens = LENSES[request.param]
    camera = world.spawn(Transform((50, 0, 5)), Camera(active=False, viewport=(0, 0, 0.2, 1), **lens))
    poses = Transform.many(position=[(50, 1, -z) for z in range(100)])
    cubes = world.spawn_many(100, poses, Mesh("cube", "red", UNLIT))
    sprite = world.spawn(Transform((50, -1, 1)), Sprite())
    world.spawn(Bar(size=(9999, 9999)))
    images = app.capture(camera, CAPTURE_SIZE)
    return SimpleNamespace(app=app, camera=camera, lens=lens, cube=cubes[0], sprite=sprite, images=images)


def test_a_capture_has_an_array_for_each_channel(capture):
    assert [(image.shape, image.dtype.name) for image in capture.images.values()] == [
        ((200, 300, 3), "uint8"),
        ((200, 300), "float32"),
        ((200, 300), "int64"),
    ]


def test_a_capture_gives_each_pixels_entity(capture):
    entities = capture.images["entity"]
    assert entities[CUBE_PIXEL] == capture.cube
    assert entities[SPRITE_PIXEL] == capture.sprite
    assert entities[EMPTY_PIXEL] == 0


def test_a_capture_gives_each_pixels_depth(capture):
    depth = capture.images["depth"]
    close([depth[CUBE_PIXEL], depth[SPRITE_PIXEL], depth[EMPTY_PIXEL]], [4.5, 4, np.inf], 1e-4)


def test_a_capture_gives_colors_with_no_hud(capture):
    assert capture.images["color"][CUBE_PIXEL].tolist() == RED
    assert not capture.images["color"][EMPTY_PIXEL].any()


def test_a_capture_is_not_squeezed_by_the_cameras_viewport(capture):
    _, columns = np.nonzero(capture.images["entity"] == capture.cube)
    cube_width = 50 if "height" in capture.lens else 100 / TAN_HALF_FOV / 4.5
    assert len(columns)
    assert abs(np.ptp(columns) + 1 - cube_width) < 1.5


def test_a_capture_of_depth_alone_gives_the_same_depth(capture):
    alone = capture.app.capture(capture.camera, CAPTURE_SIZE, ["depth"])
    assert np.array_equal(alone["depth"], capture.images["depth"])


@pytest.fixture(scope="module")
def split_screen():
    """Two cameras a metre apart see a crate with a red label. The right one has a green bar."""
    app = App(background="black", size=(320, 180))
    world = app.world
    world.spawn(Transform((0, 0, 5)), Camera(viewport=(0, 0, 0.5, 1)))
    right = world.spawn(Transform((1, 0, 5)), Camera(viewport=(0.5, 0, 0.5, 1)))
    crate = world.spawn(Collider())
    world.spawn(Bar(size=(40, 40), color="lime", camera=right), Text("X", 60, "red", follow=crate))
    return SimpleNamespace(world=world, crate=crate, picture=app.screenshot().astype(int))


def test_a_hud_item_with_a_camera_sits_in_that_viewport(split_screen):
    _, columns = np.nonzero((split_screen.picture == (0, 255, 0)).all(axis=2))
    assert columns.min() == 164


def test_a_label_shows_in_each_half_of_a_split_screen(split_screen):
    picture = split_screen.picture
    _, columns = np.nonzero(picture[..., 0] - picture[..., 1] > 128)
    close(columns[columns < 160].mean(), 80, 2)
    close(columns[columns > 160].mean(), 240 - 90 / TAN_HALF_FOV / 5, 2)


def test_picking_uses_the_camera_under_the_pixel(split_screen):
    assert pick(split_screen.world, (195, 90)).entity == split_screen.crate
    assert pick(split_screen.world, (240, 90)) is None


@cases("meshes", colliders=False, meshes=True)
def test_picking_skips_what_the_near_plane_cuts_away(meshes):
    app = stage(height=8, near=3)
    app.world.spawn(Transform((0, 0, 3)), Mesh(), Collider())
    table = app.world.spawn(Transform(), Mesh(), Collider())
    hit = pick(app.world, MIDDLE, meshes=meshes)
    assert hit.entity == table
    assert hit.distance == pytest.approx(4.5)


def test_a_notebook_shows_an_apps_picture():
    png = stage("red")._repr_png_()
    assert Image.open(io.BytesIO(png)).getpixel((9, 9)) == (255, 0, 0)
