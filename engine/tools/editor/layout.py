"""The editor's user interface: where each panel goes, the toolbar, and the commands of the menus."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pygame
from slimgui import imgui

from engine.errors import EngineError
from engine.maths.vec import Array
from engine.tools.editor import clipboard, colors
from engine.tools.editor.actions import UserAction
from engine.tools.editor.browser import FILE_PAYLOAD, AssetBrowser
from engine.tools.editor.camera_preview import CameraPreview, align_to_view
from engine.tools.editor.dialogs import DIALOG_FLAGS, Dialogs
from engine.tools.editor.drag import SnapSettings
from engine.tools.editor.handles import Tool
from engine.tools.editor.menus import (
    MenuCommand,
    Menus,
    draw_help,
    draw_menu_bar,
    draw_menu_items,
    run_shortcuts,
    toggle_command,
)
from engine.tools.editor.outliner import Outliner
from engine.tools.editor.overlays import Pixel
from engine.tools.editor.palette import PRESETS, place_file, place_preset
from engine.tools.editor.playing import states_of
from engine.tools.editor.properties import PropertiesPanel
from engine.tools.editor.session import EditSession
from engine.tools.editor.status_bar import StatusBar
from engine.tools.editor.surfaces import drop_to_floor
from engine.tools.editor.tables import value_at
from engine.tools.editor.thumbnails import Thumbnails
from engine.tools.editor.toolbox import TOOL_SHORTCUT, Toolbox
from engine.tools.editor.view_menu import view_commands
from engine.tools.editor.viewport import Viewport
from engine.tools.editor.viewport_tool import ToolContext
from engine.tools.editor.workspace import SceneWorkspace
from engine.tools.inspector import ImguiBackend, Rect, panel

_OUTLINER_WIDTH = 200
_PROPERTIES_WIDTH = 350
_MENU_HEIGHT = 19
_TOOLBAR_HEIGHT = 31
_MIN_BROWSER_HEIGHT = 132
_SPLITTER_HEIGHT = 6
_STATUS_HEIGHT = 24
_MIN_VIEWPORT_SIZE = 16
_DROP_MARGIN = 6
_STATE_LIST_WIDTH = 220
_TOOL_PANEL_SHARE = 0.6
"""How much of the right column an active viewport tool has."""

_CREATE_POPUP = "Create here"

_TITLED = imgui.WindowFlags.NO_COLLAPSE | imgui.WindowFlags.NO_BRING_TO_FRONT_ON_FOCUS
_BARE = (
    _TITLED
    | imgui.WindowFlags.NO_TITLE_BAR
    | imgui.WindowFlags.NO_SCROLLBAR
    | imgui.WindowFlags.NO_SCROLL_WITH_MOUSE
)
_TOOL_SHORTCUTS: dict[Tool, str] = {"select": "Q", "move": "W", "turn": "E", "scale": "R"}


class EditorLayout:
    """The panels of one scene. They don't change it while they draw: they `defer` what the user asks for.

    `parent_scene` is the name of the scene from which this one was opened as a prefab, or else empty.
    """

    def __init__(
        self,
        session: EditSession,
        backend: ImguiBackend,
        play: UserAction,
        open_prefab: Callable[[Path], object],
        parent_scene: str,
    ) -> None:
        self._session = session
        self._backend = backend
        self._play = play
        self._open_prefab = open_prefab
        self._parent_scene = parent_scene
        self._deferred: deque[UserAction] = deque()
        self.shows_help = False
        self.status = StatusBar(session)
        self.dialogs = Dialogs(session, self.defer)
        self.start_state = ""
        """The state in which Play starts the game, or "" to leave that to the game."""
        self._browser_height: float = _MIN_BROWSER_HEIGHT
        self._right_clicked_at: Pixel | None = None
        self._creates_at: Pixel | None = None
        """Where the Create command that is running puts things. None is the middle of the view."""
        self.thumbnails = Thumbnails(session, backend)
        self.browser = AssetBrowser(session.document.path, self.thumbnails, self._defer_placing)
        context = ToolContext(
            session=session,
            defer=self.defer,
            show_message=self.status.show_message,
            snap=SnapSettings(),
            drop_point=self._drop_point,
            thumbnail=self.thumbnails.get,
            dragged_file=lambda: self.browser.dragged_file,
            enter_tool=lambda tool: self.toolbox.enter(tool),
            frame_selection=lambda: self.viewport.frame_selection(),
        )
        self.toolbox = Toolbox(context)
        self.viewport = Viewport(session, self.toolbox, context.snap)
        self.camera_preview = CameraPreview(session, backend, self.viewport.camera, self.defer)
        self.reset_panels()
        self._menus: Menus = {
            "File": self._file_menu(),
            "Edit": self._edit_menu(),
            "Create": self._create_menu(),
            "Tool": self._tool_menu(),
            "View": self._view_menu(),
        }

    def reset_panels(self) -> None:
        """Make the panels that remember things about a world. Call it when the session has a new one."""
        self.toolbox.leave()
        self._outliner = Outliner(self._session, self.defer, on_double_click=self.viewport.frame_selection)
        self._properties = PropertiesPanel(
            self._session, self.defer, self.status.show_error, self._open_prefab
        )

    def defer(self, action: UserAction) -> None:
        """Queue an action for `run_deferred`."""
        self._deferred.append(action)

    def run_deferred(self) -> None:
        """Call it between ImGui's frames."""
        while self._deferred:
            self._run(self._deferred.popleft())
            self._run(self.toolbox.follow_selection)

    def _run(self, action: UserAction) -> None:
        before = self._session.document.current
        old_message = self.status.message
        try:
            action()
        except EngineError as error:
            self.status.show_error(error)
        after = self._session.document.current
        if after is before:
            return
        if self.status.message is old_message:  # it was about an earlier revision
            self.status.clear()
        if value_at(after.data, ("fog",)) != value_at(before.data, ("fog",)):
            self.viewport.shows_fog = True  # whoever edits the fog wants to see it

    # Menus

    def _file_menu(self) -> list[MenuCommand]:
        close_label = f"Back to {self._parent_scene}" if self._parent_scene else "Quit"
        return [
            MenuCommand("Save", self._save, "Ctrl+S"),
            MenuCommand("Play", self._play, "F5, Ctrl+P"),
            MenuCommand(close_label, self.dialogs.ask_to_close, "Ctrl+Q"),
        ]

    def _edit_menu(self) -> list[MenuCommand]:
        """The outliner and the properties are looked up late, since `reset_panels` replaces them."""
        session = self._session
        return [
            MenuCommand("Undo", session.undo, "Ctrl+Z"),
            MenuCommand("Redo", session.redo, "Ctrl+Y, Ctrl+Shift+Z"),
            MenuCommand("Cut", lambda: pygame.scrap.put_text(clipboard.cut(session)), "Ctrl+X"),
            MenuCommand("Copy", lambda: pygame.scrap.put_text(clipboard.copy(session)), "Ctrl+C"),
            MenuCommand("Paste", lambda: clipboard.paste(session, pygame.scrap.get_text()), "Ctrl+V"),
            MenuCommand("Duplicate", lambda: clipboard.duplicate(session), "Ctrl+D"),
            MenuCommand("Delete", session.delete, "Delete"),
            MenuCommand("Rename", lambda: self._outliner.start_renaming(), "F2"),
            MenuCommand("Select all", lambda: session.select(session.document.current.entities), "Ctrl+A"),
            MenuCommand("Select nothing", lambda: session.select(()), "Escape"),
            MenuCommand("Add component", lambda: self._properties.open_add_list(), "Ctrl+Shift+A"),
            MenuCommand("Drop to the floor", lambda: drop_to_floor(session), "Page Down"),
            MenuCommand(
                "Align to the view", partial(align_to_view, session, self.viewport.camera), "Ctrl+Shift+F"
            ),
            MenuCommand("Make a prefab", self.dialogs.ask_for_prefab_name, "Ctrl+G"),
            MenuCommand("Search the assets", self.browser.start_search, "Ctrl+F"),
        ]

    def _create_menu(self) -> list[MenuCommand]:
        commands = [MenuCommand(label, partial(self._create, label)) for label in PRESETS]
        for tool in self.toolbox.tools:
            commands += tool.create_commands()
        return commands

    def _tool_menu(self) -> list[MenuCommand]:
        return [
            *map(self._tool_command, _TOOL_SHORTCUTS),
            MenuCommand("Paint or shape the selection", self.toolbox.enter_next, TOOL_SHORTCUT),
            toggle_command("Local axes", self.viewport, "uses_local_axes", "T"),
            toggle_command("Snap", self.viewport.snap, "on", "Y"),
        ]

    def _tool_command(self, tool: Tool) -> MenuCommand:
        def choose() -> None:
            self.toolbox.leave()
            self.viewport.tool = tool

        return MenuCommand(
            tool.capitalize(), choose, _TOOL_SHORTCUTS[tool], lambda: self.viewport.tool == tool
        )

    def _view_menu(self) -> list[MenuCommand]:
        return [
            *view_commands(self._session, self.viewport),
            toggle_command("Shortcuts", self, "shows_help", "F1"),
        ]

    def _save(self) -> None:
        document = self._session.document
        if document.save():
            self.status.show_message(f"Saved {document.path.name}")

    def _drop_point(self) -> Array:
        return self.viewport.drop_point(self._creates_at)

    def _create(self, label: str) -> None:
        place_preset(self._session, label, self._drop_point())

    def _create_at(self, pixel: Pixel | None, create: UserAction) -> None:
        self._creates_at = pixel
        try:
            create()
        finally:
            self._creates_at = None

    def _defer_placing(self, path: Path, pixel: Pixel | None = None) -> None:
        self.defer(lambda: place_file(self._session, path, self.viewport.drop_point(pixel)))

    # What is remembered

    def workspace(self) -> SceneWorkspace:
        viewport = self.viewport
        camera = viewport.camera
        marks = self._session.marks
        return SceneWorkspace(
            focus=camera.focus.astype(float).tolist(),
            yaw=float(camera.yaw),
            pitch=float(camera.pitch),
            distance=float(camera.distance),
            is_orthographic=camera.is_orthographic,
            hidden=sorted(marks.hidden),
            locked=sorted(marks.locked),
            expanded=sorted(marks.expanded),
            shows_grid=viewport.shows_grid,
            shows_navigation=viewport.shows_navigation,
            shows_particles=viewport.shows_particles,
            browser_height=float(self._browser_height),
            start_state=self.start_state,
        )

    def restore(self, workspace: SceneWorkspace) -> None:
        """With no camera to go back to, it frames the scene."""
        viewport = self.viewport
        self._session.marks.expanded = frozenset(workspace.expanded)
        self._session.set_hidden(workspace.hidden)
        self._session.set_locked(workspace.locked)
        viewport.shows_grid = workspace.shows_grid
        viewport.shows_navigation = workspace.shows_navigation
        viewport.shows_particles = workspace.shows_particles
        self._browser_height = max(workspace.browser_height, _MIN_BROWSER_HEIGHT)
        self.start_state = workspace.start_state
        if workspace.distance <= 0:
            viewport.frame_selection()
            return
        camera = viewport.camera
        camera.focus = np.array(workspace.focus)
        camera.yaw = workspace.yaw
        camera.pitch = workspace.pitch
        camera.distance = workspace.distance
        camera.is_orthographic = workspace.is_orthographic

    # Drawing

    def draw(self, size: tuple[int, int], seconds: float) -> None:
        """Call it inside one of ImGui's frames."""
        menus = self._menus
        if self.toolbox.active:
            menus = menus | {self.toolbox.active.label: list(self.toolbox.commands())}
        if self._accepts_shortcuts():
            run_shortcuts(menus, self.defer)
        # All the edits from one drag of a slider make one undo step.
        if not imgui.is_any_item_active():
            self._session.gesture = None
        elif self._session.gesture is None:
            self._session.gesture = object()
        draw_menu_bar(menus, self.defer)
        self._draw_panels(size, seconds)
        center = (size[0] / 2, size[1] / 2)
        if self.shows_help:
            imgui.set_next_window_pos(center, pivot=(0.5, 0.5))
            _, self.shows_help = imgui.begin("Shortcuts", True, DIALOG_FLAGS)
            draw_help(menus)
            imgui.end()
        self.dialogs.draw(center)

    def _accepts_shortcuts(self) -> bool:
        if self._backend.wants_text or imgui.is_any_item_active() or self.viewport.is_busy:
            return False
        return not imgui.is_popup_open("", imgui.PopupFlags.ANY_POPUP)

    def _draw_panels(self, size: tuple[int, int], seconds: float) -> None:
        width, height = size
        top = _MENU_HEIGHT + _TOOLBAR_HEIGHT
        column_height = max(height - top - _STATUS_HEIGHT, _MIN_BROWSER_HEIGHT + _MIN_VIEWPORT_SIZE)
        browser_height = round(min(self._browser_height, column_height - _MIN_VIEWPORT_SIZE))
        scene_width = max(width - _OUTLINER_WIDTH - _PROPERTIES_WIDTH, _MIN_VIEWPORT_SIZE)
        scene = Rect(_OUTLINER_WIDTH, top, scene_width, column_height - browser_height)
        self.viewport.rect = scene
        with panel("Tools", Rect(0, _MENU_HEIGHT, width, _TOOLBAR_HEIGHT), _BARE):
            self._draw_toolbar()
        with panel("Scene", scene, _BARE | imgui.WindowFlags.NO_BACKGROUND):
            self._draw_scene(seconds)
            self._draw_create_popup()
        with panel("Entities", Rect(0, top, _OUTLINER_WIDTH, column_height), _TITLED):
            self._outliner.show()
        self._run(self.toolbox.follow_selection)  # a click may have selected something else
        self._draw_right_column(Rect(scene.left + scene.width, top, _PROPERTIES_WIDTH, column_height))
        browser = Rect(scene.left, scene.top + scene.height, scene.width, browser_height)
        with panel("Models and prefabs", browser, _BARE):
            self._draw_splitter(browser)
            self.browser.show()
        with panel("Status", Rect(0, top + column_height, width, _STATUS_HEIGHT), _BARE):
            self._run(self._draw_status)

    def _draw_splitter(self, browser: Rect) -> None:
        """Dragging the browser's top edge changes its height."""
        imgui.set_cursor_pos((0, 0))
        imgui.invisible_button("splitter", (browser.width, _SPLITTER_HEIGHT))
        if imgui.is_item_active():
            _, pointer_y = imgui.get_mouse_pos()
            self._browser_height = max(browser.top + browser.height - pointer_y, _MIN_BROWSER_HEIGHT)
        is_lit = imgui.is_item_active() or imgui.is_item_hovered()
        middle = browser.left + browser.width / 2
        grip = (middle - 20, browser.top + 2), (middle + 20, browser.top + 4)
        imgui.get_window_draw_list().add_rect_filled(*grip, colors.packed("white", 0.9 if is_lit else 0.3))
        imgui.set_cursor_pos((8, _SPLITTER_HEIGHT))

    def _draw_right_column(self, column: Rect) -> None:
        tool = self.toolbox.active
        if tool:
            height = round(column.height * _TOOL_PANEL_SHARE)
            with panel(f"{tool.label}###tool", column._replace(height=height), _TITLED):
                self._run(tool.draw_panel)
            column = column._replace(top=column.top + height, height=column.height - height)
        with panel("Selection", column, _TITLED):
            self._properties.show()

    def _draw_status(self) -> None:
        tool = self.toolbox.active
        self.status.draw(tool.hint if tool else "", self.toolbox.notices(), self.defer)

    def _draw_toolbar(self) -> None:
        viewport = self.viewport
        snap = viewport.snap
        imgui.set_cursor_pos((8, 6))
        if imgui.button("Play", (70, 0)):
            self.defer(self._play)
        for tool in _TOOL_SHORTCUTS:
            imgui.same_line(spacing=16)
            if imgui.radio_button(tool, viewport.tool == tool):
                self.defer(self._tool_command(tool).action)
        imgui.same_line(spacing=32)
        _, viewport.uses_local_axes = imgui.checkbox("local", viewport.uses_local_axes)
        imgui.same_line(spacing=16)
        _, snap.on = imgui.checkbox("snap", snap.on)
        snap.metres = _edit_snap_step("metres", snap.metres, "%.3g m")
        snap.degrees = _edit_snap_step("degrees", snap.degrees, "%.3g°")
        snap.factor = _edit_snap_step("factor", snap.factor, "× %.3g")
        imgui.same_line(spacing=32)
        if imgui.button("Save*" if self._session.document.is_unsaved else "Save", (70, 0)):
            self.defer(self._save)
        imgui.same_line()
        if self._parent_scene and imgui.button(f"Back to {self._parent_scene}"):
            self.dialogs.ask_to_close()
        self._draw_start_state()

    def _draw_start_state(self) -> None:
        """Only a game that has states gets this list."""
        states = states_of(self._session.world)
        if not states:
            return
        labels = {"": "Play from the game's start"} | {state: f"Play from {state!r}" for state in states}
        imgui.same_line(spacing=16)
        imgui.set_next_item_width(_STATE_LIST_WIDTH)
        if imgui.begin_combo("##start state", labels.get(self.start_state, labels[""])):
            for state, label in labels.items():
                was_clicked, _ = imgui.selectable(label, state == self.start_state)
                if was_clicked:
                    self.start_state = state
            imgui.end_combo()

    def _draw_scene(self, seconds: float) -> None:
        if imgui.get_drag_drop_payload():
            self._accept_dropped_file()
        self.camera_preview.draw(self.viewport.rect)
        self._run(partial(self.viewport.update, seconds))

    def _draw_create_popup(self) -> None:
        """A right click in the scene opens the Create menu, for that spot."""

        def defer_at_click(create: UserAction) -> None:
            self.defer(partial(self._create_at, self._right_clicked_at, create))

        if pixel := self.viewport.take_right_click():
            self._right_clicked_at = pixel
            imgui.open_popup(_CREATE_POPUP)
        if imgui.begin_popup(_CREATE_POPUP):
            imgui.text_disabled(_CREATE_POPUP)
            draw_menu_items(self._menus["Create"], defer_at_click)
            imgui.end_popup()

    def _accept_dropped_file(self) -> None:
        """ImGui drops only onto an item, so an invisible one covers the viewport during a drag."""
        rect = self.viewport.rect
        imgui.set_cursor_screen_pos((rect.left + _DROP_MARGIN, rect.top + _DROP_MARGIN))
        imgui.dummy((rect.width - 2 * _DROP_MARGIN, rect.height - 2 * _DROP_MARGIN))
        if imgui.begin_drag_drop_target():
            if imgui.accept_drag_drop_payload(FILE_PAYLOAD):
                self._defer_placing(self.browser.dragged_file, imgui.get_mouse_pos())
            imgui.end_drag_drop_target()


def _edit_snap_step(name: str, step: float, number_format: str) -> float:
    imgui.same_line()
    imgui.set_next_item_width(60)
    changed, new_step = imgui.drag_float(f"##{name}", step, 0.01, 0.001, 1000, number_format)
    return round(new_step, 4) if changed else step
