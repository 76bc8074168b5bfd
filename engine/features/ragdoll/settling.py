"""Bringing a body that is down to rest.

Flesh resists rolling, and rigid shapes don't. So a body that stays slow gets more angular drag.
One that then lies still but for a tremble or a creep, as a heap may for ever, is allowed to sleep.
"""

from engine import Collider, RigidBody, World
from engine.kernels import (
    V3,
    FloatRows,
    Ints,
    Poses,
    affine,
    kernel,
    poses_by_row,
    rows_of,
    table_of,
    vec,
    world_affine,
)

from .components import RagdollFall

ANGULAR_DRAG = 0.8
_SETTLING_DRAG = 12.0
_SLOW_SPEED = 1.5
"""A body is slow while no limb goes more than this many of its radii in a second."""
_SLOW_SECONDS = 1.0
_CALM_DISTANCE = 0.04
"""It is calm while no limb strays by more than this share of its radius, which grows while it is slow."""
_CALM_SECONDS = 0.6


def settle(world: World, fall: RagdollFall, dt: float) -> None:
    """Call it after each step in which its limbs have moved."""
    colliders = table_of(world, Collider)
    bodies = table_of(world, RigidBody)
    rows = rows_of(world, fall.limbs)
    poses = poses_by_row(world)
    tolerance = _CALM_DISTANCE * max(fall.slow_seconds / _SLOW_SECONDS, 1.0)
    radius, is_calm = _check_calm(
        rows, colliders.slot_of, colliders["center"], poses, fall.calm_places, tolerance
    )
    if _top_speed(rows, bodies.slot_of, bodies["velocity"]) > _SLOW_SPEED * radius:
        unsettle(world, fall)
    else:
        was_slow = fall.slow_seconds > _SLOW_SECONDS
        fall.slow_seconds += dt
        if fall.slow_seconds > _SLOW_SECONDS and not was_slow:
            _set_angular_drag(world, fall, _SETTLING_DRAG)
    fall.calm_seconds = fall.calm_seconds + dt if is_calm else 0.0
    if fall.calm_seconds > _CALM_SECONDS:
        for limb in fall.limbs.tolist():
            world.get(limb, RigidBody).allow_sleep()


def unsettle(world: World, fall: RagdollFall) -> None:
    """Let it tumble freely again."""
    if fall.slow_seconds > _SLOW_SECONDS:
        _set_angular_drag(world, fall, ANGULAR_DRAG)
    fall.slow_seconds = 0.0
    fall.calm_seconds = 0.0


def _set_angular_drag(world: World, fall: RagdollFall, drag: float) -> None:
    for limb in fall.limbs.tolist():
        world.get(limb, RigidBody).angular_drag = drag


@kernel
def _top_speed(rows: Ints, slot_of: Ints, velocity: FloatRows) -> float:
    top = 0.0
    for row in rows:
        top = max(top, vec.length(vec.load(velocity, slot_of[row])))
    return top


@kernel
def _check_calm(
    rows: Ints, slot_of: Ints, centers: FloatRows, poses: Poses, places: FloatRows, tolerance: float
) -> tuple[float, bool]:
    """The distance from the trunk to the farthest limb, and whether all are near their places.

    If they aren't, the places are noted afresh.
    """
    radius = 0.0
    farthest = 0.0
    for i, row in enumerate(rows):
        place = vec.load(places, i)
        radius = max(radius, vec.length(vec.sub(place, vec.load(places, 0))))
        farthest = max(farthest, vec.length(vec.sub(_center_of(poses, row, slot_of, centers), place)))
    is_calm = farthest < tolerance * radius
    if not is_calm:
        for i, row in enumerate(rows):
            vec.store(places, i, _center_of(poses, row, slot_of, centers))
    return radius, is_calm


def _center_of(poses: Poses, row: int, slot_of: Ints, centers: FloatRows) -> V3:
    return affine.transform_point(world_affine(poses, row), vec.load(centers, slot_of[row]))
