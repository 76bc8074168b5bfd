"""The editor, with a real mouse and keys. The positions are those of its panels at 1280x720.

Each fixture works one window, and notes what it sees on the way.
"""

import shutil
import tomllib
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from engine.tools.editor.palette import PRESETS
from support import ROOT, close, ecliptic, write

CODE = """
from dataclasses import dataclass
@dataclass
class Prize:
    points: int = 1
def prepare(app):
    @app.system
    def spin(world, dt):
        for _, (_, pose) in world.query(Prize, Transform):
            pose.turn((0, 1, 0), dt)
def report(app):
    world = app.world
    placed = {world.name_of(e): world.world_matrix(e).round(4).tolist() for e, _ in world.query(Transform)}
    return {"placed": {name: matrix for name, matrix in placed.items() if name}}
"""
MIDDLE_X = 565
MIDDLE_Y = 307
THREE_CUBES = "".join(
    f"[entities.{name}]\nTransform.position = [{x}, 0, 0]\nMesh = {{}}\n"
    for name, x in {"a": -3, "b": 0, "c": 3}.items()
)


def create(window, label):
    window.click(120, 9)
    window.click(140, 33 + 17 * list(PRESETS).index(label))


def position(matrices, name):
    return np.array(matrices[name])[3, :3]


def saved_entities():
    return tomllib.loads(Path("level.toml").read_text())["entities"]


def autosaved_text():
    return "".join(path.read_text() for path in Path("user-data/ecliptic/drafts").glob("*.json"))


@pytest.fixture(scope="module")
def new_level(new_window):
    """A level is built from nothing, played, and saved."""
    seen = SimpleNamespace()
    with new_window() as window:
        shutil.copy(ROOT / "assets/rock.glb", ".")
        write("post.toml", '[entities.root]\nMesh = { model = "cylinder" }\n')
        write("level.toml", "")
        window.play("level.toml", command="edit", code=CODE)
        create(window, "Floor")
        window.drag((245, 630), (420, 300))  # the prefab
        window.drag((340, 630), (760, 280))  # the model
        window.keys("ctrl+shift+a", "p", "r", "i", "Return")
        create(window, "Point light")
        window.xdo("key", "--delay", 1, "F2", *"lamp", "Return")  # all within one frame
        create(window, "First-person player")
        window.drag((MIDDLE_X + 70, MIDDLE_Y), (MIDDLE_X + 150, MIDDLE_Y))  # its red arrow
        seen.dragged = window.frames()["placed"]
        window.drag((60, 176), (60, 159))  # the lamp's row onto the rock's
        seen.edited = window.frames()["placed"]

        window.xdo("key", "F5")
        window.until(lambda state: state["tick"] > 5, 240)
        window.xdo("keydown", "w")
        seen.played = window.until(lambda state: state["placed"]["player"][3][2] < -1)["placed"]
        window.xdo("keyup", "w", "key", "F5")
        seen.after_play = window.until(lambda state: state["tick"] == 0)["placed"]
        seen.text_after_play = Path("level.toml").read_text()

        window.keys("ctrl+s")
        seen.saved = saved_entities()
        seen.check = ecliptic("check", "level.toml", "--plugin", "reporter.py").stdout
        window.xdo("key", "ctrl+q")
        seen.exit_code = window.process.wait(60)
        seen.errors = window.errors
    return seen


def test_an_arrow_moves_an_entity_along_one_axis(new_level):
    x, y, z = position(new_level.dragged, "player")
    assert x > 1.5
    assert (y, z) == (0, 0)


def test_files_land_where_they_are_dropped(new_level):
    assert position(new_level.edited, "post")[0] < -2
    assert position(new_level.edited, "rock")[0] > 2


def test_playing_runs_the_users_systems(new_level):
    assert new_level.played["rock"] != new_level.edited["rock"]


def test_the_player_walks_on_the_floor(new_level):
    close(position(new_level.played, "player")[1], position(new_level.dragged, "player")[1], 0.1)


def test_playing_leaves_the_scene_as_it_was(new_level):
    assert new_level.after_play == new_level.edited


def test_playing_saves_nothing(new_level):
    assert not new_level.text_after_play


def test_the_saved_level_has_all_that_was_made(new_level):
    assert {name: list(table) for name, table in new_level.saved.items()} == {
        "floor": ["Transform", "Mesh", "Collider"],
        "post": ["prefab", "Transform"],
        "rock": ["Transform", "Mesh", "Collider", "Prize"],
        "lamp": ["Transform", "PointLight", "parent"],
        "player": ["Transform", "FirstPerson"],
    }


def test_the_saved_level_has_no_mistakes(new_level):
    assert "no mistakes" in new_level.check


def test_the_editor_quits_at_once_after_a_save(new_level):
    assert new_level.exit_code == 0, new_level.errors


@pytest.fixture(scope="module")
def cubes(new_window):
    """Three cubes are edited, the editor is killed, and another takes over."""
    seen = SimpleNamespace()
    with new_window() as window:
        write("level.toml", THREE_CUBES)
        window.play("level.toml", command="edit", code=CODE)
        window.keys("q")
        window.drag((240, 200), (680, 420))  # a box around two
        window.xdo("keydown", "shift")
        window.click(MIDDLE_X, MIDDLE_Y)  # less the second
        window.xdo("keyup", "shift")
        window.drag((970, 155), (1070, 155))  # its x, in several moves
        seen.dragged = window.frames()["placed"]
        seen.undone = window.keys("ctrl+z")["placed"]
        seen.pasted = window.keys("ctrl+c", "Delete", "ctrl+v", "ctrl+v")["placed"]

        window.keys("ctrl+q", "Escape")  # it asks, and is told to stay
        window.until(lambda state: "a2" in autosaved_text())
        window.kill()
        window.play("level.toml", command="edit", code=CODE)
        window.keys("ctrl+s")
        seen.recovered = saved_entities()

        write("level.toml", THREE_CUBES.replace("[3, 0, 0]", "[8, 0, 0]"))
        window.until(lambda state: state["placed"]["c"][3][0] == 8)
        window.keys("ctrl+a", "Delete", "ctrl+q")
        window.xdo("key", "Return")  # Save
        seen.exit_code = window.process.wait(60)
        seen.errors = window.errors
        seen.last_text = Path("level.toml").read_text()
    return seen


def test_a_field_is_dragged_for_the_selection_alone(cubes):
    assert position(cubes.dragged, "a")[0] > -2
    assert position(cubes.dragged, "b")[0] == 0


def test_one_undo_takes_back_a_whole_drag(cubes):
    assert position(cubes.undone, "a")[0] == -3


def test_a_second_paste_gets_a_new_name(cubes):
    assert list(cubes.pasted) == ["b", "c", "a", "a2"]


def test_unsaved_work_outlives_a_crash(cubes):
    assert sorted(cubes.recovered) == ["a", "a2", "b", "c"]


def test_quitting_offers_to_save(cubes):
    assert cubes.exit_code == 0, cubes.errors
    assert "entities" not in cubes.last_text


@pytest.fixture(scope="module")
def typed_entities(new_window):
    """What is saved after typing a colour, and correcting a broken component."""
    with new_window() as window:
        write("level.toml", "[entities.box]\nMesh = {}\nOrbit = { radius = 2 }\n")
        window.play("level.toml", command="edit", code=CODE)
        window.keys("ctrl+a")
        window.type_into(1040, 271, "Tomato")
        window.type_into(1040, 485, "{ axis = [1, 0, 0] }")
        window.keys("ctrl+s")
        return saved_entities()


def test_a_colour_is_typed_by_name(typed_entities):
    assert typed_entities["box"]["Mesh"] == {"color": "#ff6347"}


def test_a_broken_component_is_corrected_as_text(typed_entities):
    assert typed_entities["box"]["Orbit"] == {"axis": [1, 0, 0]}


def test_typing_adds_nothing_else(typed_entities):
    assert {name: set(table) for name, table in typed_entities.items()} == {"box": {"Mesh", "Orbit"}}
