"""Ready-made players: a Character, a camera and the controls, in one component."""

from .components import FirstPerson, ThirdPerson
from .control import control_people
from .plugin import install

__all__ = ["FirstPerson", "ThirdPerson", "control_people", "install"]
