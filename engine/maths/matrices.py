"""4x4 matrices for row vectors: translation is the last row, and `a @ b` applies `a` first."""

import math
import warnings
from typing import Literal, TypeAlias

import numpy as np

from engine.errors import require, require_choice
from engine.maths import affine, functions, linear, quat, vec
from engine.maths.vec import Array, Vector

Handedness: TypeAlias = Literal["right", "left"]
DepthRange: TypeAlias = Literal["opengl", "direct3d"]

_FLIP_Z = np.diag([1.0, 1.0, -1.0, 1.0])
_DEPTH_0_TO_1 = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0.5, 0], [0, 0, 0.5, 1]])


def pose_matrix(
    position: Vector = vec.ZERO, rotation: Vector = quat.IDENTITY, scale: float | Vector = 1.0
) -> Array:
    """Scale, then rotate, then translate."""
    if isinstance(scale, float):  # The usual case is spared numpy's slow broadcasting.
        scale = scale, scale, scale
    elif np.ndim(scale) == 0:
        scale = np.broadcast_to(scale, 3)
    scales = vec.of(scale, "scale")
    return affine.to_matrix(affine.compose(vec.of(position, "position"), quat.of(rotation), scales))


def view_matrix(position: Vector, rotation: Vector) -> Array:
    """The view from a camera with this pose: the inverse of its world matrix."""
    inverse_rotation = quat.inverse(quat.of(rotation))
    to_origin = vec.scale(vec.of(position, "position"), -1.0)
    return pose_matrix(quat.rotate(to_origin, inverse_rotation), inverse_rotation)


def look_at_matrix(
    eye: Vector, target: Vector, up: Vector = vec.Y, *, handedness: Handedness = "right"
) -> Array:
    """The view from `eye` toward `target`, which lies along -Z (right-handed) or +Z (left)."""
    require_choice("handedness", handedness, ("right", "left"))
    forward = vec.sub(vec.of(target, "target"), vec.of(eye, "eye"))
    minus_z = forward if handedness == "right" else vec.scale(forward, -1.0)
    return view_matrix(eye, quat.facing(minus_z, vec.of(up, "up"), quat.IDENTITY))


def perspective_matrix(
    fov: float,
    aspect: float,
    near: float,
    far: float,
    *,
    handedness: Handedness = "right",
    depth: DepthRange = "opengl",
) -> Array:
    """A projection with a vertical field of view of `fov` radians.

    Normalised depth runs from -1 to 1 for "opengl" and from 0 to 1 for "direct3d".
    """
    require(0 < fov < math.pi, f"fov is in radians, between 0 and pi, not {fov}")
    require(0 < near < far and aspect > 0, "a projection needs 0 < near < far, and aspect > 0")
    zoom = 1 / functions.tan(fov / 2)
    matrix = np.diag([zoom / aspect, zoom, (far + near) / (near - far), 0.0])
    matrix[2, 3] = -1.0
    matrix[3, 2] = 2 * far * near / (near - far)
    return _in_convention(matrix, handedness, depth)


def orthographic_matrix(
    height: float,
    aspect: float,
    near: float,
    far: float,
    *,
    handedness: Handedness = "right",
    depth: DepthRange = "opengl",
) -> Array:
    """A parallel projection that shows `height` metres from bottom to top."""
    require(height > 0 and aspect > 0 and near < far, "a projection needs a size, and near < far")
    # Most launches never need pyrr, so it is imported here. One of its docstrings causes a SyntaxWarning.
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
        from pyrr import matrix44
    top = height / 2
    right = height * aspect / 2
    matrix = matrix44.create_orthogonal_projection(-right, right, -top, top, near, far, float)
    return _in_convention(matrix, handedness, depth)


def _in_convention(projection: Array, handedness: Handedness, depth: DepthRange) -> Array:
    """Convert a right-handed OpenGL projection to the handedness and depth range that were asked for."""
    require_choice("handedness", handedness, ("right", "left"))
    require_choice("depth", depth, ("opengl", "direct3d"))
    if handedness == "left":
        projection = linear.matmul(_FLIP_Z, projection)
    if depth == "direct3d":
        projection = linear.matmul(projection, _DEPTH_0_TO_1)
    return projection
