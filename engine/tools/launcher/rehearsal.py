"""Playing a game at build time, so that each of its systems is compiled and each of its levels is read.

It prints a line for each thing that the build must know, which starts with one of the words below.
"""

import functools
import inspect
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from engine.app.app import App
from engine.ecs.each.run import Unready
from engine.ecs.each.system import Each
from engine.ecs.game_state import Transitions
from engine.plugin import service
from engine.tools.launcher.foresight import compile_other_forms
from engine.tools.launcher.reading import GameCode

TICKS = 60
NOTE = "note: "
UNREACHED = "unreached: "
"""A system that could not be compiled."""
UNFORESEEN = "unforeseen: "
"""A system that play may make it necessary to compile again."""


class Rehearsal:
    """Make it before the game's code runs, so that it sees which calls of `each` are made."""

    def __init__(self, folder: Path) -> None:
        self._code = GameCode(folder)
        self._calls: Counter[tuple[Path, int]] = Counter()
        self._systems: list[Each] = []
        each = App.each

        @functools.wraps(each)
        def watched(*arguments: Any, **keywords: Any) -> Any:
            caller = inspect.stack(0)[1]
            self._calls[Path(caller.filename).absolute(), caller.lineno] += 1
            return each(*arguments, **keywords)

        App.each = watched  # type: ignore[method-assign]

    def play(self, app: App) -> None:
        """A fault in its first ticks is the game's. One in a state that is entered out of turn may not be."""
        self._prepare(app)
        app.runtime.start(has_player=False)
        app.step(TICKS)
        for state in dict.fromkeys(state for _, state in service(app.world, Transitions).hooks):
            self._prepare(app)
            try:
                app.world.state = state
                app.step(2)
            except Exception as error:
                print(f"{NOTE}entering the state {state!r} gave {error!r}")
        self._prepare(app)
        self._report(app)

    def _prepare(self, app: App) -> None:
        present = [entry.system for entry in app.schedule if isinstance(entry.system, Each)]
        self._systems += [each for each in present if not any(each is known for known in self._systems)]
        for system in self._systems:
            with suppress(Unready):
                system.prepare(app.world, always=True)

    def _report(self, app: App) -> None:
        for place in self._code.each_calls_not_among(self._calls):
            print(f"{UNREACHED}the system at {place} is added only later in the game")
        for system in self._systems:
            if not system.is_ready:
                print(f"{UNREACHED}{system.__name__} takes a resource that is added only later in the game")
            elif doubt := compile_other_forms(system, app.world, self._code):
                print(f"{UNFORESEEN}{system.__name__} reads {doubt}")
