"""Playing the world's sounds, frame by frame. Any number may play; the most audible get the voices."""

from operator import attrgetter
from typing import NamedTuple, TypeAlias

import numpy as np

from engine import World
from engine.kernels import Array, load_now
from engine.plugin import SoundOutput

from .hearing import find_audible, hear
from .playback import Playlist, SoundPlayback
from .sound import Audio
from .starts import SoundStarts
from .voices import SILENT, SLOTS, VoiceTable, mix

VOICES = 64
_MUSIC_PRIORITY = 1e6
_VOICED_PRIORITY = 1.25
"""A sound that has a voice counts as this much louder, so that two alike don't keep trading it."""
_SLOT_OF = attrgetter("slot")

_Goal: TypeAlias = tuple[float, float, float]
"""A voice's step, its left gain and its right gain."""


class _SlotUse(NamedTuple):
    """What one row of the table of voices is playing."""

    playback: SoundPlayback | None
    """None while the voice is dying away."""
    samples: Array
    """The kernel has only their address, so this keeps them alive."""


def preload() -> None:
    """Load the kernels, or compile them if they aren't in the cache."""
    load_now(find_audible)
    load_now(mix)


class Mixer:
    """Plays one world's sounds on one output."""

    def __init__(self, world: World, output: SoundOutput, starts: SoundStarts | None = None) -> None:
        """The plugin's `starts` hear of rollbacks."""
        self._world = world
        self._output = output
        self._playlist = Playlist(world, starts or SoundStarts(world))
        self._table = VoiceTable()
        self._slots: dict[int, _SlotUse] = {}
        self._goals: dict[SoundPlayback, _Goal] = {}
        """Those that the table was last given."""
        output.set_mixer(mix, self._table.memory)

    def update(self, seconds: float, *, paused: bool) -> None:
        """Call it in each frame. `seconds` have passed since the last call."""
        playlist = self._playlist
        playlist.pass_time(seconds, paused=paused)
        if not self._output.open():
            self._drop_all_voices()
            playlist.follow_world_in_silence()
            return
        playlist.follow_world(paused=paused)
        if playlist.playbacks or self._slots:
            goals = self._goals_of_most_audible(paused)
            playlist.remove_ended(self._give_voices(goals))

    def _drop_all_voices(self) -> None:
        if not self._slots:
            return
        for playback in self._playlist.playbacks:
            playback.slot = None
        self._table.voices[:] = 0
        self._slots = {}

    # Choosing what is heard

    def _goals_of_most_audible(self, paused: bool) -> dict[SoundPlayback, _Goal]:
        """The playbacks that are to have voices, the loudest first."""
        playbacks = self._playlist.playbacks
        if not playbacks:
            return {}
        in_earshot, positions = hear(self._world, playbacks)
        volumes = self._world.resource(Audio).volumes
        master = volumes.get("master", 1.0)
        candidates = []
        for index, step, left, right in in_earshot:
            playback = playbacks[index]
            factor = max(master * volumes.get(playback.sound.group, 1.0), 0.0) * playback.fade_gain()
            left *= factor
            right *= factor
            loudness = left + right
            if playback.stream:
                loudness *= _MUSIC_PRIORITY
            elif playback.slot is not None:
                loudness *= _VOICED_PRIORITY
            candidates.append((-loudness, index, step, left, right))
        candidates.sort()

        goals = {}
        for negated_loudness, index, step, left, right in candidates[:VOICES]:
            playback = playbacks[index]
            # One that fades in is silent at first, but must start from its beginning.
            if negated_loudness or playback.sound.fade:
                goals[playback] = (step, 0.0, 0.0) if paused and playback.pauses else (step, left, right)
                if playback.entity:
                    playback.position = positions[index].tolist()  # it fades out there if its entity goes
        return goals

    # Writing the table of voices

    def _give_voices(self, goals: dict[SoundPlayback, _Goal]) -> set[SoundPlayback]:
        """Have the kernel play these and no others. Returns the playbacks that have come to their ends."""
        ended = set() if self._is_playing(goals) else self._write_goals(goals)
        for playback in goals:
            if playback.stream and playback.slot is not None:
                playback.stream.refill(self._table.voices["position"][playback.slot])
        return ended

    def _is_playing(self, goals: dict[SoundPlayback, _Goal]) -> bool:
        """Whether the table has just these goals already, and no voice has ended or is dying away."""
        if goals != self._goals or None in map(_SLOT_OF, goals):
            return False
        return len(goals) == len(self._slots) == np.count_nonzero(self._table.voices["frames"])

    def _write_goals(self, goals: dict[SoundPlayback, _Goal]) -> set[SoundPlayback]:
        # Files are decoded before the output is locked, since that stops its sound.
        samples = {playback: playback.samples() for playback in goals if playback.slot is None}
        with self._output.locked():
            ended = self._release_slots(goals)
            for playback, goal in goals.items():
                if playback.slot is not None:
                    self._table.goals[playback.slot] = goal
                elif playback not in ended and not self._take_slot(playback, samples[playback], goal):
                    ended.add(playback)
        self._goals = goals
        return ended

    def _release_slots(self, goals: dict[SoundPlayback, _Goal]) -> set[SoundPlayback]:
        """Let the voices with no goal die away, and free the slots of those that have.

        Returns the playbacks that the kernel has played to their ends.
        """
        voices = self._table.voices
        is_finished = (voices["frames"] == 0).tolist()
        ended = set()
        for slot, (playback, samples) in list(self._slots.items()):
            if playback is None:
                if is_finished[slot] or voices["left"][slot] + voices["right"][slot] < 10 * SILENT:
                    voices[slot] = 0
                    del self._slots[slot]
            elif is_finished[slot] or playback not in goals:
                if is_finished[slot]:
                    ended.add(playback)
                playback.slot = None
                voices["goal_left"][slot] = 0
                voices["goal_right"][slot] = 0
                self._slots[slot] = _SlotUse(None, samples)
        return ended

    def _take_slot(self, playback: SoundPlayback, samples: Array, goal: _Goal) -> bool:
        """Start a voice, if a slot is free. Returns false if the sound has nothing left to play."""
        position = playback.frames_played()
        if not len(samples) or (position >= len(samples) and not playback.loops):
            return False
        slot = next((slot for slot in range(SLOTS) if slot not in self._slots), None)
        if slot is None:
            return True
        step, left, right = goal
        voice = self._table.voices[slot]
        voice["address"] = samples.ctypes.data
        voice["frames"] = len(samples)
        voice["loops"] = playback.loops
        voice["position"] = 0 if playback.stream else position % len(samples)
        voice["step"] = step
        # One that starts keeps its attack, and one that comes back in mid-course glides in.
        voice["left"] = 0 if position else left
        voice["right"] = 0 if position else right
        self._table.goals[slot] = goal
        playback.slot = slot
        self._slots[slot] = _SlotUse(playback, samples)
        return True
