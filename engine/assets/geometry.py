"""Triangle meshes, held in numpy arrays."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs.reflect.kinds import rgba
from engine.ecs.reflect.shapes import immutable
from engine.errors import EngineError, require
from engine.maths import functions, linear
from engine.maths.coordinates import Axes, conversion_matrix
from engine.maths.vec import Array

_CREASE_DEGREES = 25
"""A vertex is smoothed only if that turns its normal by less than this from its triangle's."""
_SAME_DIRECTION = 0.9999
"""Two unit normals count as equal if their dot product is above this."""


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
        self.positions = _checked_attribute("positions", positions, 3)
        count = len(self.positions)
        if indices is None:
            indices = np.arange(count)
        self.indices = _checked_indices(indices, count)
        if normals is None:
            normals = _averaged_normals(self.positions, self.indices)
        self.normals = _checked_attribute("normals", normals, 3, count)
        self.uvs = None if uvs is None else _checked_attribute("uvs", uvs, 2, count)
        self.colors = None if colors is None else _checked_colors(colors, count)

    def __repr__(self) -> str:
        return f"<Geometry of {len(self.positions)} vertices and {len(self.indices)} triangles>"

    def transformed(self, matrix: ArrayLike) -> "Geometry":
        """A copy taken through a 4x4 matrix. A mirror reverses the winding, so outside stays outside."""
        matrix = np.asarray(matrix, float)
        axes = matrix[:3, :3]
        positions = linear.matmul(self.positions, axes) + matrix[3, :3]
        # The cofactor matrix is the inverse transpose times the determinant, and even a flat matrix has one.
        x, y, z = axes
        cofactors = np.array([np.cross(y, z), np.cross(z, x), np.cross(x, y)])
        normals = linear.matmul(self.normals, cofactors)
        indices = self.indices
        if linear.determinant(axes) < 0:
            indices = indices[:, ::-1]
            normals = -normals
        return Geometry(positions, indices, _normalized(normals), self.uvs, self.colors)

    def converted(self, source: Axes, target: Axes = "right-y-up") -> "Geometry":
        """A copy in another coordinate system, with its winding reversed if the hand changes."""
        return self.transformed(conversion_matrix(source, target))

    def faceted(self) -> "Geometry":
        """A copy with flat shading: each triangle has its own vertices and normal."""
        corners = self.indices.ravel()
        uvs = None if self.uvs is None else self.uvs[corners]
        colors = None if self.colors is None else self.colors[corners]
        return Geometry(self.positions[corners], uvs=uvs, colors=colors)


class Measures(NamedTuple):
    """A summary of a Geometry's bounding box, by which draws are sorted and culled."""

    centre: Array
    extent: float
    """The length of the box's longest side."""


# The renderer asks for these in each frame, so they are remembered for as long as the Geometry lives.
_measures: WeakKeyDictionary[Geometry, Measures] = WeakKeyDictionary()
_flatness: WeakKeyDictionary[Geometry, bool] = WeakKeyDictionary()


def measures_of(geometry: Geometry) -> Measures:
    """The center and size of its bounding box. It must have a vertex."""
    measures = _measures.get(geometry)
    if measures is None:
        low = geometry.positions.min(axis=0)
        high = geometry.positions.max(axis=0)
        measures = Measures((low + high) / 2, float((high - low).max()))
        _measures[geometry] = measures
    return measures


def is_flat(geometry: Geometry) -> bool:
    """Whether it is flat-shaded: every vertex normal is just its triangle's."""
    flat = _flatness.get(geometry)
    if flat is None:
        face_normals = _normalized(_face_normals(geometry.positions, geometry.indices))
        corner_normals = _normalized(geometry.normals)[geometry.indices]
        cosines = (face_normals[:, None] * corner_normals).sum(axis=2)
        flat = bool(cosines.min() > _SAME_DIRECTION)
        _flatness[geometry] = flat
    return flat


def merge_geometries(geometries: Sequence[Geometry]) -> Geometry:
    """One geometry from several. If only some have UVs or colors, the others get zeros or white."""
    if len(geometries) == 1:
        return geometries[0]
    starts = first_vertices(geometries)
    indices = [geometry.indices + start for geometry, start in zip(geometries, starts, strict=True)]
    return Geometry(
        np.concatenate([geometry.positions for geometry in geometries]),
        np.concatenate(indices),
        np.concatenate([geometry.normals for geometry in geometries]),
        _merged_attribute(geometries, "uvs", default=(0.0, 0.0)),
        _merged_attribute(geometries, "colors", default=(1.0, 1.0, 1.0, 1.0)),
    )


def first_vertices(geometries: Sequence[Geometry]) -> Array:
    """The index that each one's first vertex has once they are merged."""
    return np.cumsum([0] + [len(geometry.positions) for geometry in geometries])[:-1]


def _merged_attribute(geometries: Sequence[Geometry], name: str, default: tuple[float, ...]) -> Array | None:
    """An optional attribute of all the geometries, end to end. None if none of them has it."""
    if all(getattr(geometry, name) is None for geometry in geometries):
        return None
    arrays = []
    for geometry in geometries:
        values = getattr(geometry, name)
        if values is None:
            values = np.tile(default, (len(geometry.positions), 1))
        arrays.append(values)
    return np.concatenate(arrays)


def creased_normals(geometry: Geometry) -> Geometry:
    """A copy with its zero normals filled in: smooth over gentle curves, and flat at sharp edges."""
    flat = geometry.faceted()
    _, point_of_corner = np.unique(flat.positions, axis=0, return_inverse=True)
    point_of_corner = point_of_corner.ravel()
    sums = np.zeros(flat.positions.shape)
    np.add.at(sums, point_of_corner, flat.normals)
    smooth_normals = _normalized(sums)[point_of_corner]

    cosines = (smooth_normals * flat.normals).sum(axis=1, keepdims=True)
    is_gentle = cosines > functions.cos(np.radians(_CREASE_DEGREES))
    computed_normals = np.where(is_gentle, smooth_normals, flat.normals)
    stored_normals = geometry.normals[geometry.indices.ravel()]
    normals = np.where(stored_normals.any(axis=1, keepdims=True), stored_normals, computed_normals)
    return Geometry(flat.positions, None, normals, flat.uvs, flat.colors)


def _face_normals(positions: Array, indices: Array) -> Array:
    """Each triangle's normal, with a length of twice its area."""
    a, b, c = positions.astype(float)[indices.T]
    return np.cross(b - a, c - a)


def _averaged_normals(positions: Array, indices: Array) -> Array:
    """For each vertex, the average normal of its triangles, weighted by their areas."""
    sums = np.zeros(positions.shape)
    np.add.at(sums, indices, _face_normals(positions, indices)[:, None])
    return _normalized(sums)


def _normalized(vectors: Array) -> Array:
    """The vectors scaled to length 1. One with no length points up."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    has_length = lengths > 0
    return np.where(has_length, vectors / np.where(has_length, lengths, 1), (0.0, 1.0, 0.0))


def _checked_attribute(name: str, values: ArrayLike, width: int, count: int | None = None) -> Array:
    """A read-only float32 copy, which must have `width` columns and, if it is given, `count` rows."""
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            array = np.array(values, np.float32)
    except (TypeError, ValueError):
        raise EngineError(f"{name} must be an array of numbers") from None
    if not array.size:
        array = array.reshape(0, width)
    if array.shape[1:] != (width,) or count not in (None, len(array)):
        raise EngineError(f"{name} must have the shape ({count or 'N'}, {width}), not {array.shape}")
    require(np.isfinite(array).all(), f"{name} holds a number that is not finite")
    array.flags.writeable = False
    return array


def _checked_colors(colors: ArrayLike, count: int) -> Array:
    """RGBA rows, from an array of RGB or RGBA numbers or from a sequence of any kind of color."""
    if not isinstance(colors, np.ndarray) or colors.dtype.kind not in "iuf":
        colors = [rgba(color) for color in colors]  # type: ignore[union-attr]
    elif colors.shape[1:] == (3,):
        colors = np.column_stack([colors, np.ones(len(colors))])
    array = _checked_attribute("colors", colors, 4, count)
    require(((array >= 0) & (array <= 1)).all(), "colors run from 0 to 1")
    return array


def _checked_indices(indices: ArrayLike, vertex_count: int) -> Array:
    """A read-only int32 copy with a row for each triangle."""
    array = np.asarray(indices)
    if not array.size:
        return np.zeros((0, 3), np.int32)
    is_in_threes = array.size % 3 == 0 and array.shape[1:] in ((), (3,))
    require(is_in_threes, f"triangles need three vertices each, but there are {array.shape}")
    require(array.dtype.kind in "iu", "indices must be whole numbers")
    require(array.min() >= 0 and array.max() < vertex_count, f"indices must run from 0 to {vertex_count - 1}")
    array = array.astype(np.int32).reshape(-1, 3)
    array.flags.writeable = False
    return array
