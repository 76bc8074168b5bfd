"""Rasterising pieces of text into the atlas, each with the font that has it."""

import unicodedata
from itertools import accumulate, pairwise
from typing import NamedTuple

import pygame

from engine.graphics.text.atlas import Atlas
from engine.graphics.text.fonts import FontList, open_font
from engine.graphics.text.scripts import clusters_of, is_right_to_left_piece, script_of

_COMMON_SCRIPT = "Zyyy"
"""The ISO 15924 tag for text that needs no shaping."""
_JOINER = "\N{ZERO WIDTH JOINER}"


class Glyph(NamedTuple):
    """One letter as a rectangle in the atlas, and how it sits on a line. All are in pixels."""

    u: int
    v: int
    width: int
    height: int
    bearing: int
    """From the pen to the rectangle's left edge. It is never positive."""
    advance: int
    """How far the pen moves on."""
    rise: int = 0
    """How far its rectangle reaches above the first font's ascent."""


_INVISIBLE = Glyph(0, 0, 0, 0, 0, 0)


class GlyphSet(dict[str, Glyph]):
    """The glyphs of a list of fonts at one size and weight, by cluster. Each is drawn when first used."""

    def __init__(self, atlas: Atlas, fonts: FontList, pixels: int, *, is_bold: bool) -> None:
        super().__init__()
        self._atlas = atlas
        self._font_list = fonts
        self._fonts = {path: open_font(path, pixels) for path in fonts.paths}
        for font in self._fonts.values():
            font.set_bold(is_bold)
        self.first_font = self._fonts[fonts.paths[0]]
        """It sets the baseline, and the height of a line."""
        self._words: dict[str, list[Glyph]] = {}

    def __missing__(self, cluster: str) -> Glyph:
        shown = "?" if unicodedata.category(cluster[0]) == "Cc" else cluster
        glyph = self._rasterise(shown, self._font_list.choose(shown))
        self[cluster] = glyph
        return glyph

    def of_word(self, word: str) -> list[Glyph]:
        """A glyph for each cluster of a word that needs shaping, in reading order.

        The word is drawn whole and cut into strips, so its letters stay joined whatever their colours.
        """
        if word not in self._words:
            clusters = clusters_of(word)
            path = self._font_list.having(word)
            if path is None:
                paths = [self._font_list.choose(cluster) for cluster in clusters]
            else:
                paths = [path] * len(clusters)
            strips = {path: self._strips(clusters, path) for path in dict.fromkeys(paths)}
            self._words[word] = [strips[path][index] for index, path in enumerate(paths)]
        return self._words[word]

    def width_of_word(self, word: str) -> int:
        """It isn't rasterised for this, since the parts that wrapping tries would fill the atlas."""
        path = None if word in self._words else self._font_list.having(word)
        if path is None:
            return sum(glyph.advance for glyph in self.of_word(word))
        return self._font_for(word, path).size(word)[0]

    def _strips(self, clusters: list[str], path: str) -> list[Glyph]:
        word = "".join(clusters)
        whole = self._rasterise(word, path)
        font = self._font_for(word, path)
        is_right_to_left = is_right_to_left_piece(word)
        # The joiner keeps the last letter of an Arabic word's beginning in the form that it has in the word.
        ending = _JOINER if is_right_to_left else ""
        edges = [0]
        for beginning in accumulate(clusters[:-1]):
            edges.append(min(max(font.size(beginning + ending)[0], edges[-1]), whole.width))
        edges.append(whole.width)
        strips = []
        for start, end in pairwise(edges):
            left = whole.width - end if is_right_to_left else start
            strips.append(whole._replace(u=whole.u + left, width=end - start, advance=end - start))
        return strips

    def _font_for(self, piece: str, path: str) -> pygame.font.Font:
        """A font, set to the piece's script and direction."""
        font = self._fonts[path]
        font.set_script(script_of(piece[0]) or _COMMON_SCRIPT)
        font.set_direction(pygame.DIRECTION_RTL if is_right_to_left_piece(piece) else pygame.DIRECTION_LTR)
        return font

    def _rasterise(self, piece: str, path: str) -> Glyph:
        """Draw a piece into the atlas. A format character doesn't show."""
        font = self._font_for(piece, path)
        is_formatting = all(unicodedata.category(character) == "Cf" for character in piece)
        if is_formatting or font.size(piece)[0] == 0:
            return _INVISIBLE
        alpha = pygame.surfarray.array_alpha(font.render(piece, True, "white")).T
        region = self._atlas.add(alpha)
        # SDL has metrics only for a single character that is not shaped.
        is_simple = len(piece) == 1 and not script_of(piece[0])
        metrics = font.metrics(piece)[0] if is_simple else None
        if metrics is None:
            metrics = (0, 0, 0, 0, alpha.shape[1])
        min_x, _, _, max_y, advance = metrics
        # SDL draws a glyph that reaches above its font's ascent that much lower in its rectangle.
        above_baseline = max(max_y, font.get_ascent())
        rise = above_baseline - self.first_font.get_ascent()
        return Glyph(*region, bearing=min(0, min_x), advance=advance, rise=rise)
