"""The Transform columns, as the kernels of physics take them."""

from engine import Transform, World
from engine.ecs.hierarchy.ancestors import Poses
from engine.ecs.tables import parents_by_row, table_of


def poses_in(world: World) -> Poses:
    """Every entity's local pose and parent, by row."""
    table = table_of(world, Transform)
    return Poses(table["position"], table["rotation"], table["scale"], parents_by_row(world))
