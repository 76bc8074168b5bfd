"""Points that are spread over a model's surface, each with the joint that moves it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine import Model
from engine.kernels import Array, linear

_MOST_TRIANGLES = 3000
"""Of a part that has more, only so many are looked at."""
_SKIN_HEIGHT = 0.5
_SKIN_AREA = 0.25
"""A skin with these shares of a model's height and area is its body. Rigid parts are then worn or held."""
_WORN_MARGIN = 0.12
"""What is worn counts as far out from the skin as this share of that joint's size."""


class SurfacePoints(NamedTuple):
    """They are in the model's space, in its default pose."""

    points: Array
    areas: Array
    """The area that each stands for."""
    joints: Array
    """The joint that moves each the most, or -1."""
    is_skin: Array

    def only(self, chosen: Array) -> "SurfacePoints":
        return SurfacePoints(*(column[chosen] for column in self))


def body_surface(model: Model, rest: Array, joint_of_node: Array, hide: tuple[str, ...]) -> SurfacePoints:
    """The surface of the body: not hidden parts, nor the weapons that a skinned one holds."""
    parts = list(_parts_of(model, rest, joint_of_node, hide)) or list(_parts_of(model, rest, joint_of_node))
    surface = SurfacePoints(*map(np.concatenate, zip(*parts, strict=True)))
    skin = surface.only(surface.is_skin)
    if skin.areas.sum() <= _SKIN_AREA * surface.areas.sum():
        return surface
    if np.ptp(skin.points[:, 1]) < _SKIN_HEIGHT * np.ptp(surface.points[:, 1]):
        return surface
    is_body = surface.is_skin.copy()
    for joint in np.intersect1d(skin.joints, surface.joints[~surface.is_skin]).tolist():
        flesh = skin.points[skin.joints == joint]
        margin = _WORN_MARGIN * size_of(flesh)
        is_near = (surface.points > flesh.min(axis=0) - margin) & (
            surface.points < flesh.max(axis=0) + margin
        )
        is_body |= (surface.joints == joint) & is_near.all(axis=1)
    return surface.only(is_body)


def size_of(points: Array) -> float:
    """The longest side of the box around them."""
    return float(np.ptp(points, axis=0).max())


def lengths_of(vectors: Array) -> Array:
    lengths: Array = np.sqrt((vectors * vectors).sum(axis=-1))
    return lengths


def _parts_of(
    model: Model, rest: Array, joint_of_node: Array, hide: tuple[str, ...] = ()
) -> Iterator[SurfacePoints]:
    is_hidden = np.zeros(len(model.nodes), bool)
    for index, node in enumerate(model.nodes):
        is_hidden[index] = node.name in hide or (node.parent >= 0 and is_hidden[node.parent])
    for index in np.flatnonzero(~is_hidden).tolist():
        node = model.nodes[index]
        matrices = rest[[index]] if node.instances is None else linear.matmul(node.instances, rest[index])
        for k, (geometry, _) in enumerate(node.parts):
            influences = node.skinned_parts[k].joints if node.skinned_parts else None
            nodes = np.full(len(geometry.positions), index)
            is_skin = False
            if node.skin and influences is not None:
                nodes = node.skin.joints[influences[:, 0]]
                is_skin = True
            shown = geometry.indices[~is_hidden[nodes][geometry.indices].any(axis=1)]
            for matrix in matrices if len(shown) else ():
                positions = linear.matmul(geometry.positions, matrix[:3, :3]) + matrix[3, :3]
                yield _sampled(positions, shown, joint_of_node[nodes], is_skin)


def _sampled(positions: Array, triangles: Array, joints: Array, is_skin: bool) -> SurfacePoints:
    """Each corner's joint gets that corner, and the middle of the edge that leads from it."""
    stride = 1 + len(triangles) // _MOST_TRIANGLES
    triangles = triangles[::stride]
    corners = positions[triangles]
    areas = lengths_of(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) * stride / 2
    middles = (corners + np.roll(corners, 1, axis=1)) / 2
    points = np.concatenate([corners, middles], axis=1).reshape(-1, 3)
    point_joints = np.tile(joints[triangles], 2).ravel()
    return SurfacePoints(points, areas.repeat(6) / 6, point_joints, np.full(len(points), is_skin))
