"""The entity tree on the left: the inspector's, in the file's order, with rows to rename and to drag."""

from functools import partial

import numpy as np
from slimgui import imgui

from engine import World
from engine.maths.vec import Array
from engine.tools.editor import colors
from engine.tools.editor.actions import Defer, UserAction
from engine.tools.editor.document import Revision
from engine.tools.editor.session import EditSession
from engine.tools.inspector import EntityTree

_PAYLOAD = "entities"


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
        if session.selection and session.selection[-1] != self._revealed:
            self.reveal(session.world, preview.ids[session.selection[-1]])
        clicked = self.draw(session.world, set(preview.entities_of(session.selection)))
        self._accept_drop(parent=None)  # the last item is the list itself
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
        was_clicked, _ = imgui.selectable(f"###{entity}", is_selected)
        color = imgui.color_convert_float4_to_u32(self._color_of(key))
        imgui.get_window_draw_list().add_text(corner, color, key.removeprefix(f"{preview.owners[key]}/"))
        if imgui.is_item_hovered() and imgui.is_mouse_double_clicked(imgui.MouseButton.LEFT):
            self._defer(self._on_double_click)
        self._offer_drag(key, is_selected)
        self._accept_drop(parent=key)
        return was_clicked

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
