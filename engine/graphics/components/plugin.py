"""Installing what is to be drawn."""

from engine.ecs.extensions import Host, declare
from engine.graphics.components.environment import Environment, Fog, Panorama, Sky, Skybox
from engine.graphics.components.gizmos import clear_frame_gizmos, clear_gizmos
from engine.graphics.components.hud import Bar, Picture, Text
from engine.graphics.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from engine.graphics.components.mesh import Decal, Mesh, ShaderValues, Sprite
from engine.graphics.components.particles import Emitter, Particles, simulate_particles
from engine.graphics.components.trails import Trail, lay_trails


def install(app: Host) -> None:
    world = app.world
    declare(world, Mesh, Sprite, Decal, Trail, ShaderValues, Emitter, Text, Picture, Bar)
    declare(world, AmbientLight, DirectionalLight, PointLight, SpotLight)
    declare(world, Sky, Skybox, Panorama, Fog, component=False)
    declare(world, Environment, component=False, in_checksum=False, scene_settings=True)
    declare(world, Particles, component=False, in_scenes=False, per_level=True)
    world.resource(Environment)
    app.add_system(clear_gizmos, "remember")
    app.add_system(simulate_particles, "physics")
    app.add_system(lay_trails, "physics")
    app.add_system(clear_frame_gizmos, "frame")
