"""A rig's clips as flat arrays for kernels, and their values at a time."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine import maths
from engine.kernels import Array, ArrayType, FloatRows, Floats, Ints, kernel, quat
from engine.plugin import AnimationChannel

from .layout import KernelRecord, rotation_at

_STEP, _LINEAR, _CUBIC = range(3)
_INTERPOLATIONS = {"step": _STEP, "linear": _LINEAR, "cubic": _CUBIC}
_COS_OF_SMALL_ANGLE = 0.95
"""Two quaternions with a greater dot product are less than 36 degrees of rotation apart."""


class _PackedChannel(NamedTuple):
    """One channel's entry in `PackedClips.channels`."""

    start_in_pose: int
    width: int
    """How many numbers of the pose it drives."""
    interpolation: int
    is_rotation: int
    first_time: int
    """Where its keys start in `PackedClips.times`. Channels that have the same times share them."""
    key_count: int
    first_value: int
    """Where its keys start in `PackedClips.values`."""


_CHANNEL = np.dtype([(name, np.int32) for name in _PackedChannel._fields], align=True)
_PackedChannels: TypeAlias = Annotated[Array, ArrayType(_CHANNEL, 1)]


class PlacedChannel(NamedTuple):
    """A channel, and where the numbers that it drives start in a model's pose."""

    start_in_pose: int
    channel: AnimationChannel


class PlacedClip(NamedTuple):
    """A clip whose channels each have their place in a model's pose."""

    seconds: float
    channels: Sequence[PlacedChannel]


class PackedClips(NamedTuple):
    """All the clips of a rig, in the order of their ids. The first four arrays are by clip."""

    ids: Floats
    seconds: Floats
    first_channel: Ints
    """It has one more entry, where the last clip's channels end."""
    travel_channel: Ints
    """The channel that says how far the clip has travelled over the ground, or -1."""
    channels: _PackedChannels
    times: Floats
    values: Floats
    travel_start: int
    """Where the travel starts in a model's pose."""


def clip_id(name: str) -> float:
    """What a saved game knows a clip by, so that it outlasts changes to the file. It is never 0."""
    return 1.0 + zlib.crc32(name.encode(errors="surrogatepass"))


DEFAULT_POSE_ID = clip_id("")


def pack_clips(clips: Mapping[str, PlacedClip], travel_start: int) -> PackedClips:
    names = sorted(clips, key=clip_id)
    keyframes = _KeyframePacker()
    channels: list[_PackedChannel] = []
    first_channel = [0]
    travel_channel = []
    for name in names:
        packed = [keyframes.add(placed) for placed in clips[name].channels]
        packed.sort(key=lambda channel: channel.first_time)  # Neighbours can then share a search.
        starts = [channel.start_in_pose for channel in packed]
        travel_channel.append(len(channels) + starts.index(travel_start) if travel_start in starts else -1)
        channels += packed
        first_channel.append(len(channels))
    return PackedClips(
        ids=np.array([clip_id(name) for name in names]),
        seconds=np.array([clips[name].seconds for name in names], float),
        first_channel=np.array(first_channel, np.int32),
        travel_channel=np.array(travel_channel, np.int32),
        channels=np.array(channels, _CHANNEL),
        times=np.concatenate(keyframes.times),
        values=np.concatenate(keyframes.values),
        travel_start=travel_start,
    )


def keep_channels(clips: PackedClips, is_kept: Array) -> PackedClips:
    """The same clips with only some of their channels, which must include those of their travel."""
    kept_before = np.append(0, is_kept.cumsum()).astype(np.int32)
    return clips._replace(
        first_channel=kept_before[clips.first_channel],
        travel_channel=np.where(clips.travel_channel >= 0, kept_before[clips.travel_channel], np.int32(-1)),
        channels=clips.channels[is_kept],
    )


class _KeyframePacker:
    """Collects the times and the values of channels, to be joined into one array of each."""

    def __init__(self) -> None:
        self.times: list[Array] = [np.zeros(0)]
        self.values: list[Array] = [np.zeros(0)]
        self._time_count = 0
        self._value_count = 0
        self._first_times: dict[bytes, int] = {}

    def add(self, placed: PlacedChannel) -> _PackedChannel:
        channel = placed.channel
        times, values = _tidied_keys(channel)
        if times.tobytes() not in self._first_times:
            self._first_times[times.tobytes()] = self._time_count
            self.times.append(times)
            self._time_count += len(times)
        packed = _PackedChannel(
            start_in_pose=placed.start_in_pose,
            width=values.shape[2],
            interpolation=_INTERPOLATIONS[channel.interpolation] if len(times) > 1 else _STEP,
            is_rotation=channel.path == "rotation",
            first_time=self._first_times[times.tobytes()],
            key_count=len(times),
            first_value=self._value_count,
        )
        self.values.append(values.ravel())
        self._value_count += values.size
        return packed


def _tidied_keys(channel: AnimationChannel) -> tuple[Array, Array]:
    """A channel's times and values. One that never changes keeps a single key."""
    times = channel.times
    values = channel.values
    if channel.interpolation == "cubic":
        if len(times) > 1:
            return times, values
        values = values[:, 1:2]  # A lone key has no use for its tangents.
    if (values == values[0]).all():
        times = np.zeros(1)
        values = values[:1]
    if channel.path == "rotation":
        values = _continuous_rotations(values)
    return times, values


def _continuous_rotations(values: Array) -> Array:
    """Unit quaternions, each with the sign that is nearer to the one before."""
    lengths = np.linalg.norm(values, axis=2, keepdims=True)
    values = np.where(lengths > 0, values / lengths.clip(1e-300), quat.IDENTITY)
    dots = (values[1:] * values[:-1]).sum(axis=(1, 2))
    signs = np.append(1.0, np.where(dots < 0, -1.0, 1.0).cumprod())
    values *= signs[:, None, None]
    return values


def sampled(channel: AnimationChannel, times: Array) -> Array:
    """A channel's values at many times, with a row for each."""
    clips = pack_clips({"": PlacedClip(0.0, [PlacedChannel(0, channel)])}, travel_start=-1)
    values = np.empty((len(times), channel.values.shape[2]))
    _sample_first_channel(clips, times, values)
    return values


@kernel
def _sample_first_channel(clips: PackedClips, times: Floats, out: FloatRows) -> None:
    for i, time in enumerate(times):
        sample_channels(clips, 0, 1, time, out[i], 0)


# The rest of this file runs inside kernels.


def find_clip(clips: PackedClips, wanted_id: float) -> int:
    """The index of the clip with an id, or -1."""
    index = _last_at_most(clips.ids, 0, len(clips.ids), wanted_id)
    return index if clips.ids[index] == wanted_id else -1


def _last_at_most(values: Array, start: int, count: int, limit: float) -> int:
    """Among `count` rising values, the index from `start` of the last that is at most `limit`; or 0."""
    low = 0
    while count > 1:
        half = count >> 1
        low += half if values[start + low + half] <= limit else 0
        count -= half
    return low


class _KeyInterval(NamedTuple):
    """Where a time falls among a channel's keys. Outside them, the channel holds its first or last value."""

    key: int
    keys_to_next: int
    """1, or 0 at the last key."""
    seconds: float
    """From that key to the next."""
    share: float
    """How far the time is toward the next, from 0 to 1."""


def sample_channels(
    clips: PackedClips, first: int, end: int, time: float, out: Array, out_start: int
) -> None:
    """Write the values of a run of channels into `out`, which holds a model's pose from `out_start` on."""
    searched_times = -1
    interval = _KeyInterval(0, 0, 0.0, 0.0)
    for index in range(first, end):
        channel = clips.channels[index]
        if channel.first_time != searched_times:
            searched_times = channel.first_time
            interval = _find_interval(clips.times, channel, time)
        start = channel.start_in_pose - out_start
        if channel.interpolation == _CUBIC:
            _sample_cubic(clips.values, channel, interval, out, start)
        else:
            _sample_linear(clips.values, channel, interval, out, start)


def _find_interval(times: Array, channel: KernelRecord, time: float) -> _KeyInterval:
    key = _last_at_most(times, channel.first_time, channel.key_count, time)
    keys_to_next = int(key + 1 < channel.key_count)
    key_time = times[channel.first_time + key]
    seconds = times[channel.first_time + key + keys_to_next] - key_time
    share = max(time - key_time, 0.0) / seconds if seconds > 0.0 else 0.0
    return _KeyInterval(key, keys_to_next, seconds, share)


def _sample_linear(
    values: Array, channel: KernelRecord, interval: _KeyInterval, out: Array, start: int
) -> None:
    """For a step channel too, which never gets any of the way to the next key."""
    width = channel.width
    before = channel.first_value + interval.key * width
    after = before + width * interval.keys_to_next
    share = interval.share if channel.interpolation == _LINEAR else 0.0
    if channel.is_rotation:
        a = rotation_at(values, before)
        b = rotation_at(values, after)
        weight_a, weight_b = _slerp_weights(quat.dot(a, b), share)
        for k in range(4):
            out[start + k] = a[k] * weight_a + b[k] * weight_b
    else:
        for k in range(width):
            out[start + k] = values[before + k] * (1.0 - share) + values[after + k] * share


def _sample_cubic(
    values: Array, channel: KernelRecord, interval: _KeyInterval, out: Array, start: int
) -> None:
    """A Hermite spline. Each key holds an in-tangent, a value and an out-tangent."""
    width = channel.width
    before = channel.first_value + (3 * interval.key + 1) * width
    after = before + 3 * width * interval.keys_to_next
    t = interval.share
    s = 1.0 - t
    for k in range(width):
        from_values = values[before + k] * s * s * (1 + 2 * t) + values[after + k] * t * t * (1 + 2 * s)
        from_tangents = values[before + width + k] * s - values[after - width + k] * t
        out[start + k] = from_values + interval.seconds * t * s * from_tangents


def _slerp_weights(cos: float, t: float) -> tuple[float, float]:
    """The weights of two quaternions whose sum has slerp's direction, but not unit length."""
    if cos > _COS_OF_SMALL_ANGLE:
        # The first two terms of the sine's series are enough here, and far quicker.
        sixth_of_angle_squared = (1.0 - cos) * (7.0 - cos) * (1 / 18)
        s = 1.0 - t
        return s * (1.0 - sixth_of_angle_squared * s * s), t * (1.0 - sixth_of_angle_squared * t * t)
    angle = maths.acos(cos)
    return maths.sin((1.0 - t) * angle), maths.sin(t * angle)
