"""The Tiles component."""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from engine import EngineError
from engine.kernels import Array, Vector, vec
from engine.plugin import MODEL, Checked, ModelSource, Scale, Spatial, require

from .cells import MAX_PIECES, PIECE, Cells, TileCell, checked_cell, checked_cells
from .following import merged_kit_and_cells
from .piece import TilePiece

_SMALLEST_CELL = 0.001
_LARGEST_CELL = 10_000.0


@dataclass(eq=False)
class Tiles(Spatial, Checked):
    """A kit's pieces on a grid around the entity. It draws itself, and a Collider makes it solid."""

    cell: Scale = 1.0
    """The width, height and depth of one cell. A piece's own origin goes at `(x, y, z)` times this."""
    kit: Sequence[ModelSource | TilePiece] = ()
    """The models that can be placed."""
    cells: Cells = ()
    """A row of `(x, y, z, piece, degrees)` for each piece that is placed. Several may share a cell.

    `piece` is an index in the kit, and `degrees` is a turn about Y. They are kept as a sorted, read-only
    array: change them with `place` and `erase`, or assign others.
    """
    _: KW_ONLY
    visible: bool = True
    """Whether it is drawn."""
    shadows: bool = True
    """Whether it casts shadows."""
    layer: int = 0
    """A Camera may see only some layers."""

    def __setattr__(self, name: str, value: object) -> None:
        try:
            if name == "cell":
                value = _checked_size(value)
            elif name == "kit":
                value = _checked_kit(value)
                _require_pieces(vars(self).get("cells"), len(value))
            elif name == "cells":
                value = checked_cells(value)
                _require_pieces(value, len(self.kit))
        except EngineError as error:
            raise EngineError(f"Tiles.{name}: {error}") from None
        if name == "cells":
            vars(self)[name] = value
        else:
            super().__setattr__(name, value)

    def place(self, x: int, y: int, z: int, piece: int, degrees: int = 0) -> None:
        """Add a piece to a cell, beside any that it has."""
        row = checked_cell((x, y, z, piece, degrees))
        _require_pieces(np.array([row]), len(self.kit))
        rows = self._rows_at(row)
        self._replace(rows, sorted({row, *self._cells_in(rows)}))

    def erase(self, x: int, y: int, z: int, piece: int | None = None, degrees: int | None = None) -> None:
        """Empty a cell, or take from it only what has this piece and this turn."""
        unwanted = checked_cell((x, y, z, piece or 0, degrees or 0))
        rows = self._rows_at(unwanted)
        kept = []
        for row in self._cells_in(rows):
            is_other_piece = piece is not None and row.piece != unwanted.piece
            is_other_turn = degrees is not None and row.degrees != unwanted.degrees
            if is_other_piece or is_other_turn:
                kept.append(row)
        self._replace(rows, kept)

    def pieces_at(self, x: int, y: int, z: int) -> list[tuple[int, int]]:
        """The `(piece, degrees)` of each thing in a cell."""
        rows = self._rows_at(checked_cell((x, y, z, 0)))
        return [(row.piece, row.degrees) for row in self._cells_in(rows)]

    def cell_at(self, point: Vector) -> tuple[int, int, int]:
        """The `(x, y, z)` of the cell whose origin is nearest to a point in the entity's own space."""
        x, y, z = (
            math.floor(metres / size + 0.5)
            for metres, size in zip(vec.of(point, "point"), self.cell, strict=True)
        )
        return x, y, z

    @staticmethod
    def __item_checks__(given: Mapping[str, Cells]) -> dict[str, Callable[[object], None]]:
        """If a scene's cell names a piece that its kit lacks, a check that finds which line has it."""
        if not {"kit", "cells"} <= given.keys() or given["cells"][:, PIECE].max(initial=-1) < len(
            given["kit"]
        ):
            return {}
        return {"cells": lambda row: _require_pieces(np.array([checked_cell(row)]), len(given["kit"]))}

    def __merged_fields__(self, loaded: "Tiles", edited: "Tiles") -> dict[str, object]:
        kit, cells = merged_kit_and_cells(loaded, self, edited)
        return {"kit": kit, "cells": cells}

    def _rows_at(self, cell: TileCell) -> slice:
        start = bisect_left(self.cells, [cell.x, cell.y, cell.z], key=np.ndarray.tolist)
        stop = bisect_left(self.cells, [cell.x, cell.y, cell.z + 1], start, key=np.ndarray.tolist)
        return slice(start, stop)

    def _cells_in(self, rows: slice) -> list[TileCell]:
        return [TileCell(*row) for row in self.cells[rows].tolist()]

    def _replace(self, rows: slice, new: list[TileCell]) -> None:
        if new == self._cells_in(rows):
            return
        middle = np.array(new, np.int32).reshape(-1, len(TileCell._fields))
        cells = np.concatenate([self.cells[: rows.start], middle, self.cells[rows.stop :]])
        cells.flags.writeable = False
        vars(self)["cells"] = cells


def _checked_size(given: Scale) -> Scale:
    sides = (given,) * 3 if isinstance(given, int | float | np.number) else vec.of(given, "a cell's size")
    is_sound = all(_SMALLEST_CELL <= side <= _LARGEST_CELL for side in sides)
    require(is_sound, f"each side must be from {_SMALLEST_CELL} to {_LARGEST_CELL:.0f} metres, not {given!r}")
    return given


def _checked_kit(given: object) -> tuple[ModelSource | TilePiece, ...]:
    if not isinstance(given, list | tuple):
        raise EngineError(f"expected a list of models, not {given!r}")
    require(len(given) <= MAX_PIECES, f"it may have {MAX_PIECES} pieces, not {len(given)}")
    return tuple(piece if isinstance(piece, TilePiece) else MODEL.check(piece) for piece in given)


def _require_pieces(cells: Array | None, count: int) -> None:
    if cells is None or cells[:, PIECE].max(initial=-1) < count:
        return
    row = cells[cells[:, PIECE] >= count][0].tolist()
    choices = f"the kit's are numbered from 0 to {count - 1}" if count else "the kit is empty"
    raise EngineError(f"the cell {row} has the piece {row[PIECE]}, but {choices}")
