"""The `matrices` sample. Its rules are all in its scene file, and this adds what helps to see them."""

import math

import numpy as np

from engine import App, Draws, Gizmos, Material, Text, Vec3, World, maths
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
    cube = world.drawn_matrix(world.find("cube"))
    other_position = world.drawn_matrix(world.find("other_cube"))[3, :3]
    frames = np.array([cube, maths.pose_matrix(other_position)])
    colors = np.tile(AXIS_COLORS, (len(frames), 1))
    for model, local_matrices in ARROW_PARTS.items():
        matrices = local_matrices @ frames[:, None]
        draws.mesh(model, matrices.reshape(-1, 4, 4), colors)


def draw_landmarks(draws: Draws) -> None:
    draws.mesh("cube", ARCHES, material=STONE)


def _along_each_axis(distance: float, size: Vec3) -> np.ndarray:
    """Matrices that lay an upright shape along x, y and z, at a distance from the origin."""
    to_x = maths.yaw_pitch_roll(roll=-math.pi / 2)
    to_z = maths.yaw_pitch_roll(pitch=math.pi / 2)
    return np.array(
        [
            maths.pose_matrix((distance, 0, 0), to_x, size),
            maths.pose_matrix((0, distance, 0), scale=size),
            maths.pose_matrix((0, 0, distance), to_z, size),
        ]
    )


def _ring_of_arches(count: int, radius: float) -> np.ndarray:
    """A cube's matrix for each post and each lintel."""
    left_post = maths.pose_matrix((-2.2, 2.2, -radius), scale=(1, 4.4, 1))
    right_post = maths.pose_matrix((2.2, 2.2, -radius), scale=(1, 4.4, 1))
    lintel = maths.pose_matrix((0, 4.8, -radius), scale=(6.2, 0.8, 1.3))
    matrices = []
    for arch in range(count):
        turn = maths.pose_matrix(rotation=maths.yaw_pitch_roll(arch * math.tau / count))
        matrices += [left_post @ turn, right_post @ turn, lintel @ turn]
    return np.array(matrices)


ARROW_PARTS = {
    "cylinder": _along_each_axis(0.65, size=(0.045, 0.5, 0.045)),
    "cone": _along_each_axis(0.98, size=(0.14, 0.22, 0.14)),
}
AXIS_COLORS = np.array([(0.91, 0.22, 0.16, 1), (0.22, 0.75, 0.28, 1), (0.16, 0.41, 0.94, 1)])
ARCHES = _ring_of_arches(count=14, radius=24)
