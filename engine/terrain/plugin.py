"""Installing terrain."""

from engine.plugin import Host, declare
from engine.terrain.terrain import Terrain, TerrainPaint


def install(app: Host) -> None:
    declare(app.world, Terrain)
    declare(app.world, TerrainPaint, component=False)
