"""Fading the picture to hide a change of state. A fade is data, so it saves and rewinds."""

from .fading import fade_to
from .plugin import install

__all__ = ["fade_to", "install"]
