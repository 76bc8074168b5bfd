"""Terrain: its heights, its collider and its picture."""

import math
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from tracing import trace

from engine import (
    AmbientLight,
    App,
    Collider,
    DirectionalLight,
    EngineError,
    Material,
    Mesh,
    RigidBody,
    Terrain,
    TerrainPaint,
    Texture,
    Transform,
    raycast,
    raycast_many,
    terrain_height,
)
from support import close, place, stage, write
from yard import hills

DOWN = {"pitch": -math.pi / 2}


def test_heights_run_z_then_x_around_the_entity(world):
    ground = world.spawn(Transform((100, 10, 0)), Terrain([[0, 1, 2], [4, 5, 6]], (20, 8)), Collider())
    points = [(90, -4), (110, -4), (90, 4), (105, 0), (500, 500)]
    close(terrain_height(world, ground, points), (10, 12, 14, 13.5, 16), 1e-6)
    assert terrain_height(world, ground, (95, 77, 2)) == pytest.approx(13.5)
    close(raycast(world, (95, 50, 2), (0, -1, 0)).point, (95, 13.5, 2), 1e-4)


@pytest.mark.parametrize("scale", [1, (2, 3, 0.5)])
def test_the_height_the_collider_and_the_picture_agree(scale):
    app = stage(position=(0, 50, 0), rotation=DOWN, height=8)
    random = np.random.default_rng(0)
    pose = Transform((1, 2, 0), {"yaw": 0.7}, scale)
    ground = app.world.spawn(pose, Terrain(random.uniform(0, 2, (21, 34)), (40, 40)), Collider())
    z, x = (np.mgrid[:40, :40] + 0.5) / 5 - 4
    points = np.dstack([x, 0 * x + 50, z])
    heights = terrain_height(app.world, ground, points)
    close(raycast_many(app.world, points.reshape(-1, 3), (0, -1, 0)).point[:, 1], heights.ravel(), 1e-3)
    seen = app.capture(size=(40, 40), channels=("depth", "entity"))
    assert (seen["entity"] == ground).all()
    close(50 - seen["depth"], heights, 0.05)


@pytest.mark.parametrize(("kind", "top"), [(np.uint8, 255), (np.uint16, 65535)])
def test_a_greyscale_picture_in_a_scene(app, world, kind, top):
    Image.fromarray(np.array([[0, top], [1, 100]], kind)).save("Land.png")
    text = """
        [entities.land]
        Collider = {}
        [entities.land.Terrain]
        heights = "land.png"
        size = [2, 2]
        height = 30
        paints = [{ color = "green" }, { color = "grey", steeper_than = 0.5 }]
        """
    app.load_scene(write("land.toml", text))
    heights = terrain_height(world, world.find("land"), [(-1, -1), (1, -1), (-1, 1)])
    close(heights, (0, 30, 30 / top), 1e-6)


def test_an_array_survives_a_saved_scene(app, world):
    world.spawn(Terrain(hills(5), (9, 7), paints=[TerrainPaint("red", higher_than=2)]), name="land")
    app.save_scene("land.toml")
    with App() as again:
        again.load_scene("land.toml")
        land = again.world.get(again.world.find("land"), Terrain)
        close(land.heights, hills(5), 1e-6)
        assert (land.size, land.paints[0].higher_than) == ((9, 7), 2)


@pytest.mark.parametrize("speed", [3, 25])
def test_a_ball_rolls_over_flat_cells_as_over_a_slab(app, world, speed):
    world.spawn(Terrain(np.zeros((129, 129)), (128, 128)), Collider())
    spin = np.array((0.6, 0, -0.8)) * speed / 0.25
    body = RigidBody(velocity=(0.8 * speed, 0, 0.6 * speed), angular_velocity=spin, angular_drag=0)
    ball = world.spawn(Transform((-30.2, 0.25, -30.3)), Collider("sphere", 0.5), body)
    assert trace(app, lambda: place(world, ball)[1], 150).max() < 0.26
    assert np.linalg.norm(world.get(ball, RigidBody).velocity) > 0.95 * speed


def test_heights_cannot_be_edited_in_place(world):
    ground = world.spawn(Terrain(np.zeros((9, 9))), Collider())
    with pytest.raises(ValueError, match="read-only"):
        world.get(ground, Terrain).heights[0, 0] = 1


@pytest.fixture(scope="module")
def lowered_ground():
    """The heights of a box that slept on ground which was then lowered, and after a rewind to before that."""
    with App() as app:
        world = app.world
        ground = world.spawn(Terrain(np.zeros((9, 9))), Collider())
        box = world.spawn(Transform((1, 0.5, 2)), Collider(), RigidBody())
        app.step(200)
        moment = app.snapshot()
        world.get(ground, Terrain).heights = np.full((5, 5), -3)
        app.step(120)
        heights = SimpleNamespace(box=place(world, box)[1])
        app.restore(moment)
        app.step(60)
        heights.rewound_box = place(world, box)[1]
        heights.rewound_ground = terrain_height(world, ground, (0, 0))
        return heights


def test_new_heights_wake_what_rests_on_them(lowered_ground):
    close(lowered_ground.box, -2.5, 0.02)


def test_a_rewind_brings_back_the_old_heights(lowered_ground):
    close((lowered_ground.rewound_box, lowered_ground.rewound_ground), (0.5, 0), 0.02)


def test_far_chunks_are_coarse_without_cracks():
    app = stage("magenta", (0, 40, 200), {"pitch": -0.55}, far=3000)
    heights = 6 * hills(1025, 1000) + np.random.default_rng(1).uniform(0, 0.15, (1025, 1025))
    app.world.spawn(Terrain(heights, (1000, 1000), shadows=False))
    assert app.capture(size=(960, 540), channels=("entity",))["entity"].all()
    app.screenshot((320, 180))
    assert 10 < app.stats.draw_calls < (1024 / 32) ** 2 / 6  # a chunk is 32 cells wide


def test_paints_go_by_slope_height_and_mask():
    app = stage(position=(0, 50, 0), rotation=DOWN, height=40)
    app.world.spawn(AmbientLight(intensity=1))
    mask = Texture(np.repeat([[[0, 0, 0]], [[0, 0, 0]], [[0, 0, 0]], [[0, 255, 0]]], 8, axis=0))
    paints = [
        TerrainPaint("red"),
        TerrainPaint("lime", higher_than=5),
        TerrainPaint("blue", steeper_than=0.5),
        TerrainPaint("white", channel="green"),
    ]
    ramp = np.tile(np.clip(np.arange(41) - 15, 0, 10), (41, 1))
    app.world.spawn(Terrain(ramp, (40, 40), paints=paints, mask=mask))
    picture = app.screenshot((40, 40))
    assert (picture[[10, 10, 10, 36], [5, 35, 20, 5]] > 100).tolist() == [
        [1, 0, 0],
        [0, 1, 0],
        [0, 0, 1],
        [1, 1, 1],
    ]


def painted_from_above(paints, **masks):
    """Level ground that fills a picture of 40 pixels a side."""
    app = stage(position=(0, 50, 0), rotation=DOWN, height=40)
    app.world.spawn(Terrain(np.zeros((2, 2)), (40, 40), paints=paints, **masks))
    return app


def test_eight_paints_have_their_own_textures_and_channels():
    colors = [[255 * (index >> bit & 1) for bit in range(3)] for index in range(8)]
    channels = [None, "red", "green", "blue", "alpha", "red2", "green2", "alpha2"]
    paints = [
        TerrainPaint(texture=Texture(np.tile(color, (2 + index, 9 - index, 1))), channel=channel)
        for index, (color, channel) in enumerate(zip(colors, channels, strict=True))
    ]
    stripes = 255 * np.eye(9, dtype=int)[[0, 1, 2, 3, 4, 5, 6, 8]].repeat(5, axis=0)[None]
    app = painted_from_above(paints, mask=Texture(stripes[..., 1:5]), mask2=Texture(stripes[..., 5:]))
    app.world.spawn(AmbientLight(intensity=1))
    assert (255 * (app.screenshot((40, 40))[20, 2::5, :3] > 100)).tolist() == colors


@pytest.mark.parametrize("bump", [(218, 128, 218), (128, 218, 218), (37, 128, 218)])
def test_a_paints_normal_map_lights_as_a_materials_does(bump):
    normal_map = Texture(np.tile(bump, (2, 2, 1)))
    app = painted_from_above([TerrainPaint(normal_map=normal_map)])
    app.world.spawn(Transform(rotation={"yaw": 1, "pitch": -0.7}), DirectionalLight())
    material = Material(roughness=1, normal_map=normal_map)
    app.world.spawn(Transform((10, 0.01, 0), scale=10), Mesh("plane", material=material))
    picture = app.screenshot((40, 40))
    close(picture[20, 10], picture[20, 30], 2)


def test_one_of_many_paints_follows_its_changing_texture():
    texture = Texture([[[255, 0, 0]]], changing=True)
    app = painted_from_above([TerrainPaint()] * 4 + [TerrainPaint(texture=texture)])
    assert app.screenshot((40, 40))[20, 20, :3].argmax() == 0
    texture.update([[[0, 0, 255]]])
    assert app.screenshot((40, 40))[20, 20, :3].argmax() == 2


@pytest.mark.parametrize(
    ("heights", "words"),
    [
        ([1, 2], "grid"),
        ([[1, 2], [3]], "one length"),
        ([[0, 0], [0, math.nan]], "finite"),
        (np.zeros((2, 5000)), "4097"),
    ],
)
def test_bad_heights_are_refused(heights, words):
    with pytest.raises(EngineError, match=words):
        Terrain(heights)


def test_a_refused_size_changes_nothing():
    terrain = Terrain(np.zeros((2, 2)), size=(10, 20))
    with pytest.raises(EngineError, match="size must be above 0"):
        terrain.size = (0, 5)
    assert terrain.size == (10, 20)
