"""Adds the graphics components, and the systems that update them, to an App."""

from engine.ecs.base_world import internals
from engine.ecs.effects import effects
from engine.ecs.extensions import declare, on_scene_save
from engine.ecs.schedule import Schedule
from engine.ecs.world import World
from engine.graphics.components.camera import (
    Camera,
    CameraBlend,
    CoveredCameras,
    blend_cameras,
    require_named_target,
)
from engine.graphics.components.camera_layout import hud_areas
from engine.graphics.components.cutaway import Cutaway
from engine.graphics.components.daylight import Daylight, advance_daylight
from engine.graphics.components.environment import Environment, Fog, Panorama, Sky, Skybox
from engine.graphics.components.gizmos import ImmediateDrawings, clear_gizmos
from engine.graphics.components.hud import Bar, Picture, Text
from engine.graphics.components.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from engine.graphics.components.mesh import Decal, Mesh, ShaderValues, Sprite
from engine.graphics.components.particles import (
    Emitter,
    ParticleChance,
    ParticleRollback,
    Particles,
    simulate_particles,
)
from engine.graphics.components.probes import LightProbes
from engine.graphics.components.trails import Trail, TrailRollback, lay_trails


def install_components(world: World, schedule: Schedule) -> None:
    """Declare the components and resources, and schedule their systems."""
    declare(world, Mesh, Sprite, Decal, Trail, ShaderValues, Emitter, Text, Picture, Bar, cosmetic=True)
    declare(world, AmbientLight, DirectionalLight, PointLight, SpotLight, cosmetic=True)
    declare(world, Daylight)
    declare(world, LightProbes, cosmetic=True)
    declare(world, Sky, Skybox, Panorama, Fog, component=False)
    declare(world, Environment, component=False, in_checksum=False, scene_settings=True)
    declare(world, Particles, component=False, in_scenes=False, per_level=True, cosmetic=True)
    declare(world, ParticleChance, component=False, in_scenes=False, cosmetic=True)
    declare(world, Camera, Cutaway, cosmetic=True)
    declare(world, CameraBlend, CoveredCameras, component=False, in_scenes=False, cosmetic=True)
    on_scene_save(world, Camera, require_named_target)
    effects(world).add_hooks(ParticleRollback(world))
    effects(world).add_hooks(TrailRollback(world))
    world.resource(Environment)  # creates it, so that every world has one
    internals(world).input.split_area = lambda player: hud_areas(world, None).get(player)

    schedule.add(clear_gizmos, "remember", while_any=[ImmediateDrawings])
    schedule.add(advance_daylight, "physics", while_any=[Daylight])  # after tweens, which may pass midnight
    schedule.add(simulate_particles, "physics", while_any=[Emitter, Particles])
    schedule.add(lay_trails, "aim", while_any=[Trail])  # after the rigs, since a camera may carry one
    schedule.add(blend_cameras, "aim", while_any=[CameraBlend])
