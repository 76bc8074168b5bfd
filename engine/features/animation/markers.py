"""Finding the markers that a tick has passed."""

from collections.abc import Iterator

import numpy as np

from engine import EngineError, World
from engine.kernels import Array, table_of

from .animator import Animator, ClipMarker
from .batches import RigBatch, errors_naming, groups_by_value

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
TIME_TOLERANCE = 1e-6
"""Files hold times as float32, so a clip that is this near to a marker or to its end has reached it."""
MAX_LAPS = 1000
"""A marker is sent at most so many times in one tick."""
_ONE_FRAME = 1 / 24
"""A marker that is no more than this past the end of its clip counts as at the end."""


def passed_markers(
    world: World, batch: RigBatch, entities: Array, animator_slots: Array, progress: Array
) -> list[ClipMarker]:
    """The events for a batch, in the order in which each entity passed its markers."""
    passings = []
    for markers, indices in groups_by_value(table_of(world, Animator), "markers", animator_slots):
        for clip, time, name in markers:
            with errors_naming(world, batch.rows[indices[0]]):
                seconds = batch.rig.clip_seconds(clip)
                if time > seconds + _ONE_FRAME:
                    raise EngineError(
                        f"the marker {name!r} is at {time:g} s, but {clip!r} lasts {seconds:g} s"
                    )
            playing = indices[progress["clip"][indices] == batch.rig.packed_names.index(clip)]
            for laps, index in _passings(min(time, seconds), seconds, progress[playing]):
                passings.append((laps, ClipMarker(entities.item(playing[index]), clip, name)))
    passings.sort(key=lambda passing: passing[0])
    return [event for _, event in passings]


def _passings(marker_time: float, seconds: float, progress: Array) -> Iterator[tuple[float, int]]:
    """Each time that a marker was passed: how many laps into the play that was, and the index in `progress`.

    A marker is passed on arriving at it. One where the lap begins is passed on leaving it.
    """
    if not seconds:
        for index in np.flatnonzero(progress["has_ended"]).tolist():
            yield 0.0, index
        return

    is_reversed = progress["end"] < progress["start"]

    def in_laps(time: Array | float) -> Array:
        """Counted in the direction of play, so that it always rises."""
        return np.where(is_reversed, 1 - time / seconds, time / seconds)

    marker = in_laps(marker_time)
    tolerance = np.where(marker > 0, TIME_TOLERANCE, -TIME_TOLERANCE)
    first_lap = np.floor(in_laps(progress["start"]) - marker + tolerance).clip(-1) + 1
    last_lap = np.floor(in_laps(progress["end"]) - marker + tolerance)
    last_lap = np.minimum(last_lap, np.where(progress["loops"], first_lap + MAX_LAPS - 1, 0))
    for index in np.flatnonzero(last_lap >= first_lap).tolist():
        for lap in range(int(first_lap[index]), int(last_lap[index]) + 1):
            yield lap + marker.item(index), index
