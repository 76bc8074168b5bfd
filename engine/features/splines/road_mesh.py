"""The triangles of a road, in its Spline's frame."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine import Geometry
from engine.kernels import Array
from engine.plugin import merge_geometries

from .curve import Curve
from .ground import OFF_GROUND, Ground, depths_under, up_of
from .stretches import CurveRange, runs_of, sections_of, stretches_of

_STEP = 1.0
"""The most metres from one row of vertices to the next. A narrow or a short road has less."""
_LEAST_STEP = 0.1
_LEAST_SECTIONS = 64
_MOST_LANES = 32
_PROBES = 3
"""The ground is probed so many times in each step, along the road and across it."""
_DECK_DEPTH = 0.06
"""How thick a bridge is, as a share of the road's width."""


class RoadShape(NamedTuple):
    """What of a Road decides its triangles."""

    width: float
    tile: float
    ground: str
    gaps: Sequence[tuple[float, float]]


class RoadMesh(NamedTuple):
    surface: Geometry | None
    decks: Geometry | None
    """The sides and the underside of whatever is off the ground."""


def road_mesh(curve: Curve, shape: RoadShape, grounds: Sequence[Ground]) -> RoadMesh:
    surfaces = []
    decks = []
    for stretch in stretches_of(curve, shape.gaps):
        step = max(min(_STEP, shape.width / 2, curve.length / _LEAST_SECTIONS), _LEAST_STEP)
        metres, middles, rights = sections_of(curve, stretch, step)
        lanes = min(math.ceil(shape.width / step), _MOST_LANES)
        follows = shape.ground == "follow" and len(grounds) > 0
        across = np.arange(lanes + 1) / lanes if follows else np.array([0.0, 1.0])
        grid = middles[:, None] + rights[:, None] * ((across - 0.5) * shape.width)[:, None]
        if follows:
            depths = depths_under(grounds, grid)
            grid += np.where(np.isinf(depths), 0, depths)[..., None] * up_of(grounds)
        if grounds:
            probes_across = _PROBES if follows else _PROBES * lanes
            grid += _lifts(grid, grounds, probes_across, stretch.is_loop)[..., None] * up_of(grounds)
        if stretch.is_loop:
            grid[-1] = grid[0]

        u, v = np.broadcast_arrays(across, _repeats(metres, stretch, shape.tile)[:, None])
        surfaces.append(_sheet(grid, np.column_stack([u.ravel(), v.ravel()])))
        is_raised = depths_under(grounds, grid).min(axis=1) < -OFF_GROUND
        is_raised[1:] |= is_raised[:-1].copy()  # A deck reaches the ground at each end.
        is_raised[:-1] |= is_raised[1:].copy()
        for run in runs_of(is_raised):
            is_ring = stretch.is_loop and bool(is_raised.all())
            decks += _deck(grid[run], shape.width * _DECK_DEPTH, has_ends=not is_ring)
    return RoadMesh(_merged(surfaces), _merged(decks))


def _merged(geometries: list[Geometry]) -> Geometry | None:
    return merge_geometries(geometries) if geometries else None


def _repeats(metres: Array, stretch: CurveRange, tile: float) -> Array:
    """V runs against the road, so a picture stands upright for a driver. A loop has a whole number."""
    if stretch.is_loop:
        tile = stretch.end / max(round(stretch.end / tile), 1)
    return -metres / tile


def _lifts(grid: Array, grounds: Sequence[Ground], probes_across: int, is_loop: bool) -> Array:
    """How far each vertex must rise, so that no ridge of the ground shows between it and its neighbours."""
    back_left = grid[:-1, :-1, None]
    back_right = grid[:-1, 1:, None]
    front_left = grid[1:, :-1, None]
    front_right = grid[1:, 1:, None]
    u = (np.arange(probes_across + 1) / probes_across)[:, None]
    deepest = np.zeros((len(grid) - 1, grid.shape[1] - 1))
    for probe in range(_PROBES + 1):
        v = probe / _PROBES
        near_triangle = back_left + (back_right - back_left) * u + (front_left - back_left) * v
        far_triangle = (
            front_right + (front_left - front_right) * (1 - u) + (back_right - front_right) * (1 - v)
        )
        probes = np.where(u + v <= 1, near_triangle, far_triangle)
        deepest = np.maximum(deepest, depths_under(grounds, probes).max(axis=2))

    padded = np.pad(deepest, 1)
    if is_loop:
        padded[0] = padded[-2]
        padded[-1] = padded[1]
    lifts: Array = np.max([padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]], axis=0)
    return lifts


def _sheet(grid: Array, uvs: Array | None = None) -> Geometry:
    """It faces up if its rows run ahead and its columns to the right."""
    corners = np.arange(grid.shape[0] * grid.shape[1]).reshape(grid.shape[:2])
    back_left = corners[:-1, :-1]
    back_right = corners[:-1, 1:]
    front_left = corners[1:, :-1]
    front_right = corners[1:, 1:]
    triangles = np.dstack([back_left, back_right, front_left, back_right, front_right, front_left])
    return Geometry(
        grid.reshape(-1, 3), triangles.reshape(-1, 3), uvs=None if uvs is None else uvs.reshape(-1, 2)
    )


def _deck(grid: Array, depth: float, *, has_ends: bool) -> list[Geometry]:
    left = grid[:, 0]
    right = grid[:, -1]
    drop = np.array([0, depth, 0])
    edges = [(left - drop, left), (right, right - drop), (right - drop, left - drop)]
    sheets = [_sheet(np.stack(pair, axis=1)) for pair in edges]
    if has_ends:
        sheets += [_sheet(np.array([grid[0] - drop, grid[0]])), _sheet(np.array([grid[-1], grid[-1] - drop]))]
    return sheets
