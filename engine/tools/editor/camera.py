"""The editor's camera, and projecting many points through a view at once."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine import View
from engine.maths import affine, quat
from engine.maths.matrices import perspective_matrix
from engine.maths.quat import Q4
from engine.maths.vec import Array

_FOV = math.pi / 3.6
_ORBIT_RADIANS_PER_PIXEL = 0.006
_LOOK_SENSITIVITY = 0.6
"""As a share of the orbit's."""
_ZOOM_PER_NOTCH = 0.85
_MIN_DISTANCE = 0.05
_MAX_DISTANCE = 1e6
_FAR_OVER_NEAR = 19_000
"""Just short of where the renderer turns to a slower kind of depth."""
_FLYING_DISTANCES_PER_SECOND = 0.7
_MIN_FLYING_SPEED = 3.0
_FRAMING_MARGIN = 1.15


@dataclass
class OrbitCamera:
    """A camera that circles a focus. It is no entity, so the scene doesn't contain it."""

    focus: Array = field(default_factory=lambda: np.zeros(3))
    yaw: float = 0.0
    pitch: float = -0.5
    distance: float = 14.0

    @property
    def rotation(self) -> Q4:
        return quat.yaw_pitch_roll(self.yaw, self.pitch)

    @property
    def axes(self) -> Array:
        """Its right, up and back."""
        return axes_of(self.rotation)

    @property
    def position(self) -> Array:
        return np.asarray(self.focus + self.axes[2] * self.distance)

    def view(self, rect: tuple[float, float, float, float]) -> View:
        """The view for a (left, top, width, height) of the window."""
        _, _, width, height = rect
        # The near plane is a hundredth of the distance, but stays at 5 cm until that is a tenth of it.
        near = max(self.distance, min(self.distance * 10, 5.0)) / 100
        far = near * _FAR_OVER_NEAR
        projection = perspective_matrix(_FOV, width / height, near, far)
        return View(None, self.position, np.array(self.rotation), projection, near, far, rect)

    def orbit(self, right: float, down: float) -> None:
        """Circle the focus, for a motion of the pointer in pixels."""
        self.yaw -= right * _ORBIT_RADIANS_PER_PIXEL
        pitch = self.pitch - down * _ORBIT_RADIANS_PER_PIXEL
        self.pitch = min(max(pitch, -math.pi / 2), math.pi / 2)

    def look(self, right: float, down: float) -> None:
        """Turn on the spot, which moves the focus."""
        position = self.position
        self.orbit(right * _LOOK_SENSITIVITY, down * _LOOK_SENSITIVITY)
        self.focus = position - self.axes[2] * self.distance

    def pan(self, right: float, down: float, view_height: float) -> None:
        """Move sideways, so that what is at the focus stays under the pointer."""
        metres_per_pixel = 2 * self.distance * math.tan(_FOV / 2) / view_height
        self.focus = self.focus + (-right, down) @ self.axes[:2] * metres_per_pixel

    def zoom(self, notches: float) -> None:
        distance = self.distance * _ZOOM_PER_NOTCH**notches
        self.distance = min(max(distance, _MIN_DISTANCE), _MAX_DISTANCE)

    def fly(self, direction: Array, seconds: float) -> None:
        """`direction` is in right, up and back. It flies faster when it is zoomed out."""
        speed = max(self.distance * _FLYING_DISTANCES_PER_SECOND, _MIN_FLYING_SPEED)
        self.focus = self.focus + direction @ self.axes * speed * seconds

    def frame(self, points: Array, min_radius: float = 0.8) -> None:
        """Look at the box around some points, from where it fills the view."""
        low = points.min(axis=0)
        high = points.max(axis=0)
        radius = max(float(np.linalg.norm(high - low)) / 2, min_radius)
        self.focus = (low + high) / 2
        self.distance = radius * _FRAMING_MARGIN / math.sin(_FOV / 2)


def axes_of(rotation: Q4) -> Array:
    """The X, Y and Z axes after a rotation, as the rows of a matrix."""
    return np.array([quat.rotate(axis, rotation) for axis in affine.IDENTITY[:3]])


class ScreenPoints(NamedTuple):
    """Points as a view shows them."""

    pixels: Array
    depths: Array
    """How far ahead of the camera each is. Where that isn't positive, its pixel means nothing."""


def project(view: View, points: Array) -> ScreenPoints:
    """As `View.world_to_screen`, for an array of points of any shape and a perspective view."""
    in_view_space = (points - view.position) @ view.matrix[:3, :3]
    depths = -in_view_space[..., 2]
    focal_lengths = view.projection.diagonal()[:2]
    normalized = in_view_space[..., :2] * focal_lengths / np.maximum(depths, 1e-9)[..., None]
    left, top, width, height = view.rect
    pixels = (left, top) + (1 + normalized * (1, -1)) * (width / 2, height / 2)
    return ScreenPoints(pixels, depths)


def in_rect(pixels: Array, rect: tuple[float, float, float, float]) -> Array:
    """Which of the pixels are inside a (left, top, width, height)."""
    left, top, width, height = rect
    is_between = (pixels >= (left, top)) & (pixels <= (left + width, top + height))
    return np.asarray(is_between.all(axis=-1))
