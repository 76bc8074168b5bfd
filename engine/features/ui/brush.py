"""Shapes, pictures and text for a canvas, given in the theme's units."""

import math

from engine import Texture
from engine.plugin import Box, Canvas, Image, Rgba, resolve_texture

from .lettering import Lettering, Wording, longest_word
from .theme import Theme
from .widget import Point

WHITE = (1.0, 1.0, 1.0, 1.0)
BLACK = (0.0, 0.0, 0.0, 1.0)
LEFT = 0.0
MIDDLE = 0.5
RIGHT = 1.0

SMALLEST_ON_ONE_LINE = 0.75
"""Text that is too long for its box shrinks to this share of its size before it takes another line."""
_WRAPPED_SHARES = (SMALLEST_ON_ONE_LINE, 0.65, 0.55, 0.45, 0.4)
"""The shares of its size at which it is then tried."""


class Brush:
    """Draws on one canvas. `scale` is its pixels for each unit."""

    def __init__(self, canvas: Canvas, theme: Theme, scale: float) -> None:
        self.canvas = canvas
        self.theme = theme
        self.scale = scale
        self.mirror: float | None = None
        """If set, all is reflected about this x, apart from letters and pictures themselves."""
        self._lettering = Lettering(canvas, theme, scale)

    def shape(self, box: Box, color: Rgba, radius: float = 0.0, outline: float = 0.0) -> None:
        outline_pixels = max(round(outline * self.scale), 1) if outline else 0
        self.canvas.shape(self.pixels(box), color, radius * self.scale, outline_pixels)

    def stroke(self, center: Point, length: float, thickness: float, angle: float, color: Rgba) -> None:
        """A slanted bar with round ends. Its edges are not moved to whole pixels."""
        x, y = center
        if self.mirror is not None:
            x = 2 * self.mirror - x
            angle = -angle
        scale = self.scale
        box = (x - length / 2) * scale, (y - thickness / 2) * scale, length * scale, thickness * scale
        self.canvas.shape(box, color, thickness / 2 * scale, angle=angle)

    def line(self, start: Point, end: Point, thickness: float, color: Rgba) -> None:
        dx = end[0] - start[0]
        dy = end[1] - start[1]
        center = start[0] + dx / 2, start[1] + dy / 2
        self.stroke(center, math.hypot(dx, dy) + thickness, thickness, -math.atan2(dy, dx), color)

    def picture(self, box: Box, texture: Texture, color: Rgba = WHITE) -> None:
        self.canvas.picture(self.pixels(box), texture, color)

    def framed_picture(self, box: Box, picture: Image) -> None:
        """One of the theme's, whose border keeps its size."""
        self.canvas.picture(self.pixels(box), resolve_texture(picture), WHITE, self.theme.border, self.scale)

    def write(
        self,
        text: Wording,
        box: Box,
        color: Rgba,
        font_size: float | None = None,
        align: float = MIDDLE,
        wrap: float = 0.0,
    ) -> None:
        if text:
            align = align if self.mirror is None else 1 - align
            self._lettering.write(text, self.pixels(box), color, font_size, align, wrap)

    def write_to_fit(
        self, text: Wording, box: Box, color: Rgba, font_size: float | None = None, align: float = MIDDLE
    ) -> None:
        """As `write`, but text that is too wide for the box is made smaller, and then wrapped."""
        _, _, width, height = box
        font_size = font_size or self.theme.size
        share = min(1, width / max(self.text_size(text, font_size)[0], 1))
        if share >= SMALLEST_ON_ONE_LINE:
            self.write(text, box, color, font_size * share, align)
            return
        for share in _WRAPPED_SHARES:
            word_width, _ = self.text_size(longest_word(text), font_size * share)
            _, text_height = self.text_size(text, font_size * share, width)
            if word_width <= width and text_height <= height:
                break
        self.write(text, box, color, font_size * share, align, max(width, 1))

    def text_size(
        self, text: Wording, font_size: float | None = None, wrap: float = 0.0
    ) -> tuple[float, float]:
        return self._lettering.size(text, font_size, wrap, MIDDLE)

    def narrowed(self, clip: Box, box: Box) -> Box:
        """The part of a clip, in pixels, that lies in a box."""
        x, y, width, height = self.pixels(box)
        clip_x, clip_y, clip_width, clip_height = clip
        left = max(x, clip_x)
        top = max(y, clip_y)
        right = min(x + width, clip_x + clip_width)
        bottom = min(y + height, clip_y + clip_height)
        return left, top, max(right - left, 0), max(bottom - top, 0)

    def is_within(self, box: Box, clip: Box) -> bool:
        """False if it is scrolled out of view."""
        _, clip_top, _, clip_height = clip
        _, top, _, height = self.pixels(box)
        return not (top > clip_top + clip_height or top + height < clip_top)

    def pixels(self, box: Box) -> Box:
        """Edges lie on whole pixels, so they are sharp at any scale. A thin box keeps at least one pixel."""
        x, y, width, height = box
        if self.mirror is not None:
            x = 2 * self.mirror - x - width
        scale = self.scale
        return (
            round(x * scale),
            round(y * scale),
            max(round(width * scale), 1) if width > 0 else 0,
            max(round(height * scale), 1) if height > 0 else 0,
        )


def mixed(color: Rgba, other: Rgba, share: float) -> Rgba:
    """A colour moved some way toward another. It keeps its own opacity."""
    channels = (start + (end - start) * share for start, end in zip(color[:3], other[:3], strict=True))
    return (*channels, color[3])


def faded(color: Rgba, opacity: float) -> Rgba:
    return (*color[:3], color[3] * opacity)


def inset(box: Box, margin: float) -> Box:
    x, y, width, height = box
    return x + margin, y + margin, width - 2 * margin, height - 2 * margin
