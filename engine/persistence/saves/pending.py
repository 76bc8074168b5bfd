"""In a save: the events and changes that systems have yet to read, and how far each has read."""

from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np

from engine.ecs.journal import Entries, Pending, Reader, Topic
from engine.ecs.schedule import Schedule
from engine.errors import EngineError
from engine.persistence.migrations import renames, save_format_1
from engine.persistence.saves.packing import Packer
from engine.persistence.saves.unpacking import Unpacker


def pack_pending(pending: Pending, packer: Packer, entry: Callable[[type, Any], Any]) -> dict[str, Any]:
    """The keys of the document. A class that a save can't name has no entities, so its news is left out."""

    def named(topic: Topic) -> list[str]:
        with suppress(EngineError):
            return [topic[0], packer.name(topic[1])]
        return []

    events, changes = [], []
    for topic, entries in pending.entries.items():
        if topic[0] == "sent":
            events.append(entry(topic[1], entries))
        elif name := named(topic):
            stamps = np.repeat([stamp for stamp, _ in entries], [len(ids) for _, ids in entries])
            changes.append(
                [*name, packer.array(stamps), packer.array(np.concatenate([e for _, e in entries]))]
            )
    readers = {
        name: [reader.since, reader.tick, reader.has_run, sorted(filter(None, map(named, reader.asked)))]
        for name, reader in pending.readers.items()
    }
    journal = {
        "tick": [pending.tick_began, pending.tick_ended],
        "changes": changes,
        "readers": readers,
        "unseen": {name: each.first_unseen for name, each in pending.readers.items() if each.first_unseen},
    }
    return {"events": events, "journal": journal}


def unpack_pending(document: dict[str, Any], unpacker: Unpacker, schedule: Schedule) -> Pending:
    entries: Entries = {}
    fitter = unpacker.fitter
    for name, packed in document["events"]:
        sent = [(int(stamp), event) for stamp, event in unpacker.unpack(packed)]
        if cls := fitter.cls(name):
            entries["sent", cls] = sorted(entries.get(("sent", cls), []) + sent, key=lambda pair: pair[0])
    if "journal" not in document:
        return save_format_1.pending_without_journal(entries, schedule, has_run=document["tick"] > 0)
    journal = document["journal"]
    for happening, name, stamps, ids in journal["changes"]:
        if fitter.knows(name) and happening in ("gained", "lost"):
            stamps, ids = unpacker.ids(stamps).reshape(-1), unpacker.ids(ids).reshape(-1)
            cuts = [*np.flatnonzero(np.diff(stamps, prepend=-1)).tolist(), len(stamps)]
            entries[happening, fitter.cls(name)] = [(stamps.item(a), ids[a:b]) for a, b in pairwise(cuts)]
    readers = {
        name: Reader(
            int(since), int(tick), bool(ran), {(h, fitter.cls(c)) for h, c in asked if fitter.knows(c)}
        )
        for name, (since, tick, ran, asked) in journal["readers"].items()
    }
    for name, first_unseen in journal.get("unseen", {}).items():
        readers[name].first_unseen = int(first_unseen)
    began, ended = map(int, journal["tick"])
    systems = schedule.by_name()
    readers = {renames.current_system(name, systems): reader for name, reader in readers.items()}
    return Pending(entries, readers, began, ended)
