"""Animated entities in groups that share a rig, and their columns as kernels take them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

import numpy as np

from engine import EngineError, Mesh, World
from engine.kernels import Array, Table, entities_by_row, table_of
from engine.plugin import describe, require

from .animator import AnimationLayer, Animator
from .keyframes import clip_id
from .rig import AnimationRig, rig_of
from .tracks import MAX_BLENDED, TRACK, PlaybackColumns


class RigBatch(NamedTuple):
    """Entities that share a rig."""

    rig: AnimationRig
    rows: Array
    indices: Array
    """Where each of `rows` is among the rows that were asked about."""


def rig_batches(world: World, rows: Array) -> Iterator[RigBatch]:
    """Group rows that each have a Mesh, with an Animator or without."""
    meshes = table_of(world, Mesh)
    animators = table_of(world, Animator)
    model_pool = meshes.pools["model"].values
    files_pool = animators.pools["clip_files"].values
    models = meshes["model"][meshes.slot_of.take(rows)]
    files = animators["clip_files"][animators.slot_of.take(rows)]
    for indices in _indices_of_each(models * np.int64(len(files_pool)) + files):
        first = indices[0]
        with errors_naming(world, rows[first]):
            rig = rig_of(model_pool[models[first]], files_pool[files[first]])
        yield RigBatch(rig, rows[indices], indices)


def groups_by_value(table: Table, field: str, slots: Array) -> Iterator[tuple[Any, Array]]:
    """Each value of a pooled field but its default, with the indices of those `slots` that have it."""
    pool = table.pools[field].values
    if len(pool) == 1:
        return
    pool_indices = table[field][slots]
    for indices in _indices_of_each(pool_indices):
        if pool_index := pool_indices[indices[0]]:
            yield pool[pool_index], indices


def _indices_of_each(numbers: Array) -> list[Array]:
    """For each distinct number, the indices at which it occurs."""
    if not len(numbers):
        return []
    greatest = numbers.max()
    if numbers.min() == greatest:
        return [np.arange(len(numbers))]
    if greatest < 1 << 16:
        numbers = numbers.astype(np.uint16)  # numpy sorts these by radix, which is far quicker.
    order = numbers.argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1)


def playback_columns(table: Table) -> PlaybackColumns:
    """For the table of Animator or of AnimationLayer."""
    pools = table.pools
    return PlaybackColumns(
        clip=table["clip"],
        speed=table["speed"],
        loop=table["loop"],
        time=table["time"],
        finished=table["finished"],
        once=table["_once"],
        mix=table["_mix"],
        shares=table["_shares"],
        mixed=table["_mixed"],
        synced=table["_synced"],
        request=table["_request"],
        fade=table["_fade"],
        left=table["_left"],
        left_at=table["_left_at"],
        time_seen=table["_time_seen"],
        tracks=table["_tracks"].view(TRACK),
        clip_ids=_clip_ids(tuple(pools["clip"].values)),
        left_ids=_clip_ids(tuple(pools["_left"].values)),
        mix_ids=_mix_ids(tuple(pools["_mix"].values)),
    )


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


@contextmanager
def errors_naming(world: World, row: int) -> Iterator[None]:
    """Put the name of a row's entity before the message of any EngineError."""
    try:
        yield
    except EngineError as error:
        raise EngineError(f"{describe(world, entities_by_row(world).item(row))}: {error}") from None


def raise_unplayable(world: World, rig: AnimationRig, row: int) -> NoReturn:
    """Say why a kernel could not play this row."""
    entity = entities_by_row(world).item(row)
    with errors_naming(world, row):
        for component in (Animator, AnimationLayer):
            if not world.has(entity, component):
                continue
            playback = world.get(entity, component)
            blended = playback._mix if playback._mixed else ()
            for name in (playback.clip, *blended):
                rig.clip_seconds(name)
            if isinstance(playback, AnimationLayer):
                require(not math.isnan(playback.weight), "AnimationLayer.weight is from 0 to 1, not nan")
        raise EngineError("its clip's time or speed is not finite")
