"""Which systems run, and in what order."""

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
    seconds: float = 0.0
    """How long its last run took."""


class Schedule:
    """Named phases, with systems in order of registration within each. Print it to see them."""

    def __init__(self) -> None:
        self._phases: dict[Phase, tuple[Entry, ...]] = dict.fromkeys(PHASES, ())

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
        elif callable(system) and not isinstance(system, type):
            entry = Entry(system, system, getattr(system, "__name__", type(system).__name__), phase)
        else:
            raise EngineError(
                f"a system is a function (world, dt) or an esper.Processor object, not {system!r}"
            )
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
            for number, phase in enumerate(TICK_PHASES):
                for place, entry in enumerate(self._phases[phase], number << 16):
                    events.place = place
                    _run(entry, world, dt)
        finally:
            events.place = BETWEEN_TICKS
        world.tick += 1

    def run_phase(self, phase: Phase, world: BaseWorld, dt: float) -> None:
        world._store.flush()
        for entry in self._phases[phase]:
            _run(entry, world, dt)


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
