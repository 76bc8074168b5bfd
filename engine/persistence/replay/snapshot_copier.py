"""Copying objects for a snapshot, and sharing those that an earlier snapshot has already."""

from collections.abc import Callable, Iterable, Mapping
from operator import is_

import numpy as np

from engine.ecs.reflect.aliases import Instance, Memo
from engine.ecs.reflect.copying import PLAIN_OBJECT, Copier, CopyStrategy, Header, Items, Key, strategy_for
from engine.maths.vec import Array
from engine.persistence.replay.chunks import (
    CHUNK_BYTES,
    ChunkedArray,
    ChunkedBytes,
    chunk_array,
    chunk_bytes,
    is_read_only,
)
from engine.persistence.world_state import HandleRef


class SnapshotCopier(Copier):
    """Its copies are never edited, so one may be part of several snapshots."""

    def __init__(self, memo: Memo) -> None:
        super().__init__(memo)
        self.custom_copies: list[object] = []
        """The copies that their classes have made in their own way."""
        self._reused: set[int] = set()
        """The ids of the earlier copies that it has used again. Two equal objects must not become one."""

    def copy_all(
        self,
        keys: Iterable[Key],
        live: Mapping[Key, object],
        earlier: dict[Key, object],
        copy_any: Callable[[Key, object, object], object],
    ) -> dict[Key, object]:
        """A plain object that holds only constants takes a short cut, which is in the loop for speed."""
        memo = self.memo
        reused = self._reused
        copies = {}
        for key in keys:
            value = live[key]
            copy = earlier.get(key)
            identity = id(value)
            if identity in memo or strategy_for(type(value)) is not PLAIN_OBJECT:
                copy = copy_any(key, value, copy)
            elif copy is not None and has_same_attributes(value, copy) and id(copy) not in reused:
                reused.add(id(copy))
                memo[identity] = copy
            elif self.are_constants(value.__dict__.values()):
                copy = object.__new__(type(value))
                copy.__dict__.update(value.__dict__)
                memo[identity] = copy
            else:
                copy = copy_any(key, value, copy)
            copies[key] = copy
        is_same = all(map(is_, copies.values(), earlier.values())) and [*copies] == [*earlier]
        return earlier if is_same else copies

    def assemble(
        self,
        value: object,
        strategy: CopyStrategy,
        empty: object,
        header: Header,
        items: Items,
        earlier: object,
    ) -> object:
        """The earlier copy, if it has the very same items."""
        if earlier is not None:
            earlier_header, earlier_items = strategy.split(earlier)
            is_same = (
                header == earlier_header
                and len(items) == len(earlier_items)
                and all(map(is_, items, earlier_items))
            )
            if is_same and self._claim(earlier):
                return earlier
        return super().assemble(value, strategy, empty, header, items, earlier)

    def copy_other(self, value: Instance, earlier: object) -> object:
        cls = type(value)
        copy: object
        if cls is bytes:
            copy = _copy_bytes(value, earlier)
        elif cls is np.ndarray and value.flags.c_contiguous and not value.dtype.hasobject:
            copy = self._copy_array(value, earlier)
        else:
            return self._deep_copy(value, earlier)
        self.memo[id(value)] = copy
        return copy

    def _copy_array(self, array: Array, earlier: object) -> Array | ChunkedArray:
        if array.nbytes >= CHUNK_BYTES or is_read_only(array):
            return chunk_array(array, earlier)
        if type(earlier) is np.ndarray and _have_same_bits(array, earlier) and self._claim(earlier):
            return earlier
        return array.copy()

    def _deep_copy(self, value: object, earlier: object) -> object:
        """Copy an object in its own way. That of a live column component gives a HandleRef."""
        copy = super().copy_other(value, earlier)
        if type(copy) is not HandleRef:
            if copy is not value:
                self.custom_copies.append(copy)
        elif type(earlier) is HandleRef and copy == earlier:
            self.memo[id(value)] = earlier
            return earlier
        return copy

    def _claim(self, earlier: object) -> bool:
        """Take an earlier copy for one object. False if another object has taken it."""
        identity = id(earlier)
        is_free = identity not in self._reused
        self._reused.add(identity)
        return is_free


def has_same_attributes(live: object, copy: object) -> bool:
    """Whether two plain objects hold the very same values. A copy shares only constants with the world."""
    attributes = live.__dict__
    copied = copy.__dict__
    for name, value in attributes.items():
        if name not in copied or copied[name] is not value:
            return False
    return len(attributes) == len(copied)


def _copy_bytes(data: bytes, earlier: object) -> bytes | ChunkedBytes:
    if len(data) >= CHUNK_BYTES:
        return chunk_bytes(data, earlier.chunks if type(earlier) is ChunkedBytes else [])
    return earlier if type(earlier) is bytes and data == earlier else data


def _have_same_bits(first: Array, second: Array) -> bool:
    """Comparing their numbers would go wrong for NaN and -0.0."""
    return first.shape == second.shape and first.dtype == second.dtype and first.tobytes() == second.tobytes()
