"""A driving game: 2 km of terrain, 20,000 trees and rocks, traffic on a ring road, and a sun that moves."""

import math

import numpy as np

from engine import (
    Camera,
    Collider,
    ColumnComponent,
    Daylight,
    Environment,
    Fog,
    Follow,
    Geometry,
    Material,
    Mesh,
    Others,
    RigidBody,
    SpotLight,
    Terrain,
    TerrainPaint,
    Text,
    Texture,
    Transform,
    Vehicle,
    Wheel,
    maths,
    terrain_height,
)

SIZE = 2000.0
SAMPLES = 513
NODES = 940
"""The road has a node about every 4 m."""
LANE = 2.4
TREES = 15_000
ROCKS = 5_000


def hills(x, z):
    """The height of the land, before the road is cut."""
    return 14 * np.sin(x / 190) * np.cos(z / 230) + 5 * np.sin(x / 47 + z / 61) + np.cos(x / 13 - z / 17)


def ring_road():
    """The road's nodes, with the direction ahead and to the side at each."""
    angles = np.linspace(0, 2 * np.pi, NODES, endpoint=False)
    radii = 600 + 50 * np.sin(5 * angles)
    x = radii * np.cos(angles)
    z = radii * np.sin(angles)
    heights = np.pad(hills(x, z), 20, mode="wrap")
    nodes = np.column_stack([x, np.convolve(heights, np.ones(41) / 41, "valid"), z])
    ahead = np.roll(nodes, -1, axis=0) - nodes
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
    return nodes, ahead, np.cross(ahead, (0, 1, 0))


ROAD, AHEAD, SIDE = ring_road()
FLAT_ROAD = ROAD * (1, 0, 1)


class Driver(ColumnComponent):
    node: int = 0
    cruise: float = 20.0


def spawn_land(world):
    """Hills that are levelled and painted along the road."""
    z, x = (np.mgrid[:SAMPLES, :SAMPLES] / (SAMPLES - 1) - 0.5) * SIZE
    heights = hills(x, z).ravel()
    points = np.column_stack([x.ravel(), np.zeros(x.size), z.ravel()])
    nearest = maths.nearest(points, FLAT_ROAD, 40.0)
    beside = nearest >= 0
    nodes = nearest[beside]
    offsets = points[beside] - FLAT_ROAD[nodes]
    distances = np.linalg.norm(offsets, axis=1)
    level = ROAD[nodes, 1] + (offsets * AHEAD[nodes]).sum(axis=1) * AHEAD[nodes, 1]
    heights[beside] += (level - heights[beside]) * np.clip((40 - distances) / 30, 0, 1)
    mask = np.zeros((x.size, 3), np.uint8)
    mask[beside, 0] = 255 * np.clip((12 - distances) / 4, 0, 1)
    paints = [
        TerrainPaint("#5d8a3c"),
        TerrainPaint("grey", steeper_than=0.45),
        TerrainPaint("white", higher_than=17),
        TerrainPaint("tan", channel="red"),
    ]
    mask = Texture(mask.reshape(SAMPLES, SAMPLES, 3))
    terrain = Terrain(heights.reshape(x.shape), size=(SIZE, SIZE), mask=mask, paints=paints)
    return world.spawn(terrain, Collider())


def spawn_road_and_water(world):
    loop = np.arange(NODES + 1) % NODES
    edges = np.stack([ROAD[loop] - 5 * SIDE[loop], ROAD[loop] + 5 * SIDE[loop]], axis=1)
    first = 2 * np.arange(NODES)[:, None]
    triangles = np.concatenate([first + (0, 1, 2), first + (1, 3, 2)])
    uvs = np.column_stack([np.tile([0, 1], NODES + 1), np.repeat(np.arange(NODES + 1) / 3, 2)])
    tarmac = np.full((16, 64, 3), 70, np.uint8)
    tarmac[:8, 31:33] = 235
    ribbon = Geometry(edges.reshape(-1, 3) + (0, 0.06, 0), triangles, uvs=uvs)
    world.spawn(Mesh(ribbon, material=Material(texture=Texture(tarmac), roughness=1), shadows=False))
    water = Mesh("plane", material=Material("#2a6aa0cc", roughness=0.1))
    world.spawn(Transform((0, -18, 0), scale=SIZE), water)


def lathe(profile, sides, colors):
    """The surface that a line of (radius, height) sweeps around the y axis."""
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    vertices = [(radius * math.cos(a), y, -radius * math.sin(a)) for radius, y in profile for a in angles]
    triangles = []
    for ring in range(len(profile) - 1):
        for side in range(sides):
            low = ring * (sides + 1) + side
            high = low + sides + 1
            triangles += [(low, low + 1, high), (low + 1, high + 1, high)]
    return Geometry(vertices, triangles, colors=[color for color in colors for _ in angles]).faceted()


def scatter(world, land, random):
    spots = random.uniform(-990, 990, (30_000, 3)) * (1, 0, 1)
    spots = spots[maths.nearest(spots, FLAT_ROAD, 13.0) < 0][: TREES + ROCKS]
    spots[:, 1] = terrain_height(world, land, spots)
    half_turns = random.uniform(0, np.pi, (len(spots), 1))
    rotations = np.sin(half_turns) * (0, 1, 0, 0) + np.cos(half_turns) * (0, 0, 0, 1)
    sizes = random.uniform(0.7, 1.4, (TREES, 1)) * (1, 1, 1)

    matte = Material(roughness=1)
    outline = [(0.3, 0), (0.25, 2), (2.4, 2), (1, 5), (1.8, 5), (0, 9)]
    tree = lathe(outline, 8, ["saddlebrown"] * 2 + ["darkgreen"] * 4)
    far_tree = lathe([(2.2, 1), (0, 9)], 3, ["darkgreen"] * 2)
    rock = lathe([(1, -0.3), (0.9, 0.6), (0, 1)], 5, ["grey"] * 3)
    world.spawn_many(
        TREES,
        Transform.many(position=spots[:TREES], rotation=rotations[:TREES], scale=sizes),
        Mesh(tree, material=matte, lods=[(25, far_tree)]),
        Collider("capsule", (0.6, 6, 0.6), (0, 3, 0)),
    )
    world.spawn_many(
        ROCKS,
        Transform.many(position=spots[TREES:], rotation=rotations[TREES:]),
        Mesh(rock, material=matte, lods=[(3, Geometry(np.zeros((0, 3))))]),
        Collider("sphere", 1.8),
    )


def spawn_car(world, driver, color):
    node = driver.node
    pose = Transform(ROAD[node] + SIDE[node] * LANE + (0, 0.8, 0), maths.facing(AHEAD[node]))
    car = world.spawn(pose, Collider("box", (1.7, 0.5, 4)), RigidBody(mass=900), Vehicle(), driver)
    world.spawn(Transform((0, 0.15, 0), scale=(1.7, 0.7, 4)), Mesh("cube", color), parent=car)
    for x in (-0.85, 0.85):
        for z in (-1.3, 1.3):
            wheel = world.spawn(Transform((x, -0.35, z)), Wheel(steers=z < 0), parent=car)
            tyre = Transform(rotation={"roll": math.pi / 2}, scale=(0.7, 0.25, 0.7))
            world.spawn(tyre, Mesh("cylinder", "black"), parent=wheel)
    return car


def drive(transform: Transform, vehicle: Vehicle, driver: Driver, cars: Others[Driver]) -> None:
    """Keep to the lane, and slow down for bends and for the car in front."""
    while maths.dot(transform.position - ROAD[driver.node], AHEAD[driver.node]) > 0:
        driver.node = (driver.node + 1) % NODES
    aim = (driver.node + 3) % NODES
    to_aim = maths.normalize(ROAD[aim] + SIDE[aim] * LANE - transform.position)
    vehicle.steering = min(max(-4 * maths.dot(to_aim, transform.right), -1), 1)
    straightness = maths.dot(AHEAD[driver.node], AHEAD[(driver.node + 14) % NODES])
    limit = driver.cruise * max(0.3, straightness**4)
    for _, position, _ in cars.within(transform.position, 25):
        if maths.dot(position - transform.position, transform.forward) > 0:
            limit = min(limit, maths.distance(position, transform.position) - 7)
    vehicle.throttle = min(max((limit - vehicle.speed) * 0.5, -1), 1)


def build(app, cars=30):
    """Fill an App with the game, and return the land and the player's car."""
    world = app.world
    random = np.random.default_rng(1)
    land = spawn_land(world)
    spawn_road_and_water(world)
    scatter(world, land, random)
    player = spawn_car(world, Driver(0, 30.0), "red")
    headlamp = SpotLight("lightyellow", 600, 80, 0.55)
    world.spawn(Transform((0, 0.6, -2.1), {"pitch": -0.08}), headlamp, parent=player)
    for number in range(cars):
        driver = Driver(10 + number * (NODES - 20) // cars, random.uniform(18, 28))
        spawn_car(world, driver, tuple(random.uniform(0.2, 1, 3)))
    for node in range(0, NODES, NODES // 4):
        gate = Collider("box", (16, 5, 1), sensor=True)
        world.spawn(Transform(ROAD[node] + (0, 2, 0), maths.facing(AHEAD[node])), gate)
    world.spawn(Camera(near=0.3, far=3000), Follow(player, (0, 3.2, 9), aim=(0, 1.6, 0)))
    world.spawn(Daylight(9.5, day_seconds=240, shadow_distance=120))
    label = world.spawn(Text("", size=26))
    world.resource(Environment).fog = Fog(300, 1800)
    app.each(drive)

    @app.system(phase="frame")
    def show_speed(world, dt):
        speed = world.get(player, Vehicle).speed * 3.6
        world.get(label, Text).text = f"{speed:.0f} km/h   {world.tick / 60:.2f} s"

    return land, player
