"""What a model file holds: a tree of nodes, and the clips that move them.

Matrices are 4x4 and multiply row vectors, so `a @ b` applies `a` first.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.material import Material
from engine.assets.skinning import Skin, SkinnedPart
from engine.errors import require
from engine.maths import linear
from engine.maths.vec import Array

Part: TypeAlias = tuple[Geometry, Material]
ChannelPath: TypeAlias = Literal["translation", "rotation", "scale", "weights"]
"""What an animation channel drives: "translation", "rotation", "scale" or morph "weights"."""
Interpolation: TypeAlias = Literal["step", "linear", "cubic"]

PIVOT = "_$AssimpFbx$_"
"""Marks the name of a node that Assimp adds above an FBX node, to hold one step of its transform."""
_KEY_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3}


@dataclass(frozen=True, eq=False)
class ModelNode:
    """One node of a model's tree: a mesh, a joint, or just a group."""

    name: str
    """Its name in the file. It may be empty, and other nodes may have the same one."""
    parent: int
    """Its parent's index in `Model.nodes`, which is lower than its own, or -1 for a root."""
    matrix: Array
    """From its space to its parent's, in the default pose. A root's includes `Model.basis`."""
    parts: Sequence[Part] = ()
    """Its (geometry, material) pairs in its own space, as they are in the default pose."""
    instances: Array | None = None
    """If it shows its parts more than once, a matrix for each copy, applied before `matrix`."""
    pose: Array | None = None
    """Position, rotation and scale as ten numbers, without `Model.basis`. None if the file has a matrix."""
    file_index: int | None = None
    """Its index in the file, for a format that numbers its nodes."""
    skinned_parts: Sequence[SkinnedPart] = ()
    """Its parts as the file stores them, if joints or morph targets move any of them. Otherwise empty."""
    skin: Skin | None = None
    """The joints that move `skinned_parts`. They alone place the vertices: `matrix` doesn't."""
    morph_weights: Mapping[str, float] = field(default_factory=dict)
    """The default weight of each morph target, by name, in the order of the targets."""
    uninherited_scale: Array | None = None
    """Its parent's scale, if it doesn't inherit that, as with Maya's joints. `matrix` is divided by it."""


@dataclass(frozen=True, eq=False)
class AnimationChannel:
    """The keyframes of one property of one node."""

    node: int
    """The node's index in `Model.nodes`."""
    path: ChannelPath
    """The property: "translation", "rotation", "scale", or "weights" for its morph targets."""
    times: Array
    """The time of each key in seconds, in order."""
    values: Array
    """Shaped (keys, 1, width), or (keys, 3, width) for cubic keys: in-tangent, value and out-tangent."""
    interpolation: Interpolation = "linear"
    """How it goes from one key to the next: "step", "linear" or "cubic"."""

    def __post_init__(self) -> None:
        rows_per_key = 3 if self.interpolation == "cubic" else 1
        times = np.asarray(self.times, float).ravel()
        values = np.asarray(self.values, float).reshape(len(times), rows_per_key, -1)
        is_finite = np.isfinite(times).all() and np.isfinite(values).all()
        has_right_width = self.path == "weights" or values.shape[2] == _KEY_WIDTHS[self.path]
        require(
            is_finite and has_right_width and (np.diff(times) >= 0).all(),
            "a clip has keys that are out of order, of the wrong size or not finite",
        )
        object.__setattr__(self, "times", times)
        object.__setattr__(self, "values", values)


class AnimationClip(NamedTuple):
    """One animation of a model, such as a walk."""

    seconds: float
    """Its length."""
    channels: Sequence[AnimationChannel]
    """The properties that it moves. All others keep their values from the default pose."""


@dataclass(frozen=True, eq=False)
class ModelContents:
    """What a reader finds in a file. A Model is made from it."""

    nodes: Sequence[ModelNode]
    """Parents come before their children."""
    animations: Mapping[str, AnimationClip] = field(default_factory=dict)
    """The clips, by name."""
    animation_error: str = ""
    """Why the file's skins and clips could not be read, if it has some that could not."""
    basis: Array = field(default_factory=lambda: np.eye(4))
    """From the file's axes and unit to the engine's. The matrices of the roots include it."""


def rest_matrices(nodes: Sequence[ModelNode]) -> Array:
    """For each node, the matrix from its space to the model's, in the default pose."""
    matrices = np.empty((len(nodes), 4, 4))
    for index, node in enumerate(nodes):
        if node.parent < 0:
            matrices[index] = node.matrix
        else:
            matrices[index] = linear.matmul(node.matrix, matrices[node.parent])
    return matrices


def with_basis(contents: ModelContents, basis: Array) -> ModelContents:
    """The same contents in other axes and units, which are applied to the roots."""
    nodes = list(contents.nodes)
    for index, node in enumerate(nodes):
        if node.parent < 0:
            nodes[index] = replace(node, matrix=linear.matmul(node.matrix, basis))
    return replace(contents, nodes=nodes, basis=basis)


def in_default_pose(contents: ModelContents) -> ModelContents:
    """The same contents, with the `parts` of each skinned or morphed node put into the default pose."""
    nodes = list(contents.nodes)
    parents = {node.parent for node in nodes}
    for index, matrix in enumerate(rest_matrices(nodes)):
        # Posing a skin takes the inverse of its node's matrix, which a flat one lacks. If the node has no
        # children, that matrix places nothing, so the node can become a root and do without it.
        if nodes[index].skin and index not in parents and _is_singular(matrix):
            nodes[index] = replace(nodes[index], parent=-1, matrix=contents.basis, pose=None)
    rest = rest_matrices(nodes)
    for index, node in enumerate(nodes):
        if node.skinned_parts:
            nodes[index] = replace(node, parts=_posed_parts(node, rest[index], rest))
    return replace(contents, nodes=nodes)


def _is_singular(matrix: Array) -> bool:
    return bool(np.linalg.matrix_rank(np.nan_to_num(matrix[:3, :3])) < 3)


def _posed_parts(node: ModelNode, node_to_model: Array, rest: Array) -> list[Part]:
    """A node's skinned parts in the default pose, in the node's own space."""
    morph_weights = np.array(list(node.morph_weights.values()), float)
    if node.skin:
        stored_to_model = linear.matmul(node.skin.inverse_bind_matrices, rest[node.skin.joints])
        # The joints alone place a skin, so the matrix that drawing will apply is undone here.
        joint_matrices = linear.matmul(stored_to_model, linear.inverse(node_to_model))
    elif morph_weights.any():
        joint_matrices = np.zeros((0, 4, 4))
    else:
        return [(part.geometry, part.material) for part in node.skinned_parts]
    return [(part.posed(joint_matrices, morph_weights), part.material) for part in node.skinned_parts]


def read_only(contents: ModelContents) -> ModelContents:
    """The same contents in containers that can't be changed. Its arrays are locked in place."""
    arrays: list[Array | None] = [contents.basis]
    nodes = []
    for node in contents.nodes:
        arrays += [node.matrix, node.instances, node.pose, node.uninherited_scale]
        if node.skin:
            arrays += [node.skin.joints, node.skin.inverse_bind_matrices]
        for part in node.skinned_parts:
            arrays += [part.joints, part.weights, *part.morph_deltas]
        locked_node = replace(
            node,
            parts=tuple(node.parts),
            skinned_parts=tuple(node.skinned_parts),
            morph_weights=MappingProxyType(node.morph_weights),
        )
        nodes.append(locked_node)
    animations = {}
    for name, clip in contents.animations.items():
        for channel in clip.channels:
            arrays += [channel.times, channel.values]
        animations[name] = AnimationClip(clip.seconds, tuple(clip.channels))
    for array in arrays:
        if array is not None:
            array.flags.writeable = False
    return replace(contents, nodes=tuple(nodes), animations=MappingProxyType(animations))


def unique_names(names: Iterable[str], prefix: str) -> list[str]:
    """The names, made unique. An empty one becomes `prefix` and its index, and a repeat gains its index."""
    taken: dict[str, None] = {}
    for index, written in enumerate(names):
        name = str(written) or f"{prefix}{index}"
        while name in taken:
            name += f"_{index}"
        taken[name] = None
    return list(taken)
