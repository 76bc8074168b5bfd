"""How far from its origin an animated model can get, so that it can be culled without being posed."""

from collections.abc import Iterable

import numpy as np

from engine.kernels import Array
from engine.plugin import AnimationChannel, SkinnedMesh

from .keyframes import PlacedClip
from .layout import NODE_PARTS
from .skeleton import Skeleton

_TANGENT_OVERSHOOT = 4 / 27
"""A cubic curve passes its keys by at most this share of each tangent, times the seconds between them."""


class RigReach:
    """Bounds that hold for every pose of a rig, however its joints turn."""

    def __init__(
        self, skeleton: Skeleton, mesh: SkinnedMesh, clips: Iterable[PlacedClip], travel_start: int
    ) -> None:
        offsets = np.linalg.norm(skeleton.poses[:, NODE_PARTS["translation"]], axis=1)
        scales = _greatest_stretch(skeleton.local)
        self._morph_weight = float(np.abs(mesh.morph_weights).max(initial=0))
        self._travel = 0.0
        for clip in clips:
            for start_in_pose, channel in clip.channels:
                greatest = _greatest_values(channel)
                if start_in_pose == travel_start:
                    self._travel = max(self._travel, float(np.linalg.norm(greatest)))
                elif channel.path == "translation":
                    offsets[channel.node] = max(offsets[channel.node], np.linalg.norm(greatest))
                elif channel.path == "scale":
                    scales[channel.node] = max(scales[channel.node], greatest.max())
                elif channel.path == "weights":
                    self._morph_weight = max(self._morph_weight, float(greatest.max()))

        distances, total_scales = _down_the_tree(skeleton, offsets, scales)
        self._joint_distances = distances[mesh.skin.joints]
        self._joint_scales = total_scales[mesh.skin.joints]
        self._vertex_radii, self._morph_radii = _radii_about_joints(mesh)
        self._usual_distance = self._distance_at(self._morph_weight)

    def distance(self, morph_weight: float) -> float:
        """A distance that no vertex passes. `morph_weight` is the greatest that the game has set itself."""
        return self._distance_at(morph_weight) if morph_weight > self._morph_weight else self._usual_distance

    def _distance_at(self, morph_weight: float) -> float:
        radii = self._vertex_radii + self._morph_radii * morph_weight
        return float((self._joint_distances + self._joint_scales * radii).max(initial=0)) + self._travel


def _greatest_stretch(matrices: Array) -> Array:
    """The most by which each 4x4 matrix lengthens any vector."""
    stretch: Array = np.linalg.norm(matrices[..., :3, :3], 2, axis=(-2, -1))
    return stretch


def _greatest_values(channel: AnimationChannel) -> Array:
    """The greatest size that each of a channel's numbers ever has."""
    sizes = np.abs(channel.values).max(axis=0)
    greatest: Array = sizes[0]
    if channel.interpolation == "cubic":
        in_tangent, value, out_tangent = sizes
        longest_gap = np.diff(channel.times).max(initial=0)
        greatest = value + (in_tangent + out_tangent) * _TANGENT_OVERSHOOT * longest_gap
    return greatest


def _down_the_tree(skeleton: Skeleton, offsets: Array, scales: Array) -> tuple[Array, Array]:
    """Each node's greatest distance from the origin and whole scale, from its own offset and scale."""
    # A node that doesn't inherit an ancestor's small scale is that much larger. The index -1 finds the 1.
    ignored_scales = np.append(scales, 1.0)[skeleton.ignores_scale_of]
    total_scales = scales / np.clip(ignored_scales, 1e-9, 1)
    distances = np.empty_like(offsets)
    unit = _greatest_stretch(skeleton.basis)
    for node, parent in enumerate(skeleton.parent.tolist()):
        parent_distance = distances[parent] if parent >= 0 else 0.0
        parent_scale = total_scales[parent] if parent >= 0 else unit
        distances[node] = parent_distance + offsets[node] * parent_scale
        total_scales[node] *= parent_scale
    return distances, total_scales


def _radii_about_joints(mesh: SkinnedMesh) -> tuple[Array, Array]:
    """How far each joint's vertices are from it, and how much farther morph targets of weight 1 take them."""
    inverse_binds = mesh.skin.inverse_bind_matrices
    vertex_radii = np.zeros(len(inverse_binds))
    morph_radii = np.zeros(len(inverse_binds))
    for part in mesh.parts:
        positions = part.geometry.positions
        vertex, _, delta = part.morph_deltas
        morph_distances = np.bincount(vertex, np.linalg.norm(delta[:, :3], axis=1), len(positions))
        for joints in np.asarray(part.joints).T:
            turned = np.einsum("vi,vij->vj", positions, inverse_binds[joints, :3, :3])
            from_joint = turned + inverse_binds[joints, 3, :3]
            np.maximum.at(vertex_radii, joints, np.linalg.norm(from_joint, axis=1))
            np.maximum.at(morph_radii, joints, morph_distances)
    return vertex_radii, morph_radii * _greatest_stretch(inverse_binds)
