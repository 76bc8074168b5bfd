"""The arrays that a `World.columns` block lends to user code."""

from typing import Any

import numpy as np

from engine.core.loans import Loan
from engine.core.many import Many
from engine.core.table import Table
from engine.errors import EngineError, suggest
from engine.maths.vec import Array


class Columns:
    """One component's fields as arrays, with a row for each of `entities`, in id order.

    Edit the arrays in place or assign to them. They are valid until the block ends.
    """

    __slots__ = ("_lent", "_loans", "_rows", "_table", "entities")
    entities: Array
    _table: Table
    _rows: Array | slice
    _lent: dict[str, Array]
    _loans: list[Loan] | None

    def __init__(self, table: Table, rows: Array | slice, entities: Array) -> None:
        start: dict[str, Any] = {
            "_table": table,
            "_rows": rows,
            "entities": entities,
            "_lent": {},
            "_loans": [],
        }
        for name, value in start.items():
            object.__setattr__(self, name, value)

    def __len__(self) -> int:
        return len(self.entities)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name not in self._lent:
            self._lent[name] = self._lend(name)
        return self._lent[name]

    def __setattr__(self, name: str, value: Any) -> None:
        array, table = self.__getattr__(name), self._table
        if value is array:
            return
        shared, each = Many(table.cls, {name: value}).checked(len(self))
        if name in table.pools:
            values = each[name] if each else [shared[name]]
            table[name][self._rows] = [table.pools[name].index(value) for value in values]
            del self._lent[name]
        else:
            array[...] = each[name] if each else (shared[name] or 0)

    def _lend(self, name: str) -> Array:
        table, rows = self._table, self._rows
        if self._loans is None:
            raise EngineError(f"the columns block has ended, so {name!r} is out of reach")
        if name not in table.cls.__order__:
            raise EngineError(
                f"{table.cls.__name__} has no field {name!r}{suggest(name, table.cls.__order__)}"
            )
        if name in table.pools:
            values = table.pools[name].values
            shared: Array = np.fromiter(values, object, len(values))[table[name][rows]]
            shared.flags.writeable = False  # assign to the field instead
            return shared
        if isinstance(rows, slice) and table.access[name] is table.arrays[name]:
            return table[name][rows]
        self._loans.append(
            table.lend(name, np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows)
        )
        return self._loans[-1].edited

    def _close(self) -> None:
        for loan in self._loans or ():
            self._table.take_back(loan)
        self._lent.clear()
        object.__setattr__(self, "_loans", None)
