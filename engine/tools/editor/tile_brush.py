"""What strokes of the tile tool do to a Tiles' cells. Nothing here knows of the window."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from engine import TilePiece, Tiles
from engine.assets.loading import ModelSource, resolve_model
from engine.errors import require
from engine.features.tiles import (
    PIECE,
    TURN,
    TileCell,
    cells_of,
    checked_cells,
    keys_of,
    matrices_of,
    without,
)
from engine.graphics.components.mesh import box_corners
from engine.maths.vec import Array

Square: TypeAlias = tuple[int, int]
"""The x and the z of a cell."""
KitItem: TypeAlias = ModelSource | TilePiece

_MOST_SQUARES = 100_000
_SAME_PLACE = 0.4
"""Two pieces stand in the same place if their boxes share this much of all that they fill."""
_LEAST_THICKNESS = 0.1
"""For that, a box is at least this share of a cell on each side."""
_THICKEST_WALL = 0.5
"""As a share of a cell. A thicker piece, such as a tree, may reach into its neighbours."""
_OUTWARD: tuple[Square, ...] = ((0, -1), (-1, 0), (0, 1), (1, 0))
"""Where each quarter turn takes a cell's -Z edge."""


class TileHit(NamedTuple):
    """A placed piece along a ray."""

    cell: TileCell
    corners: Array
    """Those of its box, in the entity's space."""


def model_of(piece: KitItem) -> ModelSource:
    return piece.model if isinstance(piece, TilePiece) else piece


def piece_bounds(piece: KitItem) -> Array:
    return resolve_model(model_of(piece)).bounds


def line_between(start: Square, end: Square) -> list[Square]:
    """With no gaps, however far the pointer has jumped."""
    steps = max(abs(end[0] - start[0]), abs(end[1] - start[1]))
    points = np.linspace(start, end, steps + 1).round().astype(int)
    return [(x, z) for x, z in points.tolist()]


def rectangle_between(start: Square, end: Square) -> list[Square]:
    xs, zs = (range(min(pair), max(pair) + 1) for pair in zip(start, end, strict=True))
    require(len(xs) * len(zs) <= _MOST_SQUARES, f"a rectangle may have {_MOST_SQUARES:,} cells")
    return [(x, z) for x in xs for z in zs]


def walls_around(tiles: Tiles, squares: Sequence[Square], storey: int, piece: int) -> Iterator[TileCell]:
    """The piece on each outer edge of some squares, turned from whichever edge it was modelled on."""
    x, _, z = (piece_bounds(tiles.kit[piece]).mean(axis=0) / tiles.cell).tolist()
    own_edge = max(range(4), key=lambda edge: round(_OUTWARD[edge][0] * x + _OUTWARD[edge][1] * z, 2))
    inside = set(squares)
    for x, z in squares:
        for edge, (east, south) in enumerate(_OUTWARD):
            if (x + east, z + south) not in inside:
                yield TileCell(x, storey, z, piece, (edge - own_edge) % 4 * 90)


def painted(tiles: Tiles, cells: Array, new: Iterable[TileCell]) -> Array:
    """`cells` with these too. Each replaces what stood in its place, as one floor does another."""
    added = checked_cells(list(new))
    cells = erased(cells, cells[_is_on_shared_edge(tiles, cells, added)])
    rivals = cells[np.isin(_places_of(cells), _places_of(added))]
    is_replaced = np.zeros(len(rivals), bool)
    rival_boxes = _boxes_of(tiles, rivals)
    for piece, degrees in {(row[PIECE], row[TURN]) for row in added.tolist()}:
        alike = added[(added[:, PIECE] == piece) & (added[:, TURN] == degrees)]
        overlaps = _overlaps(rival_boxes, _boxes_of(tiles, alike[:1])[0])
        is_replaced |= (overlaps > _SAME_PLACE) & np.isin(_places_of(rivals), _places_of(alike))
    return checked_cells(np.vstack([erased(cells, rivals[is_replaced]), added]))


def on_free_edges(tiles: Tiles, cells: Array, walls: Iterable[TileCell]) -> list[TileCell]:
    """Those of the walls whose edge doesn't have a wall or a door already, from the room next door."""
    wanted = checked_cells(list(walls))
    return [TileCell(*row) for row in wanted[~_is_on_shared_edge(tiles, wanted, cells)].tolist()]


def _is_on_shared_edge(tiles: Tiles, cells: Array, others: Array) -> Array:
    """For each of `cells`, whether one of `others` fills its place from the next cell, as two walls can.

    The boxes have their true thickness, since walls that only stand back to back are both wanted.
    """
    is_shared = np.zeros(len(cells), bool)
    places = _places_of(cells)
    for piece, degrees in {(row[PIECE], row[TURN]) for row in others.tolist()}:
        alike = others[(others[:, PIECE] == piece) & (others[:, TURN] == degrees)]
        (box,) = _boxes_of(tiles, alike[:1], thickness=0)
        for east, south in _OUTWARD:
            step = np.array([east, 0, south, 0, 0])
            shift = step[:3] * tiles.cell
            axis = 0 if east else 2
            is_thin = box[1, axis] - box[0, axis] < _THICKEST_WALL * tiles.cell[axis]
            if is_thin and math.prod(box[1] - box[0]) > 0:
                (beside,) = np.isin(places, _places_of(alike + step)).nonzero()
                boxes = _boxes_of(tiles, cells[beside], thickness=0) + shift
                is_shared[beside] |= _overlaps(boxes, box) > _SAME_PLACE
    return is_shared


def erased(cells: Array, unwanted: Array | Sequence[TileCell]) -> Array:
    return cells_of(without(keys_of(cells), keys_of(checked_cells(unwanted))))


def cleared(cells: Array, start: Square, end: Square, storey: int) -> Array:
    """`cells` with nothing in a rectangle of one storey."""
    squares = cells[:, 0:3:2]
    is_inside = ((squares >= np.minimum(start, end)) & (squares <= np.maximum(start, end))).all(axis=1)
    return erased(cells, cells[is_inside & (cells[:, 1] == storey)])


def without_piece(cells: Array, piece: int) -> Array:
    """The cells for a kit that has lost this piece."""
    kept: Array = cells[cells[:, PIECE] != piece]
    kept[:, PIECE] -= kept[:, PIECE] > piece
    return kept


class StoreyBoxes:
    """The boxes of the pieces on one storey, for finding which is under the pointer."""

    def __init__(self, tiles: Tiles, storey: int) -> None:
        self._cells = tiles.cells[tiles.cells[:, 1] == storey]
        self._boxes = _boxes_of(tiles, self._cells, thickness=0.01) + self._cells[:, None, :3] * tiles.cell

    def first_along(self, origin: Array, direction: Array) -> TileHit | None:
        """The ray is in the entity's space."""
        with np.errstate(all="ignore"):
            distances = (self._boxes - origin) / direction
        enters = np.fmin(distances[:, 0], distances[:, 1]).max(axis=1)
        leaves = np.fmax(distances[:, 0], distances[:, 1]).min(axis=1)
        (met,) = ((enters <= leaves) & (leaves > 0)).nonzero()
        if not len(met):
            return None
        nearest = met[enters[met].argmin()]
        return TileHit(TileCell(*self._cells[nearest].tolist()), box_corners(self._boxes[nearest]))


def _places_of(cells: Array) -> Array:
    """One number for each cell's x, y and z."""
    return keys_of(cells * np.array([1, 1, 1, 0, 0]))


def _boxes_of(tiles: Tiles, cells: Array, thickness: float = _LEAST_THICKNESS) -> Array:
    """The lowest and the highest corner of each piece as it is turned, from its cell's origin."""
    bounds = np.array([piece_bounds(piece) for piece in tiles.kit]).reshape(-1, 2, 3)[cells[:, PIECE]]
    turns = matrices_of(cells, tiles.cell)[:, :3]
    middles = np.einsum("ni,nij->nj", bounds.mean(axis=1), turns)
    sizes = np.einsum("ni,nij->nj", bounds[:, 1] - bounds[:, 0], abs(turns))
    reaches = np.maximum(sizes, thickness * np.array(tiles.cell)) / 2
    return np.stack([middles - reaches, middles + reaches], axis=1)


def _overlaps(boxes: Array, other: Array) -> Array:
    """What each box shares with another, as a share of what the two fill."""
    shared = (np.minimum(boxes[:, 1], other[1]) - np.maximum(boxes[:, 0], other[0])).clip(0).prod(axis=1)
    both = (boxes[:, 1] - boxes[:, 0]).prod(axis=1) + math.prod(other[1] - other[0])
    overlaps: Array = shared / (both - shared)
    return overlaps
