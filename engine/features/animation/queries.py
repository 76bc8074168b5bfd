"""Questions about a posed model."""

from typing import TYPE_CHECKING

import numpy as np

from engine.assets.model import Model
from engine.assets.nodes import rest_matrices
from engine.assets.skinned_mesh import MeshPose, skinned_mesh
from engine.ecs.base_world import column_table
from engine.ecs.tables import rows_of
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


def animated_reach(world: World, rows: Array, model: Model) -> float:
    """The `reach` of animation's deformer."""
    from engine.features.animation.batches import per_value, rig_batches

    table = column_table(world, Animator)
    sets = per_value(table, "morphs", table.slots_of(rows))
    morph_weight = max((abs(weight) for each, _ in sets for _, weight in each), default=0.0)
    return max(batch.rig.reach(morph_weight) for batch in rig_batches(world, rows))


def animated_pose(world: World, rows: Array, model: Model, alpha: float) -> MeshPose | None:
    """The `pose` of animation's deformer. A level of detail plays the full model's clips, by joint name."""
    from engine.features.animation.batches import rig_batches
    from engine.features.animation.posing import pose
    from engine.features.animation.rig import stand_in_rig

    mesh = skinned_mesh(model)
    poses = []
    for batch in rig_batches(world, rows):
        rig = batch.rig if batch.rig.model is model else stand_in_rig(model, batch.rig)
        if rig:
            posed = pose(world, batch._replace(rig=rig), mesh.skin, alpha)
            poses.append((batch.among, MeshPose(posed.maps, posed.morphs[:, : len(mesh.morph_weights)])))
    if not poses:
        return None
    if len(poses[0][0]) == len(rows):
        return poses[0][1]
    rest = linear.matmul(mesh.skin.inverse_bind_matrices, rest_matrices(model.nodes)[mesh.skin.joints])
    joint_matrices = np.tile(rest[..., :3], (len(rows), 1, 1, 1))
    morph_weights = np.tile(mesh.morph_weights, (len(rows), 1))
    for indices, batch_pose in poses:
        joint_matrices[indices], morph_weights[indices] = batch_pose
    return MeshPose(joint_matrices, morph_weights)


def _alone(world: World, entity: int) -> "RigBatch":
    from engine.features.animation.batches import rig_batches

    world.get(entity, Mesh)
    return next(rig_batches(world, rows_of(world, np.array([entity]))))
