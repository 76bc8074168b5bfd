"""Keeping a camera out of walls.

A ball is swept from a pivot to where the camera wants to be. The camera's *pull* is the share of that arm
which it has given up. It comes in at once, and goes back out gently.
"""

from typing import NamedTuple

from engine import World
from engine.kernels import V3, vec
from engine.maths import damping
from engine.plugin import clear_distance

_RETURN_HALF_LIFE = 0.15
"""In seconds: how fast a camera goes back out once a wall is no longer in the way."""
_MIN_PULL = 1e-6
"""With less than this, the camera is all the way out."""
_MAX_PULL = 0.999
"""The camera never quite reaches the pivot, so that it can still look at it."""


class Arm(NamedTuple):
    """The line from a pivot to where a camera wants to be, in world space."""

    pivot: V3
    end: V3
    offset: V3
    """From the pivot to the end."""
    length: float
    least_pull: float
    """What is left of the last tick's pull."""


def arm_between(pivot: V3, end: V3, last_pull: float, dt: float) -> Arm:
    """For kernels."""
    pull = last_pull * (1 - damping(_RETURN_HALF_LIFE, dt))
    offset = vec.sub(end, pivot)
    return Arm(pivot, end, offset, vec.length(offset), 0.0 if pull <= _MIN_PULL else pull)


def pull_of(world: World, arm: Arm, clearance: float, target: int) -> float:
    """Sweep the ball, past the body of the camera's target."""
    pivot, _, offset, length, least_pull = arm
    if not (clearance > 0 and length):
        return least_pull
    return max(least_pull, 1 - clear_distance(world, pivot, offset, clearance, target) / length)


def pulled_position(arm: Arm, pull: float) -> V3:
    """For kernels: where the camera can be."""
    return vec.lerp(arm.end, arm.pivot, min(pull, _MAX_PULL)) if pull else arm.end
