"""The kernels that place the HUD's items in a view, and write their rectangles as a Canvas takes them."""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Ints, Longs, SingleRows
from engine.compiler.runtime.signatures import ArrayType
from engine.ecs.devices.frame import HUD_MARGIN
from engine.graphics.canvas import (
    ANGLE,
    BOX,
    CLIP,
    COLOR,
    EVERYWHERE,
    IS_GLYPH,
    OUTLINE,
    RADIUS,
    SOURCE,
    Box,
    anchored,
)
from engine.graphics.components.hud import ANCHORS
from engine.graphics.render.passes.hud_items import BAR, HIDDEN, PICTURE, TEXT, Items
from engine.maths import affine, quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array

RUN = np.dtype([("end", "i8"), ("item", "i8"), ("has_glyphs", "i8")], align=True)
"""Rows that one call can draw. They start where the last run ends, and have the texture of `item`."""
_Runs: TypeAlias = Annotated[Array, ArrayType(RUN, 1)]
_Color: TypeAlias = tuple[float, float, float, float]

_BOX = BOX.start
_SOURCE = SOURCE.start
_COLOR = COLOR.start
_CLIP = CLIP.start
_NO_SOURCE = (0.0, 0.0, 0.0, 0.0)
_STANDS_ON_POINT = ANCHORS["bottom"]
"""The anchor of an item that follows an entity."""
_FARTHEST_PIXEL = 1e6
_LARGEST_PANEL_RADIUS = 10
_SHADOW_OPACITY = float(np.float32(0.55))


class HudViewport(NamedTuple):
    """What the layout needs to know of one view."""

    camera: int
    """Its entity, or 0."""
    rect: Box
    picture: Box
    """The box of the whole picture."""
    is_last: bool
    """The items of the whole picture are drawn with the last view."""
    clips: bool
    """Whether the view's own items are cut to its rect."""


class HudProjection(NamedTuple):
    """How a view turns points of the world into pixels."""

    position: V3
    rotation: Q4
    matrix: FloatRows
    rect: Box


@kernel
def project_followed(items: Items, rows: Ints, drawn: FloatRows, projection: HudProjection) -> None:
    """Set each item's `point`. `rows` are those of the entities that they follow, or 0 if one is gone."""
    into_view = quat.inverse(projection.rotation)
    matrix = projection.matrix
    left, top, width, height = projection.rect
    for index in range(len(items)):
        item = items[index]
        item.point[0] = math.nan
        item.point[1] = math.nan
        if not rows[index]:
            continue
        position = affine.load(drawn, rows[index])[3]
        lifted = vec.add(position, (item.lift[0], item.lift[1], item.lift[2]))
        point = quat.rotate(vec.sub(lifted, projection.position), into_view)
        w = _times_column(matrix, 3, point) + matrix[3, 3]
        x = left + ((_times_column(matrix, 0, point) + matrix[3, 0]) / w + 1) / 2 * width
        y = top + (1 - (_times_column(matrix, 1, point) + matrix[3, 1]) / w) / 2 * height
        if point[2] < 0 and abs(x) < _FARTHEST_PIXEL and abs(y) < _FARTHEST_PIXEL:
            item.point[0] = x
            item.point[1] = y


def _times_column(matrix: FloatRows, column: int, vector: V3) -> float:
    x, y, z = vector
    product: float = x * matrix[0, column] + y * matrix[1, column] + z * matrix[2, column]
    return product


@kernel
def lay_out_items(
    items: Items,
    order: Longs,
    glyphs: SingleRows,
    viewport: HudViewport,
    scale: float,
    rows: SingleRows,
    runs: _Runs,
) -> int:
    """Write the rectangles of the items that show in a view, and return how many runs they make.

    `rows` needs room for two for each item and each glyph, and `runs` for one for each item.
    """
    glyph_count = 0
    for index in range(len(items)):
        items[index].first_glyph = glyph_count
        if items[index].kind == TEXT:
            glyph_count += items[index].glyph_count

    end = 0
    run_count = 0
    run_texture = -1
    for index in order:
        item = items[index]
        if not _shows_in(viewport, items, index):
            continue
        box = _box_of(items, index, viewport, scale)
        if math.isnan(box[0]):
            continue
        start = end
        if item.kind == PICTURE:
            end = _write_picture(rows, start, items, index, box)
        elif item.kind == BAR:
            end = _write_bar(rows, start, items, index, box)
        elif item.glyph_count:
            end = _write_text(rows, start, items, index, box, glyphs, scale)
        else:
            continue
        is_clipped = viewport.clips and (item.camera != 0 or item.follow != 0)
        for row in range(start, end):
            _put(rows, row, _CLIP, viewport.rect if is_clipped else EVERYWHERE)

        texture = item.texture if item.kind == PICTURE else 0
        if texture != run_texture:
            run_texture = texture
            runs[run_count].item = index
            runs[run_count].has_glyphs = 0
            run_count += 1
        runs[run_count - 1].end = end
        if item.kind == TEXT:
            runs[run_count - 1].has_glyphs = 1
    return run_count


def _shows_in(viewport: HudViewport, items: Items, index: int) -> bool:
    item = items[index]
    if item.kind == HIDDEN:
        return False
    if item.camera:
        return bool(item.camera == viewport.camera)
    return viewport.is_last or bool(item.follow)


def _box_of(items: Items, index: int, viewport: HudViewport, scale: float) -> Box:
    """Its corner is on a whole pixel, or is NaN if what it follows is unseen."""
    item = items[index]
    offset_x = item.offset[0] * scale
    offset_y = item.offset[1] * scale
    if item.follow:
        x = anchored(item.point[0], -item.width, _STANDS_ON_POINT[0], offset_x)
        y = anchored(item.point[1], -item.height, _STANDS_ON_POINT[1], offset_y)
    else:
        margin = HUD_MARGIN * scale
        left, top, width, height = viewport.rect if item.camera else viewport.picture
        x = anchored(left + margin, width - item.width - 2 * margin, item.anchor[0], offset_x)
        y = anchored(top + margin, height - item.height - 2 * margin, item.anchor[1], offset_y)
    return float(np.rint(x)), float(np.rint(y)), item.width, item.height


# Each of these writes an item's rows from `row` on, and returns the next free one.


def _write_picture(rows: SingleRows, row: int, items: Items, index: int, box: Box) -> int:
    item = items[index]
    _write_shape(rows, row, box, _color_of(items, index), 0.0)
    _put(rows, row, _SOURCE, (0.0, 0.0, item.texels[0], item.texels[1]))
    rows[row, ANGLE] = item.angle
    return row + 1


def _write_bar(rows: SingleRows, row: int, items: Items, index: int, box: Box) -> int:
    left, top, _, height = box
    radius = height / 4
    _write_shape(rows, row, box, _background_of(items, index), radius)
    filled_width = rows[row, _BOX + 2] * min(max(items[index].value, 0.0), 1.0)
    filled = left, top, filled_width, height
    _write_shape(rows, row + 1, filled, _color_of(items, index), min(radius, filled_width / 2))
    return row + 2


def _write_text(
    rows: SingleRows, row: int, items: Items, index: int, box: Box, glyphs: SingleRows, scale: float
) -> int:
    item = items[index]
    color = _color_of(items, index)
    x = box[0] + item.padding
    y = box[1] + math.floor(item.padding / 2)
    own_glyphs = item.first_glyph, item.first_glyph + item.glyph_count
    if item.padding:
        radius = min(item.padding, _LARGEST_PANEL_RADIUS * scale)
        _write_shape(rows, row, box, _background_of(items, index), radius)
        row += 1
    if item.shadow:
        shadow_color = 0.0, 0.0, 0.0, color[3] * _SHADOW_OPACITY
        row = _write_glyphs(rows, row, glyphs, own_glyphs, (x + item.shadow, y + item.shadow), shadow_color)
    return _write_glyphs(rows, row, glyphs, own_glyphs, (x, y), color)


def _write_glyphs(
    rows: SingleRows,
    row: int,
    glyphs: SingleRows,
    span: tuple[int, int],
    corner: tuple[float, float],
    color: _Color,
) -> int:
    for glyph in range(span[0], span[1]):
        left, top, width, height = _four_at(glyphs, glyph, _BOX)
        _write_shape(rows, row, (left + corner[0], top + corner[1], width, height), color, 0.0)
        _put(rows, row, _SOURCE, _four_at(glyphs, glyph, _SOURCE))
        rows[row, IS_GLYPH] = 1.0
        row += 1
    return row


def _write_shape(rows: SingleRows, row: int, box: Box, color: _Color, radius: float) -> None:
    """Fill in all of a row but its clip."""
    _put(rows, row, _BOX, box)
    _put(rows, row, _SOURCE, _NO_SOURCE)
    _put(rows, row, _COLOR, color)
    rows[row, ANGLE] = 0.0
    rows[row, RADIUS] = radius
    rows[row, OUTLINE] = 0.0
    rows[row, IS_GLYPH] = 0.0


def _color_of(items: Items, index: int) -> _Color:
    color = items[index].color
    return color[0], color[1], color[2], color[3]


def _background_of(items: Items, index: int) -> _Color:
    color = items[index].background
    return color[0], color[1], color[2], color[3]


def _four_at(rows: SingleRows, row: int, column: int) -> Box:
    return rows[row, column], rows[row, column + 1], rows[row, column + 2], rows[row, column + 3]


def _put(rows: SingleRows, row: int, column: int, values: Box) -> None:
    rows[row, column] = values[0]
    rows[row, column + 1] = values[1]
    rows[row, column + 2] = values[2]
    rows[row, column + 3] = values[3]
