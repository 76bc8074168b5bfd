"""The sounds that are playing, whether or not they can be heard, and when each starts and ends."""

import math
from dataclasses import dataclass
from operator import attrgetter, is_

from engine import File, World
from engine.kernels import V3, Array
from engine.plugin import SAMPLE_RATE, service

from .files import MusicStream, samples_of
from .sound import Audio, OneShotQueue, Sound

LOWEST_PITCH = 1 / 64
HIGHEST_PITCH = 64
IN_BOTH_EARS = (math.nan, math.nan, math.nan)
_PLAYING_AND_FILE = attrgetter("playing", "file")


@dataclass(slots=True)
class _Stopwatch:
    """Seconds since the mixer was made."""

    seconds: float = 0.0


@dataclass(eq=False, slots=True)
class SoundPlayback:
    """A sound that has started. Without a slot it makes no noise, but its time goes on."""

    sound: Sound
    file: File
    """The sound's file when it started."""
    stopwatch: _Stopwatch
    began: float
    pauses: bool
    """Whether pausing the game's clock pauses it."""
    entity: int = 0
    """0 if it has none, or that has gone."""
    position: V3 = IN_BOTH_EARS
    """Where it is heard from while it has no entity."""
    stream: MusicStream | None = None
    stopped: float = math.inf
    """When it was told to stop, and began to fade out."""
    slot: int | None = None
    """Its row in the table of voices."""

    @property
    def loops(self) -> bool:
        """One from `play_sound` never does, since nothing could stop it."""
        return self.sound.loop and bool(self.entity or self.stream)

    def samples(self) -> Array:
        return self.stream.ring if self.stream else samples_of(self.file)

    def frames_played(self) -> float:
        """How far into its file it should be by now."""
        return (self.stopwatch.seconds - self.began) * max(self.sound.pitch, LOWEST_PITCH) * SAMPLE_RATE

    def stop(self) -> None:
        self.stopped = self.stopwatch.seconds

    def fade_gain(self) -> float:
        """A fade follows a quarter of a sine, so that a cross-fade keeps its power."""
        fade = self.sound.fade
        now = self.stopwatch.seconds
        if not fade:
            return float(now < self.stopped)
        faded_in = min((min(now, self.stopped) - self.began) / fade, 1)
        faded_out = max(now - self.stopped, 0) / fade
        return math.sin(max(faded_in - faded_out, 0) * math.pi / 2)

    def is_over(self) -> bool:
        """Whether it has faded out, or run its length unheard. The kernel tells when one with a slot ends."""
        if self.stopped < math.inf:
            return self.stopwatch.seconds >= self.stopped + self.sound.fade
        return not self.loops and self.slot is None and self.frames_played() >= len(self.samples())


class Playlist:
    """Starts and stops playbacks as the world's Sounds, its music and `play_sound` ask."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.playbacks: list[SoundPlayback] = []
        self._by_entity: dict[int, SoundPlayback] = {}
        """The last that each entity started, whether or not it has ended."""
        self._music: SoundPlayback | None = None
        self._real_time = _Stopwatch()
        self._unpaused_time = _Stopwatch()
        # What the world's Sounds were when they were last looked at.
        self._seen_items: list[tuple[int, tuple[Sound]]] = []
        self._seen_sounds: list[Sound] = []
        self._seen_states: list[tuple[bool, File]] = []

    def pass_time(self, seconds: float, *, paused: bool) -> None:
        self._real_time.seconds += seconds
        if not paused:
            self._unpaused_time.seconds += seconds

    def follow_world(self, *, paused: bool) -> None:
        self._follow_entities()
        self._follow_music()
        queue = service(self._world, OneShotQueue)
        while queue:
            sound, position = queue.popleft()
            playback = self._start(sound, pauses=not paused and sound.group != "interface")
            playback.position = position or IN_BOTH_EARS

    def follow_world_in_silence(self) -> None:
        """With no device, sounds on entities keep their time, and music starts again when one comes."""
        service(self._world, OneShotQueue).clear()
        self._follow_entities()
        self.playbacks = [each for each in self.playbacks if each.entity and each.stopped == math.inf]
        self._music = None

    def remove_ended(self, ended: set[SoundPlayback]) -> None:
        """Remove these, and any others that are over."""
        # Most of a large scene's sounds are loops, so those are ruled out here without a call.
        may_be_over = [
            playback
            for playback in self.playbacks
            if playback.stopped < math.inf or not (playback.sound.loop and playback.entity)
        ]
        ended = ended.union(filter(SoundPlayback.is_over, may_be_over))
        if ended:
            self.playbacks = [playback for playback in self.playbacks if playback not in ended]

    def _start(self, sound: Sound, *, pauses: bool) -> SoundPlayback:
        stopwatch = self._unpaused_time if pauses else self._real_time
        playback = SoundPlayback(sound, sound.file, stopwatch, began=stopwatch.seconds, pauses=pauses)
        self.playbacks.append(playback)
        return playback

    def _follow_entities(self) -> None:
        items = self._world.query(Sound)
        if not self._has_any_changed(items):
            return
        sounds = {entity: sound for entity, (sound,) in items}
        for entity, playback in list(self._by_entity.items()):
            sound = playback.sound
            if sounds.get(entity) is not sound or not sound.playing or sound.file != playback.file:
                playback.stop()
                if entity not in sounds:
                    playback.entity = 0
                del self._by_entity[entity]
        for entity, sound in sounds.items():
            if sound.playing and entity not in self._by_entity:
                self._by_entity[entity] = self._start(sound, pauses=sound.group != "interface")
                self._by_entity[entity].entity = entity

    def _has_any_changed(self, items: list[tuple[int, tuple[Sound]]]) -> bool:
        """Whether a Sound may have come, gone, stopped, started or been given a file since the last call.

        In most frames none has, and `map` finds that out with no Python for each entity.
        """
        are_same_objects = len(items) == len(self._seen_items) and all(map(is_, items, self._seen_items))
        if not are_same_objects:
            self._seen_items = items
            self._seen_sounds = [sound for _, (sound,) in items]
        earlier_states = self._seen_states
        self._seen_states = list(map(_PLAYING_AND_FILE, self._seen_sounds))
        return not are_same_objects or self._seen_states != earlier_states

    def _follow_music(self) -> None:
        audio = self._world.resource(Audio)
        old = self._music
        if audio.music == (old.file if old else None):
            return
        self._music = None
        if old:
            old.stop()
            old.sound.fade = audio.fade
        if audio.music:
            stream = MusicStream(audio.music)
            sound = Sound(audio.music, loop=True, group="music", fade=audio.fade if old else 0.0)
            self._music = self._start(sound, pauses=False)
            self._music.stream = stream
