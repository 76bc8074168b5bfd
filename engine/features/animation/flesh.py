"""Finding the part of a model's surface that a joint moves."""

import numpy as np

from engine.kernels import V3, Array, linear, vec

from .skeleton import Skeleton

_FAR_SHARE = 0.8
"""A limb's tip is the vertices that are this share of the greatest distance from its joint, or farther."""


def flesh_of(skeleton: Skeleton, joint: int) -> Array:
    """The vertices that follow a joint or its descendants, at rest and in the model's space.

    If there is none, the joint's origin stands in.
    """
    follows = np.array([joint in (node, *skeleton.ancestors(node)) for node in range(len(skeleton.nodes))])
    all_points = [np.zeros((0, 3))]
    for index, node in enumerate(skeleton.nodes):
        matrix = skeleton.rest[index]
        for k, (geometry, _) in enumerate(node.parts):
            influences = node.skinned_parts[k].joints if node.skinned_parts else None
            movers = np.full(len(geometry.positions), index)
            if node.skin and influences is not None:
                movers = node.skin.joints[influences[:, 0]]
            points = geometry.positions[follows[movers]]
            if len(points):
                all_points.append(linear.matmul(points, matrix[:3, :3]) + matrix[3, :3])
    points = np.vstack(all_points)
    return points if len(points) else skeleton.rest[joint, 3:, :3]


def tip_of(flesh: Array, origin: V3) -> V3:
    """The middle of the end of a limb that is far from its joint."""
    offsets = flesh - origin
    distances = np.sqrt((offsets * offsets).sum(axis=1))
    far = flesh[distances >= _FAR_SHARE * distances.max()]
    return vec.of((far.min(axis=0) + far.max(axis=0)) / 2)
