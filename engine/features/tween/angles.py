"""The yaw, pitch and roll that tweens move.

A Transform keeps only a rotation, and the angles that it reads from that are each within half a turn. A tween
needs angles that count on past that, so these are remembered for as long as the two differ.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from engine import Transform, World
from engine.kernels import Array, quat, vec
from engine.plugin import find_resource

ANGLES = ("yaw", "pitch", "roll")
_SAME_ANGLE = 1e-9
"""Angles that differ by no more radians than this are the same."""
_SAME_ROTATION = 1 - 1e-14
"""Rotations whose dot product is above this are the same."""


@dataclass
class TweenedAngles:
    """The resource that remembers the angles which a Transform can't read back from its rotation."""

    left: dict[int, tuple[float, float, float, int]] = field(default_factory=dict)
    """By entity: the yaw, pitch and roll where a tween left them, and the tick in which it did."""


def start_angle(world: World, entity: int, name: str, goal: float, is_in_sequence: bool) -> float:
    """The angle from which a tween starts.

    A step of a sequence goes on from where the last one ended. Any other goal may be counted either from
    there or from what the Transform reads, so the nearer is meant, unless that would be no turn at all.
    """
    unwrapped = _unwrapped_angles(world, entity)[ANGLES.index(name)]
    wrapped = math.remainder(unwrapped, math.tau)
    if is_in_sequence or _SAME_ANGLE < abs(goal - unwrapped) < abs(goal - wrapped):
        return unwrapped
    return wrapped


def write_angle(world: World, entity: int, name: str, value: float) -> None:
    """Set one of an entity's three angles, and keep the other two."""
    angles = _unwrapped_angles(world, entity)
    angles[ANGLES.index(name)] = value
    yaw, pitch, roll = angles
    rotation = quat.yaw_pitch_roll(yaw, pitch, roll)
    world.get(entity, Transform).rotation = rotation
    if vec.distance(quat.to_yaw_pitch_roll(rotation), angles) > _SAME_ANGLE:
        world.resource(TweenedAngles).left[entity] = (yaw, pitch, roll, world.tick)
    elif memory := find_resource(world, TweenedAngles):
        memory.left.pop(entity, None)


def forget_despawned(world: World) -> None:
    """Drop the angles of entities that have gone."""
    memory = find_resource(world, TweenedAngles)
    if memory:
        memory.left = {entity: angles for entity, angles in memory.left.items() if world.exists(entity)}


def _unwrapped_angles(world: World, entity: int) -> list[float]:
    """The entity's yaw, pitch and roll, counted on from where tweens left them."""
    rotation = quat.of(world.get(entity, Transform).rotation)
    wrapped = quat.to_yaw_pitch_roll(rotation)
    memory = find_resource(world, TweenedAngles)
    if not memory or entity not in memory.left:
        return list(wrapped)
    yaw, pitch, roll, tick = memory.left[entity]
    is_untouched = abs(quat.dot(quat.yaw_pitch_roll(yaw, pitch, roll), rotation)) > _SAME_ROTATION
    if is_untouched:
        return [yaw, pitch, roll]
    is_being_tweened = world.tick - tick <= 1
    if is_being_tweened:  # Something else is turning it too.
        return _nearest_equivalent(np.array(wrapped), np.array([yaw, pitch, roll]))
    return list(wrapped)


def _nearest_equivalent(angles: Array, previous: Array) -> list[float]:
    """Of all the sets of angles that give the same rotation as `angles`, the nearest to `previous`."""
    upside_down = angles * (1, -1, 1) + math.pi
    changes = (np.array([angles, upside_down]) - previous + math.pi) % math.tau - math.pi
    least_change = changes[np.abs(changes).sum(axis=1).argmin()]
    nearest: list[float] = (previous + least_change).tolist()
    return nearest
