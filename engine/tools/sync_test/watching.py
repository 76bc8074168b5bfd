"""Noting what each system does to the state, and to what lies outside it."""

import random
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from engine.app.app import App
from engine.app.frame_spawns import EntityCensus
from engine.app.states import change_state
from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.game_state import Transitions
from engine.ecs.ordering import ScheduledSystem
from engine.ecs.schedule import run_esper_processors
from engine.persistence.replay.capture import live_state
from engine.persistence.replay.checksum import Checksums, checksums, without_cosmetics
from engine.persistence.world_state import is_state
from engine.tools.sync_test.clocks import Namespace, ShiftedClocks
from engine.tools.sync_test.outside_state import SystemScope, Variable

Trace: TypeAlias = dict[ScheduledSystem, Checksums]
"""The state after some of the systems of one tick or frame, in the order in which they ran."""


@dataclass
class Conduct:
    """What a system has been seen to do that may keep it from repeating."""

    scope: SystemScope
    fingerprints: list[Hashable]
    """Those of its variables when it last ended."""
    changing: dict[Variable, None] = field(default_factory=dict)
    """The variables in its reach that it, or anything else, has changed."""
    uses_global_random: bool = False
    reads_clock: bool = False

    @property
    def is_suspect(self) -> bool:
        return bool(self.changing or self.uses_global_random or self.reads_clock)


class SystemWatcher:
    """A checksum takes far longer than most systems, so one is taken only after those that are suspect."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._internals = internals(app.world)
        self.clocks = ShiftedClocks()
        self.writers: dict[Variable, dict[ScheduledSystem, None]] = defaultdict(dict)
        """The systems that have changed each variable."""
        self.frame_spawns: dict[ScheduledSystem, str] = {}
        """The frame systems that have made an entity or a component come or go, each with what it did."""
        self._conduct: dict[ScheduledSystem, Conduct] = {}

    def conduct_of(self, entry: ScheduledSystem) -> Conduct:
        if entry not in self._conduct:
            resources = {cls: each for cls, each in self._internals.resources.items() if not is_state(each)}
            scope = SystemScope([*self.code_of(entry), entry.when], resources)
            self._conduct[entry] = Conduct(scope, scope.fingerprints())
        return self._conduct[entry]

    def code_of(self, entry: ScheduledSystem) -> list[object]:
        """A system, or the game's own code that one of the engine's calls."""
        if entry.system is run_esper_processors:
            return [*self._internals.context.processors()]
        if entry.system is change_state:
            return [hook for hooks in service(self._app.world, Transitions).hooks.values() for hook in hooks]
        return [entry.system]

    def namespaces(self) -> list[Namespace]:
        """The globals of the game's modules."""
        scopes = [self.conduct_of(entry).scope for entry in self._app.schedule]
        return list({id(each): each for scope in scopes for each in scope.namespaces}.values())

    @contextmanager
    def tracing(self, *, every_system: bool = False) -> Iterator[Trace]:
        """Watch the systems that run in the block."""
        trace: Trace = {}

        def watch(entry: ScheduledSystem, run: Callable[[], None]) -> None:
            conduct = self.conduct_of(entry)
            census = EntityCensus(self._app.world) if entry.phase == "frame" else None
            if conduct.scope.namespaces:
                self._run_games_system(entry, conduct, run)
            else:
                run()
            if census and (change := census.change()):
                self.frame_spawns.setdefault(entry, change)
            if every_system or (conduct.is_suspect and entry.phase != "frame"):
                trace.setdefault(entry, self.checksums_now())

        with self._app.schedule.watched(watch):
            yield trace

    def checksums_now(self) -> Checksums:
        """Unlike the App's own, it may be taken between two systems, since it doesn't settle the world."""
        world = self._app.world
        state = live_state(world, self._app.schedule, lambda custom: custom.fingerprint(world))
        return checksums(world, without_cosmetics(world, state))

    def _run_games_system(self, entry: ScheduledSystem, conduct: Conduct, run: Callable[[], None]) -> None:
        before = conduct.scope.fingerprints()
        generators = _global_generators()
        readings = self.clocks.readings
        run()
        conduct.uses_global_random |= _global_generators() != generators
        conduct.reads_clock |= self.clocks.readings != readings
        after = conduct.scope.fingerprints()
        for index, variable in enumerate(conduct.scope.variables):
            if after[index] != before[index]:
                self.writers[variable][entry] = None
            if not conduct.fingerprints[index] == before[index] == after[index]:
                conduct.changing[variable] = None
        conduct.fingerprints = after


def _global_generators() -> tuple[object, str]:
    """The states of `random` and `numpy.random`."""
    _, words, position, *_ = np.random.get_state()
    return random.getstate(), f"{words[0]} {position}"
