"""Saves of format 1, which had no game version, no outlines of classes, no plugins' states and no journal."""

import os
from collections import Counter
from collections.abc import Container, Iterable
from pathlib import Path

from engine.ecs.journal import Entries, JournalCursor, Pending
from engine.ecs.schedule import Schedule
from engine.persistence.migrations.renames import BUILT_IN_PREFIX
from engine.persistence.save_document import SaveDocument

_RAPIER_VERSION = "0.36"
_PHASE_SHIFT = 24
"""An event's stamp was its sender's phase, shifted by this many bits, plus its place in that phase."""
_BETWEEN_TICKS = 1 << 30
_BUILT_IN_SYSTEMS = {
    "settle": 3,
    "remember": 3,
    "input": 1,
    "update": 1,
    "motion": 2,
    "hierarchy": 1,
    "physics": 2,
    "camera": 4,
    "aim": 3,
    "late": 0,
}
"""The phases of that time, with how many systems each had before a game added its own."""


def upgrade_document(document: SaveDocument) -> None:
    """Add the keys that later formats have."""
    document["version"] = 1
    document["classes"] = {}
    document["branches"] = []
    document["states"] = [("physics", document["physics"])]


def upgrade_states(states: dict[str, object]) -> None:
    """Physics stored Rapier's snapshot as bare bytes. Now it stores Rapier's version with them."""
    for name, snapshot in list(states.items()):
        if isinstance(snapshot, bytes) and snapshot:
            states[name] = _RAPIER_VERSION, snapshot
        elif snapshot is None or isinstance(snapshot, bytes):  # the game had no physics
            del states[name]


def class_name(stored_name: str, known: Container[str]) -> str:
    """A game's ColumnComponent that was made by a call of `type` was stored as one of the engine's."""
    return stored_name if stored_name in known else stored_name.removeprefix(BUILT_IN_PREFIX)


def find_path(counts_from_home: bool, path: str, folders: Iterable[str]) -> str:
    """Paths counted from the folder of the game's first scene, which must be the first of `folders`."""
    if not counts_from_home:
        return path
    places = [os.path.join(folder, path) for folder in folders]
    return str(Path(next(filter(os.path.exists, places), places[0])))


def pending_without_journal(events: Entries, schedule: Schedule, *, has_run: bool) -> Pending:
    """Work out how far each system had read, from the place that it had in the schedule of that time."""
    readers = {}
    games_systems = Counter[str]()
    systems = schedule.by_name()
    for name in sorted(systems, key=lambda name: systems[name].number):
        entry = systems[name]
        place = 0
        if not getattr(entry.system, "__module__", "").startswith(BUILT_IN_PREFIX):
            place = _BUILT_IN_SYSTEMS.get(entry.phase, 0) + games_systems[entry.phase]
            games_systems[entry.phase] += 1
        phase = [*_BUILT_IN_SYSTEMS, entry.phase].index(entry.phase)
        readers[name] = JournalCursor((phase << _PHASE_SHIFT) + place, 0, has_run)
    return Pending(events, readers, 0, _BETWEEN_TICKS)
