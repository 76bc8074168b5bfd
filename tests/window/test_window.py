"""The real window, under Xvfb, with real keys and clicks."""

import json
import signal

import numpy as np
import pytest

from support import at, close, ecliptic, write

CUBE = """
def report(app):
    cube = app.world.get(app.world.find("cube"), Transform)
    return {"z": cube.position[2], "move": app.input.axis("move"), "size": camera_view(app.world).rect[2:]}
"""
SKY = (100, 149, 237)


def test_keys_resizing_and_escape(window):
    window.play("matrices", code=CUBE)
    window.xdo("keydown", "w")
    window.until(lambda state: state["z"] < -1)
    window.xdo("keyup", "w")
    window.until(lambda state: state["move"] == 0)
    for size in ((1380, 860), (600, 1), (640, 480)):
        window.xdo("windowsize", window.id, *size)
        window.until(lambda state, size=size: state["size"] == list(size))
        if size[1] > 1:
            picture = window.picture()
            close(at(picture, (size[0] - 2, 2)), SKY)
            assert (
                at(picture, (size[0] / 2, size[1] - 3)).tolist()[2]
                < 60
                < at(picture, (size[0] / 2, size[1] - 3))[0]
            )
    window.xdo("key", "F1")
    assert at(window.picture(), (320, 240))[2] < 200
    window.quit()


def test_losing_focus_releases_every_key(window):
    window.play("matrices", code=CUBE)
    window.xdo("keydown", "w")
    window.until(lambda state: state["move"] == 1)
    window.xdo("windowunmap", window.id)
    assert window.until(lambda state: state["move"] == 0)["z"] < 0


def test_azerty_uses_the_physical_key_and_labels_follow(window):
    window.tool("setxkbmap", "fr")
    window.play(
        "matrices",
        code=CUBE
        + """
from engine.app.help import help_text
from engine.platform.sdl import printed_on
def prepare(app):
    app.hotkey("f2", lambda: open("help.txt", "w").write(help_text(app.input.bindings, [], printed_on)))
""",
    )
    window.xdo("keydown", "25", "key", "F2")  # X11's code for the key that is W in the US, and Z in France
    window.until(lambda state: state["z"] < -0.5)
    window.frames()
    assert "Move\tZ  /  S" in (window.folder / "help.txt").read_text()


def test_a_mouse_drag_turns_the_free_look_camera(window):
    window.play(
        "freelook",
        "--size",
        "640x360",
        code="""
def report(app):
    pose = app.world.get(app.world.find("camera"), Transform)
    return {"angles": [pose.yaw, pose.pitch, pose.roll], "pointer": app.input.mouse_position}
""",
    )
    for step in (
        ("mousemove", 50, 50),
        ("mousemove", 200, 100),
        ("mousedown", 1),
        ("mousemove", 300, 140),
        ("mouseup", 1),
        ("mousemove", 20, 20),
    ):
        window.xdo(*step)
        window.frames(3)
    close(window.until(lambda state: state["pointer"] == [20, 20])["angles"], (-0.5, -0.2, 0))


VIRTUAL_PAD = """
import ctypes, pygame
sdl = ctypes.CDLL(pygame.base.__file__)
sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
pad = []
def plug():
    pad[:] = [ctypes.c_void_p(sdl.SDL_JoystickOpen(sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)))]
def prepare(app):
    app.hotkey("f5", plug)
    app.hotkey("f6", lambda: sdl.SDL_JoystickSetVirtualAxis(pad[0], 1, -3000))
    app.hotkey("f7", lambda: sdl.SDL_JoystickSetVirtualAxis(pad[0], 1, -18841))
    app.hotkey("f8", lambda: sdl.SDL_JoystickDetachVirtual(0))
    app.hotkey("f9", lambda: sdl.SDL_JoystickSetVirtualButton(pad[0], 4, 1))
"""


def test_a_hot_plugged_gamepad_drives_the_cube(window):
    window.play("matrices", "--size", "320x180", code=CUBE + VIRTUAL_PAD)
    for key in ("F5", "F6"):
        window.xdo("key", key)
        window.frames(30)
    assert window.state()["z"] == 0  # inside the dead zone
    window.xdo("key", "F7")
    close(window.until(lambda state: state["z"] < -0.5)["move"], 0.5, 1e-3)
    window.xdo("key", "F8")
    window.until(lambda state: state["move"] == 0)
    window.xdo("key", "F5")
    window.frames(30)
    window.xdo("key", "F9")  # Back
    assert window.process.wait(60) == 0


def test_a_hidpi_drawable_is_filled_and_picking_lines_up(window):
    """Xvfb has no HiDPI, so the window reports half its size, and mouse positions to match."""
    write(
        "s.toml",
        (
            'background = "blue"\n[entities.c]\nCamera = {}\n[entities.box]\n'
            'Transform.position = [1, 1, -5]\nMesh = { color = "red", material.unlit = true }'
        ),
    )
    window.play(
        "s.toml",
        "--size",
        "800x600",
        code="""
from engine.platform.window import Window
Window.size = property(lambda self: tuple(side // 2 for side in self.drawable_size))
def report(app):
    pixel = camera_view(app.world).world_to_screen((1, 1, -4.5))
    return {"pixel": pixel, "picked": pick(app.world, pixel, meshes=True).entity == app.world.find("box")}
""",
    )
    state, picture = window.frames(), window.picture()
    close(
        [at(picture, 2 * np.array(state["pixel"])), at(picture, (798, 2)), at(picture, (2, 598))],
        [(255, 0, 0), (0, 0, 255), (0, 0, 255)],
    )
    assert state["picked"]


def test_a_drawable_of_zero_height_is_skipped_and_recovers(window):
    window.play(
        "matrices",
        code="""
from engine.platform import sdl
real = sdl.drawable_size
def prepare(app):
    app.hotkey("f5", lambda: setattr(sdl, "drawable_size", lambda: (1280, 0)))
    app.hotkey("f6", lambda: setattr(sdl, "drawable_size", real))
""",
    )
    for key in ("F5", "F6"):
        window.xdo("key", key)
        window.frames(10)
    close(at(window.picture(), (5, 5)), SKY)


def test_slow_ticks_still_let_the_window_answer(window):
    window.play(
        "matrices",
        code="import time\ndef prepare(app):\n    app.add_system(lambda world, dt: time.sleep(0.04))",
    )
    before, after = window.state(), window.frames(2)
    assert after["tick"] - before["tick"] <= 8 * (after["frames"] - before["frames"])
    window.quit()


def test_editing_a_scene_under_a_running_window(window):
    def scene(color):
        write(
            "s.toml",
            (
                f'background = "black"\n[entities.c]\nCamera = {{}}\nOrbit.axis = [0, 0, 1]\n'
                f'[entities.box]\nTransform.position = [0, 0, -5]\nMesh = {{ color = "{color}", '
                f"material.unlit = true }}"
            ),
        )

    def middle():
        return at(window.picture(), (640, 360)).tolist()

    scene("red")
    window.play("s.toml", code="def report(app):\n    return {'ids': app.world.entities()}")
    ids = window.state()["ids"]
    scene("lime")
    window.until(lambda _: middle() == [0, 255, 0])
    scene("bleu")
    window.until(lambda _: "s.toml:7" in window.errors)
    assert middle() == [0, 255, 0]
    assert (window.picture()[20:40, 400:900, 0] > 120).mean() > 0.9  # the error's panel
    scene("blue")
    window.until(lambda _: middle() == [0, 0, 255])
    assert window.picture()[20:40, 400:900].max() == 0
    assert window.state()["ids"] == ids


def test_an_edit_from_zero_to_none_is_reloaded(window):
    def scene(limit):
        write("s.toml", f"[entities.c]\nCamera = {{}}\nFreeLook.pitch_limit = {limit}")

    scene("0")
    window.play(
        "s.toml",
        code=(
            "from engine import FreeLook\n"
            "def report(app):\n"
            "    return {'limit': app.world.get(app.world.find('c'), FreeLook).pitch_limit}"
        ),
    )
    assert window.state()["limit"] == 0
    scene("false")
    window.until(lambda state: state["limit"] is None)


def test_textures_models_and_shaders_reload(window):
    from PIL import Image

    def shows(color):
        window.until(lambda _: at(window.picture(), (640, 360)).tolist() == color)

    triangle = "v -1 -1 {0}\nv 1 -1 {0}\nv 0 1 {0}\nf 1 2 3\n"
    Image.new("RGB", (2, 2), "red").save("t.png")
    write("m.obj", triangle.format(-5))
    write("f.glsl", "void surface(inout Surface s) {}")
    write(
        "s.toml",
        (
            'background = "black"\n[entities.c]\nCamera = {}\n[entities.m]\n'
            'Mesh = { model = "m.obj", material = { texture = "t.png", shader = "f.glsl", '
            "unlit = true } }"
        ),
    )
    window.play("s.toml")
    shows([255, 0, 0])
    Image.new("RGB", (2, 2), "lime").save("t.png")
    shows([0, 255, 0])
    write("f.glsl", "\nvoid surface(inout Surface s) { oops; }")
    window.until(lambda _: "f.glsl:2" in window.errors)
    write("f.glsl", "void surface(inout Surface s) { s.color.rgb = s.color.brg; }")
    shows([0, 0, 255])
    write("m.obj", triangle.format(5))
    shows([0, 0, 0])


@pytest.mark.parametrize("ending", ["fault", "interrupt"])
def test_a_fault_or_ctrl_c_ends_cleanly_with_the_mouse_captured(window, ending):
    window.play(
        "matrices",
        "--record",
        "r.rec",
        code="""
def prepare(app):
    app.input.capture_mouse = True
    app.add_system(lambda world, dt: app.input.held("x") and 1 / 0)
""",
    )
    window.xdo("keydown", "x") if ending == "fault" else window.process.send_signal(signal.SIGINT)
    assert window.process.wait(60) == (1 if ending == "fault" else 130)
    assert ("ZeroDivisionError" in window.errors) == ("Traceback" in window.errors) == (ending == "fault")
    window.xdo("mousemove", 1390, 890)
    assert "x:1390 y:890" in window.xdo("getmouselocation")
    assert json.loads(ecliptic("run", "matrices", "--replay", "r.rec", "--json").stdout)["tick"] > 0


def test_no_display_and_old_opengl_give_the_remedy(window):
    assert "ecliptic render" in ecliptic("play", status=2, DISPLAY="", WAYLAND_DISPLAY="").stderr
    old = {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_GLSL_VERSION_OVERRIDE": "120"}
    for done in (
        ecliptic("play", status=2, **window.environment, **old),
        ecliptic("render", "matrices", "-o", "a.png", status=2, **old),
    ):
        assert "needs OpenGL 3.3" in done.stderr
        assert "Traceback" not in done.stderr


def test_a_game_can_bind_escape_and_take_a_screenshot_before_an_egl_window(window):
    code = """
def prepare(app):
    app.input.bind("menu", "escape")
    app.screenshot((8, 8))
def report(app):
    return {"menu": app.input.held("menu")}
"""
    window.play("matrices", code=code, SDL_VIDEO_X11_FORCE_EGL="1")
    window.xdo("keydown", "Escape")
    window.until(lambda state: state["menu"])
    close(at(window.picture(), (5, 5)), SKY)


def test_slow_frames_shrink_the_scene_and_it_still_fills_the_window(window):
    window.play(
        "matrices",
        "--size",
        "640x360",
        "--quality",
        "low",
        code="""
import time
def prepare(app):
    app.add_system(lambda world, dt: time.sleep(0.05), "frame")
def report(app):
    return {"resolution": app.stats.resolution, "size": camera_view(app.world).rect[2:]}
""",
    )
    assert window.until(lambda state: state["resolution"] == 0.5)["size"] == [640, 360]
    picture = window.picture()
    close(at(picture, (638, 2)), SKY)
    assert at(picture, (320, 357))[2] < 60 < at(picture, (320, 357))[0]


def test_another_apps_screenshot_spares_an_egl_window_and_a_first_lamp_compiles_nothing(window):
    code = """
from engine.graphics.render.programs import Programs
links, link, notes = [], Programs._link, []
Programs._link = lambda *arguments: links.append(1) or link(*arguments)
def prepare(app):
    app.hotkey("f5", lambda: notes.append(App(background="red").screenshot((8, 8))[0, 0].tolist()))
    app.hotkey("f6", lambda: app.world.spawn(Transform((0, 0, -2)), PointLight("lime")))
def report(app):
    return {"links": len(links), "notes": notes}
"""
    write(
        "s.toml",
        'background = "blue"\nentities.c.Camera = {}\n'
        "[entities.box]\nTransform.position = [0, 0, -5]\nMesh = {}",
    )
    steady = "--quality", "medium"  # at low quality, a slow frame would bring in the program that scales
    window.play("s.toml", "--size", "320x180", *steady, code=code, SDL_VIDEO_X11_FORCE_EGL="1")
    links = window.frames(5)["links"]
    window.xdo("key", "F6")
    assert window.frames(5)["links"] == links
    window.xdo("key", "F5")
    window.until(lambda state: state["notes"] == [[255, 0, 0]])
    picture = window.picture()
    assert at(picture, (5, 5)).tolist() == [0, 0, 255] and at(picture, (160, 90))[1] > 240
