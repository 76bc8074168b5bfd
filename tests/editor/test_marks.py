"""Hiding and locking, and what the editor remembers of a scene, with no window."""

from pathlib import Path

import numpy as np
import pytest
from editor_yard import SCENE, component, open_file, open_yard, saved_text

from engine import App, Mesh
from engine.tools.editor.marks import unseen
from engine.tools.editor.surfaces import drop_to_floor, first_hit
from engine.tools.editor.view_menu import hide_the_rest, toggle_hidden
from engine.tools.editor.workspace import SceneWorkspace, WorkspaceFile
from support import write


def under(session, x, z):
    hit = first_hit(session.world, np.array([x, 20.0, z]), np.array([0.0, -1, 0]))
    return hit and session.preview.keys[hit.entity]


def test_a_ray_passes_through_a_hidden_entity_and_its_children():
    session = open_yard()
    assert under(session, 1, -2) == "flag"
    session.set_hidden(["cart"])
    assert under(session, 1, -2) == "floor"


@pytest.mark.parametrize(
    "ground",
    ["Terrain = { heights = [[0, 0], [0, 1]] }", "Tiles = { kit = ['cube'], cells = [[0, 0, 0, 0, 0]] }"],
)
def test_a_ray_passes_through_hidden_ground_that_is_no_mesh(ground):
    session = open_file(write("level.toml", f"[entities.other]\n[entities.ground]\n{ground}"))
    session.set_hidden(["ground"])
    assert under(session, 0.1, 0.1) is None
    session.set_hidden([])
    assert under(session, 0.1, 0.1) == "ground"


def test_hidden_tiles_are_left_out_of_the_picture():
    level = "[entities.walls]\nTiles = { kit = ['cube'], cells = [[0, 0, 0, 0, 0]] }"
    session = open_file(write("level.toml", level))
    app = session.world.resource(App)
    session.set_hidden(["walls"])
    with unseen(session.world):
        assert not app.capture(size=(64, 64), channels=["entity"])["entity"].any()
    assert app.capture(size=(64, 64), channels=["entity"])["entity"].any()


def test_hiding_and_locking_leave_the_file_alone():
    session = open_yard()
    session.set_hidden(["cart", "lamp/bulb"])
    session.set_locked(["floor"])
    assert not session.document.is_unsaved
    assert saved_text(session) == SCENE


def test_drawing_without_the_hidden_leaves_each_mesh_as_the_scene_has_it():
    session = open_yard(SCENE.replace('model = "cone"', 'model = "cone", visible = false'))
    session.set_hidden(["cart"])
    with unseen(session.world):
        assert not component(session.world, "cart", Mesh).visible
    assert [component(session.world, name, Mesh).visible for name in ("cart", "flag")] == [True, False]


def test_marks_follow_a_rename_and_its_undo():
    session = open_yard()
    session.set_hidden(["lamp/shade"])
    session.marks.expanded = frozenset(["lamp"])
    session.rename("lamp", "light")
    assert (session.marks.hidden, session.marks.expanded) == ({"light/shade"}, {"light"})
    session.undo()
    assert (session.marks.hidden, session.marks.expanded) == ({"lamp/shade"}, {"lamp"})


def test_a_new_entity_with_a_deleted_ones_name_is_not_hidden():
    session = open_yard()
    session.select(["flag"])
    toggle_hidden(session)
    session.delete()
    session.create("flag", {"Mesh": {}})
    assert not session.hidden_entities


def test_what_goes_under_a_hidden_entity_is_hidden():
    session = open_yard()
    session.set_hidden(["cart"])
    session.reparent(["floor"], "cart")
    assert under(session, 9, 9) is None


def test_hiding_the_rest_keeps_the_selections_ancestors():
    session = open_yard()
    session.select(["flag"])
    hide_the_rest(session)
    assert session.marks.hidden == {"floor", "the camera", "lamp"}


def test_the_child_of_a_locked_entity_is_not_moved():
    session = open_yard()
    session.set_locked(["cart"])
    session.select(["flag"])
    drop_to_floor(session)
    assert not session.document.is_unsaved


def test_each_scene_has_a_workspace_of_its_own():
    WorkspaceFile(Path("one.toml")).write(SceneWorkspace(distance=3.0, hidden=["roof"]))
    assert WorkspaceFile(Path("one.toml")).read() == SceneWorkspace(distance=3.0, hidden=["roof"])
    assert WorkspaceFile(Path("two.toml")).read() == SceneWorkspace()


@pytest.mark.parametrize(
    "text", ["", "[]", '{"yaw": NaN}', '{"focus": [1.0]}', '{"hidden": [[]]}', '{"distance": "far"}']
)
def test_a_damaged_workspace_is_done_without(text):
    file = WorkspaceFile(Path("one.toml"))
    file.write(SceneWorkspace(distance=3.0))
    file.path.write_text(text)
    assert file.read() == SceneWorkspace()
