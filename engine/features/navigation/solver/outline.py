"""The surface and the routes as lines."""

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Longs
from engine.ecs.tables import members
from engine.ecs.world import World
from engine.features.navigation.components import CORNERS, Agent
from engine.features.navigation.solver.ground import Ground, on_ground
from engine.features.navigation.solver.planning import THERE
from engine.features.navigation.solver.surface import Surface
from engine.maths import vec
from engine.maths.vec import Array


def edges_of(surface: Surface, is_rim: bool) -> Array:
    patches = surface.living()
    points = np.empty((_outline(surface.ground, patches, is_rim, np.empty((0, 3))), 3))
    _outline(surface.ground, patches, is_rim, points)
    return points.reshape(-1, 2, 3)


def legs_of(world: World) -> Array:
    """What is left of each agent's route."""
    table, entities, _, slots = members(world, Agent)
    corners, places = table["_route"][slots].reshape(-1, CORNERS, 4)[..., :3], np.arange(CORNERS)
    first, ends = table["_next"][slots, None], (table["_corners"] * (table["_stage"] != THERE))[slots, None]
    here = world.world_matrices(entities)[:, None, 3, :3]
    before = np.where((places == first)[..., None], here, np.roll(corners, 1, 1))
    return np.stack([before, corners], axis=2)[(places >= first) & (places < ends)]  # type: ignore[no-any-return]


@kernel
def _outline(ground: Ground, patches: Longs, is_rim: bool, out: FloatRows) -> int:
    """The ends of the sides that lead nowhere, or else of the portals. It counts those that don't fit too."""
    count = 0
    for number in patches:
        patch = ground.patches[number]
        for side, at in enumerate((patch.x1, patch.x0, patch.z1, patch.z0)):
            reached, end = (patch.z0, patch.z1) if side < 2 else (patch.x0, patch.x1)
            for k in range(patch.sides[side], patch.sides[side + 1] + 1):
                is_portal = k < patch.sides[side + 1]
                low, high = (ground.portals[k].low, ground.portals[k].high) if is_portal else (end, end)
                (a, b), reached = (reached, low) if is_rim else (low, high), high
                pieces = (
                    0
                    if b <= a or not (is_rim or side % 2)
                    else 1
                    if patch.heights < 0
                    else int((b - a) * 2) + 1
                )
                for i in range(2 * pieces):
                    along = a + (b - a) * ((i + 1) // 2) / pieces
                    x, z = (at, along) if side < 2 else (along, at)
                    if count < len(out):
                        vec.store(out, count, on_ground(ground, number, x, z))
                    count += 1
    return count
