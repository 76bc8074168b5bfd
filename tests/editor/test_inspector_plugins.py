"""The inspector needs no plugin, and installs none. The positions are those of its panels at 1280x720."""

import os

import forking
import pytest

from support import write

GAME = """
import json, os
from engine import App, Camera, Mesh, Transform
from engine.ecs.base_world import internals

app = App(%s)
app.world.spawn(Transform((0, 0, 5)), Camera())
cube = app.world.spawn(Transform(), Mesh(), name="cube")
frames = 0

def report(world, dt):
    global frames
    frames += 1
    state = {
        "frames": frames,
        "awake": [slot.name for slot in internals(world).plugins.slots if slot.is_awake],
        "cube": world.get(cube, Transform).position.tolist(),
    }
    with open("status.tmp", "w") as file:
        json.dump(state, file)
    os.replace("status.tmp", "status.json")

app.add_system(report, "frame")
app.run()
"""


def start(window, app_arguments):
    """As `window.play`, for a script that makes its own App."""
    script = write("game_script.py", GAME % app_arguments)
    environment = os.environ | window.environment | {"SDL_VIDEO_X11_WMCLASS": "ecliptic"}
    window.process = forking.start(
        [script],
        environment,
        window.folder,
        stdout=os.devnull,
        stderr=window.folder / "stderr.txt",
    )
    window.until(lambda state: state["frames"] > 2, 240)
    window_id = window.xdo("search", "--onlyvisible", "--class", "ecliptic").split()[0]
    window.xdo("windowmove", window_id, 0, 0, "windowfocus", "--sync", window_id)


@pytest.mark.parametrize("app_arguments", ["", "plugins=[]"], ids=["asleep", "left out"])
def test_the_inspector_works_without_waking_a_plugin(window, app_arguments):
    start(window, app_arguments)
    awake_before = window.frames()["awake"]
    window.keys("F3")
    window.click(640, 360)  # the cube
    assert window.type_into(950, 86, "-1.5")["cube"] == [-1.5, 0, 0]
    window.click(622, 645)  # free camera
    before = window.picture()[100:600, 300:880]
    window.act("keydown", "s", frames=10)
    assert (window.picture()[100:600, 300:880] != before).any()
    assert window.frames()["awake"] == awake_before
