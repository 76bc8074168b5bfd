"""What is to be heard, as data."""

from collections import deque
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar, NamedTuple

from engine import File, World
from engine.kernels import V3, Vector, vec
from engine.plugin import Checked, Spatial, effects, locate, not_compiled, require, service

_MOST_ONE_SHOTS_A_FRAME = 256


@dataclass
class Sound(Spatial, Checked):
    """A sound that plays from the entity. It starts when it is added, and stops when the entity goes."""

    file: File
    """A WAV, OGG, MP3 or FLAC file."""
    _: KW_ONLY
    volume: float = 1.0
    """1 is as loud as the file. It is multiplied by the volume of its `group`, and by the master volume."""
    pitch: float = 1.0
    """2 is an octave up, and twice as fast."""
    loop: bool = False
    """Whether it repeats until it is stopped, or else plays once."""
    playing: bool = True
    """It stops when this turns false, and starts again from its beginning whenever this turns true."""
    fade: float = 0.0
    """Seconds over which it fades in and out."""
    group: str = "effects"
    """Its entry in `Audio.volumes`. The group "interface" plays on while the clock is paused."""
    near: float = 2.0
    """It has its full volume within this many metres of the listener, and falls as 1 / distance beyond."""
    far: float = 100.0
    """It is silent past this many metres."""
    doppler: float = 1.0
    """How much its speed, and the listener's, bend the pitch. 1 is as in air, and 0 is not at all."""

    def __post_init__(self) -> None:
        require(0 < self.near < self.far, f"a Sound needs 0 < near < far, not {self.near} and {self.far}")
        require(self.pitch > 0 and self.fade >= 0, "a Sound's pitch is above 0, and its fade is 0 or more")


@dataclass
class Listener(Spatial):
    """Puts the ears on this entity. Without one, they are on the main camera."""

    player: int | None = None
    """Whose ears they are. With None, they are those of the entity's Camera's player, or else everyone's."""


class _Volumes(dict[str, float]):
    """A group that has no entry reads as 1."""

    def __missing__(self, group: str) -> float:
        return 1.0


@dataclass
class Audio(Checked):
    """The resource with the music and the volumes.

    These are the player's settings, so snapshots and saves leave them alone.
    """

    __transient__: ClassVar[bool] = True

    music: File | None = None
    """A file that streams and loops, or None for no music."""
    volumes: dict[str, float] = field(default_factory=_Volumes)
    """From 0 to 1, for "master", "music", and any group that a Sound names. One that is missing is 1."""
    fade: float = 1.5
    """Seconds over which new music cross-fades with the old."""


class OneShot(NamedTuple):
    """A call of `play_sound`."""

    sound: Sound
    position: V3 | None


class OneShotQueue(deque[OneShot]):
    """The service that holds what `play_sound` has asked for, until the mixer starts it."""

    def __init__(self) -> None:
        super().__init__(maxlen=_MOST_ONE_SHOTS_A_FRAME)


@not_compiled("take a parameter `commands: Commands`, and use commands.play_sound(sound, position)")
def play_sound(world: World, sound: Sound | File, position: Vector | None = None) -> None:
    """Play a sound once, with no entity: from a place in the world, or else in both ears."""
    place = None if position is None else vec.of(position, "position")
    one_shot = OneShot(sound if isinstance(sound, Sound) else Sound(sound), place)
    file = one_shot.sound.file
    require(locate(file).is_file(), f"{file}: there is no such sound file")
    world.resource(Audio)  # if the App has left the plugin out, this says so
    effects(world).passing(lambda: service(world, OneShotQueue).append(one_shot), str(file), place)
