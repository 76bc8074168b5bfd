"""A model: geometry with materials, in a tree of named nodes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from engine.assets.geometry import Geometry, merge
from engine.assets.material import PLAIN, Material
from engine.assets.texture import Texture
from engine.errors import require
from engine.maths.coordinates import Axes
from engine.maths.vec import Array
from engine.plugin import immutable
from engine.reflect.checks import check_fields
from engine.reflect.kinds import File

Part = tuple[Geometry, Material]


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


@dataclass
class Node:
    """`parent` is an earlier node's index, or -1."""

    name: str
    parent: int
    matrix: Array
    parts: list[Part] = field(default_factory=list)


@dataclass
class ModelData:
    """What the engine knows of a Model besides its parts."""

    nodes: list[Node]
    source: Any
    """The value of a `model` field that gives it; None for a Geometry's."""
    lods: tuple[tuple[float, Any], ...] = ()
    pieces: dict[int, "Model"] = field(default_factory=dict)
    """The Model of each node that has been asked for."""


class Model:
    """What `load_model` returns: in metres, +Y up, with its node transforms applied."""

    def __init__(self, nodes: list[Node], source: Any) -> None:
        self._data = ModelData(nodes, source)
        by_material: dict[Material, list[Geometry]] = {}
        matrices: list[Array] = []
        for node in nodes:
            matrices.append(node.matrix @ matrices[node.parent] if node.parent >= 0 else node.matrix)
            moved = not np.array_equal(matrices[-1], np.eye(4))
            for geometry, material in node.parts:
                by_material.setdefault(material, []).append(
                    geometry.transformed(matrices[-1]) if moved else geometry
                )
        require(by_material, "it holds no triangles")
        merged = tuple((merge(pieces), material) for material, pieces in by_material.items())
        self.parts: tuple[Part, ...] = merged
        """One (geometry, material) for each material."""

    def __repr__(self) -> str:
        return f"<Model {self._data.source!r} of {self.triangle_count} triangles>"

    def __deepcopy__(self, memo: dict[int, Any]) -> "Model":
        return self

    @property
    def triangle_count(self) -> int:
        """Triangles in all parts."""
        return sum(len(geometry.indices) for geometry, _ in self.parts)

    @cached_property
    def bounds(self) -> Array:
        """The lowest and highest corners of the bounding box, as a (2, 3) array."""
        points = self._points()
        corners = np.array([points.min(axis=0), points.max(axis=0)])
        corners.flags.writeable = False
        return corners

    @cached_property
    def bounding_sphere(self) -> tuple[Array, float]:
        """The centre of the bounding box, and the distance from it to the farthest vertex."""
        centre = self.bounds.mean(axis=0)
        return centre, float(np.linalg.norm(self._points() - centre, axis=1).max())

    def _points(self) -> Array:
        return np.concatenate([g.positions[np.unique(g.indices)] for g, _ in self.parts]).astype(float)


def data_of(model: Model) -> ModelData:
    return model._data


def asset_bytes(asset: Model | Texture) -> int:
    """About how much memory it takes, with the textures that are embedded in it."""
    if isinstance(asset, Texture):
        return asset.pixels.nbytes
    textures = {v for _, material in asset.parts for v in vars(material).values() if isinstance(v, Texture)}
    vertices = sum(4 * geometry.positions.nbytes + geometry.indices.nbytes for geometry, _ in asset.parts)
    return int(2 * vertices + sum(map(asset_bytes, textures)))


def single(geometry: Geometry, source: Any) -> Model:
    return Model([Node("", -1, np.eye(4), [(geometry, PLAIN)])], source)
