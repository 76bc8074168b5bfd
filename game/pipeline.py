"""The `pipeline` sample: one vertex, from model to screen.

The numbers are left-handed, as in Direct3D. The engine draws right-handed, so `show` converts them.
The right-handed reading takes the same numbers as they are, and the picture comes out mirrored.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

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
CUBE = Geometry(CORNERS, [t for a, b, c, d in FACES for t in ((a, b, c), (a, c, d))], colors=COLORS)
MIRRORED_CUBE = CUBE.converted("left-y-up")
EYE, SLANT = (0, 3, -5), (1, 1, 1)
PANEL = "#10141cc8"


@dataclass
class Numbers:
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
    show(app.world, app.world.resource(Numbers), jump=True)


def steer(world: World, dt: float) -> None:
    keys, numbers = world.resource(Input), world.resource(Numbers)
    if keys.pressed("reset"):
        numbers = world.add_resource(Numbers(corner=numbers.corner, left_handed=numbers.left_handed))
    numbers.position = np.add(numbers.position, [2 * dt * keys.axis(f"move_{axis}") for axis in "xyz"])
    numbers.scale = float(np.clip(numbers.scale * maths.pow(2, keys.axis("scale") * dt), 0.1, 10))
    for name, axis in {"x": (1, 0, 0), "y": (0, 1, 0), "z": (0, 0, 1), "slant": SLANT}.items():
        turn = maths.axis_angle(axis, 1.5 * dt * keys.axis(f"turn_about_{name}"))
        numbers.rotation = maths.combine(numbers.rotation, turn)
    numbers.corner = (numbers.corner + keys.pressed("next_corner")) % 8
    numbers.left_handed ^= keys.pressed("switch_hands")
    show(world, numbers, jump=keys.pressed("switch_hands") or keys.pressed("reset"))


def show(world: World, numbers: Numbers, jump: bool) -> None:
    cube = world.find("cube")
    pose = world.get(cube, Transform)
    pose.position = maths.convert_points(numbers.position, numbers.axes)
    pose.rotation, pose.scale = maths.convert_rotation(numbers.rotation, numbers.axes), numbers.scale
    if jump:
        world.get(cube, Mesh).model = MIRRORED_CUBE if numbers.left_handed else CUBE
        world.teleport(cube)
        world.teleport(world.find("camera"), maths.convert_points(EYE, numbers.axes))


def follow_corner(world: World, size: tuple[float, float]) -> tuple[dict[str, Any], maths.VertexTrace]:
    """The three matrices in the chosen convention, and the corner's way through them."""
    numbers, lens = world.resource(Numbers), world.get(world.find("camera"), Camera)
    hand: Any = "left" if numbers.left_handed else "right"
    depth: Any = "direct3d" if numbers.left_handed else "opengl"
    matrices = {
        "world": maths.pose_matrix(numbers.position, numbers.rotation, numbers.scale),
        "view": maths.look_at_matrix(EYE, (0, 0, 0), handedness=hand),
        "projection": maths.perspective_matrix(
            lens.fov, size[0] / size[1], lens.near, lens.far, handedness=hand, depth=depth
        ),
    }
    return matrices, maths.trace_vertex(CORNERS[numbers.corner], **matrices, size=size, depth=depth)


def explain(world: World, dt: float) -> None:
    numbers, gizmos = world.resource(Numbers), Gizmos(world)
    matrices, trace = follow_corner(world, camera_view(world).rect[2:])

    def cells(values: Any) -> str:
        return "".join(f"\t{round(value, 2) + 0:.2f}" for value in values)

    tables = "\n\n".join(f"{name}\n" + "\n".join(map(cells, matrix)) for name, matrix in matrices.items())
    gizmos.hud(Text(tables, 17, background=PANEL, tab=-62))
    steps = {
        "model": "",
        "world": "× world",
        "view": "× view",
        "clip": "× projection",
        "normalised": "÷ w",
        "pixel": "× size",
    }
    rows = [f"{name}   {step}\n{cells(getattr(trace, name))}" for name, step in steps.items()]
    title = f"corner {CORNERS[numbers.corner]}, {COLORS[numbers.corner]}"
    verdict = "CLIPPED: outside the view" if trace.clipped else "not clipped"
    gizmos.hud(
        Text("\n".join([title, "", *rows, "", verdict]), 17, background=PANEL, tab=-70, anchor="top right")
    )
    hands = (
        "Left-handed, as in Direct3D"
        if numbers.left_handed
        else "Right-handed: the same numbers, as in OpenGL"
    )
    gizmos.hud(Text(hands, 22, anchor="top"))
    gizmos.grid(size=10, cells=10, color="#ffffff30")
    gizmos.axes(maths.conversion_matrix(numbers.axes), 1.7)
    if not trace.clipped:
        gizmos.marker(trace.pixel, 13)
