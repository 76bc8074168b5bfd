"""Taking the state of a world, and copying it so that later ticks leave it alone."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.component import place_of
from engine.ecs.guards import collection_paused
from engine.ecs.internals import CustomState
from engine.ecs.reflect.aliases import Instance, Memo
from engine.ecs.reflect.copying import Copier
from engine.ecs.reflect.fields import attributes
from engine.ecs.schedule import Schedule
from engine.ecs.storage.arrays import compact
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning
from engine.maths.vec import Array
from engine.persistence.replay.snapshot_copier import SnapshotCopier
from engine.persistence.world_state import (
    HandleRef,
    MemoryUse,
    StoredTable,
    WorldState,
    describe_part,
    external_objects,
    is_state,
)

T = TypeVar("T")

# Estimates, in bytes, for the parts of a snapshot that its copier doesn't see.
_NAME_BYTES = 160
_JOURNAL_ENTRY_BYTES = 200
_READER_BYTES = 600
_TABLE_BYTES = 600


def live_state(world: World, schedule: Schedule, save: Callable[[CustomState], object]) -> WorldState:
    """The present state. It shares the world's arrays and objects, so it is good only until they change.

    `save` gives the data of each plugin's state.
    """
    inner = internals(world)
    pending = schedule.pending()  # first, since it applies the changes that were put off
    tables = {}
    components = {}
    for cls, table in inner.store.tables.items():
        if not table.count:
            continue
        if isinstance(table, ColumnTable):
            tables[cls] = _live_table(world, table)
        else:
            components[cls] = table.objects
    plugin_states = {}
    for name, custom_state in inner.states.items():
        data = save(custom_state)
        if data is not None:
            plugin_states[name] = data

    rows = inner.store.rows
    living = compact(rows.directory.living())
    return WorldState(
        tick=world.tick,
        last_id=rows.directory.last_id,
        entities=_take(rows.ids, living),
        parents=rows.ids.take(rows.tree.parent[living]),
        names=inner.store.names,
        tables=tables,
        components=components,
        resources={cls: resource for cls, resource in inner.resources.items() if is_state(resource)},
        pending=pending,
        random=dict(world.random.bit_generator.state),
        input=inner.input.frame,
        queued_input=inner.input.waiting(),
        plugin_states=plugin_states,
        sleeping_plugins=frozenset(slot.name for slot in inner.plugins.slots if not slot.is_awake),
    )


@collection_paused()
def copy_for_snapshot(world: World, live: WorldState, earlier: WorldState | None) -> WorldState:
    """A copy to keep, which shares with `earlier` whatever is the same in both.

    Its large arrays are ChunkedArrays, which `restore_state` joins again.
    """
    copier = SnapshotCopier(copier_memo(world, _reference_to), earlier.memory if earlier else MemoryUse())
    state = _with_objects_copied(world, live, copier, earlier)
    state = map_arrays(state, copier.copy_array, earlier)
    for table in state.tables.values():
        for pool in table.pools.values():
            copier.count_references(pool)

    if earlier and earlier.names == live.names:
        state.names = earlier.names
        copier.count(_NAME_BYTES * len(live.names), shared=True)
    else:
        state.names = dict(live.names)
        copier.count(_NAME_BYTES * len(live.names))

    for (happening, _), entries in live.pending.entries.items():
        if happening != "sent":
            copier.count(sum(entities.nbytes + _JOURNAL_ENTRY_BYTES for _, entities in entries))
    copier.count(_READER_BYTES * len(live.pending.readers) + _TABLE_BYTES * len(live.tables))
    state.memory = copier.memory
    return state


@collection_paused()
def copy_for_saving(world: World, live: WorldState) -> WorldState:
    """A state to write at once. It still shares the world's columns.

    Its objects are copies, so that they lack whatever their classes leave out of a copy.
    """
    return _with_objects_copied(world, live, Copier(copier_memo(world, _reference_to)), None)


def copier_memo(world: World, copy_handle: Callable[[object], object]) -> Memo:
    """A memo under which the world's external objects are their own copies.

    A column component that is on an entity calls `copy_handle` for its copy.
    """
    memo: Memo = {id(external): external for external in external_objects(world).values()}
    memo["handle"] = copy_handle
    return memo


def map_arrays(
    state: WorldState, change: Callable[[Instance, object], Instance], other: WorldState | None = None
) -> WorldState:
    """A state with `change(array, the same array of other)` for each array of its tables and hierarchy."""
    tables = {}
    for cls, table in state.tables.items():
        other_table = other.tables.get(cls) if other else None
        other_columns = other_table.columns if other_table else {}
        columns = {name: change(column, other_columns.get(name)) for name, column in table.columns.items()}
        entities = change(table.entities, other_table.entities if other_table else None)
        tables[cls] = StoredTable(entities, columns, table.pools)
    return replace(
        state,
        entities=change(state.entities, other.entities if other else None),
        parents=change(state.parents, other.parents if other else None),
        tables=tables,
    )


def _live_table(world: World, table: ColumnTable) -> StoredTable:
    members = internals(world).select((table.cls,))
    slots = members.index_in(table)
    columns = {name: _take(table[name], slots) for name in table.columns}
    pools = {name: pool.values.copy() for name, pool in table.pools.items()}
    return StoredTable(members.entities, columns, pools)


def _take(array: Array, index: slice | Array) -> Array:
    """`array[index]`. For an array of indices, `take` is quicker."""
    return array[index] if isinstance(index, slice) else array.take(index, 0)


def _with_objects_copied(
    world: World, live: WorldState, copier: Copier, earlier: WorldState | None
) -> WorldState:
    """A state with copies of its plain components, resources, events and plugins' states."""
    column_ids: set[int] = set()
    for table in internals(world).store.column_tables:
        column_ids.update(map(id, table.arrays.values()))

    def copied(value: T, earlier_copy: object, part: type | str, entity: int = 0) -> T:
        arrays = (array for array in attributes(value).values() if type(array) is np.ndarray)
        if any(id(array.base) in column_ids for array in arrays):
            message = f"{describe_part(world, part, entity)} holds a live view of a column; give it a .copy()"
            warnings.warn(message, EngineWarning, stacklevel=1)
        try:
            return copier.copy(value, earlier_copy)
        except (TypeError, copy.Error, RecursionError) as error:
            what = describe_part(world, part, entity)
            raise EngineError(f"can't take a snapshot of {what}: {error}; keep only data in it") from None

    components = {}
    for cls, by_entity in live.components.items():
        if isinstance(copier, SnapshotCopier):
            earlier_copies = earlier.components.get(cls, {}) if earlier else {}
            components[cls] = copier.copy_components(cls, by_entity, earlier_copies, copied)
        else:
            components[cls] = {
                entity: copied(by_entity[entity], None, cls, entity) for entity in sorted(by_entity)
            }

    earlier_resources = earlier.resources if earlier else {}
    resources = {cls: copied(value, earlier_resources.get(cls), cls) for cls, value in live.resources.items()}

    entries = dict(live.pending.entries)
    for (happening, cls), stamped_events in live.pending.entries.items():
        if happening == "sent":
            entries[happening, cls] = copied(stamped_events, None, cls)

    earlier_states = earlier.plugin_states if earlier else {}
    states = {name: copied(data, earlier_states.get(name), name) for name, data in live.plugin_states.items()}

    pending = replace(live.pending, entries=entries)
    return replace(live, components=components, resources=resources, pending=pending, plugin_states=states)


def _reference_to(handle: object) -> HandleRef:
    table, slot = place_of(handle) or (None, 0)
    assert table
    return HandleRef(table.owner.rows.id_at[table.row_of[slot]], type(handle))
