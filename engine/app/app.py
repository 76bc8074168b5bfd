"""The App."""

import io
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypeVar, overload

import numpy as np

from engine.app.core_plugins import install_core, install_graphics
from engine.app.identity import identity_of
from engine.app.plugins import AppPlugins, PluginChoice
from engine.app.runtime import LAUNCH, Runtime
from engine.app.standard_plugins import STANDARD_PLUGINS
from engine.assets.paths import locate
from engine.ecs.base_world import Filter, internals
from engine.ecs.clock import Clock, drop_owed_time, frame_seconds, share_of_tick, ticks_due
from engine.ecs.each.system import Each
from engine.ecs.esper_context import Processor
from engine.ecs.extensions import service
from engine.ecs.files import PathLike
from engine.ecs.game_state import Transitions
from engine.ecs.input.bindings import Controls, controls
from engine.ecs.input.controls import control
from engine.ecs.input.input import Input, source_of
from engine.ecs.ordering import Phase
from engine.ecs.reflect.kinds import Color
from engine.ecs.schedule import Schedule, condition_of
from engine.ecs.world import World
from engine.errors import require, require_choice
from engine.graphics.components.environment import Environment, Panorama, Sky, Skybox
from engine.graphics.quality import Quality, choose_quality
from engine.graphics.render.custom import RenderPass, Stage
from engine.graphics.render.stats import Stats
from engine.graphics.view import Screen, whole_view
from engine.maths.vec import Array
from engine.persistence.replay.checksum import combined
from engine.persistence.replay.history import History
from engine.persistence.replay.slots import Saves
from engine.persistence.replay.snapshot import Snapshot, state_of
from engine.persistence.replay.ticker import Ticker
from engine.persistence.replay.timeline import Timeline
from engine.platform.display import WINDOW_FIELDS, Display, checked_size

if TYPE_CHECKING:
    from engine.features.ui.settings import Settings
    from engine.features.ui.standard_screens import Screens
    from engine.features.ui.widgets import Ui

Target: TypeAlias = Callable[..., object] | Processor | str
Targets: TypeAlias = Target | Sequence[Target] | None
Condition: TypeAlias = Callable[[World], object] | str | Sequence[str] | None
System = TypeVar("System", bound=Callable[[World, float], object])
Menu = TypeVar("Menu", bound="Callable[[Ui, World], object]")
Rule = TypeVar("Rule", bound=Callable[..., object])


class App:
    """A World, the schedule of its systems, and the clock that runs them.

    `rate` is ticks a second. `quality` is "auto", "low", "medium", "high" or a Quality.
    `now` gives the time in nanoseconds, for a clock of your own. `version` is the game's, for its saves.
    `identity` names the folders of the player's saves and settings; by default, the title does.
    `plugins` are the only ones that it has, with those that they need; by default, every standard one.
    A system reaches its app with `world.resource(App)`.
    """

    __transient__ = True  # a resource, but no part of a snapshot

    def __init__(
        self,
        title: str = "Ecliptic",
        *,
        size: tuple[int, int] = (1280, 720),
        rate: int = 60,
        seed: int = 0,
        quality: str | Quality = "auto",
        background: Color | Sky | Skybox | Panorama | None = None,
        now: Callable[[], int] = time.perf_counter_ns,
        version: int = 1,
        identity: str | None = None,
        plugins: Sequence[PluginChoice] | None = None,
    ) -> None:
        require(type(version) is int and version > 0, f"a version is a whole number from 1, not {version!r}")
        require(plugins is None or isinstance(plugins, list | tuple), f"plugins is a list, not {plugins!r}")
        folders = identity_of(title, identity)
        choose_quality(quality, software=False, live=False)
        self.quality = quality
        """It may be changed at any time."""
        self.clock = Clock(rate, now)
        """For pausing, stepping and slowing time."""
        self.world = World(seed if LAUNCH.seed is None else LAUNCH.seed)
        """The entities, resources and events."""
        self.schedule = Schedule(self.world)
        """Print it to see every phase and system."""
        self.stats = Stats()
        """Figures about the last frame."""
        self.input = self.world.resource(Input)
        """The world's Input resource."""
        source_of(self.input).devices.screen = checked_size(size)
        self.window = Display(source_of(self.input).devices, title)
        """Full screen, size, vsync, frame cap, title, icon and cursor."""
        self._inside = internals(self.world)
        self._inside.rate = rate
        self._inside.resources[App] = self
        install_core(self.world, self.schedule)
        self._plugins = AppPlugins(self)
        for plugin in STANDARD_PLUGINS:
            self._plugins.reserve(plugin)
        install_graphics(self.world, self.schedule)
        if background is not None:
            self.world.resource(Environment).background = background
        self._ticker = Ticker(self.world, self.schedule, rate)
        self._timeline = Timeline(self._ticker)
        self._runtime = Runtime(self, self._timeline, self._advance)
        self._ticker.saves.version = version
        self.saves = Saves(self._timeline, folders, self._thumbnail)
        """The player's saved games, and the migrations of older ones."""
        self._folders = folders
        self._settings: Settings | None = None
        self._screens: Screens | None = None
        effects = self._inside.effects
        effects.protect(lambda: self, "quality")
        effects.protect(lambda: self.clock, "paused", "scale")
        effects.protect(lambda: self.window, *WINDOW_FIELDS)
        self._plugins.add_all(STANDARD_PLUGINS if plugins is None else plugins)

    @property
    def settings(self) -> "Settings":
        """What the player has chosen, kept between runs."""
        if self._settings is None:
            from engine.features.ui.settings import Settings

            self._settings = Settings(self, self._folders)
        return self._settings

    @property
    def screens(self) -> "Screens":
        """The menus that are open, their theme, and the ready-made ones."""
        if self._screens is None:
            from engine.features.ui.standard_screens import Screens

            self._screens = Screens(self, self._timeline, self.settings)
        return self._screens

    def __repr__(self) -> str:
        return f"<App {self.window.title!r} at tick {self.tick}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if exception[0]:
            self._timeline.stop_recording(checked=False)
        self.close()

    @property
    def tick(self) -> int:
        """Ticks completed so far."""
        return self.world.tick

    @overload
    def system(self, system: System, /) -> System: ...
    @overload
    def system(
        self,
        /,
        *,
        phase: Phase = "update",
        before: Targets = None,
        after: Targets = None,
        when: Condition = None,
    ) -> Callable[[System], System]: ...
    def system(
        self,
        system: Any = None,
        /,
        *,
        phase: Phase = "update",
        before: Targets = None,
        after: Targets = None,
        when: Condition = None,
    ) -> Any:
        """Decorate a function `(world, dt)` to run it every tick. It takes `add_system`'s keywords."""

        def add(function: System) -> System:
            self.add_system(function, phase, before=before, after=after, when=when)
            return function

        return add if system is None else add(system)

    def add_system(
        self,
        system: Callable[[World, float], object] | Processor,
        phase: Phase = "update",
        *,
        before: Targets = None,
        after: Targets = None,
        when: Condition = None,
    ) -> None:
        """Run a function `(world, dt)`, or an esper.Processor's `process(dt)`, last in a phase.

        `before` and `after` take a system, its name, or a list of them; `engine.systems` has the built-in
        ones. With `when`, it runs only in that state or those states, or while `when(world)` is true.
        """
        self.schedule.add(system, phase, before, after, when)
        self._note_states(when)
        module = sys.modules.get(getattr(system, "__module__", ""))
        self._inside.registry.add_module(getattr(system, "__globals__", vars(module) if module else {}))

    @overload
    def each(
        self,
        function: Rule,
        /,
        phase: Phase = "update",
        *,
        before: Targets = None,
        after: Targets = None,
        when: Condition = None,
        having: Filter = (),
        without: Filter | Callable[[World], Filter] = (),
        compiled: bool = True,
    ) -> Rule: ...
    @overload
    def each(
        self,
        /,
        *,
        phase: Phase = "update",
        before: Targets = None,
        after: Targets = None,
        when: Condition = None,
        having: Filter = (),
        without: Filter | Callable[[World], Filter] = (),
        compiled: bool = True,
    ) -> Callable[[Rule], Rule]: ...
    def each(
        self,
        function: Any = None,
        /,
        phase: Phase = "update",
        *,
        before: Targets = None,
        after: Targets = None,
        when: Condition = None,
        having: Filter = (),
        without: Filter | Callable[[World], Filter] = (),
        compiled: bool = True,
    ) -> Any:
        """Compile a function of one entity, and run it every tick for each that has its components.

        Its parameters' annotations say what they get. It takes `add_system`'s keywords and a query's
        filters. With `compiled=False` it runs as plain Python, for a debugger or for plain components.
        `without` may be a function of the world, for a list that changes, and is then asked in each tick.
        """

        def add(function: Rule) -> Rule:
            system = Each(function, having, without, compiled)
            earlier = [entry for entry in self.schedule if system.redefines(entry.system)]
            system.join(self.world, self.schedule)
            self.add_system(system, phase, before=before, after=after, when=when)
            if earlier:
                self.schedule.exchange(earlier, [entry for entry in self.schedule if entry.system is system])
            return function

        return add if function is None else add(function)

    def on_enter(self, state: str, hook: Callable[[World], object]) -> None:
        """Call a function of the world whenever this state begins."""
        service(self.world, Transitions).add("enter", state, hook)
        self._inside.registry.add_module(getattr(hook, "__globals__", {}))

    def on_exit(self, state: str, hook: Callable[[World], object]) -> None:
        """Call a function of the world whenever this state ends, before its OnlyIn entities go."""
        service(self.world, Transitions).add("exit", state, hook)

    @overload
    def screen(
        self,
        function: Menu,
        /,
        *,
        pauses: bool = False,
        keys: Controls = (),
        first: bool = False,
        closable: bool | None = None,
        panel: bool = True,
        when: Condition = None,
        during: str | None = None,
    ) -> Menu: ...
    @overload
    def screen(
        self,
        function: None = None,
        /,
        *,
        pauses: bool = False,
        keys: Controls = (),
        first: bool = False,
        closable: bool | None = None,
        panel: bool = True,
        when: Condition = None,
        during: str | None = None,
    ) -> Callable[[Menu], Menu]: ...
    def screen(
        self,
        function: Any = None,
        /,
        *,
        pauses: bool = False,
        keys: Controls = (),
        first: bool = False,
        closable: bool | None = None,
        panel: bool = True,
        when: Condition = None,
        during: str | None = None,
    ) -> Any:
        """Decorate a function `(ui, world)`, called in each frame while the screen of its name is on top.

        `keys` open and close it, while `when` holds. A `first` one is open when the window opens. One with
        `during` opens and closes with that state. Escape and the pad's B close one that is `closable`, as
        all others are by default.
        """

        from engine.features.ui.routing import Page
        from engine.features.ui.screens import add_screen

        def add(menu: Menu) -> Menu:
            may_close = not first and during is None if closable is None else closable
            page = Page(menu, pauses, controls(keys), may_close, panel, condition_of(when), during)
            self._note_states(when)
            self._note_states(during)
            add_screen(self.screens, getattr(menu, "__name__", "screen"), page, first=first)
            return menu

        return add if function is None else add(function)

    @overload
    def hud(self, function: Menu, /, *, when: Condition = None) -> Menu: ...
    @overload
    def hud(self, /, *, when: Condition = None) -> Callable[[Menu], Menu]: ...
    def hud(self, function: Any = None, /, *, when: Condition = None) -> Any:
        """Decorate a function `(ui, world)` whose widgets always show, and take only the mouse."""

        from engine.features.ui.routing import Page
        from engine.features.ui.screens import add_screen

        def add(menu: Menu) -> Menu:
            self._note_states(when)
            add_screen(self.screens, "", Page(menu, panel=False, when=condition_of(when)))
            return menu

        return add if function is None else add(function)

    def remove_system(self, system: Target) -> None:
        """Stop running a system. It may be given by its name."""
        self.schedule.remove(system)

    def add_plugin(self, plugin: PluginChoice) -> None:
        """Add a plugin: a function that takes the app, a `Plugin`, or the name of a standard one."""
        self._plugins.add(plugin)

    def add_render_pass(self, render_pass: RenderPass, stage: Stage = "post") -> None:
        """Call a function with a RenderFrame in each picture: after each camera's "scene", or in "post"."""
        require_choice("stage", stage, ("scene", "post"))
        self._runtime.passes.append((stage, render_pass))

    def hotkey(self, key: str, action: Callable[[], object], label: str = "") -> None:
        """Call `action` when a key goes down in the window, even while paused. No tick sees that key.

        It is for what lies outside the game's state, such as pausing. `label` shows in the F1 help.
        """
        self._runtime.hotkeys[control(key)] = action, label

    def step(self, ticks: int = 1) -> None:
        """Run whole ticks at once, paused or not. Pictures then show the last tick's poses."""
        require(hasattr(ticks, "__index__") and ticks >= 0, f"ticks is a whole number from 0, not {ticks!r}")
        self._timeline.edited(recorded=False)
        self._inside.alpha = 1.0
        drop_owed_time(self.clock)
        self._run_ticks(ticks)
        source_of(self.input).devices.lately.clear()
        self.schedule.settle()

    def advance(self, seconds: float | None = None) -> None:
        """Do what a frame of `seconds` does, short of drawing. By default, the clock says how long it was."""
        self._timeline.edited(recorded=False)  # the program may have changed anything since the last frame
        self._advance(seconds)

    def _advance(self, seconds: float | None = None) -> None:
        seconds = frame_seconds(self.clock) if seconds is None else seconds
        if self._settings is not None:
            from engine.features.ui.settings import apply_settings

            apply_settings(self._settings, self._runtime.overridden)
        ticks, feed = ticks_due(self.clock, seconds), source_of(self.input)
        feed.is_idle = self.clock.paused and not ticks
        if feed.is_idle:
            feed.devices.resync()
        with self._inside.journal.frame():
            self._run_ticks(ticks, until_paused=not self.clock.paused)
            if ticks or not self.clock.paused:
                self._inside.alpha = 1.0 if self.clock.paused else share_of_tick(self.clock)
            self.stats.frame_seconds = seconds
            self._run_frame(seconds)

    def listen(self, seconds: float) -> Array:
        """Play on for so long, and return what is heard: pairs of samples from -1 to 1, 44,100 a second.

        It needs no sound device.
        """
        require(0 <= seconds <= 3600, f"seconds runs from 0 to 3600, not {seconds!r}")
        self._timeline.edited(recorded=False)
        return self._runtime.listen(seconds, self._advance) / np.float32(32768)

    def screenshot(self, size: tuple[int, int] | None = None) -> Array:
        """The picture as height x width x 3 bytes, top row first. It needs no display."""
        with self._posing(size) as own:
            return self._runtime.picture(own)

    def capture(
        self,
        camera: int | None = None,
        size: tuple[int, int] | None = None,
        channels: Sequence[Literal["color", "depth", "entity"]] = ("color", "depth", "entity"),
    ) -> dict[str, Array]:
        """What any camera sees, by default the main one, with no HUD: arrays with the top row first.

        `depth` is float32 metres along its forward, or infinity. `entity` is the id that shows, or 0.
        """
        channels = (channels,) if isinstance(channels, str) else tuple(channels)  # type: ignore[assignment]
        for name in channels:
            require_choice("a channel", name, ("color", "depth", "entity"))
        with self._posing(size) as own:
            return self._runtime.capture(whole_view(self.world, camera, own), channels)

    def _repr_png_(self) -> bytes:
        """A notebook shows this."""
        from PIL import Image

        width, height = source_of(self.input).devices.screen
        Image.fromarray(self.screenshot((640, max(1, 640 * height // width)))).save(
            file := io.BytesIO(), "PNG"
        )
        return file.getvalue()

    @contextmanager
    def _posing(self, size: tuple[int, int] | None) -> Iterator[tuple[int, int]]:
        """Run the frame systems for a picture of this size, by default the window's."""
        screen = service(self.world, Screen)
        size = screen.size = checked_size(size or source_of(self.input).devices.screen)
        try:
            if not self._inside.entities.in_system:
                with self._inside.journal.frame():
                    self._run_frame(0.0)
            yield size
        finally:
            screen.size = None

    def run(self) -> None:
        """Open the window and play until it is closed."""
        require(not self._runtime.running, "the app is running already")
        (LAUNCH.run or open_window)(self)

    def quit(self) -> None:
        """Make `run` return after this frame."""
        if not self._inside.effects.is_repeating:
            self._runtime.running = False

    def close(self) -> None:
        """Finish any recording. `with App() as app` calls it."""
        self._timeline.record(None, {})
        if self._settings is not None:
            from engine.features.ui.settings import save_settings

            save_settings(self._settings)

    def load_scene(self, path: PathLike, *, replace: bool = False) -> None:
        """Add a scene file's entities to the world, or with `replace`, put them in place of all others.

        If anything is wrong with it, the error lists every mistake and the world stays as it was.
        """
        from engine.persistence.scenes.load import load_scene

        file, saves = locate(path), self._ticker.saves
        load_scene(self.world, file, replace=replace)
        saves.scenes.setdefault(file.name, file.parent)
        if not self.tick:
            saves.home = file.parent

    def save_scene(self, path: PathLike) -> None:
        """Write the world as a scene file. In an existing file, only the lines that no longer hold change."""
        from engine.persistence.scenes.save import save_scene

        save_scene(self.world, path)

    def snapshot(self) -> Snapshot:
        """All simulation state, for `restore`. Take it between ticks."""
        return Snapshot(self._ticker.snapshot())

    def restore(self, saved: Snapshot) -> None:
        """Go back to a snapshot. From a system, this takes effect when the tick ends."""
        require(isinstance(saved, Snapshot), f"restore takes what snapshot returned, not {saved!r}")
        self._timeline.restore(state_of(saved))

    def checksum(self) -> str:
        """A fingerprint of the simulation state, for comparing two runs."""
        return combined(self._ticker.checksums())

    def save_game(self, path: PathLike) -> None:
        """Write a snapshot to a file, whole or not at all. From a system, it is of the tick's end."""
        self._timeline.save(path)

    def load_game(self, path: PathLike) -> None:
        """Restore a saved game. A file that can't be read leaves the world as it was."""
        self._timeline.load(path)

    def record(self, path: PathLike | None) -> None:
        """Write each tick's input, and checksums, to a file from now on. None finishes the recording."""
        self._timeline.record(path, self._runtime.options)

    def replay(self, path: PathLike) -> int:
        """Take input from a recording, and raise where the state differs from it. Returns its ticks."""
        from engine.persistence.replay.recording import Recording

        recording = Recording(path)
        self._timeline.play(recording)
        return recording.ticks

    def keep_history(self, megabytes: float = 64.0) -> None:
        """Remember as much of the recent past as fits, for `rewind`. 0 stops."""
        require(megabytes >= 0, f"megabytes can't be {megabytes!r}")
        self._timeline.rewinder.history = (
            (self._timeline.rewinder.history or History(0)) if megabytes else None
        )
        if self._timeline.rewinder.history:
            self._timeline.rewinder.history.budget = megabytes * 1e6

    @property
    def history(self) -> range:
        """The ticks that `rewind` can reach."""
        return self._timeline.rewinder.history.ticks if self._timeline.rewinder.history else range(0)

    def rewind(self, ticks: int) -> None:
        """Go back some ticks, as far as the history allows; a negative count undoes a rewind.

        The next tick plays on from there. From a system, this takes effect when the tick ends.
        """
        require(hasattr(ticks, "__index__"), f"ticks is a whole number, not {ticks!r}")
        self._timeline.go_to(self.tick - ticks)

    def _note_states(self, when: Condition) -> None:
        if isinstance(when, str):
            when = [when]
        if isinstance(when, list | tuple):
            service(self.world, Transitions).named.update(when)

    def _thumbnail(self, size: tuple[int, int]) -> Array:
        self.schedule.settle()  # so that a level which has just been loaded has its cameras in place
        return self._runtime.picture(size)

    def _run_ticks(self, ticks: int, *, until_paused: bool = False) -> None:
        started, done = time.perf_counter(), 0
        while done < ticks and not (until_paused and self.clock.paused):
            self._timeline.tick()
            self._follow_state()
            done += 1
        if done:
            self.stats.tick_seconds = (time.perf_counter() - started) / done

    def _run_frame(self, seconds: float) -> None:
        self.schedule.settle()
        self.schedule.run_frame(seconds)
        self._ticker.run_waiting()
        self._follow_state()
        if self._screens is not None:
            from engine.features.ui.screens import run_screens

            run_screens(self._screens, seconds)

    def _follow_state(self) -> None:
        if self._screens is not None:
            from engine.features.ui.screens import follow_state

            follow_state(self._screens)


def open_window(app: App) -> None:
    from engine.app.loop import play

    play(app._runtime)


def runtime_of(app: App) -> Runtime:
    return app._runtime
