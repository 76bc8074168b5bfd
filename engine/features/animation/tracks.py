"""Turning a Playback's fields into up to ten tracks, each a clip with a time and a weight.

The first four tracks are the *leaders*: the clip that plays, or those of a blend. The others are fading out,
and the leaders share the weight that those leave.

`play` and `blend` only note a request. `find_tracks` carries it out on a copy of the tracks, which the tick
then stores, so a pose that is read before that tick already shows the request.

All of the functions here run inside kernels.
"""

import math
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine.kernels import Array, ArrayType, Flags, FloatRows, Floats, Ints, Longs

from .keyframes import DEFAULT_POSE_ID, PackedClips, find_clip
from .layout import KernelRecord

MAX_BLENDED = 4
MAX_TRACKS = 10
PLAY_REQUEST = 1
BLEND_REQUEST = 2
RESTART_REQUEST = 3

# Saves hold a Playback's tracks as plain floats, so these fields must keep their order and their type.
TRACK = np.dtype(
    [
        ("clip_id", float),  # 0 if the track is unused
        ("time", float),
        ("weight", float),
        ("speed", float),
        ("loops", float),  # 1 or 0
        ("share", float),  # a leader's share of the blend
        ("weight_lost_per_second", float),  # by a track that is fading out
        ("last_step", float),  # how far the last tick moved its time
        ("previous_weight", float),  # its weight before the last tick
    ],
    align=True,
)
STORED_TRACKS_WIDTH = MAX_TRACKS * TRACK.itemsize // np.dtype(float).itemsize
Tracks: TypeAlias = Annotated[Array, ArrayType(TRACK, 1)]
TrackRows: TypeAlias = Annotated[Array, ArrayType(TRACK, 2)]


class PlaybackColumns(NamedTuple):
    """The columns of a Playback, by slot, without their underscores. Names are indices into their pools."""

    clip: Ints
    speed: Floats
    loop: Flags
    time: Floats
    finished: Flags
    once: Flags
    """Whether `play` was told not to loop this clip."""
    mix: Ints
    """The names of the clips of the last blend."""
    shares: FloatRows
    """Their shares of the weight, which sum to 1."""
    mixed: Flags
    """Whether that blend still plays. Assigning another name to `clip` ends it too."""
    synced: Flags
    """Whether its clips keep in phase."""
    request: Longs
    """The request that the next tick has to carry out, or else 0."""
    fade: Floats
    """The seconds that the last request takes to fade in."""
    left: Ints
    """The clip that the request leaves: the one that played when it was made."""
    left_at: Floats
    """Its time then."""
    time_seen: Floats
    """`time` as the last tick left it. If they differ, the game has set the time."""
    tracks: TrackRows
    clip_ids: Floats
    """The id of each name in the pool of `clip`."""
    left_ids: Floats
    """The id of each name in the pool of `left`."""
    mix_ids: FloatRows
    """The ids of each tuple of names in the pool of `mix`, padded with zeros."""


class Playhead(NamedTuple):
    """Where a Playback is as a whole."""

    time: float
    """What its `time` should be."""
    length: float
    """The time at which it ends. It is below 0 if the rig lacks one of its clips."""
    wraps: bool
    """Whether `time` may start again at the end. Clips that are out of phase each need it to go on rising."""


class _ClipChoice(NamedTuple):
    """What one Playback's fields ask for."""

    clip_id: float
    """The clip that plays, or the first of the blend."""
    seconds: float
    """That clip's length, or -1."""
    leaders: int
    """How many tracks it may fill."""
    is_blend: bool
    is_synced: bool
    loops: bool
    request: int
    fade: float


def time_within(time: float, seconds: float, loops: bool) -> float:
    """A time brought within a clip. The very end of a loop is left as it is, and is not its start."""
    if loops and seconds > 0.0 and not 0.0 <= time <= seconds:
        laps = min(max(time / seconds, -1e18), 1e18)  # It must fit an integer.
        return time - seconds * math.floor(laps)
    return min(max(time, 0.0), seconds)


def clip_of(clips: PackedClips, track: KernelRecord) -> int:
    """The index of a track's clip. One that has gone from the file while it faded out is the default pose."""
    clip = find_clip(clips, track.clip_id)
    return clip if clip >= 0 else find_clip(clips, DEFAULT_POSE_ID)


def weight_left_for_leaders(tracks: Array) -> float:
    remaining = 1.0
    for k in range(MAX_BLENDED, MAX_TRACKS):
        if tracks[k].clip_id:
            remaining -= tracks[k].weight
    return max(remaining, 0.0)


def clear_track(track: KernelRecord) -> None:
    track.clip_id = 0.0
    track.time = 0.0
    track.weight = 0.0
    track.speed = 0.0
    track.loops = 0.0
    track.share = 0.0
    track.weight_lost_per_second = 0.0
    track.last_step = 0.0
    track.previous_weight = 0.0


def find_tracks(
    playback: PlaybackColumns, slot: int, clips: PackedClips, tracks: Array, is_tick: bool
) -> Playhead:
    """Fill `tracks` with the stored ones, brought into line with the fields and with any request.

    With `is_tick`, a tick is beginning, so each stored weight becomes the track's `previous_weight`.
    """
    _copy_stored_tracks(playback.tracks[slot], tracks, is_tick)
    choice = _choice_of(playback, slot, clips)
    if choice.request and not tracks[1].clip_id:
        _load_outgoing_clip(playback, slot, tracks[0])
    blend_has_ended = tracks[1].clip_id != 0 and not choice.is_blend
    has_changed = choice.request != 0 or tracks[0].clip_id != choice.clip_id or blend_has_ended

    time, resumed_weight = _starting_point(playback, slot, clips, choice, tracks)
    if has_changed:
        _retire_leaders(tracks, choice)
    _share_weights(playback, slot, choice, tracks)
    length, mean_length = _measure_leaders(clips, choice, tracks)
    if length < 0.0:
        return Playhead(time, length, False)

    was_moved = time != playback.time_seen[slot]
    for k in range(choice.leaders):
        track = tracks[k]
        _place_leader(track, clips, choice, time, playback.speed[slot], mean_length)
        if has_changed:
            track.previous_weight = resumed_weight if choice.fade > 0.0 else track.weight
        if has_changed or was_moved:
            track.last_step = 0.0
    return Playhead(time, length, choice.is_synced or not tracks[1].clip_id)


def _copy_stored_tracks(stored: Array, tracks: Array, is_tick: bool) -> None:
    for k in range(MAX_TRACKS):
        if k >= MAX_BLENDED and not stored[k].clip_id:
            # Most fading tracks are unused, and nothing reads the other fields of those.
            tracks[k].clip_id = 0.0
            continue
        tracks[k] = stored[k]
        if is_tick:
            tracks[k].previous_weight = tracks[k].weight


def _choice_of(playback: PlaybackColumns, slot: int, clips: PackedClips) -> _ClipChoice:
    first_id = playback.clip_ids[playback.clip[slot]]
    is_blend = playback.mixed[slot] and playback.mix_ids[playback.mix[slot], 0] == first_id
    request = playback.request[slot]
    return _ClipChoice(
        clip_id=first_id,
        seconds=_seconds_of(clips, first_id),
        leaders=MAX_BLENDED if is_blend else 1,
        is_blend=is_blend,
        is_synced=is_blend and playback.synced[slot],
        loops=playback.loop[slot] and not playback.once[slot],
        request=request,
        fade=playback.fade[slot] if request else 0.0,
    )


def _seconds_of(clips: PackedClips, wanted_id: float) -> float:
    """A clip's length, or -1 if there is no such clip. An unused track's is 0."""
    if not wanted_id:
        return 0.0
    clip = find_clip(clips, wanted_id)
    return clips.seconds[clip] if clip >= 0 else -1.0


def _load_outgoing_clip(playback: PlaybackColumns, slot: int, track: KernelRecord) -> None:
    """The clip that a request leaves may have been set, or the component made, since the last tick."""
    if not track.clip_id:
        track.weight = 1.0
        track.previous_weight = 1.0
        track.speed = playback.speed[slot]
        track.loops = playback.loop[slot]
    track.clip_id = playback.left_ids[playback.left[slot]]
    track.time = playback.left_at[slot]


def _starting_point(
    playback: PlaybackColumns, slot: int, clips: PackedClips, choice: _ClipChoice, tracks: Array
) -> tuple[float, float]:
    """The time that the leaders are at, and the weight that they had before the last tick if they are new.

    A request decides the time, unless the game has set one since.
    """
    time = playback.time[slot]
    if choice.request == BLEND_REQUEST and choice.is_synced and time == playback.left_at[slot]:
        # The blend takes up the phase of what played before it.
        outgoing_seconds = _seconds_of(clips, tracks[0].clip_id)
        if outgoing_seconds > 0.0:
            phase = time_within(tracks[0].time, outgoing_seconds, choice.loops) / outgoing_seconds
            return phase * choice.seconds, 0.0
        return 0.0, 0.0
    if (choice.request != PLAY_REQUEST and choice.request != RESTART_REQUEST) or time != 0.0:
        return time, 0.0

    if choice.request == PLAY_REQUEST and choice.loops and choice.fade > 0.0:
        for track in tracks:
            if track.clip_id == choice.clip_id and track.loops:  # A loop that still shows goes on from there.
                track.clip_id = 0.0
                return track.time, track.previous_weight
    is_reversed = playback.speed[slot] < 0.0
    return choice.seconds if is_reversed else 0.0, 0.0


def _retire_leaders(tracks: Array, choice: _ClipChoice) -> None:
    """The leaders join the tracks that fade out, all of which are to be gone when the fade ends."""
    for k in range(MAX_BLENDED):
        if tracks[k].clip_id and tracks[k].weight > 0.0 and choice.fade > 0.0:
            _start_fading(tracks, k)
        clear_track(tracks[k])
    for k in range(MAX_BLENDED, MAX_TRACKS):
        track = tracks[k]
        if choice.fade > 0.0:
            track.weight_lost_per_second = track.weight / choice.fade
        elif choice.request == BLEND_REQUEST:  # A blend may change its clips without cutting a fade short.
            track.previous_weight = track.weight
        else:
            track.clip_id = 0.0


def _start_fading(tracks: Array, leader: int) -> None:
    """Copy a leader to an unused track.

    If there is none, it and the lightest become one, with the clip of whichever is the heavier.
    """
    lightest = MAX_BLENDED
    for k in range(MAX_BLENDED, MAX_TRACKS):
        if _weight_if_used(tracks[k]) < _weight_if_used(tracks[lightest]):
            lightest = k
    weight = tracks[leader].weight
    previous_weight = tracks[leader].previous_weight
    if tracks[lightest].clip_id:
        weight += tracks[lightest].weight
        previous_weight += tracks[lightest].previous_weight
    if tracks[leader].weight > _weight_if_used(tracks[lightest]):
        tracks[lightest] = tracks[leader]
    tracks[lightest].weight = weight
    tracks[lightest].previous_weight = previous_weight


def _weight_if_used(track: KernelRecord) -> float:
    """An unused track is lighter than any other."""
    return track.weight if track.clip_id else -1.0


def _share_weights(playback: PlaybackColumns, slot: int, choice: _ClipChoice, tracks: Array) -> None:
    """Give each leader its clip, and its share of the weight that the fading tracks leave."""
    remaining_weight = weight_left_for_leaders(tracks)
    for k in range(choice.leaders):
        track = tracks[k]
        track.clip_id = playback.mix_ids[playback.mix[slot], k] if choice.is_blend else choice.clip_id
        track.share = playback.shares[slot, k] if choice.is_blend else 1.0
        track.weight = track.share * remaining_weight
        track.loops = choice.loops


def _measure_leaders(clips: PackedClips, choice: _ClipChoice, tracks: Array) -> tuple[float, float]:
    """The Playhead's length, and the mean length of the leaders' clips by their shares."""
    longest = choice.seconds
    mean = 0.0
    for k in range(choice.leaders):
        seconds = _seconds_of(clips, tracks[k].clip_id)
        if seconds < 0.0:
            return -1.0, 0.0
        longest = max(longest, seconds)
        mean += tracks[k].share * seconds
    return choice.seconds if choice.is_synced else longest, mean


def _place_leader(
    track: KernelRecord,
    clips: PackedClips,
    choice: _ClipChoice,
    time: float,
    speed: float,
    mean_length: float,
) -> None:
    """Set its time and its speed. Clips that keep in phase all take the mean length for a lap."""
    seconds = _seconds_of(clips, track.clip_id)
    if choice.is_synced and choice.seconds > 0.0:
        phase = time_within(time, choice.seconds, choice.loops) / choice.seconds
        track.time = phase * seconds
        track.speed = speed * (seconds / mean_length)
    else:
        track.time = time_within(time, seconds, choice.loops)
        track.speed = speed
