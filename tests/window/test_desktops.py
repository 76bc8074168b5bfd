"""Where desktops, keyboards and sound devices differ from a bare Xvfb."""

import json
from textwrap import dedent

import pytest

from support import HAS_SHORT_SWEEPS, forked_python, write

AS_A_GPU = {"force_gl_renderer": "Some GPU"}
"""Mesa then gives this name, so the engine takes the path that it takes on a graphics card."""
PRELUDE = """
import json, os, subprocess, time
from engine import *
def finish(app, result):
    print(json.dumps(result))
    app.quit()
def xdo(*arguments):
    return subprocess.check_output(["xdotool", *arguments], text=True).split()
os.environ["SDL_VIDEO_X11_WMCLASS"] = "probe"
def own_window():
    return xdo("search", "--onlyvisible", "--class", "probe")[0]
"""
TEXT_FIELD = """
    import pygame
    app = App(size=(320, 180), background="black")
    state = {"text": "", "frames": 0}
    @app.screen()
    def naming(ui: Ui, world: World) -> None:
        state["text"] = ui.text_field("Name", state["text"])
    app.screens.open("naming")
    def watch(world, dt):
        state["frames"] += 1
        if state["frames"] == 5:
            xdo("windowfocus", "--sync", own_window())
        act(state["frames"])
    app.add_system(watch, "frame")
"""
"""The start of a program that shows a text field. The rest defines act(frame), and runs the app."""


def result_of(code, window, **environment):
    """Run a program on the window's display, and return what it passes to `finish`."""
    program = write("program.py", PRELUDE + dedent(code))
    printed = forked_python(program, **window.environment | environment)
    return json.loads(printed.splitlines()[-1])


def test_a_frame_limit_of_30_is_not_taken_for_a_slow_gpu(window):
    """The settings screen offers it, and a 30 Hz display imposes it. The engine judges every 12 frames."""
    frames = 48 if HAS_SHORT_SWEEPS else 180
    code = f"""
    app = App(size=(64, 64), background="black")
    app.window.frame_cap = 30
    resolutions = []
    def watch(world, dt):
        resolutions.append(app.stats.resolution)
        if len(resolutions) == {frames}:
            finish(app, min(resolutions))
    app.add_system(watch, "frame")
    app.run()
    """
    assert result_of(code, window, **AS_A_GPU) == 1


def test_auto_quality_comes_back_after_a_slow_spell(window):
    """A compositor may hold a window to 20 frames a second. Bloom, which "low" lacks, shows it."""
    code = """
    draw_calls = []
    nanoseconds = [0]
    app = App(size=(64, 64), background="black", now=lambda: nanoseconds[0])
    app.world.resource(Environment).bloom = 1
    app.window.frame_cap = 100_000  # the clock is the test's own, so nothing need wait for the real one
    def watch(world, dt):
        draw_calls.append(app.stats.draw_calls)
        nanoseconds[0] += 50_000_000 if 10 < len(draw_calls) < 110 else 16_666_667
        if len(draw_calls) == 1500:
            finish(app, [draw_calls[5], draw_calls[-1]])
    app.add_system(watch, "frame")
    app.run()
    """
    before, after = result_of(code, window, **AS_A_GPU)
    assert after >= before - 1  # the hint about F1 has gone by then


def test_a_minimised_window_is_not_drawn(window):
    """SDL keeps a minimised window's size, so that can't tell."""
    code = """
    app = App(size=(64, 64), background="black")
    frames = []
    drawn = []
    app.add_render_pass(lambda frame: drawn.append(len(frames)))
    def watch(world, dt):
        frames.append(dt)
        if len(frames) == 5:
            xdo("windowunmap", "--sync", own_window())
        if len(frames) == 60:
            finish(app, sum(frame > 20 for frame in drawn))
    app.add_system(watch, "frame")
    app.run()
    """
    assert result_of(code, window) == 0


def test_a_new_window_fits_the_desktop(window):
    """At 150%, Windows' 1920x1080 is 1280x720 to SDL. This display is 1400x900."""
    code = """
    app = App(size=(1920, 1080), background="black")
    app.add_system(lambda world, dt: finish(app, xdo("getwindowgeometry", "--shell", own_window())), "frame")
    app.run()
    """
    geometry = dict(line.split("=") for line in result_of(code, window))
    assert (geometry["X"], geometry["WIDTH"], geometry["HEIGHT"]) == ("0", "1400", "788")
    assert 0 <= int(geometry["Y"]) <= 900 - 788


@pytest.mark.parametrize("layout", ["us", "ru"])
def test_ctrl_v_pastes_even_with_a_layout_that_has_no_latin_letters(window, layout):
    code = """
    def act(frame):
        if frame == 20:
            pygame.scrap.put_text("pasted")
            xdo("keydown", "37", "key", "55", "keyup", "37")  # X11's codes for left Ctrl and the US's V
        if frame == 60:
            finish(app, state["text"])
    app.run()
    """
    window.tool("setxkbmap", layout)
    assert result_of(TEXT_FIELD + code, window) == "pasted"


def test_an_input_method_may_show_its_candidates(window):
    """On Windows, SDL hides them unless told, and expects the game to draw them."""
    code = """
    import ctypes
    def act(frame):
        if frame == 20:
            finish(app, ctypes.CDLL(pygame.base.__file__).SDL_GetHintBoolean(b"SDL_IME_SHOW_UI", 0))
    app.run()
    """
    assert result_of(TEXT_FIELD + code, window) == 1


@pytest.fixture(scope="module")
def composing(new_window):
    """An input method composes "nihon", and then commits "done"."""
    code = """
    def act(frame):
        if frame == 20:
            pygame.event.post(pygame.event.Event(pygame.TEXTEDITING, text="nihon", start=5, length=0))
        if frame == 25:
            state["text_while_composing"] = state["text"]
            pygame.event.post(pygame.event.Event(pygame.TEXTINPUT, text="done"))
        if frame == 30:
            finish(app, state | {"is_shown": pictures[18] != pictures[23]})
    pictures = []
    app.add_render_pass(lambda frame: pictures.append(frame.context.screen.read()))
    app.run()
    """
    with new_window() as window:
        return result_of(TEXT_FIELD + code, window)


def test_what_an_input_method_has_so_far_is_shown(composing):
    assert composing["is_shown"]


def test_only_what_an_input_method_commits_becomes_text(composing):
    assert composing["text_while_composing"] == ""
    assert composing["text"] == "done"


def test_sound_comes_back_when_a_lost_device_does(window, tmp_path):
    """SDL's disk driver loses its device when a write fails, as WASAPI does when a headset is pulled."""
    code = """
    import threading, wave
    with wave.open("tone.wav", "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes(bytes([0, 40, 0, 216]) * 22050)
    os.mkfifo("device")
    pulled = []
    def listen_briefly():
        with open("device", "rb") as pipe:
            pipe.read(8192)
            os.remove("device")  # whoever opens it next makes a plain file
        pulled.append(time.monotonic())
    threading.Thread(target=listen_briefly, daemon=True).start()
    app = App(size=(64, 64), background="black")
    app.world.resource(Audio).music = "tone.wav"
    def watch(world, dt):
        is_back = pulled and os.path.isfile("device") and os.path.getsize("device") > 0
        if is_back or (pulled and time.monotonic() > pulled[0] + 8):
            finish(app, is_back)
    app.add_system(watch, "frame")
    app.run()
    """
    assert result_of(code, window, SDL_AUDIODRIVER="disk", SDL_DISKAUDIOFILE=str(tmp_path / "device"))


def test_a_game_loaded_before_its_window_opens_has_no_key_stuck(window):
    code = """
    first = App()
    hero = first.world.spawn(Controllable(speed=6))
    first.input.press("w")
    first.step()
    first.save_game("auto.save")
    later = App(size=(64, 64), quality="low")
    later.load_game("auto.save")
    def report(world, dt):
        finish(later, world.get(hero, Transform).position[2])
    later.add_system(report, when=lambda world: world.tick >= 30)
    later.run()
    """
    assert result_of(code, window) == pytest.approx(-0.1)


def test_what_a_hotkey_edits_is_in_the_history_and_the_recording(window):
    code = """
    import pygame
    def build():
        app = App(size=(64, 64), quality="low")
        return app, app.world.spawn(Transform())
    app, box = build()
    viewer, _ = build()
    app.keep_history()
    app.record("run.rec")
    app.hotkey("x", lambda: app.world.get(box, Transform).move((5, 0, 0)))
    press = pygame.event.Event(pygame.KEYDOWN, key=pygame.K_x, scancode=27, mod=0)
    app.add_system(lambda world, dt: pygame.event.post(press), when=lambda world: world.tick == 2)
    app.add_system(lambda world, dt: app.quit(), "frame", when=lambda world: world.tick >= 20)
    app.run()
    app.record(None)
    app.remove_system("<lambda>")
    app.rewind(1)
    viewer.step(viewer.replay("run.rec"))
    print(json.dumps([each.world.get(box, Transform).position[0] for each in (app, viewer)]))
    """
    after_rewinding, after_replaying = result_of(code, window)
    assert after_rewinding == 5
    assert after_replaying == 5
