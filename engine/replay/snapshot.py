"""All of a world's simulation state, in id order, whatever rows its entities had."""

import copy
import warnings
from dataclasses import dataclass, is_dataclass
from typing import Any

import numpy as np

from engine.errors import EngineError, EngineWarning
from engine.input.frame import InputFrame
from engine.input.input import Input
from engine.maths.vec import Array
from engine.physics.physics import physics_state, restore_physics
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
        return memo["records"][self.entity][self.cls] if "records" in memo else self


@dataclass(eq=False, repr=False)
class Snapshot:
    """A world at one tick, from `App.snapshot`. It can be restored any number of times."""

    tick: int
    _last_id: int
    _entities: Array
    _parents: Array
    _names: dict[int, str]
    _tables: dict[type, StoredTable]
    _components: dict[type, dict[int, Any]]
    _resources: dict[type, Any]
    _events: dict[type, list[tuple[int, Any]]]
    _random: dict[str, Any]
    _input: InputFrame
    _waiting: list[tuple[str, Any]]
    _physics: bytes

    def __repr__(self) -> str:
        return f"<Snapshot of {len(self._entities)} entities at tick {self.tick}>"

    @property
    def nbytes(self) -> int:
        """Its size in memory: exact for arrays, and an estimate for Python objects."""
        objects = [
            *self._resources.values(),
            *(c for each in self._components.values() for c in each.values()),
        ]
        held = [value for each in objects for value in attributes(each).values()]
        arrays = [a for table in self._tables.values() for a in (table.entities, *table.columns.values())]
        arrays += [self._entities, self._parents, *(value for value in held if isinstance(value, np.ndarray))]
        items = sum(len(value) for value in held if isinstance(value, list | dict | set))
        python = _BYTES_PER_OBJECT * (8 + len(objects)) + 64 * (items + len(self._names))
        return sum(array.nbytes for array in arrays) + len(self._physics) + python


def attributes(value: Any) -> dict[str, Any]:
    """An object's own state, from its dict and its slots."""
    state = object.__getstate__(value) if has_fields(type(value)) else None
    if isinstance(state, tuple):
        return {**(state[0] or {}), **state[1]}
    return state or {}  # type: ignore[return-value]


def has_fields(cls: Any) -> bool:
    """Whether all that an instance holds is in its attributes, as for most classes written in Python."""
    return cls.__new__ is object.__new__ and cls.__reduce_ex__ is object.__reduce_ex__


def is_state(resource: Any) -> bool:
    return not getattr(resource, "__transient__", False)


def describe_state(world: World, cls: type, entity: int = 0) -> str:
    return f"the {cls.__name__}" + (f" of {world._store.describe(entity)}" if entity else "")


def fixtures_of(world: World) -> dict[str, Any]:
    """What state may refer to without owning, by name."""
    transient = {cls.__name__: each for cls, each in world._resources.items() if not is_state(each)}
    return {"world": world, "random": world.random, **transient}


def _shared(world: World) -> dict[Any, Any]:
    """A deepcopy memo under which references to the world and its fixtures stay as they are."""
    return {id(each): each for each in fixtures_of(world).values()}


def take_snapshot(world: World, *, copied: bool = True) -> Snapshot:
    """Without `copied`, it shares the world's Python objects, and is good only until they change."""
    store, rows = world._store, world._rows
    store.sync()
    memo = _shared(world)
    memo["handle"] = lambda handle: HandleRef(rows.ids.item(handle._row), type(handle))

    columns_held = {id(array) for table in rows.tables.values() for array in table.arrays.values()}

    def freeze(value: Any, cls: type, entity: int = 0) -> Any:
        if copied and any(
            id(held.base) in columns_held for held in attributes(value).values() if type(held) is np.ndarray
        ):
            what = describe_state(world, cls, entity)
            warnings.warn(
                f"{what} holds a live view of a column; give it a .copy()", EngineWarning, stacklevel=1
            )
        try:
            return copy.deepcopy(value, memo) if copied else value
        except (TypeError, copy.Error, RecursionError) as error:
            what = describe_state(world, cls, entity)
            raise EngineError(f"can't take a snapshot of {what}: {error}; keep only data in it") from None

    tables = {}
    for cls, table in rows.tables.items():
        if table.count:
            chosen, entities = world._select(cls)
            columns = {
                n: table[n][chosen].copy() if isinstance(chosen, slice) else table[n].take(chosen, 0)
                for n in table.columns
            }
            tables[cls] = StoredTable(
                entities, columns, {name: pool.values.copy() for name, pool in table.pools.items()}
            )
    components = {
        cls: {entity: freeze(store.records[entity][cls], cls, entity) for entity in sorted(members)}
        for cls, members in store.context.members.items()
        if cls not in rows.tables
    }
    resources = {cls: freeze(each, cls) for cls, each in world._resources.items() if is_state(each)}
    events = {cls: freeze(sent, cls) for cls, sent in world._events.new.items()}
    alive = np.flatnonzero(rows.ids[: rows.end])
    alive = alive[rows.ids[alive].argsort(kind="stable")]
    parents = rows.ids[world._transforms["parent"][alive]]
    random, frame = dict(world.random.bit_generator.state), world.resource(Input)._frame
    physics = physics_state(world) if copied else b""
    return Snapshot(
        world.tick,
        store.last_id,
        rows.ids[alive],
        parents,
        dict(store.names),
        tables,
        components,
        resources,
        events,
        random,
        frame,
        world.resource(Input)._devices.waiting(),
        physics,
    )


def restore_snapshot(world: World, saved: Snapshot) -> None:
    """Objects that are still there are updated in place, so references that the game holds stay good."""
    store = world._store
    store.flush()
    for cls in (*saved._tables, *saved._components):
        store.meet(cls)
    _restore_entities(world, saved)
    for cls in world._rows.tables:
        _restore_table(world, cls, saved._tables.get(cls))
    _restore_links(world, saved)
    _restore_objects(
        world, saved, _shared(world) | {"records": store.records, "handle": lambda handle: handle}
    )
    for cls in store.versions:
        store.versions[cls] += 1
    store.context.accept()
    world.tick, world.random.bit_generator.state = saved.tick, saved._random
    state = world.resource(Input)
    state._frame = saved._input
    state._devices.resume_from(saved._input, saved._waiting)
    restore_physics(world, saved._physics)


def _rows_of(world: World, entities: Array) -> Array:
    ids = world._rows.ids[: world._rows.end]
    order = ids.argsort(kind="stable")
    return order[ids[order].searchsorted(entities)]


def _restore_entities(world: World, saved: Snapshot) -> None:
    store, rows = world._store, world._rows
    alive = rows.ids[np.flatnonzero(rows.ids[: rows.end])]
    for entity in alive[~np.isin(alive, saved._entities)].tolist():
        store.forget(entity)
    missing = saved._entities[~np.isin(saved._entities, alive)].tolist()
    rows.assign(missing, rows.reserve(len(missing)))
    for entity in missing:
        store.context.revive(entity)
    store.collector.spawns += len(missing)
    store.last_id = saved._last_id
    store.context.count_from(saved._last_id + 1)
    store.names, store.named = dict(saved._names), {name: entity for entity, name in saved._names.items()}


def _restore_table(world: World, cls: type, stored: StoredTable | None) -> None:
    store, ids, table = world._store, world._rows.ids, world._rows.tables[cls]
    rows = _rows_of(world, stored.entities) if stored else np.zeros(0, np.int64)
    extra = table["present"][: world._rows.end].copy()
    extra[rows] = False
    for entity in ids[np.flatnonzero(extra)].tolist():
        store.detach(entity, cls)
    if not stored:
        return
    fresh = rows[~table["present"][rows]]
    for entity, handle in zip(ids[fresh].tolist(), table.bind_new(fresh.tolist()), strict=True):
        store.context.add(entity, handle)
    table["present"][rows] = True
    for name, values in stored.columns.items():
        pool = table.pools.get(name)
        table[name][rows] = (
            np.array([pool.index(value) for value in stored.pools[name]])[values] if pool else values
        )


def _restore_links(world: World, saved: Snapshot) -> None:
    t, rows = world._transforms, _rows_of(world, saved._entities)
    above = np.where(saved._parents, _rows_of(world, saved._parents), 0)
    now = np.fromiter((world._store.parents.get(e, 0) for e in saved._entities.tolist()), np.int64, len(rows))
    moved = now != saved._parents
    for child, parent in zip(saved._entities[moved].tolist(), saved._parents[moved].tolist(), strict=True):
        world._store.link(child, parent or None)
    t["parent"][rows] = above
    t["smooth"][: world._rows.end] = t["resting"][: world._rows.end] = False


def _restore_objects(world: World, saved: Snapshot, memo: dict[Any, Any]) -> None:
    store = world._store
    for cls, members in list(store.context.members.items()):
        for entity in () if cls in world._rows.tables else members - saved._components.get(cls, {}).keys():
            store.detach(entity, cls)
    pairs = [
        (old, store.records[e].get(cls)) for cls, each in saved._components.items() for e, old in each.items()
    ]
    pairs += [(old, world._resources.get(cls)) for cls, old in saved._resources.items()]
    # Each live object takes back one saved object, so sharing between entities comes out as it was saved.
    reused: dict[int, tuple[Any, Any]] = {}
    for old, live in pairs:
        frozen = is_dataclass(old) and old.__dataclass_params__.frozen  # type: ignore[union-attr]
        if (
            type(live) is type(old)
            and has_fields(type(old))
            and not frozen
            and id(old) not in memo
            and id(live) not in reused
        ):
            memo[id(old)], reused[id(live)] = live, (old, live)
    for old, live in reused.values():
        state = {name: copy.deepcopy(value, memo) for name, value in attributes(old).items()}
        for name in attributes(live).keys() - state.keys():
            object.__delattr__(live, name)
        for name, value in state.items():
            object.__setattr__(live, name, value)
    for cls, each in saved._components.items():
        for entity, old in each.items():
            store.context.add(entity, copy.deepcopy(old, memo), cls)
    transient = {cls: resource for cls, resource in world._resources.items() if not is_state(resource)}
    world._resources = transient | {cls: copy.deepcopy(old, memo) for cls, old in saved._resources.items()}
    world._events.new = {cls: copy.deepcopy(sent, memo) for cls, sent in saved._events.items()}
