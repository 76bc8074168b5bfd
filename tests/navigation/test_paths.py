import heapq
import math
from itertools import pairwise

import numpy as np
import pytest

from engine import (
    Agent,
    App,
    Collider,
    EngineError,
    Geometry,
    Mesh,
    Navigation,
    NavigationArea,
    NavigationLink,
    Obstacle,
    RigidBody,
    Terrain,
    Transform,
    bake_navigation,
    find_path,
    is_walk_clear,
    maths,
    nearest_walkable,
    random_walkable,
    terrain_height,
)
from support import close, write
from town import box, floor, house, length, wall_with_door
from yard import hills


def along(path, step=0.02):
    return np.concatenate([np.linspace(a, b, 2 + int(math.dist(a, b) / step)) for a, b in pairwise(path)])


def gaps(points, centres, half):
    """From each point to the nearest of some squares."""
    return np.linalg.norm((abs(points[:, None] - centres) - half).clip(0), axis=2).min(axis=1)


def shortest(start, goal, centres, half, radius):
    """Over the visibility graph of points around the squares' rounded corners."""
    angles = (np.arange(16) + 0.5) * np.pi / 8
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    ring = np.sign(ring) * half + ring * radius / math.cos(np.pi / 16)
    points = (centres[:, None] + ring).reshape(-1, 2)
    points = np.vstack([start, goal, points[gaps(points, centres, half) > radius - 1e-6]])
    waiting, done = [(0.0, 0.0, 0, 0)], set()
    while waiting:
        _, cost, i, before = heapq.heappop(waiting)
        if i not in done and gaps(along(points[[before, i]], 0.1), centres, half).min() > radius - 0.01:
            if i == 1:
                return cost
            done.add(i)
            costs, rests = cost + maths.distance(points, points[i]), maths.distance(points, goal)
            for j in {*range(len(points))} - done:
                heapq.heappush(waiting, (costs[j] + rests[j], costs[j], j, i))
    raise AssertionError("no way")


@pytest.mark.parametrize("seed", range(12))
def test_mazes_against_a_flood_fill_and_a_visibility_graph(world, seed):
    random, width, n = np.random.default_rng(seed), (1.0, 1.3, 2.0)[seed % 3], 9
    walls = np.pad(random.random((n, n)) < 0.33, 1, constant_values=True)
    centres, free = np.argwhere(walls) * width, np.argwhere(~walls)
    pose = Transform(random.uniform(-9, 9, 3), {"yaw": random.uniform(0, 6)}) if seed % 3 else Transform()
    level = world.spawn(pose)
    world.spawn(Transform(scale=60), Mesh("plane"), Collider(), parent=level)
    places = Transform.many(position=np.insert(centres, 1, 1.5, axis=1), scale=(width, 3, width))
    world.spawn_many(len(centres), places, Collider(), parent=level)
    bake_navigation(world)
    matrix, start = world.world_matrix(level), tuple(free[random.integers(len(free))])
    flooded = [start]
    for i, j in flooded:
        flooded += [
            c for c in ((i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)) if not walls[c] and c not in flooded
        ]
    for goal in map(tuple, free):
        ends = np.multiply([start, goal], width)
        path = find_path(world, *(np.insert(ends, 1, 0, axis=1) @ matrix[:3, :3] + matrix[3, :3]))
        assert (path is not None) == (goal in flooded)
        if path is not None:
            path = (path - matrix[3, :3]) @ matrix[:3, :3].T
            close(path[[0, -1]], np.insert(ends, 1, 0, axis=1), 0.01)
            assert gaps(along(path[:, ::2]), centres, width / 2).min() > 0.4 - 0.002
            if goal in (flooded[-1], flooded[len(flooded) // 2]) and goal != start:
                assert length(path) < 1.05 * shortest(*ends, centres, width / 2, 0.4)


def test_open_ground_is_one_straight_line_however_large(world):
    floor(world, 1000)
    bake_navigation(world)
    close(find_path(world, (-400, 0.5, -123), (390, 0, 77)), [(-400, 0, -123), (390, 0, 77)], 1e-4)
    assert find_path(world, (0, 0, 0), (505, 0, 0)) is None
    close(find_path(world, (0, 0, 0), (501, 0, 0))[-1], (499.6, 0, 0), 1e-3)


@pytest.mark.parametrize(
    ("gap", "radius", "passes"), [(0.8, 0.3, True), (0.78, 0.4, False), (1, 0.4, True), (3, 1.6, False)]
)
def test_a_door_lets_through_those_who_fit(world, gap, radius, passes):
    floor(world)
    wall_with_door(world, gap)
    bake_navigation(world, radius=radius)
    assert (find_path(world, (-5, 0, 5), (5, 0, 5)) is not None) == passes


@pytest.mark.parametrize(
    ("at", "size", "passes"),
    [
        (0.15, 0.3, True),
        (0.175, 0.35, True),
        (0.2, 0.4, False),
        (2.4, 1, True),
        (2.2, 1, False),
        (1, 0.02, False),
    ],
)
def test_steps_and_beams(world, at, size, passes):
    floor(world)
    box(world, (0, at, 0), (1, size, 50))
    bake_navigation(world)
    assert (
        (find_path(world, (-5, 0, 0), (5, 0, 0)) is not None)
        == passes
        == is_walk_clear(world, (-5, 0, 0), (5, 0, 0))
    )


@pytest.mark.parametrize(("angle", "passes"), [(0.3, True), (0.78, True), (0.85, False)])
def test_ramps(world, angle, passes):
    floor(world)
    ramp = world.spawn(Transform(rotation={"roll": angle}))
    world.spawn(Transform((3, -0.1, 0), scale=(6, 0.2, 2)), Collider(), parent=ramp)
    x, y = 6 * math.cos(angle), 6 * math.sin(angle)
    box(world, (x + 2, y / 2, 0), (4, y, 4))
    bake_navigation(world)
    path = find_path(world, (-3, 0, 0), (x + 2, y, 0))
    assert (path is not None) == passes
    if passes:
        close(path[-1], (x + 2, y, 0), 1e-3)
        assert all(abs(b - np.clip(a * math.tan(angle), 0, y)) < 0.4 for a, b, _ in along(path))


def test_floors_above_floors_and_snapping_to_the_right_one(world):
    house(world)
    bake_navigation(world)
    for y, expected in ((0, 0), (1.7, 0), (-0.3, 0), (2.9, 3), (4.7, 3)):
        close(nearest_walkable(world, (0, y, 0)), (0, expected, 0), 1e-4)
    path = find_path(world, (0, 0.9, 0), (0, 3.9, 0))
    close(path[[0, -1]], [(0, 0, 0), (0, 3, 0)], 1e-4)
    assert path[:, 0].max() > 8 and length(path) < 22 and (np.diff(path[:, 1]) > -1e-3).all()
    assert not is_walk_clear(world, (-2, 0, 0), (2, 3, 0)) and is_walk_clear(world, (12, 0, 0), (0, 3, 0))
    assert nearest_walkable(world, (0, 50, 0), within=2) is None


@pytest.mark.parametrize(
    "parts", [[Collider("cylinder")], [Mesh("cylinder"), Collider()], [Mesh("cylinder"), Collider("hull")]]
)
def test_round_things_are_kept_clear_of_and_have_nothing_inside(world, parts):
    floor(world)
    world.spawn(Transform((0, 2, 0), scale=(8, 4, 8)), *parts)
    bake_navigation(world)
    points = along(find_path(world, (-10, 0, 0), (10, 0, 0)))
    assert 4.35 < maths.length(points).min() < 4.55
    assert maths.length(nearest_walkable(world, (1, 0, 0))) > 4.35


def test_the_inside_of_a_room_that_is_one_mesh(world):
    corners = np.array([(x, y, z) for x in (-5, 5) for y in (0, 3) for z in (-5, 5)], float)
    quads = np.array([(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)])
    world.spawn(Mesh(Geometry(corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))), Collider())
    bake_navigation(world)
    close(find_path(world, (0, 0, 0), (5, 0, 0)), [(0, 0, 0), (4.6, 0, 0)], 1e-3)


def test_terrain_with_a_cliff(world):
    heights = 2 * hills(61, 60)
    heights[:45, 30:32] += 9
    land = world.spawn(Terrain(heights, (60, 60)), Collider())
    bake_navigation(world)
    ends = np.array([(-15, 0, -20), (15, 0, -20)], float)
    ends[:, 1] = terrain_height(world, land, ends)
    points = along(find_path(world, *ends))
    assert (
        15 < points[:, 2].max() < 16.5
        and abs(points[:, 1] - terrain_height(world, land, points)).max() < 0.45
    )


def test_only_solid_scenery_on_the_chosen_layers_counts(world):
    floor(world)
    for x, part in enumerate(
        [RigidBody(), RigidBody("kinematic"), Collider(sensor=True), Collider(layer=3), Agent()]
    ):
        world.add(box(world, (2 * x - 4, 1, 0), (1, 2, 1)), part)
    bake_navigation(world, layers=[0])
    assert len(find_path(world, (-9, 0, 0), (9, 0, 0))) == 2


def test_a_door_shuts_opens_moves_and_goes(world):
    floor(world)
    wall_with_door(world)
    door = box(world, (0, 1, 0), (0.2, 2, 2), Obstacle())
    bake_navigation(world)
    ends = (-5, 0, 0), (5, 0, 0)
    assert find_path(world, *ends) is None
    world.get(door, Obstacle).active = False
    assert len(find_path(world, *ends)) == 2
    world.get(door, Obstacle).active, world.get(door, Transform).position = True, (0, 1, 0.95)
    assert -0.6 <= find_path(world, *ends)[:, 2].min() <= -0.45
    world.despawn(door)
    assert len(find_path(world, *ends)) == 2


def test_many_changes_leave_the_surface_of_a_fresh_bake(world):
    world.spawn(Terrain(hills(21, 40), (40, 40)), Collider())
    bake_navigation(world)
    random = np.random.default_rng(0)
    huts = world.spawn_many(20, Transform(scale=(3, 9, 2)), Obstacle())
    for _ in range(30):
        with world.columns(Transform, having=[Obstacle]) as (poses,):
            poses.position[:, ::2] = random.uniform(-17, 17, (len(huts), 2))
            poses.rotation[:] = maths.axis_angle((0, 1, 0), random.uniform(0, 6, len(huts)))
        nearest_walkable(world, (0, 0, 0))
    pairs = random.uniform(-19, 19, (20, 2, 3)) * (1, 0, 1)
    paths = [find_path(world, *pair) for pair in pairs]
    bake_navigation(world)
    assert sum(path is not None for path in paths) > 10
    assert all(np.array_equal(path, find_path(world, *pair)) for path, pair in zip(paths, pairs, strict=True))


@pytest.mark.parametrize(("cost", "crosses"), [(1.5, True), (8, False)])
def test_mud_is_crossed_only_if_that_is_cheaper(world, cost, crosses):
    floor(world)
    bake_navigation(world)
    world.spawn(Transform(scale=(4, 1, 16)), NavigationArea(cost))
    path = find_path(world, (-6, 0, 0), (6, 0, 0))
    assert length(path) == pytest.approx(12 if crosses else 4 + 2 * math.hypot(4, 8), rel=0.02)


@pytest.mark.parametrize("both_ways", [False, True])
def test_a_link_joins_a_roof(world, both_ways):
    floor(world)
    box(world, (0, 2, 0), (6, 4, 6))
    bake_navigation(world)
    assert find_path(world, (0, 4, 0), (9, 0, 9)) is None
    link = world.spawn(Transform((2.5, 4, 0)), NavigationLink((2, -4, 0), both_ways))
    close(find_path(world, (0, 4, 0), (9, 0, 9)), [(0, 4, 0), (2.5, 4, 0), (4.5, 0, 0), (9, 0, 9)], 1e-3)
    assert (find_path(world, (9, 0, 9), (0, 4, 0)) is not None) == both_ways
    world.get(link, NavigationLink).active = False
    assert find_path(world, (0, 4, 0), (9, 0, 9)) is None


def test_random_places_are_even_reachable_and_seeded():
    def draw():
        world = App(seed=5).world
        floor(world, 20)
        box(world, (5, 2, 0), (1, 4, 20))
        bake_navigation(world)
        return world, np.array([random_walkable(world, (0, 0, 0)) for _ in range(400)])

    world, points = draw()
    assert np.array_equal(points, draw()[1]) and points[:, 0].max() < 4.1 and abs(points[:, 1]).max() < 1e-4
    close(points.mean(axis=0), (-2.75, 0, 0), 0.7)
    assert max(math.dist(random_walkable(world, (3, 0, 3), 2), (3, 0, 3)) for _ in range(50)) <= 2
    assert (
        max(random_walkable(world)[0] for _ in range(50)) > 6 and random_walkable(world, (99, 0, 0)) is None
    )


def test_a_scene_asks_for_it_and_the_next_scene_gets_its_own(app, world):
    text = """
        [resources]
        Navigation = {{ radius = 0.5, max_slope = "30deg" }}
        [entities.ground]
        Collider = {{ shape = "box", size = [{0}, 1, 9] }}
        """
    for width in (10, 20):
        app.load_scene(write(f"{width}.toml", text.format(width)), replace=True)
        close(nearest_walkable(world, (99, 0, 0)), (width / 2 - 0.5, 0.5, 0), 0.01)
    world.resource(Navigation).radius = 1
    close(nearest_walkable(world, (99, 0, 0)), (9, 0.5, 0), 0.01)
    app.load_scene(write("none.toml", "format = 1"), replace=True)
    with pytest.raises(EngineError, match="bake_navigation"):
        find_path(world, (0, 0, 0), (1, 0, 0))


def test_mistakes_are_refused(world):
    with pytest.raises(EngineError, match="nothing to walk on"):
        bake_navigation(world)
    ground = floor(world, 100_000)
    with pytest.raises(EngineError, match=r"100,000 by 100,000 m is too large"):
        bake_navigation(world)
    world.get(ground, Transform).scale = 20
    for given, words in (({"radius": 0}, "radius"), ({"max_slope": 45}, "radians"), ({"cell": 9}, "cell")):
        with pytest.raises(EngineError, match=words):
            bake_navigation(world, **given)
    bake_navigation(world)
    with pytest.raises(EngineError, match="goal"):
        find_path(world, (0, 0, 0), (math.nan, 0, 0))
    world.spawn(NavigationArea(0.5), name="road")
    with pytest.raises(EngineError, match=r"road.*1 or more"):
        find_path(world, (0, 0, 0), (1, 0, 0))
