"""The geometry of trails that run between two points, as a sword's does.

A quick swing turns far in one tick, so each edge is a curve through its points, and not a chain of lines.
"""

import math
from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, IntRows, Ints, Longs, SingleRows
from engine.ecs.tables import Table
from engine.graphics.components.trails import POINTS, LaidTrails
from engine.maths import affine, vec
from engine.maths.vec import V3, Array

_STEPS = 6
"""The quads from one point to the next."""
_VERTICES = 2 * (_STEPS + 1)
"""Those of one stretch between two points. They are the ends of its rungs, the lines across the ribbon."""
_TRIANGLES = 2 * _STEPS
_AGE = 6
"""A point of a path is where the base is, where the tip is, and then its age."""
_MIN_SECONDS = 1e-9


class _SweptColumns(NamedTuple):
    """Those of Trail."""

    seconds: Floats
    base: FloatRows
    tip: FloatRows
    color: SingleRows
    end_color: SingleRows
    points: FloatRows
    spans: FloatRows
    gaps: Longs


class _Ribbons(NamedTuple):
    """The arrays to fill, with room for every stretch."""

    positions: SingleRows
    colors: SingleRows
    triangles: IntRows


def swept_ribbons(
    trails: Table, laid: LaidTrails, slots: Array, matrices: Array, eye: Array, lag: float
) -> Geometry:
    """One geometry for some trails as they were `lag` seconds before the last tick ended.

    It is relative to the eye. `matrices` has the twelve numbers of each entity's drawn matrix.
    """
    most = len(slots) * (POINTS - 1)
    out = _Ribbons(
        positions=np.empty((most * _VERTICES, 3), np.float32),
        colors=np.empty((most * _VERTICES, 4), np.float32),
        triangles=np.empty((most * _TRIANGLES, 3), np.int32),
    )
    path = np.empty((POINTS, _AGE + 1))
    columns = trails.columns_as(_SweptColumns)._replace(points=laid.points, spans=laid.spans, gaps=laid.gaps)
    count = _lay_stretches(slots, columns, matrices, vec.of(eye), lag, path, out)
    positions = out.positions[: count * _VERTICES]
    normals = np.zeros(positions.shape, np.float32)
    return Geometry(
        positions, out.triangles[: count * _TRIANGLES], normals, None, out.colors[: len(positions)]
    )


@kernel
def _lay_stretches(
    slots: Ints,
    trails: _SweptColumns,
    matrices: FloatRows,
    eye: V3,
    lag: float,
    path: FloatRows,
    out: _Ribbons,
) -> int:
    """Write each stretch that shows, and return how many there are. `path` is working space."""
    count = 0
    for i, slot in enumerate(slots):
        _load_path(trails, slot, eye, lag, path)
        matrix = affine.load(matrices, i)
        base = vec.sub(affine.transform_point(matrix, vec.load(trails.base, slot)), eye)
        tip = vec.sub(affine.transform_point(matrix, vec.load(trails.tip, slot)), eye)
        seconds = max(trails.seconds[slot], _MIN_SECONDS)
        for point in range(POINTS - 1):
            age = path[point, _AGE]
            is_in_time = path[point + 1, _AGE] > max(age, 0.0) + _MIN_SECONDS and age < seconds
            if is_in_time and trails.gaps[slot] >> point & 1 == 0:
                _lay_rungs(trails, slot, path, point, (base, tip), count * _VERTICES, out)
                _join_rungs(count, out.triangles)
                count += 1
    return count


def _load_path(trails: _SweptColumns, slot: int, eye: V3, lag: float, path: Array) -> None:
    for point in range(POINTS):
        for k, eye_coordinate in enumerate(eye):
            path[point, k] = trails.points[slot, 4 * point + k] - eye_coordinate
            path[point, 3 + k] = path[point, k] + trails.spans[slot, 3 * point + k]
        path[point, _AGE] = trails.points[slot, 4 * point + 3] - lag


def _lay_rungs(
    trails: _SweptColumns, slot: int, path: Array, point: int, head: tuple[V3, V3], first: int, out: _Ribbons
) -> None:
    """Write the vertices from a point to the next, starting at `first`.

    A stretch is cut short at the ages 0 and `seconds`. The newest is bent to meet `head`, which is where the
    base and the tip are drawn.
    """
    seconds = max(trails.seconds[slot], _MIN_SECONDS)
    newest = max(path[point, _AGE], 0.0)
    oldest = min(path[point + 1, _AGE], seconds)
    is_at_head = path[point, _AGE] <= 0.0
    for step in range(_STEPS + 1):
        age = newest + (oldest - newest) * step / _STEPS
        for edge, drawn in enumerate(head):
            vertex = first + 2 * step + edge
            for k, drawn_coordinate in enumerate(drawn):
                value = _on_curve(path, point, 3 * edge + k, age)
                if is_at_head:
                    value += (drawn_coordinate - _on_curve(path, point, 3 * edge + k, 0.0)) * (
                        1 - step / _STEPS
                    )
                out.positions[vertex, k] = 0.0 if math.isnan(value) else value
            for k in range(4):
                start = trails.color[slot, k]
                channel = start + (trails.end_color[slot, k] - start) * (age / seconds)
                out.colors[vertex, k] = min(max(channel, 0.0), 1.0)


def _join_rungs(stretch: int, triangles: Array) -> None:
    for step in range(_STEPS):
        vertex = stretch * _VERTICES + 2 * step
        triangle = stretch * _TRIANGLES + 2 * step
        for k, corner in enumerate((0, 1, 2)):
            triangles[triangle, k] = vertex + corner
        for k, corner in enumerate((1, 3, 2)):
            triangles[triangle + 1, k] = vertex + corner


def _on_curve(path: Array, point: int, k: int, age: float) -> float:
    """One coordinate between a point and the next: a blend of the parabolas through their neighbours."""
    length = path[point + 1, _AGE] - path[point, _AGE]
    since = age - path[point, _AGE]
    share = since / length
    has_newer = _has_bend(path, point)
    has_older = _has_bend(path, point + 1)
    newer_bend = _bend(path, point, k) if has_newer else 0.0
    older_bend = _bend(path, point + 1, k) if has_older else newer_bend
    if not has_newer:
        newer_bend = older_bend
    bend = newer_bend + (older_bend - newer_bend) * share
    value: float = (
        path[point, k] + (path[point + 1, k] - path[point, k]) * share + bend * since * (since - length)
    )
    return value


def _has_bend(path: Array, point: int) -> bool:
    """Whether a point has a neighbour on each side. After a teleport, the older ones all have one age."""
    if point == 0 or point == POINTS - 1:
        return False
    shortest: float = min(
        path[point, _AGE] - path[point - 1, _AGE], path[point + 1, _AGE] - path[point, _AGE]
    )
    return shortest > _MIN_SECONDS


def _bend(path: Array, point: int, k: int) -> float:
    """The leading coefficient of the parabola through a point and its two neighbours."""
    before = (path[point, k] - path[point - 1, k]) / (path[point, _AGE] - path[point - 1, _AGE])
    after = (path[point + 1, k] - path[point, k]) / (path[point + 1, _AGE] - path[point, _AGE])
    bend: float = (after - before) / (path[point + 1, _AGE] - path[point - 1, _AGE])
    return bend
