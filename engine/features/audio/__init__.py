"""Sound in 3D, on the pygame mixer. It plays only while a window is open."""

from engine.features.audio.plugin import install
from engine.features.audio.sound import Audio, Listener, Sound, play_sound

__all__ = ["Audio", "Listener", "Sound", "install", "play_sound"]
