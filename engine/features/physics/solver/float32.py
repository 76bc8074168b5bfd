"""Vector arithmetic that rounds as Rapier's does, for adjusting its numbers in place. Kernels may use it."""

import math

import numpy as np

from engine.kernels import V3


def number(value: float) -> float:
    """The nearest float32."""
    return float(np.float32(value))


def rounded(vector: V3) -> V3:
    return number(vector[0]), number(vector[1]), number(vector[2])


def add(a: V3, b: V3) -> V3:
    """`a` must be rounded already, here and below."""
    x, y, z = rounded(b)
    return rounded((a[0] + x, a[1] + y, a[2] + z))


def sub(a: V3, b: V3) -> V3:
    x, y, z = rounded(b)
    return rounded((a[0] - x, a[1] - y, a[2] - z))


def scale(a: V3, factor: float) -> V3:
    factor = number(factor)
    return rounded((a[0] * factor, a[1] * factor, a[2] * factor))


def dot(a: V3, b: V3) -> float:
    """Both must be rounded already."""
    x, y, z = rounded((a[0] * b[0], a[1] * b[1], a[2] * b[2]))
    return number(number(x + y) + z)


def length(a: V3) -> float:
    return number(math.sqrt(dot(a, a)))
