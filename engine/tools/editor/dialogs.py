"""The questions that the editor asks: a prefab's name, whether to save, and which version of a file wins."""

import enum
from functools import partial

from slimgui import imgui

from engine.errors import require
from engine.tools.editor.actions import Defer, UserAction
from engine.tools.editor.prefabs import make_prefab
from engine.tools.editor.session import EditSession

DIALOG_FLAGS = imgui.WindowFlags.ALWAYS_AUTO_RESIZE | imgui.WindowFlags.NO_COLLAPSE


class _Dialog(enum.Enum):
    """Each value is the dialog's title."""

    MAKE_PREFAB = "Make a prefab"
    UNSAVED_CHANGES = "Unsaved changes"
    CONFLICT = "Changed on disk"


class Dialogs:
    """At most one is open. In each, Return gives the first answer and Escape cancels."""

    def __init__(self, session: EditSession, defer: Defer) -> None:
        self.may_close = False
        """Whether the user has asked to close the scene, and nothing is left to ask about it."""
        self._session = session
        self._document = session.document
        self._defer = defer
        self._open: _Dialog | None = None
        self._prefab_name = ""

    def ask_to_close(self) -> None:
        self._open = _Dialog.UNSAVED_CHANGES
        self.may_close = not self._document.is_unsaved

    def ask_for_prefab_name(self) -> None:
        require(self._session.selection, "select something first")
        self._open = _Dialog.MAKE_PREFAB
        self._prefab_name = self._session.selection[-1]

    def draw(self, center: tuple[float, float]) -> None:
        if self._document.in_conflict:
            self._open = _Dialog.CONFLICT
        if self._open is None or self.may_close:
            return
        title = self._open.value
        if not imgui.is_popup_open(title):
            imgui.open_popup(title)
        imgui.set_next_window_pos(center, pivot=(0.5, 0.5))
        is_shown, _ = imgui.begin_popup_modal(title, flags=DIALOG_FLAGS)
        if not is_shown:
            return
        if self._open is _Dialog.MAKE_PREFAB:
            self._draw_make_prefab()
        elif self._open is _Dialog.UNSAVED_CHANGES:
            self._draw_unsaved_changes()
        else:
            self._draw_conflict()
        imgui.end_popup()

    def _draw_make_prefab(self) -> None:
        if imgui.is_window_appearing():
            imgui.set_keyboard_focus_here()
        flags = imgui.InputTextFlags.AUTO_SELECT_ALL
        _, self._prefab_name = imgui.input_text(".toml", self._prefab_name, flags)
        self._draw_answers({"Make": partial(make_prefab, self._session, self._prefab_name)})

    def _draw_unsaved_changes(self) -> None:
        imgui.text(f"Save {self._document.path.name} before closing?")
        self._draw_answers({"Save": self._save_and_close, "Don't save": self._close_without_saving})

    def _draw_conflict(self) -> None:
        imgui.text(
            f"{self._document.conflicting_file.name} on disk is no longer the file that you were editing."
        )
        imgui.text_disabled("After loading it, Ctrl+Z brings yours back.")
        overwrite = partial(self._document.save, overwrite=True)
        self._draw_answers({"Load the file": self._load_file, "Save mine over it": overwrite})

    def _draw_answers(self, answers: dict[str, UserAction]) -> None:
        """A button for each answer, and then one that cancels."""
        for index, (label, action) in enumerate(answers.items()):
            is_default = index == 0
            if imgui.button(label) or (is_default and imgui.is_key_pressed(imgui.Key.KEY_ENTER, False)):
                self._dismiss()
                self._defer(action)
            imgui.same_line()
        if imgui.button("Cancel") or imgui.is_key_pressed(imgui.Key.KEY_ESCAPE, False):
            self._dismiss()

    def _dismiss(self) -> None:
        self._open = None
        self._document.in_conflict = False
        imgui.close_current_popup()

    def _save_and_close(self) -> None:
        self.may_close = self._document.save()

    def _close_without_saving(self) -> None:
        self._document.discard_autosave()
        self.may_close = True

    def _load_file(self) -> None:
        self._document.reload()
        self._session.refresh()
