"""Scatter: where its copies stand, and how they are drawn."""

import math
import os

import numpy as np
import pytest
from PIL import Image

from engine import (
    App,
    Camera,
    Collider,
    DirectionalLight,
    Draws,
    EngineError,
    RigidBody,
    Road,
    Scatter,
    Scenery,
    Spline,
    Terrain,
    TerrainPaint,
    Texture,
    Transform,
    bake_navigation,
    find_path,
    raycast,
    scatter_matrices,
    terrain_height,
)
from engine.assets.library import LIBRARY
from engine.features.terrain.scatter_shells import _ScatterShell
from engine.plugin import Clearing, Solids, add_solids
from support import close, place, stage, write
from yard import hills

DOWN = {"pitch": -math.pi / 2}
FLAT = np.zeros((2, 2))
RAMP = np.tile(np.clip(np.arange(101) - 40, 0, 20), (101, 1))
"""Over 100 metres, it is level up to x = -10, rises at 45 degrees, and is level again from x = 10."""


def strew(world, heights, scatter, pose=None, **terrain):
    land = world.spawn(pose or Transform(), Terrain(heights, **terrain), name="land")
    return land, world.spawn(scatter, parent=land, name="trees")


def places(world, entity):
    return scatter_matrices(world, entity)[:, 3, :3]


def as_set(points):
    return set(map(tuple, points.tolist()))


@pytest.mark.parametrize("scale", [1, (2, 3, 0.5)])
def test_copies_stand_on_the_ground_at_their_density(world, scale):
    land, trees = strew(world, 4 * hills(), Scatter(density=0.5), Transform((30, 5, 0), {"yaw": 1}, scale))
    points = places(world, trees)
    assert len(points) == pytest.approx(5000, rel=0.02)
    close(points[:, 1], terrain_height(world, land, points), 1e-6)


def test_the_places_are_the_same_on_every_machine(world):
    _, trees = strew(world, FLAT, Scatter(density=0.0004, seed=7))
    assert places(world, trees)[:, ::2].tolist() == [
        [-35.47895571682602, -8.464980602730066],
        [1.5781240654177964, -13.808651466388255],
        [-24.694720574188977, 0.13668949250131845],
        [6.297605473082513, 7.384008076041937],
    ]


def test_a_seed_may_have_all_of_64_bits(world):
    _, trees = strew(world, FLAT, Scatter(density=0.02, seed=2**64 - 1))
    assert len(places(world, trees)) == pytest.approx(200, abs=20)


def test_sizes_and_turns_keep_to_their_ranges(world):
    _, trees = strew(world, FLAT, Scatter(density=0.2, size=(2, 3), turn=0.5))
    x_axes = scatter_matrices(world, trees)[:, 0, :3]
    sizes = np.linalg.norm(x_axes, axis=1)
    turns = np.arctan2(x_axes[:, 2], x_axes[:, 0])
    close([sizes.min(), sizes.max(), turns.min(), turns.max()], [2, 3, -0.5, 0.5], 0.01)


@pytest.mark.parametrize("lean", [0, 0.5, 1])
def test_they_lean_toward_the_grounds_normal(world, lean):
    _, trees = strew(world, [[0, 100], [0, 100]], Scatter(lean=lean, size=(1, 1)))
    angle = lean * math.pi / 4
    ups = scatter_matrices(world, trees)[:, 1, :3]
    close(ups, np.tile([-math.sin(angle), math.cos(angle), 0], (len(ups), 1)), 1e-6)


def yaw_matrix(yaw):
    cosine = math.cos(yaw)
    sine = math.sin(yaw)
    return np.array([[cosine, 0, -sine, 0], [0, 1, 0, 0], [sine, 0, cosine, 0], [0, 0, 0, 1]])


@pytest.mark.parametrize("yaw", [1, math.pi, -2])
@pytest.mark.parametrize(("pitch", "scale"), [(0, 1), (0.3, (2, 3, 0.7)), (0, (1, 1, -1)), (math.pi / 2, 1)])
def test_they_turn_with_their_terrain(world, yaw, pitch, scale):
    pose = Transform(rotation={"pitch": pitch}, scale=scale)
    land, trees = strew(world, 4 * hills(), Scatter(lean=0.5, lift=0.5), pose)
    expected = scatter_matrices(world, trees) @ yaw_matrix(yaw)
    world.get(land, Transform).rotation = {"yaw": yaw, "pitch": pitch}
    close(scatter_matrices(world, trees), expected, 1e-6)


@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, 1, -1), (-1, 1, -1)])
def test_a_mirrored_terrain_does_not_turn_them(world, scale):
    _, trees = strew(world, FLAT, Scatter(turn=0, size=(1, 1)), Transform(scale=scale))
    assert (scatter_matrices(world, trees)[:, :3, :3] == np.eye(3)).all()


def test_no_two_are_nearer_than_the_spacing(world):
    _, trees = strew(world, FLAT, Scatter(density=5, spacing=3))
    points = places(world, trees)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 99 * np.eye(len(points))
    assert 3 <= distances.min() < 3.05


@pytest.mark.parametrize(
    ("condition", "least_x", "most_x"),
    [
        ({"steeper_than": 0.7}, -10, 10),
        ({"flatter_than": 0.1, "higher_than": 101}, 10, 50),
        ({"higher_than": 105, "lower_than": 110}, -5, 0),
        ({"paints": [1]}, 0, 50),
        ({"paints": [0]}, -50, 0),
    ],
)
def test_conditions_choose_the_ground(world, condition, least_x, most_x):
    paints = [TerrainPaint(), TerrainPaint(higher_than=110)]
    _, trees = strew(world, RAMP, Scatter(density=1, **condition), Transform((0, 100, 0)), paints=paints)
    x = places(world, trees)[:, 0]
    close([x.min(), x.max()], [least_x, most_x], 1)


def test_a_faint_paint_thins_them_and_a_later_paint_hides_it(world):
    faint = Texture(np.full((1, 1, 4), 64))
    right_half = Texture(np.repeat([[[0, 0, 0], [0, 0, 255]]], 50, axis=1))
    paints = [TerrainPaint(), TerrainPaint(channel="alpha"), TerrainPaint(channel="blue2")]
    _, trees = strew(world, FLAT, Scatter(density=1, paints=[1]), paints=paints, mask=faint, mask2=right_half)
    x = places(world, trees)[:, 0]
    assert len(x) == pytest.approx(5000 / 4, rel=0.1)
    assert x.max() < 0.5


def test_an_edit_to_the_ground_leaves_the_copies_elsewhere(world):
    land, trees = strew(world, hills(), Scatter(density=0.3, spacing=1.5, flatter_than=0.3))
    before = places(world, trees)
    edited = hills()
    edited[:, :20] *= 30
    world.get(land, Terrain).heights = edited
    after = places(world, trees)
    assert len(after) < len(before)
    assert as_set(after[after[:, 0] > -15]) == as_set(before[before[:, 0] > -15])


def test_different_models_do_not_stand_in_each_other(world):
    land, trees = strew(world, FLAT, Scatter("cone"))
    rocks = world.spawn(Scatter("sphere", terrain=land))
    assert not as_set(places(world, trees)) & as_set(places(world, rocks))


def test_they_keep_a_margin_from_a_clearing(world):
    road = Clearing(np.array([[10.0, 0, -80], [10, 0, 0], [10, 0, 80]]), width=6)

    class Lane(Solids):
        def clearings(self, world):
            return [road]

    add_solids(world, Lane())
    _, trees = strew(world, FLAT, Scatter(density=4, margin=2), Transform((7, 0, 0), {"yaw": 0.4}))
    assert abs(places(world, trees)[:, 0] - 10).min() == pytest.approx(5, abs=0.05)


def test_a_scene_and_a_save_bring_back_the_same_copies(app):
    _, trees = strew(app.world, hills(5), Scatter("sphere", paints=[0], flatter_than=0.2, size=(1, 2)))
    expected = places(app.world, trees)
    app.save_scene("wood.toml")
    app.save_game("wood.save")
    for load, file in (App.load_scene, "wood.toml"), (App.load_game, "wood.save"):
        other = App()
        load(other, file)
        close(places(other.world, other.world.find("trees")), expected, 1e-5)


@pytest.mark.parametrize(
    ("field", "words"),
    [
        ("density = -1", "density runs from 0 to 1000"),
        ("density = nan", "density"),
        ("size = [2, 1]", "least and then the greatest"),
        ("flatter_than = 30", '"30deg"'),
        ("paints = [8]", "from 0 to 7"),
        ('paints = ["grass"]', "paints"),
        ("trunk = [0, 2]", "width and a height"),
        ("lean = 45", "lean runs from 0 to 1"),
        ('model = "pine.glb"', "pine.glb"),
    ],
)
def test_a_mistake_is_refused_by_line(app, field, words):
    write("wood.toml", f"format = 1\n[entities.trees.Scatter]\nseed = 1\n{field}\n")
    with pytest.raises(EngineError, match=f"wood.toml:4.*{words}"):
        app.load_scene("wood.toml")


def test_a_paint_that_the_terrain_lacks_is_refused(world):
    _, trees = strew(world, FLAT, Scatter(paints=[2]))
    with pytest.raises(EngineError, match=r"trees.*no 2"):
        scatter_matrices(world, trees)


def test_millions_at_once_are_refused(world):
    _, trees = strew(world, FLAT, Scatter(density=1000))
    with pytest.raises(EngineError, match=r"trees.*lower its density"):
        scatter_matrices(world, trees)


# Solids


def solid_wood(world, pose=None, **fields):
    """Returns the Terrain, the Scatter, and the foot of the copy that is nearest to the middle."""
    land, trees = strew(world, FLAT, Scatter("cube", 0.01, spacing=6, size=(2, 2), turn=0, **fields), pose)
    world.add(land, Collider())
    world.add(trees, Collider())
    points = places(world, trees)
    return land, trees, points[np.linalg.norm(points - place(world, land), axis=1).argmin()]


@pytest.mark.parametrize(("trunk", "top"), [((0.3, 2), 4), (None, 1)])
def test_rays_hit_a_trunk_or_else_the_model(world, trunk, top):
    _, trees, foot = solid_wood(world, Transform((5, 3, 0), {"yaw": 1}, 2), trunk=trunk)
    hit = raycast(world, foot + (0.1, 9, 0), (0, -1, 0))
    assert (hit.entity, hit.point[1]) == (trees, pytest.approx(3 + top, abs=1e-3))


def test_a_trunk_stops_a_body(app):
    _, _, foot = solid_wood(app.world, trunk=(1, 2))
    body = RigidBody(velocity=(8, 0, 0), friction=0, no_turn="xyz")
    crate = app.world.spawn(Transform(foot + (-2.5, 0.5, 0)), Collider(), body)
    app.step(40)
    assert place(app.world, crate)[0] < foot[0] - 1.3


def test_scenery_and_navigation_see_the_trunks(app):
    _, _, foot = solid_wood(app.world, trunk=(1, 2))
    start, end = foot - (2.5, 0, 0), foot + (2.5, 0, 0)
    assert not Scenery(app.world).is_clear(start + (0, 1, 0), end + (0, 1, 0))
    bake_navigation(app.world)
    assert abs(np.array(find_path(app.world, start, end))[:, 2] - foot[2]).max() > 1


def test_trunks_follow_the_ground_and_a_rewind(app):
    land, trees, foot = solid_wood(app.world, trunk=(1, 2), lower_than=1)
    app.step()
    snapshot = app.snapshot()
    for heights, struck in (FLAT + 2, land), (FLAT, trees), (FLAT + 2, land):
        app.world.get(land, Terrain).heights = heights
        app.step()
        assert raycast(app.world, foot + (0, 9, 0), (0, -1, 0)).entity == struck
    app.restore(snapshot)
    assert raycast(app.world, foot + (0, 9, 0), (0, -1, 0)).entity == trees


def test_trunks_travel_with_their_terrain(app):
    land, trees, foot = solid_wood(app.world, trunk=(1, 2))
    app.step()
    app.world.get(land, Transform).position = (3, 0, 0)
    app.step()
    assert raycast(app.world, foot + (3, 9, 0), (0, -1, 0)).entity == trees


def test_a_scatter_is_solid_only_while_it_has_a_collider(world):
    land, trees, foot = solid_wood(world, trunk=(1, 2))
    world.remove(trees, Collider)
    assert raycast(world, foot + (0, 9, 0), (0, -1, 0)).entity == land
    world.add(trees, Collider())
    assert raycast(world, foot + (0, 9, 0), (0, -1, 0)).entity == trees


def test_a_turning_terrain_keeps_its_trunks_surface(app, monkeypatch):
    land, trees, foot = solid_wood(app.world, Transform(rotation={"yaw": 0.1}, scale=0.7), trunk=(1, 2))
    app.world.get(trees, Transform).position = (3, 1, 2)
    app.step()
    monkeypatch.setattr(_ScatterShell, "make_triangles", lambda _: pytest.fail("it was built again"))
    for yaw in np.linspace(0.3, 6, 12):
        app.world.get(land, Transform).rotation = {"yaw": yaw}
        app.step()
    turned = foot @ yaw_matrix(6 - 0.1)[:3, :3]
    assert raycast(app.world, turned + (0, 9, 0), (0, -1, 0)).entity == trees


def test_they_keep_off_a_road(world):
    _, trees = strew(world, FLAT, Scatter(density=4, margin=2))
    world.spawn(Spline([(0, 0, -60), (0, 0, 60)]), Road(width=6))
    assert abs(places(world, trees)[:, 0]).min() == pytest.approx(5, abs=0.6)


# Drawing


def from_above(heights=FLAT, **fields):
    """A picture of 100 pixels a side then has one for each metre."""
    app = stage(position=(0, 40, 0), rotation=DOWN, height=100)
    scatter = Scatter("cube", 0.01, seed=1, size=(2, 2), turn=0, lift=0.5, spacing=5, **fields)
    return app, *strew(app.world, heights, scatter)


def assert_drawn_where_they_stand(app, trees):
    seen = app.capture(size=(100, 100), channels=("entity", "depth"))
    points = places(app.world, trees)
    points = points[abs(points[:, ::2]).max(axis=1) < 50]
    columns, rows = (points[:, ::2] + 50).astype(int).T
    close(seen["depth"][rows, columns], 40 - points[:, 1] - 1, 0.01)
    assert (seen["entity"] == trees).sum() == pytest.approx(4 * len(points), abs=12)


def test_the_picture_follows_edits_moves_and_rewinds():
    app, land, trees = from_above(higher_than=-0.5)
    assert_drawn_where_they_stand(app, trees)
    snapshot = app.snapshot()
    for heights in hills() + 1, np.where(np.arange(65) > 40, 3, hills() + 1):
        app.world.get(land, Terrain).heights = heights
        assert_drawn_where_they_stand(app, trees)
    app.world.get(land, Transform).position = (3, -0.5, 0)
    assert_drawn_where_they_stand(app, trees)
    app.world.get(trees, Scatter).seed = 2
    assert_drawn_where_they_stand(app, trees)
    app.restore(snapshot)
    assert_drawn_where_they_stand(app, trees)


def test_the_picture_turns_with_the_terrain():
    app = stage(position=(30, 40, 0), rotation=DOWN, height=20)
    land, trees = strew(app.world, FLAT, Scatter("cube", 4, spacing=0.7, size=(0.6, 0.6)))
    before = app.capture(size=(60, 60), channels=("entity",))["entity"] == trees
    app.world.get(land, Transform).rotation = {"yaw": math.pi / 2 + 0.4}
    ((camera, _),) = app.world.query(Camera)
    app.world.get(camera, Transform).position = np.array([30, 40, 0]) @ yaw_matrix(math.pi / 2 + 0.4)[:3, :3]
    app.world.get(camera, Transform).rotation = {"yaw": math.pi / 2 + 0.4, **DOWN}
    after = app.capture(size=(60, 60), channels=("entity",))["entity"] == trees
    assert (before != after).sum() < 0.02 * before.sum()


def test_the_picture_follows_a_reloaded_mask():
    Image.new("RGB", (8, 8), "red").save("mask.png")
    app, land, trees = from_above(paints=[1])
    app.world.add(land, Terrain(FLAT, paints=[TerrainPaint(), TerrainPaint(channel="red")], mask="mask.png"))
    assert_drawn_where_they_stand(app, trees)
    count = len(places(app.world, trees))
    mask = Image.new("RGB", (8, 8), "red")
    mask.paste("black", (0, 0, 4, 8))
    mask.save("mask.png")
    os.utime("mask.png", (1, 1))
    LIBRARY.refresh()
    assert 0 < len(places(app.world, trees)) < 0.7 * count
    assert_drawn_where_they_stand(app, trees)


def test_none_is_drawn_beyond_the_distance():
    app, _, trees = from_above(distance=50)
    rows, columns = (app.capture(size=(100, 100), channels=("entity",))["entity"] == trees).nonzero()
    assert 20 < np.hypot(rows - 49.5, columns - 49.5).max() < math.sqrt(50**2 - 39**2) + 1


def test_they_cast_shadows_unless_told_not_to():
    app, _, trees = from_above()
    app.world.spawn(Transform(rotation={"pitch": -0.4}), DirectionalLight())
    shaded = app.screenshot((100, 100)).astype(int)
    app.world.get(trees, Scatter).shadows = False
    assert ((app.screenshot((100, 100)) - shaded)[..., 1] > 10).sum() > 100


def test_only_those_in_view_are_drawn_and_all_at_once(monkeypatch):
    counts = []
    monkeypatch.setattr(Draws, "mesh", lambda draws, model, matrices, *_, **__: counts.append(len(matrices)))
    app = stage(position=(0, 40, 0), rotation=DOWN, height=10)
    strew(app.world, FLAT, Scatter("cube", 10, size=(0.1, 0.1), shadows=False))
    app.screenshot((50, 50))
    assert list(set(counts)) == [pytest.approx(10 * 10 * 10, rel=0.1)]


def test_a_dynamic_body_is_refused_in_words_that_name_a_scatter(app, world):
    _, trees = strew(world, FLAT, Scatter(density=0.001))
    world.add(trees, Collider(), RigidBody())
    with pytest.raises(EngineError, match=r"trees.*a Scatter.*has no hull"):
        app.step()
