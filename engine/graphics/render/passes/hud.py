"""Text, pictures and bars as rectangles. Each kind is laid out as arrays, and then all are put in order."""

from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from engine.assets.loading import resolve_texture
from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.input.frame import HUD_MARGIN, hud_scale
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.graphics.canvas import ANGLE, BOX, CLIP, COLOR, IS_GLYPH, RADIUS, SOURCE, Canvas, blank_rows
from engine.graphics.components.hud import ALIGNS, ANCHORS, Bar, Picture, Text
from engine.graphics.view import View
from engine.maths.vec import Array

Item = Text | Picture | Bar
_LAID_OUT_BY = attrgetter("font", "size", "text", "tab", "width", "align")
_KINDS = Picture, Bar, Text
_ANCHOR_NUMBERS, _ANCHOR_SHARES = {name: i for i, name in enumerate(ANCHORS)}, np.array([*ANCHORS.values()])


class _Rows(NamedTuple):
    rows: Array
    owners: Array
    """The item that each is of."""


def _column(items: Sequence[Any], name: str, width: int = 0) -> Array:
    values = map(attrgetter(name), items)
    flat = np.fromiter(chain.from_iterable(values) if width else values, float, len(items) * (width or 1))
    return flat.reshape(-1, width) if width else flat


class Hud:
    """An item that follows an entity shows in each view that sees that entity, cut to the view."""

    def __init__(self, canvas: Canvas, world: World, views: list[View]) -> None:
        self._canvas, self._world, self._views, self._view = canvas, world, views, views[0]
        self._scale = hud_scale(canvas.size)

    def add(self, loose: Sequence[Item], *, owned: bool = False) -> None:
        """With `owned`, the world's components go under the `loose` items."""
        for view in self._views:
            self._view = view
            self._add(loose, owned)

    def _add(self, loose: Sequence[Item], owned: bool) -> None:
        camera, is_last, parts, ranks = self._view.camera, self._view is self._views[-1], [], []
        textures: list[Any] = [None]
        for number, cls in enumerate(_KINDS):
            objects = internals(self._world).entities.table(cls).objects if owned else {}
            extra = {(1 << 60) + i: item for i, item in enumerate(loose) if isinstance(item, cls)}
            items = objects | extra if extra else objects
            shown = {
                key: item
                for key, item in items.items()
                if item.visible and (item.camera == camera if item.camera else is_last or item.follow)
            }
            if shown:
                chosen: list[Any] = [*shown.values()]
                lay_out: Any = self._pictures if cls is Picture else self._bars if cls is Bar else self._texts
                if cls is Picture:
                    textures += [resolve_texture(item.texture) for item in chosen]
                rows, owners = lay_out(chosen)
                if len(self._views) > 1 or self._view.rect[2:] != self._canvas.size:
                    rows[np.array([bool(item.camera or item.follow) for item in chosen])[owners], CLIP] = (
                        self._view.rect
                    )
                parts.append((rows, owners + 1 if cls is Picture else 0 * owners))
                ranks.append(np.fromiter(shown, np.int64, len(shown))[owners] * 3 + number)
        if not parts:
            return
        order = np.concatenate(ranks).argsort(kind="stable")
        rows, which = (np.concatenate(each).take(order, 0) for each in zip(*parts, strict=True))
        starts = np.flatnonzero(np.diff(which, prepend=-1))
        for texture, run in zip(which[starts].tolist(), np.split(rows, starts[1:]), strict=False):
            self._canvas.add(run, textures[texture])

    def _corners(self, items: Sequence[Item], sizes: Array) -> Array:
        """Where each one's top left goes: NaN if what it follows is out of sight."""
        shares = _ANCHOR_SHARES[[_ANCHOR_NUMBERS[item.anchor] for item in items]]
        margin = HUD_MARGIN * self._scale
        rects = np.array([(0, 0, *self._canvas.size), self._view.rect])
        rects = (
            rects[[int(item.camera is not None) for item in items]]
            if (rects[0] != rects[1]).any()
            else rects[:1]
        )
        corners = rects[:, :2] + margin + shares * (rects[:, 2:] - sizes - 2 * margin)
        followed = np.array([item.follow or 0 for item in items], np.int64)
        if (follows := followed != 0).any():
            t, view = column_table(self._world, Transform), self._view
            rows = t.slots_of(rows_of(self._world, followed))
            seen = (t["drawn"][rows, 9:] + _column(items, "lift", 3) - view.position) @ view.matrix[:3, :3]
            clip = seen @ view.projection[:3] + view.projection[3]
            with np.errstate(all="ignore"):
                pixels = view.rect[:2] + (clip[:, :2] / clip[:, 3:] * (1, -1) + 1) / 2 * view.rect[2:]
                pixels[(rows == 0) | (seen[:, 2] >= 0) | ~(np.abs(pixels).max(axis=1) < 1e6)] = np.nan
            corners[follows] = (pixels - sizes * (0.5, 1))[follows]
        placed: Array = (corners + _column(items, "offset", 2) * self._scale).round()
        return placed

    def _pictures(self, items: list[Picture]) -> _Rows:
        texels = np.array([resolve_texture(item.texture).pixels.shape[1::-1] for item in items])
        sizes = np.array([item.size or own for item, own in zip(items, texels, strict=True)]) * self._scale
        rows = blank_rows(len(items))
        rows[:, BOX], rows[:, SOURCE] = (
            np.hstack([self._corners(items, sizes), sizes]),
            np.hstack([0 * texels, texels]),
        )
        rows[:, COLOR], rows[:, ANGLE] = _column(items, "color", 4), _column(items, "angle")
        return _in_sight(rows, np.arange(len(items)))

    def _bars(self, items: list[Bar]) -> _Rows:
        sizes, rows = _column(items, "size", 2) * self._scale, blank_rows(2 * len(items))
        under, over = rows[0::2], rows[1::2]
        under[:, BOX] = over[:, BOX] = np.hstack([self._corners(items, sizes), sizes])
        over[:, 2] *= _column(items, "value").clip(0, 1)
        under[:, COLOR], over[:, COLOR] = _column(items, "background", 4), _column(items, "color", 4)
        under[:, RADIUS], over[:, RADIUS] = sizes[:, 1] / 4, np.minimum(sizes[:, 1] / 4, over[:, 2] / 2)
        return _in_sight(rows, np.arange(len(items)).repeat(2))

    def _texts(self, items: list[Text]) -> _Rows:
        canvas, scale = self._canvas, self._scale
        known, keys = canvas.atlas.texts.setdefault(scale, {}), [*map(_LAID_OUT_BY, items)]
        if len(known) > 8192 + 2 * len(keys):
            known.clear()
        for key in set(keys).difference(known):
            font, size, text, tab, width, align = key
            known[key] = canvas.face(font, size * scale).lay_out(
                text, tab * scale, (width or 0) * scale, ALIGNS[align]
            )
        laid = map(known.__getitem__, keys)
        glyphs, widths, heights = zip(*laid, strict=True)
        pixels, colors = (_column(items, "size") * scale).round().clip(4, 512), _column(items, "color", 4)
        counts, backed = (
            np.array([*map(len, glyphs)]),
            np.array([item.background is not None for item in items]),
        )
        pad = (pixels * 0.5).round() * backed
        sizes = np.column_stack([widths + 2 * pad, heights + pad])
        corners, owners = self._corners(items, sizes), np.arange(len(items)).repeat(counts)
        letters = blank_rows(len(owners))
        letters[:, :8], letters[:, COLOR], letters[:, IS_GLYPH] = np.concatenate(glyphs), colors[owners], 1
        letters[:, :2] += (corners + np.column_stack([pad, pad // 2]))[owners]
        # A shadow keeps light text readable on a light scene.
        shaded = (~backed & (colors[:, :3].max(axis=1) > 0.5))[owners]
        shadows = letters[shaded]
        shadows[:, :2] += (pixels / 20).round().clip(1)[owners[shaded], None]
        shadows[:, COLOR] *= np.array((0, 0, 0, 0.55), np.float32)
        among = np.flatnonzero(backed & (counts > 0))
        panels = blank_rows(len(among))
        panels[:, BOX], panels[:, RADIUS] = np.hstack([corners, sizes])[among], pad[among].clip(0, 10 * scale)
        panels[:, COLOR] = _column([items[i] for i in among.tolist()], "background", 4)
        return _in_sight(
            np.concatenate([panels, shadows, letters]), np.concatenate([among, owners[shaded], owners])
        )


def _in_sight(rows: Array, owners: Array) -> _Rows:
    kept = ~np.isnan(rows[:, 0])
    return _Rows(rows, owners) if kept.all() else _Rows(rows[kept], owners[kept])
