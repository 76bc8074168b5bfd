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
from engine.ecs.reflect.aliases import Memo
from engine.ecs.reflect.copying import Copier
from engine.ecs.reflect.fields import attributes
from engine.ecs.schedule import Schedule
from engine.ecs.storage.arrays import NO_IDS
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.int_view import memory_owner
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning
from engine.maths.vec import Array
from engine.persistence.replay.chunked_table import blocks_of
from engine.persistence.replay.chunks import chunk_array
from engine.persistence.replay.kept_state import KeptHierarchy, KeptState
from engine.persistence.replay.snapshot_copier import SnapshotCopier
from engine.persistence.world_state import (
    HandleRef,
    StoredTable,
    WorldState,
    describe_part,
    external_objects,
    is_state,
)

T = TypeVar("T")


def live_state(world: World, schedule: Schedule, save: Callable[[CustomState], object]) -> WorldState:
    """The present state. It shares the world's arrays and objects, so it is good only until they change.

    `save` gives the data of each plugin's state.
    """
    state = _state_without_arrays(world, schedule, save)
    state.entities, state.parents = _hierarchy(world)
    for cls, table in internals(world).store.column_table_of.items():
        if table.count:
            state.tables[cls] = _live_table(world, table)
    return state


@collection_paused()
def keep_state(world: World, schedule: Schedule, earlier: KeptState | None) -> KeptState:
    """A copy of the present state, which shares with `earlier` whatever is the same in both."""
    inner = internals(world)
    rest = _state_without_arrays(world, schedule, lambda custom: custom.save(world))
    copier = SnapshotCopier(copier_memo(world, _reference_to))
    _copy_objects(world, rest, copier, earlier.rest if earlier else None)
    rest.names = earlier.rest.names if earlier and earlier.rest.names == rest.names else dict(rest.names)

    tables = {}
    earlier_tables = earlier.tables if earlier else {}
    for cls, table in inner.store.column_table_of.items():
        if table.count:
            tables[cls] = blocks_of(table, inner.select((cls,))).copy(earlier_tables.get(cls))
    hierarchy = _kept_hierarchy(world, earlier.hierarchy if earlier else None)
    return KeptState(hierarchy, tables, rest, copier.custom_copies)


@collection_paused()
def copy_for_saving(world: World, live: WorldState) -> WorldState:
    """A state to write at once. It still shares the world's columns.

    Its objects are copies, so that they lack whatever their classes leave out of a copy.
    """
    state = replace(live, pending=replace(live.pending))
    _copy_objects(world, state, Copier(copier_memo(world, _reference_to)), None)
    return state


def copier_memo(world: World, copy_handle: Callable[[object], object]) -> Memo:
    """A memo under which the world's external objects are their own copies.

    A column component that is on an entity calls `copy_handle` for its copy.
    """
    memo: Memo = {id(external): external for external in external_objects(world).values()}
    memo["handle"] = copy_handle
    return memo


def _state_without_arrays(
    world: World, schedule: Schedule, save: Callable[[CustomState], object]
) -> WorldState:
    inner = internals(world)
    store = inner.store
    pending = schedule.pending()  # first, since it applies the changes that were put off
    components = {}
    for cls, table in store.tables.items():
        if table.count and cls not in store.column_table_of:
            components[cls] = table.objects
    plugin_states = {}
    for name, custom_state in inner.states.items():
        data = save(custom_state)
        if data is not None:
            plugin_states[name] = data
    return WorldState(
        tick=world.tick,
        last_id=store.rows.directory.last_id,
        entities=NO_IDS,
        parents=NO_IDS,
        names=store.names,
        tables={},
        components=components,
        resources={cls: resource for cls, resource in inner.resources.items() if is_state(resource)},
        pending=pending,
        random=world.random.bit_generator.state,
        input=inner.input.frame,
        queued_input=inner.input.waiting(),
        plugin_states=plugin_states,
        sleeping_plugins=frozenset([slot.name for slot in inner.plugins.slots if not slot.is_awake]),
    )


def _hierarchy(world: World) -> tuple[Array, Array]:
    """Every entity, and the parent of each."""
    inner = internals(world)
    rows = inner.store.rows
    living = inner.select(())
    return living.entities, rows.ids.take(rows.tree.parent.take(living.rows))


def _kept_hierarchy(world: World, earlier: KeptHierarchy | None) -> KeptHierarchy:
    version = internals(world).store.hierarchy_version()
    if earlier and earlier.version == version:
        return earlier
    entities, parents = _hierarchy(world)
    return KeptHierarchy(
        entities=chunk_array(entities, earlier.entities if earlier else None),
        parents=chunk_array(parents, earlier.parents if earlier else None),
        version=version,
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


def _copy_objects(world: World, state: WorldState, copier: Copier, earlier: WorldState | None) -> None:
    """Give a state copies in place of its plain components, resources, events and plugins' states."""

    def copied(part: type | str, value: T, earlier_copy: object, entity: int = 0) -> T:
        if _holds_view_of_column(world, value):
            message = f"{describe_part(world, part, entity)} holds a live view of a column; give it a .copy()"
            warnings.warn(message, EngineWarning, stacklevel=1)
        try:
            return copier.copy(value, earlier_copy)
        except (TypeError, copy.Error, RecursionError) as error:
            what = describe_part(world, part, entity)
            raise EngineError(f"can't take a snapshot of {what}: {error}; keep only data in it") from None

    def copied_component(entity: int, component: object, earlier_copy: object) -> object:
        return copied(type(component), component, earlier_copy, entity)

    components = {}
    for cls, by_entity in state.components.items():
        earlier_copies = earlier.components.get(cls, {}) if earlier else {}
        components[cls] = copier.copy_all(sorted(by_entity), by_entity, earlier_copies, copied_component)
    state.components = components

    earlier_resources = earlier.resources if earlier else {}
    state.resources = copier.copy_all(state.resources.keys(), state.resources, earlier_resources, copied)

    entries = dict(state.pending.entries)
    for (happening, cls), stamped_events in state.pending.entries.items():
        if happening == "sent":
            entries[happening, cls] = copied(cls, stamped_events, None)
    state.pending.entries = entries

    earlier_states = earlier.plugin_states if earlier else {}
    live_states = state.plugin_states.items()
    state.plugin_states = {name: copied(name, data, earlier_states.get(name)) for name, data in live_states}


def _holds_view_of_column(world: World, value: object) -> bool:
    for array in attributes(value).values():
        if isinstance(array, np.ndarray) and array.base is not None:
            for table in internals(world).store.column_tables:
                if id(memory_owner(array)) in map(id, table.arrays.values()):
                    return True
    return False


def _reference_to(handle: object) -> HandleRef:
    table, slot = place_of(handle) or (None, 0)
    assert table
    return HandleRef(table.owner.rows.id_at[table.row_of[slot]], type(handle))
