"""Where a ray comes over the edge of a solid Terrain.

Rapier starts its walk over a heightfield at the point where a ray enters the box around it. If rounding puts
that point just outside, it starts at a corner instead, and may miss the ground. So such a ray is cast a
second time, from just inside the edge.
"""

import math

import numpy as np

from engine.kernels import V3, Array, FloatRows, Floats, kernel, quat, vec

from .scene import RapierScene
from .terrains import TerrainPlacement

_INSIDE = 1 - 1e-5
"""The second ray starts within this share of the Terrain's size, which float32 can tell from its edge."""


def terrain_placements(scene: RapierScene) -> list[TerrainPlacement]:
    """Those of the Terrains that Rapier has now."""
    placements = []
    for entity in sorted(scene.heightfields):
        if entity in scene.colliders.entities and (size := scene.colliders.heightfield_size(entity)):
            position, rotation = scene.colliders.pose(entity)
            placements.append(TerrainPlacement(position, quat.of(rotation), size))
    return placements


@kernel
def distance_to_edge(terrain: TerrainPlacement, origin: V3, direction: V3) -> float:
    """It is infinite for a ray that starts over the Terrain, or never comes over it."""
    to_local = quat.inverse(terrain.rotation)
    start = quat.rotate(vec.sub(origin, terrain.position), to_local)
    speed = quat.rotate(direction, to_local)
    enter = 0.0
    leave = math.inf
    for position, rate, side in (start[0], speed[0], terrain.size[0]), (start[2], speed[2], terrain.size[2]):
        far_edge = math.copysign(side / 2 * _INSIDE, rate)
        enter = max(enter, (-far_edge - position) / rate)
        leave = min(leave, (far_edge - position) / rate)
    return enter if 0.0 < enter < leave else math.inf


def distances_to_edge(terrain: TerrainPlacement, origins: Array, directions: Array) -> Array:
    """As `distance_to_edge`, for many rays."""
    distances = np.empty(len(origins))
    _find_distances(terrain, origins, directions, distances)
    return distances


@kernel
def _find_distances(
    terrain: TerrainPlacement, origins: FloatRows, directions: FloatRows, distances: Floats
) -> None:
    for i in range(len(distances)):
        distances[i] = distance_to_edge(terrain, vec.load(origins, i), vec.load(directions, i))
