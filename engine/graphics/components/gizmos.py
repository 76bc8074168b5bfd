"""Gizmos, with which any system can draw for a moment, and where such drawing waits for the renderer."""

from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.reflect.kinds import VEC2, Color, rgba
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.canvas import Canvas, Rgba
from engine.graphics.components.hud import Bar, Picture, Text
from engine.maths import quat, vec
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array, Vector

_CUBE_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
BOX_EDGES = np.array([(corner, corner | bit) for bit in (1, 2, 4) for corner in range(8) if not corner & bit])
"""A box's twelve edges, as pairs of corners. Each bit of a corner's index is its side on one axis."""
_ARROW_TAILS = [(0, 0, 1), (0.05, 0, 0.15), (-0.05, 0, 0.15), (0, 0.05, 0.15), (0, -0.05, 0.15)]
"""Where the shaft and the four barbs start, for an arrow of 1 m that points along -Z to the origin."""
_AXIS_COLORS = ("#ff3030", "#30e030", "#3070ff")
_CIRCLE_SEGMENTS = 40


class GizmoFrustum(NamedTuple):
    """The arguments of `Gizmos.frustum`. Its lines are worked out when it is drawn."""

    camera: int
    far: float | None
    color: Rgba


class GizmoMarker(NamedTuple):
    """The arguments of `Gizmos.marker`."""

    pixel: tuple[float, ...]
    radius: float
    color: Rgba


@dataclass
class ImmediateDrawing:
    """All that one tick, or one frame, has asked to have drawn without an entity."""

    lines: list[tuple[Array, Rgba]] = field(default_factory=list)
    """Arrays of segments in world space, each with its colour."""
    frusta: list[GizmoFrustum] = field(default_factory=list)
    markers: list[GizmoMarker] = field(default_factory=list)
    hud: list[Text | Picture | Bar] = field(default_factory=list)

    # The rest are only for a frame, and go over the HUD in this order. See `graphics/canvas_layers.py`.
    hud_canvases: list[Canvas] = field(default_factory=list)
    veils: list[Rgba] = field(default_factory=list)
    menu_canvases: list[Canvas] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)
    """The engine's own messages in a window, such as an error."""
    fonts: tuple[str, ...] = ()
    """Those that every Text uses after its own."""


class ImmediateDrawings:
    """A service that holds what the last tick and the present frame have drawn. A picture shows both."""

    def __init__(self) -> None:
        self.tick = ImmediateDrawing()
        self.frame = ImmediateDrawing()


class Gizmos:
    """Debug drawing, in world space: `Gizmos(world).line(a, b)`.

    What a tick draws stays until the next tick. What a frame system draws stays for that frame.
    """

    def __init__(self, world: World) -> None:
        self._sketches = service(world, ImmediateDrawings)
        self._internals = internals(world)

    @property
    def _sketch(self) -> ImmediateDrawing:
        return self._sketches.frame if self._internals.in_frame else self._sketches.tick

    def lines(self, segments: ArrayLike, color: Color = "white") -> None:
        """Many lines at once, from an array of shape (N, 2, 3)."""
        array = np.array(segments, float)
        require(array.shape[1:] == (2, 3), f"segments must have the shape (N, 2, 3), not {array.shape}")
        self._sketch.lines.append((array, rgba(color)))

    def line(self, start: Vector, end: Vector, color: Color = "white") -> None:
        """A line between two points."""
        self.lines([(vec.of(start, "start"), vec.of(end, "end"))], color)

    def arrow(self, start: Vector, end: Vector, color: Color = "white") -> None:
        """A line with a head at `end`."""
        tip = vec.of(end, "end")
        along = vec.sub(tip, vec.of(start, "start"))
        matrix = pose_matrix(tip, quat.facing(along, vec.Y, quat.IDENTITY), vec.length(along))
        segments = np.array([(tail, vec.ZERO) for tail in _ARROW_TAILS])
        self._transformed_lines(segments, matrix, color)

    def axes(self, matrix: ArrayLike | None = None, size: float = 1.0) -> None:
        """The X, Y and Z of a world matrix, as red, green and blue arrows."""
        rows = np.eye(4) if matrix is None else np.asarray(matrix, float)
        origin = rows[3, :3]
        for axis, color in zip(rows[:3, :3], _AXIS_COLORS, strict=True):
            self.arrow(origin, origin + axis * size, color)

    def box(
        self,
        center: Vector,
        size: float | Vector = 1.0,
        color: Color = "white",
        rotation: Vector = quat.IDENTITY,
    ) -> None:
        """The twelve edges of a box."""
        self._transformed_lines(_CUBE_CORNERS[BOX_EDGES], pose_matrix(center, rotation, size), color)

    def sphere(self, center: Vector, radius: float = 0.5, color: Color = "white") -> None:
        """A sphere, as a circle around each axis."""
        angles = np.linspace(0, 2 * np.pi, _CIRCLE_SEGMENTS + 1)
        points = np.column_stack([np.cos(angles), np.sin(angles), np.zeros_like(angles)])
        circle = np.stack([points[:-1], points[1:]], axis=1)
        circles = np.concatenate([np.roll(circle, shift, axis=2) for shift in range(3)])
        self._transformed_lines(circles, pose_matrix(center, scale=radius), color)

    def grid(
        self, center: Vector = vec.ZERO, size: float = 20.0, cells: int = 20, color: Color = "#ffffff50"
    ) -> None:
        """A level square, `size` metres and `cells` cells across."""
        along_z = np.array([((x, 0, -0.5), (x, 0, 0.5)) for x in np.linspace(-0.5, 0.5, cells + 1)])
        along_x = along_z[..., ::-1]
        self._transformed_lines(np.concatenate([along_z, along_x]), pose_matrix(center, scale=size), color)

    def frustum(self, camera: int, color: Color = "yellow", far: float | None = None) -> None:
        """What a camera entity sees, out to `far` or its own far plane. Other cameras show it."""
        self._sketch.frusta.append(GizmoFrustum(camera, far, rgba(color)))

    def marker(self, pixel: Vector, radius: float = 10.0, color: Color = "white") -> None:
        """A ring around a place on the screen, such as one from `View.world_to_screen`."""
        self._sketch.markers.append(GizmoMarker(VEC2.check(pixel), radius, rgba(color)))

    def hud(self, item: Text | Picture | Bar) -> None:
        """A HUD item with no entity."""
        self._sketch.hud.append(item)

    def _transformed_lines(self, segments: Array, matrix: Array, color: Color) -> None:
        self.lines(segments @ matrix[:3, :3] + matrix[3, :3], color)


class FrameGizmos(Gizmos):
    """Gizmos that always draw for the present frame, for tools that run after the frame systems."""

    @property
    def _sketch(self) -> ImmediateDrawing:
        return self._sketches.frame


def clear_frame_gizmos(world: World, dt: float) -> None:
    """Wipe what the last frame drew."""
    service(world, ImmediateDrawings).frame = ImmediateDrawing()


def clear_gizmos(world: World, dt: float) -> None:
    """Wipe what the last tick drew."""
    service(world, ImmediateDrawings).tick = ImmediateDrawing()
