"""Copying state for a snapshot, sharing what an earlier snapshot has already, and estimating its memory."""

import gc
from collections.abc import Callable, Container, Iterable
from itertools import chain
from operator import is_
from sys import getsizeof
from types import FunctionType, ModuleType

import numpy as np

from engine.ecs.reflect.aliases import Instance, Memo
from engine.ecs.reflect.copying import PLAIN_OBJECT, Copier, CopyStrategy, Header, Items, strategy_for
from engine.ecs.reflect.kinds import FilePath
from engine.ecs.reflect.shapes import is_immutable
from engine.maths.vec import Array
from engine.persistence.replay.chunks import CHUNK_BYTES, ChunkedArray, ChunkedBytes, chunk_array, chunk_bytes
from engine.persistence.world_state import HandleRef, MemoryUse, ObjectSize

# Estimates, in bytes. Asking Python for each size would take as long as the copying does.
_OBJECT_BYTES = 208  # with its dict
_ATTRIBUTE_BYTES = 16
_NUMBER_BYTES = 32
_ARRAY_BYTES = 160  # besides its data
_CHUNK_OVERHEAD_BYTES = 64
_REFERENCE_BYTES = 200  # one entry in MemoryUse.referenced


class SnapshotCopier(Copier):
    """Its copies are never edited, so one may be part of several snapshots."""

    def __init__(self, memo: Memo, earlier: MemoryUse) -> None:
        """`earlier` is the memory of the snapshot that it shares with."""
        super().__init__(memo)
        self.memory = MemoryUse()
        self._earlier_memory = earlier
        self._external_ids = set(memo)
        self._reused: set[int] = set()
        """The ids of the earlier copies that it has used again. Two equal objects must not become one."""

    def copy_components(
        self,
        cls: type,
        live: dict[int, object],
        earlier: dict[int, object],
        copy_any: Callable[[object, object, type, int], object],
    ) -> dict[int, object]:
        """Copy all components of one class. `copy_any(component, earlier, cls, entity)` can copy any one.

        Those that hold only numbers and text take a short cut. It is written out in the loop, for speed.
        """
        memo = self.memo
        reused = self._reused
        are_atoms = self.atoms.issuperset
        is_plain = strategy_for(cls) is PLAIN_OBJECT
        copies: dict[int, object] = {}
        changed_states = []
        unchanged_states = []
        for entity in sorted(live):
            component = live[entity]
            copy = earlier.get(entity)
            if not is_plain or id(component) in memo or not are_atoms(map(type, component.__dict__.values())):
                copies[entity] = copy_any(component, copy, cls, entity)
                continue
            state = component.__dict__
            if (
                copy is not None
                and all(map(is_, state.values(), copy.__dict__.values()))
                and [*state] == [*copy.__dict__]
                and id(copy) not in reused
            ):
                reused.add(id(copy))
                unchanged_states.append(state)
            else:
                copy = object.__new__(cls)
                copy.__dict__.update(state)
                changed_states.append(state)
            copies[entity] = copy
            memo[id(component)] = copy
        self.count(_size_of_flat_objects(changed_states))
        self.count(_size_of_flat_objects(unchanged_states), shared=True)

        is_same = (
            not changed_states
            and copies.keys() == earlier.keys()
            and all(map(is_, copies.values(), earlier.values()))
        )
        self.count(getsizeof(copies) + _NUMBER_BYTES * len(copies), shared=is_same)
        return earlier if is_same else copies

    def copy_array(self, array: Array, earlier: object) -> Array | ChunkedArray:
        """A large array is cut into chunks, and a small one is copied."""
        if array.nbytes >= CHUNK_BYTES:
            earlier_chunks = earlier.chunks if isinstance(earlier, ChunkedArray) else []
            chunked = chunk_array(array, earlier_chunks)
            self._count_chunks(array.nbytes, chunked.chunks, earlier_chunks)
            return chunked
        if type(earlier) is np.ndarray and _bits(array) == _bits(earlier) and self._claim(earlier):
            self.count(array.nbytes + _ARRAY_BYTES, shared=True)
            return earlier
        self.count(array.nbytes + _ARRAY_BYTES)
        return array.copy()

    def count(self, size: int, *, shared: bool = False) -> None:
        """Add to the snapshot's memory. What is `shared` is held by the earlier snapshot too."""
        self.memory.total += size
        if shared:
            self.memory.shared += size

    def count_references(self, values: Iterable[object]) -> None:
        """Note immutable values that the snapshot refers to without a copy, and those inside them."""
        referenced = self.memory.referenced
        unvisited = [*values]
        while unvisited:
            value = unvisited.pop()
            if id(value) not in referenced:
                size = self._earlier_memory.referenced.get(id(value)) or _measure(value, self._external_ids)
                referenced[id(value)] = size
                unvisited += size.immutables
                self.memory.total += _REFERENCE_BYTES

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
        is_same = False
        if earlier is not None:
            earlier_header, earlier_items = strategy.split(earlier)
            is_same = (
                header == earlier_header
                and len(items) == len(earlier_items)
                and all(map(is_, items, earlier_items))
                and self._claim(earlier)
            )
        size = _OBJECT_BYTES + _ATTRIBUTE_BYTES * len(items) if strategy is PLAIN_OBJECT else getsizeof(value)
        size += _size_of_atoms([item for item in items if type(item) in self.atoms])
        self.count(size, shared=is_same)
        if is_same:
            return earlier
        return super().assemble(value, strategy, empty, header, items, earlier)

    def copy_other(self, value: Instance, earlier: object) -> object:
        cls = type(value)
        copy: object
        if cls is bytes:
            copy = self._copy_bytes(value, earlier)
        elif cls is np.ndarray and value.flags.c_contiguous and not value.dtype.hasobject:
            copy = self.copy_array(value, earlier)
        else:
            return self._deep_copy(value, earlier)
        self.memo[id(value)] = copy
        return copy

    def _copy_bytes(self, data: bytes, earlier: object) -> bytes | ChunkedBytes:
        if len(data) >= CHUNK_BYTES:
            earlier_chunks = earlier.chunks if isinstance(earlier, ChunkedBytes) else []
            chunked = chunk_bytes(data, earlier_chunks)
            self._count_chunks(len(data), chunked.chunks, earlier_chunks)
            return chunked
        if type(earlier) is bytes and data == earlier and self._claim(earlier):
            self.count(len(data) + _ARRAY_BYTES, shared=True)
            return earlier
        self.count(len(data) + _ARRAY_BYTES)
        return data

    def _deep_copy(self, value: object, earlier: object) -> object:
        """Copy an object in its own way. That of a live column component gives a HandleRef."""
        copy = super().copy_other(value, earlier)
        if copy is value:
            if is_immutable(type(value)):
                self.count_references([value])
        elif type(copy) is not HandleRef:
            measured = _measure(copy, self._external_ids)
            self.count(measured.size)
            self.count_references(measured.immutables)
        elif type(earlier) is HandleRef and copy == earlier:
            self.memo[id(value)] = earlier
            self.count(_OBJECT_BYTES, shared=True)
            return earlier
        else:
            self.count(_OBJECT_BYTES)
        return copy

    def _count_chunks(self, size: int, chunks: list[bytes], earlier_chunks: list[bytes]) -> None:
        earlier_ids = set(map(id, earlier_chunks))
        self.memory.shared += sum(len(chunk) for chunk in chunks if id(chunk) in earlier_ids)
        self.memory.total += size + _CHUNK_OVERHEAD_BYTES * len(chunks)

    def _claim(self, earlier: object) -> bool:
        """Take an earlier copy for one object. False if another object has taken it."""
        is_free = id(earlier) not in self._reused
        self._reused.add(id(earlier))
        return is_free


def _bits(array: Array) -> tuple[object, ...]:
    """It is equal for identical arrays. Comparing their numbers would go wrong for NaN and -0.0."""
    return array.dtype, array.shape, array.strides, array.tobytes()


def _size_of_flat_objects(states: list[dict[str, object]]) -> int:
    """`states` has the `__dict__` of each."""
    values = [*chain.from_iterable(map(dict.values, states))]
    return _OBJECT_BYTES * len(states) + _ATTRIBUTE_BYTES * len(values) + _size_of_atoms(values)


def _size_of_atoms(atoms: list[object]) -> int:
    """They are measured only if some are text."""
    if str in set(map(type, atoms)):
        return sum(map(getsizeof, atoms))
    return _NUMBER_BYTES * len(atoms)


def _measure(root: object, external_ids: Container[int]) -> ObjectSize:
    """Add up all that an object holds. It stops at immutable objects, external ones, and code."""
    size = 0
    immutables = []
    unvisited = [root]
    visited = set()
    while unvisited:
        value = unvisited.pop()
        if id(value) in visited or id(value) in external_ids:
            continue
        if isinstance(value, type | ModuleType | FunctionType):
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
