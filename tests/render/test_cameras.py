"""Layers, overlays, render textures, captures, and a HUD for each camera."""

import io
import math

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
from support import UNLIT, at, close, stage


def box(app, place, color="white", scale=1, **more):
    return app.world.spawn(Transform(place, scale=scale), Mesh("cube", color, UNLIT, **more))


def test_an_overlay_draws_its_layer_over_a_wall():
    app = stage(layers=[0])
    box(app, (0, 0, 3), "blue", (9, 9, 1))
    gun = box(app, (0, 0, 0), "red", layer=1)
    app.world.teleport(gun, (0, 0, 4))
    assert (
        at(app.screenshot(), (100, 100)).tolist() == [0, 0, 255]
        and pick(app.world, (100, 100), meshes=True).entity != gun
    )
    app.world.teleport(gun, (0, 0, 0))
    app.world.spawn(Camera(layers=[1], overlay=True), parent=app.world.find("camera"))
    assert app.screenshot()[100, [100, 5]].tolist() == [[255, 0, 0], [0, 0, 255]]


def monitor(name=""):
    app, screen = stage(height=2), RenderTexture((64, 64), name)
    app.world.spawn(Transform((100, 0, 5)), Camera(height=2, target=screen))
    box(app, (99.5, 0.5, 0), "#c04020")
    app.world.spawn(Transform(scale=2), Mesh("quad", material=Material(texture=screen, unlit=True)))
    app.world.spawn(Picture(screen, (256, 256), anchor="bottom right"))
    return app


def test_a_render_texture_shows_on_a_mesh_and_the_hud_and_goes_through_files():
    app = monitor("cctv")
    picture = app.screenshot()
    close(picture[[50, 165, 50, 150], [50, 165, 150, 50]], [(192, 64, 32)] * 2 + [(0, 0, 0)] * 2, 1)
    app.save_scene("s.toml")
    monitor().save_game("a.save")
    for load in (lambda other: other.load_scene("s.toml"), lambda other: other.load_game("a.save")):
        load(other := App(size=(200, 200), quality="medium"))
        close(other.screenshot(), picture)
    with pytest.raises(EngineError, match="give it a name"):
        monitor().save_scene("t.toml")


def test_a_mirror_shows_what_a_twin_behind_it_would():
    pictures = []
    for is_mirror in (True, False):
        app, glass = stage(position=(1.5, 0.5, 6), rotation={"yaw": 0.2}), RenderTexture((512, 512))
        for place, color in (((-1, 0.4, 2), "red"), ((0.3, -0.7, 1), "lime")):
            box(app, place, color, 0.4)
            box(app, np.multiply(place, (1, 1, -1)), "blue" if is_mirror else color, 0.4)
        if is_mirror:
            material = Material(texture=glass, unlit=True)
            app.world.spawn(
                Transform(scale=(4, 3, 1)), Mesh("quad", material=material), Camera(target=glass, mirror=True)
            )
        pictures.append(app.screenshot().astype(int))
    assert (np.abs(pictures[0] - pictures[1]).max(axis=2) > 128).sum() < 12 and pictures[1].any(
        axis=2
    ).sum() > 1000


@pytest.mark.parametrize("lens", [{}, {"height": 4}, {"far": 1e7}])
def test_a_capture_gives_colour_depth_and_entities_from_any_camera(lens):
    app = stage()
    world = app.world
    camera = world.spawn(Transform((50, 0, 5)), Camera(active=False, viewport=(0, 0, 0.2, 1), **lens))
    crowd = world.spawn_many(
        100, Transform.many(position=[(50, 1, -x) for x in range(100)]), Mesh("cube", "red", UNLIT)
    )
    spot, _ = world.spawn(Transform((50, -1, 1)), Sprite()), world.spawn(Bar(size=(9999, 9999)))
    seen = app.capture(camera, (300, 200))
    assert [(each.shape, each.dtype.name) for each in seen.values()] == [
        ((200, 300, 3), "uint8"),
        ((200, 300), "float32"),
        ((200, 300), "int64"),
    ]
    assert seen["entity"][[50, 155, 5], [150, 150, 5]].tolist() == [crowd[0], spot, 0]
    close(seen["depth"][[50, 155, 5], [150, 150, 5]], [4.5, 4, np.inf], 1e-4)
    assert seen["color"][50, 150].tolist() == [255, 0, 0] and not seen["color"][5, 5].any()
    rows, columns = np.nonzero(seen["entity"] == crowd[0])
    assert abs(np.ptp(columns) + 1 - (50 if "height" in lens else 100 / math.tan(math.pi / 8) / 4.5)) < 1.5
    assert np.array_equal(app.capture(camera, (300, 200), ["depth"])["depth"], seen["depth"]) and len(rows)


def test_each_half_of_a_split_screen_has_its_hud_its_labels_and_its_picking():
    app = App(background="black", size=(320, 180))
    world = app.world
    cameras = [world.spawn(Transform((x, 0, 5)), Camera(viewport=(x / 2, 0, 0.5, 1))) for x in (0, 1)]
    crate = world.spawn(Collider())
    world.spawn(Bar(size=(40, 40), color="lime", camera=cameras[1]), Text("X", 60, "red", follow=crate))
    picture = app.screenshot().astype(int)
    assert np.nonzero((picture == (0, 255, 0)).all(axis=2))[1].min() == 164
    red = np.nonzero(picture[..., 0] - picture[..., 1] > 128)[1]
    close([red[red < 160].mean(), red[red > 160].mean()], [80, 240 - 90 / math.tan(math.pi / 8) / 5], 2)
    assert pick(world, (195, 90)).entity == crate and pick(world, (240, 90)) is None


def test_picking_skips_what_the_near_plane_cuts_away():
    app = stage(height=8, near=3)
    _, table = (app.world.spawn(Transform((0, 0, z)), Mesh(), Collider()) for z in (3, 0))
    for hit in (pick(app.world, (100, 100)), pick(app.world, (100, 100), meshes=True)):
        assert (hit.entity, hit.distance) == (table, pytest.approx(4.5))


def test_a_notebook_shows_an_apps_picture():
    assert Image.open(io.BytesIO(stage("red")._repr_png_())).getpixel((9, 9)) == (255, 0, 0)
