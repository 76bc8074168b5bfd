"""A rig's clips as flat arrays, and their values at a time.

A pose is one row of numbers: ten for each node (position, rotation, scale), then the morph weights, then
three for how far the clip has travelled over the ground. A channel drives some lanes of that row.
"""

import zlib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.assets.nodes import AnimationChannel
from engine.compiler.runtime.arrays import Floats, IntRows, Ints
from engine.maths import functions, quat
from engine.maths.vec import Array

NODE = 10
"""Lanes for each node."""
LANE, WIDTH, HOW, TURNS, TIMES, COUNT, VALUES = range(7)
STEP, LINEAR, CUBIC = range(3)
_HOW = {"step": STEP, "linear": LINEAR, "cubic": CUBIC}


class Keys(NamedTuple):
    """Clips are in the order of `names`, which holds `key_of` each name."""

    names: Floats
    seconds: Floats
    first: Ints
    """Each clip's first channel, and then one past the last."""
    travel: Ints
    """Each clip's channel of travel, or -1."""
    channels: IntRows
    times: Floats
    values: Floats


def key_of(name: str) -> float:
    """What a saved game knows a clip by, so that it outlasts changes to the file. It is never 0."""
    return 1.0 + zlib.crc32(name.encode(errors="surrogatepass"))


NO_CLIP = key_of("")


def pack_keys(
    clips: Mapping[str, tuple[float, Sequence[tuple[int, AnimationChannel]]]], travel_lane: int
) -> Keys:
    """From each clip's length, and its channels with their first lanes."""
    names = sorted(clips, key=key_of)
    first, travel, values = [0], [], [np.zeros(0)]
    rows: list[tuple[int, ...]] = []
    starts: dict[bytes, int] = {}
    time_count = value_count = 0
    for name in names:
        own = []
        for lane, channel in clips[name][1]:
            times, keyed = _tidied(channel)
            if times.tobytes() not in starts:
                starts[times.tobytes()], time_count = time_count, time_count + len(times)
            how = _HOW[channel.interpolation] if len(times) > 1 else STEP
            where = starts[times.tobytes()], len(times), value_count
            own.append((lane, keyed.shape[2], how, channel.path == "rotation", *where))
            values.append(keyed.ravel())
            value_count += keyed.size
        own.sort(key=lambda row: row[TIMES])  # neighbours then share a search
        travel.append(next((len(rows) + i for i, row in enumerate(own) if row[LANE] == travel_lane), -1))
        rows += own
        first.append(len(rows))
    return Keys(
        np.array([*map(key_of, names)]),
        np.array([clips[name][0] for name in names], float),
        np.array(first, np.int32),
        np.array(travel, np.int32),
        np.array(rows, np.int32).reshape(-1, 7),
        np.frombuffer(b"".join(starts), float).copy(),
        np.concatenate(values),
    )


def _tidied(channel: AnimationChannel) -> tuple[Array, Array]:
    """A channel that never changes keeps one key. Rotations get unit length, and the sign of the last."""
    times, values = channel.times, channel.values
    if channel.interpolation == "cubic":
        if len(times) > 1:
            return times, values
        values = values[:, 1:2]
    if (values == values[0]).all():
        times, values = np.zeros(1), values[:1]
    if channel.path == "rotation":
        sizes = np.linalg.norm(values, axis=2, keepdims=True)
        values = np.where(sizes > 0, values / sizes.clip(1e-300), quat.IDENTITY)
        flips = np.where((values[1:] * values[:-1]).sum(axis=(1, 2)) < 0, -1.0, 1.0)
        values = values * np.append(1.0, flips.cumprod())[:, None, None]
    return times, values


def last_at_most(values: Array, start: int, count: int, value: float) -> int:
    """Among `count` rising values, the index from `start` of the last that is at most `value`; or 0."""
    low = 0
    while count > 1:
        half = count >> 1
        low += half if values[start + low + half] <= value else 0
        count -= half
    return low


def find_clip(keys: Keys, key: float) -> int:
    """Its index, or -1."""
    index = last_at_most(keys.names, 0, len(keys.names), key)
    return index if keys.names[index] == key else -1


def sample(keys: Keys, first: int, end: int, time: float, out: Array, shift: int) -> None:
    """Write the values of some channels to their lanes, less `shift`. Outside its keys, a channel holds."""
    channels, times, values = keys.channels, keys.times, keys.values
    searched, key, onward, gap, t = -1, 0, 0, 0.0, 0.0
    for channel in range(first, end):
        start, count = int(channels[channel, TIMES]), int(channels[channel, COUNT])
        if start != searched:
            searched, key = start, last_at_most(times, start, count, time)
            onward = int(key + 1 < count)
            gap = times[start + key + onward] - times[start + key]
            t = max(time - times[start + key], 0.0) / gap if gap > 0.0 else 0.0
        lane, width = channels[channel, LANE] - shift, int(channels[channel, WIDTH])
        how, at = channels[channel, HOW], channels[channel, VALUES] + key * width
        if how == CUBIC:
            at += (2 * key + 1) * width
            to, s = at + 3 * width * onward, 1.0 - t
            for k in range(width):
                ends = values[at + k] * s * s * (1 + 2 * t) + values[to + k] * t * t * (1 + 2 * s)
                out[lane + k] = ends + gap * t * s * (values[at + width + k] * s - values[to - width + k] * t)
            continue
        to, share = at + width * onward, t if how == LINEAR else 0.0
        if channels[channel, TURNS]:
            a, b = _four(values, at), _four(values, to)
            own, other = _arc(quat.dot(a, b), share)
            for k in range(4):
                out[lane + k] = a[k] * own + b[k] * other
            continue
        for k in range(width):
            out[lane + k] = values[at + k] * (1.0 - share) + values[to + k] * share


def _four(values: Array, at: int) -> quat.Q4:
    return values[at], values[at + 1], values[at + 2], values[at + 3]


def _arc(cos: float, t: float) -> tuple[float, float]:
    """The weights of two quaternions that give slerp's direction. Under 36°, a series needs no sines."""
    if cos > 0.95:
        sixth = (1.0 - cos) * (7.0 - cos) * (1 / 18)  # of the square of the angle
        return (1.0 - t) * (1.0 - sixth * (1.0 - t) * (1.0 - t)), t * (1.0 - sixth * t * t)
    angle = functions.acos(cos)
    return functions.sin((1.0 - t) * angle), functions.sin(t * angle)


def sampled(channel: AnimationChannel, times: Array) -> Array:
    """A channel's values at many times, of which its own keys' are the exact ones."""
    keys, out = pack_keys({"": (0.0, [(0, channel)])}, -1), np.empty((len(times), channel.values.shape[2]))
    for row, time in zip(out, times.tolist(), strict=True):
        sample(keys, 0, 1, time, row, 0)
    return out
