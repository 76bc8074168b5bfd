"""The editor's panels and menus, laid out in the window."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pygame
from slimgui import imgui

from engine.errors import EngineError
from engine.tools.editor import copies
from engine.tools.editor.browser import Browser
from engine.tools.editor.change import value_at
from engine.tools.editor.commands import Command, Menus, show_help, show_menus, take_shortcuts
from engine.tools.editor.edits import Edits
from engine.tools.editor.handles import Tool
from engine.tools.editor.outline import WRONG, Outline
from engine.tools.editor.palette import THINGS, place_file, place_thing
from engine.tools.editor.prefabs import make_prefab
from engine.tools.editor.properties import Properties
from engine.tools.editor.surfaces import drop_to_floor
from engine.tools.editor.viewport import Viewport
from engine.tools.inspector.backend import Backend
from engine.tools.inspector.panels import panel

LEFT, RIGHT, MENU, TOOLS, FILES, STATUS = 200, 350, 19, 31, 132, 24
_FLAGS = imgui.WindowFlags
_FIXED = _FLAGS.NO_COLLAPSE | _FLAGS.NO_BRING_TO_FRONT_ON_FOCUS
_BARE = _FIXED | _FLAGS.NO_TITLE_BAR | _FLAGS.NO_SCROLLBAR | _FLAGS.NO_SCROLL_WITH_MOUSE
_TOOLS: dict[Tool, str] = {"select": "Q", "move": "W", "turn": "E", "scale": "R"}
_SIDES = {"Front": ("1", 0.0, 0.0), "Right": ("3", math.pi / 2, 0.0), "Top": ("7", 0.0, -math.pi / 2)}


class Desk:
    """Actions wait until the panels have been drawn, so that none draws from a scene that is half changed."""

    def __init__(
        self,
        edits: Edits,
        backend: Backend,
        play: Callable[[], object],
        open_prefab: Callable[[Path], object],
        above: str,
    ) -> None:
        """`above` names the scene from which this one was opened as a prefab."""
        self._open_prefab, self._above = open_prefab, above
        self.viewport, self.is_done, self.message, self._is_error = Viewport(edits), False, "", False
        self._edits, self._backend, self._play = edits, backend, play
        self._waiting: list[Callable[[], object]] = []
        self._question, self._prefab_name, self._helping = "", "", False
        self.browser = Browser(edits, backend, lambda path: self.later(partial(self._place, path, None)))
        self.renew()
        self._menus = self._commands()

    def renew(self) -> None:
        """For a new world."""
        self._outline = Outline(self._edits, self.later, self.viewport.frame)
        self._properties = Properties(self._edits, self.later, self.refuse, self._open_prefab)

    def later(self, action: Callable[[], object]) -> None:
        self._waiting.append(action)

    def say(self, message: str) -> None:
        self.message, self._is_error = message, False

    def refuse(self, error: Exception | str) -> None:
        self.message, self._is_error = str(error), True

    def ask_to_close(self) -> None:
        self._question, self.is_done = "Unsaved changes", not self._edits.document.is_unsaved

    def act(self) -> None:
        while self._waiting:
            before, said = self._edits.document.now, self.message
            try:
                self._waiting.pop(0)()
            except EngineError as error:
                self.refuse(error)
            if (now := self._edits.document.now) is not before:
                self.message = "" if self.message is said else self.message
                self.viewport.shows_fog |= value_at(now.data, ("fog",)) != value_at(before.data, ("fog",))

    def _commands(self) -> Menus:
        edits, port = self._edits, self.viewport

        def switch(label: str, owner: object, name: str, keys: str = "") -> Command:
            return Command(
                label,
                lambda: setattr(owner, name, not getattr(owner, name)),
                keys,
                lambda: getattr(owner, name),
            )

        def tool(name: Tool) -> Command:
            return Command(
                name.capitalize(),
                partial(setattr, port, "tool", name),
                _TOOLS[name],
                lambda: port.tool == name,
            )

        return {
            "File": [
                Command("Save", self._save, "Ctrl+S"),
                Command("Play", self._play, "F5, Ctrl+P"),
                Command(f"Back to {self._above}" if self._above else "Quit", self.ask_to_close, "Ctrl+Q"),
            ],
            "Edit": [
                Command("Undo", edits.undo, "Ctrl+Z"),
                Command("Redo", edits.redo, "Ctrl+Y, Ctrl+Shift+Z"),
                Command("Cut", lambda: pygame.scrap.put_text(copies.cut(edits)), "Ctrl+X"),
                Command("Copy", self._copy, "Ctrl+C"),
                Command("Paste", lambda: copies.paste(edits, pygame.scrap.get_text()), "Ctrl+V"),
                Command("Duplicate", partial(copies.duplicate, edits), "Ctrl+D"),
                Command("Delete", edits.delete, "Delete"),
                Command("Rename", lambda: self._outline.rename(), "F2"),
                Command("Select all", lambda: edits.select(edits.document.now.entities), "Ctrl+A"),
                Command("Select nothing", partial(edits.select, ()), "Escape"),
                Command("Add component", lambda: self._properties.start_adding(), "Ctrl+Shift+A"),
                Command("Drop to the floor", partial(drop_to_floor, edits), "Page Down"),
                Command("Make a prefab", self._ask_for_prefab, "Ctrl+G"),
            ],
            "Create": [Command(label, partial(self._create, label)) for label in THINGS],
            "Tool": [
                *map(tool, _TOOLS),
                switch("Local axes", port, "is_local", "T"),
                switch("Snap", port.snap, "on", "Y"),
            ],
            "View": [
                Command("Frame the selection", port.frame, "F"),
                *(Command(side, partial(self._face, *way), key) for side, (key, *way) in _SIDES.items()),
                switch("Grid", port, "shows_grid", "G"),
                switch("Fog", port, "shows_fog"),
                switch("Shortcuts", self, "_helping", "F1"),
            ],
        }

    def _save(self) -> None:
        if self._edits.document.save():
            self.say(f"Saved {self._edits.document.path.name}")

    def _copy(self) -> None:
        pygame.scrap.put_text(copies.copied(self._edits))

    def _create(self, label: str) -> None:
        place_thing(self._edits, label, self.viewport.spot())

    def _place(self, path: Path, pixel: tuple[float, float] | None) -> None:
        place_file(self._edits, path, self.viewport.spot(pixel))

    def _face(self, yaw: float, pitch: float) -> None:
        self.viewport.eye.yaw, self.viewport.eye.pitch = yaw, pitch

    def _ask_for_prefab(self) -> None:
        if self._edits.selection:
            self._question, self._prefab_name = "Make a prefab", self._edits.selection[-1]
        else:
            self.refuse("select something first")

    def draw(self, size: tuple[int, int], seconds: float) -> None:
        (width, height), edits, top = size, self._edits, MENU + TOOLS
        middle, tall = max(width - LEFT - RIGHT, 16), max(height - top - STATUS, FILES + 16)
        self._question = "Changed on disk" if edits.document.in_conflict else self._question
        is_popup = imgui.is_popup_open("", imgui.PopupFlags.ANY_POPUP)
        if not (self._backend.typing or imgui.is_any_item_active() or self.viewport.is_busy or is_popup):
            take_shortcuts(self._menus, self.later)
        edits.gesture = (edits.gesture or object()) if imgui.is_any_item_active() else None
        if imgui.begin_main_menu_bar():
            show_menus(self._menus, self.later)
            imgui.end_main_menu_bar()
        with panel("Tools", 0, MENU, width, TOOLS, flags=_BARE):
            self._toolbar()
        self.viewport.rect = LEFT, top, middle, tall - FILES
        with panel("Scene", *self.viewport.rect, flags=_BARE | _FLAGS.NO_BACKGROUND):
            self._scene(seconds)
        with panel("Entities", 0, top, LEFT, tall, flags=_FIXED):
            self._outline.show()
        with panel("Selection", LEFT + middle, top, RIGHT, tall, flags=_FIXED):
            self._properties.show()
        with panel("Models and prefabs", LEFT, top + tall - FILES, middle, FILES, flags=_FIXED):
            self.browser.show()
        with panel("Status", 0, top + tall, width, STATUS, flags=_BARE):
            self._status()
        self._dialogs(size)

    def _toolbar(self) -> None:
        port, snap = self.viewport, self.viewport.snap
        imgui.set_cursor_pos((8, 6))
        if imgui.button("Play", (70, 0)):
            self.later(self._play)
        for name in _TOOLS:
            imgui.same_line(spacing=16)
            port.tool = name if imgui.radio_button(name, port.tool == name) else port.tool
        imgui.same_line(spacing=32)
        port.is_local = imgui.checkbox("local", port.is_local)[1]
        imgui.same_line(spacing=16)
        snap.on = imgui.checkbox("snap", snap.on)[1]
        for field, style in (("metres", "%.3g m"), ("degrees", "%.3g°"), ("factor", "× %.3g")):
            imgui.same_line()
            imgui.set_next_item_width(60)
            changed, step = imgui.drag_float(f"##{field}", getattr(snap, field), 0.01, 0.001, 1000, style)
            setattr(snap, field, round(step, 4) if changed else getattr(snap, field))
        imgui.same_line(spacing=32)
        if imgui.button("Save*" if self._edits.document.is_unsaved else "Save", (70, 0)):
            self.later(self._save)
        imgui.same_line()
        if self._above and imgui.button(f"Back to {self._above}"):
            self.ask_to_close()

    def _scene(self, seconds: float) -> None:
        left, top, width, height = self.viewport.rect
        if imgui.get_drag_drop_payload():
            imgui.set_cursor_screen_pos((left + 6, top + 6))
            imgui.dummy((width - 12, height - 12))
            if imgui.begin_drag_drop_target():
                if imgui.accept_drag_drop_payload("file"):
                    self.later(partial(self._place, self.browser.carried, imgui.get_mouse_pos()))
                imgui.end_drag_drop_target()
        try:
            self.viewport.update(seconds)
        except EngineError as error:
            self.refuse(error)

    def _status(self) -> None:
        problems, document = self._edits.stage.problems, self._edits.document
        imgui.set_cursor_pos((8, 5))
        if self.message:
            imgui.text_colored(
                WRONG if self._is_error else (1.0, 1.0, 1.0, 1.0), self.message.partition("\n")[0]
            )
            imgui.set_item_tooltip(self.message)
        elif problems:
            found = [each for own in problems.values() for each in own]
            imgui.text_colored(WRONG, found[0] + f" (and {len(found) - 1} more)" * (len(found) > 1))
            imgui.set_item_tooltip("\n".join(found[:30]))
        else:
            imgui.text_disabled(
                "F1 lists the shortcuts." + f" Ctrl+Z undoes: {document.now.label}" * bool(document.past)
            )

    def _dialogs(self, size: tuple[int, int]) -> None:
        middle, flags = (size[0] / 2, size[1] / 2), _FLAGS.ALWAYS_AUTO_RESIZE | _FLAGS.NO_COLLAPSE
        if self._helping:
            imgui.set_next_window_pos(middle, pivot=(0.5, 0.5))
            self._helping = imgui.begin("Shortcuts", True, flags)[1]
            show_help(self._menus)
            imgui.end()
        if self._question and not self.is_done:
            if not imgui.is_popup_open(self._question):
                imgui.open_popup(self._question)
            imgui.set_next_window_pos(middle, pivot=(0.5, 0.5))
            if imgui.begin_popup_modal(self._question, flags=flags)[0]:
                self._answer(self._ask())
                imgui.end_popup()

    def _ask(self) -> dict[str, Callable[[], object]]:
        """Show the question, and return its answers. Return gives the first, and Escape a Cancel."""
        edits, document = self._edits, self._edits.document
        if self._question == "Make a prefab":
            if imgui.is_window_appearing():
                imgui.set_keyboard_focus_here()
            self._prefab_name = imgui.input_text(
                ".toml", self._prefab_name, imgui.InputTextFlags.AUTO_SELECT_ALL
            )[1]
            return {"Make": lambda: make_prefab(edits, self._prefab_name), "Cancel": bool}
        if self._question == "Unsaved changes":
            imgui.text(f"Save {document.path.name} before closing?")
            return {
                "Save": lambda: setattr(self, "is_done", document.save()),
                "Don't save": lambda: (document.discard_draft(), setattr(self, "is_done", True)),  # type: ignore[func-returns-value]
                "Cancel": bool,
            }
        imgui.text(f"{document.path.name} on disk is no longer the file that you were editing.")
        imgui.text_disabled("After loading it, Ctrl+Z brings yours back.")
        return {
            "Load the file": lambda: (document.reload(), edits.catch_up()),  # type: ignore[func-returns-value]
            "Save mine over it": partial(document.save, overwrite=True),
            "Cancel": bool,
        }

    def _answer(self, answers: dict[str, Callable[[], object]]) -> None:
        keys = {next(iter(answers)): imgui.Key.KEY_ENTER, "Cancel": imgui.Key.KEY_ESCAPE}
        for label, action in answers.items():
            if imgui.button(label) or (label in keys and imgui.is_key_pressed(keys[label], False)):
                self._question, self._edits.document.in_conflict = "", False
                imgui.close_current_popup()
                self.later(action)
            imgui.same_line()
