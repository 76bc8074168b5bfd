"""Ground from a grid of heights. Physics makes it solid, and the renderer draws its chunks."""

from .heightfield import terrain_height
from .plugin import install
from .terrain import Terrain, TerrainPaint

__all__ = ["Terrain", "TerrainPaint", "install", "terrain_height"]
