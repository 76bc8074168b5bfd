"""Animated meshes on the screen."""

import math

import numpy as np
import pytest

from engine import Animator, App, Camera, DirectionalLight, Material, Mesh, Transform, pick
from rigs import arm
from support import UNLIT, at, cases, close, srgb, stage, write

CENTER = (100, 100)
IN_THE_ARMS_SHADOW = (50, 100)
IN_THE_SUN = (150, 100)


def middle_column(picture):
    """The mean of the columns that aren't all black."""
    return np.flatnonzero(picture.any(axis=(0, 2))).mean()


@pytest.mark.parametrize("color", ["white", (1, 1, 1, 0.5)])
def test_a_crowd_in_different_poses_is_one_draw_call(color):
    app = stage(position=(0, 0, 5), height=200)
    positions = [(x * 10 - 95, y * 10 - 95, (x + y) % 3) for y in range(20) for x in range(20)]
    is_tall = np.random.default_rng(1).integers(0, 2, 400).astype(bool)
    app.world.spawn_many(
        400,
        Transform.many(position=positions, scale=(10, 2, 1)),
        Mesh(arm(), color, UNLIT),
        Animator.many(clip="Grow", time=is_tall * 1.0),
    )
    # Only a tall arm reaches these pixels. Those of the top row are outside the picture.
    tips = app.screenshot()[::-1][10::10, 5::10, 0]
    assert (tips > 0).ravel().tolist() == is_tall[:380].tolist()
    assert app.stats.draw_calls == 1


def test_entities_with_one_model_but_different_clip_files_each_get_their_own_pose():
    app = stage(height=20)
    bare = arm("bare.gltf", clips=False)
    app.world.spawn(Transform((0, 4, 0)), Mesh(bare, material=UNLIT), Animator())
    sliding = Animator("Slide", time=0.5, clip_files=[arm()])
    app.world.spawn(Transform((0, -6, 0)), Mesh(bare, material=UNLIT), sliding)
    picture = app.screenshot()
    close(middle_column(picture[:100]), 99.5, 0.6)
    close(middle_column(picture[100:]), 139.5, 0.6)


def test_it_is_drawn_between_ticks():
    app = App(rate=2, background="black", size=(200, 200))
    app.world.spawn(Transform((0, 0, 5)), Camera(height=20))
    app.world.spawn(Mesh(arm(), material=UNLIT), Animator("Slide"))
    for seconds, x in ((0.625, 1), (0.25, 3), (0.5, 7), (0.25, 1)):
        app.advance(seconds)
        close(middle_column(app.screenshot()), 99.5 + 10 * x, 0.6)


@pytest.fixture
def far_from_rest():
    """An app that looks at an arm before a wall, where a clip has carried it 8 m; and that arm."""
    app = stage(position=(8, 1, 5), height=4)
    entity = app.world.spawn(Mesh(arm()), Animator("Slide", loop=False, time=1))
    app.world.spawn(Transform((8, 1, -1), scale=9), Mesh("quad", material=Material(roughness=1)))
    app.world.spawn(Transform(rotation={"yaw": math.pi / 4}), DirectionalLight())
    return app, entity


def test_a_shadow_is_cast_from_where_the_clip_has_the_mesh(far_from_rest):
    app, entity = far_from_rest
    picture = app.screenshot()
    assert at(picture, IN_THE_ARMS_SHADOW).max() < at(picture, IN_THE_SUN).max() - 60
    app.world.get(entity, Animator).time = 0
    close(at(app.screenshot(), IN_THE_ARMS_SHADOW), at(picture, IN_THE_SUN), 1)


def test_a_mesh_is_picked_where_the_clip_has_it(far_from_rest):
    app, entity = far_from_rest
    hit = pick(app.world, CENTER, meshes=True)
    assert hit.entity == entity
    close(hit.point, (8, 1, 0), 1e-6)
    app.world.get(entity, Animator).time = 0
    assert pick(app.world, CENTER, meshes=True).entity != entity


@cases("vertex_shader, swelling", control=(None, 0), displaced=("swell.glsl", 0.5))
def test_normals_follow_a_joint_that_turns_under_an_uneven_scale(vertex_shader, swelling):
    write("normal.glsl", "void surface(inout Surface s) { s.color = vec4(abs(s.normal), 1.0); }")
    write("swell.glsl", "vec3 displace(vec3 p, vec3 n, vec2 uv) { return p + n * 0.5; }")
    normal = np.array([1, 0, 2]) / math.sqrt(5)
    app = stage(position=(swelling * normal[0], 1, 5), height=2)
    material = Material(unlit=True, shader="normal.glsl", vertex_shader=vertex_shader)
    app.world.spawn(Mesh(arm(), material=material), Animator("Tilt"))
    picture = app.screenshot()
    close(at(picture, (100, 80)), srgb(normal), 1.5)
    close(middle_column(picture), 99.5, 0.6)


def test_a_level_of_detail_plays_the_same_clip():
    app = stage(height=20)
    lods = [(1000, arm("far.gltf", clips=False))]
    app.world.spawn(Mesh(arm(), material=UNLIT, lods=lods), Animator("Slide", time=0.5))
    close(middle_column(app.screenshot()), 139.5, 0.6)


def test_a_level_of_detail_with_none_of_the_joints_is_not_posed():
    app = stage(height=20)
    app.world.spawn(Mesh(arm(), material=UNLIT, lods=[(1000, "cube")]), Animator("Slide", time=0.5))
    close(middle_column(app.screenshot()), 99.5, 0.6)
