"""The world's animated entities, in groups that share a rig, and their columns as kernels take them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine.ecs.base_world import column_table, internals
from engine.ecs.tables import Table
from engine.ecs.world import World
from engine.errors import EngineError
from engine.features.animation.animator import AnimationLayer, Animator
from engine.features.animation.keys import key_of
from engine.features.animation.rig import Rig, rig_of
from engine.features.animation.tracks import MIXED, Playing
from engine.graphics.components.mesh import Mesh
from engine.maths.vec import Array
from engine.plugin import describe


class RigBatch(NamedTuple):
    """Entities with one rig. `among` are their places in the rows that were asked about."""

    rig: Rig
    rows: Array
    among: Array


def rig_batches(world: World, rows: Array) -> Iterator[RigBatch]:
    """For rows that each have a Mesh, with an Animator or without."""
    meshes, animators = column_table(world, Mesh), column_table(world, Animator)
    models, files = meshes["model"][meshes.slots_of(rows)], animators["clip_files"][animators.slots_of(rows)]
    for among in alike(models * np.int64(len(animators.pools["clip_files"].values)) + files):
        model, clips = (
            meshes.pools["model"].values[models[among[0]]],
            animators.pools["clip_files"].values[files[among[0]]],
        )
        with blaming(world, rows[among[0]]):
            rig = rig_of(model, clips)
        yield RigBatch(rig, rows[among], among)


def alike(codes: Array) -> list[Array]:
    """The indices of each distinct code."""
    if not len(codes) or codes.min() == codes.max():
        return [np.arange(len(codes))] if len(codes) else []
    order = (codes.astype(np.uint16) if codes.max() < 1 << 16 else codes).argsort(kind="stable")
    return np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)


def per_value(table: Table, field: str, slots: Array) -> Iterator[tuple[Any, Array]]:
    """Each value of a pooled field but its default, with the indices of the slots that have it."""
    pool = table.pools[field]
    codes = table[field][slots] if len(pool.values) > 1 else slots[:0]
    return ((pool.values[codes[each[0]]], each) for each in alike(codes) if codes[each[0]])


@contextmanager
def blaming(world: World, row: int) -> Iterator[None]:
    try:
        yield
    except EngineError as error:
        raise EngineError(f"{describe(world, entity_at(world, row))}: {error}") from None


def entity_at(world: World, row: int) -> int:
    return internals(world).store.rows.ids.item(row)  # type: ignore[no-any-return]


def playing_of(table: Table) -> Playing:
    columns = (table[name if name in Animator.__columns__ else f"_{name}"] for name in Playing._fields[:-3])
    clips, left, mixes = (tuple(table.pools[name].values) for name in ("clip", "_left", "_mix"))
    return Playing(*[*columns, _keys(clips), _keys(left), _mix_keys(mixes)])


def refuse(world: World, rig: Rig, row: int) -> None:
    """Say why a kernel could not play this row."""
    entity = entity_at(world, row)
    with blaming(world, row):
        for each in [world.get(entity, cls) for cls in (Animator, AnimationLayer) if world.has(entity, cls)]:
            for name in (each.clip, *(each._mix if each._mixed else ())):
                rig.seconds(name)
        raise EngineError("its clip's time or speed is not finite")


@lru_cache(maxsize=16)
def _keys(names: tuple[str, ...]) -> Array:
    return np.array([*map(key_of, names)])


@lru_cache(maxsize=16)
def _mix_keys(mixes: tuple[tuple[str, ...], ...]) -> Array:
    return np.array([[*map(key_of, names), *[0.0] * MIXED][:MIXED] for names in mixes])
