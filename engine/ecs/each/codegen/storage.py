"""Where compiled code finds entities' rows, and their components' columns and positions.

Others must read what there was when the system began. A system that searches or loops reads copies in an
OthersSnapshot's order, so that neighbours are close in memory. One that only goes by id needs no snapshot:
it reads the table's own columns, by slot, and copies of just those that it also writes.
"""

from operator import attrgetter, itemgetter

import numpy as np

from engine.compiler.code import Reg
from engine.compiler.input_arrays import InputArray
from engine.compiler.inputs import InputOrigin
from engine.compiler.phi import as_number
from engine.compiler.translation import Translation
from engine.compiler.values import Number
from engine.ecs.each.others_snapshot import positions_by_row
from engine.ecs.storage.column_table import ColumnTable
from engine.ecs.storage.directory import find_row
from engine.ecs.storage.table import ComponentTable


class NeedsPlaces(Exception):
    """Code was written that goes by slot, so the translation must start again, with this table by place."""

    def __init__(self, table: ComponentTable) -> None:
        super().__init__()
        self.table = table


class ComponentStorage:
    """One component's columns: the running entity's own, or those that Others reads."""

    def __init__(self, table: ComponentTable, *, is_snapshot: bool, is_by_place: bool = False) -> None:
        self.table = table
        self.is_snapshot = is_snapshot
        """Whether it is for Others."""
        self.is_by_place = is_by_place
        """Whether its columns are indexed by an OthersSnapshot's places, and not by slots."""
        self.reads_parents = False
        """It is set once code has been written that goes from one of these Transforms to its parent."""
        self.used_columns: dict[str, Reg] = {}
        """The running entity's own columns that the code uses, by name."""
        self.copied_columns: dict[str, Reg] = {}
        """Those that it reads for Others."""
        self._was_read_by_slot = False
        self._positions: Reg | None = None

    @property
    def column_table(self) -> ColumnTable:
        """The table, if the component is known to be a ColumnComponent."""
        assert isinstance(self.table, ColumnTable)
        return self.table

    def go_by_place(self) -> None:
        if self._was_read_by_slot:
            raise NeedsPlaces(self.table)
        self.is_by_place = True

    def go_by_slot(self) -> None:
        self._was_read_by_slot = True

    def column(self, builder: Translation, name: str) -> Reg:
        """A pointer to one field's array."""
        if self.is_by_place:
            origin = self.snapshot(builder)
            pointer = builder.inputs.word(("column", name), "ptr", lambda others: others.column(name), origin)
        else:
            key = (name, self.is_snapshot)
            pointer = builder.inputs.word(key, "ptr", itemgetter(name), self._arrays(builder))
        (self.copied_columns if self.is_snapshot else self.used_columns)[name] = pointer
        return pointer

    def positions_by_row(self, builder: Translation) -> Reg:
        """A pointer to the world position of each entity with the component."""
        table = self.table
        self._positions = builder.inputs.word(
            (table, "positions"), "ptr", lambda run: positions_by_row(run.world, table, must_copy=False)
        )
        return self._positions

    def snapshot(self, builder: Translation) -> InputOrigin:
        """The origin of the OthersSnapshot."""
        cls = self.table.cls
        return builder.inputs.source("", None, (cls, "snapshot"), lambda run: run.snapshot(cls))

    def written_fields(self, builder: Translation) -> set[str]:
        """Those of its own that the running entity may change. Ask once all the code is written."""
        written = builder.written_arrays()
        return {name for name, pointer in self.used_columns.items() if pointer in written}

    def copy_before_running(self, builder: Translation, fields: set[str], *, positions: bool) -> None:
        """Have Others read copies of what the system itself changes."""
        table = self.table
        if positions and self._positions:
            builder.inputs.change_reader(
                self._positions, lambda run: positions_by_row(run.world, table, must_copy=True)
            )
        if not self.is_by_place:
            for name in fields & self.copied_columns.keys():
                self._copy_column(builder, name)

    def _copy_column(self, builder: Translation, name: str) -> None:
        table = self.column_table
        builder.inputs.change_reader(
            self.copied_columns[name], lambda arrays: arrays[name][: table.end].copy()
        )

    def _arrays(self, builder: Translation) -> InputOrigin:
        table = self.column_table

        def current_arrays(_: object) -> object:
            if table.gathered:
                table.write_back()
            return table.arrays

        return builder.inputs.source("", None, (table, "arrays"), current_arrays)


def slots_by_row(builder: Translation, table: ComponentTable) -> Reg:
    """A pointer to each row's slot in a table, which is 0 if it lacks the component."""
    return builder.inputs.word((table, "(slots)"), "ptr", lambda _: table.slot_of)


def row_of(builder: Translation, entity: Number) -> Reg:
    """The row of the entity with this id, or 0 if there is none."""

    def word(path: str, llvm_type: str) -> Reg:
        path = f"store.rows.directory.{path}"
        return builder.inputs.word(path, llvm_type, attrgetter(path))

    def array(path: str, cls: type, length_path: str) -> InputArray:
        return InputArray(word(path, "ptr"), (Number(word(length_path, "i64"), int),), cls, path)

    first_recent = Number(word("index.first_recent", "i64"), int)
    older = array("index.older", np.int64, "index.older.size")
    rows = array("index.rows", np.int32, "size")
    older_places = array("older_places", np.int32, "older_places.size")
    return as_number(builder, builder.run(find_row, entity, first_recent, older, rows, older_places)).reg
