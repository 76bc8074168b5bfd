"""The built-in systems, in the order in which they run, for `before` and `after`. Don't call them."""

from engine.ecs.hierarchy.propagation import remember_poses, update_hierarchy
from engine.ecs.input.input import read_input
from engine.ecs.schedule import run_esper_processors
from engine.features.animation.plugin import animate
from engine.features.camera.boom import swing_booms
from engine.features.camera.follow import follow_targets
from engine.features.camera.free_look import fly
from engine.features.camera.look_at import aim
from engine.features.camera.shake import shake
from engine.features.camera.turntable import turn_tables
from engine.features.controllers.people import control_people
from engine.features.movement.controllable import control
from engine.features.movement.orbit import orbit
from engine.features.navigation.plugin import move_agents
from engine.features.physics.systems import step_physics
from engine.features.tween.tweens import advance_tweens
from engine.graphics.components.camera import blend_cameras
from engine.graphics.components.particles import simulate_particles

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
