"""The source of draws for Trail components. Those between two points are in `swept_trails.py`."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.assets.material import Material
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, Ints, Longs
from engine.ecs.extensions import timing
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import Table, members, table_of
from engine.graphics.components.trails import POINTS, LaidTrails, Trail, laid_trails
from engine.graphics.render.sources.draw_list import DrawList
from engine.graphics.render.sources.draws import Draws
from engine.graphics.render.sources.mesh_arguments import ShownModels
from engine.graphics.render.sources.queued import QueuedInstances
from engine.graphics.render.sources.swept_trails import swept_ribbons
from engine.graphics.render.sources.volumes import CAMERA
from engine.maths import vec
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array

_STRIP = (np.arange(POINTS - 1)[:, None] * 2 + (0, 1, 2, 1, 3, 2)).reshape(-1, 3)
"""The triangles of one ribbon, which has two vertices at each point, and two triangles between points."""
_NOT_BEGUN = -1
"""The look of a trail that has had no tick."""


class _LookColumns(NamedTuple):
    alpha: Ints
    base: FloatRows
    tip: FloatRows


def draw_trails(draw_list: DrawList, queue: list[QueuedInstances]) -> None:
    world = draw_list.world
    if not draw_list.volumes.camera_sees(0):
        return
    draws = Draws(draw_list, queue, ShownModels(), CAMERA, CAMERA)
    trails, _, rows, slots = members(world, Trail)
    lag = (1 - timing(world).alpha) / timing(world).rate
    laid = laid_trails(world, trails, slots)
    if not _any_shows(slots, laid.points, laid.gaps, trails["seconds"], lag):
        return
    looks = np.empty_like(slots)
    _find_looks(slots, trails.columns_as(_LookColumns), laid.jumps, looks)
    all_matrices = table_of(world, Transform)["drawn"]
    for look in sorted(set(looks.tolist()) - {_NOT_BEGUN}):
        alpha, is_swept = divmod(look, 2)
        chosen = looks == look
        shape = swept_ribbons if is_swept else _ribbons
        ribbons = shape(trails, laid, slots[chosen], all_matrices.take(rows[chosen], axis=0), draws.eye, lag)
        if len(ribbons.indices):
            draws.geometries(
                [ribbons], pose_matrix(draws.eye), _material(trails.pools["alpha"].values[alpha])
            )


@kernel
def _find_looks(slots: Ints, trails: _LookColumns, jumps: Longs, looks: Ints) -> None:
    """Trails of one look share a geometry. It is twice the index of `alpha`, plus 1 if they are swept."""
    for i, slot in enumerate(slots):
        is_swept = vec.load(trails.base, slot) != vec.load(trails.tip, slot)
        looks[i] = 2 * trails.alpha[slot] + int(is_swept) if jumps[slot] >= 0 else _NOT_BEGUN


@kernel
def _any_shows(slots: Ints, points: FloatRows, gaps: Longs, seconds: Floats, lag: float) -> bool:
    """Whether any trail has laid a stretch that has yet to fade. A sword's mostly has not."""
    for slot in slots:
        for point in range(POINTS - 1):
            age = points[slot, 4 * point + 3] - lag
            if gaps[slot] >> point & 1 == 0 and not age > max(seconds[slot], 1e-9):
                return True
    return False


@cache
def _material(alpha: Literal["blend", "add"]) -> Material:
    return Material(unlit=True, double_sided=True, alpha=alpha)


def _ribbons(
    trails: Table, laid: LaidTrails, slots: Array, matrices: Array, eye: Array, lag: float
) -> Geometry:
    """One geometry for some trails as they were `lag` seconds before the last tick ended.

    It faces the eye, and is relative to it. `matrices` has the twelve numbers of each entity's drawn matrix.
    The arrays here are shaped (trails, points, numbers).
    """
    heads = (
        np.einsum("ni,nij->nj", trails["base"][slots], matrices[:, :9].reshape(-1, 3, 3)) + matrices[:, 9:]
    )
    points = laid.points[slots].reshape(-1, POINTS, 4)
    ages = points[..., 3:] - lag
    # The first point is at the head, and so is any that the frame has yet to reach.
    is_behind_head = (ages > 0) & (np.arange(POINTS) > 0)[:, None]
    positions = np.where(is_behind_head, points[..., :3], heads[:, None]) - eye
    # This runs from 0 at the head to 1 at the tail.
    fading = (ages / trails["seconds"][slots, None, None].clip(1e-9)).clip(0)

    # A point that is too old is drawn back along its segment, so that the tail ends exactly at its age.
    newer_positions = _newer(positions)
    newer_fading = _newer(fading)
    share_shown = ((1 - newer_fading) / (fading - newer_fading).clip(1e-9)).clip(0, 1)
    positions = np.where(fading > 1, newer_positions + (positions - newer_positions) * share_shown, positions)
    fading = fading.clip(0, 1)
    is_shown = newer_fading < 1

    sideways = np.cross(np.gradient(positions, axis=1), positions)
    sideways *= is_shown / np.linalg.norm(sideways, axis=2, keepdims=True).clip(1e-30)
    to_edge = sideways * _faded(trails, "width", slots, fading) / 2
    vertices = np.stack([positions - to_edge, positions + to_edge], axis=2).reshape(-1, 3)
    colors = _faded(trails, "color", slots, fading).clip(0, 1).repeat(2, axis=1).reshape(-1, 4)
    all_triangles = _STRIP + 2 * POINTS * np.arange(len(slots))[:, None, None]
    is_laid = laid.gaps[slots, None] >> np.arange(POINTS - 1) & 1 == 0
    triangles = all_triangles[(is_shown[:, 1:, 0] & is_laid).repeat(2, axis=1)]
    return Geometry(np.nan_to_num(vertices), triangles, np.zeros_like(vertices), None, colors)


def _newer(values: Array) -> Array:
    """For each point, the value of the one before it. The head has its own."""
    return np.concatenate([values[:, :1], values[:, :-1]], axis=1)


def _faded(trails: Table, field: str, slots: Array, fading: Array) -> Array:
    """At each point, a value between a field and its `end_` field."""
    start = trails[field][slots].reshape(len(slots), 1, -1)
    end = trails[f"end_{field}"][slots].reshape(len(slots), 1, -1)
    values: Array = start + (end - start) * fading
    return values
