"""The columns of an Animator or an AnimationLayer, as kernels take them."""

from functools import lru_cache

import numpy as np

from engine.kernels import Array, Table

from .keyframes import clip_id
from .tracks import MAX_BLENDED, TRACK, PlaybackColumns

_PLAIN_FIELDS = PlaybackColumns._fields[: PlaybackColumns._fields.index("tracks")]
_PUBLIC_FIELDS = ("clip", "speed", "loop", "time", "finished")


def playback_columns(table: Table) -> PlaybackColumns:
    """For the table of Animator or of AnimationLayer."""
    pools = table.pools
    return PlaybackColumns._make(
        (
            *table.cached(_stored_columns),
            _clip_ids(tuple(pools["clip"].values)),
            _clip_ids(tuple(pools["_left"].values)),
            _mix_ids(tuple(pools["_mix"].values)),
        )
    )


def _stored_columns(table: Table) -> list[Array]:
    """The fields of PlaybackColumns up to `tracks`."""
    plain = [table[name if name in _PUBLIC_FIELDS else f"_{name}"] for name in _PLAIN_FIELDS]
    return [*plain, table["_tracks"].view(TRACK)]


@lru_cache(maxsize=16)
def _clip_ids(names: tuple[str, ...]) -> Array:
    return np.array([clip_id(name) for name in names])


@lru_cache(maxsize=16)
def _mix_ids(mixes: tuple[tuple[str, ...], ...]) -> Array:
    ids = np.zeros((len(mixes), MAX_BLENDED))
    for row, names in zip(ids, mixes, strict=True):
        for k, name in enumerate(names[:MAX_BLENDED]):
            row[k] = clip_id(name)
    return ids
