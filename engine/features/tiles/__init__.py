"""Levels made of a kit's pieces on a grid. The renderer draws them, and physics makes them solid.

- `tiles.py` has the component, and `cells.py` the sorted array that it keeps.
- `following.py` joins what play has changed with what a later edit of the scene has.
- `layouts.py` keeps what is worked out from each Tiles, and offers it to the renderer and to physics.
- `forms.py` finds the solid form of one piece, and `shell.py` the surface around all of them.
  That is made of the rectangles of `faces.py`, which `stitching.py` turns into triangles.
"""

from .plugin import install
from .tiles import TilePiece, Tiles

__all__ = ["TilePiece", "Tiles", "install"]
