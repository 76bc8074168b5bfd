"""How a tween's progress follows its time."""

from collections.abc import Callable

import numpy as np

from engine.maths import functions
from engine.maths.vec import Array

Curve = Callable[[Array], Array]


def _bounce(t: Array) -> Array:
    """Four parabolas under one gravity, each half as long as the one after it."""
    x = t * 2.75
    hops = ((0.125, 0.125), (0.5, 0.25), (1.25, 0.5), (2.75, 1.0))
    return np.max([half**2 - (x - middle) ** 2 for middle, half in hops], axis=0)  # type: ignore[no-any-return]


_FAMILIES: dict[str, Curve] = {
    "": lambda t: t * t,
    "sine_": lambda t: 1 - functions.cos(t * np.pi / 2),
    "cubic_": lambda t: t * t * t,
    "expo_": lambda t: (functions.pow(1024, t) - 1) / 1023,
    "back_": lambda t: t * t * (2.70158 * t - 1.70158),
    "elastic_": lambda t: (functions.pow(1024, t) - 1) / 1023 * functions.cos((1 - t) * np.pi * 20 / 3),
    "bounce_": _bounce,
}


def _ways(curve: Curve) -> dict[str, Curve]:
    return {
        "in": curve,
        "out": lambda t: 1 - curve(1 - t),
        "in_out": lambda t: 0.5 + np.sign(t - 0.5) * (1 - curve(1 - np.abs(2 * t - 1))) / 2,
    }


EASINGS: dict[str, Curve] = {"linear": lambda t: t} | {
    family + way: each for family, curve in _FAMILIES.items() for way, each in _ways(curve).items()
}
