"""The example of a dialogue, worked in a real window with each device alone, and then replayed."""

import os
import runpy
from unittest import mock

import forking
import pytest

from engine import App
from support import ROOT, write

EXAMPLE = ROOT / "examples/dialogue.py"
PLAYER = """
import ctypes, json, os, runpy, sys
from unittest import mock
import pygame
from engine import App

with mock.patch.object(App, "run"):
    example = runpy.run_path(sys.argv[1])
app = example["app"]
app.window.size = (640, 360)
sdl = ctypes.CDLL(pygame.base.__file__)
sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
frames, pads, held = [0], [], []

@app.system(phase="frame")
def obey_and_report(world, dt):
    if not pads:
        pads.append(ctypes.c_void_p(sdl.SDL_JoystickOpen(sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0))))
    while held:
        sdl.SDL_JoystickSetVirtualButton(pads[0], held.pop(), 0)
    if os.path.exists("button.txt"):
        held.append(int(open("button.txt").read()))
        sdl.SDL_JoystickSetVirtualButton(pads[0], held[0], 1)
        os.remove("button.txt")
    if os.path.exists("quit.txt"):
        app.quit()
    frames[0] += 1
    line = world.resource(example["Conversation"]).line
    with open("status.tmp", "w") as file:
        json.dump({"frames": frames[0], "line": line, "language": app.languages.current}, file)
    os.replace("status.tmp", "status.json")

with app:
    app.record("talk.rec")
    app.run()
"""
"""It runs the example with a virtual pad, whose button of the number in button.txt it taps."""
PAD_BUTTONS = {"press": 0, "up": 11, "down": 12}
KEYS = {"press": "Return", "up": "Up", "down": "Down"}
BUTTON_PIXELS = {"language": (420, 331), "second answer": (320, 301), "first answer": (320, 272)}


def start(window):
    arguments = [write(window.folder / "player.py", PLAYER), EXAMPLE]
    environment = os.environ | window.environment | {"LANGUAGE": "en", "SDL_VIDEO_X11_WMCLASS": "ecliptic"}
    errors = window.folder / "stderr.txt"
    window.process = forking.start(arguments, environment, window.folder, stdout=os.devnull, stderr=errors)
    window.take_focus()


def with_mouse(window, button, moves):
    window.click(*BUTTON_PIXELS[button])


def with_keys(window, button, moves):
    for move in moves.split():
        window.act("key", KEYS[move])


def with_pad(window, button, moves):
    for move in moves.split():
        write(window.folder / "draft.txt", str(PAD_BUTTONS[move])).replace(window.folder / "button.txt")
        window.until(lambda _: not (window.folder / "button.txt").exists())
        window.frames(3)


@pytest.mark.parametrize("press", [with_mouse, with_keys, with_pad])
def test_it_is_played_in_german_with_one_device_and_replays_in_english(window, press):
    start(window)
    press(window, "language", "down down press")
    window.until(lambda state: state["language"] == "de", 5)
    press(window, "second answer", "up press")
    window.until(lambda state: state["line"] == "rumour", 5)
    press(window, "first answer", "up press")
    window.until(lambda state: state["line"] == "paid", 5)
    write(window.folder / "quit.txt", "")
    assert window.process.wait(60) == 0, window.errors

    with mock.patch.object(App, "run"):
        example = runpy.run_path(str(EXAMPLE))
    app = example["app"]
    app.languages.current = "en"
    app.step(app.replay(window.folder / "talk.rec"))  # it raises if a checksum differs
    conversation = app.world.resource(example["Conversation"])
    assert (conversation.line, conversation.coins) == ("paid", 1)
