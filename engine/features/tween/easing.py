"""Easing: how a tween's progress follows its time. Each curve takes times from 0 to 1, and gives 0 to 1."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from engine import maths
from engine.kernels import Array

Curve: TypeAlias = Callable[[Array], Array]

_HOPS = ((0.125, 0.125), (0.5, 0.25), (1.25, 0.5), (2.75, 1.0))
"""The middle of each hop of a bounce, and half of its length. The curve ends at the top of the last."""


def _bounce(t: Array) -> Array:
    """Four parabolas under one gravity, each half as long as the one after it."""
    end, _ = _HOPS[-1]
    x = t * end
    parabolas = [half_length**2 - (x - middle) ** 2 for middle, half_length in _HOPS]
    highest: Array = np.max(parabolas, axis=0)
    return highest


def _exponential(t: Array) -> Array:
    """It doubles ten times, and is shifted to start at 0."""
    progress: Array = (maths.pow(1024, t) - 1) / 1023
    return progress


# The constants of "back" and "elastic" are the customary ones, from Robert Penner's easing equations.
_IN_CURVES: dict[str, Curve] = {
    "": lambda t: t * t,
    "sine_": lambda t: 1 - maths.cos(t * np.pi / 2),
    "cubic_": lambda t: t * t * t,
    "expo_": _exponential,
    "back_": lambda t: t * t * (2.70158 * t - 1.70158),
    "elastic_": lambda t: _exponential(t) * maths.cos((1 - t) * np.pi * 20 / 3),
    "bounce_": _bounce,
}


def _eased_out(ease_in: Curve) -> Curve:
    """The same curve, run backwards from the end."""
    return lambda t: 1 - ease_in(1 - t)


def _eased_in_and_out(ease_in: Curve) -> Curve:
    """The curve in the first half of the time, and the same backwards in the second."""
    return lambda t: 0.5 + np.sign(t - 0.5) * (1 - ease_in(1 - np.abs(2 * t - 1))) / 2


def _all_easings() -> dict[str, Curve]:
    easings: dict[str, Curve] = {"linear": lambda t: t}
    for prefix, ease_in in _IN_CURVES.items():
        easings[f"{prefix}in"] = ease_in
        easings[f"{prefix}out"] = _eased_out(ease_in)
        easings[f"{prefix}in_out"] = _eased_in_and_out(ease_in)
    return easings


EASINGS = _all_easings()
EASING_NAMES = list(EASINGS)
"""Saves hold a tween's easing as an index into this list, so a new one must go at the end."""
