"""Roads and fences, on terrain and off it."""

from pathlib import Path

import numpy as np
import pytest

from engine import (
    App,
    Camera,
    Collider,
    EngineError,
    Fence,
    LookAt,
    Material,
    Orbit,
    RigidBody,
    Road,
    Scatter,
    Spline,
    Terrain,
    Transform,
    raycast,
    raycast_many,
    scatter_matrices,
    spline_length,
    spline_nearest,
    spline_point,
    terrain_height,
)
from engine.plugin import all_heightfields, all_shells
from support import close, place, write

Z, X = np.mgrid[-32:33, -32:33].astype(float)
HILLS = 2 * np.sin(X / 5) + np.cos(Z / 3)
STRAIGHT = [(-20, 1, 0), (20, 1, 0)]
DOWN = (0, -1, 0)


@pytest.fixture
def land(world):
    return world.spawn(Terrain(HILLS, (64, 64)))


def test_the_ground_is_level_under_a_road_and_its_own_past_the_shoulder(world, land):
    world.spawn(Spline(STRAIGHT), Road(6, shoulder=4))
    close(terrain_height(world, land, [(7, 0), (-8, 3), (15, -3)]), [1, 1, 1])
    close(terrain_height(world, land, (7, 9)), HILLS[41, 39], 1e-5)
    close(world.get(land, Terrain).heights, HILLS, 1e-5)


def test_the_ground_takes_a_winding_roads_height_under_a_scaled_parent(world, land):
    parent = world.spawn(Transform((3, 4, 5), {"yaw": 1}, (2, 3, 2)))
    road = world.spawn(Spline([(-20, 0, 0), (0, 1, 8), (20, -0.5, 0)]), Road(max_fill=20), parent=parent)
    world.set_parent(land, parent)
    points = spline_point(world, road, np.arange(spline_length(world, road)))
    close(terrain_height(world, land, points), points[:, 1], 0.03)


def test_the_ground_returns_when_the_road_goes_and_follows_a_restore(app, world, land):
    road = world.spawn(Spline(STRAIGHT), Road())
    with_road = app.snapshot()
    world.remove(road, Road)
    close(terrain_height(world, land, (7, 0)), HILLS[32, 39], 1e-5)
    app.restore(with_road)
    close(terrain_height(world, land, (7, 0)), 1)


def test_a_gap_leaves_the_ground_and_has_no_surface(world, land):
    world.spawn(Spline(STRAIGHT), Road(gaps=[(10, 30)]), Collider())
    close(terrain_height(world, land, (-5, 0)), HILLS[32, 27], 1e-5)
    assert raycast(world, (-5, 9, 0), DOWN) is None


def test_a_gap_may_cross_the_start_of_a_loop(world):
    ring = [(10, 0, 0), (0, 0, 10), (-10, 0, 0), (0, 0, -10)]
    road = world.spawn(Spline(ring, True), Road(2, gaps=[(-3, 3)]), Collider())
    hits = [raycast(world, spline_point(world, road, metres) + (0, 5, 0), DOWN) for metres in (-4, -2, 2, 4)]
    assert [hit is not None for hit in hits] == [True, False, False, True]


def test_high_over_the_ground_it_is_a_solid_bridge(app, world, land):
    world.spawn(Spline([(-20, 12, 0), (20, 12, 0)]), Road(), Collider())
    crate = world.spawn(Transform((3, 13, 1)), Collider(), RigidBody())
    app.step(60)
    close(place(world, crate), (3, 12.5, 1), 0.02)
    close(terrain_height(world, land, (7, 0)), HILLS[32, 39], 1e-5)


def test_a_road_that_follows_the_ground_lies_just_above_it(world, land):
    road = world.spawn(Spline([(-20, 0, -9), (0, 0, 5), (20, 0, 0)]), Road(ground="follow"), Collider())
    random = np.random.default_rng(1)
    points = spline_point(world, road, random.uniform(3, 40, 300)) + random.uniform(-2, 2, (300, 3))
    points[:, 1] = 9
    clearances = 9 - raycast_many(world, points, DOWN).distance - terrain_height(world, land, points)
    assert clearances.min() > -0.005
    assert clearances.max() < 0.08


def test_a_solid_road_follows_an_edit_and_a_saved_game(app, world):
    road = world.spawn(Spline(STRAIGHT), Road(), Collider())
    app.step()
    app.save_game("road.save")
    world.get(road, Spline).points = [(-20, 3, 0), (20, 3, 0)]
    close(raycast(world, (0, 9, 0), DOWN).distance, 6, 1e-4)
    app.load_game("road.save")
    close(raycast(world, (0, 9, 0), DOWN).distance, 8, 1e-4)


def test_moving_a_whole_level_lays_nothing_again(app, world, land):
    level = world.spawn(Transform((9, 0, 0)), Orbit())
    world.set_parent(land, level)
    road = world.spawn(Spline(STRAIGHT), Road(), Fence(side=4), Collider(), parent=level)
    app.step()
    ground = all_heightfields(world)[land]
    shell = all_shells(world)[road]
    app.step(5)
    assert all_heightfields(world)[land] is ground
    assert all_shells(world)[road] is shell


def test_a_scatter_keeps_off_a_road(world, land):
    trees = world.spawn(Scatter(density=0.5, margin=1))
    road = world.spawn(Spline([(-30, 0, -9), (0, 0, 5), (30, 0, 0)]), Road(6))
    feet = scatter_matrices(world, trees)[:, 3, :3] * (1, 0, 1)
    distances = np.linalg.norm(spline_point(world, road, spline_nearest(world, road, feet)) - feet, axis=1)
    assert 3.95 < distances.min() < 4.3


@pytest.mark.parametrize("ground", ["level", "follow"])
def test_no_level_of_the_terrain_shows_through_a_road(app, world, ground):
    z, x = np.mgrid[:129, :129]
    world.spawn(Terrain(1.2 * np.sin(x / 2.3) * np.cos(z / 1.9), (128, 128)))
    paint = Material("red", unlit=True)
    world.spawn(Spline([(-60, 0, 0), (60, 0, 0)]), Road(16, paint, ground=ground, shoulder=0))
    world.spawn(Transform((0, 1400, 100)), Camera(fov=0.012, near=300, far=3000), LookAt(point=(0, 0, 0)))
    app.step()
    pixels = np.asarray(app.screenshot((128, 32)))[6:-6, :, :3]
    assert (pixels == (255, 0, 0)).all()


def test_posts_stand_evenly_on_the_ground_beside_the_spline(world, land):
    rail = world.spawn(Spline(STRAIGHT))
    world.spawn(Transform((5, 5, 5), scale=2), Fence("cube", 10, spline=rail, side=3, lift=0.5), Collider())
    for x in (-20, -10, 0, 10, 20):
        close(raycast(world, (x, 9, 3), DOWN).point[1], HILLS[35, 32 + x] + 1, 1e-4)
    assert raycast(world, (5, 9, 3), DOWN) is None


def test_panels_leave_no_way_out_of_a_pen(world):
    pen = [(10, 0, 0), (0, 0, 7), (-10, 0, 0), (0, 0, -7)]
    world.spawn(Spline(pen, True), Fence(), Collider())
    angles = np.linspace(0, 2 * np.pi, 200)
    directions = np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)])
    assert raycast_many(world, (0, 0.7, 0), directions).distance.max() < 10.1


def test_a_fence_beside_a_bridge_stays_on_the_bridge(world, land):
    road = world.spawn(Spline([(-20, 12, 0), (20, 12, 0)]), Road())
    world.spawn(Fence("cube", 10, spline=road, side=3), Collider())
    close(raycast(world, (0, 20, 3), DOWN).point[1], 12.5, 1e-4)


def test_a_long_fence_takes_no_more_draw_calls_than_a_short_one(app, world):
    fence = world.spawn(Spline(STRAIGHT), Fence(spacing=20))
    world.spawn(Transform((0, 5, 60)), Camera())
    app.screenshot((32, 18))
    calls = app.stats.draw_calls
    world.get(fence, Fence).spacing = 0.2
    app.screenshot((32, 18))
    assert app.stats.draw_calls == calls


def test_a_fence_with_no_spline_is_an_error(app, world):
    world.spawn(Fence(), Collider(), name="pen")
    with pytest.raises(EngineError, match=r"Fence of .*'pen'.* needs a Spline"):
        app.step()


def test_a_saved_scene_holds_only_the_points():
    text = (
        "format = 1\n[entities.road]\nSpline = { points = [[0, 0, 0], [900, 0, 0]] }\nRoad = {}\nFence = {}\n"
    )
    app = App()
    app.load_scene(write("level.toml", text + "Collider = {}\n"))
    app.step()
    app.save_scene("level.toml")
    assert Path("level.toml").read_text() == text + "Collider = {}\n"
