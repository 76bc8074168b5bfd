"""A Terrain's heading: its turn about the world's upright, as a quaternion.

Copies are placed on the Terrain as it would be without that turn, and are then turned with it. The turn
changes no height and no slope, so they need not be placed again.
"""

import math

from engine.kernels import Q4, V3, Affine, quat, vec

_UPRIGHT = 1e-6
"""An axis whose level share is below this has no heading."""
_AXIS_STEP = 1 / 2**32
"""Axes are rounded to this once a heading is taken out, so that they stay the same as it changes."""


def heading_of(matrix: Affine, scale: V3) -> Q4:
    """The yaw of an entity's world matrix. `scale` is its own, since a mirror is not a turn."""
    x_axis = vec.scale(matrix[0], math.copysign(1.0, scale[0]))
    z_axis = vec.scale(matrix[2], math.copysign(1.0, scale[2]))
    back = z_axis[0], 0.0, z_axis[2]
    if vec.length(back) <= _UPRIGHT * vec.length(z_axis):
        back = vec.cross(x_axis, vec.Y)
    length = vec.length(back)
    if not 0 < length < math.inf:
        return quat.IDENTITY
    sine = back[0] / length
    cosine = back[2] / length
    # Each is the tangent of half the angle, in the form that loses no precision there.
    return quat.normalize((0.0, sine, 0.0, 1 + cosine) if cosine >= 0 else (0.0, 1 - cosine, 0.0, sine))


def is_turned(heading: Q4) -> bool:
    return heading[1] != 0.0


def with_heading(vector: V3, heading: Q4) -> V3:
    return quat.rotate(vector, heading) if is_turned(heading) else vector


def without_heading(vector: V3, heading: Q4) -> V3:
    return with_heading(vector, quat.inverse(heading))


def axes_without_heading(matrix: Affine, heading: Q4) -> Affine:
    """It has no translation."""
    x, y, z, _ = matrix
    if is_turned(heading):
        x, y, z = (rounded(without_heading(axis, heading), _AXIS_STEP) for axis in (x, y, z))
    return x, y, z, vec.ZERO


def rounded(vector: V3, step: float) -> V3:
    x, y, z = (round(number / step) * step if math.isfinite(number) else number for number in vector)
    return x, y, z
