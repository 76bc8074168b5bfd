"""The work behind `find_path`, `random_walkable` and `is_walk_clear`."""

import math
from itertools import pairwise

import numpy as np

from engine.kernels import V3, Array, FloatRows, kernel, vec

from .navmesh import NavMesh
from .records import flat_distance
from .search import PATH_CORNER, WALKED, begin_search, continue_search, trace_path
from .string_pulling import pull_taut
from .surface import Surface
from .walks import can_walk_straight, walk_part_way

_NO_STEP_LIMIT = 1 << 62
_DECIMALS = 5
"""A path is rounded to so many, which hides the EPSILON by which its ends are pushed into their patches."""
_LEAST_HEIGHT_ERROR = 0.1
"""However low the agents' step, a path may stray this far above or below the ground."""
_ON_SURFACE = 0.01
"""A point counts as being over the surface if it is no farther than this from it, as seen from above."""


def path_between(surface: Surface, start: V3, goal: V3) -> Array | None:
    path = _find_corners(surface, start, goal)
    if path is None:
        return None
    corners = [(x, y, z) for x, y, z in path["point"].tolist()]
    patches = path["patch"].tolist()
    jumps = path["jump"].tolist()
    points = [corners[0]]
    for leg, (leg_start, leg_end) in enumerate(pairwise(corners)):
        if jumps[leg + 1] == WALKED:
            points += _height_corners(surface.navmesh, patches[leg], leg_start, leg_end)
        points.append(leg_end)
    rounded: Array = np.array(points).round(_DECIMALS) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
    return rounded


def _find_corners(surface: Surface, start: V3, goal: V3) -> Array | None:
    """The PATH_CORNERs of a taut path, with both of its ends, or None if there is no way."""
    navmesh = surface.navmesh
    start_patch, start = surface.nearest(start)
    goal_patch, goal = surface.nearest(goal)
    if start_patch < 0 or goal_patch < 0:
        return None
    islands = navmesh.patches["island"]
    if islands[start_patch] != islands[goal_patch] and not surface.has_one_way_links:
        return None

    search = surface.search_for("find_path")
    begin_search(search, goal_patch, goal, start, 1.0)
    continue_search(navmesh, surface.links, search, start_patch, _NO_STEP_LIMIT)
    if search.labels["search_id"][start_patch] != search.progress["search_id"][0]:
        return None

    corner_count = trace_path(navmesh, search, start_patch, start, np.empty(1, PATH_CORNER))
    path = np.empty(1 + corner_count, PATH_CORNER)
    path[0] = (start, WALKED, start_patch)
    trace_path(navmesh, search, start_patch, start, path[1:])
    return path[: pull_taut(navmesh, path)]


def _height_corners(navmesh: NavMesh, patch_index: int, start: V3, end: V3) -> list[V3]:
    """The points to add to a leg, so that it stays within a step of the ground. This is Douglas-Peucker."""
    sample_count = 1 + math.ceil(flat_distance(start, end) / (2 * navmesh.grid.agent_radius))
    samples = np.empty((sample_count, 3))
    tolerance = max(navmesh.grid.step_height, _LEAST_HEIGHT_ERROR)
    if _sample_ground(navmesh, patch_index, start, end, samples) <= tolerance:
        return []

    heights = samples[:, 1]
    chosen = []
    stretches = [(0, sample_count - 1)]
    while stretches:
        first, last = stretches.pop()
        errors = abs(heights[first : last + 1] - np.linspace(heights[first], heights[last], last - first + 1))
        if errors.max() > tolerance:
            worst = first + int(errors.argmax())
            chosen.append(worst)
            stretches += [(first, worst), (worst, last)]
    return [vec.of(samples[index]) for index in sorted(chosen)]


@kernel
def _sample_ground(navmesh: NavMesh, patch_index: int, start: V3, end: V3, samples: FloatRows) -> float:
    """Take even samples along a walk that is clear. Returns how far they stray from the straight line."""
    point = start
    worst_error = 0.0
    vec.store(samples, 0, start)
    for index in range(1, len(samples)):
        next_patch, point = walk_part_way(navmesh, patch_index, point, end, 1 / (len(samples) - index))
        vec.store(samples, index, point)
        if next_patch >= 0:
            patch_index = next_patch
        on_line = vec.lerp(start, end, index / (len(samples) - 1))
        worst_error = max(worst_error, abs(point[1] - on_line[1]))
    return worst_error


def random_place(
    surface: Surface, random: np.random.Generator, near: V3 | None, within: float
) -> Array | None:
    """Draw from the patches by area, in the square around `near`, until a point is in the circle too."""
    patches = surface.navmesh.patches
    indices = surface.patches_in_use()
    center = vec.ZERO
    radius = math.inf
    if near is not None:
        near_patch, center = surface.nearest(near)
        if near_patch < 0:
            return None
        indices = indices[patches["island"][indices] == patches["island"][near_patch]]
        radius = within

    x0 = patches["x0"][indices].clip(center[0] - radius, center[0] + radius)
    x1 = patches["x1"][indices].clip(center[0] - radius, center[0] + radius)
    z0 = patches["z0"][indices].clip(center[2] - radius, center[2] + radius)
    z1 = patches["z1"][indices].clip(center[2] - radius, center[2] + radius)
    running_areas = ((x1 - x0) * (z1 - z0)).cumsum()
    if not running_areas.any():
        return None
    while True:
        area_share, u, v = random.random(3).tolist()
        i = running_areas.searchsorted(area_share * running_areas[-1], "right")
        point = (float(x0[i] + (x1[i] - x0[i]) * u), 0.0, float(z0[i] + (z1[i] - z0[i]) * v))
        if flat_distance(point, center) <= radius:
            _, on_ground = walk_part_way(surface.navmesh, int(indices[i]), point, point, 0.0)
            return np.array(on_ground)


def is_clear_between(surface: Surface, start: V3, end: V3) -> bool:
    start_patch, snapped_start = surface.nearest(start)
    end_patch, snapped_end = surface.nearest(end)
    if start_patch < 0 or end_patch < 0 or flat_distance(end, snapped_end) >= _ON_SURFACE:
        return False
    return can_walk_straight(surface.navmesh, start_patch, snapped_start, snapped_end)
