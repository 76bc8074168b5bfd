"""The editor's window: its loop, the files that it follows, and playing the scene in place."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pygame
from slimgui import imgui

from engine import App, Display, Environment
from engine.app.loop import opened, play_in
from engine.app.redraws import Redraws
from engine.assets.library import LIBRARY
from engine.ecs.watching import Sources
from engine.errors import EngineError
from engine.graphics.render.renderer import Renderer
from engine.platform.events import is_input
from engine.platform.limiter import Limiter
from engine.platform.shortcuts import shortcut_key
from engine.platform.window import Window
from engine.tools.editor.document import Document
from engine.tools.editor.layout import EditorLayout
from engine.tools.editor.marks import unseen
from engine.tools.editor.playing import prepare_game
from engine.tools.editor.session import EditSession
from engine.tools.editor.workspace import WorkspaceFile
from engine.tools.inspector import ImguiBackend

_FRAME_RATE = 120
_IDLE_FRAME_SECONDS = 0.05
"""For an idle editor that can't tell whether its picture has changed, and for the blinking of a caret."""
_IDLE_AFTER_SECONDS = 2.0
_POLL_SECONDS = 0.25
_AUTOSAVE_SPACING = 10
"""Autosaves are this many times as far apart as one takes, so that a large scene's are less frequent."""
_LAYOUTS_TO_SETTLE = {pygame.KEYDOWN: 4, pygame.KEYUP: 1, pygame.MOUSEBUTTONDOWN: 3, pygame.MOUSEBUTTONUP: 4}
"""How many of ImGui's frames an event may need to take full effect, as by opening a popup and focusing it."""


def edit(path: Path, make_app: Callable[[], App], code_files: Sequence[Path]) -> None:
    """Open a window on a scene file, and return when the user closes it.

    `make_app` gives an App with the user's plugins. It is called again when one of `code_files` changes.
    """
    document = Document(path)
    app = make_app()
    with opened(app.window) as (window, renderer), closing(ImguiBackend(renderer.gpu)) as backend:
        style = imgui.get_style()
        style.window_rounding = 0
        style.window_border_size = 0
        style.window_min_size = (8, 8)
        style.colors[imgui.Col.WINDOW_BG] = (0.1, 0.11, 0.13, 1.0)
        context = _EditorContext(make_app, code_files, app.window, window, renderer, backend)
        _EditorLoop(document, app, context).run()


class _EditorContext(NamedTuple):
    """What outlasts any one scene: a prefab that is opened from a scene is edited in the same window."""

    make_app: Callable[[], App]
    code_files: Sequence[Path]
    display: Display
    window: Window
    renderer: Renderer
    backend: ImguiBackend


class _EditorLoop:
    """Runs the window for one document. `parent_scene` is as for EditorLayout."""

    def __init__(self, document: Document, app: App, context: _EditorContext, parent_scene: str = "") -> None:
        self._document = document
        self._app = app
        self._context = context
        self._window = context.window
        self._backend = context.backend
        self._session = EditSession(document, app.world)
        self._layout = EditorLayout(self._session, self._backend, self._play, self._open_prefab, parent_scene)
        self._workspace_file = WorkspaceFile(document.path)
        self._code_watcher = Sources()
        for path in context.code_files:
            self._code_watcher.add(path)
        self._next_poll_at = 0.0
        self._next_autosave_at = 0.0
        self._last_event_at = time.monotonic()
        self._redraws = Redraws(context.renderer.gpu.programs.library)
        self._slept_seconds = 0.0
        self._tools_have_work = False

    def run(self) -> None:
        layout = self._layout
        limiter = Limiter()
        self._backend.set_focus(True)
        layout.defer(self._recover)
        layout.run_deferred()
        layout.restore(self._workspace_file.read())
        try:
            while not layout.dialogs.may_close:
                has_drawn = self._frame(limiter.wait(_FRAME_RATE))
                self._rest(has_drawn)
        finally:
            self._workspace_file.write(layout.workspace())
            self._document.close()

    def _rest(self, has_drawn: bool) -> None:
        """Unless the user is at work, sleep until an event comes or it is time to look at the files."""
        self._slept_seconds = 0.0
        if self._layout.viewport.is_busy or self._tools_have_work or self._layout.dialogs.may_close:
            return
        if not has_drawn:
            longest = _IDLE_FRAME_SECONDS if self._backend.wants_text else _POLL_SECONDS
            self._slept_seconds = self._redraws.sleep(longest)
        elif time.monotonic() > self._last_event_at + _IDLE_AFTER_SECONDS:
            self._slept_seconds = self._redraws.sleep(_IDLE_FRAME_SECONDS)

    def _recover(self) -> None:
        if self._document.recover():
            self._session.refresh()
            message = "Unsaved work has been brought back. Ctrl+S keeps it, and Ctrl+Z drops it."
            self._layout.status.show_message(message)

    # One frame

    def _frame(self, seconds: float) -> bool:
        """Returns whether it drew anything."""
        layout = self._layout
        events = pygame.event.get()
        for event in events:
            self._handle(event)
        if events:  # the sleep came before them, and so must not count as part of a double click
            seconds = max(seconds - self._slept_seconds, 0.0)
        unsaved_mark = "*" if self._document.is_unsaved else ""
        self._context.display.title = f"{self._document.path.name}{unsaved_mark} - Ecliptic editor"
        self._window.update()
        is_dragging = layout.viewport.is_busy or self._session.gesture is not None
        if not is_dragging and time.monotonic() > self._next_poll_at:
            layout.defer(self._poll)
        layout.defer(layout.thumbnails.render_next)
        layout.defer(self._let_tools_work)
        layout.run_deferred()
        if not self._is_shown():
            self._redraws.forget()
            return False
        self._lay_out(seconds)
        return self._draw(self._window.drawable_size)

    def _let_tools_work(self) -> None:
        self._tools_have_work = False  # in case one raises
        self._tools_have_work = self._layout.toolbox.work()

    def _is_shown(self) -> bool:
        return self._window.visible_size is not None and not self._layout.dialogs.may_close

    def _lay_out(self, seconds: float) -> None:
        """Run one of ImGui's frames, which draws nothing yet."""
        size = self._window.size
        with self._backend.frame(size, self._window.drawable_size, seconds):
            self._layout.draw(size, seconds)

    def _handle(self, event: pygame.event.Event) -> None:
        """A key or a button has all its effects before the next event, however slow the picture is."""
        self._last_event_at = time.monotonic()
        self._redraws.note_event(is_input=is_input(event))
        if event.type == pygame.KEYDOWN and self._backend.wants_text and _works_while_typing(event):
            self._leave_text_field()
        self._backend.feed(event)
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            self._layout.dialogs.ask_to_close()
        elif event.type == pygame.KEYDOWN:
            self._layout.viewport.held_scancodes.add(event.scancode)
        elif event.type == pygame.KEYUP:
            self._layout.viewport.held_scancodes.discard(event.scancode)
        for _ in range(_LAYOUTS_TO_SETTLE.get(event.type, 0)):
            if self._is_shown():
                self._lay_out(0)
            self._layout.run_deferred()

    def _leave_text_field(self) -> None:
        """Press Return for the user, so that what they have typed counts."""
        for event_type in (pygame.KEYDOWN, pygame.KEYUP):
            self._handle(pygame.event.Event(event_type, key=pygame.K_RETURN, mod=0, scancode=0))

    def _draw(self, size: tuple[int, int]) -> bool:
        """Render the scene into the viewport, and the panels over it, unless they are as they were.

        `size` is in real pixels. Returns whether it drew.
        """
        renderer = self._context.renderer
        viewport = self._layout.viewport
        density = size[0] / self._window.size[0]
        left, top, width, height = (round(length * density) for length in viewport.rect)
        pictures = self._app.runtime.pictures
        pictures.window_renderer = renderer
        job = pictures.job(renderer, (width, height))
        job.corner = (left, size[1] - top - height)
        job.density = density
        job.view = lambda view_size: viewport.camera.view((0, 0, *view_size))
        view = viewport.view
        pose = view.position.tobytes(), view.rotation.tobytes(), view.projection.tobytes()
        options = viewport.shows_fog, self._session.hidden_entities
        if not self._redraws.is_needed(job, (size, pose, options, self._backend.contents())):
            return False
        environment = self._app.world.resource(Environment)
        fog = environment.fog
        try:
            self._layout.camera_preview.render(self._app, density)
        except EngineError as error:
            self._layout.status.show_error(error)
        if not viewport.shows_fog:
            environment.fog = None
        try:
            with unseen(self._app.world), self._layout.toolbox.as_drawn():
                renderer.show(job)
        except EngineError as error:  # such as a shader that doesn't compile
            self._layout.status.show_error(error)
        environment.fog = fog
        self._backend.draw(size)
        self._window.flip()
        return True

    # Following files

    def _poll(self) -> None:
        """Autosave, and reload whichever assets, code, prefabs and scene have changed on disk."""
        started = time.monotonic()
        self._next_poll_at = started + _POLL_SECONDS
        if started > self._next_autosave_at:
            self._document.autosave()
            self._next_autosave_at = started + _AUTOSAVE_SPACING * (time.monotonic() - started)
        self._workspace_file.write(self._layout.workspace())
        LIBRARY.refresh()
        self._context.renderer.gpu.programs.library.refresh()
        if self._code_watcher.changed():
            self._reload_code()
        session = self._session
        if session.preview.files.watched.changed():
            session.preview.reread_files(self._document.current)
            session.refresh()
        self._follow_scene_file()

    def _reload_code(self) -> None:
        app = self._try_make_app()
        if app:
            self._app = app
            self._session.use_world(app.world)
            self._layout.reset_panels()

    def _follow_scene_file(self) -> None:
        before = self._document.current
        self._document.poll()
        if self._document.current is before:
            return
        self._session.refresh()
        status = self._layout.status
        if self._session.preview.problems:
            status.clear()  # which lets them show
        else:
            status.show_message(f"{self._document.path.name} changed on disk, and has been loaded again.")

    # Running the user's code

    def _open_prefab(self, prefab: Path) -> None:
        """Edit a prefab in this window. It returns when the user closes that."""
        self._document.autosave()
        app = self._try_make_app()
        if app:
            _EditorLoop(Document(prefab), app, self._context, self._document.path.name).run()
            self._redraws.forget()
            self._backend.set_focus(True)

    def _play(self) -> None:
        """Play the scene as it is now, saved or not, until the user stops it."""
        self._document.autosave()
        self._layout.status.clear()
        self._backend.set_focus(False)
        with self._reporting_user_errors():
            self._run_game()
        self._redraws.forget()
        self._window.capture_mouse(False)
        self._window.expect_text(None)
        self._layout.viewport.held_scancodes.clear()
        self._backend.set_focus(True)
        self._session.world.make_current()

    def _run_game(self) -> None:
        """The game gets an App of its own, so nothing that it does can reach the scene being edited."""
        path = self._document.path
        with self._context.make_app() as game:
            try:
                prepare_game(game, self._document, self._layout.start_state)
            except EngineError as error:
                self._layout.status.show_error(error)
                return
            game.runtime.hint = "F5 stops"
            for key in ("f5", "f8"):
                game.hotkey(key, game.quit, "back to the editor")
            self._context.display.title = f"{path.name} - playing"
            play_in(game.runtime, self._window, self._context.renderer)

    def _try_make_app(self) -> App | None:
        """None if the user's plugins fail."""
        app = None
        with self._reporting_user_errors():
            app = self._context.make_app()
        return app

    @contextmanager
    def _reporting_user_errors(self) -> Iterator[None]:
        """The user's code may raise anything, or exit, and the editor must outlive that."""
        try:
            yield
        except (Exception, SystemExit) as error:
            traceback.print_exc()
            if isinstance(error, EngineError):
                self._layout.status.show_error(error)
            else:
                self._layout.status.show_error(f"{error!r}: the console has its traceback")


def _works_while_typing(event: pygame.event.Event) -> bool:
    """The shortcuts that save, play and quit work from inside a text field too."""
    has_ctrl = bool(event.mod & pygame.KMOD_CTRL)
    if has_ctrl and shortcut_key(event) in (pygame.K_s, pygame.K_p, pygame.K_q):
        return True
    return bool(event.key == pygame.K_F5)
