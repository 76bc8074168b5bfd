"""Drawing the walkable surface and the agents' routes."""

from itertools import cycle

from engine import Gizmos, World
from engine.kernels import members
from engine.plugin import find_resource

from .baker import surface_of, surfaces_for_agents
from .components import Agent, Navigation

_LIFT = (0.0, 0.04, 0.0)
"""The lines are drawn a little above the ground, so that it doesn't hide them."""
_PORTAL_COLOR = "#20b0ff30"
_BOUNDARY_COLOR = "#20b0ff"
_OTHER_SIZE_COLORS = ("#50e070", "#ff5040", "#f0f0f0", "#a080ff")
"""For the boundaries of the sizes other than the Navigation's own, from the narrowest up."""
_ROUTE_COLOR = "#ffb020"
_LINK_COLOR = "#ff60e0"


def draw_navigation(world: World, dt: float = 0.0) -> None:
    """Outline each size's walkable surface, the links and the routes. Add it with `phase="frame"`."""
    show_navigation(world, Gizmos(world))


def show_navigation(world: World, gizmos: Gizmos) -> None:
    """As `draw_navigation`, for a tool that has Gizmos of its own."""
    if find_resource(world, Navigation) is None:
        return
    from .solver.debug_lines import boundary_lines, portal_lines, route_lines

    surface = surface_of(world)
    gizmos.lines(portal_lines(surface) + _LIFT, _PORTAL_COLOR)
    gizmos.lines(boundary_lines(surface) + _LIFT, _BOUNDARY_COLOR)

    agents, _, _, slots = members(world, Agent)
    in_use = surfaces_for_agents(world, surface, agents["radius"][slots], agents["height"][slots])
    others = [other for other in in_use if other is not surface]
    for other, color in zip(others, cycle(_OTHER_SIZE_COLORS)):
        gizmos.lines(boundary_lines(other) + _LIFT, color)

    gizmos.lines(route_lines(world) + _LIFT, _ROUTE_COLOR)
    for linked in (surface, *others):
        for link in linked.links:
            gizmos.arrow(link["start"] + _LIFT, link["end"] + _LIFT, _LINK_COLOR)
