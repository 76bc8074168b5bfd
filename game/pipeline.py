"""The `pipeline` sample: one vertex, from model to screen.

The numbers are left-handed, as in Direct3D. The engine draws right-handed, so `show` converts them.
The right-handed reading takes the same numbers as they are, and the picture comes out mirrored.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np

from engine import (
    App,
    Camera,
    Geometry,
    Gizmos,
    Input,
    Mesh,
    Quat,
    Text,
    Transform,
    Vec3,
    World,
    camera_view,
    maths,
)
from game import ASSETS

CORNERS = list(product((0, 1), repeat=3))
COLORS = ["red", "black", "yellow", "red", "red", "white", "blue", "red"]
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TRIANGLES = [triangle for a, b, c, d in FACES for triangle in ((a, b, c), (a, c, d))]
CUBE = Geometry(CORNERS, TRIANGLES, colors=COLORS)
MIRRORED_CUBE = CUBE.converted("left-y-up")
EYE = (0, 3, -5)
TURN_AXES = {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "slant": (1, 1, 1)}
STAGES = {
    "model": "",
    "world": "× world",
    "view": "× view",
    "clip": "× projection",
    "normalised": "÷ w",
    "pixel": "× size",
}
"""Each field of a VertexTrace, and what was done to the stage before to get it."""
PANEL = "#10141cc8"


@dataclass
class Numbers:
    """The cube's pose as the player sees it written, and which of its corners is followed."""

    position: Vec3 = (0.0, 0.0, 0.0)
    rotation: Quat = (0.0, 0.0, 0.0, 1.0)
    scale: float = 1.0
    corner: int = 6
    left_handed: bool = True

    @property
    def axes(self) -> maths.Axes:
        return "left-y-up" if self.left_handed else "right-y-up"


def setup(app: App) -> None:
    """Follow one corner of a cube through every space, in either handedness."""
    app.load_scene(ASSETS / "pipeline.toml")
    app.add_system(steer)
    app.add_system(explain, "frame")
    show(app.world, app.world.resource(Numbers), snap=True)


def steer(world: World, dt: float) -> None:
    keys = world.resource(Input)
    numbers = world.resource(Numbers)
    if keys.pressed("reset"):
        numbers = world.add_resource(Numbers(corner=numbers.corner, left_handed=numbers.left_handed))

    movement = [2 * dt * keys.axis(f"move_{axis}") for axis in "xyz"]
    numbers.position = np.add(numbers.position, movement)
    growth = maths.pow(2, keys.axis("scale") * dt)
    numbers.scale = float(np.clip(numbers.scale * growth, 0.1, 10))
    for name, axis in TURN_AXES.items():
        turn = maths.axis_angle(axis, 1.5 * dt * keys.axis(f"turn_about_{name}"))
        numbers.rotation = maths.combine(numbers.rotation, turn)

    if keys.pressed("next_corner"):
        numbers.corner = (numbers.corner + 1) % len(CORNERS)
    if keys.pressed("switch_hands"):
        numbers.left_handed = not numbers.left_handed
    show(world, numbers, snap=keys.pressed("switch_hands") or keys.pressed("reset"))


def show(world: World, numbers: Numbers, snap: bool) -> None:
    """Pose the cube in the engine's own axes. With `snap`, it and the camera jump there without gliding."""
    cube = world.find("cube")
    transform = world.get(cube, Transform)
    transform.position = maths.convert_points(numbers.position, numbers.axes)
    transform.rotation = maths.convert_rotation(numbers.rotation, numbers.axes)
    transform.scale = numbers.scale
    if snap:
        world.get(cube, Mesh).model = MIRRORED_CUBE if numbers.left_handed else CUBE
        world.teleport(cube)
        world.teleport(world.find("camera"), maths.convert_points(EYE, numbers.axes))


def follow_corner(world: World, size: tuple[float, float]) -> tuple[dict[str, np.ndarray], maths.VertexTrace]:
    """The three matrices in the chosen convention, and the corner's way through them."""
    numbers = world.resource(Numbers)
    camera = world.get(world.find("camera"), Camera)
    hand: Literal["left", "right"] = "left" if numbers.left_handed else "right"
    depth: Literal["direct3d", "opengl"] = "direct3d" if numbers.left_handed else "opengl"
    aspect = size[0] / size[1]

    model = maths.pose_matrix(numbers.position, numbers.rotation, numbers.scale)
    view = maths.look_at_matrix(EYE, (0, 0, 0), handedness=hand)
    projection = maths.perspective_matrix(
        camera.fov, aspect, camera.near, camera.far, handedness=hand, depth=depth
    )
    matrices = {"world": model, "view": view, "projection": projection}
    return matrices, maths.trace_vertex(CORNERS[numbers.corner], **matrices, size=size, depth=depth)


def explain(world: World, dt: float) -> None:
    """Show the matrices on the left, and the corner's coordinates in each space on the right."""
    numbers = world.resource(Numbers)
    gizmos = Gizmos(world)
    matrices, trace = follow_corner(world, camera_view(world).rect[2:])
    if numbers.left_handed:
        title = "Left-handed, as in Direct3D"
    else:
        title = "Right-handed: the same numbers, as in OpenGL"

    gizmos.hud(Text(format_matrices(matrices), 17, background=PANEL, tab=-62))
    gizmos.hud(Text(format_trace(numbers.corner, trace), 17, background=PANEL, tab=-70, anchor="top right"))
    gizmos.hud(Text(title, 22, anchor="top"))
    gizmos.grid(size=10, cells=10, color="#ffffff30")
    gizmos.axes(maths.conversion_matrix(numbers.axes), 1.7)
    if not trace.clipped:
        gizmos.marker(trace.pixel, 13)


def format_row(values: Iterable[float]) -> str:
    return "".join(f"\t{value:z.2f}" for value in values)


def format_matrices(matrices: dict[str, np.ndarray]) -> str:
    tables = []
    for name, matrix in matrices.items():
        rows = [format_row(row) for row in matrix]
        tables.append("\n".join([name, *rows]))
    return "\n\n".join(tables)


def format_trace(corner: int, trace: maths.VertexTrace) -> str:
    lines = [f"corner {CORNERS[corner]}, {COLORS[corner]}", ""]
    for stage, operation in STAGES.items():
        lines.append(f"{stage}   {operation}")
        lines.append(format_row(getattr(trace, stage)))
    lines.append("")
    lines.append("CLIPPED: outside the view" if trace.clipped else "not clipped")
    return "\n".join(lines)
