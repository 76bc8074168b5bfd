"""Meshes whose vertices follow joints and morph targets. The words are glTF's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry, first_vertices, merge_geometries
from engine.assets.material import Material
from engine.errors import require
from engine.maths.vec import Array

INFLUENCES = 4
"""The most joints that move one vertex."""


class MorphDeltas(NamedTuple):
    """What morph targets add to vertices. Most targets leave most vertices alone, so it is sparse.

    The three arrays have an entry for each vertex that each target moves, sorted by vertex.
    """

    vertex: Array
    """The index of the vertex."""
    target: Array
    """The index of the target, in the order of its node's `morph_weights`."""
    delta: Array
    """Six numbers: what the target adds to the position at full weight, then to the normal."""


NO_MORPH_DELTAS = MorphDeltas(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 6), np.float32))


class Skin(NamedTuple):
    """The joints that move a node's vertices."""

    joints: Array
    """Each joint's index in `Model.nodes`."""
    inverse_bind_matrices: Array
    """For each joint, the 4x4 matrix from the stored vertices to that joint's space."""


@dataclass(frozen=True, eq=False)
class SkinnedPart:
    """One material's share of a mesh that joints or morph targets move."""

    geometry: Geometry
    """The vertices as the file stores them, before any joint or morph target moves them."""
    material: Material
    """What it is drawn with."""
    joints: Array | None = None
    """For each vertex, four indices into its Skin's joints. None if only morph targets move it."""
    weights: Array | None = None
    """For each vertex, the weights of those four joints, heaviest first. They sum to 1."""
    morph_deltas: MorphDeltas = NO_MORPH_DELTAS
    """What the morph targets add to the vertices."""

    def posed(self, joint_matrices: Array, morph_weights: Array) -> Geometry:
        """The geometry in a pose, worked out on the CPU.

        `joint_matrices` has a 4x4 matrix for each joint of the Skin: its inverse bind matrix, followed by
        the joint's matrix in the pose. `morph_weights` has a weight for each morph target.
        """
        stored = self.geometry
        vertex, target, delta = self.morph_deltas
        morphed = np.hstack([stored.positions, stored.normals]).astype(float)
        np.add.at(morphed, vertex, delta * morph_weights[target, None])
        positions = morphed[:, :3]
        normals = morphed[:, 3:]
        if self.joints is not None and self.weights is not None:
            matrices = _blended_matrices(joint_matrices, self.joints, self.weights)
            positions, normals = _transform_each(positions, normals, matrices)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
        return Geometry(positions, stored.indices, normals, stored.uvs, stored.colors)


def _blended_matrices(joint_matrices: Array, joints: Array, weights: Array) -> Array:
    """For each vertex, the weighted sum of its joints' matrices, without their last column."""
    total = np.zeros((len(joints), 4, 3), np.result_type(joint_matrices, weights))
    for k in range(INFLUENCES):
        total += joint_matrices[joints[:, k], :, :3] * weights[:, k, None, None]
    return total


def _transform_each(positions: Array, normals: Array, matrices: Array) -> tuple[Array, Array]:
    """Take each vertex through a matrix of its own. The normals come out with any length."""
    x, y, z, origin = np.moveaxis(matrices, 1, 0)
    positions = positions[:, :1] * x + positions[:, 1:2] * y + positions[:, 2:] * z + origin
    # Normals go through the cofactor matrix, which is the inverse transpose times the determinant.
    y_cross_z = np.cross(y, z)
    normals = normals[:, :1] * y_cross_z + normals[:, 1:2] * np.cross(z, x) + normals[:, 2:] * np.cross(x, y)
    determinants = (x * y_cross_z).sum(axis=1, keepdims=True)
    normals *= np.copysign(1, determinants)
    return positions, normals


def reindexed(part: SkinnedPart, geometry: Geometry, sources: Array) -> SkinnedPart:
    """The same part with another geometry, whose vertex `i` is a copy of the part's vertex `sources[i]`."""
    vertex, target, delta = part.morph_deltas
    counts = np.bincount(vertex, minlength=sources.max() + 1)[sources]
    old_starts = vertex.searchsorted(sources)
    new_starts = counts.cumsum() - counts
    entries = np.arange(counts.sum()) + (old_starts - new_starts).repeat(counts)
    deltas = MorphDeltas(np.arange(len(sources)).repeat(counts), target[entries], delta[entries])
    joints = None if part.joints is None else part.joints[sources]
    weights = None if part.weights is None else part.weights[sources]
    return SkinnedPart(geometry, part.material, joints, weights, deltas)


def strongest_influences(joints: Array, weights: Array) -> tuple[Array, Array]:
    """Each vertex's four heaviest joints, and their weights scaled to sum to 1.

    A vertex with no weight at all follows its first joint.
    """
    require(not np.isinf(weights).any(), "a skin's weight is not finite")
    weights = np.nan_to_num(weights)  # Some exporters write 0/0 for a vertex that no joint moves.
    missing_columns = max(0, INFLUENCES - joints.shape[1])
    padding = ((0, 0), (0, missing_columns))
    joints = np.pad(joints, padding)
    weights = np.pad(weights.astype(np.float32).clip(0), padding)

    heaviest = np.argsort(-weights, axis=1, kind="stable")[:, :INFLUENCES]
    joints = np.take_along_axis(joints, heaviest, 1).astype(np.int32)
    weights = np.take_along_axis(weights, heaviest, 1)
    weights[weights[:, 0] == 0, 0] = 1
    # An unused place repeats the first joint, so that every index names a joint that moves the vertex.
    joints = np.where(weights > 0, joints, joints[:, :1])
    return joints, weights / weights.sum(axis=1, keepdims=True)


def sparse_morph_deltas(targets: Sequence[Array]) -> MorphDeltas:
    """MorphDeltas from one dense array for each target, with a row of six numbers for every vertex."""
    if not targets:
        return NO_MORPH_DELTAS
    moved = [np.flatnonzero(deltas.any(axis=1)) for deltas in targets]
    vertex = np.concatenate(moved)
    target = np.arange(len(targets)).repeat([len(vertices) for vertices in moved])
    delta = np.concatenate([deltas[vertices] for deltas, vertices in zip(targets, moved, strict=True)])
    require(np.isfinite(delta).all(), "a morph target holds a number that is not finite")
    order = vertex.argsort(kind="stable")
    return MorphDeltas(vertex[order], target[order], delta[order].astype(np.float32))


def merge_skinned_parts(parts: Sequence[SkinnedPart]) -> SkinnedPart:
    """One part from several. They must share a material and a Skin, and all have joints."""
    geometries = [part.geometry for part in parts]
    deltas = [part.morph_deltas for part in parts]
    starts = first_vertices(geometries)
    merged_deltas = MorphDeltas(
        np.concatenate([each.vertex + start for each, start in zip(deltas, starts, strict=True)]),
        np.concatenate([each.target for each in deltas]),
        np.concatenate([each.delta for each in deltas]),
    )
    joints = np.concatenate([np.asarray(part.joints) for part in parts])
    weights = np.concatenate([np.asarray(part.weights) for part in parts])
    return SkinnedPart(merge_geometries(geometries), parts[0].material, joints, weights, merged_deltas)
