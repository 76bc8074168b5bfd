"""The answers to a game's questions about the surface."""

import math
from itertools import pairwise

import numpy as np

from engine.compiler.runtime import kernel
from engine.compiler.runtime.arrays import FloatRows
from engine.features.navigation.solver.ground import Ground, flat_distance, follow, sees
from engine.features.navigation.solver.search import advance, begin, tighten, trace
from engine.features.navigation.solver.surface import Surface
from engine.maths import vec
from engine.maths.vec import V3, Array

_NO_LIMIT = 1 << 62
_ON_IT = 0.01


def path_between(surface: Surface, start: V3, goal: V3) -> Array | None:
    ground, (first, source), (last, sink) = surface.ground, surface.nearest(start), surface.nearest(goal)
    islands, search = ground.patches["island"], surface.search("find_path")
    if min(first, last) < 0 or (islands[first] != islands[last] and not surface.has_one_way):
        return None
    begin(search, last, sink, source, 1.0)
    advance(ground, surface.links, search, first, _NO_LIMIT)
    if search.labels["search"][first] != search.progress["search"][0]:
        return None
    path = np.empty((1 + trace(ground, search, first, source, np.empty((1, 5))), 5))
    path[0] = *source, 0, first
    trace(ground, search, first, source, path[1:])
    corners, points = path[: tighten(ground, path)].tolist(), [source]
    for (*here, _, patch), (*there, leap, _) in pairwise(corners):
        points += [] if leap else _rises(ground, int(patch), tuple(here), tuple(there))
        points.append(tuple(there))
    return np.array(points).round(5) + 0.0  # type: ignore[no-any-return]


def _rises(ground: Ground, patch: int, start: V3, end: V3) -> list[V3]:
    """The points of a leg at which its height strays most."""
    points = np.empty((1 + math.ceil(flat_distance(start, end) / (2 * ground.grid.radius)), 3))
    allowed, kept, spans = max(ground.grid.step, 0.1), [], [(0, len(points) - 1)]
    for low, high in spans if _sample(ground, patch, start, end, points) > allowed else ():
        gaps = abs(points[low : high + 1, 1] - np.linspace(points[low, 1], points[high, 1], high - low + 1))
        if gaps.max() > allowed:
            kept.append(worst := low + int(gaps.argmax()))
            spans += (low, worst), (worst, high)
    return [vec.of(points[i]) for i in sorted(kept)]


@kernel
def _sample(ground: Ground, patch: int, start: V3, end: V3, out: FloatRows) -> float:
    """Evenly, along a walk that is clear. Returns how far the ground strays from the straight line."""
    point, worst = start, 0.0
    vec.store(out, 0, start)
    for i in range(1, len(out)):
        beyond, point = follow(ground, patch, point, end, 1 / (len(out) - i))
        vec.store(out, i, point)
        patch = patch if beyond < 0 else beyond
        worst = max(worst, abs(point[1] - vec.lerp(start, end, i / (len(out) - 1))[1]))
    return worst


def random_place(
    surface: Surface, random: np.random.Generator, near: V3 | None, within: float
) -> Array | None:
    numbers, centre, reach = surface.living(), vec.ZERO, math.inf
    if near:
        (own, centre), islands, reach = surface.nearest(near), surface.ground.patches["island"], within
        numbers = numbers[(islands[numbers] == islands[own]) & (own >= 0)]
    x0, x1, z0, z1 = (
        surface.ground.patches[name][numbers].clip(middle - reach, middle + reach)
        for name, middle in (("x0", centre[0]), ("x1", centre[0]), ("z0", centre[2]), ("z1", centre[2]))
    )
    total = ((x1 - x0) * (z1 - z0)).cumsum()
    while total.any():
        pick, u, v = random.random(3).tolist()
        i = total.searchsorted(pick * total[-1], "right")
        point = float(x0[i] + (x1[i] - x0[i]) * u), 0.0, float(z0[i] + (z1[i] - z0[i]) * v)
        if flat_distance(point, centre) <= reach:
            return np.array(follow(surface.ground, int(numbers[i]), point, point, 0.0)[1])
    return None


def is_clear(surface: Surface, start: V3, end: V3) -> bool:
    (first, source), (last, sink) = surface.nearest(start), surface.nearest(end)
    is_on_it = min(first, last) >= 0 and flat_distance(end, sink) < _ON_IT
    return is_on_it and sees(surface.ground, first, source, sink, False)
