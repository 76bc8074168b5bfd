"""The editor's tool for splines, seen from above with no window."""

import difflib
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine import App, EngineError, Fence, FollowSpline, Road, Spline, raycast, terrain_height
from engine.tools.editor import spline_edits
from engine.tools.editor.camera import OrbitCamera, project
from engine.tools.editor.document import Document
from engine.tools.editor.drag import SnapSettings
from engine.tools.editor.session import EditSession
from engine.tools.editor.spline_tool import SplineTool
from engine.tools.editor.surfaces import first_hit
from engine.tools.editor.viewport_tool import ToolContext, ToolPointer
from engine.tools.inspector import Rect
from support import close, place, write

SCENE = """format = 1
[entities.land]
Terrain = { heights = "land.png", height = 25.5, size = [64, 64] }

[entities.road]
Road = {}

[entities.road.Spline]
points = [
    [-10, 2, 0],
    [0, 2.0, 0],  # the inn
    [10, 2, 0],
]
"""


@pytest.fixture
def tool():
    """The ground is level, one metre up, so the road is on a bank."""
    Image.new("L", (33, 33), 10).save("land.png")
    document = Document(Path(write("level.toml", SCENE)).absolute())
    session = EditSession(document, App().world)
    tool = SplineTool(ToolContext(session, None, print, SnapSettings(), lambda: np.array([0, 1.0, 20]), None))
    tool.key = "road"
    yield tool
    document.close()


def pointer_at(point, shift=False):
    camera = OrbitCamera()
    camera.distance = 40
    view = camera.view(Rect(0, 0, 1000, 800))
    pixel = project(view, np.array(point, float)).pixels
    return ToolPointer(pixel, *view.screen_to_ray(tuple(pixel)), view, shift)


def stroke(tool, first, *rest, shift=False):
    assert tool.press(pointer_at(first))
    for point in rest:
        tool.drag(pointer_at(point, shift))
    tool.release(pointer_at([first, *rest][-1], shift))


def points(tool):
    return tool.world.get(tool.entity, Spline).points


def changed_lines(tool):
    assert tool.session.document.save()
    lines = difflib.ndiff(SCENE.splitlines(), Path("level.toml").read_text().splitlines())
    return [line for line in lines if line[0] in "+-"]


def test_a_dragged_point_lands_on_the_natural_ground_and_changes_one_line(tool):
    stroke(tool, (10, 2, 0), (10, 1, 1), (11, 1, 2))
    assert changed_lines(tool) == ["-     [10, 2, 0],", "+     [11, 1, 2],"]


def test_the_road_levels_the_ground_again_after_a_drag(tool):
    stroke(tool, (10, 2, 0), (11, 1, 2))
    close(terrain_height(tool.world, tool.session.preview.ids["land"], (-5, 0)), 2, 1e-3)


def test_a_drag_is_one_undo_step(tool):
    stroke(tool, (10, 2, 0), (10, 1, 3), (10, 1, 6), (10, 1, 9))
    tool.session.undo()
    assert changed_lines(tool) == []


def test_a_click_on_a_point_only_selects_it(tool):
    stroke(tool, (0, 2, 0))
    assert tool.selected == 1
    assert not tool.session.document.undo_stack


def test_shift_lifts_a_point_straight_up(tool):
    stroke(tool, (0, 2, 0), (0, 6, 0), shift=True)
    x, y, z = points(tool)[1]
    assert (x, z) == (0, 0)
    assert 4 < y < 7


def test_a_click_on_the_ground_adds_a_point_at_the_end(tool):
    stroke(tool, (15, 1, 12))
    assert changed_lines(tool) == ["+     [15, 1, 12],"]


def test_it_goes_on_from_the_start_if_that_is_selected(tool):
    stroke(tool, (-10, 2, 0))
    stroke(tool, (-15, 1, 12))
    assert points(tool)[0] == (-15, 1, 12)


def test_a_click_on_the_curve_inserts_a_point(tool):
    stroke(tool, (-5, 2, 0))
    close(points(tool)[1], (-5, 2, 0), 0.05)
    assert len(changed_lines(tool)) == 1


def test_deleting_takes_the_selected_point_but_leaves_two(tool):
    stroke(tool, (-10, 2, 0))
    tool.delete_point()
    assert changed_lines(tool) == ["-     [-10, 2, 0],"]
    with pytest.raises(EngineError, match="keeps two points"):
        tool.delete_point()


def test_closing_adds_one_line(tool):
    tool.toggle_closed()
    assert changed_lines(tool) == ["+ closed = true"]


def test_a_new_road_is_solid_and_ready_to_shape(tool):
    {command.label: command for command in tool.create_commands()}["Road"].action()
    tool.session.document.save()
    (key,) = tool.session.selection
    table = tomllib.loads(Path("level.toml").read_text())["entities"][key]
    assert table["Spline"]["points"] == [[0, 0, 0], [12, 0, 0]]
    assert {"Road", "Collider"} < table.keys()
    assert tool.wants_to_enter


def test_a_click_finds_the_road_and_not_the_ground_under_it(tool):
    hit = first_hit(tool.world, np.array([3.0, 30, 1]), np.array([0.0, -1, 0]))
    assert tool.world.has(hit.entity, Road)


def test_a_click_that_passes_under_the_edge_of_the_ground_misses_it(tool):
    assert first_hit(tool.world, np.array([20.0, 2, 40]), np.array([0.0, -0.6, -0.8])) is None


def test_a_new_splines_points_have_a_line_each(tool):
    {command.label: command for command in tool.create_commands()}["Spline"].action()
    (tool.key,) = tool.session.selection
    stroke(tool, (20, 1, 10))
    tool.session.document.save()
    before = Path("level.toml").read_text().splitlines()
    stroke(tool, (12, 1, 20), (14, 1, 18))
    tool.session.document.save()
    lines = difflib.ndiff(before, Path("level.toml").read_text().splitlines())
    assert [line for line in lines if line[0] in "+-"] == ["-   [12, 0, 0],", "+   [14, 0, -2],"]


@pytest.mark.parametrize("side", [-1, 1])
def test_added_fences_close_off_both_sides_of_the_road(tool, side):
    spline_edits.add_fences(tool.session, "road")
    tool.session.document.save()
    app = App()
    app.load_scene("level.toml")
    close(raycast(app.world, (1, 2.5, 0), (0, 0, side)).distance, 3.5, 0.1)


def test_a_click_finds_a_fence(tool):
    spline_edits.add_fences(tool.session, "road")
    hit = first_hit(tool.world, np.array([1.0, 2.5, 0]), np.array([0.0, 0, 1]))
    assert hit.entity == tool.session.preview.ids["right_fence"]


def test_a_fence_with_no_spline_does_not_stop_a_click(tool):
    tool.world.spawn(Fence())
    assert first_hit(tool.world, np.array([20.0, 9, 20]), np.array([0.0, -1, 0]))


def test_a_point_is_not_dragged_onto_its_own_fence(tool):
    spline_edits.add_fences(tool.session, "road")
    stroke(tool, (0, 2, 0), (0, 1, 2.5))
    assert points(tool)[1] == (0, 1, 2.5)


def test_an_added_camera_is_shown_above_the_start_of_the_curve(tool):
    spline_edits.add_camera(tool.session, "road")
    spline_edits.place_followers(tool.world)
    close(place(tool.world, tool.session.preview.ids["camera"]), (-10, 5, 0))


def test_showing_a_follower_leaves_its_fields_as_they_were_written(tool):
    cart = tool.world.spawn(FollowSpline(tool.entity, speed=2, distance=25, at_end="reverse"))
    spline_edits.place_followers(tool.world)
    follower = tool.world.get(cart, FollowSpline)
    close(place(tool.world, cart), (5, 2, 0), 1e-3)
    assert (follower.speed, follower.distance) == (2, 25)
