"""Which shape a Collider stands for. Rapier and Scenery both go by these rules."""

from engine import EngineError, Geometry
from engine.kernels import Affine, vec
from engine.plugin import ModelSource, merge_geometries, require, resolve_model

PLANE_DEPTH = 0.5
"""A plane's collider is a slab this deep, so that nothing pressed into it comes out below."""
THINNEST = 1e-4
"""The least half size of a shape, in metres."""
FLAT_HULL = 'its model is flat, so it has no hull; use a "box" collider'

_ROUND_CAPSULE_STRETCH = (0.75, 1.25)
"""A capsule model that is stretched along Y by less or more than this has ends that are far from round."""
_PRIMITIVE_SHAPES: dict[ModelSource, tuple[str, tuple[int, int, int]]] = {
    "cube": ("box", (1, 1, 1)),
    "sphere": ("sphere", (1, 1, 1)),
    "capsule": ("capsule", (1, 2, 1)),
    "quad": ("box", (1, 1, 0)),
}
"""The shape that fits each of these models exactly, and the model's size."""


def shape_that_fits(model: ModelSource | None, *, is_dynamic: bool) -> tuple[str, tuple[int, int, int]]:
    """What "fit" means for any model but a plane, and the factors on the Collider's size."""
    wrapping = "hull" if is_dynamic else "mesh"
    return _PRIMITIVE_SHAPES.get(model or "cube", (wrapping, (1, 1, 1)))


def takes_shell(shape: str, model: ModelSource | None) -> bool:
    """Whether a Collider with these fields has the surface that a plugin gives its entity."""
    return shape in ("fit", "mesh") and not model


def has_round_ends(x_scale: float, y_scale: float) -> bool:
    """Whether a capsule model of this scale is fitted with a true capsule. A kernel may call it."""
    least, most = _ROUND_CAPSULE_STRETCH
    return bool(least <= abs(y_scale) / max(abs(x_scale), THINNEST) <= most)


def unflattened(matrix: Affine) -> Affine:
    """For kernels: a matrix with an axis that a scale of 0 has flattened put back, at some length."""
    x, y, z, origin = matrix
    if x == vec.ZERO:
        x = vec.cross(y, z)
    elif y == vec.ZERO:
        y = vec.cross(z, x)
    elif z == vec.ZERO:
        z = vec.cross(x, y)
    return x, y, z, origin


def geometry_to_wrap(kind: str, model: ModelSource | None) -> Geometry:
    """All the triangles of the model of a "hull" or a "mesh"."""
    if model is None:
        raise EngineError(f'a "{kind}" collider needs a model: give it one, or give the entity a Mesh')
    parts = resolve_model(model).parts
    require(parts, "its model holds no triangles")
    return merge_geometries([part for part, _ in parts])
