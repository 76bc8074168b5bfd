"""Installing terrain."""

from engine import App
from engine.features.terrain.drawing import draw_terrains
from engine.features.terrain.terrain import Terrain, TerrainPaint
from engine.plugin import add_draws, declare


def install(app: App) -> None:
    declare(app.world, Terrain)
    declare(app.world, TerrainPaint, component=False)
    add_draws(app.world, draw_terrains)
