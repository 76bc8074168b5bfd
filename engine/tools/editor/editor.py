"""The editor's window: its loop, the files that it follows, and playing in place."""

import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pygame
from slimgui import imgui

from engine.app.app import App
from engine.app.loop import opened, play_in
from engine.assets.library import LIBRARY
from engine.ecs.watching import Sources
from engine.errors import EngineError
from engine.graphics.components.environment import Environment
from engine.graphics.render.renderer import Renderer
from engine.persistence.scenes.load import load_scene
from engine.platform.display import Display
from engine.platform.limiter import Limiter
from engine.platform.shortcuts import shortcut_key
from engine.platform.window import Window
from engine.tools.editor.document import Document
from engine.tools.editor.edits import Edits
from engine.tools.editor.layout import Desk
from engine.tools.inspector.backend import Backend

POLL_SECONDS, FRAMES_A_SECOND, RESTING_AFTER = 0.25, 120, 2.0
_LAYOUTS_TO_SETTLE = {pygame.KEYDOWN: 4, pygame.KEYUP: 1, pygame.MOUSEBUTTONDOWN: 3, pygame.MOUSEBUTTONUP: 4}


def edit(path: Path, make_app: Callable[[], App], code: Sequence[Path]) -> None:
    """`make_app` gives an app with the user's plugins, and is called again when `code` changes."""
    document, app = Document(path), make_app()
    with opened(app.window) as (window, renderer), closing(Backend(renderer.gpu)) as backend:
        style = imgui.get_style()
        style.window_rounding, style.window_border_size, style.window_min_size = 0, 0, (8, 8)
        style.colors[imgui.Col.WINDOW_BG] = 0.1, 0.11, 0.13, 1.0
        _Editor(document, app, _Shared(make_app, code, app.window, window, renderer, backend)).run()


class _Shared(NamedTuple):
    """What a scene's editor lends to that of a prefab."""

    make_app: Callable[[], App]
    code: Sequence[Path]
    display: Display
    window: Window
    renderer: Renderer
    backend: Backend


class _Editor:
    def __init__(self, document: Document, app: App, shared: _Shared, above: str = "") -> None:
        self._edits, self._app, self._shared, self._code = Edits(document, app.world), app, shared, Sources()
        self._make_app, code, self._display, self._window, self._renderer, self._backend = shared
        self._desk = Desk(self._edits, self._backend, self._play, self._open, above)
        self._poll_at = self._draft_at = 0.0
        self._stirred_at = time.monotonic()
        for path in code:
            self._code.add(path)

    def run(self) -> None:
        desk, limiter = self._desk, Limiter()
        self._backend.listen(True)
        desk.later(self._recover)
        desk.act()
        desk.viewport.frame()
        try:
            while not desk.is_done:
                is_resting = time.monotonic() > self._stirred_at + RESTING_AFTER and not desk.viewport.is_busy
                self._frame(limiter.wait(20 if is_resting else FRAMES_A_SECOND))
        finally:
            self._edits.document.close()

    def _open(self, prefab: Path) -> None:
        """Closing it comes back here."""
        document = self._edits.document
        document.keep_draft()
        if app := self._attempt(self._make_app):
            _Editor(Document(prefab), app, self._shared, document.path.name).run()
            self._backend.listen(True)

    def _recover(self) -> None:
        if self._edits.document.recover():
            self._edits.catch_up()
            self._desk.say("Unsaved work has been brought back. Ctrl+S keeps it, and Ctrl+Z drops it.")

    def _frame(self, seconds: float) -> None:
        desk, document = self._desk, self._edits.document
        for event in pygame.event.get():
            self._take(event)
        self._display.title = f"{document.path.name}{'*' * document.is_unsaved} - Ecliptic editor"
        self._window.update()
        if not (desk.viewport.is_busy or self._edits.gesture) and time.monotonic() > self._poll_at:
            desk.later(self._poll)
        desk.later(desk.browser.make_a_picture)
        desk.act()
        if self._lay_out(seconds):
            self._draw(self._window.drawable_size)

    def _lay_out(self, seconds: float) -> bool:
        size, drawable = self._window.size, self._window.drawable_size
        if is_visible := self._window.is_visible and not self._desk.is_done:
            with self._backend.frame(size, drawable, seconds):
                self._desk.draw(size, seconds)
        return is_visible

    def _take(self, event: pygame.event.Event) -> None:
        """A key or a button has all its effects before the next event, however slow the picture is."""
        self._stirred_at, held = time.monotonic(), self._desk.viewport.held
        if event.type == pygame.KEYDOWN and self._backend.typing and _ends_typing(event):
            for kind in (pygame.KEYDOWN, pygame.KEYUP):
                self._take(pygame.event.Event(kind, key=pygame.K_RETURN, mod=0, scancode=0))
        self._backend.feed(event)
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self._desk.ask_to_close()
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            (held.add if event.type == pygame.KEYDOWN else held.discard)(event.scancode)
        for _ in range(_LAYOUTS_TO_SETTLE.get(event.type, 0)):
            self._lay_out(0)
            self._desk.act()

    def _draw(self, size: tuple[int, int]) -> None:
        runtime, port, density = self._app.runtime, self._desk.viewport, size[0] / self._window.size[0]
        left, top, width, height = (round(each * density) for each in port.rect)
        runtime.pictures.window_renderer = self._renderer
        job = runtime.pictures.job(self._renderer, (width, height))
        job.corner, job.density = (left, size[1] - top - height), density
        job.view = lambda own: port.eye.view((0, 0, *own))
        air = self._app.world.resource(Environment)
        fog, air.fog = air.fog, air.fog if port.shows_fog else None
        try:
            self._renderer.show(job)
        except EngineError as error:  # such as a shader that doesn't compile
            self._desk.refuse(error)
        air.fog = fog
        self._backend.draw(size)
        self._window.flip()

    def _poll(self) -> None:
        edits, started = self._edits, time.monotonic()
        self._poll_at = started + POLL_SECONDS
        if started > self._draft_at:  # a large scene's is written less often
            edits.document.keep_draft()
            self._draft_at = started + 10 * (time.monotonic() - started)
        for library in (LIBRARY, self._renderer.gpu.programs.library):
            library.refresh()
        if self._code.changed() and (app := self._attempt(self._make_app)):
            self._app = app
            edits.show_in(app.world)
            self._desk.renew()
        if edits.stage.files.watched.changed():
            edits.stage.reread(edits.document.now)
            edits.select(edits.selection)
        before = edits.document.now
        edits.document.poll()
        if edits.document.now is not before:
            edits.catch_up()
            is_sound = not edits.stage.problems
            self._desk.say(
                f"{edits.document.path.name} changed on disk, and has been loaded again." * is_sound
            )

    def _play(self) -> None:
        """The game gets an app of its own, so nothing that it does can reach the scene being edited."""
        self._edits.document.keep_draft()
        self._desk.say("")
        self._backend.listen(False)
        self._attempt(self._run_game)
        self._window.capture_mouse(False)
        self._window.expect_text(None)
        self._desk.viewport.held.clear()
        self._backend.listen(True)
        self._edits.world.make_current()

    def _run_game(self) -> None:
        document = self._edits.document
        with self._make_app() as game:
            try:
                text = document.now.text().removeprefix("\ufeff")
                load_scene(game.world, document.path, replace=False, text=text)
            except EngineError as error:
                return self._desk.refuse(error)
            runtime = game.runtime
            runtime.hint, runtime.timeline.ticker.saves.home = "F5 stops", document.path.parent
            for key in ("f5", "f8"):
                game.hotkey(key, game.quit, "back to the editor")
            self._display.title = f"{document.path.name} - playing"
            play_in(runtime, self._window, self._renderer)

    def _attempt(self, action: Callable[[], App | None]) -> App | None:
        """Run the user's code, which may raise anything, or exit."""
        try:
            return action()
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            self._desk.refuse(
                error if isinstance(error, EngineError) else f"{error!r}: the console has its traceback"
            )
            return None


def _ends_typing(event: pygame.event.Event) -> bool:
    """Saving, playing and quitting work from inside a field too."""
    is_command = event.mod & pygame.KMOD_CTRL and shortcut_key(event) in (pygame.K_s, pygame.K_p, pygame.K_q)
    return bool(is_command or event.key == pygame.K_F5)
