"""What stands on the road: the start, a gate, crates and a rope bridge."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine import Collider, Joint, Material, Mesh, RigidBody, Texture, Transform, Vec3, World, maths
from game.rally.land import BRIDGE, CRATES, GATE, HALF_SPAN, HALF_WIDTH, LAND, pose_at

WOOD, DARK_WOOD, ROPE = "#b98a52", "#6a4a2c", "#e0cc98"
PLANKS, SAG, DECK = 14, 0.55, 7.0


@dataclass
class Crate:
    """Each lap puts it back."""

    home: Vec3


def box(world: World, parent: int, at: Vec3, size: Vec3, color: str, *more: object) -> int:
    return world.spawn(Transform(at, scale=size), Mesh("cube", color), *more, parent=parent)


def rope(world: World, parent: int, start: Vec3, end: Vec3) -> None:
    way = np.subtract(end, start)
    pose = Transform(start + way / 2, maths.facing(way, (1, 0, 0)), (0.07, 0.07, maths.length(way) + 0.05))
    world.spawn(pose, Mesh("cube", ROPE), parent=parent)


def build_start(world: World) -> None:
    line, reach = world.spawn(pose_at(0)), HALF_WIDTH + 1.5
    squares = np.dstack([20 + 235 * (np.indices((2, 24)).sum(axis=0) % 2)] * 3).astype(np.uint8)
    checked = Material(texture=Texture(squares), filter="nearest", double_sided=True)
    world.spawn(
        Transform((0, 5.4, 0), scale=(2 * reach, 1.2, 1)), Mesh("quad", material=checked), parent=line
    )
    for side in (-1, 1):
        box(world, line, (side * reach, 3, 0), (0.4, 6.4, 0.4), "#f04828", Collider())


def build_gate(world: World) -> None:
    """Two leaves on sprung hinges, in a fence."""
    gate = world.spawn(pose_at(GATE))
    for side in (-1, 1):
        post = box(world, gate, (side * 6.8, 1, 0), (0.4, 2.6, 0.4), DARK_WOOD, Collider())
        box(world, gate, (side * 10, 0.8, 0), (0.25, 2, 0.25), DARK_WOOD, Collider())
        leaf = world.spawn(
            Transform((side * 3.3, 0.95, 0)),
            Collider("box", (6.5, 1.4, 0.15)),
            RigidBody(mass=25),
            parent=gate,
        )
        for y in (-0.5, 0, 0.5):
            box(world, leaf, (0, y, 0), (6.5, 0.2, 0.08), "#f4f0e4")
            box(world, gate, (side * 8.5, 0.95 + y, 0), (3, 0.18, 0.08), WOOD, Collider())
        for x in (-3.15, -1.05, 1.05, 3.15):
            box(world, leaf, (x, 0, 0), (0.2, 1.4, 0.12), "#f04828")
        hinge = Joint("hinge", post, leaf, limits=(-2, 2), stiffness=250, damping=350)
        world.spawn(Transform((side * 6.6, 0.95, 0)), hinge, parent=gate)


def build_crates(world: World) -> None:
    y, x = np.indices((16, 16))
    framed = (np.minimum(x, y) < 2) | (np.maximum(x, y) > 13) | (abs(x - y) < 2)
    boards = Texture(np.dstack([np.where(framed, 255, 200 - 35 * (y % 4 == 1))] * 3).astype(np.uint8))
    look = Mesh("cube", "#e0a45c", Material(texture=boards, filter="nearest", roughness=0.9))
    pile = world.spawn(pose_at(CRATES))
    for row in range(3):
        for column in range(7 - row):
            home = 1.05 * (column - (6 - row) / 2), 0.5 + row, 0
            world.spawn(Transform(home), look, Collider(), RigidBody(mass=7), Crate(home), parent=pile)


def build_bridge(world: World) -> None:
    """Planks that are hinged to each other, and to the world at both ends."""
    bridge, last = world.spawn(pose_at(BRIDGE)), None
    along = np.linspace(1, -1, PLANKS + 1)
    knots = np.column_stack([0 * along, -0.08 - SAG * (1 - along**2), HALF_SPAN * along])
    for start, end in pairwise(knots):
        length = maths.distance(start, end)
        plank = world.spawn(
            Transform((start + end) / 2, maths.facing(end - start)),
            Collider("box", (DECK, 0.2, length), ignores=[LAND]),
            RigidBody(mass=160, drag=3),
            parent=bridge,
        )
        world.spawn(Transform(start), Joint("hinge", plank, last, axis=(1, 0, 0)), parent=bridge)
        for z, color in ((-1 / 3, WOOD), (0, "#a87a46"), (1 / 3, "#c4965c")):
            box(world, plank, (0, 0, z * length), (DECK, 0.2, 0.29 * length), color)
        for x in (-DECK / 2, DECK / 2):
            rope(world, plank, (x, 1.2, length / 2), (x, 1.2, -length / 2))
            rope(world, plank, (x, 0, 0), (x, 1.2, 0))
        last = plank
    world.spawn(Transform(knots[-1]), Joint("hinge", plank, axis=(1, 0, 0)), parent=bridge)
    for x in (-DECK / 2, DECK / 2):
        for z in (-HALF_SPAN, HALF_SPAN):
            box(world, bridge, (x * 1.04, 0.6, z * 1.02), (0.35, 2.6, 0.35), DARK_WOOD, Collider())
