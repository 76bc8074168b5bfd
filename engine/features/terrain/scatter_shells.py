"""Making a Scatter's copies solid, as one surface for its entity's Collider."""

from typing import NamedTuple

import numpy as np

from engine import EngineError, Model, World
from engine.kernels import V3, Affine, Array, affine, linear, quat, vec
from engine.maths import cos, sin
from engine.plugin import Shell, Triangles, merge_geometries, require, resolve_model, world_affine_of

from .heading import axes_without_heading, rounded, without_heading
from .heightfield import heightfields
from .patches import Patches, updated_patches
from .scatter import Scatter, scatter_error

_POST_SIDES = 8
_MAX_TRIANGLES = 2_000_000
_OFFSET_STEP = 1 / 65536
"""A Scatter's offset from its Terrain is rounded to this, so that it stays the same as the two travel."""


class _SolidShape(NamedTuple):
    """What one copy is solid as: a model, or else a post."""

    model: Model | None
    trunk: tuple[float, float] | None
    lift: float


class _Placement(NamedTuple):
    """What says where the copies are in their entity's space. The Terrain's heading is taken out of it."""

    patches: Patches
    version: int
    axes: Affine
    """The entity's world matrix, with no translation."""
    offset: V3
    """From the entity to its Terrain."""


class _ScatterShell(Shell):
    def __init__(self, shape: _SolidShape, matrices: Array) -> None:
        self.shape = shape
        self.matrices = matrices
        self._one = _surface_of(shape)
        count = len(matrices) * len(self._one.indices)
        require(
            count <= _MAX_TRIANGLES,
            f"{count:,} triangles are too many to be solid: give it a `trunk`, or lower its density",
        )

    def make_triangles(self) -> Triangles:
        one = self._one
        matrices = self.matrices
        points = linear.matmul(one.points, matrices[:, :3, :3]) + matrices[:, None, 3, :3]
        indices = one.indices + len(one.points) * np.arange(len(matrices))[:, None, None]
        if len(matrices) and linear.determinant(matrices[0]) < 0:
            indices = indices[..., ::-1]
        behind = np.tile(one.behind, len(matrices))
        return Triangles(points.reshape(-1, 3), indices.reshape(-1, 3).astype(np.int32), behind)


class ScatterShells:
    """The Shell of each Scatter that has a Collider. It is the same object until a copy changes."""

    def __init__(self) -> None:
        self._patches: dict[int, Patches] = {}
        self._kept: dict[int, tuple[_Placement, _ScatterShell]] = {}

    def current(self, world: World, scatters: dict[int, Scatter]) -> dict[int, Shell]:
        kept = {}
        shapes = heightfields(world)
        for entity, patches in updated_patches(world, self._patches, shapes, scatters, world_affine_of):
            matrix = world_affine_of(world, entity)
            if matrix and affine.determinant(axes_without_heading(matrix, patches.heading)):
                try:
                    kept[entity] = self._up_to_date(entity, scatters[entity], patches, matrix)
                except EngineError as error:
                    raise scatter_error(world, entity, error) from None
        self._kept = kept
        return {entity: kept[entity][1] if entity in kept else _NOTHING for entity in scatters}

    def _up_to_date(
        self, entity: int, scatter: Scatter, patches: Patches, matrix: Affine
    ) -> tuple[_Placement, _ScatterShell]:
        offset = without_heading(vec.sub(patches.origin, matrix[3]), patches.heading)
        axes = axes_without_heading(matrix, patches.heading)
        placement = _Placement(patches, patches.version, axes, rounded(offset, _OFFSET_STEP))
        model = None if scatter.trunk else resolve_model(scatter.model)
        shape = _SolidShape(model, scatter.trunk, scatter.lift)
        old_placement, old = self._kept.get(entity, (None, None))
        if old and old.shape == shape and old_placement == placement:
            return placement, old
        matrices = linear.matmul(
            patches.all_matrices(placement.offset, quat.IDENTITY), linear.inverse(affine.to_matrix(axes))
        )
        if old and old.shape == shape and np.array_equal(old.matrices, matrices):
            return placement, old
        return placement, _ScatterShell(shape, matrices)


def _surface_of(shape: _SolidShape) -> Triangles:
    if shape.trunk:
        width, height = shape.trunk
        # It reaches under the ground, so that no gap opens below it on a slope.
        return _post(width / 2, -shape.lift - width, height - shape.lift)
    assert shape.model
    geometry = merge_geometries([geometry for geometry, _ in shape.model.parts])
    return Triangles(
        geometry.positions, geometry.indices, np.full(len(geometry.indices), Triangles.OPEN, np.uint8)
    )


def _post(radius: float, bottom: float, top: float) -> Triangles:
    """A closed prism. Its points are the ring at the bottom, and then that at the top."""
    angles = (np.arange(_POST_SIDES) + 0.5) * (2 * np.pi / _POST_SIDES)
    rings = [
        np.column_stack([radius * sin(angles), np.full(_POST_SIDES, y), radius * cos(angles)])
        for y in (bottom, top)
    ]
    indices = []
    for side in range(_POST_SIDES):
        following = (side + 1) % _POST_SIDES
        indices.append((side, following, _POST_SIDES + following))
        indices.append((side, _POST_SIDES + following, _POST_SIDES + side))
    for corner in range(1, _POST_SIDES - 1):
        indices.append((0, corner + 1, corner))
        indices.append((_POST_SIDES, _POST_SIDES + corner, _POST_SIDES + corner + 1))
    return Triangles(np.vstack(rings), np.array(indices), np.full(len(indices), Triangles.INSIDE, np.uint8))


_NOTHING = _ScatterShell(_SolidShape(None, (1.0, 1.0), 0.0), np.zeros((0, 4, 4)))
"""For a Scatter that has no Terrain. Without it, its Collider would be a box."""
