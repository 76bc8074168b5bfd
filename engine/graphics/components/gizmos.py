"""Lines and notes that any system can draw for a moment."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from engine.ecs.base_world import internals
from engine.ecs.extensions import service
from engine.ecs.reflect.kinds import VEC2, Color, rgba
from engine.ecs.world import World
from engine.errors import require
from engine.graphics.canvas import Canvas
from engine.graphics.components.hud import Bar, Picture, Text
from engine.maths import quat, vec
from engine.maths.matrices import pose_matrix
from engine.maths.vec import Array, Vector

_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
BOX_EDGES = np.array([(a, a | bit) for bit in (1, 2, 4) for a in range(8) if not a & bit])


@dataclass
class Sketch:
    """What one tick, or one frame, has drawn."""

    lines: list[tuple[Array, tuple[float, ...]]] = field(default_factory=list)
    frusta: list[tuple[int, float | None, tuple[float, ...]]] = field(default_factory=list)
    markers: list[tuple[tuple[float, ...], float, tuple[float, ...]]] = field(default_factory=list)
    hud: list[Text | Picture | Bar] = field(default_factory=list)
    # The rest go over the HUD, in this order.
    hud_canvases: list[Canvas] = field(default_factory=list)
    veils: list[tuple[float, ...]] = field(default_factory=list)
    menu_canvases: list[Canvas] = field(default_factory=list)
    notes: list[Text] = field(default_factory=list)


class Sketches:
    def __init__(self) -> None:
        self.tick, self.frame = Sketch(), Sketch()


class Gizmos:
    """Debug drawing, in world space: `Gizmos(world).line(a, b)`.

    What a tick draws stays until the next tick. What a frame system draws stays for that frame.
    """

    def __init__(self, world: World) -> None:
        self._sketches, self._inside = service(world, Sketches), internals(world)

    @property
    def _sketch(self) -> Sketch:
        return self._sketches.frame if self._inside.in_frame else self._sketches.tick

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
        frame = pose_matrix(tip, quat.facing(along, vec.Y, quat.IDENTITY), vec.length(along))
        tails = [(0, 0, 1), (0.05, 0, 0.15), (-0.05, 0, 0.15), (0, 0.05, 0.15), (0, -0.05, 0.15)]
        self._placed(np.array([(tail, vec.ZERO) for tail in tails]), frame, color)

    def axes(self, matrix: ArrayLike | None = None, size: float = 1.0) -> None:
        """The X, Y and Z of a world matrix, as red, green and blue arrows."""
        rows = (np.eye(4) if matrix is None else np.asarray(matrix, float))[:, :3]
        for axis, color in zip(rows, ("#ff3030", "#30e030", "#3070ff"), strict=False):
            self.arrow(rows[3], rows[3] + axis * size, color)

    def box(
        self,
        center: Vector,
        size: float | Vector = 1.0,
        color: Color = "white",
        rotation: Vector = quat.IDENTITY,
    ) -> None:
        """The twelve edges of a box."""
        self._placed(_CORNERS[BOX_EDGES], pose_matrix(center, rotation, size), color)

    def sphere(self, center: Vector, radius: float = 0.5, color: Color = "white") -> None:
        """Three circles."""
        angles = np.linspace(0, 2 * np.pi, 41)
        ring = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
        circle = np.stack([ring[:-1], ring[1:]], axis=1)
        circles = np.concatenate([np.roll(circle, turn, axis=2) for turn in range(3)])
        self._placed(circles, pose_matrix(center, scale=radius), color)

    def grid(
        self, center: Vector = vec.ZERO, size: float = 20.0, cells: int = 20, color: Color = "#ffffff50"
    ) -> None:
        """A level square, `size` metres and `cells` cells across."""
        one_way = np.array([((t, 0, -0.5), (t, 0, 0.5)) for t in np.linspace(-0.5, 0.5, cells + 1)])
        self._placed(np.concatenate([one_way, one_way[..., ::-1]]), pose_matrix(center, scale=size), color)

    def frustum(self, camera: int, color: Color = "yellow", far: float | None = None) -> None:
        """What a camera entity sees, out to `far` or its own far plane. Other cameras show it."""
        self._sketch.frusta.append((camera, far, rgba(color)))

    def marker(self, pixel: Vector, radius: float = 10.0, color: Color = "white") -> None:
        """A ring around a place on the screen, such as one from `View.world_to_screen`."""
        self._sketch.markers.append((VEC2.check(pixel), radius, rgba(color)))

    def hud(self, item: Text | Picture | Bar) -> None:
        """A HUD item with no entity."""
        self._sketch.hud.append(item)

    def _placed(self, segments: Array, matrix: Array, color: Color) -> None:
        self.lines(segments @ matrix[:3, :3] + matrix[3, :3], color)


class FrameGizmos(Gizmos):
    """For tools that draw after the frame systems have run."""

    @property
    def _sketch(self) -> Sketch:
        return self._sketches.frame


def clear_frame_gizmos(world: World, dt: float) -> None:
    """Wipe what the last frame drew."""
    service(world, Sketches).frame = Sketch()


def clear_gizmos(world: World, dt: float) -> None:
    """Wipe what the last tick drew."""
    service(world, Sketches).tick = Sketch()
