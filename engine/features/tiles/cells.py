"""The cells of a Tiles: a read-only array, with a row for each piece that is placed, in order."""

import re
from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from engine import EngineError
from engine.kernels import Array, distinct
from engine.plugin import Kind, require

MAX_PIECES = 1024
_MAX_ACROSS = 32767
_MAX_STOREY = 1023
_DEGREES = re.compile(r"\s*([-+]?\d+)(?:\.0*)?\s*(?:deg|°)\s*", re.IGNORECASE)
_EXAMPLE = "a cell is [x, y, z, piece, degrees], such as [1, 0, -2, 0, 90]"


class TileCell(NamedTuple):
    """One row."""

    x: int
    y: int
    z: int
    piece: int
    degrees: int


PLACE = slice(0, 3)
PIECE = TileCell._fields.index("piece")
TURN = TileCell._fields.index("degrees")
_WIDTH = len(TileCell._fields)
_LOWEST = np.array([-_MAX_ACROSS, -_MAX_STOREY, -_MAX_ACROSS, 0, 0])
_HIGHEST = np.array([_MAX_ACROSS, _MAX_STOREY, _MAX_ACROSS, MAX_PIECES - 1, 359])
_SPANS = tuple((_HIGHEST - _LOWEST + 1).tolist())


def checked_cell(given: object) -> TileCell:
    """Its degrees may be left out, and end up from 0 to 359."""
    if isinstance(given, np.ndarray):
        given = given.tolist()
    if not isinstance(given, list | tuple) or len(given) not in (_WIDTH - 1, _WIDTH):
        raise EngineError(f"{_EXAMPLE}, not {given!r}")
    x, y, z, piece, degrees = (*given, 0)[:_WIDTH]
    if isinstance(degrees, str) and (spelt := _DEGREES.fullmatch(degrees)):
        degrees = int(spelt[1])
    if not (type(x) is type(y) is type(z) is type(piece) is type(degrees) is int):
        x, y, z, piece, degrees = map(_whole_number, TileCell._fields, (x, y, z, piece, degrees))
    if abs(x) > _MAX_ACROSS or abs(z) > _MAX_ACROSS or abs(y) > _MAX_STOREY:
        raise EngineError(f"{list(given)} is too far out: x and z reach {_MAX_ACROSS}, and y {_MAX_STOREY}")
    if not 0 <= piece < MAX_PIECES:
        raise EngineError(f"{list(given)} has the piece {piece}, but that is a place in the kit, from 0")
    return TileCell(x, y, z, piece, degrees % 360)


def _whole_number(name: str, value: object) -> int:
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return int(value)
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    raise EngineError(f"a cell's {name} must be a whole number, not {value!r}; {_EXAMPLE}")


def checked_cells(given: object) -> Array:
    """Any rows as such an array. One that is given twice counts once."""
    if isinstance(given, np.ndarray) and _are_sound_rows(given):
        return cells_of(distinct(keys_of(given)))
    is_collection = isinstance(given, list | tuple | set) or (isinstance(given, np.ndarray) and given.ndim)
    require(is_collection, f"expected a list of cells, not {given!r}")
    assert isinstance(given, list | tuple | set | np.ndarray)
    rows = [row if type(row) is TileCell else checked_cell(row) for row in given]
    cells = np.array(rows, np.int64).reshape(-1, _WIDTH)
    if not _are_sound_rows(cells):  # Anyone can make a TileCell, and its key would name another cell.
        cells = np.array([checked_cell(row) for row in rows], np.int64)
    return cells_of(distinct(keys_of(cells)))


def _are_sound_rows(array: Array) -> bool:
    if array.shape[1:] != (_WIDTH,) or array.dtype.kind != "i":
        return False
    return bool(((array >= _LOWEST) & (array <= _HIGHEST)).all())


def keys_of(cells: Array) -> Array:
    """One number for each row, which sorts as the rows do."""
    keys = np.zeros(len(cells), np.int64)
    for column, span in enumerate(_SPANS):
        keys *= span
        keys += cells[:, column]
        keys -= _LOWEST[column]
    return keys


def cells_of(keys: Array) -> Array:
    """The reverse of `keys_of`."""
    cells = np.empty((len(keys), _WIDTH), np.int32)
    for column in reversed(range(_WIDTH)):
        keys, digits = np.divmod(keys, _SPANS[column])
        cells[:, column] = digits + _LOWEST[column]
    cells.flags.writeable = False
    return cells


def without(keys: Array, others: Array) -> Array:
    """The keys that are not among some others, which are sorted."""
    if not len(others):
        return keys
    remaining: Array = keys[others.take(others.searchsorted(keys), mode="clip") != keys]
    return remaining


def changed_cells(old: Array, new: Array) -> Array:
    """The rows that only one of two arrays has. Their common ends are passed over quickly."""
    shortest = min(len(old), len(new))
    first = _count_alike(old[:shortest], new[:shortest])
    rest = shortest - first
    last = _count_alike(old[len(old) - rest :], new[len(new) - rest :], from_end=True)
    old_keys = keys_of(old[first : len(old) - last])
    new_keys = keys_of(new[first : len(new) - last])
    return cells_of(np.concatenate([without(old_keys, new_keys), without(new_keys, old_keys)]))


def _count_alike(one: Array, other: Array, *, from_end: bool = False) -> int:
    differs = (one != other).ravel()
    if not differs.any():
        return len(one)
    return int((differs[::-1] if from_end else differs).argmax()) // _WIDTH


_SCHEMA = {
    "type": "array",
    "items": {"type": "array", "items": {"type": ["integer", "string"]}, "minItems": 4, "maxItems": 5},
}
_CELLS = Kind("cells", checked_cells, object, schema=_SCHEMA, check_item=checked_cell)
Cells: TypeAlias = Annotated[Any, _CELLS]
"""A field that takes any rows, and gives back an array. No static type says both."""
