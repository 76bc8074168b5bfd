"""What is kept from frame to frame never shows: each picture is the one that a fresh app would draw."""

import gc
import weakref
from pathlib import Path

import moderngl
import numpy as np
import pytest
from PIL import Image

from engine import (
    Animator,
    App,
    Camera,
    DirectionalLight,
    EngineError,
    Environment,
    Geometry,
    Material,
    Mesh,
    PointLight,
    Sky,
    Sprite,
    Text,
    Texture,
    Transform,
)
from engine.assets.library import LIBRARY
from engine.graphics.render.renderer import any_renderer
from engine.plugin import add_draws
from support import ROOT, UNLIT, at, stage, write

SIZE = (120, 68)
CENTER = (100, 100)
FIGURE = str(ROOT / "assets/figure.glb")
RED = [255, 0, 0]
GREEN = [0, 255, 0]


def shown(app):
    return at(app.screenshot(), CENTER).tolist()


def floor(camera=None):
    app = App(quality="medium")
    app.world.spawn(Transform((0, 9, 9), {"pitch": -0.8}), camera or Camera(), name="camera")
    app.world.spawn(Transform(scale=40), Mesh("plane"))
    return app


def assert_as_if_fresh(app, size=SIZE):
    picture = app.screenshot(size)
    app.save_game("now.save")
    for _ in range(2):  # These free the shadow maps, which worlds share.
        App().screenshot(SIZE)
    fresh = App(quality="medium")
    fresh.load_game("now.save")
    assert np.array_equal(picture, fresh.screenshot(size))


def scatter(world, count, mesh):
    places = np.random.default_rng(count).uniform(-5, 5, (count, 3)) * (1, 0, 1) + (0, 0.2, 0)
    return world.spawn_many(count, Transform.many(position=places, scale=np.full((count, 3), 0.3)), mesh)


def test_a_group_may_outgrow_its_run():
    app = floor()
    scatter(app.world, 3, Mesh("cube"))
    scatter(app.world, 4, Mesh("cone"))
    app.screenshot(SIZE)
    scatter(app.world, 700, Mesh("cube"))
    assert_as_if_fresh(app)


def test_a_group_may_dwindle():
    app = floor()
    cubes = scatter(app.world, 2000, Mesh("cube"))
    scatter(app.world, 4, Mesh("cone"))
    app.screenshot(SIZE)
    app.world.despawn_many(cubes[2:])
    assert_as_if_fresh(app)


def test_a_figure_may_swap_models_with_a_cube():
    app = floor()
    figure = app.world.spawn(Mesh(FIGURE), Animator())
    cube = app.world.spawn(Transform((2, 0, 0)), Mesh("cube"), Animator())
    app.step(10)
    app.screenshot(SIZE)
    app.world.get(cube, Mesh).model = FIGURE
    app.world.get(figure, Mesh).model = "cube"
    assert_as_if_fresh(app)


def lamps_with_boxes():
    app = floor()
    boxes = []
    for x in (-5, 0, 5):
        app.world.spawn(Transform((x, 2, 0)), PointLight(range=3.5, shadows=True))
        boxes.append(app.world.spawn(Transform((x + 0.7, 0.3, 0), scale=0.6), Mesh()))
    app.screenshot(SIZE)
    return app, boxes


@pytest.mark.parametrize("moved", range(3))
def test_one_lamps_shadows_may_change_while_the_others_stand(moved):
    app, boxes = lamps_with_boxes()
    app.world.get(boxes[moved], Transform).position[2] += 0.8
    assert_as_if_fresh(app)


@pytest.mark.parametrize("count", [3, 6, 20])
def test_lamps_that_have_gone_leave_no_trace_in_the_others_shadows(count):
    app = floor()
    world = app.world
    scatter(world, 150, Mesh("cone"))
    places = np.random.default_rng(1).uniform(-4, 4, (count, 3)) * (1, 0, 1) + (0, 1, 0)
    lamps = [world.spawn(Transform(place), PointLight(intensity=3, shadows=True)) for place in places]
    app.screenshot(SIZE)
    world.despawn_many(lamps[:-2])
    assert_as_if_fresh(app, (800, 450))  # Only a few pixels in so many would be rounded otherwise.


def test_a_lamp_has_its_shadows_among_many_that_are_out_of_view():
    def picture(others):
        app = floor()
        scatter(app.world, 150, Mesh("cone"))
        for x in (-2, 2):  # With 15 between them, both of these would have the same row.
            app.world.spawn(Transform((x, 1, 0)), PointLight(intensity=3, shadows=True))
            for _ in range(others):
                app.world.spawn(Transform((0, 0, 500)), PointLight(shadows=True))
        return app.screenshot(SIZE).astype(int)

    assert np.abs(picture(15) - picture(0)).max() <= 2


def test_a_lamps_shadow_follows_a_pose():
    app, _ = lamps_with_boxes()
    app.world.spawn(Transform((-0.8, 0, 0.5), scale=0.7), Mesh(FIGURE), Animator("Walk"))
    app.step(2)
    app.screenshot(SIZE)
    app.step(15)
    assert_as_if_fresh(app)


def test_a_still_worlds_lamps_get_their_rows_back_from_another_world():
    app, boxes = lamps_with_boxes()
    app.world.get(boxes[2], Transform).position[2] += 0.8
    app.step(2)
    before = [app.screenshot(SIZE) for _ in range(3)][-1]
    other, other_boxes = lamps_with_boxes()
    other.world.despawn(other_boxes[0])
    other.screenshot(SIZE)
    assert np.array_equal(app.screenshot(SIZE), before)


def test_an_orthographic_views_shadows_follow_a_leap_backward():
    app = floor(Camera(height=8))
    app.world.spawn(Transform(rotation={"pitch": -1.0, "yaw": 1.0}), DirectionalLight())
    app.world.spawn(Transform((0, 1, 0)), Mesh())
    app.screenshot(SIZE)
    camera = app.world.get(app.world.find("camera"), Transform)
    camera.position -= 200 * camera.forward
    assert_as_if_fresh(app)


def save_picture(path, color):
    Path(path).parent.mkdir(exist_ok=True)
    Image.new("RGB", (2, 2), tuple(color)).save(path)


def test_a_reloaded_texture_shows():
    save_picture("paint.png", RED)
    app = stage()
    app.world.spawn(Mesh(material=Material(texture="paint.png", unlit=True)))
    assert shown(app) == RED
    save_picture("paint.png", GREEN)
    LIBRARY.refresh()
    assert shown(app) == GREEN


def test_a_reloaded_shader_shows():
    write("paint.glsl", "void surface(inout Surface s) { s.color.rgb = vec3(1, 0, 0); }")
    app = stage()
    app.world.spawn(Mesh(material=Material(shader="paint.glsl", unlit=True)))
    assert shown(app) == RED
    write("paint.glsl", "void surface(inout Surface s) { s.color.rgb = vec3(0.0, 1, 0); }")
    with any_renderer() as renderer:
        renderer.gpu.programs.library.refresh()
    assert shown(app) == GREEN


def test_a_relative_path_follows_the_working_folder(monkeypatch):
    save_picture("paint.png", RED)
    save_picture("other/paint.png", GREEN)
    app = stage()
    app.world.spawn(Mesh(material=Material(texture="paint.png", unlit=True)))
    assert shown(app) == RED
    monkeypatch.chdir("other")
    assert shown(app) == GREEN


def test_every_update_of_a_texture_shows():
    video = Texture(np.zeros((2, 2, 3), int), changing=True)
    app = stage()
    app.world.spawn(Mesh(material=Material(texture=video, unlit=True)))
    for grey in range(10, 100, 10):
        video.update(np.full((2 + grey // 70, 2, 3), grey))
        assert shown(app) == [grey] * 3


def half_clear(alpha):
    pixels = np.full((8, 8, 4), 255, np.uint8)
    pixels[:, :4, 3] = alpha
    return pixels


def awning_under_a_lamp(material, from_source):
    app = floor()
    app.world.spawn(Transform((1, 5, 2)), PointLight(intensity=20, range=20, shadows=True))
    if from_source:
        matrix = np.diag([4.0, 4.0, 4.0, 1.0])
        matrix[3, 1] = 2
        add_draws(app.world, lambda draws: draws.mesh("plane", matrix, material=material), steady=True)
    else:
        app.world.spawn(Transform((0, 2, 0), scale=4), Mesh("plane", material=material))
    return app


@pytest.mark.parametrize("from_source", [False, True])
@pytest.mark.parametrize(
    ("mode", "before", "after"), [("mask", 255, 0), ("auto", 255, 0), ("auto", 255, 128), ("auto", 0, 255)]
)
def test_a_surface_and_its_shadow_follow_an_update_of_its_textures_alpha(mode, before, after, from_source):
    def app_with(texture):
        return awning_under_a_lamp(Material(texture=texture, alpha=mode), from_source)

    expected = app_with(Texture(half_clear(after), changing=True)).screenshot(SIZE)
    texture = Texture(half_clear(before), changing=True)
    app = app_with(texture)
    for _ in range(2):
        assert not np.array_equal(app.screenshot(SIZE), expected)
    texture.update(half_clear(after))
    assert np.array_equal(app.screenshot(SIZE), expected)


@pytest.mark.parametrize(
    "edit", [{"zenith": "red"}, {"horizon": "red"}, {"ground": "red"}, {"sun_size": 2.0}]
)
def test_an_edit_of_the_sky_shows(edit):
    app = App(quality="medium", background=Sky())
    app.world.spawn(Camera())
    app.world.spawn(Transform(rotation={"yaw": 3.0}), DirectionalLight())
    before = app.screenshot(SIZE)
    app.world.resource(Environment).background = Sky(**edit)
    assert not np.array_equal(app.screenshot(SIZE), before)
    assert_as_if_fresh(app)


def test_a_first_label_shows_in_a_world_that_was_drawn_with_none():
    app = floor()
    before = app.screenshot(SIZE)
    app.world.spawn(Text("late", 200))
    assert not np.array_equal(app.screenshot(SIZE), before)


def test_worlds_that_take_turns_keep_their_own_colors():
    apps = {"red": stage(), "lime": stage()}
    for color, app in apps.items():
        app.world.spawn(Mesh(material=Material(color, unlit=True)))
    assert [shown(app) for _ in range(2) for app in apps.values()] == [RED, GREEN, RED, GREEN]


def test_a_picture_after_one_that_failed_is_whole():
    write("wrong.glsl", "this is not GLSL")
    app = stage()
    app.world.spawn(Mesh(material=Material("#ff0000", unlit=True, double_sided=True)))
    wrong = app.world.spawn(Transform((0, 0, -9), scale=9), Mesh(material=Material(shader="wrong.glsl")))
    with pytest.raises(EngineError, match=r"wrong\.glsl"):
        app.screenshot()
    app.world.get(wrong, Mesh).visible = False
    assert shown(app) == RED


def test_a_games_own_pass_may_leave_any_state():
    def meddle(frame):
        context = frame.context
        context.enable_only(moderngl.CULL_FACE)
        context.front_face = "cw"
        context.depth_func = ">"
        context.texture((1, 1), 4).use(0)
        context.simple_framebuffer((1, 1)).use()

    app = stage()
    app.world.spawn(Transform((0, 0, 5)), Camera(overlay=True))
    app.world.spawn(Mesh(material=Material(texture=Texture(np.full((2, 2, 3), RED)), unlit=True)))
    app.add_render_pass(meddle, stage="scene")
    assert [shown(app), shown(app)] == [RED, RED]


def triangle():
    return Geometry([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])


def is_freed(reference):
    gc.collect()
    return reference() is None


def test_a_world_that_was_drawn_can_be_freed():
    app, _ = lamps_with_boxes()
    world = weakref.ref(app.world)
    del app
    App()  # It takes over as esper's current world.
    assert is_freed(world)


def test_a_despawned_geometry_is_freed_by_the_next_picture():
    app, _ = lamps_with_boxes()
    entity = app.world.spawn(Mesh(triangle()))
    app.screenshot(SIZE)
    positions = weakref.ref(app.world.get(entity, Mesh).model.positions)
    app.world.despawn(entity)
    app.step(3)
    app.screenshot(SIZE)
    assert is_freed(positions)


def test_a_despawned_sprites_texture_is_freed_by_the_next_picture():
    app = stage()
    entity = app.world.spawn(Sprite(Texture(np.full((2, 2, 3), 9))))
    app.screenshot()
    texture = weakref.ref(app.world.get(entity, Sprite).texture)
    app.world.despawn(entity)
    app.step(3)
    app.screenshot()
    assert is_freed(texture)


def test_a_geometry_that_a_source_no_longer_gives_is_freed_by_the_next_picture():
    app = stage()
    chunks = [triangle()]
    add_draws(app.world, lambda draws: draws.geometries(chunks, np.eye(4), UNLIT))
    app.screenshot()
    chunk = weakref.ref(chunks.pop())
    app.screenshot()
    assert is_freed(chunk)


@pytest.mark.parametrize("alpha", ["opaque", "blend"])
def test_a_picture_is_the_same_however_many_threads_cull_it(alpha, monkeypatch):
    def draw():
        app = floor()
        app.world.spawn(Transform(rotation={"pitch": -1}), DirectionalLight(shadows=True))
        app.world.spawn_many(300, Transform((0, 0, 900)), Mesh("cube"))  # some threads find nothing
        for model, count in ("cube", 400), ("cone", 150), ("cube", 151):
            scatter(app.world, count, Mesh(model, f"#{count}080", Material(alpha=alpha)))
        return app.screenshot(SIZE).tolist(), app.stats.drawn, app.stats.culled

    alone = draw()
    monkeypatch.setattr("engine.compiler.runtime.threads._ROWS_PER_THREAD", 10)
    assert draw() == alone
