"""The loop of a window: events, due ticks, audio, picture."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

import pygame

from engine.app.help import help_text
from engine.app.names import names_in_use
from engine.app.pacing import Pacer
from engine.app.reloading import Reloader
from engine.app.runtime import LAUNCH, Runtime
from engine.ecs.base_world import BaseWorld
from engine.ecs.clock import start_timing_frames
from engine.ecs.each.system import Each
from engine.ecs.extensions import service
from engine.ecs.input.input import source_of
from engine.ecs.schedule import Schedule
from engine.errors import EngineError
from engine.features.audio.mixer import Mixer
from engine.features.audio.outputs import Device
from engine.features.ui.screens import keys_of, open_first, router_of, skip_first, typed_field
from engine.features.ui.settings import apply_settings, noting_changes, save_settings
from engine.graphics.components.gizmos import Sketches
from engine.graphics.components.hud import Text
from engine.graphics.render.context import make_context
from engine.graphics.render.renderer import IN_WINDOWS, Renderer
from engine.platform.display import Display
from engine.platform.events import Translator
from engine.platform.library import SDL
from engine.platform.limiter import Limiter
from engine.platform.sdl import printed_on
from engine.platform.shortcuts import is_command, shortcut_key
from engine.platform.window import Window
from engine.tools.inspector.inspector import Inspector

HINT_SECONDS = 6.0
HIDDEN_FRAMES_A_SECOND = 60
"""A hidden window plays on and keeps its sound going, with no display to wait for."""


def play(runtime: Runtime) -> None:
    apply_settings(runtime.app.settings, runtime.overridden)
    with opened(runtime.app.window) as (window, renderer):
        play_in(runtime, window, renderer)


@contextmanager
def opened(display: Display) -> Iterator[tuple[Window, Renderer]]:
    """However the block ends, the window closes and lets go of the mouse."""
    with closing(Window(display)) as window:
        renderer = IN_WINDOWS[threading.get_ident()] = Renderer(make_context(windowless=False))
        try:
            yield window, renderer
        finally:
            del IN_WINDOWS[threading.get_ident()]
            renderer.gpu.context.release()


def play_in(runtime: Runtime, window: Window, renderer: Renderer) -> None:
    app = runtime.app
    with ExitStack() as cleanup:
        cleanup.callback(save_settings, app.settings)
        runtime.renderer = renderer
        cleanup.callback(_detach, runtime)
        loop = _Loop(runtime, window, renderer)
        for part in (loop.translator, loop.mixer.output, loop.inspector):
            cleanup.callback(part.close)
        runtime.running = True
        source_of(app.input).go_live()
        _prepare_systems(app.world, app.schedule)
        start_timing_frames(app.clock)
        source_of(app.input).printed_on = printed_on
        if not (source_of(app.input).script or runtime.timeline.is_replaying):
            open_first(app.screens)
        else:
            skip_first(app.screens)
        limiter = Limiter()
        while runtime.running:
            loop.frame()
            limiter.wait(app.window.frame_cap if window.is_visible else HIDDEN_FRAMES_A_SECOND)


def _prepare_systems(world: BaseWorld, schedule: Schedule) -> None:
    """Load or compile the `each` systems before play, so that no frame waits for one."""
    for entry in schedule:
        if isinstance(entry.system, Each):
            with suppress(EngineError):  # it may not be due yet, and its first run will say what is wrong
                entry.system.prepare(world)


def _detach(runtime: Runtime) -> None:
    app = runtime.app
    runtime.renderer, runtime.running, source_of(app.input).devices.live = None, False, False
    source_of(app.input).devices.release_all()
    source_of(app.input).devices.density, source_of(app.input).printed_on = 1.0, str


class _Loop:
    def __init__(self, runtime: Runtime, window: Window, renderer: Renderer) -> None:
        self._runtime, app = runtime, runtime.app
        self._app, self._window, self._renderer = app, window, renderer
        self.translator, self.mixer, self.inspector = (
            Translator(app.input),
            Mixer(Device(SDL)),
            Inspector(app, runtime.timeline, renderer.gpu),
        )
        self._reloader = Reloader(runtime, renderer.gpu.programs.library)
        self._pacer = Pacer()
        self._expects_lamps = not names_in_use(app.world).isdisjoint({"PointLight", "SpotLight"})
        self._helping, self._is_closing, self._age = False, False, 0.0
        self._in_command = False
        self._standard = {
            "f1": (self._toggle_help, "this help"),
            "f3": (self.inspector.toggle, "inspector"),
            "f11": (self._toggle_full_screen, "full screen"),
            "escape": (self._ask_to_close, "quit"),
            "pad back": (self._ask_to_close, "quit"),
        }
        if LAUNCH.is_built:
            del self._standard["f3"]

    def frame(self) -> None:
        app, window = self._app, self._window
        self._take_events()
        window.update()
        with noting_changes(app.settings, lambda: True):
            window.note_size()
        size = window.drawable_size
        visible = window.is_visible
        if visible:
            source_of(app.input).devices.screen = window.size
            source_of(app.input).devices.density = size[0] / window.size[0]
        if not LAUNCH.is_built:
            self._reloader.poll()
        before = app.tick
        try:
            self._runtime.run_frame(None)
        except Exception as error:
            if not (self._runtime.code and self._runtime.code.recover(error)):
                raise
        self._age += min(app.stats.frame_seconds, 0.1)
        window.capture_mouse(
            (app.input.capture_mouse or source_of(app.input).rig_captures)
            and not (self.inspector.is_open or app.clock.paused or app.screens.current)
        )
        window.expect_text(typed_field(app.screens))
        self.translator.rumble()
        self.mixer.update(app.world, app.stats.frame_seconds, app.clock.paused)
        if visible:
            self.inspector.update(window.size, size)
            self._add_notes()
            job = self._runtime.job(self._renderer, size)
            job.density, job.view = size[0] / window.size[0], self.inspector.view
            self._pacer.note_frame(
                app.stats.frame_seconds,
                in_ticks=app.stats.tick_seconds * (app.tick - before),
                shortest=window.shortest_frame,
                lowest_resolution=job.quality.lowest_resolution,
                is_auto=app.quality == "auto" and not self._renderer.software,
            )
            job.resolution = self._pacer.resolution
            self._runtime.steps_down = self._pacer.steps_down
            job.expects_lamps = self._expects_lamps
            self._renderer.show(job)
            self.inspector.draw(size)
            window.flip()

    def _take_events(self) -> None:
        hotkeys, devices, router = (
            self._hotkeys(),
            source_of(self._app.input).devices,
            router_of(self._app.screens),
        )
        for event in pygame.event.get():
            if event.type == pygame.WINDOWCLOSE or (event.type == pygame.QUIT and not self._is_closing):
                self._ask_to_close()
            self._is_closing = event.type == pygame.WINDOWCLOSE  # SDL sends both for one click
            if self.inspector.takes(event):
                continue
            if event.type in (pygame.KEYDOWN, pygame.KEYUP):
                # X11 sends a shortcut's letter as text too, unless it is a Latin one.
                self._in_command = is_command(event)
            if event.type == pygame.WINDOWFOCUSLOST:
                router.let_go_of_all()
            elif event.type == pygame.TEXTINPUT and not self._in_command:
                router.type(event.text)
            elif event.type == pygame.TEXTEDITING:
                router.compose(event.text)
            elif is_command(event) and shortcut_key(event) == pygame.K_v:
                router.type(pygame.scrap.get_text())
            for control, value in self.translator.changes(event):
                if devices.takes(control, value) and value:
                    continue
                if control not in hotkeys:
                    devices.set(control, value)
                elif value:
                    self._call(hotkeys[control][0])

    def _call(self, action: Callable[[], object]) -> None:
        """The game's own code may edit the world, which the history and a recording must then hold."""
        with self._runtime.timeline.watching():
            action()

    def _ask_to_close(self) -> None:
        self._call(self._app.window.on_close or self._app.quit)

    def _toggle_full_screen(self) -> None:
        with noting_changes(self._app.settings, lambda: False):
            self._app.window.full_screen = not self._app.window.full_screen

    def _hotkeys(self) -> dict[str, tuple[Callable[[], object], str]]:
        """The game's own, and the standard ones whose keys it has no other use for."""
        bound = {key for on, off in source_of(self._app.input).bound.values() for key in on + (off or ())}
        taken = bound | self._runtime.hotkeys.keys()
        return self._runtime.hotkeys | {key: each for key, each in self._standard.items() if key not in taken}

    def _toggle_help(self) -> None:
        self._helping, self._age = not self._helping, HINT_SECONDS

    def _add_notes(self) -> None:
        notes = service(self._app.world, Sketches).frame.notes
        if self._helping:
            hotkeys = {key: label for key, (_, label) in self._hotkeys().items()} | dict(
                keys_of(self._app.screens)
            )
            text = help_text(self._app.input.bindings, hotkeys.items(), printed_on)
            notes.append(Text(text, 17, background="#10141ce8", tab=250, anchor="center"))
        elif self._age < HINT_SECONDS or self._runtime.hint:
            hint = self._runtime.hint or "F1  controls"
            notes.append(Text(hint, 15, background="#10141c90", anchor="bottom right"))
        if self._reloader.errors:
            notes.append(Text(self._reloader.notice(), 17, background="#a01818f0", anchor="top"))
