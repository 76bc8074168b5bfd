"""For kernels: moving a probe out of whatever it starts in, and away from what it touches."""

import math
from typing import NamedTuple

from engine.maths import vec
from engine.maths.vec import V3, Array
from engine.tools.baking.triangles import (
    MISSED,
    TriangleTree,
    is_back,
    nearest_hit,
    normal_facing,
    ray_direction,
)

_SURVEY_RAYS = 48
_MOST_BACKS = 0.25
"""A probe that sees more than this share of backs of triangles is inside something."""
_MOST_CRAMPED = 0.85
"""One is in a crevice if more than this share of its rays meet a back, or end within _CLEARANCE."""
_CLEARANCE = 0.2
"""How far a probe keeps from a surface, in cells."""
_SEARCH_STEP = 0.33
_SEARCH_STEPS = 2
"""To find open air, a probe tries so many steps of so many cells, each way along each axis."""
_OFF_SHEETS = (1.3e-4, 1.7e-4, 1.1e-4)
"""Exactly on a sheet, a probe would see both its sides."""


class _Survey(NamedTuple):
    is_open: bool
    way_clear: V3
    """The move that would take it clear of the nearest surface. It is zero if there is no need."""


def move_into_open(tree: TriangleTree, positions: Array, probe: int, spacing: float, stack: Array) -> bool:
    """Returns whether it found open air."""
    home = vec.add(vec.load(positions, probe), _OFF_SHEETS)
    clearance = _CLEARANCE * spacing
    for attempt in range(1 + 6 * _SEARCH_STEPS):
        position = vec.add(home, vec.scale(_search_offset(attempt), spacing))
        survey = _survey(tree, position, probe, clearance, stack)
        if not survey.is_open:
            continue
        for _ in range(3):  # In a corner, it has three surfaces to leave.
            move = vec.length(survey.way_clear)
            if move == 0.0:
                break
            _, room = nearest_hit(tree, position, vec.normalize(survey.way_clear), stack)
            position = vec.add(position, vec.scale(survey.way_clear, min(room / (2 * move), 1.0)))
            survey = _survey(tree, position, probe, clearance, stack)
        vec.store(positions, probe, position)
        return True
    return False


def _search_offset(attempt: int) -> V3:
    """The first is none. At each distance, upward comes first, since floors need probes most."""
    distance = (attempt + 5) // 6 * _SEARCH_STEP
    way = (attempt + 5) % 6
    if way >= 3:
        distance = -distance
    axis = (way + 1) % 3
    return distance * (axis == 0), distance * (axis == 1), distance * (axis == 2)


def _survey(tree: TriangleTree, position: V3, probe: int, clearance: float, stack: Array) -> _Survey:
    backs = 0
    cramped = 0
    to_nearest = math.inf
    way_clear = vec.ZERO
    for ray in range(_SURVEY_RAYS):
        direction = ray_direction(probe, ray, _SURVEY_RAYS)
        index, distance = nearest_hit(tree, position, direction, stack)
        if index == MISSED:
            continue
        meets_back = is_back(tree, index, direction)
        backs += meets_back
        cramped += meets_back or distance < clearance
        if backs > _MOST_BACKS * _SURVEY_RAYS or cramped > _MOST_CRAMPED * _SURVEY_RAYS:
            return _Survey(False, vec.ZERO)
        if distance < min(to_nearest, clearance / 2):
            to_nearest = distance
            normal = normal_facing(tree, index, direction)
            way_clear = vec.scale(normal, clearance + distance * vec.dot(normal, direction))
    return _Survey(True, way_clear)
