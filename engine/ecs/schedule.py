"""Which systems run, and running them."""

import inspect
import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from time import perf_counter
from typing import Any, TypeVar

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.esper_context import Processor
from engine.ecs.journal import JournalCursor, Pending
from engine.ecs.ordering import PHASES, Condition, Phase, ScheduledSystem, SystemLike, ordered
from engine.errors import EngineError, require, require_choice, suggest

T = TypeVar("T")

PLUGIN_SEPARATOR = "/"
"""It stands between a plugin's name and that of its system, in saves."""


class Schedule:
    """Named phases, with systems in order of registration within each. Print it to see them."""

    def __init__(self, world: BaseWorld) -> None:
        self._world = world
        self._internals = internals(world)
        self._entries: list[ScheduledSystem] = []
        """Every system, in the order in which they run."""
        self._phases: dict[Phase, list[ScheduledSystem]] = {phase: [] for phase in PHASES}
        self._added_count = itertools.count()
        self._in_progress: list[ScheduledSystem] = []
        """The systems of the running phase, as they were when it began."""
        self._unchecked_names: list[tuple[ScheduledSystem, str]] = []
        """The names in `before` and `after`. Their systems may be added later, so the check waits."""

    def __iter__(self) -> Iterator[ScheduledSystem]:
        return iter(self._entries)

    def __str__(self) -> str:
        self._internals.plugins.wake_all()
        return "\n".join(
            f"{phase:10} {', '.join(entry.name for entry in entries) or '-'}"
            for phase, entries in self._phases.items()
        )

    def add(
        self,
        system: SystemLike,
        phase: Phase,
        before: SystemLike = None,
        after: SystemLike = None,
        when: object = None,
    ) -> None:
        """See `App.add_system`."""
        require_choice("phase", phase, PHASES)
        run = _as_function(system)
        condition = condition_of(when)
        plugin = self._internals.plugins.installing
        entry = ScheduledSystem(
            system,
            run,
            name=getattr(system, "__name__", type(system).__name__),
            phase=phase,
            number=self._next_number(),
            before=_targets(before),
            after=_targets(after),
            when=condition,
            plugin=plugin.name if plugin else "",
        )
        targets = entry.before + entry.after
        for target in targets:
            self._wake_owner_of(target)
        self._arrange([*self._entries, entry])
        if plugin:
            self._join_running_phase(entry)
        self._unchecked_names += [(entry, name) for name in targets if isinstance(name, str)]
        entry.reader = self._new_reader(entry)

    def remove(self, system: SystemLike) -> None:
        """Take a system out. It may be given by its name."""
        self._wake_owner_of(system)
        if isinstance(system, str) and not self._has_system_named(system):
            self._internals.plugins.wake_all()  # a plugin need not list all of its systems
        matches = [entry for entry in self if entry.system == system or entry.name == system]
        if not matches:
            raise EngineError(self._not_found(system, f"{system!r} is not in the schedule"))
        self._arrange([entry for entry in self if entry not in matches])

    def exchange(self, old: list[ScheduledSystem], new: list[ScheduledSystem]) -> list[ScheduledSystem]:
        """Put some systems in place of others. Each takes the turn and the unread events of its namesake.

        Returns the entries that they now have.
        """
        journal = self._internals.journal
        others = [entry for entry in self if entry not in old and entry not in new]
        unmatched = list(old)
        successors = []
        for entry in new:
            namesakes = [each for each in unmatched if (each.name, each.phase) == (entry.name, entry.phase)]
            if namesakes:
                former = namesakes[0]
                unmatched.remove(former)
                successor = replace(
                    entry, number=former.number, reader=former.reader, change_readers=former.change_readers
                )
                for other in others:
                    other.before = _with_replacement(other.before, former.system, entry.system)
                    other.after = _with_replacement(other.after, former.system, entry.system)
            else:
                reader = JournalCursor(journal.tick_ended, journal.ticks)
                successor = replace(entry, number=self._next_number(), reader=reader)
            successors.append(successor)
        self._arrange([*others, *successors])
        return successors

    def run_tick(self, dt: float) -> None:
        """Run every phase but "frame"."""
        parts = self._internals
        journal = parts.journal
        self._begin()
        if not parts.store.view_holders:
            parts.store.maintain()
        journal.begin_tick([entry.reader for entry in self._entries], parts.store.rows.directory.rows_of)
        try:
            parts.in_tick = True
            for phase in PHASES[:-1]:
                self._in_progress = self._phases[phase]
                for entry in self._in_progress:
                    self._run(entry, dt, entry.reader)
        finally:
            parts.in_tick = False
            journal.now += 1
            journal.tick_ended = journal.now
        self._world.tick += 1

    def settle(self) -> None:
        """Bring the world to the state that the next tick would begin with."""
        self._begin()
        self._in_progress = self._phases["settle"]
        for entry in self._in_progress:
            self._run(entry, 0.0, None)

    def run_frame(self, seconds: float) -> None:
        """Run the "frame" phase. `seconds` is the time since the last frame."""
        self._begin()
        try:
            self._internals.in_frame = True
            self._in_progress = self._phases["frame"]
            for entry in self._in_progress:
                self._run(entry, seconds, entry.reader)
        finally:
            self._internals.in_frame = False

    def by_name(self) -> dict[str, ScheduledSystem]:
        """The tick systems under the names that snapshots and saves know them by.

        That of a plugin's system begins with the plugin's, as in "animation/animate". So no name depends on
        which plugins are awake.
        """
        return with_numbers((_stored_name(entry), entry) for entry in self._entries if entry.phase != "frame")

    def pending(self) -> Pending:
        """What the tick systems have yet to read, for a snapshot."""
        self._begin()
        return self._internals.journal.pending({name: entry.reader for name, entry in self.by_name().items()})

    def resume(self, pending: Pending) -> None:
        """Go on from a snapshot. A system that it didn't know starts as one that was just added."""
        readers = self._internals.journal.resume(pending)
        for entry in self._phases["frame"]:
            entry.reader.since = self._internals.journal.now
        for name, entry in reversed(self.by_name().items()):
            entry.reader = readers.get(name) or self._new_reader(entry)

    def _next_number(self) -> tuple[int, int]:
        return self._internals.plugins.rank(), next(self._added_count)

    def _wake_owner_of(self, target: object) -> None:
        """Wake the plugin of a system, which may be given by its name."""
        if not isinstance(target, str):
            self._internals.plugins.wake_owner_of(target)
        elif not self._has_system_named(target):
            self._internals.plugins.wake_for_names([target])

    def _has_system_named(self, name: str) -> bool:
        return any(entry.name == name for entry in self._entries)

    def _join_running_phase(self, entry: ScheduledSystem) -> None:
        """A plugin that a system wakes must not miss a turn that it would have had if it had been awake."""
        running = self._internals.running
        if running is None or running.phase != entry.phase or running not in self._entries:
            return
        place = self._entries.index(entry)
        if place > self._entries.index(running):
            later = self._entries[place + 1 :]
            followers = (index for index, other in enumerate(self._in_progress) if other in later)
            self._in_progress.insert(next(followers, len(self._in_progress)), entry)

    def _arrange(self, entries: list[ScheduledSystem]) -> None:
        """Make these the systems. The lists are new, so a phase that is running goes on as it began."""
        self._entries = ordered(entries)
        phases: dict[Phase, list[ScheduledSystem]] = {phase: [] for phase in PHASES}
        for entry in self._entries:
            phases[entry.phase].append(entry)
        self._phases = phases

    def _new_reader(self, entry: ScheduledSystem) -> JournalCursor:
        """A cursor for a new system, at the point where its place in the last tick would have left it."""
        journal = self._internals.journal
        for later in self._entries[self._entries.index(entry) + 1 :]:
            if later.when is None and later.phase != "frame":  # so it surely ran in that tick
                return JournalCursor(later.reader.since, journal.ticks)
        return JournalCursor(journal.tick_ended, journal.ticks)

    def _begin(self) -> None:
        """Finish what was left over since systems last ran."""
        while self._unchecked_names:
            self._check_name(*self._unchecked_names[0])
            self._unchecked_names.pop(0)  # only now, so that a wrong name is refused until it is mended
        self._internals.entities.flush()
        if self._internals.store.unrecorded:
            self._internals.store.record_changes()

    def _check_name(self, entry: ScheduledSystem, name: str) -> None:
        """Raise unless some system has a name that `entry` is ordered against."""
        if entry not in self._entries or self._has_system_named(name):
            return
        self._internals.plugins.wake_all()
        if not self._has_system_named(name):
            message = f"{entry.name} is ordered against {name!r}, but no system has that name"
            raise EngineError(self._not_found(name, message))

    def _not_found(self, system: SystemLike, message: str) -> str:
        """The message with a suggestion, or another if the system's plugin was left out."""
        if not isinstance(system, str):
            return message
        hint = suggest(system, [entry.name for entry in self])
        return self._internals.plugins.why_missing(system) or message + hint

    def _run(self, entry: ScheduledSystem, dt: float, reader: JournalCursor | None) -> None:
        """Run one system if its `when` allows, then carry out its despawns and record its changes."""
        parts = self._internals
        world = self._world
        journal = parts.journal
        store = parts.store
        entities = parts.entities
        parts.context.make_current()
        started = perf_counter()
        view_holders = store.view_holders
        has_run = False
        journal.now += 1
        journal.until = journal.now
        try:
            journal.reader = reader
            entities.in_system = True
            store.view_holders = view_holders + 1
            parts.running = entry
            journal.only_in_state = isinstance(entry.when, _InStates)
            if entry.when is None or entry.when(world):
                has_run = True
                entry.run(world, dt)
        finally:
            journal.reader = None
            entities.in_system = False
            store.view_holders = view_holders
            parts.running = None
            if has_run and reader:
                reader.note_run(journal.until, journal.ticks)
            elif reader:
                reader.note_skip(store.rows.directory.last_id if journal.only_in_state else None)
            entities.flush()
            if store.unrecorded:
                store.record_changes()
            entry.seconds = perf_counter() - started


class _InStates(tuple[str, ...]):
    """The condition of a system that runs only in these game states."""

    def __call__(self, world: BaseWorld) -> bool:
        return world.state in self


def unqualified_name(entry: ScheduledSystem) -> str:
    """A system's name in saves, without its plugin's.

    A lambda goes by the names that it uses, so that adding another doesn't change which is which.
    """
    code = getattr(entry.system, "__code__", None)
    if entry.name == "<lambda>" and code:
        return " ".join([entry.name, *code.co_names, *code.co_freevars])
    return entry.name


def _stored_name(entry: ScheduledSystem) -> str:
    name = unqualified_name(entry)
    return f"{entry.plugin}{PLUGIN_SEPARATOR}{name}" if entry.plugin else name


def with_numbers(named: Iterable[tuple[str, T]]) -> dict[str, T]:
    """Items by name. The second that is called "move" becomes "move 2", and so on."""
    counts: Counter[str] = Counter()
    numbered = {}
    for name, item in named:
        counts[name] += 1
        numbered[name if counts[name] == 1 else f"{name} {counts[name]}"] = item
    return numbered


def _as_function(system: SystemLike) -> Callable[[Any, float], object]:
    """A system as a function of the world and `dt`."""
    if isinstance(system, Processor):
        return lambda world, dt: system.process(dt)
    if not _can_be_called_with(system, None, 0.0):
        raise EngineError(
            f"a system is a plain function (world, dt) or an esper.Processor object, not {system!r}"
        )
    function: Callable[[Any, float], object] = system
    return function


def condition_of(when: Any) -> Condition | None:
    """The `when` of a system as a function of the world, or None if it always runs."""
    if isinstance(when, str):
        return _InStates([when])
    if isinstance(when, list | tuple) and when and all(isinstance(each, str) for each in when):
        return _InStates(when)
    is_valid = when is None or _can_be_called_with(when, None)
    require(is_valid, f"`when` is a state, a list of states, or a function of the world, not {when!r}")
    condition: Condition | None = when
    return condition


def _can_be_called_with(function: SystemLike, *arguments: object) -> bool:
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


def _targets(argument: SystemLike) -> tuple[SystemLike, ...]:
    """A `before` or an `after` as a tuple of systems and names."""
    if argument is None:
        return ()
    targets = tuple(argument) if isinstance(argument, list | tuple | set) else (argument,)
    for target in targets:
        is_valid = callable(target) or isinstance(target, str | Processor)
        require(is_valid, f"`before` and `after` take a system, its name, or a list of them, not {target!r}")
    return targets


def _with_replacement(
    targets: tuple[SystemLike, ...], old: SystemLike, new: SystemLike
) -> tuple[SystemLike, ...]:
    return tuple(new if old == target else target for target in targets)


def run_esper_processors(world: BaseWorld, dt: float) -> None:
    """Run what was given to `esper.add_processor`."""
    internals(world).context.process(dt)
