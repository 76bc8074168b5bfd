"""Where an entity is, for this package's kernels."""

from engine.kernels import V3, Poses, vec, world_affine


def world_position(poses: Poses, row: int) -> V3:
    """For kernels. A row with no parent needs no matrix."""
    if poses.parent[row]:
        return world_affine(poses, row)[3]
    return vec.load(poses.position, row)
