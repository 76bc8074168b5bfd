"""The editor's camera, and projecting many points through a view at once."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine import View
from engine.maths import affine, quat
from engine.maths.matrices import orthographic_matrix, perspective_matrix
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
_SETBACK_DISTANCES = 10
_MIN_SETBACK = 300.0
"""An orthographic view is taken from at least this many metres behind the focus, so that it cuts nothing."""

AXIS_VIEWS = {
    "Front": (0.0, 0.0),
    "Back": (math.pi, 0.0),
    "Right": (math.pi / 2, 0.0),
    "Left": (-math.pi / 2, 0.0),
    "Top": (0.0, -math.pi / 2),
    "Bottom": (0.0, math.pi / 2),
}
"""The yaw and pitch of each."""


@dataclass
class OrbitCamera:
    """A camera that circles a focus. It is no entity, so the scene doesn't contain it."""

    focus: Array = field(default_factory=lambda: np.zeros(3))
    yaw: float = 0.0
    pitch: float = -0.5
    distance: float = 14.0
    is_orthographic: bool = False
    """Either way, it shows as much of the plane through the focus."""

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

    @property
    def setback(self) -> float:
        """How far from the focus its view is taken."""
        if self.is_orthographic:
            return max(self.distance * _SETBACK_DISTANCES, _MIN_SETBACK)
        return self.distance

    @property
    def height(self) -> float:
        """How many metres it shows from bottom to top, at the focus."""
        return 2 * self.distance * math.tan(_FOV / 2)

    @property
    def axis_view(self) -> str | None:
        """The name of the view along an axis that it has, if any."""
        for name, angles in AXIS_VIEWS.items():
            if (self.yaw, self.pitch) == angles:
                return name
        return None

    def view(self, rect: tuple[float, float, float, float]) -> View:
        """The view for a (left, top, width, height) of the window."""
        _, _, width, height = rect
        if self.is_orthographic:
            position = self.focus + self.axes[2] * self.setback
            near = self.setback / 1000
            far = 2 * self.setback
            projection = orthographic_matrix(self.height, width / height, near, far)
            return View(None, position, np.array(self.rotation), projection, near, far, rect)
        # The near plane is a hundredth of the distance, but stays at 5 cm until that is a tenth of it.
        near = max(self.distance, min(self.distance * 10, 5.0)) / 100
        far = near * _FAR_OVER_NEAR
        projection = perspective_matrix(_FOV, width / height, near, far)
        return View(None, self.position, np.array(self.rotation), projection, near, far, rect)

    def orbit(self, right: float, down: float) -> None:
        """Circle the focus, for a motion of the pointer in pixels. Leaving an axis restores perspective."""
        if (right or down) and self.axis_view:
            self.is_orthographic = False
        self.yaw -= right * _ORBIT_RADIANS_PER_PIXEL
        pitch = self.pitch - down * _ORBIT_RADIANS_PER_PIXEL
        self.pitch = min(max(pitch, -math.pi / 2), math.pi / 2)

    def look(self, right: float, down: float) -> None:
        """Turn on the spot, which moves the focus."""
        self.is_orthographic = False
        position = self.position
        self.orbit(right * _LOOK_SENSITIVITY, down * _LOOK_SENSITIVITY)
        self.focus = position - self.axes[2] * self.distance

    def pan(self, right: float, down: float, view_height: float) -> None:
        """Move sideways, so that what is at the focus stays under the pointer."""
        metres_per_pixel = self.height / view_height
        self.focus = self.focus + (-right, down) @ self.axes[:2] * metres_per_pixel

    def zoom(self, notches: float) -> None:
        distance = self.distance * _ZOOM_PER_NOTCH**notches
        self.distance = min(max(distance, _MIN_DISTANCE), _MAX_DISTANCE)

    def fly(self, direction: Array, seconds: float) -> None:
        """`direction` is in right, up and back. It flies faster when it is zoomed out."""
        speed = max(self.distance * _FLYING_DISTANCES_PER_SECOND, _MIN_FLYING_SPEED)
        self.focus = self.focus + direction @ self.axes * speed * seconds

    def look_along_axis(self, name: str) -> None:
        """Take one of AXIS_VIEWS, with no perspective."""
        self.yaw, self.pitch = AXIS_VIEWS[name]
        self.is_orthographic = True

    def stand_at(self, position: Array, rotation: Q4) -> None:
        """Take a pose, less its roll."""
        self.yaw, self.pitch, _ = quat.to_yaw_pitch_roll(rotation)
        self.is_orthographic = False
        self.focus = position - self.axes[2] * self.distance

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
    """As `View.world_to_screen`, for an array of points of any shape."""
    in_view_space = (points - view.position) @ view.matrix[:3, :3]
    depths = -in_view_space[..., 2]
    focal_lengths = view.projection.diagonal()[:2]
    normalized = in_view_space[..., :2] * focal_lengths
    if not is_orthographic(view):
        normalized /= np.maximum(depths, 1e-9)[..., None]
    left, top, width, height = view.rect
    pixels = (left, top) + (1 + normalized * (1, -1)) * (width / 2, height / 2)
    return ScreenPoints(pixels, depths)


def is_orthographic(view: View) -> bool:
    return bool(view.projection[2, 3] == 0)


def metres_per_pixel(view: View, depth: float) -> float:
    """The size of a pixel, so far ahead of the camera."""
    spread = 1.0 if is_orthographic(view) else depth
    return float(2 * spread / view.projection[1, 1] / view.rect[3])


def toward_camera(view: View, point: Array) -> Array:
    """The unit vector from a point back along its line of sight."""
    if is_orthographic(view):
        return view.matrix[:3, 2]
    offset = view.position - point
    return np.asarray(offset / np.linalg.norm(offset))


def in_rect(pixels: Array, rect: tuple[float, float, float, float]) -> Array:
    """Which of the pixels are inside a (left, top, width, height)."""
    left, top, width, height = rect
    is_between = (pixels >= (left, top)) & (pixels <= (left + width, top + height))
    return np.asarray(is_between.all(axis=-1))
