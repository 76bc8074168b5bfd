"""Playing a game at build time, so that each of its systems is compiled and each of its levels is read."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from engine.app.app import App
from engine.ecs.base_world import internals
from engine.ecs.each.run import MissingResource
from engine.ecs.each.system import Each
from engine.ecs.game_state import Transitions
from engine.plugin import service
from engine.tools.launcher.protocol import CHECK_TICKS, PrecompileReport
from engine.tools.launcher.source_analysis import SourceAnalysis
from engine.tools.launcher.variants import compile_variants

_TICKS_IN_EACH_STATE = 2


class Precompiler:
    """Make it before the game's code runs, so that it sees which calls of `App.each` are made."""

    def __init__(self, folder: Path) -> None:
        self._source = SourceAnalysis(folder)
        self._calls_by_line: Counter[tuple[Path, int]] = Counter()
        self._systems: list[Each] = []
        """Every `each` system seen so far, even if the game has removed it since."""
        self._report = PrecompileReport()
        App.each = self._counting_calls(App.each)  # type: ignore[method-assign, assignment]

    def play(self, app: App) -> PrecompileReport:
        """An error in the first ticks is the game's fault, and is raised."""
        self._compile_systems(app)
        app.runtime.start(has_player=False)
        app.step(CHECK_TICKS)
        self._enter_each_state(app)
        # A later level may wake any plugin, and its systems will need their machine code too.
        internals(app.world).plugins.wake_all()
        self._compile_systems(app)
        self._report_uncompiled(app)
        _compile_plugins_left_out(app)
        return self._report

    def _counting_calls(self, method: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(method)
        def count_and_call(*arguments: object, **keywords: object) -> object:
            caller = inspect.stack(0)[1]
            self._calls_by_line[Path(caller.filename).absolute(), caller.lineno] += 1
            return method(*arguments, **keywords)

        return count_and_call

    def _enter_each_state(self, app: App) -> None:
        """An error is only noted, since a state may rely on those that come before it in real play."""
        states = dict.fromkeys(state for _, state in service(app.world, Transitions).hooks)
        for state in states:
            self._compile_systems(app)
            try:
                app.world.state = state
                app.step(_TICKS_IN_EACH_STATE)
            except Exception as error:
                self._report.notes.append(f"entering the state {state!r} gave {error!r}")

    def _compile_systems(self, app: App) -> None:
        for system in _each_systems_of(app):
            if not any(system is known for known in self._systems):
                self._systems.append(system)
        for system in self._systems:
            with suppress(MissingResource):
                system.prepare(app.world, always=True)

    def _report_uncompiled(self, app: App) -> None:
        """It also compiles the variants of each system."""
        uncompiled = self._report.uncompiled
        for place in self._source.each_calls_not_made(self._calls_by_line):
            uncompiled.append(f"the system at {place} is added only later in the game")
        for system in self._systems:
            if not system.is_ready:
                uncompiled.append(f"{system.__name__} takes a resource that is added only later in the game")
            elif changing_input := compile_variants(system, app.world, self._source):
                self._report.may_change.append(f"{system.__name__} reads {changing_input}")


def _compile_plugins_left_out(app: App) -> None:
    """A game may still add a standard plugin that its App began without."""
    if all(slot.is_awake for slot in internals(app.world).plugins.slots):
        return
    with App() as complete:
        internals(complete.world).plugins.wake_all()
        for system in _each_systems_of(complete):
            system.prepare(complete.world, always=True)


def _each_systems_of(app: App) -> list[Each]:
    return [entry.system for entry in app.schedule if isinstance(entry.system, Each)]
