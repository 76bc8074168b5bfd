"""The editor, with a real mouse and keys. The positions are those of its panels at 1280x720."""

import shutil
import tomllib
from pathlib import Path

import numpy as np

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
CREATE = {"Floor": 0, "Cube": 1, "Point light": 9, "First-person player": 12}
MIDDLE = 565, 307


def create(window, label):
    window.click(120, 9)
    window.click(140, 33 + 17 * CREATE[label])


def position(window, name):
    return np.array(window.frames()["placed"][name])[3, :3]


def entities():
    return tomllib.loads(Path("level.toml").read_text())["entities"]


def test_a_level_is_built_from_nothing_and_played(window):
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
    window.drag((MIDDLE[0] + 70, MIDDLE[1]), (MIDDLE[0] + 150, MIDDLE[1]))  # its red arrow
    x, y, z = start = position(window, "player")
    assert (x > 1.5, y, z) == (True, 0, 0)
    window.drag((60, 176), (60, 159))  # the lamp's row onto the rock's
    edited = window.frames()["placed"]
    assert edited["post"][3][0] < -2 < 2 < edited["rock"][3][0]

    window.xdo("key", "F5")
    window.until(lambda state: state["tick"] > 5, 240)
    window.xdo("keydown", "w")
    played = window.until(lambda state: state["placed"]["player"][3][2] < -1)["placed"]
    window.xdo("keyup", "w", "key", "F5")
    assert played["rock"] != edited["rock"]
    close(played["player"][3][1], start[1], 0.1)
    assert window.until(lambda state: state["tick"] == 0)["placed"] == edited
    assert not Path("level.toml").read_text()

    window.keys("ctrl+s")
    assert {name: [*table] for name, table in entities().items()} == {
        "floor": ["Transform", "Mesh", "Collider"],
        "post": ["prefab", "Transform"],
        "rock": ["Transform", "Mesh", "Collider", "Prize"],
        "lamp": ["Transform", "PointLight", "parent"],
        "player": ["Transform", "FirstPerson"],
    }
    assert "no mistakes" in ecliptic("check", "level.toml", "--plugin", "reporter.py").stdout
    window.xdo("key", "ctrl+q")
    assert window.process.wait(60) == 0, window.errors


def test_selecting_undoing_and_keeping_unsaved_work(window):
    cubes = "".join(
        f"[entities.{n}]\nTransform.position = [{x}, 0, 0]\nMesh = {{}}\n"
        for n, x in zip("abc", (-3, 0, 3), strict=True)
    )
    write("level.toml", cubes)
    window.play("level.toml", command="edit", code=CODE)
    window.keys("q")
    window.drag((240, 200), (680, 420))  # a box around two
    window.xdo("keydown", "shift")
    window.click(*MIDDLE)  # less the second
    window.xdo("keyup", "shift")
    window.drag((970, 155), (1070, 155))  # its x, in several moves
    assert position(window, "a")[0] > -2
    assert position(window, "b")[0] == 0
    window.keys("ctrl+z")
    assert position(window, "a")[0] == -3
    assert [*window.keys("ctrl+c", "Delete", "ctrl+v", "ctrl+v")["placed"]] == ["b", "c", "a", "a2"]

    window.keys("ctrl+q", "Escape")  # it asks, and is told to stay
    window.until(
        lambda state: (
            any(Path("user-data/ecliptic/drafts").glob("*.json"))
            and "a2" in next(Path("user-data/ecliptic/drafts").glob("*.json")).read_text()
        )
    )
    window.kill()
    window.play("level.toml", command="edit", code=CODE)
    window.keys("ctrl+s")
    assert sorted(entities()) == ["a", "a2", "b", "c"]
    write("level.toml", cubes.replace("[3, 0, 0]", "[8, 0, 0]"))
    window.until(lambda state: state["placed"]["c"][3][0] == 8)
    window.keys("ctrl+a", "Delete", "ctrl+q")
    window.xdo("key", "Return")  # Save
    assert window.process.wait(60) == 0, window.errors
    assert "entities" not in Path("level.toml").read_text()


def test_a_colour_is_typed_by_name_and_a_broken_component_is_corrected_as_text(window):
    write("level.toml", "[entities.box]\nMesh = {}\nOrbit = { radius = 2 }\n")
    window.play("level.toml", command="edit", code=CODE)
    window.keys("ctrl+a")
    window.type_into(1040, 271, "Tomato")
    window.type_into(1040, 439, "{ axis = [1, 0, 0] }")
    window.keys("ctrl+s")
    assert entities() == {"box": {"Mesh": {"color": "#ff6347"}, "Orbit": {"axis": [1, 0, 0]}}}
