"""Which systems run, and running them."""

import inspect
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from time import perf_counter
from typing import Any

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.esper_context import Processor
from engine.ecs.journal import Pending, Reader
from engine.ecs.ordering import PHASES, Entry, Phase, ordered
from engine.errors import EngineError, require, require_choice, suggest


class Schedule:
    """Named phases, with systems in order of registration within each. Print it to see them."""

    def __init__(self, world: BaseWorld) -> None:
        self._world, self._inside = world, internals(world)
        self._entries: list[Entry] = []
        self._phases: dict[Phase, list[Entry]] = {phase: [] for phase in PHASES}
        self._added = itertools.count()
        self._in_progress: list[Entry] = []
        """The systems of the running phase, as they were when it began."""
        self._unchecked: list[tuple[Entry, str]] = []

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def __str__(self) -> str:
        self._inside.plugins.wake_all()
        return "\n".join(
            f"{phase:10} {', '.join(entry.name for entry in entries) or '-'}"
            for phase, entries in self._phases.items()
        )

    def add(self, system: Any, phase: Phase, before: Any = None, after: Any = None, when: Any = None) -> None:
        require_choice("phase", phase, PHASES)
        run: Callable[[Any, float], object] = system
        if isinstance(system, Processor):
            run = lambda world, dt: system.process(dt)  # noqa: E731
        elif not takes(system, None, 0.0):
            raise EngineError(
                f"a system is a plain function (world, dt) or an esper.Processor object, not {system!r}"
            )
        when = condition_of(when)
        name = getattr(system, "__name__", type(system).__name__)
        entry = Entry(system, run, name, phase, self._next_number(), _targets(before), _targets(after), when)
        for target in entry.before + entry.after:
            self._wake_owner_of(target)
        self._arrange([*self._entries, entry])
        if self._inside.plugins.installing:
            self._join_running_phase(entry)
        self._unchecked += [(entry, name) for name in entry.before + entry.after if isinstance(name, str)]
        entry.reader = self._new_reader(entry)

    def remove(self, system: Any) -> None:
        """`system` may be a name."""
        self._wake_owner_of(system)
        found = [entry for entry in self if entry.system == system or entry.name == system]
        if not found:
            hint = suggest(system, [entry.name for entry in self]) if isinstance(system, str) else ""
            raise EngineError(f"{system!r} is not in the schedule{hint}")
        self._arrange([entry for entry in self if entry not in found])

    def exchange(self, old: list[Entry], new: list[Entry]) -> list[Entry]:
        """Put some systems in place of others. Each takes the turn and the unread events of its namesake.

        Returns the entries that they now have.
        """
        waiting, heirs, kept = list(old), [], [entry for entry in self if entry not in (*old, *new)]
        for entry in new:
            former = next((e for e in waiting if (e.name, e.phase) == (entry.name, entry.phase)), None)
            heirs.append(replace(entry, number=former.number if former else self._next_number()))
            heirs[-1].reader = (
                former.reader
                if former
                else Reader(self._inside.journal.tick_ended, self._inside.journal.ticks)
            )
            if former:
                waiting.remove(former)
                heirs[-1].change_readers = former.change_readers
                for other in kept:
                    other.before, other.after = (
                        tuple(entry.system if former.system == each else each for each in targets)
                        for targets in (other.before, other.after)
                    )
        self._arrange([*kept, *heirs])
        return heirs

    def run_tick(self, dt: float) -> None:
        inside, journal = self._inside, self._inside.journal
        self._begin()
        if not inside.store.borrowers:
            inside.store.tidy()
        journal.begin_tick([entry.reader for entry in self._entries], inside.store.rows.directory.rows_of)
        try:
            inside.in_tick = True
            for phase in PHASES[:-1]:
                self._in_progress = self._phases[phase]
                for entry in self._in_progress:
                    self._run(entry, dt, entry.reader)
        finally:
            inside.in_tick = False
            journal.tick_ended = journal.now = journal.now + 1
        self._world.tick += 1

    def settle(self) -> None:
        """Bring the world to the state that the next tick would begin with."""
        self._begin()
        self._in_progress = self._phases["settle"]
        for entry in self._in_progress:
            self._run(entry, 0.0, None)

    def run_frame(self, seconds: float) -> None:
        self._begin()
        try:
            self._inside.in_frame = True
            self._in_progress = self._phases["frame"]
            for entry in self._in_progress:
                self._run(entry, seconds, entry.reader)
        finally:
            self._inside.in_frame = False

    def by_name(self) -> dict[str, Entry]:
        """The tick systems under the names that snapshots know them by. Namesakes are numbered.

        A lambda goes by the names that it uses, so that adding another doesn't change which is which.
        """
        seen: Counter[str] = Counter()
        named = {}
        for entry in self._entries[: len(self._entries) - len(self._phases["frame"])]:
            code = getattr(entry.system, "__code__", None) if entry.name == "<lambda>" else None
            name = " ".join([entry.name, *code.co_names, *code.co_freevars]) if code else entry.name
            named[f"{name} {seen[name] + 1}" if seen[name] else name] = entry
            seen[name] += 1
        return named

    def pending(self) -> Pending:
        """What the tick systems have yet to read, for a snapshot."""
        self._begin()
        return self._inside.journal.pending({name: entry.reader for name, entry in self.by_name().items()})

    def resume(self, pending: Pending) -> None:
        """Go on from a snapshot. A system that it didn't know starts as one that was just added."""
        readers = self._inside.journal.resume(pending)
        for entry in self._phases["frame"]:
            entry.reader.since = self._inside.journal.now
        for name, entry in reversed(self.by_name().items()):
            entry.reader = readers.get(name) or self._new_reader(entry)

    def _next_number(self) -> tuple[int, int]:
        return self._inside.plugins.rank(), next(self._added)

    def _wake_owner_of(self, target: object) -> None:
        """Wake the plugin of a system, which may be given by its name."""
        if not isinstance(target, str):
            self._inside.plugins.wake_owner_of(target)
        elif not any(entry.name == target for entry in self):
            self._inside.plugins.wake_for_names([target])

    def _join_running_phase(self, entry: Entry) -> None:
        """A plugin that a system wakes must not miss a turn that it would have had if it had been awake."""
        running = self._inside.running
        if running is None or running.phase != entry.phase or running not in self._entries:
            return
        place = self._entries.index(entry)
        if place > self._entries.index(running):
            later = self._entries[place + 1 :]
            followers = (index for index, other in enumerate(self._in_progress) if other in later)
            self._in_progress.insert(next(followers, len(self._in_progress)), entry)

    def _arrange(self, entries: list[Entry]) -> None:
        """The lists are new, so a phase that is running goes on as it began."""
        if any(entry.before or entry.after for entry in entries):
            self._entries = ordered(entries)
        else:
            self._entries = sorted(entries, key=lambda entry: (PHASES.index(entry.phase), entry.number))
        phases: dict[Phase, list[Entry]] = {phase: [] for phase in PHASES}
        for entry in self._entries:
            phases[entry.phase].append(entry)
        self._phases = phases

    def _new_reader(self, entry: Entry) -> Reader:
        """It reads on from where its place in the last tick would have left it."""
        journal, later = self._inside.journal, self._entries[self._entries.index(entry) + 1 :]
        steady = (each.reader.since for each in later if each.when is None and each.phase != "frame")
        return Reader(next(steady, journal.tick_ended), journal.ticks)

    def _begin(self) -> None:
        while self._unchecked:
            entry, name = self._unchecked[0]
            if entry in self._entries and not any(each.name == name for each in self):
                self._inside.plugins.wake_all()
            if entry in self._entries and not any(each.name == name for each in self):
                hint = suggest(name, [each.name for each in self])
                raise EngineError(
                    f"{entry.name} is ordered against {name!r}, but no system has that name{hint}"
                )
            self._unchecked.pop(0)
        self._inside.entities.flush()
        if self._inside.store.unrecorded:
            self._inside.store.record_changes()

    def _run(self, entry: Entry, dt: float, reader: Reader | None) -> None:
        inside, world = self._inside, self._world
        journal, store, entities = inside.journal, inside.store, inside.entities
        inside.context.make_current()
        started, borrowers, runs = perf_counter(), store.borrowers, False
        journal.until = journal.now = journal.now + 1
        try:
            journal.reader, entities.in_system, store.borrowers = reader, True, borrowers + 1
            inside.running = entry
            journal.only_in_state = isinstance(entry.when, _InStates)
            if entry.when is None or entry.when(world):
                runs = True
                entry.run(world, dt)
        finally:
            journal.reader, entities.in_system, store.borrowers = None, False, borrowers
            inside.running = None
            if runs and reader:
                reader.note_run(journal.until, journal.ticks)
            elif reader:
                reader.note_skip(store.rows.directory.last_id if journal.only_in_state else None)
            entities.flush()
            if store.unrecorded:
                store.record_changes()
            entry.seconds = perf_counter() - started


class _InStates(tuple[str, ...]):
    def __call__(self, world: BaseWorld) -> bool:
        return world.state in self


def condition_of(when: Any) -> Any:
    """A function of the world, or None."""
    states = (when,) if isinstance(when, str) else tuple(when) if isinstance(when, list | tuple) else None
    if states and all(isinstance(each, str) for each in states):
        return _InStates(states)
    fits = when is None or takes(when, None)
    require(fits, f"`when` is a state, a list of states, or a function of the world, not {when!r}")
    return when


def takes(function: Any, *arguments: Any) -> bool:
    """Whether it is a plain function that can be called with so many arguments."""
    try:
        inspect.signature(function).bind(*arguments)
    except (TypeError, ValueError):
        return False
    return not (
        isinstance(function, type)
        or inspect.isgeneratorfunction(function)
        or inspect.iscoroutinefunction(function)
    )


def _targets(given: Any) -> tuple[Any, ...]:
    targets = () if given is None else tuple(given) if isinstance(given, list | tuple | set) else (given,)
    for target in targets:
        fits = callable(target) or isinstance(target, str | Processor)
        require(fits, f"`before` and `after` take a system, its name, or a list of them, not {target!r}")
    return targets


def run_esper_processors(world: BaseWorld, dt: float) -> None:
    """Run what was given to `esper.add_processor`."""
    internals(world).context.process(dt)
