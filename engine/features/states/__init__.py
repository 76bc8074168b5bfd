"""States, timers, fades and tweens. All are data, so they save and rewind."""

from engine.features.states.fading import fade_to
from engine.features.states.plugin import install
from engine.features.states.states import OnlyIn

__all__ = ["OnlyIn", "fade_to", "install"]
