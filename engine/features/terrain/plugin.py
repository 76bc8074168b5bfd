"""Installing terrain."""

from engine.features.terrain.terrain import Terrain, TerrainPaint
from engine.plugin import Host, declare


def install(app: Host) -> None:
    declare(app.world, Terrain)
    declare(app.world, TerrainPaint, component=False)
