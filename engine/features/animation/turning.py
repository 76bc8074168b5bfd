"""Turning one joint on top of the clip, as a head turns to look at something."""

from dataclasses import KW_ONLY
from typing import ClassVar, NamedTuple

from engine import Angle, ColumnComponent, Entity, Mesh, Quat, Transform, Vec3, Vec4
from engine.kernels import Q4, Flags, FloatRows, Floats, Ints, Longs, quat

from .animator import Animator


class JointTurn(ColumnComponent):
    """Turns a joint, and all below it, on top of the clip."""

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh, Animator)

    joint: str
    """The joint's name."""
    rotation: Quat = (0.0, 0.0, 0.0, 1.0)
    """The turn, about the model's axes."""
    _: KW_ONLY
    target: Entity | None = None
    """Steers `rotation` so that `forward` points at this entity, however the clips turn the joint.

    When the target goes, the joint turns back.
    """
    forward: Vec3 = (0.0, 0.0, 1.0)
    """The way that the model faces at rest."""
    limit: Angle = 1.2
    """The most that steering turns the joint, in radians."""
    half_life: float = 0.08
    """The seconds in which steering turns it half of the way."""
    # Whether it has a target, or is still turning back from one.
    _steered: bool = False
    # The rotations that the last two ticks ended with, or zeros.
    _last: Vec4 = (0.0, 0.0, 0.0, 0.0)
    _before: Vec4 = (0.0, 0.0, 0.0, 0.0)


class TurnColumns(NamedTuple):
    """The columns of JointTurn, by slot, without their underscores."""

    joint: Ints
    rotation: FloatRows
    target: Longs
    forward: FloatRows
    limit: Floats
    half_life: Floats
    steered: Flags
    last: FloatRows
    before: FloatRows


def drawn_turn(turns: TurnColumns, slot: int, alpha: float) -> Q4:
    """For kernels: a JointTurn's rotation, `alpha` of the way through the last tick.

    One that is new, or that the game has set since the last tick, is shown as it is.
    """
    current = quat.load(turns.rotation, slot)
    previous = quat.load(turns.before, slot)
    is_new = not quat.dot(previous, previous) > 0.0
    was_set = current != quat.load(turns.last, slot)
    if alpha < 1.0 and not is_new and not was_set:
        return quat.slerp(previous, current, alpha)
    return current
