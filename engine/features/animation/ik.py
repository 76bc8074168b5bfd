"""Inverse kinematics: the components that bend limbs on top of the clips.

A tick only notes where each limb should end, in the model's space. Limbs are bent whenever a pose is wanted.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY
from typing import Annotated, ClassVar, NamedTuple, TypeAlias

import numpy as np

from engine import ColumnComponent, Entity, Mesh, Transform, Vec3
from engine.kernels import Array, ArrayType, Flags, FloatRows, Floats, Ints, Longs, Table
from engine.plugin import Kind, Spatial, numbers_kind, require

from .animator import Animator
from .layout import MAX_FEET, NumbersField


class Reach(Spatial, ColumnComponent):
    """Bends a limb so that its end is at a target.

    It acts on its own entity if that has an Animator, and otherwise on its parent.
    """

    joint: str
    """The name of the joint that is to be at the target, such as a hand."""
    target: Entity | None = None
    """The entity to reach for. The limb eases over to another one, and back to the clip when it goes."""
    joints: int = 2
    """How many joints above `joint` bend. With 0, it turns to point at the target itself."""
    weight: float = 1.0
    """How much of the way it reaches, from 0 to 1."""
    # ReachColumns says what each of these is for.
    _is_aimed: bool = False
    _hold: float = 0.0
    _goal: Vec3 = (0.0, 0.0, 0.0)
    _goal_before: Vec3 = (0.0, 0.0, 0.0)
    _pull: float = 0.0
    _pull_before: float = 0.0
    _last_target: int = 0
    _lag: Vec3 = (0.0, 0.0, 0.0)
    _lag_share: float = 0.0


class ReachColumns(NamedTuple):
    """The columns of Reach, by slot, without their underscores."""

    joint: Ints
    target: Longs
    joints: Longs
    weight: Floats
    is_aimed: Flags
    """Whether it has looked for its target yet."""
    hold: Floats
    """It rises to 1 while there is a target, and falls to 0 while there is none."""
    goal: FloatRows
    """Where the target is, or last was, in the model's space."""
    goal_before: FloatRows
    pull: Floats
    """`weight` times `hold`, as the last tick left them."""
    pull_before: Floats
    last_target: Longs
    lag: FloatRows
    """From the target to the goal, at the moment when it took another's place."""
    lag_share: Floats
    """How much of `lag` is still in the goal. It falls from 1 to 0."""


# Saves hold these as plain floats, so the fields must keep their order and their type.
FOOTING = np.dtype(
    [
        ("rise", float),  # how far the foot is moved up, in the model's space
        ("normal_x", float),  # of the ground that it tilts to, in the model's space
        ("normal_z", float),
        ("rise_before", float),  # those three before the last tick
        ("normal_x_before", float),
        ("normal_z_before", float),
        ("ground", float),  # the rise that was measured, which `rise` eases toward after a step's edge
        ("point", float, 3),  # where it was measured, in the world
        ("normal", float, 3),  # the normal there, in the world, or zeros if there was no ground
    ],
    align=True,
)
"""The state of one foot."""
FootingRows: TypeAlias = Annotated[Array, ArrayType(FOOTING, 2)]
_FOOTINGS_WIDTH = MAX_FEET * FOOTING.itemsize // np.dtype(float).itemsize


def _checked_feet(feet: Sequence[str]) -> tuple[str, ...]:
    is_names = isinstance(feet, list | tuple) and all(isinstance(name, str) and name for name in feet)
    require(is_names, f"expected a list of joints' names, not {feet!r}")
    require(len(feet) <= MAX_FEET, f"there may be at most {MAX_FEET} feet, not {len(feet)}")
    require(len(set(feet)) == len(feet), f"{feet!r} names a foot twice")
    return tuple(feet)


_FEET = Kind("names", _checked_feet, object, schema={"type": "array"}, structured=True)


class FeetOnGround(ColumnComponent):
    """Stands a model's feet on slopes and stairs, lowering its hips. Its origin must be at its soles."""

    __requires__: ClassVar[tuple[type, ...]] = (Transform, Mesh, Animator)

    feet: Annotated[Sequence[str], _FEET] = ()
    """The names of up to eight joints."""
    _: KW_ONLY
    weight: float = 1.0
    """How much it counts, from 0 to 1."""
    max_step: float = 0.55
    """How far above or below the origin a foot looks for ground, as a share of its hip's height."""
    half_life: float = 0.04
    """The seconds in which a foot goes half of the way over a step's edge."""
    # FeetColumns says what each of these is for.
    _placed_count: int = 0
    _weight_seen: float = 0.0
    _weight_before: float = 0.0
    _footings: Annotated[NumbersField, numbers_kind(_FOOTINGS_WIDTH)] = (0.0,) * _FOOTINGS_WIDTH


class FeetColumns(NamedTuple):
    """The columns of FeetOnGround, by slot, without their underscores."""

    feet: Ints
    weight: Floats
    max_step: Floats
    half_life: Floats
    placed_count: Longs
    """How many feet the last tick placed."""
    weight_seen: Floats
    """`weight` in the last tick."""
    weight_before: Floats
    """`weight` in the tick before that."""
    footings: FootingRows


def feet_columns(table: Table) -> FeetColumns:
    """For `table.cached`."""
    return FeetColumns(
        feet=table["feet"],
        weight=table["weight"],
        max_step=table["max_step"],
        half_life=table["half_life"],
        placed_count=table["_placed_count"],
        weight_seen=table["_weight_seen"],
        weight_before=table["_weight_before"],
        footings=table["_footings"].view(FOOTING),
    )
