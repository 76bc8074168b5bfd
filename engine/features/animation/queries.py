"""Questions about a posed model."""

from typing import NamedTuple

import numpy as np

from engine import Mesh, World
from engine.kernels import Array, linear, row_of
from engine.plugin import require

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


class SkeletonPose(NamedTuple):
    """The joints of a model, parents first, as one entity poses them."""

    names: tuple[str, ...]
    """Each joint's name."""
    parents: Array
    """The index here of each joint's parent, or -1."""
    nodes: Array
    """Each joint's index in the Model's `nodes`."""
    matrices: Array
    """From each joint's space to the model's, of the shape (N, 4, 4)."""


def skeleton_pose(world: World, entity: int, alpha: float = 1.0) -> SkeletonPose:
    """Every joint of the entity's Mesh, `alpha` of the way through the last tick: 0 is one tick ago.

    They are its skins' joints, what clips move, and the empty nodes below those. With no skin, all count.
    """
    from .batches import rig_batches
    from .posing import WantedJoints, pose_joints

    world.get(entity, Mesh)  # It raises if there is none.
    require(0 <= alpha <= 1, f"alpha is from 0 to 1, not {alpha}")
    row = row_of(world, entity)
    (batch,) = rig_batches(world, np.array([row], np.int32))
    names, parents, nodes = batch.rig.joints
    in_model = np.tile(np.eye(4), (len(names), 1, 1))
    if names:
        rows = np.full(len(names), row, np.int32)
        indices = np.arange(len(names), dtype=np.int32)
        matrices = np.empty((len(names), AFFINE_WIDTH))
        wanted = WantedJoints(rows, indices, names, rows)
        pose_joints(world, wanted, batch._replace(indices=indices), float(alpha), matrices)
        in_model[..., :3] = matrices.reshape(-1, 4, 3)
    return SkeletonPose(names, parents.copy(), nodes.copy(), in_model)
