"""Turning one joint on top of the clip, as a head turns to look at something."""

from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np

from engine import Angle, ColumnComponent, Entity, Mesh, Quat, Transform, Vec3, Vec4
from engine.kernels import (
    Array,
    FloatRows,
    Ints,
    Table,
    kernel,
    quat,
)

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


def drawn_turns(turns: Table, slots: Array, alpha: float) -> Array:
    """The rotations of some JointTurns, `alpha` of the way through the last tick."""
    rotations = np.empty((len(slots), 4))
    _interpolate_turns(slots, turns["rotation"], turns["_last"], turns["_before"], alpha, rotations)
    return rotations


@kernel
def _interpolate_turns(
    slots: Ints, rotation: FloatRows, last: FloatRows, before: FloatRows, alpha: float, out: FloatRows
) -> None:
    """One that is new, or that the game has set since the last tick, is shown as it is."""
    for i, slot in enumerate(slots):
        current = quat.load(rotation, slot)
        previous = quat.load(before, slot)
        is_new = not quat.dot(previous, previous) > 0.0
        was_set = current != quat.load(last, slot)
        if alpha < 1.0 and not is_new and not was_set:
            current = quat.slerp(previous, current, alpha)
        quat.store(out, i, current)
