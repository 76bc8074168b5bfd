"""Components that move entities."""

from engine.features.movement.controllable import Controllable, control
from engine.features.movement.orbiting import Orbit, orbit
from engine.features.movement.plugin import install

__all__ = ["Controllable", "Orbit", "control", "install", "orbit"]
