"""Installing the built-in sources of draws. Nothing here needs OpenGL."""

from engine.ecs.extensions import add_draws
from engine.ecs.world import World
from engine.graphics.render.sources.meshes import draw_meshes
from engine.graphics.render.sources.ribbons import draw_gizmos, draw_trails
from engine.graphics.render.sources.sprites import draw_decals, draw_particles, draw_sprites


def install_draw_sources(world: World) -> None:
    for source in (draw_meshes, draw_sprites, draw_particles, draw_decals):
        add_draws(world, source, steady=True)
    for source in (draw_trails, draw_gizmos):
        add_draws(world, source)
