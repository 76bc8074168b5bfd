"""The standard components and systems, in the order in which they run."""

from engine.audio.sound import Audio, Listener, Sound
from engine.camera.boom import Boom, swing_booms
from engine.camera.camera import Camera, CameraBlend, blend_cameras
from engine.camera.follow import Follow, follow_targets
from engine.camera.free_look import FreeLook, fly
from engine.camera.look_at import LookAt, aim
from engine.camera.shake import Shake, shake, steady
from engine.camera.turntable import Turntable, turn_tables
from engine.core.schedule import Phase, Schedule, run_esper_processors
from engine.input.input import read_input
from engine.motion.controllable import Controllable, control
from engine.motion.orbit import Orbit, anchor_orbits, orbit
from engine.physics.components import Character, Collider, ContactBegan, ContactEnded, RigidBody
from engine.physics.physics import Contacts, Physics, step_physics, sync_physics
from engine.transform.hierarchy import remember_poses, update_hierarchy
from engine.transform.world import World
from engine.visuals.environment import Environment
from engine.visuals.gizmos import clear_gizmos
from engine.visuals.hud import Bar, Picture, Text
from engine.visuals.lights import AmbientLight, DirectionalLight, PointLight, SpotLight
from engine.visuals.mesh import Mesh, Sprite
from engine.visuals.particles import Emitter, Particles, simulate_particles

COMPONENTS = (
    *(Mesh, Sprite, Emitter, Text, Picture, Bar, AmbientLight, DirectionalLight, PointLight, SpotLight),
    *(Orbit, Controllable, Collider, RigidBody, Character, Sound, Listener),
    *(Camera, Boom, Follow, FreeLook, Turntable, LookAt, Shake),
)
OTHER_STATE = (Environment, Physics, Contacts, Audio, Particles, CameraBlend, ContactBegan, ContactEnded)


def snap_rigs(world: World, dt: float) -> None:
    """Put new rigs, and those whose targets have teleported, in place."""
    for rig in (turn_tables, follow_targets, swing_booms, aim):
        rig(world, 0.0)


SYSTEMS: dict[Phase, tuple[object, ...]] = {
    "settle": (anchor_orbits, sync_physics, snap_rigs),
    "remember": (remember_poses, steady, clear_gizmos),
    "input": (read_input,),
    "update": (run_esper_processors,),
    "motion": (control, orbit),
    "hierarchy": (update_hierarchy,),
    "physics": (step_physics, simulate_particles),
    "camera": (fly, turn_tables, follow_targets, swing_booms),
    "aim": (aim, shake, blend_cameras),
}


def install_features(world: World, schedule: Schedule) -> None:
    world.register(*COMPONENTS)
    for cls in OTHER_STATE:
        world._store.registry.add(cls, component=False)
    world.resource(Environment)
    for phase, systems in SYSTEMS.items():
        for system in systems:
            schedule.add(system, phase)
