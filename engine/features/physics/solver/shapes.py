"""From a Collider to a Rapier shape."""

from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np

from engine import EngineError
from engine.kernels import Array, linear, vec
from engine.plugin import Heightfield, ModelSource, Shell, Triangles, primitives, require

from ..components import Collider
from ..fitting import FLAT_HULL, PLANE_DEPTH, THINNEST, geometry_to_wrap, has_round_ends, shape_that_fits
from .adapter import Shape, shapes
from .states import scale_and_shear

ShapeSource: TypeAlias = ModelSource | Heightfield | Shell | None
"""What a collider may take its shape from: a model, a Terrain's heights, a plugin's surface, or nothing."""

_ROUNDNESS_TOLERANCE = 1e-5
"""Two radii are equal if they differ by no more than this share."""
_BACK_GAP = 1e-5
_SPECK = Triangles(np.eye(3) * THINNEST, np.array([[0, 1, 2]]), np.array([Triangles.OPEN]))
"""Rapier's meshes need a triangle, so an empty Shell has this one, and its collider is disabled."""


class FittedShape(NamedTuple):
    """A Collider's shape, with "fit" decided and the entity's scale applied."""

    kind: str
    """One of a Collider's shapes, or "terrain" or "stretched capsule"."""
    size: Array
    """In metres, and negative where it is mirrored."""
    center: Array
    source: ShapeSource
    shear: Array | None
    """A 3x3 matrix, if it is sheared."""


def fit_shape(
    collider: Collider, source: ShapeSource, scale: Array, shear: Array, *, is_dynamic: bool
) -> FittedShape:
    """Decide a collider's shape and size. `is_dynamic` says whether it is part of a dynamic body."""
    kind: str = collider.shape
    size = collider.size * scale
    center = collider.center * scale
    if isinstance(source, Heightfield):
        require(not is_dynamic, "a Terrain can't be part of a dynamic body")
        require(scale.min() > 0 and not shear.any(), "a solid Terrain can't be mirrored or sheared")
        kind = "terrain"
    elif isinstance(source, Shell):
        require(
            not is_dynamic,
            'a Scatter, a Road, a Fence or a Tiles has no hull, so give its dynamic body a "box"',
        )
        kind = "mesh"
    elif kind == "fit" and source == "plane":
        kind = "box"
        size[1] = PLANE_DEPTH
        center[1] -= PLANE_DEPTH / 2
    elif kind == "fit":
        kind, model_size = shape_that_fits(source, is_dynamic=is_dynamic)
        if kind == "capsule" and not has_round_ends(size[0], size[1]):
            kind = "stretched capsule"
        size = size * model_size
    if not shear.any():
        return FittedShape(kind, size, center, source, None)
    shear_matrix = np.array(scale_and_shear((1.0, 1.0, 1.0), vec.of(shear))[:3])
    return FittedShape(kind, size, linear.matmul(center, shear_matrix), source, shear_matrix)


def build_shape(fitted: FittedShape) -> Shape:
    """An exact shape where Rapier has one, and otherwise a hull."""
    half_size = np.maximum(np.abs(fitted.size) / 2, THINNEST)
    if isinstance(fitted.source, Heightfield):
        x, y, z = half_size.tolist()
        width, depth = fitted.source.size
        return shapes.heightfield(fitted.source.heights, (2 * x * width, 2 * y, 2 * z * depth))
    if isinstance(fitted.source, Shell):
        return _shell_shape(fitted, fitted.source.triangles, half_size)
    if fitted.kind in ("hull", "mesh"):
        return _wrap_model(fitted, fitted.source, half_size)
    if fitted.shear is None:
        exact = _exact_shape(fitted, half_size)
        if exact is not None:
            return exact
    return shapes.hull(_sheared(_outline(fitted, half_size), fitted))


def _exact_shape(fitted: FittedShape, half_size: Array) -> Shape | None:
    """None if the shape is squashed or mirrored in a way that Rapier's own can't be."""
    x, y, z = half_size.tolist()
    is_round = abs(x - z) <= _ROUNDNESS_TOLERANCE * x
    match fitted.kind:
        case "box":
            return shapes.box(x, y, z)
        case "sphere" if is_round and abs(x - y) <= _ROUNDNESS_TOLERANCE * x:
            return shapes.ball(x)
        case "capsule" if is_round and y >= x * (1 - _ROUNDNESS_TOLERANCE):
            radius = max(x, z)
            return shapes.capsule(max(y - radius, THINNEST), radius)
        case "cylinder" if is_round:
            return shapes.cylinder(y, x)
        case "cone" if is_round and fitted.size[1] > 0:
            return shapes.cone(y, x)
    return None


def _shell_shape(fitted: FittedShape, surface: Triangles, half_size: Array) -> Shape:
    """Its own triangles come first. Those with nothing behind them each get another there, facing back."""
    if not len(surface.indices):
        surface = _SPECK
    points = _sheared(surface.points * np.copysign(2 * half_size, fitted.size), fitted)
    indices = surface.indices[:, ::-1] if np.prod(fitted.size) < 0 else surface.indices
    backs = indices[surface.behind == Triangles.OPEN, ::-1]
    if len(backs):
        indices = np.vstack([indices, backs + len(points)])
        # Rapier joins equal points, and must not take a back for its front's neighbour.
        points = np.vstack([points, np.nextafter(points - np.float32(_BACK_GAP), np.float32(-np.inf))])
    return shapes.one_sided_mesh(points, np.ascontiguousarray(indices, np.uint32))


def _wrap_model(fitted: FittedShape, model: ModelSource | None, half_size: Array) -> Shape:
    """The model's triangles, or its convex hull."""
    geometry = geometry_to_wrap(fitted.kind, model)
    points = _sheared(geometry.positions * np.copysign(2 * half_size, fitted.size), fitted)
    if fitted.kind == "mesh":
        is_mirrored = np.prod(fitted.size) < 0
        indices = geometry.indices[:, ::-1] if is_mirrored else geometry.indices
        return shapes.mesh(points, np.ascontiguousarray(indices, np.uint32))
    if np.linalg.matrix_rank(points - points[0], tol=THINNEST) < 3:
        raise EngineError(FLAT_HULL)
    return shapes.hull(points)


def _sheared(points: Array, fitted: FittedShape) -> Array:
    if fitted.shear is not None:
        points = linear.matmul(points, fitted.shear)
    return np.ascontiguousarray(points, np.float32)


def _outline(fitted: FittedShape, half_size: Array) -> Array:
    """Points on the surface of a primitive shape, for a hull."""
    if "capsule" in fitted.kind:
        return _capsule_outline(half_size, is_stretched=fitted.kind == "stretched capsule")
    points: Array = _primitive_points(fitted.kind) * 2 * half_size
    if fitted.kind == "cone" and fitted.size[1] < 0:
        points[:, 1] *= -1
    return points


def _capsule_outline(half_size: Array, *, is_stretched: bool) -> Array:
    half_width, half_height, half_depth = half_size
    cap_height = half_height / 2 if is_stretched else min(max(half_width, half_depth), half_height)
    x, y, z = _primitive_points("capsule").T
    heights = np.sign(y) * (half_height - 2 * cap_height * (1 - abs(y)))
    return np.column_stack([2 * half_width * x, heights, 2 * half_depth * z])


@cache
def _primitive_points(kind: str) -> Array:
    if kind == "box":
        return primitives.cube().positions
    segments = 16 if kind == "sphere" else 24
    points: Array = getattr(primitives, kind)(segments).positions
    return points
