"""How sources sound from where the ears are. A source whose position is NaN is heard in both ears."""

import math
from collections.abc import Sequence
from itertools import chain
from operator import attrgetter
from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from engine import Camera, World, camera_view, shown_players
from engine.kernels import V3, Array, ArrayType, Vec3Rows, affine, kernel, quat, rows_of, vec
from engine.plugin import drawn_affine_of, drawn_positions, timing

from .playback import HIGHEST_PITCH, IN_BOTH_EARS, LOWEST_PITCH, SoundPlayback
from .sound import Listener

SPEED_OF_SOUND = 343.0
_FASTEST = 0.5
"""For the Doppler shift, speeds are held to this share of the speed of sound."""
_FADE_OUT_SHARE = 0.2
"""A sound fades to silence over this last share of the way from `near` to `far`."""
_WIDEST_PAN = 0.85
"""Below 1, so that a sound at one side is still faintly heard in the other ear."""
_LOUDEST_VOLUME = 100.0
_TINY = 1e-9

_SETTING_NAMES = ("volume", "near", "far", "pitch", "doppler")
_SETTINGS = np.dtype([(name, np.float64) for name in _SETTING_NAMES], align=True)
"""The fields of a Sound that the kernel reads."""
_SettingsArray: TypeAlias = Annotated[Array, ArrayType(_SETTINGS, 1)]
_HEARD = np.dtype([("index", "i8"), ("step", "f8"), ("left", "f8"), ("right", "f8")], align=True)
_HeardArray: TypeAlias = Annotated[Array, ArrayType(_HEARD, 1)]
_SETTINGS_OF = attrgetter(*_SETTING_NAMES)
_SOUND_OF = attrgetter("sound")
_ENTITY_OF = attrgetter("entity")


class Hearing(NamedTuple):
    """What `hear` finds."""

    in_earshot: list[tuple[int, float, float, float]]
    """The index of each playback that can be heard, its step, and its gain in each ear."""
    positions: Array
    """Where each playback is, heard or not."""


class _Ears(NamedTuple):
    """The listener, in world space."""

    position: V3
    right: V3
    """The direction of the right ear."""


class _Motion(NamedTuple):
    """Where each source, and then the listener, began and ended the last tick. A teleport is no motion."""

    start: Vec3Rows
    end: Vec3Rows
    rate: float


_NO_EARS = 0, _Ears(vec.ZERO, vec.X)


def hear(world: World, playbacks: Sequence[SoundPlayback]) -> Hearing:
    """How some playbacks sound in the present frame."""
    entities = list(map(_ENTITY_OF, playbacks))
    has_places = any(entities) or any(playback.position is not IN_BOTH_EARS for playback in playbacks)
    listener, ears = _listener_of(world) if has_places else _NO_EARS
    rows = rows_of(world, np.array([*entities, listener], np.int64))
    positions = drawn_positions(world, rows)
    for index in (rows[:-1] == 0).nonzero()[0].tolist():
        positions[index] = playbacks[index].position
    motion = _Motion(
        drawn_positions(world, rows, 0.0), drawn_positions(world, rows, 1.0), float(timing(world).rate)
    )

    numbers = chain.from_iterable(map(_SETTINGS_OF, map(_SOUND_OF, playbacks)))
    settings = np.fromiter(numbers, np.float64, len(_SETTING_NAMES) * len(playbacks)).view(_SETTINGS)
    heard = np.empty(len(playbacks), _HEARD)
    count = find_audible(ears, settings, positions, motion, heard)
    return Hearing(heard[:count].tolist(), positions)


def _listener_of(world: World) -> tuple[int, _Ears]:
    """This machine's Listener, or else its main camera, with its ears as the present frame shows it."""
    if entity := _chosen_listener(world):
        pose = drawn_affine_of(world, entity)
        position = pose[3]
        rotation = affine.rotation(pose)
    else:
        view = camera_view(world)
        entity = view.camera or 0
        position = vec.of(view.position)
        rotation = quat.of(view.rotation)
    return entity, _Ears(position, quat.rotate(vec.X, rotation))


def _chosen_listener(world: World) -> int:
    """The first Listener of a player whom this machine shows, or else the first shared one, or else 0."""
    firsts: dict[int | None, int] = {}
    for entity, (listener,) in world.query(Listener):
        player = listener.player
        if player is None and world.has(entity, Camera):
            player = world.get(entity, Camera).player
        firsts.setdefault(player, entity)
    if firsts.keys() - {None}:
        for player in shown_players(world):
            if player in firsts:
                return firsts[player]
    return firsts.get(None, 0)


@kernel
def find_audible(
    ears: _Ears, settings: _SettingsArray, positions: Vec3Rows, motion: _Motion, heard: _HeardArray
) -> int:
    """Fill `heard` with the sources that have some gain, and return how many do."""
    count = 0
    ears_velocity = _velocity(motion, len(settings))
    for index in range(len(settings)):
        sound = settings[index]
        offset = vec.sub(_row(positions, index), ears.position)
        left, right = _stereo_gains(offset, ears.right, sound.near, sound.far)
        volume = _within(sound.volume, 0.0, _LOUDEST_VOLUME)
        if not (left * volume or right * volume):
            continue
        shift = _doppler_shift(offset, ears_velocity, _velocity(motion, index), sound.doppler)
        heard[count].index = index
        heard[count].step = _within(sound.pitch * shift, LOWEST_PITCH, HIGHEST_PITCH)
        heard[count].left = left * volume
        heard[count].right = right * volume
        count += 1
    return count


def _stereo_gains(offset: V3, right: V3, near: float, far: float) -> tuple[float, float]:
    """A source's gain in each ear. Panning keeps the power constant, and eases off within `near`."""
    length = vec.length(offset)
    if not math.isfinite(length + near) or math.isnan(far):
        return 1.0, 1.0
    distance = max(length, near, _TINY)
    fade_out = (far - distance) / max(_FADE_OUT_SHARE * (far - near), _TINY)
    if fade_out <= 0:
        return 0.0, 0.0
    gain = near / distance
    if fade_out < 1:  # it is NaN if `far` is infinite
        gain *= fade_out
    angle = (1 + _WIDEST_PAN * vec.dot(offset, right) / distance) * math.pi / 4
    return gain * math.cos(angle), gain * math.sin(angle)


def _doppler_shift(offset: V3, ears_velocity: V3, velocity: V3, amount: float) -> float:
    """What a source's pitch is multiplied by: (c + the ears' speed toward it) / (c + its speed away)."""
    length = vec.length(offset)
    if not math.isfinite(length):
        return 1.0
    away = vec.scale(offset, amount / max(length, _TINY) / SPEED_OF_SOUND)
    approaching = _within(vec.dot(away, ears_velocity), -_FASTEST, _FASTEST)
    receding = _within(vec.dot(away, velocity), -_FASTEST, _FASTEST)
    return (1 + approaching) / (1 + receding)


def _velocity(motion: _Motion, index: int) -> V3:
    return vec.scale(vec.sub(_row(motion.end, index), _row(motion.start, index)), motion.rate)


def _row(rows: Vec3Rows, index: int) -> V3:
    return rows[index, 0], rows[index, 1], rows[index, 2]


def _within(value: float, low: float, high: float) -> float:
    """NaN counts as `low`."""
    return min(value, high) if value > low else low
