"""Laying text out with a list of fonts at one size."""

import threading
import unicodedata
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.assets.loading import resolve_texture
from engine.assets.texture import Texture
from engine.graphics.text.atlas import Atlas
from engine.graphics.text.fonts import font_list
from engine.graphics.text.glyphs import Glyph, GlyphSet
from engine.graphics.text.lines import STYLE_LENGTH, Lines
from engine.graphics.text.scripts import (
    clusters_of,
    in_visual_order,
    is_right_to_left_paragraph,
    is_right_to_left_piece,
    pieces_of,
    script_of,
)
from engine.graphics.text.styled import Span, StyledText, spans_of
from engine.graphics.text.wrapping import wrapped

_LOCK = threading.Lock()
"""Fonts and the atlas are shared by every App in the process, and neither is safe for threads."""
_MAX_CACHED_LAYOUTS = 4096
_MIN_LINE_SPACING = 1.25
_PICTURE_HEIGHT = 1.2
"""These two are multiples of the font's size."""
_PICTURE_MARK = "\N{OBJECT REPLACEMENT CHARACTER}"
"""It holds a picture's place while lines are broken and ordered."""
_TEXELS = slice(6, 8)
_WHITE = (1.0, 1.0, 1.0, 1.0)

_Quad: TypeAlias = tuple[int, int, int, int, int, int, int, int]
"""A row of `Lines.glyphs`."""


class _CharacterLook(NamedTuple):
    """How one character is drawn."""

    glyphs: GlyphSet
    style: tuple[float, ...] = (*_WHITE, 0, 0)
    """Its row of `Lines.styles`."""
    picture: Glyph | None = None


class _ShapedLine(NamedTuple):
    """One line's glyphs, before they are given places."""

    cells: list[list[Glyph]]
    """The glyphs between each tab and the next, from left to right."""
    indices: list[int]
    """Where each of those glyphs starts in the text. Plain ASCII needs none."""
    is_right_to_left: bool


class Typeface:
    """Some fonts at a size. Each supplies what those before it lack, and pygame's own font comes last."""

    def __init__(self, atlas: Atlas, paths: tuple[str, ...], pixels: int) -> None:
        self._atlas = atlas
        self._fonts = font_list(paths)
        self._pixels = pixels
        self._glyphs = GlyphSet(atlas, self._fonts, pixels, is_bold=False)
        font = self._glyphs.first_font
        self.line = max(font.get_linesize(), round(pixels * _MIN_LINE_SPACING))
        """The height of a line, in pixels."""
        self._top_margin = (self.line - font.get_height()) // 2
        self._layouts: dict[tuple[object, ...], Lines] = {}

    @cached_property
    def _bold_glyphs(self) -> GlyphSet:
        return GlyphSet(self._atlas, self._fonts, self._pixels, is_bold=True)

    def lay_out(
        self, text: str | Span | StyledText, tab: float = 1.0, wrap: float = 0.0, align: float | None = None
    ) -> Lines:
        """Place each glyph of a text. The result is cached.

        `tab` is the distance between tab stops. If it is negative, the text is a table: the first column is
        as wide as it needs to be, and the others are right-aligned and `-tab` wide.
        `wrap` is the width at which lines break, or 0 for none.
        `align` is 0 for left and 1 for right. By default, each line starts where its script does.
        """
        key: tuple[object, ...] = text, tab, wrap, align
        pictures = () if isinstance(text, str) else _pictures_in(text)
        for picture in pictures:  # its file may have been reloaded, or its texture resized
            key += picture, picture.pixels.shape
        lines = self._layouts.get(key)
        if lines is None:
            if len(self._layouts) > _MAX_CACHED_LAYOUTS:
                self._layouts.clear()
            with _LOCK:
                if not isinstance(text, str):
                    lines = self._lay_out_spans(spans_of(text), pictures, tab, wrap, align)
                elif text and text.isascii() and text.isprintable() and not wrap:
                    lines = self._place_plain_line(text)
                else:
                    lines = self._place_lines(self._shape_lines(_cleaned(text), None, wrap), tab, align)
                self._layouts[key] = lines
        return lines

    def _place_plain_line(self, text: str) -> Lines:
        """One line with no tabs and nothing to shape, such as a counter that changes in each frame."""
        quads: list[_Quad] = []
        width = _place_glyphs(map(self._glyphs.__getitem__, text), 0, self._top_margin, quads)
        return Lines(np.array(quads, np.float32), width, self.line)

    def _lay_out_spans(
        self, spans: list[Span], pictures: tuple[Texture, ...], tab: float, wrap: float, align: float | None
    ) -> Lines:
        text = ""
        looks: list[_CharacterLook] = []
        picture_count = 0
        for span in spans:
            glyphs = self._bold_glyphs if span.bold else self._glyphs
            color = span.color or _WHITE
            if span.picture:
                picture = self._picture_glyph(pictures[picture_count])
                picture_count += 1
                text += _PICTURE_MARK
                looks.append(_CharacterLook(glyphs, (*color, True, picture_count), picture))
            words = _cleaned(span.text)
            text += words
            looks += [_CharacterLook(glyphs, (*color, span.color is not None, 0))] * len(words)

        shaped = self._shape_lines(text, looks, wrap)
        lines = self._place_lines(shaped, tab, align)
        shown = [looks[index] for line in shaped for index in sorted(line.indices)]
        for row, look in zip(lines.glyphs, shown, strict=True):
            if look.picture:
                row[_TEXELS] = pictures[int(look.style[-1]) - 1].pixels.shape[1::-1]
        styles = np.array([look.style for look in shown], np.float32).reshape(-1, STYLE_LENGTH)
        return lines._replace(styles=styles, pictures=pictures)

    def _picture_glyph(self, picture: Texture) -> Glyph:
        """A picture keeps its proportions, and is centred on the line."""
        rows, columns = picture.pixels.shape[:2]
        height = round(self._pixels * _PICTURE_HEIGHT)
        width = max(round(height * columns / rows), 1)
        rise = self._top_margin - (self.line - height) // 2
        return Glyph(0, 0, width, height, bearing=0, advance=width, rise=rise)

    def _shape_lines(self, text: str, looks: list[_CharacterLook] | None, wrap: float) -> list[_ShapedLine]:
        """Break the text into lines, and find the glyphs of each. `looks` is None for a plain text."""
        is_plain = looks is None and not wrap
        looks = looks or [_CharacterLook(self._glyphs)] * len(text)
        starts = accumulate(map(len, text.splitlines(keepends=True)), initial=0)
        lines = []
        for paragraph, start in zip(text.splitlines(), starts, strict=False):
            if is_plain and paragraph.isascii():
                cells = [list(map(self._glyphs.__getitem__, cell)) for cell in paragraph.split("\t")]
                lines.append(_ShapedLine(cells, [], False))
                continue
            is_right_to_left = is_right_to_left_paragraph(paragraph)
            measure = partial(_measure, looks)
            line_texts = wrapped(paragraph, start, wrap, measure) if wrap else [(paragraph, start)]
            for line_text, line_start in line_texts:
                lines.append(_shape_line(looks, line_text, line_start, is_right_to_left))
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
            if line.indices:
                in_reading_order = sorted(zip(line.indices, quads[line_starts[-1] :], strict=True))
                quads[line_starts[-1] :] = [quad for _, quad in in_reading_order]
            line_starts.append(len(quads))

        rows = np.array(quads, np.float32).reshape(-1, 8)
        width = max(line_widths, default=0)
        for index, line in enumerate(lines):
            spare_width = width - line_widths[index]
            if spare_width:
                alignment = float(line.is_right_to_left) if align is None else align
                rows[line_starts[index] : line_starts[index + 1], 0] += round(spare_width * alignment)
        return Lines(rows, width, len(lines) * self.line)


def _pictures_in(text: Span | StyledText) -> tuple[Texture, ...]:
    parts = text.parts if isinstance(text, StyledText) else (text,)
    return tuple(resolve_texture(part.picture) for part in parts if isinstance(part, Span) and part.picture)


def _cleaned(text: str) -> str:
    """Half of a surrogate pair, as in a file name that isn't UTF-8, shows as a question mark."""
    return unicodedata.normalize("NFC", text.encode(errors="replace").decode())


# In each of these, `start` is the index in `looks` of the first character.


def _shape_line(looks: list[_CharacterLook], text: str, start: int, is_right_to_left: bool) -> _ShapedLine:
    line = _ShapedLine([], [], is_right_to_left)
    for cell in text.split("\t"):
        glyphs = []
        for piece, offset in in_visual_order(cell, is_right_to_left):
            letters = _letters_of(looks, piece, start + offset)
            if len(letters) > 1 and is_right_to_left_piece(piece):
                letters.reverse()
            for index, glyph in letters:
                line.indices.append(index)
                glyphs.append(glyph)
        line.cells.append(glyphs)
        start += len(cell) + 1
    return line


def _letters_of(looks: list[_CharacterLook], piece: str, start: int) -> list[tuple[int, Glyph]]:
    """The index and the glyph of each cluster of a piece, in reading order."""
    if not script_of(piece[0]):
        look = looks[start]
        return [(start, look.picture or look.glyphs[piece])]
    letters = []
    for number, cluster in enumerate(clusters_of(piece)):
        letters.append((start, looks[start].glyphs.of_word(piece)[number]))
        start += len(cluster)
    return letters


def _measure(looks: list[_CharacterLook], text: str, start: int) -> int:
    width = 0
    for piece in pieces_of(text):
        end = start + len(piece)
        glyphs = looks[start].glyphs
        if script_of(piece[0]) and all(look.glyphs is glyphs for look in looks[start:end]):
            width += glyphs.width_of_word(piece)
        else:
            for _, glyph in _letters_of(looks, piece, start):
                width += glyph.advance
        start = end
    return width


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
