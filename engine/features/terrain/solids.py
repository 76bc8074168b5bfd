"""Offering the shapes of Terrains to physics and to Scenery, and their drawn surfaces to the editor."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from engine import Hit, World
from engine.kernels import Affine, Array, cached_columns, linear, rows_of, vec
from engine.plugin import (
    Heightfield,
    Ray,
    Shell,
    Solids,
    StillShapes,
    have_colliders,
    service,
    world_affine_of,
)

from .heightfield import heightfields
from .scatter import Scatter
from .terrain import Terrain

_COARSE_DISTANCES = np.append(0, np.geomspace(0.05, 2e4, 1500))
"""Where a ray is first tested for being under the ground."""
_FINE_SAMPLES = 1000
_SLOPE_STEP = 0.01
"""The metres over which the ground's slope is measured."""


class Terrains(Solids):
    """Scenery has every Terrain. Other queries meet one only if it has a collider, and so through physics."""

    shaped_by = (Terrain, Scatter)

    def __init__(self) -> None:
        self._placed: list[tuple[Heightfield, Affine]] = []
        self._still_shapes: StillShapes | None = None

    def still_shapes(self, world: World) -> StillShapes | None:
        placed = []
        for entity, shape in heightfields(world).items():
            if matrix := world_affine_of(world, entity):
                placed.append((shape, matrix))
        if placed != self._placed:
            shapes = [shape for shape, _ in placed]
            matrices = np.array([matrix for _, matrix in placed])
            self._still_shapes = StillShapes(shapes, np.arange(len(shapes)), matrices) if placed else None
            self._placed = placed
        return self._still_shapes

    def heightfields(self, world: World) -> Mapping[int, Heightfield]:
        return heightfields(world)

    def shells(self, world: World) -> Mapping[int, Shell]:
        """Those of the Scatters that have a Collider. Beside a Terrain, the Collider is the ground's."""
        solid = {entity: world.get(entity, Scatter) for entity in cached_columns(world, _solid_scatters)}
        if not solid:
            return {}
        from .scatter_shells import ScatterShells

        return service(world, ScatterShells).current(world, solid)

    def cast_drawn(self, world: World, ray: Ray) -> Hit | None:
        hits = []
        for entity, (terrain,) in world.query(Terrain):
            if not terrain.visible:
                continue
            hit = _march(world, entity, ray)
            if hit and hit.distance <= ray.distance:
                hits.append(hit)
        return min(hits, key=lambda hit: hit.distance, default=None)


def _solid_scatters(world: World) -> list[int]:
    entities = [entity for entity, _ in world.query(Scatter, without=[Terrain])]
    are_solid = have_colliders(world, rows_of(world, np.array(entities, np.int64)))
    return list(compress(entities, are_solid.tolist()))


def _march(world: World, entity: int, ray: Ray) -> Hit | None:
    """Find where a ray first goes under a Terrain, with long steps and then with short ones.

    It works in the Terrain's own space, so that may be tilted.
    """
    matrix = world.world_matrix(entity)
    if linear.determinant(matrix) == 0:
        return None
    to_local = linear.inverse(matrix)
    heightfield = heightfields(world)[entity]
    origin = np.array(ray.origin)
    direction = np.array(ray.direction)
    half_size = np.divide(heightfield.size, 2)
    distances = _COARSE_DISTANCES
    for _ in range(2):
        points = origin + direction * distances[:, None]
        local_points = linear.matmul(points, to_local[:3, :3]) + to_local[3, :3]
        is_within_edges = (abs(local_points[:, ::2]) <= half_size).all(axis=1)
        is_under = is_within_edges & (local_points[:, 1] <= _heights_under(heightfield, local_points))
        first_under = int(is_under.argmax())
        if not first_under:
            return None
        distances = np.linspace(distances[first_under - 1], distances[first_under], _FINE_SAMPLES)
    if not is_within_edges[first_under - 1]:  # It came in from the side, under the edge.
        return None
    distance = float(distances[-1])
    normal = _normal_at(heightfield, local_points[first_under], to_local)
    return Hit(entity, origin + direction * distance, normal, distance)


def _heights_under(heightfield: Heightfield, local_points: Array) -> Array:
    u, v = (local_points[:, ::2] / heightfield.size + 0.5).T
    return heightfield.heights_at(u, v)


def _normal_at(heightfield: Heightfield, local_point: Array, to_local: Array) -> Array:
    """It is in the world's space."""
    samples = local_point + np.array([vec.ZERO, vec.X, vec.Z]) * _SLOPE_STEP
    here, along_x, along_z = _heights_under(heightfield, samples).tolist()
    local_normal = np.array([[here - along_x, _SLOPE_STEP, here - along_z]])
    (normal,) = linear.matmul(local_normal, to_local[:3, :3].T)
    return np.array(vec.normalize(vec.of(normal)))
