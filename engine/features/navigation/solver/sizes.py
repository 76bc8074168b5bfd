"""The size of the navmesh that an agent walks on. Agents of about the same size share one.

A radius and a height are each rounded by themselves, to the Navigation's own or else up to a round number.
That depends on no other agent, so nobody's routes change because somebody else has come or gone.
"""

import math

from engine.kernels import FloatRows, Floats, kernel

from ..components import UNSET_HEIGHT, UNSET_RADIUS
from .navmesh import NavMesh, TileGrid
from .records import Record, clamp

_ROUND_SIZES = (1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 7.0, 8.0)
"""Each of these times a power of ten. None is more than a quarter above the one before."""
_LEAST_SHARE = 0.75
"""An agent that is down to this share of the Navigation's size walks on the Navigation's own navmesh."""
_LEAST_HEIGHT = 0.1
_LARGEST_SIZE = 800.0
_ROUNDING = 1e-6
"""Sizes that differ by no more than this share are the same."""


def fitted_size(radius: float, height: float, baked: TileGrid) -> tuple[float, float]:
    """The radius and the height of an agent's navmesh, given the grid of the Navigation's own.

    No radius is below that grid's cell, so a level that could be baked at all can be baked for every size.
    """
    return (
        _fitted(radius, UNSET_RADIUS, baked.agent_radius, baked.cell_width),
        _fitted(height, UNSET_HEIGHT, baked.agent_height, _LEAST_HEIGHT),
    )


@kernel
def fit_sizes(radii: Floats, heights: Floats, baked: NavMesh, sizes: FloatRows) -> None:
    """Write a row of `fitted_size` for each radius and height."""
    for index in range(len(radii)):
        radius, height = fitted_size(radii[index], heights[index], baked.grid)
        sizes[index, 0] = radius
        sizes[index, 1] = height


def walks_on(walker: Record, grid: TileGrid) -> bool:
    """Whether a navmesh is the one for a WALKER's size."""
    is_its_size: bool = walker.size[0] == grid.agent_radius and walker.size[1] == grid.agent_height
    return is_its_size


def is_larger(grid: TileGrid, baked: TileGrid) -> bool:
    """Whether a navmesh is for wider or taller agents than the Navigation's own is."""
    return grid.agent_radius > baked.agent_radius or grid.agent_height > baked.agent_height


def _fitted(length: float, unset: float, baked: float, least: float) -> float:
    if length == unset or not 0 < length < math.inf:  # It has been given no size of its own.
        return baked
    length = clamp(length, min(least, baked), _LARGEST_SIZE)
    if _LEAST_SHARE * baked * (1 - _ROUNDING) <= length <= baked * (1 + _ROUNDING):
        return baked
    return _round_up(length * (1 - _ROUNDING))


def _round_up(length: float) -> float:
    """It counts in millimetres, in which the round sizes are exact."""
    millimetres = 1000 * length
    power = 1.0
    while millimetres > _ROUND_SIZES[-1] * power:
        power *= 10
    index = 0
    while millimetres > _ROUND_SIZES[index] * power:
        index += 1
    return _ROUND_SIZES[index] * power / 1000
