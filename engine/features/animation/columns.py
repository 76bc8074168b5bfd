"""The columns of an Animator or an AnimationLayer, as kernels take them."""

import numpy as np

from engine.kernels import Array, Table

from .keyframes import clip_id
from .tracks import MAX_BLENDED, TRACK, PlaybackColumns

_PLAIN_FIELDS = PlaybackColumns._fields[: PlaybackColumns._fields.index("tracks")]
_PUBLIC_FIELDS = ("clip", "speed", "loop", "time", "finished")


def playback_columns(table: Table) -> PlaybackColumns:
    """For the table of Animator or of AnimationLayer."""
    pools = table.pools
    versions = pools["clip"].version, pools["_left"].version, pools["_mix"].version
    kept = table.cached(_KeptColumns)
    if kept.pool_versions != versions:
        kept.columns = _find_columns(table)
        kept.pool_versions = versions
    return kept.columns


class _KeptColumns:
    """The last answer of `playback_columns`, which holds until an array is replaced or a pool changes."""

    columns: PlaybackColumns

    def __init__(self, table: Table) -> None:
        self.pool_versions: tuple[int, int, int] | None = None


def _find_columns(table: Table) -> PlaybackColumns:
    plain = {name: table[name if name in _PUBLIC_FIELDS else f"_{name}"] for name in _PLAIN_FIELDS}
    return PlaybackColumns(
        **plain,
        tracks=table["_tracks"].view(TRACK),
        clip_ids=_clip_ids(table.pools["clip"].values),
        left_ids=_clip_ids(table.pools["_left"].values),
        mix_ids=_mix_ids(table.pools["_mix"].values),
    )


def _clip_ids(names: list[str]) -> Array:
    return np.array([clip_id(name) for name in names])


def _mix_ids(mixes: list[tuple[str, ...]]) -> Array:
    ids = np.zeros((len(mixes), MAX_BLENDED))
    for row, names in zip(ids, mixes, strict=True):
        for k, name in enumerate(names[:MAX_BLENDED]):
            row[k] = clip_id(name)
    return ids
