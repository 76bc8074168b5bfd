"""Shaking a camera."""

import copy
import math
from dataclasses import KW_ONLY, dataclass, field

from engine import Angle, Transform, World, maths
from engine.kernels import Q4, V3, kernel, quat, vec
from engine.maths import damping
from engine.plugin import Checked, Spatial

_MIN_STRENGTH = 1e-3
"""A shake that has died down to this stops."""
_FIRST_MOVING_AXIS = 0
_FIRST_TURNING_AXIS = 3


@dataclass
class Shake(Spatial, Checked):
    """Wobbles the entity on top of whatever else places it.

    The wobble is taken off before the next tick's systems run, so it never builds up or steers the game.
    """

    strength: float = 0.0
    """How hard it shakes now. Raise it for each jolt, and it dies away by itself."""
    _: KW_ONLY
    angle: Angle = 0.04
    """The most that it turns at a strength of 1."""
    distance: float = 0.05
    """The most metres that it moves at a strength of 1."""
    frequency: float = 11.0
    """About how many times a second it wobbles."""
    half_life: float = 0.15
    """The seconds in which the strength halves."""
    _phase: float = field(default=0.0, init=False, repr=False, compare=False)
    _calm: tuple[list[float], ...] = field(default=(), init=False, repr=False, compare=False)
    """The position and rotation before the wobble was added; empty while there is none."""
    _shaken: tuple[list[float], ...] = field(default=(), init=False, repr=False, compare=False)
    """The same, after it was added."""


def shake(world: World, dt: float) -> None:
    """Add this tick's wobble to each Shake."""
    for _, (rig, transform) in world.query(Shake, Transform):
        if rig.strength <= 0:
            continue
        rig._phase += 2 * math.pi * rig.frequency * dt
        rig._calm = (transform.position.tolist(), transform.rotation.tolist())
        rotation = quat.of(transform.rotation)
        step, transform.rotation = _jolt(rotation, rig._phase, rig.strength, rig.distance, rig.angle)
        transform.position += step
        rig._shaken = (transform.position.tolist(), transform.rotation.tolist())
        if rig.strength > _MIN_STRENGTH:
            rig.strength *= 1 - damping(rig.half_life, dt)
        else:
            rig.strength = 0.0


@kernel
def _jolt(rotation: Q4, phase: float, strength: float, distance: float, angle: float) -> tuple[V3, Q4]:
    """How far the wobble moves an entity with this rotation, and the rotation that it gives it."""
    offset = vec.scale(_three_wobbles(phase, strength, _FIRST_MOVING_AXIS), distance)
    yaw, pitch, roll = vec.scale(_three_wobbles(phase, strength, _FIRST_TURNING_AXIS), angle)
    return quat.rotate(offset, rotation), quat.combine(quat.yaw_pitch_roll(yaw, pitch, roll), rotation)


def _three_wobbles(phase: float, strength: float, first_axis: int) -> V3:
    return (
        _wobble(phase, strength, first_axis),
        _wobble(phase, strength, first_axis + 1),
        _wobble(phase, strength, first_axis + 2),
    )


def _wobble(phase: float, strength: float, axis: int) -> float:
    """The wobble on one of the six axes, up to the strength either way.

    It is the mean of two sines. Their rates and phases are arbitrary and unrelated, so that no pattern shows.
    """
    fast: float = maths.sin(phase * (0.8 + 0.07 * axis) + axis)
    slow: float = maths.sin(phase * 0.43 + 2.4 * axis)
    return strength / 2 * (fast + slow)


def steady(world: World, dt: float) -> None:
    """Take the last tick's wobble off each Shake."""
    for _, (rig, transform) in world.query(Shake, Transform):
        if rig._shaken:
            _remove_wobble(rig, transform)
            rig._calm = ()
            rig._shaken = ()


def without_wobble(world: World, entity: int, transform: Transform) -> Transform:
    """The pose that a scene file should hold."""
    if not world.has(entity, Shake):
        return transform
    calm = copy.copy(transform)
    _remove_wobble(world.get(entity, Shake), calm)
    return calm


def _remove_wobble(rig: Shake, transform: Transform) -> None:
    """Put back whichever parts of the pose nobody has set since they were shaken."""
    if not rig._shaken:
        return
    calm_position, calm_rotation = rig._calm
    shaken_position, shaken_rotation = rig._shaken
    # These are written in place, because assigning a rotation would normalize it again.
    if transform.position.tolist() == shaken_position:
        transform.position[:] = calm_position
    if transform.rotation.tolist() == shaken_rotation:
        transform.rotation[:] = calm_rotation
