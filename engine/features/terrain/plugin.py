"""Installing terrain."""

from engine import App
from engine.ecs.spatial.roles import declare_role
from engine.ecs.spatial.solids import add_solids
from engine.plugin import add_draws, declare

from .drawing import draw_terrains
from .solids import Terrains
from .terrain import Terrain, TerrainPaint


def install(app: App) -> None:
    declare(app.world, Terrain)
    declare(app.world, TerrainPaint, component=False)
    declare_role(app.world, Terrain, "ground")
    add_solids(app.world, Terrains())
    add_draws(app.world, draw_terrains)
