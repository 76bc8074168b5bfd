"""Easing: how a tween's progress follows its time. Each curve takes a time from 0 to 1, and gives 0 to 1.

The functions here run inside kernels.
"""

import math

from engine import maths

# After "linear", `engine.plugin.EASINGS` has each of these curves in each of these directions.
_QUADRATIC, _SINE, _CUBIC, _EXPONENTIAL, _BACK, _ELASTIC, _BOUNCE = range(7)
_DIRECTIONS = ("in", "out", "in_out")
_IN, _OUT, _IN_OUT = range(len(_DIRECTIONS))
_LINEAR = 0

_HOPS = ((0.125, 0.125), (0.5, 0.25), (1.25, 0.5), (2.75, 1.0))
"""The middle of each hop of a bounce, and half of its length. The curve ends at the top of the last."""


def eased(easing: int, t: float) -> float:
    """`easing` is an index into EASINGS."""
    if easing == _LINEAR:
        return t
    curve = (easing - 1) // len(_DIRECTIONS)
    direction = (easing - 1) % len(_DIRECTIONS)
    if direction == _IN:
        return _eased_in(curve, t)
    if direction == _OUT:  # The same curve, run backwards from the end.
        return 1 - _eased_in(curve, 1 - t)
    # The curve in the first half of the time, and the same backwards in the second.
    from_middle = (1 - _eased_in(curve, 1 - abs(2 * t - 1))) / 2
    if t == 0.5:
        return t
    return 0.5 + from_middle if t > 0.5 else 0.5 - from_middle


def _eased_in(curve: int, t: float) -> float:
    """The constants of "back" and "elastic" are the customary ones, from Robert Penner's easing equations."""
    if curve == _QUADRATIC:
        return t * t
    if curve == _SINE:
        return 1 - maths.cos(t * math.pi / 2)
    if curve == _CUBIC:
        return t * t * t
    if curve == _EXPONENTIAL:
        return _exponential(t)
    if curve == _BACK:
        return t * t * (2.70158 * t - 1.70158)
    if curve == _ELASTIC:
        return _exponential(t) * maths.cos((1 - t) * math.pi * 20 / 3)
    return _bounce(t)


def _exponential(t: float) -> float:
    """It doubles ten times, and is shifted to start at 0."""
    progress: float = (maths.pow(1024.0, t) - 1) / 1023
    return progress


def _bounce(t: float) -> float:
    """Four parabolas under one gravity, each half as long as the one after it."""
    end, _ = _HOPS[-1]
    x = t * end
    highest = -math.inf
    for middle, half_length in _HOPS:
        highest = max(highest, half_length * half_length - (x - middle) * (x - middle))
    return highest
