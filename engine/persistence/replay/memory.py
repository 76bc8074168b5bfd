"""Estimating the memory that snapshots hold. Only the history and `Snapshot.nbytes` ask, so only they pay."""

import gc
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from sys import getsizeof
from types import FunctionType, ModuleType, NoneType
from typing import NamedTuple

import numpy as np

from engine.ecs.base_world import BaseWorld
from engine.ecs.guards import collection_paused
from engine.ecs.reflect.aliases import Instance
from engine.ecs.reflect.copying import PLAIN_OBJECT, strategy_for
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import is_immutable
from engine.persistence.replay.chunks import ChunkedArray, ChunkedBytes
from engine.persistence.replay.kept_state import KeptState
from engine.persistence.world_state import HandleRef, is_state

# Estimates, in bytes. Asking Python for each size would take longer than taking the snapshot does.
_SNAPSHOT_BYTES = 4000
_TABLE_BYTES = 600
_READER_BYTES = 160
_NAME_BYTES = 160
_OBJECT_BYTES = 208  # with its dict
_ATTRIBUTE_BYTES = 16
_NUMBER_BYTES = 32
_ARRAY_BYTES = 160  # besides its data
_REFERENCE_BYTES = 200  # one entry in MemoryUse.referenced

_NUMBERS = frozenset({NoneType, bool, int, float, complex})


class ObjectSize(NamedTuple):
    """The bytes that an object holds, without the immutable objects in it, and a list of those."""

    size: int
    immutables: list[object]


class MemoryUse(NamedTuple):
    """An estimate of the memory of one snapshot, in bytes."""

    total: int
    referenced: dict[int, ObjectSize]
    """By id, the immutable and pooled objects that it shares with the world. `total` lacks them."""


@collection_paused()
def weigh(state: KeptState) -> MemoryUse:
    """The memory of one snapshot."""
    return _Scales().memory_of(state, {})


@collection_paused()
def weigh_pair(earlier: KeptState, earlier_memory: MemoryUse, later: KeptState) -> tuple[int, MemoryUse]:
    """The bytes that `earlier` keeps alive and `later` doesn't, and then the memory of `later`."""
    scales = _Scales()
    later_memory = scales.memory_of(later, earlier_memory.referenced)
    referenced = earlier_memory.referenced
    dropped = referenced.keys() - later_memory.referenced.keys()
    size = scales.add(earlier) + _REFERENCE_BYTES * len(referenced)
    return size + sum(referenced[key].size for key in dropped), later_memory


class _Scales:
    """Counts each object once, so that a second state weighs only what the first doesn't hold too.

    Numbers and text count as parts of whatever holds them.
    """

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._references: list[object] = []
        """What the states refer to without a copy."""

    def memory_of(self, state: KeptState, known: dict[int, ObjectSize]) -> MemoryUse:
        """`known` has the sizes of some immutable objects, by id, which then need no measuring."""
        total = self.add(state)
        referenced = {}
        while self._references:
            value = self._references.pop()
            if id(value) not in referenced:
                size = known.get(id(value)) or _measure(value)
                referenced[id(value)] = size
                self._references += size.immutables
        return MemoryUse(total + _REFERENCE_BYTES * len(referenced), referenced)

    def add(self, state: KeptState) -> int:
        """The bytes of a state that no earlier call has counted."""
        rest = state.rest
        size = _SNAPSHOT_BYTES + _TABLE_BYTES * len(state.tables) + _READER_BYTES * len(rest.pending.readers)
        if self._unseen([rest.names]):
            size += _NAME_BYTES * len(rest.names)
        for copy in self._unseen(state.custom_copies):
            measured = _measure(copy)
            size += measured.size
            self._references += measured.immutables

        values: list[object] = [state.hierarchy.entities, state.hierarchy.parents]
        values += rest.pending.entries.values()
        values += rest.resources.values()
        values += rest.plugin_states.values()
        for by_entity in self._unseen(rest.components.values()):
            size += getsizeof(by_entity) + _NUMBER_BYTES * len(by_entity)
            values += by_entity.values()
        for table in state.tables.values():
            values.append(table.chunks)
            for pool in self._unseen(table.pools.values()):
                size += getsizeof(pool)
                self._references += pool
        return size + self._add_values(values)

    def _add_values(self, values: list[object]) -> int:
        """It goes down one level at a time, and takes the objects of each class together."""
        size = 0
        while values:
            by_class: dict[type, list[Instance]] = defaultdict(list)
            for value in values:
                by_class[type(value)].append(value)
            values = []
            for cls, objects in by_class.items():
                if cls in _NUMBERS:
                    size += _NUMBER_BYTES * len(objects)
                elif cls is str:
                    size += sum(map(str.__sizeof__, objects))
                elif unseen := self._unseen(objects):
                    own_size, items = self._take_apart(cls, unseen)
                    size += own_size
                    values += items
        return size

    def _take_apart(self, cls: type, objects: list[Instance]) -> tuple[int, Iterable[object]]:
        """The size of some objects of one class without what they hold, and then all that they hold."""
        if issubclass(cls, str | bytes | np.generic):
            return sum(map(getsizeof, objects)), ()
        if cls is np.ndarray:
            return sum(array.nbytes + _ARRAY_BYTES for array in objects), ()
        if cls in (ChunkedArray, ChunkedBytes):
            return _OBJECT_BYTES * len(objects), [chunked.chunks for chunked in objects]
        if cls is HandleRef:
            return _OBJECT_BYTES * len(objects), ()
        if is_immutable(cls):
            self._references += objects
            return 0, ()
        strategy = strategy_for(cls)
        if strategy is None or not is_state(cls):  # the snapshot refers to these, and has no copy
            return 0, ()
        if strategy is PLAIN_OBJECT:
            items = []
            for each in objects:
                items += each.__dict__.values()
            return _OBJECT_BYTES * len(objects) + _ATTRIBUTE_BYTES * len(items), items
        contents = [items for _, items in map(strategy.split, objects)]
        return sum(map(getsizeof, objects)), chain.from_iterable(contents)

    def _unseen(self, objects: Iterable[Instance]) -> list[Instance]:
        """Those that no call has been given before, each once."""
        seen = self._seen
        unseen = []
        for value in objects:
            identity = id(value)
            if identity not in seen:
                seen.add(identity)
                unseen.append(value)
        return unseen


def _measure(root: object) -> ObjectSize:
    """Add up all that an object holds. It stops at immutable objects, at what is no state, and at code."""
    size = 0
    immutables = []
    unvisited = [root]
    visited = set()
    while unvisited:
        value = unvisited.pop()
        if id(value) in visited or not is_state(type(value)):
            continue
        if isinstance(value, type | ModuleType | FunctionType | BaseWorld):
            continue
        visited.add(id(value))
        if is_immutable(type(value)) and value is not root:
            immutables.append(value)
            continue
        size += getsizeof(value)
        if isinstance(value, np.ndarray):
            unvisited.append(value.base)
            if value.dtype == object:
                unvisited.extend(value.flat)
        elif type(value) is not FilePath:  # what was loaded from a file has a budget of its own
            unvisited += gc.get_referents(value)
    return ObjectSize(size, immutables)
