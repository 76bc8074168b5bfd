"""Playing the world's sounds, frame by frame. Any number may play; the most audible get the voices."""

import math
from dataclasses import dataclass
from itertools import chain
from operator import attrgetter, is_
from typing import Any

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.placement import drawn_positions
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.features.audio import voices as lane
from engine.features.audio.files import Stream, samples_of
from engine.features.audio.hearing import doppler, ears_of, stereo, velocities
from engine.features.audio.outputs import Output
from engine.features.audio.sound import Audio, Sound, gain_of, waiting_sounds
from engine.maths.vec import Array

VOICES = 64
_STATE, _NUMBERS = attrgetter("playing", "file"), attrgetter("volume", "near", "far")
_NOWHERE = (math.nan,) * 3


@dataclass(eq=False, slots=True)
class _Playing:
    """A sound that has started. Without a slot it makes no noise, but its time goes on."""

    sound: Sound
    file: Any
    entity: int = 0
    place: Any = _NOWHERE
    began: float = 0.0
    stopped: float = math.inf
    slot: int | None = None
    pauses: bool = True
    stream: Stream | None = None


class Mixer:
    """Opens its output when there is first something to hear."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self._is_needed = False
        self._seen: tuple[list[Sound], list[Any]] = [], []
        self._own: dict[int, _Playing] = {}
        """The last that each entity started, whether or not it has ended."""
        self._playing: list[_Playing] = []
        self._music: _Playing | None = None
        self._slots: dict[int, tuple[_Playing | None, Array]] = {}
        """Each slot in use, with its samples. One with no owner is dying away."""
        self._clocks = np.zeros(2)
        """Seconds so far: all, and those that were not paused."""

    def update(self, world: World, seconds: float, paused: bool) -> None:
        """`seconds` have passed since the last call."""
        audio = world.resource(Audio)
        self._is_needed = self._is_needed or bool(world.count(Sound) or audio.music or waiting_sounds(audio))
        if not self._is_needed:
            return
        self._clocks += seconds, seconds * (not paused)
        if not self.output.open():
            self._fall_silent(world, audio)
            return
        self._follow_entities(world)
        self._follow_music(audio)
        while waiting_sounds(audio):
            sound, at = waiting_sounds(audio).popleft()
            pauses = not paused and sound.group != "interface"
            self._start(_Playing(sound, sound.file, 0, at or _NOWHERE, pauses=pauses))
        if self._playing or self._slots:
            self._voice(world, audio, paused)

    def _fall_silent(self, world: World, audio: Audio) -> None:
        """With no device, sounds on entities keep their time, and music starts again when one comes."""
        waiting_sounds(audio).clear()
        self._follow_entities(world)
        for each in self._playing:
            each.slot = None
        self._playing = [each for each in self._playing if each.entity and each.stopped == math.inf]
        self._music = None
        self.output.voices[:] = 0
        self._slots = {}

    def _now(self, each: _Playing) -> float:
        return self._clocks.item(int(each.pauses))

    def _start(self, each: _Playing) -> _Playing:
        each.began = self._now(each)
        self._playing.append(each)
        return each

    def _follow_entities(self, world: World) -> None:
        objects = internals(world).entities.table(Sound).objects
        sounds, (before, states) = [*objects.values()], self._seen
        self._seen = sounds, [*map(_STATE, sounds)]
        if self._seen[1] == states and all(map(is_, sounds, before)):
            return
        for entity, each in list(self._own.items()):
            if objects.get(entity) is not each.sound or _STATE(each.sound) != (True, each.file):
                each.stopped, each.entity = self._now(each), entity * (entity in objects)
                del self._own[entity]
        for entity in sorted(objects.keys() - self._own.keys()):
            if objects[entity].playing:
                sound = objects[entity]
                self._own[entity] = self._start(
                    _Playing(sound, sound.file, entity, pauses=sound.group != "interface")
                )

    def _follow_music(self, audio: Audio) -> None:
        old = self._music
        if audio.music != (old and old.file):
            self._music = None
            if old:
                old.stopped, old.sound.fade = self._now(old), audio.fade
            if audio.music:
                sound = Sound(audio.music, loop=True, group="music", fade=audio.fade if old else 0.0)
                self._music = self._start(
                    _Playing(sound, audio.music, pauses=False, stream=Stream(audio.music))
                )

    def _voice(self, world: World, audio: Audio, paused: bool) -> None:
        playing, ears = self._playing, ears_of(world)
        rows = rows_of(world, np.array([each.entity for each in playing], np.int64))
        places = drawn_positions(world, rows)
        for i in np.flatnonzero(rows == 0).tolist():
            places[i] = playing[i].place
        numbers = chain.from_iterable([_NUMBERS(each.sound) for each in playing])
        volume, near, far = np.fromiter(numbers, float, 3 * len(playing)).reshape(-1, 3).T
        gains = stereo(ears, places, near, far) * np.nan_to_num(volume).clip(0, 100)[:, None]
        heard = np.flatnonzero(gains.any(axis=1))
        near_by = [playing[i] for i in heard.tolist()]
        groups = {group: max(gain_of(audio, group), 0.0) for group in {each.sound.group for each in near_by}}
        gains = gains[heard] * np.array([groups[e.sound.group] * self._level(e) for e in near_by])[:, None]
        loudness = gains.sum(axis=1) * [1e6 if e.stream else 1.0 if e.slot is None else 1.25 for e in near_by]
        chosen = [
            i
            for i in np.argsort(-loudness, kind="stable")[:VOICES].tolist()
            if loudness[i] or near_by[i].sound.fade
        ]
        among, voiced = heard[chosen], [near_by[i] for i in chosen]
        pitch, bend = np.array([(e.sound.pitch, e.sound.doppler) for e in voiced]).reshape(-1, 2).T
        steps = np.nan_to_num(pitch * doppler(ears, places[among], velocities(world, rows[among]), bend))
        goals = np.column_stack([steps.clip(1 / 64, 64), gains[chosen]])
        goals[[paused and each.pauses for each in voiced], 1:] = 0
        for each, place in zip(voiced, places[among].tolist(), strict=True):
            each.place = place
        samples = {each: self._samples(each) for each in voiced if each.slot is None}
        with self.output.locked():
            ended = self._free_slots(set(voiced))
            for each, goal in zip(voiced, goals, strict=True):
                if each.slot is not None:
                    self.output.voices[each.slot, lane.GOAL_STEP :] = goal
                elif each not in ended and not self._take_slot(each, samples[each], goal):
                    ended.add(each)
        for each in voiced:
            if each.stream and each.slot is not None:
                each.stream.refill(self.output.voices[each.slot, lane.POSITION])
        doubtful = [
            e for e in playing if e.stopped < math.inf or not (e.sound.loop and (e.entity or e.stream))
        ]
        ended.update(filter(self._is_over, doubtful))
        self._playing = [each for each in playing if each not in ended] if ended else playing

    def _level(self, each: _Playing) -> float:
        """A fade follows a quarter of a sine, so that a cross-fade keeps its power."""
        fade, now = each.sound.fade, self._now(each)
        if not fade:
            return float(now < each.stopped)
        share = min((min(now, each.stopped) - each.began) / fade, 1) - max(now - each.stopped, 0) / fade
        return math.sin(max(share, 0) * math.pi / 2)

    def _is_over(self, each: _Playing) -> bool:
        if each.stopped < math.inf:
            return self._now(each) >= each.stopped + each.sound.fade
        return each.slot is None and self._frames_in(each) >= len(self._samples(each))

    def _frames_in(self, each: _Playing) -> float:
        return (self._now(each) - each.began) * max(each.sound.pitch, 1 / 64) * lane.RATE

    def _samples(self, each: _Playing) -> Array:
        return each.stream.ring if each.stream else samples_of(each.file)

    def _free_slots(self, wanted: set[_Playing]) -> set[_Playing]:
        """Returns the sounds that have played to their ends."""
        table, ended = self.output.voices, set()
        for slot, (owner, samples) in list(self._slots.items()):
            is_done = not table[slot, lane.FRAMES]
            if owner and (is_done or owner not in wanted):
                ended |= {owner} if is_done else set()
                owner.slot, table[slot, lane.GOAL_LEFT :], self._slots[slot] = None, 0, (None, samples)
            elif not owner and (
                is_done or table[slot, lane.LEFT] + table[slot, lane.RIGHT] < 10 * lane.SILENT
            ):
                table[slot] = 0
                del self._slots[slot]
        return ended

    def _take_slot(self, each: _Playing, samples: Array, goal: Array) -> bool:
        """One that starts keeps its attack, and one that comes back in mid-course glides in."""
        loops, position = each.sound.loop and bool(each.entity or each.stream), self._frames_in(each)
        if not len(samples) or (position >= len(samples) and not loops):
            return False
        each.slot = next((slot for slot in range(lane.SLOTS) if slot not in self._slots), None)
        if each.slot is not None:
            start = 0 if each.stream else position % len(samples)
            now = goal * (1, 0, 0) if position else goal
            self.output.voices[each.slot] = samples.ctypes.data, len(samples), loops, start, *now, *goal
            self._slots[each.slot] = each, samples
        return True
