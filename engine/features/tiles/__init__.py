"""Levels made of a kit's pieces on a grid. The renderer draws them, and physics makes them solid.

- `tiles.py` has the component, `piece.py` an item of its kit, and `cells.py` the sorted array that it keeps.
  `placing.py` turns cells into matrices. The editor's brushes use those two as well.
- `following.py` joins what play has changed with what a later edit of the scene has.
- `layouts.py` keeps what is worked out from each Tiles, and offers it to the renderer and to physics.
- `forms.py` finds the solid form of one piece, and `shell.py` the surface around all of them.
  That is made of the rectangles of `faces.py`, which `stitching.py` turns into triangles.
"""

from .cells import PIECE, TURN, TileCell, cells_of, checked_cells, keys_of, without
from .piece import TilePiece
from .placing import matrices_of
from .plugin import install
from .tiles import Tiles

__all__ = [
    "PIECE",
    "TURN",
    "TileCell",
    "TilePiece",
    "Tiles",
    "cells_of",
    "checked_cells",
    "install",
    "keys_of",
    "matrices_of",
    "without",
]
