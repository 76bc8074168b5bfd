"""A model: geometry with materials, in a tree of named nodes."""

import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.assets.geometry import Geometry, merge_geometries
from engine.assets.material import PLAIN, Material
from engine.assets.nodes import AnimationClip, ModelContents, ModelNode, Part, read_only, rest_matrices
from engine.assets.skinning import Skin
from engine.assets.texture import Texture
from engine.compiler.runtime.arrays import distinct
from engine.ecs.reflect.checks import check_fields
from engine.ecs.reflect.kinds import File
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineWarning, require
from engine.maths import linear
from engine.maths.coordinates import Axes
from engine.maths.vec import Array

MAX_MERGED_VERTICES = 100_000
"""Repeats of a geometry are merged into one mesh if they add no more vertices. Otherwise it is instanced."""
_MIN_VERTICES_PER_COPY = 100
"""Merging takes time for each copy too, so a tiny geometry counts as if it had this many vertices."""


@immutable
@dataclass(frozen=True)
class ModelFile:
    """A model file with import settings, for `Mesh` and `load_model`."""

    file: File
    """The path of the model."""
    axes: Axes = "right-y-up"
    """The axes that the file was written in, if it doesn't state them."""
    unit: float = 1.0
    """The length in metres of the file's unit, if it doesn't state one."""
    node: int | None = None
    """An index in `Model.nodes`, to show just that node's own geometry, as `spawn_prefab` does."""

    def __post_init__(self) -> None:
        check_fields(self)
        require(0 < self.unit < np.inf, f"unit is a length in metres, above 0, not {self.unit}")


class ShowsModel:
    """The base class of `Mesh`, by which scenes find that component without importing graphics.

    Its one subclass has the fields `model`, `material` and `hide`.
    """

    __slots__ = ()


class Piece(NamedTuple):
    """As much of a model as one draw call shows."""

    geometry: Geometry
    """Its triangles in the default pose. Unless it has `instances`, they are in the model's space."""
    material: Material
    """What it is drawn with."""
    instances: Array | None = None
    """If it shows many times, the 4x4 matrix from each copy's space to the model's."""

    @property
    def matrices(self) -> Array:
        """The matrix of each copy: `instances`, or else one identity matrix."""
        return np.eye(4)[None] if self.instances is None else self.instances


class Model:
    """What `load_model` returns: in metres, +Y up, in the file's default pose.

    Every entity that shows a file shares its Model, so nothing in it but `cache` may be changed.
    """

    def __init__(
        self,
        contents: ModelContents,
        source: File | ModelFile | None,
        lods: tuple[tuple[float, Geometry], ...] = (),
    ) -> None:
        contents = read_only(contents)
        self._nodes = tuple(contents.nodes)
        self._animations = contents.animations
        self._animation_error = contents.animation_error
        self._basis = contents.basis
        self._source = source
        self._lods = lods
        self._pieces = tuple(_pieces_of(self._nodes))
        self._cache: dict[Hashable, Any] = {}
        self._node_models: dict[int, Model] = {}

    def __repr__(self) -> str:
        return f"<Model {self._source!r} of {self.triangle_count} triangles>"

    def __deepcopy__(self, memo: dict[int, object]) -> "Model":
        return self

    @property
    def source(self) -> File | ModelFile | None:
        """The primitive's name, path or ModelFile that loads it. None if it was made from a Geometry."""
        return self._source

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """One (geometry, material) for each material."""
        return tuple((piece.geometry, piece.material) for piece in _merged_by_material(self._pieces))

    @property
    def pieces(self) -> tuple[Piece, ...]:
        """One Piece for each draw call. Unlike `parts`, it keeps a much repeated geometry as instances."""
        return self._pieces

    @property
    def lods(self) -> tuple[tuple[float, Geometry], ...]:
        """A primitive's simpler versions, as (pixels, geometry) like `Mesh.lods`. A file has none."""
        return self._lods

    @property
    def nodes(self) -> tuple[ModelNode, ...]:
        """Its tree, as a ModelNode for each mesh, joint and group. Parents come before their children."""
        return self._nodes

    @property
    def skins(self) -> tuple[Skin, ...]:
        """Each Skin that its nodes use, once."""
        by_identity = {id(node.skin): node.skin for node in self._nodes if node.skin}
        return tuple(by_identity.values())

    @property
    def clips(self) -> dict[str, float]:
        """The length of each clip, in seconds."""
        if self._animation_error:
            warnings.warn(f"{self._source}: {self._animation_error}", EngineWarning, stacklevel=2)
        return {name: clip.seconds for name, clip in self._animations.items()}

    @property
    def animations(self) -> Mapping[str, AnimationClip]:
        """Each clip's keyframes, as an AnimationClip, by name."""
        return self._animations

    @property
    def animation_error(self) -> str:
        """Why the file's skins and clips could not be read. It is empty if they could, or there are none."""
        return self._animation_error

    @property
    def basis(self) -> Array:
        """The 4x4 matrix for a ModelFile's `axes` and `unit`. Apply it after a root node's keyframes."""
        return self._basis

    @property
    def cache(self) -> dict[Hashable, Any]:
        """Where a plugin keeps what it works out from the model, under a key of its own, to go with it."""
        return self._cache

    @property
    def triangle_count(self) -> int:
        """Triangles in all parts."""
        return sum(len(piece.geometry.indices) * len(piece.matrices) for piece in self._pieces)

    @cached_property
    def bounds(self) -> Array:
        """The lowest and highest corners of the bounding box, as a (2, 3) array."""
        extremes = []
        for points, origins in self._point_clouds():
            extremes.append(points.min(axis=1) + origins.min(axis=0))
            extremes.append(points.max(axis=1) + origins.max(axis=0))
        corners = np.zeros((2, 3))
        if extremes:
            corners[0] = np.min(extremes, axis=0)
            corners[1] = np.max(extremes, axis=0)
        corners.flags.writeable = False
        return corners

    @cached_property
    def bounding_sphere(self) -> tuple[Array, float]:
        """The centre of the bounding box, and a distance from it that takes in every vertex."""
        center = self.bounds.mean(axis=0)
        radius = 0.0
        for points, origins in self._point_clouds():
            # One copy is measured exactly. Many are each taken to fill a sphere about their mean.
            middle = center - origins[0] if len(origins) == 1 else points.mean(axis=1)
            cloud_radius = np.linalg.norm(points - middle[:, None], axis=0).max()
            farthest_middle = np.linalg.norm(origins + middle - center, axis=1).max()
            radius = max(radius, float(cloud_radius + farthest_middle))
        return center, radius

    def _node_model(self, index: int, source: ModelFile) -> "Model":
        """The Model of one node's own parts, in that node's space. It is made once."""
        if index not in self._node_models:
            node = self._nodes[index]
            alone = ModelNode("", -1, np.eye(4), node.parts, node.instances)
            self._node_models[index] = Model(ModelContents([alone]), source)
        return self._node_models[index]

    def _point_clouds(self) -> Iterator[tuple[Array, Array]]:
        """For each group of copies that differ only in position: its vertices, and those positions.

        The vertices are already rotated and scaled. They are shaped (3, N), which numpy reduces faster.
        """
        for piece in self._pieces:
            used_positions = piece.geometry.positions[distinct(piece.geometry.indices)]
            points = np.ascontiguousarray(used_positions.T, float)
            groups = defaultdict(list)
            for matrix in piece.matrices:
                groups[matrix[:3, :3].tobytes()].append(matrix)
            for matrices in groups.values():
                yield linear.matmul(matrices[0][:3, :3].T, points), np.array(matrices)[:, 3, :3]


def model_of_geometry(
    geometry: Geometry, source: str | None, lods: tuple[tuple[float, Geometry], ...] = ()
) -> Model:
    """A Model of one node, which shows `geometry` in the plain material."""
    node = ModelNode("", -1, np.eye(4), [(geometry, PLAIN)])
    return Model(ModelContents([node]), source, lods)


class PartCopies(NamedTuple):
    """Some of the places in which a model shows one part."""

    geometry: Geometry
    material: Material
    matrices: Array
    """From each copy's space to the model's."""
    nodes: Array
    """The index of the node that each copy belongs to."""


def _pieces_of(nodes: Sequence[ModelNode]) -> list[Piece]:
    """The draw calls that show the nodes: one for each material, and more for much repeated geometry."""
    to_merge, instanced = merged_and_instanced(nodes)
    merged = _merged_by_material([Piece(each.geometry, each.material, each.matrices) for each in to_merge])
    return merged + [Piece(each.geometry, each.material, each.matrices) for each in instanced]


def merged_and_instanced(nodes: Sequence[ModelNode]) -> tuple[list[PartCopies], list[PartCopies]]:
    """The copies that are merged by material, in this order, and those that become instanced Pieces."""
    to_merge = []
    instanced = []
    for copies in _copies_of_parts(nodes):
        geometry, material, matrices, owners = copies
        require(np.isfinite(matrices).all(), "a node's matrix is not finite")
        added_vertices = (len(matrices) - 1) * max(len(geometry.positions), _MIN_VERTICES_PER_COPY)
        if added_vertices <= MAX_MERGED_VERTICES:
            to_merge.append(copies)
            continue
        # Mirrored copies wind the other way, so they need a draw call of their own.
        is_mirrored = linear.determinant(matrices) < 0
        for chosen in (~is_mirrored, is_mirrored):
            if chosen.any():
                instances = matrices[chosen]
                instances.flags.writeable = False
                instanced.append(PartCopies(geometry, material, instances, owners[chosen]))
    return to_merge, instanced


def _copies_of_parts(nodes: Sequence[ModelNode]) -> list[PartCopies]:
    """All the copies of each part that has triangles."""
    batches: dict[Part, list[Array]] = defaultdict(list)
    owners: dict[Part, list[int]] = defaultdict(list)
    for index, (node, matrix) in enumerate(zip(nodes, rest_matrices(nodes), strict=True)):
        for geometry, material in node.parts:
            if not len(geometry.indices):
                continue
            matrices = matrix[None] if node.instances is None else linear.matmul(node.instances, matrix)
            batches[geometry, material].append(matrices)
            owners[geometry, material] += [index] * len(matrices)
    return [PartCopies(*part, np.concatenate(batches[part]), np.array(owners[part])) for part in batches]


def _merged_by_material(pieces: Sequence[Piece]) -> list[Piece]:
    """One piece for each material, with every copy's matrix applied to its vertices."""
    by_material = defaultdict(list)
    for piece in pieces:
        for matrix in piece.matrices:
            is_identity = (matrix == np.eye(4)).all()
            geometry = piece.geometry if is_identity else piece.geometry.transformed(matrix)
            by_material[piece.material].append(geometry)
    return [Piece(merge_geometries(geometries), material) for material, geometries in by_material.items()]


def asset_bytes(asset: Model | Texture | Array) -> int:
    """About how much memory an asset takes. A model's includes the textures that are embedded in it."""
    if isinstance(asset, Texture):
        return asset.pixels.nbytes
    if not isinstance(asset, Model):  # It is an array, or a grid of light probes.
        return asset.nbytes
    array_bytes = 0
    textures: set[Texture] = set()
    for geometry, material, _ in asset.pieces:
        # With its normal, UV and color, a vertex is four times the size of its position.
        array_bytes += 4 * geometry.positions.nbytes + geometry.indices.nbytes
        textures.update(value for value in vars(material).values() if isinstance(value, Texture))
    for clip in asset.animations.values():
        array_bytes += sum(channel.values.nbytes for channel in clip.channels)
    # Vertices are held by both nodes and pieces, and keys by both clips and whatever plays them.
    return 2 * array_bytes + sum(texture.pixels.nbytes for texture in textures)
