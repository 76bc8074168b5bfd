"""A fingerprint of the simulation's state, with one checksum for each class in it."""

import enum
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, fields, is_dataclass, replace
from itertools import chain
from operator import is_
from pathlib import PurePath
from typing import NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.reflect.copying import ATOMS, PLAIN_OBJECT, strategy_for
from engine.ecs.reflect.fields import needs_arguments, per_class
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.registry import Registry, stored_name
from engine.ecs.world import World
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.persistence.save_document import Json, Packed
from engine.persistence.saves.packing import Packer, PackingStep
from engine.persistence.world_state import StoredTable, WorldState

Checksums: TypeAlias = dict[str, str]
"""Eight hexadecimal digits for each part of the state, by a name that an error can show."""
_Namesakes: TypeAlias = Mapping[type, str]
"""A name of its own for each class that shares its stored name with another."""

_immutable_digests: WeakKeyDictionary[object, int] = WeakKeyDictionary()


def checksums(world: World, state: WorldState) -> Checksums:
    """A resource at its defaults is left out, since a frame may have made it just by asking for it."""
    registry = internals(world).registry
    namesakes = _namesakes(registry)
    known = service(world, _KnownDigests)
    known.begin(namesakes)
    digests: dict[str, list[int]] = defaultdict(list)

    def label(cls: type) -> str:
        return namesakes.get(cls, cls.__name__)

    names = sorted(state.names.items())
    digests["entities"].append(_crc([state.tick, state.last_id, _array_crc(state.entities), names]))
    digests["hierarchy"].append(_array_crc(state.parents))
    digests["random"].append(_crc(state.random))
    digests["events"].append(_digest_events(state, registry, namesakes))
    for cls, table in state.tables.items():
        if registry.traits(cls).in_checksum:
            digests[label(cls)].append(_digest_table(cls, table, known))
    for cls, by_entity in state.components.items():
        if registry.traits(cls).in_checksum:
            digests[label(cls)].append(known.of_components(cls, by_entity))
    for cls, resource in state.resources.items():
        if not registry.traits(cls).in_checksum:
            continue
        digest = _digest(resource, {})
        if digest != _digest_of_default(cls):
            digests[f"resource {label(cls)}"].append(_digest(resource, namesakes) if namesakes else digest)
    for name, data in state.plugin_states.items():
        digests[f"state {name}"].append(_digest(data, namesakes))

    sums = {}
    for name, parts in sorted(digests.items()):
        # A name has several parts where a class of the game's is called as one of the engine's is.
        digest = parts[0] if len(parts) == 1 else _crc(sorted(parts))
        sums[name] = f"{digest:08x}"
    return sums


def without_cosmetics(world: World, state: WorldState) -> WorldState:
    """The state less what is only seen or heard, which may follow a machine's window, quality or language."""
    traits = internals(world).registry.traits
    tables = {cls: table for cls, table in state.tables.items() if not traits(cls).cosmetic}
    posed = [table.entities for cls, table in state.tables.items() if traits(cls).cosmetic_pose]
    posed += [np.array(list(each)) for cls, each in state.components.items() if traits(cls).cosmetic_pose]
    if posed and Transform in tables:
        poses = tables[Transform]
        kept = np.isin(poses.entities, np.concatenate(posed), invert=True).nonzero()[0]
        columns = {name: column.take(kept, 0) for name, column in poses.columns.items()}
        tables[Transform] = StoredTable(poses.entities[kept], columns, poses.pools)
    return replace(
        state,
        tables=tables,
        components={cls: each for cls, each in state.components.items() if not traits(cls).cosmetic},
        resources={cls: each for cls, each in state.resources.items() if not traits(cls).cosmetic},
    )


def combined(sums: Checksums) -> str:
    """One checksum for the whole state."""
    return f"{_crc(sums):08x}"


class _KnownDigest(NamedTuple):
    made_from: list[object]
    digests: list[int]


class _KnownDigests:
    """A service. Most pools and plain components hold the very same constants as at the last checksum."""

    def __init__(self) -> None:
        self._namesakes: _Namesakes = {}
        self._earlier: dict[object, _KnownDigest] = {}
        self._latest: dict[object, _KnownDigest] = {}

    def begin(self, namesakes: _Namesakes) -> None:
        """Start a checksum. Only what the last one used is kept."""
        self._earlier = self._latest if namesakes == self._namesakes else {}
        self._latest = {}
        self._namesakes = namesakes

    def of_pool(self, key: object, values: list[object]) -> list[int]:
        return self._get(key, values, values, lambda: [_digest(value, self._namesakes) for value in values])

    def of_components(self, cls: type, by_entity: dict[int, object]) -> int:
        def make() -> list[int]:
            return [_digest(dict(sorted(by_entity.items())), self._namesakes)]

        components = by_entity.values()
        if strategy_for(cls) is not PLAIN_OBJECT:
            return make()[0]
        fields_of_each = [*map(vars, components)]
        values = [*chain.from_iterable(map(dict.values, fields_of_each))]
        made_from = [*by_entity, *components, *chain.from_iterable(fields_of_each), *values]
        return self._get(cls, made_from, values, make)[0]

    def _get(
        self, key: object, made_from: list[object], values: list[object], make: Callable[[], list[int]]
    ) -> list[int]:
        """The last digests, if `made_from` is the same. They are kept only if `values` can't change."""
        known = self._earlier.get(key)
        if known and len(made_from) == len(known.made_from) and all(map(is_, made_from, known.made_from)):
            self._latest[key] = known
            return known.digests
        digests = make()
        if _are_constant(values):
            self._latest[key] = _KnownDigest(made_from, digests)
        return digests


def _are_constant(values: Iterable[object]) -> bool:
    """Whether each is an atom, an immutable object, or a tuple of those."""
    unchecked = list(values)
    while unchecked:
        value = unchecked.pop()
        if type(value) is tuple:
            unchecked += value
        elif type(value) not in ATOMS and not is_immutable(type(value)):
            return False
    return True


class _Digester(Packer):
    """Packs a value only to hash it. What a save would refuse counts by its type, and a file by its name."""

    def __init__(self, namesakes: _Namesakes) -> None:
        super().__init__(stored_name, {})
        self._namesakes = namesakes

    def digest(self, step: PackingStep) -> int:
        packed = self.finish(step)
        return _crc([packed, self.branches] if self.branches else packed)

    def class_name(self, cls: type) -> str:
        return self._namesakes.get(cls) or stored_name(cls)

    def pack_array(self, array: Array) -> int | None:
        return None if array.dtype.hasobject else _array_crc(array)

    def step(self, value: object) -> PackingStep:
        if is_immutable(type(value)):  # it may be large, such as a Geometry, so it is hashed only once
            if value not in _immutable_digests:
                digester = _Digester({})
                _immutable_digests[value] = digester.digest(digester.step_into(value))
            return _immutable_digests[value]
        if isinstance(value, World) or hasattr(value, "__transient__"):
            return None
        try:
            return super().step(value)
        except EngineError:
            return type(value).__name__

    def _path(self, path: str | PurePath) -> Packed:
        return [PurePath(path).name]

    def _numpy_scalar(self, value: np.generic) -> Packed:
        return ["scalar", self.pack_array(np.array(value))]

    def _member(self, value: enum.Enum) -> PackingStep:
        return self._member_by_value(value)

    def _record(self, tag: str, cls: type, values: dict[str, object]) -> PackingStep:
        if values.get("changing") and is_immutable(cls):  # a texture that frames draw on
            values = {}
        elif defaults := _class_defaults(cls):
            values = defaults | values
        return super()._record(tag, cls, values)


@per_class
def _class_defaults(cls: type) -> dict[str, object]:
    """A dataclass's field with `init=False` is missing from an object's dict until it is assigned."""
    if not is_dataclass(cls):
        return {}
    return {
        field.name: field.default for field in fields(cls) if not field.init and field.default is not MISSING
    }


def _crc(packed: Json) -> int:
    return zlib.crc32(json.dumps(packed).encode())


def _array_crc(array: Array) -> int:
    return zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


def _digest(value: object, namesakes: _Namesakes) -> int:
    digester = _Digester(namesakes)
    return digester.digest(digester.step(value))


def _digest_table(cls: type, table: StoredTable, known: _KnownDigests) -> int:
    """A pooled column counts by its values, since their indices depend on the order in which they came."""
    digests = [_array_crc(table.entities)]
    for name, column in table.columns.items():
        if name in table.pools:
            pool_digests = np.array(known.of_pool((cls, name), table.pools[name]), np.int64)
            digests.append(_array_crc(pool_digests[column]))
        else:
            digests.append(_array_crc(column))
    return _crc(digests)


def _digest_events(state: WorldState, registry: Registry, namesakes: _Namesakes) -> int:
    """Only the last tick's events count. Whether older ones are kept depends on who has yet to read them."""
    digests = []
    for (happening, cls), stamped_events in state.pending.entries.items():
        if happening != "sent" or not registry.traits(cls).in_checksum:
            continue
        events = [event for stamp, event in stamped_events if stamp >= state.pending.tick_began]
        if events:
            digests.append((namesakes.get(cls) or stored_name(cls), _digest(events, namesakes)))
    return _crc(sorted(digests))


@per_class
def _digest_of_default(cls: type) -> int | None:
    """The digest of the resource that `world.resource(cls)` would make, if it could make one."""
    if needs_arguments(cls):
        return None
    return _digest(cls(), {})


def _namesakes(registry: Registry) -> _Namesakes:
    by_name = defaultdict(list)
    for cls in registry.known:
        by_name[stored_name(cls)].append(cls)
    namesakes = {}
    for name, classes in by_name.items():
        if len(classes) > 1:
            classes.sort(key=lambda cls: (cls.__qualname__, cls.__module__))
            for number, cls in enumerate(classes, 1):
                namesakes[cls] = f"{name} {number}"
    return namesakes
