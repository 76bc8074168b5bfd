"""Animation's mesh deformer, through which animated entities are drawn, picked and measured.

The modules that do the work are imported on first use, to keep the launch quick.
"""

import numpy as np

from engine import Model, World
from engine.kernels import Array
from engine.plugin import MeshPose


def animated_reach(world: World, rows: Array, model: Model) -> float:
    """A distance from the model's origin that no vertex of these entities passes."""
    from .posing import reach_of

    return reach_of(world, np.ascontiguousarray(rows, np.int32))


def animated_pose(world: World, rows: Array, model: Model, alpha: float) -> MeshPose | None:
    """Pose entities that share a model. A level of detail plays the full model's clips, by joint name.

    One whose clips drive none of that level's joints has the default pose.
    """
    from .posing import pose_meshes

    return pose_meshes(world, np.ascontiguousarray(rows, np.int32), model, alpha)
