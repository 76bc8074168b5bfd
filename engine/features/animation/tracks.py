"""What a Playback's fields come to: up to ten clips, each at a time and with a weight.

The first four tracks lead: they are the clip that plays, or those of a blend. The others are fading out,
and the leaders share the weight that those leave. `play` and `blend` only note a request. `settle` carries
it out on a copy of the tracks, which the tick then stores, so a pose that is read before the tick is true.
"""

import math
from typing import NamedTuple

from engine.compiler.runtime.arrays import Flags, FloatRows, Floats, Ints, Longs
from engine.features.animation.keys import NO_CLIP, Keys, find_clip
from engine.maths.vec import Array

MIXED, TRACKS, LANES = 4, 10, 9
KEY, TIME, WEIGHT, SPEED, LOOP, SHARE, DECAY, STEP, WAS = range(LANES)
"""A track's clip (0 for none), time, weight, speed and whether it loops; a leader's share of the blend; the
weight that another loses each second; how far the last tick moved its time, and its weight before that."""
PLAYS, BLENDS = 1, 2


class Playing(NamedTuple):
    """The columns of a Playback, without their underscores."""

    clip: Ints
    speed: Floats
    loop: Flags
    time: Floats
    finished: Flags
    once: Flags
    mix: Ints
    shares: FloatRows
    mixed: Flags
    synced: Flags
    request: Longs
    fade: Floats
    left: Ints
    left_at: Floats
    time_seen: Floats
    tracks: FloatRows
    clip_keys: Floats
    """This and the next two give the keys of the names in the pools of `clip`, `left` and `mix`."""
    left_keys: Floats
    mix_keys: FloatRows


class Lead(NamedTuple):
    """`time` is what the Playback's should be, and `span` where that ends: below 0 if a clip is unknown."""

    time: float
    span: float
    wraps: bool


def fitted(time: float, seconds: float, loop: bool) -> float:
    """Within the clip. Its very end is not its start."""
    if loop and seconds > 0.0 and not 0.0 <= time <= seconds:
        return time - seconds * math.floor(min(max(time / seconds, -1e18), 1e18))
    return min(max(time, 0.0), seconds)


def seconds_of(keys: Keys, key: float) -> float:
    clip = find_clip(keys, key)
    return keys.seconds[clip] if clip >= 0 else -1.0


def settle(p: Playing, slot: int, keys: Keys, tracks: Array, ticking: bool) -> Lead:
    """Fill `tracks` with the stored ones, brought into line with the fields."""
    for k in range(TRACKS):
        tracks[k, KEY] = 0.0
        for lane in range(LANES if k < MIXED or p.tracks[slot, k * LANES] else 0):
            tracks[k, lane] = p.tracks[slot, k * LANES + lane]
        tracks[k, WAS] = tracks[k, WEIGHT] if ticking else tracks[k, WAS]
    first, mix, request, time = p.clip_keys[p.clip[slot]], p.mix[slot], p.request[slot], p.time[slot]
    mixed, loop = p.mixed[slot] and p.mix_keys[mix, 0] == first, p.loop[slot] and not p.once[slot]
    synced, seconds = mixed and p.synced[slot], seconds_of(keys, first)
    if request and not tracks[1, KEY]:  # it may have changed, or have been made, since the last tick
        if not tracks[0, KEY]:
            tracks[0, WEIGHT] = tracks[0, WAS] = 1.0
            tracks[0, SPEED], tracks[0, LOOP] = p.speed[slot], p.loop[slot]
        tracks[0, KEY], tracks[0, TIME] = p.left_keys[p.left[slot]], p.left_at[slot]
    changed = request != 0 or tracks[0, KEY] != first or (tracks[1, KEY] != 0 and not mixed)
    if request == BLENDS and synced and time == p.left_at[slot]:
        before = seconds_of(keys, tracks[0, KEY])
        time = fitted(tracks[0, TIME], before, loop) / before * seconds if before > 0.0 else 0.0
    fade, resumed = p.fade[slot] if request else 0.0, 0.0
    if request == PLAYS and time == 0.0:
        time = seconds if p.speed[slot] < 0.0 else 0.0
        for k in range(TRACKS if loop and fade > 0.0 else 0):  # a loop that still shows goes on from there
            if tracks[k, KEY] == first and tracks[k, LOOP]:
                time, resumed, tracks[k, KEY] = tracks[k, TIME], tracks[k, WAS], 0.0
                break
    if changed:
        _retire(tracks, fade, request == BLENDS)
    free, span, mean = 1.0, seconds, 0.0
    for k in range(MIXED, TRACKS):
        free -= tracks[k, WEIGHT] if tracks[k, KEY] else 0.0
    for k in range(MIXED if mixed else 1):
        tracks[k, KEY] = p.mix_keys[mix, k] if mixed else first
        own = seconds_of(keys, tracks[k, KEY]) if tracks[k, KEY] else 0.0
        if own < 0.0:
            return Lead(time, -1.0, False)
        share = p.shares[slot, k] if mixed else 1.0
        span, mean = span if synced else max(span, own), mean + share * own
        tracks[k, WEIGHT], tracks[k, SPEED], tracks[k, LOOP] = share * max(free, 0.0), own, loop
        tracks[k, SHARE] = share
        if changed:
            tracks[k, WAS] = resumed if fade > 0.0 else tracks[k, WEIGHT]
    for k in range(MIXED if mixed else 1):
        own, in_phase = tracks[k, SPEED], synced and seconds > 0.0
        tracks[k, TIME] = fitted(time, seconds, loop) / seconds * own if in_phase else fitted(time, own, loop)
        tracks[k, SPEED] = p.speed[slot] * (own / mean if in_phase else 1.0)
        tracks[k, STEP] = 0.0 if changed or time != p.time_seen[slot] else tracks[k, STEP]
    return Lead(time, span, synced or not tracks[1, KEY])


def _retire(tracks: Array, fade: float, keeps_fading: bool) -> None:
    """The leaders join those that fade out. With no room, the lightest gives its weight to the newcomer."""
    for k in range(MIXED):
        if tracks[k, KEY] and tracks[k, WEIGHT] > 0.0 and fade > 0.0:
            lightest = MIXED
            for other in range(MIXED, TRACKS):
                if _weight(tracks, other) < _weight(tracks, lightest):
                    lightest = other
            weight, was = tracks[k, WEIGHT], tracks[k, WAS]
            if tracks[lightest, KEY]:
                weight, was = weight + tracks[lightest, WEIGHT], was + tracks[lightest, WAS]
            if tracks[k, WEIGHT] > _weight(tracks, lightest):
                for lane in range(LANES):
                    tracks[lightest, lane] = tracks[k, lane]
            tracks[lightest, WEIGHT], tracks[lightest, WAS] = weight, was
        for lane in range(LANES):
            tracks[k, lane] = 0.0
    for k in range(MIXED, TRACKS):
        if fade > 0.0:
            tracks[k, DECAY] = tracks[k, WEIGHT] / fade
        elif keeps_fading:
            tracks[k, WAS] = tracks[k, WEIGHT]
        else:
            tracks[k, KEY] = 0.0


def _weight(tracks: Array, k: int) -> float:
    return tracks[k, WEIGHT] if tracks[k, KEY] else -1.0


def clip_of(keys: Keys, key: float) -> int:
    """A clip that has gone from the file while it faded out is the default pose."""
    clip = find_clip(keys, key)
    return clip if clip >= 0 else find_clip(keys, NO_CLIP)
