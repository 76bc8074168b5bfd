"""The limbs that suit a model. They are worked out once, and kept with it."""

import zlib
from typing import NamedTuple

import numpy as np

from engine import Model, SkeletonPose
from engine.kernels import V3, Affine, Array, affine, linear
from engine.plugin import require, rest_matrices

from .bones import choose_bones
from .limits import Anatomy, LimbLimits, direction_of
from .shapes import fit_limb_shape
from .surface import body_surface, size_of

_THINNEST = 0.04
"""No limb is thinner than this share of the body's size."""
_LEAST_MASS = 0.03
"""Each limb gets this share of the mass besides its own, since a joint can't hold very unequal bodies."""


class LimbPlan(NamedTuple):
    """One limb, in the model's space and its default pose."""

    joint: int
    parent: int
    """The index of the limb that it hangs on, or -1."""
    unbind: Affine
    """From the model's space to the joint's."""
    direction: V3
    is_capsule: bool
    box: Affine
    """From a unit cube to the box around its shape."""
    mass_share: float
    limits: LimbLimits | None


class BodyPlan(NamedTuple):
    """A model's limbs, parents first."""

    limbs: list[LimbPlan]
    limb_of_joint: Array
    sole: float
    """The Y of the body's lowest point."""


def skeleton_checksum(model: Model) -> int:
    """A number that changes if the model's tree of nodes does."""
    if skeleton_checksum not in model.cache:
        tree = [(node.name, node.parent) for node in model.nodes]
        model.cache[skeleton_checksum] = zlib.crc32(ascii(tree).encode())
    checksum: int = model.cache[skeleton_checksum]
    return checksum


def body_plan(model: Model, skeleton: SkeletonPose, hide: tuple[str, ...]) -> BodyPlan:
    """The matrices of `skeleton` play no part."""
    key = BodyPlan, skeleton.names, hide
    if key not in model.cache:
        model.cache[key] = _make_plan(model, skeleton, hide)
    plan: BodyPlan = model.cache[key]
    return plan


def _make_plan(model: Model, skeleton: SkeletonPose, hide: tuple[str, ...]) -> BodyPlan:
    no_joints = "its model has no joints that move its triangles; for one solid piece, use a RigidBody"
    require(skeleton.names and model.parts, no_joints)
    rest = rest_matrices(model.nodes)
    surface = body_surface(model, rest, _joint_of_each_node(model, skeleton), hide)
    surface = surface.only((surface.joints >= 0) & (surface.areas > 0))
    require(len(surface.points), no_joints)
    bones = choose_bones(skeleton.parents, rest[skeleton.nodes, 3, :3], surface)

    anatomy = Anatomy(model, rest, skeleton.nodes, bones)
    thinnest = _THINNEST * size_of(surface.points)
    shapes = [fit_limb_shape(bone, direction_of(bone), thinnest) for bone in bones]
    volumes = np.array([shape.volume for shape in shapes])
    masses = volumes / volumes.sum() + _LEAST_MASS
    limbs = []
    limb_of_joint = np.zeros(len(skeleton.names), np.int64)
    for index, bone in enumerate(bones):
        limb_of_joint[bone.joints] = index
        limb = LimbPlan(
            joint=bone.joint,
            parent=bones.index(bone.parent) if bone.parent else -1,
            unbind=affine.of(linear.inverse(rest[skeleton.nodes[bone.joint]])),
            direction=direction_of(bone),
            is_capsule=shapes[index].is_capsule,
            box=shapes[index].matrix,
            mass_share=float(masses[index] / masses.sum()),
            limits=anatomy.limits_of(bone) if bone.parent else None,
        )
        limbs.append(limb)
    return BodyPlan(limbs, limb_of_joint, float(surface.points[:, 1].min()))


def _joint_of_each_node(model: Model, skeleton: SkeletonPose) -> Array:
    """The nearest joint at or above each node, or -1."""
    joints = np.full(len(model.nodes), -1)
    joints[skeleton.nodes] = np.arange(len(skeleton.nodes))
    for index, node in enumerate(model.nodes):
        if joints[index] < 0 and node.parent >= 0:
            joints[index] = joints[node.parent]
    return joints
