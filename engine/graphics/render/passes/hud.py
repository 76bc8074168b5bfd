"""Text, pictures and bars as rectangles. Each kind is laid out as arrays, and then all are put in order."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

import numpy as np

from engine.assets.loading import resolve_texture
from engine.assets.texture import Texture
from engine.ecs.base_world import column_table, internals
from engine.ecs.devices.frame import HUD_MARGIN, hud_scale
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.graphics.canvas import (
    ANGLE,
    BOX,
    CLIP,
    COLOR,
    CORNER,
    LARGEST_TEXT,
    LEFT,
    RADIUS,
    SMALLEST_TEXT,
    Canvas,
    anchored,
    bar_rows,
    blank_rows,
    glyph_rows,
    picture_rows,
)
from engine.graphics.components.hud import ALIGNS, ANCHORS, Bar, Picture, Text
from engine.graphics.view import View
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.graphics.text.lines import Lines

Item: TypeAlias = Text | Picture | Bar
ItemKind = TypeVar("ItemKind", Text, Picture, Bar)

_KINDS = Picture, Bar, Text
"""The order in which one entity's items are drawn."""
_FIRST_LOOSE_ID = 1 << 60
"""Items of no entity are numbered from here, so that they are drawn over those of any entity."""
_ANCHOR_INDICES = {name: index for index, name in enumerate(ANCHORS)}
_ANCHOR_SHARES = np.array(list(ANCHORS.values()))
_STANDS_ON_POINT = np.array(ANCHORS["bottom"])
"""The anchor of an item that follows an entity."""
_FARTHEST_PIXEL = 1e6
_TRANSLATION = slice(9, 12)
"""Where a Transform's column "drawn" has its position."""

_LAYOUT_KEY = attrgetter("font", "size", "text", "tab", "width", "align")
_SPARE_LAYOUTS = 8192
_LARGEST_PANEL_RADIUS = 10
_SHADOW_TINT = np.array((0, 0, 0, 0.55), np.float32)
_FONT_PIXELS_PER_SHADOW_PIXEL = 20


class _Rectangles(NamedTuple):
    """The rectangles of some items of one kind."""

    rows: Array
    """As a Canvas takes them."""
    items: Array
    """The index of the item that each is part of."""


class Hud:
    """Puts HUD items on a canvas. One that follows an entity shows in each view of that, cut to the view."""

    def __init__(self, canvas: Canvas, world: World, views: list[View]) -> None:
        self._canvas = canvas
        self._world = world
        self._views = views

    def add(self, loose: Sequence[Item], *, owned: bool = False) -> None:
        """Draw items that belong to no entity. With `owned`, the entities' own go under them."""
        for view in self._views:
            layout = _ViewLayout(self._canvas, self._world, view, is_only_view=len(self._views) == 1)
            layout.add_pictures(self._shown(Picture, view, loose, owned))
            layout.add_bars(self._shown(Bar, view, loose, owned))
            layout.add_texts(self._shown(Text, view, loose, owned))
            layout.draw()

    def _shown(
        self, kind: type[ItemKind], view: View, loose: Sequence[Item], owned: bool
    ) -> dict[int, ItemKind]:
        """By entity, the items of one kind to draw with a view. The whole screen's go with the last."""
        items: dict[int, ItemKind] = internals(self._world).entities.table(kind).objects if owned else {}
        extra = {_FIRST_LOOSE_ID + i: item for i, item in enumerate(loose) if isinstance(item, kind)}
        if extra:
            items = items | extra
        camera = view.camera
        is_last = view is self._views[-1]
        return {
            entity: item
            for entity, item in items.items()
            if item.visible and (item.camera == camera if item.camera else is_last or item.follow)
        }


class _ViewLayout:
    """Gathers the rectangles of the items that are drawn with one view, and then draws them in order."""

    def __init__(self, canvas: Canvas, world: World, view: View, *, is_only_view: bool) -> None:
        self._canvas = canvas
        self._world = world
        self._view = view
        self._scale = hud_scale(canvas.size)
        self._clips = not is_only_view or view.rect[2:] != canvas.size
        self._textures: list[Texture | None] = [None]
        # Each of these has an array for each kind, with a value for each of its rectangles.
        self._rows: list[Array] = []
        self._texture_indices: list[Array] = []
        self._ranks: list[Array] = []

    def add_pictures(self, shown: dict[int, Picture]) -> None:
        if not shown:
            return
        pictures = list(shown.values())
        textures = [resolve_texture(picture.texture) for picture in pictures]
        texels = np.array([texture.pixels.shape[1::-1] for texture in textures])
        sizes = [picture.size or natural for picture, natural in zip(pictures, texels, strict=True)]
        boxes = self._boxes(pictures, np.array(sizes) * self._scale)
        sources = np.hstack([np.zeros_like(texels), texels])
        rows = picture_rows(boxes, sources, _gather(pictures, "color", 4))
        rows[:, ANGLE] = _gather(pictures, "angle")
        self._keep(Picture, shown, _Rectangles(rows, np.arange(len(pictures))), textures)

    def add_bars(self, shown: dict[int, Bar]) -> None:
        if not shown:
            return
        bars = list(shown.values())
        sizes = _gather(bars, "size", 2) * self._scale
        widths, heights = sizes.T
        rows = bar_rows(
            self._boxes(bars, sizes),
            filled_widths=widths.astype(np.float32) * _gather(bars, "value").clip(0, 1),
            backgrounds=_gather(bars, "background", 4),
            colors=_gather(bars, "color", 4),
            radii=heights / 4,
        )
        self._keep(Bar, shown, _Rectangles(rows, np.arange(len(bars)).repeat(2)))

    def add_texts(self, shown: dict[int, Text]) -> None:
        if not shown:
            return
        texts = list(shown.values())
        glyphs, widths, heights = zip(*self._lay_out(texts), strict=True)
        glyph_counts = np.array(list(map(len, glyphs)))
        font_pixels = (_gather(texts, "size") * self._scale).round().clip(SMALLEST_TEXT, LARGEST_TEXT)
        colors = _gather(texts, "color", 4)
        has_panel = np.array([text.background is not None for text in texts])
        padding = (font_pixels * 0.5).round() * has_panel
        boxes = self._boxes(texts, np.column_stack([widths + 2 * padding, heights + padding]))

        text_of_glyph = np.arange(len(texts)).repeat(glyph_counts)
        corners = boxes[:, CORNER] + np.column_stack([padding, padding // 2])
        letter_rows = glyph_rows(np.concatenate(glyphs), corners[text_of_glyph], colors[text_of_glyph])
        letters = _Rectangles(letter_rows, text_of_glyph)
        # A shadow keeps light text readable on a light scene.
        is_light = colors[:, :3].max(axis=1) > 0.5
        shadows = _shadows(letters, is_light & ~has_panel, font_pixels)
        panels = self._panels(texts, np.flatnonzero(has_panel & (glyph_counts > 0)), boxes, padding)

        rows = np.concatenate([panels.rows, shadows.rows, letters.rows])
        items = np.concatenate([panels.items, shadows.items, letters.items])
        self._keep(Text, shown, _Rectangles(rows, items))

    def draw(self) -> None:
        """Later entities go over earlier ones. Neighbours in that order with one texture are one run."""
        if not self._rows:
            return
        order = np.concatenate(self._ranks).argsort(kind="stable")
        rows = np.concatenate(self._rows).take(order, 0)
        texture_indices = np.concatenate(self._texture_indices).take(order, 0)
        starts = np.flatnonzero(np.diff(texture_indices, prepend=-1))
        for index, run in zip(texture_indices[starts].tolist(), np.split(rows, starts[1:]), strict=False):
            self._canvas.add(run, self._textures[index])

    def _keep(
        self,
        kind: type[ItemKind],
        shown: dict[int, ItemKind],
        rectangles: _Rectangles,
        textures: Sequence[Texture] = (),
    ) -> None:
        """Keep the rectangles that are in sight for `draw`. `textures` has one for each item, or none."""
        rows, items = rectangles
        is_in_sight = ~np.isnan(rows[:, LEFT])
        if not is_in_sight.all():
            rows = rows[is_in_sight]
            items = items[is_in_sight]
        if self._clips:
            is_in_view = np.array([bool(item.camera or item.follow) for item in shown.values()])
            rows[is_in_view[items], CLIP] = self._view.rect
        entities = np.fromiter(shown, np.int64, len(shown))
        self._rows.append(rows)
        self._ranks.append(entities[items] * len(_KINDS) + _KINDS.index(kind))
        self._texture_indices.append(items + len(self._textures) if textures else np.zeros_like(items))
        self._textures += textures

    def _boxes(self, items: Sequence[Item], sizes: Array) -> Array:
        """Each one's box, with its corner on a whole pixel. It is NaN if what it follows is unseen."""
        margin = HUD_MARGIN * self._scale
        rooms = self._rooms(items)
        shares = _ANCHOR_SHARES[[_ANCHOR_INDICES[item.anchor] for item in items]]
        offsets = _gather(items, "offset", 2) * self._scale
        corners = anchored(rooms[:, :2] + margin, rooms[:, 2:] - sizes - 2 * margin, shares, offsets)
        followed = np.array([item.follow or 0 for item in items], np.int64)
        follows = followed != 0
        if follows.any():
            points = self._project(followed, _gather(items, "lift", 3))
            corners[follows] = anchored(points, -sizes, _STANDS_ON_POINT, offsets)[follows]
        return np.hstack([corners.round(), sizes])

    def _rooms(self, items: Sequence[Item]) -> Array:
        """The box that each is anchored in: the view's if it has a camera, or else the whole picture's."""
        picture_and_view = np.array([(0, 0, *self._canvas.size), self._view.rect])
        if (picture_and_view[0] == picture_and_view[1]).all():
            return picture_and_view[:1]
        rooms: Array = picture_and_view[[int(item.camera is not None) for item in items]]
        return rooms

    def _project(self, entities: Array, lifts: Array) -> Array:
        """The pixels at which these entities' lifted positions show. NaN if one is gone or out of sight."""
        view = self._view
        transforms = column_table(self._world, Transform)
        rows = transforms.slots_of(rows_of(self._world, entities))
        in_view_space = (transforms["drawn"][rows, _TRANSLATION] + lifts - view.position) @ view.matrix[
            :3, :3
        ]
        in_clip_space = in_view_space @ view.projection[:3] + view.projection[3]
        with np.errstate(all="ignore"):
            normalized = in_clip_space[:, :2] / in_clip_space[:, 3:] * (1, -1)
            pixels: Array = view.rect[:2] + (normalized + 1) / 2 * view.rect[2:]
            is_behind = in_view_space[:, 2] >= 0
            is_finite = np.abs(pixels).max(axis=1) < _FARTHEST_PIXEL
            pixels[(rows == 0) | is_behind | ~is_finite] = np.nan
        return pixels

    def _lay_out(self, texts: list[Text]) -> list["Lines"]:
        """Each one's lines. They are kept with the atlas, so an unchanged text costs one look-up."""
        scale = self._scale
        layouts = self._canvas.atlas.texts.setdefault(scale, {})
        keys = list(map(_LAYOUT_KEY, texts))
        if len(layouts) > _SPARE_LAYOUTS + 2 * len(keys):
            layouts.clear()
        for key in set(keys).difference(layouts):
            font, size, text, tab, width, align = key
            layouts[key] = self._canvas.lay_out(
                text, size * scale, font=font, tab=tab * scale, wrap=(width or 0) * scale, align=ALIGNS[align]
            )
        return list(map(layouts.__getitem__, keys))

    def _panels(self, texts: list[Text], indices: Array, boxes: Array, padding: Array) -> _Rectangles:
        """The backgrounds of the texts at these indices."""
        rows = blank_rows(len(indices))
        rows[:, BOX] = boxes[indices]
        rows[:, RADIUS] = padding[indices].clip(0, _LARGEST_PANEL_RADIUS * self._scale)
        rows[:, COLOR] = _gather([texts[index] for index in indices.tolist()], "background", 4)
        return _Rectangles(rows, indices)


def _shadows(letters: _Rectangles, has_shadow: Array, font_pixels: Array) -> _Rectangles:
    """Dark copies of some texts' letters, moved right and down. The arrays have a value for each text."""
    chosen = has_shadow[letters.items]
    rows = letters.rows[chosen]
    items = letters.items[chosen]
    distances = (font_pixels / _FONT_PIXELS_PER_SHADOW_PIXEL).round().clip(1)
    rows[:, CORNER] += distances[items, None]
    rows[:, COLOR] *= _SHADOW_TINT
    return _Rectangles(rows, items)


def _gather(items: Sequence[Item], field: str, width: int = 1) -> Array:
    """One field of all the items as an array. `width` is how many numbers the field has."""
    values = map(attrgetter(field), items)
    if width == 1:
        return np.fromiter(values, float, len(items))
    return np.fromiter(chain.from_iterable(values), float, len(items) * width).reshape(-1, width)
