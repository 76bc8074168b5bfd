"""Fitting a box or a capsule to a bone's surface, and finding which of those overlap."""

import math
from typing import NamedTuple

import numpy as np

from engine.kernels import Q4, V3, Affine, Array, kernel, linear, quat, vec

from .bones import RagdollBone
from .surface import lengths_of

_STRAY_SHARE = 0.02
"""So much of the surface may stick out of each side of a shape, as ears and spurs do."""
_CAPSULE_SHARE = 0.8
"""A capsule's side holds this share of the surface."""
_BOX_PENALTY = 1.1
"""A capsule is chosen unless it is this many times larger than the box, since it snags less."""
_PROJECTIONS = 24


class LimbShape(NamedTuple):
    """A box, or a capsule along its own Y, in the model's space."""

    is_capsule: bool
    axes: Array
    """Its X, Y and Z, as rows."""
    center: Array
    size: Array

    @property
    def matrix(self) -> Affine:
        x, y, z = self.axes * self.size[:, None]
        return vec.of(x), vec.of(y), vec.of(z), vec.of(self.center)

    @property
    def volume(self) -> float:
        width, height, depth = self.size.tolist()
        if self.is_capsule:
            return float(math.pi * width * width / 4 * (height - width / 3))
        return float(width * height * depth)


class RoundedBox(NamedTuple):
    """Either kind of shape, in the world: all that is within `radius` of a box."""

    center: V3
    rotation: Q4
    half_size: V3
    radius: float


def fit_limb_shape(bone: RagdollBone, direction: V3, thinnest: float) -> LimbShape:
    """The smallest shape that lies along the bone or along the model's axes. A trunk's must not roll."""
    frames = [_axes_along(axis) for axis in (direction, vec.Y, vec.Z, vec.X)]
    boxes = [_box(bone, axes, thinnest) for axes in frames[:2]]
    box = min(boxes, key=lambda shape: shape.volume)
    if bone.parent is None:
        return box
    boxes += [_box(bone, axes, thinnest) for axes in frames[2:]]
    capsule = min([_capsule(bone, box, thinnest) for box in boxes], key=lambda shape: shape.volume)
    return capsule if capsule.volume < _BOX_PENALTY * box.volume else box


def _axes_along(y: V3) -> Array:
    across = vec.X if abs(y[0]) < math.sqrt(0.5) else vec.Y
    z = vec.normalize(vec.cross(across, y))
    return np.array([vec.cross(y, z), y, z])


def _box(bone: RagdollBone, axes: Array, thinnest: float) -> LimbShape:
    along_axes = linear.matmul(bone.points, axes.T).T
    shares = [_STRAY_SHARE, 1 - _STRAY_SHARE]
    low, high = np.array([_quantiles(values, bone.areas, shares) for values in along_axes]).T
    return LimbShape(False, axes, linear.matmul((low + high) / 2, axes), np.maximum(high - low, thinnest))


def _capsule(bone: RagdollBone, box: LimbShape, thinnest: float) -> LimbShape:
    across = linear.matmul(bone.points - box.center, box.axes[::2].T)
    (radius,) = _quantiles(lengths_of(across), bone.areas, [_CAPSULE_SHARE])
    width = max(2 * radius, thinnest)
    return LimbShape(True, box.axes, box.center, np.array([width, max(box.size[1], width), width]))


def _quantiles(values: Array, weights: Array, shares: list[float]) -> Array:
    order = values.argsort(kind="stable")
    totals = weights[order].cumsum()
    quantiles: Array = values[order[totals.searchsorted(np.multiply(shares, totals[-1]))]]
    return quantiles


@kernel
def gap_between(first: RoundedBox, second: RoundedBox) -> float:
    """It is 0 or less if they overlap. Going to and fro between the boxes finds their nearest points."""
    on_first = first.center
    on_second = second.center
    for _ in range(_PROJECTIONS):
        on_first = _nearest_in_box(first, on_second)
        on_second = _nearest_in_box(second, on_first)
    return vec.length(vec.sub(on_first, on_second)) - first.radius - second.radius


def _nearest_in_box(box: RoundedBox, point: V3) -> V3:
    x, y, z = quat.rotate(vec.sub(point, box.center), quat.inverse(box.rotation))
    half_x, half_y, half_z = box.half_size
    inside = min(max(x, -half_x), half_x), min(max(y, -half_y), half_y), min(max(z, -half_z), half_z)
    return vec.add(box.center, quat.rotate(inside, box.rotation))
