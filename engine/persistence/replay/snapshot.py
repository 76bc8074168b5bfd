"""All of a world's simulation state, in id order, whatever rows its entities had."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.component import place_of
from engine.ecs.extensions import describe
from engine.ecs.guards import collection_paused
from engine.ecs.input.frame import InputFrame
from engine.ecs.journal import Pending
from engine.ecs.reflect.copying import Copier
from engine.ecs.reflect.fields import attributes
from engine.ecs.schedule import Schedule
from engine.ecs.storage.arrays import compact
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.world import World
from engine.errors import EngineError, EngineWarning
from engine.maths.vec import Array
from engine.persistence.replay.pieces import whole
from engine.persistence.replay.sharing import HandleRef, SnapshotCopier, Weight

_BYTES_PER_NAME = 160


@dataclass
class StoredTable:
    """One column component. A pooled column holds indices into its list in `pools`."""

    entities: Array
    columns: dict[str, Array]
    pools: dict[str, list[Any]]


@dataclass(eq=False, repr=False)
class WorldState:
    tick: int
    last_id: int
    entities: Array
    parents: Array
    names: dict[int, str]
    tables: dict[type, StoredTable]
    components: dict[type, dict[int, Any]]
    resources: dict[type, Any]
    pending: Pending
    random: dict[str, Any]
    input: InputFrame
    waiting: list[tuple[str, Any]]
    """Input that a program has fed in, and no tick has had."""
    custom: dict[str, Any]
    """What each feature's own `save` gave, by name."""
    weight: Weight = field(default_factory=Weight)

    def with_arrays(
        self, change: Callable[[Any, Any], Any], other: "WorldState | None" = None
    ) -> "WorldState":
        """With `change(array, other's)` in place of each of the tables' arrays, and of the hierarchy's."""
        tables = {}
        for cls, table in self.tables.items():
            its = other.tables.get(cls) if other else None
            columns = {n: change(each, its and its.columns.get(n)) for n, each in table.columns.items()}
            tables[cls] = StoredTable(change(table.entities, its and its.entities), columns, table.pools)
        entities = change(self.entities, other and other.entities)
        return replace(
            self, entities=entities, parents=change(self.parents, other and other.parents), tables=tables
        )

    def unpieced(self) -> "WorldState":
        return self.with_arrays(lambda array, _: whole(array))


class Snapshot:
    """A world at one tick, from `App.snapshot`. It can be restored any number of times."""

    tick: int

    def __init__(self, state: WorldState) -> None:
        self.tick, self._state = state.tick, state

    def __repr__(self) -> str:
        return f"<Snapshot of {self._state.entities.shape[0]} entities at tick {self.tick}>"

    @property
    def nbytes(self) -> int:
        """Its size in memory, with what it shares with other snapshots. Python objects are estimated."""
        return self._state.weight.total


def state_of(snapshot: Snapshot) -> WorldState:
    return snapshot._state


def is_state(resource: Any) -> bool:
    return not getattr(resource, "__transient__", False)


def describe_state(world: World, what: type | str, entity: int = 0) -> str:
    name = f"state {what!r}" if isinstance(what, str) else what.__name__
    return f"the {name}" + (f" of {describe(world, entity)}" if entity else "")


def fixtures_of(world: World) -> dict[str, Any]:
    """What state may refer to without owning, by name."""
    resources = internals(world).resources
    transient = {cls.__name__: each for cls, each in resources.items() if not is_state(each)}
    return {"world": world, "random": world.random, **transient}


def shared_memo(world: World, **more: Any) -> dict[Any, Any]:
    """A deepcopy memo under which references to the world and its fixtures stay as they are."""
    memo: dict[Any, Any] = {id(each): each for each in fixtures_of(world).values()}
    return memo | more


def present_state(world: World, schedule: Schedule, save: Callable[[Any], Any]) -> WorldState:
    """It shares the world's arrays and objects, and is good only until they change.

    `save` gives the data of each feature's CustomState.
    """
    inside, feed = internals(world), internals(world).input
    pending, store, tables, components = schedule.pending(), inside.store, {}, {}
    for cls, table in store.tables.items():
        if table.count and isinstance(table, ColumnTable):
            chosen = inside.select((cls,))
            columns = {name: _part(table[name], chosen.index_in(table)) for name in table.columns}
            pools = {name: pool.values.copy() for name, pool in table.pools.items()}
            tables[cls] = StoredTable(chosen.entities, columns, pools)
        elif table.count:
            components[cls] = table.objects
    rows, living = store.rows, compact(store.rows.directory.living())
    return WorldState(
        world.tick,
        rows.directory.last_id,
        _part(rows.ids, living),
        rows.ids.take(rows.tree.parent[living]),
        store.names,
        tables,
        components,
        {cls: each for cls, each in inside.resources.items() if is_state(each)},
        pending,
        dict(world.random.bit_generator.state),
        feed.frame,
        feed.waiting(),
        {name: data for name, each in inside.states.items() if (data := save(each)) is not None},
    )


@collection_paused()
def frozen(world: World, now: WorldState, earlier: WorldState | None) -> WorldState:
    """A copy of the present state to keep. It shares with `earlier` whatever is the same in both."""
    freezer = SnapshotCopier(shared_memo(world, handle=_reference), earlier.weight if earlier else Weight())
    saved = _with_objects_copied(world, now, freezer, earlier).with_arrays(freezer.copy_array, earlier)
    for table in saved.tables.values():
        freezer.borrow(value for pool in table.pools.values() for value in pool)
    same_names = earlier is not None and earlier.names == now.names
    freezer.count(_BYTES_PER_NAME * len(now.names), shared=same_names)
    news = [ids for topic, each in now.pending.entries.items() if topic[0] != "sent" for _, ids in each]
    freezer.count(sum(ids.nbytes + 200 for ids in news) + 600 * (len(now.pending.readers) + len(now.tables)))
    return replace(
        saved, names=earlier.names if earlier and same_names else dict(now.names), weight=freezer.weight
    )


@collection_paused()
def detached(world: World, now: WorldState) -> WorldState:
    """The present state with copies of its objects, which leave out what their classes say not to copy."""
    return _with_objects_copied(world, now, Copier(shared_memo(world, handle=_reference)), None)


def _with_objects_copied(world: World, now: WorldState, copier: Copier, old: WorldState | None) -> WorldState:
    columns = {id(array) for table in internals(world).store.column_tables for array in table.arrays.values()}

    def copied(value: Any, was: Any, what: type | str, entity: int = 0) -> Any:
        if any(id(v.base) in columns for v in attributes(value).values() if type(v) is np.ndarray):
            message = (
                f"{describe_state(world, what, entity)} holds a live view of a column; give it a .copy()"
            )
            warnings.warn(message, EngineWarning, stacklevel=1)
        try:
            return copier.copy(value, was)
        except (TypeError, copy.Error, RecursionError) as error:
            what = describe_state(world, what, entity)
            raise EngineError(f"can't take a snapshot of {what}: {error}; keep only data in it") from None

    def table(cls: type, live: dict[int, Any]) -> dict[int, Any]:
        was = old.components.get(cls, {}) if old else {}
        if isinstance(copier, SnapshotCopier):
            return copier.copy_components(cls, live, was, copied)
        return {entity: copied(live[entity], None, cls, entity) for entity in sorted(live)}

    components = {cls: table(cls, live) for cls, live in now.components.items()}
    resources = {
        cls: copied(each, old and old.resources.get(cls), cls) for cls, each in now.resources.items()
    }
    entries = {t: copied(v, None, t[1]) if t[0] == "sent" else v for t, v in now.pending.entries.items()}
    custom = {name: copied(data, old and old.custom.get(name), name) for name, data in now.custom.items()}
    pending = replace(now.pending, entries=entries)
    return replace(now, components=components, resources=resources, pending=pending, custom=custom)


def _part(array: Array, index: Any) -> Array:
    return array[index] if isinstance(index, slice) else array.take(index, 0)


def _reference(handle: Any) -> HandleRef:
    table, slot = place_of(handle) or (None, 0)
    assert table
    return HandleRef(table.owner.rows.id_at[table.row_of[slot]], type(handle))
