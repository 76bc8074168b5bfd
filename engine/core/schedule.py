"""Which systems run, and in what order."""

import inspect
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal, TypeAlias, get_args

from engine.core.context import Processor
from engine.core.events import BETWEEN_TICKS
from engine.core.world import BaseWorld
from engine.errors import EngineError, require_choice

Phase: TypeAlias = Literal[
    "settle",
    "remember",
    "input",
    "update",
    "motion",
    "hierarchy",
    "physics",
    "camera",
    "aim",
    "late",
    "frame",
]
PHASES: tuple[Phase, ...] = get_args(Phase)
TICK_PHASES = PHASES[:-1]


@dataclass
class Entry:
    """A system in the schedule."""

    system: Any
    run: Callable[[Any, float], object]
    name: str
    phase: Phase
    place: int = 0
    """Where it stands for events: it rises through the tick, and never changes."""
    seconds: float = 0.0
    """How long its last run took."""


class Schedule:
    """Named phases, with systems in order of registration within each. Print it to see them."""

    def __init__(self) -> None:
        self._phases: dict[Phase, tuple[Entry, ...]] = dict.fromkeys(PHASES, ())
        self._added = {phase: itertools.count() for phase in PHASES}

    def __iter__(self) -> Iterator[Entry]:
        return (entry for entries in self._phases.values() for entry in entries)

    def __str__(self) -> str:
        return "\n".join(
            f"{phase:10} {', '.join(entry.name for entry in entries) or '-'}"
            for phase, entries in self._phases.items()
        )

    def add(self, system: Any, phase: Phase) -> None:
        require_choice("phase", phase, PHASES)
        if isinstance(system, Processor):
            entry = Entry(system, lambda world, dt: system.process(dt), type(system).__name__, phase)
        elif _is_system_function(system):
            entry = Entry(system, system, getattr(system, "__name__", type(system).__name__), phase)
        else:
            raise EngineError(
                f"a system is a plain function (world, dt) or an esper.Processor object, not {system!r}"
            )
        entry.place = (PHASES.index(phase) << 24) + next(self._added[phase])
        self._phases[phase] += (entry,)

    def remove(self, system: Any) -> None:
        if not any(entry.system == system for entry in self):
            raise EngineError(f"{system!r} is not in the schedule")
        for phase, entries in self._phases.items():
            self._phases[phase] = tuple(entry for entry in entries if entry.system != system)

    def run_tick(self, world: BaseWorld, dt: float) -> None:
        store, events = world._store, world._events
        store.flush()
        if not store.rows.borrowers:
            store.rows.recycle()
        store.collector.tend(len(store.rows.of))
        events.begin_tick()
        try:
            for phase in TICK_PHASES:
                for entry in self._phases[phase]:
                    events.place = entry.place
                    _run(entry, world, dt)
        finally:
            events.place = BETWEEN_TICKS
        world.tick += 1

    def run_phase(self, phase: Phase, world: BaseWorld, dt: float) -> None:
        world._store.flush()
        for entry in self._phases[phase]:
            _run(entry, world, dt)


def _is_system_function(system: Any) -> bool:
    try:
        inspect.signature(system).bind(None, 0.0)
    except (TypeError, ValueError):
        return False
    return not (
        isinstance(system, type) or inspect.isgeneratorfunction(system) or inspect.iscoroutinefunction(system)
    )


def _run(entry: Entry, world: BaseWorld, dt: float) -> None:
    store = world._store
    started = perf_counter()
    store.in_system = True
    store.rows.borrowers += 1
    try:
        entry.run(world, dt)
    finally:
        store.in_system = False
        store.rows.borrowers -= 1
        store.flush()
        entry.seconds = perf_counter() - started


def run_esper_processors(world: BaseWorld, dt: float) -> None:
    """Run what was given to `esper.add_processor`."""
    world._store.context.process(dt)
