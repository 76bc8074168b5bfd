"""The handles that move, turn and scale the selection: their shapes, and which one is under the pointer."""

import math
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from engine import View, World
from engine.maths import affine, quat
from engine.maths.vec import Array
from engine.tools.editor.camera import axes_of, metres_per_pixel, project, toward_camera

Tool: TypeAlias = Literal["select", "move", "turn", "scale"]
HandleKind: TypeAlias = Literal["arrow", "plane", "ring", "axis_scale", "uniform_scale"]

SIZE_PIXELS = 90
"""The length of an arrow and the radius of a ring, at any distance."""
_GRAB_PIXELS = 9
_MAX_AXIS_FACING = 0.985
"""An axis that points at the camera more nearly than this cosine can't be dragged along."""
_MIN_PLANE_FACING = 0.2
"""A plane that is seen more nearly edge-on than this cosine can't be dragged across."""

# The shapes are in units of the handles' size, but for the last, which is in pixels.
_RING_ANGLES = np.linspace(0, math.tau, 65)[:, None]
_SHAFT = (0.15, 1.0)
_PLANE_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * 0.2 + 0.25
_CENTER_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * 6


class Handle(NamedTuple):
    """One thing that the pointer can grab."""

    kind: HandleKind
    axis: int
    """The axis that it moves or scales along, is square to, or turns about."""
    outline: Array
    """The pixels of the line that draws it."""

    def is_same_as(self, other: "Handle") -> bool:
        """Whether they are one handle, as seen in two frames."""
        return self.kind == other.kind and self.axis == other.axis


def other_axes(axis: int) -> tuple[int, int]:
    """The two axes that are square to one, in counter-clockwise order about it."""
    return (axis + 1) % 3, (axis + 2) % 3


class TransformHandles:
    """One tool's handles in one frame.

    They stand at the mean of the entities' origins, along the world's axes, or if `local`, the last entity's.
    """

    def __init__(self, world: World, entities: list[int], view: View, tool: Tool, *, local: bool) -> None:
        self.world = world
        self.entities = entities
        self.view = view
        if len(entities) == 1:  # this is the quicker call
            matrices = world.world_matrix(entities[0])[None]
        else:
            matrices = world.world_matrices(entities)
        self.pivot: Array = matrices[:, 3, :3].mean(axis=0)
        self.axes = axes_of(affine.rotation(affine.of(matrices[-1])) if local else quat.IDENTITY)
        self.pivot_pixel, depth = project(view, self.pivot)
        self.size = metres_per_pixel(view, float(depth)) * SIZE_PIXELS
        """SIZE_PIXELS at the pivot, in metres."""
        self.shown = self._handles_of(tool) if depth > view.near else []

    def handle_at(self, pixel: Array) -> Handle | None:
        """The nearest handle, if it is near enough to grab."""
        if not self.shown:
            return None
        distances = [_distance_to_polyline(handle.outline, pixel) for handle in self.shown]
        nearest = int(np.argmin(distances))
        return self.shown[nearest] if distances[nearest] <= _GRAB_PIXELS else None

    def _handles_of(self, tool: Tool) -> list[Handle]:
        facing = self.axes @ toward_camera(self.view, self.pivot)
        near_side_axes = self.axes * np.where(facing < 0, -1, 1)[:, None]
        handles = []
        for axis in range(3):
            u, v = other_axes(axis)
            if tool == "turn":
                ring = np.cos(_RING_ANGLES) * self.axes[u] + np.sin(_RING_ANGLES) * self.axes[v]
                handles.append(self._handle("ring", axis, ring))
            elif abs(facing[axis]) < _MAX_AXIS_FACING:
                kind: HandleKind = "arrow" if tool == "move" else "axis_scale"
                handles.append(self._handle(kind, axis, np.outer(_SHAFT, self.axes[axis])))
            if tool == "move" and abs(facing[axis]) > _MIN_PLANE_FACING:
                handles.append(self._handle("plane", axis, _PLANE_SQUARE @ near_side_axes[[u, v]]))
        if tool == "scale":
            handles.append(Handle("uniform_scale", 0, self.pivot_pixel + _CENTER_SQUARE))
        return handles

    def _handle(self, kind: HandleKind, axis: int, shape: Array) -> Handle:
        return Handle(kind, axis, project(self.view, self.pivot + shape * self.size).pixels)


def _distance_to_polyline(points: Array, pixel: Array) -> float:
    starts = points[:-1]
    segments = np.diff(points, axis=0)
    lengths_squared = np.maximum((segments**2).sum(axis=1), 1e-9)
    fractions = np.clip(((pixel - starts) * segments).sum(axis=1) / lengths_squared, 0, 1)
    nearest_points = starts + segments * fractions[:, None]
    return float(np.linalg.norm(nearest_points - pixel, axis=1).min())
