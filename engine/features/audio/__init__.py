"""Sound in 3D. It is heard while a window is open, and in `App.listen`."""

from .plugin import install
from .sound import Audio, Listener, Sound, play_sound

__all__ = ["Audio", "Listener", "Sound", "install", "play_sound"]
