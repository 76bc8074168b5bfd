"""Installing what is to be drawn."""

from engine.plugin import Host, declare
from engine.visuals.environment import Environment, Fog, Panorama, Sky, Skybox
from engine.visuals.gizmos import clear_frame_gizmos, clear_gizmos
from engine.visuals.hud import Bar, Picture, Text
from engine.visuals.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from engine.visuals.mesh import Decal, Mesh, ShaderValues, Sprite
from engine.visuals.particles import Emitter, Particles, simulate_particles
from engine.visuals.trails import Trail, lay_trails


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
