"""Hot reload of scenes and assets under a running window."""

from types import SimpleNamespace

import pytest
from PIL import Image

from engine import App
from support import at, write

RED = [255, 0, 0]
GREEN = [0, 255, 0]
BLUE = [0, 0, 255]
BLACK = [0, 0, 0]
BOX = """\
    background = "black"
    [entities.camera]
    Camera = {}
    Orbit.axis = [0, 0, 1]
    [entities.box]
    Transform.position = [0, 0, -5]
    Mesh = { color = "%s", material.unlit = true }
    """


def wait_for_color(window, pixel, color):
    window.until(lambda _: at(window.picture(), pixel).tolist() == color)
    return window.picture()


@pytest.fixture(scope="module")
def edits(new_window):
    """A red box is made green, then given a misspelt color on line 7, and then made blue."""
    seen = SimpleNamespace(middle=(640, 360), panel=(slice(20, 40), slice(400, 900)))
    with new_window() as window:
        write("s.toml", BOX % "red")
        window.play("s.toml", code="def report(app): return {'ids': app.world.entities()}")
        seen.first_ids = window.state()["ids"]

        write("s.toml", BOX % "lime")
        wait_for_color(window, seen.middle, GREEN)

        write("s.toml", BOX % "bleu")
        window.until(lambda _: "s.toml:7" in window.errors)
        seen.broken = window.picture()

        write("s.toml", BOX % "blue")
        seen.mended = wait_for_color(window, seen.middle, BLUE)
        seen.last_ids = window.state()["ids"]
    return seen


def test_a_broken_scene_leaves_the_last_good_one_running(edits):
    assert at(edits.broken, edits.middle).tolist() == GREEN


def test_a_broken_scene_shows_a_red_panel(edits):
    assert (edits.broken[edits.panel][..., 0] > 120).mean() > 0.9


def test_the_panel_goes_once_the_scene_is_mended(edits):
    assert edits.mended[edits.panel].max() == 0


def test_entities_keep_their_ids_through_reloads(edits):
    assert edits.last_ids == edits.first_ids


def test_an_edit_from_zero_to_none_is_reloaded(window):
    scene = "[entities.camera]\nCamera = {}\nFreeLook.pitch_limit = %s"
    code = """
        def report(app):
            return {"limit": app.world.get(app.world.find("camera"), FreeLook).pitch_limit}
        """
    window.play(write("s.toml", scene % "0"), "--size", "64x64", code=code)
    assert window.state()["limit"] == 0
    write("s.toml", scene % "false")
    window.until(lambda state: state["limit"] is None)


def test_textures_shaders_and_models_reload(window):
    scene = """
        background = "black"
        entities.camera.Camera = {}
        [entities.triangle]
        Mesh = { model = "m.obj", material = { texture = "t.png", shader = "f.glsl", unlit = true } }
        """
    triangle = "v -1 -1 {z}\nv 1 -1 {z}\nv 0 1 {z}\nf 1 2 3\n"
    middle = (320, 180)
    Image.new("RGB", (2, 2), "red").save("t.png")
    write("m.obj", triangle.format(z=-5))
    write("f.glsl", "void surface(inout Surface s) {}")
    window.play(write("s.toml", scene), "--size", "640x360")
    wait_for_color(window, middle, RED)

    Image.new("RGB", (2, 2), "lime").save("t.png")
    wait_for_color(window, middle, GREEN)

    write("f.glsl", "\nvoid surface(inout Surface s) { oops; }")
    window.until(lambda _: "f.glsl:2" in window.errors)
    write("f.glsl", "void surface(inout Surface s) { s.color.rgb = s.color.brg; }")
    wait_for_color(window, middle, BLUE)

    write("m.obj", triangle.format(z=5))
    wait_for_color(window, middle, BLACK)


SAVING_GAME = """
    def prepare(app):
        app.keep_history()
        app.hotkey("1", lambda: (app.world.spawn(Mesh()), app.save_scene("level.toml")))
        app.hotkey("2", lambda: app.rewind(10_000))
        app.hotkey("3", lambda: app.load_game("cave.save"))

    def report(app):
        world = app.world
        places = {world.name_of(e) or "": t.position[0] for e, (t,) in world.query(Transform)}
        return {"count": len(world), "x": places, "colliders": world.count(Collider)}
    """
LEVEL = """
    [entities.marker]
    Transform = { position = [%d, 0, 0] }
    [entities.hero]
    Character = {}
    """
CAVE = "[entities.bat]\nTransform = { position = [%d, 0, 0] }"


@pytest.fixture(scope="module")
def reloads(new_window):
    """The states after a reload that follows a save of the scene, a rewind, and the load of a saved game."""
    states = SimpleNamespace()
    with new_window() as window, App() as app:
        app.load_scene(write("cave.toml", CAVE % 7))
        app.save_game("cave.save")
        level = write("level.toml", LEVEL % 0 + 'Collider = { shape = "capsule" }\n')
        window.play(level, "--size", "64x64", code=SAVING_GAME)

        window.xdo("key", "1")
        window.until(lambda _: '"#3"' in level.read_text())
        level.write_text(level.read_text().replace("[0, 0, 0]", "[1, 0, 0]", 1))
        states.after_save = window.until(lambda state: state["x"]["marker"] == 1)

        window.act("key", "2", frames=5)
        write(level, LEVEL % 2)
        states.after_rewind = window.until(lambda state: state["x"]["marker"] == 2)

        window.xdo("key", "3")
        window.until(lambda state: state["x"] == {"bat": 7})
        write(level, LEVEL % 3)
        write("cave.toml", CAVE % 8)
        states.after_load = window.until(lambda state: state["x"]["bat"] == 8)
        window.quit()
    return states


def test_a_reload_does_not_double_an_entity_that_was_saved_into_the_scene(reloads):
    assert reloads.after_save["count"] == 3


def test_a_reload_after_a_rewind_starts_from_the_rewound_world(reloads):
    assert reloads.after_rewind["count"] == 2
    assert reloads.after_rewind["colliders"] == 1


def test_after_a_load_only_the_saved_games_scene_is_reloaded(reloads):
    assert reloads.after_load["x"] == {"bat": 8}


MENU = """
from engine import *
def plugin(app):
    app.world.spawn(Bar(color=%r, size=(400, 200), anchor="center"))
    app.world.spawn(Transform((%d, 0, 0)))
    app.add_render_pass(lambda frame: %s)
"""


def test_a_plugins_hud_follows_its_file_and_a_pass_that_raises_is_taken_back(window):
    middle = (160, 90)
    write("menu.py", MENU % ("red", 0, "None"))
    window.play(write("s.toml", "[entities.camera]\nCamera = {}"), "--plugin", "menu.py", "--size", "320x180")
    wait_for_color(window, middle, RED)

    write("menu.py", MENU % ("lime", 1, "None"))
    wait_for_color(window, middle, GREEN)
    window.until(lambda _: "the entities that it spawns" in window.errors)

    write("menu.py", MENU % ("blue", 1, "1 / 0"))
    window.until(lambda _: "ZeroDivisionError" in window.errors)
    wait_for_color(window, middle, GREEN)
    assert window.errors.count("the entities that it spawns") == 1
