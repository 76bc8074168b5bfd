"""Components that move entities: in circles, or as the player says."""

from .controllable import Controllable, control
from .orbiting import Orbit, orbit
from .plugin import install

__all__ = ["Controllable", "Orbit", "control", "install", "orbit"]
