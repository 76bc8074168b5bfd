"""Keeping a camera out of walls."""

from engine.ecs.spatial.queries import clear_distance
from engine.ecs.world import World
from engine.maths import vec
from engine.maths.rotations import damping
from engine.maths.vec import V3

RETURN_HALF_LIFE = 0.15


def pull_in(
    world: World, target: int, pivot: V3, wanted: V3, clearance: float, pulled: float, dt: float
) -> tuple[V3, float]:
    """Where the camera can be, and the share of its arm that it has given up.

    A ball is swept from the pivot to the camera's true position. The camera comes in at once,
    and goes back out gently from `pulled`, the share of the tick before.
    """
    arm = vec.sub(wanted, pivot)
    length = vec.length(arm)
    free = clear_distance(world, pivot, arm, clearance, target) if clearance > 0 and length else length
    pulled *= 1 - damping(RETURN_HALF_LIFE, dt)
    pulled = max(pulled if pulled > 1e-6 else 0.0, 1 - free / length if length else 0.0)
    return (vec.lerp(wanted, pivot, min(pulled, 0.999)) if pulled else wanted), pulled
