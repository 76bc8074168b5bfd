"""The real window, under Xvfb, with real keys and clicks."""

import json
import signal
from types import SimpleNamespace

import numpy as np
import pytest

from support import at, close, ecliptic, write

SMALL = ("--size", "320x180")
SKY = (100, 149, 237)
OLD_OPENGL = {"MESA_GL_VERSION_OVERRIDE": "2.1", "MESA_GLSL_VERSION_OVERRIDE": "120"}
REPORT_CUBE = """
def report(app):
    cube = app.world.get(app.world.find("cube"), Transform)
    return {"z": cube.position[2], "move": app.input.axis("move"), "size": camera_view(app.world).rect[2:]}
"""


def assert_filled(picture, width, height):
    """The `matrices` sample shows sky at the top right of its window, and ground at the bottom."""
    close(at(picture, (width - 2, 2)), SKY)
    red, _, blue = at(picture, (width / 2, height - 3))
    assert blue < 60 < red


def test_a_key_acts_until_it_is_released(window):
    window.play("matrices", *SMALL, code=REPORT_CUBE)
    window.xdo("keydown", "w")
    window.until(lambda state: state["z"] < -1)
    window.xdo("keyup", "w")
    window.until(lambda state: state["move"] == 0)


def test_the_scene_fills_a_resized_window_even_after_it_was_one_pixel_high(window):
    def resize(width, height):
        window.xdo("windowsize", window.id, width, height)
        window.until(lambda state: state["size"] == [width, height])

    window.play("matrices", *SMALL, code=REPORT_CUBE)
    resize(1380, 860)
    assert_filled(window.picture(), 1380, 860)
    resize(600, 1)
    resize(640, 480)
    assert_filled(window.picture(), 640, 480)


def test_f1_shows_the_help_and_escape_still_quits(window):
    window.play("matrices", "--size", "640x480")
    window.xdo("key", "F1")
    _, _, blue = at(window.picture(), (320, 240))
    assert blue < 200
    window.quit()


def test_losing_focus_releases_every_key(window):
    window.play("matrices", *SMALL, code=REPORT_CUBE)
    window.xdo("keydown", "w")
    window.until(lambda state: state["move"] == 1 and state["z"] < 0)
    window.xdo("windowunmap", window.id)
    assert window.until(lambda state: state["move"] == 0)["z"] < 0


def test_azerty_uses_the_physical_key_and_labels_follow(window):
    write_help = """
from engine.app.help import help_text
from engine.platform.sdl import printed_on
def prepare(app):
    app.hotkey("f2", lambda: open("help.txt", "w").write(help_text(app.input.bindings, [], printed_on)))
"""
    window.tool("setxkbmap", "fr")
    window.play("matrices", *SMALL, code=REPORT_CUBE + write_help)
    window.xdo("keydown", "25", "key", "F2")  # X11's code for the key that is W in the US, and Z in France
    window.until(lambda state: state["z"] < -0.5)
    window.frames()
    assert "Move\tZ  /  S" in (window.folder / "help.txt").read_text()


def test_a_mouse_drag_turns_the_free_look_camera(window):
    code = """
        def report(app):
            pose = app.world.get(app.world.find("camera"), Transform)
            return {"angles": [pose.yaw, pose.pitch, pose.roll], "pointer": app.input.mouse_position}
        """
    window.play("freelook", *SMALL, code=code)
    window.act("mousemove", 50, 50)
    window.act("mousemove", 200, 100)
    window.act("mousedown", 1)
    window.act("mousemove", 300, 140)
    window.act("mouseup", 1)
    window.act("mousemove", 20, 20)
    state = window.until(lambda state: state["pointer"] == [20, 20])
    close(state["angles"], (-0.5, -0.2, 0))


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
    plug = "F5"
    touch_stick = "F6"
    push_stick_halfway = "F7"
    unplug = "F8"
    press_back = "F9"
    window.play("matrices", *SMALL, code=REPORT_CUBE + VIRTUAL_PAD)
    window.act("key", plug, frames=30)
    assert window.act("key", touch_stick, frames=30)["z"] == 0  # it is inside the dead zone

    window.xdo("key", push_stick_halfway)
    close(window.until(lambda state: state["z"] < -0.5)["move"], 0.5, 1e-3)

    window.xdo("key", unplug)
    window.until(lambda state: state["move"] == 0)

    window.act("key", plug, frames=30)
    window.xdo("key", press_back)
    assert window.process.wait(60) == 0


@pytest.fixture(scope="module")
def hidpi(new_window):
    """Xvfb has no HiDPI, so the window reports half its size, and mouse positions to match."""
    scene = """
        background = "blue"
        entities.camera.Camera = {}
        [entities.box]
        Transform.position = [1, 1, -5]
        Mesh = { color = "red", material.unlit = true }
        """
    code = """
        from engine.platform.window import Window
        Window.size = property(lambda self: tuple(side // 2 for side in self.drawable_size))
        def report(app):
            pixel = camera_view(app.world).world_to_screen((1, 1, -4.5))
            picked = pick(app.world, pixel, meshes=True).entity
            return {"pixel": pixel, "is_box_picked": picked == app.world.find("box")}
        """
    with new_window() as window:
        window.play(write("s.toml", scene), "--size", "800x600", code=code)
        return SimpleNamespace(state=window.frames(), picture=window.picture())


def test_a_hidpi_drawable_is_filled(hidpi):
    close(at(hidpi.picture, (798, 2)), (0, 0, 255))
    close(at(hidpi.picture, (2, 598)), (0, 0, 255))


def test_on_a_hidpi_screen_a_point_is_drawn_at_twice_its_screen_position(hidpi):
    close(at(hidpi.picture, 2 * np.array(hidpi.state["pixel"])), (255, 0, 0))


def test_on_a_hidpi_screen_picking_lines_up(hidpi):
    assert hidpi.state["is_box_picked"]


def test_a_drawable_of_zero_height_is_skipped_and_recovers(window):
    code = """
        from engine.platform import sdl
        real = sdl.drawable_size
        def prepare(app):
            app.hotkey("f5", lambda: setattr(sdl, "drawable_size", lambda: (320, 0)))
            app.hotkey("f6", lambda: setattr(sdl, "drawable_size", real))
        """
    window.play("matrices", *SMALL, code=code)
    window.act("key", "F5", frames=10)
    window.act("key", "F6", frames=10)
    close(at(window.picture(), (5, 5)), SKY)


def test_slow_ticks_still_let_the_window_answer(window):
    code = """
        import time
        def prepare(app):
            app.hotkey("f5", lambda: app.add_system(lambda world, dt: time.sleep(0.04)))
        """
    window.play("matrices", *SMALL, code=code)
    first_tick = window.act("key", "F5", frames=1)["tick"]
    before = window.until(lambda state: state["tick"] > first_tick + 10)  # by then, it is far behind
    after = window.frames(2)
    assert after["tick"] - before["tick"] <= 8 * (after["frames"] - before["frames"])
    window.quit()


def test_slow_frames_shrink_the_scene_and_it_still_fills_the_window(window):
    code = """
        import time
        def prepare(app):
            app.add_system(lambda world, dt: time.sleep(0.05), "frame")
        def report(app):
            return {"resolution": app.stats.resolution, "size": camera_view(app.world).rect[2:]}
        """
    window.play("matrices", *SMALL, "--quality", "low", code=code)
    assert window.until(lambda state: state["resolution"] == 0.5)["size"] == [320, 180]
    assert_filled(window.picture(), 320, 180)


@pytest.fixture(scope="module", params=["fault", "ctrl-c"])
def ending(request, new_window):
    """What is left by a recorded game that ends abruptly while it has captured the mouse."""
    code = """
        def prepare(app):
            app.input.capture_mouse = True
            app.add_system(lambda world, dt: app.input.held("x") and 1 / 0)
        """
    is_fault = request.param == "fault"
    with new_window() as window:
        window.play("matrices", *SMALL, "--record", "r.rec", code=code)
        window.until(lambda state: state["tick"] > 0)
        if is_fault:
            window.xdo("keydown", "x")
        else:
            window.process.send_signal(signal.SIGINT)
        status = window.process.wait(60)
        window.xdo("mousemove", 1390, 890)
        return SimpleNamespace(
            is_fault=is_fault,
            status=status,
            errors=window.errors,
            mouse=window.xdo("getmouselocation"),
            recording=window.folder / "r.rec",
        )


def test_an_abrupt_ending_has_the_usual_exit_status(ending):
    assert ending.status == (1 if ending.is_fault else 130)


def test_a_fault_prints_its_traceback_but_ctrl_c_does_not(ending):
    assert ("Traceback" in ending.errors) == ending.is_fault
    assert ("ZeroDivisionError" in ending.errors) == ending.is_fault


def test_an_abrupt_ending_frees_the_mouse(ending):
    assert "x:1390 y:890" in ending.mouse


def test_an_abrupt_ending_leaves_a_recording_that_replays(ending):
    printed = ecliptic("run", "matrices", "--replay", ending.recording, "--json").stdout
    assert json.loads(printed)["tick"] > 0


@pytest.mark.usefixtures("x11")
def test_with_no_display_play_suggests_render():
    assert "ecliptic render" in ecliptic("play", status=2, DISPLAY="", WAYLAND_DISPLAY="").stderr


def test_play_says_which_opengl_it_needs(window):
    errors = ecliptic("play", status=2, **window.environment, **OLD_OPENGL).stderr
    assert "needs OpenGL 3.3" in errors
    assert "Traceback" not in errors


@pytest.mark.usefixtures("x11")
def test_render_says_which_opengl_it_needs():
    errors = ecliptic("render", "matrices", "-o", "a.png", status=2, **OLD_OPENGL).stderr
    assert "needs OpenGL 3.3" in errors
    assert "Traceback" not in errors


def test_a_game_can_bind_escape(window):
    code = """
        def prepare(app):
            app.input.bind("menu", "escape")
        def report(app):
            return {"menu": app.input.held("menu")}
        """
    window.play("matrices", *SMALL, code=code)
    window.xdo("keydown", "Escape")
    window.until(lambda state: state["menu"])
    window.frames()


def test_a_screenshot_before_an_egl_window_opens_does_it_no_harm(window):
    code = "def prepare(app): app.screenshot((8, 8))"
    window.play("matrices", *SMALL, code=code, SDL_VIDEO_X11_FORCE_EGL="1")
    close(at(window.picture(), (5, 5)), SKY)


@pytest.fixture(scope="module")
def egl_game(new_window):
    """A game in an EGL window spawns its first lamp, and then another App takes a screenshot."""
    scene = """
        background = "blue"
        entities.camera.Camera = {}
        entities.box = { Transform.position = [0, 0, -5], Mesh = {} }
        """
    code = """
        import moderngl
        links, link, colors = [], moderngl.Context.program, []
        moderngl.Context.program = lambda *arguments, **stages: links.append(1) or link(*arguments, **stages)
        def prepare(app):
            app.hotkey("f5", lambda: colors.append(App(background="red").screenshot((8, 8))[0, 0].tolist()))
            app.hotkey("f6", lambda: app.world.spawn(Transform((0, 0, -2)), PointLight("lime")))
        def report(app):
            return {"links": len(links), "colors": colors}
        """
    steady = "--quality", "medium"  # at low quality, a slow frame would bring in the program that scales
    with new_window() as window:
        window.play(write("s.toml", scene), *SMALL, *steady, code=code, SDL_VIDEO_X11_FORCE_EGL="1")
        links_before = window.frames(5)["links"]
        links_after = window.act("key", "F6", frames=5)["links"]
        window.xdo("key", "F5")
        colors = window.until(lambda state: state["colors"])["colors"]
        return SimpleNamespace(
            links_before=links_before, links_after=links_after, colors=colors, picture=window.picture()
        )


def test_a_first_lamp_compiles_no_shader(egl_game):
    assert egl_game.links_after == egl_game.links_before > 0


def test_another_app_can_take_a_screenshot_beside_an_egl_window(egl_game):
    assert egl_game.colors == [[255, 0, 0]]


def test_another_apps_screenshot_spares_an_egl_window(egl_game):
    assert at(egl_game.picture, (5, 5)).tolist() == [0, 0, 255]
    assert at(egl_game.picture, (160, 90))[1] > 240
