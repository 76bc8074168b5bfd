"""The built-in systems, in the order in which they run, for `before` and `after`. Don't call them."""

import importlib
from typing import TYPE_CHECKING

from engine.app.standard_plugins import package_of
from engine.ecs.hierarchy.propagation import remember_poses, update_hierarchy
from engine.ecs.input.input import read_input
from engine.ecs.schedule import run_esper_processors
from engine.graphics.components.camera import blend_cameras
from engine.graphics.components.particles import simulate_particles

if TYPE_CHECKING:
    from engine.features.animation import animate
    from engine.features.camera import aim, fly, follow_targets, shake, swing_booms, turn_tables
    from engine.features.controllers import control_people
    from engine.features.cutscenes import play_cutscenes
    from engine.features.movement import control, orbit
    from engine.features.navigation import move_agents
    from engine.features.physics import step_physics
    from engine.features.splines import follow_splines
    from engine.features.tween import advance_tweens
else:

    def __getattr__(name: str) -> object:
        """Import a feature when one of its systems is first asked for."""
        if name not in __all__:
            raise AttributeError(f"module 'engine.systems' has no attribute {name!r}")
        return getattr(importlib.import_module(package_of(name)), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [  # noqa: RUF022
    "remember_poses",
    "read_input",
    "run_esper_processors",
    "play_cutscenes",
    "advance_tweens",
    "control",
    "orbit",
    "follow_splines",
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
