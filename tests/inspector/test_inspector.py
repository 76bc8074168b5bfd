"""The inspector, with real clicks. The positions are those of its panels at 1280x720."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from engine import load_model
from support import ROOT, close, write

CODE = """
import sys
from dataclasses import dataclass
from engine import IntArray
@dataclass
class Fuel:
    litres: float = 5.0
    cans: IntArray = (0, 0, 0)
def prepare(app):
    app.add_system(lambda world, dt: world.tick or world.add(world.find("cube"), Fuel()))
def report(app):
    world = app.world
    return {
        "cube": world.get(world.find("cube"), Transform).position,
        "sphere": world.get(world.find("sphere"), Transform).position,
        "fuel": [fuel.litres for _, (fuel,) in world.query(Fuel)],
        "cans": [fuel.cans for _, (fuel,) in world.query(Fuel)],
        "paused": app.clock.paused,
        "held": [key for key in ("w", "1", "mouse left") if app.input.held(key)],
        "imgui": "slimgui" in sys.modules,
        "inspector": "engine.tools.inspector.inspector" in sys.modules,
    }
"""


@pytest.fixture(scope="module")
def visit(new_window):
    """What the game reports at each step of one visit: selecting, editing, pausing, saving and rewinding."""
    seen = SimpleNamespace()
    with new_window() as window:
        window.play("matrices", code=CODE)
        seen.closed = window.state()
        window.xdo("key", "F3")
        seen.opened = window.until(lambda state: state["imgui"])
        window.until(lambda state: state["tick"] > seen.opened["tick"] + 90)
        window.click(640, 580)  # the cube
        seen.moved = window.type_into(950, 86, "-1.5")
        seen.refuelled = window.type_into(1000, 430, "42")
        seen.restocked = window.type_into(1000, 452, "[1, 2, 3]")
        window.click(320, 645)  # Pause
        seen.paused = window.until(lambda state: state["paused"])
        if os.environ.get("ECLIPTIC_ACCEPT_PICTURES"):
            Image.fromarray(window.picture()[:720, :1280]).save(ROOT / "docs/images/inspector.png")
        window.click(376, 645)  # one tick back
        seen.stepped_back = window.frames()
        window.click(414, 645)  # one tick on
        seen.stepped_on = window.frames()
        window.click(330, 691)  # Save as scene
        window.click(305, 668)  # the start of the timeline
        seen.rewound = window.frames()
        seen.scene = Path("inspected.toml").read_text()
        window.quit()
    return seen


def test_nothing_of_the_inspector_is_loaded_before_it_is_opened(visit):
    assert not visit.closed["imgui"]
    assert not visit.closed["inspector"]


def test_a_typed_position_moves_the_selected_entity(visit):
    """The game doesn't get the keys, or the "1" would have rolled the cube."""
    assert visit.moved["cube"] == [-1.5, 1, 0]


def test_a_field_of_the_games_own_component_can_be_edited(visit):
    assert visit.refuelled["fuel"] == [42]


def test_an_int_array_is_typed_as_a_list(visit):
    assert visit.restocked["cans"] == [[1, 2, 3]]


def test_a_step_back_undoes_one_tick(visit):
    assert visit.stepped_back["tick"] == visit.paused["tick"] - 1


def test_a_step_on_redoes_that_tick(visit):
    assert visit.stepped_on["sphere"] == visit.paused["sphere"]


def test_the_timeline_goes_back_to_before_the_edits(visit):
    assert visit.rewound["tick"] < visit.opened["tick"] + 30
    assert visit.rewound["cube"] == [0, 1, 0]
    assert visit.rewound["fuel"] == [5]


def test_the_saved_scene_has_the_edits(visit):
    assert "litres = 42" in visit.scene


@pytest.fixture(scope="module")
def large_visit(new_window):
    """A visit to a world of 100,000 entities: searching, editing, and then flying the free camera."""
    spawn = "app.add_system(lambda w, dt: w.tick or w.spawn_many(100_000, Transform()))"
    code = CODE.replace("def prepare(app):", f"def prepare(app):\n    {spawn}")
    seen = SimpleNamespace()
    with new_window() as window:
        window.play("matrices", code=code)
        window.xdo("key", "F3")
        window.until(lambda state: state["imgui"])
        window.type_into(100, 44, "sphere")
        window.click(100, 82)  # its one result
        seen.edited = window.type_into(1040, 86, "7")
        window.click(622, 645)  # free camera
        seen.picture_before = window.picture()[100:600, 300:880]
        window.xdo("keydown", "w")
        seen.flown = window.frames(25)
        seen.picture_after = window.picture()[100:600, 300:880]
    return seen


@pytest.mark.long
def test_the_search_works_in_a_large_world(large_visit):
    close(large_visit.edited["sphere"][1], 7)


@pytest.mark.long
def test_the_free_camera_keeps_its_keys_from_the_game(large_visit):
    assert large_visit.flown["held"] == []
    assert large_visit.flown["cube"] == [0, 1, 0]


@pytest.mark.long
def test_the_free_camera_flies(large_visit):
    assert (large_visit.picture_after != large_visit.picture_before).any(axis=2).mean() > 0.1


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
