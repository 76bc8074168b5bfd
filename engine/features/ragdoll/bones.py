"""Choosing the dozen or so joints that become limbs, by the surface that each moves and never by name."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.kernels import Array

from .surface import SurfacePoints, lengths_of, size_of

_MOST_BONES = 15
_LEAST_IMPORTANCE = 0.03
"""As a share of the body's size. Fingers and toes are below it."""
_LEAST_AREA = 0.003
"""A bone with less than this share of the surface has no flesh of its own."""
_TIP_DISCOUNT = 0.6
"""A hand is given up sooner than other bones. A foot isn't: fixed to a shin, it would dig in."""
_SOLE_HEIGHT = 0.03
"""A foot comes this near to the body's lowest point, as a share of its size."""
_SHIN_OVER_FOOT = 1.2
"""However short a shin is, it is kept for longer than its foot."""
_TWINS = 1.12
"""Bones whose importances are within this ratio go together, so that the left side is like the right."""
_COLLAR_LENGTH = 0.65
"""A collar bone is shorter than this share of the upper arm."""


@dataclass(eq=False)
class RagdollBone:
    """A joint, with the others that move as one with it. All is in the model's space, in its default pose."""

    joint: int
    pivot: Array
    joints: list[int]
    points: Array
    areas: Array
    is_on_ground: bool
    parent: "RagdollBone | None" = None
    children: "list[RagdollBone]" = field(default_factory=list)

    @property
    def area(self) -> float:
        return float(self.areas.sum())

    @property
    def center(self) -> Array:
        center: Array = (self.points * self.areas[:, None]).sum(axis=0) / self.area
        return center

    @property
    def length(self) -> float:
        """From its pivot to its farthest child's, or else to its own farthest point."""
        ends = np.array([child.pivot for child in self.children]) if self.children else self.points
        return float(lengths_of(ends - self.pivot).max(initial=0))

    def family(self) -> "Iterator[RagdollBone]":
        """It and its descendants, parents first."""
        yield self
        for child in self.children:
            yield from child.family()

    def adopt(self, child: "RagdollBone") -> None:
        if child.parent:
            child.parent.children.remove(child)
        child.parent = self
        self.children.append(child)

    def merge_into_parent(self) -> None:
        parent = self.parent
        assert parent
        for child in self.children.copy():
            parent.adopt(child)
        parent.children.remove(self)
        parent.joints += self.joints
        parent.is_on_ground |= self.is_on_ground
        parent.points = np.concatenate([parent.points, self.points])
        parent.areas = np.concatenate([parent.areas, self.areas])


def choose_bones(parents: Array, pivots: Array, surface: SurfacePoints) -> list[RagdollBone]:
    """The bones, parents first. The first is the trunk, and each joint belongs to just one."""
    bones: list[RagdollBone] = []
    size = size_of(surface.points)
    sole_height = surface.points[:, 1].min() + _SOLE_HEIGHT * size
    for joint, parent in enumerate(parents.tolist()):
        own = surface.only(surface.joints == joint)
        is_on_ground = bool((own.points[:, 1] < sole_height).any())
        bones.append(RagdollBone(joint, pivots[joint], [joint], own.points, own.areas, is_on_ground))
        if parent >= 0:
            bones[parent].adopt(bones[joint])
    area = math.fsum(bone.area for bone in bones)
    trunk = _one_tree(bones, _LEAST_AREA * area)

    least_importance = _LEAST_IMPORTANCE * size * _fourth_root(area)
    for bone in reversed(list(trunk.family())[1:]):
        if not bone.children and _importance(bone) < least_importance:
            bone.merge_into_parent()
    for bone in list(trunk.family())[1:]:
        if bone.area < _LEAST_AREA * area:
            bone.merge_into_parent()
    for bone in list(filter(_is_collar_bone, trunk.family())):
        bone.merge_into_parent()
    _keep_the_most_important(trunk, least_importance)
    return list(trunk.family())


def _one_tree(bones: list[RagdollBone], least_area: float) -> RagdollBone:
    """Make one tree of them, whose root has flesh.

    Roots and IK helpers, which have none, ride on that. What hung on those, as the feet of some rigs do,
    goes to the nearest bone.
    """
    bare = []
    tops = []
    pending = [bone for bone in bones if bone.parent is None]
    while pending:
        bone = pending.pop(0)
        bone.parent = None
        if bone.area >= least_area:
            tops.append(bone)
        else:
            bare.append(bone.joint)
            pending += bone.children
    tops.sort(key=_family_area, reverse=True)
    trunk = tops[0]
    trunk.joints += bare
    holders = [bone for bone in trunk.family() if bone.area >= least_area]
    for top in tops[1:]:
        distances = [lengths_of(holder.points - top.pivot).min() for holder in holders]
        holders[int(np.argmin(distances))].adopt(top)
    return trunk


def _family_area(bone: RagdollBone) -> float:
    return math.fsum(member.area for member in bone.family())


def _importance(bone: RagdollBone) -> float:
    """Long bones matter, and so do those that carry much of the body."""
    importance = bone.length * _fourth_root(_family_area(bone))
    if len(bone.children) == 1 and bone.children[0].is_on_ground:
        return max(importance, _SHIN_OVER_FOOT * _importance(bone.children[0]))
    return importance if bone.children or bone.is_on_ground else _TIP_DISCOUNT * importance


def _fourth_root(number: float) -> float:
    return math.sqrt(math.sqrt(number))


def _is_collar_bone(bone: RagdollBone) -> bool:
    """Whether it is a short one at the start of a limb, which has two more bones after it."""
    if not bone.parent or len(bone.parent.children) < 2 or len(bone.children) != 1:
        return False
    (child,) = bone.children
    return len(child.children) == 1 and bone.length < _COLLAR_LENGTH * child.length


def _keep_the_most_important(trunk: RagdollBone, least_importance: float) -> None:
    """Merge the least important bone, again and again."""
    while importances := {bone: _importance(bone) for bone in list(trunk.family())[1:]}:
        lowest = min(importances.values())
        if len(importances) < _MOST_BONES and lowest >= least_importance:
            return
        weakest = min(importances, key=importances.__getitem__)
        twins = [
            bone
            for bone, importance in importances.items()
            if importance <= _TWINS * lowest and bone is not weakest and _are_alike(bone, weakest)
        ]
        for bone in (weakest, *twins):
            bone.merge_into_parent()


def _are_alike(first: RagdollBone, second: RagdollBone) -> bool:
    """Whether they have about the same area, and neither hangs on the other."""
    is_related = first in second.family() or second in first.family()
    return not is_related and max(first.area, second.area) <= _TWINS * min(first.area, second.area)
