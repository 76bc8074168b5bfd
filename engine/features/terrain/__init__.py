"""Ground from a grid of heights. Physics makes it solid, and the renderer draws its chunks.

- `terrain.py` has the component, and `heightfield.py` the shape that it stands for.
- `solids.py` offers that shape to physics, to Scenery and to the editor.
- `drawing.py` draws it, with the chunks that `quadtree.py` chooses and the meshes that `chunks.py` keeps.
"""

from .heightfield import terrain_height
from .plugin import install
from .terrain import Terrain, TerrainPaint

__all__ = ["Terrain", "TerrainPaint", "install", "terrain_height"]
