"""The Mesh and Sprite components."""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from itertools import product
from typing import Annotated, Any, Literal, Protocol, TypeAlias

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.loading import MODEL, ModelSource, resolve_model
from engine.assets.material import Image, Material
from engine.assets.model import ShowsModel
from engine.compiler.runtime.arrays import distinct
from engine.ecs.component import ColumnComponent
from engine.ecs.extensions import service
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import NUMBER, Angle, Color, Kind, Vec2, Vec4
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.maths import linear
from engine.maths.vec import Array

MAX_LODS = 7


def _lods(given: Any) -> tuple[tuple[float, Any], ...]:
    try:
        levels = [(NUMBER.check(pixels), MODEL.check(model)) for pixels, model in given]
    except (TypeError, ValueError):
        raise EngineError(f"expected pairs of (pixels, model), not {given!r}") from None
    require(len(levels) <= MAX_LODS, f"a mesh has at most {MAX_LODS} levels of detail")
    return tuple(sorted(levels, key=lambda level: -level[0]))


Lods: TypeAlias = Annotated[
    Sequence[tuple[float, ModelSource]],
    Kind("lods", _lods, object, schema={"type": "array"}, structured=True),
]


class Mesh(Spatial, ShowsModel, ColumnComponent):
    """Draws a model: a primitive's name, a file's path, or a Geometry.

    `color` tints it; entities that differ only in colour are still one draw call. `material`
    replaces the model's own. `lods` holds pairs of (pixels, model): that model stands in once the
    entity is smaller than so many pixels across. A Camera may see only some `layer`s.
    """

    model: ModelSource = "cube"
    color: Color = "white"
    material: Material | None = None
    _: KW_ONLY
    lods: Lods = ()
    visible: bool = True
    shadows: bool = True
    layer: int = 0


class ShaderValues(ColumnComponent):
    """Four numbers that the shaders of the entity's Mesh read as `values`. They cost no draw call."""

    values: Vec4 = (0.0, 0.0, 0.0, 0.0)


class Sprite(Spatial, ColumnComponent):
    """An unlit picture that faces the camera, 1 m square before the entity's X and Y scale.

    With no texture, it is a soft round spot. `roll` turns it counter-clockwise on the screen.
    A `sheet` of so many columns and rows shows its `frame`, counted in reading order from 0.
    """

    texture: Image | None = None
    _: KW_ONLY
    sheet: Vec2 = (1.0, 1.0)
    frame: float = 0.0
    color: Color = "white"
    alpha: Literal["blend", "mask", "add"] = "blend"
    roll: Angle = 0.0
    visible: bool = True
    layer: int = 0


class Decal(Spatial, ColumnComponent):
    """Paints a picture on the solid surfaces inside a 1 m cube, before scale, along the entity's forward.

    It is lit as `material` says. With no texture in either, it is a soft round spot.
    """

    texture: Image | None = None
    _: KW_ONLY
    color: Color = "white"
    material: Material | None = None
    visible: bool = True


def box_corners(bounds: Array) -> Array:
    """The eight corners between a lowest and a highest one."""
    return np.array(list(product(*bounds.T)))


class Deformer(Protocol):
    """A feature that gives some entities' meshes another shape."""

    def geometries(self, world: World, entity: int) -> list[Geometry] | None:
        """The entity's as they are now, in its own space; None if it is not one of those."""

    def reaches(self, world: World) -> list[tuple[Array, float]]:
        """Their rows, in groups, each with a distance from the origin that no vertex passes."""


class Deformers(list[Deformer]):
    """A service."""


def deformed(world: World, entity: int) -> list[Geometry] | None:
    found = (each.geometries(world, entity) for each in service(world, Deformers))
    return next((geometries for geometries in found if geometries is not None), None)


def outline_of(world: World, entity: int) -> Array:
    """Points in the entity's own space, whose hull takes in its Mesh."""
    if geometries := deformed(world, entity):
        return np.vstack([each.positions[distinct(each.indices)] for each in geometries])
    return box_corners(resolve_model(world.get(entity, Mesh).model).bounds)


def world_bounds(world: World, entity: int) -> Array:
    """The lowest and highest corners, in world space, around an entity's meshes and its descendants'.

    An animated mesh counts as it is posed.
    """
    points = []
    origin = world.world_matrix(entity)[3, :3]
    for member in family_of(world, entity):
        if world.has(member, Mesh):
            matrix = world.world_matrix(member)
            points.append(linear.matmul(outline_of(world, member), matrix[:3, :3]) + matrix[3, :3])
    every = np.vstack(points or [origin])
    return np.array([every.min(axis=0), every.max(axis=0)])
