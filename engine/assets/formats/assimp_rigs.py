"""Converting the skins and clips that Assimp finds."""

from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import assimp_py
import numpy as np

from engine.assets.nodes import AnimationChannel, AnimationClip, ChannelPath, ModelNode, unique_names
from engine.assets.skinning import Skin, SkinnedPart, reindexed, strongest_influences
from engine.maths.vec import Array

AssimpObject: TypeAlias = Any
"""A scene, node, mesh or other value from assimp-py, which has no types."""

READS_RIGS = hasattr(assimp_py, "Bone")
"""Whether assimp-py is version 1.2 or later. Earlier ones report no bones or animations."""
_PATHS: dict[str, ChannelPath] = {"position": "translation", "rotation": "rotation", "scaling": "scale"}
_DEFAULT_TICKS_PER_SECOND = 25.0


class _JointWeights(NamedTuple):
    """The vertices that one joint moves, and its weight in each."""

    joint: int
    vertices: Array
    weights: Array


def with_skin(node: ModelNode, meshes: list[AssimpObject], node_indices: dict[str, int]) -> ModelNode:
    """The node with a Skin, if any of `meshes`, which its parts were made from, has bones."""
    if not any(mesh.bones for mesh in meshes):
        return node
    # Joint 0 is the node itself. Every vertex has it with no weight, and follows it if it has no other.
    joints = [node_indices[node.name]]
    inverse_bind_matrices = [np.eye(4)]
    skinned_parts = []
    for mesh, (geometry, material) in zip(meshes, node.parts, strict=True):
        influences = [_JointWeights(0, np.arange(mesh.num_vertices), np.zeros(mesh.num_vertices))]
        for bone in mesh.bones or ():
            if bone.num_weights and bone.name in node_indices:
                vertices = np.asarray(bone.weight_vertex_ids).astype(int)
                influences.append(_JointWeights(len(joints), vertices, np.asarray(bone.weights)))
                joints.append(node_indices[bone.name])
                inverse_bind_matrices.append(np.array(bone.offset_matrix).T)
        vertex_joints, vertex_weights = strongest_influences(*_by_vertex(influences, mesh.num_vertices))
        part = SkinnedPart(geometry, material, vertex_joints, vertex_weights)
        corners = np.asarray(mesh.indices).astype(int)
        if not np.array_equal(geometry.indices.ravel(), corners):
            # Its normals were computed, which gave each corner a vertex of its own.
            part = reindexed(part, geometry, corners)
        skinned_parts.append(part)
    skin = Skin(np.array(joints), np.array(inverse_bind_matrices))
    return replace(node, skinned_parts=skinned_parts, skin=skin)


def _by_vertex(influences: list[_JointWeights], vertex_count: int) -> tuple[Array, Array]:
    """Tables of joints and of weights with a row for each vertex. Short rows are padded with zeros."""
    vertices = np.concatenate([influence.vertices for influence in influences])
    weights = np.concatenate([influence.weights for influence in influences])
    joints = np.concatenate([np.full(len(each.vertices), each.joint) for each in influences])
    order = vertices.argsort(kind="stable")
    rows = vertices[order]
    columns = np.arange(len(rows)) - rows.searchsorted(rows)  # This counts from 0 within each row.
    joint_table = np.zeros((vertex_count, columns.max() + 1))
    weight_table = np.zeros_like(joint_table)
    joint_table[rows, columns] = joints[order]
    weight_table[rows, columns] = weights[order]
    return joint_table, weight_table


def read_clips(
    scene: AssimpObject, node_indices: dict[str, int], stated_seconds: dict[str, float]
) -> dict[str, AnimationClip]:
    """`stated_seconds` has the lengths that the file gives, which Assimp rounds or cuts at the last key."""
    animations = scene.animations or []
    names = unique_names([animation.name for animation in animations], "animation_")
    clips = {}
    for name, animation in zip(names, animations, strict=True):
        ticks_per_second = animation.ticks_per_second or _DEFAULT_TICKS_PER_SECOND
        channels = []
        for node_keys in animation.channels or ():
            if node_keys.node_name in node_indices:
                channels += _read_channels(node_keys, node_indices[node_keys.node_name], ticks_per_second)
        seconds = stated_seconds.get(name) or animation.duration / ticks_per_second
        clips[name] = AnimationClip(max(0.0, seconds), channels)
    return clips


def _read_channels(node_keys: AssimpObject, node: int, ticks_per_second: float) -> list[AnimationChannel]:
    """A channel for each of a node's position, rotation and scale that has keys."""
    channels = []
    for assimp_name, path in _PATHS.items():
        count = getattr(node_keys, f"num_{assimp_name}_keys")
        if count:
            times = np.asarray(getattr(node_keys, f"{assimp_name}_key_times")) / ticks_per_second
            values = np.asarray(getattr(node_keys, f"{assimp_name}_key_values")).reshape(count, -1)
            order = times.argsort(kind="stable")
            channels.append(AnimationChannel(node, path, times[order], values[order]))
    return channels
