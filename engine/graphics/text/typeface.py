"""One font at one size: its glyphs, and lines made of them."""

import io
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from importlib import resources
from typing import NamedTuple

import numpy as np
import pygame

from engine.assets.library import MAX_ASSET_BYTES
from engine.assets.paths import locate
from engine.ecs.files import read_bytes
from engine.errors import EngineError
from engine.graphics.text.atlas import Atlas
from engine.graphics.text.scripts import (
    in_shown_order,
    is_written_leftward,
    pieces_of,
    reads_leftward,
    script_of,
)
from engine.graphics.text.wrapping import wrapped
from engine.maths.vec import Array

_LOCK = threading.Lock()
_KEPT_LAYOUTS = 4096


class Glyph(NamedTuple):
    u: int
    v: int
    width: int
    height: int
    bearing: int
    advance: int
    rise: int = 0
    """How far it stands above the font's ascent, by which SDL pushes it down."""


class Lines(NamedTuple):
    glyphs: Array
    """A row for each: its box, then its place in the atlas."""
    width: int
    height: int


class Typeface:
    def __init__(self, atlas: Atlas, path: str, pixels: int) -> None:
        pygame.font.init()
        file = locate(path) if path else resources.files("pygame") / pygame.font.get_default_font()
        try:
            self._font = pygame.font.Font(io.BytesIO(_font_bytes(str(file))), pixels)
            self.line = max(self._font.get_linesize(), round(pixels * 1.25))
        except pygame.error:
            raise EngineError(f"{file}: this is not a TTF or OTF font") from None
        self._atlas, self._top = atlas, (self.line - self._font.get_height()) // 2
        self._glyphs: dict[str, Glyph] = {}
        self._layouts: dict[tuple[str, float, float, float | None], Lines] = {}

    def lay_out(self, text: str, tab: float = 1.0, wrap: float = 0.0, align: float | None = None) -> Lines:
        """`align` is 0 for left and 1 for right. By default, each line starts where its script does."""
        lines = self._layouts.get(key := (text, tab, wrap, align))
        if lines is None:
            if len(self._layouts) > _KEPT_LAYOUTS:
                self._layouts.clear()
            # Half of a surrogate pair, as in a file name that isn't UTF-8, shows as a question mark.
            text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
            with _LOCK:
                lines = self._layouts[key] = self._lay_out(text, tab, wrap, align)
        return lines

    def _lay_out(self, text: str, tab: float, wrap: float, align: float | None) -> Lines:
        table = [*self._cells(text, wrap)]
        labels = max((sum(glyph.advance for glyph in cells[0]) for cells, _ in table if cells[1:]), default=0)
        boxes, ends, stop = [], [], max(abs(tab), 1)
        for row, (cells, leftward) in enumerate(table):
            x, y = 0, row * self.line + self._top
            for column, glyphs in enumerate(cells):
                if column and tab < 0:
                    x = max(x, round(labels + column * stop - sum(glyph.advance for glyph in glyphs)))
                elif column:
                    x = round((x // stop + 1) * stop)
                for u, v, w, h, bearing, advance, rise in glyphs:
                    boxes.append((x + bearing, y - rise, w, h, u, v, w, h))
                    x += advance
            ends.append((len(boxes), x, leftward if align is None else align))
        rows, widest, first = (
            np.array(boxes, np.float32).reshape(-1, 8),
            max((x for _, x, _ in ends), default=0),
            0,
        )
        for end, x, share in ends if len(ends) > 1 else ():
            rows[first:end, 0] += round((widest - x) * share)
            first = end
        return Lines(rows, widest, len(table) * self.line)

    def _cells(self, text: str, wrap: float) -> Iterator[tuple[list[list[Glyph]], bool]]:
        """For each line, the glyphs between its tabs, and whether it reads leftward."""
        known = self._glyphs
        for paragraph in text.splitlines():
            if paragraph.isascii() and not wrap:
                yield (
                    [[known.get(c) or self._glyph(c) for c in cell] for cell in paragraph.split("\t")],
                    False,
                )
                continue
            leftward = reads_leftward(paragraph)
            for line in wrapped(paragraph, wrap, self._width) if wrap else [paragraph]:
                cells = (in_shown_order(cell, leftward) for cell in line.split("\t"))
                yield [[*map(self._glyph, cell)] for cell in cells], leftward

    def _width(self, text: str) -> int:
        """A shaped word is only measured, since parts of words would fill the atlas."""
        total = 0
        for piece in pieces_of(text):
            if piece in self._glyphs or not script_of(piece[0]):
                total += self._glyph(piece).advance
            else:
                total += self._font_for(piece).size(piece)[0]
        return total

    def _font_for(self, piece: str) -> pygame.font.Font:
        self._font.set_script(script_of(piece[0]) or "Zyyy")
        self._font.set_direction(pygame.DIRECTION_RTL if is_written_leftward(piece) else pygame.DIRECTION_LTR)
        return self._font

    def _glyph(self, piece: str) -> Glyph:
        if piece not in self._glyphs:
            font = self._font_for(piece)
            script = script_of(piece[0])
            shown = "?" if unicodedata.category(piece[0]) == "Cc" else piece
            if all(unicodedata.category(each) == "Cf" for each in piece) or not font.size(shown)[0]:
                self._glyphs[piece] = Glyph(0, 0, 0, 0, 0, 0)
                return self._glyphs[piece]
            alpha = pygame.surfarray.array_alpha(font.render(shown, True, "white")).T
            metrics = (len(shown) == 1 and not script and font.metrics(shown)[0]) or (
                0,
                0,
                0,
                0,
                alpha.shape[1],
            )
            rise = max(0, metrics[3] - font.get_ascent())
            self._glyphs[piece] = Glyph(*self._atlas.add(alpha), min(0, metrics[0]), metrics[4], rise)
        return self._glyphs[piece]


@lru_cache(maxsize=16)
def _font_bytes(path: str) -> bytes:
    return read_bytes(path, MAX_ASSET_BYTES)
