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
    ROW_LENGTH,
    SOURCE,
    Box,
    anchored,
)
from engine.graphics.components.hud import ANCHORS
from engine.graphics.render.instances import ID_HALF
from engine.graphics.render.passes.hud_items import BAR, EVERYONE, HIDDEN, PICTURE, TEXT, Items
from engine.graphics.text.lines import HAS_COLOR, PICTURE_NUMBER, STYLE_COLOR
from engine.maths import affine, quat, vec
from engine.maths.quat import Q4
from engine.maths.vec import V3, Array

RUN = np.dtype([("end", "i8"), ("item", "i8"), ("picture", "i8"), ("has_glyphs", "i8")], align=True)
"""Rows that one call can draw, from where the last run ends. `picture` counts `item`'s textures from 1."""
PROBING_ROW_LENGTH = ROW_LENGTH + 6
"""While any item can hide, each row also has the `probe` and the `owner` that shaders/hud.vert reads."""
_PROBE = ROW_LENGTH
_OWNER = ROW_LENGTH + 4
_NO_PROBE = (0.0, 0.0, 0.0, 1.0)
_STYLE_COLOR = STYLE_COLOR.start
_NO_TEXTURE = 0
_UNSHARED_TEXTURE = -1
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
    player: int
    """The player whose followers it shows, or EVERYONE for those of all who share the screen."""
    rect: Box
    is_last: bool
    """The items of the whole picture are drawn with the last view."""
    clips: bool
    """Whether the view's own items are cut to its rect."""


class HudLetters(NamedTuple):
    """The rows of every text's `Lines`, one text after another."""

    glyphs: SingleRows
    styles: SingleRows


class HudProjection(NamedTuple):
    """How a view turns points of the world into pixels."""

    position: V3
    rotation: Q4
    matrix: FloatRows
    rect: Box


@kernel
def project_followed(items: Items, rows: Ints, drawn: FloatRows, projection: HudProjection) -> None:
    """Set where each item is in a view. `rows` are those of the entities that they follow, or 0."""
    into_view = quat.inverse(projection.rotation)
    matrix = projection.matrix
    left, top, width, height = projection.rect
    for index in range(len(items)):
        item = items[index]
        item.point[0] = math.nan
        item.point[1] = math.nan
        item.distance = 0.0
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
        item.depth = -point[2]
        item.distance = -quat.rotate(vec.sub(position, projection.position), into_view)[2]
        item.zoom = 1.0
        is_perspective = matrix[2, 3] != 0
        if is_perspective and item.shrink_beyond > 0 and item.distance > item.shrink_beyond:
            item.zoom = item.shrink_beyond / item.distance


def _times_column(matrix: FloatRows, column: int, vector: V3) -> float:
    x, y, z = vector
    product: float = x * matrix[0, column] + y * matrix[1, column] + z * matrix[2, column]
    return product


@kernel
def lay_out_items(
    items: Items,
    order: Longs,
    letters: HudLetters,
    viewport: HudViewport,
    rows: SingleRows,
    runs: _Runs,
) -> int:
    """Write the rectangles of the items that show in a view, and return how many runs they make.

    `rows` needs room for two for each item and each glyph, and `runs` for one for each item and each style.
    """
    _number_letters(items)
    end = 0
    run_count = 0
    run_texture = _UNSHARED_TEXTURE
    for index in order:
        item = items[index]
        if not _shows_in(viewport, items, index):
            continue
        box = _box_of(items, index, viewport)
        if math.isnan(box[0]):
            continue
        start = end
        if item.kind == PICTURE:
            end = _write_picture(rows, start, items, index, box)
        elif item.kind == BAR:
            end = _write_bar(rows, start, items, index, box)
        elif item.glyph_count:
            end = _write_text(rows, start, items, index, box, letters)
        else:
            continue

        texture = item.texture if item.kind == PICTURE else _NO_TEXTURE
        if texture != run_texture:
            run_texture = texture
            _start_run(runs, run_count, index, 1 if item.kind == PICTURE else 0)
            run_count += 1
        runs[run_count - 1].end = end
        if item.kind == TEXT:
            runs[run_count - 1].has_glyphs = 1
        if item.kind == TEXT and item.is_styled:
            for letter in range(item.revealed_count):
                picture = int(letters.styles[item.first_style + letter, PICTURE_NUMBER])
                if picture:
                    color = _letter_color(items, index, letters, letter)
                    glyph = item.first_glyph + letter
                    _write_glyph(rows, end, letters.glyphs, glyph, _text_corner(items, index, box), color)
                    end += 1
                    run_texture = _UNSHARED_TEXTURE
                    _start_run(runs, run_count, index, picture)
                    runs[run_count].end = end
                    run_count += 1
        _finish_rows(rows, start, end, items, index, viewport)
    return run_count


def _number_letters(items: Items) -> None:
    """Note where each text's glyphs and styles begin."""
    glyph_count = 0
    style_count = 0
    for index in range(len(items)):
        item = items[index]
        item.first_glyph = glyph_count
        item.first_style = style_count
        if item.kind == TEXT:
            glyph_count += item.glyph_count
            if item.is_styled:
                style_count += item.glyph_count


def _start_run(runs: _Runs, run: int, index: int, picture: int) -> None:
    runs[run].item = index
    runs[run].picture = picture
    runs[run].has_glyphs = 0


def _finish_rows(
    rows: SingleRows, start: int, end: int, items: Items, index: int, viewport: HudViewport
) -> None:
    """Clip an item's rows, shrink them toward the point that it stands on, and say where that point is."""
    item = items[index]
    clip = _clip_of(items, index, viewport)
    for row in range(start, end):
        _put(rows, row, _CLIP, clip)
    if item.follow != 0 and item.zoom < 1:
        x = float(np.rint(item.point[0]))
        y = float(np.rint(item.point[1]))
        zoom = item.zoom
        for row in range(start, end):
            left, top, width, height = _four_at(rows, row, _BOX)
            _put(rows, row, _BOX, (x + (left - x) * zoom, y + (top - y) * zoom, width * zoom, height * zoom))
            rows[row, RADIUS] *= zoom
    if rows.shape[1] == PROBING_ROW_LENGTH:
        probe = _probe_of(items, index, viewport) if item.follow else _NO_PROBE
        for row in range(start, end):
            _put(rows, row, _PROBE, probe)
            rows[row, _OWNER] = item.follow % ID_HALF
            rows[row, _OWNER + 1] = item.follow // ID_HALF


def _clip_of(items: Items, index: int, viewport: HudViewport) -> Box:
    item = items[index]
    if item.camera != 0 or item.follow != 0:
        return viewport.rect if viewport.clips else EVERYWHERE
    return EVERYWHERE if item.player == EVERYONE else _area_of(items, index)


def _area_of(items: Items, index: int) -> Box:
    area = items[index].area
    return area[0], area[1], area[2], area[3]


def _probe_of(items: Items, index: int, viewport: HudViewport) -> tuple[float, float, float, float]:
    item = items[index]
    left, top, width, height = viewport.rect
    across = (item.point[0] - left) / width
    up = 1 - (item.point[1] - top) / height
    return across, up, item.depth, max(item.occluded_opacity, 0.0)


def _shows_in(viewport: HudViewport, items: Items, index: int) -> bool:
    item = items[index]
    if item.kind == HIDDEN:
        return False
    if item.camera:
        return bool(item.camera == viewport.camera)
    if not item.follow:
        return viewport.is_last
    is_shared = item.player == EVERYONE or viewport.player == EVERYONE
    return bool(is_shared or item.player == viewport.player)


def _box_of(items: Items, index: int, viewport: HudViewport) -> Box:
    """Its corner is on a whole pixel, or is NaN if what it follows is unseen."""
    item = items[index]
    offset_x = item.offset[0] * item.scale
    offset_y = item.offset[1] * item.scale
    if item.follow:
        x = anchored(item.point[0], -item.width, _STANDS_ON_POINT[0], offset_x)
        y = anchored(item.point[1], -item.height, _STANDS_ON_POINT[1], offset_y)
    else:
        margin = HUD_MARGIN * item.scale
        left, top, width, height = viewport.rect if item.camera else _area_of(items, index)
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
    radius = items[index].radius
    _write_shape(rows, row, box, _background_of(items, index), radius)
    filled_width = rows[row, _BOX + 2] * min(max(items[index].value, 0.0), 1.0)
    filled = left, top, filled_width, height
    _write_shape(rows, row + 1, filled, _color_of(items, index), min(radius, filled_width / 2))
    return row + 2


def _write_text(rows: SingleRows, row: int, items: Items, index: int, box: Box, letters: HudLetters) -> int:
    """All but its inline pictures, which need runs of their own."""
    item = items[index]
    x, y = _text_corner(items, index, box)
    if item.padding:
        radius = min(item.padding, _LARGEST_PANEL_RADIUS * item.scale)
        _write_shape(rows, row, box, _background_of(items, index), radius)
        row += 1
    if item.shadow:
        row = _write_letters(rows, row, items, index, letters, (x + item.shadow, y + item.shadow), True)
    return _write_letters(rows, row, items, index, letters, (x, y), False)


def _write_letters(
    rows: SingleRows,
    row: int,
    items: Items,
    index: int,
    letters: HudLetters,
    corner: tuple[float, float],
    is_shadow: bool,
) -> int:
    item = items[index]
    for letter in range(item.revealed_count):
        if item.is_styled != 0 and letters.styles[item.first_style + letter, PICTURE_NUMBER] != 0:
            continue
        color = _letter_color(items, index, letters, letter)
        if is_shadow:
            color = 0.0, 0.0, 0.0, color[3] * _SHADOW_OPACITY
        _write_glyph(rows, row, letters.glyphs, item.first_glyph + letter, corner, color)
        row += 1
    return row


def _text_corner(items: Items, index: int, box: Box) -> tuple[float, float]:
    padding = items[index].padding
    return box[0] + padding, box[1] + math.floor(padding / 2)


def _letter_color(items: Items, index: int, letters: HudLetters, letter: int) -> _Color:
    """A span's colour replaces the text's, but fades with it."""
    item = items[index]
    style = item.first_style + letter
    if item.is_styled != 0 and letters.styles[style, HAS_COLOR] != 0:
        red, green, blue, alpha = _four_at(letters.styles, style, _STYLE_COLOR)
        return float(red), float(green), float(blue), alpha * item.color[3]
    return _color_of(items, index)


def _write_glyph(
    rows: SingleRows, row: int, glyphs: SingleRows, glyph: int, corner: tuple[float, float], color: _Color
) -> None:
    left, top, width, height = _four_at(glyphs, glyph, _BOX)
    _write_shape(rows, row, (left + corner[0], top + corner[1], width, height), color, 0.0)
    _put(rows, row, _SOURCE, _four_at(glyphs, glyph, _SOURCE))
    rows[row, IS_GLYPH] = 1.0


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
