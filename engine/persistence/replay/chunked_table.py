"""A table's columns in a snapshot, as chunks of bytes that are compared with the live arrays in place."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.ecs.reflect.aliases import AnyClass
from engine.ecs.storage.arrays import NO_IDS, Index, gather
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.selection import EntitySelection
from engine.maths.vec import Array
from engine.persistence.world_state import StoredTable

_BLOCK = 1024
"""A chunk has one column's values for so many entities. That keeps it too small to get pages of its own."""


@dataclass(eq=False, slots=True)
class ChunkedTable:
    """The values of one column component, in id order. It is never edited, so snapshots share its parts."""

    count: int
    chunks: list[bytes]
    """The entities of the first block and then each of its columns; the same for the second; and so on."""
    pools: dict[str, list[object]]

    def joined(self, cls: AnyClass) -> StoredTable:
        """The same as whole arrays. `cls` is the class as it was defined when these were stored."""
        width = 1 + len(cls.__columns__)
        entities = np.frombuffer(bytearray().join(self.chunks[::width]), np.int64)
        columns = {}
        for index, (name, column) in enumerate(cls.__columns__.items(), 1):
            data = bytearray().join(self.chunks[index::width])
            columns[name] = np.frombuffer(data, column.dtype).reshape(-1, *column.shape)
        return StoredTable(entities, columns, self.pools)


_EMPTY = ChunkedTable(0, [], {})


class _ChunkPlace(NamedTuple):
    """Where the values of one chunk are in the live table."""

    column: Array
    slots: Index


class TableBlocks:
    """A live table, cut as a ChunkedTable is. It holds until a member comes or goes, or an array moves.

    It compares with `chunk.startswith(memory)`, since `==` on a memoryview is far slower.
    """

    def __init__(self, table: ColumnTable, members: EntitySelection) -> None:
        self.entities = members.entities
        self._count = len(self.entities)
        self._width = 1 + len(table.columns)
        """How many chunks a block has."""
        self._pools = {name: pool.values for name, pool in table.pools.items()}
        self._places: list[_ChunkPlace] = []
        slots = members.index_in(table)
        for start in range(0, self._count, _BLOCK):
            block = slice(start, min(start + _BLOCK, self._count))
            block_slots = _part_of(slots, block)
            self._places.append(_ChunkPlace(self.entities, block))
            self._places += [_ChunkPlace(table.arrays[name], block_slots) for name in table.columns]
        self._views: list[memoryview] | None = None
        """The memory of each place, if the members' slots are a run."""
        if isinstance(slots, slice):
            self._views = [column[run].data for column, run in self._places]

    def copy(self, earlier: ChunkedTable | None) -> ChunkedTable:
        """The present values. They share with `earlier` each chunk that is the same."""
        earlier = earlier or _EMPTY
        if self._is_small_and_equal(earlier):
            return earlier
        candidates = earlier.chunks
        if earlier.count != self._count:  # only full blocks then have chunks of the same lengths
            candidates = candidates[: min(earlier.count, self._count) // _BLOCK * self._width]
        memories = self._memories()
        pairs = zip(candidates, memories, strict=False)
        chunks = [chunk if chunk.startswith(memory) else memory.tobytes() for chunk, memory in pairs]
        chunks += map(memoryview.tobytes, memories)

        pools = earlier.pools
        if pools != self._pools:
            pools = {name: values.copy() for name, values in self._pools.items()}
        return ChunkedTable(self._count, chunks, pools)

    def can_take(self, stored: ChunkedTable) -> bool:
        """Whether the members are the same, and each stored index still stands for the same pooled value."""
        if b"".join(stored.chunks[:: self._width]) != self.entities.tobytes():
            return False
        if stored.pools == self._pools:
            return True
        return all(values == self._pools[name][: len(values)] for name, values in stored.pools.items())

    def take(self, stored: ChunkedTable) -> None:
        """Write the stored values over those that differ. `can_take` must hold."""
        if self._is_small_and_equal(stored):
            return
        for (column, slots), memory, chunk in zip(self._places, self._memories(), stored.chunks, strict=True):
            if not chunk.startswith(memory):
                column[slots] = np.ndarray(memory.shape or (), column.dtype, chunk)

    def slots_that_differ(self, stored: ChunkedTable) -> Array:
        """Those that `take` would change by as much as a bit. Some may be listed twice."""
        found = [NO_IDS]
        for (column, slots), memory, chunk in zip(self._places, self._memories(), stored.chunks, strict=True):
            if chunk.startswith(memory):
                continue
            bits = np.dtype(f"u{column.itemsize}")
            (differing,) = (np.frombuffer(chunk, bits) != np.frombuffer(memory, bits)).nonzero()
            indices = differing // (column.strides[0] // column.itemsize)
            found.append(slots.start + indices if isinstance(slots, slice) else slots[indices])
        return np.concatenate(found)

    def _is_small_and_equal(self, stored: ChunkedTable) -> bool:
        """Most small tables never change, and this is the quickest way to find that out."""
        if self._views is None or self._count > _BLOCK or self._count != stored.count:
            return False
        return all(map(bytes.startswith, stored.chunks, self._views)) and stored.pools == self._pools

    def _memories(self) -> Iterator[memoryview]:
        """The present values of each place."""
        if self._views is not None:
            return iter(self._views)
        return (gather(column, slots).data for column, slots in self._places)


def blocks_of(table: ColumnTable, members: EntitySelection) -> TableBlocks:
    """`members` is the selection of all who have the table's component."""
    if table.gathered:
        table.write_back()
    blocks: TableBlocks | None = table.records.get(TableBlocks)
    if blocks is None or blocks.entities is not members.entities:
        blocks = TableBlocks(table, members)
        table.records[TableBlocks] = blocks
    return blocks


def _part_of(slots: Index, block: slice) -> Index:
    if isinstance(slots, slice):
        return slice(slots.start + block.start, slots.start + block.stop)
    return slots[block].astype(np.intp)  # else each use would convert them
