"""The list of viewport tools, and which of them is active."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from slimgui import imgui

from engine.errors import EngineError
from engine.tools.editor import colors
from engine.tools.editor.menus import MenuCommand
from engine.tools.editor.probe_tool import ProbeTool
from engine.tools.editor.spline_tool import SplineTool
from engine.tools.editor.terrain_tool import TerrainTool
from engine.tools.editor.tile_tool import TileTool
from engine.tools.editor.viewport_tool import StatusNotice, ToolCanvas, ToolContext, ToolPointer, ViewportTool

TOOLS: list[type[ViewportTool]] = [
    # One a line, in the order of their buttons.
    ProbeTool,
    SplineTool,
    TerrainTool,
    TileTool,
]
TOOL_SHORTCUT = "B"

_BUTTON_HEIGHT = 28
_BUTTON_MARGIN = 8


class Toolbox:
    """One of each tool. At most one is active, and only while its entity is the last one selected."""

    def __init__(self, context: ToolContext) -> None:
        self.tools = [cls(context) for cls in TOOLS]
        self.active: ViewportTool | None = None
        self._session = context.session
        self._defer = context.defer

    def offered(self) -> list[ViewportTool]:
        session = self._session
        if not session.selection:
            return []
        entity = session.preview.ids[session.selection[-1]]
        if not session.is_reachable(entity):
            return []
        return [tool for tool in self.tools if session.world.has(entity, tool.component)]

    def enter(self, tool: ViewportTool) -> None:
        self.leave()
        if tool in self.offered():
            tool.key = self._session.selection[-1]
            tool.enter()
            self.active = tool

    def leave(self) -> None:
        tool = self.active
        self.active = None
        if tool:
            tool.leave()

    def enter_next(self) -> None:
        """Enter the first tool on offer, or the one after the active one. After the last, leave."""
        offered = self.offered()
        if not offered:
            raise EngineError(self._why_none_is_offered())
        index = offered.index(self.active) + 1 if self.active in offered else 0
        if index < len(offered):
            self.enter(offered[index])
        else:
            self.leave()

    def _why_none_is_offered(self) -> str:
        session = self._session
        for key in session.selection[-1:]:
            entity = session.preview.ids[key]
            if entity in session.locked_entities:
                return f"{key} is locked: click its padlock in the tree, or press Alt+L to unlock everything"
            if entity in session.hidden_entities:
                return f"{key} is hidden: click its eye in the tree, or press Alt+H to show everything"
        names = ", ".join(tool.component.__name__ for tool in self.tools)
        return f"to paint or shape, select an entity that has one of these: {names}"

    def follow_selection(self) -> None:
        """The active tool goes on to a newly selected entity if that has its component, or else ends."""
        for asking in self.tools:
            if asking.wants_to_enter:
                asking.wants_to_enter = False
                self.enter(asking)
        tool = self.active
        if tool and (tool not in self.offered() or tool.key != self._session.selection[-1]):
            self.enter(tool)

    def commands(self) -> Sequence[MenuCommand]:
        """The active tool's keys."""
        if self.active is None:
            return ()
        return [*self.active.commands(), MenuCommand("Done", self.leave, "Escape")]

    def notices(self) -> list[StatusNotice]:
        return [notice for tool in self.tools if (notice := tool.notice())]

    def work(self) -> bool:
        """Give each tool its turn. Return whether any has more to do."""
        have_more = [tool.work() for tool in self.tools]
        return any(have_more)

    def end_stroke(self, pointer: ToolPointer | None) -> None:
        """With no pointer, it is cancelled. What a stroke drew and didn't commit leaves the preview."""
        tool = self.active
        if tool is None:
            return
        document = self._session.document
        before = document.current
        try:
            if pointer is None:
                tool.cancel()
            else:
                tool.release(pointer)
        finally:
            if document.current is before:
                self._session.preview.rebuild(before, tool.key)

    def draw_overlays(self, canvas: ToolCanvas) -> None:
        for tool in self.tools:
            tool.draw_always(canvas)
        if self.active:
            self.active.draw(canvas)

    def as_drawn(self) -> AbstractContextManager[None]:
        """The scene is rendered inside this."""
        return self.active.as_drawn() if self.active and self.active in self.offered() else nullcontext()

    def draw_buttons(self) -> None:
        """Draw them in the top left corner of the present ImGui window."""
        for index, tool in enumerate(self.offered()):
            if index:
                imgui.same_line()
            else:
                imgui.set_cursor_pos((_BUTTON_MARGIN, _BUTTON_MARGIN))
            is_active = tool is self.active
            label = f"{tool.label}: done (Esc)" if is_active else f"{tool.label} ({TOOL_SHORTCUT})"
            imgui.push_style_color(imgui.Col.BUTTON, colors.ACTIVE_BUTTON if is_active else colors.BUTTON)
            if imgui.button(f"  {label}  ###{tool.label}", (0, _BUTTON_HEIGHT)):
                self._defer(self.leave if is_active else partial(self.enter, tool))
            imgui.pop_style_color()
