"""Stopping a dynamic body at the scenery when its parent carries it along, as a walking character does."""

import numpy as np

from engine import World
from engine.kernels import V3, row_of, table_of, vec

from ..components import RigidBody
from .poses import shift
from .scene import RapierScene

_LONGEST_STEP = 1.0
"""A parent that goes more metres than this in a tick has been put somewhere else, with its children."""


def stop_carried_bodies(world: World, scene: RapierScene, starts: dict[int, V3]) -> list[int]:
    """Put each back to where it meets scenery that has not moved with it. Returns the rows of those.

    `starts` has each carried body's centre of mass from before it was carried.
    """
    table = table_of(world, RigidBody)
    stopped_rows = []
    for entity, start in starts.items():
        step = vec.sub(scene.bodies.present_center_of_mass(entity), start)
        length = vec.length(step)
        row = row_of(world, entity)
        half_thickness = table["half_thickness"].item(table.slot_of.item(row))
        if not (half_thickness and 0 < length < _LONGEST_STEP):
            continue
        distance = _distance_to_scenery(scene, entity, start, vec.normalize(step), length + half_thickness)
        if distance is not None:
            excess = length - max(distance - half_thickness, 0.0)
            shift(world, np.array([row]), np.array([vec.scale(step, -excess / length)]))
            stopped_rows.append(row)
    return stopped_rows


def _distance_to_scenery(
    scene: RapierScene, body: int, origin: V3, direction: V3, limit: float
) -> float | None:
    """Only scenery that the body meets, and that has not just been moved, counts."""
    moved = set(scene.newly_placed)

    def is_still(collider: int) -> bool:
        return scene.colliders.is_scenery(collider) and collider not in moved

    only = scene.queries.filter(met_by=scene.first_collider(body), accepts=is_still)
    result = scene.queries.ray_distance(origin, direction, limit, only)
    if result is None:
        return None
    _, distance = result
    return distance
