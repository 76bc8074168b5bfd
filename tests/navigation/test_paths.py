"""Baking a surface, and the paths and places that queries find on it."""

import heapq
import math
from itertools import pairwise
from types import SimpleNamespace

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
from support import cases, close, write
from town import box, floor, house, length, wall_with_door
from yard import hills

RADIUS = 0.4
WEST = (-5, 0, 0)
EAST = (5, 0, 0)


def points_along(path, step=0.02):
    return np.concatenate([np.linspace(a, b, 2 + int(math.dist(a, b) / step)) for a, b in pairwise(path)])


def clearances(points, centers, half_width):
    """From each point to the nearest of some squares."""
    offsets = (abs(points[:, None] - centers) - half_width).clip(0)
    return np.linalg.norm(offsets, axis=2).min(axis=1)


def shortest_length(start, goal, centers, half_width):
    """A* over the visibility graph of points around the squares' rounded corners."""
    angles = (np.arange(16) + 0.5) * np.pi / 8
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    ring = np.sign(directions) * half_width + directions * RADIUS / math.cos(np.pi / 16)
    corners = (centers[:, None] + ring).reshape(-1, 2)
    points = np.vstack([start, goal, corners[clearances(corners, centers, half_width) > RADIUS - 1e-6]])
    goal_index = 1
    heuristics = maths.distance(points, goal)

    open_list = [(0.0, 0.0, 0, 0)]
    closed = set()
    while open_list:
        _, cost, index, previous = heapq.heappop(open_list)
        if index in closed:
            continue
        leg = points_along(points[[previous, index]], 0.1)
        if clearances(leg, centers, half_width).min() <= RADIUS - 0.01:
            continue
        if index == goal_index:
            return cost
        closed.add(index)
        costs = cost + maths.distance(points, points[index])
        for other in set(range(len(points))) - closed:
            heapq.heappush(open_list, (costs[other] + heuristics[other], costs[other], other, index))
    raise AssertionError("no way")


def flood_fill(walls, start):
    """The cells that can be reached, nearest first."""
    reached = [start]
    for i, j in reached:
        for cell in ((i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)):
            if not walls[cell] and cell not in reached:
                reached.append(cell)
    return reached


def on_floor(points):
    """Points of the plane, as (x, 0, z)."""
    return np.insert(points, 1, 0, axis=1)


@pytest.fixture(scope="module", params=range(12))
def maze(request):
    """A random maze, and the paths from one cell to every free cell, in the maze's own space.

    Two mazes in three are moved and turned.
    """
    seed = request.param
    random = np.random.default_rng(seed)
    width = (1.0, 1.3, 2.0)[seed % 3]
    walls = np.pad(random.random((9, 9)) < 0.33, 1, constant_values=True)
    centers = np.argwhere(walls) * width
    free_cells = [tuple(cell) for cell in np.argwhere(~walls)]
    pose = Transform(random.uniform(-9, 9, 3), {"yaw": random.uniform(0, 6)}) if seed % 3 else Transform()
    start = free_cells[random.integers(len(free_cells))]

    paths = {}
    with App() as app:
        world = app.world
        level = world.spawn(pose)
        world.spawn(Transform(scale=60), Mesh("plane"), Collider(), parent=level)
        blocks = Transform.many(position=np.insert(centers, 1, 1.5, axis=1), scale=(width, 3, width))
        world.spawn_many(len(centers), blocks, Collider(), parent=level)
        bake_navigation(world)
        rotation = world.world_matrix(level)[:3, :3]
        origin = world.world_matrix(level)[3, :3]
        for goal in free_cells:
            ends = on_floor(np.multiply([start, goal], width))
            path = find_path(world, *(ends @ rotation + origin))
            if path is not None:
                paths[goal] = (path - origin) @ rotation.T
    return SimpleNamespace(
        width=width, centers=centers, start=start, paths=paths, reached=flood_fill(walls, start)
    )


def test_paths_in_a_maze_lead_to_just_the_cells_that_a_flood_fill_reaches(maze):
    assert set(maze.paths) == set(maze.reached)


def test_paths_in_a_maze_join_their_ends(maze):
    for goal, path in maze.paths.items():
        close(path[[0, -1]], on_floor(np.multiply([maze.start, goal], maze.width)), 0.01)


def test_paths_in_a_maze_keep_clear_of_its_walls(maze):
    for path in maze.paths.values():
        assert clearances(points_along(path[:, ::2]), maze.centers, maze.width / 2).min() > RADIUS - 0.002


def test_paths_in_a_maze_are_nearly_the_shortest(maze):
    for goal in {maze.reached[-1], maze.reached[len(maze.reached) // 2]} - {maze.start}:
        ends = np.multiply([maze.start, goal], maze.width)
        assert length(maze.paths[goal]) < 1.05 * shortest_length(*ends, maze.centers, maze.width / 2)


@pytest.fixture(scope="module")
def plain():
    """A world with a square kilometre of open ground."""
    with App() as app:
        floor(app.world, 1000)
        bake_navigation(app.world)
        yield app.world


def test_open_ground_is_one_straight_line_however_large(plain):
    close(find_path(plain, (-400, 0.5, -123), (390, 0, 77)), [(-400, 0, -123), (390, 0, 77)], 1e-4)


def test_a_goal_far_off_the_surface_has_no_path(plain):
    assert find_path(plain, (0, 0, 0), (505, 0, 0)) is None


def test_a_goal_just_off_the_surface_snaps_to_it(plain):
    close(find_path(plain, (0, 0, 0), (501, 0, 0))[-1], (499.6, 0, 0), 1e-3)


@pytest.mark.parametrize(
    ("gap", "radius", "passes"), [(0.8, 0.3, True), (0.78, 0.4, False), (1, 0.4, True), (3, 1.6, False)]
)
def test_a_door_lets_through_those_who_fit(world, gap, radius, passes):
    floor(world)
    wall_with_door(world, gap)
    bake_navigation(world, radius=radius)
    assert (find_path(world, (-5, 0, 5), (5, 0, 5)) is not None) == passes


@cases(
    ("center_height", "thickness", "passes"),
    low_step=(0.15, 0.3, True),
    highest_step=(0.175, 0.35, True),
    too_high_a_step=(0.2, 0.4, False),
    high_beam=(2.4, 1, True),
    low_beam=(2.2, 1, False),
    thin_shelf=(1, 0.02, False),
)
def test_a_bar_across_the_way_is_passed_only_over_or_under(world, center_height, thickness, passes):
    floor(world)
    box(world, (0, center_height, 0), (1, thickness, 50))
    bake_navigation(world)
    assert (find_path(world, WEST, EAST) is not None) == passes
    assert is_walk_clear(world, WEST, EAST) == passes


def bake_ramp(world, angle):
    """A ramp of 6 m from the origin up to a platform. Returns the middle of the platform's top."""
    floor(world)
    ramp = world.spawn(Transform(rotation={"roll": angle}))
    world.spawn(Transform((3, -0.1, 0), scale=(6, 0.2, 2)), Collider(), parent=ramp)
    run = 6 * math.cos(angle)
    rise = 6 * math.sin(angle)
    box(world, (run + 2, rise / 2, 0), (4, rise, 4))
    bake_navigation(world)
    return run + 2, rise, 0


@pytest.mark.parametrize("angle", [0.3, 0.78])
def test_a_path_follows_a_ramp_to_its_top(world, angle):
    top = bake_ramp(world, angle)
    path = find_path(world, (-3, 0, 0), top)
    close(path[-1], top, 1e-3)
    x, y, _ = points_along(path).T
    assert abs(y - np.clip(x * math.tan(angle), 0, top[1])).max() < 0.4


def test_a_ramp_that_is_too_steep_is_no_way_up(world):
    top = bake_ramp(world, 0.85)
    assert find_path(world, (-3, 0, 0), top) is None


@pytest.fixture(scope="module")
def storeys():
    """A world with a floor 3 m above the ground, and stairs to it."""
    with App() as app:
        house(app.world)
        bake_navigation(app.world)
        yield app.world


@pytest.mark.parametrize(("y", "storey"), [(0, 0), (1.7, 0), (-0.3, 0), (2.9, 3), (4.7, 3)])
def test_a_point_snaps_to_the_right_storey(storeys, y, storey):
    close(nearest_walkable(storeys, (0, y, 0)), (0, storey, 0), 1e-4)


def test_a_path_to_the_floor_above_goes_up_the_stairs(storeys):
    path = find_path(storeys, (0, 0.9, 0), (0, 3.9, 0))
    close(path[[0, -1]], [(0, 0, 0), (0, 3, 0)], 1e-4)
    assert path[:, 0].max() > 8
    assert length(path) < 22
    assert (np.diff(path[:, 1]) > -1e-3).all()


def test_a_straight_walk_reaches_the_floor_above_only_by_the_stairs(storeys):
    assert not is_walk_clear(storeys, (-2, 0, 0), (2, 3, 0))
    assert is_walk_clear(storeys, (12, 0, 0), (0, 3, 0))


def test_no_place_is_near_a_point_high_in_the_air(storeys):
    assert nearest_walkable(storeys, (0, 50, 0), within=2) is None


@pytest.fixture(scope="module", params=["primitive", "mesh", "hull"])
def tower(request):
    """A world with a round tower of radius 4 at the origin."""
    parts = {
        "primitive": [Collider("cylinder")],
        "mesh": [Mesh("cylinder"), Collider()],
        "hull": [Mesh("cylinder"), Collider("hull")],
    }
    with App() as app:
        floor(app.world)
        app.world.spawn(Transform((0, 2, 0), scale=(8, 4, 8)), *parts[request.param])
        bake_navigation(app.world)
        yield app.world


def test_a_path_keeps_its_radius_from_something_round(tower):
    points = points_along(find_path(tower, (-10, 0, 0), (10, 0, 0)))
    assert 4.35 < maths.length(points).min() < 4.55


def test_nothing_is_walkable_inside_something_round(tower):
    assert maths.length(nearest_walkable(tower, (1, 0, 0))) > 4.35


def test_the_inside_of_a_room_that_is_one_mesh_is_walkable(world):
    corners = np.array([(x, y, z) for x in (-5, 5) for y in (0, 3) for z in (-5, 5)], float)
    quads = np.array([(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)])
    world.spawn(Mesh(Geometry(corners, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))), Collider())
    bake_navigation(world)
    close(find_path(world, (0, 0, 0), (5, 0, 0)), [(0, 0, 0), (4.6, 0, 0)], 1e-3)


@pytest.fixture(scope="module")
def hill_path():
    """Points of a path over hills, around a cliff that ends at z = 15, and the ground's height under them."""
    heights = 2 * hills(61, 60)
    heights[:45, 30:32] += 9
    with App() as app:
        land = app.world.spawn(Terrain(heights, (60, 60)), Collider())
        bake_navigation(app.world)
        ends = np.array([(-15, 0, -20), (15, 0, -20)], float)
        ends[:, 1] = terrain_height(app.world, land, ends)
        points = points_along(find_path(app.world, *ends))
        return SimpleNamespace(points=points, ground=terrain_height(app.world, land, points))


def test_a_path_goes_around_a_cliff(hill_path):
    assert 15 < hill_path.points[:, 2].max() < 16.5


def test_a_path_follows_the_height_of_hills(hill_path):
    assert abs(hill_path.points[:, 1] - hill_path.ground).max() < 0.45


def test_only_solid_scenery_on_the_chosen_layers_counts(world):
    floor(world)
    parts = [RigidBody(), RigidBody("kinematic"), Collider(sensor=True), Collider(layer=3), Agent()]
    for index, part in enumerate(parts):
        world.add(box(world, (2 * index - 4, 1, 0), (1, 2, 1)), part)
    bake_navigation(world, layers=[0])
    assert len(find_path(world, (-9, 0, 0), (9, 0, 0))) == 2


@pytest.fixture
def door(world):
    """An Obstacle in the only gap of a wall."""
    floor(world)
    wall_with_door(world)
    door = box(world, (0, 1, 0), (0.2, 2, 2), Obstacle())
    bake_navigation(world)
    return door


def test_an_obstacle_shuts_a_door(world, door):
    assert find_path(world, WEST, EAST) is None


def test_an_inactive_obstacle_is_not_in_the_way(world, door):
    world.get(door, Obstacle).active = False
    assert len(find_path(world, WEST, EAST)) == 2


def test_an_obstacle_that_was_moved_while_inactive_blocks_its_new_place(world, door):
    world.get(door, Obstacle).active = False
    find_path(world, WEST, EAST)
    world.get(door, Obstacle).active = True
    world.get(door, Transform).position = (0, 1, 0.95)
    assert -0.6 <= find_path(world, WEST, EAST)[:, 2].min() <= -0.45


def test_a_despawned_obstacle_is_not_in_the_way(world, door):
    world.despawn(door)
    assert len(find_path(world, WEST, EAST)) == 2


def test_many_changes_leave_the_surface_of_a_fresh_bake(world):
    world.spawn(Terrain(hills(21, 40), (40, 40)), Collider())
    bake_navigation(world)
    random = np.random.default_rng(0)
    huts = world.spawn_many(20, Transform(scale=(3, 9, 2)), Obstacle())
    for _ in range(30):
        with world.columns(Transform, having=[Obstacle]) as (poses,):
            poses.position[:, ::2] = random.uniform(-17, 17, (len(huts), 2))
            poses.rotation[:] = maths.axis_angle((0, 1, 0), random.uniform(0, 6, len(huts)))
        nearest_walkable(world, (0, 0, 0))  # Any query brings the surface up to date.
    pairs = random.uniform(-19, 19, (20, 2, 3)) * (1, 0, 1)
    paths = [find_path(world, *pair) for pair in pairs]
    assert sum(path is not None for path in paths) > 10

    # Scenery that hasn't changed keeps its surface, so another radius comes first.
    bake_navigation(world, radius=1)
    bake_navigation(world)
    for pair, path in zip(pairs, paths, strict=True):
        assert np.array_equal(path, find_path(world, *pair))


@cases(("cost", "expected_length"), crossed=(1.5, 12), skirted=(8, 4 + 2 * math.hypot(4, 8)))
def test_mud_is_crossed_only_if_that_is_cheaper(world, cost, expected_length):
    floor(world)
    bake_navigation(world)
    world.spawn(Transform(scale=(4, 1, 16)), NavigationArea(cost))
    assert length(find_path(world, (-6, 0, 0), (6, 0, 0))) == pytest.approx(expected_length, rel=0.02)


ROOF = (0, 4, 0)
STREET = (9, 0, 9)


@pytest.fixture
def roof(world):
    floor(world)
    box(world, (0, 2, 0), (6, 4, 6))
    bake_navigation(world)


@pytest.fixture(params=[False, True], ids=["one_way", "both_ways"])
def link(request, world, roof):
    """A link from the roof down to the street."""
    entity = world.spawn(Transform((2.5, 4, 0)), NavigationLink((2, -4, 0), both_ways=request.param))
    return world.get(entity, NavigationLink)


def test_a_roof_has_no_way_down(world, roof):
    assert find_path(world, ROOF, STREET) is None


def test_a_path_takes_a_link(world, link):
    close(find_path(world, ROOF, STREET), [ROOF, (2.5, 4, 0), (4.5, 0, 0), STREET], 1e-3)


def test_a_link_leads_back_only_if_it_goes_both_ways(world, link):
    assert (find_path(world, STREET, ROOF) is not None) == link.both_ways


def test_a_link_that_is_made_inactive_leads_nowhere(world, link):
    assert find_path(world, ROOF, STREET) is not None
    link.active = False
    assert find_path(world, ROOF, STREET) is None


def draw_places(world):
    """Bake a floor that a wall at x = 5 cuts in two, and draw 400 places on the larger side."""
    floor(world, 20)
    box(world, (5, 2, 0), (1, 4, 20))
    bake_navigation(world)
    return np.array([random_walkable(world, (0, 0, 0)) for _ in range(400)])


@pytest.fixture(scope="module")
def drawn():
    with App(seed=5) as app:
        yield SimpleNamespace(world=app.world, points=draw_places(app.world))


def test_random_places_follow_the_seed(drawn):
    with App(seed=5) as app:
        assert np.array_equal(draw_places(app.world), drawn.points)


def test_random_places_can_be_reached(drawn):
    assert drawn.points[:, 0].max() < 4.1
    assert abs(drawn.points[:, 1]).max() < 1e-4


def test_random_places_are_spread_evenly(drawn):
    close(drawn.points.mean(axis=0), (-2.75, 0, 0), 0.7)


def test_random_places_keep_within_a_distance(drawn):
    assert max(math.dist(random_walkable(drawn.world, (3, 0, 3), 2), (3, 0, 3)) for _ in range(50)) <= 2


def test_random_places_near_nothing_may_be_on_any_island(drawn):
    assert max(random_walkable(drawn.world)[0] for _ in range(50)) > 6


def test_there_is_no_random_place_near_a_point_off_the_surface(drawn):
    assert random_walkable(drawn.world, (99, 0, 0)) is None


def load_level(app, width):
    text = f"""
        [resources]
        Navigation = {{ radius = 0.5, max_slope = "30deg" }}
        [entities.ground]
        Collider = {{ shape = "box", size = [{width}, 1, 9] }}
        """
    app.load_scene(write(f"{width}.toml", text), replace=True)


def east_end(world):
    return nearest_walkable(world, (99, 0, 0))


def test_each_scene_that_asks_gets_its_own_surface(app, world):
    for width in (10, 20):
        load_level(app, width)
        close(east_end(world), (width / 2 - 0.5, 0.5, 0), 0.01)


def test_a_new_radius_bakes_the_surface_again(app, world):
    load_level(app, 20)
    east_end(world)
    world.resource(Navigation).radius = 1
    close(east_end(world), (9, 0.5, 0), 0.01)


def test_a_scene_that_does_not_ask_has_no_surface(app, world):
    load_level(app, 20)
    east_end(world)
    app.load_scene(write("none.toml", "format = 1"), replace=True)
    with pytest.raises(EngineError, match="bake_navigation"):
        find_path(world, (0, 0, 0), (1, 0, 0))


def test_a_bake_with_no_scenery_is_refused(world):
    with pytest.raises(EngineError, match="nothing to walk on"):
        bake_navigation(world)


def test_a_bake_with_no_scenery_names_its_layers(world):
    with pytest.raises(EngineError, match=r"nothing to walk on in the layers \[3\]"):
        bake_navigation(world, layers=[3])


def test_a_bake_with_navigation_alone_names_the_plugin_for_colliders():
    with App(plugins=["navigation"]) as app, pytest.raises(EngineError, match='plugin "physics"'):
        bake_navigation(app.world)


def test_a_random_place_within_a_distance_of_nothing_is_refused(world):
    with pytest.raises(EngineError, match="give near"):
        random_walkable(world, within=2)


def test_a_bake_of_vast_scenery_is_refused(world):
    floor(world, 100_000)
    with pytest.raises(EngineError, match=r"100,000 by 100,000 m is too large"):
        bake_navigation(world)


def test_a_bake_works_after_one_was_refused(world):
    ground = floor(world, 100_000)
    with pytest.raises(EngineError):
        bake_navigation(world)
    world.get(ground, Transform).scale = 20
    bake_navigation(world)
    assert len(find_path(world, WEST, EAST)) == 2


@cases(
    ("settings", "word"),
    radius=({"radius": 0}, "radius"),
    slope_in_degrees=({"max_slope": 45}, "radians"),
    cell=({"cell": 9}, "cell"),
)
def test_a_bad_setting_is_refused(world, settings, word):
    floor(world, 20)
    with pytest.raises(EngineError, match=word):
        bake_navigation(world, **settings)


def test_a_goal_that_is_not_finite_is_refused(plain):
    with pytest.raises(EngineError, match="goal"):
        find_path(plain, (0, 0, 0), (math.nan, 0, 0))


def test_an_area_that_costs_less_than_1_is_named(world):
    floor(world, 20)
    bake_navigation(world)
    world.spawn(NavigationArea(0.5), name="road")
    with pytest.raises(EngineError, match=r"road.*1 or more"):
        find_path(world, (0, 0, 0), (1, 0, 0))
