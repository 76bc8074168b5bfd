"""All of a world's simulation state, in id order, whatever rows its entities had."""

import copy
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.core.component import place_of
from engine.core.journal import Pending
from engine.core.schedule import Schedule
from engine.core.storage.arrays import compact, gather
from engine.core.storage.column_table import ColumnTable
from engine.core.world import internals
from engine.errors import EngineError, EngineWarning
from engine.input.frame import InputFrame
from engine.input.input import Input, feed_of
from engine.maths.vec import Array
from engine.plugin import describe
from engine.reflect.fields import attributes
from engine.transform.world import World

_BYTES_PER_OBJECT = 400


@dataclass
class StoredTable:
    """One column component. A pooled column holds indices into its list in `pools`."""

    entities: Array
    columns: dict[str, Array]
    pools: dict[str, list[Any]]


@dataclass(frozen=True)
class HandleRef:
    """Stands for a column component that a plain one refers to."""

    entity: int
    cls: type

    def __deepcopy__(self, memo: dict[Any, Any]) -> Any:
        return memo["restoring"].get(self.entity, self.cls) if "restoring" in memo else self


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

    def nbytes(self) -> int:
        objects = [*self.resources.values(), *(c for each in self.components.values() for c in each.values())]
        news = [value for entries in self.pending.entries.values() for _, value in entries]
        held = [value for each in objects for value in attributes(each).values()]
        arrays = [a for table in self.tables.values() for a in (table.entities, *table.columns.values())]
        arrays += [self.entities, self.parents, *(v for v in held + news if isinstance(v, np.ndarray))]
        items = sum(len(value) for value in held if isinstance(value, list | dict | set))
        python = _BYTES_PER_OBJECT * (8 + len(objects)) + 64 * (items + len(self.names) + len(news))
        return sum(array.nbytes for array in arrays) + python + _size(list(self.custom.values()))


def _size(data: Any) -> int:
    total, waiting, seen = 0, [data], set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, bytes | np.ndarray):
            total += value.nbytes if isinstance(value, np.ndarray) else len(value)
        elif id(value) not in seen:
            seen.add(id(value))
            inner = value if isinstance(value, dict) else attributes(value)
            waiting += value if isinstance(value, list | tuple | set) else inner.values()
            total += 64
    return total


class Snapshot:
    """A world at one tick, from `App.snapshot`. It can be restored any number of times."""

    tick: int

    def __init__(self, state: WorldState) -> None:
        self.tick, self._state = state.tick, state

    def __repr__(self) -> str:
        return f"<Snapshot of {len(self._state.entities)} entities at tick {self.tick}>"

    @property
    def nbytes(self) -> int:
        """Its size in memory: exact for arrays, and an estimate for Python objects."""
        return self._state.nbytes()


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


def take_state(world: World, schedule: Schedule, *, for_checksum: bool = False) -> WorldState:
    """`for_checksum`, it shares the world's Python objects, and is good only until they change."""
    inside, pending, feed = internals(world), schedule.pending(), feed_of(world.resource(Input))
    store, memo = inside.store, shared_memo(world, handle=_reference)
    columns_held = {id(array) for table in store.column_tables for array in table.arrays.values()}

    def freeze(value: Any, what: type | str, entity: int = 0) -> Any:
        if for_checksum:
            return value
        if any(id(v.base) in columns_held for v in attributes(value).values() if type(v) is np.ndarray):
            message = (
                f"{describe_state(world, what, entity)} holds a live view of a column; give it a .copy()"
            )
            warnings.warn(message, EngineWarning, stacklevel=1)
        try:
            return copy.deepcopy(value, memo)
        except (TypeError, copy.Error, RecursionError) as error:
            what = describe_state(world, what, entity)
            raise EngineError(f"can't take a snapshot of {what}: {error}; keep only data in it") from None

    tables, components = {}, {}
    for cls, table in store.tables.items():
        if table.count and isinstance(table, ColumnTable):
            chosen = inside.select((cls,))
            columns = {name: gather(table[name], chosen.index_in(table)) for name in table.columns}
            pools = {name: pool.values.copy() for name, pool in table.pools.items()}
            tables[cls] = StoredTable(chosen.entities, columns, pools)
        elif table.count:
            components[cls] = {e: freeze(table.objects[e], cls, e) for e in sorted(table.objects)}
    resources = {cls: freeze(each, cls) for cls, each in inside.resources.items() if is_state(each)}
    entries = {
        topic: freeze(each, topic[1]) if topic[0] == "sent" else each
        for topic, each in pending.entries.items()
    }
    custom = {
        n: each.save(world) for n, each in inside.states.items() if each.in_checksum or not for_checksum
    }
    rows, living = store.rows, compact(store.rows.directory.living())
    return WorldState(
        world.tick,
        rows.directory.last_id,
        gather(rows.ids, living),
        rows.ids.take(rows.tree.parent[living]),
        dict(store.names),
        tables,
        components,
        resources,
        replace(pending, entries=entries),
        dict(world.random.bit_generator.state),
        feed.frame,
        feed.devices.waiting(),
        {name: freeze(data, name) for name, data in custom.items() if data is not None},
    )


def _reference(handle: Any) -> HandleRef:
    table, slot = place_of(handle) or (None, 0)
    assert table
    return HandleRef(table.owner.rows.id_at[table.row_of[slot]], type(handle))
