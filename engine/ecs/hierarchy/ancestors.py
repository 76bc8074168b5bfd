"""Questions about one entity, answered by walking up its ancestors. They use no cache, so are never stale."""

from typing import NamedTuple

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Bytes, FloatRows, Ints, Longs
from engine.ecs.storage.column_table import ColumnTable
from engine.maths import affine, quat, vec
from engine.maths.affine import Affine
from engine.maths.vec import Array

PINNED = 2
"""A value of `interpolates`, besides False and True. It makes frames show the row's `previous` as it is."""

POSE_WIDTH = 10
"""A row of `previous` holds a position, a rotation and a scale."""
_ROTATION_START = 3
_SCALE_START = 7
AFFINE_WIDTH = 12
"""A row of `world` or `drawn` holds three axes and an origin."""


class Poses(NamedTuple):
    """The Transform columns that kernels share, by row."""

    position: FloatRows
    """Each row's position in its parent's space."""
    rotation: FloatRows
    """Each row's rotation in its parent's space, as a quaternion."""
    scale: FloatRows
    """Each row's scale along its own three axes."""
    parent: Ints
    """The row of each row's parent, or 0 for none."""


def poses_of(transforms: ColumnTable) -> Poses:
    """The poses in the table of Transforms, with any edits that an open columns block has made."""
    if transforms.gathered:
        transforms.write_back()
    records = transforms.records
    if Poses not in records:
        arrays = transforms.arrays
        parents = transforms.owner.rows.tree.parent
        records[Poses] = Poses(arrays["position"], arrays["rotation"], arrays["scale"], parents)
    poses: Poses = records[Poses]
    return poses


def with_fixed_widths(poses: Poses) -> Poses:
    """The same arrays, with widths that the compiler knows. A sweep over every row is then quicker."""
    position, rotation, scale, parent = poses
    return Poses(with_width(position, 3), with_width(rotation, 4), with_width(scale, 3), parent)


def local_affine(poses: Poses, row: int) -> Affine:
    """From the row's own space to its parent's."""
    return affine.compose(
        vec.load(poses.position, row), quat.load(poses.rotation, row), vec.load(poses.scale, row)
    )


def has_moved(poses: Poses, previous: Array, row: int) -> bool:
    """Whether the row's local pose differs from the one that the tick began with."""
    position, rotation, scale, _ = poses
    if position[row, 0] != previous[row, 0]:
        return True
    # That one test settles most rows that move. The other numbers are compared without a branch.
    moved: bool = (position[row, 1] != previous[row, 1]) | (position[row, 2] != previous[row, 2])
    for k in range(4):
        moved |= rotation[row, k] != previous[row, _ROTATION_START + k]
    for k in range(3):
        moved |= scale[row, k] != previous[row, _SCALE_START + k]
    return moved


def blended_affine(poses: Poses, previous: Array, interpolates: Array, row: int, alpha: float) -> Affine:
    """The local matrix `alpha` of the way from the previous tick's pose to the present one."""
    if interpolates[row] == PINNED:
        alpha = 0.0
    r = _ROTATION_START
    s = _SCALE_START
    old_rotation = (previous[row, r], previous[row, r + 1], previous[row, r + 2], previous[row, r + 3])
    old_scale = (previous[row, s], previous[row, s + 1], previous[row, s + 2])
    return affine.compose(
        vec.lerp(vec.load(previous, row), vec.load(poses.position, row), alpha),
        quat.slerp(old_rotation, quat.load(poses.rotation, row), alpha),
        vec.lerp(old_scale, vec.load(poses.scale, row), alpha),
    )


@kernel
def world_affine(poses: Poses, row: int) -> Affine:
    """From the row's own space to the world's. Row 0 gives the identity."""
    total = affine.IDENTITY
    while row:
        total = affine.combine(total, local_affine(poses, row))
        row = poses.parent[row]
    return total


@kernel
def drawn_affine(poses: Poses, previous: FloatRows, interpolates: Bytes, row: int, alpha: float) -> Affine:
    """As `world_affine`, for the poses that a frame shows."""
    total = affine.IDENTITY
    while row:
        if interpolates[row] and alpha < 1.0:
            local = blended_affine(poses, previous, interpolates, row, alpha)
        else:
            local = local_affine(poses, row)
        total = affine.combine(total, local)
        row = poses.parent[row]
    return total


@kernel
def drawn_origins(
    poses: Poses, previous: FloatRows, interpolates: Bytes, rows: Ints, alpha: float, out: FloatRows
) -> None:
    """Write to `out` the world position at which a frame shows each of the rows."""
    for i, row in enumerate(rows):
        vec.store(out, i, drawn_affine(poses, previous, interpolates, int(row), alpha)[3])


@kernel
def teleport_count(parent: Ints, jumps: Longs, row: int) -> int:
    """A count that changes whenever the row, or one of its ancestors, is teleported."""
    total = 0
    while row:
        total += jumps[row]
        row = parent[row]
    return total
