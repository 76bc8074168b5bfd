"""Questions about one entity, answered by walking up its ancestors. Always true now."""

from typing import NamedTuple

from engine.compiler.runtime import kernel, with_width
from engine.compiler.runtime.arrays import Bytes, FloatRows, Ints, Longs
from engine.ecs.storage.column_table import ColumnTable
from engine.maths import affine, quat, vec
from engine.maths.affine import Affine
from engine.maths.vec import Array

PINNED = 2
"""In `smooth`: frames show the row's `previous` as it is."""


class Poses(NamedTuple):
    """The Transform columns that kernels share, by row. `parent` holds rows too, with 0 for none."""

    position: FloatRows
    rotation: FloatRows
    scale: FloatRows
    parent: Ints


def poses_of(transforms: ColumnTable) -> Poses:
    if transforms.loans:
        transforms.catch_up()
    arrays = transforms.arrays
    return Poses(arrays["position"], arrays["rotation"], arrays["scale"], transforms.owner.rows.tree.parent)


def sized(poses: Poses) -> Poses:
    """For a sweep over every row."""
    position, rotation, scale, parent = poses
    return Poses(with_width(position, 3), with_width(rotation, 4), with_width(scale, 3), parent)


def local_affine(poses: Poses, row: int) -> Affine:
    return affine.compose(
        vec.load(poses.position, row), quat.load(poses.rotation, row), vec.load(poses.scale, row)
    )


def has_moved(poses: Poses, previous: Array, row: int) -> bool:
    position, rotation, scale, _ = poses
    if position[row, 0] != previous[row, 0]:
        return True
    moved = (position[row, 1] != previous[row, 1]) | (position[row, 2] != previous[row, 2])
    for k in range(4):
        moved |= rotation[row, k] != previous[row, 3 + k]
    for k in range(3):
        moved |= scale[row, k] != previous[row, 7 + k]
    return moved  # type: ignore[no-any-return]


def blended_map(poses: Poses, previous: Array, row: int, alpha: float) -> Affine:
    """The local map `alpha` of the way from the previous tick's pose to the present one."""
    was = (previous[row, 3], previous[row, 4], previous[row, 5], previous[row, 6])
    return affine.compose(
        vec.lerp(vec.load(previous, row), vec.load(poses.position, row), alpha),
        quat.slerp(was, quat.load(poses.rotation, row), alpha),
        vec.lerp((previous[row, 7], previous[row, 8], previous[row, 9]), vec.load(poses.scale, row), alpha),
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
def drawn_affine(poses: Poses, previous: FloatRows, smooth: Bytes, row: int, alpha: float) -> Affine:
    """As `world_affine`, for the poses that a frame shows."""
    total = affine.IDENTITY
    while row:
        blend = smooth[row] and alpha < 1.0
        total = affine.combine(
            total,
            blended_map(poses, previous, row, alpha * (smooth[row] != PINNED))
            if blend
            else local_affine(poses, row),
        )
        row = poses.parent[row]
    return total


@kernel
def drawn_origins(
    poses: Poses, previous: FloatRows, smooth: Bytes, rows: Ints, alpha: float, out: FloatRows
) -> None:
    for i, row in enumerate(rows):
        vec.store(out, i, drawn_affine(poses, previous, smooth, int(row), alpha)[3])


@kernel
def teleport_count(parent: Ints, jumps: Longs, row: int) -> int:
    """A count that changes whenever the row, or one of its ancestors, is teleported."""
    total = 0
    while row:
        total += jumps[row]
        row = parent[row]
    return total
