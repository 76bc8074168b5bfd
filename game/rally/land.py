"""The course: a loop of road, the hills around it, and a river that it crosses."""

import math

import numpy as np
from numpy.typing import NDArray

from engine import Collider, Mesh, Terrain, TerrainPaint, Texture, Transform, World, maths, terrain_height
from game import ASSETS

Array = NDArray[np.float64]
FILES = ASSETS / "rally"
SIZE, SAMPLES, WATER = 420, 337, -9.0
HALF_WIDTH, HALF_SPAN = 5.5, 10.5
"""Of the road, and of the bridge."""
LAND = 1
"""Its collision layer. The ends of the bridge lie in the ground."""
MARKS = 720
GATE, CRATES, BRIDGE = 95, 215, 400
"""Marks are places along the road, about a metre apart."""


def _hills(x: Array, z: Array) -> Array:
    return 5 * maths.sin(x / 37 + 1) * maths.cos(z / 45) + 2.2 * maths.sin(x / 19 + z / 27) + 2  # type: ignore[no-any-return]


def _road() -> Array:
    angles = np.linspace(0, math.tau, 4000)
    radii = (
        108 + 22 * maths.cos(2 * angles + 0.6) + 15 * maths.sin(3 * angles) + 5 * maths.sin(5 * angles + 1)
    )
    x, z = radii * maths.cos(angles), -radii * maths.sin(angles)
    gone = np.append(0, maths.hypot(np.diff(x), np.diff(z)).cumsum())
    x, z = (np.interp(np.arange(MARKS) / MARKS * gone[-1], gone, each) for each in (x, z))
    road = np.column_stack([x, _hills(x, z), z])
    for mark, reach in ((0, 10), (GATE, 8), (CRATES, 8), (BRIDGE, 22)):  # these lie straight and level
        steps = (np.arange(MARKS) - mark + MARKS // 2) % MARKS - MARKS // 2
        along = (road[mark + 1] - road[mark - 1]) / 2 * (1, 0, 1)
        road = maths.lerp(road[mark] + steps[:, None] * along, road, _ramp(abs(steps), reach, reach + 45))
    return road.round(3)  # so that the last bit of a sine can't change a replay


def _ramp(values: NDArray[np.number], low: float, high: float) -> Array:
    share: Array = ((values - low) / (high - low)).clip(0, 1)
    return share * share * (3 - 2 * share)


ROAD = _road()


def pose_at(mark: int, offset: tuple[float, float, float] = (0, 0, 0)) -> Transform:
    """Level, and facing along the road. `offset` is in that space."""
    facing = maths.facing((ROAD[(mark + 1) % MARKS] - ROAD[mark % MARKS - 1]) * (1, 0, 1))
    return Transform(ROAD[mark % MARKS] + maths.rotate(offset, facing), facing)


def _beside_road(count: int) -> tuple[Array, Array, Array]:
    """For a grid over the land: its points, their distance from the road, and the road's height there."""
    z, x = (np.mgrid[:count, :count] / (count - 1) - 0.5) * SIZE
    points, level = np.column_stack([x.ravel(), 0 * x.ravel(), z.ravel()]), ROAD * (1, 0, 1)
    marks = maths.nearest(points, level, math.inf)
    way = (np.roll(ROAD, -1, 0) - np.roll(ROAD, 1, 0))[marks]
    share = maths.dot(points - level[marks], way) / maths.length(way * (1, 0, 1)) ** 2
    foot = ROAD[marks] + way * share.clip(-0.5, 0.5)[:, None]
    return points, maths.distance(points, foot * (1, 0, 1)), foot[:, 1]


def _heights() -> Array:
    points, distance, road = _beside_road(SAMPLES)
    x, _, z = points.T
    out = maths.hypot(x, z)
    rough = 1.6 * maths.sin(x / 8 + 2 * maths.sin(z / 13)) * maths.sin(z / 9) + 0.4 * maths.sin(
        x / 3.1
    ) * maths.sin(z / 2.7)
    peaks = _ramp(out, 145, 215) * (34 + 13 * maths.sin(x / 23) * maths.cos(z / 29) + 2 * rough)
    wild = _hills(x, z) + rough + peaks - 20 * (1 - _ramp(out, 25, 68))
    ground = maths.lerp(road, wild, _ramp(distance, HALF_WIDTH + 1, 26))
    bridge = pose_at(BRIDGE)
    offset = points - bridge.position
    across, along = maths.dot(offset, bridge.forward), maths.dot(offset, bridge.right)
    across = across + 9 * maths.sin(along / 14) * _ramp(abs(along), 7, 40)
    river = (1 - _ramp(abs(across), 2.5, HALF_SPAN - 0.5)) * (1 - _ramp(abs(along), 55, 100))
    return maths.lerp(ground, np.minimum(ground, WATER - 2), river).reshape(SAMPLES, SAMPLES).round(3)  # type: ignore[no-any-return]


def _paints(random: np.random.Generator) -> tuple[list[TerrainPaint], Texture]:
    """The mask's red is the road, and its green the ruts."""
    distance = _beside_road(840)[1].reshape(840, 840)
    road = 1 - _ramp(distance + random.normal(0, 0.25, distance.shape), HALF_WIDTH - 0.8, HALF_WIDTH + 0.8)
    ruts = 0.55 * (1 - _ramp(abs(distance - 1.3), 0.1, 1.1)) * random.uniform(0.6, 1, distance.shape)
    grain = sum(np.kron(random.uniform(0, 1, (n, n)), np.ones((64 // n,) * 2)) for n in (16, 32, 64)) / 3
    grit = Texture(np.dstack([185 + 70 * grain] * 3).astype(np.uint8))
    paints = [
        TerrainPaint("#7cab4e", texture=grit, tile=22),
        TerrainPaint("#94897c", texture=grit, tile=15, steeper_than=0.62),
        TerrainPaint("#d8b684", texture=grit, tile=7, channel="red"),
        TerrainPaint("#a88458", texture=grit, tile=7, channel="green"),
    ]
    return paints, Texture((255 * np.dstack([road, ruts, 0 * road])).astype(np.uint8))


def build_land(world: World) -> None:
    random = np.random.default_rng(4)
    paints, mask = _paints(random)
    land = world.spawn(
        Terrain(_heights(), (SIZE, SIZE), paints=paints, mask=mask), Collider(layer=LAND), name="land"
    )

    spots = random.uniform(-190, 190, (1500, 3))
    spots[:, 1] = terrain_height(world, land, spots)
    is_steep = abs(terrain_height(world, land, spots + 1) - spots[:, 1]) > 0.8
    is_clear = maths.nearest(spots * (1, 0, 1), ROAD * (1, 0, 1), HALF_WIDTH + 6) < 0
    spots = spots[is_clear & ~is_steep & (spots[:, 1] > WATER + 1)]
    world.spawn_many(
        len(spots),
        Transform.many(position=spots, scale=random.uniform(6, 12, len(spots))),
        Mesh(FILES / "pine.glb"),
        Collider("cylinder", (0.08, 1, 0.08), (0, 0.4, 0)),
    )
    marks = [mark for mark in range(6, MARKS, 9) if abs(mark - BRIDGE) > HALF_SPAN + 2]
    posts = [pose_at(mark, (side * (HALF_WIDTH + 1), 0.4, 0)).position for mark in marks for side in (-1, 1)]
    world.spawn_many(
        len(posts),
        Transform.many(position=posts, scale=(0.14, 0.9, 0.14)),
        Mesh.many(color=["white", "#f04828"] * len(marks)),
    )
