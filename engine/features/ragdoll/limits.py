"""How far each limb can turn, judged from where it is on the body and from how the model's clips bend it.

A limb that leaves the middle of the body is an arm or a leg. Its first bone has a wide cone, and its second a
hinge. The spine, the neck and a tail have narrow cones.
"""

from typing import NamedTuple

import numpy as np

from engine import Model
from engine.kernels import V3, Array, affine, quat, vec

from .bones import RagdollBone
from .surface import lengths_of


class LimbRange(NamedTuple):
    """In radians."""

    swing: float
    twist: float


_SPINE = LimbRange(swing=0.45, twist=0.35)
_HEAD = LimbRange(swing=0.6, twist=0.7)
_HIP = LimbRange(swing=0.85, twist=0.45)
_SHOULDER = LimbRange(swing=1.35, twist=0.8)
_ANKLE = LimbRange(swing=0.45, twist=0.2)
_KNEE = LimbRange(swing=2.2, twist=0.0)

_OFF_CENTER = 0.025
"""An arm or a leg is this share of the body's size from its middle, or more."""
_LEG_HEIGHT = 0.1
"""A leg reaches to within this share of the body's height from the ground."""
_CLEAR_BEND = 0.1
"""The sine of the least mean bend that shows which way a hinge goes."""
_KEYS_PER_CLIP = 6
_STRONGER_KNEE = 0.2
_THIGH_FORWARD = 0.45
_ARM_FORWARD = 0.4
_ARM_DOWN = 0.7
"""These three lean the middle of a cone: from the leg at rest, and from an arm that points straight out."""


class LimbLimits(NamedTuple):
    """The directions are in the model's space, and move with the parent's limb."""

    is_hinge: bool
    middle: V3
    """Where the bone points in the middle of its cone, or when its hinge is straight."""
    bends_toward: V3
    """For a hinge."""
    range: LimbRange
    weakness: float = 0.0
    """For a knee, how quickly it gives way, up to 1.0."""


def direction_of(bone: RagdollBone) -> V3:
    """Which way it points from its pivot."""
    end = bone.children[0].pivot if len(bone.children) == 1 else bone.center
    offset = vec.of(end - bone.pivot)
    return vec.normalize(offset) if vec.length(offset) > 1e-9 else vec.Y


class Anatomy:
    """What the bones' places say about a body whose up is +Y."""

    def __init__(self, model: Model, rest: Array, nodes: Array, bones: list[RagdollBone]) -> None:
        self._model = model
        self._rest = rest
        self._nodes = nodes
        points = np.concatenate([bone.points for bone in bones])
        extent = np.ptp(points, axis=0)
        self._size = float(extent.max())
        self._foot_height = points[:, 1].min() + _LEG_HEIGHT * extent[1]
        self._middle = bones[0].center
        centers = np.array([bone.center for bone in bones]) - self._middle
        self._side_axis = min((0, 2), key=lambda axis: _asymmetry(centers, axis))
        self._forward = self._way_of_the_toes(bones)

    def limits_of(self, bone: RagdollBone) -> LimbLimits:
        """For any bone but the trunk."""
        assert bone.parent
        direction = direction_of(bone)
        depth = self._depth_in_limb(bone)
        if depth == 0:
            return LimbLimits(False, direction, vec.ZERO, _SPINE if bone.children else _HEAD)
        if depth == 1 and self._is_leg(bone):
            middle = vec.normalize(vec.add(direction, vec.scale(self._forward, _THIGH_FORWARD)))
            return LimbLimits(False, middle, vec.ZERO, _HIP)
        if depth == 1:
            return LimbLimits(False, self._middle_of_arm(bone), vec.ZERO, _SHOULDER)
        if depth == 2 or bone.children:
            straight = vec.normalize(vec.of(bone.pivot - bone.parent.pivot))
            if any(toward := self._way_of_bending(bone, straight)):
                return LimbLimits(True, straight, toward, _KNEE, self._weakness(bone) if depth == 2 else 0.0)
        return LimbLimits(False, direction, vec.ZERO, _ANKLE)

    def _sideways(self, bone: RagdollBone) -> float:
        return float((bone.center - self._middle)[self._side_axis])

    def _depth_in_limb(self, bone: RagdollBone) -> int:
        """1 for the first bone of an arm or a leg, and so on. It is 0 along the middle of the body."""
        if bone.parent is None:
            return 0
        if depth := self._depth_in_limb(bone.parent):
            return depth + 1
        sideways = self._sideways(bone)
        has_opposite = any(self._sideways(other) * sideways < 0 for other in bone.parent.children)
        return int(has_opposite and abs(sideways) > _OFF_CENTER * self._size)

    def _weakness(self, bone: RagdollBone) -> float:
        """One side goes first. A body that sank evenly would end up squatting, or balanced on its belly."""
        if not self._is_leg(bone):
            return 0.0
        return 1.0 if self._sideways(bone) > 0 else _STRONGER_KNEE

    def _is_leg(self, bone: RagdollBone) -> bool:
        return any(member.points[:, 1].min() < self._foot_height for member in bone.family())

    def _way_of_the_toes(self, bones: list[RagdollBone]) -> V3:
        """Feet reach farther before the ankle than behind it. Most models face +Z."""
        axis = 2 - self._side_axis
        lead = 0.0
        for bone in bones[1:]:
            foot = bone.points[bone.points[:, 1] < self._foot_height, axis]
            if len(foot) and not bone.children:
                lead += (foot.min() + foot.max()) / 2 - bone.pivot[axis]
        is_backward = lead < -_OFF_CENTER * self._size
        return vec.scale(vec.of(np.eye(3)[axis]), -1.0 if is_backward else 1.0)

    def _middle_of_arm(self, bone: RagdollBone) -> V3:
        middle = np.multiply(self._forward, _ARM_FORWARD)
        middle[self._side_axis] = np.sign(self._sideways(bone))
        middle[1] = -_ARM_DOWN
        return vec.normalize(vec.of(middle))

    def _way_of_bending(self, bone: RagdollBone, straight: V3) -> V3:
        """As the clips bend it. If they don't, a knee takes the foot back and an elbow the hand forward."""
        directions = self._directions_in_clips(bone)
        toward = _across(vec.of(directions.mean(axis=0)), straight)
        if vec.length(toward) < _CLEAR_BEND:
            toward = _across(vec.scale(self._forward, -1.0 if self._is_leg(bone) else 1.0), straight)
        return vec.normalize(toward) if vec.length(toward) > _CLEAR_BEND / 2 and any(straight) else vec.ZERO

    def _directions_in_clips(self, bone: RagdollBone) -> Array:
        """Where it points at rest and at some keys of each clip, while its parent stays at rest."""
        index = self._nodes.item(bone.joint)
        node = self._model.nodes[index]
        directions = [direction_of(bone)]
        if node.pose is None or node.parent < 0:
            return np.array(directions)
        to_model = affine.of(self._rest[node.parent])
        in_parent = affine.inverse_transform_vector(to_model, directions[0])
        in_node = quat.rotate(in_parent, quat.inverse(quat.of(node.pose[3:7])))
        for clip in self._model.animations.values():
            for channel in clip.channels:
                if channel.node == index and channel.path == "rotation":
                    keys = channel.values[:: 1 + len(channel.times) // _KEYS_PER_CLIP]
                    for key in keys[:, keys.shape[1] // 2].tolist():
                        turned = quat.rotate(in_node, quat.normalize(tuple(key)))
                        directions.append(affine.transform_vector(to_model, turned))
        return np.array(directions)


def _across(vector: V3, direction: V3) -> V3:
    return vec.sub(vector, vec.scale(direction, vec.dot(vector, direction)))


def _asymmetry(centers: Array, axis: int) -> float:
    """How far the points are from their mirror images along an axis, as a share of their spread along it."""
    mirrored = centers.copy()
    mirrored[:, axis] *= -1
    misses = lengths_of(centers[:, None] - mirrored).min(axis=1)
    return float((misses.sum() + 1e-9) / (np.abs(centers[:, axis]).sum() + 1e-9))
