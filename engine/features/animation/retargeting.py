"""Retargeting: making the clips of one skeleton, the *source*, fit another, the *target*."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine import maths
from engine.kernels import Array, affine, linear, quat, vec
from engine.plugin import AnimationChannel, AnimationClip

from .layout import NODE_PARTS
from .skeleton import Skeleton

_UNNAMED_MORPH = re.compile(r"morph_\d+")
_LEAST_HEIGHT_OF_HIPS = 0.05
"""As a share of the height of the highest node. A lower joint is a root on the ground."""
# A source stands as its target does if their legs differ by less than these in uprightness, and in the size
# that heights and lengths suggest.
_UPRIGHTNESS_TOLERANCE = 0.03
_SIZE_TOLERANCE = 0.15
_SAME_LENGTH_TOLERANCE = 1e-3


def retargeted_clips(source: Skeleton, target: Skeleton) -> dict[str, AnimationClip]:
    """The source's clips, with channels for those of the target's joints whose names match."""
    retargeter = _Retargeter(source, target)
    return {name: retargeter.clip(clip) for name, clip in source.clips.items()}


class _Retargeter:
    """Fits clips to one target. A node's index is the source's, unless its name says otherwise."""

    def __init__(self, source: Skeleton, target: Skeleton) -> None:
        self._source = source
        self._target = target
        self._matches = _matching_nodes(source, target)
        self._hips = self._find_hips()
        """-1 if there are none."""
        self._size = self._measure_size() if self._hips >= 0 else 1.0
        """How many times as high as the source's hips the target's stand."""

    def clip(self, clip: AnimationClip) -> AnimationClip:
        driven = {channel.node for channel in clip.channels}
        channels = []
        for channel in clip.channels:
            if channel.node not in self._matches:
                continue
            is_topmost = driven.isdisjoint(self._source.ancestors(channel.node))
            values = self._values(channel, is_topmost)
            if values is not None:
                channels.append(replace(channel, node=self._matches[channel.node], values=values))
        return AnimationClip(clip.seconds, channels)

    def _find_hips(self) -> int:
        """Of the joints that the clips move and that are above the ground, the one that carries most."""
        target = self._target
        moved = set()
        for clip in self._source.clips.values():
            moved |= {channel.node for channel in clip.channels if channel.path == "translation"}
        subtree_sizes = target.subtree_sums(np.ones(len(target.nodes), int))
        heights = target.rest[:, 3, 1]
        candidates = []
        for node in sorted(moved & self._matches.keys()):
            target_node = self._matches[node]
            is_joint = target_node in target.skin_joints or subtree_sizes[target_node] > 1
            if is_joint and heights[target_node] > _LEAST_HEIGHT_OF_HIPS * heights.max():
                candidates.append(node)
        return max(candidates, key=lambda node: subtree_sizes[self._matches[node]], default=-1)

    def _measure_size(self) -> float:
        """By the heights of the hips, or by the lengths of the legs if the source rests crouching."""
        source = self._source
        matches = self._matches

        def height_in_target(node: int) -> float:
            return float(self._target.rest[matches[node], 3, 1])

        target_height = height_in_target(self._hips)
        source_height = float(source.rest[self._hips, 3, 1])
        by_height = target_height / source_height if source_height > 1e-6 * target_height else 1.0
        below_hips = [node for node in matches if self._hips in source.ancestors(node)]
        foot = min(below_hips, key=height_in_target, default=self._hips)
        if height_in_target(foot) > target_height / 2:  # It has no legs to measure.
            return by_height

        upward = [foot, *source.ancestors(foot)]
        leg = [node for node in upward[: upward.index(self._hips) + 1] if node in matches]
        target_leg = [matches[node] for node in leg]
        target_length, target_uprightness = _measure_leg(self._target.rest[target_leg, 3, :3])
        source_length, source_uprightness = _measure_leg(source.rest[leg, 3, :3])
        by_length = target_length / source_length
        is_standing = (
            abs(target_uprightness - source_uprightness) < _UPRIGHTNESS_TOLERANCE
            and abs(by_height / by_length - 1) < _SIZE_TOLERANCE
        )
        legs_differ = abs(by_length - 1) > _SAME_LENGTH_TOLERANCE
        return by_height if is_standing and legs_differ else by_length

    def _values(self, channel: AnimationChannel, is_topmost: bool) -> Array | None:
        """A channel's values for the target, or None to drop it. No driven node is above a topmost one."""
        target_node = self._matches[channel.node]
        # From the space that the source's keys are in to the target's. Their units and axes may differ.
        to_model = self._source.parent_to_model(channel.node)
        conversion = linear.matmul(to_model, linear.inverse(self._target.parent_to_model(target_node)))[
            :3, :3
        ]
        if channel.path == "translation":
            return self._translations(channel, conversion, is_topmost)
        if channel.path == "rotation":
            return _converted_rotations(channel.values, conversion) if is_topmost else channel.values
        if channel.path == "scale":
            source_scale = self._source.poses[channel.node, NODE_PARTS["scale"]]
            target_scale = self._target.poses[target_node, NODE_PARTS["scale"]]
            scales: Array = channel.values * target_scale / np.where(source_scale, source_scale, 1)
            return scales
        source_names = list(self._source.nodes[channel.node].morph_weights)
        return _matched_weights(channel.values, source_names, self._target.nodes[target_node].morph_weights)

    def _translations(self, channel: AnimationChannel, conversion: Array, is_topmost: bool) -> Array | None:
        """The body's motion is scaled to its size. Any other bone moves from its own length."""
        source = self._source
        target = self._target
        target_node = self._matches[channel.node]
        point = channel.values.shape[1] // 2  # A cubic key has a tangent on each side of its point.
        is_below_hips = self._hips in source.ancestors(channel.node)
        if channel.node == self._hips or (is_topmost and not is_below_hips):
            values: Array = linear.matmul(channel.values, conversion) * self._size
            if channel.node == self._hips:
                # The hips' parents may stand at different heights.
                to_model = target.parent_to_model(target_node)
                rise = source.parent_to_model(channel.node)[3, 1] * self._size - to_model[3, 1]
                values[:, point] += linear.matmul(np.array([0, rise, 0]), linear.inverse(to_model[:3, :3]))
            return values

        source_rest = source.poses[channel.node, NODE_PARTS["translation"]]
        if np.allclose(channel.values[:, point], source_rest, rtol=1e-4, atol=1e-7):
            return None
        scale = maths.cbrt(abs(linear.determinant(conversion))) * self._size
        scaled: Array = channel.values * scale
        scaled[:, point] += target.poses[target_node, NODE_PARTS["translation"]] - source_rest * scale
        return scaled


def _matching_nodes(source: Skeleton, target: Skeleton) -> dict[int, int]:
    """The target's node for each of the source's, by name. "mixamorig1:Hips" matches "mixamorig:Hips"."""
    by_name = {
        _without_prefix(name): node for name, node in target.node_by_name.items()
    } | target.node_by_name
    matches = {}
    for index, node in enumerate(source.nodes):
        match = by_name.get(node.name, by_name.get(_without_prefix(node.name)))
        if match is not None:
            matches[index] = match
    return matches


def _without_prefix(name: str) -> str:
    return name.rpartition(":")[2]


def _measure_leg(joints: Array) -> tuple[float, float]:
    """The length of a leg, given from the foot up, and the share of that by which it rises."""
    length = max(float(np.linalg.norm(np.diff(joints, axis=0), axis=1).sum()), 1e-9)
    return length, float(joints[-1, 1] - joints[0, 1]) / length


def _converted_rotations(values: Array, conversion: Array) -> Array:
    x, y, z = (tuple(axis) for axis in conversion.tolist())
    turn = affine.rotation((x, y, z, vec.ZERO))
    components = tuple(np.moveaxis(values, 2, 0))  # `combine` works on four arrays as on four numbers.
    return np.stack(quat.combine(components, turn), axis=2)


def _matched_weights(values: Array, source_names: list[str], defaults: Mapping[str, float]) -> Array | None:
    """Morph weights matched by name, or by order if either file names none. `defaults` are the target's.

    A morph target that the clip lacks keeps its default weight.
    """
    if values.shape[2] != len(source_names):
        return None
    if len(source_names) == len(defaults) and (_are_unnamed(source_names) or _are_unnamed(list(defaults))):
        return values
    if defaults.keys().isdisjoint(source_names):
        return None
    point = values.shape[1] // 2
    matched = np.zeros((*values.shape[:2], len(defaults)))
    for index, (name, default) in enumerate(defaults.items()):
        if name in source_names:
            matched[:, :, index] = values[:, :, source_names.index(name)]
        else:
            matched[:, point, index] = default
    return matched


def _are_unnamed(morph_names: list[str]) -> bool:
    return all(_UNNAMED_MORPH.fullmatch(name) for name in morph_names)
