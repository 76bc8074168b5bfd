"""Where things are drawn."""

import gc
import math

import moderngl
import numpy as np
import pytest

from engine import (
    AmbientLight,
    App,
    Camera,
    DirectionalLight,
    Geometry,
    Material,
    Mesh,
    Quality,
    Text,
    Texture,
    Transform,
    camera_view,
)
from support import UNLIT, at, cases, close, pixel_of, srgb, stage, write


def test_a_picture_is_rows_of_bytes_from_the_top_with_exact_colours():
    app = stage("#123456")
    app.world.spawn(Transform((0, 1.5, 0)), Mesh("cube", "#c83214", UNLIT))
    picture = app.screenshot((101, 57))
    assert (picture.shape, picture.dtype) == ((57, 101, 3), np.uint8)
    close([picture[6, 50], picture[50, 50]], [(200, 50, 20), (0x12, 0x34, 0x56)])


def test_every_unlit_grey_comes_out_exactly():
    app, greys = stage(height=1), np.arange(256)
    app.world.spawn_many(
        256,
        Transform.many(position=np.outer(greys - 127.5, (1, 0, 0))),
        Mesh.many(model="quad", color=np.outer(greys / 255, (1, 1, 1)), material=UNLIT),
    )
    close(app.screenshot((512, 2))[0, ::2, 0], greys)


def test_one_mesh_is_one_draw_call_whatever_the_colours_and_culling_counts():
    app, random = stage(quality=Quality(shadow_cascades=0)), np.random.default_rng(0)
    for z in (0, 50):
        app.world.spawn_many(
            500,
            Transform.many(position=random.random((500, 3)) + (0, 0, z)),
            Mesh.many(color=random.random((500, 3)), material=Material(roughness=0.3)),
        )
    app.screenshot()
    assert (app.stats.draw_calls, app.stats.drawn, app.stats.culled) == (1, 500, 500)


def test_something_whose_centre_is_out_of_view_is_not_culled():
    app = stage()
    app.world.spawn(Transform((30, 0, 0), scale=(61, 1, 1)), Mesh("cube", "red", UNLIT))
    close(at(app.screenshot(), (100, 100)), (255, 0, 0))


def test_msaa_softens_edges_and_low_quality_does_not():
    for quality, soft in (("low", False), ("high", True)):
        app = stage(quality=quality)
        app.world.spawn(Transform(rotation={"roll": 0.3}), Mesh("quad", material=UNLIT))
        assert (len(np.unique(app.screenshot())) > 2) == soft


@pytest.mark.parametrize("count", [1, 80])
def test_a_mirrored_child_is_not_inside_out_and_casts_the_same_shadow(count):
    pictures = []
    for flip in (1, -1):
        app = stage(position=(0, 3, 5), rotation={"pitch": -0.5})
        app.world.spawn(Transform((0, -1, 0), scale=20), Mesh("plane"))
        app.world.spawn(Transform((2, 0, 0)), Mesh("cube", "red"))
        app.world.spawn_many(
            count,
            Transform((flip * -0.5, 0, 0)),
            Mesh("cube", "gold"),
            parent=app.world.spawn(Transform(scale=(flip, 1, 1))),
        )
        pictures.append(app.screenshot().astype(int))
    assert (np.abs(pictures[0] - pictures[1]) > 3).mean() < 0.002


@pytest.mark.parametrize("count", [1, 80])
def test_normals_under_uneven_scale(count):
    app = stage()
    app.world.spawn(DirectionalLight(shadows=False), AmbientLight(intensity=0))
    slope = Geometry([(-1, -1, 1), (1, -1, -1), (0, 1, 0)])
    app.world.spawn_many(count, Transform(scale=(2, 1, 0.5)), Mesh(slope, material=Material(roughness=1)))
    close(at(app.screenshot(), (100, 100)), srgb(4 / math.hypot(1, 4)), 1)


def test_zero_scale_draws_a_flat_thing_or_nothing():
    app = stage("blue")
    app.world.spawn(Transform(scale=0), Mesh("sphere"))
    assert (app.screenshot() == (0, 0, 255)).all()
    app.world.spawn(Transform(scale=(1, 1, 0)), Mesh("cube", "lime"))
    assert at(app.screenshot(), (100, 100))[1] > 150


def test_a_scene_ten_million_metres_away_gives_the_same_picture():
    pictures = []
    for origin in (np.zeros(3), np.full(3, 1e7)):
        app = stage(position=origin + (0, 3, 5), rotation={"pitch": -0.5}, quality="high")
        app.world.spawn(Transform(origin + (0, -0.5, 0), scale=20), Mesh("plane"))
        app.world.spawn(Transform(origin + (0.013, 0.2, 0), {"yaw": 0.5}), Mesh("torus", "red"))
        app.quality = Quality(shadow_cascades=0)
        plain = app.screenshot()
        app.quality = "high"
        pictures.append(np.array([plain, app.screenshot()], int))
    close(pictures[0][0], pictures[1][0], 1)
    assert np.abs(pictures[0][1] - pictures[1][1]).mean() < 0.3  # shadow texels lie on a grid in the world


@pytest.mark.parametrize("distance", [1.5, 30, 1e3, 1e5, 3e6, 9.8e6])
@pytest.mark.parametrize("order", [1, -1])
def test_faces_one_percent_apart_never_fight(distance, order):
    app = stage(position=(0, 0, 0), near=1, far=1e7)
    for factor, model, color in [(1, "quad", "lime"), (1.01, "plane", "red")][::order]:
        turn = {"pitch": math.pi / 2 * (model == "plane"), "yaw": 0.01}
        app.world.spawn(Transform((0, 0, -distance * factor), turn, distance), Mesh(model, color, UNLIT))
    assert (app.screenshot((64, 64)) == (0, 255, 0)).all()


def test_frames_show_interpolated_poses():
    app = stage()
    pose = Transform(scale=0.2)
    app.world.spawn(pose, Mesh("quad", material=UNLIT))
    app.add_system(lambda world, dt: pose.move((1, 0, 0)))
    app.advance(1.25 / 60)
    close(
        np.nonzero(app.screenshot()[..., 0])[1].mean() + 0.5,
        pixel_of((0.25, 0, 0), camera_view(app.world).matrix, (200, 200))[0],
        0.6,
    )


def test_levels_of_detail_follow_the_size_on_screen():
    app = stage()
    red, blue = (
        Geometry([(-1, -1, 0), (1, -1, 0), (0, 1, 0)], colors=[color] * 3) for color in ("red", "blue")
    )
    app.world.spawn(Mesh(red, material=UNLIT, lods=[(100, blue)]))
    close(
        [at(app.screenshot((side, side)), (side / 2, side / 2)) for side in (200, 100)],
        [(255, 0, 0), (0, 0, 255)],
    )


def test_loading_and_unloading_leaves_the_count_of_gl_objects_flat():
    def live_objects():
        gc.collect()
        kinds = (
            moderngl.Buffer,
            moderngl.Texture,
            moderngl.VertexArray,
            moderngl.Program,
            moderngl.Framebuffer,
            moderngl.Sampler,
        )
        return [each for each in gc.get_objects() if isinstance(each, kinds)]

    app, counts = App(quality="low"), []
    for round_ in range(200):
        app.world.spawn(Transform((0, 0, 4)), Camera(), Text(f"round {round_ % 10}"))
        app.world.spawn(
            Mesh(Geometry(np.eye(3) + round_ / 999), material=Material(texture=Texture([[(round_, 0, 0)]])))
        )
        app.screenshot((32, 18))
        app.world.clear()
        app.screenshot((32, 18))
        if round_ in (19, 199):
            counts.append(len(live_objects()))
    assert counts[1] <= counts[0]


def test_a_still_scene_shows_every_kind_of_edit_at_once():
    app = stage()
    entity = app.world.spawn(pose := Transform(), mesh := Mesh("cube", "red", UNLIT))
    lens = app.world.get(app.world.find("camera"), Transform)
    edits = [
        (lambda: None, (255, 0, 0)),
        (lambda: mesh.color.fill(1), (255, 255, 255)),
        (lambda: setattr(mesh, "material", Material("blue", unlit=True)), (0, 0, 255)),
        (lambda: (pose.move((3, 0, 0)), app.step(3)), (0, 0, 0)),
        (lambda: lens.move((3, 0, 0)), (0, 0, 255)),
        (lambda: app.world.despawn(entity), (0, 0, 0)),
    ]
    for edit, color in edits:
        edit()
        close(at(app.screenshot(), (100, 100)), color)
        for _ in range(3):
            app.step(2)
            close(at(app.screenshot(), (100, 100)), color)


@pytest.mark.parametrize("position", [(0, 0, 5), (0.2, 0.1, 0.3), (3, -2, 4)])
def test_a_crowd_of_cubes_looks_like_one(position):
    pictures = []
    for count in (1, 100):
        app = stage(position=position, quality=Quality(samples=1, shadow_cascades=0), fov=1.6)
        app.world.spawn_many(
            count, Transform(rotation={"yaw": 0.5, "pitch": 2}, scale=(2, -1, 1.5)), Mesh("cube", "gold")
        )
        pictures.append(app.screenshot().astype(int))
    assert (np.abs(pictures[0] - pictures[1]) > 1).mean() < 0.001


@cases("lift", control=1, from_out_of_view=9)
def test_a_mesh_shows_where_its_vertex_shader_puts_it(lift):
    shader = write("up.glsl", f"vec3 displace(vec3 p, vec3 n, vec2 uv) {{ return p + vec3(0, {lift}, 0); }}")
    with App(size=(64, 64), background="black", quality="low") as app:
        app.world.spawn(Transform((0, 0, 5)), Camera())
        app.world.spawn(
            Transform((0, -lift, 0)), Mesh("cube", material=Material(unlit=True, vertex_shader=shader))
        )
        assert app.screenshot()[32, 32].tolist() == [255, 255, 255]


def test_a_shaders_relative_path_means_the_folder_in_which_it_is_drawn(monkeypatch):
    shown = []
    for lift in 0, 9:
        shader = write(
            f"{lift}/up.glsl", f"vec3 displace(vec3 p, vec3 n, vec2 uv) {{ return p + {lift}.0; }}"
        )
        with monkeypatch.context() as patch, App(size=(64, 64), background="black") as app:
            patch.chdir(shader.parent)
            app.world.spawn(Transform((0, 0, 5)), Camera())
            app.world.spawn(Mesh("cube", material=Material(unlit=True, vertex_shader="up.glsl")))
            shown.append(bool(app.screenshot()[32, 32].any()))
    assert shown == [True, False]
