"""The glyph atlas: one picture that holds every glyph that has been drawn, of any font and size."""

from typing import Any, NamedTuple

import numpy as np

from engine.maths.vec import Array

WIDTH = 2048
_FIRST_HEIGHT = 256
_FULL_HEIGHT = 3072
"""An atlas that has used more rows than this is replaced before the next frame."""
_MAX_HEIGHT = 8192
"""Within one frame it may grow to this. Any further glyphs are not drawn."""
_MAX_FACES = 600
_SHELF_STEP = 8
"""Heights are rounded up to a multiple of this, so that glyphs of about one size share a shelf."""


class AtlasRegion(NamedTuple):
    """A glyph's rectangle in the atlas, in pixels."""

    left: int
    top: int
    width: int
    height: int


class Atlas:
    """Glyphs are packed from left to right into shelves, which are stacked from the top down.

    It also owns the caches that refer to places in it, so that they are dropped when it is.
    """

    def __init__(self) -> None:
        self.alpha = np.zeros((_FIRST_HEIGHT, WIDTH), np.uint8)
        self.changes: list[tuple[int, int]] = []
        """The top and bottom of each glyph in order of arrival, so that only new rows are uploaded."""
        self.faces: dict[tuple[tuple[str, ...], int], Any] = {}
        """Each Typeface, by its fonts' paths and its size in pixels."""
        self._next_free: dict[int, tuple[int, int]] = {}
        """For each height of shelf, the (x, y) at which the newest one has room."""
        self._used_height = 0

    @property
    def is_full(self) -> bool:
        return self._used_height > _FULL_HEIGHT or len(self.faces) > _MAX_FACES

    def add(self, alpha: Array) -> AtlasRegion:
        """Copy a glyph in, and return where it went. If there is no room, the region is empty."""
        alpha = alpha[:, :WIDTH]
        height, width = alpha.shape
        shelf_height = (height + _SHELF_STEP - 1) // _SHELF_STEP * _SHELF_STEP
        x, y = self._next_free.get(shelf_height, (WIDTH, 0))
        if x + width > WIDTH:
            if self._used_height + shelf_height > _MAX_HEIGHT:
                return AtlasRegion(0, 0, 0, 0)
            x = 0
            y = self._add_shelf(shelf_height)
        self.alpha[y : y + height, x : x + width] = alpha
        self._next_free[shelf_height] = (x + width, y)
        self.changes.append((y, y + height))
        return AtlasRegion(x, y, width, height)

    def _add_shelf(self, height: int) -> int:
        """Reserve rows at the bottom, doubling the picture if need be, and return the first."""
        top = self._used_height
        self._used_height += height
        while self._used_height > len(self.alpha):
            self.alpha = np.vstack([self.alpha, np.zeros_like(self.alpha)])
        return top


_current = Atlas()


def current_atlas() -> Atlas:
    """The atlas for a new frame. A full one is dropped, and the glyphs still in use then fill a new one."""
    global _current
    if _current.is_full:
        _current = Atlas()
    return _current
