"""A fingerprint of the simulation's state, for each type in it."""

import json
import zlib
from functools import cache
from pathlib import Path, PurePath
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.core.fields import REQUIRED, fields_of
from engine.core.registry import stored_name
from engine.errors import EngineError
from engine.maths.vec import Array
from engine.replay.packing import VALUES, Packer
from engine.replay.snapshot import take_snapshot
from engine.transform.world import World
from engine.visuals.environment import Environment

_digests: WeakKeyDictionary[Any, int] = WeakKeyDictionary()


class _Digester(Packer):
    """Packs only to be hashed: what a save would refuse counts by its type, and a file by its name."""

    def __init__(self) -> None:
        super().__init__({}, Path(), {})

    def name(self, cls: type) -> str:
        return stored_name(cls)

    def array(self, array: Array) -> Any:
        return (
            None
            if array.dtype.hasobject
            else zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
        )

    def pack(self, value: Any) -> Any:
        if type(value) in VALUES:
            if value not in _digests:
                _digests[value] = _crc(_Digester()._shareable(value))
            return _digests[value]
        if (
            isinstance(value, World)
            or type(value).__module__.startswith("engine.app")
            or hasattr(value, "__transient__")
        ):
            return None
        try:
            return super().pack(value)
        except EngineError:
            return type(value).__name__

    def _path(self, path: Any) -> list[Any]:
        return [PurePath(path).name]


def _crc(packed: Any) -> int:
    return zlib.crc32(json.dumps(packed).encode())


@cache
def _fresh(cls: Any) -> int | None:
    """The digest of the resource that `world.resource(cls)` would make, if it could."""
    if any(field.default is REQUIRED for field in fields_of(cls).values()):
        return None
    return _crc(_Digester().pack(cls()))


def checksums(world: World) -> dict[str, str]:
    """A resource at its defaults is left out, since a frame may have made it by asking."""
    saved, digester = take_snapshot(world, copied=False), _Digester()
    sums = {
        "entities": _crc(
            [saved.tick, saved._last_id, digester.array(saved._entities), sorted(saved._names.items())]
        ),
        "hierarchy": digester.array(saved._parents),
        "random": _crc(saved._random),
        "events": _crc(
            sorted(
                [stored_name(c), _crc(_Digester().pack([e for _, e in sent]))]
                for c, sent in saved._events.items()
            )
        ),
    }
    for cls, table in saved._tables.items():
        parts = [digester.array(table.entities)]
        for name, values in table.columns.items():
            pool = table.pools.get(name)
            parts.append(
                digester.array(
                    np.array([_crc(_Digester().pack(v)) for v in pool], np.int64)[values] if pool else values
                )
            )
        sums[cls.__name__] = _crc(parts)
    for cls, each in saved._components.items():
        sums[cls.__name__] = _crc(_Digester().pack(each))
    for cls, resource in saved._resources.items():
        digest = _crc(_Digester().pack(resource))
        if cls is not Environment and digest != _fresh(cls):
            sums[f"resource {cls.__name__}"] = digest
    return {name: f"{value:08x}" for name, value in sorted(sums.items())}


def combined(sums: dict[str, str]) -> str:
    return f"{_crc(sums):08x}"
