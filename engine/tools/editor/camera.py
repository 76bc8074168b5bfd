"""The editor's camera, which circles a focus."""

import math
from dataclasses import dataclass, field

import numpy as np

from engine.graphics.view import View
from engine.maths import quat
from engine.maths.matrices import perspective_matrix
from engine.maths.vec import Array

FOV, TURN_PER_PIXEL = math.pi / 3.6, 0.006


@dataclass
class Eye:
    focus: Array = field(default_factory=lambda: np.zeros(3))
    yaw: float = 0.0
    pitch: float = -0.5
    distance: float = 14.0

    @property
    def axes(self) -> Array:
        """Its right, up and back."""
        turn = quat.yaw_pitch_roll(self.yaw, self.pitch)
        return np.array(
            [quat.rotate(axis, turn) for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))]
        )

    @property
    def position(self) -> Array:
        return np.asarray(self.focus + self.axes[2] * self.distance)

    def view(self, rect: tuple[float, float, float, float]) -> View:
        near = max(self.distance, min(self.distance * 10, 5.0)) / 100
        far = near * 19_000  # short of where the renderer turns to a slower kind of depth
        projection = perspective_matrix(FOV, rect[2] / rect[3], near, far)
        return View(
            None,
            self.position,
            np.array(quat.yaw_pitch_roll(self.yaw, self.pitch)),
            projection,
            near,
            far,
            rect,
        )

    def orbit(self, right: float, down: float) -> None:
        self.yaw -= right * TURN_PER_PIXEL
        self.pitch = min(max(self.pitch - down * TURN_PER_PIXEL, -math.pi / 2), math.pi / 2)

    def look(self, right: float, down: float) -> None:
        position = self.position
        self.orbit(right * 0.6, down * 0.6)
        self.focus = position - self.axes[2] * self.distance

    def pan(self, right: float, down: float, height: float) -> None:
        """What is at the focus stays under the pointer."""
        self.focus = (
            self.focus + (-right, down) @ self.axes[:2] * 2 * self.distance * math.tan(FOV / 2) / height
        )

    def zoom(self, notches: float) -> None:
        self.distance = min(max(self.distance * 0.85**notches, 0.05), 1e6)

    def fly(self, way: Array, seconds: float) -> None:
        """`way` is right, up and back."""
        self.focus = self.focus + way @ self.axes * max(self.distance * 0.7, 3.0) * seconds

    def frame(self, low: Array, high: Array, smallest: float = 0.8) -> None:
        self.focus = (low + high) / 2
        self.distance = max(float(np.linalg.norm(high - low)) / 2, smallest) * 1.15 / math.sin(FOV / 2)


def pixels_of(view: View, points: Array) -> tuple[Array, Array]:
    """Where points show, and how far ahead each is."""
    seen = (points - view.position) @ view.matrix[:3, :3]
    depth, (left, top, width, height) = -seen[..., 2], view.rect
    flat = seen[..., :2] * view.projection[(0, 1), (0, 1)] / np.maximum(depth, 1e-9)[..., None]
    return (left, top) + (1 + flat * (1, -1)) * (width / 2, height / 2), depth
