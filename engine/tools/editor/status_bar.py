"""The line at the foot of the window."""

from slimgui import imgui

from engine.tools.editor import colors
from engine.tools.editor.session import EditSession

_MAX_PROBLEMS_IN_TOOLTIP = 30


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

    def draw(self) -> None:
        imgui.set_cursor_pos((8, 5))
        if self.message:
            first_line = self.message.partition("\n")[0]
            imgui.text_colored(colors.ERROR_TEXT if self._is_error else colors.PLAIN_TEXT, first_line)
            imgui.set_item_tooltip(self.message)
        elif self._session.preview.problems:
            self._draw_problems(self._session.preview.all_problems())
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
