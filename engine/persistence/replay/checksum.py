"""A fingerprint of the simulation's state, for each type in it."""

import enum
import json
import zlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.reflect.fields import needs_arguments, per_class
from engine.ecs.reflect.shapes import is_immutable
from engine.ecs.reflect.walking import walk
from engine.ecs.registry import Registry, stored_name
from engine.ecs.world import World
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.persistence.replay.snapshot import WorldState
from engine.persistence.saves.packing import Packer

_digests: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


class _Digester(Packer):
    """Packs only to be hashed: what a save would refuse counts by its type, and a file by its name."""

    def __init__(self, namesakes: Mapping[type, str]) -> None:
        super().__init__({}, {}, lambda cls: cls)
        self._namesakes = namesakes

    def digest(self, packed: Any) -> int:
        return _crc([packed, self.branches] if self.branches else packed)

    def name(self, cls: type) -> str:
        return self._namesakes.get(cls) or stored_name(cls)

    def array(self, array: Array) -> Any:
        if array.dtype.hasobject:
            return None
        return zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)

    def path(self, path: Any) -> Any:
        return [PurePath(path).name]

    def scalar(self, value: Any) -> list[Any]:
        return ["scalar", self.array(np.array(value))]

    def member(self, value: enum.Enum) -> Any:
        return self.tagged(["enum", self.name(type(value))], [value.value])

    def _record(self, tag: str, cls: type, values: dict[str, Any]) -> Any:
        if values.get("changing") and is_immutable(cls):  # a texture that frames draw on
            values = {}
        return super()._record(tag, cls, values)

    def step(self, value: Any) -> Any:
        if is_immutable(type(value)):
            if value not in _digests:
                own = _Digester({})
                _digests[value] = own.digest(walk(own.step, own.shareable(value), started=True))
            return _digests[value]
        if isinstance(value, World) or hasattr(value, "__transient__"):
            return None
        try:
            return super().step(value)
        except EngineError:
            return type(value).__name__


def _crc(packed: Any) -> int:
    return zlib.crc32(json.dumps(packed).encode())


def _digest(value: Any, namesakes: Mapping[type, str]) -> int:
    digester = _Digester(namesakes)
    return digester.digest(digester.pack(value))


def _namesakes(registry: Registry) -> dict[type, str]:
    """A name of its own for each class that shares one with another."""
    by_name = defaultdict(list)
    for cls in registry.known:
        by_name[stored_name(cls)].append(cls)
    return {
        cls: f"{name} {number}"
        for name, classes in by_name.items()
        if len(classes) > 1
        for number, cls in enumerate(sorted(classes, key=lambda c: (c.__qualname__, c.__module__)), 1)
    }


@per_class
def _fresh(cls: Any) -> int | None:
    """The digest of the resource that `world.resource(cls)` would make, if it could."""
    if needs_arguments(cls):
        return None
    return _digest(cls(), {})


def checksums(world: World, saved: WorldState) -> dict[str, str]:
    """A resource at its defaults is left out, since a frame may have made it by asking."""
    registry, pending = internals(world).registry, saved.pending
    namesakes = _namesakes(registry)
    traits = registry.traits
    digester = _Digester(namesakes)
    sums: dict[str, list[int]] = defaultdict(list)

    def digest(value: Any) -> int:
        return _digest(value, namesakes)

    def name_of(cls: type) -> str:
        return namesakes.get(cls, cls.__name__)

    names = sorted(saved.names.items())
    sums["entities"].append(_crc([saved.tick, saved.last_id, digester.array(saved.entities), names]))
    sums["hierarchy"].append(digester.array(saved.parents))
    sums["random"].append(_crc(saved.random))
    sent = [
        [digester.name(cls), digest(events)]
        for (happening, cls), entries in pending.entries.items()
        if happening == "sent" and traits(cls).in_checksum
        if (events := [event for stamp, event in entries if stamp >= pending.tick_began])
    ]
    sums["events"].append(_crc(sorted(sent)))
    for cls, table in saved.tables.items():
        if traits(cls).in_checksum:
            pools = {name: np.array([*map(digest, pool)], np.int64) for name, pool in table.pools.items()}
            columns = [pools[name][each] if name in pools else each for name, each in table.columns.items()]
            sums[name_of(cls)].append(_crc([*map(digester.array, (table.entities, *columns))]))
    for cls, each in saved.components.items():
        if traits(cls).in_checksum:
            sums[name_of(cls)].append(digest(dict(sorted(each.items()))))
    for cls, resource in saved.resources.items():
        if traits(cls).in_checksum and (plain := _digest(resource, {})) != _fresh(cls):
            sums[f"resource {name_of(cls)}"].append(digest(resource) if namesakes else plain)
    for name, data in saved.custom.items():
        sums[f"state {name}"].append(digest(data))
    return {
        name: f"{own[0] if len(own) == 1 else _crc(sorted(own)):08x}" for name, own in sorted(sums.items())
    }


def combined(sums: dict[str, str]) -> str:
    return f"{_crc(sums):08x}"
