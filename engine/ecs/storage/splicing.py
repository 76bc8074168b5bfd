"""Kernels that bring a list of entities in id order, and their rows, up to date with a few changes."""

from typing import NamedTuple

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import Ints, Longs
from engine.ecs.storage.arrays import lower_bound


class EntityList(NamedTuple):
    """Some entities in id order, and the row of each."""

    entities: Longs
    rows: Ints


@kernel
def filter_rows(rows: Ints, slot_of: Ints, must_have: bool) -> None:
    """Set to 0 each row that lacks a slot in a table, or each that has one."""
    for i in range(len(rows)):
        if (slot_of[rows[i]] != 0) != must_have:
            rows[i] = 0


@kernel
def sort_out_changes(listed: Longs, touched: EntityList, gone: Longs) -> tuple[int, int]:
    """Find the touched entities that leave a list, and those that join it. Returns the count of each.

    Each that is listed leaves, and its index is written to `gone`. Each whose row is not 0 joins, and is
    moved to the front of `touched`. One that is touched twice counts once.
    """
    gone_count = 0
    joining_count = 0
    last_entity = 0
    for i in range(len(touched.entities)):
        entity = touched.entities[i]
        if entity == last_entity:
            continue
        last_entity = entity
        index = lower_bound(listed, entity)
        if index < len(listed) and listed[index] == entity:
            gone[gone_count] = index
            gone_count += 1
        if touched.rows[i]:
            touched.entities[joining_count] = entity
            touched.rows[joining_count] = touched.rows[i]
            joining_count += 1
    return gone_count, joining_count


@kernel
def splice(old: EntityList, gone: Longs, joining: EntityList, new: EntityList) -> None:
    """Fill `new` with the old list, less the entities at the indices `gone`, and with those that join."""
    read = 0
    written = 0
    gone_count = 0
    for i in range(len(joining.entities) + 1):
        is_last = i == len(joining.entities)
        place = len(old.entities) if is_last else lower_bound(old.entities, joining.entities[i])
        while read < place:
            is_next_gone = gone_count < len(gone) and gone[gone_count] < place
            stop = gone[gone_count] if is_next_gone else place
            end = written + stop - read
            new.entities[written:end] = old.entities[read:stop]
            new.rows[written:end] = old.rows[read:stop]
            written = end
            read = stop
            if is_next_gone:
                read += 1
                gone_count += 1
        if not is_last:
            new.entities[written] = joining.entities[i]
            new.rows[written] = joining.rows[i]
            written += 1
