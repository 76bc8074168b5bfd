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

MIDDLE = (100, 100)


@pytest.fixture(scope="module")
def cube_at_the_top():
    app = stage("#123456")
    app.world.spawn(Transform((0, 1.5, 0)), Mesh("cube", "#c83214", UNLIT))
    return app.screenshot((101, 57))


def test_a_picture_is_rows_of_rgb_bytes(cube_at_the_top):
    assert cube_at_the_top.shape == (57, 101, 3)
    assert cube_at_the_top.dtype == np.uint8


def test_a_picture_has_exact_colors_from_the_top_down(cube_at_the_top):
    close(cube_at_the_top[6, 50], (0xC8, 0x32, 0x14))
    close(cube_at_the_top[50, 50], (0x12, 0x34, 0x56))


def test_every_unlit_grey_comes_out_exactly():
    app = stage(height=1)
    greys = np.arange(256)
    poses = Transform.many(position=np.outer(greys - 127.5, (1, 0, 0)))
    quads = Mesh.many(model="quad", color=np.outer(greys / 255, (1, 1, 1)), material=UNLIT)
    app.world.spawn_many(256, poses, quads)
    close(app.screenshot((512, 2))[0, ::2, 0], greys)


@pytest.fixture(scope="module")
def crowd_stats():
    """The stats of 500 cubes of random colors in front of the camera, and 500 behind it."""
    app = stage(quality=Quality(shadow_cascades=0))
    random = np.random.default_rng(0)
    for z in (0, 50):
        poses = Transform.many(position=random.random((500, 3)) + (0, 0, z))
        cubes = Mesh.many(color=random.random((500, 3)), material=Material(roughness=0.3))
        app.world.spawn_many(500, poses, cubes)
    app.screenshot()
    return app.stats


def test_one_mesh_is_one_draw_call_whatever_the_colors(crowd_stats):
    assert crowd_stats.draw_calls == 1


def test_the_stats_count_what_is_culled(crowd_stats):
    assert crowd_stats.drawn == 500
    assert crowd_stats.culled == 500


def test_something_whose_center_is_out_of_view_is_not_culled():
    app = stage()
    app.world.spawn(Transform((30, 0, 0), scale=(61, 1, 1)), Mesh("cube", "red", UNLIT))
    close(at(app.screenshot(), MIDDLE), (255, 0, 0))


@cases("quality, is_soft", low=("low", False), high=("high", True))
def test_only_msaa_softens_edges(quality, is_soft):
    app = stage(quality=quality)
    app.world.spawn(Transform(rotation={"roll": 0.3}), Mesh("quad", material=UNLIT))
    has_greys = len(np.unique(app.screenshot())) > 2
    assert has_greys == is_soft


@pytest.mark.parametrize("count", [1, 80])
def test_a_mirrored_child_is_drawn_like_an_unmirrored_one(count):
    """It is not inside out, and it casts the same shadow."""

    def picture(flip):
        app = stage(position=(0, 3, 5), rotation={"pitch": -0.5})
        app.world.spawn(Transform((0, -1, 0), scale=20), Mesh("plane"))
        app.world.spawn(Transform((2, 0, 0)), Mesh("cube", "red"))
        parent = app.world.spawn(Transform(scale=(flip, 1, 1)))
        app.world.spawn_many(count, Transform((flip * -0.5, 0, 0)), Mesh("cube", "gold"), parent=parent)
        return app.screenshot().astype(int)

    assert (np.abs(picture(1) - picture(-1)) > 3).mean() < 0.002


@pytest.mark.parametrize("count", [1, 80])
def test_normals_stay_right_under_uneven_scale(count):
    app = stage()
    app.world.spawn(DirectionalLight(shadows=False), AmbientLight(intensity=0))
    slope = Geometry([(-1, -1, 1), (1, -1, -1), (0, 1, 0)])
    app.world.spawn_many(count, Transform(scale=(2, 1, 0.5)), Mesh(slope, material=Material(roughness=1)))
    close(at(app.screenshot(), MIDDLE), srgb(4 / math.hypot(1, 4)), 1)


def test_a_scale_of_zero_draws_nothing():
    app = stage("blue")
    app.world.spawn(Transform(scale=0), Mesh("sphere"))
    assert (app.screenshot() == (0, 0, 255)).all()


def test_a_scale_of_zero_along_one_axis_draws_a_flat_lit_thing():
    app = stage("blue")
    app.world.spawn(Transform(scale=(1, 1, 0)), Mesh("cube", "lime"))
    _, green, _ = at(app.screenshot(), MIDDLE)
    assert green > 150


def torus_picture(distance, quality):
    origin = np.full(3, distance)
    app = stage(position=origin + (0, 3, 5), rotation={"pitch": -0.5}, quality=quality)
    app.world.spawn(Transform(origin + (0, -0.5, 0), scale=20), Mesh("plane"))
    app.world.spawn(Transform(origin + (0.013, 0.2, 0), {"yaw": 0.5}), Mesh("torus", "red"))
    return app.screenshot().astype(int)


def test_a_scene_ten_million_metres_away_gives_the_same_picture():
    no_shadows = Quality(shadow_cascades=0)
    close(torus_picture(0.0, no_shadows), torus_picture(1e7, no_shadows), 1)


def test_a_scene_ten_million_metres_away_has_much_the_same_shadows():
    """They can't be just the same, since their texels lie on a grid in the world."""
    assert np.abs(torus_picture(0.0, "high") - torus_picture(1e7, "high")).mean() < 0.3


@pytest.mark.parametrize("distance", [1.5, 30, 1e3, 1e5, 3e6, 9.8e6])
@cases("nearer_first", nearer_first=True, farther_first=False)
def test_faces_one_percent_apart_never_fight(distance, nearer_first):
    app = stage(position=(0, 0, 0), near=1, far=1e7)
    nearer = Transform((0, 0, -distance), {"yaw": 0.01}, distance), Mesh("quad", "lime", UNLIT)
    upright = {"pitch": math.pi / 2, "yaw": 0.01}
    farther = Transform((0, 0, -distance * 1.01), upright, distance), Mesh("plane", "red", UNLIT)
    faces = [nearer, farther] if nearer_first else [farther, nearer]
    for components in faces:
        app.world.spawn(*components)
    assert (app.screenshot((64, 64)) == (0, 255, 0)).all()


def test_frames_show_interpolated_poses():
    app = stage()
    pose = Transform(scale=0.2)
    app.world.spawn(pose, Mesh("quad", material=UNLIT))
    app.add_system(lambda world, dt: pose.move((1, 0, 0)))
    app.advance(1.25 / 60)
    _, columns = np.nonzero(app.screenshot()[..., 0])
    expected_x, _ = pixel_of((0.25, 0, 0), camera_view(app.world).matrix, (200, 200))
    close(columns.mean() + 0.5, expected_x, 0.6)


def test_levels_of_detail_follow_the_size_on_screen():
    def triangle(color):
        return Geometry([(-1, -1, 0), (1, -1, 0), (0, 1, 0)], colors=[color] * 3)

    app = stage()
    app.world.spawn(Mesh(triangle("red"), material=UNLIT, lods=[(100, triangle("blue"))]))
    close(at(app.screenshot((200, 200)), (100, 100)), (255, 0, 0))
    close(at(app.screenshot((100, 100)), (50, 50)), (0, 0, 255))


def count_gl_objects():
    gc.collect()
    kinds = (
        moderngl.Buffer,
        moderngl.Texture,
        moderngl.VertexArray,
        moderngl.Program,
        moderngl.Framebuffer,
        moderngl.Sampler,
    )
    return sum(isinstance(each, kinds) for each in gc.get_objects())


def test_clearing_a_world_frees_its_gl_objects():
    app = App(quality="low")

    def draw_levels(numbers):
        for number in numbers:
            app.world.spawn(Transform((0, 0, 4)), Camera(), Text(f"round {number % 10}"))
            geometry = Geometry(np.eye(3) + number / 999)
            app.world.spawn(Mesh(geometry, material=Material(texture=Texture([[(number, 0, 0)]]))))
            app.screenshot((32, 18))
            app.world.clear()
            app.screenshot((32, 18))

    draw_levels(range(20))
    count_at_first = count_gl_objects()
    draw_levels(range(20, 200))
    assert count_gl_objects() <= count_at_first


def test_a_still_scene_shows_every_kind_of_edit_at_once():
    """The renderer reuses its instances while nothing changes. Each edit here follows such a spell."""
    app = stage()
    pose = Transform()
    mesh = Mesh("cube", "red", UNLIT)
    entity = app.world.spawn(pose, mesh)
    camera_pose = app.world.get(app.world.find("camera"), Transform)

    def assert_keeps_showing(color):
        close(at(app.screenshot(), MIDDLE), color)
        for _ in range(3):
            app.step(2)
            close(at(app.screenshot(), MIDDLE), color)

    assert_keeps_showing((255, 0, 0))
    mesh.color.fill(1)
    assert_keeps_showing((255, 255, 255))
    mesh.material = Material("blue", unlit=True)
    assert_keeps_showing((0, 0, 255))
    pose.move((3, 0, 0))
    app.step(3)
    assert_keeps_showing((0, 0, 0))
    camera_pose.move((3, 0, 0))
    assert_keeps_showing((0, 0, 255))
    app.world.despawn(entity)
    assert_keeps_showing((0, 0, 0))


@pytest.mark.parametrize("position", [(0, 0, 5), (0.2, 0.1, 0.3), (3, -2, 4)])
def test_a_crowd_of_cubes_looks_like_one(position):
    def picture(count):
        app = stage(position=position, quality=Quality(samples=1, shadow_cascades=0), fov=1.6)
        pose = Transform(rotation={"yaw": 0.5, "pitch": 2}, scale=(2, -1, 1.5))
        app.world.spawn_many(count, pose, Mesh("cube", "gold"))
        return app.screenshot().astype(int)

    assert (np.abs(picture(1) - picture(100)) > 1).mean() < 0.001


@cases("lift", control=1, from_out_of_view=9)
def test_a_mesh_shows_where_its_vertex_shader_puts_it(lift):
    shader = write("up.glsl", f"vec3 displace(vec3 p, vec3 n, vec2 uv) {{ return p + vec3(0, {lift}, 0); }}")
    with App(size=(64, 64), background="black", quality="low") as app:
        app.world.spawn(Transform((0, 0, 5)), Camera())
        material = Material(unlit=True, vertex_shader=shader)
        app.world.spawn(Transform((0, -lift, 0)), Mesh("cube", material=material))
        assert app.screenshot()[32, 32].tolist() == [255, 255, 255]


def test_a_shaders_relative_path_means_the_folder_in_which_it_is_drawn(monkeypatch):
    def is_in_view(lift):
        code = f"vec3 displace(vec3 p, vec3 n, vec2 uv) {{ return p + {lift}.0; }}"
        shader = write(f"{lift}/up.glsl", code)
        with monkeypatch.context() as patch, App(size=(64, 64), background="black") as app:
            patch.chdir(shader.parent)
            app.world.spawn(Transform((0, 0, 5)), Camera())
            app.world.spawn(Mesh("cube", material=Material(unlit=True, vertex_shader="up.glsl")))
            return app.screenshot()[32, 32].any()

    assert is_in_view(lift=0)
    assert not is_in_view(lift=9)
