"""Which row of the tables each entity has."""

from typing import Any

import numpy as np

from engine.core.loans import Loan
from engine.core.table import Table
from engine.maths.vec import Array


class Rows:
    """Hands out rows, grows every table together, and recycles rows between ticks."""

    def __init__(self) -> None:
        self.of: dict[int, int] = {}
        self.ids: Array = np.zeros(1024, np.int64)
        self.end = 1
        """One past the highest row ever used."""
        self.tables: dict[type, Table] = {}
        self.borrowers = 0
        """Systems and columns blocks now running, which may hold views of the arrays."""
        self.loans: list[tuple[Table, Loan]] = []
        self._free: list[int] = []
        self._released: list[int] = []

    def table(self, cls: Any) -> Table:
        if cls not in self.tables:
            self.tables[cls] = Table(cls, len(self.ids))
        return self.tables[cls]

    def take(self, entity: int) -> int:
        if not self._free and self.end == len(self.ids):
            self._make_room(1)
        if self._free:
            row = self._free.pop()
        else:
            row = self.end
            self.end += 1
        self.of[entity] = row
        self.ids[row] = entity
        return row

    def reserve(self, count: int) -> list[int]:
        """Rows for `count` entities, lowest first. `assign` completes the job."""
        if self.end + count - len(self._free) > len(self.ids):
            self._make_room(count)
        rows = [self._free.pop() for _ in range(min(count, len(self._free)))]
        start, self.end = self.end, self.end + count - len(rows)
        return rows + list(range(start, self.end))

    def assign(self, entities: list[int], rows: list[int]) -> None:
        self.of.update(zip(entities, rows, strict=True))
        self.ids[rows] = entities

    def find(self, entities: Array) -> Array:
        """The rows of these entities; 0 for any that is gone."""
        return np.array([self.of.get(entity, 0) for entity in entities.tolist()], np.int64)

    def release(self, entity: int) -> None:
        row = self.of.pop(entity)
        self.ids[row] = 0
        self._released.append(row)

    def recycle(self) -> None:
        """Blank the released rows for reuse. Nothing may be borrowing."""
        if self._released:
            rows = np.array(self._released)
            for table in self.tables.values():
                if table.handles:
                    table.blank(rows[rows < len(table.handles)])
            self._free += self._released
            self._free.sort(reverse=True)
            self._released.clear()
        for table in self.tables.values():
            table.tidy(self.end)

    def repay(self) -> None:
        """Carry over the edits made through views of arrays that have since been outgrown."""
        while self.loans:
            table, loan = self.loans.pop(0)
            table.take_back(loan)

    def _make_room(self, count: int) -> None:
        if not self.borrowers:
            self.recycle()
        if self.end + count - len(self._free) > len(self.ids):
            capacity = 2 * (self.end + count)  # untouched zeros cost no memory
            self.ids = np.concatenate([self.ids, np.zeros(capacity - len(self.ids), np.int64)])
            for table in self.tables.values():
                self.loans += [(table, loan) for loan in table.grow(capacity, self.end, self.borrowers > 0)]
