"""The colours of lights and of the sky, in plain floats. These functions serve in kernels too."""

from engine.maths import vec
from engine.maths.vec import V3, Array

_LUMA = (0.2126, 0.7152, 0.0722)
"""How much red, green and blue each count toward a linear colour's brightness."""


def linear_color(red: float, green: float, blue: float) -> V3:
    """As `engine.maths.colors.to_linear`, for one colour."""
    return _linear(red), _linear(green), _linear(blue)


def light_color(colors: Array, intensities: Array, slot: int) -> V3:
    """A light's linear colour, times its intensity."""
    return vec.scale(linear_color(colors[slot, 0], colors[slot, 1], colors[slot, 2]), intensities[slot])


def brightness(color: V3) -> float:
    return vec.dot(color, _LUMA)


def _linear(channel: float) -> float:
    if channel <= 0.04045:
        return channel / 12.92
    curve: float = ((channel + 0.055) / 1.055) ** 2.4
    return curve
