"""The town of the `crowd` sample: streets, a canal with two bridges, and a terrace with stairs."""

from itertools import product

import numpy as np

from engine import Collider, Geometry, Material, Mesh, Texture, Transform, Vec3, World, maths

TOWN_HALF_WIDTH = 60
CANAL_HALF_WIDTH = 4
CANAL_Z = -22
TERRACE_TOP = (0, 3.0, -48)
STEP_HEIGHT = 0.2

PAVING = "#cfc4ae"
STONE = "#a89c8c"
STEPS = ["#d8d0c0", "#c4baa8"]
WALLS = ["#f2e2c4", "#e8b890", "#f0d080", "#c8dce0", "#e8a898", "#f8f4e8"]
ROOFS = ["#b8583c", "#9c4838", "#6c7484"]
MATT = Material(roughness=1)


def build_town(world: World) -> None:
    build_banks(world)
    build_bridge(world, x=0, width=10)
    build_bridge(world, x=29, width=4)
    build_terrace(world)
    build_houses(world)
    plant_trees(world)


def spawn_block(world: World, top: Vec3, size: Vec3, color: str, parent: int | None = None) -> None:
    """A solid box, placed by the middle of its top."""
    center = np.subtract(top, (0, size[1] / 2, 0))
    world.spawn(Transform(center, scale=size), Mesh("cube", color, MATT), Collider(), parent=parent)


def build_banks(world: World) -> None:
    """The ground is two slabs, with the canal between them."""
    south = (CANAL_Z + CANAL_HALF_WIDTH, TOWN_HALF_WIDTH)
    north = (-TOWN_HALF_WIDTH, CANAL_Z - CANAL_HALF_WIDTH)
    for low_z, high_z in (south, north):
        spawn_block(world, (0, 0, (low_z + high_z) / 2), (2 * TOWN_HALF_WIDTH, 3, high_z - low_z), PAVING)


def build_stairs(world: World, top: Vec3, yaw: float, width: float, tread: float = 0.4) -> None:
    """They come down from `top` to the ground, toward +Z when not turned."""
    stairs = world.spawn(Transform(top, {"yaw": yaw}))
    for step in range(1, round(top[1] / STEP_HEIGHT)):
        drop = STEP_HEIGHT * step
        size = (width, top[1] - drop + 0.3, tread)
        spawn_block(world, (0, -drop, tread * (step - 0.5)), size, STEPS[step % 2], parent=stairs)


def build_bridge(world: World, x: float, width: float) -> None:
    """A deck, with stairs at each end and a parapet on each side."""
    span = 2 * CANAL_HALF_WIDTH
    spawn_block(world, (x, 1.4, CANAL_Z), (width, 0.4, span), STEPS[0])
    for side, yaw in ((-1, np.pi), (1, 0.0)):
        build_stairs(world, (x, 1.4, CANAL_Z + side * CANAL_HALF_WIDTH), yaw, width, tread=0.5)
        spawn_block(world, (x + side * width / 2, 2.3, CANAL_Z), (0.4, 1.4, span + 0.4), STONE)


def build_terrace(world: World) -> None:
    """A raised square, with a tower on it."""
    x, y, z = TERRACE_TOP
    spawn_block(world, TERRACE_TOP, (28, y, 18), STONE)
    build_stairs(world, (x, y, z + 9), yaw=0, width=12)
    spawn_block(world, (x, y + 9, z - 4), (3, 9, 3), "#f8f4e8")
    world.spawn(Transform((x, y + 11, z - 4), scale=(4.6, 4, 4.6)), Mesh("cone", ROOFS[0], MATT))


def build_houses(world: World) -> None:
    random = np.random.default_rng(1)  # the town is the same whatever the world's seed
    lots = list(product((-50, -36, -22, 22, 36, 50), (-50, -36, -8, 6, 22, 36, 50)))
    lots += product((-8, 8), (36, 50))
    count = len(lots)
    x, z = np.transpose(lots)
    sizes = random.uniform((7, 0, 7), (10, 0, 10), (count, 3)).round(1)
    heights = random.choice([4.5, 6.5], count)
    sizes[:, 1] = heights

    facade = Material(texture=facade_texture(), filter="nearest", roughness=1)
    world.spawn_many(
        count,
        Transform.many(position=np.column_stack([x, heights / 2, z]), scale=sizes),
        Mesh.many(color=random.choice(WALLS, count).tolist(), material=facade),
        Collider(),
    )
    roof_sizes = sizes * (1.12, 0, 1.12) + (0, 2.6, 0)
    world.spawn_many(
        count,
        Transform.many(position=np.column_stack([x, heights, z]), scale=roof_sizes),
        Mesh.many(model=roof_model(), color=random.choice(ROOFS, count).tolist(), material=MATT),
    )


def facade_texture() -> Texture:
    """Two rows of windows, and a door."""
    glass = (70, 90, 125)
    wood = (130, 85, 55)
    pixels = np.full((16, 24, 3), 255, np.uint8)
    for x in (3, 10, 17):
        pixels[3:6, x : x + 4] = glass
        pixels[9:13, x : x + 4] = glass
    pixels[9:, 10:14] = wood
    return Texture(pixels)


def roof_model() -> Geometry:
    """A pyramid with no base."""
    eaves = [(-0.5, 0, 0.5), (0.5, 0, 0.5), (0.5, 0, -0.5), (-0.5, 0, -0.5)]
    apex = (0, 1, 0)
    corners: list[Vec3] = []
    for i in range(4):
        corners += [eaves[i - 1], eaves[i], apex]
    return Geometry(corners)


def plant_trees(world: World) -> None:
    """Four of them stand around the main square."""
    angles = (np.arange(4) + 0.5) * np.pi / 2
    for offset in maths.rotate((11, 0, 0), maths.axis_angle((0, 1, 0), angles)):
        trunk = Transform(offset + (0, 1.5, 5), scale=(0.5, 3, 0.5))
        world.spawn(trunk, Mesh("cylinder", "#6a4a2c"), Collider("cylinder"))
        world.spawn(Transform(offset + (0, 4.4, 5), scale=3.8), Mesh("sphere", "#5c9a48", MATT))
