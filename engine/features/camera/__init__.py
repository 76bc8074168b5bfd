"""Rigs: components that move and aim a camera, or any other entity."""

from .boom import Boom, swing_booms
from .follow import Follow, follow_targets
from .free_look import FreeLook, fly, steer
from .look_at import LookAt, aim
from .plugin import install
from .shaking import Shake, shake
from .turntable import Turntable, turn_tables

__all__ = [
    "Boom",
    "Follow",
    "FreeLook",
    "LookAt",
    "Shake",
    "Turntable",
    "aim",
    "fly",
    "follow_targets",
    "install",
    "shake",
    "steer",
    "swing_booms",
    "turn_tables",
]
