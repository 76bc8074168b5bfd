"""What has happened lately: events, and components coming and going. Each system reads each thing once."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, TypeAlias

import numpy as np

from engine.compiler.runtime.arrays import distinct
from engine.maths.vec import Array

Happening: TypeAlias = Literal["sent", "gained", "lost", "replaced"]
Topic: TypeAlias = tuple[Happening, type]
Entries: TypeAlias = dict[Topic, list[tuple[int, Any]]]
"""Stamps, each with an event or an array of entities, oldest first."""

PATIENCE = 300
"""For so many ticks, everything waits for a skipped system. After that, only what it has asked for."""
_STAMP = itemgetter(0)
_CONDENSED_FROM = 16
_NO_LIMIT = 1 << 62


@dataclass
class Reader:
    """How far one system has read."""

    since: int = 0
    """The stamp at which it last began."""
    tick: int = 0
    """The journal's count of ticks at that time."""
    has_run: bool = False
    asked: set[Topic] = field(default_factory=set)
    """The topics that are kept for it however long it is skipped."""
    asking: set[Topic] = field(default_factory=set)
    """Those that it asked for too late, and that count as asked once it has run."""
    skipped: bool = False
    """Whether its `when` has held it back since it last ran."""
    first_unseen: int = 0
    """While its states are over, the lowest id of an entity that it can't have met. Otherwise 0."""

    def moved(self, since: int, tick: int) -> "Reader":
        """A copy for a journal with other stamps."""
        return Reader(since, tick, self.has_run, set(self.asked), first_unseen=self.first_unseen)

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
        if self.asking:
            self.asked, self.asking = self.asked | self.asking, set()


@dataclass
class Pending:
    """What a snapshot keeps: the entries that some system has yet to read, and the readers by name."""

    entries: Entries
    readers: dict[str, Reader]
    """Their ticks count back from 0."""
    tick_began: int
    tick_ended: int


class Journal:
    """Entries are stamped with a count that rises as each system begins."""

    def __init__(self) -> None:
        self.now = self.ticks = 0
        self.entries: Entries = {}
        self.complete_from = 0
        """Nothing with this stamp or a later one has been forgotten."""
        self.tick_began = self.tick_ended = self._tick_before_began = 0
        self.reader: Reader | None = None
        """That of the running system."""
        self.only_in_state = False
        """Whether it runs only in some states, so that the events of others are not kept for it."""
        self.until = 0
        """The stamp at which it began. What it does itself, it reads next time."""
        self.readers: list[Reader] = []
        """Those of the last tick."""
        self.for_frame: list[Any] | None = None
        """While a frame runs, all the events that it has sent so far."""

    def write(self, topic: Topic, value: Any) -> None:
        self.entries.setdefault(topic, []).append((self.now, value))

    def between(self, topic: Topic, since: int, until: int | None = None) -> list[Any]:
        entries = self.entries.get(topic)
        if not entries:
            return []
        end = len(entries) if until is None else bisect_left(entries, until, key=_STAMP)
        return [value for _, value in entries[bisect_left(entries, since, key=_STAMP) : end]]

    def knows_all_of(self, topic: Topic) -> bool:
        """Whether `unread` reaches back to the last run of the running system."""
        reader = self.reader
        return reader is None or (reader.has_run and (topic in reader.asked or self._is_awake(reader)))

    def unread(self, topic: Topic) -> list[Any]:
        """What is new to the running system. Outside systems, all since the last tick began."""
        reader = self.reader
        if reader is None:
            return self.between(topic, self.tick_began)
        if self.only_in_state and topic[0] == "sent":
            return self.between(topic, max(reader.since, self._tick_before_began), self.until)
        if topic not in reader.asked and not self._is_awake(reader):
            reader.asking.add(topic)
            return self.between(topic, self._tick_before_began, self.until)
        reader.asked.add(topic)
        news = self.between(topic, reader.since, self.until)
        if topic[0] == "lost" and reader.first_unseen and not self._is_awake(reader):
            return [ids[ids < reader.first_unseen] for ids in news]
        return news

    def begin_tick(self, readers: list[Reader], rows_of: Callable[[Array], Array]) -> None:
        """`rows_of` gives 0 for an entity that is gone."""
        self.readers = readers
        self.now, self.ticks = self.now + 1, self.ticks + 1
        self._tick_before_began, self.tick_began = self.tick_began, self.now
        if not self.entries:
            return
        self.complete_from, starts = self._starts(readers, self._tick_before_began)
        for topic, entries in list(self.entries.items()):
            del entries[: bisect_left(entries, starts.get(topic, self.complete_from), key=_STAMP)]
            if not entries:
                del self.entries[topic]
            elif topic in starts and topic[0] in ("gained", "lost"):
                self._condense(topic, rows_of)

    def _condense(self, topic: Topic, rows_of: Callable[[Array], Array]) -> None:
        """Merge the changes that only sleeping readers have yet to read, so that they don't pile up.

        A system of another state doesn't hear of entities that came and went while it slept.
        """
        entries = self.entries[topic]
        old = bisect_left(entries, self.complete_from, key=_STAMP)
        if old < _CONDENSED_FROM:
            return
        sleepers = [reader for reader in self.readers if topic in reader.asked and not self._is_awake(reader)]
        marks = sorted(reader.since for reader in sleepers)
        first_unseen = max(reader.first_unseen or _NO_LIMIT for reader in sleepers)
        merged = []
        for _, group in groupby(entries[:old], lambda entry: bisect_right(marks, entry[0])):
            stamps, arrays = zip(*group, strict=True)
            ids = distinct(np.concatenate(arrays))
            wanted = ids < first_unseen if topic[0] == "lost" else rows_of(ids) != 0
            merged.append((stamps[0], ids[wanted]))
        entries[:old] = merged

    @contextmanager
    def frame(self) -> Iterator[None]:
        """Frame systems see each event once too, however many ticks their frame has."""
        self.for_frame = []
        try:
            yield
        finally:
            self.for_frame = None

    def pending(self, readers: dict[str, Reader]) -> Pending:
        """Stamps are renumbered from 0, so that equal states give equal results."""
        floor, starts = self._starts(readers.values(), self.tick_began)
        marks = sorted({self.tick_began, self.tick_ended, *(reader.since for reader in readers.values())})
        entries: Entries = {}
        for topic, all_of in self.entries.items():
            kept = all_of[bisect_left(all_of, starts.get(topic, floor), key=_STAMP) :]
            if kept and topic[0] != "replaced":
                entries[topic] = [(bisect_right(marks, stamp), value) for stamp, value in kept]
        rank = {stamp: number for number, stamp in enumerate(marks, 1)}
        named = {
            name: reader.moved(rank[reader.since], reader.tick - self.ticks)
            for name, reader in readers.items()
        }
        return Pending(entries, named, rank[self.tick_began], rank[self.tick_ended])

    def resume(self, pending: Pending) -> dict[str, Reader]:
        """Put a snapshot's entries in place of these. Returns its readers, for the schedule to use."""
        base = self.now + 1
        self.entries = {
            topic: [(base + stamp, value) for stamp, value in entries]
            for topic, entries in pending.entries.items()
        }
        self.tick_began, self.tick_ended = base + pending.tick_began, base + pending.tick_ended
        readers = {
            name: reader.moved(base + reader.since, self.ticks + reader.tick)
            for name, reader in pending.readers.items()
        }
        stamps = [stamp for entries in self.entries.values() for stamp, _ in entries[-1:]]
        latest = max(self.tick_began, self.tick_ended, *stamps, *(r.since for r in readers.values()))
        self.now = self.complete_from = latest + 1
        return readers

    def rename(self, old: type, new: type, convert: Callable[[Any], Any]) -> None:
        """Move the entries of a class to its new definition."""
        for reader in self.readers:
            reader.asked = {(happening, new if cls is old else cls) for happening, cls in reader.asked}
        for happening, _ in [topic for topic in self.entries if topic[1] is old]:
            entries = self.entries.pop((happening, old))
            self.entries[happening, new] = [
                (at, convert(v) if happening == "sent" else v) for at, v in entries
            ]

    def _is_awake(self, reader: Reader) -> bool:
        return self.ticks - reader.tick <= PATIENCE

    def _starts(self, readers: Iterable[Reader], floor: int) -> tuple[int, dict[Topic, int]]:
        """The first stamp that anyone may still read, and an earlier one for some topics."""
        asleep = []
        for reader in readers:
            if reader.since < floor:
                if self._is_awake(reader):
                    floor = reader.since
                else:
                    asleep.append(reader)
        starts: dict[Topic, int] = {}
        for reader in asleep:
            starts |= {topic: min(reader.since, starts.get(topic, floor)) for topic in reader.asked}
        return floor, starts
