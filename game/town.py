"""The town of the `crowd` sample: streets, a canal with two bridges, and a terrace with stairs."""

import numpy as np

from engine import Collider, Geometry, Material, Mesh, Texture, Transform, Vec3, World, maths

HALF, CANAL = 60, 4
"""From the middle to the edge of the town, and from the canal's middle to its banks."""
CANAL_Z, TERRACE = -22, (0, 3.0, -48)
PAVING, STONE = "#cfc4ae", "#a89c8c"
WALLS = ["#f2e2c4", "#e8b890", "#f0d080", "#c8dce0", "#e8a898", "#f8f4e8"]
ROOFS = ["#b8583c", "#9c4838", "#6c7484"]
MATT = Material(roughness=1)


def block(world: World, top: Vec3, size: Vec3, color: str, parent: int | None = None) -> None:
    """A solid box that hangs from the middle of its top."""
    pose = Transform(np.subtract(top, (0, size[1] / 2, 0)), scale=size)
    world.spawn(pose, Mesh("cube", color, MATT), Collider(), parent=parent)


def stairs(world: World, top: Vec3, yaw: float, width: float, run: float = 0.4) -> None:
    """They come down to the ground, toward +Z when not turned."""
    flight, count = world.spawn(Transform(top, {"yaw": yaw})), round(top[1] / 0.2)
    for i in range(1, count):
        color = ("#d8d0c0", "#c4baa8")[i % 2]
        block(world, (0, -0.2 * i, run * (i - 0.5)), (width, top[1] - 0.2 * i + 0.3, run), color, flight)


def bridge(world: World, x: float, width: float) -> None:
    block(world, (x, 1.4, CANAL_Z), (width, 0.4, 2 * CANAL), "#d8d0c0")
    for side in (-1, 1):
        stairs(world, (x, 1.4, CANAL_Z + side * CANAL), (side < 0) * np.pi, width, 0.5)
        block(world, (x + side * width / 2, 2.3, CANAL_Z), (0.4, 1.4, 2 * CANAL + 0.4), STONE)


def houses(world: World) -> None:
    random = np.random.default_rng(1)
    streets = [(x, z) for x in (-50, -36, -22, 22, 36, 50) for z in (-50, -36, -8, 6, 22, 36, 50)]
    lots = np.array(streets + [(x, z) for x in (-8, 8) for z in (36, 50)], float)
    sizes = random.uniform((7, 0, 7), (10, 0, 10), (len(lots), 3)).round(1)
    sizes[:, 1] = random.choice([4.5, 6.5], len(lots))
    centres = np.insert(lots, 1, sizes[:, 1] / 2, axis=1)
    front = np.full((16, 24, 3), 255, np.uint8)
    for x in (3, 10, 17):
        front[3:6, x : x + 4] = front[9:13, x : x + 4] = 70, 90, 125
    front[9:, 10:14] = 130, 85, 55
    walls = Mesh.many(
        color=random.choice(WALLS, len(lots)).tolist(),
        material=Material(texture=Texture(front), filter="nearest", roughness=1),
    )
    world.spawn_many(len(lots), Transform.many(position=centres, scale=sizes), walls, Collider())
    eaves, top = [(-0.5, 0, 0.5), (0.5, 0, 0.5), (0.5, 0, -0.5), (-0.5, 0, -0.5)], (0, 1, 0)
    roof = Geometry([corner for i in range(4) for corner in (eaves[i - 1], eaves[i], top)])
    world.spawn_many(
        len(lots),
        Transform.many(position=centres * (1, 2, 1), scale=sizes * (1.12, 0, 1.12) + (0, 2.6, 0)),
        Mesh.many(model=roof, color=random.choice(ROOFS, len(lots)).tolist(), material=MATT),
    )


def build_town(world: World) -> None:
    for near, far in ((CANAL_Z + CANAL, HALF), (-HALF, CANAL_Z - CANAL)):
        block(world, (0, 0, (near + far) / 2), (2 * HALF, 3, far - near), PAVING)
    bridge(world, 0, 10)
    bridge(world, 29, 4)
    x, y, z = TERRACE
    block(world, TERRACE, (28, y, 18), STONE)
    stairs(world, (x, y, z + 9), 0, 12)
    block(world, (x, y + 9, z - 4), (3, 9, 3), "#f8f4e8")
    world.spawn(Transform((x, y + 11, z - 4), scale=(4.6, 4, 4.6)), Mesh("cone", ROOFS[0], MATT))
    houses(world)
    for around in maths.rotate((11, 0, 0), maths.axis_angle((0, 1, 0), (np.arange(4) + 0.5) * np.pi / 2)):
        trunk = Transform(around + (0, 1.5, 5), scale=(0.5, 3, 0.5))
        world.spawn(trunk, Mesh("cylinder", "#6a4a2c"), Collider("cylinder"))
        world.spawn(Transform(around + (0, 4.4, 5), scale=3.8), Mesh("sphere", "#5c9a48", MATT))
