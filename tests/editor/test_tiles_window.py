"""Painting two storeys with the mouse and the keyboard, in a real window of 1280x720."""

import tomllib
from pathlib import Path

from support import at, write

LEVEL = """
[entities.level]
Tiles = { cell = 1, kit = ["cube", "sphere"] }
"""
LEVELS_ROW = (60, 124)
SPOT = (660, 380)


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
