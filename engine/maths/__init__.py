"""Vectors, rotations, neighbours, matrices and coordinate systems. See docs/conventions.md."""

from engine.maths.coordinates import (
    Axes,
    conversion_matrix,
    convert_matrix,
    convert_points,
    convert_rotation,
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

__all__ = [
    "Axes",
    "VertexTrace",
    "axis_angle",
    "combine",
    "conversion_matrix",
    "convert_matrix",
    "convert_points",
    "convert_rotation",
    "cross",
    "damping",
    "distance",
    "dot",
    "facing",
    "length",
    "lerp",
    "look_at_matrix",
    "nearest",
    "normalize",
    "orthographic_matrix",
    "pairs_within",
    "perspective_matrix",
    "pose_matrix",
    "rotate",
    "slerp",
    "trace_vertex",
    "view_matrix",
    "yaw_pitch_roll",
]
