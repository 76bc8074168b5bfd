"""Ready-made players: a Character, a camera and the controls, in one component."""

from engine.features.controllers.people import FirstPerson, ThirdPerson, control_people
from engine.features.controllers.plugin import install

__all__ = ["FirstPerson", "ThirdPerson", "control_people", "install"]
