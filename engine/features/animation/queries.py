"""Questions about a posed model."""

from typing import TYPE_CHECKING

import numpy as np

from engine.assets.geometry import Geometry
from engine.ecs.base_world import column_table
from engine.ecs.tables import members, rows_of
from engine.ecs.world import World
from engine.features.animation.animator import Animator
from engine.graphics.components.mesh import Mesh
from engine.maths import linear
from engine.maths.vec import Array

if TYPE_CHECKING:
    from engine.features.animation.batches import RigBatch


def node_matrix(world: World, entity: int, node: str | int) -> Array:
    """The 4x4 matrix in world space of a joint or other node of the entity's Mesh, true now.

    `node` is its name in the file, or its index there.
    """
    from engine.features.animation.batches import blaming
    from engine.features.animation.posing import joints, pose

    batch, matrix = _alone(world, entity), np.eye(4)
    with blaming(world, batch.rows[0]):
        index = batch.rig.node(node)
    matrix[:, :3] = pose(world, batch, joints(np.array([index]))).maps[0, 0]
    in_world: Array = linear.matmul(matrix, world.world_matrix(entity))
    return in_world


def reach_of(world: World, batch: "RigBatch") -> float:
    """See `Rig.reach`."""
    from engine.features.animation.batches import per_value

    table = column_table(world, Animator)
    sets = per_value(table, "morphs", table.slots_of(batch.rows))
    return batch.rig.reach(max((abs(weight) for each, _ in sets for _, weight in each), default=0.0))


class AnimatedShapes:
    """See `visuals.mesh.Deformer`."""

    def geometries(self, world: World, entity: int) -> list[Geometry] | None:
        from engine.features.animation.posing import pose

        if not world.has(entity, Animator):
            return None
        batch = _alone(world, entity)
        skins, bones = batch.rig.body
        posed = pose(world, batch, bones)
        return [skin.posed(posed.maps[0], posed.morphs[0]) for skin in skins]

    def reaches(self, world: World) -> list[tuple[Array, float]]:
        from engine.features.animation.batches import rig_batches

        return [
            (each.rows, reach_of(world, each)) for each in rig_batches(world, members(world, Animator).rows)
        ]


def _alone(world: World, entity: int) -> "RigBatch":
    from engine.features.animation.batches import rig_batches

    world.get(entity, Mesh)
    return next(rig_batches(world, rows_of(world, np.array([entity]))))
