"""Measuring and painting the text of every widget. No other file of the menus lays out a letter."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from engine import Span, StyledText
from engine.plugin import NUMBER, Box, Canvas, Rgba, resolve_texture, shown_text

from .theme import Theme

if TYPE_CHECKING:
    from engine.plugin import Lines

_TAB_WIDTH = 120
_WORD = re.compile(r"[^\s\-/\u00ad\u200b\u0e00-\U0010ffff]+")
"""Letters between which no line should break. It leaves out the scripts that have no spaces."""


class DetailedWording(NamedTuple):
    """A text with all else that its look depends on."""

    text: str | Span | StyledText
    reveal: float
    """The share of its letters that show. It takes all its room anyway."""
    pictures: tuple[object, ...]
    """What its pictures are now, since a file may be reloaded and a texture resized."""


Wording: TypeAlias = str | DetailedWording
"""What a widget says. It is hashable, and two that are equal look the same."""


def wording_of(text: object, reveal: float = 1.0) -> Wording:
    """What a widget says when a screen's function gives it this."""
    whole = text if type(text) is str else shown_text(text)
    if isinstance(whole, str) and reveal == 1:
        return whole
    pictures = []
    for part in _parts_of(whole):
        if isinstance(part, Span) and part.picture:
            texture = resolve_texture(part.picture)
            pictures.append((texture, texture.pixels.shape))
    return DetailedWording(whole, NUMBER.check(reveal), tuple(pictures))


def words_shown(text: object) -> str:
    """Plain text in the player's language, which may be joined to other text or cut short."""
    return str(shown_text(text))


def _parts_of(text: str | Span | StyledText) -> tuple[str | Span, ...]:
    return text.parts if isinstance(text, StyledText) else (text,)


def _in_one_color(wording: DetailedWording) -> DetailedWording:
    """Its letters lose their own colours, but its pictures keep their tints."""
    parts = []
    for part in _parts_of(wording.text):
        if isinstance(part, Span):
            parts += [replace(part, text=""), Span(part.text, bold=part.bold)]
        else:
            parts.append(Span(part))
    return wording._replace(text=StyledText(parts))


def longest_word(text: Wording) -> str:
    whole = text.text if isinstance(text, DetailedWording) else text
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
        reveal = 1.0
        if isinstance(text, DetailedWording):
            reveal = text.reveal
            if color == self._theme.on_accent:  # a span's colour may not be readable on the focused button
                text = _in_one_color(text)
        lines = self._lines(text, font_size, wrap, align)
        x, y, width, height = pixels
        left = x + (width - lines.width) * align
        top = y + (height - lines.height) / 2
        self._canvas.write(lines, left, top, color, reveal)

    def _lines(self, text: Wording, font_size: float | None, wrap: float, align: float | None) -> "Lines":
        words = text.text if isinstance(text, DetailedWording) else text
        scale = self._scale
        pixels = (font_size or self._theme.size) * scale
        return self._canvas.lay_out(
            words, pixels, font=self._theme.font, tab=_TAB_WIDTH * scale, wrap=wrap * scale, align=align
        )
