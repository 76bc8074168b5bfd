"""Finding ways over the scenery, and agents that follow them."""

from engine.features.navigation.baker import bake_navigation
from engine.features.navigation.components import Agent, Navigation, NavigationArea, NavigationLink, Obstacle
from engine.features.navigation.debug import draw_navigation
from engine.features.navigation.plugin import install, move_agents
from engine.features.navigation.queries import find_path, is_walk_clear, nearest_walkable, random_walkable

__all__ = [
    "Agent",
    "Navigation",
    "NavigationArea",
    "NavigationLink",
    "Obstacle",
    "bake_navigation",
    "draw_navigation",
    "find_path",
    "install",
    "is_walk_clear",
    "move_agents",
    "nearest_walkable",
    "random_walkable",
]
