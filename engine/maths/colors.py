"""Between sRGB, in which colours are given, and the linear space in which they are lit."""

import numpy as np
from numpy.typing import ArrayLike

from engine.maths import functions
from engine.maths.vec import Array


def to_linear(colors: ArrayLike) -> Array:
    """The last axis holds red, green, blue and perhaps alpha, which stays as it is."""
    result = np.array(colors, float)
    c = result[..., :3]
    c[...] = np.where(c <= 0.04045, c / 12.92, ((np.abs(c) + 0.055) / 1.055) ** 2.4)  # only drawn
    return result


def to_srgb(colors: ArrayLike) -> Array:
    """The reverse of `to_linear`, held to the range 0 to 1."""
    result = np.array(colors, float).clip(0, 1)
    c = result[..., :3]
    c[...] = np.where(c <= 0.0031308, c * 12.92, 1.055 * functions.pow(c, 1 / 2.4) - 0.055)
    return result
