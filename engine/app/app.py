"""The App: all that a game does with the engine as a whole. Its machinery is in `runtime.py`."""

import io
import sys
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self, Unpack, overload

import numpy as np

from engine.app.core_plugins import install_core, install_graphics
from engine.app.identity import identity_of
from engine.app.languages import Languages
from engine.app.launch import LAUNCH
from engine.app.plugins import AppPlugins, PluginChoice
from engine.app.runtime import Hotkey, Runtime
from engine.app.settings import Settings
from engine.app.signatures import (
    Condition,
    EachOptions,
    Menu,
    Rule,
    ScreenOptions,
    System,
    SystemOptions,
    Target,
    Targets,
)
from engine.app.standard_plugins import STANDARD_PLUGINS
from engine.assets.paths import locate
from engine.ecs.base_world import Filter, internals
from engine.ecs.clock import Clock, Timestep
from engine.ecs.devices.bindings import Controls, checked_controls
from engine.ecs.devices.controls import checked_control
from engine.ecs.each.system import Each
from engine.ecs.effects import effects
from engine.ecs.esper_context import Processor
from engine.ecs.extensions import service
from engine.ecs.files import PathLike
from engine.ecs.game_state import Transitions
from engine.ecs.input.input import Input
from engine.ecs.ordering import Phase
from engine.ecs.reflect.kinds import Color
from engine.ecs.schedule import Schedule
from engine.ecs.system_arguments import condition_of
from engine.ecs.world import World
from engine.errors import EngineError, require, require_choice
from engine.graphics.components.environment import Environment, Panorama, Sky, Skybox
from engine.graphics.quality import Quality, choose_quality
from engine.graphics.render.custom import RenderPass, Stage
from engine.graphics.render.stats import Stats
from engine.graphics.view import whole_view
from engine.maths.vec import Array
from engine.persistence.replay.snapshot import Snapshot
from engine.persistence.saves.slots import Saves
from engine.platform.display import WINDOW_FIELDS, Display, checked_size

if TYPE_CHECKING:
    from engine.features.net import Net
    from engine.features.ui import Screens

_FULL_SCALE = np.float32(32768)
"""The size of the largest 16-bit sample."""
_NOTEBOOK_WIDTH = 640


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
        self._identity = identity_of(title, identity)
        choose_quality(quality, software=False, live=False)  # only to refuse a wrong one now
        timestep = Timestep(rate, now)
        self.quality = quality
        """The quality of the picture, as the App was given it. It may be changed at any time."""
        self.clock = Clock(timestep)
        """For pausing, stepping and slowing time."""
        self.world = World(seed if LAUNCH.seed is None else LAUNCH.seed)
        """The entities, resources and events."""
        self.schedule = Schedule(self.world)
        """The systems, in their order. Print it to see every phase and system."""
        self.stats = Stats()
        """Figures about the last frame."""

        self._internals = internals(self.world)
        self._internals.rate = rate
        self._internals.resources[App] = self
        self._internals.input.devices.screen = checked_size(size)
        self.window = Display(self._internals.input.devices, title)
        """Full screen, size, vsync, frame cap, title, icon and cursor."""
        self._plugins = self._install_core()
        self.input = self.world.resource(Input)
        """The world's Input resource."""
        if background is not None:
            self.world.resource(Environment).background = background

        # The engine's loop and tools reach the machinery through this. It is no part of the public API.
        self.runtime = Runtime(self, timestep)
        self.runtime.runner.save_context.version = version
        self.saves = Saves(self.runtime.timeline, self._identity, self.runtime.thumbnail)
        """The player's saved games, and the migrations of older ones."""
        self._screens: Screens | None = None
        self._net: Net | None = None
        self._plugins.add_all(STANDARD_PLUGINS if plugins is None else plugins)

    def _install_core(self) -> AppPlugins:
        """Install what every App has, and keep a place in the order for each standard plugin."""
        install_core(self.world, self.schedule)
        plugins = AppPlugins(self)
        for plugin in STANDARD_PLUGINS:
            plugins.reserve(plugin)
        install_graphics(self.world, self.schedule)
        effects(self.world).protect(lambda: self, "quality")
        effects(self.world).protect(lambda: self.clock, "paused", "scale")
        effects(self.world).protect(lambda: self.window, *WINDOW_FIELDS)
        return plugins

    def __repr__(self) -> str:
        return f"<App {self.window.title!r} at tick {self.tick}>"

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, error: object, traceback: object) -> None:
        if error_type:
            self.runtime.timeline.stop_recording(checked=False)
        self.close()

    @property
    def tick(self) -> int:
        """Ticks completed so far."""
        return self.world.tick

    @property
    def timings(self) -> dict[str, float]:
        """The seconds that each system's last run took, by its name. Those of one name are added up."""
        return self.schedule.timings()

    # Systems and plugins

    @overload
    def system(self, system: System, /) -> System: ...
    @overload
    def system(
        self, /, *, phase: Phase = "update", **options: Unpack[SystemOptions]
    ) -> Callable[[System], System]: ...
    def system(
        self,
        system: System | None = None,
        /,
        *,
        phase: Phase = "update",
        before: Targets = None,
        after: Targets = None,
        when: Condition = None,
        while_any: Filter = (),
    ) -> System | Callable[[System], System]:
        """Decorate a function `(world, dt)` to run it every tick. It takes `add_system`'s keywords."""

        def add(function: System) -> System:
            self.add_system(function, phase, before=before, after=after, when=when, while_any=while_any)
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
        while_any: Filter = (),
    ) -> None:
        """Run a function `(world, dt)`, or an esper.Processor's `process(dt)`, last in a phase.

        `before` and `after` take a system, its name, or a list of them; `engine.systems` has the built-in
        ones. With `when`, it runs only in that state or those states, or while `when(world)` is true.
        With `while_any`, it costs nothing unless the world has a component, a resource or a service of one
        of those classes. It then misses the events of the ticks in which it had no work.
        """
        self.schedule.add(system, phase, before, after, when, while_any)
        self._note_states(when)
        module = sys.modules.get(getattr(system, "__module__", ""))
        self._note_module(system, vars(module) if module else {})

    @overload
    def each(self, function: Rule, /, phase: Phase = "update", **options: Unpack[EachOptions]) -> Rule: ...
    @overload
    def each(
        self, /, *, phase: Phase = "update", **options: Unpack[EachOptions]
    ) -> Callable[[Rule], Rule]: ...
    def each(
        self,
        function: Rule | None = None,
        /,
        phase: Phase = "update",
        *,
        before: Targets = None,
        after: Targets = None,
        when: Condition = None,
        while_any: Filter = (),
        having: Filter = (),
        without: Filter | Callable[[World], Filter] = (),
        every: int = 1,
        compiled: bool = True,
    ) -> Rule | Callable[[Rule], Rule]:
        """Compile a function of one entity, and run it every tick for each that has its components.

        Its parameters' annotations say what they get. It takes `add_system`'s keywords and a query's
        filters. With `compiled=False` it runs as plain Python, for a debugger or for plain components.
        `without` may be a function of the world, for a list that changes, and is then asked in each tick.
        With `every=6`, each entity has its turn in one tick of six, by its id, and `dt` is six ticks.
        """

        def add(function: Rule) -> Rule:
            system = Each(function, having, without, compiled, every)
            earlier = [entry for entry in self.schedule if system.redefines(entry.system)]
            system.join(self.world, self.schedule)
            self.add_system(system, phase, before=before, after=after, when=when, while_any=while_any)
            if earlier:  # as when a notebook's cell is run again
                self.schedule.exchange(earlier, [entry for entry in self.schedule if entry.system is system])
            return function

        return add if function is None else add(function)

    def remove_system(self, system: Target) -> None:
        """Stop running a system. It may be given by its name."""
        self.schedule.remove(system)

    def on_enter(self, state: str, hook: Callable[[World], object]) -> None:
        """Call a function of the world whenever this state begins."""
        service(self.world, Transitions).add("enter", state, hook)
        self._note_module(hook)

    def on_exit(self, state: str, hook: Callable[[World], object]) -> None:
        """Call a function of the world whenever this state ends, before its OnlyIn entities go."""
        service(self.world, Transitions).add("exit", state, hook)

    def add_plugin(self, plugin: PluginChoice) -> None:
        """Add a plugin: a function that takes the app, a `Plugin`, or the name of a standard one."""
        self._plugins.add(plugin)

    def add_render_pass(self, render_pass: RenderPass, stage: Stage = "post") -> None:
        """Call a function with a RenderFrame in each picture: after each camera's "scene", or in "post"."""
        require_choice("stage", stage, ("scene", "post"))
        self.runtime.pictures.passes.append((stage, render_pass))

    def hotkey(self, key: str, action: Callable[[], object], label: str = "") -> None:
        """Call `action` when a key goes down in the window, even while paused. No tick sees that key.

        It is for what lies outside the game's state, such as pausing. `label` shows in the F1 help.
        """
        self.runtime.hotkeys[checked_control(key)] = Hotkey(action, label)

    def _note_states(self, when: Condition) -> None:
        """Note the states that the game names, so that a misspelt one can be told from them."""
        if isinstance(when, str):
            when = [when]
        if isinstance(when, list | tuple):
            service(self.world, Transitions).named.update(when)

    def _note_module(self, function: object, default: dict[str, object] | None = None) -> None:
        """Let scenes and saves find the classes in the module that a function of the game's comes from."""
        self._internals.registry.add_module(getattr(function, "__globals__", default or {}))

    # Menus and settings

    @cached_property
    def settings(self) -> Settings:
        """What the player has chosen, kept between runs."""
        return Settings(self.runtime, self._identity)

    @cached_property
    def languages(self) -> Languages:
        """The game's translations, and the player's language."""
        return Languages(self.world, self.runtime.language)

    @property
    def screens(self) -> "Screens":
        """The menus that are open, their theme, and the ready-made ones. The plugin "ui" sets it."""
        if self._screens is None:
            self._internals.plugins.wake_for_names(["Screens"])
        if self._screens is None:
            raise EngineError(
                'screens need the plugin "ui", which this App leaves out; add it to App(plugins=...)'
            )
        return self._screens

    @screens.setter
    def screens(self, screens: "Screens") -> None:
        self._screens = screens

    @overload
    def screen(self, function: Menu, /, **options: Unpack[ScreenOptions]) -> Menu: ...
    @overload
    def screen(
        self, function: None = None, /, **options: Unpack[ScreenOptions]
    ) -> Callable[[Menu], Menu]: ...
    def screen(
        self,
        function: Menu | None = None,
        /,
        *,
        pauses: bool = False,
        keys: Controls = (),
        first: bool = False,
        closable: bool | None = None,
        panel: bool = True,
        when: Condition = None,
        during: str | None = None,
    ) -> Menu | Callable[[Menu], Menu]:
        """Decorate a function `(ui, world)`, called in each frame while the screen of its name is on top.

        `keys` open and close it, while `when` holds. A `first` one is open when the window opens. One with
        `during` opens and closes with that state. Escape and the pad's B close one that is `closable`, as
        all others are by default. One that `pauses` still gets a tick when a control sends an event.
        """

        def add(menu: Menu) -> Menu:
            self.screens.add(
                menu,
                pauses=pauses,
                keys=checked_controls(keys),
                first=first,
                closable=closable,
                panel=panel,
                when=condition_of(when),
                during=during,
            )
            self._note_states(when)
            self._note_states(during)
            self._note_module(menu)
            return menu

        return add if function is None else add(function)

    @overload
    def hud(self, function: Menu, /, *, when: Condition = None) -> Menu: ...
    @overload
    def hud(self, /, *, when: Condition = None) -> Callable[[Menu], Menu]: ...
    def hud(
        self, function: Menu | None = None, /, *, when: Condition = None
    ) -> Menu | Callable[[Menu], Menu]:
        """Decorate a function `(ui, world)` whose widgets always show, and take only the mouse."""

        def add(menu: Menu) -> Menu:
            self.screens.add_hud(menu, when=condition_of(when))
            self._note_states(when)
            self._note_module(menu)
            return menu

        return add if function is None else add(function)

    # Online

    @property
    def net(self) -> "Net":
        """Hosting and joining a match online. The plugin "net" sets it."""
        if self._net is None:
            self._internals.plugins.wake_for_names(["Net"])
        if self._net is None:
            raise EngineError(
                'online play needs the plugin "net", which this App leaves out; add it to App(plugins=...)'
            )
        return self._net

    @net.setter
    def net(self, net: "Net") -> None:
        self._net = net

    # Running

    def step(self, ticks: int = 1) -> None:
        """Run whole ticks at once, paused or not. Pictures then show the last tick's poses.

        Online it is refused, since all machines must keep the same time. `advance` works there.
        """
        if not (hasattr(ticks, "__index__") and ticks >= 0):
            raise EngineError(f"ticks is a whole number from 0, not {ticks!r}")
        self.runtime.step(ticks)

    def advance(self, seconds: float | None = None) -> None:
        """Do what a frame of `seconds` does, short of drawing. By default, the clock says how long it was."""
        self.runtime.note_program_edits()
        self.runtime.run_frame(seconds)

    def run(self) -> None:
        """Open the window and play until it is closed."""
        require(not self.runtime.running, "the app is running already")
        if LAUNCH.run:
            LAUNCH.run(self)
        else:
            from engine.app.loop import play

            play(self.runtime)

    def quit(self) -> None:
        """Make `run` return after this frame."""
        self._internals.effects.lasting(lambda: setattr(self.runtime, "running", False))

    def close(self) -> None:
        """Leave any match, finish any recording, and write the player's settings. `with App()` calls it."""
        self.runtime.stop_driver()
        self.runtime.timeline.record(None, {})
        self.runtime.save_settings()

    # Pictures and sound with no window

    def listen(self, seconds: float) -> Array:
        """Play on for so long, and return what is heard: pairs of samples from -1 to 1, 44,100 a second.

        It needs no sound device.
        """
        require(0 <= seconds <= 3600, f"seconds runs from 0 to 3600, not {seconds!r}")
        self.runtime.timeline.edited(recorded=False)
        return self.runtime.listen(seconds, advance=True) / _FULL_SCALE

    def screenshot(self, size: tuple[int, int] | None = None) -> Array:
        """The picture as height x width x 3 bytes, top row first. It needs no display."""
        with self.runtime.picture_frame(size) as picture_size:
            return self.runtime.pictures.picture(picture_size)

    def capture(
        self,
        camera: int | None = None,
        size: tuple[int, int] | None = None,
        channels: Sequence[Literal["color", "depth", "entity"]] = ("color", "depth", "entity"),
    ) -> dict[str, Array]:
        """What any camera sees, by default the main one, with no HUD: arrays with the top row first.

        `depth` is float32 metres along its forward, or infinity. `entity` is the id that shows, or 0.
        """
        names: tuple[str, ...] = (channels,) if isinstance(channels, str) else tuple(channels)
        for name in names:
            require_choice("a channel", name, ("color", "depth", "entity"))
        with self.runtime.picture_frame(size) as picture_size:
            return self.runtime.pictures.capture(whole_view(self.world, camera, picture_size), names)

    def _repr_png_(self) -> bytes:
        """A notebook shows this."""
        from PIL import Image

        width, height = self._internals.input.devices.screen
        size = _NOTEBOOK_WIDTH, max(1, _NOTEBOOK_WIDTH * height // width)
        file = io.BytesIO()
        Image.fromarray(self.screenshot(size)).save(file, "PNG")
        return file.getvalue()

    # Scenes, saves and replays

    def load_scene(self, path: PathLike, *, replace: bool = False) -> None:
        """Add a scene file's entities to the world, or with `replace`, put them in place of all others.

        If anything is wrong with it, the error lists every mistake and the world stays as it was.
        """
        from engine.persistence.scenes.load import load_scene

        file = locate(path)
        text = None
        playtest = self.runtime.playtest
        if playtest and playtest.stands_in_for(file, self.tick, replace=replace):
            if not replace and playtest.is_starting(self.tick):
                return  # the editor has loaded it already
            file = playtest.path
            text = playtest.text
        load_scene(self.world, file, replace=replace, text=text)
        save_context = self.runtime.runner.save_context
        save_context.scenes.setdefault(file.name, file.parent)
        if not self.tick:
            save_context.home = file.parent

    def save_scene(self, path: PathLike) -> None:
        """Write the world as a scene file. In an existing file, only the lines that no longer hold change."""
        from engine.persistence.scenes.save import save_scene

        save_scene(self.world, path)

    def snapshot(self) -> Snapshot:
        """All simulation state, for `restore`. Take it between ticks."""
        return Snapshot(self.runtime.runner.snapshot())

    def restore(self, saved: Snapshot) -> None:
        """Go back to a snapshot. From a system, this takes effect when the tick ends."""
        require(isinstance(saved, Snapshot), f"restore takes what snapshot returned, not {saved!r}")
        self.runtime.timeline.restore(saved)

    def checksum(self) -> str:
        """A fingerprint of the simulation state, for comparing two runs."""
        from engine.persistence.replay.checksum import combined

        return combined(self.runtime.runner.checksums())

    def save_game(self, path: PathLike) -> None:
        """Write a snapshot to a file, whole or not at all. From a system, it is of the tick's end."""
        self.runtime.timeline.save(path)

    def load_game(self, path: PathLike) -> None:
        """Restore a saved game. A file that can't be read leaves the world as it was."""
        self.runtime.timeline.load(path)

    def record(self, path: PathLike | None) -> None:
        """Write each tick's input, and checksums, to a file from now on. None finishes the recording."""
        self.runtime.timeline.record(path, self.runtime.options)

    def replay(self, path: PathLike) -> int:
        """Take input from a recording, and raise where the state differs from it. Returns its ticks."""
        from engine.persistence.replay.recording import Recording

        recording = Recording(path)
        self.runtime.timeline.play(recording)
        return recording.ticks

    def keep_history(self, megabytes: float = 64.0) -> None:
        """Remember as much of the recent past as fits, for `rewind`. 0 stops."""
        from engine.persistence.replay.history import History

        require(megabytes >= 0, f"megabytes can't be {megabytes!r}")
        rewinder = self.runtime.timeline.rewinder
        if megabytes:
            rewinder.history = rewinder.history or History(0)
            rewinder.history.budget = megabytes * 1e6
        else:
            rewinder.history = None

    @property
    def history(self) -> range:
        """The ticks that `rewind` can reach."""
        history = self.runtime.timeline.rewinder.history
        return history.ticks if history else range(0)

    def rewind(self, ticks: int) -> None:
        """Go back some ticks, as far as the history allows; a negative count undoes a rewind.

        The next tick plays on from there. From a system, this takes effect when the tick ends.
        """
        require(hasattr(ticks, "__index__"), f"ticks is a whole number, not {ticks!r}")
        self.runtime.timeline.go_to(self.tick - ticks)
