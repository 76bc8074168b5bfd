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
from engine.core.files import read_bytes
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.text.atlas import Atlas
from engine.text.scripts import direction_of, in_shown_order, pieces_of, reads_leftward, script_of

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
            with _LOCK:
                lines = self._layouts[key] = self._lay_out(
                    unicodedata.normalize("NFC", text), tab, wrap, align
                )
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
            leftward = reads_leftward(pieces := pieces_of(paragraph))
            for line in self._wrapped(pieces, wrap) if wrap else [pieces]:
                cells = (in_shown_order(pieces_of(cell), leftward) for cell in "".join(line).split("\t"))
                yield [[*map(self._glyph, cell)] for cell in cells], leftward

    def _wrapped(self, pieces: list[str], wrap: float) -> Iterator[list[str]]:
        """A line breaks after a space or a hyphen, beside a wide character, or else wherever it must."""
        start = may_break = x = 0
        for i, piece in enumerate(pieces):
            if (
                i
                and (pieces[i - 1] in " -" or unicodedata.east_asian_width(piece[0]) == "W")
                and piece not in " 。、」"
            ):
                may_break = i
            x += self._glyph(piece).advance
            if x > wrap and i > start and piece != " ":
                end = may_break if may_break > start else i
                yield [*"".join(pieces[start:end]).rstrip(" ")]
                start, x = end, sum(self._glyph(each).advance for each in pieces[end : i + 1])
        yield pieces[start:]

    def _glyph(self, piece: str) -> Glyph:
        if piece not in self._glyphs:
            font, script = self._font, script_of(piece[0])
            shown = "?" if unicodedata.category(piece[0]) in ("Cc", "Cs") else piece
            font.set_script(script or "Zyyy")
            font.set_direction(pygame.DIRECTION_RTL if direction_of(piece) == "R" else pygame.DIRECTION_LTR)
            if unicodedata.category(piece[0]) == "Cf" or not font.size(shown)[0]:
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
