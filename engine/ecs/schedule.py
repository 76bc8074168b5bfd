"""Which systems run, and running them."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import TypeVar

import esper

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.internals import as_classes
from engine.ecs.journal import JournalCursor, Pending
from engine.ecs.ordering import PHASES, Phase, ScheduledSystem, SystemLike, ordered
from engine.ecs.system_arguments import InStates, as_function, as_targets, condition_of
from engine.errors import EngineError, require_choice, suggest

T = TypeVar("T")

PLUGIN_SEPARATOR = "/"
"""It stands between a plugin's name and that of its system, in saves."""
_TICK_PHASES = PHASES[:-1]


class Schedule:
    """Named phases, with systems in order of registration within each. Print it to see them."""

    def __init__(self, world: BaseWorld) -> None:
        self._world = world
        self._internals = internals(world)
        self._entries: list[ScheduledSystem] = []
        """Every system, in the order in which they run."""
        self._phases: dict[Phase, list[ScheduledSystem]] = {phase: [] for phase in PHASES}
        self._by_name: dict[str, ScheduledSystem] | None = None
        self._added_count = itertools.count()
        self._in_progress: list[ScheduledSystem] = []
        """The systems of the running phase, as they were when it began."""
        self._unchecked_names: list[tuple[ScheduledSystem, str]] = []
        """The names in `before` and `after`. Their systems may be added later, so the check waits."""
        self._internals.journal.readers = self._readers_with_work
        self._internals.on_class_replaced.append(self._follow_class)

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
        while_any: object = (),
    ) -> None:
        """See `App.add_system`."""
        require_choice("phase", phase, PHASES)
        run = as_function(system)
        condition = condition_of(when)
        plugin = self._internals.plugins.installing
        entry = ScheduledSystem(
            system,
            run,
            name=getattr(system, "__name__", type(system).__name__),
            phase=phase,
            number=self._next_number(),
            before=as_targets(before),
            after=as_targets(after),
            when=condition,
            while_any=tuple(map(self._internals.entities.latest, as_classes(while_any))),
            only_in_state=isinstance(condition, InStates),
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
                    entry,
                    number=former.number,
                    reader=former.reader,
                    is_idle=former.is_idle,
                    change_readers=former.change_readers,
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
        journal.begin_tick(parts.store.rows.directory.rows_of)
        try:
            parts.in_tick = True
            self._run_phases(_TICK_PHASES, dt, is_turn=True)
        finally:
            parts.in_tick = False
            journal.now += 1
            journal.tick_ended = journal.now
        self._world.tick += 1

    def settle(self) -> None:
        """Bring the world to the state that the next tick would begin with."""
        self._begin()
        self._run_phases(("settle",), 0.0, is_turn=False)

    def run_frame(self, seconds: float) -> None:
        """Run the "frame" phase. `seconds` is the time since the last frame."""
        self._begin()
        try:
            self._internals.in_frame = True
            self._run_phases(("frame",), seconds, is_turn=True)
        finally:
            self._internals.in_frame = False

    @contextmanager
    def watched(self, watch: Callable[[ScheduledSystem, Callable[[], None]], None]) -> Iterator[None]:
        """In the block, `watch` gets each system that has work, with a function that runs it."""
        run = self._run

        def run_watched(entry: ScheduledSystem, dt: float, reader: JournalCursor | None) -> None:
            watch(entry, partial(run, entry, dt, reader))

        vars(self)["_run"] = run_watched  # It hides the method, so that other ticks need no test.
        try:
            yield
        finally:
            del self._run

    def timings(self) -> dict[str, float]:
        """See `App.timings`."""
        seconds: dict[str, float] = {}
        for entry in self._entries:
            seconds[entry.name] = seconds.get(entry.name, 0.0) + entry.seconds
        return seconds

    def by_name(self) -> dict[str, ScheduledSystem]:
        """The tick systems under the names that snapshots and saves know them by.

        That of a plugin's system begins with the plugin's, as in "animation/animate". So no name depends on
        which plugins are awake.
        """
        if self._by_name is None:
            tick_systems = (entry for entry in self._entries if entry.phase != "frame")
            self._by_name = with_numbers((_stored_name(entry), entry) for entry in tick_systems)
        return self._by_name

    def pending(self) -> Pending:
        """What the tick systems have yet to read, for a snapshot."""
        self._begin()
        systems = self.by_name()
        readers = {name: entry.reader for name, entry in systems.items() if not entry.is_idle}
        pending = self._internals.journal.pending(readers)
        idle = JournalCursor(pending.tick_ended)
        pending.readers = dict.fromkeys(systems, idle) | pending.readers
        return pending

    def resume(self, pending: Pending) -> None:
        """Go on from a snapshot. A system that it didn't know starts as one that was just added."""
        readers = self._internals.journal.resume(pending)
        for entry in self._phases["frame"]:
            entry.reader.since = self._internals.journal.now
        for name, entry in reversed(self.by_name().items()):
            entry.reader = readers.get(name) or self._new_reader(entry)
            entry.is_idle = False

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
        self._by_name = None

    def _new_reader(self, entry: ScheduledSystem) -> JournalCursor:
        """A cursor for a new system, at the point where its place in the last tick would have left it."""
        journal = self._internals.journal
        last_tick = journal.ticks - 1 if self._internals.in_tick else journal.ticks
        for later in self._entries[self._entries.index(entry) + 1 :]:
            ran_in_that_tick = later.reader.has_run and later.reader.tick >= last_tick
            if ran_in_that_tick and not later.is_idle and later.phase != "frame":
                return JournalCursor(later.reader.since, journal.ticks)
        return JournalCursor(journal.tick_ended, journal.ticks)

    def _readers_with_work(self) -> list[JournalCursor]:
        return [entry.reader for entry in self._entries if not entry.is_idle]

    def _follow_class(self, old: type, new: type) -> None:
        for entry in self._entries:
            entry.while_any = tuple(new if cls is old else cls for cls in entry.while_any)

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

    def _run_phases(self, phases: Iterable[Phase], dt: float, *, is_turn: bool) -> None:
        """Run the systems of some phases that have work. Only on its turn does a system read the journal.

        Most of the built-in systems have none in most ticks, so passing over one takes no call.
        """
        parts = self._internals
        journal = parts.journal
        tables = parts.store.tables
        services = parts.services
        started = perf_counter()
        for phase in phases:
            self._in_progress = self._phases[phase]
            for entry in self._in_progress:
                journal.now += 1
                has_work = not entry.while_any
                for cls in entry.while_any:
                    has_members = cls in tables and tables[cls].count
                    if has_members or cls in parts.resources or cls in services:
                        has_work = True
                        break
                if not has_work:
                    entry.is_idle |= is_turn
                    entry.seconds = 0.0
                    continue
                if entry.is_idle and is_turn:
                    entry.is_idle = False
                    entry.reader = JournalCursor(journal.tick_ended, journal.ticks - int(parts.in_tick))
                self._run(entry, dt, entry.reader if is_turn else None)
                ended = perf_counter()
                entry.seconds = ended - started
                started = ended

    def _run(self, entry: ScheduledSystem, dt: float, reader: JournalCursor | None) -> None:
        """Run one system if its `when` allows, then carry out its despawns and record its changes."""
        parts = self._internals
        journal = parts.journal
        store = parts.store
        entities = parts.entities
        if esper.current_world != parts.context.name:  # This is rare, so asking first saves a call.
            parts.context.make_current()
        view_holders = store.view_holders
        has_run = False
        journal.until = journal.now
        try:
            journal.reader = reader
            entities.in_system = True
            store.view_holders = view_holders + 1
            parts.running = entry
            journal.only_in_state = entry.only_in_state
            if entry.when is None or entry.when(self._world):
                has_run = True
                entry.run(self._world, dt)
        finally:
            journal.reader = None
            entities.in_system = False
            store.view_holders = view_holders
            parts.running = None
            if has_run and reader:
                reader.note_run(journal.until, journal.ticks)
            elif reader:
                reader.note_skip(store.rows.directory.last_id if entry.only_in_state else None)
            despawning = entities.despawning
            if despawning.singles or despawning.batches or entities.deleted or store.has_outgrown:
                entities.flush()
            if store.unrecorded:
                store.record_changes()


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


def _with_replacement(
    targets: tuple[SystemLike, ...], old: SystemLike, new: SystemLike
) -> tuple[SystemLike, ...]:
    return tuple(new if old == target else target for target in targets)


def run_esper_processors(world: BaseWorld, dt: float) -> None:
    """Run what was given to `esper.add_processor`."""
    world._internals.context.process(dt)
