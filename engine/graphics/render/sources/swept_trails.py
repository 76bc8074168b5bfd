"""The geometry of trails that run between two points, as a sword's does.

A quick swing turns far in one tick, so each edge is a curve through its points, and not a chain of lines.
"""

from typing import NamedTuple

import numpy as np

from engine.assets.geometry import Geometry
from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows, Floats, FloatStacks, IntRows
from engine.ecs.tables import Table
from engine.graphics.components.trails import POINTS
from engine.maths.vec import Array

_STEPS = 6
"""The quads from one point to the next."""
_QUAD = np.array([(0, 1, 2), (1, 3, 2)])
_ENDS_WIDTH = 6
"""Where the base is, and then the tip."""
_AGE = _ENDS_WIDTH
_MIN_SECONDS = 1e-9


class _Rungs(NamedTuple):
    """The lines across the ribbons. Each stretch between two points has `_STEPS + 1` of them."""

    ends: FloatRows
    fading: FloatRows
    """One number, from 0 at the head to 1 at the tail."""


def swept_ribbons(trails: Table, slots: Array, matrices: Array, eye: Array, lag: float) -> Geometry:
    """One geometry for some trails as they were `lag` seconds before the last tick ended.

    It is relative to the eye. `matrices` has the twelve numbers of each entity's drawn matrix.
    """
    points = trails["_points"][slots].reshape(-1, POINTS, 4)
    bases = points[..., :3] - eye
    tips = bases + trails["_spans"][slots].reshape(-1, POINTS, 3)
    knots = np.concatenate([bases, tips, points[..., 3:] - lag], axis=2)
    local_ends = np.stack([trails["base"][slots], trails["tip"][slots]], axis=1)
    heads = local_ends @ matrices[:, :9].reshape(-1, 3, 3) + (matrices[:, None, 9:] - eye)

    ages = knots[..., _AGE]
    seconds = trails["seconds"][slots].clip(_MIN_SECONDS)
    is_laid = trails["_gaps"][slots, None] >> np.arange(POINTS - 1) & 1 == 0
    is_in_time = (ages[:, 1:] > ages[:, :-1].clip(0) + _MIN_SECONDS) & (ages[:, :-1] < seconds[:, None])
    stretches = np.ascontiguousarray(np.argwhere(is_laid & is_in_time), np.int32)
    rung_count = len(stretches) * (_STEPS + 1)
    rungs = _Rungs(np.empty((rung_count, _ENDS_WIDTH)), np.empty((rung_count, 1)))
    _lay_rungs(stretches, knots, np.ascontiguousarray(heads.reshape(-1, _ENDS_WIDTH)), seconds, rungs)

    owners = slots[stretches[:, 0]].repeat(_STEPS + 1)
    start = trails["color"][owners]
    colors = (start + (trails["end_color"][owners] - start) * rungs.fading).clip(0, 1).repeat(2, axis=0)
    first_rungs = np.arange(rung_count).reshape(-1, _STEPS + 1)[:, :-1]
    triangles = (2 * first_rungs.reshape(-1, 1, 1) + _QUAD).reshape(-1, 3)
    vertices = np.nan_to_num(rungs.ends.reshape(-1, 3))
    return Geometry(vertices, triangles, np.zeros_like(vertices), None, colors)


@kernel
def _lay_rungs(
    stretches: IntRows, knots: FloatStacks, heads: FloatRows, seconds: Floats, out: _Rungs
) -> None:
    """Each of `stretches` is a trail and the newer of two of its points. A knot is two ends and an age.

    A stretch is cut short at the ages 0 and `seconds`. The one at the head is bent to meet `heads`, which is
    where the two ends are drawn.
    """
    for index in range(len(stretches)):
        trail = stretches[index, 0]
        point = stretches[index, 1]
        path = knots[trail]
        newest = max(path[point, _AGE], 0.0)
        oldest = min(path[point + 1, _AGE], seconds[trail])
        is_at_head = path[point, _AGE] <= 0.0
        for step in range(_STEPS + 1):
            rung = index * (_STEPS + 1) + step
            age = newest + (oldest - newest) * step / _STEPS
            out.fading[rung, 0] = age / seconds[trail]
            for k in range(_ENDS_WIDTH):
                value = _on_curve(path, point, k, age)
                if is_at_head:
                    value += (heads[trail, k] - _on_curve(path, point, k, 0.0)) * (1 - step / _STEPS)
                out.ends[rung, k] = value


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
