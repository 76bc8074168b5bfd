"""Questions about the walkable surface. A place up to about 2 m off it counts as its nearest point."""

import math

import numpy as np

from engine import World
from engine.kernels import V3, Array, Vector, vec
from engine.plugin import not_compiled, require

from .baker import surface_of

_TOLERANCE = 1e-5
"""It is added to a distance, so that a point on the surface is found even within 0 metres."""

_USE_AN_AGENT = "give the entity an Agent, or ask in a plain system and keep the answer in a component"


@not_compiled(_USE_AN_AGENT)
def find_path(world: World, start: Vector, goal: Vector) -> Array | None:
    """The corners of a taut path from start to goal, in an array of shape (N, 3). None if there is no way.

    There are corners too where the ground rises or falls by more than a step from the straight line.
    """
    from .solver.queries import path_between

    return path_between(surface_of(world), _finite_point(start, "start"), _finite_point(goal, "goal"))


@not_compiled(_USE_AN_AGENT)
def nearest_walkable(world: World, point: Vector, within: float = math.inf) -> Array | None:
    """The nearest place where an agent can stand, if one is `within` so far. It prefers a floor below."""
    require(within >= 0, f"within must be 0 or more, not {within}")
    patch, place = surface_of(world).nearest(_finite_point(point, "point"), float(within) + _TOLERANCE)
    return None if patch < 0 else np.array(place)


@not_compiled(_USE_AN_AGENT)
def random_walkable(world: World, near: Vector | None = None, within: float = math.inf) -> Array | None:
    """Any place where an agent can stand, drawn evenly with `world.random`, or None if there is none.

    Given `near`, it is one that can be walked to from there and back, `within` so far as seen from above.
    """
    from .solver.queries import random_place

    require(within > 0, f"within must be above 0, not {within}")
    require(near is not None or within == math.inf, "within is measured from near, so give near too")
    surface = surface_of(world)
    center = None if near is None else _finite_point(near, "near")
    return random_place(surface, world.random, center, within)


@not_compiled(_USE_AN_AGENT)
def is_walk_clear(world: World, start: Vector, end: Vector) -> bool:
    """Whether an agent can go straight from one place to the other, which must be on or over the surface."""
    from .solver.queries import is_clear_between

    return is_clear_between(surface_of(world), _finite_point(start, "start"), _finite_point(end, "end"))


def _finite_point(value: Vector, name: str) -> V3:
    point = vec.of(value, name)
    require(vec.length(point) < 1e12, f"{name} must be finite, not {point}")
    return point
