"""The line at the foot of the window."""

from collections.abc import Sequence

from slimgui import imgui

from engine.tools.editor import colors
from engine.tools.editor.actions import Defer
from engine.tools.editor.session import EditSession
from engine.tools.editor.viewport_tool import StatusNotice

_MAX_PROBLEMS_IN_TOOLTIP = 30
_NOTICE_SPACING = 16


class StatusBar:
    """It shows the latest message, or else the scene's first mistake, or else a hint."""

    def __init__(self, session: EditSession) -> None:
        self.message = ""
        self._is_error = False
        self._session = session

    def show_message(self, message: str) -> None:
        self.message = message
        self._is_error = False

    def show_error(self, error: Exception | str) -> None:
        self.message = str(error)
        self._is_error = True

    def clear(self) -> None:
        self.message = ""

    def draw(self, tool_hint: str, notices: Sequence[StatusNotice], defer: Defer) -> None:
        """The tools' notices go at the right, and the rest is cut short of them."""
        right = imgui.get_window_width()
        for notice in notices:
            right = _draw_notice(notice, right, defer)
        left, top = imgui.get_window_pos()
        imgui.push_clip_rect((left, top), (left + right, top + imgui.get_window_height()), True)
        self._draw_line(tool_hint)
        imgui.pop_clip_rect()

    def _draw_line(self, tool_hint: str) -> None:
        imgui.set_cursor_pos((8, 5))
        if self.message:
            first_line = self.message.partition("\n")[0]
            imgui.text_colored(colors.ERROR_TEXT if self._is_error else colors.PLAIN_TEXT, first_line)
            imgui.set_item_tooltip(self.message)
        elif self._session.preview.problems:
            self._draw_problems(self._session.preview.all_problems())
        elif tool_hint:
            imgui.text_colored(colors.SHORTCUT_TEXT, tool_hint)
        else:
            self._draw_hint()

    def _draw_problems(self, problems: list[str]) -> None:
        summary = problems[0]
        if len(problems) > 1:
            summary += f" (and {len(problems) - 1} more)"
        imgui.text_colored(colors.ERROR_TEXT, summary)
        imgui.set_item_tooltip("\n".join(problems[:_MAX_PROBLEMS_IN_TOOLTIP]))

    def _draw_hint(self) -> None:
        document = self._session.document
        hint = "F1 lists the shortcuts."
        if document.undo_stack:
            hint += f" Ctrl+Z undoes: {document.current.label}"
        imgui.text_disabled(hint)


def _draw_notice(notice: StatusNotice, right: float, defer: Defer) -> float:
    """Draw it so that it ends at `right`, and return where the next one may end."""
    width, _ = imgui.calc_text_size(notice.text + notice.button)
    left = right - width - _NOTICE_SPACING * (2 if notice.button else 1)
    imgui.set_cursor_pos((left, 5))
    imgui.text_colored(colors.SHORTCUT_TEXT, notice.text)
    if notice.button:
        imgui.same_line()
        if imgui.small_button(notice.button):
            defer(notice.action)
    return left - _NOTICE_SPACING
