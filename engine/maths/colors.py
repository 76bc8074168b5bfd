"""Converting between sRGB, in which colours are given, and the linear space in which they are lit.

The numbers here are those of the sRGB standard: a straight line near black, and a power curve above it.
"""

import numpy as np
from numpy.typing import ArrayLike

from engine.maths import functions
from engine.maths.vec import Array


def to_linear(colors: ArrayLike) -> Array:
    """sRGB colours as linear ones. The last axis has red, green, blue and perhaps alpha, which is kept."""
    result = np.array(colors, float)
    rgb = result[..., :3]
    curve = ((np.abs(rgb) + 0.055) / 1.055) ** 2.4  # only drawn, so its last bit may differ between machines
    rgb[...] = np.where(rgb <= 0.04045, rgb / 12.92, curve)
    return result


def to_srgb(colors: ArrayLike) -> Array:
    """The reverse of `to_linear`, clamped to the range 0 to 1."""
    result = np.array(colors, float).clip(0, 1)
    rgb = result[..., :3]
    curve = 1.055 * functions.pow(rgb, 1 / 2.4) - 0.055
    rgb[...] = np.where(rgb <= 0.0031308, rgb * 12.92, curve)
    return result
