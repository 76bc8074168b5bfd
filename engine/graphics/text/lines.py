"""The result of laying out a text. It is apart from `typeface` so that naming it doesn't import pygame."""

from typing import NamedTuple

from engine.assets.texture import Texture
from engine.maths.vec import Array

# The columns of a row of `Lines.styles`.
STYLE_COLOR = slice(0, 4)
HAS_COLOR = 4
PICTURE_NUMBER = 5
STYLE_LENGTH = 6

_ROUNDING_ALLOWANCE = 1e-6
"""So that a share such as 3 / 10 of ten letters is three, however it was rounded."""


class Lines(NamedTuple):
    """A text that has been laid out, in pixels from its top left."""

    glyphs: Array
    """A row for each letter, in reading order: x, y, width and height, and the same four in the atlas."""
    width: int
    """That of its longest line."""
    height: int
    """That of all its lines."""
    styles: Array | None = None
    """If it is styled, a row for each letter: a colour, 1 if that is used, and its picture's number or 0."""
    pictures: tuple[Texture, ...] = ()
    """Its inline pictures, which are numbered from 1. Their rows of `glyphs` have their own texels."""


def revealed_count(lines: Lines, share: float) -> int:
    """How many of its letters make up a share of it, from 0 to 1."""
    if not share < 1:
        return len(lines.glyphs)
    return int(max(share, 0.0) * len(lines.glyphs) + _ROUNDING_ALLOWANCE)
