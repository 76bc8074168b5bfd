"""What the passes know of a lamp that reaches the view."""

from typing import Annotated, TypeAlias

import numpy as np

from engine.compiler.runtime.signatures import ArrayType
from engine.maths.vec import Array

LAMP = np.dtype(
    [
        ("rank", "i8"),  # How many of the world's lamps with shadows come before it, in view or not.
        ("entity_row", "i8"),
        ("position", "f8", 3),  # In world space.
        ("range", "f8"),
        ("angle", "f8"),  # From the cone's axis to its edge. It is pi for a point light.
        ("brightness", "f8"),  # At the camera.
        ("vectors", "f8", (3, 4)),
        ("casts_shadows", "?"),
    ],
    align=True,
)
LampRecords: TypeAlias = Annotated[Array, ArrayType(LAMP, 1)]

# The vectors are lamp_position, lamp_color and lamp_axis, which shaders/common.glsl explains.
# A cone's strength is `bias + cos(angle off the axis) * sharpness`, clamped between 0 and 1.
PLACE = 0
COLOR = 1
AXIS = 2
