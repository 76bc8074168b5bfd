"""The table of one type of column component: which entity has which slot, and the handles of those slots."""

import weakref

import numpy as np

from engine.compiler.runtime.arrays import distinct
from engine.ecs.storage.arrays import (
    SMALL,
    FreeList,
    IdBuffer,
    Index,
    capacity_for,
    compact,
    zeros,
)
from engine.ecs.storage.column import FieldBatch, Many
from engine.ecs.storage.column_arrays import ROW_ARRAY, ColumnArrays, TableOwner
from engine.ecs.storage.rows import EntityRows
from engine.ecs.storage.table import Component, Duplicator
from engine.maths.vec import Array


def _has_room_for_attributes(cls: type) -> bool:
    """Whether a component's class has a `__dict__`, or `__slots__` besides those of ColumnComponent."""
    other_bases = [base for base in cls.__mro__[:-1] if "_slot" not in vars(base)]
    return bool(cls.__dictoffset__) or any(vars(base).get("__slots__") for base in other_bases)


class ColumnTable(ColumnArrays):
    """Hands out the slots of one component type's arrays, takes them back, and packs them.

    While the component is rare, its slots are packed together, and cost memory only for those who
    have it. Once it is common, the table is *aligned*: each entity's slot is its row, so that sweeps
    over several tables move through all of them in step. A free slot holds the defaults.
    """

    _vacated: dict[int, int]
    """Slots by entity. One that gets the component back gets its slot back, as in an aligned table."""

    def __init__(self, cls: type, capacity: int, owner: TableOwner) -> None:
        super().__init__(cls, capacity, owner)
        self.aligned: bool = self.cls.__aligned__
        self.packings = 0
        """It rises whenever the slots are renumbered."""
        # A handle that can hold attributes of its own must outlive the last reference to it.
        self._may_drop_handles = not _has_room_for_attributes(cls)
        self._newest_entity = 0
        self._turnover = 0
        """How many slots have been recycled since the pools were last pruned."""
        self._start_afresh(SMALL)

    def slots(self, rows: Array) -> Array:
        """The slots of rows that all have one."""
        return rows if self.aligned else self.slot_of.take(rows)

    def slots_of(self, rows: Array) -> Array:
        """The slots of any rows; 0 for those that have none."""
        slots: Array = self.slot_of.take(rows)
        return slots

    def rows(self, all_rows: EntityRows) -> Array:
        rows = self.row_of[: self.end]
        occupied: Array = rows[rows != 0]
        return occupied

    # Handles

    def component(self, entity: int, row: int) -> Component:
        handle = self.objects.get(entity)
        if handle is None:
            handle = object.__new__(self.cls)
            handle._table = self
            handle._slot = self.slot_at[row]
            handle._values = None
            self.objects[entity] = handle
        return handle

    def components(self, entities: list[int], rows: Array) -> list[Component]:
        return list(map(self.component, entities, rows.tolist()))

    def is_taken(self, component: Component) -> bool:
        return component._values is None

    def _release_handle(self, entity: int, *, despawning: bool) -> None:
        """A removed component keeps its values. That of a despawned entity keeps just the id, for errors."""
        handle = self.objects.get(entity)
        if handle is not None:
            values = None if despawning else handle._values_to_keep()
            handle._table = None
            handle._slot = entity
            handle._values = values
            del self.objects[entity]

    # Adding and removing components

    def place(self, entity: int, row: int, component: Component) -> None:
        if self.aligned:
            slot = row
        elif entity in self._vacated:
            slot = self._vacated.pop(entity)
        else:
            slot = self._free_slots.take()
        if slot >= self.end:
            self._extend_to(slot + 1)
        self._bind(entity, slot, component)
        self._row_at[slot] = row
        self.slot_at[row] = slot
        self.count += 1
        self.gained.singles.append(entity)

    def attach(self, entity: int, row: int, component: Component) -> None:
        if slot := self.slot_at[row]:
            self._release_handle(entity, despawning=False)
            self._reset(slot)
            self._bind(entity, slot, component)
            self.replaced.singles.append(entity)
            return
        # A slot that was vacated, and not yet recycled, still holds its old values.
        if self.aligned and self.released and row < self.end:
            self._reset(row)
        elif entity in self._vacated:
            self._reset(self._vacated[entity])
        self.place(entity, row, component)

    def _bind(self, entity: int, slot: int, handle: Component) -> None:
        """Write a component's values over the defaults, and make it the handle of that slot."""
        objects = self.objects
        for name, value in handle._values.items():
            column = self.columns[name]
            if column.shape:
                column.packer.pack_into(self._buffers[name], slot * column.packer.size, *value)
            elif column.pooled:
                self._direct[name][slot] = self.pools[name].index(value)
            else:
                self._direct[name][slot] = 0 if value is None else value
        for copy in self.gathered:
            copy.pull(self.arrays[copy.name], slot)
        # Most spawned handles are never used again, and keeping them would set off full garbage collections.
        # So the previous one is dropped, and is put back only if something else kept it alive.
        if self._newest_entity in objects:
            survivor = weakref.ref(objects.pop(self._newest_entity))()
            if survivor is not None:
                objects[self._newest_entity] = survivor
        objects[entity] = handle
        handle._table = self
        handle._slot = slot
        handle._values = None
        if self._may_drop_handles:
            self._newest_entity = entity

    def prepare_many(self, component: Component, count: int, duplicate: Duplicator) -> FieldBatch:
        if isinstance(component, Many):
            return component.checked(count)
        return FieldBatch(shared=duplicate(component)._values, per_entity={})

    def attach_many(self, entities: Array, rows: Array, prepared: FieldBatch, *, spawning: bool) -> None:
        slots = self.slot_of[rows]
        had = slots != 0
        is_unused = self._free_slots.end == 1
        if not self.aligned and is_unused and self.suits_alignment(len(rows), rows.max()):
            self.aligned = True
        if self._vacated:
            slots[~had] = [self._vacated.pop(entity, 0) for entity in entities[~had].tolist()]
        new = slots == 0
        slots[new] = rows[new] if self.aligned else self._free_slots.take_many(int(new.sum()))
        self._extend_to(slots.max() + 1)
        index = compact(slots)
        if not spawning:
            for entity in self._with_objects(entities[had]):
                self._release_handle(entity, despawning=False)
            if had.any() or self.released:
                self._reset(index)
        self.write(index, prepared)
        self.row_of[index] = rows
        self.slot_of[rows] = slots
        self._note_attached(entities, had)

    def write(self, slots: Index, batch: FieldBatch) -> None:
        """Store checked values in these slots."""
        for name, value in batch.shared.items():
            if name in self.pools:
                value = self.pools[name].index(value)
            self.arrays[name][slots] = 0 if value is None else value
        for name, values in batch.per_entity.items():
            self.arrays[name][slots] = self.pools[name].indices(values) if name in self.pools else values
        for copy in self.gathered:
            copy.pull(self.arrays[copy.name], np.r_[slots] if isinstance(slots, slice) else slots)

    def detach(self, entity: int, row: int, *, despawning: bool) -> None:
        if entity in self.objects:
            self._release_handle(entity, despawning=despawning)
        slot = self.slot_at[row]
        self.slot_at[row] = 0
        self._row_at[slot] = 0
        self.count -= 1
        self.released.singles.append(slot)
        if not (despawning or self.aligned):
            self._vacated[entity] = slot
        self.lost.singles.append(entity)

    def detach_many(self, entities: Array, rows: Array, *, despawning: bool) -> None:
        for entity in self._with_objects(entities):
            self._release_handle(entity, despawning=despawning)
        slots = self.slots(rows)
        self.slot_of[rows] = 0
        self.row_of[slots] = 0
        self.count -= len(rows)
        self.released.batches.append(slots)
        if not (despawning or self.aligned):
            self._vacated.update(zip(entities.tolist(), slots.tolist(), strict=True))
        self.lost.batches.append(entities)

    def _reset(self, slots: Index | int) -> None:
        """Put the defaults back. Vector scratch columns are skipped, since a flag says when each is valid."""
        for name, array in self.arrays.items():
            if name in self.columns or (array.ndim == 1 and name != ROW_ARRAY):
                array[slots] = self._defaults.get(name, 0)

    # Packing

    def suits_alignment(self, count: int, rows: int) -> bool:
        """Whether the table should be aligned, if `count` of so many rows have the component.

        It takes a quarter of the rows to become aligned, but only a sixteenth to stay so. That gap
        keeps a table from changing back and forth.
        """
        if self.cls.__aligned__:
            return True
        if self.aligned:
            return count >= rows / 16
        return count >= max(SMALL, rows / 4)

    def is_badly_packed(self, rows: int) -> bool:
        """Whether its alignment should change, or most of its slots are holes."""
        if self.aligned != self.suits_alignment(self.count, rows):
            return True
        return not self.aligned and self.end > 2 * self.count + SMALL

    def recycle(self) -> None:
        """Make the vacated slots free. Nothing may hold a view of them."""
        if self.released:
            slots = self.released.take()
            free = slots[self.row_of.take(slots) == 0]
            self._reset(free.item() if len(free) == 1 else free)  # a plain index is several times as quick
            self._turnover += len(slots)
            if not self.aligned:
                self._free_slots.give_back(distinct(free))
                self._vacated = {}
        if self.pools:
            self.prune_pools(always=2 * self._turnover > self.count)

    def prune_pools(self, *, always: bool) -> None:
        """Let go of shared values that no entity has: always, or when their number has doubled."""
        for name, pool in self.pools.items():
            if pool.has_doubled or (always and pool.can_shrink):
                pool.prune(self[name][: self.end][self.row_of[: self.end] != 0])
        if always:
            self._turnover = 0

    def repack(self, entities: Array, rows: Array, new_rows: Array, all_rows: EntityRows) -> None:
        self.write_back()
        old_arrays = self.arrays
        old_slots = self.slot_of[rows]
        self.count = len(entities)
        self.aligned = self.suits_alignment(self.count, all_rows.places.end)
        new_slots = new_rows if self.aligned else np.arange(1, self.count + 1, dtype=np.int32)
        end = new_slots.max(initial=0) + 1
        self._start_afresh(capacity_for(end))
        self._extend_to(end)
        self._free_slots.end = 1 if self.aligned else end

        index = compact(new_slots)
        for name, array in old_arrays.items():
            values = array.take(old_slots, 0)
            if name in self._defaults or values.view(np.uint8).any():  # unwritten zeros take no memory
                self.arrays[name][index] = values
        self.row_of[index] = new_rows
        self.slot_of = zeros(len(all_rows.ids), np.int32)
        self.slot_of[new_rows] = new_slots
        self.slot_at = self.slot_of.data
        self._rebind_handles(entities, new_slots)
        self.prune_pools(always=True)

    def _rebind_handles(self, entities: Array, slots: Array) -> None:
        """Point the handles of these entities at these slots, and release all others."""
        holders = np.fromiter(self.objects, np.int64, len(self.objects))
        stays = np.isin(holders, entities)
        for entity in holders[~stays].tolist():
            self._release_handle(entity, despawning=True)
        self.objects = dict(self.objects)  # a dict never shrinks by itself
        handle_slots = slots[entities.searchsorted(holders[stays])]
        for handle, slot in zip(self.objects.values(), handle_slots.tolist(), strict=True):
            handle._table = self
            handle._slot = slot
            handle._values = None

    def _start_afresh(self, capacity: int) -> None:
        """Make empty arrays, in which every slot is free."""
        self._free_slots = FreeList()
        self.released = IdBuffer()
        """Slots that were vacated, and wait until nothing can hold a view of them."""
        self._vacated = {}
        self.packings += 1
        self._allocate(capacity)
