"""Questions about the walkable surface. A place up to about 2 m off it counts as its nearest point."""

import math
from itertools import pairwise

import numpy as np

from engine.errors import require
from engine.maths import vec
from engine.maths.vec import V3, Array, Vector
from engine.navigation.baking import Navigator, surface_of
from engine.navigation.ground import flat_distance, follow, sees
from engine.navigation.search import advance, begin, tighten, trace
from engine.navigation.surface import Surface
from engine.plugin import service
from engine.transform.world import World

_NO_LIMIT = 1 << 62
_ON_IT = 0.01


def find_path(world: World, start: Vector, goal: Vector) -> Array | None:
    """The corners of a taut path from start to goal, as an array of shape (N, 3), or None if there is no way.

    There are corners too where the ground rises or falls by more than a step from the straight line.
    """
    ends, surface = (_place(start, "start"), _place(goal, "goal")), surface_of(world)
    ground, ((first, source), (last, sink)) = surface.ground, map(surface.nearest, ends)
    islands = ground.patches["island"]
    if min(first, last) < 0 or (islands[first] != islands[last] and not surface.has_one_way):
        return None
    search = service(world, Navigator).search("find_path", surface)
    begin(search, last, sink, source)
    advance(ground, surface.links, search, first, _NO_LIMIT)
    if search.labels["search"][first] != search.progress["search"][0]:
        return None
    path = np.empty((1 + trace(ground, search, first, source, np.empty((1, 5))), 5))
    path[0] = *source, 0, first
    trace(ground, search, first, source, path[1:])
    corners, points = path[: tighten(ground, path)].tolist(), [source]
    for (*here, _, patch), (*there, leap, _) in pairwise(corners):
        points += [
            *([] if leap else _between(surface, int(patch), vec.of(here), vec.of(there))),
            vec.of(there),
        ]
    return np.array(points).round(5) + 0.0


def _place(given: Vector, what: str) -> V3:
    point = vec.of(given, what)
    require(vec.length(point) < 1e12, f"{what} must be finite, not {point}")
    return point


def _between(surface: Surface, patch: int, start: V3, end: V3) -> list[V3]:
    """The points of a leg at which its height strays most."""
    count = math.ceil(flat_distance(start, end) / (2 * surface.bake.radius))
    points, kept, spans = [start], [], [(0, count)]
    for left in range(count, 0, -1):
        beyond, point = follow(surface.ground, patch, points[-1], end, 1 / left)
        patch = patch if beyond < 0 else beyond
        points.append(point)
    heights = np.array(points)[:, 1]
    for low, high in spans:
        gaps = abs(heights[low : high + 1] - np.linspace(heights[low], heights[high], high - low + 1))
        if gaps.max() > max(surface.bake.step_height, 0.1):
            kept.append(worst := low + int(gaps.argmax()))
            spans += (low, worst), (worst, high)
    return [points[i] for i in sorted(kept)]


def nearest_walkable(world: World, point: Vector, within: float = math.inf) -> Array | None:
    """The nearest place where an agent can stand, if there is one `within` so far. It prefers a floor below."""
    require(within >= 0, f"within must be 0 or more, not {within}")
    patch, place = surface_of(world).nearest(_place(point, "point"), float(within) + 1e-5)
    return None if patch < 0 else np.array(place)


def random_walkable(world: World, near: Vector | None = None, within: float = math.inf) -> Array | None:
    """Any place where an agent can stand, drawn evenly with `world.random`, or None if there is none.

    Given `near`, it is one that can be walked to from there and back, `within` so far as seen from above.
    """
    require(within > 0, f"within must be above 0, not {within}")
    surface = surface_of(world)
    numbers, centre, reach = surface.living(), vec.ZERO, math.inf
    if near is not None:
        (own, centre), islands, reach = (
            surface.nearest(_place(near, "near")),
            surface.ground.patches["island"],
            within,
        )
        numbers = numbers[(islands[numbers] == islands[own]) & (own >= 0)]
    patches = surface.ground.patches[numbers]
    x0, x1, z0, z1 = (
        patches[name].clip(middle - reach, middle + reach)
        for name, middle in (("x0", centre[0]), ("x1", centre[0]), ("z0", centre[2]), ("z1", centre[2]))
    )
    total = ((x1 - x0) * (z1 - z0)).cumsum()
    while total.any():
        pick, u, v = world.random.random(3).tolist()
        i = total.searchsorted(pick * total[-1], "right")
        point = float(x0[i] + (x1[i] - x0[i]) * u), 0.0, float(z0[i] + (z1[i] - z0[i]) * v)
        if flat_distance(point, centre) <= reach:
            return np.array(follow(surface.ground, int(numbers[i]), point, point, 0.0)[1])
    return None


def is_walk_clear(world: World, start: Vector, end: Vector) -> bool:
    """Whether an agent can go straight from one place to the other. Here, `end` must be on the surface or above it."""
    goal, surface = _place(end, "end"), surface_of(world)
    (first, source), (last, sink) = surface.nearest(_place(start, "start")), surface.nearest(goal)
    return (
        min(first, last) >= 0
        and flat_distance(goal, sink) < _ON_IT
        and sees(surface.ground, first, source, sink, False)
    )
