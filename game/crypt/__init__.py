"""The `crypt` sample. Start at game.py."""

from game import ASSETS

FILES = ASSETS / "crypt"
SOUNDS = FILES / "sounds"
