"""Joining, cell by cell, what play has done to a Tiles and what an edit to its scene has."""

import operator
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Protocol, TypeAlias, TypeVar

import numpy as np

from engine import ModelFile
from engine.kernels import Array, distinct
from engine.plugin import ModelSource

from .cells import PIECE, cells_of, keys_of, without
from .piece import TilePiece

_KitItem: TypeAlias = ModelSource | TilePiece
_Kit: TypeAlias = Sequence[_KitItem]
_Key = TypeVar("_Key")
_LOST = -1


class _TileFields(Protocol):
    """As much of a Tiles as is merged."""

    kit: _Kit
    cells: Array


def merged_kit_and_cells(loaded: _TileFields, played: _TileFields, edited: _TileFields) -> tuple[_Kit, Array]:
    """The edited cells, with those that play has placed, and without those that it has erased.

    Pieces are told by their models and settings, so the edit or play may have put the kit in another order.
    """
    kit = list(edited.kit)
    loaded_places = _places_in(edited.kit, loaded.kit)
    origins = _origins_of(played.kit, loaded.kit)
    played_places = []
    for index, piece in enumerate(played.kit):
        origin = origins.get(index)
        place = _LOST if origin is None else loaded_places[origin]
        if origin is not None and _has_same_model(loaded.kit[origin], piece):
            if place != _LOST:
                kit[place] = _with_played_settings(kit[place], loaded.kit[origin], piece)
        elif place != _LOST:  # Play has put another model in its place.
            kit[place] = piece
        else:
            place = len(kit)
            kit.append(piece)
        played_places.append(place)

    before = _renumbered_keys(loaded.cells, loaded_places)
    after = _renumbered_keys(played.cells, played_places)
    kept = without(keys_of(edited.cells), without(before, after))
    cells = cells_of(distinct(np.concatenate([kept, without(after, before)])))

    play_reordered = any(index != origin for index, origin in origins.items())
    edit_reordered = any(index != place for index, place in enumerate(loaded_places))
    if play_reordered and not edit_reordered:
        return _starting_with(played_places, kit, cells)
    return tuple(kit), cells


def _starting_with(first: list[int], kit: _Kit, cells: Array) -> tuple[_Kit, Array]:
    """The same pieces in the same cells, with some of them moved to the front of the kit."""
    order = list(dict.fromkeys([*first, *range(len(kit))]))
    new_places = np.argsort(order).tolist()
    return tuple(kit[place] for place in order), cells_of(_renumbered_keys(cells, new_places))


def _origins_of(played: _Kit, loaded: _Kit) -> dict[int, int]:
    """By index, the loaded piece that each played one is, or has replaced. One that play added has none."""
    places: dict[int, int] = {}
    for key_of in (_as_piece, _model_of):
        _match([key_of(item) for item in played], [key_of(item) for item in loaded], places)
    _match(played, loaded, places, _has_same_model)
    origins = {place: index for index, place in places.items()}
    for index in range(min(len(played), len(loaded))):
        if index not in origins and index not in places:
            origins[index] = index
    return origins


def _places_in(new: _Kit, old: _Kit) -> list[int]:
    """The index of each old piece in the new kit. One whose model was swapped for a new one keeps its own.

    The closest matches go first, since a kit may have one model twice, or two files of one name.
    """
    places: dict[int, int] = {}
    for key_of in (_as_piece, _model_of, _name_of):
        _match([key_of(item) for item in new], [key_of(item) for item in old], places)
    taken = set(places.values())
    new_models = [_model_of(item) for item in new]
    for index, item in enumerate(old):
        if index in places:
            continue
        if index < len(new) and index not in taken:
            places[index] = index
        elif _model_of(item) in new_models:  # The edit has made one piece of two.
            places[index] = new_models.index(_model_of(item))
    return [places.get(index, _LOST) for index in range(len(old))]


def _match(
    new: Sequence[_Key],
    old: Sequence[_Key],
    places: dict[int, int],
    are_equal: Callable[[_Key, _Key], bool] = operator.eq,
) -> None:
    """Give each old key that has no place yet that of an equal new one: its own index, or else the first."""
    taken = set(places.values())
    free = {index: key for index, key in enumerate(new) if index not in taken}
    for index, key in enumerate(old):
        if index not in places and index in free and are_equal(key, free[index]):
            places[index] = index
            del free[index]
    for index, key in enumerate(old):
        if index in places:
            continue
        if equals := [place for place, other in free.items() if are_equal(key, other)]:
            places[index] = equals[0]
            del free[equals[0]]


def _with_played_settings(edited: _KitItem, loaded: _KitItem, played: _KitItem) -> _KitItem:
    before = _as_piece(loaded)
    after = _as_piece(played)
    if after.solid != before.solid:
        edited = replace(_as_piece(edited), solid=after.solid)
    if after.shadows != before.shadows:
        edited = replace(_as_piece(edited), shadows=after.shadows)
    return edited


def _has_same_model(loaded: _KitItem, played: _KitItem) -> bool:
    """Once a patch has removed a file, a save may find it elsewhere, as in the game's earlier folder."""
    if _name_of(loaded) != _name_of(played):
        return False
    file = _file_of(loaded)
    return file is None or file == _file_of(played) or not os.path.exists(file)


def _as_piece(item: _KitItem) -> TilePiece:
    return item if isinstance(item, TilePiece) else TilePiece(item)


def _model_of(item: _KitItem) -> ModelSource:
    return item.model if isinstance(item, TilePiece) else item


def _file_of(item: _KitItem) -> PurePath | None:
    model = _model_of(item)
    file = model.file if isinstance(model, ModelFile) else model
    return PurePath(file) if isinstance(file, str | os.PathLike) else None


def _name_of(item: _KitItem) -> object:
    """It leaves the folder out, since a patch may have moved the file."""
    model = _model_of(item)
    file = _file_of(item)
    if file is None:
        return model
    return file.name, model.node if isinstance(model, ModelFile) else None


def _renumbered_keys(cells: Array, places: list[int]) -> Array:
    renumbered = cells.copy()
    renumbered[:, PIECE] = np.array(places, np.int32)[cells[:, PIECE]]
    return distinct(keys_of(renumbered[renumbered[:, PIECE] != _LOST]))
