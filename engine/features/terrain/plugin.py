"""Installing terrain."""

from engine import App, Draws
from engine.plugin import add_draws, add_solids, declare, declare_role

from .drawing import draw_terrains
from .scatter import Scatter
from .solids import Terrains
from .terrain import Terrain, TerrainPaint


def install(app: App) -> None:
    declare(app.world, Terrain)
    declare(app.world, Scatter)
    declare(app.world, TerrainPaint, component=False)
    declare_role(app.world, Terrain, "ground")
    add_solids(app.world, Terrains())
    add_draws(app.world, draw_terrains)
    add_draws(app.world, _draw_any_scatters)


def _draw_any_scatters(draws: Draws) -> None:
    """A game that has none doesn't import their code."""
    if draws.world.query(Scatter):
        from .scatter_drawing import draw_scatters

        draw_scatters(draws)
