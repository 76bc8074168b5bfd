"""Putting systems in the order that their phases, `before` and `after` ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from engine.ecs.journal import JournalCursor
from engine.errors import EngineError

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
    "end",
    "frame",
]
PHASES: tuple[Phase, ...] = get_args(Phase)

SystemLike: TypeAlias = Any
"""A function or an esper.Processor. In `before` and `after`, it may also be a name or a class."""
Condition: TypeAlias = Callable[[Any], object]
"""A function of the world that says whether a system runs."""


@dataclass(eq=False)
class ScheduledSystem:
    """A system in the schedule."""

    system: SystemLike
    run: Callable[[Any, float], object]
    """The system as a function of the world and `dt`."""
    name: str
    phase: Phase
    number: tuple[int, int]
    """The rank of its plugin, and then how many systems were added before it."""
    before: tuple[SystemLike, ...] = ()
    after: tuple[SystemLike, ...] = ()
    when: Condition | None = None
    while_any: tuple[type, ...] = ()
    """If there are any, it has work only while the world has a component, resource or service of one."""
    is_idle: bool = False
    """Whether it had no work at its last turn. Its `reader` then counts for nothing."""
    only_in_state: bool = False
    """Whether `when` is a list of the game's states."""
    plugin: str = ""
    """The name of the declared plugin that added it as it was installed, if one did."""
    reader: JournalCursor = field(default_factory=JournalCursor)
    change_readers: dict[tuple[type, tuple[str, ...]], Any] = field(default_factory=dict)
    """What `world.changed` keeps for it."""
    seconds: float = 0.0
    """How long its last run took."""

    def is_meant_by(self, target: SystemLike) -> bool:
        """A system is named by itself, by its name, or by its class if it is an object."""
        if isinstance(target, str):
            return self.name == target
        return target in (self.system, type(self.system))


def ordered(entries: Sequence[ScheduledSystem]) -> list[ScheduledSystem]:
    """By phase, then as they were added, except that what must precede a system is moved up to it."""
    by_default = sorted(entries, key=_default_order)
    if not any(entry.before or entry.after for entry in entries):
        return by_default
    predecessors = _predecessors(entries)
    placed: dict[ScheduledSystem, None] = {}  # an ordered set
    for entry in by_default:
        _place(entry, predecessors, placed)
    _check_phases(predecessors)
    return list(placed)


def _predecessors(entries: Sequence[ScheduledSystem]) -> dict[ScheduledSystem, list[ScheduledSystem]]:
    """For each system, those that `before` and `after` say must run earlier."""
    predecessors: dict[ScheduledSystem, list[ScheduledSystem]] = {entry: [] for entry in entries}
    for entry in entries:
        if not (entry.before or entry.after):
            continue
        for other in entries:
            if any(map(other.is_meant_by, entry.before)):
                predecessors[other].append(entry)
            if any(map(other.is_meant_by, entry.after)):
                predecessors[entry].append(other)
    return predecessors


def _place(
    entry: ScheduledSystem,
    predecessors: dict[ScheduledSystem, list[ScheduledSystem]],
    placed: dict[ScheduledSystem, None],
) -> None:
    """Add a system to `placed`, after all that must precede it. This is a depth-first search."""
    path = [entry]
    while path:
        unplaced = [other for other in predecessors[path[-1]] if other not in placed]
        if not unplaced:
            placed[path.pop()] = None
            continue
        earliest = min(unplaced, key=_default_order)
        if earliest in path:
            circle = [earliest, *reversed(path[path.index(earliest) :])]
            raise EngineError(
                f"these systems must each run before the next, which is a circle: "
                f"{' -> '.join(each.name for each in circle)}; drop one of their `before` or `after`"
            )
        path.append(earliest)


def _check_phases(predecessors: dict[ScheduledSystem, list[ScheduledSystem]]) -> None:
    """Refuse an order that goes against that of the phases."""
    for second, earlier in predecessors.items():
        for first in earlier:
            if PHASES.index(first.phase) > PHASES.index(second.phase):
                raise EngineError(
                    f'{first.name} must run before {second.name}, but its phase, "{first.phase}", comes '
                    f'after "{second.phase}"; add them to the same phase'
                )


def _default_order(entry: ScheduledSystem) -> tuple[int, tuple[int, int]]:
    return PHASES.index(entry.phase), entry.number
