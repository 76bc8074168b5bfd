"""Installing tiles."""

from engine import App
from engine.plugin import add_batches, add_solids, declare

from .layouts import SolidTiles, tile_batches
from .piece import TilePiece
from .tiles import Tiles


def install(app: App) -> None:
    declare(app.world, Tiles)
    declare(app.world, TilePiece, component=False)
    add_batches(app.world, tile_batches)
    add_solids(app.world, SolidTiles())
