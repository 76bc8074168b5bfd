"""Painting two storeys with the mouse and the keyboard, in a real window of 1280x720."""

import tomllib
from pathlib import Path

import pytest

from support import at, write

LEVEL = """
[entities.level]
Tiles = { cell = 1, kit = ["cube", "sphere"] }
"""
LEVELS_ROW = (60, 124)
SPOT = (660, 380)
UP_AND_TO_THE_RIGHT = (765, 107)
"""It is 200 pixels each way from the middle of the view."""
FIRST_ITEM_OFFSET = 32
LEFT_OF_THE_MENU = (slice(60, 550), slice(210, 750))


def test_keys_choose_the_storey_the_piece_and_its_turn(new_window):
    with new_window() as window:
        write("level.toml", LEVEL)
        window.play("level.toml", "--quality", "low", command="edit")
        window.click(*LEVELS_ROW)
        window.keys("7", "b")
        bare = at(window.picture(), SPOT)
        window.act("mousemove", *SPOT)
        ghost = at(window.picture(), SPOT)
        window.click(*SPOT)
        window.keys("Prior", "period", "r")
        window.click(*SPOT)
        window.keys("ctrl+s")
        cells = tomllib.loads(Path("level.toml").read_text())["entities"]["level"]["Tiles"]["cells"]
    assert [(y, piece, degrees) for _, y, _, piece, degrees in cells] == [(0, 0, 0), (1, 1, 90)]
    assert abs(ghost - bare).max() > 20


def test_a_right_click_creates_on_that_spot_and_looking_around_does_not(new_window):
    with new_window() as window:
        write("level.toml", LEVEL.replace("cell = 1,", "cell = 1, cells = [[0, 0, 0, 0, 0]],"))
        window.play("level.toml", "--quality", "low", command="edit")
        window.keys("7")
        x, y = UP_AND_TO_THE_RIGHT
        before = window.picture()[LEFT_OF_THE_MENU]
        window.act("mousemove", x, y, "mousedown", 3)
        window.act("mouseup", 3)
        assert (window.picture()[LEFT_OF_THE_MENU] == before).all(), "the click moved the camera"
        window.click(x + 30, y + FIRST_ITEM_OFFSET)
        window.drag((x - 60, y), (x, y), button=3)
        window.click(x + 30, y + FIRST_ITEM_OFFSET)
        window.keys("ctrl+s")
        entities = tomllib.loads(Path("level.toml").read_text())["entities"]
    assert list(entities) == ["level", "floor"]
    east, _, south = entities["floor"]["Transform"]["position"]
    assert east > 0.5
    assert south == pytest.approx(-east, abs=0.05)
