"""Putting a world back as a snapshot or a save has it."""

from dataclasses import replace
from operator import is_
from typing import TypeAlias

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.guards import collection_paused, uninterrupted
from engine.ecs.hierarchy.placement import forget_motion
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.journal import Pending
from engine.ecs.reflect.copying import PLAIN_OBJECT, Copier, strategy_for
from engine.ecs.reflect.fields import attributes, has_fields, per_class
from engine.ecs.schedule import Schedule
from engine.ecs.storage.arrays import NO_IDS, NO_ROWS, compact
from engine.ecs.storage.column import FieldBatch
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.store import EntityStore
from engine.ecs.storage.table import ComponentTable
from engine.ecs.world import World
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.persistence.replay.capture import copier_memo
from engine.persistence.replay.chunked_table import ChunkedTable, TableBlocks, blocks_of
from engine.persistence.replay.kept_state import KeptHierarchy, KeptState
from engine.persistence.replay.readers import readers_by_present_names, wake_as_stored
from engine.persistence.replay.snapshot_copier import has_same_attributes
from engine.persistence.saves.columns import fit_columns
from engine.persistence.world_state import RESTORING, StoredTable, WorldState, is_state

_Refills: TypeAlias = dict[ColumnTable, tuple[TableBlocks, ChunkedTable]]
"""The tables whose members stay, each with the values that are to be written over its own."""


@collection_paused()
def restore_state(world: World, schedule: Schedule, state: WorldState) -> None:
    """Objects that are still there are updated in place, so references that the game holds stay good."""
    _prepare(world, state)
    _restore(world, schedule, state, {}, None)


@collection_paused()
def restore_kept_state(world: World, schedule: Schedule, kept: KeptState) -> None:
    """As `restore_state`. In a table that has the same members, it writes only the chunks that differ."""
    inner = internals(world)
    _prepare(world, kept.rest)
    refills: _Refills = {}
    tables = {}
    for cls, chunked in kept.tables.items():
        if table := inner.store.column_table_of.get(cls):
            blocks = blocks_of(table, inner.select((cls,)))
            if blocks.can_take(chunked):
                refills[table] = blocks, chunked
                continue
        tables[cls] = chunked.joined(cls)
    _restore(world, schedule, replace(kept.rest, tables=tables), refills, kept.hierarchy)


def _prepare(world: World, state: WorldState) -> None:
    inner = internals(world)
    inner.entities.flush()
    if not state.plugin_states.keys() <= inner.states.keys():  # it is from an App with more plugins awake
        wake_as_stored(state, inner.plugins)


def _restore(
    world: World, schedule: Schedule, state: WorldState, refills: _Refills, hierarchy: KeptHierarchy | None
) -> None:
    """`state` lacks the tables among `refills`, and its entities and parents if `hierarchy` has them."""
    inner = internals(world)
    store = inner.store
    state = _in_latest_classes(world, state)
    readers = readers_by_present_names(state, schedule, inner.plugins)
    memo = copier_memo(world, copy_handle=lambda handle: handle)
    memo[RESTORING] = world
    copier = Copier(memo)

    with uninterrupted():
        with store.restoring():
            moved_rows = _refill(refills)
            is_rearranged = _reset_entities(store, state, hierarchy)
            store.reset_names(state.names)
            for table in store.column_tables:
                if table not in refills and (table.count or table.cls in state.tables):
                    _restore_columns(store, table, state.tables.get(table.cls))
            _restore_objects(world, state, copier)
        forget_motion(world, None if is_rearranged else moved_rows)

        entries = dict(state.pending.entries)
        for (happening, cls), stamped_events in state.pending.entries.items():
            if happening == "sent":
                entries[happening, cls] = copier.copy(stamped_events)
        schedule.resume(Pending(entries, readers, state.pending.tick_began, state.pending.tick_ended))

        world.tick = state.tick
        world.random.bit_generator.state = state.random
        inner.input.resume_from(state.input, state.queued_input)
        for name, custom_state in inner.states.items():
            custom_state.restore(world, copier.copy(state.plugin_states.get(name)))


def _reset_entities(store: EntityStore, state: WorldState, hierarchy: KeptHierarchy | None) -> bool:
    """Returns whether the world had other entities, or other parents."""
    if hierarchy is None:
        return store.reset_entities(state.entities, state.parents, state.last_id)
    if hierarchy.version == store.hierarchy_version():
        return False
    return store.reset_entities(hierarchy.entities.joined(), hierarchy.parents.joined(), state.last_id)


def _refill(refills: _Refills) -> Array | None:
    """Write their values. Returns the rows whose Transforms changed, if that table is one of them."""
    moved_rows = None
    for table, (blocks, chunked) in refills.items():
        if table.cls is Transform:
            moved_rows = blocks.slots_that_differ(chunked)
        blocks.take(chunked)
    return moved_rows


def _in_latest_classes(world: World, state: WorldState) -> WorldState:
    """A class may have been defined again since the snapshot. This also makes the tables that it needs."""
    entities = internals(world).entities
    for cls in state.resources.keys() - internals(world).resources.keys():
        internals(world).plugins.wake_owner_of(cls)
    for cls in (*state.tables, *state.components):
        if hasattr(cls, "__columns__") != hasattr(entities.table(cls).cls, "__columns__"):
            raise EngineError(
                f"since this snapshot, {cls.__name__} has become a ColumnComponent or stopped being one; "
                "take a new snapshot"
            )

    tables = {}
    for cls, table in state.tables.items():
        latest = entities.table(cls).cls
        tables[latest] = table if latest is cls else fit_columns(latest, table, entities.converted)
    components = {}
    for cls, by_entity in state.components.items():
        latest = entities.table(cls).cls
        if latest is cls:
            components[latest] = by_entity
        else:
            components[latest] = {entity: entities.converted(value) for entity, value in by_entity.items()}
    resources = {entities.latest(cls): entities.converted(value) for cls, value in state.resources.items()}
    return replace(state, tables=tables, components=components, resources=resources)


def _remove_from_others(store: EntityStore, table: ComponentTable, entities: Array) -> Array:
    """Take a component from all but these entities. Returns their rows."""
    rows = store.rows.directory.rows_of(entities) if len(entities) else NO_ROWS
    if table.count and table.count != np.count_nonzero(table.slot_of[rows]):
        is_other = table.slot_of[: store.rows.places.end] != 0
        is_other[rows] = False
        other_rows = np.flatnonzero(is_other).astype(np.int32)
        table.detach_many(store.rows.ids[other_rows], other_rows, despawning=False)
    return rows


def _restore_columns(store: EntityStore, table: ColumnTable, stored: StoredTable | None) -> None:
    rows = _remove_from_others(store, table, stored.entities if stored else NO_IDS)
    if not stored:
        return
    is_lacking = table.slot_of[rows] == 0
    if is_lacking.any():
        table.attach_many(stored.entities[is_lacking], rows[is_lacking], FieldBatch({}, {}), spawning=False)
    slots = compact(table.slots(rows))
    for name, values in stored.columns.items():
        if pool := table.pools.get(name):
            table[name][slots] = pool.indices(stored.pools[name])[values]
        else:
            table[name][slots] = values


def _restore_objects(world: World, state: WorldState, copier: Copier) -> None:
    """Put back the plain components and the resources."""
    inner = internals(world)
    store = inner.store
    pairs: list[tuple[object, object]] = []
    for cls, by_entity in state.components.items():
        live = store.tables[cls].objects
        pairs += zip(by_entity.values(), map(live.get, by_entity), strict=True)
    pairs += [(resource, inner.resources.get(cls)) for cls, resource in state.resources.items()]
    _update_in_place(pairs, copier)

    for cls, table in store.tables.items():
        if cls in store.column_table_of or not (table.count or cls in state.components):
            continue
        by_entity = state.components.get(cls, {})
        components = [*map(copier.copy, by_entity.values())]
        has_same_members = by_entity.keys() == table.objects.keys()
        if has_same_members and all(map(is_, components, map(table.objects.get, by_entity))):
            continue
        entities = np.fromiter(by_entity, np.int64, len(by_entity))
        rows = _remove_from_others(store, table, entities)
        if by_entity:
            table.attach_many(entities, rows, components, spawning=False)
    transient = {cls: resource for cls, resource in inner.resources.items() if not is_state(resource)}
    inner.resources = transient | {
        cls: copier.copy(resource) for cls, resource in state.resources.items() if cls not in transient
    }


def _update_in_place(pairs: list[tuple[object, object]], copier: Copier) -> None:
    """Make each live object equal to the stored one that it is paired with, and have it serve as its copy.

    A live object takes back just one stored object, so sharing between entities comes out as it was stored.
    """
    matched: set[int] = set()
    to_edit = []
    for stored, live in pairs:
        cls = type(stored)
        if type(live) is not cls or id(stored) in copier.memo or id(live) in matched:
            continue
        is_same = strategy_for(cls) is PLAIN_OBJECT and has_same_attributes(live, stored)
        if is_same or is_editable(cls):
            copier.memo[id(stored)] = live
            matched.add(id(live))
            if not is_same:
                to_edit.append((stored, live))
    for stored, live in to_edit:
        values = {name: copier.copy(value) for name, value in attributes(stored).items()}
        for name in attributes(live).keys() - values.keys():
            object.__delattr__(live, name)
        for name, value in values.items():
            object.__setattr__(live, name, value)


@per_class
def is_editable(cls: type) -> bool:
    """Whether its objects can be given other values. One of a frozen dataclass may be shared, or hashed."""
    is_frozen = hasattr(cls, "__dataclass_params__") and cls.__dataclass_params__.frozen
    return has_fields(cls) and not is_frozen
