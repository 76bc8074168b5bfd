"""What is to be heard, as data."""

from collections import deque
from dataclasses import KW_ONLY, dataclass, field
from typing import ClassVar

from engine.assets.paths import locate
from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Spatial
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import File
from engine.ecs.world import World
from engine.errors import require
from engine.maths import vec
from engine.maths.vec import V3, Vector


@dataclass
class Sound(Spatial, Checked):
    """A WAV, OGG, MP3 or FLAC file that plays from the entity: once, or with `loop` until it is stopped.

    It starts when it is added, and again whenever `playing` turns true. It has its full volume
    within `near` metres of the listener, falls as 1 / distance beyond, and is silent past `far`.
    A `pitch` of 2 is an octave up, and twice as fast. It fades in and out over `fade` seconds.
    `doppler` scales how much its speed, and the listener's, bend the pitch.
    """

    file: File
    _: KW_ONLY
    volume: float = 1.0
    pitch: float = 1.0
    loop: bool = False
    playing: bool = True
    fade: float = 0.0
    group: str = "effects"
    near: float = 2.0
    far: float = 100.0
    doppler: float = 1.0

    def __post_init__(self) -> None:
        require(0 < self.near < self.far, f"a Sound needs 0 < near < far, not {self.near} and {self.far}")
        require(self.pitch > 0 and self.fade >= 0, "a Sound's pitch is above 0, and its fade is 0 or more")


@dataclass
class Listener(Spatial):
    """Puts the ears on this entity. Without one, they are on the main camera."""


class _Volumes(dict[str, float]):
    def __missing__(self, group: str) -> float:
        return 1.0


@dataclass
class Audio(Checked):
    """The resource with the music, which streams and loops, and the volumes from 0 to 1.

    New music cross-fades with the old over `fade` seconds.
    `volumes` has "master", "music", and any group that a Sound names; one that is missing is 1.
    These are the player's settings, so snapshots and saves leave them alone.
    """

    __transient__: ClassVar[bool] = True

    music: File | None = None
    volumes: dict[str, float] = field(default_factory=_Volumes)
    fade: float = 1.5
    _waiting: deque[tuple[Sound, V3 | None]] = field(
        default_factory=lambda: deque(maxlen=256), init=False, repr=False, compare=False
    )


def gain_of(audio: Audio, group: str) -> float:
    return audio.volumes.get("master", 1.0) * audio.volumes.get(group, 1.0)


def waiting_sounds(audio: Audio) -> deque[tuple[Sound, V3 | None]]:
    """What `play_sound` has asked for, and the mixer has yet to start."""
    return audio._waiting


def play_sound(world: World, sound: Sound | File, position: Vector | None = None) -> None:
    """Play a sound once, with no entity: from a place in the world, or else in both ears."""
    place = None if position is None else vec.of(position, "position")
    sound = sound if isinstance(sound, Sound) else Sound(sound)
    require(locate(sound.file).is_file(), f"{sound.file}: there is no such sound file")
    internals(world).effects.passing(lambda: world.resource(Audio)._waiting.append((sound, place)))
