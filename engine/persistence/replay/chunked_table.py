"""A table's columns in a snapshot, as chunks of bytes that are compared with the live arrays in place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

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
    ids: list[bytes]
    """The entities of each block."""
    chunks: list[bytes]
    """Each column of the first block, then each of the second, and so on."""
    pools: dict[str, list[object]]

    def joined(self, cls: type) -> StoredTable:
        """The same as whole arrays. `cls` is the class as it was defined when these were stored."""
        columns = {}
        fields = getattr(cls, "__columns__", {})
        for index, (name, column) in enumerate(fields.items()):
            data = bytearray().join(self.chunks[index :: len(fields)])
            columns[name] = np.frombuffer(data, column.dtype).reshape(-1, *column.shape)
        return StoredTable(np.frombuffer(bytearray().join(self.ids), np.int64), columns, self.pools)


class _Place(NamedTuple):
    """Where the values of one chunk are in the live table."""

    column: Array
    slots: Index

    def as_values(self, chunk: bytes) -> Array:
        return np.frombuffer(chunk, self.column.dtype).reshape(-1, *self.column.shape[1:])


class TableBlocks:
    """A live table, cut as a ChunkedTable is. It holds until a member comes or goes, or an array moves."""

    def __init__(self, table: ColumnTable, members: EntitySelection) -> None:
        self.entities = members.entities
        self._column_count = len(table.columns)
        self._pools = {name: pool.values for name, pool in table.pools.items()}
        self._ids: list[memoryview] = []
        self._places: list[_Place] = []
        slots = members.index_in(table)
        for start in range(0, len(self.entities), _BLOCK):
            block = slice(start, min(start + _BLOCK, len(self.entities)))
            block_slots = _part_of(slots, block)
            self._ids.append(self.entities[block].data)
            self._places += [_Place(table.arrays[name], block_slots) for name in table.columns]
        self._views: list[memoryview] | None = None
        """The memory of each place, if the members' slots are a run."""
        if isinstance(slots, slice):
            self._views = [column[run].data for column, run in self._places]

    def copy(self, earlier: ChunkedTable | None) -> ChunkedTable:
        """The present values. They share with `earlier` each chunk that is the same."""
        count = len(self.entities)
        if earlier is None:
            earlier = ChunkedTable(0, [], [], {})
        # The last block has another length if the count has changed.
        block_count = len(self._ids) if count == earlier.count else min(count, earlier.count) // _BLOCK
        ids = _as_chunks(iter(self._ids), earlier.ids[:block_count])
        chunks = _as_chunks(self._memory(), earlier.chunks[: block_count * self._column_count])
        pools = earlier.pools
        if pools != self._pools:
            pools = {name: values.copy() for name, values in self._pools.items()}
        return ChunkedTable(count, ids, chunks, pools)

    def can_take(self, stored: ChunkedTable) -> bool:
        """Whether the members are the same, and each stored index still stands for the same pooled value."""
        if stored.count != len(self.entities) or not all(map(bytes.startswith, stored.ids, self._ids)):
            return False
        if stored.pools == self._pools:
            return True
        return all(values == self._pools[name][: len(values)] for name, values in stored.pools.items())

    def take(self, stored: ChunkedTable) -> None:
        """Write the stored values over those that differ. `can_take` must hold."""
        for place, memory, chunk in zip(self._places, self._memory(), stored.chunks, strict=True):
            if not chunk.startswith(memory):
                place.column[place.slots] = place.as_values(chunk)

    def slots_that_differ(self, stored: ChunkedTable) -> Array:
        """Those that `take` would change by as much as a bit. Some may be listed twice."""
        found = [NO_IDS]
        for (column, slots), memory, chunk in zip(self._places, self._memory(), stored.chunks, strict=True):
            if chunk.startswith(memory):
                continue
            bits = np.dtype(f"u{column.itemsize}")
            (differing,) = (np.frombuffer(chunk, bits) != np.frombuffer(memory, bits)).nonzero()
            indices = differing // (column.strides[0] // column.itemsize)
            found.append(slots.start + indices if isinstance(slots, slice) else slots[indices])
        return np.concatenate(found)

    def _memory(self) -> Iterator[memoryview]:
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


def _as_chunks(memory: Iterator[memoryview], earlier: Sequence[bytes]) -> list[bytes]:
    """Each piece as bytes. The first few have `earlier` chunks of their length, to reuse if they match."""
    # `==` on a memoryview is far slower than `startswith`.
    pairs = zip(earlier, memory, strict=False)
    chunks = [chunk if chunk.startswith(piece) else piece.tobytes() for chunk, piece in pairs]
    chunks += map(memoryview.tobytes, memory)
    return chunks
