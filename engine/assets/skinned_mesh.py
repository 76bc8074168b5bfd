"""A whole model as one skinned mesh, which is the form in which it is posed and drawn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.model import Model
from engine.assets.nodes import ModelNode, rest_matrices
from engine.assets.skinning import INFLUENCES, Skin, SkinnedPart, merge_skinned_parts
from engine.compiler.runtime.arrays import distinct
from engine.maths import linear
from engine.maths.vec import Array


class SkinnedMesh(NamedTuple):
    """All of a model's triangles over one list of joints. A rigid part follows one joint: its own node."""

    parts: Sequence[SkinnedPart]
    """One for each material."""
    skin: Skin
    """The joints. A MeshPose has a matrix for each, in this order."""
    morph_weights: Array
    """The default weight of each morph target of each node, in the order of the nodes."""


class MeshPose(NamedTuple):
    """The poses of some instances of a model, for the joints and morph targets of its `skinned_mesh`."""

    joint_matrices: Array
    """Shaped (instances, joints, 4, 4), though the last column may be left off.

    Each is the joint's inverse bind matrix, followed by the matrix from the joint's space to the model's.
    """
    morph_weights: Array | None = None
    """Shaped (instances, morph targets). None gives the model's default weights."""


def skinned_mesh(model: Model) -> SkinnedMesh:
    """The form of a model that a MeshPose poses. Any model has one, and it is made once."""
    if SkinnedMesh not in model.cache:
        model.cache[SkinnedMesh] = _merged_nodes(model.nodes)
    mesh: SkinnedMesh = model.cache[SkinnedMesh]
    return mesh


def share_poses(first: Model, second: Model) -> bool:
    """Whether a pose of one is a pose of the other: their nodes and joints are alike, and neither morphs."""
    names = [node.name for node in first.nodes]
    if names != [node.name for node in second.nodes] or len({"", *names}) <= len(names):
        return False  # Clips find a level of detail's nodes by name, so each needs its own.
    one = skinned_mesh(first)
    other = skinned_mesh(second)
    return (
        not (one.morph_weights.size or other.morph_weights.size)
        and [node.parent for node in first.nodes] == [node.parent for node in second.nodes]
        and np.array_equal(rest_matrices(first.nodes), rest_matrices(second.nodes))
        and np.array_equal(one.skin.joints, other.skin.joints)
        and np.array_equal(one.skin.inverse_bind_matrices, other.skin.inverse_bind_matrices)
    )


class _BoundPart(NamedTuple):
    """A part whose vertices all have joints, with the Skin in which those are numbered."""

    part: SkinnedPart
    skin: Skin
    is_mirrored: bool
    """Whether the default pose turns it inside out, so that its triangles must be wound the other way."""


def _merged_nodes(nodes: Sequence[ModelNode]) -> SkinnedMesh:
    rest = rest_matrices(nodes)
    # A joint is a node with the bytes of an inverse bind matrix, since skins may bind one node differently.
    joint_numbers: dict[tuple[int, bytes], int] = {}
    parts_by_material = defaultdict(list)
    morph_weights: list[float] = []
    for index, node in enumerate(nodes):
        for bound in _bound_parts(node, index, rest[index]):
            part = _renumbered(bound, joint_numbers, first_morph_target=len(morph_weights))
            parts_by_material[part.material].append(part)
        morph_weights += node.morph_weights.values()

    joints = np.array([node for node, _ in joint_numbers], np.int32)
    matrix_bytes = b"".join(matrix for _, matrix in joint_numbers)
    skin = Skin(joints, np.frombuffer(matrix_bytes, float).reshape(-1, 4, 4))
    parts = tuple(merge_skinned_parts(parts) for parts in parts_by_material.values())
    return SkinnedMesh(parts, skin, np.array(morph_weights, float))


def sources_of_parts(nodes: Sequence[ModelNode]) -> list[list[tuple[int, SkinnedPart]]]:
    """For each part of a SkinnedMesh, the parts that were merged into it, each with its node's index."""
    rest = rest_matrices(nodes)
    by_material = defaultdict(list)
    for index, node in enumerate(nodes):
        for bound in _bound_parts(node, index, rest[index]):
            by_material[bound.part.material].append((index, bound.part))
    return list(by_material.values())


def _bound_parts(node: ModelNode, index: int, rest: Array) -> Iterator[_BoundPart]:
    """A node's parts. Each copy of a rigid one is bound to the node itself."""
    parts = node.skinned_parts or [SkinnedPart(geometry, material) for geometry, material in node.parts]
    copies = np.eye(4)[None] if node.instances is None else node.instances
    for part in parts:
        if node.skin and part.joints is not None:
            yield _BoundPart(part, node.skin, linear.determinant(rest) < 0)
            continue
        shape = len(part.geometry.positions), INFLUENCES
        weights = np.zeros(shape, np.float32)
        weights[:, 0] = 1
        rigid = replace(part, joints=np.zeros(shape, np.int32), weights=weights)
        for copy in copies:
            is_mirrored = linear.determinant(linear.matmul(copy, rest)) < 0
            yield _BoundPart(rigid, Skin(np.array([index]), copy[None]), is_mirrored)


def _renumbered(
    bound: _BoundPart, joint_numbers: dict[tuple[int, bytes], int], first_morph_target: int
) -> SkinnedPart:
    """The part, with its joints and morph targets numbered through the model. New joints join the dict."""
    part, skin, is_mirrored = bound
    assert part.joints is not None
    new_numbers = np.zeros(len(skin.joints), np.int32)
    for joint in distinct(part.joints).tolist():
        key = skin.joints.item(joint), skin.inverse_bind_matrices[joint].tobytes()
        new_numbers[joint] = joint_numbers.setdefault(key, len(joint_numbers))
    deltas = part.morph_deltas._replace(target=part.morph_deltas.target + first_morph_target)
    geometry = part.geometry
    if is_mirrored:
        indices = geometry.indices[:, ::-1]
        geometry = Geometry(geometry.positions, indices, geometry.normals, geometry.uvs, geometry.colors)
    return SkinnedPart(geometry, part.material, new_numbers[part.joints], part.weights, deltas)
