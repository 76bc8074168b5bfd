"""The yaw, pitch and roll that tweens move.

A Transform keeps only a rotation, and reads its angles from that, each within half a turn. A tween needs
angles that count on, so these are remembered for as long as they differ from what the Transform reads.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from engine.ecs.base_world import internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.world import World
from engine.maths import quat, vec
from engine.maths.vec import Array

ANGLES = ("yaw", "pitch", "roll")
_SAME = 1e-9


@dataclass
class TweenedAngles:
    left: dict[int, tuple[float, float, float, int]] = field(default_factory=dict)
    """By entity: the three angles where a tween left them, and the tick in which it did."""


def read_angle(world: World, entity: int, name: str, goal: float, is_in_sequence: bool) -> float:
    """The angle from which a tween starts.

    A step of a sequence goes on from the last. Any other goal may be counted either from there or from what
    the Transform reads, so the nearer is meant, unless that would be no turn at all.
    """
    counted = _angles(world, entity)[ANGLES.index(name)]
    wrapped = math.remainder(counted, math.tau)
    if is_in_sequence or _SAME < abs(goal - counted) < abs(goal - wrapped):
        return counted
    return wrapped


def write_angle(world: World, entity: int, name: str, value: float) -> None:
    angles = _angles(world, entity)
    angles[ANGLES.index(name)] = value
    yaw, pitch, roll = angles
    rotation = quat.yaw_pitch_roll(yaw, pitch, roll)
    world.get(entity, Transform).rotation = rotation
    if vec.distance(quat.to_yaw_pitch_roll(rotation), angles) > _SAME:
        world.resource(TweenedAngles).left[entity] = (yaw, pitch, roll, world.tick)
    elif remembered := internals(world).resources.get(TweenedAngles):
        remembered.left.pop(entity, None)


def forget_despawned(world: World) -> None:
    if remembered := internals(world).resources.get(TweenedAngles):
        remembered.left = {entity: left for entity, left in remembered.left.items() if world.exists(entity)}


def _angles(world: World, entity: int) -> list[float]:
    rotation = quat.of(world.get(entity, Transform).rotation)
    read = quat.to_yaw_pitch_roll(rotation)
    remembered = internals(world).resources.get(TweenedAngles)
    if not remembered or entity not in remembered.left:
        return list(read)
    *left, tick = remembered.left[entity]
    if abs(quat.dot(quat.yaw_pitch_roll(*left), rotation)) > 1 - 1e-14:
        return left  # type: ignore[no-any-return]
    if world.tick - tick > 1:
        return list(read)
    return _nearest_reading(np.array(read), np.array(left))


def _nearest_reading(read: Array, left: Array) -> list[float]:
    """Something else turns it too. Of all the angles that give its rotation, these are nearest to `left`."""
    upside_down = read * (1, -1, 1) + math.pi
    changes = (np.array([read, upside_down]) - left + math.pi) % math.tau - math.pi
    nearest: list[float] = (left + changes[np.abs(changes).sum(axis=1).argmin()]).tolist()
    return nearest
