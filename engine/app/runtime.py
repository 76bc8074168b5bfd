"""The machinery behind an App: running its ticks and frames. The loop and the tools use it directly."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from engine.app.hooks import AppHooks
from engine.app.languages import LanguageChoice
from engine.app.pictures import Pictures
from engine.ecs.base_world import internals
from engine.ecs.clock import Timestep
from engine.ecs.extensions import service
from engine.ecs.plugin_loader import RankedList
from engine.errors import EngineError, require
from engine.graphics.view import PictureSize
from engine.maths.vec import Array
from engine.persistence.replay.tick_runner import TickRunner
from engine.persistence.replay.timeline import Timeline
from engine.platform.display import checked_size

if TYPE_CHECKING:
    from engine.app.app import App
    from engine.app.driver import TickDriver
    from engine.app.frame_spawns import FrameSpawnWatch
    from engine.app.kept_settings import KeptSettings
    from engine.app.playtest import Playtest
    from engine.persistence.replay.frame_edits import FrameEdits
    from engine.platform.sound import MemoryOutput

_MIXES_A_SECOND = 60
"""How often `listen` brings the sound up to date, as a window's frames would."""


class ReloadableCode(Protocol):
    """A game's files of Python, which may be edited while it runs."""

    error: str
    """What is wrong with the latest edit, or ""."""

    def poll(self) -> None:
        """Take up any files that have been saved."""

    def has_edits(self) -> bool:
        """Whether `poll` would find any."""

    def take_notes(self) -> list[str]:
        """What the edits since the last call would have changed, but stays as it is."""

    def recover(self, error: Exception) -> bool:
        """After the game has raised, go back to the last good version. False if there is none."""


class Hotkey(NamedTuple):
    """What a key does in the window, and its label in the F1 help."""

    action: Callable[[], object]
    label: str


class Runtime:
    """`app.runtime`. It is the engine's own, so games and plugins must not use it."""

    def __init__(self, app: "App", timestep: Timestep) -> None:
        self.app = app
        self.timestep = timestep
        self._internals = internals(app.world)
        self.input = self._internals.input
        self.runner = TickRunner(app.world, app.schedule, timestep.rate)
        self.timeline = Timeline(self.runner)
        self.pictures = Pictures(app)
        self.hooks: RankedList[AppHooks] = RankedList(self._internals.plugins)
        self.hotkeys: dict[str, Hotkey] = {}
        self.language = LanguageChoice(app.world)
        self.kept_settings: KeptSettings | None = None
        """None until the game calls `Settings.keep`."""
        self.running = False
        """Whether the window's loop is to go on."""
        self.driver: TickDriver | None = None
        """What runs the ticks in place of the clock, as in online play."""
        self.driven_structure: tuple[int, ...] | None = None
        """What `Store.structure` gave when the driver's last frame ended, unless it has rolled back since."""
        self.frame_edits: FrameEdits | None = None
        """What the game's frame systems have written, while a driver may roll it back."""
        self.frame_spawns: FrameSpawnWatch | None = None
        """None unless there is a driver."""

        # The tools set these.
        self.code: ReloadableCode | None = None
        self.options: dict[str, object] = {}
        """A sample's options, for a recording to keep."""
        self.overridden: tuple[str, ...] = ()
        """The player's settings that a command's options stand in for."""
        self.hint = ""
        """What stays in the window's corner, in place of the passing hint about F1."""
        self.playtest: Playtest | None = None
        """The scene that the editor is playing."""

        self._listener: MemoryOutput | None = None
        self._last_mix_seconds = 0.0

    def start(self, *, has_player: bool) -> None:
        """Tell the plugins that play begins. With no player, or in a playtest, the title is skipped."""
        for hooks in self.hooks:
            hooks.on_start(has_player=has_player and self.playtest is None)
        if self.playtest and self.playtest.state:
            self.app.world.state = self.playtest.state

    def step(self, ticks: int) -> None:
        """As `App.step`."""
        if self.driver:
            raise EngineError(
                "app.step can't run ticks while online, since all machines must keep the same time; "
                "call app.advance(seconds) instead, or app.net.leave() first"
            )
        self.timeline.edited(recorded=False)
        self._internals.alpha = 1.0
        self.timestep.drop_owed_time()
        self._run_ticks(ticks)
        self.input.devices.recent.clear()
        self.app.schedule.settle()

    def run_frame(self, seconds: float | None, *, slept: float = 0.0) -> None:
        """As `App.advance`, for a loop that notes for itself when the world is edited between frames.

        `slept` is the part of `seconds` for which the loop slept in a pause. No ticks are owed for that.
        """
        clock = self.app.clock
        if seconds is None:
            seconds = self.timestep.measure_frame()
        self.apply_settings()
        if self.driver:
            self._run_driven_frame(self.driver, seconds)
            return
        played = max(seconds - slept, 0.0) if slept else seconds
        ticks = self.timestep.ticks_due(played, scale=clock.scale, paused=clock.paused)
        self.input.is_idle = clock.paused and not ticks
        if self.input.is_idle:
            self.input.devices.resync()
        self._internals.journal.begin_frame()
        try:
            self._run_ticks(ticks, until_paused=not clock.paused)
            if not clock.paused:
                self._internals.alpha = self.timestep.alpha
            elif ticks:
                self._internals.alpha = 1.0
            self.app.stats.frame_seconds = seconds
            self._run_frame_systems(seconds, for_picture=False)
        finally:
            self._internals.journal.end_frame()

    def _run_driven_frame(self, driver: "TickDriver", seconds: float) -> None:
        require(0 <= seconds < math.inf, f"a frame lasts 0 seconds or more, not {seconds!r}")
        self.runner.require_between_ticks("a system can't step its own app")
        self.app.clock.paused = False
        self.timestep.requested_steps = 0
        self._internals.journal.begin_frame()
        try:
            alpha = driver.run_frame(seconds)
            self.input.is_idle = alpha is None
            if alpha is None:
                self.input.devices.resync()
            else:
                self._internals.alpha = alpha
            self.app.stats.frame_seconds = seconds
            # In the lobby, whatever the host's frames spawn is still to be sent with its first state.
            watch = None if alpha is None else self.frame_spawns
            with watch.watching() if watch else nullcontext():
                self._run_frame_systems(seconds, for_picture=False)
        finally:
            self._internals.journal.end_frame()
        self.driven_structure = self._internals.store.structure() if self.driver else None

    def note_program_edits(self) -> None:
        """The program may have changed anything since the last frame. A driver hears of spawns and such."""
        self.timeline.edited(recorded=False)
        structure = self.driven_structure
        if self.driver and structure and structure != self._internals.store.structure():
            self.driver.on_edit()

    def stop_driver(self) -> None:
        if self.driver:
            self.driver.stop()

    @contextmanager
    def picture_frame(self, size: tuple[int, int] | None) -> Iterator[tuple[int, int]]:
        """Run the frame systems for a picture of this size, by default the window's. It gives the size."""
        screen = service(self.app.world, PictureSize)
        size = checked_size(size or self.input.devices.screen)
        screen.size = size
        try:
            if not self._internals.entities.in_system:
                self._internals.journal.begin_frame()
                try:
                    self._run_frame_systems(0.0, for_picture=True)
                finally:
                    self._internals.journal.end_frame()
            yield size
        finally:
            screen.size = None

    def thumbnail(self, size: tuple[int, int]) -> Array:
        """The picture for a saved game."""
        self.app.schedule.settle()  # so that a level which has just been loaded has its cameras in place
        return self.pictures.picture(size)

    def listen(self, seconds: float, *, advance: bool) -> Array:
        """The next pairs of 16-bit samples. With `advance`, the game plays on while they are mixed."""
        from engine.platform.sound import SAMPLE_RATE, MemoryOutput

        if self._listener is None:
            self._listener = MemoryOutput()
        pieces = [np.zeros((0, 2), np.int16)]
        frames_left = round(seconds * SAMPLE_RATE)
        while frames_left > 0:
            frames = min(frames_left, SAMPLE_RATE // _MIXES_A_SECOND)
            frames_left -= frames
            for hooks in self.hooks:
                hooks.mix_sound(self._listener, self._last_mix_seconds)
            pieces.append(self._listener.take(frames))
            self._last_mix_seconds = frames / SAMPLE_RATE
            if advance:
                self.run_frame(frames / SAMPLE_RATE)
        return np.concatenate(pieces)

    def apply_settings(self) -> None:
        if self.kept_settings:
            self.kept_settings.apply(self.overridden)

    def save_settings(self) -> None:
        if self.kept_settings:
            self.kept_settings.store.save()

    def noting_settings(self, can_wait: Callable[[], bool]) -> AbstractContextManager[None]:
        """As `KeptSettings.noting_changes`, if the game keeps its settings."""
        return self.kept_settings.noting_changes(can_wait) if self.kept_settings else nullcontext()

    @contextmanager
    def player_changes(self, can_wait: Callable[[], bool]) -> Iterator[None]:
        """See `engine.app.hooks.player_changes`."""
        in_frame = self._internals.in_frame
        with ExitStack() as stack:
            # The timeline settles the world around the block, and that must not see a frame's input.
            stack.enter_context(self._counting_as_frame(False))
            stack.enter_context(self.timeline.watching())
            stack.enter_context(self.noting_settings(can_wait))
            stack.enter_context(self._counting_as_frame(in_frame))
            yield

    @contextmanager
    def _counting_as_frame(self, in_frame: bool) -> Iterator[None]:
        """Choose whether Input and Gizmos act in the block as they do for a frame system."""
        was_in_frame = self._internals.in_frame
        self._internals.in_frame = in_frame
        try:
            yield
        finally:
            self._internals.in_frame = was_in_frame

    def _run_ticks(self, ticks: int, *, until_paused: bool = False) -> None:
        started = time.perf_counter()
        done = 0
        while done < ticks and not (until_paused and self.app.clock.paused):
            self.timeline.tick()
            for hooks in self.hooks.items:
                hooks.after_tick()
            done += 1
        if done:
            self.app.stats.tick_seconds = (time.perf_counter() - started) / done

    def _run_frame_systems(self, seconds: float, *, for_picture: bool) -> None:
        self.app.schedule.settle()
        if self.frame_edits and any(each.phase == "frame" and not each.plugin for each in self.app.schedule):
            with self.frame_edits.noting():
                self.app.schedule.run_frame(seconds)
        else:
            self.app.schedule.run_frame(seconds)
        self.runner.run_waiting()
        was_in_frame = self._internals.in_frame
        try:
            self._internals.in_frame = True
            for hooks in self.hooks.items:
                hooks.after_frame(seconds, for_picture=for_picture)
        finally:
            self._internals.in_frame = was_in_frame
