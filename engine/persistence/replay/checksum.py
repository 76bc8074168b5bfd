"""A fingerprint of the simulation's state, with one checksum for each class in it."""

import enum
import json
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from pathlib import PurePath
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from engine.ecs.base_world import internals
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
            digests[label(cls)].append(_digest_table(table, namesakes))
    for cls, by_entity in state.components.items():
        if registry.traits(cls).in_checksum:
            digests[label(cls)].append(_digest(dict(sorted(by_entity.items())), namesakes))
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


def combined(sums: Checksums) -> str:
    """One checksum for the whole state."""
    return f"{_crc(sums):08x}"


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


def _digest_table(table: StoredTable, namesakes: _Namesakes) -> int:
    """A pooled column counts by its values, since their indices depend on the order in which they came."""
    digests = [_array_crc(table.entities)]
    for name, column in table.columns.items():
        if name in table.pools:
            pool_digests = np.array([_digest(value, namesakes) for value in table.pools[name]], np.int64)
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
