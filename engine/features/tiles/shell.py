"""The surface around all the pieces of a Tiles, with no faces left where boxes meet."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TypeAlias

import numpy as np

from engine import Model
from engine.kernels import V3, Array, distinct, linear
from engine.plugin import Triangles, primitives

from .cells import PIECE, PLACE, TURN, changed_cells, checked_cells
from .faces import outer_faces
from .forms import PieceForm, form_of
from .placing import turn_matrices
from .stitching import stitched

_UNITS_PER_METRE = 10_000
_CHUNK_CELLS = 16
"""Faces are found in cubes with so many cells on a side, and an edit renews only those that it touches."""

_Chunk: TypeAlias = tuple[int, ...]


class ShellBuilder:
    """Makes the surfaces of one kit, and remembers the last, so that the next costs less.

    A surface depends only on its cells, and not on those that came before.
    """

    def __init__(self, models: Sequence[Model], solids: Sequence[str], size: V3) -> None:
        self._models = models
        self._solids = solids
        self._size = np.array(size)
        self._chunk_size = _in_units(self._size * _CHUNK_CELLS)
        self._first_border = _in_units(self._size / -2)
        self._forms: dict[tuple[int, int], PieceForm] = {}
        """By piece and turn."""
        self._reach = 0
        """How many cells from its own any box of those forms may be."""
        self._cells = checked_cells([])
        self._faces: dict[_Chunk, Array] = {}

    def build(self, cells: Array) -> Triangles:
        self._renew_faces(cells)
        rectangles = np.concatenate(
            [np.zeros((0, 4, 3), np.int64), *(self._faces[chunk] for chunk in sorted(self._faces))]
        )
        parts = [stitched(rectangles), *(self._loose_triangles(cells, closed) for closed in (True, False))]
        first_points = np.cumsum([0, *(len(points) for points, _ in parts[:-1])])
        indices = [triangles + first for (_, triangles), first in zip(parts, first_points, strict=True)]
        behind = np.array([Triangles.INSIDE, Triangles.INSIDE, Triangles.OPEN], np.uint8)
        return Triangles(
            np.vstack([points for points, _ in parts]) / _UNITS_PER_METRE,
            np.vstack(indices).astype(np.int32),
            behind.repeat([len(triangles) for triangles in indices]),
        )

    def _renew_faces(self, cells: Array) -> None:
        faces = dict(self._faces)
        for chunk in self._chunks_touched(self._boxes_of(changed_cells(self._cells, cells))):
            low = self._first_border + self._chunk_size * chunk
            boxes = self._boxes_of(self._cells_near(cells, chunk))
            faces[chunk] = outer_faces(boxes, np.array([low, low + self._chunk_size]))
        self._faces = {chunk: found for chunk, found in faces.items() if len(found)}
        self._cells = cells

    def _chunks_touched(self, boxes: Array) -> set[_Chunk]:
        ranges = (boxes + np.array([[-1], [0]]) - self._first_border) // self._chunk_size
        chunks: set[_Chunk] = set()
        for x0, y0, z0, x1, y1, z1 in set(map(tuple, ranges.reshape(-1, 6).tolist())):
            chunks.update(product(range(x0, x1 + 1), range(y0, y1 + 1), range(z0, z1 + 1)))
        return chunks

    def _cells_near(self, cells: Array, chunk: _Chunk) -> Array:
        low = np.array(chunk) * _CHUNK_CELLS - self._reach
        high = low + _CHUNK_CELLS + 2 * self._reach
        start, stop = cells[:, 0].searchsorted(np.array([low[0], high[0]], cells.dtype))
        places = cells[start:stop, PLACE]
        near: Array = cells[start:stop][((places >= low) & (places < high)).all(axis=1)]
        return near

    def _boxes_of(self, cells: Array) -> Array:
        boxes = [np.zeros((0, 2, 3))]
        for form, origins in self._grouped(cells):
            boxes.append((form.boxes + origins[:, None, None]).reshape(-1, 2, 3))
        return _in_units(np.concatenate(boxes))

    def _loose_triangles(self, cells: Array, are_closed: bool) -> tuple[Array, Array]:
        """The points and the indices of all that is not boxes, of the closed pieces or of the others."""
        is_loose = np.zeros(len(self._models), bool)
        for (piece, _), form in self._forms.items():
            is_loose[piece] |= len(form.triangles) > 0 and form.is_closed == are_closed
        corners = [np.zeros((0, 3))]
        for form, origins in self._grouped(cells[is_loose[cells[:, PIECE]]]):
            corners.append((form.triangles + origins[:, None, None]).reshape(-1, 3))
        points, indices = _welded(_in_units(np.concatenate(corners)))
        return points, _without_back_to_back(indices.reshape(-1, 3))

    def _grouped(self, cells: Array) -> Iterator[tuple[PieceForm, Array]]:
        """Each turned form, with the origins of the cells that have it."""
        kinds = cells[:, PIECE] * 360 + cells[:, TURN]
        for kind in distinct(kinds).tolist():
            yield self._form(*divmod(kind, 360)), cells[kinds == kind, PLACE] * self._size

    def _form(self, piece: int, degrees: int) -> PieceForm:
        if (piece, degrees) not in self._forms:
            x, y, z = self._size.tolist()
            cell = (z, y, x) if degrees % 180 == 90 else (x, y, z)
            form = _turned(form_of(self._models[piece], self._solids[piece], cell), degrees)
            self._reach = max(self._reach, int((abs(form.boxes) / self._size).max(initial=0)) + 2)
            self._forms[piece, degrees] = form
        return self._forms[piece, degrees]


def _in_units(metres: Array) -> Array:
    units: Array = np.rint(metres * _UNITS_PER_METRE).astype(np.int64)
    return units


def _turned(form: PieceForm, degrees: int) -> PieceForm:
    """Boxes must lie along the grid, so at any other angle they become triangles."""
    boxes, triangles, is_closed = form
    if degrees % 90:
        cube = primitives.cube()
        shares = cube.positions[cube.indices] + 0.5
        sides = [low + shares * (high - low) for low, high in boxes]
        triangles = np.concatenate([triangles, *sides])
        boxes = boxes[:0]
    turn = turn_matrices()[degrees, :3]
    boxes = linear.matmul(boxes.reshape(-1, 3), turn).reshape(-1, 2, 3)
    triangles = linear.matmul(triangles.reshape(-1, 3), turn).reshape(-1, 3, 3)
    return PieceForm(np.sort(boxes, axis=1), triangles, is_closed)


def _welded(rows: Array) -> tuple[Array, Array]:
    """The distinct rows, and the index of each row among those."""
    order = np.lexsort(rows.T)
    is_new = np.ones(len(rows), bool)
    is_new[1:] = (rows[order[1:]] != rows[order[:-1]]).any(axis=1)
    indices = np.empty(len(rows), np.int64)
    indices[order] = is_new.cumsum() - 1
    return rows[order[is_new]], indices


def _without_back_to_back(triangles: Array) -> Array:
    """Leave out the sides with which two pieces touch, as ramps in a row do, and any that have no area."""
    first, second, third = triangles.T
    windings = np.sign(second - first) * np.sign(third - second) * np.sign(third - first)
    _, twins = _welded(np.sort(triangles, axis=1))
    is_hidden = np.bincount(twins, windings)[twins] == 0
    outer: Array = triangles[~is_hidden]
    return outer
