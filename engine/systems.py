"""The built-in systems, in the order in which they run, for `before` and `after`. Don't call them."""

from engine.animation.plugin import animate
from engine.camera.boom import swing_booms
from engine.camera.camera import blend_cameras
from engine.camera.follow import follow_targets
from engine.camera.free_look import fly
from engine.camera.look_at import aim
from engine.camera.shake import shake
from engine.camera.turntable import turn_tables
from engine.controllers.people import control_people
from engine.core.schedule import run_esper_processors
from engine.flow.tweens import advance_tweens
from engine.input.input import read_input
from engine.motion.controllable import control
from engine.motion.orbit import orbit
from engine.navigation.plugin import move_agents
from engine.physics.systems import step_physics
from engine.transform.hierarchy import remember_poses, update_hierarchy
from engine.visuals.particles import simulate_particles

__all__ = [  # noqa: RUF022
    "remember_poses",
    "read_input",
    "run_esper_processors",
    "advance_tweens",
    "control",
    "orbit",
    "control_people",
    "move_agents",
    "animate",
    "update_hierarchy",
    "step_physics",
    "simulate_particles",
    "fly",
    "turn_tables",
    "follow_targets",
    "swing_booms",
    "aim",
    "shake",
    "blend_cameras",
]
