"""Finding how far a clip carries a body over the ground, for root motion."""

from collections.abc import Iterable

import numpy as np

from engine.kernels import Array, linear
from engine.plugin import AnimationChannel, AnimationClip, SkinnedMesh

from .skeleton import Skeleton

_LEAST_TRAVEL = 1e-6
"""A node that moves by no more metres than this stays where it is."""


def trunk_of(skeleton: Skeleton, mesh: SkinnedMesh) -> list[int]:
    """The nodes whose travel is the body's, from the top down to the first that moves vertices.

    Where the tree forks, as for a prop or a foot that is no child of the hips, it takes the branch with the
    most joints. Rigid parts count only in a model with no skin.
    """
    move_vertices = set(mesh.skin.joints.tolist())
    counted = (move_vertices & skeleton.skin_joints) or move_vertices
    is_counted = np.zeros(len(skeleton.nodes), int)
    is_counted[list(counted)] = 1
    joints_carried = skeleton.subtree_sums(is_counted)

    trunk: list[int] = []
    children = np.flatnonzero(skeleton.parent < 0)
    while len(children):
        heaviest = children[joints_carried[children] == joints_carried[children].max()].tolist()
        trunk += heaviest
        parents = [node for node in heaviest if node not in counted]
        children = np.flatnonzero(np.isin(skeleton.parent, parents))
    return trunk


def travel_channel(skeleton: Skeleton, trunk: list[int], clip: AnimationClip) -> AnimationChannel | None:
    """How far the highest node of the trunk that moves over the ground has come, in the model's space."""
    translations = {channel.node: channel for channel in clip.channels if channel.path == "translation"}
    for node in trunk:
        if node not in translations:
            continue
        channel = translations[node]
        values = linear.matmul(channel.values, skeleton.parent_to_model(node)[:3, :3]) * (1, 0, 1)
        points = values[:, values.shape[1] // 2]  # It is a view, without the tangents of cubic keys.
        points -= points[0].copy()
        if np.abs(points).max() > _LEAST_TRAVEL:
            return AnimationChannel(node, "translation", channel.times, values, channel.interpolation)
    return None


def topmost_moved_nodes(skeleton: Skeleton, clips: Iterable[AnimationClip]) -> Array:
    """Whether each node is one that some clip moves, with none such above it.

    Root motion takes the travel out of these alone, so a prop that no clip moves goes along with the entity.
    """
    is_moved = np.zeros(len(skeleton.nodes), bool)
    for clip in clips:
        is_moved[[channel.node for channel in clip.channels if channel.path == "translation"]] = True
    is_carried = np.zeros_like(is_moved)
    for node, parent in enumerate(skeleton.parent.tolist()):
        is_carried[node] = parent >= 0 and (is_moved[parent] or is_carried[parent])
    return is_moved & ~is_carried
