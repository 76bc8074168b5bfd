"""Playing the world's sounds, frame by frame. Any number may play; the most audible get the voices."""

from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from engine import World
from engine.kernels import Array, load_now, rows_of
from engine.plugin import SoundOutput, drawn_positions

from .hearing import Ears, doppler_shifts, ears_of, stereo_gains, velocities
from .playback import HIGHEST_PITCH, LOWEST_PITCH, Playlist, SoundPlayback
from .sound import Audio
from .voices import SILENT, SLOTS, VoiceTable, mix

VOICES = 64
_LOUDEST_VOLUME = 100
_MUSIC_PRIORITY = 1e6
_VOICED_PRIORITY = 1.25
"""A sound that has a voice counts as this much louder, so that two alike don't keep trading it."""
_VOLUME_NEAR_AND_FAR = attrgetter("volume", "near", "far")


class _SlotUse(NamedTuple):
    """What one row of the table of voices is playing."""

    playback: SoundPlayback | None
    """None while the voice is dying away."""
    samples: Array
    """The kernel has only their address, so this keeps them alive."""


def preload() -> None:
    """Load the kernel, or compile it if it isn't in the cache."""
    load_now(mix)


class Mixer:
    """Plays one world's sounds on one output."""

    def __init__(self, world: World, output: SoundOutput) -> None:
        self._world = world
        self._output = output
        self._playlist = Playlist(world)
        self._table = VoiceTable()
        self._slots: dict[int, _SlotUse] = {}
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
        for playback in self._playlist.playbacks:
            playback.slot = None
        self._table.voices[:] = 0
        self._slots = {}

    # Choosing what is heard

    def _goals_of_most_audible(self, paused: bool) -> dict[SoundPlayback, Array]:
        """The playbacks that are to have voices, each with its step, its left gain and its right gain."""
        world = self._world
        playbacks = self._playlist.playbacks
        ears = ears_of(world)
        rows = rows_of(world, np.array([playback.entity for playback in playbacks], np.int64))
        positions = drawn_positions(world, rows)
        for index in np.flatnonzero(rows == 0).tolist():
            positions[index] = playbacks[index].position
        indices, gains = self._most_audible(ears, positions)

        chosen = [playbacks[index] for index in indices.tolist()]
        positions = positions[indices]
        for playback, position in zip(chosen, positions.tolist(), strict=True):
            playback.position = position  # it fades out there if its entity goes
        pitches = np.array([playback.sound.pitch for playback in chosen])
        amounts = np.array([playback.sound.doppler for playback in chosen])
        shifts = doppler_shifts(ears, positions, velocities(world, rows[indices]), amounts)
        steps = np.nan_to_num(pitches * shifts).clip(LOWEST_PITCH, HIGHEST_PITCH)
        if paused:
            gains[np.array([playback.pauses for playback in chosen], bool)] = 0
        return dict(zip(chosen, np.column_stack([steps, gains]), strict=True))

    def _most_audible(self, ears: Ears, positions: Array) -> tuple[Array, Array]:
        """The indices of up to VOICES playbacks, the loudest first, and their gains in each ear."""
        playbacks = self._playlist.playbacks
        numbers = chain.from_iterable([_VOLUME_NEAR_AND_FAR(playback.sound) for playback in playbacks])
        volumes, near, far = np.fromiter(numbers, float, 3 * len(playbacks)).reshape(-1, 3).T
        volumes = np.nan_to_num(volumes).clip(0, _LOUDEST_VOLUME)
        gains = stereo_gains(ears, positions, near, far) * volumes[:, None]

        indices = np.flatnonzero(gains.any(axis=1))
        in_earshot = [playbacks[index] for index in indices.tolist()]
        group_gains = self._group_gains({playback.sound.group for playback in in_earshot})
        factors = [group_gains[playback.sound.group] * playback.fade_gain() for playback in in_earshot]
        gains = gains[indices] * np.array(factors)[:, None]

        priorities = np.array([1.0 if each.slot is None else _VOICED_PRIORITY for each in in_earshot])
        priorities[np.array([each.stream is not None for each in in_earshot], bool)] = _MUSIC_PRIORITY
        loudness = gains.sum(axis=1) * priorities
        loudest = np.argsort(-loudness, kind="stable")[:VOICES].tolist()
        # One that fades in is silent at first, but must start from its beginning.
        chosen = [index for index in loudest if loudness[index] or in_earshot[index].sound.fade]
        return indices[chosen], gains[chosen]

    def _group_gains(self, groups: set[str]) -> dict[str, float]:
        volumes = self._world.resource(Audio).volumes
        master = volumes.get("master", 1.0)
        return {group: max(master * volumes.get(group, 1.0), 0.0) for group in groups}

    # Writing the table of voices

    def _give_voices(self, goals: dict[SoundPlayback, Array]) -> set[SoundPlayback]:
        """Have the kernel play these and no others. Returns the playbacks that have come to their ends."""
        # Files are decoded before the output is locked, since that stops its sound.
        samples = {playback: playback.samples() for playback in goals if playback.slot is None}
        with self._output.locked():
            ended = self._release_slots(goals)
            for playback, goal in goals.items():
                if playback.slot is not None:
                    self._table.goals[playback.slot] = goal
                elif playback not in ended and not self._take_slot(playback, samples[playback], goal):
                    ended.add(playback)
        for playback in goals:
            if playback.stream and playback.slot is not None:
                playback.stream.refill(self._table.voices["position"][playback.slot])
        return ended

    def _release_slots(self, goals: dict[SoundPlayback, Array]) -> set[SoundPlayback]:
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

    def _take_slot(self, playback: SoundPlayback, samples: Array, goal: Array) -> bool:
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
