"""The loop of a window: events, due ticks, audio, picture."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pygame

from engine.app.help import help_text
from engine.app.pacing import Pacer
from engine.app.reloading import Reloader
from engine.audio.mixer import Mixer
from engine.inspector.inspector import Inspector
from engine.render.context import make_context
from engine.render.renderer import Renderer
from engine.visuals.gizmos import Sketches
from engine.visuals.hud import Text
from engine.window.events import Translator
from engine.window.sdl import printed_on
from engine.window.window import Window

if TYPE_CHECKING:
    from engine.app.app import App

MAX_FRAME_RATE = 360
"""Where there is no vsync, the loop sleeps rather than go faster than this."""
HINT_SECONDS = 6.0


def play(app: "App") -> None:
    """However it ends, the window closes and lets go of the mouse."""
    with ExitStack() as cleanup:
        window = Window(app.title, app.input._devices.screen)
        cleanup.callback(window.close)
        renderer = app._renderer = Renderer(make_context(windowless=False))
        cleanup.callback(_detach, app)
        loop = _Loop(app, window, renderer)
        for part in (loop.translator, loop.mixer, loop.inspector):
            cleanup.callback(part.close)
        app._running = app.input._devices.live = True
        app.clock._last = None
        limiter = pygame.time.Clock()
        while app._running:
            loop.frame()
            limiter.tick(MAX_FRAME_RATE)


def _detach(app: "App") -> None:
    assert app._renderer
    app._renderer.gpu.context.release()
    app._renderer, app._running, app.input._devices.live = None, False, False
    app.input._devices.release_all()


class _Loop:
    def __init__(self, app: "App", window: Window, renderer: Renderer) -> None:
        self._app, self._window, self._renderer = app, window, renderer
        self.translator, self.mixer, self.inspector = (
            Translator(app.input),
            Mixer(),
            Inspector(app, renderer.gpu),
        )
        self._reloader = Reloader(app, renderer.gpu.programs.library)
        self._pacer = Pacer()
        self._helping, self._age = False, 0.0
        self._standard = {
            "f1": (self._toggle_help, "this help"),
            "f3": (self.inspector.toggle, "inspector"),
            "f11": (window.toggle_full_screen, "full screen"),
            "escape": (app.quit, "quit"),
            "pad back": (app.quit, "quit"),
        }

    def frame(self) -> None:
        app, window = self._app, self._window
        self._take_events()
        size = window.drawable_size
        visible = min(*size, *window.size) > 0
        if visible:
            app.input._devices.screen = window.size
        self._reloader.poll()
        before = app.tick
        app.advance()
        self._age += min(app.stats.frame_seconds, 0.1)
        window.capture_mouse(
            (app.input.capture_mouse or app.input._rig_captures)
            and not (self.inspector.is_open or app.clock.paused)
        )
        self.mixer.update(app.world, app.clock.paused)
        if visible:
            self.inspector.update(window.size, size)
            self._add_notes()
            job = app._job(self._renderer, size)
            job.density, job.view = size[0] / window.size[0], self.inspector.view
            ticking = app.stats.tick_seconds * (app.tick - before)
            job.resolution = self._pacer.resolution(
                app.stats.frame_seconds, ticking, job.quality.lowest_resolution
            )
            self._renderer.show(job)
            self.inspector.draw(size)
            window.flip()

    def _take_events(self) -> None:
        hotkeys = self._hotkeys()
        for event in pygame.event.get():
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
                self._app.quit()
            if self.inspector.takes(event):
                continue
            for control, value in self.translator.changes(event):
                if control not in hotkeys:
                    self._app.input._devices.set(control, value)
                elif value:
                    hotkeys[control][0]()

    def _hotkeys(self) -> dict[str, tuple[Callable[[], object], str]]:
        """The game's own, and the standard ones whose keys it has no other use for."""
        bound = {key for on, off in self._app.input._bound.values() for key in on + (off or ())}
        taken = bound | self._app._hotkeys.keys()
        return self._app._hotkeys | {key: each for key, each in self._standard.items() if key not in taken}

    def _toggle_help(self) -> None:
        self._helping, self._age = not self._helping, HINT_SECONDS

    def _add_notes(self) -> None:
        notes = self._app.world._service(Sketches).frame.hud
        if self._helping:
            hotkeys = [(key, label) for key, (_, label) in self._hotkeys().items()]
            text = help_text(self._app.input._in_use(), hotkeys, printed_on)
            notes.append(Text(text, 17, background="#10141ce8", tab=250, anchor="center"))
        elif self._age < HINT_SECONDS:
            notes.append(Text("F1  controls", 15, background="#10141c90", anchor="bottom right"))
        if self._reloader.errors:
            notes.append(Text(self._reloader.notice(), 17, background="#a01818f0", anchor="top"))
