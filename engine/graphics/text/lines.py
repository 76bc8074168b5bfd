"""The result of laying out a text. It is apart from `typeface` so that naming it doesn't import pygame."""

from typing import NamedTuple

from engine.maths.vec import Array


class Lines(NamedTuple):
    """A text that has been laid out, in pixels from its top left."""

    glyphs: Array
    """A row for each glyph: x, y, width and height in the text, and then the same four in the atlas."""
    width: int
    """That of its longest line."""
    height: int
    """That of all its lines."""
