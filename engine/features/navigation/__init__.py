"""Finding paths over the scenery, and agents that follow them.

`baker.py` keeps each world's walkable surface up to date, `queries.py` answers a game's questions about it,
and `tick.py` moves the agents. The algorithms are in `solver`, whose docstring is the place to start.

Three things here would each be called the navmesh in another engine:

- A `Bake` is only the input: the scenery's triangles, and the settings. It is what saves hold.
- A `NavMesh` is the arrays that are computed from that, and that kernels search.
- A `Surface` owns a NavMesh, and keeps it up to date as the obstacles, areas and links change. There is one
  for each size of agent, and all are made from the same triangles.
"""

from .baker import bake_navigation
from .components import Agent, Navigation, NavigationArea, NavigationLink, Obstacle
from .debug import draw_navigation, show_navigation
from .plugin import install, move_agents
from .queries import find_path, is_walk_clear, nearest_walkable, random_walkable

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
    "show_navigation",
]
