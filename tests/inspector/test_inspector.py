"""The inspector, with real clicks. The positions are those of its panels at 1280x720."""

import os
from pathlib import Path

import pytest
from PIL import Image

from engine import load_model
from support import ROOT, close, write

CODE = """
import sys
from dataclasses import dataclass
@dataclass
class Fuel:
    litres: float = 5.0
def prepare(app):
    app.add_system(lambda world, dt: world.tick or world.add(world.find("cube"), Fuel()))
def report(app):
    world = app.world
    return {
        "cube": world.get(world.find("cube"), Transform).position,
        "sphere": world.get(world.find("sphere"), Transform).position,
        "fuel": [fuel.litres for _, (fuel,) in world.query(Fuel)],
        "paused": app.clock.paused,
        "held": [key for key in ("w", "1", "mouse left") if app.input.held(key)],
        "imgui": "slimgui" in sys.modules,
    }
"""


def test_select_edit_and_rewind(window):
    window.play("matrices", code=CODE)
    assert not window.state()["imgui"]
    window.xdo("key", "F3")
    opened = window.until(lambda state: state["imgui"])["tick"]
    window.until(lambda state: state["tick"] > opened + 90)
    window.click(640, 580)  # the cube
    assert window.type_into(950, 86, "-1.5")["cube"] == [-1.5, 1, 0]  # and that "1" did not roll it
    assert window.type_into(1000, 430, "42")["fuel"] == [42]
    window.click(320, 645)  # Pause
    before = window.until(lambda state: state["paused"])
    if os.environ.get("ECLIPTIC_ACCEPT_PICTURES"):
        Image.fromarray(window.picture()[:720, :1280]).save(
            Path(__file__).parents[2] / "docs/images/inspector.png"
        )
    window.click(376, 645)  # one tick back
    assert window.frames()["tick"] == before["tick"] - 1
    window.click(414, 645)
    assert window.frames()["sphere"] == before["sphere"]
    window.click(330, 691)  # Save as scene
    window.click(305, 668)  # the start of the timeline
    rewound = window.frames()
    assert rewound["tick"] < opened + 30
    assert (rewound["cube"], rewound["fuel"]) == ([0, 1, 0], [5])
    assert "litres = 42" in Path("inspected.toml").read_text()
    window.quit()


@pytest.mark.long
def test_the_free_camera_takes_the_keys_and_the_search_works_in_a_large_world(window):
    window.play(
        "matrices",
        code=CODE.replace(
            "def prepare(app):",
            (
                "def prepare(app):\n    app.add_system(lambda w, dt: w.tick or w.spawn_many(100_000, "
                "Transform()))"
            ),
        ),
    )
    window.xdo("key", "F3")
    window.until(lambda state: state["imgui"])
    window.type_into(100, 44, "sphere")
    window.click(100, 82)  # its one result
    close(window.type_into(1040, 86, "7")["sphere"][1], 7)
    window.click(622, 645)  # free camera
    before = window.picture()[100:600, 300:880]
    window.xdo("keydown", "w")
    state = window.frames(25)
    assert (state["held"], state["cube"]) == ([], [0, 1, 0])
    assert (window.picture()[100:600, 300:880] != before).any(axis=2).mean() > 0.1


def test_a_clip_is_scrubbed(window):
    scene = write(
        "s.toml",
        f"""
        [entities.camera]
        Transform.position = [0, 1, 4]
        Camera = {{}}
        [entities.figure]
        Mesh.model = "{(ROOT / "assets/figure.glb").as_posix()}"
        Animator = {{ clip = "Fall", speed = 0 }}
        """,
    )
    window.play(scene, code="def report(app): return {'time': app.world.query(Animator)[0][1][0].time}")
    window.xdo("key", "F3")
    window.frames(10)
    window.click(640, 330)
    window.click(1130, 203)
    assert 0.7 < window.state()["time"] <= load_model(ROOT / "assets/figure.glb").clips["Fall"]
