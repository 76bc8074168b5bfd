"""The loop of a window. Each frame takes the events, runs the ticks that are due, mixes sound and draws.

While the game's time stands still, a frame whose picture would be the last one's sleeps in place of drawing.
"""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import TYPE_CHECKING

import pygame

from engine.app.help import help_hint, help_text
from engine.app.launch import LAUNCH
from engine.app.names import forecast
from engine.app.overlay import Overlay, load_inspector
from engine.app.pacing import Pacer
from engine.app.reloading import Reloader
from engine.app.runtime import Hotkey, Runtime
from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.each.system import Each
from engine.ecs.extensions import service
from engine.ecs.schedule import Schedule
from engine.errors import EngineError, OnlineRefusal
from engine.graphics.components.gizmos import ImmediateDrawings
from engine.graphics.components.hud import Text
from engine.graphics.quality import Quality
from engine.graphics.render.context import make_context
from engine.graphics.render.renderer import IN_WINDOWS, Renderer
from engine.platform.display import Display
from engine.platform.events import EventTranslator, is_input
from engine.platform.library import SDL
from engine.platform.limiter import Limiter
from engine.platform.sdl import printed_on
from engine.platform.shortcuts import is_command, shortcut_key
from engine.platform.window import Window

if TYPE_CHECKING:
    from engine.app.redraws import Redraws
    from engine.platform.sound import SoundDevice

HINT_SECONDS = 6.0
"""How long the hint about F1 shows for."""
HIDDEN_FRAMES_A_SECOND = 60
"""A hidden window plays on and keeps its sound going, with no display to wait for."""
_LONGEST_SLEEP_SECONDS = 0.1
"""A paused game whose picture has long been still runs a frame this often, or as soon as an event comes."""
_LONGEST_HINT_FRAME = 0.1
"""A slow frame, such as the first, takes no more than this from the hint's time."""


@contextmanager
def opened(display: Display) -> Iterator[tuple[Window, Renderer]]:
    """Open a window with its renderer. However the block ends, the window closes and lets go of the mouse."""
    with closing(Window(display)) as window:
        renderer = Renderer(make_context(windowless=False))
        IN_WINDOWS[threading.get_ident()] = renderer
        try:
            yield window, renderer
        finally:
            del IN_WINDOWS[threading.get_ident()]
            renderer.gpu.context.release()


def play(runtime: Runtime) -> None:
    """Open the window, and play until it is closed."""
    runtime.apply_settings()
    with opened(runtime.app.window) as (window, renderer):
        play_in(runtime, window, renderer)


def play_in(runtime: Runtime, window: Window, renderer: Renderer) -> None:
    """Play in a window that is open already, until the game quits."""
    app = runtime.app
    with ExitStack() as cleanup:
        cleanup.callback(runtime.save_settings)
        cleanup.callback(runtime.stop_driver)
        runtime.pictures.window_renderer = renderer
        cleanup.callback(_leave_window, runtime)
        expected = forecast(app.world)
        if expected.sound:
            internals(app.world).plugins.wake_for_names(["Audio"])
        loop = WindowLoop(runtime, window, renderer, cleanup, expects_lamps=expected.lamps)
        runtime.running = True
        runtime.input.go_live(printed_on)
        _prepare_systems(app.world, app.schedule)
        runtime.timestep.restart_measuring()
        runtime.start(has_player=not (runtime.input.script or runtime.timeline.is_replaying))
        limiter = Limiter()
        while runtime.running:
            loop.run_frame()
            limiter.wait(app.window.frame_cap if loop.is_visible else HIDDEN_FRAMES_A_SECOND)


def _prepare_systems(world: BaseWorld, schedule: Schedule) -> None:
    """Load or compile the `each` systems before play, so that no frame waits for one."""
    for entry in schedule:
        if isinstance(entry.system, Each):
            with suppress(EngineError):  # it may not be due yet, and its first run will say what is wrong
                entry.system.prepare(world)


def _leave_window(runtime: Runtime) -> None:
    runtime.pictures.window_renderer = None
    runtime.running = False
    runtime.input.go_offline()


@functools.cache
def _hint_note(hint: str) -> Text:
    return Text(hint, 15, background="#10141c90", anchor="bottom right")


class WindowLoop:
    """One App's frames in one window. Whatever it opens, it leaves to `cleanup` to close."""

    def __init__(
        self, runtime: Runtime, window: Window, renderer: Renderer, cleanup: ExitStack, *, expects_lamps: bool
    ) -> None:
        self._runtime = runtime
        self._app = runtime.app
        self._devices = runtime.input.devices
        self._window = window
        self._renderer = renderer
        self._cleanup = cleanup
        self._translator = cleanup.enter_context(closing(EventTranslator(self._app.input, runtime.input)))
        self._reloader = Reloader(runtime, renderer.gpu.programs.library)
        self._pacer = Pacer()
        self._redraws: Redraws | None = None
        """None while the game's time is passing, since every frame is drawn then."""
        self._has_drawn = True
        """Whether the last frame was drawn."""
        self._slept_seconds = 0.0
        """How long the last frame slept for, with the game's time standing still."""
        self.is_visible = True
        self._expects_lamps = expects_lamps
        self._inspector: Overlay | None = None
        self._sound_device: SoundDevice | None = None
        self._shows_help = False
        self._hint_age = 0.0
        self._just_asked_to_close = False
        self._in_shortcut = False
        """Whether the last key event was a press with Ctrl or Cmd."""
        self._standard_hotkeys = {
            "f1": Hotkey(self._toggle_help, "this help"),
            "f3": Hotkey(self._toggle_inspector, "inspector"),
            "f11": Hotkey(self._toggle_full_screen, "full screen"),
            "escape": Hotkey(self._ask_to_close, "quit"),
            "pad back": Hotkey(self._ask_to_close, "quit"),
        }
        if LAUNCH.is_built:
            del self._standard_hotkeys["f3"]

    def run_frame(self) -> None:
        """If code that has just been reloaded raises, wherever in the frame, its last version comes back."""
        try:
            self._run_frame()
        except Exception as error:
            code = self._runtime.code
            if code is None or not code.recover(error):
                raise

    def _run_frame(self) -> None:
        self._take_events()
        drawable_size = self._follow_window()
        if not LAUNCH.is_built:
            self._reloader.poll()
        ticks = self._advance_game()
        self._window.capture_mouse(self._captures_mouse())
        self._window.expect_text(self._devices.interceptors.text_box())
        self._translator.rumble()
        self._follow_clock()
        self._mix_sound()
        self._has_drawn = drawable_size is not None and self._draw(drawable_size, ticks)
        self._slept_seconds = 0.0
        if self._redraws and not self._has_drawn and self._runtime.running:
            self._slept_seconds = self._redraws.sleep(_LONGEST_SLEEP_SECONDS)

    def _follow_window(self) -> tuple[int, int] | None:
        """Apply its settings, and tell the game its size. Returns its `visible_size`."""
        window = self._window
        window.update()
        if window.is_resized:
            with self._runtime.noting_settings(can_wait=lambda: True):  # a drag resizes it in many frames
                window.note_size()
        drawable_size = window.visible_size
        self.is_visible = drawable_size is not None
        if drawable_size:
            size = window.size
            self._devices.screen = size
            self._devices.density = drawable_size[0] / size[0]
        elif self._redraws:
            self._redraws.forget()
        return drawable_size

    def _advance_game(self) -> int:
        """Run the frame's ticks and systems, and return how many ticks that was."""
        world = self._app.world
        tick_before = world.tick
        self._runtime.run_frame(None, slept=self._slept_seconds)
        if self._hint_age < HINT_SECONDS:
            self._hint_age += min(self._app.stats.frame_seconds, _LONGEST_HINT_FRAME)
        return world.tick - tick_before

    def _follow_clock(self) -> None:
        clock = self._app.clock
        if self._runtime.driver or (clock.scale and not clock.paused):
            self._redraws = None
        elif self._redraws is None:
            from engine.app.redraws import Redraws

            self._redraws = Redraws(self._renderer.gpu.programs.library)

    def _captures_mouse(self) -> bool:
        if not self._app.input._captures_mouse():
            return False
        is_inspecting = self._inspector is not None and self._inspector.is_open
        return not (is_inspecting or self._app.clock.paused or self._devices.interceptors.needs_pointer())

    def _mix_sound(self) -> None:
        all_hooks = self._runtime.hooks.items
        if not all_hooks:
            return
        if self._sound_device is None:
            from engine.platform.sound import SoundDevice

            # SDL is asked for no device until a plugin has something to play.
            self._sound_device = self._cleanup.enter_context(closing(SoundDevice(SDL)))
        changes_before = self._sound_device.changes
        for hooks in all_hooks:
            hooks.mix_sound(self._sound_device, self._app.stats.frame_seconds)
        if self._redraws and self._sound_device.changes != changes_before:
            self._redraws.stay_alert()  # a fade would be heard as steps if the frames were far apart

    # Drawing

    def _draw(self, size: tuple[int, int], ticks: int) -> bool:
        """Returns false if the window shows this very picture already."""
        inspector = self._inspector
        if inspector:
            inspector.update(self._window.size, size)
        self._add_notes()
        job = self._runtime.pictures.job(self._renderer, size)
        if self._has_drawn:  # or else the time since the last frame says nothing of what drawing takes
            self._pace(job.quality, ticks)
        job.resolution = max(self._pacer.resolution, job.quality.lowest_resolution)
        job.density = self._devices.density
        job.expects_lamps = self._expects_lamps
        if self._redraws:
            if inspector and inspector.is_open:  # its timings change in each frame
                self._redraws.forget()
            elif not self._redraws.is_needed(job):
                return False
        if inspector:
            job.view = inspector.view
        self._renderer.show(job)
        if inspector:
            inspector.draw(size)
        self._window.flip()
        return True

    def _pace(self, quality: Quality, ticks: int) -> None:
        app = self._app
        self._pacer.note_frame(
            app.stats.frame_seconds,
            in_ticks=app.stats.tick_seconds * ticks,
            shortest=self._window.shortest_frame,
            lowest_resolution=quality.lowest_resolution,
            is_auto=app.quality == "auto" and not self._renderer.software,
        )
        self._runtime.pictures.steps_down = self._pacer.steps_down

    def _add_notes(self) -> None:
        """Put the help, the hint and any errors or notes of hot reload over the picture."""
        notes = service(self._app.world, ImmediateDrawings).frame.notes
        if self._shows_help:
            labels = {key: hotkey.label for key, hotkey in self._hotkeys().items()}
            labels |= self._devices.interceptors.help_keys()
            text = help_text(self._app.input.bindings, labels.items(), printed_on)
            notes.append(Text(text, 17, background="#10141ce8", tab=250, anchor="center"))
        elif self._hint_age < HINT_SECONDS or self._runtime.hint:
            notes.append(_hint_note(self._runtime.hint or help_hint()))
        if self._reloader.errors:
            notes.append(Text(self._reloader.notice(), 17, background="#a01818f0", anchor="top"))
        elif self._reloader.notes and (remark := self._reloader.remark()):
            notes.append(Text(remark, 17, background="#6b4a08f0", anchor="bottom"))

    # Events

    def _take_events(self) -> None:
        """Each is offered to the inspector, the interceptors, the hotkeys and the game, in that order."""
        events = pygame.event.get()
        if not events:
            return
        hotkeys = self._hotkeys()
        for event in events:
            if self._redraws:
                self._redraws.note_event(is_input=is_input(event))
            self._note_request_to_close(event)
            if self._inspector and self._inspector.takes(event):
                continue
            if event.type == pygame.WINDOWFOCUSLOST:
                self._devices.interceptors.release_all()
            self._pass_on_text(event)
            for control, value in self._translator.changes(event):
                if self._devices.is_intercepted(control, value):
                    continue
                if control not in hotkeys:
                    self._devices.set(control, value)
                elif value:
                    self._call(hotkeys[control].action)

    def _note_request_to_close(self, event: pygame.event.Event) -> None:
        """For one click on the close button, SDL sends WINDOWCLOSE and then QUIT, which count as one."""
        is_close_button = event.type == pygame.WINDOWCLOSE
        if is_close_button or (event.type == pygame.QUIT and not self._just_asked_to_close):
            self._ask_to_close()
        self._just_asked_to_close = is_close_button

    def _pass_on_text(self, event: pygame.event.Event) -> None:
        interceptors = self._devices.interceptors
        if event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self._in_shortcut = is_command(event)
            if self._in_shortcut and shortcut_key(event) == pygame.K_v:
                interceptors.type_text(pygame.scrap.get_text())
        elif event.type == pygame.TEXTINPUT:
            # X11 sends a shortcut's letter as text too, unless it is a Latin one.
            if not self._in_shortcut:
                interceptors.type_text(event.text)
        elif event.type == pygame.TEXTEDITING:
            interceptors.compose_text(event.text)

    # Hotkeys

    def _hotkeys(self) -> dict[str, Hotkey]:
        """The game's own, and the standard ones whose keys it has no other use for."""
        taken = set(self._runtime.hotkeys)
        for positive, negative in self._runtime.input.bindings.values():
            taken.update(positive, negative or ())
        standard = {key: hotkey for key, hotkey in self._standard_hotkeys.items() if key not in taken}
        return self._runtime.hotkeys | standard

    def _call(self, action: Callable[[], object]) -> None:
        """The game's own code may edit the world, which the history and a recording must then hold."""
        with self._runtime.timeline.watching():
            try:
                action()
            except OnlineRefusal as refusal:
                self._reloader.show_notes([str(refusal)])

    def _ask_to_close(self) -> None:
        self._call(self._app.window.on_close or self._app.quit)

    def _toggle_help(self) -> None:
        self._shows_help = not self._shows_help
        self._hint_age = HINT_SECONDS

    def _toggle_inspector(self) -> None:
        if self._inspector is None:
            inspector = load_inspector(self._app, self._renderer.gpu)
            self._inspector = self._cleanup.enter_context(closing(inspector))
        self._inspector.toggle()

    def _toggle_full_screen(self) -> None:
        with self._runtime.noting_settings(can_wait=lambda: False):
            self._app.window.full_screen = not self._app.window.full_screen
