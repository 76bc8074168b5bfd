"""The inspector's tree, in the file's order, with rows that are renamed and dragged."""

from collections.abc import Callable
from functools import partial

import numpy as np
from slimgui import imgui

from engine.ecs.world import World
from engine.maths.vec import Array
from engine.tools.editor.edits import Edits
from engine.tools.inspector.tree import Tree

INSTANCE, PART, WRONG = (0.55, 0.78, 1.0, 1.0), (0.5, 0.62, 0.78, 1.0), (1.0, 0.5, 0.45, 1.0)
DeferredCall = Callable[[Callable[[], object]], object]
"""Takes an action, to run once the panels have been drawn."""


class Outline(Tree):
    def __init__(self, edits: Edits, later: DeferredCall, on_open: Callable[[], object]) -> None:
        super().__init__()
        self._edits, self._later, self._on_open = edits, later, on_open
        self._renaming: str | None = None
        self._is_new_name, self._typed = False, ""
        self._carried: list[str] = []
        self._shown: list[str] = []
        self._ranks: tuple[object, dict[str, int]] = None, {}

    def rename(self) -> None:
        if self._edits.selection:
            self._renaming = self._typed = self._edits.selection[-1]
            self._is_new_name, self._shown = True, []

    def show(self) -> None:
        edits, stage, io = self._edits, self._edits.stage, imgui.get_io()
        if edits.selection[-1:] != self._shown[-1:] and edits.selection:
            self.reveal(edits.world, stage.ids[edits.selection[-1]])
        key = stage.keys.get(self.draw(edits.world, {stage.ids[each] for each in edits.selection}) or 0)
        if imgui.begin_drag_drop_target():  # the list itself
            self._take_drop(None)
        if key and io.key_shift and edits.selection:
            between = self.between(stage.ids[edits.selection[-1]], stage.ids[key])
            edits.select([*edits.selection, *(stage.keys[each] for each in between if each in stage.keys)])
        elif key and io.key_ctrl:
            edits.select(
                [each for each in edits.selection if each != key] + [key] * (key not in edits.selection)
            )
        elif key:
            edits.select([key])
        self._shown = edits.selection

    def ordered(self, entities: Array) -> Array:
        document, keys = self._edits.document, self._edits.stage.keys
        if self._ranks[0] is not document.now:
            self._ranks = document.now, {name: rank for rank, name in enumerate(document.now.entities)}
        ranks = [self._ranks[1].get(keys.get(each, ""), -1) for each in entities.tolist()]
        return entities[np.argsort(ranks, kind="stable")]

    def row(self, world: World, entity: int, is_selected: bool) -> bool:
        stage = self._edits.stage
        if (key := stage.keys.get(entity)) is None:
            imgui.text_disabled(f"{world.name_of(entity) or entity} (made by code)")
            return False
        if key == self._renaming:
            self._name_field(key)
            return False
        owner, (x, y) = stage.owners[key], imgui.get_cursor_screen_pos()
        clicked = imgui.selectable(f"###{entity}", is_selected)[0]
        plain = INSTANCE if stage.is_instance(owner) else (1.0, 1.0, 1.0, 1.0)
        color = imgui.color_convert_float4_to_u32(
            PART if owner != key else WRONG if key in stage.problems else plain
        )
        imgui.get_window_draw_list().add_text((x, y), color, key.removeprefix(f"{owner}/"))
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT):
            self._later(self._on_open)
        if imgui.begin_drag_drop_source():
            self._carried = self._edits.selection if is_selected else [key]
            imgui.set_drag_drop_payload("entities", b"1")
            imgui.text(key if len(self._carried) == 1 else f"{len(self._carried)} entities")
            imgui.end_drag_drop_source()
        if imgui.begin_drag_drop_target():
            self._take_drop(key)
        return clicked

    def _take_drop(self, parent: str | None) -> None:
        if imgui.accept_drag_drop_payload("entities"):
            self._later(partial(self._edits.reparent, self._carried, parent))
            self._later(partial(self._edits.select, self._carried))
            self._later(partial(setattr, self, "_shown", []))
        imgui.end_drag_drop_target()

    def _name_field(self, key: str) -> None:
        if self._is_new_name:
            imgui.set_keyboard_focus_here()
        imgui.set_next_item_width(-1)
        self._is_new_name = False
        self._typed = imgui.input_text("##name", self._typed, imgui.InputTextFlags.AUTO_SELECT_ALL)[1]
        if imgui.is_item_deactivated():
            self._renaming = None
            self._later(partial(self._edits.rename, key, self._typed))
