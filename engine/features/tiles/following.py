"""Joining, cell by cell, what play has done to a Tiles and what an edit to its scene has."""

import os
from collections.abc import Sequence
from pathlib import PurePath
from typing import Protocol, TypeAlias

import numpy as np

from engine import ModelFile
from engine.kernels import Array, distinct
from engine.plugin import ModelSource

from .cells import PIECE, cells_of, keys_of, without
from .piece import TilePiece

_Kit: TypeAlias = Sequence[ModelSource | TilePiece]
_LOST = -1


class _TileFields(Protocol):
    """As much of a Tiles as is merged."""

    kit: _Kit
    cells: Array


def merged_kit_and_cells(loaded: _TileFields, played: _TileFields, edited: _TileFields) -> tuple[_Kit, Array]:
    """The edited cells, with those that play has placed, and without those that it has erased.

    Pieces are told by their models, so the edit may have put its kit in another order.
    """
    kit = list(edited.kit)
    loaded_places = _places_in(edited.kit, loaded.kit)
    played_places = []
    for index, piece in enumerate(played.kit):
        was_loaded = index < len(loaded.kit)
        if was_loaded and _name_of(piece) == _name_of(loaded.kit[index]):
            played_places.append(loaded_places[index])
        elif was_loaded and loaded_places[index] != _LOST:  # Play has put another model in its place.
            kit[loaded_places[index]] = piece
            played_places.append(loaded_places[index])
        else:
            played_places.append(len(kit))
            kit.append(piece)

    before = _renumbered_keys(loaded.cells, loaded_places)
    after = _renumbered_keys(played.cells, played_places)
    kept = without(keys_of(edited.cells), without(before, after))
    return tuple(kit), cells_of(distinct(np.concatenate([kept, without(after, before)])))


def _places_in(new: _Kit, old: _Kit) -> list[int]:
    """The index of each old piece in the new kit. One whose model was swapped for a new one keeps its own."""
    new_names = [_name_of(piece) for piece in new]
    old_names = [_name_of(piece) for piece in old]
    places = []
    for index, name in enumerate(old_names):
        name_there = new_names[index] if index < len(new) else None
        if name_there != name and name in new_names:
            places.append(new_names.index(name))
        elif name_there == name or (name_there is not None and name_there not in old_names):
            places.append(index)
        else:
            places.append(_LOST)
    return places


def _name_of(piece: ModelSource | TilePiece) -> object:
    """It leaves the folder out, since the game may have been moved."""
    if isinstance(piece, TilePiece):
        return _name_of(piece.model)
    if isinstance(piece, ModelFile):
        return _name_of(piece.file), piece.node
    return PurePath(piece).name if isinstance(piece, str | os.PathLike) else piece


def _renumbered_keys(cells: Array, places: list[int]) -> Array:
    renumbered = cells.copy()
    renumbered[:, PIECE] = np.array(places, np.int32)[cells[:, PIECE]]
    return distinct(keys_of(renumbered[renumbered[:, PIECE] != _LOST]))
