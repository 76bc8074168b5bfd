"""Flat rectangles to be drawn in order over the picture, in its real pixels."""

from typing import TYPE_CHECKING, Any

import numpy as np

from engine.assets.texture import Texture
from engine.graphics.text.atlas import present_atlas
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.graphics.text.typeface import Lines, Typeface

Box = tuple[float, float, float, float]
"""Left, top, width and height."""
Rgba = tuple[float, ...]
BOX, SOURCE, COLOR, CLIP = slice(0, 4), slice(4, 8), slice(8, 12), slice(16, 20)
ANGLE, RADIUS, OUTLINE, IS_GLYPH = range(12, 16)
"""The columns of a rectangle's row, which shaders/hud.vert reads."""
EVERYWHERE: Box = (-1e7, -1e7, 2e7, 2e7)


def blank_rows(count: int) -> Array:
    rows = np.zeros((count, 20), np.float32)
    rows[:, CLIP] = EVERYWHERE
    return rows


class Canvas:
    def __init__(self, size: tuple[int, int]) -> None:
        self.size, self.atlas, self.clip = size, present_atlas(), EVERYWHERE
        self.runs: list[tuple[Texture | None, list[Array]]] = []
        """One draw call each. Shapes and text share the runs that have no texture."""

    def face(self, font: Any, pixels: float) -> "Typeface":
        key = str(font or ""), min(max(round(pixels), 4), 512)
        if key not in self.atlas.faces:
            from engine.graphics.text.typeface import Typeface

            self.atlas.faces[key] = Typeface(self.atlas, *key)
        return self.atlas.faces[key]  # type: ignore[no-any-return]

    def add(self, rows: Array, texture: Texture | None = None) -> None:
        if not self.runs or self.runs[-1][0] is not texture:
            self.runs.append((texture, []))
        self.runs[-1][1].append(rows)

    def shape(
        self, box: Box, color: Rgba, radius: float = 0.0, outline: float = 0.0, angle: float = 0.0
    ) -> None:
        radius = min(radius, box[2] / 2, box[3] / 2)
        self.add(np.array([(*box, 0, 0, 0, 0, *color, angle, radius, outline, 0, *self.clip)], np.float32))

    def cover(self, color: Rgba) -> None:
        """The whole picture, in a run of its own, which needs no glyphs and so is quicker."""
        self.runs.append((None, []))
        self.shape((0, 0, *self.size), color)
        self.runs.append((None, []))

    def write(self, lines: "Lines", x: float, y: float, color: Rgba) -> None:
        rows = np.zeros((len(lines.glyphs), 20), np.float32)
        rows[:, :8], rows[:, COLOR], rows[:, IS_GLYPH], rows[:, CLIP] = lines.glyphs, color, 1, self.clip
        rows[:, :2] += round(x), round(y)
        self.add(rows)

    def picture(
        self, box: Box, texture: Texture, color: Rgba, border: float = 0.0, scale: float = 1.0
    ) -> None:
        """The outer `border` texels keep their size, at `scale` pixels each, and the rest stretches."""
        spans = []
        for start, side, texels in zip(box[:2], box[2:], texture.pixels.shape[1::-1], strict=True):
            inner = min(border, (texels - 1) // 2)
            outer = round(min(inner * scale, side / 2))
            middle = start + outer, side - 2 * outer, inner, texels - 2 * inner
            ends = [(start, outer, 0, inner), (start + side - outer, outer, texels - inner, inner)]
            spans.append([middle, *ends * bool(border)])
        rows = [
            (x, y, w, h, u, v, a, b, *color, 0, 0, 0, 0, *self.clip)
            for x, w, u, a in spans[0]
            for y, h, v, b in spans[1]
        ]
        self.add(np.array(rows, np.float32), texture)
