"""A fingerprint of the simulation's state, for each type in it."""

import json
import zlib
from collections import defaultdict
from pathlib import Path, PurePath
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.core.registry import stored_name
from engine.core.world import internals
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.reflect.fields import needs_arguments, per_class
from engine.reflect.shapes import is_immutable
from engine.replay.packing import Packer
from engine.replay.snapshot import WorldState
from engine.transform.world import World

_digests: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


class _Digester(Packer):
    """Packs only to be hashed: what a save would refuse counts by its type, and a file by its name."""

    def __init__(self) -> None:
        super().__init__({}, Path(), {}, lambda cls: cls)

    def name(self, cls: type) -> str:
        return stored_name(cls)

    def array(self, array: Array) -> Any:
        return (
            None
            if array.dtype.hasobject
            else zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        )

    def pack(self, value: Any) -> Any:
        if is_immutable(type(value)):
            if value not in _digests:
                _digests[value] = _crc(_Digester().pack_shareable(value))
            return _digests[value]
        if isinstance(value, World) or hasattr(value, "__transient__"):
            return None
        try:
            return super().pack(value)
        except EngineError:
            return type(value).__name__

    def _path(self, path: Any) -> list[Any]:
        return [PurePath(path).name]


def _crc(packed: Any) -> int:
    return zlib.crc32(json.dumps(packed).encode())


def _digest(value: Any) -> int:
    return _crc(_Digester().pack(value))


@per_class
def _fresh(cls: Any) -> int | None:
    """The digest of the resource that `world.resource(cls)` would make, if it could."""
    if needs_arguments(cls):
        return None
    return _digest(cls())


def checksums(world: World, saved: WorldState) -> dict[str, str]:
    """A resource at its defaults is left out, since a frame may have made it by asking."""
    digester, pending, traits = _Digester(), saved.pending, internals(world).registry.traits
    sums: dict[str, list[int]] = defaultdict(list)  # two classes may have one name
    names = sorted(saved.names.items())
    sums["entities"].append(_crc([saved.tick, saved.last_id, digester.array(saved.entities), names]))
    sums["hierarchy"].append(digester.array(saved.parents))
    sums["random"].append(_crc(saved.random))
    sent = [
        [stored_name(cls), _digest(events)]
        for (happening, cls), entries in pending.entries.items()
        if happening == "sent" and traits(cls).in_checksum
        if (events := [event for stamp, event in entries if stamp >= pending.tick_began])
    ]
    sums["events"].append(_crc(sorted(sent)))
    for cls, table in saved.tables.items():
        if traits(cls).in_checksum:
            pools = {name: np.array([*map(_digest, pool)], np.int64) for name, pool in table.pools.items()}
            columns = [pools[name][each] if name in pools else each for name, each in table.columns.items()]
            sums[cls.__name__].append(_crc([*map(digester.array, (table.entities, *columns))]))
    for cls, each in saved.components.items():
        if traits(cls).in_checksum:
            sums[cls.__name__].append(_digest(each))
    for cls, resource in saved.resources.items():
        if traits(cls).in_checksum and (digest := _digest(resource)) != _fresh(cls):
            sums[f"resource {cls.__name__}"].append(digest)
    for name, data in saved.custom.items():
        sums[f"state {name}"].append(_digest(data))
    return {
        name: f"{own[0] if len(own) == 1 else _crc(sorted(own)):08x}" for name, own in sorted(sums.items())
    }


def combined(sums: dict[str, str]) -> str:
    return f"{_crc(sums):08x}"
