"""Text as rectangles over an atlas of glyphs, so that changing it rasterises nothing."""

import io
import unicodedata
from functools import lru_cache
from importlib import resources

import numpy as np
import pygame

from engine.assets.library import MAX_ASSET_BYTES
from engine.assets.paths import locate
from engine.assets.texture import Texture
from engine.core.files import read_bytes
from engine.errors import EngineError
from engine.maths.vec import Array

_WIDTH = 1024


class Typeface:
    """One font at one size. Its atlas grows as new characters are met."""

    def __init__(self, path: str, pixels: int) -> None:
        pygame.font.init()
        file = locate(path) if path else str(resources.files("pygame") / pygame.font.get_default_font())
        try:
            self._font = pygame.font.Font(io.BytesIO(read_bytes(file, MAX_ASSET_BYTES)), pixels)
            self._line = max(self._font.get_linesize(), round(pixels * 1.25))
        except pygame.error:
            raise EngineError(f"{file}: this is not a TTF or OTF font") from None
        self._alpha = np.zeros((1, max(_WIDTH, 8 * pixels)), np.uint8)
        self._x = self._y = 0
        self._glyphs: dict[str, tuple[int, int, int, int, int, int]] = {}
        self._atlas: Texture | None = None
        self._layouts: dict[tuple[str, float], tuple[Array, int, int]] = {}

    @property
    def atlas(self) -> Texture:
        if self._atlas is None:
            self._atlas = Texture(np.dstack([np.full((*self._alpha.shape, 3), 255, np.uint8), self._alpha]))
        return self._atlas

    def lay_out(self, text: str, tab: float) -> tuple[Array, int, int]:
        """A row of (box, source) for each glyph, and the width and height of the whole."""
        if (text, tab) not in self._layouts:
            if len(self._layouts) > 256:
                self._layouts.clear()
            self._layouts[text, tab] = self._lay_out(unicodedata.normalize("NFC", text).splitlines(), tab)
        return self._layouts[text, tab]

    def _lay_out(self, lines: list[str], tab: float) -> tuple[Array, int, int]:
        table = [
            [[self._glyphs.get(c) or self._add(c) for c in cell] for cell in line.split("\t")]
            for line in lines
        ]
        labels = max((sum(glyph[5] for glyph in cells[0]) for cells in table if cells[1:]), default=0)
        boxes, widest, stop = [], 0, max(abs(tab), 1)
        for row, cells in enumerate(table):
            x, y = 0, row * self._line + (self._line - self._font.get_height()) // 2
            for column, glyphs in enumerate(cells):
                if column and tab < 0:
                    x = max(x, round(labels + column * stop - sum(glyph[5] for glyph in glyphs)))
                elif column:
                    x = round((x // stop + 1) * stop)
                for u, v, w, h, bearing, advance in glyphs:
                    boxes.append((x + bearing, y, w, h, u, v, w, h))
                    x += advance
            widest = max(widest, x)
        return np.array(boxes, np.float32).reshape(-1, 8), widest, len(lines) * self._line

    def _add(self, character: str) -> tuple[int, int, int, int, int, int]:
        shown = character if unicodedata.category(character) not in ("Cc", "Cs") else "?"
        if not self._font.size(shown)[0]:
            shown = " "
        alpha = pygame.surfarray.array_alpha(self._font.render(shown, True, "white")).T[
            :, : self._alpha.shape[1]
        ]
        height, width = alpha.shape
        if self._x + width > self._alpha.shape[1]:
            self._x, self._y = 0, len(self._alpha)
        self._alpha = np.pad(self._alpha, ((0, max(0, self._y + height + 1 - len(self._alpha))), (0, 0)))
        self._alpha[self._y : self._y + height, self._x : self._x + width] = alpha
        metrics = self._font.metrics(shown)[0] or (0, 0, 0, 0, width)
        self._glyphs[character] = self._x, self._y, width, height, min(0, metrics[0]), metrics[4]
        self._x += width + 1
        self._atlas = None
        return self._glyphs[character]


@lru_cache(maxsize=24)
def typeface(path: str, pixels: int) -> Typeface:
    return Typeface(path, pixels)
