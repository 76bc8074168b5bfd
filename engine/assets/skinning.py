"""Vertices that follow bones and morph targets."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from engine.assets.geometry import Geometry, merge
from engine.assets.material import Material
from engine.errors import require
from engine.maths.vec import Array

INFLUENCES = 4


class Offsets(NamedTuple):
    """What morph targets add to vertices, in order of vertex. Most targets leave most vertices alone."""

    vertex: Array
    target: Array
    delta: Array
    """The position's, then the normal's."""


NO_OFFSETS = Offsets(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 6), np.float32))


class Bones(NamedTuple):
    """Each is a node, with the matrix from the stored vertices to that node's space."""

    nodes: Array
    inverse_binds: Array


@dataclass(eq=False)
class Skin:
    """A geometry as it is stored, with each vertex's bones and their weights. With none, it is rigid."""

    geometry: Geometry
    material: Material
    bones: Array | None = None
    weights: Array | None = None
    offsets: Offsets = field(default=NO_OFFSETS)

    def posed(self, bones: Array, morphs: Array) -> Geometry:
        """`bones` has a 4x4 matrix for each bone, and `morphs` a weight for each target."""
        own, (vertex, target, delta) = self.geometry, self.offsets
        both = np.hstack([own.positions, own.normals]).astype(float)
        np.add.at(both, vertex, delta * morphs[target, None])
        positions, normals = both[:, :3], both[:, 3:]
        if self.bones is not None and self.weights is not None:
            mixed: Any = sum(
                bones[self.bones[:, k], :, :3] * self.weights[:, k, None, None] for k in range(INFLUENCES)
            )
            x, y, z, origin = np.moveaxis(mixed, 1, 0)
            positions = positions[:, :1] * x + positions[:, 1:2] * y + positions[:, 2:] * z + origin
            across = np.cross(y, z)
            normals = (
                normals[:, :1] * across + normals[:, 1:2] * np.cross(z, x) + normals[:, 2:] * np.cross(x, y)
            )
            normals *= np.copysign(1, (x * across).sum(axis=1, keepdims=True))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
        return Geometry(positions, own.indices, normals, own.uvs, own.colors)

    def taken(self, geometry: Geometry, order: Array) -> "Skin":
        """For a geometry whose vertices are copies of these of its own."""
        vertex, target, delta = self.offsets
        first, counts = vertex.searchsorted(order), np.bincount(vertex, minlength=order.max() + 1)[order]
        entries = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
        offsets = Offsets(np.arange(len(order)).repeat(counts), target[entries], delta[entries])
        bones, weights = (None if each is None else each[order] for each in (self.bones, self.weights))
        return Skin(geometry, self.material, bones, weights, offsets)


def strongest(bones: Array, weights: Array) -> tuple[Array, Array]:
    """The four that weigh most for each vertex, summing to 1. A vertex with no weight follows its first."""
    require(not np.isinf(weights).any(), "a skin's weight is not finite")
    weights = np.nan_to_num(weights)  # some exporters write 0/0 for a vertex that no joint moves
    padding = (0, 0), (0, max(0, INFLUENCES - bones.shape[1]))
    bones, weights = np.pad(bones, padding), np.pad(weights.astype(np.float32).clip(0), padding)
    order = np.argsort(-weights, axis=1, kind="stable")[:, :INFLUENCES]
    bones, weights = (
        np.take_along_axis(bones, order, 1).astype(np.int32),
        np.take_along_axis(weights, order, 1),
    )
    weights[weights[:, 0] == 0, 0] = 1
    return np.where(weights > 0, bones, bones[:, :1]), weights / weights.sum(axis=1, keepdims=True)


def offsets_of(targets: list[Array]) -> Offsets:
    """From a row of six numbers for each vertex of each target."""
    if not targets:
        return NO_OFFSETS
    moved = [np.flatnonzero(each.any(axis=1)) for each in targets]
    vertex, delta = np.concatenate(moved), np.concatenate([t[m] for t, m in zip(targets, moved, strict=True)])
    require(np.isfinite(delta).all(), "a morph target holds a number that is not finite")
    order, target = vertex.argsort(kind="stable"), np.arange(len(moved)).repeat([*map(len, moved)])
    return Offsets(vertex[order], target[order], delta[order].astype(np.float32))


def joined(skins: list[Skin]) -> Skin:
    """One from several of a material, which all have bones."""
    starts = np.cumsum([0] + [len(each.geometry.positions) for each in skins])
    offsets = [
        each.offsets._replace(vertex=each.offsets.vertex + at)
        for each, at in zip(skins, starts, strict=False)
    ]
    return Skin(
        merge([each.geometry for each in skins]),
        skins[0].material,
        np.concatenate([np.asarray(each.bones) for each in skins]),
        np.concatenate([np.asarray(each.weights) for each in skins]),
        Offsets(*map(np.concatenate, zip(*offsets, strict=True))),
    )
