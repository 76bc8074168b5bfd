"""Flat rectangles to be drawn in order over the picture, in its real pixels.

Both the HUD's components and the menus are made of these.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from engine.assets.texture import Texture
from engine.ecs.reflect.kinds import File
from engine.graphics.text.atlas import Atlas, current_atlas
from engine.graphics.text.lines import HAS_COLOR, PICTURE_NUMBER, STYLE_COLOR, Lines, revealed_count
from engine.graphics.text.styled import Span, StyledText, shown_text
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.graphics.text.typeface import Typeface

Box: TypeAlias = tuple[float, float, float, float]
"""Left, top, width and height."""
Rgba: TypeAlias = tuple[float, ...]
"""Red, green, blue and opacity, each from 0 to 1."""
Fonts: TypeAlias = File | tuple[File, ...]
"""A field that holds a TTF or OTF file, or several, of which each supplies what those before it lack."""
Lengths = TypeVar("Lengths", float, Array)

# The columns of a rectangle's row, which shaders/hud.vert reads.
BOX = slice(0, 4)
CORNER = slice(0, 2)
WIDTH = 2
SOURCE = slice(4, 8)
"""The box of texels that it shows, in its texture or in the atlas of glyphs."""
GLYPH_LENGTH = 8
"""A row of `Lines.glyphs` has the columns so far."""
COLOR = slice(8, 12)
ANGLE = 12
RADIUS = 13
OUTLINE = 14
IS_GLYPH = 15
CLIP = slice(16, 20)
ROW_LENGTH = 20

EVERYWHERE: Box = (-1e7, -1e7, 2e7, 2e7)
"""The clip that cuts nothing off."""
_SMALLEST_TEXT = 4
_LARGEST_TEXT = 512
"""In pixels."""


def anchored(start: Lengths, spare: Lengths, share: Lengths, offset: Lengths) -> Lengths:
    """Where an item begins along an axis, in room that begins at `start` and is `spare` longer than it is.

    `share` is 0 to put it at the start, 0.5 in the middle, and 1 at the end.
    """
    position: Lengths = start + share * spare + offset
    return position


def font_pixels(pixels: float) -> int:
    """The size at which a font is really drawn."""
    return min(max(round(pixels), _SMALLEST_TEXT), _LARGEST_TEXT)


def font_paths(font: Fonts | None) -> tuple[str, ...]:
    """The paths in the value of a font field."""
    if isinstance(font, tuple | list):
        return tuple(map(str, font))
    return (str(font),) if font else ()


def typeface_in(atlas: Atlas, paths: tuple[str, ...], pixels: float) -> "Typeface":
    """Some fonts and then the default one, at a size. Their glyphs go into that atlas."""
    key = paths, font_pixels(pixels)
    if key not in atlas.faces:
        from engine.graphics.text.typeface import Typeface

        atlas.faces[key] = Typeface(atlas, *key)
    typeface: Typeface = atlas.faces[key]
    return typeface


def _blank_rows(count: int) -> Array:
    """Rows for rectangles that have no size or colour yet."""
    rows = np.zeros((count, ROW_LENGTH), np.float32)
    rows[:, CLIP] = EVERYWHERE
    return rows


def _glyph_rows(glyphs: Array, corners: ArrayLike, colors: ArrayLike) -> Array:
    """A row for each glyph of some `Lines`. `corners` are where their text begins, on whole pixels."""
    rows = _blank_rows(len(glyphs))
    rows[:, :GLYPH_LENGTH] = glyphs
    rows[:, CORNER] += corners
    rows[:, COLOR] = colors
    rows[:, IS_GLYPH] = 1
    return rows


def _picture_rows(boxes: Array, sources: ArrayLike, colors: ArrayLike) -> Array:
    """A row for each box, which shows the texels in its source."""
    rows = _blank_rows(len(boxes))
    rows[:, BOX] = boxes
    rows[:, SOURCE] = sources
    rows[:, COLOR] = colors
    return rows


def _bar_rows(
    boxes: Array, filled_widths: ArrayLike, backgrounds: ArrayLike, colors: ArrayLike, radii: ArrayLike
) -> Array:
    """Two rows for each bar: its background, and over that its filled part."""
    rows = _blank_rows(2 * len(boxes))
    under = rows[0::2]
    under[:, BOX] = boxes
    under[:, COLOR] = backgrounds
    under[:, RADIUS] = radii
    over = rows[1::2]
    over[:, BOX] = boxes
    over[:, WIDTH] = filled_widths
    over[:, COLOR] = colors
    over[:, RADIUS] = np.minimum(radii, over[:, WIDTH] / 2)
    return rows


class _Stretch(NamedTuple):
    """Along one axis, a stretch of a picture's box and the texels that it shows."""

    start: float
    length: float
    first_texel: float
    texels: float


@dataclass(slots=True)
class CanvasRun:
    """The rectangles of one draw call. Shapes and text share the runs that have no texture."""

    texture: Texture | None
    atlas: Atlas | None
    """That of its glyphs, or None if it has none."""
    parts: list[Array]
    is_shrunk: bool = False
    """Whether its glyphs may be smaller than they are in the atlas."""
    probed_view: int | None = None
    """If its rectangles can hide behind walls, the number of the view that they are seen in."""

    def rows(self) -> Array:
        """Its parts as one array. They stay joined, for a canvas that is shown again."""
        if len(self.parts) > 1:
            self.parts = [np.concatenate(self.parts)]
        return self.parts[0]


class Canvas:
    """Shapes, text and pictures to draw over the game, each over the last. `new_canvas` gives one.

    A box is (left, top, width, height) in the picture's real pixels. A colour is four numbers from 0 to 1.
    One may be kept, and shown again for as long as the picture has its size.
    """

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size
        """The picture's width and height."""
        self.clip = EVERYWHERE
        """The box that whatever is drawn from now on is cut to."""
        self.atlas = current_atlas()
        self.runs: list[CanvasRun] = []

    def shape(
        self, box: Box, color: Rgba, radius: float = 0.0, outline: float = 0.0, angle: float = 0.0
    ) -> None:
        """A rectangle with round corners, turned by `angle`. It is filled, or has a line `outline` wide."""
        radius = min(radius, box[2] / 2, box[3] / 2)
        # A menu has many of these, and one tuple is quicker than setting each column.
        row = (*box, 0, 0, 0, 0, *color, angle, radius, outline, 0, *self.clip)
        self._append(np.array([row], np.float32))

    def cover(self, color: Rgba) -> None:
        """Fill the whole picture."""
        # In a run of its own, it is drawn by a shader that needs no glyphs, and so is quicker.
        self.runs.append(CanvasRun(None, None, []))
        self.shape((0, 0, *self.size), color)
        self.runs.append(CanvasRun(None, None, []))

    def bar(self, box: Box, filled_width: float, color: Rgba, background: Rgba, radius: float = 0.0) -> None:
        """A gauge, filled from the left."""
        radius = min(radius, box[2] / 2, box[3] / 2)
        self._add_clipped(_bar_rows(np.array([box]), filled_width, background, color, radius))

    def lay_out(
        self,
        text: str | Span | StyledText,
        pixels: float,
        *,
        font: Fonts | None = None,
        tab: float = 1.0,
        wrap: float = 0.0,
        align: float | None = None,
    ) -> Lines:
        """Text that is ready for `write`, with its `width` and `height`. `pixels` is the font's size.

        Tabs stop every `tab` pixels, and lines wrap at `wrap` unless that is 0. `align` is 0 for left and
        1 for right. By default, each line starts where its script does.
        """
        return typeface_in(self.atlas, font_paths(font), pixels).lay_out(shown_text(text), tab, wrap, align)

    def write(self, lines: Lines, x: float, y: float, color: Rgba, reveal: float = 1.0) -> None:
        """Draw what `lay_out` gave, with its top left corner here. `reveal` is the share of it that shows."""
        count = revealed_count(lines, reveal)
        rows = _glyph_rows(lines.glyphs[:count], (round(x), round(y)), color)
        if lines.styles is None:
            self._add_clipped(rows, atlas=self.atlas)
            return
        styles = lines.styles[:count]
        has_color = styles[:, HAS_COLOR] != 0
        rows[has_color, COLOR] = styles[has_color, STYLE_COLOR] * (1, 1, 1, color[3])
        numbers = styles[:, PICTURE_NUMBER]
        rows[:, IS_GLYPH] = numbers == 0
        self._add_clipped(rows[numbers == 0], atlas=self.atlas)
        for number, picture in enumerate(lines.pictures, 1):
            self._add_clipped(rows[numbers == number], picture)

    def picture(
        self, box: Box, texture: Texture, color: Rgba, border: float = 0.0, scale: float = 1.0
    ) -> None:
        """A texture, tinted. Its outer `border` texels are `scale` pixels each, and the rest stretches."""
        left, top, width, height = box
        texture_height, texture_width = texture.pixels.shape[:2]
        boxes = []
        sources = []
        for across in _stretches(left, width, texture_width, border, scale):
            for down in _stretches(top, height, texture_height, border, scale):
                boxes.append((across.start, down.start, across.length, down.length))
                sources.append((across.first_texel, down.first_texel, across.texels, down.texels))
        self._add_clipped(_picture_rows(np.array(boxes), sources, color), texture)

    def add(self, rows: Array, texture: Texture | None = None) -> None:
        """Draw many rectangles at once, from rows with the columns that shaders/hud.vert reads."""
        has_glyphs = texture is None and rows[:, IS_GLYPH].any()
        self._append(np.ascontiguousarray(rows, np.float32), texture, self.atlas if has_glyphs else None)

    def include(self, other: "Canvas") -> None:
        """Draw all that is on another Canvas, as it was clipped there. It may be from an earlier frame."""
        for run in other.runs:
            if run.parts:
                self._append(run.rows(), run.texture, run.atlas)

    def _add_clipped(self, rows: Array, texture: Texture | None = None, atlas: Atlas | None = None) -> None:
        if self.clip is not EVERYWHERE:
            rows[:, CLIP] = self.clip
        self._append(rows, texture, atlas)

    def _append(self, rows: Array, texture: Texture | None = None, atlas: Atlas | None = None) -> None:
        run = self.runs[-1] if self.runs else None
        if run is None or run.texture is not texture or (atlas and run.atlas not in (None, atlas)):
            run = CanvasRun(texture, atlas, [])
            self.runs.append(run)
        run.atlas = run.atlas or atlas
        run.parts.append(rows)


def _stretches(start: float, length: float, texels: int, border: float, scale: float) -> list[_Stretch]:
    """One axis of a picture: its middle, which stretches, and then its two borders, if it has any."""
    if not border:
        return [_Stretch(start, length, 0, texels)]
    border_texels = min(border, (texels - 1) // 2)
    border_pixels = round(min(border_texels * scale, length / 2))
    return [
        _Stretch(
            start + border_pixels, length - 2 * border_pixels, border_texels, texels - 2 * border_texels
        ),
        _Stretch(start, border_pixels, 0, border_texels),
        _Stretch(start + length - border_pixels, border_pixels, texels - border_texels, border_texels),
    ]
