"""The components that draw a model or a picture at an entity, and the shape of an entity's Mesh."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY
from itertools import product
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.loading import MODEL, ModelSource, resolve_model
from engine.assets.material import Image, Material
from engine.assets.model import ShowsModel
from engine.assets.skinned_mesh import skinned_mesh
from engine.compiler.runtime.arrays import distinct
from engine.ecs.component import ColumnComponent
from engine.ecs.extensions import service
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import NUMBER, Angle, Color, Kind, Vec2, Vec4
from engine.ecs.tables import Members, members, row_of
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.graphics.components.deformers import Deformer, DeformerList, pose_arrays
from engine.maths import linear
from engine.maths.vec import Array

MAX_LODS = 7


def _checked_lods(pairs: Iterable[tuple[object, object]]) -> tuple[tuple[float, ModelSource], ...]:
    """The levels of detail, with the most detailed first."""
    try:
        levels = [(NUMBER.check(pixels), MODEL.check(model)) for pixels, model in pairs]
    except (TypeError, ValueError):
        raise EngineError(f"expected pairs of (pixels, model), not {pairs!r}") from None
    require(len(levels) <= MAX_LODS, f"a mesh has at most {MAX_LODS} levels of detail")
    return tuple(sorted(levels, key=lambda level: -level[0]))


Lods: TypeAlias = Annotated[
    Sequence[tuple[float, ModelSource]],
    Kind("lods", _checked_lods, object, schema={"type": "array"}, structured=True),
]


class Mesh(Spatial, ShowsModel, ColumnComponent):
    """Draws a model at the entity."""

    model: ModelSource = "cube"
    """A primitive's name, a file's path, or a Geometry."""
    color: Color = "white"
    """Tints it. Entities that differ only in colour are still one draw call."""
    material: Material | None = None
    """Replaces the model's own materials."""
    _: KW_ONLY
    lods: Lods = ()
    """Pairs of (pixels, model). That model stands in once the entity is fewer than so many pixels across."""
    visible: bool = True
    """Whether it is drawn."""
    shadows: bool = True
    """Whether it casts shadows."""
    layer: int = 0
    """A Camera may see only some layers."""


class ShaderValues(ColumnComponent):
    """Numbers for the shaders of the entity's Mesh. Entities that differ in them are still one draw call."""

    values: Vec4 = (0.0, 0.0, 0.0, 0.0)
    """The four numbers, which shaders read as `values`."""


class Sprite(Spatial, ColumnComponent):
    """An unlit picture that faces the camera, 1 m square before the entity's X and Y scale."""

    texture: Image | None = None
    """The picture. With none, it is a soft round spot."""
    _: KW_ONLY
    sheet: Vec2 = (1.0, 1.0)
    """The columns and rows of frames that the picture is cut into."""
    frame: float = 0.0
    """The frame of the sheet to show, counted in reading order from 0."""
    color: Color = "white"
    """Tints it."""
    alpha: Literal["blend", "mask", "add"] = "blend"
    """Whether it blends with what is behind it, is cut out, or adds light."""
    roll: Angle = 0.0
    """Turns it counter-clockwise on the screen."""
    visible: bool = True
    """Whether it is drawn."""
    layer: int = 0
    """A Camera may see only some layers."""


class Decal(Spatial, ColumnComponent):
    """Paints a picture on the solid surfaces inside a 1 m cube, before scale, along the entity's forward."""

    texture: Image | None = None
    """The picture. With none here or in `material`, it is a soft round spot."""
    _: KW_ONLY
    color: Color = "white"
    """Tints it."""
    material: Material | None = None
    """How it is lit. With `alpha="add"`, it adds light to the surface."""
    visible: bool = True
    """Whether it is drawn."""


class DeformedGroup(NamedTuple):
    """Entities that share a model and a deformer."""

    deformer: Deformer
    model_index: int
    """The model's index in the pool of `Mesh.model`."""
    rows: Array
    slots: Array
    """Their slots in the table of Mesh."""


class _DeformedGroups:
    """A service that holds the last answer of `deformed_groups`, with what that followed from."""

    def __init__(self) -> None:
        self.groups: list[DeformedGroup] = []
        self.meshes: list[Members] = []
        self.signature: list[tuple[int, bytes]] = []


def deformed_groups(world: World) -> list[DeformedGroup]:
    """Every entity whose Mesh has a deformer. If one is in several groups, the last counts.

    It gives the very same list until that changes.
    """
    deformers = service(world, DeformerList)
    last = service(world, _DeformedGroups)
    all_meshes = [members(world, Mesh, deformer.component) for deformer in deformers]
    signature = [(id(meshes), meshes.table["model"][meshes.slots].tobytes()) for meshes in all_meshes]
    if signature == last.signature:
        return last.groups

    groups = []
    for deformer, (table, _, rows, slots) in zip(deformers, all_meshes, strict=True):
        model_indices = table["model"][slots]
        for index in distinct(model_indices).tolist():
            has_model = model_indices == index
            groups.append(DeformedGroup(deformer, index, rows[has_model], slots[has_model]))
    last.groups = groups
    last.meshes = all_meshes  # so that no other can get the id of one
    last.signature = signature
    return groups


def posed_geometries(world: World, entity: int) -> list[Geometry] | None:
    """The triangles of an entity's Mesh as it is posed now, in its own space. None if nothing poses it."""
    deformers = [each for each in service(world, DeformerList) if world.has(entity, each.component)]
    if not deformers:
        return None
    model = resolve_model(world.get(entity, Mesh).model)
    pose = deformers[-1].pose(world, np.array([row_of(world, entity)], np.int32), model, 1.0)
    if pose is None:
        return None
    joint_matrices, morph_weights = pose_arrays(pose, model, 1)
    return [part.posed(joint_matrices[0], morph_weights[0]) for part in skinned_mesh(model).parts]


def box_corners(bounds: Array) -> Array:
    """The eight corners of a box, from its lowest and highest ones."""
    return np.array(list(product(*bounds.T)))


def outline_of(world: World, entity: int) -> Array:
    """Points in the entity's own space, whose convex hull takes in its Mesh."""
    if geometries := posed_geometries(world, entity):
        return np.vstack([geometry.positions[distinct(geometry.indices)] for geometry in geometries])
    return box_corners(resolve_model(world.get(entity, Mesh).model).bounds)


def world_bounds(world: World, entity: int) -> Array:
    """The lowest and highest corners, in world space, around an entity's meshes and its descendants'.

    An animated mesh counts as it is posed.
    """
    outlines = []
    origin = world.world_matrix(entity)[3, :3]
    for member in family_of(world, entity):
        if world.has(member, Mesh):
            matrix = world.world_matrix(member)
            outlines.append(linear.matmul(outline_of(world, member), matrix[:3, :3]) + matrix[3, :3])
    points = np.vstack(outlines or [origin])
    return np.array([points.min(axis=0), points.max(axis=0)])
