"""Installing the source of draws for trails. Nothing here needs OpenGL.

The other built-in sources write straight into a DrawList, and `sources/gathering.py` lists them.
"""

from engine.ecs.world import World
from engine.graphics.render.sources.draws import add_draws
from engine.graphics.render.sources.trails import draw_trails


def install_draw_sources(world: World) -> None:
    add_draws(world, draw_trails)
