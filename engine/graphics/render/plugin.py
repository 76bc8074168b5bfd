"""Installing the built-in sources of draws. Nothing here needs OpenGL."""

from engine.ecs.extensions import Host, add_draws
from engine.graphics.render.sources.meshes import draw_meshes
from engine.graphics.render.sources.ribbons import draw_gizmos, draw_trails
from engine.graphics.render.sources.sprites import draw_decals, draw_particles, draw_sprites
from engine.graphics.render.sources.terrain import draw_terrains


def install(app: Host) -> None:
    for source in (draw_meshes, draw_sprites, draw_particles, draw_decals):
        add_draws(app.world, source, steady=True)
    for source in (draw_terrains, draw_trails, draw_gizmos):
        add_draws(app.world, source)
