"""The sounds that are playing, whether or not they can be heard, and when each starts and ends."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from engine import File, World
from engine.kernels import V3, Array
from engine.plugin import SAMPLE_RATE, service

from .files import MusicStream, samples_of
from .sound import Audio, OneShotQueue, Sound
from .starts import SoundStart, SoundStarts

LOWEST_PITCH = 1 / 64
HIGHEST_PITCH = 64
IN_BOTH_EARS = (math.nan, math.nan, math.nan)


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

    def __init__(self, world: World, starts: SoundStarts) -> None:
        self._world = world
        self.playbacks: list[SoundPlayback] = []
        self._starts = starts
        self._by_start: WeakKeyDictionary[SoundStart, SoundPlayback] = WeakKeyDictionary()
        """The playback of each start, whether or not it has ended."""
        self._music: SoundPlayback | None = None
        self._real_time = _Stopwatch()
        self._unpaused_time = _Stopwatch()
        # What `starts` held when it was last looked at.
        self._followed: dict[int, SoundStart] = {}
        self._awaited: list[SoundStart] = []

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
        starts = self._starts
        starts.update()
        if starts.by_entity is self._followed and starts.unclaimed == self._awaited:
            return
        playing = set(starts.by_entity.values())
        for start in (*self._followed.values(), *self._awaited):
            if start not in playing and (playback := self._by_start.get(start)):
                self._let_go(playback, may_return=start in starts.unclaimed)
        for entity, start in starts.by_entity.items():
            self._play(entity, start)
        self._followed = starts.by_entity
        self._awaited = starts.unclaimed

    def _let_go(self, playback: SoundPlayback, *, may_return: bool) -> None:
        """One that a rollback has taken back plays on for a moment, since a later tick may start it."""
        if may_return or not self._world.has(playback.entity, Sound):
            playback.entity = 0
        if not may_return and playback.stopped == math.inf:
            playback.stop()

    def _play(self, entity: int, start: SoundStart) -> None:
        """Start a playback, or have the one that there is go on from where it would be by now."""
        playback = self._by_start.get(start)
        if playback is None:
            playback = self._start(start.sound, pauses=start.sound.group != "interface")
            self._by_start[start] = playback
        elif playback.stopped < math.inf or not playback.entity:
            playback.stopped = math.inf
            if playback not in self.playbacks:
                self.playbacks.append(playback)
        playback.sound = start.sound
        playback.entity = entity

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
