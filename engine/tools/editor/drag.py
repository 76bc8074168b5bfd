"""Dragging one handle: turning the pointer's motion into new poses for the selected entities."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine import Transform, World
from engine.ecs.tables import entities_by_row, parents_by_row, rows_of, table_of
from engine.maths import quat
from engine.maths.rotations import axis_angle, combine
from engine.maths.vec import Array
from engine.tools.editor.camera import axes_of, project, toward_camera
from engine.tools.editor.handles import SIZE_PIXELS, Handle, TransformHandles, other_axes
from engine.tools.editor.transaction import POSE_FIELDS, Pose

_UNSNAPPED_DEGREES = 0.5
_UNSNAPPED_FACTOR = 0.01
_MIN_RING_FACING = 0.25
"""A ring that is seen more nearly edge-on than this cosine is pulled along its length, not circled."""
_HORIZON_COSINE = 1e-3


@dataclass
class SnapSettings:
    """The steps in which a drag moves, turns and scales while it snaps."""

    on: bool = False
    metres: float = 0.5
    degrees: float = 15.0
    factor: float = 0.25


class _PoseArrays(NamedTuple):
    """The local poses of the dragged entities, with a row for each."""

    position: Array
    rotation: Array
    scale: Array


class HandleDrag:
    """It writes straight into the preview's Transforms. Whoever ends it puts the poses into the document.

    Each pose is worked out from the one at the start, so errors don't add up over a long drag.
    """

    def __init__(self, handles: TransformHandles, handle: Handle, pixel: Array) -> None:
        self.handle = handle
        self.has_moved = False
        self.readout = ""
        """How far it has gone, as text to show beside the pointer."""
        self._handles = handles
        self._axis = handles.axes[handle.axis]
        self._start_pixel = pixel
        self._start_point = self._point_under(pixel)

        world = handles.world
        entities = np.array(handles.entities)
        self._transforms = table_of(world, Transform)
        self._rows = rows_of(world, entities)
        self._start = self._read_poses()
        self._parent_axes = _parent_matrices(world, self._rows)[:, :3, :3]
        self._world_to_parent = np.linalg.pinv(self._parent_axes)
        matrices = world.world_matrices(entities)
        self._offsets = matrices[:, 3, :3] - handles.pivot
        self._entity_axes = matrices[:, :3, :3]

        self._total_angle = 0.0
        self._last_bearing = self._bearing_of(pixel, fallback=0.0)

    def follow(self, pixel: Array, snap: SnapSettings | None) -> None:
        """Pose the entities for the pointer's present place."""
        self.has_moved |= bool((pixel != self._start_pixel).any())
        if not self.has_moved:
            return
        if self.handle.kind == "ring":
            self._turn(pixel, snap)
        elif self.handle.kind == "axis_scale":
            self._scale_along_axis(pixel, snap)
        elif self.handle.kind == "uniform_scale":
            self._scale_uniformly(pixel, snap)
        else:
            self._move(pixel, snap)

    def finish(self) -> list[Pose]:
        """Put the entities back as they were, and return the poses that the drag had given them."""
        dragged = self._read_poses()
        self._write_poses(self._start)
        positions, rotations, scales = (column.tolist() for column in dragged)
        return list(zip(positions, rotations, scales, strict=True))

    def _read_poses(self) -> _PoseArrays:
        return _PoseArrays(*(self._transforms[name][self._rows] for name in POSE_FIELDS))

    def _write_poses(self, poses: _PoseArrays) -> None:
        for name, values in zip(POSE_FIELDS, poses, strict=True):
            self._transforms[name][self._rows] = values

    def _positions_moved_by(self, world_shifts: Array) -> Array:
        """The local positions after one shift in the world for all the entities, or one for each."""
        local_shifts = (world_shifts[..., None, :] @ self._world_to_parent)[:, 0]
        return np.asarray(self._start.position + local_shifts)

    def _point_under(self, pixel: Array) -> Array | None:
        """Where the pointer is on the handle's line or plane, from the pivot. None past the horizon."""
        origin, ray = self._handles.view.screen_to_ray(pixel)
        to_pivot = self._handles.pivot - origin
        axis = self._axis
        is_flat = self.handle.kind in ("plane", "ring")
        # For a line, use the plane through it that faces the camera best.
        to_camera = toward_camera(self._handles.view, self._handles.pivot)
        normal = axis if is_flat else to_camera - axis * (to_camera @ axis)
        height = to_pivot @ normal
        approach = ray @ normal
        if height * approach <= _HORIZON_COSINE * abs(height) * np.linalg.norm(normal):
            return None
        point: Array = ray * height / approach - to_pivot
        return point if is_flat else axis * (point @ axis)

    def _move(self, pixel: Array, snap: SnapSettings | None) -> None:
        point = self._point_under(pixel)
        if point is None or self._start_point is None:
            return
        axes = self._handles.axes
        shift = axes @ (point - self._start_point)
        if snap:
            # Along the world's axes the pivot lands on the grid itself. Along others it moves in whole steps.
            is_world_aligned = abs(axes).max(axis=1).min() > 1 - 1e-9
            start = axes @ self._handles.pivot if is_world_aligned else np.zeros(3)
            shift = _round_to(start + shift, snap.metres) - start
        else:
            shift = _round_to(shift, _finest_step(self._handles.size))
        is_free = np.arange(3) == self.handle.axis
        if self.handle.kind == "plane":
            is_free = ~is_free
        shift = shift * is_free
        self.readout = ", ".join(f"{metres:+.4g}" for metres in shift[is_free]) + " m"
        self._write_poses(self._start._replace(position=self._positions_moved_by(shift @ axes)))

    def _bearing_of(self, pixel: Array, fallback: float) -> float:
        """The pointer's angle about the axis, counter-clockwise, or `fallback` past the horizon."""
        handles = self._handles
        to_camera = toward_camera(handles.view, handles.pivot)
        if abs(to_camera @ self._axis) <= _MIN_RING_FACING:
            rim = handles.pivot + np.cross(self._axis, to_camera) * handles.size
            pixels_per_radian = project(handles.view, rim).pixels - handles.pivot_pixel
            motion = pixel - self._start_pixel
            return float(motion @ pixels_per_radian / (pixels_per_radian @ pixels_per_radian))
        point = self._point_under(pixel)
        if point is None:
            return fallback
        u, v = other_axes(self.handle.axis)
        return math.atan2(point @ handles.axes[v], point @ handles.axes[u])

    def _turn(self, pixel: Array, snap: SnapSettings | None) -> None:
        # The angle is added up from small changes, so that it can pass half a turn.
        bearing = self._bearing_of(pixel, fallback=self._last_bearing)
        self._total_angle += math.remainder(bearing - self._last_bearing, math.tau)
        self._last_bearing = bearing
        step = snap.degrees if snap else _UNSNAPPED_DEGREES
        degrees = float(_round_to(math.degrees(self._total_angle), step))
        self.readout = f"{degrees:+g}°"
        angle = math.radians(degrees)

        turn_matrix = axes_of(quat.axis_angle(tuple(self._axis), angle))
        positions = self._positions_moved_by(self._offsets @ turn_matrix - self._offsets)
        # An axis of rotation goes into a parent's space as a normal does, and a mirror reverses it.
        handedness = np.sign(np.linalg.det(self._parent_axes))
        local_axes = (self._parent_axes @ self._axis) * handedness[:, None]
        local_axes[~local_axes.any(axis=1)] = self._axis  # under a parent whose scale is zero
        rotations = combine(self._start.rotation, axis_angle(local_axes, np.full(len(local_axes), angle)))
        self._write_poses(_PoseArrays(positions, rotations, self._start.scale))

    def _scale_uniformly(self, pixel: Array, snap: SnapSettings | None) -> None:
        """Each SIZE_PIXELS to the right or upward doubles the size."""
        doublings = float((pixel - self._start_pixel) @ (1, -1) / SIZE_PIXELS)
        self._scale(2**doublings, snap, scaled_axes=np.full(3, True), scaled_offsets=self._offsets)

    def _scale_along_axis(self, pixel: Array, snap: SnapSettings | None) -> None:
        """A pose holds no shear, so each entity stretches along whichever of its own axes is nearest."""
        point = self._point_under(pixel)
        if point is None or self._start_point is None:
            return
        factor = float(point @ self._axis / (self._start_point @ self._axis))
        lengths = np.linalg.norm(self._entity_axes, axis=2).clip(1e-12)
        alignments = abs(self._entity_axes @ self._axis) / lengths
        is_nearest = np.arange(3) == alignments.argmax(axis=1)[:, None]
        offsets_along_axis = np.outer(self._offsets @ self._axis, self._axis)
        self._scale(factor, snap, scaled_axes=is_nearest, scaled_offsets=offsets_along_axis)

    def _scale(
        self, factor: float, snap: SnapSettings | None, *, scaled_axes: Array, scaled_offsets: Array
    ) -> None:
        """`scaled_offsets` is the part of each entity's offset from the pivot that grows with it."""
        step = snap.factor if snap else _UNSNAPPED_FACTOR
        factor = max(float(_round_to(factor, step)), step)
        self.readout = f"× {factor:g}"
        positions = self._positions_moved_by(scaled_offsets * (factor - 1))
        scales = self._start.scale * np.where(scaled_axes, factor, 1)
        self._write_poses(_PoseArrays(positions, self._start.rotation, scales))


def _parent_matrices(world: World, rows: Array) -> Array:
    """The world matrix of each row's parent, or the identity if it has none."""
    parents = entities_by_row(world)[parents_by_row(world)[rows]]
    has_parent = parents != 0
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    matrices[has_parent] = world.world_matrices(parents[has_parent])
    return matrices


def _round_to(value: float | Array, step: float) -> Array:
    return np.asarray(np.round(value / step) * step if step > 0 else value)


def _finest_step(handle_size: float) -> float:
    """The power of ten that is a pixel or less, so that a free drag writes no more digits than it means."""
    metres_per_pixel = handle_size / SIZE_PIXELS
    return float(10.0 ** math.floor(math.log10(metres_per_pixel)))
