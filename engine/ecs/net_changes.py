"""What frame systems hear of a rollback in `added` and `removed`. Only online play loads this."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from engine.ecs.base_world import BaseWorld, internals
from engine.ecs.journal import NetChanges, Topic
from engine.ecs.schedule import Schedule
from engine.maths.vec import Array


@contextmanager
def showing_net_changes(world: BaseWorld, schedule: Schedule) -> Iterator[None]:
    """Frame systems get only how the block's end differs from its start, and not each step between."""
    parts = internals(world)
    journal = parts.journal
    readers = [entry.reader for entry in schedule if entry.phase == "frame" and not entry.is_idle]

    def members(topics: set[Topic]) -> dict[type, Array]:
        if parts.store.unrecorded:
            parts.store.record_changes()
        return {cls: parts.select((cls,)).entities.copy() for cls in {cls for _, cls in topics}}

    topics = {topic for reader in readers for topic in reader.asked if topic[0] in ("gained", "lost")}
    before = members(topics)
    unread = [
        {topic: journal.since_last_run(reader, topic, None) for topic in topics & reader.asked}
        for reader in readers
    ]
    yield
    after = members(topics)
    journal.now += 1
    for happening, cls in topics:
        if np.array_equal(before[cls], after[cls]):
            continue
        having, lacking = (after, before) if happening == "gained" else (before, after)
        changed = np.setdiff1d(having[cls], lacking[cls], assume_unique=True)
        for entities in unread:
            if (happening, cls) in entities:
                entities[happening, cls].append(changed)
    for reader, entities in zip(readers, unread, strict=True):
        reader.net_changes = NetChanges(journal.now, entities)
