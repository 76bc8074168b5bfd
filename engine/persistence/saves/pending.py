"""The journal in a save: the components that systems have yet to hear of, and how far each has read."""

from collections.abc import Container
from itertools import pairwise

import numpy as np

from engine.ecs.journal import Entries, JournalCursor, Pending, Topic, TopicKind
from engine.errors import EngineError
from engine.persistence.migrations import renames
from engine.persistence.save_document import JournalDocument, PackedTopic
from engine.persistence.saves.packing import Packer
from engine.persistence.saves.unpacking import Unpacker
from engine.persistence.saves.upgrade import Upgrader

_HAPPENINGS: dict[str, TopicKind] = {
    "sent": "sent",
    "gained": "gained",
    "lost": "lost",
    "replaced": "replaced",
}


def pack_journal(pending: Pending, packer: Packer) -> JournalDocument:
    """All of `pending` but its events."""
    journal: JournalDocument = {
        "tick": (pending.tick_began, pending.tick_ended),
        "changes": [],
        "readers": {},
    }
    for topic, entries in pending.entries.items():
        if topic[0] == "sent":
            continue
        if packed_topic := _pack_topic(topic, packer):
            stamps = np.repeat([stamp for stamp, _ in entries], [len(ids) for _, ids in entries])
            entities = np.concatenate([ids for _, ids in entries])
            journal["changes"].append((*packed_topic, packer.pack_array(stamps), packer.pack_array(entities)))
    journal["unseen"] = {}
    for system, reader in pending.readers.items():
        asked = [_pack_topic(topic, packer) for topic in reader.asked]
        journal["readers"][system] = reader.since, reader.tick, reader.has_run, sorted(filter(None, asked))
        if reader.first_unseen:
            journal["unseen"][system] = reader.first_unseen
    return journal


def unpack_journal(
    journal: JournalDocument, events: Entries, unpacker: Unpacker, systems: Container[str]
) -> Pending:
    """`systems` has the names of the game's tick systems."""
    entries = dict(events)
    for happening, class_name, packed_stamps, packed_entities in journal["changes"]:
        topic = _unpack_topic((happening, class_name), unpacker.upgrader)
        if topic and happening in ("gained", "lost"):
            stamps = unpacker.ids(packed_stamps).reshape(-1)
            entities = unpacker.ids(packed_entities).reshape(-1)
            run_starts = np.flatnonzero(np.diff(stamps, prepend=-1)).tolist()
            runs = pairwise([*run_starts, len(stamps)])
            entries[topic] = [(stamps.item(start), entities[start:end]) for start, end in runs]

    readers = {}
    for system, (since, tick, has_run, asked) in journal["readers"].items():
        topics = frozenset(filter(None, [_unpack_topic(topic, unpacker.upgrader) for topic in asked]))
        readers[system] = JournalCursor(int(since), int(tick), bool(has_run), topics)
    for system, first_unseen in journal.get("unseen", {}).items():
        readers[system].first_unseen = int(first_unseen)
    readers = {renames.current_system(system, systems): reader for system, reader in readers.items()}

    tick_began, tick_ended = journal["tick"]
    return Pending(entries, readers, int(tick_began), int(tick_ended))


def _pack_topic(topic: Topic, packer: Packer) -> PackedTopic | None:
    """None for a class that a save can't name. No entity has it, so nothing is lost with its news."""
    happening, cls = topic
    try:
        return happening, packer.class_name(cls)
    except EngineError:
        return None


def _unpack_topic(packed: PackedTopic, upgrader: Upgrader) -> Topic | None:
    """None if its class is gone."""
    happening, class_name = packed
    cls = upgrader.current_class(class_name) if upgrader.has_class(class_name) else None
    if cls is None or happening not in _HAPPENINGS:
        return None
    return _HAPPENINGS[happening], cls
