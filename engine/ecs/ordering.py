"""Putting systems in the order that their phases, `before` and `after` ask for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, get_args

from engine.ecs.journal import Reader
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


@dataclass(eq=False)
class Entry:
    """A system in the schedule."""

    system: Any
    run: Callable[[Any, float], object]
    name: str
    phase: Phase
    number: tuple[int, int]
    """The rank of its plugin, and then how many systems were added before it."""
    before: tuple[Any, ...] = ()
    after: tuple[Any, ...] = ()
    when: Callable[[Any], object] | None = None
    reader: Reader = field(default_factory=Reader)
    change_readers: dict[tuple[type, tuple[str, ...]], Any] = field(default_factory=dict)
    """What `world.changed` keeps for it."""
    seconds: float = 0.0
    """How long its last run took."""

    def is_meant_by(self, target: Any) -> bool:
        """A system is named by itself, by its name, or by its class if it is an object."""
        return self.name == target if isinstance(target, str) else target in (self.system, type(self.system))


def ordered(entries: Sequence[Entry]) -> list[Entry]:
    """By phase, then as they were added, except that what must precede a system is moved up to it."""
    earlier: dict[Entry, list[Entry]] = {entry: [] for entry in entries}
    for entry in entries:
        for other in entries if entry.before or entry.after else ():
            if any(map(other.is_meant_by, entry.before)):
                earlier[other].append(entry)
            if any(map(other.is_meant_by, entry.after)):
                earlier[entry].append(other)
    done: dict[Entry, None] = {}
    for entry in sorted(entries, key=_added):
        path = [entry]
        while path:
            waiting = min((each for each in earlier[path[-1]] if each not in done), key=_added, default=None)
            if waiting is None:
                done[path.pop()] = None
            elif waiting in path:
                circle = [waiting, *reversed(path[path.index(waiting) :])]
                raise EngineError(
                    f"these systems must each run before the next, which is a circle: "
                    f"{' -> '.join(each.name for each in circle)}; drop one of their `before` or `after`"
                )
            else:
                path.append(waiting)
    for second in entries:
        for first in earlier[second]:
            if _added(first)[0] > _added(second)[0]:
                raise EngineError(
                    f'{first.name} must run before {second.name}, but its phase, "{first.phase}", comes '
                    f'after "{second.phase}"; add them to the same phase'
                )
    return list(done)


def _added(entry: Entry) -> tuple[int, tuple[int, int]]:
    return PHASES.index(entry.phase), entry.number
