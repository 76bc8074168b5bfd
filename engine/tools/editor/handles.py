"""The handles that move, turn and scale the selection, and one drag of them."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.ecs.base_world import column_table, internals
from engine.ecs.hierarchy.transform import Transform
from engine.ecs.tables import rows_of
from engine.ecs.world import World
from engine.graphics.view import View
from engine.maths import affine, quat
from engine.maths.rotations import axis_angle, combine
from engine.maths.vec import Array
from engine.tools.editor.camera import pixels_of

Tool = Literal["select", "move", "turn", "scale"]
SIZE_PIXELS, GRAB_PIXELS = 90, 9
_CIRCLE = np.linspace(0, math.tau, 65)[:, None]


@dataclass
class Snap:
    on: bool = False
    metres: float = 0.5
    degrees: float = 15.0
    factor: float = 0.25


class Part(NamedTuple):
    """`axis` is the one that it moves along, is square to, or turns about. `pixels` is its outline."""

    kind: Literal["arrow", "plane", "ring", "stretch", "whole"]
    axis: int
    pixels: Array


class Handles:
    """They stand at the mean of the entities' origins, along the world's axes or the last entity's."""

    def __init__(self, world: World, entities: list[int], view: View, tool: Tool, *, local: bool) -> None:
        self.world, self.entities, self.view, self.tool = world, entities, view, tool
        matrices = world.world_matrices(entities) if entities[1:] else world.world_matrix(entities[0])[None]
        self.pivot: Array = matrices[:, 3, :3].mean(axis=0)
        turn = affine.rotation(affine.of(matrices[-1])) if local else quat.IDENTITY
        self.axes = np.array([quat.rotate(axis, turn) for axis in affine.IDENTITY[:3]])
        self.centre, depth = pixels_of(view, self.pivot)
        self.size = float(depth) * 2 / view.projection[1, 1] / view.rect[3] * SIZE_PIXELS
        self.parts = self._parts() if depth > view.near else []

    def _parts(self) -> list[Part]:
        toward = self.view.position - self.pivot
        facing = self.axes @ toward / np.linalg.norm(toward)
        sides, parts = self.axes * np.where(facing < 0, -1, 1)[:, None], []

        def add(kind: Any, axis: int, points: Array) -> None:
            parts.append(Part(kind, axis, pixels_of(self.view, self.pivot + points * self.size)[0]))

        for axis, (u, v) in enumerate(((1, 2), (2, 0), (0, 1))):
            if self.tool == "turn":
                add("ring", axis, np.cos(_CIRCLE) * self.axes[u] + np.sin(_CIRCLE) * self.axes[v])
            elif abs(facing[axis]) < 0.985:  # one that points at the eye can't be dragged along
                add(
                    "arrow" if self.tool == "move" else "stretch",
                    axis,
                    np.outer((0.15, 1.0), self.axes[axis]),
                )
            if self.tool == "move" and abs(facing[axis]) > 0.2:
                add(
                    "plane",
                    axis,
                    (np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * 0.2 + 0.25) @ sides[[u, v]],
                )
        if self.tool == "scale":
            parts.append(
                Part("whole", 0, self.centre + np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * 6)
            )
        return parts

    def part_at(self, pixel: Array) -> Part | None:
        gaps = [(_gap(part.pixels, pixel), at) for at, part in enumerate(self.parts)]
        gap, at = min(gaps, default=(math.inf, 0))
        return self.parts[at] if gap <= GRAB_PIXELS else None


def _gap(outline: Array, pixel: Array) -> float:
    start, along = outline[:-1], np.diff(outline, axis=0)
    share = np.clip(((pixel - start) * along).sum(axis=1) / np.maximum((along**2).sum(axis=1), 1e-9), 0, 1)
    return float(np.linalg.norm(start + along * share[:, None] - pixel, axis=1).min())


class Drag:
    """It writes the poses' columns, and leaves the document to whoever ends it."""

    def __init__(self, handles: Handles, part: Part, pixel: Array) -> None:
        world, ids = handles.world, np.array(handles.entities)
        self.part, self.reading, self.has_moved = part, "", False
        self._handles, self._start, self._axis = handles, pixel, handles.axes[part.axis]
        self._table, self._rows = column_table(world, Transform), rows_of(world, ids)
        self._before = [self._table[name][self._rows] for name in ("position", "rotation", "scale")]
        rows, self._above = internals(world).store.rows, np.tile(np.eye(4), (len(ids), 1, 1))
        parents = rows.ids[rows.tree.parent[self._rows]]
        self._above[parents != 0] = world.world_matrices(parents[parents != 0])
        self._into_parent = np.linalg.pinv(self._above[:, :3, :3])
        own = world.world_matrices(ids)
        self._offsets, self._own_axes = own[:, 3, :3] - handles.pivot, own[:, :3, :3]
        self._grabbed, self._angle, self._bearing = self._reach(pixel), 0.0, 0.0
        self._bearing = self._bearing_of(pixel)

    def poses(self) -> list[tuple[Any, ...]]:
        columns = (self._table[name][self._rows].tolist() for name in ("position", "rotation", "scale"))
        return [*zip(*columns, strict=True)]

    def put_back(self) -> None:
        self._put(*self._before)

    def follow(self, pixel: Array, snap: Snap | None) -> None:
        self.has_moved |= bool((pixel != self._start).any())
        if not self.has_moved:
            return
        if self.part.kind == "ring":
            self._turn(pixel, snap)
        elif self.part.kind in ("arrow", "plane"):
            self._move(pixel, snap)
        else:
            self._scale(pixel, snap)

    def _put(self, *columns: Array) -> None:
        for name, values in zip(("position", "rotation", "scale"), columns, strict=True):
            self._table[name][self._rows] = values

    def _shifted(self, shifts: Array) -> Array:
        return np.asarray(self._before[0] + (shifts[..., None, :] @ self._into_parent)[:, 0])

    def _reach(self, pixel: Array) -> Array | None:
        """From the pivot to where the pointer is on the handle's line or plane."""
        origin, ray = self._handles.view.screen_to_ray(pixel)
        offset, axis, is_flat = self._handles.pivot - origin, self._axis, self.part.kind in ("plane", "ring")
        normal = axis if is_flat else offset - axis * (offset @ axis)
        if (offset @ normal) * (ray @ normal) <= 1e-3 * abs(offset @ normal) * np.linalg.norm(normal):
            return None  # past the horizon
        point: Array = ray * (offset @ normal) / (ray @ normal) - offset
        return point if is_flat else axis * (point @ axis)

    def _move(self, pixel: Array, snap: Snap | None) -> None:
        if (reach := self._reach(pixel)) is None or self._grabbed is None:
            return
        axes, pivot = self._handles.axes, self._handles.pivot
        along, is_free = (
            axes @ (reach - self._grabbed),
            (np.arange(3) == self.part.axis) ^ (self.part.kind == "plane"),
        )
        start = (
            axes @ pivot if abs(axes).max(axis=1).min() > 1 - 1e-9 else np.zeros(3)
        )  # onto the grid itself
        along = (
            _rounded(start + along, snap.metres) - start
            if snap
            else _rounded(along, _fine(self._handles.size))
        ) * is_free
        self.reading = ", ".join(f"{each:+.4g}" for each in along[is_free]) + " m"
        self._put(self._shifted(along @ axes), *self._before[1:])

    def _bearing_of(self, pixel: Array) -> float:
        """Counter-clockwise about the axis. A ring that is seen edge-on is pulled along its length."""
        handles = self._handles
        toward = handles.view.position - handles.pivot
        toward /= np.linalg.norm(toward)
        if abs(toward @ self._axis) > 0.25 and (reach := self._reach(pixel)) is not None:
            u, v = handles.axes[(self.part.axis + 1) % 3], handles.axes[(self.part.axis + 2) % 3]
            return math.atan2(reach @ v, reach @ u)
        if abs(toward @ self._axis) > 0.25:
            return self._bearing
        way = (
            pixels_of(handles.view, handles.pivot + np.cross(self._axis, toward) * handles.size)[0]
            - handles.centre
        )
        return float((pixel - self._start) @ way / (way @ way))

    def _turn(self, pixel: Array, snap: Snap | None) -> None:
        bearing = self._bearing_of(pixel)
        self._angle, self._bearing = self._angle + math.remainder(bearing - self._bearing, math.tau), bearing
        degrees = float(_rounded(math.degrees(self._angle), snap.degrees if snap else 0.5))
        self.reading, angle = f"{degrees:+g}°", math.radians(degrees)
        turn = np.array(
            [quat.rotate(each, quat.axis_angle(tuple(self._axis), angle)) for each in affine.IDENTITY[:3]]
        )
        # An axis of rotation goes into a parent's space as a normal does, and a mirror reverses it.
        axes = (self._above[:, :3, :3] @ self._axis) * np.sign(np.linalg.det(self._above))[:, None]
        axes[~axes.any(axis=1)] = self._axis
        rotations = combine(self._before[1], axis_angle(axes, np.full(len(axes), angle)))
        self._put(self._shifted(self._offsets @ turn - self._offsets), rotations, self._before[2])

    def _scale(self, pixel: Array, snap: Snap | None) -> None:
        """A pose holds no shear, so each entity stretches along whichever of its own axes is nearest."""
        if self.part.kind == "whole":
            factor, which, spread = (
                2 ** float((pixel - self._start) @ (1, -1) / SIZE_PIXELS),
                True,
                self._offsets,
            )
        elif (reach := self._reach(pixel)) is not None and self._grabbed is not None:
            factor = float(reach @ self._axis / (self._grabbed @ self._axis))
            nearness = abs(self._own_axes @ self._axis) / np.linalg.norm(self._own_axes, axis=2).clip(1e-12)
            which = np.arange(3) == nearness.argmax(axis=1)[:, None]
            spread = np.outer(self._offsets @ self._axis, self._axis)
        else:
            return
        step = snap.factor if snap else 0.01
        factor = max(float(_rounded(factor, step)), step)
        self.reading = f"× {factor:g}"
        self._put(
            self._shifted(spread * (factor - 1)),
            self._before[1],
            self._before[2] * np.where(which, factor, 1),
        )


def _rounded(value: Any, step: float) -> Any:
    return np.round(value / step) * step if step > 0 else value


def _fine(size: float) -> float:
    """The power of ten that is a pixel or less, so that a free drag writes no more digits than it means."""
    return float(10.0 ** math.floor(math.log10(size / SIZE_PIXELS)))
