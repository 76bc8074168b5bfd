"""Offering the shapes of Terrains to physics and to Scenery, and their drawn surfaces to the editor."""

from collections.abc import Mapping
from itertools import compress

import numpy as np

from engine import EngineError, Hit, World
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

from .heightfield import heightfields, terrain_height
from .scatter import Scatter
from .terrain import Terrain

_COARSE_DISTANCES = np.append(0, np.geomspace(0.05, 2e4, 1500))
"""Where a ray is first tested for being under the ground."""
_FINE_SAMPLES = 1000
_SLOPE_STEP = 0.01
"""The metres over which the ground's slope is measured."""


class Terrains(Solids):
    """Scenery has every Terrain. Other queries meet one only if it has a collider, and so through physics."""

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
            try:
                hit = _march(world, entity, ray)
            except EngineError:  # `terrain_height` refuses a tilted Terrain.
                continue
            if hit and hit.distance <= ray.distance:
                hits.append(hit)
        return min(hits, key=lambda hit: hit.distance, default=None)


def _solid_scatters(world: World) -> list[int]:
    entities = [entity for entity, _ in world.query(Scatter, without=[Terrain])]
    are_solid = have_colliders(world, rows_of(world, np.array(entities, np.int64)))
    return list(compress(entities, are_solid.tolist()))


def _march(world: World, entity: int, ray: Ray) -> Hit | None:
    """Find where a ray first goes under a Terrain, with long steps and then with short ones."""
    origin = np.array(ray.origin)
    direction = np.array(ray.direction)
    to_local = linear.inverse(world.world_matrix(entity))
    half_size = np.divide(world.get(entity, Terrain).size, 2)
    distances = _COARSE_DISTANCES
    for _ in range(2):
        points = origin + direction * distances[:, None]
        local_points = linear.matmul(points, to_local[:3, :3]) + to_local[3, :3]
        is_within_edges = (abs(local_points[:, ::2]) <= half_size).all(axis=1)
        is_under = is_within_edges & (points[:, 1] <= terrain_height(world, entity, points))
        first_under = int(is_under.argmax())
        if not first_under:
            return None
        distances = np.linspace(distances[first_under - 1], distances[first_under], _FINE_SAMPLES)
    distance = float(distances[-1])
    point = origin + direction * distance
    if not is_within_edges[first_under - 1]:  # It came in from the side, under the edge.
        return None
    return Hit(entity, point, _normal_at(world, entity, point), distance)


def _normal_at(world: World, entity: int, point: Array) -> Array:
    samples = point + np.array([vec.ZERO, vec.X, vec.Z]) * _SLOPE_STEP
    here, along_x, along_z = terrain_height(world, entity, samples).tolist()
    return np.array(vec.normalize((here - along_x, _SLOPE_STEP, here - along_z)))
