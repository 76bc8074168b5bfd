"""Shaking a camera."""

import copy
import math
from dataclasses import KW_ONLY, dataclass, field

from engine.ecs.hierarchy.transform import Spatial, Transform
from engine.ecs.reflect.checks import Checked
from engine.ecs.reflect.kinds import Angle
from engine.ecs.world import World
from engine.maths import functions, quat, vec
from engine.maths.rotations import damping


@dataclass
class Shake(Spatial, Checked):
    """Wobbles the entity on top of whatever else places it. Raise `strength` for each jolt.

    At strength 1 it turns by up to `angle` radians and moves by up to `distance` metres, about
    `frequency` times a second. The strength halves every `half_life` seconds. The wobble is taken
    off again before the next tick's systems run, so it never builds up or steers the game.
    """

    strength: float = 0.0
    _: KW_ONLY
    angle: Angle = 0.04
    distance: float = 0.05
    frequency: float = 11.0
    half_life: float = 0.15
    _phase: float = field(default=0.0, init=False, repr=False, compare=False)
    _calm: tuple[list[float], ...] = field(default=(), init=False, repr=False, compare=False)
    _shaken: tuple[list[float], ...] = field(default=(), init=False, repr=False, compare=False)


def shake(world: World, dt: float) -> None:
    """Add this tick's wobble: two sines at unrelated rates on each of six axes."""
    for _, (rig, transform) in world.query(Shake, Transform):
        if rig.strength <= 0:
            continue
        rig._phase += 2 * math.pi * rig.frequency * dt
        x, y, z, yaw, pitch, roll = (
            rig.strength
            / 2
            * (functions.sin(rig._phase * (0.8 + 0.07 * i) + i) + functions.sin(rig._phase * 0.43 + 2.4 * i))
            for i in range(6)
        )
        rig._calm = transform.position.tolist(), transform.rotation.tolist()
        transform.move(vec.scale((x, y, z), rig.distance))
        wobble = quat.yaw_pitch_roll(*vec.scale((yaw, pitch, roll), rig.angle))
        transform.rotation = quat.combine(wobble, quat.of(transform.rotation))
        rig._shaken = transform.position.tolist(), transform.rotation.tolist()
        rig.strength = rig.strength * (1 - damping(rig.half_life, dt)) if rig.strength > 1e-3 else 0.0


def steady(world: World, dt: float) -> None:
    """Take the last wobble off."""
    for _, (rig, transform) in world.query(Shake, Transform):
        _calmed(rig, transform)
        rig._calm = rig._shaken = ()


def without_wobble(world: World, entity: int, transform: Transform) -> Transform:
    """The pose that a scene should hold."""
    return _calmed(world.get(entity, Shake), copy.copy(transform)) if world.has(entity, Shake) else transform


def _calmed(rig: Shake, transform: Transform) -> Transform:
    """Put back whichever parts of the pose nobody has set since they were shaken."""
    for now, shaken, calm in zip(
        (transform.position, transform.rotation), rig._shaken, rig._calm, strict=False
    ):
        if now.tolist() == shaken:
            now[:] = calm
    return transform
