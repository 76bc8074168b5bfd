"""Where the copies of a fence's model stand, in its Spline's frame."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from engine import Geometry, Model, maths
from engine.kernels import V3, Array, linear
from engine.plugin import merge_geometries, primitives, require

from .curve import Curve
from .ground import OFF_GROUND, Ground, depths_under, up_of
from .stretches import CurveRange, sections_at, sections_of, stretches_of

_MOST_COPIES = 100_000
_MEASURING_STEP = 0.25
_LEAST_LENGTH = 1e-4
_POST = "#6b4e32"
_RAIL = "#a07c50"


class FenceShape(NamedTuple):
    """What of a Fence decides where its copies stand."""

    model: Model
    spacing: float
    side: float
    lift: float
    stretch: bool
    scale: V3
    yaw: float
    gaps: Sequence[tuple[float, float]]
    crosses_bridges: bool
    """Whether it keeps the Spline's height where that is off the ground, as beside a Road."""


@cache
def wooden_fence() -> Geometry:
    """A post at each end, and two rails along X."""
    boxes = [
        ((-1.22, 0.45, 0), (0.06, 1.5, 0.14), _POST),
        ((1.22, 0.45, 0), (0.06, 1.5, 0.14), _POST),
        ((0, 0.5, 0), (2.4, 0.14, 0.05), _RAIL),
        ((0, 0.95, 0), (2.4, 0.14, 0.05), _RAIL),
    ]
    parts = []
    for center, size, color in boxes:
        box = primitives.cube().transformed(maths.pose_matrix(center, scale=size))
        parts.append(Geometry(box.positions, box.indices, box.normals, colors=[color] * len(box.positions)))
    return merge_geometries(parts)


def fence_copies(curve: Curve, shape: FenceShape, grounds: Sequence[Ground]) -> Array:
    """A 4x4 matrix for each copy."""
    stacks = [np.zeros((0, 4, 4))]
    up = up_of(grounds)
    for stretch in stretches_of(curve, shape.gaps):
        _, middles, rights = sections_at(curve, _even_metres(curve, stretch, shape))
        feet = middles + rights * shape.side
        depths = depths_under(grounds, feet)
        is_grounded = np.isfinite(depths)
        if shape.crosses_bridges:
            is_grounded &= (depths_under(grounds, middles) >= -OFF_GROUND) | (depths > 0)
        feet += (np.where(is_grounded, depths, 0) + shape.lift)[:, None] * up
        if shape.stretch:
            stacks.append(_panels(feet, up, shape))
        else:
            count = len(feet) - 1 if stretch.is_loop else len(feet)
            stacks.append(_posts(feet[:count], rights[:count], up, shape))
    return np.concatenate(stacks)


def _even_metres(curve: Curve, stretch: CurveRange, shape: FenceShape) -> Array:
    """Places along the curve whose copies are evenly spaced, also on the inside or the outside of a bend."""
    metres, middles, rights = sections_of(curve, stretch, _MEASURING_STEP)
    line = middles + rights * shape.side
    along_line = np.append(0, maths.distance(line[1:], line[:-1]).cumsum())
    count = max(round(along_line[-1] / shape.spacing), 1)
    require(count <= _MOST_COPIES, f"{count:,} copies are more than {_MOST_COPIES:,}; widen its spacing")
    wanted = np.arange(count + 1) / count * along_line[-1]
    before = (np.searchsorted(along_line, wanted, side="right") - 1).clip(0, len(metres) - 2)
    shares = (wanted - along_line[before]) / np.maximum(np.diff(along_line)[before], _LEAST_LENGTH**2)
    even: Array = metres[before] + shares * np.diff(metres)[before]
    return even


def _turned_and_scaled(shape: FenceShape) -> Array:
    return maths.pose_matrix((0, 0, 0), maths.yaw_pitch_roll(shape.yaw), shape.scale)


def _matrices(x: Array, y: Array, z: Array, origins: Array) -> Array:
    matrices = np.zeros((len(origins), 4, 4))
    matrices[:, :, :3] = np.stack(np.broadcast_arrays(x, y, z, origins), axis=1)
    matrices[:, 3, 3] = 1
    return matrices


def _posts(feet: Array, rights: Array, up: Array, shape: FenceShape) -> Array:
    backs = maths.normalize(maths.cross(rights, up))
    posts: Array = linear.matmul(
        _turned_and_scaled(shape), _matrices(maths.cross(up, backs), up, backs, feet)
    )
    return posts


def _panels(feet: Array, up: Array, shape: FenceShape) -> Array:
    """Each reaches from one foot to the next. On a slope it is sheared, so that its posts stay upright."""
    own = _turned_and_scaled(shape)
    box = _bounding_box(shape.model).transformed(own).positions
    low = box.min(axis=0).astype(float)
    high = box.max(axis=0).astype(float)
    size = high - low
    spans = np.diff(feet, axis=0)
    rights = maths.normalize(maths.cross(spans, up))
    middles = (feet[1:] + feet[:-1]) / 2
    if size[0] >= size[2] - _LEAST_LENGTH:
        along = spans / max(size[0], _LEAST_LENGTH)
        placed = _matrices(along, up, rights, middles - along * (low[0] + high[0]) / 2)
    else:
        along = -spans / size[2]
        placed = _matrices(rights, up, along, middles - along * (low[2] + high[2]) / 2)
    panels: Array = linear.matmul(own, placed)
    return panels


def _bounding_box(model: Model) -> Geometry:
    low, high = model.bounds
    return primitives.cube().transformed(maths.pose_matrix((low + high) / 2, scale=high - low))


def solid_copies(shape: FenceShape, matrices: Array) -> Geometry | None:
    """Panels are solid as boxes, so that nothing slips between their rails. Other copies are as they look."""
    parts = [part for part, _ in shape.model.parts]
    if not (parts and len(matrices)):
        return None
    one = _bounding_box(shape.model) if shape.stretch else merge_geometries(parts)
    corners = np.column_stack([one.positions, np.ones(len(one.positions))])
    positions = linear.matmul(corners, matrices)[..., :3]
    indices = one.indices[:, ::-1] if np.prod(shape.scale) < 0 else one.indices
    firsts = np.arange(len(matrices)) * len(corners)
    return Geometry(positions.reshape(-1, 3), (indices + firsts[:, None, None]).reshape(-1, 3))
