"""Cameras, and the rigs that move them."""

from engine.features.camera.boom import Boom, swing_booms
from engine.features.camera.follow import Follow, follow_targets
from engine.features.camera.free_look import FreeLook, fly
from engine.features.camera.look_at import LookAt, aim
from engine.features.camera.picking import pick
from engine.features.camera.plugin import install
from engine.features.camera.shaking import Shake, shake
from engine.features.camera.turntable import Turntable, turn_tables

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
    "pick",
    "shake",
    "swing_booms",
    "turn_tables",
]
