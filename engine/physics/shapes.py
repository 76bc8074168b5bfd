"""From a Collider to a Rapier shape."""

from typing import Any

import numpy as np
import rapier3d as rp

from engine.assets.geometry import merge
from engine.assets.loading import resolve_model
from engine.assets.primitives import sphere
from engine.errors import EngineError, require
from engine.maths.vec import Array
from engine.physics.components import Collider

GROUND_DEPTH = 0.5
"""A plane's collider is a slab this deep, so that nothing pressed into it comes out below."""
_THINNEST = 1e-4
_FITS = {
    "cube": ("box", (1, 1, 1)),
    "sphere": ("sphere", (1, 1, 1)),
    "capsule": ("capsule", (1, 2, 1)),
    "quad": ("box", (1, 1, 0)),
}


def fit(collider: Collider, model: Any, scale: Array, moves: bool) -> tuple[str, Array, Array]:
    """The kind of shape, and its size and centre in metres. `model` is None if there is none."""
    shape: str = collider.shape
    size, centre = collider.size * scale, collider.center * scale
    if shape == "fit" and model == "plane":
        size[1], shape = GROUND_DEPTH, "box"
        centre[1] -= GROUND_DEPTH / 2
    elif shape == "fit":
        shape, extent = _FITS.get(model or "cube", ("hull" if moves else "mesh", (1, 1, 1)))
        size = size * extent
    return shape, size, centre


def build_shape(shape: str, signed: Array, model: Any) -> rp.SharedShape:
    half = np.maximum(np.abs(signed) / 2, _THINNEST)
    if shape == "box":
        return rp.SharedShape.cuboid(*half.tolist())
    if shape == "capsule":
        radius = float(max(half[0], half[2]))
        return rp.SharedShape.capsule_y(max(half[1] - radius, _THINNEST), radius)
    if shape == "sphere":
        if np.ptp(half) <= 1e-5 * half[0]:
            return rp.SharedShape.ball(float(half[0]))
        return rp.SharedShape.convex_hull((sphere(16).positions * 2 * half).astype(np.float32))
    if model is None:
        raise EngineError(f'a "{shape}" collider needs a model: give it one, or give the entity a Mesh')
    parts = resolve_model(model).parts
    require(parts, "its model holds no triangles")
    geometry = merge([part for part, _ in parts])
    points = np.ascontiguousarray(geometry.positions * np.copysign(2 * half, signed), np.float32)
    if shape == "mesh":
        indices = np.ascontiguousarray(geometry.indices[:, :: -1 if np.prod(signed) < 0 else 1], np.uint32)
        return rp.SharedShape.trimesh(points, indices, rp.TriMeshFlags.FIX_INTERNAL_EDGES_TWO_SIDED)
    if np.linalg.matrix_rank(points - points[0], tol=_THINNEST) < 3:
        raise EngineError('its model is flat, so it has no hull; use a "box" collider')
    return rp.SharedShape.convex_hull(points)
