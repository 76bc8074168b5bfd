"""Keeping a camera out of walls."""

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


def pull_in(
    world: World, target: int, pivot: V3, wanted: V3, clearance: float, last_pull: float, dt: float
) -> tuple[V3, float]:
    """Where the camera can be, and its *pull*: the share of its arm that it has given up.

    A ball is swept from the pivot to where the camera wants to be. The camera comes in at once, and goes
    back out gently from `last_pull`, that of the tick before.
    """
    pull = last_pull * (1 - damping(_RETURN_HALF_LIFE, dt))
    if pull <= _MIN_PULL:
        pull = 0.0
    arm = vec.sub(wanted, pivot)
    length = vec.length(arm)
    if clearance > 0 and length:
        clear_length = clear_distance(world, pivot, arm, clearance, target)
        pull = max(pull, 1 - clear_length / length)
    if not pull:
        return wanted, pull
    return vec.lerp(wanted, pivot, min(pull, _MAX_PULL)), pull
