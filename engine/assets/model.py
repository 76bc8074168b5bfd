"""A model: geometry with materials, in a tree of named nodes."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from engine.assets.geometry import Geometry, merge
from engine.assets.material import PLAIN, Material
from engine.assets.nodes import Contents, Node, Part, rest_matrices
from engine.assets.texture import Texture
from engine.compiler.runtime.arrays import distinct
from engine.ecs.reflect.checks import check_fields
from engine.ecs.reflect.kinds import File
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineWarning, require
from engine.maths import linear
from engine.maths.coordinates import Axes
from engine.maths.vec import Array

MERGED_UP_TO = 100_000
"""The vertices that the copies of one geometry may add up to. Past that, they are drawn by instancing."""


@immutable
@dataclass(frozen=True)
class ModelFile:
    """A model file with import settings, for `Mesh` and `load_model`.

    `axes` and `unit` (in metres) say how a file that doesn't state them was written.
    `node` picks one node's own geometry, as `spawn_prefab` does.
    """

    file: File
    axes: Axes = "right-y-up"
    unit: float = 1.0
    node: int | None = None

    def __post_init__(self) -> None:
        check_fields(self)
        require(0 < self.unit < np.inf, f"unit is a length in metres, above 0, not {self.unit}")


class ShowsModel:
    """The base of the component that a model's nodes get as entities. It has a `model` and a `material`."""

    __slots__ = ()


class Piece(NamedTuple):
    """One draw call's worth of a model. With `places`, it shows once for each of those matrices."""

    geometry: Geometry
    material: Material
    places: Array | None = None


@dataclass
class ModelData:
    """What the engine knows of a Model besides its parts."""

    contents: Contents
    source: Any
    """The value of a `model` field that gives it; None for a Geometry's."""
    pieces: list[Piece]
    lods: tuple[tuple[float, Any], ...] = ()
    of_nodes: dict[int, "Model"] = field(default_factory=dict)
    """The Model of each node that has been asked for."""
    derived: dict[Any, Any] = field(default_factory=dict)
    """What features have made of it, which goes when it does."""

    @property
    def nodes(self) -> list[Node]:
        return self.contents.nodes


class Model:
    """What `load_model` returns: in metres, +Y up, in the file's default pose."""

    def __init__(self, nodes: list[Node] | Contents, source: Any) -> None:
        contents = nodes if isinstance(nodes, Contents) else Contents(nodes)
        self._data = ModelData(contents, source, _pieces(contents.nodes))

    def __repr__(self) -> str:
        return f"<Model {self._data.source!r} of {self.triangle_count} triangles>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        return self

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """One (geometry, material) for each material."""
        return tuple((geometry, material) for geometry, material, _ in _merged(self._data.pieces))

    @property
    def clips(self) -> dict[str, float]:
        """The length of each clip, in seconds."""
        if unread := self._data.contents.unread:
            warnings.warn(f"{self._data.source}: {unread}", EngineWarning, stacklevel=2)
        return {name: clip.seconds for name, clip in self._data.contents.clips.items()}

    @property
    def triangle_count(self) -> int:
        """Triangles in all parts."""
        return sum(len(g.indices) * (1 if at is None else len(at)) for g, _, at in self._data.pieces)

    @cached_property
    def bounds(self) -> Array:
        """The lowest and highest corners of the bounding box, as a (2, 3) array."""
        ends = [(p.min(1) + at.min(0), p.max(1) + at.max(0)) for p, at in self._clouds()] or np.zeros(
            (1, 2, 3)
        )
        corners = np.array([np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1))])
        corners.flags.writeable = False
        return corners

    @cached_property
    def bounding_sphere(self) -> tuple[Array, float]:
        """The centre of the bounding box, and a distance from it that takes in every vertex."""
        centre, radius = self.bounds.mean(axis=0), 0.0
        for points, origins in self._clouds():
            middle = centre - origins[0] if len(origins) == 1 else points.mean(axis=1)
            own = np.linalg.norm(points - middle[:, None], axis=0).max()
            radius = max(radius, float(own + np.linalg.norm(origins + middle - centre, axis=1).max()))
        return centre, radius

    def _clouds(self) -> Iterator[tuple[Array, Array]]:
        """Vertices as three rows, and the places that they are moved to."""
        for geometry, _, places in self._data.pieces:
            points = np.ascontiguousarray(geometry.positions[distinct(geometry.indices)].T, float)
            by_turn = defaultdict(list)
            for matrix in [np.eye(4)] if places is None else places:
                by_turn[matrix[:3, :3].tobytes()].append(matrix)
            for alike in by_turn.values():
                yield linear.matmul(alike[0][:3, :3].T, points), np.array(alike)[:, 3, :3]


def _pieces(nodes: list[Node]) -> list[Piece]:
    placed: dict[Part, list[Array]] = defaultdict(list)
    for node, matrix in zip(nodes, rest_matrices(nodes), strict=True):
        for part in [part for part in node.parts if len(part[0].indices)]:
            placed[part].append(matrix[None] if node.copies is None else linear.matmul(node.copies, matrix))
    few, many = [], []
    for (geometry, material), each in placed.items():
        places = np.concatenate(each)
        require(np.isfinite(places).all(), "a node's matrix is not finite")
        if (len(places) - 1) * max(len(geometry.positions), 100) <= MERGED_UP_TO:
            few.append(Piece(geometry, material, places))
            continue
        mirrored = linear.determinant(places) < 0
        many += [Piece(geometry, material, places[side]) for side in (~mirrored, mirrored) if side.any()]
    return _merged(few) + many


def _merged(pieces: list[Piece]) -> list[Piece]:
    by_material = defaultdict(list)
    for geometry, material, places in pieces:
        for matrix in [np.eye(4)] if places is None else places:
            by_material[material].append(
                geometry if (matrix == np.eye(4)).all() else geometry.transformed(matrix)
            )
    return [Piece(merge(each), material) for material, each in by_material.items()]


def data_of(model: Model) -> ModelData:
    return model._data


def asset_bytes(asset: Model | Texture | Array) -> int:
    """About how much memory it takes, with the textures that are embedded in it."""
    if isinstance(asset, np.ndarray):
        return asset.nbytes
    if isinstance(asset, Texture):
        return asset.pixels.nbytes
    pieces, clips = data_of(asset).pieces, data_of(asset).contents.clips.values()
    textures = {v for each in pieces for v in vars(each.material).values() if isinstance(v, Texture)}
    vertices = sum(4 * each.geometry.positions.nbytes + each.geometry.indices.nbytes for each in pieces)
    keys = sum(channel.values.nbytes for clip in clips for channel in clip.channels)
    return int(2 * (vertices + keys) + sum(map(asset_bytes, textures)))


def single(geometry: Geometry, source: Any) -> Model:
    return Model([Node("", -1, np.eye(4), [(geometry, PLAIN)])], source)
