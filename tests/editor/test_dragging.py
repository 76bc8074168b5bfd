"""Dragging the editor's handles, and dropping things to the floor, with no window."""

import numpy as np
import pytest
from editor_yard import SCENE, changed_lines, matrix, open_yard, saved_entities, saved_text, saved_world

from engine import world_bounds
from engine.tools.editor.camera import OrbitCamera
from engine.tools.editor.drag import HandleDrag, SnapSettings
from engine.tools.editor.handles import TransformHandles
from engine.tools.editor.palette import place_preset
from engine.tools.editor.surfaces import drop_to_floor
from support import close

EVEN_SCALES = ["2", "[-2, 2, 2]"]
"""No pose can turn rigidly under an uneven scale."""


def pull(session, tool, kind, axis, start, end, *, local=False, snap=None):
    """Drag a handle from where one offset from the pivot shows to where another does."""
    view = OrbitCamera(yaw=0.6).view((0, 0, 800, 600))
    keys = session.movable_selection()
    handles = TransformHandles(session.world, session.preview.entities_of(keys), view, tool, local=local)
    handle = next(each for each in handles.shown if (each.kind, each.axis) == (kind, axis))
    drag = HandleDrag(handles, handle, view.world_to_screen(handles.pivot + start))
    drag.follow(view.world_to_screen(handles.pivot + end), snap)
    session.set_poses(tool, dict(zip(keys, drag.finish(), strict=True)))


def select_flag_on_a_tilted_cart(scale):
    session = open_yard(SCENE.replace('"90deg" }, scale = 2', f'"30deg", roll = "20deg" }}, scale = {scale}'))
    session.select(["flag"])
    return session


def test_moving_one_entity_changes_one_number_on_one_line():
    session = open_yard()
    session.select(["cart"])
    pull(session, "move", "arrow", 2, (0, 0, 1), (0, 0, 2.3004))
    old = next(line for line in SCENE.splitlines() if "by the wall" in line)
    assert changed_lines(session) == [f"- {old}", f"+ {old.replace('-2]', '-0.7]')}"]


@pytest.mark.parametrize("scale", [*EVEN_SCALES, "[1, 2, 3]"])
def test_a_child_moves_along_the_axes_of_the_world(scale):
    session = select_flag_on_a_tilted_cart(scale)
    before = matrix(session.world, "flag")
    pull(session, "move", "plane", 1, (0.5, 0, 0.5), (2.5, 0, -0.5))
    close(matrix(saved_world(session), "flag")[3, :3], before[3, :3] + (2, 0, -1), 1e-3)


@pytest.mark.parametrize("scale", EVEN_SCALES)
def test_a_child_turns_about_an_axis_of_the_world(scale):
    session = select_flag_on_a_tilted_cart(scale)
    before = matrix(session.world, "flag")
    pull(session, "turn", "ring", 1, (1, 0, 0), (0, 0, -1))
    quarter_turn = [[0, 0, -1], [0, 1, 0], [1, 0, 0]]
    close(matrix(saved_world(session), "flag")[:3, :3], before[:3, :3] @ quarter_turn, 1e-3)


@pytest.mark.parametrize("scale", EVEN_SCALES)
def test_a_turned_child_stretches_along_its_own_axis(scale):
    session = select_flag_on_a_tilted_cart(scale)
    pull(session, "turn", "ring", 1, (1, 0, 0), (0, 0, -1))
    before = matrix(session.world, "flag")
    up = before[1, :3] / np.linalg.norm(before[1, :3])
    pull(session, "scale", "axis_scale", 1, up, up * 1.5, local=True)
    close(matrix(saved_world(session), "flag")[:3, :3], before[:3, :3] * [[1], [1.5], [1]], 1e-3)


def test_snapping_lands_on_the_grid():
    session = open_yard(SCENE.replace("[1.0, 0.5, -2]", "[1.1, 0.5, 0]"))
    session.select(["cart"])
    pull(session, "move", "arrow", 0, (1, 0, 0), (1.8, 0, 0), snap=SnapSettings())
    assert "position = [2, 0.5, 0]" in saved_text(session)


def test_several_entities_turn_about_their_middle():
    session = open_yard(SCENE.replace("[1.0, 0.5, -2]", "[2, 0.5, 0]"))
    session.select(["cart", "flag", "lamp"])
    pull(session, "turn", "ring", 1, (1, 0, 0), (0.05, 0, -1), snap=SnapSettings())
    entities = saved_entities(session)
    assert entities["lamp"]["Transform"] == {"position": [3, 0, -1], "rotation": {"yaw": "90deg"}}
    assert entities["cart"]["Transform"]["position"] == [3, 0.5, 1]
    assert entities["flag"]["Transform"] == {"position": [0, 1, 0]}


@pytest.fixture
def dropped_sphere():
    """A session in which a sphere has been dropped from above the cart."""
    session = open_yard(SCENE.replace('Mesh = { model = "cone" }', ""))
    place_preset(session, "Sphere", np.array((1.0, 7, -1.3)))
    drop_to_floor(session)
    return session


def test_an_entity_drops_onto_what_is_under_it(dropped_sphere):
    world = dropped_sphere.world
    close(world_bounds(world, world.find("sphere"))[0, 1], 1.5, 1e-4)


def test_an_entity_that_is_sunk_in_the_floor_rises_onto_it(dropped_sphere):
    dropped_sphere.select(["cart"])
    drop_to_floor(dropped_sphere)
    assert "[1.0, 1, -2]" in saved_text(dropped_sphere)
