"""The tile tool's palette: the pieces of a kit as thumbnails, and the ways to add more."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from slimgui import imgui

from engine import ModelFile, TilePiece, Tiles
from engine.assets.loading import MODEL, SUFFIXES
from engine.assets.primitives import PRIMITIVES
from engine.ecs.reflect.aliases import FieldValue
from engine.ecs.reflect.fields import fields_of
from engine.ecs.reflect.kinds import relative_path
from engine.errors import require
from engine.tools.editor import colors
from engine.tools.editor.browser import FILE_PAYLOAD
from engine.tools.editor.kit_sizes import cell_that_suits
from engine.tools.editor.prefab_usage import game_folder
from engine.tools.editor.tile_brush import KitItem, model_of, piece_bounds, without_piece
from engine.tools.editor.viewport_tool import ToolContext
from engine.tools.inspector import files_under

_PICTURE_PIXELS = 64
_LABEL_PIXELS = 14
_GAP = 8
_SOLID_FORMS: tuple[str, ...] = fields_of(TilePiece)["solid"].shape.choices
_EMPTY_HELP = "The kit is empty. Add a folder of models, or drag some here from the panel below the scene."


class TilePalette:
    """`tiles` gives the component as it is now, and `commit` sets its fields as one undo step."""

    def __init__(
        self,
        context: ToolContext,
        tiles: Callable[[], Tiles],
        commit: Callable[[str, Mapping[str, FieldValue]], None],
    ) -> None:
        self.chosen = 0
        """An index in the kit."""
        self._context = context
        self._tiles = tiles
        self._commit = commit
        self._models_by_folder: dict[Path, list[Path]] = {}
        """As of when the list of what can be added was opened."""

    def add(self, models: Sequence[str | Path]) -> None:
        """Those that the kit has already are passed over. The first decide the size of a cell."""
        tiles = self._tiles()
        for model in models:
            is_model = model in PRIMITIVES or Path(model).suffix.lower() in SUFFIXES
            require(is_model, f"a kit holds models, and {Path(model).name} is not one")
        present = [model_of(piece) for piece in tiles.kit]
        new = [source for source in map(MODEL.check, models) if source not in present]
        values: dict[str, FieldValue] = {}
        if new and not tiles.kit and tiles.cell == Tiles().cell:
            values["cell"] = cell_that_suits(new)
        self._commit("Add to the kit", values | {"kit": (*tiles.kit, *new)})
        if new:
            self.chosen = len(present)

    def remove(self, index: int) -> None:
        tiles = self._tiles()
        kit = (*tiles.kit[:index], *tiles.kit[index + 1 :])
        self._commit("Remove from the kit", {"kit": kit, "cells": without_piece(tiles.cells, index)})

    def change(self, index: int, **settings: FieldValue) -> None:
        """Set fields of a TilePiece. One that is left with its defaults is written as just its model."""
        kit = list(self._tiles().kit)
        piece = replace(_as_piece(kit[index]), **settings)
        kit[index] = piece.model if piece == TilePiece(piece.model) else piece
        self._commit("Change a piece", {"kit": tuple(kit)})

    def draw(self) -> None:
        self._draw_adding()
        kit = self._tiles().kit
        imgui.begin_child("pieces")
        if not kit:
            imgui.text_wrapped(_EMPTY_HELP)
        width, _ = imgui.get_content_region_avail()
        columns = max(1, int(width // (_PICTURE_PIXELS + _GAP)))
        for index, piece in enumerate(kit):
            if index % columns:
                imgui.same_line(spacing=_GAP)
            self._draw_piece(index, _as_piece(piece))
        imgui.end_child()
        if imgui.begin_drag_drop_target():
            if imgui.accept_drag_drop_payload(FILE_PAYLOAD):
                self._context.defer(partial(self.add, [self._context.dragged_file()]))
            imgui.end_drag_drop_target()

    def _draw_adding(self) -> None:
        imgui.set_next_item_width(-1)
        if not imgui.begin_combo("##add", "Add a folder or a model...", imgui.ComboFlags.HEIGHT_LARGE):
            return
        scene = self._context.session.document.path
        here = scene.parent
        if imgui.is_window_appearing():
            self._models_by_folder = _models_by_folder(game_folder(scene))
        choices: dict[str, Sequence[str | Path]] = {}
        for folder, paths in self._models_by_folder.items():
            choices[f"all {len(paths)} in {relative_path(folder, here)}/"] = paths
        for paths in self._models_by_folder.values():
            choices |= {relative_path(path, here): [path] for path in paths}
        choices |= {name: [name] for name in PRIMITIVES}
        for label, models in choices.items():
            was_clicked, _ = imgui.selectable(label)
            if was_clicked:
                self._context.defer(partial(self.add, models))
        _close_on_escape()
        imgui.end_combo()

    def _draw_piece(self, index: int, piece: TilePiece) -> None:
        left, top = imgui.get_cursor_screen_pos()
        right = left + _PICTURE_PIXELS
        bottom = top + _PICTURE_PIXELS + _LABEL_PIXELS
        is_chosen = index == self.chosen
        was_clicked, _ = imgui.selectable(f"###{index}", is_chosen, size=(_PICTURE_PIXELS, bottom - top))
        if was_clicked:
            self.chosen = index
        if not imgui.is_item_visible():
            return
        model = piece.model.file if isinstance(piece.model, ModelFile) else piece.model
        file = os.fspath(model) if isinstance(model, str | os.PathLike) else ""
        if imgui.is_item_hovered():
            low, high = piece_bounds(piece)
            size = " x ".join(f"{side:.3g}" for side in high - low)
            imgui.set_item_tooltip(f"{index}: {Path(file).name}\n{size} m\nRight click for its settings")
        canvas = imgui.get_window_draw_list()
        if file and (thumbnail := self._context.thumbnail(file if file in PRIMITIVES else Path(file))):
            canvas.add_image(thumbnail, (left, top), (right, top + _PICTURE_PIXELS))
        canvas.push_clip_rect((left, top), (right + _GAP / 2, bottom), True)
        canvas.add_text((left, top + _PICTURE_PIXELS), colors.packed("white"), Path(file).stem)
        canvas.pop_clip_rect()
        if is_chosen:
            canvas.add_rect((left, top), (right, top + _PICTURE_PIXELS), colors.packed(colors.SELECTED))
        if imgui.begin_popup_context_item():
            self._draw_settings(index, piece)
            _close_on_escape()
            imgui.end_popup()

    def _draw_settings(self, index: int, piece: TilePiece) -> None:
        defer = self._context.defer
        for form in _SOLID_FORMS:
            if _menu_item(f"Solid: {form}", piece.solid == form):
                defer(partial(self.change, index, solid=form))
        imgui.separator()
        if _menu_item("Casts shadows", piece.shadows):
            defer(partial(self.change, index, shadows=not piece.shadows))
        if _menu_item("Remove it, and its cells", False):
            defer(partial(self.remove, index))


def _as_piece(item: KitItem) -> TilePiece:
    return item if isinstance(item, TilePiece) else TilePiece(item)


def _close_on_escape() -> None:
    if imgui.is_key_pressed(imgui.Key.KEY_ESCAPE):
        imgui.close_current_popup()


def _menu_item(label: str, is_checked: bool) -> bool:
    was_clicked, _ = imgui.menu_item(label, "", is_checked)
    return was_clicked


def _models_by_folder(top: Path) -> dict[Path, list[Path]]:
    models = defaultdict(list)
    for path in files_under(top):
        if path.suffix.lower() in SUFFIXES:
            models[path.parent].append(path)
    return models
