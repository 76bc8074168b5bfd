"""Moving clips on by a tick: their times, their fades, their events and their root motion."""

import math
import threading
from typing import NamedTuple

import numpy as np

from engine import World
from engine.kernels import V3, Array, Flags, Floats, Ints, kernel, members, table_of, vec

from .animator import AnimationLayer, Animator, ClipEnded, ClipMarker, Playback
from .batches import rig_batches
from .columns import playback_columns
from .errors import raise_unplayable
from .keyframes import PackedClips, sample_channels
from .layout import TRAVEL_WIDTH, KernelRecord, vector_at
from .markers import PROGRESS, TIME_TOLERANCE, ProgressRecords, passed_markers
from .root_motion import apply_root_motion
from .tracks import (
    MAX_BLENDED,
    MAX_TRACKS,
    TRACK,
    PlaybackColumns,
    Playhead,
    Tracks,
    clear_track,
    clip_of,
    find_tracks,
    time_within,
    weight_left_for_leaders,
)

_LEAST_WEIGHT = 1e-9
"""A fading track with no more weight than this has faded out."""


class _AdvanceScratch(NamedTuple):
    """Working space for one entity at a time."""

    tracks: Tracks
    travel: Floats


class _AdvanceScratchByThread(threading.local):
    """Worlds may tick in different threads."""

    def __init__(self) -> None:
        self.arrays = _AdvanceScratch(np.empty(MAX_TRACKS, TRACK), np.empty(TRAVEL_WIDTH))


_SCRATCH = _AdvanceScratchByThread()
_NO_ROOT_MOTION = np.zeros(0, bool)


class _Playbacks(NamedTuple):
    """All the Animators, or all the AnimationLayers, in id order."""

    columns: PlaybackColumns
    root_motion: Flags
    """By slot. It is empty for layers, which have none."""
    slots: Ints
    progress: ProgressRecords


def advance_clips(world: World, component: type[Playback], dt: float) -> None:
    """Advance every Animator, or every AnimationLayer, and send their events in the order of the entities."""
    table, entities, rows, slots = members(world, component)
    root_motion = table["root_motion"] if component is Animator else _NO_ROOT_MOTION
    progress = np.empty(rows.size, PROGRESS)
    playbacks = _Playbacks(playback_columns(table), root_motion, slots, progress)
    has_markers = len(table_of(world, Animator).pools["markers"].values) > 1
    has_ended = False
    has_root_motion = False
    events: list[ClipEnded | ClipMarker] = []
    for batch in rig_batches(world, rows):
        unplayable, ended_count, travelled_count = _advance(
            playbacks, batch.indices, batch.rig.packed_clips, dt, _SCRATCH.arrays
        )
        if unplayable >= 0:
            raise_unplayable(world, batch.rig, rows[unplayable])
        has_ended |= ended_count > 0
        has_root_motion |= travelled_count > 0
        if has_markers:
            events += passed_markers(world, batch, entities, rows, progress)

    if has_root_motion:
        is_moved = root_motion[slots]
        apply_root_motion(world, rows[is_moved], progress["travel"][is_moved], dt)
    if has_ended:
        for index in progress["has_ended"].nonzero()[0].tolist():
            if clip := table.pools["clip"].values[table["clip"][slots[index]]]:
                events.append(ClipEnded(entities.item(index), clip))
    if events:
        _send(world, component, events)


def _send(world: World, component: type[Playback], events: list[ClipEnded | ClipMarker]) -> None:
    for event in sorted(events, key=lambda event: event.entity):
        world.emit(event)
        if component is AnimationLayer and isinstance(event, ClipEnded):
            _fade_out(world.get(event.entity, AnimationLayer))


def _fade_out(layer: AnimationLayer) -> None:
    """Fade out a layer whose clip has ended, over as long as it took to fade in."""
    layer.play("", layer._fade)
    layer.finished = True


@kernel
def _advance(
    playbacks: _Playbacks, indices: Ints, clips: PackedClips, dt: float, scratch: _AdvanceScratch
) -> tuple[int, int, int]:
    """Advance some Playbacks, and fill in their `progress`.

    Returns the index of one that can't play, or -1; how many have ended; and how many have root motion.
    """
    playback = playbacks.columns
    tracks = scratch.tracks
    ended_count = 0
    travelled_count = 0
    for i in indices:
        slot = playbacks.slots[i]
        progress = playbacks.progress[i]
        playhead = find_tracks(playback, slot, clips, tracks, True)
        if playhead.length < 0.0 or not math.isfinite(playhead.time + playback.speed[slot]):
            return i, 0, 0
        has_root_motion = len(playbacks.root_motion) > 0 and playbacks.root_motion[slot]
        _advance_fades(tracks, dt)
        _advance_tracks(clips, has_root_motion, dt, scratch, progress)
        _advance_playhead(playback, slot, playhead, tracks[0], dt, progress)
        playback.request[slot] = 0
        if playback.mix_ids[playback.mix[slot], 0] != tracks[0].clip_id:  # The game has assigned to `clip`.
            playback.mixed[slot] = False
        _store_tracks(tracks, playback.tracks[slot])
        ended_count += int(progress.has_ended)
        travelled_count += int(has_root_motion)
    return -1, ended_count, travelled_count


def _advance_fades(tracks: Array, dt: float) -> None:
    """A track that reaches no weight stays for one more tick, since frames still show it."""
    for k in range(MAX_BLENDED, MAX_TRACKS):
        track = tracks[k]
        if track.clip_id and track.weight > 0.0:
            weight = track.weight - track.weight_lost_per_second * dt
            track.weight = weight if weight > _LEAST_WEIGHT else 0.0
        else:
            track.clip_id = 0.0
    remaining_weight = weight_left_for_leaders(tracks)
    for k in range(MAX_BLENDED):
        tracks[k].weight = tracks[k].share * remaining_weight


def _advance_tracks(
    clips: PackedClips, has_root_motion: bool, dt: float, scratch: _AdvanceScratch, progress: KernelRecord
) -> None:
    """Move each track's time on, and note in `progress` what the heaviest leader played, and the travel."""
    tracks = scratch.tracks
    heaviest = 0
    travel = vec.ZERO
    for k in range(MAX_TRACKS):
        track = tracks[k]
        if not track.clip_id:
            continue
        clip = clip_of(clips, track)
        seconds = clips.seconds[clip]
        loops = track.loops != 0
        start = time_within(track.time, seconds, loops)
        end = start + track.speed * dt
        if not loops:
            end = _stopped_at_ends(end, seconds, track.speed)
        if k == 0 or (k < MAX_BLENDED and track.share > tracks[heaviest].share):
            heaviest = k
            progress.clip = clip
            progress.start = start
            progress.end = end
            progress.loops = loops
        if has_root_motion and clips.travel_channel[clip] >= 0 and seconds > 0.0:
            step = _travel_between(clips, clip, start, end, scratch.travel)
            mean_weight = 0.5 * (track.weight + track.previous_weight)
            travel = vec.add(travel, vec.scale(step, mean_weight))
        track.time = time_within(end, seconds, loops)
        track.last_step = end - start
    progress.travel = travel


def _advance_playhead(
    playback: PlaybackColumns,
    slot: int,
    playhead: Playhead,
    leader: KernelRecord,
    dt: float,
    progress: KernelRecord,
) -> None:
    """Move the Playback's own `time` on, at the speed of its first leader, and set `finished`."""
    speed = playback.speed[slot]
    is_finished = False
    if leader.loops:
        time = playhead.time + leader.speed * dt
        if playhead.wraps:
            time = time_within(time, playhead.length, True)
    else:
        time = time_within(playhead.time, playhead.length, False) + leader.speed * dt
        time = _stopped_at_ends(time, playhead.length, speed)
        is_finished = time <= 0.0 if speed < 0.0 else time >= playhead.length
    progress.has_ended = is_finished and not playback.finished[slot]
    playback.time[slot] = time
    playback.time_seen[slot] = time
    playback.finished[slot] = is_finished


def _store_tracks(tracks: Array, stored: Array) -> None:
    """An unused track is stored as zeros, so that equal states have equal checksums."""
    for k in range(MAX_TRACKS):
        if tracks[k].clip_id:
            stored[k] = tracks[k]
        elif stored[k].clip_id:
            clear_track(stored[k])


def _stopped_at_ends(time: float, seconds: float, speed: float) -> float:
    """The time in a clip that doesn't loop. One that has all but reached its end is put there."""
    if speed < 0.0:
        return 0.0 if time < TIME_TOLERANCE else min(time, seconds)
    return seconds if time > seconds - TIME_TOLERANCE else max(time, 0.0)


def _travel_between(clips: PackedClips, clip: int, start: float, end: float, sample: Array) -> V3:
    """How far a clip goes over the ground, in the model's space. `end` may be whole laps away."""
    seconds = clips.seconds[clip]
    channel = clips.travel_channel[clip]
    end_in_lap = time_within(end, seconds, True)
    laps = (end - end_in_lap) / seconds
    # The sum is travel(end_in_lap) - travel(start) + laps * travel(seconds).
    total = vec.ZERO
    for time, factor in ((end_in_lap, 1.0), (start, -1.0), (seconds, laps)):
        sample_channels(clips, channel, channel + 1, time, sample, clips.travel_start)
        total = vec.add(total, vec.scale(vector_at(sample, 0), factor))
    return total
