"""Putting a world back as a snapshot has it."""

from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.guards import collection_paused, uninterrupted
from engine.ecs.hierarchy.placement import forget_motion
from engine.ecs.reflect.copying import Copier
from engine.ecs.reflect.fields import attributes, has_fields
from engine.ecs.schedule import Schedule
from engine.ecs.storage.arrays import NO_IDS, NONE, compact
from engine.ecs.storage.column import Batch
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.store import Store
from engine.ecs.storage.table import ComponentTable
from engine.ecs.world import World
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.persistence.replay.snapshot import StoredTable, WorldState, is_state, shared_memo
from engine.persistence.saves.layouts import fitted


@collection_paused()
def restore_state(world: World, schedule: Schedule, saved: WorldState) -> None:
    """Objects that are still there are updated in place, so references that the game holds stay good."""
    inside = internals(world)
    inside.entities.flush()
    if not saved.custom.keys() <= inside.states.keys():  # it is from an app with more plugins awake
        inside.plugins.wake_all()
    saved = _in_latest_classes(world, saved.unpieced())
    with uninterrupted(), inside.store.changing():
        inside.store.become(saved.entities, saved.parents, saved.last_id, saved.names)
        for table in inside.store.column_tables:
            _restore_columns(inside.store, table, saved.tables.get(table.cls))
        copier = Copier(shared_memo(world, restoring=world, handle=lambda handle: handle))
        _restore_objects(world, saved, copier)
        inside.store.forget_changes()
        forget_motion(world)
        entries = {t: copier.copy(v) if t[0] == "sent" else v for t, v in saved.pending.entries.items()}
        schedule.resume(replace(saved.pending, entries=entries))
        world.tick, world.random.bit_generator.state = saved.tick, saved.random
        internals(world).input.resume_from(saved.input, saved.waiting)
        for name, state in inside.states.items():
            state.restore(world, copier.copy(saved.custom.get(name)))


def _in_latest_classes(world: World, saved: WorldState) -> WorldState:
    """Makes the tables that it needs. A class may have been defined again since the snapshot."""
    entities = internals(world).entities
    for cls in saved.resources:
        internals(world).plugins.wake_owner_of(cls)
    tables, components = {}, {}
    for cls in (*saved.tables, *saved.components):
        if hasattr(cls, "__columns__") != hasattr(entities.table(cls).cls, "__columns__"):
            raise EngineError(
                f"since this snapshot, {cls.__name__} has become a ColumnComponent or stopped being one; "
                "take a new snapshot"
            )
    for cls, stored in saved.tables.items():
        latest = entities.table(cls).cls
        tables[latest] = stored if latest is cls else fitted(latest, stored, entities.converted)
    for cls, each in saved.components.items():
        latest = entities.table(cls).cls
        components[latest] = each if latest is cls else {e: entities.converted(c) for e, c in each.items()}
    resources = {entities.latest(cls): entities.converted(each) for cls, each in saved.resources.items()}
    return replace(saved, tables=tables, components=components, resources=resources)


def _keep_only(store: Store, table: ComponentTable, entities: Array) -> Array:
    """Take the component from all others. Returns the rows of `entities`."""
    rows = store.rows.directory.rows_of(entities) if len(entities) else NONE
    if table.count and table.count != np.count_nonzero(table.slot_of[rows]):
        extra = table.slot_of[: store.rows.places.end] != 0
        extra[rows] = False
        others = np.flatnonzero(extra).astype(np.int32)
        table.detach_many(store.rows.ids[others], others, despawning=False)
    return rows


def _restore_columns(store: Store, table: ColumnTable, stored: StoredTable | None) -> None:
    rows = _keep_only(store, table, stored.entities if stored else NO_IDS)
    if not stored:
        return
    if (lacking := table.slot_of[rows] == 0).any():
        table.attach_many(stored.entities[lacking], rows[lacking], Batch({}, {}), spawning=False)
    slots = compact(table.slots(rows))
    for name, values in stored.columns.items():
        pool = table.pools.get(name)
        table[name][slots] = pool.indices(stored.pools[name])[values] if pool else values


def _restore_objects(world: World, saved: WorldState, copier: Copier) -> None:
    inside = internals(world)
    store = inside.store
    pairs = [
        (old, store.tables[cls].objects.get(e))
        for cls, each in saved.components.items()
        for e, old in each.items()
    ]
    _update_in_place(
        [*pairs, *((old, inside.resources.get(cls)) for cls, old in saved.resources.items())], copier
    )
    for cls, table in store.tables.items():
        if not isinstance(table, ColumnTable):
            each = saved.components.get(cls, {})
            entities = np.fromiter(each, np.int64, len(each))
            rows = _keep_only(store, table, entities)
            if each:
                table.attach_many(entities, rows, [copier.copy(c) for c in each.values()], spawning=False)
    transient = {cls: resource for cls, resource in inside.resources.items() if not is_state(resource)}
    inside.resources = transient | {cls: copier.copy(old) for cls, old in saved.resources.items()}


def _update_in_place(pairs: list[tuple[Any, Any]], copier: Copier) -> None:
    """Each live object takes back one saved object, so sharing between entities comes out as it was saved."""
    reused: dict[int, tuple[Any, Any]] = {}
    for old, live in pairs:
        frozen = is_dataclass(old) and old.__dataclass_params__.frozen  # type: ignore[union-attr]
        if (
            type(live) is type(old)
            and has_fields(type(old))
            and not frozen
            and id(old) not in copier.memo
            and id(live) not in reused
        ):
            copier.memo[id(old)], reused[id(live)] = live, (old, live)
    for old, live in reused.values():
        state = {name: copier.copy(value) for name, value in attributes(old).items()}
        for name in attributes(live).keys() - state.keys():
            object.__delattr__(live, name)
        for name, value in state.items():
            object.__setattr__(live, name, value)
