"""Questions about a posed model."""

import numpy as np

from engine import Mesh, World
from engine.kernels import Array, linear, row_of

from .layout import AFFINE_WIDTH


def node_matrix(world: World, entity: int, node: str | int) -> Array:
    """The 4x4 matrix in world space of a joint or other node of the entity's Mesh, true now.

    `node` is its name in the file, or its index there.
    """
    from .batches import rig_batches
    from .errors import errors_naming
    from .posing import WantedJoints, pose_joints

    world.get(entity, Mesh)  # It raises if there is none.
    rows = np.array([row_of(world, entity)], np.int32)
    (batch,) = rig_batches(world, rows)
    with errors_naming(world, rows[0]):
        batch.rig.require_node(node)
    wanted = WantedJoints(rows, names=np.zeros(1, np.int32), all_names=(node,), asking_rows=rows)
    matrices = np.empty((1, AFFINE_WIDTH))
    pose_joints(world, wanted, batch, 1.0, matrices)
    in_model = np.eye(4)
    in_model[:, :3] = matrices.reshape(4, 3)
    in_world: Array = linear.matmul(in_model, world.world_matrix(entity))
    return in_world
