"""The poses and teleports of all entities, as arrays for a plugin's kernels. Get them anew in each tick."""

from typing import NamedTuple

from engine.compiler.runtime.arrays import Bytes, Longs
from engine.ecs.base_world import BaseWorld
from engine.ecs.hierarchy.ancestors import Poses, poses_of
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import Table


class Teleports(NamedTuple):
    """What `world.teleport` records about each entity, by row."""

    counts: Longs
    """How often the entity itself has been teleported. `teleport_count` adds those of its ancestors."""
    interpolates: Bytes
    """Whether frames blend its last two poses. Set it to False to show a jump in this tick with no smear."""


def poses_by_row(world: BaseWorld) -> Poses:
    """Every entity's local pose and parent. A kernel may write the poses, but not the parents."""
    return poses_of(world._store.column_table_of[Transform])


def teleports_by_row(world: BaseWorld) -> Teleports:
    """Every entity's teleports. A kernel teleports one by raising its count and clearing `interpolates`."""
    return world._store.column_table_of[Transform].cached(_teleports_of)


def _teleports_of(transforms: Table) -> Teleports:
    return Teleports(transforms["_jumps"], transforms["interpolates"])
