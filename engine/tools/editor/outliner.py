"""The entity tree on the left: the inspector's, in the file's order, with rows to rename and to drag."""

from functools import partial
from typing import TypeAlias

import numpy as np
from slimgui import imgui

from engine import World
from engine.maths.vec import Array
from engine.tools.editor import colors
from engine.tools.editor.actions import Defer, UserAction
from engine.tools.editor.document import Revision
from engine.tools.editor.overlays import Pixel
from engine.tools.editor.session import EditSession
from engine.tools.inspector import EntityTree

_PAYLOAD = "entities"
_SWITCH_WIDTH = 15
_OFF_ALPHA = 0.22
_INHERITED_ALPHA = 0.55
_HIDDEN_TEXT_ALPHA = 0.45

_Strokes: TypeAlias = list[list[Pixel]]
"""Polylines, in pixels from the middle of a switch."""
_OPEN_EYE: _Strokes = [
    [(-6, 0), (-2, -3.5), (2, -3.5), (6, 0), (2, 3.5), (-2, 3.5), (-6, 0)],
    [(0, -1.5), (0, 1.5)],
]
_CROSSED_EYE: _Strokes = [_OPEN_EYE[0], [(-5, 5), (5, -5)]]
_LOCK_BODY: list[Pixel] = [(-4, -1), (4, -1), (4, 5), (-4, 5), (-4, -1)]
_OPEN_LOCK: _Strokes = [_LOCK_BODY, [(-2.5, -1), (-2.5, -5.5), (2.5, -5.5), (2.5, -4)]]
_SHUT_LOCK: _Strokes = [_LOCK_BODY, [(-2.5, -1), (-2.5, -5), (2.5, -5), (2.5, -1)], [(0, 1), (0, 3.5)]]


class Outliner(EntityTree):
    """Dragging rows onto another makes that their parent, and onto the empty space, leaves them none."""

    def __init__(self, session: EditSession, defer: Defer, on_double_click: UserAction) -> None:
        super().__init__()
        self._session = session
        self._defer = defer
        self._on_double_click = on_double_click
        self._revealed: str | None = None
        """The selected key that the list last showed. When another is selected, it scrolls to that."""
        self._dragged: list[str] = []
        self._renaming: str | None = None
        self._typed_name = ""
        self._name_field_needs_focus = False
        self._file_order: dict[str, int] = {}
        self._ordered_revision: Revision | None = None

    def start_renaming(self) -> None:
        """Turn the row of the last selected entity into a text field."""
        if self._session.selection:
            self._renaming = self._session.selection[-1]
            self._typed_name = self._renaming
            self._name_field_needs_focus = True
            self._reveal_again()

    def show(self) -> None:
        session = self._session
        preview = session.preview
        # Which rows are open is kept by key, since a rename or a change of code makes new entities.
        self.expanded = {entity for entity in self.expanded if entity not in preview.keys}
        self.expanded.update(preview.entities_of(session.marks.expanded))
        if session.selection and session.selection[-1] != self._revealed:
            self.reveal(session.world, preview.ids[session.selection[-1]])
        clicked = self.draw(session.world, set(preview.entities_of(session.selection)))
        self._accept_drop(parent=None)  # the last item is the list itself
        session.marks.expanded = frozenset(preview.keys[each] for each in self.expanded & preview.keys.keys())
        if clicked is not None and clicked in preview.keys:
            self._select(preview.keys[clicked])
        self._revealed = session.selection[-1] if session.selection else None

    def _reveal_again(self) -> None:
        self._revealed = None

    def _select(self, key: str) -> None:
        """Shift adds a range of rows, and Ctrl adds or takes away one."""
        session = self._session
        preview = session.preview
        io = imgui.get_io()
        if io.key_shift and session.selection:
            entities = self.entities_between(preview.ids[session.selection[-1]], preview.ids[key])
            keys = [preview.keys[entity] for entity in entities if entity in preview.keys]
            session.select([*session.selection, *keys])
        elif io.key_ctrl and key in session.selection:
            session.select(other for other in session.selection if other != key)
        elif io.key_ctrl:
            session.select([*session.selection, key])
        else:
            session.select([key])

    def sort_siblings(self, entities: Array) -> Array:
        """Those without a table of their own come first, and then the rest as the file has them."""
        revision = self._session.document.current
        if self._ordered_revision is not revision:
            self._file_order = {name: index for index, name in enumerate(revision.entities)}
            self._ordered_revision = revision
        keys = self._session.preview.keys
        places = [self._file_order.get(keys.get(entity, ""), -1) for entity in entities.tolist()]
        return entities[np.argsort(places, kind="stable")]

    def draw_label(self, world: World, entity: int, is_selected: bool) -> bool:
        preview = self._session.preview
        key = preview.keys.get(entity)
        if key is None:
            imgui.text_disabled(f"{world.name_of(entity) or entity} (made by code)")
            return False
        if key == self._renaming:
            self._draw_name_field(key)
            return False
        # The name is drawn over a blank item, since ImGui would cut a label short at "##".
        corner = imgui.get_cursor_screen_pos()
        width = max(imgui.get_content_region_avail()[0] - 2 * _SWITCH_WIDTH - 4, 1)
        was_clicked, _ = imgui.selectable(f"###{entity}", is_selected, size=(width, 0))
        self._draw_name(key, corner, width)
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT):
            self._defer(self._on_double_click)
        self._offer_drag(key, is_selected)
        self._accept_drop(parent=key)
        self._draw_switches(key, entity)
        return was_clicked

    def _draw_name(self, key: str, corner: Pixel, width: float) -> None:
        session = self._session
        name = key.removeprefix(f"{session.preview.owners[key]}/")
        red, green, blue, alpha = self._color_of(key)
        if session.preview.ids[key] in session.hidden_entities:
            alpha = _HIDDEN_TEXT_ALPHA
        color = imgui.color_convert_float4_to_u32((red, green, blue, alpha))
        left, top = corner
        imgui.push_clip_rect(corner, (left + width, top + imgui.get_text_line_height_with_spacing()), True)
        imgui.get_window_draw_list().add_text(corner, color, name)
        imgui.pop_clip_rect()
        if imgui.calc_text_size(name)[0] > width:
            imgui.set_item_tooltip(name)

    def _draw_switches(self, key: str, entity: int) -> None:
        """The eye and the padlock at the end of a row."""
        session = self._session
        marks = session.marks
        is_hidden = entity in session.hidden_entities
        imgui.same_line(spacing=4)
        eye = _CROSSED_EYE if is_hidden else _OPEN_EYE
        if _draw_switch(f"hide{entity}", eye, is_on=is_hidden, is_own=key in marks.hidden):
            self._defer(partial(session.set_hidden, marks.hidden ^ {key}))
        imgui.set_item_tooltip("Hide it in the editor (H)")
        is_locked = entity in session.locked_entities
        imgui.same_line(spacing=0)
        padlock = _SHUT_LOCK if is_locked else _OPEN_LOCK
        if _draw_switch(f"lock{entity}", padlock, is_on=is_locked, is_own=key in marks.locked):
            self._defer(partial(session.set_locked, marks.locked ^ {key}))
        imgui.set_item_tooltip("Lock it against clicks and drags (L)")

    def _color_of(self, key: str) -> colors.TextColor:
        preview = self._session.preview
        if preview.is_part(key):
            return colors.PART_TEXT
        if key in preview.problems:
            return colors.ERROR_TEXT
        return colors.INSTANCE_TEXT if preview.is_instance(key) else colors.PLAIN_TEXT

    def _offer_drag(self, key: str, is_selected: bool) -> None:
        if imgui.begin_drag_drop_source():
            self._dragged = self._session.selection if is_selected else [key]
            imgui.set_drag_drop_payload(_PAYLOAD, b"1")
            imgui.text(key if len(self._dragged) == 1 else f"{len(self._dragged)} entities")
            imgui.end_drag_drop_source()

    def _accept_drop(self, parent: str | None) -> None:
        """Let rows be dropped on the item that has just been drawn."""
        if not imgui.begin_drag_drop_target():
            return
        if imgui.accept_drag_drop_payload(_PAYLOAD):
            self._defer(partial(self._session.reparent, self._dragged, parent))
            self._defer(partial(self._session.select, self._dragged))
            self._defer(self._reveal_again)
        imgui.end_drag_drop_target()

    def _draw_name_field(self, key: str) -> None:
        if self._name_field_needs_focus:
            imgui.set_keyboard_focus_here()
            self._name_field_needs_focus = False
        imgui.set_next_item_width(-1)
        _, self._typed_name = imgui.input_text(
            "##name", self._typed_name, imgui.InputTextFlags.AUTO_SELECT_ALL
        )
        if imgui.is_item_deactivated():
            self._renaming = None
            self._defer(partial(self._session.rename, key, self._typed_name))


def _draw_switch(name: str, strokes: _Strokes, *, is_on: bool, is_own: bool) -> bool:
    """Return whether it has just been clicked. One that is on only because of an ancestor is fainter."""
    left, top = imgui.get_cursor_screen_pos()
    height = imgui.get_text_line_height()
    was_clicked = imgui.invisible_button(name, (_SWITCH_WIDTH, height))
    if is_own:
        color = colors.packed(colors.SELECTED)
    elif is_on:
        color = colors.packed(colors.SELECTED, _INHERITED_ALPHA)
    else:
        color = colors.packed("white", 1.0 if imgui.is_item_hovered() else _OFF_ALPHA)
    for stroke in strokes:
        points = [(left + _SWITCH_WIDTH / 2 + x, top + height / 2 + y) for x, y in stroke]
        imgui.get_window_draw_list().add_polyline(points, color, imgui.DrawFlags.NONE, 1.2)
    return was_clicked
