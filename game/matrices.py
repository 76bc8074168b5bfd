"""The `matrices` sample. Its rules are all in its scene file, and this adds what helps to see them."""

import math

import numpy as np

from engine import App, Draws, Gizmos, Material, Text, World, maths
from engine.plugin import add_draws
from game import ASSETS

KEYS = "\tthis cube\tthe other\nmove\tW  S\tO  L\nyaw\tA  D\tK  ;\npitch\tE  Q\tP  I\nroll\t1  3\t,  /"
HINT = (
    "Pitch, then yaw. This cube turns about its own axes, and the other about the world's.\n"
    "Z and C swing the camera round to the other, which is behind you."
)
PANEL = "#10141c90"
STONE = Material("#e4dccc", roughness=1)


def setup(app: App) -> None:
    """Two cubes: one turns about its own axes, and one about the world's."""
    app.load_scene(ASSETS / "matrices.toml")
    add_draws(app.world, draw_axes)
    add_draws(app.world, draw_landmarks)
    app.add_system(explain, "frame")


def explain(world: World, dt: float) -> None:
    show = Gizmos(world).hud
    show(Text(KEYS, 16, background=PANEL, tab=100, anchor="bottom left"))
    show(Text(HINT, 17, background=PANEL, anchor="top", align="center"))


def draw_axes(draws: Draws) -> None:
    """Each cube has the axes that it turns about: its own, or the world's."""
    world = draws.world
    own, other = (world.drawn_matrix(world.find(name)) for name in ("cube", "other_cube"))
    frames = np.array([own, maths.pose_matrix(other[3, :3])])
    for model, parts in ARROWS.items():
        draws.mesh(model, (parts @ frames[:, None]).reshape(-1, 4, 4), np.tile(TINTS, (2, 1)))


def draw_landmarks(draws: Draws) -> None:
    draws.mesh("cube", ARCHES, material=STONE)


def _arrows(middle: float, size: tuple[float, ...]) -> np.ndarray:
    turns = (
        maths.yaw_pitch_roll(roll=-math.pi / 2),
        maths.yaw_pitch_roll(),
        maths.yaw_pitch_roll(pitch=math.pi / 2),
    )
    return np.array(
        [maths.pose_matrix(middle * way, turn, size) for way, turn in zip(np.eye(3), turns, strict=True)]
    )


ARROWS = {"cylinder": _arrows(0.65, (0.045, 0.5, 0.045)), "cone": _arrows(0.98, (0.14, 0.22, 0.14))}
TINTS = np.array([(0.91, 0.22, 0.16, 1), (0.22, 0.75, 0.28, 1), (0.16, 0.41, 0.94, 1)])
ARCHES = np.array(
    [
        maths.pose_matrix((x, y, -24), scale=size)
        @ maths.pose_matrix(rotation=maths.yaw_pitch_roll(k * math.tau / 14))
        for k in range(14)
        for x, y, size in ((-2.2, 2.2, (1, 4.4, 1)), (2.2, 2.2, (1, 4.4, 1)), (0, 4.8, (6.2, 0.8, 1.3)))
    ]
)
