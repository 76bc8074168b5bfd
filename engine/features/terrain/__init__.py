"""Ground from a grid of heights. Physics makes it solid, and the renderer draws its chunks."""

from engine.features.terrain.heightfield import terrain_height
from engine.features.terrain.plugin import install
from engine.features.terrain.terrain import Terrain, TerrainPaint

__all__ = ["Terrain", "TerrainPaint", "install", "terrain_height"]
