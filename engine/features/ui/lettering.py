"""Measuring and painting the text of every widget. No other file of the menus lays out a letter."""

import re
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from engine import Span, StyledText
from engine.plugin import NUMBER, Box, Canvas, Rgba, shown_text

from .theme import Theme

if TYPE_CHECKING:
    from engine.plugin import Lines

_TAB_WIDTH = 120
_WORD = re.compile(r"[^\s\-/\u00ad\u200b\u0e00-\U0010ffff]+")
"""Letters between which no line should break. It leaves out the scripts that have no spaces."""


class PartlyRevealed(NamedTuple):
    """A text that takes all its room, though only its first letters show."""

    text: str | Span | StyledText
    share: float


Wording: TypeAlias = str | Span | StyledText | PartlyRevealed
"""What a widget says. It is hashable, and two that are equal look the same."""


def wording_of(text: object, reveal: float = 1.0) -> Wording:
    """What a widget says when a screen's function gives it this."""
    whole = text if type(text) is str else shown_text(text)
    return whole if reveal == 1 else PartlyRevealed(whole, NUMBER.check(reveal))


def longest_word(text: Wording) -> str:
    whole = text.text if isinstance(text, PartlyRevealed) else text
    return max(_WORD.findall(str(whole)), key=len, default="")


class Lettering:
    """Text in a theme's font. Sizes are in the theme's units, of which each has `scale` pixels."""

    def __init__(self, canvas: Canvas, theme: Theme, scale: float) -> None:
        self._canvas = canvas
        self._theme = theme
        self._scale = scale

    def size(
        self, text: Wording, font_size: float | None = None, wrap: float = 0.0, align: float | None = None
    ) -> tuple[float, float]:
        """Its width and height. With a `wrap` of 0, only a newline ends a line."""
        lines = self._lines(text, font_size, wrap, align)
        return lines.width / self._scale, lines.height / self._scale

    def write(
        self, text: Wording, pixels: Box, color: Rgba, font_size: float | None, align: float, wrap: float
    ) -> None:
        """Paint it halfway down a box of the canvas. `align` goes from 0 at the left to 1 at the right."""
        lines = self._lines(text, font_size, wrap, align)
        x, y, width, height = pixels
        left = x + (width - lines.width) * align
        top = y + (height - lines.height) / 2
        self._canvas.write(lines, left, top, color, text.share if isinstance(text, PartlyRevealed) else 1.0)

    def _lines(self, text: Wording, font_size: float | None, wrap: float, align: float | None) -> "Lines":
        if isinstance(text, PartlyRevealed):
            text = text.text
        scale = self._scale
        pixels = (font_size or self._theme.size) * scale
        return self._canvas.lay_out(
            text, pixels, font=self._theme.font, tab=_TAB_WIDTH * scale, wrap=wrap * scale, align=align
        )
