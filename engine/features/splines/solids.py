"""Offering roads' beds to terrain, their strips to Scatters, and their surfaces and fences' to physics."""

from collections.abc import Sequence

from engine import World
from engine.plugin import Clearing, Heightfield, Solids

from .components import Road, Spline
from .derived import clearings_of, with_road_beds


class RoadsAndFences(Solids):
    """Queries meet one only if it has a collider, and so through physics."""

    def reshape_ground(self, world: World, entity: int, heightfield: Heightfield) -> Heightfield:
        return with_road_beds(world, entity, heightfield)

    def clearings(self, world: World) -> Sequence[Clearing]:
        clearings: list[Clearing] = []
        for entity, (road, _) in world.query(Road, Spline):
            clearings += clearings_of(world, entity, road)
        return clearings
