"""Drawing the walkable surface and the agents' routes."""

from engine import Gizmos, World
from engine.plugin import find_resource

from .baker import surface_of
from .components import Navigation

_LIFT = (0.0, 0.04, 0.0)
"""The lines are drawn a little above the ground, so that it doesn't hide them."""
_PORTAL_COLOR = "#20b0ff30"
_BOUNDARY_COLOR = "#20b0ff"
_ROUTE_COLOR = "#ffb020"
_LINK_COLOR = "#ff60e0"


def draw_navigation(world: World, dt: float = 0.0) -> None:
    """Outline the walkable surface, links and routes. Add it as a system with `phase="frame"`."""
    show_navigation(world, Gizmos(world))


def show_navigation(world: World, gizmos: Gizmos) -> None:
    """As `draw_navigation`, for a tool that has Gizmos of its own."""
    if find_resource(world, Navigation) is None:
        return
    from .solver.debug_lines import boundary_lines, portal_lines, route_lines

    surface = surface_of(world)
    gizmos.lines(portal_lines(surface) + _LIFT, _PORTAL_COLOR)
    gizmos.lines(boundary_lines(surface) + _LIFT, _BOUNDARY_COLOR)
    gizmos.lines(route_lines(world) + _LIFT, _ROUTE_COLOR)
    for link in surface.links:
        gizmos.arrow(link["start"] + _LIFT, link["end"] + _LIFT, _LINK_COLOR)
