"""examples/inventory.py in a real window, worked with one device at a time."""

import os
import runpy
import subprocess
import sys
from unittest import mock

import pytest
from remote_control import REMOTE_CONTROL, run_in_game, tap_buttons, tap_keys

from engine import App
from support import ROOT, write

EXAMPLE = ROOT / "examples/inventory.py"
LAUNCHER = """
import json, runpy
from unittest import mock
from engine import App, Audio
with mock.patch.object(App, "run"):
    example = runpy.run_path({example!r})
app = example["app"]
app.quality = "low"
app.window.size = (640, 360)
frames = [0]
def send(world, dt):
    frames[0] += 1
    hero = repr(world.resource(example["Hero"]))
    with open("status.tmp", "w") as file:
        json.dump(report(app) | {{"frames": frames[0], "hero": hero}}, file, default=list)
    os.replace("status.tmp", "status.json")
app.add_system(send, "frame")
with app:
    app.record("played.rec")
    app.run()
"""
HEAD = (210, 143)
HAND = (210, 178)
BAG = [(256 + 35 * column, 143) for column in range(6)]
CLOSE = (414, 250)


def with_the_mouse(window):
    window.drag(BAG[0], HEAD)
    window.drag(BAG[0], HAND)
    window.drag(BAG[2], BAG[3])
    window.act("click", 3)
    window.click(*CLOSE)


def with_the_keyboard(window):
    tap_keys(window, "Right Return Left Return Down Return Up")
    tap_keys(window, "Right Right Right Return Right Return shift+Return i")


def with_a_pad(window):
    run_in_game(window, "plug()")
    tap_buttons(window, "right a left a down a up right right right a right a x b")


@pytest.mark.long
@pytest.mark.parametrize("play", [with_the_mouse, with_the_keyboard, with_a_pad])
def test_the_inventory_is_worked_with_one_device_and_replays(window, play):
    """The sword is refused by the head and goes to a hand. Then potions are stacked, and one is drunk."""
    launcher = write(window.folder / "launch.py", REMOTE_CONTROL + LAUNCHER.format(example=str(EXAMPLE)))
    environment = os.environ | window.environment | {"SDL_VIDEO_X11_WMCLASS": "ecliptic"}
    with (window.folder / "stderr.txt").open("w") as errors:
        window.process = subprocess.Popen([sys.executable, launcher], env=environment, stderr=errors)
    window.take_focus()
    play(window)
    played = window.until(lambda state: state["screen"] is None, 10)["hero"]
    window.quit()

    with mock.patch.object(App, "run"):
        example = runpy.run_path(str(EXAMPLE))
    with example["app"] as app:
        app.step(app.replay("played.rec"))
        hero = app.world.resource(example["Hero"])
    assert repr(hero) == played
    assert [stack and stack.item for stack in hero.worn] == [None, "sword", None]
    assert [stack and stack.count for stack in hero.bag[:4]] == [None, 1, 3, 9]
