"""The Tiles component: its edits, its scene files and its saves."""

import numpy as np
import pytest

from engine import App, EngineError, TilePiece, Tiles, raycast
from engine.features.tiles import TileCell
from engine.persistence.scenes.reload import reload_scenes

FLOOR_OBJ = "v -2 0 -2\nv -2 0 2\nv 2 0 2\nv 2 0 -2\nf 1 2 3 4\n"


def write_scene(folder, cells, kit='["floor.obj", "cube"]', cell="[4, 4, 4]"):
    (folder / "floor.obj").write_text(FLOOR_OBJ)
    rows = "".join(f"  {row},\n" for row in cells)
    path = folder / "level.toml"
    fields = f"Tiles.cell = {cell}\nTiles.kit = {kit}\nTiles.cells = [\n{rows}]\n"
    path.write_text(f"[entities.level]\nCollider = {{}}\n{fields}")
    return path


def loaded(path):
    app = App()
    app.load_scene(path)
    return app


def tiles_of(app):
    return app.world.get(app.world.find("level"), Tiles)


def test_cells_are_sorted_and_count_once():
    tiles = Tiles(kit=["cube"], cells=[(1, 0, 0, 0, -90), (-1, 0, 5, 0), (1, 0, 0, 0, 270)])
    assert tiles.cells.tolist() == [[-1, 0, 5, 0, 0], [1, 0, 0, 0, 270]]


def test_a_brushs_cell_that_is_too_far_out_is_refused():
    with pytest.raises(EngineError, match="too far out"):
        Tiles(kit=["cube"], cells=[TileCell(0, 2000, 0, 0, 0)])


def test_cells_cannot_be_edited_in_place():
    with pytest.raises(ValueError, match="read-only"):
        Tiles(kit=["cube"], cells=[(0, 0, 0, 0)]).cells[0, 0] = 3


def test_pieces_share_a_cell_and_can_be_erased_alone():
    tiles = Tiles(kit=["cube", "sphere"], cells=[(0, 0, 1, 0)])
    for piece, degrees in (1, 90), (0, 0), (1, 0):
        tiles.place(0, 0, 0, piece, degrees)
    tiles.erase(0, 0, 0, piece=1, degrees=0)
    assert tiles.pieces_at(0, 0, 0) == [(0, 0), (1, 90)]
    tiles.erase(0, 0, 0)
    assert tiles.cells.tolist() == [[0, 0, 1, 0, 0]]


def test_a_point_is_in_the_cell_with_the_nearest_origin():
    assert Tiles((4, 2, 4)).cell_at((-2.1, 0.9, 5.9)) == (-1, 0, 1)


def test_a_refused_edit_changes_nothing():
    tiles = Tiles(kit=["cube", "sphere"], cells=[(0, 0, 0, 1)])
    with pytest.raises(EngineError, match="numbered from 0 to 1"):
        tiles.place(1, 0, 0, 2)
    with pytest.raises(EngineError, match=r"Tiles.kit: the cell \[0, 0, 0, 1, 0\] has the piece 1"):
        tiles.kit = ["cube"]
    assert (tiles.kit, tiles.cells.tolist()) == (("cube", "sphere"), [[0, 0, 0, 1, 0]])


@pytest.mark.parametrize("typed", ['"90deg"', '"90°"', "90.0", "-270", "450"])
def test_degrees_are_read_as_people_type_them(tmp_path, typed):
    app = loaded(write_scene(tmp_path, [f"[0, 0, 0, 0, {typed}]"]))
    assert tiles_of(app).pieces_at(0, 0, 0) == [(0, 90)]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("[0, 0, 0]", "a cell is"),
        ("[0.5, 0, 0, 0, 0]", "x must be a whole number"),
        ("[1, 0, 0, 0, 1.5708]", "degrees must be a whole number"),
        ('[1, 0, 0, "cube", 0]', "piece must be a whole number"),
        ("[1, 0, 0, -1, 0]", "a place in the kit"),
        ("[1, 0, 0, 2, 0]", "numbered from 0 to 1"),
        ("[1, true, 0, 0, 0]", "y must be a whole number"),
        ("[99999999999, 0, 0, 0, 0]", "too far out"),
    ],
)
def test_a_mistake_in_a_cell_is_refused_by_its_line(tmp_path, row, complaint):
    with pytest.raises(EngineError, match=f"level.toml:7: .*{complaint}"):
        loaded(write_scene(tmp_path, ["[0, 0, 0, 0, 0]", row]))


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"cell": "[4, 0, 4]"}, ":3: .*each side"),
        ({"cell": "[4, 4]"}, ":3: "),
        ({"kit": '"floor.obj"'}, ":4: .*expected a list"),
        ({"kit": '["flor.obj"]'}, ":4: .*floor.obj"),
        ({"kit": '[{ model = "cube", solid = "hull" }]'}, ":4: .*no choice"),
    ],
)
def test_a_mistake_in_another_field_is_refused_by_its_line(tmp_path, fields, complaint):
    with pytest.raises(EngineError, match=f"level.toml{complaint}"):
        loaded(write_scene(tmp_path, ["[0, 0, 0, 0, 0]"], **fields))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_saving_a_scene_changes_one_line_for_one_cell(tmp_path, newline):
    path = write_scene(tmp_path, ["[0, 0, 0, 0, 0]", "[2, 0, 0, 0, 0]"])
    text = path.read_text().replace("[2, 0, 0, 0, 0],", "[2,0,0,0,0],  # the porch")
    path.write_bytes(text.replace("\n", newline).encode())
    app = loaded(path)
    tiles_of(app).place(1, 0, 0, 1, 90)
    app.save_scene(path)
    expected = text.replace("  [2,", "  [1, 0, 0, 1, 90],\n  [2,")
    assert path.read_bytes().decode() == expected.replace("\n", newline)


def test_a_new_scene_has_a_line_for_each_cell(tmp_path):
    app = App()
    app.world.spawn(Tiles(kit=["cube"], cells=[(0, 0, 0, 0), (1, 0, 0, 0)]), name="level")
    app.save_scene(tmp_path / "new.toml")
    assert "[\n  [0, 0, 0, 0, 0],\n  [1, 0, 0, 0, 0],\n]" in (tmp_path / "new.toml").read_text()
    assert np.array_equal(tiles_of(loaded(tmp_path / "new.toml")).cells, tiles_of(app).cells)


def play_then_patch(folder, cells, **fields):
    """Play opens a door at x = 1 and builds at x = 2. Then the scene is edited, and the save is loaded."""
    app = loaded(write_scene(folder, [[0, 0, 0, 0, 0], [1, 0, 0, 1, 0], [3, 0, 0, 0, 0]]))
    tiles_of(app).erase(1, 0, 0)
    tiles_of(app).place(2, 0, 0, 1)
    app.step()
    app.save_game(folder / "game.save")
    later = loaded(write_scene(folder, cells, **fields))
    later.load_game(folder / "game.save")
    return later


def test_a_save_has_both_what_play_changed_and_what_a_patch_did(tmp_path):
    app = play_then_patch(tmp_path, [[0, 0, 0, 0, 0], [1, 0, 0, 1, 0], [9, 0, 0, 0, 0]])
    assert tiles_of(app).cells.tolist() == [[0, 0, 0, 0, 0], [2, 0, 0, 1, 0], [9, 0, 0, 0, 0]]
    assert [bool(raycast(app.world, (4 * x, 5, 0.2), (0, -1, 0))) for x in (1, 2, 3, 9)] == [0, 1, 0, 1]


def test_a_patch_may_reorder_the_kit(tmp_path):
    cells = [[0, 0, 0, 2, 0], [1, 0, 0, 0, 0], [5, 0, 0, 1, 0]]
    tiles = tiles_of(play_then_patch(tmp_path, cells, kit='["cube", "cone", "floor.obj"]'))
    assert tiles.cells.tolist() == [[0, 0, 0, 2, 0], [2, 0, 0, 0, 0], [5, 0, 0, 1, 0]]
    assert tiles.kit[:2] == ("cube", "cone")


def test_a_piece_that_a_patch_drops_goes_from_a_save(tmp_path):
    tiles = tiles_of(play_then_patch(tmp_path, [[0, 0, 0, 0, 0]], kit='["floor.obj"]'))
    assert tiles.cells.tolist() == [[0, 0, 0, 0, 0]]


def write_walls(folder):
    for name in "cave", "hall":
        (folder / name).mkdir()
        (folder / name / "wall.obj").write_text(FLOOR_OBJ)


def continued(app, folder, cells, kit):
    """The Tiles of a game that is saved, and is loaded after its scene has been edited."""
    app.save_game(folder / "game.save")
    later = loaded(write_scene(folder, cells, kit))
    later.load_game(folder / "game.save")
    return tiles_of(later)


@pytest.mark.parametrize(
    ("first", "second"),
    [('"cave/wall.obj"', '"hall/wall.obj"'), ('"cube"', '{ model = "cube", solid = "none" }')],
    ids=["two files of one name", "one model twice"],
)
def test_a_patch_may_reorder_pieces_that_are_alike(tmp_path, first, second):
    write_walls(tmp_path)
    app = loaded(write_scene(tmp_path, [[0, 0, 0, 0, 0], [1, 0, 0, 1, 0]], f"[{first}, {second}]"))
    tiles_of(app).erase(1, 0, 0)
    tiles_of(app).place(2, 0, 0, 0)
    tiles = continued(app, tmp_path, [[0, 0, 0, 1, 0], [1, 0, 0, 0, 0]], f"[{second}, {first}]")
    assert tiles.cells.tolist() == [[0, 0, 0, 1, 0], [2, 0, 0, 1, 0]]


def models_of(tiles):
    """By the x of each cell."""
    return {x: tiles.kit[piece] for x, _, _, piece, _ in tiles.cells.tolist()}


@pytest.mark.parametrize("played", [["sphere", "cube"], ["cone", "cube", "sphere"], ["sphere"]], ids=str)
@pytest.mark.parametrize("edited", [["cube", "sphere"], ["plane", "sphere", "cube"]], ids=str)
def test_a_patchs_cells_keep_their_models_though_play_reordered_the_kit(tmp_path, played, edited):
    app = loaded(write_scene(tmp_path, [[0, 0, 0, 1, 0]], '["cube", "sphere"]'))
    tiles_of(app).cells = []
    tiles_of(app).kit = played
    tiles_of(app).cells = [(0, 0, 0, played.index("sphere")), (1, 0, 0, 0)]
    cells = [[0, 0, 0, edited.index("sphere"), 0], [2, 0, 0, edited.index("cube"), 0]]
    tiles = continued(app, tmp_path, cells, str(edited))
    assert models_of(tiles) == {0: "sphere", 1: played[0], 2: "cube"}


def test_a_kit_keeps_the_order_that_play_gave_it_if_a_patch_gives_no_other(tmp_path):
    app = loaded(write_scene(tmp_path, [[0, 0, 0, 0, 0]], '["cube", "sphere"]'))
    tiles_of(app).kit = ["sphere", "cube"]
    tiles = continued(app, tmp_path, [[0, 0, 0, 0, 0]], '["cube", "sphere", "cone"]')
    assert tiles.kit == ("sphere", "cube", "cone")


def test_a_patch_may_move_a_pieces_file_and_reorder_the_kit(tmp_path):
    write_walls(tmp_path)
    app = loaded(write_scene(tmp_path, [[0, 0, 0, 0, 0]], '["cave/wall.obj", "cube"]'))
    tiles_of(app).place(2, 0, 0, 0)
    app.save_game(tmp_path / "game.save")
    (tmp_path / "cave" / "wall.obj").unlink()
    later = loaded(write_scene(tmp_path, [[0, 0, 0, 1, 0]], '["cube", "hall/wall.obj"]'))
    later.load_game(tmp_path / "game.save")
    assert tiles_of(later).cells.tolist() == [[0, 0, 0, 1, 0], [2, 0, 0, 1, 0]]


def test_a_piece_has_the_setting_that_play_changed_and_the_one_that_a_patch_did(tmp_path):
    app = loaded(write_scene(tmp_path, [[0, 0, 0, 0, 0]], '["cube"]'))
    tiles_of(app).kit = [TilePiece("cube", solid="none")]
    tiles = continued(app, tmp_path, [[0, 0, 0, 0, 0]], '[{ model = "cube", shadows = false }]')
    assert tiles.kit == (TilePiece("cube", solid="none", shadows=False),)


def test_a_patch_leaves_a_model_of_the_same_name_that_play_put_in_the_kit(tmp_path):
    write_walls(tmp_path)
    app = loaded(write_scene(tmp_path, [[0, 0, 0, 0, 0]], '["cave/wall.obj"]'))
    tiles_of(app).kit = [tmp_path / "hall" / "wall.obj"]
    tiles = continued(app, tmp_path, [[5, 0, 0, 0, 0]], '["cave/wall.obj"]')
    assert (tmp_path / "hall" / "wall.obj").samefile(tiles.kit[0])


def test_a_hot_reload_brings_the_files_new_cells(tmp_path):
    path = write_scene(tmp_path, [[0, 0, 0, 0, 0]])
    app = loaded(path)
    app.step()
    write_scene(tmp_path, [[3, 0, 0, 0, 0], [4, 0, 0, 0, 0]])
    reload_scenes(app.world)
    assert [bool(raycast(app.world, (4 * x, 5, 0.2), (0, -1, 0))) for x in (0, 3)] == [False, True]


def test_a_rewind_undoes_an_edit(tmp_path):
    app = loaded(write_scene(tmp_path, [[0, 0, 0, 0, 0]]))
    app.add_system(lambda world, dt: tiles_of(app).place(world.tick + 1, 0, 0, 0))
    app.keep_history()
    app.step(4)
    earlier = app.checksum()
    app.step(4)
    app.rewind(4)
    assert app.checksum() == earlier
    assert raycast(app.world, (28, 5, 0.2), (0, -1, 0)) is None
