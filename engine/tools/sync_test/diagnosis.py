"""Naming the system behind a difference, with the cause and a remedy."""

import inspect
from contextlib import suppress
from pathlib import Path

from engine.app.frame_spawns import SPAWNING_ADVICE
from engine.ecs.ordering import ScheduledSystem
from engine.persistence.replay.checksum import Checksums
from engine.tools.sync_test.outside_state import Variable
from engine.tools.sync_test.watching import SystemWatcher, Trace

_KEEP_IN_WORLD = "Keep it in a component or a resource, which a rollback restores."
_USUAL_CAUSES = (
    "Look for state outside components and resources, for chance that isn't `world.random`, for a clock or "
    "a file that is read, and for a loop over a set."
)


def differing_parts(first: Checksums, second: Checksums) -> list[str]:
    return sorted(name for name in first.keys() | second.keys() if first.get(name) != second.get(name))


def first_difference(first: Trace, second: Trace) -> tuple[ScheduledSystem, list[str]] | None:
    """The first system that left another state in each of two runs, and the parts that differ."""
    for entry, sums in first.items():
        if entry in second and sums != second[entry]:
            return entry, differing_parts(sums, second[entry])
    return None


class Diagnosis:
    """The reports for one tick that came out in two ways."""

    def __init__(self, watcher: SystemWatcher, tick: int) -> None:
        self._watcher = watcher
        self._tick = tick

    def of_system(self, entry: ScheduledSystem, parts: list[str]) -> str:
        lines = [f"the system {self._name(entry)} isn't repeatable.", self._difference(parts)]
        return "\n".join(lines + (self._causes(entry) or [_USUAL_CAUSES]))

    def of_frame_system(self, entry: ScheduledSystem, parts: list[str]) -> str:
        return (
            f"the frame system {self._name(entry)} changes the state.\n"
            f"Before tick {self._tick}, it changed {_listed(parts)}. Each machine has its own frames, and a "
            "rollback runs none.\n"
            "Make the change in a tick system. To only show something, use `Gizmos` or `@app.hud`."
        )

    def of_frame_spawn(self, entry: ScheduledSystem, change: str) -> str:
        return f"the frame system {self._name(entry)} {change}, before tick {self._tick}.\n{SPAWNING_ADVICE}"

    def of_restore(self, parts: list[str]) -> str:
        return (
            "a snapshot doesn't bring back the whole state.\n"
            f"After going back to tick {self._tick}, {_listed(parts)} had not been restored.\n"
            "Keep only data in components and resources, and have any `__deepcopy__` copy all of it."
        )

    def of_unknown(self, parts: list[str]) -> str:
        lines = ["a tick isn't repeatable, and further runs don't show why.", self._difference(parts)]
        return "\n".join([*lines, _USUAL_CAUSES])

    def _difference(self, parts: list[str]) -> str:
        return f"When tick {self._tick} was run again with the same input, it differed in {_listed(parts)}."

    def _causes(self, entry: ScheduledSystem) -> list[str]:
        conduct = self._watcher.conduct_of(entry)
        causes = []
        if conduct.uses_global_random:
            causes.append("It draws from Python's or numpy's `random`. Use `world.random`.")
        if conduct.reads_clock:
            causes.append("It reads the computer's clock. Take time from `world.tick` and `dt`.")
        return causes + [self._cause_in(variable, entry) for variable in conduct.changing]

    def _cause_in(self, variable: Variable, entry: ScheduledSystem) -> str:
        others = [writer for writer in self._watcher.writers[variable] if writer is not entry]
        for writer in others:
            if writer.phase == "frame":
                return (
                    f"It reads {variable.description}, which the frame system {self._name(writer)} changes. "
                    "Work it out in a tick, or pass it in with `Input.send`."
                )
        if others and entry not in self._watcher.writers[variable]:
            return f"It reads {variable.description}, which {self._name(others[0])} changes. {_KEEP_IN_WORLD}"
        return f"It keeps state in {variable.description}. {_KEEP_IN_WORLD}"

    def _name(self, entry: ScheduledSystem) -> str:
        """Such as "`move` (main.py:12)". A system that only calls the game's code goes by that code."""
        names = [_name_and_place(code) for code in self._watcher.code_of(entry)]
        return " or ".join(dict.fromkeys(names)) or f"`{entry.name}`"


def _name_and_place(system: object) -> str:
    name = getattr(system, "__name__", type(system).__name__)
    function = getattr(system, "function", None) or getattr(system, "process", system)
    with suppress(AttributeError):
        code = inspect.unwrap(function).__code__  # type: ignore[arg-type]
        return f"`{name}` ({Path(code.co_filename).name}:{code.co_firstlineno})"
    return f"`{name}`"


def _listed(parts: list[str]) -> str:
    return ", ".join(parts)
