"""Questions about a posed model."""

import numpy as np

from engine import Mesh, World
from engine.kernels import Array, linear, rows_of


def node_matrix(world: World, entity: int, node: str | int) -> Array:
    """The 4x4 matrix in world space of a joint or other node of the entity's Mesh, true now.

    `node` is its name in the file, or its index there.
    """
    from .batches import errors_naming, rig_batches
    from .posing import pose_nodes

    world.get(entity, Mesh)  # It raises if there is none.
    (batch,) = rig_batches(world, rows_of(world, np.array([entity])))
    with errors_naming(world, batch.rows[0]):
        index = batch.rig.node_index(node)
    in_model = np.eye(4)
    in_model[:, :3] = pose_nodes(world, batch, np.array([index]), alpha=1.0)[0, 0]
    in_world: Array = linear.matmul(in_model, world.world_matrix(entity))
    return in_world
