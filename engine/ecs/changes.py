"""The change detector, which serves `world.changed`, physics and the renderer."""

from collections.abc import Iterator
from typing import TypeAlias
from weakref import ref

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Flags, Ints, Longs
from engine.ecs.base_world import BaseWorld, column_table, internals
from engine.ecs.column_copies import Baseline, ColumnCopies, CopiedValues
from engine.ecs.extensions import add_state, service
from engine.ecs.hierarchy.propagation import report_moves
from engine.ecs.journal import JournalCursor
from engine.ecs.registry import stored_name
from engine.ecs.schedule import Schedule
from engine.ecs.storage.arrays import NO_ROWS, zeros
from engine.errors import EngineError, suggest
from engine.maths.vec import Array

_BLOCK = 64
"""Flags are searched in blocks of this many, with vector instructions. It divides the count of rows."""


class ChangeDetector:
    """Finds the entities whose columns have changed since it last looked, however they were edited.

    Any number may watch the same component. It is no part of a snapshot: what a restore changes, it reports.
    """

    def __init__(self, world: BaseWorld) -> None:
        self._world = world
        self._store = internals(world).store
        self._watched: list[ColumnCopies] = []
        self._pose_watchers: _PoseWatchers | None = None
        self._epoch = self._store.epoch
        self._rows = self._store.rows
        self._ids = self._rows.ids
        self._flags = zeros(len(self._ids), np.bool_)
        self._found = zeros(len(self._ids), np.int32)
        """Room for the list of the flagged rows."""

    def watch(self, component: type, *fields: str) -> None:
        """Report the entities that gain or lose a column component, or change these fields, or any."""
        self._watched.append(_copies_of(self._world, component, fields))

    def watch_poses(self) -> None:
        """Report the entities that may have moved in the world, as by a parent's move. It errs toward yes."""
        if self._pose_watchers is None:
            self._pose_watchers = service(self._world, _PoseWatchers)
            self._pose_watchers.append(ref(self, self._pose_watchers.remove))
        self._current_flags()[: self._rows.places.end] = True

    def mark(self, rows: Array) -> None:
        """Report these rows next time, changed or not."""
        self._current_flags()[rows] = True

    def changed_rows(self) -> Array:
        """The rows that have changed since the last call, in order. The first gives all that it watches."""
        if self._store.unrecorded:
            self._store.record_changes()
        if self._epoch != self._store.epoch:
            self._follow_redefined_classes()
        if self._pose_watchers:
            report_moves(self._world, self._pose_watchers.all_flags())
        flags = self._current_flags()
        for copies in self._watched:
            copies.flag_changes(flags)
        count = _take_living_rows(self._rows.places.end, self._rows.ids, flags, self._found)
        return self._found[:count].copy() if count else NO_ROWS

    def _follow_redefined_classes(self) -> None:
        """A class that was defined again has a new table. Watch that, and report all who are in it."""
        for index, copies in enumerate(self._watched):
            table = column_table(self._world, copies.table.cls)
            if table is not copies.table:
                fields = tuple(name for name in copies.fields if name in table.columns)
                self._watched[index] = ColumnCopies(self._store, table, fields)
        self._epoch = self._store.epoch

    def _current_flags(self) -> Array:
        """A flag for each row. If the rows were renumbered while some were flagged, all are."""
        rows = self._store.rows
        if rows.ids is not self._ids:
            flags = zeros(len(rows.ids), np.bool_)
            if rows is self._rows:
                flags[: len(self._flags)] = self._flags
            else:
                flags[: rows.places.end] = self._flags.any()
            self._rows = rows
            self._ids = rows.ids
            self._flags = flags
            self._found = zeros(len(flags), np.int32)
        return self._flags


@kernel
def _take_living_rows(end: int, entities: Longs, flags: Flags, living: Ints) -> int:
    """Clear the flags, and list the flagged rows that still have an entity. Returns how many do."""
    count = 0
    for start in range(0, end, _BLOCK):
        has_any = False
        for offset in range(_BLOCK):
            has_any |= flags[start + offset]
        if not has_any:
            continue
        for row in range(start, start + _BLOCK):
            if flags[row] and entities[row]:
                living[count] = row
                count += 1
            flags[row] = False
    return count


class _PoseWatchers(list[ref[ChangeDetector]]):
    """The hierarchy flags each move once, so whichever detector takes the flags tells the others."""

    def all_flags(self) -> Iterator[Array]:
        for reference in self[:]:  # a copy, since a detector that is collected takes itself out
            if detector := reference():
                yield detector._current_flags()


def _copies_of(world: BaseWorld, component: type, fields: tuple[str, ...]) -> ColumnCopies:
    table = column_table(world, component)
    for name in fields:
        if name not in table.columns:
            raise EngineError(f"{component.__name__} has no field {name!r}{suggest(name, table.columns)}")
    return ColumnCopies(internals(world).store, table, fields)


class _ChangeReader:
    """What `world.changed` keeps for one system and one component."""

    def __init__(self, world: BaseWorld, component: type, fields: tuple[str, ...]) -> None:
        self.detector = ChangeDetector(world)
        self.detector.watch(component, *fields)
        self.copies = self.detector._watched[0]
        self.run = -1
        """The journal's stamp for the run of the system that last asked."""
        self.answer: list[int] = []

    def was_skipped(self, cursor: JournalCursor | None) -> bool:
        """Whether it was the system's `when` that last asked, and the system hasn't run since."""
        return cursor is not None and cursor.skipped and cursor.since < self.run


class _ReadersOutsideSystems(dict[tuple[type, tuple[str, ...]], _ChangeReader]):
    """The game's code between ticks counts as one more system."""


def changed_entities(world: BaseWorld, component: type, fields: tuple[str, ...]) -> list[int]:
    """See `World.changed`."""
    core = internals(world)
    table = column_table(world, component)
    readers = core.running.change_readers if core.running else service(world, _ReadersOutsideSystems)
    key = table.cls, fields
    if key not in readers:
        readers[key] = _ChangeReader(world, table.cls, fields)
    reader: _ChangeReader = readers[key]

    rows = reader.detector.changed_rows()
    entities = set(core.store.rows.ids[rows[table.slot_of[rows] != 0]].tolist())
    is_same_run = core.running is not None and reader.run == core.journal.until
    if is_same_run or reader.was_skipped(core.journal.reader):
        entities.update(entity for entity in reader.answer if world.has(entity, component))
    if not is_same_run and core.journal.reader and (lost := world.removed(component)):
        # One that lost the component and gained it again may have the values that it had.
        entities.update(entity for entity in lost if world.has(entity, component))
    reader.run = core.journal.until
    reader.answer = sorted(entities)
    return reader.answer.copy()


_SavedReader: TypeAlias = tuple[str, str, tuple[str, ...], Array, Array, dict[str, CopiedValues]]
"""A system's name, a component's name, the watched fields, and then the three parts of a Baseline."""


def install_changes(world: BaseWorld, schedule: Schedule) -> None:
    """What each tick system has yet to hear of is state, since it decides what the next tick does."""

    def save(world: BaseWorld) -> list[_SavedReader] | None:
        reading = {system: entry for system, entry in schedule.by_name().items() if entry.change_readers}
        if not reading:
            return None
        saved: list[_SavedReader] = []
        for system, entry in reading.items():
            for (cls, fields), reader in entry.change_readers.items():
                if cls in internals(world).store.tables:
                    unseen, edited, values = reader.copies.baseline()
                    if reader.was_skipped(entry.reader):
                        unseen = np.union1d(unseen, np.array(reader.answer, np.int64))
                    saved.append((system, stored_name(cls), fields, unseen, edited, values))
        return saved

    def restore(world: BaseWorld, saved: list[_SavedReader] | None) -> None:
        for entry in schedule:
            if entry.phase != "frame":
                entry.change_readers = {}
        if not saved:
            return
        entries = schedule.by_name()
        classes = internals(world).registry.stored_classes(wake=False)
        for system, class_name, fields, unseen, edited, values in saved:
            if system in entries and class_name in classes:
                cls = classes[class_name]
                if reader := _resumed(world, cls, tuple(fields), Baseline(unseen, edited, values)):
                    entries[system].change_readers[cls, tuple(fields)] = reader

    add_state(world, "changes", save=save, restore=restore, in_checksum=False)


def _resumed(
    world: BaseWorld, cls: type, fields: tuple[str, ...], baseline: Baseline
) -> _ChangeReader | None:
    """None if the class no longer suits the saved values. Its system then hears of every entity."""
    try:
        reader = _ChangeReader(world, cls, fields)
        reader.copies.resume(baseline)
    except (EngineError, KeyError, TypeError, ValueError):
        return None
    return reader
