"""Triangles from numpy arrays."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs.reflect.kinds import rgba
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineError, require
from engine.maths import functions, linear
from engine.maths.coordinates import Axes, conversion_matrix
from engine.maths.vec import Array


class Measures(NamedTuple):
    """What drawing needs to know of a Geometry."""

    centre: Array
    extent: float


@immutable
class Geometry:
    """A triangle mesh, for `Mesh(geometry)`. It never changes: make another instead.

    `positions` is (N, 3). `indices` is (M, 3), counter-clockwise seen from outside; without it,
    each three positions are a triangle. Missing `normals` are averaged from the triangles that
    share each vertex. `uvs` count from a texture's top left. `colors` are sRGB, one a vertex.
    With no triangles, it draws nothing. Each is kept as a read-only array of the same name.
    """

    def __init__(
        self,
        positions: ArrayLike,
        indices: ArrayLike | None = None,
        normals: ArrayLike | None = None,
        uvs: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> None:
        self.positions = _attribute("positions", positions, 3)
        count = len(self.positions)
        self.indices = _triangles(np.arange(count) if indices is None else indices, count)
        self.normals = _attribute(
            "normals", self._averaged_normals() if normals is None else normals, 3, count
        )
        self.uvs = None if uvs is None else _attribute("uvs", uvs, 2, count)
        self.colors = None if colors is None else _attribute("colors", _colors(colors), 4, count)
        require(
            self.colors is None or ((self.colors >= 0) & (self.colors <= 1)).all(), "colors run from 0 to 1"
        )

    def __repr__(self) -> str:
        return f"<Geometry of {len(self.positions)} vertices and {len(self.indices)} triangles>"

    def transformed(self, matrix: ArrayLike) -> "Geometry":
        """A copy taken through a 4x4 matrix. A mirror reverses the winding, so outside stays outside."""
        m = np.asarray(matrix, float)
        x, y, z = m[:3, :3]
        mirrored = linear.determinant(m[:3, :3]) < 0
        normals = linear.matmul(self.normals, np.array([np.cross(y, z), np.cross(z, x), np.cross(x, y)]))
        indices = self.indices[:, ::-1] if mirrored else self.indices
        positions = linear.matmul(self.positions, m[:3, :3]) + m[3, :3]
        return Geometry(positions, indices, _unit(-normals if mirrored else normals), self.uvs, self.colors)

    def converted(self, source: Axes, target: Axes = "right-y-up") -> "Geometry":
        """A copy in another coordinate system, with its winding reversed if the hand changes."""
        return self.transformed(conversion_matrix(source, target))

    def faceted(self) -> "Geometry":
        """A copy with flat shading: each triangle has its own vertices and normal."""
        order = self.indices.ravel()
        uvs, colors = (None if each is None else each[order] for each in (self.uvs, self.colors))
        return Geometry(self.positions[order], uvs=uvs, colors=colors)

    @cached_property
    def _is_flat(self) -> bool:
        agreement = (_unit(self._face_normals())[:, None] * _unit(self.normals)[self.indices]).sum(axis=2)
        return bool(agreement.min() > 0.9999)

    @cached_property
    def _measures(self) -> Measures:
        low, high = self.positions.min(axis=0), self.positions.max(axis=0)
        return Measures((low + high) / 2, float((high - low).max()))

    def _face_normals(self) -> Array:
        a, b, c = self.positions.astype(float)[self.indices.T]
        return np.cross(b - a, c - a)

    def _averaged_normals(self) -> Array:
        total = np.zeros(self.positions.shape)
        np.add.at(total, self.indices, self._face_normals()[:, None])
        return _unit(total)


def is_flat(geometry: Geometry) -> bool:
    """Whether every vertex normal is just its triangle's."""
    return geometry._is_flat


def measures_of(geometry: Geometry) -> Measures:
    return geometry._measures


def first_vertices(geometries: list[Geometry]) -> Array:
    """The index that each one's first vertex has once they are merged."""
    return np.cumsum([0] + [len(geometry.positions) for geometry in geometries])[:-1]


def merge(pieces: list[Geometry]) -> Geometry:
    """One geometry from several. Pieces that lack UVs or colours get zeros or white."""
    if len(pieces) == 1:
        return pieces[0]

    def joined(name: str, width: int, fill: float) -> Array | None:
        arrays = [getattr(piece, name) for piece in pieces]
        if all(array is None for array in arrays):
            return None
        pairs = zip(pieces, arrays, strict=True)
        return np.concatenate(
            [np.full((len(p.positions), width), fill) if a is None else a for p, a in pairs]
        )

    starts = np.cumsum([0] + [len(piece.positions) for piece in pieces])
    indices = np.concatenate([piece.indices + start for piece, start in zip(pieces, starts, strict=False)])
    positions = np.concatenate([piece.positions for piece in pieces])
    return Geometry(positions, indices, joined("normals", 3, 0), joined("uvs", 2, 0), joined("colors", 4, 1))


def creased_normals(geometry: Geometry) -> Geometry:
    """A copy with its zero normals filled in: smooth over gentle curves, and flat at sharp edges."""
    flat = geometry.faceted()
    _, place = np.unique(flat.positions, axis=0, return_inverse=True)
    total = np.zeros(flat.positions.shape)
    np.add.at(total, place.ravel(), flat.normals)
    smooth, given = _unit(total)[place.ravel()], geometry.normals[geometry.indices.ravel()]
    gentle = (smooth * flat.normals).sum(axis=1, keepdims=True) > functions.cos(np.radians(25))
    normals = np.where(given.any(axis=1, keepdims=True), given, np.where(gentle, smooth, flat.normals))
    return Geometry(flat.positions, None, normals, flat.uvs, flat.colors)


def _unit(vectors: Array) -> Array:
    sizes = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.where(sizes > 0, vectors / np.where(sizes > 0, sizes, 1), (0.0, 1.0, 0.0))


def _attribute(name: str, values: Any, width: int, count: int | None = None) -> Array:
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            array = np.array(values, np.float32)
    except (TypeError, ValueError):
        raise EngineError(f"{name} must be an array of numbers") from None
    array = array if array.size else array.reshape(0, width)
    if array.shape[1:] != (width,) or len(array) != (len(array) if count is None else count):
        raise EngineError(f"{name} must have the shape ({count or 'N'}, {width}), not {array.shape}")
    require(np.isfinite(array).all(), f"{name} holds a number that is not finite")
    array.flags.writeable = False
    return array


def _colors(colors: Any) -> Any:
    if not isinstance(colors, np.ndarray) or colors.dtype.kind not in "iuf":
        return [rgba(color) for color in colors]
    return np.column_stack([colors, np.ones(len(colors))]) if colors.shape[1:] == (3,) else colors


def _triangles(indices: Any, count: int) -> Array:
    array = np.asarray(indices)
    if not array.size:
        return np.zeros((0, 3), np.int32)
    whole = array.size % 3 == 0 and array.shape[1:] in ((), (3,))
    require(whole, f"triangles need three vertices each, but there are {array.shape}")
    require(array.dtype.kind in "iu", "indices must be whole numbers")
    require(array.min() >= 0 and array.max() < count, f"indices must run from 0 to {count - 1}")
    array = array.astype(np.int32).reshape(-1, 3)
    array.flags.writeable = False
    return array
