"""Scenery's answers, beside values from geometry, from `raycast` and from `terrain_height`."""

import math

import numpy as np
import pytest

from engine import (
    Collider,
    EngineError,
    Geometry,
    Mesh,
    Scenery,
    Terrain,
    Transform,
    maths,
    raycast,
    raycast_many,
    terrain_height,
)
from engine.plugin import Solids, StillShapes, add_solids
from support import cases, close

DOWN = (0, -1, 0)


@pytest.fixture
def scenery(world):
    return world.resource(Scenery)


def hills(random, shape=(23, 38)):
    z, x = np.mgrid[: shape[0], : shape[1]]
    return 2 * np.sin(x / 5) * np.cos(z / 4) + random.uniform(0, 0.5, shape)


def any_rotation(random):
    return maths.normalize(random.normal(size=4))


def rays_at(random, target, count=300, spread=1.5):
    origins = target + random.normal(size=(count, 3)) * 2 * spread
    return origins, target + random.uniform(-spread, spread, (count, 3)) - origins


def agree_with_rapier(world, origins, directions, tolerance=2e-3):
    expected = raycast_many(world, origins, directions).distance
    assert 0.1 < np.isfinite(expected).mean() < 1
    close(world.resource(Scenery).raycast(origins, directions), expected, tolerance)


# Shapes


@cases(
    "collider, model, scale",
    box=(Collider("box", (1, 2, 1.5), (0.2, 0.1, 0)), None, (2, 1, -1)),
    sphere=(Collider("sphere", 2), None, 1.5),
    capsule=(Collider("capsule", (1, 3, 1)), None, 1.5),
    cylinder=(Collider("cylinder", (2, 1, 2)), None, 1.5),
    hull=(Collider("hull", model="torus"), None, (3, 4, 2)),
    mesh=(Collider("mesh", 2), "torus", (-2, 3, 1.5)),
    fitted_model=(Collider(), "cone", 3),
    fitted_capsule=(Collider(), "capsule", 1.5),
    fitted_plane=(Collider(), "plane", 3),
    fitted_quad=(Collider(), "quad", 3),
    flattened_plane=(Collider(), "plane", (3, 0, 3)),
)
def test_a_turned_and_scaled_child_is_where_rapier_has_it(world, collider, model, scale):
    random = np.random.default_rng(1)
    parent = world.spawn(Transform((3, 2, 1), any_rotation(random), 1.25))
    rotation = (0, 0, 0, 1) if 0 in np.ravel(scale) else any_rotation(random)
    child = world.spawn(Transform((0.2, 0, 0), rotation, scale), collider, parent=parent)
    if model:
        world.add(child, Mesh(model))
    agree_with_rapier(world, *rays_at(random, np.array([3, 2, 1])))


def test_rays_meet_a_cone_where_small_steps_first_come_inside(world, scenery):
    """Rapier finds a cone by iterating, and may be out by centimetres."""
    world.spawn(Collider("cone", (2, 3, 2)))
    origins, directions = rays_at(np.random.default_rng(1), np.zeros(3), 100, spread=1)
    steps = np.arange(0, 10, 0.002)
    x, y, z = (origins + maths.normalize(directions) * steps[:, None, None]).T
    is_inside = (y >= -1.5) & (np.hypot(x, z) <= (1.5 - y) / 3)
    expected = np.where(is_inside.any(axis=1), steps[is_inside.argmax(axis=1)], math.inf)
    close(scenery.raycast(origins, directions), expected, 0.002)


def test_a_sheared_box_is_where_rapier_has_it(world):
    random = np.random.default_rng(2)
    parent = world.spawn(Transform(scale=(3, 1, 2)))
    world.spawn(Transform(rotation=any_rotation(random)), Collider("box"), parent=parent)
    origins, directions = rays_at(random, np.zeros(3))
    found = world.resource(Scenery).raycast(origins, directions)
    assert np.isclose(found, raycast_many(world, origins, directions).distance, atol=0.02).mean() > 0.99


@cases(
    "collider, model, height",
    ellipsoid=(Collider("sphere"), None, 5 * math.sqrt(1 - 0.5**2 - 0.25**2)),
    cone=(Collider("cone"), None, 5 - 10 * math.hypot(0.5, 0.25)),
    cylinder=(Collider("cylinder"), None, 5),
    capsule=(Collider("capsule"), None, 3 + 2 * math.sqrt(1 - 0.5**2 - 0.25**2)),
    stretched_capsule=(Collider(), "capsule", 5 + 5 * math.sqrt(1 - 0.5**2 - 0.25**2)),
)
def test_a_squashed_round_shape_is_exact(world, scenery, collider, model, height):
    entity = world.spawn(Transform(scale=(2, 10, 4)), collider)
    if model:
        world.add(entity, Mesh(model))
    close(scenery.height((0.5, 0.5)), height, 1e-12)


@pytest.mark.parametrize("shape", ["box", "sphere", "capsule", "cylinder", "cone", "hull", "mesh"])
def test_the_normal_is_at_right_angles_to_the_heights(world, scenery, shape):
    random = np.random.default_rng(3)
    world.spawn(Transform(rotation=any_rotation(random), scale=(3, -5, 4)), Collider(shape, model="cone"))
    points = random.uniform(-0.4, 0.4, (40, 2))
    here, right, behind = (scenery.height(points + step) for step in [(0, 0), (1e-7, 0), (0, 1e-7)])
    expected = np.column_stack([here - right, np.full(len(here), 1e-7), here - behind])
    assert np.isfinite(here).all()
    close(scenery.normal(points), maths.normalize(expected), 1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_hull_of_points_on_a_lattice_is_rapiers(world, seed):
    """Many of them lie in one plane, or in one line."""
    random = np.random.default_rng(seed)
    world.spawn(Collider("hull", model=Geometry(random.integers(-2, 3, (90, 3)) * 0.7)))
    agree_with_rapier(world, *rays_at(random, np.zeros(3)))


def test_a_crowded_world_is_where_rapier_has_it(world):
    random = np.random.default_rng(4)
    world.spawn(Terrain(hills(random), size=(60, 50)), Collider())
    for shape in ["box", "sphere", "capsule", "cylinder", "cone", "hull", "mesh"] * 20:
        pose = Transform(random.uniform(-25, 25, 3) * (1, 0.2, 1), any_rotation(random), random.uniform(1, 4))
        world.spawn(pose, Collider(shape, model="cube"))
    origins, directions = rays_at(random, np.zeros(3), 2000, spread=8)
    agree_with_rapier(world, origins, directions, 5e-3)


# Terrain


def test_heights_on_a_turned_and_scaled_terrain_are_those_of_terrain_height(world, scenery):
    random = np.random.default_rng(5)
    pose = Transform((5, 3, -2), maths.axis_angle((0, 1, 0), 0.7), (2, 1.5, 3))
    land = world.spawn(pose, Terrain(hills(random), size=(40, 30)))
    points = random.uniform(-20, 20, (500, 3))
    close(scenery.height(points), terrain_height(world, land, points), 1e-12)


def test_a_slope_has_its_normal(world, scenery):
    world.spawn(Terrain([[0, 3], [0, 3]], size=(4, 10)))
    close(scenery.normal((1, 0, 2)), (-0.6, 0.8, 0), 1e-15)


def test_rays_and_heights_on_a_tilted_terrain_are_those_on_its_triangles(world, scenery):
    random = np.random.default_rng(6)
    heights = hills(random)
    z, x = np.meshgrid(np.linspace(-15, 15, 23), np.linspace(-20, 20, 38), indexing="ij")
    near = np.arange(heights.size).reshape(heights.shape)[:-1, :-1].reshape(-1, 1)
    indices = (near + np.array([0, 38, 1, 1, 38, 39])).reshape(-1, 3)
    ground = Geometry(np.stack([x, heights, z], axis=-1).reshape(-1, 3), indices)
    land = world.spawn(Transform((1, 2, 3), maths.axis_angle((1, 0, 2), 0.4)), Collider("mesh", model=ground))
    origins, directions = rays_at(random, np.zeros(3), 1000, spread=10)
    distances = raycast_many(world, origins, directions).distance
    depths = raycast_many(world, origins * (1, 0, 1) + (0, 50, 0), DOWN).distance

    world.remove(land, Collider)
    world.add(land, Terrain(heights, size=(40, 30)))
    close(scenery.raycast(origins, directions), distances, 1e-3)
    close(np.nan_to_num(scenery.height(origins), nan=-math.inf), 50 - depths, 1e-4)


def test_raycast_too_finds_a_terrain_from_beyond_its_edge(world, scenery):
    """Left to itself, Rapier misses four of these rays."""
    random = np.random.default_rng(6)
    world.spawn(
        Transform((1, 2, 3), maths.axis_angle((1, 0, 2), 0.4)), Terrain(hills(random), (40, 30)), Collider()
    )
    origins, directions = rays_at(random, np.zeros(3), 1000, spread=10)
    agree_with_rapier(world, origins, directions)
    hits = [raycast(world, *ray) for ray in zip(origins, directions, strict=True)]
    close([hit.distance if hit else math.inf for hit in hits], scenery.raycast(origins, directions), 2e-3)


def test_no_ray_slips_through_a_terrains_corners_or_edges(world, scenery):
    heights = hills(np.random.default_rng(7), (10, 10)).astype(np.float32) / 4
    world.spawn(Terrain(heights, size=(9, 9)))
    z, x = np.mgrid[:10, :10] - 4.5
    corners = np.stack([x, heights, z], axis=-1)[1:-1, 1:-1]
    for offset in np.array([(0, 5, 0), (1, 5, 0), (-1, 5, -1), (0, 5, 2)]):
        close(scenery.raycast(corners + offset, -offset) - np.linalg.norm(offset), 0, 1e-6)


def test_there_is_no_ground_beyond_a_terrains_edge(world, scenery):
    world.spawn(Terrain(np.ones((2, 2)), size=(10, 10)))
    assert scenery.height((5, 5)) == 1
    assert math.isnan(scenery.height((5.001, 0)))
    assert np.isnan(scenery.normal((5.001, 0))).all()


def test_the_highest_of_several_grounds_counts(world, scenery):
    world.spawn(Terrain(np.ones((2, 2)), size=(10, 10)))
    world.spawn(Transform((4, 0, 0)), Terrain(np.full((3, 3), 2), size=(4, 4)))
    world.spawn(Transform((-3, 7, 0)), Collider("box"))
    world.spawn(Transform((0, -7, 0)), Collider("box"))
    assert scenery.height([(0, 0), (3, 0), (6, 0), (-3, 0)]).tolist() == [1, 2, 2, 7.5]


# Edge cases


def test_an_empty_world_has_no_ground_and_blocks_nothing(scenery):
    assert math.isnan(scenery.height((0, 0, 0)))
    assert scenery.raycast((0, 0, 0), DOWN, 10) == math.inf
    assert scenery.is_clear((0, 0, 0), (1, 2, 3)) is True


@pytest.mark.parametrize("shape", ["box", "sphere", "capsule", "cylinder", "cone", "hull"])
def test_a_ray_from_inside_a_solid_hits_at_once(world, scenery, shape):
    world.spawn(Transform(scale=4), Collider(shape, model="cube"))
    assert scenery.raycast((0, 0, 0), (1, 2, 3), 0.1) == 0


def test_a_mesh_is_hollow(world, scenery):
    world.spawn(Transform(scale=4), Collider("mesh", model="cube"))
    assert scenery.raycast((0, 0, 0), (7, 0, 0)) == 2


def test_a_ray_reaches_just_its_distance(world, scenery):
    world.spawn(Collider("box"))
    assert scenery.raycast((0, 3, 0), DOWN, [2.5, 2.499, -1]).tolist() == [2.5, math.inf, math.inf]


@cases(
    "origin, direction",
    zero=((0, 0, 0), (0, 0, 0)),
    nan=((0, 0, 0), (math.nan, 1, 0)),
    endless=((0, 0, 0), (math.inf, 1, 0)),
    nowhere=((math.nan, 0, 0), DOWN),
)
def test_a_ray_that_makes_no_sense_hits_nothing(world, scenery, origin, direction):
    world.spawn(Collider("box"))
    world.spawn(Terrain(np.zeros((2, 2))))
    assert scenery.raycast(origin, direction, 10) == math.inf


def test_a_point_that_is_not_finite_has_no_ground_and_sees_nothing(world, scenery):
    world.spawn(Terrain(np.zeros((2, 2))))
    assert np.isnan(scenery.height([(math.nan, 0), (0, math.inf)])).all()
    assert not scenery.is_clear((0, math.nan, 0), (1, 1, 1))


def test_a_point_sees_itself(scenery):
    assert scenery.is_clear((1, 2, 3), (1, 2, 3))


def lay_floor(world, kind):
    """Each has its top at 0.3, and covers 10 m each way from the origin."""
    if kind == "terrain":
        world.spawn(Transform((0, 0.3, 0)), Terrain(np.zeros((8, 8)), size=(21, 21)))
        return
    for x in range(-9, 10, 2):
        for z in range(-9, 10, 2):
            pose = Transform((x, -0.05, z), maths.axis_angle((0, 1, 0), x * math.pi / 2), (2, 0.7, 2))
            world.spawn(pose, Collider(kind, model="cube"))


FLOORS = pytest.mark.parametrize("kind", ["terrain", "box", "hull", "mesh"])


def standing(scenery, places):
    return np.column_stack([places[:, 0], scenery.height(places), places[:, 1]])


@FLOORS
def test_a_floor_has_no_gaps_at_its_seams(world, scenery, kind):
    lay_floor(world, kind)
    places = np.mgrid[-9:10, -9:10].reshape(2, -1).T
    close(scenery.height(places), 0.3)
    close(scenery.normal(places) - (0, 1, 0), 0)
    close(scenery.raycast(standing(scenery, places) + np.array([0, 1, 0]), DOWN), 1)


@FLOORS
def test_a_ray_from_a_floor_hits_it_only_going_down(world, scenery, kind):
    lay_floor(world, kind)
    points = standing(scenery, np.random.default_rng(8).uniform(-9, 9, (200, 2)))
    for direction in (1, 0, 0), (3, 0, -2), (0, 1, 0), (1, 0.01, 1):
        assert np.isinf(scenery.raycast(points, direction)).all()
    for direction in DOWN, (1, -1, 0):
        assert not scenery.raycast(points, direction).any()


@FLOORS
def test_those_who_stand_on_a_floor_see_each_other(world, scenery, kind):
    lay_floor(world, kind)
    points = standing(scenery, np.random.default_rng(9).uniform(-9, 9, (200, 2)))
    assert scenery.is_clear(points[:100], points[100:]).all()


def test_those_who_stand_on_gentle_hills_see_each_other(world, scenery):
    random = np.random.default_rng(10)
    z, x = np.mgrid[:101, :101]
    world.spawn(Terrain(3 * np.sin(x / 15) * np.cos(z / 15)))
    places = random.uniform(-35, 35, (500, 2))
    others = places + random.uniform(-8, 8, (500, 2))
    half_sunk = standing(scenery, others) - np.array([0, 0.05, 0])
    assert scenery.is_clear(standing(scenery, places), half_sunk).all()


def test_a_ridge_hides_those_who_stand_on_either_side(world, scenery):
    world.spawn(Terrain([[0, 0, 0.5, 0, 0]] * 2, size=(20, 20)))
    assert not scenery.is_clear((-8, 0, 0), (8, 0, 0))


def test_a_wall_hides_those_who_stand_on_either_side(world, scenery):
    world.spawn(Terrain(np.zeros((2, 2))))
    world.spawn(Transform((0, 0.25, 0), scale=(0.01, 0.5, 4)), Collider("box"))
    assert not scenery.is_clear((-8, 0, 0), (8, 0, 0))


def test_the_point_that_a_ray_hit_is_seen_from_its_origin(world, scenery):
    random = np.random.default_rng(11)
    world.spawn(Transform(rotation=any_rotation(random), scale=3), Collider("box"))
    origin = np.array([5.0, 4.0, 3.0])
    directions = maths.normalize(random.uniform(-0.8, 0.8, (100, 3)) - origin)
    points = origin + directions * scenery.raycast(origin, directions)[:, None]
    assert scenery.is_clear(origin, points).all()


@cases(
    "ask, message",
    short=(lambda scenery: scenery.raycast((0, 0), DOWN), "three numbers for `origin`"),
    text=(lambda scenery: scenery.height("here"), "numbers for `point`"),
    unequal=(lambda scenery: scenery.is_clear(np.zeros((2, 3)), np.zeros((4, 3))), "the same length"),
)
def test_a_wrong_argument_is_named(scenery, ask, message):
    with pytest.raises(EngineError, match=message):
        ask(scenery)


@cases("model, message", none=(None, "needs a model"), flat=("quad", "is flat"))
def test_a_collider_with_no_hull_is_named_until_it_is_mended(world, scenery, model, message):
    rock = world.spawn(Collider("hull", model=model), name="rock")
    for _ in range(2):
        with pytest.raises(EngineError, match=f"rock.*{message}"):
            scenery.height((0, 0))
    world.get(rock, Collider).model = "cube"
    assert scenery.height((0, 0)) == 0.5


def test_a_plugin_supplies_scenery(world, scenery):
    class Pillars(Solids):
        matrices = np.array([[*np.diag([1, 6, 1]), (x, 0, 0)] for x in (0, 2, 4)])
        shapes = StillShapes(["box", "cone"], np.array([0, -1, 1]), matrices)

        def still_shapes(self, world):
            return self.shapes

    add_solids(world, Pillars())
    np.testing.assert_array_equal(scenery.height([(0, 0), (2, 0), (4.25, 0)]), [3, math.nan, 0])
