"""Showing the surface and the routes."""

from engine.ecs.base_world import internals
from engine.ecs.world import World
from engine.features.navigation.baker import surface_of
from engine.features.navigation.components import Navigation
from engine.graphics.components.gizmos import Gizmos

_LIFT = (0.0, 0.04, 0.0)


def draw_navigation(world: World, dt: float = 0.0) -> None:
    """Outline the walkable surface, links and routes. Add it as a system with `phase="frame"`."""
    show_navigation(world, Gizmos(world))


def show_navigation(world: World, gizmos: Gizmos) -> None:
    if Navigation not in internals(world).resources:
        return
    from engine.features.navigation.solver.outline import edges_of, legs_of

    surface = surface_of(world)
    gizmos.lines(edges_of(surface, is_rim=False) + _LIFT, "#20b0ff30")
    gizmos.lines(edges_of(surface, is_rim=True) + _LIFT, "#20b0ff")
    gizmos.lines(legs_of(world) + _LIFT, "#ffb020")
    for link in surface.links:
        gizmos.arrow(link["start"] + _LIFT, link["end"] + _LIFT, "#ff60e0")
