"""Installing terrain."""

from engine import App
from engine.plugin import add_draws, add_solids, declare, declare_role

from .drawing import draw_terrains
from .solids import Terrains
from .terrain import Terrain, TerrainPaint


def install(app: App) -> None:
    declare(app.world, Terrain)
    declare(app.world, TerrainPaint, component=False)
    declare_role(app.world, Terrain, "ground")
    add_solids(app.world, Terrains())
    add_draws(app.world, draw_terrains)
