"""From a Collider to a Rapier shape."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import rapier3d as rp

from engine.assets import primitives
from engine.assets.geometry import merge
from engine.assets.loading import resolve_model
from engine.ecs.spatial.heightfield import Heightfield
from engine.errors import EngineError, require
from engine.features.physics.components import Collider
from engine.features.physics.solver.changes import stretch
from engine.maths import linear, vec
from engine.maths.vec import Array

GROUND_DEPTH = 0.5
"""A plane's collider is a slab this deep, so that nothing pressed into it comes out below."""
_THINNEST = 1e-4
_FITS = {
    "cube": ("box", (1, 1, 1)),
    "sphere": ("sphere", (1, 1, 1)),
    "capsule": ("capsule", (1, 2, 1)),
    "quad": ("box", (1, 1, 0)),
}


class Form(NamedTuple):
    """Sizes are in metres, and negative where mirrored."""

    shape: str
    size: Array
    centre: Array
    model: Any
    lean: Array | None
    """The 3x3 matrix of its shear."""


def fit(collider: Collider, model: Any, scale: Array, shear: Array, moves: bool) -> Form:
    """`model` is None if there is none, and a Relief for a Terrain."""
    shape: str = collider.shape
    size, centre = collider.size * scale, collider.center * scale
    if isinstance(model, Heightfield):
        require(not moves, "a Terrain can't be part of a dynamic body")
        require(scale.min() > 0 and not shear.any(), "a solid Terrain can't be mirrored or sheared")
        shape = "terrain"
    elif shape == "fit" and model == "plane":
        size[1], shape = GROUND_DEPTH, "box"
        centre[1] -= GROUND_DEPTH / 2
    elif shape == "fit":
        shape, extent = _FITS.get(model or "cube", ("hull" if moves else "mesh", (1, 1, 1)))
        if shape == "capsule" and not (0.75 <= abs(size[1]) / max(abs(size[0]), _THINNEST) <= 1.25):
            shape = "stretched capsule"  # its ends are drawn far from round
        size = size * extent
    lean = np.array(stretch((1.0, 1.0, 1.0), vec.of(shear))[:3]) if shear.any() else None
    return Form(shape, size, centre if lean is None else linear.matmul(centre, lean), model, lean)


def build_shape(form: Form) -> rp.SharedShape:
    """An exact shape where Rapier has one, and otherwise a hull."""
    half = np.maximum(np.abs(form.size) / 2, _THINNEST)
    x, y, z = half.tolist()
    is_round = abs(x - z) <= 1e-5 * x
    match form.shape if form.lean is None else None:
        case "box":
            return rp.SharedShape.cuboid(x, y, z)
        case "sphere" if is_round and abs(x - y) <= 1e-5 * x:
            return rp.SharedShape.ball(x)
        case "capsule" if is_round and y >= x * (1 - 1e-5):
            return rp.SharedShape.capsule_y(max(y - max(x, z), _THINNEST), max(x, z))
        case "cylinder" if is_round:
            return rp.SharedShape.cylinder(y, x)
        case "cone" if is_round and form.size[1] > 0:
            return rp.SharedShape.cone(y, x)
        case "terrain":
            width, depth = form.model.size
            return rp.SharedShape.heightfield(form.model.heights, (2 * x * width, 2 * y, 2 * z * depth))
    if form.shape not in ("hull", "mesh"):
        return rp.SharedShape.convex_hull(_leaned(_outline(form, half), form))
    if form.model is None:
        raise EngineError(f'a "{form.shape}" collider needs a model: give it one, or give the entity a Mesh')
    parts = resolve_model(form.model).parts
    require(parts, "its model holds no triangles")
    geometry = merge([part for part, _ in parts])
    points = _leaned(geometry.positions * np.copysign(2 * half, form.size), form)
    if form.shape == "mesh":
        indices = np.ascontiguousarray(geometry.indices[:, :: -1 if np.prod(form.size) < 0 else 1], np.uint32)
        return rp.SharedShape.trimesh(points, indices, rp.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED)
    if np.linalg.matrix_rank(points - points[0], tol=_THINNEST) < 3:
        raise EngineError('its model is flat, so it has no hull; use a "box" collider')
    return rp.SharedShape.convex_hull(points)


def _leaned(points: Array, form: Form) -> Array:
    return np.ascontiguousarray(points if form.lean is None else linear.matmul(points, form.lean), np.float32)


def _outline(form: Form, half: Array) -> Array:
    if "capsule" not in form.shape:
        flip = -1 if form.shape == "cone" and form.size[1] < 0 else 1
        return _points(form.shape) * 2 * half * (1, flip, 1)  # type: ignore[no-any-return]
    cap = half[1] / 2 if form.shape == "stretched capsule" else min(max(half[0], half[2]), half[1])
    x, y, z = _points("capsule").T
    return np.column_stack(
        [2 * half[0] * x, np.sign(y) * (half[1] - 2 * cap * (1 - abs(y))), 2 * half[2] * z]
    )


@cache
def _points(shape: str) -> Array:
    if shape == "box":
        return primitives.cube().positions
    points: Array = getattr(primitives, shape)(16 if shape == "sphere" else 24).positions
    return points
