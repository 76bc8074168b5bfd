"""The arrays that a `World.columns` block gives to user code."""

from contextlib import ExitStack

import numpy as np

from engine.ecs.storage.arrays import Index
from engine.ecs.storage.column import ColumnValue, Many
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.gathered import GatheredColumn
from engine.errors import EngineError, suggest
from engine.maths.vec import Array


class BlockArrays:
    """The arrays that one block has of one table. Each is made on first use, as a view if it can be."""

    def __init__(self, table: ColumnTable, slots: Index, count: int) -> None:
        self.table = table
        self.arrays: dict[str, Array] = {}
        """By field, those that have been used."""
        self._slots = slots
        self._count = count
        self._packings = table.packings
        self._copies: list[GatheredColumn] = []
        self._has_ended = False

    def fetch(self, name: str) -> Array:
        """Make the array of a field."""
        table = self.table
        slots = self._slots
        if self._has_ended:
            raise EngineError(f"the columns block has ended, so {name!r} is out of reach")
        self._check_slots()
        if name not in table.cls.__order__:
            hint = suggest(name, table.cls.__order__)
            raise EngineError(f"{table.cls.__name__} has no field {name!r}{hint}")
        if name in table.pools and not table.columns[name].is_enum:
            array = table.pools[name].objects(table[name][slots])
            array.flags.writeable = False  # assign to the field instead
        elif self._can_view(name):
            array = table[name][slots]
        else:
            if isinstance(slots, slice):
                slots = np.arange(slots.start, slots.stop, dtype=np.int32)
            copy = table.gather(name, slots)
            self._copies.append(copy)
            array = copy.edited
        self.arrays[name] = array
        return array

    def _can_view(self, name: str) -> bool:
        """Whether a stretch of the column itself holds what user code should see."""
        table = self.table
        if not isinstance(self._slots, slice) or name in table.pools or table.is_gathered(name):
            return False
        return not table.refers_to_the_gone(name, self._slots)

    def assign(self, name: str, array: Array, value: ColumnValue) -> None:
        """Set a field, whose present array is `array`, to one value for all or one for each."""
        self._check_slots()
        checked = Many(self.table.cls, {name: value}).checked(self._count)
        if name in self.table.pools or self.table.columns[name].is_entity:
            self.table.write_back()
            self.table.write(self._slots, checked)
            if not array.flags.writeable:  # it is a snapshot of the old values
                del self.arrays[name]
        else:
            array[...] = checked.per_entity[name] if checked.per_entity else checked.shared[name]

    def end(self) -> list[GatheredColumn]:
        """End the block. Returns the gathered copies, for the table to release."""
        copies = self._copies
        self._copies = []
        self._has_ended = True
        self.arrays.clear()
        return copies

    def _check_slots(self) -> None:
        if self._packings != self.table.packings:
            raise EngineError(
                "a change to the world was cut short inside this columns block; start a new one"
            )


def end_blocks(blocks: list[BlockArrays]) -> None:
    """End the blocks, and write their gathered copies back, newest first."""
    copies = [(block.table, copy) for block in blocks for copy in block.end()]
    if not copies:
        return
    with ExitStack() as cleanup:  # if one copy raises for a bad value, the others are still released
        for table, copy in copies:
            cleanup.callback(table.release, copy)


class Columns:
    """One component's fields as arrays, with a row for each of `entities`, in id order.

    Edit the arrays in place or assign to them. They are valid until the block ends.
    """

    __slots__ = ("_block", "entities")
    entities: Array
    """The ids of the block's entities, in order. It is read-only."""
    _block: BlockArrays

    def __init__(self, block: BlockArrays, entities: Array) -> None:
        object.__setattr__(self, "_block", block)
        object.__setattr__(self, "entities", entities)

    def __len__(self) -> int:
        return len(self.entities)

    def __getattr__(self, name: str) -> ColumnValue:
        if name.startswith("__"):
            raise AttributeError(name)
        block = self._block
        return block.arrays[name] if name in block.arrays else block.fetch(name)

    def __setattr__(self, name: str, value: ColumnValue) -> None:
        array = self.__getattr__(name)
        if value is not array:
            self._block.assign(name, array, value)
