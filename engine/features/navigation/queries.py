"""Questions about the walkable surface. A place up to about 2 m off it counts as its nearest point.

Each is answered for an Agent of the given `radius` and `height`, and by default for the Navigation's size.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from engine import World
from engine.kernels import V3, Array, Vector, vec
from engine.plugin import not_compiled, require

from .baker import surface_of, surfaces_for_agents
from .components import UNSET_HEIGHT, UNSET_RADIUS

if TYPE_CHECKING:
    from .solver.surface import Surface

_TOLERANCE = 1e-5
"""It is added to a distance, so that a point on the surface is found even within 0 metres."""

_USE_AN_AGENT = "give the entity an Agent, or ask in a plain system and keep the answer in a component"


@not_compiled(_USE_AN_AGENT)
def find_path(
    world: World, start: Vector, goal: Vector, *, radius: float | None = None, height: float | None = None
) -> Array | None:
    """The corners of a taut path from start to goal, in an array of shape (N, 3). None if there is no way.

    There are corners too where the ground rises or falls by more than a step from the straight line.
    Like the other queries, it is for an Agent of this `radius` and `height`, or else of the Navigation's.
    """
    from .solver.queries import path_between

    surface = _surface_for(world, radius, height)
    return path_between(surface, _finite_point(start, "start"), _finite_point(goal, "goal"))


@not_compiled(_USE_AN_AGENT)
def nearest_walkable(
    world: World,
    point: Vector,
    within: float = math.inf,
    *,
    radius: float | None = None,
    height: float | None = None,
) -> Array | None:
    """The nearest place where an agent can stand, if one is `within` so far. It prefers a floor below."""
    require(within >= 0, f"within must be 0 or more, not {within}")
    surface = _surface_for(world, radius, height)
    patch, place = surface.nearest(_finite_point(point, "point"), float(within) + _TOLERANCE)
    return None if patch < 0 else np.array(place)


@not_compiled(_USE_AN_AGENT)
def random_walkable(
    world: World,
    near: Vector | None = None,
    within: float = math.inf,
    *,
    radius: float | None = None,
    height: float | None = None,
) -> Array | None:
    """Any place where an agent can stand, drawn evenly with `world.random`, or None if there is none.

    Given `near`, it is one that can be walked to from there and back, `within` so far as seen from above.
    """
    from .solver.queries import random_place

    require(within > 0, f"within must be above 0, not {within}")
    require(near is not None or within == math.inf, "within is measured from near, so give near too")
    surface = _surface_for(world, radius, height)
    center = None if near is None else _finite_point(near, "near")
    return random_place(surface, world.random, center, within)


@not_compiled(_USE_AN_AGENT)
def is_walk_clear(
    world: World, start: Vector, end: Vector, *, radius: float | None = None, height: float | None = None
) -> bool:
    """Whether an agent can go straight from one place to the other, which must be on or over the surface."""
    from .solver.queries import is_clear_between

    surface = _surface_for(world, radius, height)
    return is_clear_between(surface, _finite_point(start, "start"), _finite_point(end, "end"))


def _surface_for(world: World, radius: float | None, height: float | None) -> "Surface":
    if radius is None and height is None:
        return surface_of(world)
    radius = UNSET_RADIUS if radius is None else radius
    height = UNSET_HEIGHT if height is None else height
    require(0 <= radius < math.inf, f"radius must be finite, and 0 or more, not {radius}")
    require(height >= 0, f"height must be 0 or more, not {height}")
    radii = np.array([radius], float)
    heights = np.array([height], float)
    (surface,) = surfaces_for_agents(world, surface_of(world), radii, heights)
    return surface


def _finite_point(value: Vector, name: str) -> V3:
    point = vec.of(value, name)
    require(vec.length(point) < 1e12, f"{name} must be finite, not {point}")
    return point
