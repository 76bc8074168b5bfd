"""Showing the surface and the routes."""

import numpy as np

from engine.core.world import internals, members
from engine.maths.arrays import FloatRows, Longs
from engine.maths.jit import kernel_for
from engine.maths import vec
from engine.navigation.baking import surface_of
from engine.navigation.components import CORNERS, Agent, Navigation
from engine.navigation.ground import Ground, on_ground
from engine.navigation.planning import THERE
from engine.transform.world import World
from engine.visuals.gizmos import Gizmos

_LIFT = (0.0, 0.04, 0.0)


def draw_navigation(world: World, dt: float = 0.0) -> None:
    """Outline the walkable surface, the links and the agents' routes. Add it as a system with `phase="frame"`."""
    show_navigation(world, Gizmos(world))


def show_navigation(world: World, gizmos: Gizmos) -> None:
    if Navigation not in internals(world).resources:
        return
    surface = surface_of(world)
    patches = surface.living()
    for is_rim, color in ((False, "#40c8ff28"), (True, "#20b0ff")):
        points = np.empty((_outline(surface.ground, patches, is_rim, np.empty((0, 3))), 3))
        _outline(surface.ground, patches, is_rim, points)
        gizmos.lines(points.reshape(-1, 2, 3) + _LIFT, color)
    for link in surface.links:
        gizmos.arrow(link["start"] + _LIFT, link["end"] + _LIFT, "#ff60e0")
    table, entities, _, slots = members(world, Agent)
    corners, places = table["_route"][slots].reshape(-1, CORNERS, 4)[..., :3], np.arange(CORNERS)
    first, ends = table["_next"][slots, None], (table["_corners"] * (table["_stage"] != THERE))[slots, None]
    before = np.where(
        (places == first)[..., None], world.world_matrices(entities)[:, None, 3, :3], np.roll(corners, 1, 1)
    )
    gizmos.lines(np.stack([before, corners], axis=2)[(places >= first) & (places < ends)] + _LIFT, "#ffb020")


@kernel_for("draw_navigation")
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
