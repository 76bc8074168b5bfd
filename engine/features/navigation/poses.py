"""The Transform columns, as this package's kernels read them."""

from engine import Transform, World
from engine.ecs.hierarchy.ancestors import Poses, world_affine
from engine.ecs.tables import parents_by_row, table_of
from engine.maths import vec
from engine.maths.vec import V3


def transform_poses(world: World) -> Poses:
    transforms = table_of(world, Transform)
    return Poses(transforms["position"], transforms["rotation"], transforms["scale"], parents_by_row(world))


def world_position(poses: Poses, row: int) -> V3:
    """For kernels. A row with no parent needs no matrix."""
    if poses.parent[row]:
        return world_affine(poses, row)[3]
    return vec.load(poses.position, row)
