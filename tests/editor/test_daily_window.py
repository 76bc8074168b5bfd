"""Hiding, locking, a viewport tool, Play and the remembered camera, in one real window of 1280x720."""

import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest

from support import at, close, write

CODE = """
from dataclasses import dataclass
from engine.tools.editor.menus import MenuCommand
from engine.tools.editor.toolbox import TOOLS
from engine.tools.editor.viewport_tool import ViewportTool
@dataclass
class Mark:
    x: float = 0.0
class MarkTool(ViewportTool):
    label = "Mark"
    component = Mark
    def commands(self):
        return [MenuCommand("Reset", lambda: self.commit("Reset", {"x": -1.0}), "Delete")]
    def press(self, pointer):
        return True
    def drag(self, pointer):
        self.world.get(self.entity, Mark).x = round(float(pointer.origin[0]), 2)
    def release(self, pointer):
        self.commit("Mark", {"x": self.world.get(self.entity, Mark).x})
TOOLS.append(MarkTool)
def prepare(app):
    app.screens.add_title("A title that would wait")
def report(app):
    return {"x": [mark.x for _, (mark, _) in app.world.query(Mark, Transform)]}
"""
LEVEL = """
[entities.roof]
Transform = { position = [0, 2, 0], scale = [4, 0.1, 4] }
Mesh = { material = { color = "red", unlit = true } }
[entities.floor]
Transform = { scale = [4, 0.1, 4] }
Mesh = { material = { color = "blue", unlit = true } }
Mark = {}
[entities.eye]
Transform = { position = [0, 3, 0], rotation = { pitch = "-90deg" } }
Camera = {}
"""
MIDDLE_X = 565
ON_THE_ROOF = (520, 260)
ROOFS_EYE = (169, 124)
CAMERAS_ROW = (60, 158)
IN_CAMERAS_PREVIEW = (800, 490)
RED = (255, 0, 0)
BLUE = (0, 0, 255)


@pytest.fixture(scope="module")
def seen(new_window):
    seen = SimpleNamespace()
    with new_window() as window:
        write("level.toml", LEVEL)
        window.play("level.toml", "--quality", "low", command="edit", code=CODE)
        window.xdo("key", "7")
        window.click(*CAMERAS_ROW)
        seen.whole = at(window.picture(), ON_THE_ROOF)
        window.click(*ROOFS_EYE)
        window.frames()  # a camera's preview makes each frame count twice
        picture = window.picture()
        seen.hidden = at(picture, ON_THE_ROOF)
        seen.preview = at(picture, IN_CAMERAS_PREVIEW)

        window.click(*ON_THE_ROOF)  # which selects the floor
        window.xdo("key", "b")
        seen.near = window.drag(ON_THE_ROOF, (MIDDLE_X + 50, 260))["x"]
        seen.far = window.drag(ON_THE_ROOF, (MIDDLE_X + 100, 260))["x"]
        seen.undone = window.act("key", "ctrl+z")["x"]
        window.act("mousedown", 1)
        seen.cancelled = window.act("key", "Escape", "mouseup", 1)["x"]
        seen.by_key = window.act("key", "Delete")["x"]

        window.act("key", "Escape", "l", "Escape")  # it leaves the tool, locks the floor and selects nothing
        window.click(*ON_THE_ROOF)
        window.act("key", "Delete", "ctrl+s")
        seen.saved = tomllib.loads(Path("level.toml").read_text())["entities"]

        window.xdo("key", "F5")
        window.until(lambda state: state["tick"] > 3)
        seen.played = at(window.screen(), ON_THE_ROOF)
        window.xdo("key", "F5")
        window.until(lambda state: state["tick"] == 0)
        seen.before_closing = window.picture()[60:550, 210:920]
        window.xdo("key", "ctrl+q")
        assert window.process.wait(60) == 0, window.errors
        window.play("level.toml", "--quality", "low", command="edit", code=CODE)
        seen.reopened = window.picture()[60:550, 210:920]
    return seen


def test_the_eye_in_the_tree_hides_an_entity(seen):
    close([seen.whole, seen.hidden], [RED, BLUE], 10)


def test_a_cameras_preview_shows_what_the_game_would(seen):
    close(seen.preview, RED, 10)


def test_a_tools_ray_starts_under_the_pointer_in_an_orthographic_view(seen):
    assert seen.near[0] > 0.3
    close(seen.far[0], 2 * seen.near[0], 0.02)


def test_a_stroke_is_one_undo_step(seen):
    assert seen.undone == seen.near


def test_a_cancelled_stroke_leaves_the_preview(seen):
    assert seen.cancelled == seen.near


def test_a_tools_key_comes_before_the_editors(seen):
    assert seen.by_key == [-1]


def test_a_click_selects_nothing_hidden_or_locked(seen):
    assert list(seen.saved) == ["roof", "floor", "eye"]


def test_play_goes_past_the_title_and_hides_nothing(seen):
    close(seen.played, RED, 10)


def test_a_scene_opens_as_it_was_left(seen):
    assert (seen.reopened == seen.before_closing).all()
