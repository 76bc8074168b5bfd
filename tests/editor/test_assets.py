"""What the editor's bottom panel lists, and its thumbnails."""

from pathlib import Path

import pytest

from engine import App
from engine.tools.editor.asset_listing import AssetListing
from engine.tools.editor.browser import wrapped_name
from engine.tools.editor.thumbnails import render_thumbnail
from support import write

PREFAB = "[entities.root]\nMesh = {}\n"


@pytest.fixture
def listing():
    files = {
        "main.py": "",
        "models/Stone_Wall.GLB": "",
        "levels/one.toml": PREFAB,
        "levels/door.toml": PREFAB,
        "levels/keys.toml": "jump = 'space'",
        "levels/kit/walls/stone.glb": "",
        "levels/notes/plan.txt": "",
    }
    for name, text in files.items():
        path = Path("game", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return AssetListing(Path("game/levels/one.toml").absolute())


def names(listing):
    return [entry.path.name + "/" * entry.is_folder for entry in listing.entries()]


def test_folders_that_hold_something_come_before_the_files(listing):
    assert names(listing) == ["kit/", "door.toml"]


def test_the_trail_goes_up_as_far_as_the_game(listing):
    assert [folder.name for folder in listing.trail()] == ["game", "levels"]


@pytest.mark.parametrize(
    ("search", "found"),
    [("wall STONE", ["stone.glb", "Stone_Wall.GLB"]), ("kit\\walls", ["stone.glb"]), ("roof", [])],
)
def test_a_search_finds_each_word_in_the_paths_below(listing, search, found):
    listing.folder = listing.top
    listing.search = search
    assert names(listing) == found


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("wall_corner_broken", ("wall_corner_", "broken")),
        ("StairsWideLeftRail", ("StairsWide", "LeftRail")),
        ("abcdefghijklmnopq", ("abcdefghijklm", "nopq")),
    ],
)
def test_a_long_name_is_shown_whole(name, lines):
    assert wrapped_name(name) == lines


def test_a_thumbnail_shows_the_front():
    sign = """
        [entities.face]
        Transform.position = [0, 0, 0.1]
        Mesh = { color = "red" }
        [entities.back]
        Mesh = { color = "blue" }
    """
    picture = render_thumbnail(App(quality="low"), Path(write("sign.toml", sign)).absolute())
    red, _, blue = picture[95, 60]
    assert red > 100 > blue
