"""One font at one size: rasterising its glyphs, and laying text out with them."""

import io
import threading
import unicodedata
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib import resources
from typing import NamedTuple, TypeAlias

import numpy as np
import pygame

from engine.assets.library import MAX_ASSET_BYTES
from engine.assets.paths import locate
from engine.ecs.files import read_bytes
from engine.errors import EngineError
from engine.graphics.text.atlas import Atlas
from engine.graphics.text.lines import Lines
from engine.graphics.text.scripts import (
    in_visual_order,
    is_right_to_left_paragraph,
    is_right_to_left_piece,
    pieces_of,
    script_of,
)
from engine.graphics.text.wrapping import wrapped

_LOCK = threading.Lock()
"""Fonts and the atlas are shared by every App in the process, and neither is safe for threads."""
_MAX_CACHED_LAYOUTS = 4096
_MIN_LINE_SPACING = 1.25
"""As a multiple of the font's size."""
_COMMON_SCRIPT = "Zyyy"
"""The ISO 15924 tag for text that needs no shaping."""

_Quad: TypeAlias = tuple[int, int, int, int, int, int, int, int]
"""A row of `Lines.glyphs`."""


class Glyph(NamedTuple):
    """One piece of text as a rectangle in the atlas, and how it sits on a line. All are in pixels."""

    u: int
    v: int
    width: int
    height: int
    bearing: int
    """From the pen to the rectangle's left edge. It is never positive."""
    advance: int
    """How far the pen moves on."""
    rise: int = 0
    """How far it reaches above the font's ascent. SDL draws it that much lower in its rectangle."""


_INVISIBLE = Glyph(0, 0, 0, 0, 0, 0)


class _Glyphs(dict[str, Glyph]):
    """The glyphs of one typeface. Each is rasterised when it is first asked for."""

    def __init__(self, rasterise: Callable[[str], Glyph]) -> None:
        super().__init__()
        self._rasterise = rasterise

    def __missing__(self, piece: str) -> Glyph:
        glyph = self._rasterise(piece)
        self[piece] = glyph
        return glyph


class _ShapedLine(NamedTuple):
    """One line's glyphs, before they are given places."""

    cells: list[list[Glyph]]
    """The glyphs between each tab and the next, from left to right."""
    is_right_to_left: bool


class Typeface:
    """A font at a size. An empty `path` means pygame's own font."""

    def __init__(self, atlas: Atlas, path: str, pixels: int) -> None:
        pygame.font.init()
        file = locate(path) if path else resources.files("pygame") / pygame.font.get_default_font()
        try:
            self._font = pygame.font.Font(io.BytesIO(_font_bytes(str(file))), pixels)
            self.line = max(self._font.get_linesize(), round(pixels * _MIN_LINE_SPACING))
            """The height of a line, in pixels."""
        except pygame.error:
            raise EngineError(f"{file}: this is not a TTF or OTF font") from None
        self._atlas = atlas
        self._top_margin = (self.line - self._font.get_height()) // 2
        self._glyphs = _Glyphs(self._rasterise)
        self._layouts: dict[tuple[str, float, float, float | None], Lines] = {}

    def lay_out(self, text: str, tab: float = 1.0, wrap: float = 0.0, align: float | None = None) -> Lines:
        """Place each glyph of a text. The result is cached.

        `tab` is the distance between tab stops. If it is negative, the text is a table: the first column is
        as wide as it needs to be, and the others are right-aligned and `-tab` wide.
        `wrap` is the width at which lines break, or 0 for none.
        `align` is 0 for left and 1 for right. By default, each line starts where its script does.
        """
        key = (text, tab, wrap, align)
        lines = self._layouts.get(key)
        if lines is None:
            if len(self._layouts) > _MAX_CACHED_LAYOUTS:
                self._layouts.clear()
            with _LOCK:
                if text and text.isascii() and text.isprintable() and not wrap:
                    lines = self._place_plain_line(text)
                else:
                    lines = self._place_lines(self._shape_lines(text, wrap), tab, align)
                self._layouts[key] = lines
        return lines

    def _place_plain_line(self, text: str) -> Lines:
        """One line with no tabs and nothing to shape, such as a counter that changes in each frame."""
        quads: list[_Quad] = []
        width = _place_glyphs(map(self._glyphs.__getitem__, text), 0, self._top_margin, quads)
        return Lines(np.array(quads, np.float32), width, self.line)

    def _shape_lines(self, text: str, wrap: float) -> list[_ShapedLine]:
        """Break the text into lines, and find the glyphs of each."""
        glyphs = self._glyphs
        lines = []
        # Half of a surrogate pair, as in a file name that isn't UTF-8, shows as a question mark.
        text = unicodedata.normalize("NFC", text.encode(errors="replace").decode())
        for paragraph in text.splitlines():
            if paragraph.isascii() and not wrap:
                cells = [list(map(glyphs.__getitem__, cell)) for cell in paragraph.split("\t")]
                lines.append(_ShapedLine(cells, False))
                continue
            is_right_to_left = is_right_to_left_paragraph(paragraph)
            line_texts = wrapped(paragraph, wrap, self._measure) if wrap else [paragraph]
            for line_text in line_texts:
                cells = []
                for cell in line_text.split("\t"):
                    cells.append([glyphs[piece] for piece in in_visual_order(cell, is_right_to_left)])
                lines.append(_ShapedLine(cells, is_right_to_left))
        return lines

    def _place_lines(self, lines: list[_ShapedLine], tab: float, align: float | None) -> Lines:
        label_width = 0
        if tab < 0:
            label_width = max((_width_of(line.cells[0]) for line in lines if len(line.cells) > 1), default=0)
        quads: list[_Quad] = []
        line_starts = [0]
        line_widths = []
        for index, line in enumerate(lines):
            y = index * self.line + self._top_margin
            line_widths.append(_place_cells(line.cells, y, tab, label_width, quads))
            line_starts.append(len(quads))

        rows = np.array(quads, np.float32).reshape(-1, 8)
        width = max(line_widths, default=0)
        for index, line in enumerate(lines):
            spare_width = width - line_widths[index]
            if spare_width:
                alignment = float(line.is_right_to_left) if align is None else align
                rows[line_starts[index] : line_starts[index + 1], 0] += round(spare_width * alignment)
        return Lines(rows, width, len(lines) * self.line)

    def _measure(self, text: str) -> int:
        """The width of some text. Shaped words aren't rasterised for it: their parts would fill the atlas."""
        width = 0
        for piece in pieces_of(text):
            if piece in self._glyphs or not script_of(piece[0]):
                width += self._glyphs[piece].advance
            else:
                width += self._font_for(piece).size(piece)[0]
        return width

    def _font_for(self, piece: str) -> pygame.font.Font:
        """The font, set to the piece's script and direction."""
        direction = pygame.DIRECTION_RTL if is_right_to_left_piece(piece) else pygame.DIRECTION_LTR
        self._font.set_script(script_of(piece[0]) or _COMMON_SCRIPT)
        self._font.set_direction(direction)
        return self._font

    def _rasterise(self, piece: str) -> Glyph:
        """Draw a piece into the atlas. A control character shows as "?", and a format one not at all."""
        font = self._font_for(piece)
        shown = "?" if unicodedata.category(piece[0]) == "Cc" else piece
        is_formatting = all(unicodedata.category(character) == "Cf" for character in piece)
        if is_formatting or font.size(shown)[0] == 0:
            return _INVISIBLE
        alpha = pygame.surfarray.array_alpha(font.render(shown, True, "white")).T
        region = self._atlas.add(alpha)
        # SDL has metrics only for a single character that the font has and that is not shaped.
        is_simple = len(shown) == 1 and not script_of(piece[0])
        metrics = font.metrics(shown)[0] if is_simple else None
        if metrics is None:
            metrics = (0, 0, 0, 0, alpha.shape[1])
        min_x, _, _, max_y, advance = metrics
        return Glyph(*region, bearing=min(0, min_x), advance=advance, rise=max(0, max_y - font.get_ascent()))


def _width_of(glyphs: list[Glyph]) -> int:
    return sum(glyph.advance for glyph in glyphs)


def _place_cells(cells: list[list[Glyph]], y: int, tab: float, label_width: int, quads: list[_Quad]) -> int:
    """Append the quads of one line, starting from x = 0, and return its width."""
    stop_spacing = max(abs(tab), 1)
    x = 0
    for column, glyphs in enumerate(cells):
        if column > 0 and tab < 0:
            right_edge = label_width + column * stop_spacing
            x = max(x, round(right_edge - _width_of(glyphs)))
        elif column > 0:
            x = round((x // stop_spacing + 1) * stop_spacing)
        x = _place_glyphs(glyphs, x, y, quads)
    return x


def _place_glyphs(glyphs: Iterable[Glyph], x: int, y: int, quads: list[_Quad]) -> int:
    """Append their quads, with the pen starting here, and return where it ends."""
    for u, v, width, height, bearing, advance, rise in glyphs:
        quads.append((x + bearing, y - rise, width, height, u, v, width, height))
        x += advance
    return x


@lru_cache(maxsize=16)
def _font_bytes(path: str) -> bytes:
    return read_bytes(path, MAX_ASSET_BYTES)
