"""The kernels that say how far tweens have come by the end of a tick. They take rows of `records.py`."""

import math

from engine.kernels import Array, Flags, FloatRows, kernel, quat

from .easing import eased
from .records import EASING, FIRST_TICK, GOAL, GOES_BACK, LEG_TICKS, LEGS, RUNNING, STAGE

_TOLERANCE = 1e-9
"""A leg that is this near its end is over, so that rounding never costs an extra tick."""


@kernel
def count_stages(tweens: FloatRows, tick: int) -> tuple[int, int, int]:
    """How many tweens are due; and of those, how many start in this tick, and how many end."""
    due_count = 0
    starting_count = 0
    done_count = 0
    for i in range(len(tweens)):
        tween = tweens[i]
        if tween[FIRST_TICK] <= tick:
            due_count += 1
            starting_count += int(tween[STAGE] != RUNNING)
            done_count += int(_is_done(tween, tick))
    return due_count, starting_count, done_count


@kernel
def find_done(tweens: FloatRows, tick: int, are_done: Flags) -> None:
    for i in range(len(tweens)):
        are_done[i] = _is_done(tweens[i], tick)


@kernel
def find_values(tweens: FloatRows, tick: int, is_rotation: bool, values: FloatRows) -> None:
    """Fill in the value that each running tween gives its field."""
    width = values.shape[1]
    start = GOAL + width
    for i in range(len(tweens)):
        tween = tweens[i]
        progress = _eased_progress(tween, tick)
        if progress == 1:  # The goal is exact.
            for k in range(width):
                values[i, k] = tween[GOAL + k]
        elif is_rotation:
            between = quat.slerp(_rotation_at(tween, start), _rotation_at(tween, GOAL), progress)
            quat.store(values, i, quat.normalize(between))
        else:
            for k in range(width):
                values[i, k] = tween[start + k] + (tween[GOAL + k] - tween[start + k]) * progress


def _rotation_at(tween: Array, column: int) -> quat.Q4:
    return quat.of((tween[column], tween[column + 1], tween[column + 2], tween[column + 3]))


def _legs_gone(tween: Array, tick: int) -> float:
    legs: float = (tick + 1 - tween[FIRST_TICK]) / max(tween[LEG_TICKS], _TOLERANCE)
    return legs


def _is_done(tween: Array, tick: int) -> bool:
    legs: float = tween[LEGS]
    return _legs_gone(tween, tick) > legs - _TOLERANCE


def _eased_progress(tween: Array, tick: int) -> float:
    """How far a tween is from its start, at 0, toward its goal, at 1. An easing may overshoot."""
    legs_gone: float = tween[LEGS] if _is_done(tween, tick) else _legs_gone(tween, tick)
    leg_index = math.ceil(legs_gone - _TOLERANCE) - 1
    along_leg = legs_gone - leg_index
    is_returning = tween[GOES_BACK] != 0 and leg_index % 2 == 1
    progress = min(max(1 - along_leg if is_returning else along_leg, 0.0), 1.0)
    return eased(int(tween[EASING]), progress) if 0 < progress < 1 else progress
