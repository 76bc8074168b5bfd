"""Finding the markers that a tick has passed."""

import math
from typing import Annotated, NamedTuple, NoReturn, TypeAlias

import numpy as np

from engine import EngineError, World
from engine.kernels import Array, ArrayType, Ints, kernel, table_of

from .animator import Animator, ClipMarker
from .batches import RigBatch
from .errors import errors_naming
from .layout import KernelRecord
from .lookups import Markers, PlacedMarkers, fits_clip
from .rig import AnimationRig

PROGRESS = np.dtype(
    [
        ("clip", np.int64),  # the index in the PackedClips of the leader with the greatest share
        ("start", float),  # that clip's time before the tick
        ("end", float),  # its time after the tick, not yet wrapped round
        ("loops", bool),
        ("has_ended", bool),  # whether the Playback has just finished
        ("travel", float, 3),  # how far root motion went, in the model's space
    ],
    align=True,
)
"""What one tick did to one Playback."""
ProgressRecords: TypeAlias = Annotated[Array, ArrayType(PROGRESS, 1)]
TIME_TOLERANCE = 1e-6
"""Files hold times as float32, so a clip that is this near to a marker or to its end has reached it."""
MAX_LAPS = 1000
"""A marker is sent at most so many times in one tick."""
_COUNTLESS_LAPS = 1e18
"""It is far more than that, and still fits an integer."""

_PASSING = np.dtype(
    [
        ("index", np.int64),  # of the Playback
        ("markers", np.int64),  # its Animator's index in the pool of `markers`
        ("number", np.int64),  # of the marker among those
        ("place", float),  # the share of a lap after which play reaches the marker
        ("first_lap", float),
        ("last_lap", float),
    ],
    align=True,
)
"""A marker that was passed, once in each of some laps."""
_Passings: TypeAlias = Annotated[Array, ArrayType(_PASSING, 1)]


class _MarkedPlaybacks(NamedTuple):
    """The Playbacks of a tick, and the markers of their Animators."""

    rows: Ints
    progress: ProgressRecords
    animator_slot_of: Ints
    markers: Ints
    """By the Animator's slot."""


def passed_markers(
    world: World, batch: RigBatch, entities: Array, rows: Array, progress: Array
) -> list[ClipMarker]:
    """The events for a batch, in the order in which each entity passed its markers."""
    animators = table_of(world, Animator)
    pooled_markers = animators.pools["markers"].values
    placed = batch.rig.placed_markers(tuple(pooled_markers))
    playbacks = _MarkedPlaybacks(rows, progress, animators.slot_of, animators["markers"])
    passings = np.empty(batch.indices.size * placed.most, _PASSING)
    invalid, count = _find_passings(playbacks, batch.indices, placed, passings)
    if invalid >= 0:
        markers = world.get(entities.item(invalid), Animator).markers
        with errors_naming(world, rows[invalid]):
            _raise_misplaced(batch.rig, tuple(markers))

    timed_events = []
    for index, pool_index, number, place, first_lap, last_lap in passings[:count].tolist():
        clip, _, name = pooled_markers[pool_index][number]
        for lap in range(int(first_lap), int(last_lap) + 1):
            timed_events.append((lap + place, ClipMarker(entities.item(index), clip, name)))
    timed_events.sort(key=lambda timed: timed[0])
    return [event for _, event in timed_events]


def _raise_misplaced(rig: AnimationRig, markers: Markers) -> NoReturn:
    clip, time, name = next(marker for marker in markers if not fits_clip(rig, *marker[:2]))
    seconds = rig.clip_seconds(clip)  # It raises if there is no such clip.
    raise EngineError(f"the marker {name!r} is at {time:g} s, but {clip!r} lasts {seconds:g} s")


@kernel
def _find_passings(
    playbacks: _MarkedPlaybacks, indices: Ints, placed: PlacedMarkers, passings: _Passings
) -> tuple[int, int]:
    """Returns the index of a Playback with a marker that is in no clip, or -1; and the count of passings."""
    count = 0
    for i in indices:
        pool_index = playbacks.markers[playbacks.animator_slot_of[playbacks.rows[i]]]
        if not placed.is_valid[pool_index]:
            return i, 0
        first = placed.first[pool_index]
        for k in range(first, placed.first[pool_index + 1]):
            marker = placed.records[k]
            if marker.clip != playbacks.progress[i].clip:
                continue
            passing = passings[count]
            _find_laps(marker, playbacks.progress[i], passing)
            if passing.last_lap >= passing.first_lap:
                passing.index = i
                passing.markers = pool_index
                passing.number = k - first
                count += 1
    return -1, count


def _find_laps(marker: KernelRecord, progress: KernelRecord, passing: KernelRecord) -> None:
    """A marker is passed on arriving at it. One where the lap begins is passed on leaving it."""
    if not marker.seconds:
        passing.place = 0.0
        passing.first_lap = 0.0
        passing.last_lap = 0.0 if progress.has_ended else -1.0
        return
    is_reversed = progress.end < progress.start
    place = _in_laps(marker.time, marker.seconds, is_reversed)
    tolerance = TIME_TOLERANCE if place > 0 else -TIME_TOLERANCE
    start = _in_laps(progress.start, marker.seconds, is_reversed)
    end = _in_laps(progress.end, marker.seconds, is_reversed)
    first_lap = max(_floor(start - place + tolerance), -1.0) + 1
    passing.place = place
    passing.first_lap = first_lap
    passing.last_lap = min(
        _floor(end - place + tolerance), first_lap + MAX_LAPS - 1 if progress.loops else 0.0
    )


def _in_laps(time: float, seconds: float, is_reversed: bool) -> float:
    """Counted in the direction of play, so that it always rises."""
    return 1 - time / seconds if is_reversed else time / seconds


def _floor(laps: float) -> float:
    return float(math.floor(min(laps, _COUNTLESS_LAPS)))
