"""The tile tool, driven with no window from straight above."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from editor_yard import open_file, saved_text

from engine import EngineError, Tiles
from engine.tools.editor.camera import OrbitCamera
from engine.tools.editor.kit_sizes import cell_that_suits
from engine.tools.editor.tile_tool import TileTool
from engine.tools.editor.toolbox import Toolbox
from engine.tools.editor.viewport_tool import ToolContext, ToolPointer
from game import ASSETS
from support import write

FLOOR, RUG, WALL = range(3)
MODELS = {
    "floor": [(-2, 0, -2), (-2, 0, 2), (2, 0, 2), (2, 0, -2)],
    "rug": [(-1.9, 0, -1.9), (-1.9, 0, 1.9), (1.9, 0, 1.9), (1.9, 0, -1.9)],
    "wall": [(2, 0, -2), (2, 0, 2), (2, 3, 2), (1.8, 3, -2)],  # on the +X edge
}


@pytest.fixture
def tool():
    """It has just created a Tiles, and been given a folder of models."""
    for name, corners in MODELS.items():
        write(f"kit/{name}.obj", "".join(f"v {x} {y} {z}\n" for x, y, z in corners) + "f 1 2 3 4\n")
    write("yard.toml", "format = 1\n")
    session = open_file("yard.toml")
    tool = TileTool(ToolContext(session, None, print, None, None, None))
    (create,) = tool.create_commands()
    create.action()
    tool.key = "tiles"
    tool.palette.add(sorted(Path("kit").absolute().iterdir()))
    yield tool
    session.document.close()


def pointer_at(x, z, **keys):
    camera = OrbitCamera()
    camera.distance = 40
    camera.look_along_axis("Top")
    view = camera.view((0, 0, 800, 800))
    pixel = np.array(view.world_to_screen((x, 0, z)), float)
    return ToolPointer(pixel, *view.screen_to_ray(pixel), view, **keys)


def stroke(tool, start, end=None, **keys):
    """The points are an x and a z in metres."""
    tool.press(pointer_at(*start, **keys))
    tool.release(pointer_at(*(end or start), **keys))


def written(tool):
    return tomllib.loads(saved_text(tool.session))["entities"]["tiles"]["Tiles"]


def test_the_first_models_set_the_size_of_a_cell(tool):
    assert written(tool) == {"cell": [4, 3, 4], "kit": ["kit/floor.obj", "kit/rug.obj", "kit/wall.obj"]}


def test_a_prefab_is_refused(tool):
    with pytest.raises(EngineError, match="a kit holds models"):
        tool.palette.add([Path("yard.toml").absolute()])


def test_a_quick_stroke_leaves_no_gap_and_is_one_undo_step(tool):
    stroke(tool, (-8, 0), (8, 0))
    assert written(tool)["cells"] == [[x, 0, 0, FLOOR, 0] for x in range(-2, 3)]
    tool.session.undo()
    assert "cells" not in written(tool)


def test_a_stroke_adds_only_its_own_lines_to_the_file(tool):
    stroke(tool, (0, 0), (8, 4), shift=True)
    before = saved_text(tool.session)
    tool.palette.chosen = WALL
    tool.turn(90)
    stroke(tool, (4, 0))
    row = "  [1, 0, 0, 0, 0],\n"
    assert saved_text(tool.session) == before.replace(row, row + "  [1, 0, 0, 2, 90],\n")


def test_a_floor_replaces_a_floor_and_leaves_a_wall(tool):
    for tool.palette.chosen in FLOOR, WALL, RUG:
        stroke(tool, (0, 0))
    assert written(tool)["cells"] == [[0, 0, 0, RUG, 0], [0, 0, 0, WALL, 0]]


def test_walls_go_round_a_rectangle_from_whichever_edge_they_were_modelled_on(tool):
    tool.palette.chosen = WALL
    tool.shape = "Walls"
    stroke(tool, (0, 0), (4, 0))
    turns = [(row[0], row[4]) for row in written(tool)["cells"]]
    assert turns == [(0, 90), (0, 180), (0, 270), (1, 0), (1, 90), (1, 270)]


def test_the_eraser_takes_only_the_piece_under_the_pointer(tool):
    for tool.palette.chosen in FLOOR, WALL:
        stroke(tool, (0, 0))
    stroke(tool, (1.9, 0), ctrl=True)
    assert written(tool)["cells"] == [[0, 0, 0, FLOOR, 0]]


def test_a_rectangle_erases_only_its_own_storey(tool):
    stroke(tool, (0, 0), (4, 0))
    tool.climb(1)
    stroke(tool, (0, 0), (4, 0))
    stroke(tool, (4, 0), (8, 4), ctrl=True, shift=True)
    assert [row[:2] for row in written(tool)["cells"]] == [[0, 0], [0, 1], [1, 0]]


def test_upper_storeys_are_hidden_only_from_the_picture(tool):
    stroke(tool, (0, 0))
    tool.climb(-1)
    tiles = tool.world.get(tool.entity, Tiles)
    with tool.as_drawn():
        assert len(tiles.cells) == 0
    assert len(tiles.cells) == 1


def test_removing_a_piece_renumbers_the_rest(tool):
    for tool.palette.chosen in FLOOR, WALL:
        stroke(tool, (0, 0))
    tool.palette.change(WALL, solid="box")
    tool.palette.remove(FLOOR)
    assert written(tool)["kit"] == ["kit/rug.obj", {"model": "kit/wall.obj", "solid": "box"}]
    assert written(tool)["cells"] == [[0, 0, 0, 1, 0]]


CRYPT_KIT = ASSETS / "crypt" / "kit"
DOOR, STONE_WALL = 3, 4


@pytest.fixture
def two_rooms(tool):
    """Two rooms of one cell, side by side, whose walls stand astride the cells' edges."""
    tool.palette.add([CRYPT_KIT / "door.glb", CRYPT_KIT / "wall.glb"])
    tool.palette.chosen = STONE_WALL
    tool.shape = "Walls"
    stroke(tool, (0, 0))
    stroke(tool, (4, 0))
    return tool


def pieces_between_the_rooms(tool):
    cells = written(tool)["cells"]
    return [piece for x, _, _, piece, degrees in cells if (x, degrees) in ((0, 270), (1, 90))]


def paint_door(tool, x, degrees):
    tool.shape = "Brush"
    tool.palette.chosen = DOOR
    tool.degrees = degrees
    stroke(tool, (x, 0))


def test_rooms_side_by_side_share_one_wall(two_rooms):
    assert pieces_between_the_rooms(two_rooms) == [STONE_WALL]
    assert len(written(two_rooms)["cells"]) == 7


@pytest.mark.parametrize(("x", "degrees"), [(0, 270), (4, 90)])
def test_a_door_replaces_a_shared_wall_from_either_side(two_rooms, x, degrees):
    paint_door(two_rooms, x, degrees)
    assert pieces_between_the_rooms(two_rooms) == [DOOR]
    assert len(written(two_rooms)["cells"]) == 7


def test_walling_a_room_leaves_its_neighbours_door_open(two_rooms):
    paint_door(two_rooms, 0, 270)
    two_rooms.shape = "Walls"
    two_rooms.palette.chosen = STONE_WALL
    stroke(two_rooms, (4, 0))
    assert pieces_between_the_rooms(two_rooms) == [DOOR]


def test_walls_that_stand_back_to_back_both_stay(tool):
    tool.palette.chosen = WALL
    tool.shape = "Walls"
    stroke(tool, (0, 0))
    stroke(tool, (4, 0))
    assert len(written(tool)["cells"]) == 8


def test_a_cell_is_as_high_as_the_stairs_climb():
    assert cell_that_suits(sorted(CRYPT_KIT.glob("*.glb"))) == (4, 1.6, 4)


def test_a_roof_is_not_taken_for_stairs(tool):
    write("roof.obj", "v -2 0 -2\nv -2 0 2\nv 2 2 2\nv 2 2 -2\nf 1 2 3 4\n")
    kit = [*Path("kit").absolute().iterdir(), Path("roof.obj").absolute()]
    assert cell_that_suits(kit) == (4, 3, 4)


@pytest.mark.parametrize("mark", ["locked", "hidden"])
def test_the_key_for_a_tool_says_why_it_cannot_enter(tool, mark):
    getattr(tool.session, f"set_{mark}")(["tiles"])
    with pytest.raises(EngineError, match=f"tiles is {mark}"):
        Toolbox(tool.context).enter_next()
