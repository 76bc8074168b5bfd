"""Shaping and painting a Terrain in the editor, with no window. What it saves is loaded as a game would."""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine import App, EngineError, Scatter, Terrain, scatter_matrices, terrain_height
from engine.assets.library import LIBRARY
from engine.persistence.scenes.load import load_scene
from engine.tools.editor import terrain_edits
from engine.tools.editor.document import Document
from engine.tools.editor.session import EditSession
from engine.tools.editor.surfaces import first_hit
from engine.tools.editor.terrain_tool import TerrainTool
from engine.tools.editor.viewport_tool import ToolContext, ToolPointer
from support import close, place, write

SCENE = """\
format = 1
[entities.land]
Terrain = { heights = "land.png", height = 25.5, size = [64, 64] }  # the island
[entities.hut]
parent = "land"
Transform = { position = [20, 1, 20] }
"""
PLACES = [(0, 0), (3, 0), (30, 30)]


@pytest.fixture
def opened():
    """A function that opens "level.toml", with the tool on its first entity."""
    documents = []

    def open_level():
        documents.append(Document(Path("level.toml").absolute()))
        session = EditSession(documents[-1], App().world)
        tool = TerrainTool(ToolContext(session, None, print, None, lambda: np.array([0, 2.0, 0]), None))
        tool.key = next(iter(session.preview.ids), "")
        return tool

    yield open_level
    for document in documents:
        document.close()


@pytest.fixture
def tool(opened):
    """The ground is level, one metre up, from an 8-bit picture."""
    Image.new("L", (65, 65), 10).save("land.png")
    write("level.toml", SCENE)
    return opened()


def stroke(tool, brush, *places, shift=False):
    tool.brush = brush
    first, *rest = (
        ToolPointer(None, np.array([x, 99, z]), np.array([0, -1, 0]), None, shift) for x, z in places
    )
    assert tool.press(first)
    for pointer in rest:
        tool.drag(pointer)
    tool.release(first)


def shown(tool, places=PLACES):
    return terrain_height(tool.world, tool.entity, places)


def saved(tool):
    assert tool.session.document.save()
    tool.session.document.pictures.hide()
    app = App()
    app.load_scene("level.toml")
    return app.world


def files():
    return sorted(path.name for path in Path().glob("*.png"))


@pytest.mark.parametrize(
    ("brush", "shift", "sign"), [("Raise", False, 1), ("Raise", True, -1), ("Lower", False, -1)]
)
def test_a_brush_acts_most_in_its_middle_and_not_past_its_rim(tool, brush, shift, sign):
    stroke(tool, brush, (0, 0), shift=shift)
    middle, halfway, rim = sign * (shown(tool, [(0, 0), (4, 0), (8, 0)]) - 1)
    assert middle > 0.1
    close([halfway, rim], [middle / 2, 0], 1e-3)


def test_a_quick_stroke_leaves_no_gaps(tool):
    tool.size = 6
    stroke(tool, "Raise", (-20, 0), (20, 0))
    ridge = shown(tool, [(x, 0) for x in range(-15, 16)]) - 1
    assert ridge.min() > 0.9 * ridge.max() > 0


def test_flatten_levels_to_the_height_where_it_began(tool):
    stroke(tool, "Raise", (0, -9), (0, 9))
    tool.strength = 1
    top = shown(tool)[0]
    stroke(tool, "Flatten", (0, 0), *[(15, 0), (0, 0)] * 3)
    close(shown(tool, [(8, 0), (12, 0)]), [top, top], 0.01)


def test_smooth_takes_out_roughness_and_keeps_the_level(tool):
    Image.fromarray(np.random.default_rng(0).integers(0, 21, (65, 65), np.uint8)).save("land.png")
    line = [(x, 0) for x in range(-10, 11)]
    stroke(tool, "Smooth", *[(-15, 0), (15, 0)] * 3)
    assert shown(tool, line).std() < 0.15
    assert shown(tool, line).mean() == pytest.approx(1, abs=0.15)


def test_a_save_writes_16_bits_to_the_picture_that_the_scene_names(tool):
    stroke(tool, "Raise", (0, 0))
    expected = shown(tool)
    world = saved(tool)
    close(terrain_height(world, world.find("land"), PLACES), expected, 1e-6)
    assert len(np.unique(Image.open("land.png"))) > 20
    assert (Path("level.toml").read_text(), files()) == (SCENE, ["land.png"])


def test_strokes_and_other_edits_undo_in_order(tool):
    session = tool.session
    seen = [(shown(tool).tolist(), "hut" in session.preview.ids)]
    for edit in (lambda: stroke(tool, "Raise", (0, 0), (5, 0), (5, 5)), session.delete) * 2:
        session.select(["hut"])
        edit()
        seen.append((shown(tool).tolist(), "hut" in session.preview.ids))
    assert len(session.document.undo_stack) == 3
    for expected in seen[2::-1]:
        session.undo()
        assert (shown(tool).tolist(), "hut" in session.preview.ids) == expected
    session.redo()
    assert shown(tool).tolist() == seen[1][0]


def test_undoing_past_a_save_gives_back_every_byte(tool):
    original = Path("land.png").read_bytes()
    document = tool.session.document
    stroke(tool, "Raise", (0, 0))
    assert document.is_unsaved
    document.save()
    assert not document.is_unsaved
    tool.session.undo()
    assert document.is_unsaved
    close(shown(tool), [1, 1, 1], 1e-5)
    document.save()
    assert Path("land.png").read_bytes() == original


def test_a_stroke_that_changes_nothing_is_no_step(tool):
    stroke(tool, "Smooth", (0, 0))
    assert not tool.session.document.undo_stack


@pytest.mark.parametrize("brush", ["Raise", "Lower"])
def test_the_ground_may_pass_black_and_white_and_nothing_else_moves(tool, brush):
    tool.size = 30
    tool.strength = 1
    stroke(tool, brush, *[(-5, 0), (5, 0)] * 20)
    world = saved(tool)
    middle, _, corner = terrain_height(world, world.find("land"), PLACES)
    assert abs(middle) > 30
    assert corner == pytest.approx(1, abs=0.002)
    close(place(world, world.find("hut")), (20, 1, 20))


def test_play_sees_unsaved_strokes(tool):
    tool._create()
    tool.key = "terrain"
    stroke(tool, "Raise", (0, 0))
    world = App().world
    load_scene(world, Path("level.toml").absolute(), replace=False, text=tool.session.document.current.text())
    assert terrain_height(world, world.find("terrain"), (0, 0)) == shown(tool)[0] > 2.1
    assert files() == ["land.png"]


def test_strokes_outlive_a_crash(tool, opened):
    stroke(tool, "Raise", (0, 0))
    expected = shown(tool)
    tool.session.document.close()
    again = opened()
    assert again.session.document.recover()
    again.session.refresh()
    close(shown(again), expected, 1e-9)


def test_a_picture_that_another_program_changed_is_not_saved_over(tool):
    stroke(tool, "Raise", (0, 0))
    Image.new("L", (65, 65), 50).save("land.png")
    document = tool.session.document
    assert not document.save()
    assert document.conflicting_file.name == "land.png"
    document.reload()
    tool.session.refresh()
    close(shown(tool), [5, 5, 5], 1e-5)


def test_a_saved_picture_follows_another_program(tool):
    stroke(tool, "Raise", (0, 0))
    document = tool.session.document
    document.save()
    Image.new("L", (65, 65), 50).save("land.png")
    LIBRARY.refresh()
    document.poll()
    tool.session.refresh()
    close(shown(tool), [5, 5, 5], 1e-5)
    assert not (document.in_conflict or document.is_unsaved)


def test_a_new_picture_takes_no_other_files_name(tool):
    write("Level_Terrain_Heights.png", "someone's")
    tool._create()
    saved(tool)
    assert Path("Level_Terrain_Heights.png").read_text() == "someone's"
    assert "level_terrain_heights_2.png" in files()


def test_a_deleted_new_terrain_leaves_no_file(tool):
    tool._create()
    tool.session.delete()
    saved(tool)
    assert files() == ["land.png"]


def test_a_terrain_that_shares_its_picture_gets_its_own(tool):
    twin = {"Transform": {"position": [99, 0, 0]}, "Terrain": {"heights": "land.png", "height": 25.5}}
    tool.session.create("twin", twin)
    stroke(tool, "Raise", (0, 0))
    world = saved(tool)
    assert terrain_height(world, world.find("twin"), (99, 0)) == pytest.approx(1)
    assert terrain_height(world, world.find("land"), (0, 0)) > 1.1


def test_heights_that_were_typed_become_a_picture(opened):
    write("level.toml", "[entities.land]\nTerrain = { heights = [[-4, 0], [0, 4]] }\n")
    tool = opened()
    stroke(tool, "Raise", (0, 0))
    world = saved(tool)
    middle, corner = terrain_height(world, world.find("land"), [(0, 0), (-50, -50)])
    assert (middle > 0.1, corner) == (True, pytest.approx(-4, abs=1e-3))


def test_each_of_eight_paints_can_be_brushed_over_the_others(tool):
    tool.size = 6
    tool.strength = 1
    for _ in range(6):
        tool._add_paint()
        stroke(tool, "Paint", *[(-20, -8), (20, -8)] * 2)
    for tool.paint in (0, 2, 4):
        stroke(tool, "Paint", *[(4 * tool.paint, -20), (4 * tool.paint, 0)] * 2)
    world = saved(tool)
    for paint, x in (7, -10), (0, 0), (2, 8), (4, 16):
        points = scatter_matrices(world, world.spawn(Scatter(density=4, paints=[paint])))[:, 3, :3:2]
        assert (abs(points - (x, -8)) < 1).all(axis=1).sum() >= 12


def test_a_paint_that_follows_rules_is_not_brushed(tool):
    tool.paint = 1
    with pytest.raises(EngineError, match="add a paint"):
        stroke(tool, "Paint", (0, 0))


def test_scatters_keep_their_paints_when_an_earlier_one_goes(tool):
    session = tool.session
    tool._add_paint()
    terrain_edits.add_scatter(session, "land", "cone")
    session.set_fields(Scatter, {"paints": (0, 2)})
    terrain_edits.remove_paint(session, "land", 1)
    assert len(tool.world.get(tool.entity, Terrain).paints) == 2
    assert tomllib.loads(session.document.current.text())["entities"]["cone"]["Scatter"]["paints"] == [0, 1]


def test_a_paint_stroke_in_a_window_is_saved(window):
    """The mask is a Texture meanwhile, which the panel of fields must not write out in each frame."""
    Image.new("L", (9, 9)).save("land.png")
    write("level.toml", '[entities.land]\nTerrain = { heights = "land.png", shadows = false }\n')
    window.play("level.toml", command="edit")
    window.click(60, 124)
    window.act("key", "b")
    window.click(980, 240)  # Add a paint
    window.drag((500, 300), (600, 320))
    window.act("key", "ctrl+s")
    red = np.array(Image.open("level_land_mask.png"))[..., 0]
    assert (red.min(), red.max() > 100, window.errors) == (0, True, "")


@pytest.fixture
def tilted(opened):
    """The same ground, rolled so that it rises 3 metres in every 4 along X."""
    Image.new("L", (65, 65), 10).save("land.png")
    roll = f"Transform = {{ rotation = {{ roll = {np.arctan2(3, 4)} }} }}\nTerrain ="
    write("level.toml", SCENE.replace("Terrain =", roll))
    return opened()


def test_a_brush_raises_a_tilted_terrain_under_the_pointer(tilted):
    stroke(tilted, "Raise", (10 * 0.8 - 0.6, 5))
    heights = terrain_edits.heights_to_brush(tilted.world.get(tilted.entity, Terrain))
    assert np.unravel_index(heights.argmax(), heights.shape) == (32 + 5, 32 + 10)


def test_a_click_finds_a_tilted_terrain(tilted):
    hit = first_hit(tilted.world, np.array([7.4, 99, 5]), np.array([0.0, -1, 0]))
    close(hit.point, (7.4, 10 * 0.6 + 0.8, 5), 1e-2)


def test_a_new_terrain_is_brought_into_view(opened):
    tool = opened()
    framed = []
    tool.context = replace(tool.context, frame_selection=lambda: framed.extend(tool.session.selection))
    (command,) = tool.create_commands()
    command.action()
    assert framed == ["terrain"]
