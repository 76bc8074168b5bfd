"""The components that draw a model or a picture at an entity, and the shape of an entity's Mesh."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import KW_ONLY
from itertools import product
from typing import Annotated, Literal, NamedTuple, TypeAlias

import numpy as np

from engine.assets.loading import MODEL, ModelSource, resolve_model
from engine.assets.material import Image, Material
from engine.assets.model import Model, Piece, ShowsModel
from engine.assets.skinned_mesh import skinned_mesh
from engine.compiler.runtime.arrays import distinct
from engine.ecs.component import ColumnComponent
from engine.ecs.extensions import describe, service
from engine.ecs.hierarchy.placement import family_of
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.kinds import INTEGER, NUMBER, Angle, Color, Kind, Vec2, Vec4
from engine.ecs.tables import Members, members, row_of
from engine.ecs.world import World
from engine.errors import EngineError, require
from engine.graphics.components.batches import bounds_of, shown_batches
from engine.graphics.components.deformers import Deformer, DeformerList, pose_arrays
from engine.maths import linear
from engine.maths.vec import Array

MAX_LODS = 7
DECAL_LAYERS = 64
"""A decal can be limited to those from 0 up to this."""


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


def _checked_node_names(names: object) -> tuple[str, ...]:
    """A lone string is one name. A set is sorted, since its own order differs from run to run."""
    if isinstance(names, str):
        names = [names] if names else []
    listed = list(names) if isinstance(names, Iterable) else [names]
    if not all(isinstance(name, str) for name in listed):
        raise EngineError(f"expected the names of a model's nodes, not {names!r}")
    return tuple(sorted(map(str, listed)) if isinstance(names, Set) else map(str, listed))


_NAMES_SCHEMA = {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "string"}]}
NodeNames: TypeAlias = Annotated[
    Sequence[str] | str, Kind("nodes", _checked_node_names, object, schema=_NAMES_SCHEMA, structured=True)
]


def _checked_decal_layers(layers: object) -> tuple[int, ...] | None:
    if layers is None:
        return None
    if isinstance(layers, str) or not isinstance(layers, Iterable):
        raise EngineError(f"expected a list of layers, such as [0, 2], not {layers!r}")
    numbers = tuple(sorted({INTEGER.check(layer) for layer in layers}))
    for layer in numbers:
        require(0 <= layer < DECAL_LAYERS, f"a decal's layers are from 0 to {DECAL_LAYERS - 1}, not {layer}")
    return numbers


_LAYER_SCHEMA = {"type": "integer", "minimum": 0, "maximum": DECAL_LAYERS - 1}
_LAYERS_SCHEMA = {"anyOf": [{"type": "array", "items": _LAYER_SCHEMA}, {"const": False}]}
DecalLayers: TypeAlias = Annotated[
    Sequence[int] | None,
    Kind("decal layers", _checked_decal_layers, object, schema=_LAYERS_SCHEMA, structured=True),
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
    hide: NodeNames = ()
    """The names of nodes of the model that are left out, with all that hangs on them."""
    glow: Color = "#00000000"
    """Light of its own, for this entity alone, as for a hit flash. Black is none, and alpha is ignored."""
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
    layers: DecalLayers = None
    """The layers, from 0 to 63, whose meshes and sprites it paints, or None for all."""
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


def require_hidden_nodes(world: World, entity: int) -> None:
    """Raise EngineError if an entity's Mesh hides a node that its model lacks."""
    from engine.assets.sections import require_nodes

    mesh = world.get(entity, Mesh)
    model = resolve_model(mesh.model)
    try:
        require_nodes(model, mesh.hide)
    except EngineError as error:
        raise EngineError(f"Mesh.hide of {describe(world, entity)}: {error}") from None


def shown_pieces(world: World, entity: int) -> Sequence[Piece]:
    """An entity's Mesh as it is posed now, without what it hides, in its own space.

    If it is neither posed nor hides anything, they are the model's very own `pieces`.
    """
    mesh = world.get(entity, Mesh)
    model = resolve_model(mesh.model)
    posed = _posed_pieces(world, entity, model)
    if not mesh.hide:
        return posed or model.pieces

    from engine.assets.sections import only_triangles, sections_of

    require_hidden_nodes(world, entity)
    sections = sections_of(model)
    is_shown = ~sections.hidden(mesh.hide)
    all_numbers = sections.of_skinned_parts if posed else sections.of_pieces
    pieces = []
    for piece, numbers in zip(posed or model.pieces, all_numbers, strict=True):
        is_kept = is_shown[numbers]
        if not is_kept.any():
            continue
        if piece.instances is None:
            pieces.append(piece._replace(geometry=only_triangles(piece.geometry, is_kept)))
        else:
            pieces.append(piece._replace(instances=piece.instances[is_kept]))
    return pieces


def _posed_pieces(world: World, entity: int, model: Model) -> list[Piece]:
    """A piece for each part of the model's `skinned_mesh`, or none if nothing poses the entity."""
    deformers = [each for each in service(world, DeformerList) if world.has(entity, each.component)]
    if not deformers:
        return []
    pose = deformers[-1].pose(world, np.array([row_of(world, entity)], np.int32), model, 1.0)
    if pose is None:
        return []
    joint_matrices, morph_weights = pose_arrays(pose, model, 1)
    parts = skinned_mesh(model).parts
    return [Piece(part.posed(joint_matrices[0], morph_weights[0]), part.material) for part in parts]


def box_corners(bounds: Array) -> Array:
    """The eight corners of a box, from its lowest and highest ones."""
    return np.array(list(product(*bounds.T)))


def outline_of(world: World, entity: int) -> Array:
    """Points in the entity's own space, whose convex hull takes in its Mesh."""
    model = resolve_model(world.get(entity, Mesh).model)
    pieces = shown_pieces(world, entity)
    if pieces is model.pieces:
        return box_corners(model.bounds)
    return np.vstack([_outline_of_piece(piece) for piece in pieces] or [np.zeros(3)])


def _outline_of_piece(piece: Piece) -> Array:
    points: Array = piece.geometry.positions[distinct(piece.geometry.indices)]
    if piece.instances is None:
        return points
    corners = box_corners(np.array([points.min(axis=0), points.max(axis=0)], float))
    return np.vstack([linear.matmul(corners, matrix[:3, :3]) + matrix[3, :3] for matrix in piece.instances])


def world_bounds(world: World, entity: int) -> Array:
    """The lowest and highest corners, in world space, around an entity's meshes and its descendants'.

    An animated mesh counts as it is posed, and hidden nodes don't count.
    """
    outlines = []
    origin = world.world_matrix(entity)[3, :3]
    family = family_of(world, entity)
    own_outlines = [(member, outline_of(world, member)) for member in family if world.has(member, Mesh)]
    for shown in shown_batches(world):
        if shown.entity in family:
            own_outlines += [(shown.entity, box_corners(bounds_of(batch))) for batch in shown.batches]
    for member, outline in own_outlines:
        matrix = world.world_matrix(member)
        outlines.append(linear.matmul(outline, matrix[:3, :3]) + matrix[3, :3])
    points = np.vstack(outlines or [origin])
    return np.array([points.min(axis=0), points.max(axis=0)])
