"""Where desktops, keyboards and sound devices differ from a bare Xvfb."""

import json
import os
import subprocess
from textwrap import dedent

import pytest

from support import python, write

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


def run(code, **environment):
    """What a program passes to `finish`."""
    return json.loads(python(write("program.py", PRELUDE + dedent(code)), **environment).splitlines()[-1])


@pytest.fixture
def desktop(window):
    """The variables of a display of 1400x900."""
    return window.environment


def test_a_frame_limit_of_30_is_not_taken_for_a_slow_gpu(desktop):
    """The settings screen offers it, and a 30 Hz display imposes it."""
    code = """
    app, seen = App(size=(64, 64), background="black"), []
    app.window.frame_cap = 30
    def watch(world, dt):
        seen.append(app.stats.resolution)
        if len(seen) == 180:
            finish(app, min(seen))
    app.add_system(watch, "frame")
    app.run()
    """
    assert run(code, **desktop, **AS_A_GPU) == 1


def test_auto_quality_comes_back_after_a_slow_spell(desktop):
    """A compositor may hold a window to 20 frames a second. Bloom, which "low" lacks, shows it."""
    code = """
    calls, nanoseconds = [], [0]
    app = App(size=(64, 64), background="black", now=lambda: nanoseconds[0])
    app.world.resource(Environment).bloom = 1
    def watch(world, dt):
        calls.append(app.stats.draw_calls)
        nanoseconds[0] += 50_000_000 if 10 < len(calls) < 110 else 16_666_667
        if len(calls) == 1500:
            finish(app, [calls[5], calls[-1]])
    app.add_system(watch, "frame")
    app.run()
    """
    before, after = run(code, **desktop, **AS_A_GPU)
    assert after >= before - 1  # the hint about F1 has gone by then


def test_a_minimised_window_is_not_drawn(desktop):
    """SDL keeps a minimised window's size, so that can't tell."""
    code = """
    app, frames, drawn = App(size=(64, 64), background="black"), [], []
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
    assert run(code, **desktop) == 0


def test_a_new_window_fits_the_desktop(desktop):
    """At 150%, Windows' 1920x1080 is 1280x720 to SDL."""
    code = """
    app = App(size=(1920, 1080), background="black")
    app.add_system(lambda world, dt: finish(app, xdo("getwindowgeometry", "--shell", own_window())), "frame")
    app.run()
    """
    found = {name: int(value) for name, value in (each.split("=") for each in run(code, **desktop))}
    assert (found["X"], found["WIDTH"], found["HEIGHT"]) == (0, 1400, 788)
    assert 0 <= found["Y"] <= 900 - 788


TYPING = """
    import pygame
    app, state = App(size=(320, 180), background="black"), {"text": "", "frames": 0}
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


def paste_with(layout, desktop):
    subprocess.run(["setxkbmap", layout], env=os.environ | desktop, check=True)
    code = """
    def act(frame):
        if frame == 20:
            pygame.scrap.put_text("pasted")
            xdo("keydown", "37", "key", "55", "keyup", "37")  # X11's codes for left Ctrl and the US's V
        if frame == 60:
            finish(app, state["text"])
    app.run()
    """
    return run(TYPING + code, **desktop)


def test_ctrl_v_pastes_with_a_layout_that_has_no_latin_letters(desktop):
    assert [paste_with(layout, desktop) for layout in ("us", "ru")] == ["pasted", "pasted"]


def test_an_input_method_may_show_its_candidates(desktop):
    """On Windows, SDL hides them unless told, and expects the game to draw them."""
    code = """
    import ctypes
    def act(frame):
        if frame == 20:
            finish(app, ctypes.CDLL(pygame.base.__file__).SDL_GetHintBoolean(b"SDL_IME_SHOW_UI", 0))
    app.run()
    """
    assert run(TYPING + code, **desktop) == 1


def test_sound_comes_back_when_a_lost_device_does(desktop, tmp_path):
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
    disk = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": str(tmp_path / "device")}
    assert run(code, **desktop | disk)


def test_what_an_input_method_has_so_far_shows_and_is_not_yet_text(desktop):
    code = """
    def act(frame):
        if frame == 20:
            pygame.event.post(pygame.event.Event(pygame.TEXTEDITING, text="nihon", start=5, length=0))
        if frame == 25:
            state["composed"] = state["text"]
            pygame.event.post(pygame.event.Event(pygame.TEXTINPUT, text="done"))
        if frame == 30:
            finish(app, [pictures[18] != pictures[23], state["composed"], state["text"]])
    pictures = []
    app.add_render_pass(lambda frame: pictures.append(frame.context.screen.read()))
    app.run()
    """
    assert run(TYPING + code, **desktop) == [True, "", "done"]


def test_a_game_loaded_before_its_window_opens_has_no_key_stuck(desktop):
    code = """
    first, later = App(), App(size=(64, 64), quality="low")
    hero = first.world.spawn(Controllable(speed=6))
    first.input.press("w")
    first.step()
    first.save_game("auto.save")
    later.load_game("auto.save")
    where = lambda: later.world.get(hero, Transform).position[2]
    later.add_system(lambda world, dt: finish(later, where()), when=lambda world: world.tick >= 30)
    later.run()
    """
    assert run(code, **desktop) == pytest.approx(-0.1)


def test_what_a_hotkey_edits_is_in_the_history_and_the_recording(desktop):
    code = """
    import pygame
    def build():
        app = App(size=(64, 64), quality="low")
        return app, app.world.spawn(Transform())
    (app, box), (viewer, _) = build(), build()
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
    assert run(code, **desktop) == [5, 5]
