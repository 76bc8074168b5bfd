"""The shapes of `colony`: ants, their acid, a pile of food and a nest. All are made of small gems."""

import math

import numpy as np

from engine import Geometry, Vec3, maths

TEAM_COLORS = ("#38a8ff", "#ff5030")
_DARK_COLORS = ("#1c50b0", "#a01c14")
_ACID_COLORS = ("#c8f8ff", "#ffe070")
_CRUMB = "#c8ff60"

_GEM_POINTS = np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)], float)
_GEM_FACES = np.array(
    [(0, 2, 4), (4, 2, 1), (1, 2, 5), (5, 2, 0), (4, 3, 0), (1, 3, 4), (5, 3, 1), (0, 3, 5)]
)


class _Sculpture:
    """Triangles that are added a part at a time."""

    def __init__(self) -> None:
        self._corners: list[Vec3] = []
        self._colors: list[str] = []

    def gem(self, centre: Vec3, radii: Vec3 | float, color: str) -> None:
        self._add((_GEM_POINTS * radii + centre)[_GEM_FACES].reshape(-1, 3), color)

    def spikes(self, root: Vec3, tip: Vec3, color: str) -> None:
        """A thin triangle that faces up, and its mirror image."""
        right = np.array([np.add(root, (0, 0, 0.045)), tip, np.add(root, (0, 0, -0.045))])
        self._add(right, color)
        self._add(right[::-1] * (-1, 1, 1), color)

    def finished(self) -> Geometry:
        return Geometry(np.vstack(self._corners), colors=self._colors)

    def _add(self, corners: Vec3, color: str) -> None:
        self._corners.append(corners)
        self._colors += [color] * len(corners)


def _ant(team: int, head: float, belly: float, belly_color: str, *, is_laden: bool = False) -> Geometry:
    dark = _DARK_COLORS[team]
    ant = _Sculpture()
    ant.gem((0, 0.2, -0.12 - head), (head, head * 0.8, head * 1.2), TEAM_COLORS[team])
    ant.gem((0, 0.18, -0.02), (0.08, 0.08, 0.18), dark)
    ant.gem((0, 0.22, 0.06 + belly * 1.4), (belly, belly, belly * 1.6), belly_color)
    for sweep in (-0.34, 0.0, 0.36):
        ant.spikes((0, 0.2, sweep * 0.15), (0.4, 0.02, sweep), dark)
    if is_laden:
        ant.gem((0, 0.42, -0.36), 0.2, _CRUMB)
    return ant.finished()


def _castes(team: int) -> tuple[Geometry, Geometry, Geometry]:
    """A worker, a soldier with a large head, and a spitter that is swollen with acid."""
    color = TEAM_COLORS[team]
    return (
        _ant(team, 0.11, 0.15, color),
        _ant(team, 0.27, 0.19, color),
        _ant(team, 0.11, 0.26, _ACID_COLORS[team]),
    )


def _drop(color: str) -> Geometry:
    drop = _Sculpture()
    drop.gem((0, 0, 0), 0.6, color)
    return drop.finished()


def _heap(count: int, grain: float, height: float, colors: tuple[str, ...]) -> Geometry:
    """A mound with a radius of 1, whose grains lie in a sunflower's spiral."""
    golden_angle = math.pi * (3 - math.sqrt(5))
    heap = _Sculpture()
    for number in range(count):
        radius = math.sqrt(number / count)
        angle = number * golden_angle
        centre = (radius * maths.cos(angle), height * (1 - radius), radius * maths.sin(angle))
        heap.gem(centre, grain, colors[number % len(colors)])
    return heap.finished()


ANT_MODELS = (_castes(0), _castes(1))
"""By team, and then by caste."""
LADEN_MODELS = tuple(_ant(team, 0.11, 0.15, TEAM_COLORS[team], is_laden=True) for team in range(2))
ACID = tuple(map(_drop, _ACID_COLORS))
PILE = _heap(70, 0.22, 0.8, (_CRUMB, "#90e040", "#f0ff90"))
NEST_MODELS = tuple(
    _heap(260, 0.13, 0.75, ("#8a6a48", "#6a5038", color, "#a08058", "#7a5c40")) for color in TEAM_COLORS
)
