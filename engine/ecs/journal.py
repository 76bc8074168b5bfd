"""What has happened lately: events, and components being added and removed.

Each entry has a stamp, and each system has a cursor, so every system reads every entry once. A system
whose `when` has skipped it for more than DORMANT_AFTER ticks is *dormant*, and less is unread for it.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby, repeat
from operator import attrgetter, itemgetter
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from engine.compiler.runtime.arrays import distinct
from engine.maths.vec import Array

TopicKind: TypeAlias = Literal["sent", "gained", "lost", "replaced"]
Topic: TypeAlias = tuple[TopicKind, type]
"""What a system can ask about: the events of one class, or one kind of change to one component."""
EntryValue: TypeAlias = Any
"""An event, or an array of entities."""
Entries: TypeAlias = dict[Topic, list[tuple[int, EntryValue]]]
"""For each topic, its stamps and values, oldest first."""

DORMANT_AFTER = 300
"""For this many ticks, all is kept for a skipped system. After that, only the topics that it asked for."""
_STAMP = itemgetter(0)
_SINCE = attrgetter("since")
_FEWEST_TO_CONDENSE = 16
_NO_LIMIT = 1 << 62


class NetChanges(NamedTuple):
    """What a rollback has come to for a frame system, which must not hear of its ticks a second time."""

    until: int
    """They stand in for the entries before this stamp."""
    entities: dict[Topic, list[Array]]


@dataclass(slots=True)
class JournalCursor:
    """How far one system has read."""

    since: int = 0
    """The stamp at which it last began."""
    tick: int = 0
    """The journal's count of ticks at that time."""
    has_run: bool = False
    asked: frozenset[Topic] = frozenset()
    """The topics that are kept for it however long it is skipped."""
    first_unseen: int = 0
    """While the game is in none of its states, the lowest id that it can't have seen. Otherwise 0."""
    asking: frozenset[Topic] = frozenset()
    """Those that it first asked for while dormant. They count as asked once this run has ended."""
    skipped: bool = False
    """Whether its `when` has held it back since it last ran."""
    net_changes: NetChanges | None = None
    """None unless it is a frame system's, and there has been a rollback since it last ran."""

    def restamped(self, since: int, tick: int) -> "JournalCursor":
        """A copy for a journal with other stamps."""
        return JournalCursor(since, tick, self.has_run, self.asked, self.first_unseen)

    def note_question(self, topic: Topic) -> None:
        if topic not in self.asked:
            self.asked |= {topic}

    def note_skip(self, last_id: int | None) -> None:
        """`last_id` is given for a system that runs only in some states."""
        self.skipped = True
        if last_id is not None and not self.first_unseen:
            self.first_unseen = last_id + 1

    def note_run(self, stamp: int, tick: int) -> None:
        self.since = stamp
        self.tick = tick
        self.has_run = True
        self.skipped = False
        self.first_unseen = 0
        self.net_changes = None
        if self.asking:
            self.asked = self.asked | self.asking
            self.asking = frozenset()


@dataclass
class Pending:
    """What a snapshot keeps: the entries that some system has yet to read, and the readers by name."""

    entries: Entries
    readers: dict[str, JournalCursor]
    """Their ticks count back from 0."""
    tick_began: int
    tick_ended: int
    """These two are stamps, as in the Journal."""


class Journal:
    """Entries are stamped with a count that rises as each system begins."""

    def __init__(self) -> None:
        self.now = 0
        """The stamp that a new entry gets."""
        self.ticks = 0
        """How many ticks have begun. Unlike `World.tick`, a restore doesn't change it."""
        self.entries: Entries = {}
        self.complete_from = 0
        """Nothing with this stamp or a later one has been forgotten."""
        # The stamps at which the latest tick began, a tick last ended, and the tick before began.
        self.tick_began = 0
        self.tick_ended = 0
        self._tick_before_began = 0
        self.reader: JournalCursor | None = None
        """The cursor of the running system."""
        self.only_in_state = False
        """Whether that system runs only in some states, and so gets no events from the others."""
        self.until = 0
        """The stamp at which that system began. What it does itself, it reads next time."""
        self.readers: Callable[[], list[JournalCursor]] = list
        """It gives the cursors of the systems that have work."""
        self.for_frame: list[EntryValue] | None = None
        """While a frame runs, all the events that it has sent so far."""

    def write(self, topic: Topic, value: EntryValue) -> None:
        self.entries.setdefault(topic, []).append((self.now, value))

    def send_all(self, cls: type, events: list[EntryValue]) -> None:
        self.entries.setdefault(("sent", cls), []).extend(zip(repeat(self.now), events))
        if self.for_frame is not None:
            self.for_frame += events

    def between(self, topic: Topic, since: int, until: int | None = None) -> list[EntryValue]:
        """A topic's values from the stamp `since`, up to but not including `until`."""
        entries = self.entries.get(topic)
        if not entries:
            return []
        end = len(entries) if until is None else bisect_left(entries, until, key=_STAMP)
        return [value for _, value in entries[bisect_left(entries, since, key=_STAMP) : end]]

    def knows_all_of(self, topic: Topic) -> bool:
        """Whether `unread` reaches back to the last run of the running system."""
        reader = self.reader
        if reader is None:
            return True
        return reader.has_run and (topic in reader.asked or self._is_active(reader))

    def unread(self, topic: Topic) -> list[EntryValue]:
        """What is new to the running system. Outside systems, all since the last tick began."""
        reader = self.reader
        if reader is None:
            return self.between(topic, self.tick_began)
        if self.only_in_state and topic[0] == "sent":
            return self.between(topic, max(reader.since, self._tick_before_began), self.until)
        if topic not in reader.asked and not self._is_active(reader):
            reader.asking |= {topic}
            return self.between(topic, self._tick_before_began, self.until)
        reader.note_question(topic)
        values = self.since_last_run(reader, topic, self.until)
        if topic[0] == "lost" and reader.first_unseen and not self._is_active(reader):
            return [ids[ids < reader.first_unseen] for ids in values]
        return values

    def since_last_run(self, reader: JournalCursor, topic: Topic, until: int | None) -> list[EntryValue]:
        """A topic's values from a system's last run, up to but not including the stamp `until`."""
        net = reader.net_changes
        if net and topic in net.entities:
            return net.entities[topic] + self.between(topic, net.until, until)
        return self.between(topic, reader.since, until)

    def begin_tick(self, rows_of: Callable[[Array], Array]) -> None:
        """Start a tick, and forget what every system has read. `rows_of` gives 0 for a despawned entity."""
        self.now += 1
        self.ticks += 1
        self._tick_before_began = self.tick_began
        self.tick_began = self.now
        if not self.entries:
            return
        self.complete_from, starts = self._oldest_wanted(self.readers(), self._tick_before_began)
        for topic, entries in list(self.entries.items()):
            del entries[: bisect_left(entries, starts.get(topic, self.complete_from), key=_STAMP)]
            if not entries:
                del self.entries[topic]
            elif topic in starts and topic[0] in ("gained", "lost"):
                self._condense(topic, rows_of)

    def _condense(self, topic: Topic, rows_of: Callable[[Array], Array]) -> None:
        """Merge the changes that only dormant systems have yet to read, so that they don't pile up.

        A system of another state isn't told of entities that came and went while it was dormant.
        """
        entries = self.entries[topic]
        old_count = bisect_left(entries, self.complete_from, key=_STAMP)
        if old_count < _FEWEST_TO_CONDENSE:
            return
        readers = self.readers()
        dormant = [reader for reader in readers if topic in reader.asked and not self._is_active(reader)]
        boundaries = sorted(reader.since for reader in dormant)
        first_unseen = max(reader.first_unseen or _NO_LIMIT for reader in dormant)
        merged = []
        # Entries can be merged if no cursor lies between them.
        for _, group in groupby(entries[:old_count], lambda entry: bisect_right(boundaries, entry[0])):
            stamps, arrays = zip(*group, strict=True)
            ids = distinct(np.concatenate(arrays))
            wanted = ids < first_unseen if topic[0] == "lost" else rows_of(ids) != 0
            merged.append((stamps[0], ids[wanted]))
        entries[:old_count] = merged

    def begin_frame(self) -> None:
        """Frame systems see each event once too, however many ticks their frame has."""
        self.for_frame = []

    def end_frame(self) -> None:
        self.for_frame = None

    def pending(self, readers: dict[str, JournalCursor]) -> Pending:
        """What these cursors have yet to read. Stamps are renumbered, so equal states give equal results."""
        boundaries = sorted({self.tick_began, self.tick_ended, *map(_SINCE, readers.values())})
        entries: Entries = {}
        if self.entries:
            floor, starts = self._oldest_wanted(readers.values(), self.tick_began)
            for topic, all_entries in self.entries.items():
                unread = all_entries[bisect_left(all_entries, starts.get(topic, floor), key=_STAMP) :]
                if unread and topic[0] != "replaced":
                    entries[topic] = [(bisect_right(boundaries, stamp), value) for stamp, value in unread]
        new_stamps = {stamp: number for number, stamp in enumerate(boundaries, 1)}
        cursors = {
            name: reader.restamped(new_stamps[reader.since], reader.tick - self.ticks)
            for name, reader in readers.items()
        }
        return Pending(entries, cursors, new_stamps[self.tick_began], new_stamps[self.tick_ended])

    def resume(self, pending: Pending) -> dict[str, JournalCursor]:
        """Put a snapshot's entries in place of these. Returns its readers, for the schedule to use."""
        base = self.now + 1
        self.entries = {
            topic: [(base + stamp, value) for stamp, value in entries]
            for topic, entries in pending.entries.items()
        }
        self.tick_began = base + pending.tick_began
        self.tick_ended = base + pending.tick_ended
        readers = {
            name: reader.restamped(base + reader.since, self.ticks + reader.tick)
            for name, reader in pending.readers.items()
        }
        stamps = [_STAMP(entries[-1]) for entries in self.entries.values() if entries]
        latest = max(self.tick_began, self.tick_ended, *stamps, *map(_SINCE, readers.values()))
        self.now = latest + 1
        self.complete_from = self.now
        return readers

    def rename(self, old: type, new: type, convert: Callable[[object], object]) -> None:
        """Move the entries of a class to its new definition. `convert` does the same for one event."""
        for reader in self.readers():
            reader.asked = frozenset((kind, new if cls is old else cls) for kind, cls in reader.asked)
        for happening in [happening for happening, cls in self.entries if cls is old]:
            entries = self.entries.pop((happening, old))
            if happening == "sent":
                entries = [(stamp, convert(event)) for stamp, event in entries]
            self.entries[happening, new] = entries

    def _is_active(self, reader: JournalCursor) -> bool:
        return self.ticks - reader.tick <= DORMANT_AFTER

    def _oldest_wanted(self, readers: Iterable[JournalCursor], floor: int) -> tuple[int, dict[Topic, int]]:
        """The first stamp that an active system may still read, which is `floor` at most.

        With it come the first stamps of the topics that dormant systems have asked for.
        """
        dormant = []
        for reader in readers:
            if reader.since < floor:
                if self._is_active(reader):
                    floor = reader.since
                else:
                    dormant.append(reader)
        starts: dict[Topic, int] = {}
        for reader in dormant:
            for topic in reader.asked:
                starts[topic] = min(reader.since, starts.get(topic, floor))
        return floor, starts
