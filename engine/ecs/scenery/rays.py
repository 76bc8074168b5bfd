"""For kernels: a ray, and where it meets something."""

import math
from typing import NamedTuple

from engine.ecs.scenery.records import Record
from engine.maths import vec
from engine.maths.vec import V3

SKIN = 1e-6
"""A surface that is within this many metres along a ray from its start is one that the ray starts on.

The ray hits it only if it goes in.
"""


class SceneryRay(NamedTuple):
    """The points `origin + direction * distance`. In any shape's space, a distance is still in metres."""

    origin: V3
    direction: V3
    start: float
    """The least distance: 0, or minus infinity for a plumb line."""


class RayContact(NamedTuple):
    """Where a ray meets a surface. The distance is infinite if it doesn't."""

    distance: float
    normal: V3
    """It may have any length, and may point to either side."""


def no_hit() -> RayContact:
    return RayContact(math.inf, vec.ZERO)


def point_at(ray: SceneryRay, distance: float) -> V3:
    return vec.add(ray.origin, vec.scale(ray.direction, distance))


def counts_as_hit(ray: SceneryRay, distance: float, is_entering: bool) -> bool:
    """Whether crossing a sheet at this distance is a hit. Leaving the sheet that a ray starts on is not."""
    return distance >= ray.start + (-SKIN if is_entering else SKIN)


def in_space_of(placed: Record, ray: SceneryRay) -> SceneryRay:
    """A ray of the world, in the space of a solid or a grid."""
    offset = vec.sub(ray.origin, vec.of(placed.origin))
    return SceneryRay(_to_local(placed, offset), _to_local(placed, ray.direction), ray.start)


def _to_local(placed: Record, vector: V3) -> V3:
    x = vec.scale(vec.load(placed.to_local, 0), vector[0])
    y = vec.scale(vec.load(placed.to_local, 1), vector[1])
    z = vec.scale(vec.load(placed.to_local, 2), vector[2])
    return vec.add(vec.add(x, y), z)


def upward_normal(placed: Record, normal: V3) -> V3:
    """A normal in the space of a solid or a grid, as a unit vector of the world that doesn't point down."""
    x = vec.dot(vec.load(placed.to_local, 0), normal)
    y = vec.dot(vec.load(placed.to_local, 1), normal)
    z = vec.dot(vec.load(placed.to_local, 2), normal)
    length = math.copysign(vec.length((x, y, z)), y)
    if length == 0.0:  # It is the very tip of a cone.
        return vec.Y
    return x / length + 0.0, y / length + 0.0, z / length + 0.0  # Adding 0 turns -0 into 0.
