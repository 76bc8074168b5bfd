"""Vectors, rotations, elementary functions, neighbours and matrices. See docs/conventions.md.

The functions that this exports take and give numpy arrays, and check their arguments. Under them, `vec`,
`quat` and `affine` have the same formulas on tuples, for kernels and for code that must be quick.
"""

from engine.compiler.runtime import register_lowering
from engine.maths.coordinates import (
    Axes,
    conversion_matrix,
    convert_matrix,
    convert_points,
    convert_rotation,
)
from engine.maths.functions import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cbrt,
    cos,
    cosh,
    erf,
    exp,
    exp2,
    expm1,
    hypot,
    log,
    log1p,
    log2,
    log10,
    pow,
    sin,
    sinh,
    tan,
    tanh,
)
from engine.maths.matrices import (
    look_at_matrix,
    orthographic_matrix,
    perspective_matrix,
    pose_matrix,
    view_matrix,
)
from engine.maths.neighbours import nearest, pairs_within
from engine.maths.pipeline import VertexTrace, trace_vertex
from engine.maths.rotations import axis_angle, combine, damping, facing, rotate, slerp, yaw_pitch_roll
from engine.maths.vectors import cross, distance, dot, length, lerp, normalize

register_lowering("engine.maths.lowering")

__all__ = [
    "Axes",
    "VertexTrace",
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "axis_angle",
    "cbrt",
    "combine",
    "conversion_matrix",
    "convert_matrix",
    "convert_points",
    "convert_rotation",
    "cos",
    "cosh",
    "cross",
    "damping",
    "distance",
    "dot",
    "erf",
    "exp",
    "exp2",
    "expm1",
    "facing",
    "hypot",
    "length",
    "lerp",
    "log",
    "log1p",
    "log2",
    "log10",
    "look_at_matrix",
    "nearest",
    "normalize",
    "orthographic_matrix",
    "pairs_within",
    "perspective_matrix",
    "pose_matrix",
    "pow",
    "rotate",
    "sin",
    "sinh",
    "slerp",
    "tan",
    "tanh",
    "trace_vertex",
    "view_matrix",
    "yaw_pitch_roll",
]
