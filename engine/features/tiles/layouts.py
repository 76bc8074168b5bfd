"""What is worked out from each Tiles, and kept until that changes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine import EngineError, Model, World
from engine.kernels import V3, distinct
from engine.plugin import (
    EntityBatches,
    ModelBatch,
    Shell,
    Solids,
    Triangles,
    asset_reloads,
    describe,
    resolve_model,
    service,
)

from .cells import PIECE, changed_cells
from .piece import TilePiece
from .placing import matrices_of, with_neighbours_together
from .tiles import Tiles

if TYPE_CHECKING:
    from .shell import ShellBuilder


class _TileLayout(Shell):
    """One state of a Tiles. Its batches and its surface are made when they are first asked for."""

    renews_navigation = True

    def __init__(self, tiles: Tiles, earlier: "_TileLayout | None") -> None:
        self.cells = tiles.cells
        self.size: V3 = tiles.cell
        self.kit = tiles.kit
        self.pieces = [each if isinstance(each, TilePiece) else TilePiece(each) for each in tiles.kit]
        self.models: list[Model] = [resolve_model(piece.model) for piece in self.pieces]
        self._reloads = asset_reloads()
        """As of when `models` were last known to be the latest."""
        self._unchanged_batches: dict[int, ModelBatch] = {}
        self._shell_builder: ShellBuilder | None = None
        if earlier and earlier.has_kit_of(tiles):
            self._shell_builder = earlier._shell_builder
            changed = set(changed_cells(earlier.cells, self.cells)[:, PIECE].tolist())
            for piece, batch in earlier._unchanged_batches.items():
                if piece not in changed:
                    self._unchanged_batches[piece] = batch

    def has_kit_of(self, tiles: Tiles) -> bool:
        """Whether the size of a cell is the same too, and no model has been loaded again."""
        if tiles.kit != self.kit or tiles.cell != self.size:
            return False
        reloads = asset_reloads()
        if reloads != self._reloads and [resolve_model(piece.model) for piece in self.pieces] != self.models:
            return False
        self._reloads = reloads
        return True

    def shows(self, tiles: Tiles) -> bool:
        if tiles.cells is not self.cells:
            tiles.cells.flags.writeable = False  # A restore or a load may have put a writable copy there.
            if not np.array_equal(tiles.cells, self.cells):
                return False
            self.cells = tiles.cells
        return self.has_kit_of(tiles)

    @cached_property
    def batches(self) -> tuple[ModelBatch, ...]:
        """One for each piece that is in use."""
        batches = self._unchanged_batches
        pieces = self.cells[:, PIECE]
        for index in distinct(pieces).tolist():
            if index not in batches:
                matrices = matrices_of(with_neighbours_together(self.cells[pieces == index]), self.size)
                batches[index] = ModelBatch(self.models[index], matrices, self.pieces[index].shadows)
        return tuple(batches[index] for index in sorted(batches))

    def make_triangles(self) -> Triangles:
        from .shell import ShellBuilder

        if self._shell_builder is None:
            self._shell_builder = ShellBuilder(self.models, [piece.solid for piece in self.pieces], self.size)
        return self._shell_builder.build(self.cells)


class _TileLayouts:
    """A service that holds each Tiles' latest layout."""

    def __init__(self) -> None:
        self._by_entity: dict[int, _TileLayout] = {}

    def current(self, world: World) -> dict[int, _TileLayout]:
        """Each is the same object until that Tiles changes, also through a restore."""
        layouts = {}
        for entity, (tiles,) in world.query(Tiles):
            layout = self._by_entity.get(entity)
            try:
                if layout is None or not layout.shows(tiles):
                    layout = _TileLayout(tiles, layout)
            except EngineError as error:
                raise EngineError(f"the Tiles of {describe(world, entity)}: {error}") from None
            layouts[entity] = layout
        self._by_entity = layouts
        return layouts


def tile_batches(world: World) -> Sequence[EntityBatches]:
    """What the renderer is to draw."""
    layouts = service(world, _TileLayouts).current(world)
    return [
        EntityBatches(entity, layouts[entity].batches, tiles.layer, tiles.shadows)
        for entity, (tiles,) in world.query(Tiles)
        if tiles.visible
    ]


class SolidTiles(Solids):
    """Queries meet a Tiles only if it has a collider, and so through physics."""

    shaped_by = (Tiles,)

    def shells(self, world: World) -> Mapping[int, Shell]:
        return service(world, _TileLayouts).current(world)
