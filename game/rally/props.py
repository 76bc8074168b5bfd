"""What stands on the road: the start, a gate, crates and a rope bridge."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine import Collider, Joint, Material, Mesh, RigidBody, Road, Texture, Transform, Vec3, World, maths
from game.rally.track import CRATES, GATE, HALF_SPAN, LAND, bridge_at, pose_at

WOOD = "#b98a52"
DARK_WOOD = "#6a4a2c"
ROPE = "#e0cc98"
RED = "#f04828"

PLANKS = 14
BRIDGE_SAG = 0.55
BRIDGE_WIDTH = 7.0


@dataclass
class Crate:
    """A crate to knock over. Each lap puts it back at `home`."""

    home: Vec3


def spawn_box(world: World, parent: int, position: Vec3, size: Vec3, color: str, *components: object) -> int:
    return world.spawn(Transform(position, scale=size), Mesh("cube", color), *components, parent=parent)


def spawn_rope(world: World, parent: int, start: Vec3, end: Vec3) -> None:
    span = np.subtract(end, start)
    size = (0.07, 0.07, maths.length(span) + 0.05)
    transform = Transform(start + span / 2, maths.facing(span, (1, 0, 0)), size)
    world.spawn(transform, Mesh("cube", ROPE), parent=parent)


def gray_texture(levels: np.ndarray) -> Texture:
    return Texture(np.dstack([levels, levels, levels]).astype(np.uint8))


def build_start(world: World) -> None:
    """A chequered banner between two poles."""
    start = world.spawn(pose_at(world, 0))
    half_width = world.get(world.find("track"), Road).width / 2 + 0.5
    y, x = np.indices((2, 24))
    squares = gray_texture(np.where((x + y) % 2, 255, 20))
    banner = Mesh("quad", material=Material(texture=squares, filter="nearest", double_sided=True))
    world.spawn(Transform((0, 5.4, 0), scale=(2 * half_width, 1.2, 1)), banner, parent=start)
    for side in (-1, 1):
        spawn_box(world, start, (side * half_width, 3, 0), (0.4, 6.4, 0.4), RED, Collider())


def build_gate(world: World) -> None:
    """Two leaves on sprung hinges, in a fence."""
    gate = world.spawn(pose_at(world, GATE))
    for side in (-1, 1):
        post = spawn_box(world, gate, (side * 6.8, 1, 0), (0.4, 2.6, 0.4), DARK_WOOD, Collider())
        spawn_box(world, gate, (side * 10, 0.8, 0), (0.25, 2, 0.25), DARK_WOOD, Collider())
        leaf = world.spawn(
            Transform((side * 3.3, 0.95, 0)),
            Collider("box", (6.5, 1.4, 0.15)),
            RigidBody(mass=25),
            parent=gate,
        )
        for y in (-0.5, 0, 0.5):
            spawn_box(world, leaf, (0, y, 0), (6.5, 0.2, 0.08), "#f4f0e4")
            spawn_box(world, gate, (side * 8.5, 0.95 + y, 0), (3, 0.18, 0.08), WOOD, Collider())
        for x in (-3.15, -1.05, 1.05, 3.15):
            spawn_box(world, leaf, (x, 0, 0), (0.2, 1.4, 0.12), RED)
        hinge = Joint("hinge", post, leaf, limits=(-2, 2), stiffness=250, damping=350)
        world.spawn(Transform((side * 6.6, 0.95, 0)), hinge, parent=gate)


def build_crates(world: World) -> None:
    """A wall of them, three rows high, across the road."""
    y, x = np.indices((16, 16))
    is_frame = (np.minimum(x, y) < 2) | (np.maximum(x, y) > 13) | (abs(x - y) < 2)
    boards = np.where(y % 4 == 1, 165, 200)
    texture = gray_texture(np.where(is_frame, 255, boards))
    mesh = Mesh("cube", "#e0a45c", Material(texture=texture, filter="nearest", roughness=0.9))
    pile = world.spawn(pose_at(world, CRATES))
    for row in range(3):
        for column in range(7 - row):
            home = (1.05 * (column - (6 - row) / 2), 0.5 + row, 0)
            world.spawn(Transform(home), mesh, Collider(), RigidBody(mass=7), Crate(home), parent=pile)


def stack_crates(world: World) -> None:
    for entity, (crate, body) in world.query(Crate, RigidBody):
        world.teleport(entity, crate.home, (0, 0, 0, 1))
        body.velocity = (0, 0, 0)
        body.angular_velocity = (0, 0, 0)


def build_bridge(world: World) -> None:
    """Planks that are hinged to each other, and to the world at both ends."""
    bridge = world.spawn(pose_at(world, bridge_at(world)))
    along = np.linspace(1, -1, PLANKS + 1)
    heights = -0.08 - BRIDGE_SAG * (1 - along**2)
    hinges = np.column_stack([0 * along, heights, HALF_SPAN * along])

    previous_plank = None
    for start, end in pairwise(hinges):
        length = maths.distance(start, end)
        plank = world.spawn(
            Transform((start + end) / 2, maths.facing(end - start)),
            Collider("box", (BRIDGE_WIDTH, 0.2, length), ignores=[LAND]),
            RigidBody(mass=160, drag=3),
            parent=bridge,
        )
        world.spawn(Transform(start), Joint("hinge", plank, previous_plank, axis=(1, 0, 0)), parent=bridge)
        dress_plank(world, plank, length)
        previous_plank = plank
    world.spawn(Transform(hinges[-1]), Joint("hinge", plank, axis=(1, 0, 0)), parent=bridge)

    for x in (-BRIDGE_WIDTH / 2, BRIDGE_WIDTH / 2):
        for z in (-HALF_SPAN, HALF_SPAN):
            spawn_box(world, bridge, (x * 1.04, 0.6, z * 1.02), (0.35, 2.6, 0.35), DARK_WOOD, Collider())


def dress_plank(world: World, plank: int, length: float) -> None:
    """One body is drawn as three boards, with a handrail of rope on each side."""
    for z, color in ((-1 / 3, WOOD), (0, "#a87a46"), (1 / 3, "#c4965c")):
        spawn_box(world, plank, (0, 0, z * length), (BRIDGE_WIDTH, 0.2, 0.29 * length), color)
    for x in (-BRIDGE_WIDTH / 2, BRIDGE_WIDTH / 2):
        spawn_rope(world, plank, (x, 1.2, length / 2), (x, 1.2, -length / 2))
        spawn_rope(world, plank, (x, 0, 0), (x, 1.2, 0))
