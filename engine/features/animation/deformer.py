"""Animation's mesh deformer, through which animated entities are drawn, picked and measured.

The modules that do the work are imported on first use, to keep the launch quick.
"""

import numpy as np

from engine import Model, World
from engine.kernels import Array, linear, table_of
from engine.plugin import MeshPose, rest_matrices, skinned_mesh

from .animator import Animator


def animated_reach(world: World, rows: Array, model: Model) -> float:
    """A distance from the model's origin that no vertex of these entities passes."""
    from .batches import groups_by_value, rig_batches

    animators = table_of(world, Animator)
    morph_weight = 0.0
    for morphs, _ in groups_by_value(animators, "morphs", animators.slots(rows)):
        for _, weight in morphs:
            morph_weight = max(morph_weight, abs(weight))
    return max(batch.rig.reach.distance(morph_weight) for batch in rig_batches(world, rows))


def animated_pose(world: World, rows: Array, model: Model, alpha: float) -> MeshPose | None:
    """Pose entities that share a model. A level of detail plays the full model's clips, by joint name."""
    from .batches import rig_batches
    from .posing import pose_skin
    from .rig import level_of_detail_rig

    skin = skinned_mesh(model).skin
    poses = []
    for batch in rig_batches(world, rows):  # There are several only if their `clip_files` differ.
        if batch.rig.model is not model:
            rig = level_of_detail_rig(model, batch.rig)
            if rig is None:
                continue
            batch = batch._replace(rig=rig)
        pose = MeshPose(*pose_skin(world, batch, skin, alpha))
        if len(batch.rows) == len(rows):
            return pose
        poses.append((batch.indices, pose))
    return _merged_poses(model, len(rows), poses) if poses else None


def _merged_poses(model: Model, count: int, poses: list[tuple[Array, MeshPose]]) -> MeshPose:
    """One pose for `count` entities, from those of some indices. Any other entity has the default pose."""
    mesh = skinned_mesh(model)
    at_rest = linear.matmul(mesh.skin.inverse_bind_matrices, rest_matrices(model.nodes)[mesh.skin.joints])
    joint_matrices = np.tile(at_rest[..., :3], (count, 1, 1, 1))
    morph_weights = np.tile(mesh.morph_weights, (count, 1))
    for indices, pose in poses:
        joint_matrices[indices] = pose.joint_matrices
        morph_weights[indices] = pose.morph_weights
    return MeshPose(joint_matrices, morph_weights)
