"""The course: a loop of road, the hills around it, and a river that it crosses."""

import math

import numpy as np
from numpy.typing import NDArray

from engine import Collider, Mesh, Terrain, TerrainPaint, Texture, Transform, World, maths, terrain_height
from game import ASSETS

Array = NDArray[np.float64]
FILES = ASSETS / "rally"
SIZE = 420
"""The land's width and depth, in metres."""
SAMPLES = 337
"""Heights along each side of the land."""
MASK_PIXELS = 840
WATER = -9.0
"""The height of the river."""
HALF_WIDTH = 5.5
"""Half of the road's width."""
HALF_SPAN = 10.5
"""Half of the bridge's length."""
LAND = 1
"""The land's collision layer. The bridge ignores it, since its ends lie in the ground."""
HORIZONTAL = (1, 0, 1)
"""Multiplying by this removes a vector's height."""

MARKS = 720
"""Marks are places along the road, about a metre apart. The start is at mark 0."""
GATE = 95
CRATES = 215
BRIDGE = 400
STRAIGHTS = {0: 10, GATE: 8, CRATES: 8, BRIDGE: 22}
"""The road lies straight and level for so many marks on each side of these."""


def _smoothstep(values: NDArray[np.number], low: float, high: float) -> Array:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share: Array = ((values - low) / (high - low)).clip(0, 1)
    return share * share * (3 - 2 * share)


def _hills(x: Array, z: Array) -> Array:
    heights: Array = 5 * maths.sin(x / 37 + 1) * maths.cos(z / 45) + 2.2 * maths.sin(x / 19 + z / 27) + 2
    return heights


def _road() -> Array:
    """The position of each mark, on a wavy circle that follows the hills."""
    angles = np.linspace(0, math.tau, 4000)
    radii = (
        108 + 22 * maths.cos(2 * angles + 0.6) + 15 * maths.sin(3 * angles) + 5 * maths.sin(5 * angles + 1)
    )
    curve_x = radii * maths.cos(angles)
    curve_z = -radii * maths.sin(angles)

    # Space the marks evenly along the curve.
    curve_distances = np.append(0, maths.hypot(np.diff(curve_x), np.diff(curve_z)).cumsum())
    mark_distances = np.arange(MARKS) / MARKS * curve_distances[-1]
    x = np.interp(mark_distances, curve_distances, curve_x)
    z = np.interp(mark_distances, curve_distances, curve_z)
    road = np.column_stack([x, _hills(x, z), z])

    for mark, reach in STRAIGHTS.items():
        steps = (np.arange(MARKS) - mark + MARKS // 2) % MARKS - MARKS // 2  # the shorter way round
        direction = (road[mark + 1] - road[mark - 1]) / 2 * HORIZONTAL
        straight = road[mark] + steps[:, None] * direction
        road = maths.lerp(straight, road, _smoothstep(abs(steps), reach, reach + 45))
    return road.round(3)  # so that the last bit of a sine can't change a replay


ROAD = _road()


def pose_at(mark: int, offset: tuple[float, float, float] = (0, 0, 0)) -> Transform:
    """A Transform at a mark, level and facing along the road. `offset` is in that space."""
    ahead = ROAD[(mark + 1) % MARKS]
    behind = ROAD[(mark - 1) % MARKS]
    facing = maths.facing((ahead - behind) * HORIZONTAL)
    return Transform(ROAD[mark % MARKS] + maths.rotate(offset, facing), facing)


def _grid(side: int) -> Array:
    """Points at height 0 that cover the land, row by row."""
    z, x = (np.mgrid[:side, :side].reshape(2, -1) / (side - 1) - 0.5) * SIZE
    return np.column_stack([x, 0 * x, z])


def _nearest_on_road(points: Array) -> Array:
    """For each point, the nearest place on the middle of the road, which may lie between two marks."""
    flat_road = ROAD * HORIZONTAL
    marks = maths.nearest(points, flat_road, math.inf)
    directions = (np.roll(ROAD, -1, 0) - np.roll(ROAD, 1, 0))[marks]
    along = maths.dot(points - flat_road[marks], directions) / maths.length(directions * HORIZONTAL) ** 2
    nearest: Array = ROAD[marks] + directions * along.clip(-0.5, 0.5)[:, None]
    return nearest


def _wild_heights(points: Array) -> Array:
    """The land without the road or the river: rough hills, with a lake in the middle and peaks all round."""
    x, _, z = points.T
    from_middle = maths.hypot(x, z)
    mounds = 1.6 * maths.sin(x / 8 + 2 * maths.sin(z / 13)) * maths.sin(z / 9)
    bumps = 0.4 * maths.sin(x / 3.1) * maths.sin(z / 2.7)
    roughness = mounds + bumps
    peak_heights = 34 + 13 * maths.sin(x / 23) * maths.cos(z / 29) + 2 * roughness
    peaks = _smoothstep(from_middle, 145, 215) * peak_heights
    lake = 20 * (1 - _smoothstep(from_middle, 25, 68))
    heights: Array = _hills(x, z) + roughness + peaks - lake
    return heights


def _river(points: Array) -> Array:
    """1 in the river's bed, and 0 beyond its banks. It winds, except under the bridge."""
    bridge = pose_at(BRIDGE)
    offsets = points - bridge.position
    along = maths.dot(offsets, bridge.right)
    winding = 9 * maths.sin(along / 14) * _smoothstep(abs(along), 7, 40)
    across = maths.dot(offsets, bridge.forward) + winding
    return (1 - _smoothstep(abs(across), 2.5, HALF_SPAN - 0.5)) * (1 - _smoothstep(abs(along), 55, 100))


def _heights() -> Array:
    points = _grid(SAMPLES)
    road = _nearest_on_road(points)
    from_road = maths.distance(points, road * HORIZONTAL)
    ground = maths.lerp(road[:, 1], _wild_heights(points), _smoothstep(from_road, HALF_WIDTH + 1, 26))
    river_bed = np.minimum(ground, WATER - 2)
    heights: Array = maths.lerp(ground, river_bed, _river(points))
    return heights.reshape(SAMPLES, SAMPLES).round(3)


def _paint_mask(random: np.random.Generator) -> Texture:
    """Its red is the road, and its green the ruts."""
    shape = (MASK_PIXELS, MASK_PIXELS)
    points = _grid(MASK_PIXELS)
    from_road = maths.distance(points, _nearest_on_road(points) * HORIZONTAL).reshape(shape)
    ragged = from_road + random.normal(0, 0.25, shape)
    road = 1 - _smoothstep(ragged, HALF_WIDTH - 0.8, HALF_WIDTH + 0.8)
    ruts = 0.55 * (1 - _smoothstep(abs(from_road - 1.3), 0.1, 1.1)) * random.uniform(0.6, 1, shape)
    return Texture((255 * np.dstack([road, ruts, np.zeros(shape)])).astype(np.uint8))


def _paints(random: np.random.Generator) -> list[TerrainPaint]:
    """Grass, rock, road and ruts, which share one gritty texture."""
    noise = np.zeros((64, 64))
    for cells in (16, 32, 64):
        cell = np.ones((64 // cells, 64 // cells))
        noise += np.kron(random.uniform(0, 1, (cells, cells)), cell)
    gray = 185 + 70 * (noise / 3)
    grit = Texture(np.dstack([gray, gray, gray]).astype(np.uint8))
    return [
        TerrainPaint("#7cab4e", texture=grit, tile=22),
        TerrainPaint("#94897c", texture=grit, tile=15, steeper_than=0.62),
        TerrainPaint("#d8b684", texture=grit, tile=7, channel="red"),
        TerrainPaint("#a88458", texture=grit, tile=7, channel="green"),
    ]


def build_land(world: World) -> None:
    random = np.random.default_rng(4)  # the course is the same whatever the world's seed
    mask = _paint_mask(random)
    terrain = Terrain(_heights(), (SIZE, SIZE), paints=_paints(random), mask=mask)
    land = world.spawn(terrain, Collider(layer=LAND), name="land")
    _plant_pines(world, land, random)
    _line_road_with_posts(world)


def _plant_pines(world: World, land: int, random: np.random.Generator) -> None:
    positions = random.uniform(-190, 190, (1500, 3))
    positions[:, 1] = terrain_height(world, land, positions)
    is_steep = abs(terrain_height(world, land, positions + 1) - positions[:, 1]) > 0.8
    is_off_road = maths.nearest(positions * HORIZONTAL, ROAD * HORIZONTAL, HALF_WIDTH + 6) < 0
    is_dry = positions[:, 1] > WATER + 1
    positions = positions[is_off_road & is_dry & ~is_steep]
    world.spawn_many(
        len(positions),
        Transform.many(position=positions, scale=random.uniform(6, 12, len(positions))),
        Mesh(FILES / "pine.glb"),
        Collider("cylinder", size=(0.08, 1, 0.08), center=(0, 0.4, 0)),
    )


def _line_road_with_posts(world: World) -> None:
    """White on the left, and red on the right."""
    positions = []
    colors = []
    for mark in range(6, MARKS, 9):
        if abs(mark - BRIDGE) > HALF_SPAN + 2:
            for side, color in ((-1, "white"), (1, "#f04828")):
                positions.append(pose_at(mark, (side * (HALF_WIDTH + 1), 0.4, 0)).position)
                colors.append(color)
    world.spawn_many(
        len(positions), Transform.many(position=positions, scale=(0.14, 0.9, 0.14)), Mesh.many(color=colors)
    )
