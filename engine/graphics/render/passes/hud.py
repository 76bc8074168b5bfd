"""Text, pictures and bars as a Canvas, which is kept for as long as they and the views stay as they are.

`hud_items.py` packs each item that has changed, and the kernels of `hud_layout.py` place them all.
"""

from collections.abc import Sequence
from operator import attrgetter

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.devices.frame import viewport_in_pixels
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import rows_of, table_of
from engine.ecs.world import World
from engine.graphics.canvas import ROW_LENGTH, Box, Canvas, CanvasRun
from engine.graphics.components.camera import Camera
from engine.graphics.components.camera_layout import hud_areas, own_seat
from engine.graphics.components.hud import Bar, Picture, Text
from engine.graphics.render.passes.hud_items import EVERYONE, Item, PackedItems, hides
from engine.graphics.render.passes.hud_layout import (
    PROBING_ROW_LENGTH,
    RUN,
    HudLetters,
    HudProjection,
    HudViewport,
    lay_out_items,
    project_followed,
)
from engine.graphics.text.atlas import current_atlas
from engine.graphics.view import View
from engine.languages.translator import translator_of
from engine.maths import vec
from engine.maths.vec import Array

_CAMERA_AND_RECT = attrgetter("camera", "rect")


class HudLayer:
    """Some HUD items, from one picture to the next. One that follows an entity shows in each view of that."""

    def __init__(self, *, has_entities: bool) -> None:
        self._has_entities = has_entities
        """Whether the entities' own items go under those that `canvas` is given."""
        self._items: PackedItems | None = None
        self._canvas: Canvas | None = None
        self._screen: object = None
        """The picture's size, and each view's camera and rect: what `_viewports` were made from."""
        self._viewports: list[HudViewport] = []

    def hiding_owners(self) -> Array | None:
        """The entities whose followers fade behind walls, if the last canvas has any such."""
        if not (self._items and self._items.can_hide):
            return None
        records = self._items.records
        owners: Array = records["follow"][hides(records)]
        return owners

    def canvas(
        self,
        world: World,
        loose: Sequence[Item],
        views: list[View],
        size: tuple[int, int],
        fonts: tuple[str, ...] = (),
    ) -> Canvas:
        """The rectangles of the items as they are now. `loose` are those that belong to no entity."""
        items = self._items
        canvas = self._canvas
        self._items = None  # It stays so if an item can't be packed, as when its file is missing.
        screen = size, *map(_CAMERA_AND_RECT, views)
        if screen != self._screen:
            self._screen = screen
            self._viewports = _viewports(views, size)
            canvas = None
            if items and items.size != size:
                items = None
        atlas = current_atlas()
        translator = translator_of(world)
        if items and translator and items.catalogues is not translator.catalogues:
            items = None
        if not items or items.atlas is not atlas or items.fonts != fonts or items.has_stale_textures():
            items = PackedItems(size, atlas, fonts, translator)
            canvas = None

        has_changed = self._update(items, world, loose)
        if items.has_players and items.place_players(_player_boxes(world, size)):
            has_changed |= self._update(items, world, loose)
        if canvas is None or has_changed or items.has_followers:
            canvas = self._lay_out(items, world, views, size)
        self._items = items
        self._canvas = canvas
        return canvas

    def _update(self, items: PackedItems, world: World, loose: Sequence[Item]) -> bool:
        if not self._has_entities:
            return items.update({}, {}, {}, loose)
        table = internals(world).entities.table
        return items.update(table(Picture).objects, table(Bar).objects, table(Text).objects, loose)

    def _lay_out(self, items: PackedItems, world: World, views: list[View], size: tuple[int, int]) -> Canvas:
        canvas = Canvas(size)
        if len(items.records):
            for number, viewport in enumerate(self._viewports):
                order = items.order
                if items.has_followers:
                    if items.has_players:
                        viewport = viewport._replace(player=_player_of(world, views[number]))
                    _project(items, world, views[number], viewport)
                    order = _with_nearer_on_top(items)
                _add_runs(canvas, items, order, viewport, number)
        return canvas


def _viewports(views: list[View], size: tuple[int, int]) -> list[HudViewport]:
    viewports = []
    for view in views:
        left, top, width, height = map(float, view.rect)
        rect = left, top, width, height
        clips = len(views) > 1 or (width, height) != size
        viewports.append(HudViewport(view.camera or 0, EVERYONE, rect, view is views[-1], clips))
    return viewports


def _player_boxes(world: World, size: tuple[int, int]) -> dict[int, Box]:
    areas = hud_areas(world, own_seat(world))
    return {player: viewport_in_pixels(area, size) for player, area in areas.items()}


def _player_of(world: World, view: View) -> int:
    """Online, the whole screen is one player's, even while they watch through another's camera."""
    if view.camera is None or own_seat(world) is not None:
        return EVERYONE
    player = world.get(view.camera, Camera).player
    return EVERYONE if player is None else player


def _project(items: PackedItems, world: World, view: View, viewport: HudViewport) -> None:
    transforms = table_of(world, Transform)
    rows = transforms.slot_of.take(rows_of(world, items.records["follow"]))
    projection = HudProjection(
        vec.of(view.position), tuple(view.rotation.tolist()), view.projection, viewport.rect
    )
    project_followed(items.records, rows, transforms["drawn"], projection)


def _with_nearer_on_top(items: PackedItems) -> Array:
    """The items' indices from the bottom up. Followers change places among themselves, and others stay."""
    records = items.records
    places = records["follow"].take(items.order).nonzero()[0]
    if len(places) < 2:
        return items.order
    followers = items.order[places]
    order = items.order.copy()
    order[places] = followers[np.lexsort((-records["distance"][followers], records["order"][followers]))]
    return order


def _add_runs(canvas: Canvas, items: PackedItems, order: Array, viewport: HudViewport, view: int) -> None:
    count = len(items.records)
    row_length = PROBING_ROW_LENGTH if items.can_hide else ROW_LENGTH
    rows = np.empty((2 * (count + len(items.glyphs)), row_length), np.float32)
    runs = np.empty(count + len(items.styles), RUN)
    letters = HudLetters(items.glyphs, items.styles)
    run_count = lay_out_items(items.records, order, letters, viewport, rows, runs)
    probed_view = view if items.can_hide else None
    start = 0
    for end, index, picture, has_glyphs in runs[:run_count].tolist():
        texture = items.textures[index][picture - 1] if picture else None
        atlas = items.atlas if has_glyphs else None
        canvas.runs.append(CanvasRun(texture, atlas, [rows[start:end]], items.can_shrink, probed_view))
        start = end
