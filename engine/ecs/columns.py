"""The arrays that a `World.columns` block lends to user code."""

from typing import Any

import numpy as np

from engine.ecs.storage.arrays import Index
from engine.ecs.storage.column import Many
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.loans import Loan
from engine.errors import EngineError, suggest
from engine.maths.vec import Array


class Lending:
    """What one block has of one table: only the fields that it has used, and views where it can."""

    def __init__(self, table: ColumnTable, slots: Index, count: int) -> None:
        self.table, self._slots, self._count = table, slots, count
        self._packings = table.packings
        self.arrays: dict[str, Array] = {}
        self._loans: list[Loan] | None = []

    def lend(self, name: str) -> Array:
        table, slots = self.table, self._slots
        if self._loans is None:
            raise EngineError(f"the columns block has ended, so {name!r} is out of reach")
        self._check_slots()
        if name not in table.cls.__order__:
            raise EngineError(
                f"{table.cls.__name__} has no field {name!r}{suggest(name, table.cls.__order__)}"
            )
        if name in table.pools and not table.columns[name].is_enum:
            array = table.pools[name].objects(table[name][slots])
            array.flags.writeable = False  # assign to the field instead
        elif isinstance(slots, slice) and name not in table.pools and not table.is_lent(name):
            array = table[name][slots]
        else:
            self._loans.append(
                table.lend(name, np.r_[slots].astype(np.int32) if isinstance(slots, slice) else slots)
            )
            array = self._loans[-1].edited
        self.arrays[name] = array
        return array

    def assign(self, name: str, array: Array, value: Any) -> None:
        self._check_slots()
        batch = Many(self.table.cls, {name: value}).checked(self._count)
        if name in self.table.pools:
            self.table.catch_up()
            self.table.write(self._slots, batch)
            if not array.flags.writeable:
                del self.arrays[name]
        else:
            value = batch.each[name] if batch.each else batch.shared[name]
            array[...] = 0 if value is None else value

    def _check_slots(self) -> None:
        if self._packings != self.table.packings:
            raise EngineError(
                "a change to the world was cut short inside this columns block; start a new one"
            )

    def end(self) -> list[Loan]:
        """Returns the loans, for the table to take back."""
        loans, self._loans = self._loans or [], None
        self.arrays.clear()
        return loans


class Columns:
    """One component's fields as arrays, with a row for each of `entities`, in id order.

    Edit the arrays in place or assign to them. They are valid until the block ends.
    """

    __slots__ = ("_lending", "entities")
    entities: Array
    _lending: Lending

    def __init__(self, lending: Lending, entities: Array) -> None:
        object.__setattr__(self, "_lending", lending)
        object.__setattr__(self, "entities", entities)

    def __len__(self) -> int:
        return len(self.entities)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        lending = self._lending
        return lending.arrays[name] if name in lending.arrays else lending.lend(name)

    def __setattr__(self, name: str, value: Any) -> None:
        array = self.__getattr__(name)
        if value is not array:
            self._lending.assign(name, array, value)
