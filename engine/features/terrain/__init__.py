"""Ground from a grid of heights. Physics makes it solid, and the renderer draws its chunks.

- `terrain.py` has the component, and `heightfield.py` the shape that it stands for.
- `solids.py` offers that shape to physics, to Scenery and to the editor.
- `drawing.py` draws it, with the chunks that `quadtree.py` chooses and the meshes that `chunks.py` keeps.
  `materials.py` paints them, and `baked_paint.py` does so for a bake of light.
- `scatter.py` has the Scatter component. `placing.py` says where its copies stand, `patches.py` keeps them,
  `scatter_drawing.py` draws them, `scatter_shells.py` makes them solid, and `copies.py`
  gives them to a game.
"""

from .copies import scatter_matrices
from .heightfield import terrain_height, unscaled_heights
from .plugin import install
from .scatter import Scatter, terrain_of
from .terrain import MASK_CHANNELS, MAX_PAINTS, MaskChannel, Terrain, TerrainPaint

__all__ = [
    "MASK_CHANNELS",
    "MAX_PAINTS",
    "MaskChannel",
    "Scatter",
    "Terrain",
    "TerrainPaint",
    "install",
    "scatter_matrices",
    "terrain_height",
    "terrain_of",
    "unscaled_heights",
]
